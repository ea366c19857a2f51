/* What a lowering reads of its node, and how it gives results. An argument goes by its name in ATen's schema,
 * or by several with spaces between them. One that has its default is mostly absent, and None counts as
 * absent. */
#ifndef DXI_TORCH_ARGUMENTS_H
#define DXI_TORCH_ARGUMENTS_H

#include "formats/torch/operators.h"

static inline const dxi_torch_node *dxi_torch_node_of(const dxi_lowering *l)
{
    return dx_node_source(dx_site_node(l->site));
}

/* Says whether the first `length` bytes of `word` are among words with spaces between them. */
bool dxi_has_word(const char *words, const char *word, size_t length);

/* Returns a scalar that holds a literal number. */
const dx_type *dxi_literal_type(dx_ctx *ctx, const dxi_torch_item *item);

/* Returns NULL if it is absent. */
const dxi_torch_argument *dxi_find_arg(const dxi_lowering *l, const char *names);
bool dxi_has_arg(const dxi_lowering *l, const char *names);

/* Tensors. A number comes as a scalar, and what is absent as NULL. */

const dx_value *dxi_item_value(dxi_lowering *l, const dxi_torch_item *item);
const dx_value *dxi_arg(dxi_lowering *l, const char *names);
const dx_value *dxi_arg_at(dxi_lowering *l, size_t position);
/* The first argument, whose absence is an error. */
const dx_value *dxi_arg_self(dxi_lowering *l);
dxi_lower_values dxi_arg_list(dxi_lowering *l, const char *names);
/* The shape of an argument, whose absence is an error. */
dx_shape dxi_arg_shape(dxi_lowering *l, const char *names);

/* Integers, which may be symbolic. */

/* With a NULL fallback, it is NULL if absent. */
const dx_expr *dxi_arg_size(dxi_lowering *l, const char *names, const dx_expr *fallback);
/* Its absence is an error. */
const dx_expr *dxi_required_size(dxi_lowering *l, const char *names);
/* One integer counts as a list, and an absent one is empty. */
dx_exprs dxi_arg_long_list(dxi_lowering *l, const char *names);
dx_shape dxi_arg_sizes(dxi_lowering *l, const char *names);

/* Constants. These give up on what is symbolic. */

int64_t dxi_arg_int(dxi_lowering *l, const char *names, int64_t fallback);
bool dxi_arg_bool(dxi_lowering *l, const char *names, bool fallback);
/* Counted from the front. */
size_t dxi_arg_axis(dxi_lowering *l, const char *names, int64_t fallback, size_t rank);
const char *dxi_arg_string(const dxi_lowering *l, const char *names, const char *fallback);
dx_dtype dxi_arg_dtype_named(const dxi_lowering *l, const char *names, dx_dtype fallback);

static inline dx_dtype dxi_arg_dtype(const dxi_lowering *l, dx_dtype fallback)
{
    return dxi_arg_dtype_named(l, "dtype out_dtype", fallback);
}

/* Results. */

/* Does nothing if the node lacks that output. */
void dxi_give_output(dxi_lowering *l, size_t output, const dx_value *value);
/* Gives a tensor of that shape, with the dtype that the program records: the device decides that of a
 * statistic. */
void dxi_give_statistic(dxi_lowering *l, size_t output, const dx_shape *shape);
/* Gives int64 indices like `values` as the second output, and returns `values`. */
const dx_value *dxi_with_indices(dxi_lowering *l, const dx_value *values);
/* Returns whether the first argument was on the CPU when it was exported. */
bool dxi_is_on_cpu(const dxi_lowering *l);

#endif

/* The checks that onnxruntime's kernels make of their operands, time and again. Those that take an input do
 * nothing if it is omitted or of unknown rank, and `name` is what messages call it. */
#ifndef DXI_RULES_CHECKS_H
#define DXI_RULES_CHECKS_H

#include "infer/rules/helpers/common.h"

/* For a node that is valid, but that onnxruntime's CPU kernel runs at no size if `refused` is true. */
#define DXI_REFUSE_IN_ONNXRUNTIME(site, refused, ...) \
    dxi_require_in_onnxruntime(site, dx_boolean(dxi_site_ctx(site), !(refused)), __VA_ARGS__)

/* For a size at which onnxruntime fails or crashes if it is 0. `what` completes "... is empty". */
void dxi_require_filled_in_onnxruntime(dx_site *site, const dx_expr *size, const char *what);

/* Returns whether the model stores the input, so that onnxruntime checks it as it loads. */
bool dxi_input_is_stored(const dx_site *site, size_t input);

/* Conditions. Ranks that differ give false. */

const dx_expr *dxi_same_shape(dx_ctx *ctx, const dx_shape *a, const dx_shape *b);
/* A scalar, or a vector of one element. */
const dx_expr *dxi_is_single(dx_ctx *ctx, const dx_shape *shape);
const dx_expr *dxi_is_one_or(dx_ctx *ctx, const dx_expr *size, const dx_expr *other);

/* Requirements. */

/* Makes it an error that only one of an input and the next is given, and returns whether they are. */
bool dxi_has_input_pair(dx_site *site, size_t first, const char *first_name, const char *second_name);

void dxi_require_single(dx_site *site, size_t input, const char *name);
void dxi_require_either_shape(dx_site *site, size_t input, const char *name, const dx_shape *a,
                              const dx_shape *b);

/* Requires that inputs `scale` and the next, which quantise the tensor `name`, are single. */
void dxi_require_per_tensor(dx_site *site, size_t scale, const char *name);
/* The same for operators whose model does not load unless both are scalars. */
void dxi_require_scalar_quantization(dx_site *site, size_t scale, const char *name, bool needs_zero_point);

/* Returns the condition that each element of the input is from `least` to `most`. A NULL bound is none. If
 * the elements do not follow from the model's inputs, it is true and they are listed as taken on trust. */
const dx_expr *dxi_elements_within(dx_site *site, size_t input, const dx_expr *least, const dx_expr *most);

/* Returns the attribute `block_size` of a blocked quantisation, which must be a power of 2 from 16 on. */
int64_t dxi_attr_block_size(dx_site *site, int64_t fallback);

/* Returns the attribute `bits`, which must be 2, 4 or 8. */
int64_t dxi_attr_bits(dx_site *site);

/* Returns the bytes that hold `count` codes of so many bits. */
const dx_expr *dxi_packed_bytes(dx_ctx *ctx, const dx_expr *count, int64_t bits);

#endif

/* The tables of Paddle's operators, and what their lowerings share. formats/lowering/lowering.h explains
 * lowerings. Operands and results are numbered as in the file, and attributes are the node's. */
#ifndef DXI_PADDLE_OPERATORS_H
#define DXI_PADDLE_OPERATORS_H

#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/paddle/program.h"

/* Returns the first result, or NULL if it has given that itself or there is none. */
typedef const dx_value *dxi_paddle_lowering(dxi_lowering *l);

/* A row also serves the operator's twin that works in place, whose name ends in `_`. */
struct dxi_paddle_row {
    const char *name; /* Without "pd_op.". */
    dxi_paddle_lowering *lower;
    const void *data;    /* For a lowering that several rows share. */
    bool is_misrecorded; /* Paddle is known to record a wrong type for the result. */
};

/* The rows are sorted by name. */
typedef struct dxi_paddle_family {
    const dxi_paddle_row *rows;
    size_t count;
} dxi_paddle_family;

#define DXI_PADDLE_FAMILY(name, rows) const dxi_paddle_family dxi_paddle_##name = {rows, DX_COUNT(rows)}

extern const dxi_paddle_family dxi_paddle_arrays, dxi_paddle_creation, dxi_paddle_detection,
    dxi_paddle_elementwise, dxi_paddle_indexing, dxi_paddle_layout, dxi_paddle_normalization,
    dxi_paddle_products, dxi_paddle_reductions, dxi_paddle_resampling, dxi_paddle_signal, dxi_paddle_slices,
    dxi_paddle_windows;

/* Registers the rule of an operator such as "pd_op.relu_", and returns its row. Returns NULL if it has none.
 */
const dxi_paddle_row *dxi_register_paddle_operator(dx_ctx *ctx, const char *type);

/* Returns the operand that the first result takes the place of, or SIZE_MAX. */
size_t dxi_paddle_overwritten_operand(const char *type);

/* Lists the operators that the reader itself resolves, and gives NULL past the last. */
const char *dxi_paddle_structural_operator(size_t index);

/* Operands. */

const dxi_paddle_op *dxi_paddle_op_of(const dxi_lowering *l);
const void *dxi_paddle_row_data(const dxi_lowering *l);

/* Returns NULL if it is absent. */
const dx_value *dxi_paddle_operand(dxi_lowering *l, size_t operand);
dx_dtype dxi_paddle_first_dtype(dxi_lowering *l);
/* Returns the tensors of an operand that is a vector. */
dxi_lower_values dxi_paddle_vector(dxi_lowering *l, size_t operand);

/* Returns the integers of an attribute, and none if it is absent. */
dx_shape dxi_paddle_ints(dxi_lowering *l, const char *attribute);
/* Returns the elements of an operand, which is a tensor or a vector of them. An older version of Paddle may
 * have an attribute in its place. */
dx_shape dxi_paddle_list(dxi_lowering *l, size_t operand, const char *attribute);
/* The same, for one that must have one element. */
const dx_expr *dxi_paddle_number(dxi_lowering *l, size_t operand, const char *attribute);
/* The same, for an axis, which is counted from the front. */
size_t dxi_paddle_axis(dxi_lowering *l, size_t operand, size_t rank);
/* Returns a bit for each of these axes, which may repeat, and for every axis if there are none. */
uint64_t dxi_paddle_axes(dxi_lowering *l, const dx_shape *axes, size_t rank);

/* Returns an integer attribute that must be at least 1. */
const dx_expr *dxi_paddle_positive(dxi_lowering *l, const char *attribute);
/* Returns the attribute `dtype`, or `fallback` if that is absent or undefined. */
dx_dtype dxi_paddle_dtype(dxi_lowering *l, dx_dtype fallback);
bool dxi_paddle_attribute_is(dxi_lowering *l, const char *attribute, const char *text);
/* Returns the axis of the channels, by the attribute `data_format` or `data_layout`. */
size_t dxi_paddle_channel_axis(dxi_lowering *l, size_t rank);

/* These use the `l` in scope. */
#define DXI_OPERAND(operand) dxi_paddle_operand(l, operand)
#define DXI_FLAG(attribute) (dx_attr_int(l->site, attribute, 0) != 0)
#define DXI_INTEGER(attribute) dx_attr_int(l->site, dx_attr_required(l->site, attribute), 0)

/* Values. */

const dx_value *dxi_paddle_scalar(dxi_lowering *l, dx_dtype dtype, double element);
/* Returns the attributes `values` and `shape` as a tensor. */
const dx_value *dxi_paddle_listed_values(dxi_lowering *l, dx_dtype dtype);
/* Requires that a tensor has that shape, unless it is absent. */
void dxi_paddle_require_shape(dxi_lowering *l, const dx_value *value, const dx_shape *wanted,
                              const char *what);
void dxi_paddle_require_equal(dxi_lowering *l, const dx_expr *a, const dx_expr *b, const char *complaint);
/* Requires that each label is at least 0, and less than `classes`. */
void dxi_paddle_require_classes(dxi_lowering *l, const dx_value *labels, const dx_expr *classes);

/* Results. Giving one that the operator lacks does nothing. */

size_t dxi_paddle_result_count(const dxi_lowering *l, size_t result);
void dxi_paddle_give_item(dxi_lowering *l, size_t result, size_t item, const dx_value *value);
void dxi_paddle_give(dxi_lowering *l, size_t result, const dx_value *value);

/* Lowerings that several families use. */

/* The result has the shape and the dtype of the first operand. */
const dx_value *dxi_paddle_same_shape(dxi_lowering *l);

#endif

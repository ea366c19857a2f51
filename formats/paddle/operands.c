/* How a lowering reads its operator's operands and attributes, and gives its results. */
#include "formats/paddle/operators.h"

#include <float.h>
#include <math.h>
#include <string.h>

const dxi_paddle_op *dxi_paddle_op_of(const dxi_lowering *l)
{
    return dx_node_source(dx_site_node(l->site));
}

const void *dxi_paddle_row_data(const dxi_lowering *l)
{
    return ((const dxi_paddle_row *)dx_site_payload(l->site))->data;
}

static const dx_value *without_elements(dxi_lowering *l, const dx_value *value)
{
    return dx_type_dims(dx_value_type(value)).items ? dxi_lower_same_type(l, value) : value;
}

static const dx_value *operand_item(dxi_lowering *l, size_t operand, size_t item)
{
    const dxi_paddle_ports *operands = &dxi_paddle_op_of(l)->operands;
    if (item >= dxi_paddle_port(operands, operand).count)
        return NULL;
    const size_t input = operands->starts[operand] + item;
    const dx_value *value = dx_node_input(dx_site_node(l->site), input);
    const bool *is_stale = dxi_paddle_op_of(l)->is_stale;
    return is_stale && is_stale[input] ? without_elements(l, value) : value;
}

const dx_value *dxi_paddle_operand(dxi_lowering *l, size_t operand)
{
    return operand_item(l, operand, 0);
}

dx_dtype dxi_paddle_first_dtype(dxi_lowering *l)
{
    return dxi_dtype_of_value(DXI_OPERAND(0));
}

dxi_lower_values dxi_paddle_vector(dxi_lowering *l, size_t operand)
{
    const size_t count = dxi_paddle_port(&dxi_paddle_op_of(l)->operands, operand).count;
    dxi_lower_values vector = {dxi_lower_value_list(l, count)};
    for (; vector.items && vector.count < count; vector.count++)
        vector.items[vector.count] = operand_item(l, operand, vector.count);
    return vector;
}

static void append_within_rank(dxi_lowering *l, dx_shape *list, const dx_expr *item)
{
    if (list->rank < dx_ctx_limit(l->ctx, DX_LIMIT_RANK))
        list->dims[list->rank++] = item;
    else
        dxi_lower_give_up(l, "a list of sizes or axes is longer than the rank limit");
}

dx_shape dxi_paddle_ints(dxi_lowering *l, const char *attribute)
{
    const dx_ints ints = dx_attr_ints(l->site, attribute);
    dx_shape list = {0};
    for (size_t i = 0; i < ints.count && dxi_lowering_ok(l); i++)
        append_within_rank(l, &list, DXI_N(ints.items[i]));
    return list;
}

dx_shape dxi_paddle_list(dxi_lowering *l, size_t operand, const char *attribute)
{
    if (!DXI_OPERAND(operand))
        return dxi_paddle_ints(l, attribute);
    dx_shape list = {0};
    for (size_t item = 0; operand_item(l, operand, item) && dxi_lowering_ok(l); item++) {
        const dx_value *part = operand_item(l, operand, item);
        const bool is_float = dxi_is_float_dtype(dxi_dtype_of_value(part));
        const dx_shape elements = dxi_lower_elements(l, is_float ? dxi_lower_cast(l, part, DX_INT64) : part);
        for (size_t i = 0; i < elements.rank; i++)
            append_within_rank(l, &list, elements.dims[i]);
    }
    return list;
}

const dx_expr *dxi_paddle_number(dxi_lowering *l, size_t operand, const char *attribute)
{
    const dx_shape list = dxi_paddle_list(l, operand, attribute);
    if (list.rank != 1)
        dx_reject(l->site, "`%s` must be one number, not %zu", attribute, list.rank);
    return list.rank ? list.dims[0] : DXI_N(0);
}

size_t dxi_paddle_axis(dxi_lowering *l, size_t operand, size_t rank)
{
    return dxi_lower_axis(l, dxi_lower_constant(l, dxi_paddle_number(l, operand, "axis")), rank);
}

uint64_t dxi_paddle_axes(dxi_lowering *l, const dx_shape *axes, size_t rank)
{
    uint64_t mask = axes->rank ? 0 : UINT64_MAX;
    for (size_t i = 0; i < axes->rank; i++)
        mask |= UINT64_C(1) << dxi_lower_axis(l, dxi_lower_constant(l, axes->dims[i]), rank);
    return mask & dxi_lower_all_axes(rank);
}

const dx_expr *dxi_paddle_positive(dxi_lowering *l, const char *attribute)
{
    const int64_t value = DXI_INTEGER(attribute);
    if (value < 1)
        dx_reject(l->site, "attribute `%s` must be positive", attribute);
    return DXI_N(value < 1 ? 1 : value);
}

dx_dtype dxi_paddle_dtype(dxi_lowering *l, dx_dtype fallback)
{
    return DXI_FLAG("dtype") ? dx_attr_dtype(l->site, "dtype", fallback) : fallback;
}

bool dxi_paddle_attribute_is(dxi_lowering *l, const char *attribute, const char *text)
{
    const char *value = dx_attr_string(l->site, attribute, "");
    return value && strcmp(value, text) == 0;
}

size_t dxi_paddle_channel_axis(dxi_lowering *l, size_t rank)
{
    const char *layout =
        dx_attr_string(l->site, "data_format", dx_attr_string(l->site, "data_layout", "NCHW"));
    const bool is_last = layout && *layout && layout[strlen(layout) - 1] == 'C';
    return rank < 2 ? 0 : is_last ? rank - 1 : 1;
}

/* Values. */

/* Returns NULL for an element that is not tracked. */
static const dx_expr *converted(dxi_lowering *l, dx_dtype dtype, double element)
{
    if (dtype == DX_BOOL)
        return DXI_N(element != 0);
    if (dtype == DX_FLOAT64 || (dtype == DX_FLOAT32 && fabs(element) <= FLT_MAX))
        return dx_exact_float(l->ctx, dtype == DX_FLOAT32 ? (float)element : element);
    /* The largest int64 is written as the nearest double. */
    if (dtype == DX_INT64 && element == 0x1p63)
        return DXI_N(INT64_MAX);
    if (!dxi_is_integer_dtype(dtype))
        return NULL;
    const bool is_signed = dtype == DX_INT8 || dtype == DX_INT16 || dtype == DX_INT32 || dtype == DX_INT64;
    const double limit = ldexp(1, (int)dx_dtype_bits(dtype) - 1);
    return element < limit && element >= (is_signed ? -limit : 0) ? DXI_N(element) : NULL;
}

/* A table of indices that is too long to track still has its least and greatest. */
static const dx_type *with_extremes(dxi_lowering *l, const dx_type *type, const double *elements,
                                    size_t count)
{
    double least = elements[0], greatest = elements[0];
    for (size_t i = 1; i < count; i++) {
        least = fmin(least, elements[i]);
        greatest = fmax(greatest, elements[i]);
    }
    int64_t low = 0, high = 0;
    const dx_dtype dtype = dx_type_dtype(type);
    if (dxi_is_integer_dtype(dtype) && dx_expr_int64(converted(l, dtype, least), &low) &&
        dx_expr_int64(converted(l, dtype, greatest), &high))
        return dx_type_with_extremes(l->ctx, type, low, high);
    return type;
}

/* The elements are converted as C would, and must fill the shape. */
static const dx_value *tensor_of(dxi_lowering *l, dx_dtype dtype, const dx_shape *shape,
                                 const double *elements, size_t count)
{
    const dx_value *blank = dxi_lower_tensor(l, dtype, shape);
    if (dxi_lower_volume(l, shape, 0, shape->rank) != DXI_N(count))
        dx_reject(l->site, "%zu values do not fill the shape", count);
    if (!dxi_lowering_ok(l))
        return NULL;
    if (count > dx_ctx_limit(l->ctx, DX_LIMIT_CONTENTS))
        return dxi_lower_typed(l, with_extremes(l, dx_value_type(blank), elements, count));
    const dx_expr **contents = (const dx_expr **)dx_ctx_alloc(l->ctx, count + 1, sizeof(dx_expr *));
    for (size_t i = 0; i < count; i++)
        if (!contents || !(contents[i] = converted(l, dtype, elements[i])))
            return blank;
    return dxi_lower_typed(l, dx_type_with_contents(l->ctx, dx_value_type(blank), contents, count));
}

const dx_value *dxi_paddle_scalar(dxi_lowering *l, dx_dtype dtype, double element)
{
    return dxi_lower_scalar(l, dtype, converted(l, dtype, element));
}

const dx_value *dxi_paddle_listed_values(dxi_lowering *l, dx_dtype dtype)
{
    const dx_shape shape = dxi_paddle_ints(l, "shape");
    const dx_floats floats = dx_node_floats(dx_site_node(l->site), "values");
    const dx_ints ints = dx_node_ints(dx_site_node(l->site), "values");
    if (floats.items)
        return tensor_of(l, dtype, &shape, floats.items, floats.count);
    double *elements = ints.items ? dx_ctx_alloc(l->ctx, ints.count, sizeof(double)) : NULL;
    for (size_t i = 0; elements && i < ints.count; i++)
        elements[i] = (double)ints.items[i];
    /* Complex numbers are not read. */
    return elements ? tensor_of(l, dtype, &shape, elements, ints.count) : dxi_lower_tensor(l, dtype, &shape);
}

void dxi_paddle_require_shape(dxi_lowering *l, const dx_value *value, const dx_shape *wanted,
                              const char *what)
{
    if (!value)
        return;
    const dx_shape actual = dxi_lower_shape(l, value);
    dxi_lower_require_shape(l, &actual, wanted, what);
}

void dxi_paddle_require_equal(dxi_lowering *l, const dx_expr *a, const dx_expr *b, const char *complaint)
{
    if (dxi_lowering_ok(l) && a != b)
        dx_require(l->site, dx_eq(l->ctx, a, b), "%s", complaint);
}

void dxi_paddle_require_classes(dxi_lowering *l, const dx_value *labels, const dx_expr *classes)
{
    dxi_lower_take_from_front(l, dxi_lower_tensor(l, DX_BOOL, &DXI_SIZES(classes)), 0, labels);
}

/* Results. */

size_t dxi_paddle_result_count(const dxi_lowering *l, size_t result)
{
    return dxi_paddle_port(&dxi_paddle_op_of(l)->results, result).count;
}

void dxi_paddle_give_item(dxi_lowering *l, size_t result, size_t item, const dx_value *value)
{
    if (item < dxi_paddle_result_count(l, result))
        dxi_lower_give(l, dxi_paddle_op_of(l)->results.starts[result] + item, value);
}

void dxi_paddle_give(dxi_lowering *l, size_t result, const dx_value *value)
{
    dxi_paddle_give_item(l, result, 0, value);
}

const dx_value *dxi_paddle_same_shape(dxi_lowering *l)
{
    return dxi_lower_same_type(l, DXI_OPERAND(0));
}

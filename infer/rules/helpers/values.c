#include "infer/rules/helpers/values.h"

#include "dimexpr/expr_internal.h"
#include "infer/graph/graph_internal.h"

static bool could_be_sizes(const dx_type *type)
{
    int64_t count = 0;
    return (type->dtype == DX_INT64 || type->dtype == DX_INT32) && type->dims.items &&
           dxi_constant_count(type->dims, &count) && count <= DXI_MOST_UNKNOWN_SIZES;
}

bool dxi_has_values(dx_site *site, size_t input)
{
    const dx_type *type = dx_input_type(site, input);
    return type && (type->contents.items || type->extremes.min || could_be_sizes(type));
}

static bool measure(dx_site *site, dx_exprs dims, dxi_contents *tensor)
{
    size_t count = 0;
    if (!dx_site_ok(site) || !dims.items || !dxi_count_if_trackable(dxi_site_ctx(site), dims, &count))
        return false;
    for (size_t axis = 0; axis < dims.count; axis++)
        if (!dx_expr_int64(dims.items[axis], &tensor->dims[axis]))
            return false;
    tensor->rank = dims.count;
    tensor->count = count;
    tensor->elements = DXI_SITE_NEW(site, const dx_expr *, tensor->count);
    return tensor->elements != NULL;
}

bool dxi_read_contents(dx_site *site, size_t input, dxi_contents *tensor)
{
    const dx_type *type = dx_input_type(site, input);
    if (!type)
        return false;
    dx_exprs contents = type->contents;
    if (!contents.items && could_be_sizes(type))
        contents = dx_input_contents(site, input);
    if (!contents.items || !measure(site, type->dims, tensor))
        return false;
    for (size_t i = 0; i < tensor->count; i++)
        tensor->elements[i] = contents.items[i];
    return true;
}

bool dxi_new_contents(dx_site *site, const dx_shape *shape, dxi_contents *tensor)
{
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < shape->rank; axis++) {
        dims[axis] = dxi_simplified(site, shape->dims[axis]);
        if (dx_expr_kind(dims[axis]) != DX_INTEGER)
            return false;
    }
    return measure(site, (dx_exprs){dims, shape->rank}, tensor);
}

void dxi_write_contents(dx_site *site, size_t output, const dxi_contents *tensor)
{
    for (size_t i = 0; i < tensor->count; i++)
        if (!tensor->elements[i])
            return;
    dx_set_output_contents(site, output, tensor->elements, tensor->count);
}

void dxi_unravel_offset(const dxi_contents *tensor, size_t offset, int64_t *at)
{
    for (size_t axis = tensor->rank; axis-- > 0;) {
        at[axis] = (int64_t)offset % tensor->dims[axis];
        offset /= (size_t)tensor->dims[axis];
    }
}

const dx_expr **dxi_element_slot(const dxi_contents *tensor, const int64_t *at)
{
    size_t offset = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        if (at[axis] < 0 || at[axis] >= tensor->dims[axis])
            return NULL;
        offset = offset * (size_t)tensor->dims[axis] + (size_t)at[axis];
    }
    return &tensor->elements[offset];
}

const dx_expr *dxi_element(const dxi_contents *tensor, const int64_t *at)
{
    const dx_expr **slot = dxi_element_slot(tensor, at);
    return slot ? *slot : NULL;
}

const dx_expr *dxi_broadcast_element(const dxi_contents *tensor, const int64_t *at, size_t rank)
{
    if (tensor->count == 1)
        return tensor->elements[0];
    int64_t from[DX_MAX_RANK];
    for (size_t axis = 0; axis < tensor->rank; axis++)
        from[axis] = tensor->dims[axis] == 1 ? 0 : at[rank - tensor->rank + axis];
    return dxi_element(tensor, from);
}

int64_t dxi_position(const dx_expr *index, int64_t size)
{
    int64_t value = 0;
    if (!dx_expr_int64(index, &value) || value < -size || value >= size)
        return -1;
    return value < 0 ? value + size : value;
}

void dxi_straight_walks(dxi_walk *walks, size_t rank)
{
    for (size_t axis = 0; axis < rank; axis++)
        walks[axis] = (dxi_walk){axis, 0, 1};
}

bool dxi_move_elements(dx_site *site, size_t output, const dx_shape *shape, const dxi_walk *walks)
{
    dxi_contents x, y;
    if (!dxi_read_contents(site, 0, &x) || !dxi_new_contents(site, shape, &y))
        return false;
    for (size_t i = 0; i < y.count && x.count > 0; i++) {
        int64_t at[DX_MAX_RANK], from[DX_MAX_RANK] = {0};
        dxi_unravel_offset(&y, i, at);
        for (size_t axis = 0; axis < y.rank; axis++) {
            const dxi_walk walk = walks[axis];
            if (walk.source < x.rank)
                from[walk.source] = (walk.start + walk.step * at[axis]) % x.dims[walk.source];
        }
        y.elements[i] = dxi_element(&x, from);
    }
    dxi_write_contents(site, output, &y);
    return true;
}

dxi_extremes dxi_extremes_of_sizes(dx_ctx *ctx, const dx_type *type)
{
    const dxi_extremes extremes = dxi_type_extremes(ctx, type);
    const bool is_known = !dxi_depends_on_contents(extremes.min) && !dxi_depends_on_contents(extremes.max);
    return is_known ? extremes : (dxi_extremes){0};
}

dxi_extremes dxi_known_extremes(dx_site *site, size_t input)
{
    return dxi_extremes_of_sizes(dxi_site_ctx(site), dx_input_type(site, input));
}

const dx_expr *dxi_uniform_value(dx_site *site, size_t input)
{
    const dx_type *type = dx_input_type(site, input);
    if (!type)
        return NULL;
    if (type->contents.count == 0)
        return type->extremes.min == type->extremes.max ? type->extremes.min : NULL;
    for (size_t i = 1; i < type->contents.count; i++)
        if (type->contents.items[i] != type->contents.items[0])
            return NULL;
    return type->contents.items[0];
}

void dxi_pass_in_order(dx_site *site, const dx_shape *shape)
{
    dxi_contents x, y;
    if (!dxi_has_values(site, 0))
        return;
    if (dxi_read_contents(site, 0, &x) && dxi_new_contents(site, shape, &y) && x.count == y.count)
        dxi_write_contents(site, 0, &x);
    else
        dxi_set_output_extremes(site, 0, dxi_input_extremes(site, 0));
}

void dxi_pass_all(dx_site *site)
{
    const dxi_extremes extremes = dxi_input_extremes(site, 0);
    dxi_set_output_extremes(site, 0, (dxi_extremes){extremes.min, extremes.max});
}

void dxi_pass_some(dx_site *site, size_t output)
{
    const dx_expr *value = dxi_uniform_value(site, 0);
    dxi_set_output_extremes(site, output, (dxi_extremes){value, value});
}

dxi_progression dxi_input_progression(dx_site *site, size_t input, size_t axis)
{
    const dx_type *type = dx_input_type(site, input);
    if (!type || type->extremes.step == 0)
        return (dxi_progression){0};
    for (size_t other = 0; other < type->dims.count; other++)
        if (other != axis && !dxi_is_constant(type->dims.items[other], 1))
            return (dxi_progression){0};
    const dxi_extremes extremes = type->extremes;
    return (dxi_progression){extremes.step > 0 ? extremes.min : extremes.max,
                             dx_integer(dxi_site_ctx(site), extremes.step)};
}

void dxi_set_progression(dx_site *site, const dx_shape *shape, dxi_progression progression,
                         const dx_expr *count)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    const dx_expr *first = progression.first, *step = progression.step;
    dxi_contents y;
    if (dxi_new_contents(site, shape, &y)) {
        for (size_t i = 0; i < y.count; i++)
            y.elements[i] = dx_add(ctx, first, dx_mul(ctx, DXI_INT(i), step));
        dxi_write_contents(site, 0, &y);
        return;
    }
    const dx_expr *last = dx_add(ctx, first, dx_mul(ctx, dx_sub(ctx, count, DXI_INT(1)), step));
    int64_t constant_step = 0;
    dx_expr_int64(step, &constant_step);
    if (dxi_holds(site, dx_ge(ctx, step, DXI_INT(0))))
        dxi_set_output_extremes(site, 0, (dxi_extremes){first, last, constant_step});
    else if (dxi_holds(site, dx_le(ctx, step, DXI_INT(0))))
        dxi_set_output_extremes(site, 0, (dxi_extremes){last, first, constant_step});
}

bool dxi_depends_on_contents(const dx_expr *formula)
{
    return formula && (formula->flags & DXI_GENERATED);
}

const dx_expr *dxi_is_empty(dx_ctx *ctx, const dx_shape *shape)
{
    const dx_expr *empty = dx_boolean(ctx, false);
    for (size_t axis = 0; axis < shape->rank; axis++)
        empty = dx_or(ctx, empty, dx_eq(ctx, shape->dims[axis], DXI_INT(0)));
    return empty;
}

void dxi_trust_elements(dx_site *site, const dx_value *value, dxi_demand demand, const char *of_data,
                        const char *otherwise)
{
    if (!value || value->is_data)
        dx_take_on_trust(site, NULL, of_data);
    else if (!(demand.least || demand.most) || !dxi_elements_meet(site, value, demand))
        dx_note_unchecked(site, otherwise);
}

void dxi_trust_indices_within(dx_site *site, const dx_value *indices, dxi_demand demand)
{
    dxi_trust_elements(site, indices, demand, "indices that come from the data are in range",
                       "indices that come from sizes and constants may be out of range");
}

void dxi_trust_indices(dx_site *site, size_t input)
{
    dxi_trust_indices_within(site, dxi_input_value(site, input), (dxi_demand){0});
}

void dxi_require_positions(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *rows)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dxi_extremes known = dxi_known_extremes(site, input);
    const dx_shape shape = dx_input_shape(site, input);
    const dx_expr *empty = dxi_is_empty(ctx, &shape);
    if (!known.min || !known.max)
        dxi_trust_indices_within(site, dxi_input_value(site, input),
                                 (dxi_demand){DXI_INT(0), dx_sub(ctx, rows, DXI_INT(1)), empty});
    if (known.min)
        dx_require(site, dx_or(ctx, dx_ge(ctx, known.min, DXI_INT(0)), empty), "a position is negative");
    dx_require(site, dx_or(ctx, dx_lt(ctx, known.max ? known.max : DXI_INT(0), rows), empty),
               "a position is past the end of the table");
}

dx_shape dxi_fresh_shape(dx_site *site, size_t rank)
{
    dx_shape shape = {0};
    for (size_t axis = 0; axis < rank && dx_site_ok(site); axis++)
        dx_shape_append(dxi_site_ctx(site), &shape, dx_fresh_size(site, NULL, NULL));
    return shape;
}

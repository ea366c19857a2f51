/* What a rule calls to stop, to read its inputs and to set its outputs. */
#include "infer/driver/site.h"

#include "infer/graph/diagnostics.h"
#include "infer/graph/existence.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"

/* The site. */

void *dx_site_payload(const dx_site *site)
{
    return (void *)site->payload;
}

const dx_node *dx_site_node(const dx_site *site)
{
    site->node->has_read_graph = true;
    return site->node;
}

bool dx_site_ok(const dx_site *site)
{
    return !site->stopped && dxi_ok(site->ctx);
}

dxi_arena *dxi_site_arena(dx_site *site)
{
    return &site->graph->scratch;
}

dx_ctx *dxi_site_ctx(const dx_site *site)
{
    return site->ctx;
}

int64_t dx_site_version(const dx_site *site)
{
    return site->node->version;
}

dx_facts *dxi_site_facts(const dx_site *site)
{
    return site->graph->facts;
}

void dx_site_stop(dx_site *site)
{
    if (!dx_site_ok(site))
        return;
    site->stopped = true;
    dx_ctx_fail(site->ctx, DX_ERR_SHAPE, "the rule has stopped");
}

void dxi_reject_with(dx_site *site, dx_diagnostic error)
{
    if (!dx_site_ok(site))
        return;
    site->rejected = true;
    DXI_PUSH(&site->graph->lists, site->graph->diagnostics, error);
    dx_site_stop(site);
}

static void DX_PRINTF(3, 0) reject(dx_site *site, const char *code, const char *format, va_list arguments)
{
    if (dx_site_ok(site))
        dxi_reject_with(site, (dx_diagnostic){DX_SEVERITY_ERROR, code,
                                              dxi_graph_vformat(site->graph, format, arguments), site->node});
}

void dx_reject(dx_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reject(site, "invalid-node", format, arguments);
    va_end(arguments);
}

void dxi_reject_as(dx_site *site, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reject(site, code, format, arguments);
    va_end(arguments);
}

/* Inputs. */

size_t dx_input_count(const dx_site *site)
{
    return site->node->input_count;
}

static const dx_value *input_at(const dx_site *site, size_t input)
{
    return input < site->node->input_count ? site->node->inputs[input] : NULL;
}

const dx_value *dxi_input_value(const dx_site *site, size_t input)
{
    site->node->has_read_graph = true;
    return input_at(site, input);
}

bool dx_has_input(const dx_site *site, size_t input)
{
    return input_at(site, input);
}

dx_dtype dxi_input_dtype(const dx_site *site, size_t input)
{
    return dx_type_dtype(dx_value_type(input_at(site, input)));
}

bool dxi_input_has_rank(const dx_site *site, size_t input)
{
    return dx_type_dims(dx_value_type(input_at(site, input))).items;
}

const dx_type *dx_input_type(dx_site *site, size_t input)
{
    const dx_value *value = input_at(site, input);
    const dx_type *type = value && dx_site_ok(site) ? dxi_simplify_type(site->graph, value->type) : NULL;
    return site->node->existence ? dxi_simplify_by_existence(site->node, type) : type;
}

dxi_extremes dxi_input_extremes(dx_site *site, size_t input)
{
    return dxi_type_extremes(site->ctx, dx_input_type(site, input));
}

dx_shape dx_input_shape(dx_site *site, size_t input)
{
    const dx_exprs dims = dx_type_dims(dx_input_type(site, input));
    if (!dims.items)
        dx_site_stop(site);
    return dxi_shape_of(dims);
}

dx_shape dx_input_of_rank(dx_site *site, size_t input, size_t rank)
{
    const dx_type *type = dx_input_type(site, input);
    if (type && !type->dims.items) {
        dx_shape shape = {0};
        while (shape.rank < rank && dx_site_ok(site))
            dx_shape_append(site->ctx, &shape, dxi_fresh_within(site->graph, NULL, NULL, NULL, true));
        type = dx_tensor_type(site->ctx, type->dtype, &shape);
        site->graph->is_conditional = true;
        /* An input of the graph stays as it was declared. */
        if (!dxi_input_value(site, input)->is_input && !dxi_distrusts_requirements(site))
            dxi_refine(site->graph, dxi_input_value(site, input), type);
    }
    if (!type)
        dx_site_stop(site);
    else if (type->dims.count != rank)
        dxi_reject_as(site, "rank-mismatch", "input %zu must have rank %zu, not %zu", input, rank,
                      type->dims.count);
    return dxi_shape_of(type && dx_site_ok(site) ? type->dims : (dx_exprs){0});
}

dx_exprs dx_input_contents(dx_site *site, size_t input)
{
    const dx_type *type = dx_input_type(site, input);
    size_t count = 0;
    if (!type || type->contents.items || !dxi_count_if_trackable(site->ctx, type->dims, &count) ||
        (count && !dxi_dtype_is(type->dtype, DXI_CLASS_ANY_INT | DXI_CLASS_BOOL)))
        return dx_type_contents(type);
    const dxi_extremes bounds =
        type->extremes.min ? type->extremes : dxi_useful_bounds(site->ctx, type->dtype);
    const dx_expr **elements = DXI_SITE_NEW(site, const dx_expr *, count + 1);
    for (size_t i = 0; elements && i < count; i++)
        elements[i] = dxi_fresh_within(site->graph, NULL, bounds.min, bounds.max, false);
    type = dx_type_with_contents(site->ctx, type, elements, count);
    /* The facts may have made an input's shape constant, but it stays as it was declared. */
    const dx_value *value = dxi_input_value(site, input);
    if (!value->is_input || dxi_count_if_trackable(site->ctx, value->type->dims, &count))
        dxi_refine(site->graph, value, type);
    return dx_type_contents(type);
}

dx_ints dx_input_ints(dx_site *site, size_t input)
{
    const dx_type *type = dx_input_type(site, input);
    const dx_exprs contents = dx_type_contents(type);
    size_t count = 0;
    if (!contents.items && !(type && dxi_count_if_trackable(site->ctx, type->dims, &count) && count == 0))
        return (dx_ints){0};
    int64_t *values = DXI_NEW(dxi_site_arena(site), int64_t, contents.count + 1);
    for (size_t i = 0; values && contents.items && i < contents.count; i++)
        if (!dx_expr_int64(contents.items[i], &values[i]))
            return (dx_ints){0};
    return values ? (dx_ints){values, contents.count} : (dx_ints){0};
}

/* Outputs. */

size_t dx_output_count(const dx_site *site)
{
    return site->node->output_count;
}

bool dxi_has_output(const dx_site *site, size_t output)
{
    return output < site->node->output_count && !site->node->outputs[output].omitted;
}

dx_dtype dxi_output_dtype(const dx_site *site, size_t output)
{
    return output < site->node->output_count ? dx_type_dtype(site->outputs[output]) : DX_DTYPE_UNKNOWN;
}

static bool can_set(const dx_site *site, size_t output)
{
    return output < site->node->output_count && dx_site_ok(site);
}

static void check_size(dx_site *site, size_t output, size_t axis, const dx_expr *size)
{
    if (size->kind == DX_INTEGER ? !size->integer.big && size->integer.small >= 0
                                 : size->flags & DXI_SYMBOLIC && !dx_expr_is_condition(size))
        return;
    dxi_reject_as(site, "undefined-size", "axis %zu of output %zu would have the size %s", axis, output,
                  dx_print(site->ctx, size));
}

void dx_set_output_type(dx_site *site, size_t output, const dx_type *type)
{
    if (!can_set(site, output) || !dxi_accept(site->ctx, type))
        return;
    type = dxi_simplify_type(site->graph, dxi_fill_sizes(site->graph, type));
    const dx_exprs dims = dx_type_dims(type);
    for (size_t axis = 0; dims.items && axis < dims.count; axis++)
        check_size(site, output, axis, dims.items[axis]);
    if (dx_site_ok(site))
        site->outputs[output] = type;
}

void dx_set_output(dx_site *site, size_t output, const dx_shape *shape)
{
    if (!can_set(site, output) || !dxi_accept(site->ctx, shape))
        return;
    if (shape->rank > site->ctx->limits[DX_LIMIT_RANK])
        dxi_fail_limit(site->ctx, DX_LIMIT_RANK, "the rank of a tensor");
    const dx_type draft = {DX_TYPE_TENSOR, dxi_output_dtype(site, output), dxi_dims_of(shape)};
    dx_set_output_type(site, output, dxi_intern_type(site->ctx, &draft));
}

static void amend_output(dx_site *site, size_t output, const dx_type *draft)
{
    const dx_type *type = dxi_simplify_type(site->graph, dxi_intern_type(site->ctx, draft));
    if (type)
        site->outputs[output] = type;
}

void dx_set_output_dtype(dx_site *site, size_t output, dx_dtype dtype)
{
    if (!can_set(site, output) || !dx_tensor_type(site->ctx, dtype, NULL))
        return;
    dx_type draft = site->outputs[output]->kind == DX_TYPE_TENSOR ? *site->outputs[output] : (dx_type){0};
    draft.kind = DX_TYPE_TENSOR;
    draft.dtype = dtype;
    amend_output(site, output, &draft);
}

void dx_set_multiply_adds(dx_site *site, const dx_expr *count)
{
    if (!dx_site_ok(site) || !dxi_accept(site->ctx, count))
        return;
    if (dx_expr_is_condition(count) || (count->kind == DX_INTEGER && count->integer.small < 0))
        dx_ctx_fail(site->ctx, DX_ERR_ARGUMENT, "a node cannot take %s multiply-adds",
                    dx_print(site->ctx, count));
    site->multiply_adds = dx_simplify(site->ctx, count);
}

void dx_set_output_contents(dx_site *site, size_t output, const dx_expr *const *elements, size_t count)
{
    if (!can_set(site, output))
        return;
    const dx_type *tensor = dxi_simplify_type(site->graph, site->outputs[output]);
    dx_set_output_type(site, output, dx_type_with_contents(site->ctx, tensor, elements, count));
}

void dxi_set_output_extremes(dx_site *site, size_t output, dxi_extremes extremes)
{
    if (!can_set(site, output) || !extremes.min || !extremes.max || site->outputs[output]->contents.items ||
        site->outputs[output]->kind != DX_TYPE_TENSOR)
        return;
    dx_type draft = *site->outputs[output];
    draft.extremes = extremes;
    const dx_type *type = dxi_spell_out_uniform(site->ctx, &draft);
    if (type)
        amend_output(site, output, type);
}

/* The types that a file declares, which are claims to check. */
#include "infer/graph/budget.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"

static const dx_expr *keep_if_claimed(void *state, const dx_expr *formula, bool is_size)
{
    dx_graph *graph = state;
    const bool is_believed = is_size && !(graph->distrusts & DXI_DISTRUST_DECLARED_SIZES);
    return is_believed && dxi_over_inputs(graph, formula) ? formula : NULL;
}

/* Returns what tells this contradiction from others, or NULL if the types agree. */
static const void *contradiction(dx_graph *graph, const dx_type *type, const dx_type *declared)
{
    dx_ctx *ctx = graph->ctx;
    if (!type || !declared || type == declared || !type->kind || !declared->kind)
        return NULL;
    if (type->kind != declared->kind || (type->dtype && declared->dtype && type->dtype != declared->dtype))
        return declared;
    if (type->element)
        return type->length && dxi_is_integer(type->length, 0)
                   ? NULL
                   : contradiction(graph, type->element, declared->element);
    if (!type->dims.items || !declared->dims.items)
        return NULL;
    if (type->dims.count != declared->dims.count)
        return declared;
    for (size_t axis = 0; axis < type->dims.count; axis++) {
        const dx_expr *sizes[] = {type->dims.items[axis], declared->dims.items[axis]};
        if (sizes[0] && sizes[1] && sizes[0] != sizes[1] && dxi_over_inputs(graph, sizes[1]) &&
            dx_facts_decide(graph->facts, dx_eq(ctx, sizes[0], sizes[1])) == DX_NO)
            return dx_make(ctx, DX_EQ, sizes, 2);
    }
    return NULL;
}

static const dx_type *without_rank(dx_ctx *ctx, const dx_type *type)
{
    if (!type || !type->element)
        return dx_type_kind_of(type) == DX_TYPE_TENSOR ? dx_tensor_type(ctx, type->dtype, NULL) : type;
    dx_type draft = *type;
    draft.element = without_rank(ctx, type->element);
    return dxi_intern_type(ctx, &draft);
}

static void take_declaration(dx_graph *graph, dx_value *value, const dx_type *declared)
{
    if (graph->distrusts & DXI_DISTRUST_DECLARED_RANKS)
        declared = without_rank(graph->ctx, declared);
    const dx_type *claimed = dxi_map_type_formulas(graph->ctx, declared, keep_if_claimed, graph);
    if (!claimed || !claimed->kind)
        return;
    dx_type draft = *claimed;
    if (value->type->dims.items)
        draft = *value->type;
    draft.dtype = value->type->dtype ? value->type->dtype : claimed->dtype;
    const dx_type *type = dxi_fill_sizes(graph, dxi_intern_type(graph->ctx, &draft));
    if (!type)
        return;
    value->opaque = !dxi_is_fully_typed(type);
    if (!value->opaque && !value->type->dims.items)
        value->as_declared = type;
    value->type = type;
}

/* Runtimes give a loop's counter and condition the shape [1] if its body asks for that. */
static bool widen_argument(dx_graph *graph, dx_value *value, const dx_type *declared)
{
    const dx_type *type = value->type;
    if (value->producer || value->is_constant || !dxi_is_nested(graph) || !type->dims.items ||
        type->dims.count != 0 || declared->dims.count != 1)
        return false;
    const dx_expr *one = dx_integer(graph->ctx, 1);
    dx_type draft = *type;
    draft.dims = (dx_exprs){&one, 1};
    type = dxi_intern_type(graph->ctx, &draft);
    if (type)
        value->type = type;
    return true;
}

dx_status dx_graph_declare(dx_graph *graph, const dx_value *value, const dx_type *declared)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (!dxi_accept(ctx, value && declared) || !graph->open->is_inferred)
        return dx_ctx_status(ctx);
    const bool predates_trial =
        graph->trials.count && value->id < graph->trials.items[graph->trials.count - 1].value_ids;
    if (value->parent != graph->open || predates_trial)
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                           "a value can be declared only in its own subgraph and trial");
    if (widen_argument(graph, (dx_value *)value, declared))
        return dx_ctx_status(ctx);
    dxi_start_spending(graph);
    const void *cause = dxi_is_overspent(graph) ? NULL : contradiction(graph, value->type, declared);
    dxi_warn_if_overspent(graph, value->producer);
    dxi_stop_spending(graph, 0);
    if (!cause && value->opaque)
        take_declaration(graph, (dx_value *)value, declared);
    else if (!cause)
        ((dx_value *)value)->declared = declared;
    dxi_forgive(ctx, DX_ERR_DOMAIN); /* A declared size such as n // 0 claims nothing. */
    if (cause && dxi_is_new_cause(graph, cause))
        dx_graph_add_diagnostic(graph, DX_SEVERITY_WARNING, "declared-mismatch", value->producer,
                                "`%s` is declared as %s, but it is %s", value->name,
                                dx_type_print(ctx, declared), dx_type_print(ctx, value->type));
    return dx_ctx_status(ctx);
}

bool dx_value_is_opaque(const dx_value *value)
{
    return value && value->opaque;
}

const dx_type *dx_value_type_to_declare(const dx_value *value)
{
    return value && value->as_declared ? value->as_declared : dx_value_type(value);
}

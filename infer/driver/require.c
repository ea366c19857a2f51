/* What a rule calls to ask of the facts and to add to them. */
#include "infer/driver/conflict.h"
#include "infer/driver/site.h"
#include "infer/graph/budget.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/existence.h"
#include "infer/graph/implied.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"
#include "infer/type/shapes_internal.h"

/* A rule with very many operands stops once the graph has overspent. One with a body goes on, since it
 * has yet to decide what the errors in its body mean. */
static bool is_worth_asking(dx_site *site, const dx_expr *formula)
{
    if (!dxi_is_too_costly(site->graph, formula))
        return true;
    if (dxi_is_overspent(site->graph) && !site->node->has_body)
        dx_site_stop(site);
    return false;
}

dx_answer dx_site_decide(dx_site *site, const dx_expr *condition)
{
    if (!dx_site_ok(site))
        return DX_MAYBE;
    if (condition && (condition->kind == DX_TRUE || condition->kind == DX_FALSE))
        return condition->kind == DX_TRUE ? DX_YES : DX_NO;
    return is_worth_asking(site, condition) ? dx_facts_decide(site->graph->facts, condition) : DX_MAYBE;
}

bool dxi_distrusts_requirements(const dx_site *site)
{
    return site->graph->distrusts & DXI_DISTRUST_REQUIREMENTS;
}

bool dxi_holds_where_computed(dx_site *site, const dx_expr *condition)
{
    return dx_site_decide(site, condition) == DX_YES || dxi_existence_implies(site->node, condition);
}

bool dx_in_case(dx_site *site, const dx_expr *condition)
{
    const dx_answer answer = dx_site_decide(site, condition);
    if (answer == DX_MAYBE && dx_site_ok(site)) {
        site->split = dxi_is_too_costly(site->graph, condition) ? NULL : condition;
        dx_site_stop(site);
    }
    return answer == DX_YES;
}

const dx_expr *dxi_simplified(dx_site *site, const dx_expr *formula)
{
    if (!dx_site_ok(site))
        return NULL;
    return is_worth_asking(site, formula) ? dx_facts_simplify(site->graph->facts, formula) : formula;
}

/* Requirements. */

static bool keep(dx_site *site, dx_requirement requirement);

/* Keeps what the input sizes must meet for any data to meet the requirement. */
static bool keep_implied(dx_site *site, dx_requirement requirement)
{
    requirement.condition = dxi_implied_of_inputs(site->graph, requirement.condition);
    const dx_answer answer = requirement.condition ? dx_site_decide(site, requirement.condition) : DX_YES;
    return answer == DX_YES || (answer == DX_MAYBE && keep(site, requirement));
}

/* Returns false if the requirement cannot hold. */
static bool keep(dx_site *site, dx_requirement requirement)
{
    dx_graph *graph = site->graph;
    site->node->has_requirement = graph->is_conditional = true;
    if (!is_worth_asking(site, requirement.condition)) {
        dx_note_unchecked(site, "the graph holds too many formulas");
        return true;
    }
    if (dxi_distrusts_requirements(site)) {
        dxi_add_to_existence(site->node, requirement.condition);
        return true;
    }
    /* The facts may have shown a fresh symbol in it to be a size of the inputs. */
    if (requirement.condition->flags & DXI_GENERATED && !dxi_concerns_users(graph, requirement.condition))
        requirement.condition = dxi_simplified(site, requirement.condition);
    const dx_expr *condition = requirement.condition;
    if (condition && !dxi_concerns_users(graph, condition) && !keep_implied(site, requirement))
        return false;
    const dx_status status = dxi_assume_premise(
        graph, (dxi_premise){DXI_REQUIRED, condition, requirement.node, requirement.reason});
    if (status == DX_OK && dxi_concerns_users(graph, condition))
        DXI_PUSH(&graph->lists, graph->requirements, requirement);
    return status != DX_ERR_CONTRADICTION;
}

/* `answer` is not DX_YES. `shown` is the condition as an error should give it. */
static void keep_or_reject(dx_site *site, dx_requirement requirement, dx_answer answer, const dx_expr *shown)
{
    if (!requirement.condition || !dx_site_ok(site) || (answer == DX_MAYBE && keep(site, requirement)))
        return;
    requirement.condition = shown;
    dxi_reject_with(site, dxi_explain_unmet(site->graph, requirement));
}

void dxi_require_for(dx_site *site, const dx_node *node, const dx_expr *condition, const char *reason)
{
    const dx_answer answer = dx_site_decide(site, condition);
    if (answer != DX_YES)
        keep_or_reject(site, (dx_requirement){condition, node, reason}, answer, condition);
}

static void DX_PRINTF(4, 0) require(dx_site *site, const dx_expr *condition, const dx_expr *const *sides,
                                    const char *format, va_list arguments)
{
    const dx_answer answer = dx_site_decide(site, condition);
    if (answer == DX_YES || !dx_site_ok(site))
        return;
    const char *reason = dxi_graph_vformat(site->graph, format, arguments);
    const bool show_sides = sides && condition->kind == DX_FALSE;
    keep_or_reject(site, (dx_requirement){condition, site->node, reason}, answer,
                   show_sides ? dx_make(site->ctx, DX_EQ, sides, 2) : condition);
}

void dx_require(dx_site *site, const dx_expr *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    require(site, condition, NULL, format, arguments);
    va_end(arguments);
}

const dx_expr *dxi_require_equal(dx_site *site, const dx_expr *a, const dx_expr *b, const char *format, ...)
{
    if (!dx_site_ok(site) || (a && a == b))
        return dx_site_ok(site) ? a : NULL;
    va_list arguments;
    va_start(arguments, format);
    require(site, dx_eq(site->ctx, a, b), (const dx_expr *[]){a, b}, format, arguments);
    va_end(arguments);
    if (!dx_site_ok(site) || !a || !b)
        return NULL;
    const unsigned worse = DXI_GENERATED | DXI_SYMBOLIC;
    if ((a->flags & worse) != (b->flags & worse))
        return (a->flags & worse) < (b->flags & worse) ? a : b;
    return b->size < a->size ? b : a;
}

dx_shape dx_require_broadcast(dx_site *site, const dx_shape *a, const dx_shape *b)
{
    if (!dx_site_ok(site) || !dxi_accept(site->ctx, a && b))
        return (dx_shape){0};
    dxi_aligned aligned;
    dxi_align_broadcast(site->ctx, dxi_dims_of(a), dxi_dims_of(b), &aligned);
    for (size_t axis = 0; axis < aligned.shape.rank; axis++) {
        if (!aligned.conditions[axis])
            continue;
        dx_require(site, aligned.conditions[axis], DXI_NOT_BROADCASTABLE, axis);
        aligned.shape.dims[axis] = dxi_simplified(site, aligned.shape.dims[axis]);
    }
    return dxi_shape_of(dx_site_ok(site) ? dxi_dims_of(&aligned.shape) : (dx_exprs){0});
}

void dxi_require_broadcast_to(dx_site *site, const dx_shape *input, const dx_shape *target)
{
    if (!dx_site_ok(site))
        return;
    dxi_aligned aligned;
    dxi_align_broadcast_to(site->ctx, dxi_dims_of(input), dxi_dims_of(target), &aligned);
    for (size_t axis = 0; axis < aligned.shape.rank; axis++)
        if (aligned.conditions[axis])
            dx_require(site, aligned.conditions[axis], DXI_NOT_BROADCASTABLE_TO, axis);
}

uint64_t dxi_reduced_axes(dx_site *site, dx_ints axes, size_t rank)
{
    for (size_t i = 0; i < axes.count; i++)
        dx_resolve_axis(site, axes.items[i], rank);
    return dx_site_ok(site) ? dxi_axes_mask(site->ctx, axes.items, axes.count, rank) : 0;
}

/* Fresh symbols. */

const dx_expr *dx_fresh_size(dx_site *site, const dx_expr *min, const dx_expr *max)
{
    return dx_site_ok(site) ? dxi_fresh_within(site->graph, site->node, min, max, true) : NULL;
}

const dx_expr *dxi_nonzero_count(dx_site *site, const dx_value *value, const dx_expr *volume)
{
    if (!value->nonzero_count)
        dxi_set_nonzero_count(site->graph, value, dx_fresh_size(site, NULL, volume));
    return dx_site_ok(site) ? value->nonzero_count : NULL;
}

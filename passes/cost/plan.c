#include "passes/cost/plan.h"

#include "passes/cost/bytes.h"

typedef struct measurer {
    dxi_memory_plan *plan;
    dxi_worst_case worst;
    dxi_map bytes_of_type;
} measurer;

static void find_conditions(measurer *m)
{
    const dx_graph *graph = m->plan->domain.graph;
    m->plan->conditions[0] = dx_boolean(graph->ctx, true);
    for (size_t i = 1; i < graph->subgraphs.count; i++) {
        const dx_subgraph *body = graph->subgraphs.items[i];
        const dx_expr *outer = m->plan->conditions[body->owner->parent->index];
        const bool is_decided = body->condition && dxi_is_known_ahead(&m->worst, body->condition);
        m->plan->conditions[i] = is_decided ? dx_and(graph->ctx, outer, body->condition) : outer;
        m->plan->is_upper_bound |= !is_decided && dxi_may_run(body);
    }
}

static bool may_be_skipped_by_data(const measurer *m, const dx_subgraph *subgraph)
{
    for (; subgraph->owner; subgraph = subgraph->owner->parent)
        if (!subgraph->condition || !dxi_is_known_ahead(&m->worst, subgraph->condition))
            return true;
    return false;
}

/* A type in a body holds only where that runs. Elsewhere its formulas may be negative or undefined. */
static const dx_expr *where_it_is_made(const measurer *m, const dx_expr *bytes, const dx_subgraph *parent)
{
    dx_ctx *ctx = m->worst.bounder.ctx;
    const dx_expr *condition = m->plan->conditions[parent->index], *zero = dx_integer(ctx, 0);
    if (may_be_skipped_by_data(m, parent) && dx_facts_bounds(m->plan->domain.facts, bytes).min < 0)
        bytes = dx_max(ctx, bytes, zero);
    return dx_expr_kind(condition) == DX_TRUE
               ? bytes
               : dx_make(ctx, DX_SELECT, (const dx_expr *[]){condition, bytes, zero}, 3);
}

static void omit(dxi_memory_plan *plan, const dx_node *node, const dx_value *value, const char *reason)
{
    (void)DXI_PUSH(plan->basis.arena, plan->omissions, (dx_omission){DX_PEAK_BYTES, node, value, reason});
}

/* Returns NULL for an omission, and on failure. */
static const dxi_polynomial *size_of(measurer *m, const dx_value *value)
{
    const bool is_outermost = !value->parent->owner;
    const dxi_polynomial *size = is_outermost ? dxi_map_get(&m->bytes_of_type, value->type) : NULL;
    if (size)
        return size;
    dxi_bytes bytes = dxi_bytes_of(&m->worst, value->type);
    if (bytes.count && dxi_varies_by_iteration(&m->worst, bytes.count))
        bytes = (dxi_bytes){NULL, "its size has no bound over the iterations"};
    if (!bytes.count) {
        omit(m->plan, value->producer, value, bytes.reason);
        return NULL;
    }
    size = dxi_polynomial_of(&m->plan->basis,
                             is_outermost ? bytes.count : where_it_is_made(m, bytes.count, value->parent));
    if (is_outermost)
        dxi_map_put(&m->bytes_of_type, value->type, size);
    return size;
}

static void omit_uninferred_bodies(dxi_memory_plan *plan)
{
    const dx_graph *graph = plan->domain.graph;
    for (size_t i = 1; i < graph->subgraphs.count; i++) {
        const dx_node *owner = graph->subgraphs.items[i]->owner;
        if (owner->last_subgraph->index == i && dxi_may_run(owner->parent) && dxi_has_uninferred_body(owner))
            omit(plan, owner, NULL, "its bodies were not inferred");
    }
}

void dxi_measure_values(dxi_memory_plan *plan, dx_graph *graph, const dx_report *report, dxi_arena *arena)
{
    *plan = (dxi_memory_plan){dxi_new_domain(graph, report, false, arena),
                              .schedule = dxi_schedule_graph(graph, arena)};
    const size_t count = plan->schedule.buffers.count;
    plan->basis = dxi_new_basis(plan->domain.facts, count, arena);
    plan->sizes = DXI_NEW(arena, const dxi_polynomial *, count + 1);
    plan->is_omitted = DXI_NEW(arena, bool, count + 1);
    plan->conditions = DXI_NEW(arena, const dx_expr *, graph->subgraphs.count);
    measurer m = {plan, dxi_new_worst_case(&plan->domain, false, arena), {.arena = arena}};
    if (dxi_ok(graph->ctx))
        find_conditions(&m);
    for (size_t i = 0; i < count && dxi_ok(graph->ctx); i++) {
        const dxi_polynomial *size = size_of(&m, plan->schedule.buffers.items[i]);
        plan->is_omitted[i] = !size;
        plan->sizes[i] = size ? size : dxi_constant_polynomial(&plan->basis, 0);
    }
    omit_uninferred_bodies(plan);
    plan->is_upper_bound |= m.worst.has_rounded_up;
}

void dxi_place_values(dxi_memory_plan *plan, int64_t alignment)
{
    const dxi_schedule *schedule = &plan->schedule;
    plan->timeline = dxi_new_timeline(schedule->holds.items, schedule->holds.count, schedule->buffers.count,
                                      plan->basis.arena);
    if (dxi_ok(plan->basis.ctx))
        dxi_lay_out(&plan->basis, &plan->timeline, plan->sizes, alignment, &plan->layout);
}

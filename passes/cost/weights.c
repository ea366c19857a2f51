#include "passes/cost/weights.h"

#include "passes/cost/bytes.h"
#include "passes/cost/schedule.h"
#include "passes/cost/sum.h"
#include "passes/memory/polynomial.h"

/* In a body that is not inferred, a Constant has only its attribute. */
static dxi_bytes bytes_of_weight(dxi_worst_case *worst, const dx_value *weight)
{
    const dx_node *node = weight->producer;
    if (!node || node->parent->is_inferred || !node->attrs)
        return dxi_bytes_of(worst, weight->type);
    const char *name = node->attrs->name;
    const dx_ints ints = dx_node_ints(node, name);
    const dx_floats floats = dx_node_floats(node, name);
    if (!ints.items && !floats.items)
        return dxi_bytes_of(worst, dx_node_type(node, name));
    const size_t bytes = ints.items ? ints.count * sizeof(int64_t) : floats.count * sizeof(float);
    return (dxi_bytes){dx_integer(worst->bounder.ctx, (int64_t)bytes)};
}

static bool is_repeated(dxi_map *types_by_source, const dx_value *weight)
{
    if (!weight->source || !weight->parent->owner)
        return false;
    return dxi_map_get(types_by_source, weight->source) == weight->type ||
           !dxi_map_put(types_by_source, weight->source, weight->type);
}

dxi_total dxi_count_weights(const dxi_domain *domain, dxi_arena *arena)
{
    const dx_graph *graph = domain->graph;
    dxi_worst_case worst = dxi_new_worst_case(domain, false, arena);
    dxi_map types_by_source = {.arena = arena};
    dxi_sum sum = {.repeats = {.arena = arena}};
    dxi_total total = {0};
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count && dxi_ok(graph->ctx); k++) {
            const dx_value *value = values->items[k];
            if (!dxi_is_weight(value) || is_repeated(&types_by_source, value))
                continue;
            const dxi_bytes bytes = bytes_of_weight(&worst, value);
            dxi_add_term(&sum, bytes.count);
            if (!bytes.count)
                (void)DXI_PUSH(arena, total.omissions,
                               (dx_omission){DX_WEIGHT_BYTES, value->producer, value, bytes.reason});
        }
    }
    total.formula = dxi_narrowed(domain, dxi_shortest(graph->ctx, dxi_sum_formula(&sum)));
    total.is_upper_bound = worst.has_rounded_up;
    return total;
}

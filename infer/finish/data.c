#include "infer/finish/data.h"

#include "infer/finish/requirements.h"
#include "infer/graph/implied.h"
#include "infer/graph/premises.h"

static void require_of_inputs(dxi_valid_sizes *others, dx_requirement found)
{
    dx_graph *graph = others->graph;
    if (!dxi_concerns_users(graph, found.condition)) {
        found.condition = dxi_implied_of_inputs(graph, dx_simplify(graph->ctx, found.condition));
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
    if (dx_expr_kind(found.condition) > DX_TRUE && !dxi_holds_where_valid(others, found.condition))
        dxi_assume_premise(graph, (dxi_premise){DXI_REQUIRED, found.condition, found.node, found.reason});
}

dxi_constraint_list dxi_simplify_data_requirements(dx_graph *graph)
{
    dxi_constraint_list stated = {0};
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (dxi_is_on_data(graph, premise))
            DXI_PUSH(&graph->scratch, stated,
                     (dxi_constraint){{premise->condition, premise->node, premise->reason}, i});
    }
    dxi_valid_sizes others = {graph, stated.count ? dx_facts_new(graph->ctx) : NULL,
                              .is_listed = {.arena = &graph->scratch}};
    dxi_constraint_list on_data = {0};
    if (!others.facts)
        return on_data;
    for (size_t i = 0; i < graph->premises.count; i++)
        if (dxi_holds_for_any_data(graph, &graph->premises.items[i]))
            dxi_restrict_sizes(&others, graph->premises.items[i].condition);
    const dxi_constraint_list simplest = dxi_simplest_constraints(&others, stated);
    for (size_t i = 0; i < simplest.count && dxi_ok(graph->ctx); i++) {
        require_of_inputs(&others, simplest.items[i].requirement);
        if (!dxi_concerns_users(graph, simplest.items[i].requirement.condition))
            DXI_PUSH(&graph->scratch, on_data, simplest.items[i]);
    }
    dx_facts_free(others.facts);
    return on_data;
}

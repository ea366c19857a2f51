#include "infer/finish/subgraphs.h"

#include "infer/graph/budget.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"

/* Makes a body's premises facts, and drops the requirements that are implied by now. Those that users see are
 * among the premises, in the same order. */
static void assume_again(dx_graph *graph, dxi_local_facts *facts)
{
    size_t next = 0, kept = 0;
    for (size_t i = 0; i < facts->premise_count; i++) {
        const dxi_premise premise = facts->premises[i];
        const bool is_listed =
            next < facts->requirement_count && facts->requirements[next].condition == premise.condition;
        const bool may_ask = !dxi_is_overspent(graph);
        const bool is_implied =
            is_listed && may_ask && dx_facts_decide(graph->facts, premise.condition) == DX_YES;
        if (is_listed && !is_implied)
            facts->requirements[kept++] = facts->requirements[next];
        next += is_listed;
        if (may_ask && !is_implied)
            dxi_assume_premise(graph, premise);
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
    facts->requirement_count = kept;
}

static void simplify_values(dx_graph *graph, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->values.count && dxi_ok(graph->ctx); i++) {
        dx_value *value = subgraph->values.items[i];
        const dx_type *type = dxi_simplify_type(graph, value->type);
        if (!dxi_forgive(graph->ctx, DX_ERR_DOMAIN) && type)
            value->type = type;
    }
}

static size_t simplify_subgraph(dx_graph *graph, dx_subgraph *subgraph);

/* Subgraphs are listed in preorder. This and the next return the index that follows all inside `parent`. */
static size_t simplify_children(dx_graph *graph, const dx_subgraph *parent)
{
    size_t next = parent->index + 1;
    while (next < graph->subgraphs.count && graph->subgraphs.items[next]->owner->parent == parent)
        next = simplify_subgraph(graph, graph->subgraphs.items[next]);
    return next;
}

static size_t simplify_subgraph(dx_graph *graph, dx_subgraph *subgraph)
{
    subgraph->condition = dxi_simplify_condition(graph, subgraph->condition);
    subgraph->trips = dxi_simplify_formula(graph, subgraph->trips);
    subgraph->never_runs =
        subgraph->owner->parent->never_runs || dx_expr_kind(subgraph->condition) == DX_FALSE;
    /* The facts outside contradict its own, and would make nonsense of its types. */
    if (subgraph->never_runs)
        return simplify_children(graph, subgraph);
    const dxi_scope scope = subgraph->facts ? dxi_open_scope(graph) : (dxi_scope){0};
    if (subgraph->facts)
        assume_again(graph, subgraph->facts);
    simplify_values(graph, subgraph);
    const size_t next = simplify_children(graph, subgraph);
    if (subgraph->facts)
        dxi_close_scope(graph, &scope);
    return next;
}

void dxi_simplify_subgraphs(dx_graph *graph)
{
    simplify_children(graph, &graph->top);
}

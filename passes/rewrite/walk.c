/* The walk over the old graph: which nodes are made at once, which wait to be asked for, and bodies. */
#include "infer/graph/budget.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "passes/rewrite/layout.h"
#include "passes/rewrite/reshape.h"
#include "passes/rewrite/sizes.h"

/* Making a value takes a call for each node that waits before it. */
enum { MOST_WAITING = 32 };

/* Premises in the order in which they were stated. The first had the place `first` among the graph's. */
typedef struct premises {
    const dxi_premise *items;
    size_t first, count, next;
} premises;

static void walk_nodes(dxi_rewriter *r, const dx_subgraph *subgraph, premises *stated, bool is_verbatim);

/* Facts. */

static void assume(dxi_rewriter *r, const dx_expr *condition)
{
    if (condition && !dxi_is_overspent(r->known))
        dxi_assume_premise(r->known, (dxi_premise){DXI_GIVEN, condition});
    dxi_forgive(r->ctx, DX_ERR_DOMAIN);
}

static void learn_up_to(dxi_rewriter *r, premises *stated, size_t end)
{
    for (; stated->next < stated->count && stated->first + stated->next < end; stated->next++)
        assume(r, stated->items[stated->next].condition);
}

/* Bodies. */

static void set_outputs(dxi_rewriter *r, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->outputs.count; i++) {
        const dx_value *output = subgraph->outputs.items[i];
        const bool is_source = output && !output->producer && dxi_is_made(r, output);
        dxi_draft_value *value = is_source ? r->fates[output->id].value : dxi_supply(r, output);
        (void)DXI_PUSH(r->arena, r->open->outputs, value);
    }
    dxi_settle_outputs(r);
}

/* What was computed outside a body stays there, so that no loop repeats it. */
static void supply_captures(dxi_rewriter *r, const dx_subgraph *subgraph, size_t outermost)
{
    for (size_t i = 0; i < subgraph->outputs.count; i++)
        if (subgraph->outputs.items[i] && subgraph->outputs.items[i]->parent->index < outermost)
            dxi_supply(r, subgraph->outputs.items[i]);
    for (size_t i = 0; i < subgraph->nodes.count; i++) {
        const dx_node *node = subgraph->nodes.items[i];
        for (size_t k = 0; k < node->input_count; k++) {
            const dx_value *input = node->inputs[k];
            if (input && input->parent->index < outermost &&
                (r->roles->is_needed[input->id] || !input->producer))
                dxi_supply(r, input);
        }
        for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous)
            supply_captures(r, inner, outermost);
    }
}

static void walk_with_own_facts(dxi_rewriter *r, const dx_subgraph *subgraph, bool is_verbatim)
{
    const dxi_local_facts *facts = subgraph->facts;
    premises own =
        facts ? (premises){facts->premises, facts->first_premise, facts->premise_count} : (premises){0};
    const dxi_scope scope = dxi_open_scope(r->known);
    if (!is_verbatim)
        assume(r, subgraph->condition);
    if (!is_verbatim && subgraph->iteration && subgraph->trips)
        assume(r, dx_lt(r->ctx, subgraph->iteration, subgraph->trips));
    walk_nodes(r, subgraph, is_verbatim ? &(premises){0} : &own, is_verbatim);
    set_outputs(r, subgraph);
    dxi_close_scope(r->known, &scope);
}

static dxi_draft_body *walk_body(dxi_rewriter *r, const dx_subgraph *subgraph, bool is_verbatim)
{
    const size_t holder_count = r->holders.count;
    dxi_draft_body *body = dxi_open_draft_body(r, subgraph, NULL);
    if (!body)
        return NULL;
    walk_with_own_facts(r, subgraph, is_verbatim || dxi_is_verbatim(subgraph));
    body->is_open = false;
    r->open = body->parent;
    r->holders.count = holder_count;
    return body;
}

static void make_with_bodies(dxi_rewriter *r, const dx_node *node, bool is_verbatim)
{
    const size_t count = dx_node_subgraph_count(node);
    for (size_t i = 0; i < node->input_count; i++)
        dxi_supply(r, node->inputs[i]);
    for (const dx_subgraph *subgraph = node->last_subgraph; subgraph; subgraph = subgraph->previous)
        supply_captures(r, subgraph, subgraph->index);
    dxi_draft_body **bodies = DXI_NEW(r->arena, dxi_draft_body *, count);
    for (size_t i = 0; bodies && i < count; i++)
        bodies[i] = walk_body(r, dx_node_subgraph(node, i), is_verbatim);
    dxi_draft_node *copy = dxi_copy_node(r, node, NULL);
    for (size_t i = 0; copy && bodies && i < count; i++)
        (void)DXI_PUSH(r->arena, copy->bodies, bodies[i]);
}

/* Nodes. */

static void make_same(dxi_rewriter *r, const dx_value *value, const dx_value *same)
{
    r->fates[value->id].same_as = dxi_unaliased(r, same);
}

static void inline_subgraph(dxi_rewriter *r, const dx_subgraph *subgraph, premises *stated)
{
    walk_nodes(r, subgraph, stated, false);
    for (size_t i = 0; i < subgraph->owner->output_count; i++)
        make_same(r, &subgraph->owner->outputs[i], subgraph->outputs.items[i]);
}

static bool only_moves_elements(const dx_node *node)
{
    return dxi_is_view(node) || (dxi_is_builtin(node, "Expand") && node->output_count == 1);
}

static bool may_merge_with_readers(const dx_value *value)
{
    for (const dx_use *use = value->first_use; use; use = use->next)
        if (use->is_output || use->index != 0 || !only_moves_elements(use->node) ||
            use->node->parent != value->parent)
            return false;
    return true;
}

/* Returns whether the node is made only if one of its outputs is asked for. */
static bool let_wait(dxi_rewriter *r, const dx_node *node)
{
    bool is_needed = false;
    for (size_t i = 0; i < node->output_count; i++)
        is_needed |= r->roles->is_needed[node->outputs[i].id];
    const bool may_merge = only_moves_elements(node) && may_merge_with_readers(&node->outputs[0]);
    if (!dxi_is_pure(node) || (is_needed && !dxi_computes_formulas(node) && !may_merge))
        return false;
    unsigned depth = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const dx_value *input = dxi_unaliased(r, node->inputs[i]);
        if (input && !dxi_is_made(r, input) && r->fates[input->id].depth > depth)
            depth = r->fates[input->id].depth;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        r->fates[node->outputs[i].id].depth = depth + 1;
        dxi_offer_waiting_size(r, &node->outputs[i]);
    }
    return depth < MOST_WAITING;
}

/* A node that need not stay may rely on its own requirement: if the new graph lacks that, it is not accepted.
 */
static void walk_free_node(dxi_rewriter *r, const dx_node *node, premises *stated)
{
    learn_up_to(r, stated, node->premises_end);
    const dx_value *unchanged = dxi_unchanged_input(r, node);
    if (unchanged) {
        make_same(r, &node->outputs[0], unchanged);
    } else if (!let_wait(r, node)) {
        for (size_t i = 0; i < node->output_count && dxi_computes_formulas(node); i++)
            if (!node->outputs[i].omitted)
                dxi_supply(r, &node->outputs[i]);
        if (!dxi_computes_formulas(node))
            dxi_make_node(r, node);
    }
}

static void walk_nodes(dxi_rewriter *r, const dx_subgraph *subgraph, premises *stated, bool is_verbatim)
{
    for (size_t i = 0; i < subgraph->nodes.count && dxi_ok(r->ctx); i++) {
        const dx_node *node = subgraph->nodes.items[i];
        const dx_subgraph *inlined = dxi_map_get(&r->roles->inlined, node);
        if (inlined)
            inline_subgraph(r, inlined, stated);
        else if (node->last_subgraph)
            make_with_bodies(r, node, is_verbatim);
        else if (is_verbatim || node->is_unchecked || dxi_is_pinned(r->roles, node))
            dxi_copy_node(r, node, NULL);
        else if (dxi_map_get(&r->roles->staying, node))
            dxi_make_node(r, node);
        else
            walk_free_node(r, node, stated);
        learn_up_to(r, stated, node->premises_end);
        dxi_stop_spending(r->known, 1);
        dxi_start_spending(r->known);
    }
}

/* The assumptions, and the bounds of the inputs, come before any requirement. */
static size_t count_initial(const dx_graph *graph)
{
    size_t count = 0;
    while (count < graph->premises.count && graph->premises.items[count].kind != DXI_REQUIRED &&
           dxi_concerns_users((dx_graph *)graph, graph->premises.items[count].condition))
        count++;
    return count;
}

dxi_draft_body *dxi_rewrite_graph(const dxi_roles *roles, const dxi_map *spellings, dxi_arena *arena)
{
    const dx_graph *graph = roles->graph;
    dxi_rewriter r = dxi_new_rewriter(roles, spellings, arena);
    premises stated = {graph->premises.items, 0, graph->premises.count};
    dxi_draft_body *top = NULL;
    if (dxi_ok(graph->ctx)) {
        dxi_start_spending(r.known);
        learn_up_to(&r, &stated, count_initial(graph));
        top = dxi_open_draft_body(&r, &graph->top, NULL);
    }
    if (top) {
        walk_nodes(&r, &graph->top, &stated, false);
        set_outputs(&r, &graph->top);
    }
    dxi_free_rewriter(&r);
    return dxi_ok(graph->ctx) ? top : NULL;
}

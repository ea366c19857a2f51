/* Which values depend on the samples. The walk needs that ahead of time, to choose places. */
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

static bool has_all_results(const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->outputs.count; i++)
        if (!subgraph->outputs.items[i])
            return false;
    return subgraph->is_inferred;
}

const dx_subgraph *dxi_inlined_subgraph(const dx_node *node)
{
    for (const dx_subgraph *subgraph = node->last_subgraph; subgraph; subgraph = subgraph->previous) {
        const bool is_taken = dxi_is_builtin(node, "If") && dx_expr_kind(subgraph->condition) == DX_TRUE;
        if ((is_taken || !subgraph->body) && has_all_results(subgraph))
            return subgraph;
    }
    return NULL;
}

bool dxi_find_carried(const dx_node *node, dxi_carried *carried)
{
    enum { CONTROLS = 2, UNBATCHED_SCAN_SINCE = 9 };
    if (!node->last_subgraph || !has_all_results(node->last_subgraph))
        return false;
    if (dxi_is_builtin(node, "Loop")) {
        *carried = (dxi_carried){node->last_subgraph->inputs.count - CONTROLS, CONTROLS, 1};
        return true;
    }
    *carried = (dxi_carried){node->input_count - (size_t)dxi_int_attr(node, "num_scan_inputs", 0)};
    return dxi_is_builtin(node, "Scan") && node->version >= UNBATCHED_SCAN_SINCE;
}

static void mark_nodes(bool *varies, const dx_subgraph *subgraph);

static bool is_marked(const bool *varies, const dx_value *value)
{
    return value && varies[value->id];
}

/* Returns whether that is news. */
static bool pass_on(bool *varies, const dx_value *from, const dx_value *to)
{
    const bool is_news = to && is_marked(varies, from) && !varies[to->id];
    if (is_news)
        varies[to->id] = true;
    return is_news;
}

static void mark_loop(bool *varies, const dx_node *node, const dxi_carried *carried)
{
    const dx_subgraph *body = node->last_subgraph;
    for (size_t i = carried->first_input; i < body->inputs.count; i++)
        pass_on(varies, dx_node_input(node, i), body->inputs.items[i]);
    for (bool has_news = true; has_news;) {
        mark_nodes(varies, body);
        has_news = false;
        for (size_t i = 0; i < carried->count; i++)
            has_news |= pass_on(varies, dx_subgraph_output(body, carried->first_result + i),
                                dx_subgraph_input(body, carried->first_input + i));
    }
    for (size_t i = 0; i < node->output_count; i++)
        pass_on(varies,
                i < carried->count ? dx_subgraph_input(body, carried->first_input + i)
                                   : dx_subgraph_output(body, carried->first_result + i),
                &node->outputs[i]);
}

static void mark_node(bool *varies, const dx_node *node)
{
    const dx_subgraph *inlined = dxi_inlined_subgraph(node);
    dxi_carried carried;
    if (dxi_find_carried(node, &carried)) {
        mark_loop(varies, node, &carried);
        return;
    }
    for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous) {
        if (inlined && inner != inlined)
            continue;
        mark_nodes(varies, inner);
        for (size_t i = 0; i < node->output_count; i++)
            pass_on(varies, dx_subgraph_output(inner, i), &node->outputs[i]);
    }
    bool reads_samples = false;
    for (size_t i = 0; i < node->input_count && !inlined; i++)
        reads_samples |= is_marked(varies, node->inputs[i]) && dxi_reads_elements(node, i);
    for (size_t i = 0; i < node->output_count && reads_samples; i++)
        varies[node->outputs[i].id] = true;
}

static void mark_nodes(bool *varies, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->nodes.count; i++)
        mark_node(varies, subgraph->nodes.items[i]);
}

const bool *dxi_find_varying(const dx_graph *graph, const dxi_place *places, dxi_arena *arena)
{
    bool *varies = DXI_NEW_ZEROED(arena, bool, graph->value_ids + 1);
    if (!varies)
        return NULL;
    for (size_t i = 0; i < graph->top.inputs.count; i++)
        varies[graph->top.inputs.items[i]->id] = places[i].inner != NULL;
    mark_nodes(varies, &graph->top);
    return varies;
}

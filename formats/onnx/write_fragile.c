/* A runtime infers every body as it loads a model, even one that it will never run. A model with a fault in
 * such a body loads only while the shapes that lead there are hidden. So they must be as the file has them.
 */
#include "formats/onnx/shield.h"
#include "formats/onnx/writer.h"

#include <string.h>

/* A branch that the facts rule out is not inferred, so nothing says whether it would fail. */
static bool is_ruled_out(const dx_subgraph *body)
{
    return !dx_subgraph_is_inferred(body) && dx_node_has_builtin_rule(dx_subgraph_owner(body));
}

/* A frozen model declares all the shapes of its main graph, which overrule what a runtime infers wrongly. */
static bool is_fragile(const dxi_writer *w, const dx_node *node)
{
    const bool is_frozen = w->redeclarer.is_static && w->redeclarer.changed_inputs.count > 0;
    const bool is_overruled =
        is_frozen && dx_node_subgraph_count(node) == 0 && !dx_subgraph_owner(dx_node_parent(node));
    return dxi_node_is_fragile(node) && !is_overruled;
}

static bool is_new(const dxi_writer *w, const dx_value *value)
{
    const dx_node *producer = dx_value_producer(value);
    if (producer)
        return !dx_node_source(producer) && strcmp(dx_node_op(producer), "Identity") != 0;
    return !dx_value_source(value) || dxi_map_get(&w->redeclarer.changed_inputs, value);
}

static const char *describe(const dxi_writer *w, const dx_node *node)
{
    const dxi_instance *source = dx_node_source(node);
    return source ? dxi_describe_node(w->ctx, source->node) : "a new node";
}

static void refuse(const dxi_writer *w, const dx_node *node, const dx_subgraph *body, const dx_value *news)
{
    const char *name = dxi_quoted(w->ctx, dx_value_name(news));
    if (body)
        dx_ctx_fail(
            w->ctx, DX_ERR_FORMAT,
            "%s of %s %s at these sizes, and a runtime that learns them from %s may refuse to load the "
            "model; also bind what decides whether it runs",
            dxi_quoted(w->ctx, dx_subgraph_name(body)), describe(w, dx_subgraph_owner(body)),
            dxi_subgraph_would_fail(body) ? "cannot run" : "does not run", name);
    else if (dx_node_subgraph_count(node) > 0)
        dx_ctx_fail(
            w->ctx, DX_ERR_FORMAT,
            "the branches of %s may differ in shape, which its opset does not allow, and a runtime that "
            "learns so from %s may refuse to load the model; also bind its condition",
            describe(w, node), name);
    else
        dx_ctx_fail(
            w->ctx, DX_ERR_FORMAT,
            "onnxruntime infers a wrong shape for %s, and may refuse to load the model once it learns "
            "the sizes of %s; bind all sizes or none",
            describe(w, node), name);
}

/* `suspect` is the body around it that may not load, or NULL. */
static void shield_subgraph(dxi_writer *w, const dx_subgraph *subgraph, const dx_subgraph *suspect)
{
    if (!suspect && (dxi_subgraph_would_fail(subgraph) || is_ruled_out(subgraph)))
        suspect = subgraph;
    for (size_t i = 0; i < dx_subgraph_node_count(subgraph) && dxi_ok(w->ctx); i++) {
        const dx_node *node = dx_subgraph_node(subgraph, i);
        const dxi_values leading = suspect || is_fragile(w, node)
                                       ? dxi_shield_node(w->model, node, &w->redeclarer.shielded)
                                       : (dxi_values){0};
        for (size_t k = 0; k < leading.count && dxi_ok(w->ctx); k++)
            if (is_new(w, leading.items[k]))
                refuse(w, node, suspect, leading.items[k]);
        for (size_t k = 0; k < dx_node_subgraph_count(node); k++)
            shield_subgraph(w, dx_node_subgraph(node, k), suspect);
    }
}

void dxi_shield_fragile_nodes(dxi_writer *w)
{
    shield_subgraph(w, dx_graph_subgraph(w->graph, 0), NULL);
}

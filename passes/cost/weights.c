#include "passes/cost/weights.h"

#include "passes/cost/bytes.h"
#include "passes/cost/schedule.h"
#include "passes/cost/sum.h"
#include "passes/memory/polynomial.h"

#include <string.h>

#define CLASSICAL_DOMAIN "ai.onnx.ml."

static dxi_bytes bytes_of_attribute(dxi_worst_case *worst, const dx_node *node, const char *name)
{
    const dx_type *type = dx_node_type(node, name);
    if (type)
        return dxi_bytes_of(worst, type);
    const dx_strings strings = dx_node_strings(node, name);
    size_t bytes =
        dx_node_ints(node, name).count * sizeof(int64_t) + dx_node_floats(node, name).count * sizeof(float);
    for (size_t i = 0; i < strings.count; i++)
        bytes += strlen(strings.items[i]);
    return (dxi_bytes){dx_integer(worst->bounder.ctx, (int64_t)bytes)};
}

/* In a body that is not inferred, a Constant has only its attribute. */
static dxi_bytes bytes_of_weight(dxi_worst_case *worst, const dx_value *weight)
{
    const dx_node *node = weight->producer;
    if (!node || node->parent->is_inferred || !node->attrs)
        return dxi_bytes_of(worst, weight->type);
    return bytes_of_attribute(worst, node, node->attrs->name);
}

typedef struct weigher {
    dxi_worst_case worst;
    dxi_map seen; /* From the source of a weight to its type. It holds the sources of nodes too. */
    dxi_sum sum;
    dxi_total total;
} weigher;

static void add_bytes(weigher *w, dxi_bytes bytes, const dx_node *node, const dx_value *value)
{
    dxi_add_term(&w->sum, bytes.count);
    if (!bytes.count)
        (void)DXI_PUSH(w->seen.arena, w->total.omissions,
                       (dx_omission){DX_WEIGHT_BYTES, node, value, bytes.reason});
}

static bool is_repeated(weigher *w, const dx_value *weight)
{
    if (!weight->source || !weight->parent->owner)
        return false;
    return dxi_map_get(&w->seen, weight->source) == weight->type ||
           !dxi_map_put(&w->seen, weight->source, weight->type);
}

/* Classical models keep their coefficients, trees and vocabularies in lists and tensors of attributes. */
static void add_attributes(weigher *w, const dx_node *node)
{
    const bool has_weights = strncmp(node->op, CLASSICAL_DOMAIN, strlen(CLASSICAL_DOMAIN)) == 0 ||
                             strcmp(node->op, "TfIdfVectorizer") == 0;
    if (!has_weights || (node->source && !dxi_map_add(&w->seen, node->source)))
        return;
    for (const dxi_attr *attr = node->attrs; attr; attr = attr->next)
        if (attr->kind == DX_ATTR_INTS || attr->kind == DX_ATTR_FLOATS || attr->kind == DX_ATTR_STRINGS ||
            attr->kind == DX_ATTR_TYPE)
            add_bytes(w, bytes_of_attribute(&w->worst, node, attr->name), node, NULL);
}

static void add_subgraph(weigher *w, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->values.count && dxi_ok(subgraph->graph->ctx); i++) {
        const dx_value *value = subgraph->values.items[i];
        if (dxi_is_weight(value) && !is_repeated(w, value))
            add_bytes(w, bytes_of_weight(&w->worst, value), value->producer, value);
    }
    for (size_t i = 0; i < subgraph->nodes.count && dxi_ok(subgraph->graph->ctx); i++)
        add_attributes(w, subgraph->nodes.items[i]);
}

dxi_total dxi_count_weights(const dxi_domain *domain, dxi_arena *arena)
{
    const dx_graph *graph = domain->graph;
    weigher w = {dxi_new_worst_case(domain, false, arena), {.arena = arena}, {.repeats = {.arena = arena}}};
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        add_subgraph(&w, graph->subgraphs.items[i]);
    w.total.formula = dxi_narrowed(domain, dxi_shortest(graph->ctx, dxi_sum_formula(&w.sum)));
    w.total.is_upper_bound = w.worst.has_rounded_up;
    return w.total;
}

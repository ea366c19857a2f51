/* Steps: one rule running others. */
#include "infer/driver/apply.h"
#include "infer/driver/site.h"
#include "infer/graph/provenance.h"

static dx_node *whole_of(const dx_site *site)
{
    return site->node->whole ? site->node->whole : site->node;
}

static bool may_read(const dx_site *site, const dx_value *value)
{
    if (!value || (value->parent && value->producer && value->producer->whole == whole_of(site)))
        return true;
    for (size_t i = 0; i < site->node->input_count; i++)
        if (site->node->inputs[i] == value)
            return true;
    return false;
}

dx_node *dx_step_new(dx_site *site, const char *op, const dx_value *const *inputs, size_t count)
{
    dx_node *step = dx_site_ok(site) ? dx_node_new(site->graph, op, inputs, count) : NULL;
    for (size_t i = 0; step && i < count; i++) {
        /* Long lists are mostly the node's own inputs, in their order. */
        if (inputs[i] != dxi_input_value(site, i) && !may_read(site, inputs[i])) {
            dx_ctx_fail(site->ctx, DX_ERR_ARGUMENT,
                        "a step can read only the node's inputs and earlier steps");
            return NULL;
        }
    }
    if (step)
        step->whole = whole_of(site);
    return step;
}

/* How much the graph had on record before a step. */
typedef struct records {
    size_t premises, requirements, caveats, diagnostics, origins;
} records;

static records records_of(const dx_graph *graph)
{
    return (records){graph->premises.count, graph->requirements.count, graph->caveats.count,
                     graph->diagnostics.count, graph->origins.count};
}

static void credit_to_listed_nodes(dx_graph *graph, records since)
{
    for (size_t i = since.premises; i < graph->premises.count; i++)
        graph->premises.items[i].node = dxi_listed_node(graph->premises.items[i].node);
    for (size_t i = since.requirements; i < graph->requirements.count; i++)
        graph->requirements.items[i].node = dxi_listed_node(graph->requirements.items[i].node);
    for (size_t i = since.caveats; i < graph->caveats.count; i++)
        graph->caveats.items[i].node = dxi_listed_node(graph->caveats.items[i].node);
    for (size_t i = since.origins; i < graph->origins.count; i++)
        graph->origins.items[i].maker = dxi_listed_node(graph->origins.items[i].maker);
    for (size_t i = since.diagnostics; i < graph->diagnostics.count; i++) {
        dx_diagnostic *diagnostic = &graph->diagnostics.items[i];
        diagnostic->node = dxi_listed_node(diagnostic->node);
        diagnostic->other_node = dxi_listed_node(diagnostic->other_node);
    }
}

static bool begin_step(dx_site *site, dx_node *step, size_t count)
{
    dx_graph *graph = site->graph;
    if (step->whole != whole_of(site) || step->inferred || step->has_body || count > UINT32_MAX)
        dx_ctx_fail(site->ctx, DX_ERR_ARGUMENT,
                    "a step runs once, in the rule that started it, and has no body");
    else if (graph->nesting >= site->ctx->limits[DX_LIMIT_GRAPH_NESTING])
        dxi_fail_limit(site->ctx, DX_LIMIT_GRAPH_NESTING, "the nesting of steps");
    dx_value *outputs = dx_site_ok(site) ? DXI_NEW(&graph->arena, dx_value, count) : NULL;
    if (!dx_site_ok(site))
        return false;
    for (size_t i = 0; outputs && i < count; i++)
        outputs[i] = (dx_value){"", .producer = step};
    step->outputs = outputs;
    step->output_count = (uint32_t)count;
    step->inferred = true;
    step->parent = site->node->parent;
    step->index = site->node->index;
    step->existence = site->node->existence;
    return true;
}

static void end_step(dx_site *site, const dx_site *inner)
{
    dx_graph *graph = site->graph;
    dx_node *step = inner->node, *whole = step->whole;
    for (size_t i = 0; i < step->output_count; i++) {
        dx_value *output = &step->outputs[i];
        output->type = inner->outputs[i];
        output->id = graph->value_ids++;
        output->parent = step->parent;
    }
    dxi_trace_outputs(step);
    step->multiply_adds = inner->multiply_adds;
    site->node->existence = step->existence;
    dxi_step *kept = dxi_copy(&graph->arena, &(dxi_step){whole->last_step, step}, 1, sizeof(dxi_step));
    if (kept)
        whole->last_step = kept;
}

static void run_step(dx_site *site, dx_node *step, const dxi_op_def *row,
                     const struct dxi_signature *signature)
{
    dx_graph *graph = site->graph;
    const records before = records_of(graph);
    graph->nesting++;
    const dx_site inner = dxi_apply_rule_to_step(step, row, signature);
    graph->nesting--;
    credit_to_listed_nodes(graph, before);
    site->node->has_requirement |= step->has_requirement;
    site->node->is_unchecked |= step->is_unchecked;
    site->split = inner.split;
    site->rejected = inner.rejected;
    /* With the step's own reason, the node is listed only once. */
    if (inner.stopped && step->is_unchecked && !site->unchecked && dxi_ok(site->ctx))
        site->unchecked = graph->caveats.items[graph->caveats.count - 1].reason;
    if (inner.stopped || inner.rejected || inner.split)
        dx_site_stop(site);
    else if (dx_site_ok(site))
        end_step(site, &inner);
}

const dx_value *dx_step_infer(dx_site *site, dx_node *step, size_t count)
{
    if (!dx_site_ok(site) || !dxi_accept(site->ctx, step) || !begin_step(site, step, count))
        return NULL;
    const struct dxi_signature *signature = NULL;
    const dxi_op_def *row = dxi_find_row(site->ctx, step->definition, step->version, &signature);
    if (row) {
        run_step(site, step, row, signature);
    } else {
        dx_note_unchecked(site, "a step of its rule has no rule");
        dx_site_stop(site);
    }
    return dx_site_ok(site) ? dx_node_output(step, 0) : NULL;
}

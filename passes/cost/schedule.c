#include "passes/cost/schedule.h"

#include <string.h>

typedef struct scheduler {
    dxi_arena *arena;
    dxi_schedule schedule;
    size_t *latest_hold;             /* Of each buffer. */
    size_t depth;                    /* Of bodies. */
    DXI_LIST(size_t) read_in_bodies; /* Holds, which may have to last until a node with bodies ends. */
} scheduler;

/* No rule has run on a node in a body that is not inferred, so there only the name tells. */
static bool is_constant_node(const dx_node *node)
{
    return node && node->input_count == 0 && (node->has_builtin_rule || !node->parent->is_inferred) &&
           strcmp(node->op, "Constant") == 0;
}

bool dxi_is_weight(const dx_value *value)
{
    return value->is_constant || value->has_default || is_constant_node(value->producer);
}

bool dxi_has_uninferred_body(const dx_node *node)
{
    for (const dx_subgraph *body = node->last_subgraph; body; body = body->previous)
        if (!body->is_inferred && !body->never_runs)
            return true;
    return false;
}

/* Holds. */

static size_t now(const scheduler *s)
{
    return s->schedule.steps.count ? s->schedule.steps.count - 1 : 0;
}

static void start_step(scheduler *s, const dx_node *node, const dx_subgraph *part)
{
    (void)DXI_PUSH(s->arena, s->schedule.steps, (dxi_run_step){node, part});
}

static size_t buffer_for(scheduler *s, const dx_value *value)
{
    size_t *buffer = &s->schedule.buffer_of[value->id];
    if (*buffer == DXI_NO_BUFFER && DXI_PUSH(s->arena, s->schedule.buffers, value))
        *buffer = s->schedule.buffers.count - 1;
    return *buffer;
}

static void start_hold(scheduler *s, const dx_value *value)
{
    const size_t buffer = value->omitted || dxi_is_weight(value) ? DXI_NO_BUFFER : buffer_for(s, value);
    if (buffer != DXI_NO_BUFFER && DXI_PUSH(s->arena, s->schedule.holds, (dxi_hold){buffer, now(s), now(s)}))
        s->latest_hold[buffer] = s->schedule.holds.count - 1;
}

static void extend_hold(scheduler *s, const dx_value *value)
{
    const size_t buffer = value ? s->schedule.buffer_of[value->id] : DXI_NO_BUFFER;
    if (buffer == DXI_NO_BUFFER || !dxi_ok(s->arena->ctx))
        return;
    s->schedule.holds.items[s->latest_hold[buffer]].last = now(s);
    if (s->depth > 0)
        (void)DXI_PUSH(s->arena, s->read_in_bodies, s->latest_hold[buffer]);
}

static void extend_holds(scheduler *s, const dxi_value_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        extend_hold(s, values->items[i]);
}

static void hold_inputs(scheduler *s, const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        extend_hold(s, node->inputs[i]);
}

static void start_outputs(scheduler *s, const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        start_hold(s, &node->outputs[i]);
}

/* Nodes with subgraphs. */

static void run_nodes(scheduler *s, const dx_subgraph *subgraph);

static void run_call(scheduler *s, const dx_node *node)
{
    const dx_subgraph *call = node->last_subgraph;
    run_nodes(s, call);
    for (size_t i = 0; i < node->output_count; i++) {
        const dx_value *result = dx_subgraph_output(call, i);
        if (!result)
            start_hold(s, &node->outputs[i]);
        else
            s->schedule.buffer_of[node->outputs[i].id] = s->schedule.buffer_of[result->id];
    }
}

static bool can_be_made_in_place(const scheduler *s, const dx_value *result, const dx_subgraph *branch)
{
    return result && !result->omitted && result->parent == branch && result->producer &&
           !dxi_is_call(result->producer) && !dxi_is_weight(result) &&
           s->schedule.buffer_of[result->id] == DXI_NO_BUFFER;
}

/* A branch makes its results where the If's outputs are. Those that it does not make, it copies at its end.
 */
static void run_branch(scheduler *s, const dx_subgraph *branch)
{
    const dx_node *node = branch->owner;
    size_t *buffer_of = s->schedule.buffer_of;
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].omitted && can_be_made_in_place(s, dx_subgraph_output(branch, i), branch))
            buffer_of[branch->outputs.items[i]->id] = buffer_for(s, &node->outputs[i]);
    run_nodes(s, branch);
    start_step(s, node, branch);
    extend_holds(s, &branch->outputs);
    for (size_t i = 0; i < node->output_count; i++) {
        const dx_value *result = dx_subgraph_output(branch, i), *output = &node->outputs[i];
        if (!output->omitted && (!result || buffer_of[result->id] != buffer_for(s, output)))
            start_hold(s, output);
    }
}

/* The arguments last to the end, where the results are copied over them for the next iteration. */
static void run_body(scheduler *s, const dx_subgraph *body)
{
    start_step(s, body->owner, body);
    for (size_t i = 0; i < body->inputs.count; i++)
        start_hold(s, body->inputs.items[i]);
    run_nodes(s, body);
    extend_holds(s, &body->inputs);
    extend_holds(s, &body->outputs);
}

/* Holds from before `first_hold` that the bodies read last until now, and are left for an outer node to see.
 */
static void hold_captured_values(scheduler *s, size_t first_read, size_t first_hold)
{
    size_t kept = first_read;
    for (size_t i = first_read; i < s->read_in_bodies.count; i++) {
        const size_t hold = s->read_in_bodies.items[i];
        if (hold < first_hold) {
            s->schedule.holds.items[hold].last = now(s);
            s->read_in_bodies.items[kept++] = hold;
        }
    }
    s->read_in_bodies.count = s->depth > 0 ? kept : 0;
}

static void run_bodies(scheduler *s, const dx_node *node)
{
    DXI_LIST(const dx_subgraph *) bodies = {0};
    for (const dx_subgraph *body = node->last_subgraph; body; body = body->previous)
        if (dxi_may_run(body))
            (void)DXI_PUSH(s->arena, bodies, body);
    const size_t first_read = s->read_in_bodies.count, first_hold = s->schedule.holds.count;
    const bool are_branches = dxi_is_builtin(node, "If"), holds_outputs = !are_branches || bodies.count == 0;
    start_step(s, node, node->parent);
    if (holds_outputs)
        start_outputs(s, node);
    s->depth++;
    while (bodies.count > 0)
        (are_branches ? run_branch : run_body)(s, bodies.items[--bodies.count]);
    s->depth--;
    hold_captured_values(s, first_read, first_hold);
    hold_inputs(s, node);
    for (size_t i = 0; holds_outputs && i < node->output_count; i++)
        extend_hold(s, &node->outputs[i]);
}

static void run_nodes(scheduler *s, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->nodes.count && dxi_ok(s->arena->ctx); i++) {
        const dx_node *node = subgraph->nodes.items[i];
        if (dxi_is_call(node)) {
            run_call(s, node);
        } else if (node->last_subgraph) {
            run_bodies(s, node);
        } else if (!is_constant_node(node)) {
            start_step(s, node, node->parent);
            hold_inputs(s, node);
            start_outputs(s, node);
        }
    }
}

dxi_schedule dxi_schedule_graph(const dx_graph *graph, dxi_arena *arena)
{
    const size_t room = (size_t)graph->value_ids + 1;
    scheduler s = {arena,
                   {.buffer_of = DXI_NEW(arena, size_t, room), .value_count = graph->value_ids},
                   DXI_NEW(arena, size_t, room)};
    if (!dxi_ok(graph->ctx))
        return (dxi_schedule){0};
    for (size_t i = 0; i < room; i++)
        s.schedule.buffer_of[i] = DXI_NO_BUFFER;
    for (size_t i = 0; i < graph->top.inputs.count; i++)
        start_hold(&s, graph->top.inputs.items[i]);
    run_nodes(&s, &graph->top);
    if (s.schedule.steps.count == 0)
        start_step(&s, NULL, &graph->top);
    extend_holds(&s, &graph->top.outputs);
    return s.schedule;
}

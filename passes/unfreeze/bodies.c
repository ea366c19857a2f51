/* If, Loop and Scan, all of whose samples must go the same way. */
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

static dxi_place *new_places(dxi_unfreezer *u, size_t count)
{
    return DXI_NEW_ZEROED(&u->r->scratch, dxi_place, count + 1);
}

static void close_body(dxi_unfreezer *u, dxi_draft_body *body, size_t holder_count)
{
    body->is_open = !body->parent;
    u->r->open = body->parent;
    if (body->parent)
        u->r->holders.count = holder_count;
}

dxi_draft_body *dxi_walk_body(dxi_unfreezer *u, const dx_subgraph *subgraph, const dxi_place *places)
{
    const size_t holder_count = u->r->holders.count;
    const dx_type **types = DXI_NEW(&u->r->scratch, const dx_type *, subgraph->inputs.count + 1);
    for (size_t i = 0; types && places && i < subgraph->inputs.count; i++)
        types[i] = dxi_new_type(u, subgraph->inputs.items[i], places[i]);
    dxi_draft_body *body =
        dxi_may_go_on(u) ? dxi_open_draft_body(u->r, subgraph, places ? types : NULL) : NULL;
    if (!body)
        return NULL;
    for (size_t i = 0; i < subgraph->inputs.count; i++)
        *dxi_tensor_of(u, subgraph->inputs.items[i]) =
            (dxi_tensor){body->inputs.items[i], places ? places[i] : (dxi_place){0}};
    dxi_walk_nodes(u, subgraph);
    close_body(u, body, holder_count);
    for (size_t i = 0; i < subgraph->outputs.count; i++)
        dxi_inherit_refusal(u, subgraph->outputs.items[i]);
    return dxi_may_go_on(u) ? body : NULL;
}

/* Returns the value with the batch at that place, or shared if there is none. Accepts NULL. */
static dxi_draft_value *placed(dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    if (value && place.inner)
        return dxi_with_batch_at(u, value, value->type->dims, place);
    if (!dxi_inherit_refusal(u, value) && dxi_is_batched(u, value))
        dxi_refuse(u, "it needs one `%s` for all samples, and each has its own", value->name);
    return value ? dxi_tensor_of(u, value)->value : NULL;
}

void dxi_finish_body(dxi_unfreezer *u, dxi_draft_body *body, const dxi_place *places)
{
    if (!dxi_may_go_on(u))
        return;
    const size_t holder_count = u->r->holders.count;
    const dxi_value_list *results = &body->original->outputs;
    body->is_open = true;
    u->r->open = body;
    for (size_t i = 0; i < results->count; i++) {
        dxi_draft_value *value = placed(u, results->items[i], places ? places[i] : (dxi_place){0});
        (void)DXI_PUSH(u->r->arena, body->outputs, value);
    }
    if (dxi_may_go_on(u))
        dxi_settle_outputs(u->r);
    close_body(u, body, holder_count);
}

/* `input_places` may be NULL. */
static void add_owner(dxi_unfreezer *u, const dxi_place *input_places, const dxi_place *output_places,
                      dxi_draft_body *const *bodies)
{
    const dx_node *node = u->node;
    dxi_draft_value **inputs = dxi_may_go_on(u) ? dxi_operands_of(u, node) : NULL;
    if (!inputs)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = placed(u, node->inputs[i], input_places ? input_places[i] : (dxi_place){0});
    for (size_t i = 0; i < node->output_count; i++) {
        const dx_exprs dims = node->outputs[i].type->dims;
        const dxi_place place = output_places[i];
        if (place.inner && (place.axis >= dims.count ||
                            !dxi_outer_factor(u->ctx, dims.items[place.axis], u->traced, place.inner)))
            dxi_refuse(u, "no one axis of `%s` is shown to hold the batch", node->outputs[i].name);
    }
    dxi_draft_node *copy =
        dxi_may_go_on(u) ? dxi_replace_node(u, (dxi_draft_node){.inputs = inputs}, output_places) : NULL;
    for (size_t i = 0; copy && i < dx_node_subgraph_count(node); i++)
        (void)DXI_PUSH(u->r->arena, copy->bodies, bodies[i]);
}

/* Any other operator with bodies must have nothing to do with the batch. */
static void batch_branches(dxi_unfreezer *u, const dx_node *node)
{
    const size_t count = dx_node_subgraph_count(node);
    const bool is_if = dxi_is_builtin(node, "If");
    dxi_draft_body **bodies = DXI_NEW(&u->r->scratch, dxi_draft_body *, count);
    dxi_place *places = new_places(u, node->output_count);
    if (!bodies || !places)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        placed(u, node->inputs[i], (dxi_place){0});
    for (size_t i = 0; i < count; i++) {
        bodies[i] = dxi_walk_body(u, dx_node_subgraph(node, i), NULL);
        for (size_t k = 0; is_if && k < node->output_count; k++) {
            const dx_value *result = dx_subgraph_output(dx_node_subgraph(node, i), k);
            if (!places[k].inner && dxi_is_batched(u, result))
                places[k] = dxi_tensor_of(u, result)->place;
        }
    }
    for (size_t i = 0; i < count; i++)
        dxi_finish_body(u, bodies[i], is_if ? places : NULL);
    add_owner(u, NULL, places, bodies);
}

/* Loops. */

/* A state that starts shared, as zeros do, has the batch on an axis of the traced size. */
static dxi_place place_of_state(dxi_unfreezer *u, const dx_value *initial, const dx_value *argument)
{
    const dx_exprs dims = argument->type->dims;
    if (!u->varies[argument->id])
        return (dxi_place){0};
    if (!dims.items)
        dxi_refuse(u, "`%s` is not a tensor of known rank", argument->name);
    /* A size that changes from one trip to the next may not keep the factors that it starts with. */
    const dxi_place first = dxi_tensor_of(u, initial)->place;
    if (first.inner && first.axis < dims.count && dxi_leading_count(u->ctx, dims, u->traced, first))
        return first;
    dxi_place places[DX_MAX_RANK];
    size_t count = 0;
    for (size_t axis = 0; axis < dims.count && !first.inner; axis++)
        if (dims.items[axis] == u->traced)
            places[count++] = (dxi_place){axis, dx_integer(u->ctx, 1)};
    if (count == 0)
        dxi_refuse(u, "no axis of `%s`, which it carries, is shown to hold the batch", argument->name);
    return dxi_best_place(u, argument, places, count);
}

static size_t scan_axis(const dx_node *node, const char *attribute, size_t index, const dx_value *value)
{
    const dx_ints axes = dx_node_ints(node, attribute);
    const int64_t axis = index < axes.count ? axes.items[index] : 0;
    return (size_t)(axis < 0 ? axis + (int64_t)value->type->dims.count : axis);
}

/* Fills the places of the node's inputs, and of the body's. */
static void place_arguments(dxi_unfreezer *u, const dxi_carried *carried, dxi_place *inputs,
                            dxi_place *arguments)
{
    const dx_node *node = u->node;
    for (size_t i = carried->first_input; i < node->input_count; i++) {
        const dx_value *input = node->inputs[i];
        const size_t index = i - carried->first_input;
        if (dxi_inherit_refusal(u, input))
            return;
        if (index < carried->count) {
            inputs[i] = arguments[i] = place_of_state(u, input, dx_subgraph_input(node->last_subgraph, i));
        } else if (dxi_is_batched(u, input)) {
            const size_t along = scan_axis(node, "scan_input_axes", index - carried->count, input);
            inputs[i] = arguments[i] = dxi_tensor_of(u, input)->place;
            if (along == inputs[i].axis)
                dxi_refuse(u, "it scans axis %zu of `%s`, which holds the batch", along, input->name);
            arguments[i].axis -= along < inputs[i].axis;
        }
    }
}

/* Fills the places of the body's outputs, and of the node's. */
static void place_results(dxi_unfreezer *u, const dxi_carried *carried, const dxi_place *arguments,
                          dxi_place *results, dxi_place *outputs)
{
    const dx_node *node = u->node;
    const dxi_value_list *values = &node->last_subgraph->outputs;
    for (size_t i = 0; carried->first_result + i < values->count; i++) {
        dxi_place *result = &results[carried->first_result + i];
        *result = i < carried->count ? arguments[carried->first_input + i]
                                     : dxi_tensor_of(u, values->items[carried->first_result + i])->place;
        if (i >= node->output_count)
            continue;
        outputs[i] = *result;
        if (i >= carried->count && result->inner)
            outputs[i].axis +=
                scan_axis(node, "scan_output_axes", i - carried->count, &node->outputs[i]) <= result->axis;
    }
}

static void batch_loop(dxi_unfreezer *u, const dx_node *node, const dxi_carried *carried)
{
    const dx_subgraph *subgraph = node->last_subgraph;
    dxi_place *inputs = new_places(u, node->input_count), *outputs = new_places(u, node->output_count);
    dxi_place *arguments = new_places(u, subgraph->inputs.count),
              *results = new_places(u, subgraph->outputs.count);
    if (!inputs || !outputs || !arguments || !results)
        return;
    place_arguments(u, carried, inputs, arguments);
    dxi_draft_body *body = dxi_may_go_on(u) ? dxi_walk_body(u, subgraph, arguments) : NULL;
    if (!body)
        return;
    place_results(u, carried, arguments, results, outputs);
    dxi_finish_body(u, body, results);
    add_owner(u, inputs, outputs, &body);
}

void dxi_batch_with_bodies(dxi_unfreezer *u, const dx_node *node)
{
    dxi_carried carried;
    if (dxi_find_carried(node, &carried))
        batch_loop(u, node, &carried);
    else
        batch_branches(u, node);
}

/* Choosing the axis along which a node takes the batch, and the place of the batch after a view. */
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

/* A poor choice costs a few nodes and never a wrong result, so a short look ahead will do. */
enum { MOST_READERS_AHEAD = 24 };

static bool reads_samples(const dxi_unfreezer *u, const dx_node *node, size_t input)
{
    return node->inputs[input] && u->varies[node->inputs[input]->id] && dxi_reads_elements(node, input);
}

static bool is_at(const dxi_unfreezer *u, const dx_value *value, dxi_link link, const dx_expr *inner)
{
    const dxi_place place = dxi_tensor_of(u, value)->place;
    return dxi_links_axis(value, link, place.axis) && place.inner == inner;
}

static bool is_possible(const dxi_unfreezer *u, const dx_node *node, const dxi_choice *choice)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const dxi_link link = dxi_input_link(node, &choice->axis, i);
        const bool is_fixed = !dxi_is_traced_at_one(u) && dxi_is_batched(u, node->inputs[i]);
        if (reads_samples(u, node, i) &&
            (!link.from_end || (is_fixed && !is_at(u, node->inputs[i], link, choice->inner))))
            return false;
    }
    return dxi_can_hold_batch(node, &choice->axis, u->traced, choice->inner);
}

static bool is_broadcast(const dx_node *node, const dxi_parallel_axis *axis, size_t input)
{
    const dxi_link link = dxi_input_link(node, axis, input);
    return link.broadcasts &&
           dxi_linked_size(node->graph->ctx, node->inputs[input], link) != dxi_extent_of(node, axis);
}

/* Returns whether the node can take the batch from that place in that input. */
static bool take_from(const dxi_unfreezer *u, const dx_node *node, size_t input, dxi_place place,
                      dxi_choice *choice)
{
    dxi_parallel_axes axes;
    dxi_find_parallel_axes(node, &axes);
    for (const dxi_parallel_axis *axis = axes.items; axis < axes.items + axes.count; axis++) {
        if (!dxi_links_axis(node->inputs[input], dxi_input_link(node, axis, input), place.axis))
            continue;
        *choice =
            (dxi_choice){*axis, is_broadcast(node, axis, input) ? dxi_extent_of(node, axis) : place.inner};
        return is_possible(u, node, choice);
    }
    return false;
}

static bool is_batched_input(const dxi_unfreezer *u, const dx_node *node, size_t input)
{
    return dxi_is_batched(u, node->inputs[input]) && dxi_reads_elements(node, input);
}

/* An operand that is broadcast along its axis is the smaller one, and the cheaper to move. */
bool dxi_follow_operands(const dxi_unfreezer *u, const dx_node *node, dxi_choice *choice)
{
    bool is_found = false;
    for (size_t i = 0; i < node->input_count; i++) {
        dxi_choice here;
        if (!is_batched_input(u, node, i) ||
            !take_from(u, node, i, dxi_tensor_of(u, node->inputs[i])->place, &here))
            continue;
        const bool is_full = !is_broadcast(node, &here.axis, i);
        if (is_full || !is_found)
            *choice = here;
        if (is_full)
            return true;
        is_found = true;
    }
    return is_found;
}

/* Moving. */

/* The same elements in the same order may have the batch on a neighbouring axis. */
static bool take_from_neighbour(const dxi_unfreezer *u, const dx_node *node, size_t input, dxi_choice *choice)
{
    const dx_exprs dims = node->inputs[input]->type->dims;
    const dxi_place own = dxi_tensor_of(u, node->inputs[input])->place;
    dxi_place places[DX_MAX_RANK];
    const size_t count =
        dxi_places_after(u->ctx, dims, u->traced, dxi_leading_count(u->ctx, dims, u->traced, own), places);
    for (size_t i = 0; i < count; i++)
        if ((dims.items[own.axis] != u->traced || dims.items[places[i].axis] == u->traced) &&
            take_from(u, node, input, places[i], choice))
            return true;
    return false;
}

static bool take_anywhere(const dxi_unfreezer *u, const dx_node *node, const dxi_parallel_axes *axes,
                          dxi_choice *choice)
{
    for (const dxi_parallel_axis *axis = axes->items; axis < axes->items + axes->count; axis++) {
        *choice = (dxi_choice){*axis, axis->first_index ? u->traced : dxi_extent_of(node, axis)};
        if (is_possible(u, node, choice))
            return true;
    }
    return false;
}

static bool is_parallel_to_batch(const dxi_unfreezer *u, const dx_node *node, const dxi_parallel_axes *axes,
                                 size_t input)
{
    for (size_t i = 0; i < axes->count; i++)
        if (dxi_links_axis(node->inputs[input], dxi_input_link(node, &axes->items[i], input),
                           dxi_tensor_of(u, node->inputs[input])->place.axis))
            return true;
    return false;
}

static void refuse_mixing(dxi_unfreezer *u, const dx_node *node, const dxi_parallel_axes *axes)
{
    const dx_value *first = NULL, *last = NULL;
    if (!axes->has_rule)
        dxi_refuse(u, "%s is not known to keep samples apart", node->op);
    for (size_t i = 0; i < node->input_count; i++) {
        if (!is_batched_input(u, node, i))
            continue;
        if (!is_parallel_to_batch(u, node, axes, i))
            dxi_refuse(u, "it is not shown to keep apart the samples along axis %zu of `%s`",
                       dxi_tensor_of(u, node->inputs[i])->place.axis, node->inputs[i]->name);
        last = first ? node->inputs[i] : NULL;
        first = first ? first : node->inputs[i];
    }
    if (last)
        dxi_refuse(u, "it would pair each sample in `%s` with others in `%s`", first->name, last->name);
    dxi_refuse(u, "it does not treat all the samples in `%s` alike", dx_value_name(first));
}

/* At a batch of 1, even a mean over the batch could be moved out of the way, and then be the mean of each
 * sample alone. That would be a guess at what the model is for, so an axis that is the batch alone stays one.
 */
bool dxi_move_operands(dxi_unfreezer *u, const dx_node *node, dxi_choice *choice)
{
    dxi_parallel_axes axes;
    dxi_find_parallel_axes(node, &axes);
    bool are_all_merged = dxi_is_traced_at_one(u);
    for (size_t i = 0; i < node->input_count && dxi_is_traced_at_one(u); i++) {
        if (!is_batched_input(u, node, i))
            continue;
        if (take_from_neighbour(u, node, i, choice))
            return true;
        const dx_value *input = node->inputs[i];
        are_all_merged &= input->type->dims.items[dxi_tensor_of(u, input)->place.axis] != u->traced;
    }
    if (are_all_merged && take_anywhere(u, node, &axes, choice))
        return true;
    refuse_mixing(u, node, &axes);
    return false;
}

/* Looking ahead. */

static bool suits_readers(const dxi_unfreezer *u, const dx_value *value, dxi_place place, size_t *budget);

static bool suits_reader(const dxi_unfreezer *u, const dx_use *use, dxi_place place, size_t *budget)
{
    const dx_node *node = use->node;
    dxi_choice choice;
    if (use->is_output || dxi_is_view(node) || node->last_subgraph || !dxi_reads_elements(node, use->index))
        return true;
    if (!take_from(u, node, use->index, place, &choice) || is_broadcast(node, &choice.axis, use->index))
        return false;
    for (size_t i = 0; i < node->input_count && i < DXI_MOST_LINKS; i++)
        if (is_batched_input(u, node, i) &&
            !is_at(u, node->inputs[i], dxi_input_link(node, &choice.axis, i), choice.inner))
            return false;
    for (size_t i = 0; i < node->output_count; i++) {
        const dxi_link link = dxi_output_link(node, &choice.axis, i);
        if (link.from_end && !suits_readers(u, &node->outputs[i],
                                            dxi_linked_place(&node->outputs[i], link, choice.inner), budget))
            return false;
    }
    return true;
}

static bool suits_readers(const dxi_unfreezer *u, const dx_value *value, dxi_place place, size_t *budget)
{
    for (const dx_use *use = value->first_use; use && *budget > 0; use = use->next) {
        --*budget;
        if (!suits_reader(u, use, place, budget))
            return false;
    }
    return true;
}

dxi_place dxi_best_place(const dxi_unfreezer *u, const dx_value *value, const dxi_place *places, size_t count)
{
    for (size_t i = 0; i < count && count > 1; i++)
        if (suits_readers(u, value, places[i], &(size_t){MOST_READERS_AHEAD}))
            return places[i];
    return count > 0 ? places[0] : (dxi_place){0};
}

/* An axis that is the batch alone is not given up for a merged one, so that a node which mixes samples along
 * it is still refused. */
dxi_place dxi_choose_place(dxi_unfreezer *u, const dx_value *value, const dx_expr *leading)
{
    const dx_exprs dims = value->type->dims;
    dxi_place places[DX_MAX_RANK];
    const size_t count = dxi_places_after(u->ctx, dims, u->traced, leading, places);
    size_t alone = 0;
    while (alone < count && dims.items[places[alone].axis] == u->traced)
        alone++;
    if (count == 0)
        dxi_refuse(u, "no one axis of `%s`, which is %s, is shown to hold the batch", value->name,
                   dx_type_print(u->ctx, value->type));
    return dxi_best_place(u, value, places, alone > 0 ? alone : count);
}

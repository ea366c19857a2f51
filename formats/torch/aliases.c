#include "formats/torch/aliases.h"

#include "formats/torch/operators.h"

#include <stdint.h>

/* Union-find, with paths halved. */
static dxi_torch_value *storage_of(dxi_torch_value *value)
{
    while (value->storage) {
        if (value->storage->storage)
            value->storage = value->storage->storage;
        value = value->storage;
    }
    return value;
}

static bool is_tensor(const dxi_torch_item *item)
{
    return item->value && item->value->kind == DXI_TORCH_TENSOR;
}

static void note_writes(dxi_torch_value *storage, size_t first, size_t last)
{
    if (first && (!storage->first_write || first < storage->first_write))
        storage->first_write = first;
    if (last > storage->last_write)
        storage->last_write = last;
}

/* Joins the tensors of a list to `*shared`, which is NULL before the first. */
static void share(dxi_torch_value **shared, dxi_torch_items list)
{
    for (size_t i = 0; i < list.count; i++) {
        dxi_torch_value *own = is_tensor(&list.items[i]) ? storage_of(list.items[i].value) : NULL;
        if (own && *shared && own != *shared) {
            own->storage = *shared;
            note_writes(*shared, own->first_write, own->last_write);
        } else if (own) {
            *shared = own;
        }
    }
}

static bool is_written_by(const dxi_torch_node *node, size_t argument)
{
    /* Results are passed by keyword, as in `out=`. An operator with no rule may write to anything. */
    return (node->is_in_place && argument == 0) || node->arguments[argument].is_keyword ||
           (!node->row && !dxi_is_higher_order(node->op));
}

static void note_argument(const dxi_torch_node *node, size_t index)
{
    const dxi_torch_items list = node->arguments[index].list;
    for (size_t i = 0; i < list.count; i++) {
        if (!is_tensor(&list.items[i]))
            continue;
        list.items[i].value->escapes |= dxi_is_higher_order(node->op);
        if (is_written_by(node, index))
            note_writes(storage_of(list.items[i].value), node->position, node->position);
    }
}

void dxi_note_torch_aliases(const dxi_torch_node *node)
{
    const bool may_give_views = !node->row || dxi_torch_row_gives_views(node->row);
    dxi_torch_value *shared = NULL;
    for (size_t i = 0; i < node->argument_count; i++) {
        const dxi_torch_argument *argument = &node->arguments[i];
        note_argument(node, i);
        if (is_written_by(node, i) || (may_give_views && (!shared || !node->row)))
            share(&shared, argument->list);
        if (argument->graph) {
            share(&shared, argument->graph->inputs);
            share(&shared, argument->graph->outputs);
        }
    }
    for (size_t i = 0; node->row && i < node->outputs.count; i++)
        if (node->outputs.items[i].value)
            node->outputs.items[i].value->position = node->position;
    if (shared)
        share(&shared, node->outputs);
}

bool dxi_is_overwritten(dxi_torch_value *value, size_t position)
{
    const dxi_torch_value *storage = storage_of(value);
    return storage->last_write > value->position && storage->first_write < position;
}

bool dxi_must_not_be_tracked(dxi_torch_value *value)
{
    return value->escapes && dxi_is_overwritten(value, SIZE_MAX);
}

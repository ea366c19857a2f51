#include "formats/torch/aliases.h"

#include "formats/torch/operators.h"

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

/* Joins the tensors of a list to `*shared`, which is NULL before the first. */
static void share(dxi_torch_value **shared, dxi_torch_items list)
{
    for (size_t i = 0; i < list.count; i++) {
        dxi_torch_value *own = is_tensor(&list.items[i]) ? storage_of(list.items[i].value) : NULL;
        if (own && *shared && own != *shared) {
            own->storage = *shared;
            (*shared)->is_written |= own->is_written;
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

void dxi_note_torch_aliases(const dxi_torch_node *node)
{
    const bool may_give_views = !node->row || dxi_torch_row_gives_views(node->row);
    dxi_torch_value *shared = NULL;
    for (size_t i = 0; i < node->argument_count; i++) {
        const dxi_torch_argument *argument = &node->arguments[i];
        const bool is_written = is_written_by(node, i);
        for (size_t k = 0; is_written && k < argument->list.count; k++)
            if (is_tensor(&argument->list.items[k]))
                storage_of(argument->list.items[k].value)->is_written = true;
        if (is_written || (may_give_views && (i == 0 || dxi_is_higher_order(node->op))))
            share(&shared, argument->list);
        if (argument->graph) {
            share(&shared, argument->graph->inputs);
            share(&shared, argument->graph->outputs);
        }
    }
    if (shared)
        share(&shared, node->outputs);
}

bool dxi_may_be_overwritten(dxi_torch_value *value)
{
    return storage_of(value)->is_written;
}

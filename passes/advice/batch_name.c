#include "passes/advice/batch_name.h"

#include <string.h>
#include <strings.h>

static bool says_batch(const char *name)
{
    for (; *name; name++)
        if (strncasecmp(name, "batch", strlen("batch")) == 0)
            return true;
    return false;
}

static bool is_short_for_batch(const char *name)
{
    return strcasecmp(name, "b") == 0 || strcasecmp(name, "bs") == 0 || strcasecmp(name, "n") == 0;
}

/* Returns the first size whose name says so, or NULL. */
static const dx_expr *named_batch(const dx_graph *graph)
{
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_exprs dims = graph->top.inputs.items[i]->type->dims;
        for (size_t axis = 0; axis < dims.count; axis++)
            if (dx_expr_name(dims.items[axis]) && says_batch(dims.items[axis]->name))
                return dims.items[axis];
    }
    return NULL;
}

/* Returns the name on the first axis of an input that has others, or NULL. */
static const dx_expr *leading_name(const dx_value *input)
{
    const dx_exprs dims = input->type->dims;
    return dims.count > 1 && dx_expr_name(dims.items[0]) && !input->has_default ? dims.items[0] : NULL;
}

bool dxi_is_frozen_batch(const dx_graph *graph, const dx_expr *size, int64_t value)
{
    if (says_batch(size->name))
        return true;
    bool leads = false;
    for (size_t i = 0; i < graph->top.inputs.count; i++)
        leads |= leading_name(graph->top.inputs.items[i]) == size;
    return leads && !named_batch(graph) && (value == 1 || is_short_for_batch(size->name));
}

/* A name such as `frames` says that it is no batch. One such as `x_0` says nothing, and then images speak for
 * it. */
const dx_expr *dxi_likely_batch(const dx_graph *graph)
{
    enum { RANK_OF_IMAGES = 4 };
    const dx_expr *batch = named_batch(graph);
    for (size_t i = 0; i < graph->top.inputs.count && !batch; i++) {
        const dx_value *input = graph->top.inputs.items[i];
        const dx_expr *size = leading_name(input);
        if (size && (is_short_for_batch(size->name) ||
                     (strpbrk(size->name, "0123456789") && input->type->dims.count >= RANK_OF_IMAGES)))
            batch = size;
    }
    return batch;
}

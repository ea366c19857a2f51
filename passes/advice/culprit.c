#include "passes/advice/culprit.h"

#include "dimexpr/symbols.h"
#include "passes/advice/cramped.h"
#include "passes/advice/sources.h"
#include "passes/advice/trial.h"

typedef struct search {
    dx_ctx *ctx;
    const dx_expr *size;
    int64_t value;
} search;

/* Returns whether the size is part of an axis, and no axis by itself. */
static bool has_merged_size(void *state, const dx_value *tensor)
{
    const search *s = state;
    const dx_exprs dims = tensor->type->dims;
    bool is_merged = false;
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (dims.items[axis] == s->size)
            return false;
        is_merged |= dxi_has_symbol(s->ctx, dims.items[axis], s->size);
    }
    return is_merged;
}

static bool replaces_size(const search *s, const dx_node *node)
{
    if (!dxi_has_fixed_target(node))
        return false;
    const dx_exprs before = dx_type_dims(dx_value_type(node->inputs[0])), after = node->outputs[0].type->dims;
    for (size_t axis = 0; axis < before.count && axis < after.count; axis++)
        if (before.items[axis] == s->size && dxi_is_integer(after.items[axis], s->value))
            return true;
    return false;
}

static const dx_node *trace_operand(search *s, const dx_value *operand)
{
    if (!operand || !has_merged_size(s, operand))
        return NULL;
    for (const dx_value *earlier; (earlier = dxi_find_source(operand, has_merged_size, s));)
        operand = earlier;
    return replaces_size(s, operand->producer) && !operand->parent->owner ? operand->producer : NULL;
}

const dx_node *dxi_find_freezing_reshape(dxi_advisor *advisor, const dx_node *node, const dx_expr *size,
                                         int64_t value)
{
    /* Finishing has put the value in the place of the size everywhere. */
    dx_graph *draft = node->parent->owner ? NULL : dxi_infer_draft(advisor, dxi_copy_input_types(advisor));
    const dx_node *twin = dx_graph_node(draft, node->index), *found = NULL;
    search s = {advisor->ctx, size, value};
    for (size_t i = 0; i < dx_node_input_count(twin) && !found; i++)
        found = trace_operand(&s, twin->inputs[i]);
    found = found ? dx_graph_node(advisor->unassumed, found->index) : NULL;
    dx_graph_free(draft);
    return dxi_has_fixed_target(found) ? found : NULL;
}

#include "passes/advice/loss.h"

#include "infer/graph/operands.h"
#include "passes/advice/sources.h"
#include "passes/batch/parallel.h"

#include <string.h>

enum { MOST_STEPS = 4096 };

/* Elements. */

static bool lacks_elements(const dx_value *value)
{
    const dx_type *type = value->type;
    for (size_t i = 0; i < type->contents.count; i++)
        if (dx_expr_has_fresh_symbol(type->contents.items[i]))
            return true;
    return !type->contents.items && (!type->extremes.min || type->extremes.min != type->extremes.max);
}

static bool is_unknown(void *state, const dx_value *value)
{
    (void)state;
    return lacks_elements(value);
}

static bool is_unknown_data(void *state, const dx_value *value)
{
    return value->is_data && is_unknown(state, value);
}

/* Data comes first, since knowing the constants would then not be enough. */
static const dx_value *earlier_unknown(const dx_value *value)
{
    const dx_node *node = value->producer;
    if (!node || !dxi_reads_elements(node, 0) || (!node->has_builtin_rule && !node->last_subgraph))
        return NULL;
    const dx_value *data = dxi_find_source(value, is_unknown_data, NULL);
    return data ? data : dxi_find_source(value, is_unknown, NULL);
}

static const dx_value *root_of(const dx_value *value)
{
    const dx_value *earlier = NULL;
    for (size_t steps = 0; steps < MOST_STEPS && (earlier = earlier_unknown(value)); steps++)
        value = earlier;
    return value;
}

/* Operands. */

/* Returns the operand among whose elements the node counts, or NULL if it is no such node. */
static const dx_value *counted_operand(const dx_node *node)
{
    if (dxi_is_one_of(node, " ImageDecoder NonZero StringNormalizer StringSplit Unique "))
        return dx_node_input(node, 0);
    return dxi_is_one_of(node, " Compress NonMaxSuppression ") ? dx_node_input(node, 1) : NULL;
}

/* Targets, axes, bounds and scales are short lists. The first operand is mostly the tensor that they act on.
 */
static bool may_give_shape(const dx_node *node, size_t index)
{
    static const char from_first[] =
        " BlackmanWindow ConstantOfShape HammingWindow HannWindow If MelWeightMatrix Range ";
    const dx_value *operand = node->inputs[index];
    if (!operand || operand->type->dims.count > 1 || operand->type->element || !lacks_elements(operand))
        return false;
    if (dxi_is_builtin(node, "Loop"))
        return index < 2; /* The others are carried. */
    return index > 0 || dxi_is_one_of(node, from_first);
}

/* Floats give a shape only to a few operators. To the others they are a bias, a fill or a threshold. */
static bool is_shaping_dtype(const dx_node *node, size_t index)
{
    return !dxi_dtype_is(node->inputs[index]->type->dtype, DXI_CLASS_ANY_FLOAT) ||
           dxi_is_one_of(node, " Range Upsample ") ||
           (dxi_is_builtin(node, "Resize") && index + 1 == node->input_count) ||
           (dxi_is_builtin(node, "OneHot") && index == 1);
}

static const dx_value *shaping_operand(const dx_node *node)
{
    const dx_value *found = NULL;
    for (size_t i = 0; i < node->input_count; i++)
        if (may_give_shape(node, i) && is_shaping_dtype(node, i) &&
            (!found || (node->inputs[i]->is_data && !found->is_data)))
            found = node->inputs[i];
    return found;
}

/* What inference said of the node. */

static const dx_diagnostic *diagnosis_of(const dx_node *node)
{
    const dx_graph *graph = node->graph;
    for (size_t i = 0; i < graph->diagnostics.count; i++) {
        const dx_diagnostic *diagnostic = &graph->diagnostics.items[i];
        if (diagnostic->node == node &&
            (diagnostic->severity == DX_SEVERITY_ERROR || strcmp(diagnostic->code, "formula-too-large") == 0))
            return diagnostic;
    }
    return NULL;
}

static const char *why_unchecked(const dx_node *node)
{
    const dx_graph *graph = node->graph;
    for (size_t i = 0; i < graph->caveats.count && node->is_unchecked; i++)
        if (graph->caveats.items[i].node == node && graph->caveats.items[i].kind == DX_CAVEAT_UNCHECKED)
            return graph->caveats.items[i].reason;
    return NULL;
}

dxi_loss dxi_cause_of_loss(const dx_value *value)
{
    const dx_node *node = value->producer;
    if (!node)
        return (dxi_loss){DXI_LOSS_UNDECLARED};
    const dx_diagnostic *diagnosis = diagnosis_of(node);
    if (diagnosis)
        return (dxi_loss){diagnosis->severity == DX_SEVERITY_ERROR ? DXI_LOSS_ERROR : DXI_LOSS_OTHER,
                          diagnosis->message};
    if (!node->has_builtin_rule && !node->last_subgraph)
        return (dxi_loss){node->is_unchecked ? DXI_LOSS_NO_RULE : DXI_LOSS_OTHER};
    if (counted_operand(node))
        return (dxi_loss){DXI_LOSS_COUNTED, .operand = counted_operand(node)};
    const dx_value *operand = node->has_builtin_rule ? shaping_operand(node) : NULL;
    if (operand)
        return (dxi_loss){DXI_LOSS_ELEMENTS, .operand = operand, .root = root_of(operand)};
    const char *reason = why_unchecked(node);
    return (dxi_loss){node->has_body && !reason ? DXI_LOSS_BODIES : DXI_LOSS_OTHER, reason};
}

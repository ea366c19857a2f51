#include "passes/report/causes.h"

#include "passes/advice/loss.h"
#include "passes/batch/parallel.h"

const char *dxi_role_of(const dx_value *value)
{
    if (value->is_constant)
        return "constant";
    return value->is_input ? "input" : "argument";
}

static const char *untracked_constant_cell(dxi_page *page, const dx_value *constant)
{
    const char *name = dxi_escaped_cell(page, constant->name);
    if (constant->marks & DXI_MARK_EXTERNAL)
        return DXI_FORMAT_CELL(page, "constant %s lies in an external file, which --read-external reads",
                               name);
    size_t count = 0;
    if (!dxi_count_if_trackable(page->ctx, constant->type->dims, &count))
        return DXI_FORMAT_CELL(page, "constant %s is past the contents limit of %zu", name,
                               page->ctx->limits[DX_LIMIT_CONTENTS]);
    return DXI_FORMAT_CELL(page, "those of constant %s are absent or not tracked", name);
}

static const char *root_cell(dxi_page *page, const dx_value *root)
{
    const dx_node *node = root->producer;
    if (root->is_constant || dxi_is_builtin(node, "Constant"))
        return untracked_constant_cell(page, root);
    if (!node)
        return DXI_FORMAT_CELL(page, "they come from the data in %s %s", dxi_role_of(root),
                               dxi_escaped_cell(page, root->name));
    if (!dxi_reads_elements(node, 0))
        return DXI_FORMAT_CELL(page, "they come from the shape of %s, which is not fully known",
                               dxi_escaped_cell(page, dx_value_name(dx_node_input(node, 0))));
    return DXI_FORMAT_CELL(page, "they are not tracked from %s on, at %s%s",
                           dxi_escaped_cell(page, root->name), dxi_node_cell(page, node),
                           node->has_builtin_rule || node->last_subgraph ? "" : ", which has no rule");
}

static const char *undeclared_cell(const dx_value *value)
{
    return value->is_input || value->is_constant ? "the file does not declare its shape"
                                                 : "no one shape is known for it in all runs of the body";
}

const char *dxi_cause_cell(dxi_page *page, const dx_value *value)
{
    const dxi_loss loss = dxi_cause_of_loss(value);
    const char *operand = dxi_escaped_cell(page, loss.operand ? loss.operand->name : "");
    switch (loss.kind) {
    case DXI_LOSS_UNDECLARED:
        return undeclared_cell(value);
    case DXI_LOSS_NO_RULE:
        return "the operator has no rule";
    case DXI_LOSS_ERROR:
        return DXI_FORMAT_CELL(page, "the node has an error: %s", dxi_escaped_cell(page, loss.reason));
    case DXI_LOSS_COUNTED:
        return DXI_FORMAT_CELL(page, "it counts what the node finds in %s", operand);
    case DXI_LOSS_ELEMENTS:
        return DXI_FORMAT_CELL(page, "it follows the elements of %s, and %s", operand,
                               root_cell(page, loss.root));
    case DXI_LOSS_BODIES:
        return "the node's bodies give shapes that no one formula covers";
    default:
        return loss.reason ? dxi_escaped_cell(page, loss.reason)
                           : "the operator's rule has no formula for it";
    }
}

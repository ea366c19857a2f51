/* If. */
#include "infer/rules/helpers/branches.h"

/* Such facts can make a number of a size in one branch alone. */
static bool has_own_facts(const dx_subgraph *branch)
{
    return branch->facts || (branch->condition && branch->condition->flags & DXI_SYMBOLIC);
}

static bool have_same_shapes(const dx_subgraph *a, const dx_subgraph *b)
{
    for (size_t i = 0; i < dx_subgraph_output_count(a); i++) {
        dx_ctx *ctx = a->graph->ctx;
        const dx_type *type = dxi_type_without_values(ctx, dx_value_type(dx_subgraph_output(a, i)));
        if (type != dxi_type_without_values(ctx, dx_value_type(dx_subgraph_output(b, i))) ||
            (type && type->symbolic && (has_own_facts(a) || has_own_facts(b))))
            return false;
    }
    return true;
}

static void infer_if(dx_ctx *ctx, dx_site *site)
{
    const dxi_body *branches[] = {dxi_body_of(site, "then_branch", 0, 0),
                                  dxi_body_of(site, "else_branch", 0, 0)};
    dxi_require_scalar(ctx, site, 0, "cond");
    const dx_expr *condition = dxi_truth(ctx, dx_input_type(site, 0));
    const dx_types results = dxi_choose_between(site, condition, branches, NULL, dx_output_count(site));
    for (size_t i = 0; i < results.count; i++)
        dx_set_output_type(site, i, results.items[i]);
    /* Before version 11, a runtime takes what it knows of either branch to hold of both. */
    if (dx_site_version(site) < 11 && results.count > 0)
        site->node->is_fragile =
            !have_same_shapes(dx_node_subgraph(site->node, 0), dx_node_subgraph(site->node, 1));
}

static const dxi_op_def rows[] = {
    {"If", 1, "bool -> value...", infer_if, .attributes = "else_branch then_branch"},
};

DXI_DEFINE_FAMILY(branch, rows);

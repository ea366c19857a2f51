/* If. */
#include "infer/rules/helpers/branches.h"

static void infer_if(dx_ctx *ctx, dx_site *site)
{
    const dxi_body *branches[] = {dxi_body_of(site, "then_branch", 0, 0),
                                  dxi_body_of(site, "else_branch", 0, 0)};
    dxi_require_scalar(ctx, site, 0, "cond");
    const dx_expr *condition = dxi_truth(ctx, dx_input_type(site, 0));
    const dx_types results = dxi_choose_between(site, condition, branches, NULL, dx_output_count(site));
    for (size_t i = 0; i < results.count; i++)
        dx_set_output_type(site, i, results.items[i]);
}

static const dxi_op_def rows[] = {
    {"If", 1, "bool -> value...", infer_if},
};

DXI_DEFINE_FAMILY(branch, rows);

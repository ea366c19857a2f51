/* Loops for custom rules, from the induction that Loop and Scan use. */
#include "infer/rules/helpers/loop_exit.h"

dx_types dx_infer_loop(dx_site *site, const char *name, const dx_expr *trips, const dx_type *const *arguments,
                       size_t count, size_t carried)
{
    dx_ctx *ctx = site->ctx;
    const dxi_body *body = dxi_accept(ctx, arguments || !count) ? dxi_body_taking(site, name, count) : NULL;
    if (body && (carried > count || carried > body->result_count))
        dx_reject(site, "`%s` must take and give the %zu values that the loop carries", name, carried);
    dxi_induction loop = dxi_new_induction(site, body);
    if (!body || !loop.arguments)
        return (dx_types){0};
    for (size_t i = 0; i < count; i++)
        loop.arguments[i] = arguments[i] ? arguments[i] : dx_unknown_type(ctx);
    loop.carried_count = carried;
    loop.limit = trips ? dx_max(ctx, trips, DXI_INT(0)) : NULL;
    if (!dxi_prove_carried_types(&loop))
        return (dx_types){0};
    return dxi_exit_loop(&loop, trips ? dx_ge(ctx, trips, DXI_INT(1)) : NULL, loop.limit);
}

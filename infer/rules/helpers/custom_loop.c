/* Loops for custom rules, from the induction that Loop and Scan use. */
#include "infer/rules/helpers/induction.h"

static dx_types types_after(const dxi_induction *loop, const dx_expr *trips)
{
    const size_t count = loop->body->result_count;
    const dx_type **types = DXI_SITE_NEW(loop->site, const dx_type *, count + 1);
    for (size_t i = 0; types && i < count; i++)
        types[i] =
            i < loop->carried_count ? dxi_exit_type(loop, i, trips) : dxi_invariant_type(loop, i, trips);
    return dx_site_ok(loop->site) ? (dx_types){types, count} : (dx_types){0};
}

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
    dxi_require_of_iterations(&loop, trips ? dx_ge(ctx, trips, DXI_INT(1)) : NULL, loop.limit);
    trips = loop.run.fails ? DXI_INT(0) : trips ? loop.limit : dx_fresh_size(site, NULL, NULL);
    dxi_record_trips(&loop, trips);
    return types_after(&loop, trips);
}

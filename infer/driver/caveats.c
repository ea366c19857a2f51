/* What a rule calls to say what its requirements leave out. */
#include "infer/graph/caveats.h"

#include "infer/driver/site.h"
#include "infer/graph/diagnostics.h"

bool dxi_concerns_onnxruntime(const dx_site *site)
{
    return !site->node->whole;
}

bool dxi_follows_onnxruntime(const dx_site *site)
{
    if (!dxi_concerns_onnxruntime(site))
        return false;
    site->node->asked_runtime = site->graph->is_conditional = true;
    return site->graph->runtime == DX_RUNTIME_ONNXRUNTIME;
}

void dxi_note_misinferred(dx_site *site)
{
    site->node->is_fragile = site->node->asked_runtime = site->graph->is_conditional = true;
}

bool dxi_distrusts_small_values(const dx_site *site)
{
    return site->graph->distrusts & DXI_DISTRUST_SMALL_VALUES;
}

bool dxi_distrusts_runtime(const dx_site *site)
{
    return site->graph->distrusts & DXI_DISTRUST_RUNTIME;
}

void dxi_require_in_onnxruntime(dx_site *site, const dx_expr *condition, const char *format, ...)
{
    if (!dxi_concerns_onnxruntime(site) || dx_site_decide(site, condition) == DX_YES || !dx_site_ok(site))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = dxi_graph_vformat(site->graph, format, arguments);
    va_end(arguments);
    if (site->graph->runtime == DX_RUNTIME_ONNXRUNTIME)
        dxi_require_for(site, site->node, condition, reason);
    else
        dxi_add_caveat(site->graph, (dx_caveat){DX_CAVEAT_RUNTIME, condition, site->node, reason});
}

void dx_take_on_trust(dx_site *site, const dx_expr *condition, const char *reason)
{
    if (dx_expr_kind(condition) != DX_TRUE)
        dxi_add_caveat(site->graph, (dx_caveat){DX_CAVEAT_TRUSTED, condition, site->node, reason});
}

void dx_note_unchecked(dx_site *site, const char *reason)
{
    if (!site->unchecked && dx_site_ok(site))
        site->unchecked = reason;
}

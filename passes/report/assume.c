#include "passes/report/assume.h"

#include "dimexpr/symbols.h"
#include "infer/graph/caveats.h"

#include <string.h>

bool dxi_may_be_made_by_inference(dx_ctx *ctx, const char *name)
{
    return (name[0] == 'u' || name[0] == 'v') && name[1] && !name[1 + strspn(name + 1, "0123456789")] &&
           !dxi_find_symbol(ctx, name);
}

/* In these two, `condition` belongs to `draft`. */
static bool is_late(const dx_report *report, dx_ctx *draft, const dx_expr *condition)
{
    const dx_exprs symbols = dx_expr_symbols(draft, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_may_be_made_by_inference(report->ctx, dx_expr_name(symbols.items[i])))
            return true;
    return false;
}

static void take_conjuncts(dx_report *report, dx_ctx *draft, const dx_expr *condition)
{
    dx_ctx *ctx = report->ctx;
    const bool must_wait = is_late(report, draft, condition);
    if (must_wait && condition->kind == DX_AND) {
        for (size_t i = 0; i < condition->count; i++)
            take_conjuncts(report, draft, condition->operands[i]);
        return;
    }
    const char *text = dx_print(draft, condition);
    if (text && must_wait)
        (void)DXI_PUSH(&ctx->arena, report->late_texts, dxi_copy_text(&ctx->arena, text, strlen(text)));
    else if (text)
        dx_report_assume(report, dx_parse(ctx, text));
}

void dxi_take_assumption(dx_report *report, const char *text)
{
    dx_ctx *ctx = report->ctx, *draft = dx_ctx_new();
    const dx_expr *condition = dx_parse(draft, text);
    const bool is_split = dx_expr_is_condition(condition) && is_late(report, draft, condition);
    if (is_split)
        take_conjuncts(report, draft, condition);
    else
        dx_report_assume(report, dx_parse(ctx, text));
    if (is_split && !dxi_ok(draft))
        dx_ctx_fail(ctx, dx_ctx_status(draft), "%s", dx_ctx_message(draft));
    dx_ctx_free(draft);
}

void dxi_parse_late_assumptions(dx_report *report)
{
    dx_ctx *ctx = report->ctx;
    for (size_t i = 0; i < report->late_texts.count && dxi_ok(ctx); i++) {
        const dx_expr *condition = dx_parse(ctx, report->late_texts.items[i]);
        if (condition)
            (void)DXI_PUSH(&ctx->arena, report->late_assumptions, condition);
    }
}

static void settle_caveats(dx_report *report, dx_graph *graph)
{
    dx_ctx *ctx = report->ctx;
    dx_facts *facts = dxi_facts_for_any_data(graph);
    for (size_t i = 0; i < report->late_assumptions.count && dxi_ok(ctx); i++)
        if (dx_facts_assume(facts, report->late_assumptions.items[i]) == DX_ERR_CONTRADICTION)
            dx_facts_fail_with_conflict(facts);
    size_t kept = 0;
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat caveat = graph->caveats.items[i];
        if (!dxi_settles(graph, facts, caveat.condition))
            graph->caveats.items[kept++] = caveat;
        else if (caveat.kind == DX_CAVEAT_DATA && graph == report->general)
            (void)DXI_PUSH(&ctx->arena, report->settled,
                           (dx_requirement){caveat.condition, caveat.node, caveat.reason});
    }
    graph->caveats.count = kept;
    dx_facts_free(facts);
}

static void refuse_bindings_against(const dx_report *report, const dx_expr *assumption)
{
    dx_ctx *ctx = report->ctx;
    if (dx_expr_kind(dxi_at_bound_sizes(report, assumption)) == DX_FALSE)
        dx_ctx_fail(ctx, DX_ERR_CONTRADICTION, "the bound sizes break the assumption `%s`",
                    dx_print(ctx, assumption));
}

void dxi_apply_late_assumptions(dx_report *report)
{
    for (size_t i = 0; i < report->late_assumptions.count; i++)
        refuse_bindings_against(report, report->late_assumptions.items[i]);
    settle_caveats(report, report->general);
    if (report->bound && dxi_ok(report->ctx))
        settle_caveats(report, report->bound);
}

/* Bound sizes that break a requirement: where they fail, why, and the nearest ones that work. */
#include "dimexpr/symbols.h"
#include "passes/report/report_internal.h"

enum {
    MOST_SUGGESTIONS = 4,
    MOST_SEARCHES = 8,  /* Sizes that are varied, for one error. */
    MOST_ERRORS = 16,   /* The list of requirements still marks each one that fails. */
    FEW_CONDITIONS = 64 /* Among so few, those that bear on a size only through others count too. */
};

/* Returns NULL if the size is not bound. */
static const dx_expr *bound_value(const dx_report *report, const dx_expr *size)
{
    return dxi_map_get(&report->bound_value_of, size);
}

static const dx_expr *at_bound_sizes_except(const dx_report *report, const dx_expr *formula,
                                            const dx_expr *except)
{
    return dxi_replace_symbols(report->ctx, formula, &report->bound_value_of, except);
}

const dx_expr *dxi_at_bound_sizes(const dx_report *report, const dx_expr *formula)
{
    return at_bound_sizes_except(report, formula, NULL);
}

bool dxi_is_false_at_bound_sizes(const dx_report *report, const dx_expr *condition)
{
    return report->bound_sizes.count > 0 && dx_expr_kind(dxi_at_bound_sizes(report, condition)) == DX_FALSE;
}

/* The nearest sizes. */

/* Returns all that is asked of one bound size, while the others keep their values. */
static const dx_expr *demands_on(const dx_report *report, const dx_expr *size, const dx_expr *broken)
{
    dx_ctx *ctx = report->ctx;
    dxi_expr_list all = {0};
    (void)DXI_PUSH(&ctx->arena, all, at_bound_sizes_except(report, broken, size));
    const size_t assumed = report->assumptions.count;
    const size_t total = assumed + dx_graph_requirement_count(report->general);
    for (size_t i = 0; i < total; i++) {
        const dx_expr *condition = i < assumed
                                       ? report->assumptions.items[i]
                                       : dx_graph_requirement(report->general, i - assumed)->condition;
        bool relevant = dxi_has_symbol(ctx, condition, size);
        if (!relevant && total > FEW_CONDITIONS)
            continue;
        condition = at_bound_sizes_except(report, condition, size);
        /* What is false whatever this size is has an error of its own. */
        if (relevant || dx_expr_kind(condition) != DX_FALSE)
            (void)DXI_PUSH(&ctx->arena, all, condition);
    }
    return all.count == 1 ? all.items[0] : dx_simplify(ctx, dx_make(ctx, DX_AND, all.items, all.count));
}

/* Returns -1 if none is found. */
static int64_t first_that_works(dx_facts *facts, const dx_expr *size, int64_t start, int64_t end)
{
    const dxi_found_size found = dxi_first_size(facts, size, start, end);
    return found.answer == DX_YES ? found.value : -1;
}

/* Stores the nearest values below and above the bound one that work; -1 where none was found. Nobody
 * wants to hear that an empty tensor would do, so 0 is not offered. */
static void find_nearest(const dx_report *report, const dx_expr *size, const dx_expr *broken,
                         int64_t nearest[2])
{
    dx_ctx *ctx = report->ctx;
    const dx_expr *demands = demands_on(report, size, broken);
    int64_t given = 0;
    dx_expr_int64(bound_value(report, size), &given);
    dx_facts *facts = dx_facts_new(ctx);
    const bool is_possible = dx_facts_assume(facts, demands) == DX_OK;
    nearest[0] = is_possible && given > 1 ? first_that_works(facts, size, given - 1, 1) : -1;
    nearest[1] = is_possible && given < INT64_MAX
                     ? first_that_works(facts, size, given < 0 ? 1 : given + 1, INT64_MAX)
                     : -1;
    dx_facts_free(facts);
}

static const char *suggest_sizes(const dx_report *report, const dx_expr *broken)
{
    dx_ctx *ctx = report->ctx;
    dxi_buffer list = {.arena = &ctx->arena};
    size_t count = 0, searched = 0;
    for (size_t i = 0; i < report->bound_sizes.count && count < MOST_SUGGESTIONS; i++) {
        int64_t nearest[2];
        if (!dxi_has_symbol(ctx, broken, report->bound_sizes.items[i]))
            continue;
        if (searched++ == MOST_SEARCHES)
            break;
        find_nearest(report, report->bound_sizes.items[i], broken, nearest);
        for (size_t side = 0; side < 2; side++) {
            if (nearest[side] < 0)
                continue;
            dxi_append(&list, count++ == 0 ? "" : side == 1 && nearest[0] >= 0 ? " and " : ", or ");
            dxi_append(&list, dx_print(ctx, report->bound_sizes.items[i]));
            dxi_append_format(&list, "=%lld", (long long)nearest[side]);
        }
    }
    dxi_buffer help = {.arena = &ctx->arena};
    dxi_append(&help, count == 1 ? "the nearest size that works is " : "the nearest sizes that work are ");
    dxi_append(&help, dxi_buffer_text(&list));
    return count > 0 ? dxi_buffer_text(&help) : NULL;
}

/* Errors. */

static bool share_a_bound_size(const dx_report *report, const dx_expr *a, const dx_expr *b)
{
    const dx_exprs symbols = dx_expr_symbols(report->ctx, a);
    for (size_t i = 0; i < symbols.count; i++)
        if (bound_value(report, symbols.items[i]) && dxi_has_symbol(report->ctx, b, symbols.items[i]))
            return true;
    return false;
}

/* Once a size has broken one requirement, later ones were derived from what does not hold. */
static bool is_new_cause(const dx_report *report, const dx_expr *condition)
{
    if (report->diagnostics.count - report->first_broken_size == MOST_ERRORS)
        return false;
    for (size_t i = report->first_broken_size; i < report->diagnostics.count; i++)
        if (share_a_bound_size(report, condition, report->diagnostics.items[i].condition))
            return false;
    return dxi_is_false_at_bound_sizes(report, condition);
}

/* Returns the model's requirement that a node's became part of, which reads better. */
static const dx_expr *finished_form(const dx_report *report, const dxi_premise *stated)
{
    const dx_expr *best = NULL;
    for (size_t i = 0; i < dx_graph_requirement_count(report->general); i++) {
        const dx_requirement *finished = dx_graph_requirement(report->general, i);
        if ((!best || finished->node == stated->node) &&
            share_a_bound_size(report, finished->condition, stated->condition) &&
            is_new_cause(report, finished->condition))
            best = finished->condition;
    }
    return best ? best : stated->condition;
}

static const char *explain_failure(const dx_report *report, const dx_expr *broken)
{
    dx_ctx *ctx = report->ctx;
    dxi_buffer note = {.arena = &ctx->arena};
    dxi_append(&note, "requires ");
    dxi_append(&note, dx_print(ctx, broken));
    size_t count = 0, written = 0;
    for (size_t i = 0; i < report->bound_sizes.count; i++)
        count += dxi_has_symbol(ctx, broken, report->bound_sizes.items[i]);
    for (size_t i = 0; i < report->bound_sizes.count; i++) {
        if (!dxi_has_symbol(ctx, broken, report->bound_sizes.items[i]))
            continue;
        written++;
        dxi_append(&note, written == 1 ? ", and " : written < count ? ", " : " and ");
        dxi_append(&note, dx_print(ctx, report->bound_sizes.items[i]));
        dxi_append(&note, " is ");
        dxi_append(&note, dx_print(ctx, bound_value(report, report->bound_sizes.items[i])));
    }
    return dxi_buffer_text(&note);
}

static void add_error(dx_report *report, dx_requirement broken)
{
    dx_diagnostic error = {.severity = DX_SEVERITY_ERROR,
                           .code = "bound-size",
                           .message = broken.reason,
                           .node = broken.node,
                           .condition = broken.condition,
                           .note = explain_failure(report, broken.condition)};
    error.help = suggest_sizes(report, broken.condition);
    (void)DXI_PUSH(&report->ctx->arena, report->diagnostics, error);
}

/* A merged requirement names one of its nodes, and these sizes may fail at another, so the nodes' own
 * go first. What fails only beside other requirements is left for inference at the bound sizes to find. */
void dxi_check_bound_sizes(dx_report *report)
{
    const dx_graph *graph = report->general;
    for (size_t i = 0; i < graph->premises.count && dxi_ok(report->ctx); i++) {
        const dxi_premise *stated = &graph->premises.items[i];
        if (stated->kind == DXI_REQUIRED && is_new_cause(report, stated->condition))
            add_error(report, (dx_requirement){finished_form(report, stated), stated->node, stated->reason});
    }
    for (size_t i = 0; i < dx_graph_requirement_count(graph) && dxi_ok(report->ctx); i++)
        if (is_new_cause(report, dx_graph_requirement(graph, i)->condition))
            add_error(report, *dx_graph_requirement(graph, i));
}

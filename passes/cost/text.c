/* The text of a cost. */
#include "passes/cost/text.h"
#include "infer/graph/premises.h"
#include "passes/cost/cost_internal.h"
#include "passes/cost/units.h"

#include <string.h>

enum { MOST_ROWS = 5, LARGEST_FORMULA = 48 };

const char *dxi_example_cell(dxi_page *page, const dx_cost *cost, const dx_expr *except)
{
    enum { MOST_NAMED = 8 };
    dxi_buffer cell = {.arena = &page->scratch};
    size_t count = 0;
    for (size_t i = 0; i < cost->example.symbols.count; i++) {
        const dx_expr *symbol = cost->example.symbols.items[i];
        if (symbol != except && count++ < MOST_NAMED)
            dxi_append_format(&cell, "%s%s=%lld", count > 1 ? ", " : "", dxi_formula_cell(page, symbol),
                              (long long)cost->example.sizes[i]);
    }
    if (count > MOST_NAMED)
        dxi_append_format(&cell, " and %zu more", count - MOST_NAMED);
    return dxi_buffer_text(&cell);
}

static size_t rows_shown(size_t count, bool all)
{
    return all || count <= MOST_ROWS + 1 ? count : MOST_ROWS;
}

static void write_rest(dxi_page *page, size_t count, bool all)
{
    if (rows_shown(count, all) < count)
        dxi_append_format(&page->text, "  and %zu more, which --all lists\n", count - MOST_ROWS);
}

static const char *short_formula_cell(dxi_page *page, const dx_expr *formula, bool all)
{
    return all || formula->size <= LARGEST_FORMULA ? dxi_formula_cell(page, formula)
                                                   : "a long formula, which --all shows";
}

static const char *bytes_cell(dxi_page *page, const dx_cost *cost, const dx_expr *formula)
{
    return dxi_bytes_text(&page->scratch, dxi_at_example(cost, formula));
}

/* Totals. */

static size_t omissions_of(const dx_cost *cost, dx_measure measure)
{
    size_t count = 0;
    for (size_t i = 0; i < cost->omissions.count; i++)
        count += cost->omissions.items[i].measure == (measure == DX_ARENA_BYTES ? DX_PEAK_BYTES : measure);
    return count;
}

const char *dxi_total_cell(dxi_page *page, const dx_cost *cost, dx_measure measure)
{
    const double value = dxi_at_example(cost, cost->totals[measure]);
    const size_t omitted = omissions_of(cost, measure);
    return DXI_FORMAT_CELL(
        page, "%s%s%s", cost->is_upper_bound[measure] ? "at most " : "",
        (measure == DX_MULTIPLY_ADDS ? dxi_count_text : dxi_bytes_text)(&page->scratch, value),
        omitted ? DXI_FORMAT_CELL(page, " + %zu not counted", omitted) : "");
}

/* Returns what the rounded number beside it does not say, or NULL. */
static const char *exact_cell(dxi_page *page, const dx_cost *cost, dx_measure measure, bool all)
{
    const dx_expr *formula = cost->totals[measure];
    if (measure == DX_PEAK_BYTES && cost->peaks.terms.count > 1)
        return DXI_FORMAT_CELL(page, "the largest of %zu terms", cost->peaks.terms.count);
    if (formula->kind != DX_INTEGER)
        return short_formula_cell(page, formula, all || measure != DX_ARENA_BYTES);
    if (formula->integer.small < 1000)
        return NULL;
    return DXI_FORMAT_CELL(page, "%s%s", dxi_formula_cell(page, formula),
                           measure == DX_MULTIPLY_ADDS ? "" : " bytes");
}

static void write_totals(dxi_page *page, const dx_cost *cost, bool all)
{
    static const char *const names[DXI_MEASURE_COUNT] = {"weights", "multiply-adds", "peak", "arena"};
    for (dx_measure measure = 0; measure <= DX_ARENA_BYTES; measure++)
        dxi_append_row(page, names[measure], dxi_total_cell(page, cost, measure),
                       exact_cell(page, cost, measure, all));
    const char *sizes = dxi_example_cell(page, cost, NULL);
    dxi_write_table(page, *sizes ? DXI_FORMAT_CELL(page, "cost at %s", sizes) : "cost");
}

/* The peak. */

const char *dxi_moment_cell(dxi_page *page, const dx_peak *peak)
{
    return peak->node ? DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, peak->node)) : "at the start";
}

static void write_terms(dxi_page *page, const dx_cost *cost, bool all)
{
    const size_t count = cost->peaks.terms.count;
    for (size_t i = 0; count > 1 && i < rows_shown(count, all); i++) {
        const dx_peak *peak = &cost->peaks.terms.items[i];
        dxi_append_row(page, bytes_cell(page, cost, peak->bytes), short_formula_cell(page, peak->bytes, all),
                       dxi_moment_cell(page, peak));
    }
    dxi_write_table(page, "terms that can be the peak");
    write_rest(page, count, all);
}

static void write_held(dxi_page *page, dx_cost *cost, const dx_peak *peak, bool all)
{
    for (size_t i = 0; i < rows_shown(peak->value_count, all); i++) {
        const dx_value *value = peak->values[i];
        const dx_type *type =
            cost->narrowed.report ? dxi_type_at_bound_sizes(cost->narrowed.report, value->type) : value->type;
        dxi_append_row(page, dxi_escaped_cell(page, value->name),
                       bytes_cell(page, cost, dx_cost_bytes(cost, value)), dxi_type_cell(page, type));
    }
    dxi_write_table(page, DXI_FORMAT_CELL(page, "held %s", dxi_moment_cell(page, peak)));
    write_rest(page, peak->value_count, all);
}

static void write_operators(dxi_page *page, const dx_cost *cost, bool all)
{
    const size_t count = cost->work.operators.count;
    const double total = dxi_at_example(cost, cost->totals[DX_MULTIPLY_ADDS]);
    for (size_t i = 0; i < rows_shown(count, all); i++) {
        const dx_operator_work *work = &cost->work.operators.items[i];
        const double share = total > 0 ? 100 * dxi_at_example(cost, work->multiply_adds) / total : 0;
        const char *nodes = dxi_count_cell(page, work->node_count, "node");
        dxi_append_row(
            page, dxi_escaped_cell(page, work->op),
            total > 0 ? DXI_FORMAT_CELL(page, "%s%% in %s", dxi_decimal_text(&page->scratch, share, 1), nodes)
                      : nodes,
            count > 1 ? short_formula_cell(page, work->multiply_adds, all) : NULL);
    }
    dxi_write_table(page, "multiply-adds by operator");
    write_rest(page, count, all);
}

static void write_plan(dxi_page *page, dx_cost *cost)
{
    const dxi_schedule *schedule = &cost->plan.schedule;
    for (size_t i = 0; i < schedule->buffers.count; i++) {
        const dx_value *value = schedule->buffers.items[i];
        if (!cost->plan.is_omitted[i])
            dxi_append_row(
                page, dxi_escaped_cell(page, value->name), dxi_formula_cell(page, dx_cost_bytes(cost, value)),
                DXI_FORMAT_CELL(page, "at %s", dxi_formula_cell(page, dx_cost_offset(cost, value))));
    }
    dxi_write_table(page, "bytes and offsets in the arena");
}

/* What the figures rest on. */

static bool is_like(const dx_omission *a, const dx_omission *b)
{
    return a->measure == b->measure && a->reason == b->reason && !a->value == !b->value &&
           (a->value || strcmp(a->node->op, b->node->op) == 0);
}

static void append_omission(dxi_page *page, const dx_omission *omission, size_t like_it)
{
    const char *subject =
        omission->value ? dxi_escaped_cell(page, omission->value->name) : dxi_node_cell(page, omission->node);
    dxi_append_row(page,
                   omission->measure == DX_WEIGHT_BYTES    ? "weights"
                   : omission->measure == DX_MULTIPLY_ADDS ? "multiply-adds"
                                                           : "memory",
                   like_it ? DXI_FORMAT_CELL(page, "%s and %zu more", subject, like_it) : subject,
                   omission->reason);
}

static void write_omissions(dxi_page *page, const dx_cost *cost, bool all)
{
    enum { MOST_KINDS = 64 };
    struct {
        const dx_omission *first;
        size_t like_it;
    } kinds[MOST_KINDS];
    size_t count = 0;
    for (size_t i = 0; i < cost->omissions.count; i++) {
        const dx_omission *omission = &cost->omissions.items[i];
        size_t kind = 0;
        while (kind < count && !is_like(kinds[kind].first, omission))
            kind++;
        if (kind < count)
            kinds[kind].like_it++;
        else if (all || count == MOST_KINDS)
            append_omission(page, omission, 0);
        else
            kinds[count++] = (__typeof__(kinds[0])){omission};
    }
    for (size_t i = 0; i < count; i++)
        append_omission(page, kinds[i].first, kinds[i].like_it);
    dxi_write_table(page, "not counted");
}

static void write_unbounded_sizes(dxi_page *page, const dx_cost *cost, bool all)
{
    dx_graph *graph = cost->narrowed.graph;
    size_t count = 0;
    for (size_t i = 0; i < cost->example.symbols.count; i++) {
        const dx_expr *symbol = cost->example.symbols.items[i];
        if (dxi_concerns_users(graph, symbol) || dxi_bound_value(&cost->narrowed, symbol) ||
            (count++ >= MOST_ROWS && !all))
            continue;
        const dxi_origin *origin = dxi_origin_of(graph, symbol);
        const char *name = dxi_formula_cell(page, symbol);
        dxi_append_row(page, name, DXI_FORMAT_CELL(page, "bound it with --assume '%s <= N'", name),
                       origin && origin->maker
                           ? DXI_FORMAT_CELL(page, "from %s", dxi_node_cell(page, origin->maker))
                           : NULL);
    }
    dxi_write_table(page, "sizes known only at run time, with no bound below 2**31");
    if (count > MOST_ROWS && !all)
        dxi_append_format(&page->text, "  and %zu more, which --all lists\n", count - MOST_ROWS);
}

static void write_notes(dxi_page *page, const dx_cost *cost)
{
    const dx_report *report = cost->narrowed.report;
    const size_t requirements =
        dx_graph_requirement_count(report ? dx_report_graph(report) : cost->narrowed.graph);
    const size_t warnings = report ? report->diagnostics.count : cost->narrowed.graph->diagnostics.count;
    if (requirements || warnings)
        dxi_write_gap(page);
    if (requirements)
        dxi_append_format(&page->text, "The formulas hold under %s, which `dimexpr check` lists.\n",
                          dxi_count_cell(page, requirements, "requirement"));
    if (warnings)
        dxi_append_format(&page->text, "The model has %s, which `dimexpr check` shows.\n",
                          dxi_count_cell(page, warnings, "warning"));
}

const char *dx_cost_text(dx_cost *cost, unsigned flags)
{
    if (!cost || !dxi_ok(cost->ctx))
        return NULL;
    const bool all = flags & DX_REPORT_ALL;
    dxi_page page;
    dxi_start_page(&page, cost->ctx, flags);
    write_totals(&page, cost, all);
    write_terms(&page, cost, all);
    for (size_t i = 0; i < cost->peaks.terms.count && (all || i == 0); i++)
        write_held(&page, cost, &cost->peaks.terms.items[i], all);
    write_operators(&page, cost, all);
    if (all)
        write_plan(&page, cost);
    write_unbounded_sizes(&page, cost, all);
    write_omissions(&page, cost, all);
    write_notes(&page, cost);
    return dxi_close_page(&page);
}

#include "passes/report/caveats.h"

#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "passes/report/values.h"

#include <string.h>

enum { MOST_ROWS = 8 };

/* A row stands for `count` caveats that have the same reason and no condition to tell them apart. */
typedef struct row {
    const dx_caveat *first;
    size_t count;
} row;

typedef struct table {
    DXI_LIST(row) rows;
    size_t left_out;
} table;

static bool has_formula(const dx_caveat *caveat)
{
    return dx_expr_kind(caveat->condition) > DX_TRUE;
}

static row *row_to_join(const table *t, const dx_caveat *caveat)
{
    for (size_t i = 0; i < t->rows.count && !has_formula(caveat); i++)
        if (!has_formula(t->rows.items[i].first) &&
            strcmp(t->rows.items[i].first->reason, caveat->reason) == 0)
            return &t->rows.items[i];
    return NULL;
}

static bool has_other_size(dx_ctx *ctx, const dx_caveat *caveat, const dxi_map *sizes)
{
    const dx_exprs symbols = has_formula(caveat) ? dx_expr_symbols(ctx, caveat->condition) : (dx_exprs){0};
    for (size_t i = 0; i < symbols.count; i++)
        if (dx_expr_has_fresh_symbol(symbols.items[i]) && !dxi_map_get(sizes, symbols.items[i]))
            return true;
    return false;
}

static void add_to_table(table *t, const dx_caveat *caveat, bool all, dxi_arena *arena)
{
    row *same = all ? NULL : row_to_join(t, caveat);
    if (same)
        same->count++;
    else if (all || t->rows.count < MOST_ROWS)
        (void)DXI_PUSH(arena, t->rows, (row){caveat, 1});
    else
        t->left_out++;
}

/* The requirements on the data are those of the general graph, as the values are, and then those on sizes
 * that only the graph at the bound sizes has. */
static void add_data_rows(table *t, const dx_report *report, bool all, dxi_arena *arena)
{
    for (size_t i = 0; i < report->general->caveats.count; i++)
        if (report->general->caveats.items[i].kind == DX_CAVEAT_DATA)
            add_to_table(t, &report->general->caveats.items[i], all, arena);
    const bool has_any = t->rows.count > 0;
    const dxi_map general = dxi_symbols_of(report->general_sizes, arena);
    for (size_t i = 0; i < dx_graph_caveat_count(report->bound); i++) {
        const dx_caveat *caveat = &report->bound->caveats.items[i];
        if (caveat->kind == DX_CAVEAT_DATA && (!has_any || has_other_size(report->ctx, caveat, &general)))
            add_to_table(t, caveat, all, arena);
    }
}

static table table_of(const dx_report *report, dx_caveat_kind kind, bool all, dxi_arena *arena)
{
    const dx_graph *graph = dx_report_graph(report);
    table t = {0};
    /* An error leaves the nodes after it unchecked, and is the one thing to mend. */
    if (kind == DX_CAVEAT_UNCHECKED && dxi_has_error_since(graph, 0))
        return t;
    if (kind == DX_CAVEAT_DATA)
        add_data_rows(&t, report, all, arena);
    for (size_t i = 0; i < graph->caveats.count && kind != DX_CAVEAT_DATA; i++)
        if (graph->caveats.items[i].kind == kind)
            add_to_table(&t, &graph->caveats.items[i], all, arena);
    return t;
}

static const char *place_cell(dxi_page *page, const row *r)
{
    if (!r->first->node)
        return NULL;
    const char *place = dxi_node_cell(page, r->first->node);
    return r->count == 1 ? DXI_FORMAT_CELL(page, "at %s", place)
                         : DXI_FORMAT_CELL(page, "at %s, and %zu more", place, r->count - 1);
}

static void append_caveat(dxi_page *page, const dx_report *report, const row *r)
{
    const dx_caveat *caveat = r->first;
    const char *reason = dxi_escaped_cell(page, caveat->reason), *place = place_cell(page, r);
    if (!has_formula(caveat)) {
        dxi_append_row(page, reason, place, NULL);
        return;
    }
    const char *formula = dxi_formula_cell(page, caveat->condition);
    if (caveat->kind == DX_CAVEAT_TRUSTED)
        dxi_append_row(page, DXI_FORMAT_CELL(page, "%s: %s", reason, formula), place, NULL);
    else
        dxi_append_row(page, formula, place,
                       caveat->kind == DX_CAVEAT_DATA ? dxi_outcome_cell(page, report, caveat->condition)
                                                      : NULL);
}

void dxi_write_caveats(dxi_page *page, const dx_report *report, bool all)
{
    static const struct {
        dx_caveat_kind kind;
        const char *heading;
    } tables[] = {{DX_CAVEAT_DATA, "what the data must satisfy"},
                  {DX_CAVEAT_RUNTIME, "what onnxruntime also requires"},
                  {DX_CAVEAT_TRUSTED, "taken on trust"},
                  {DX_CAVEAT_UNCHECKED, "unchecked"}};
    for (size_t i = 0; i < DX_COUNT(tables); i++) {
        const table t = table_of(report, tables[i].kind, all, &page->scratch);
        for (size_t k = 0; k < t.rows.count; k++)
            append_caveat(page, report, &t.rows.items[k]);
        if (t.left_out)
            dxi_append_row(page, DXI_FORMAT_CELL(page, "and %zu more, which --all shows", t.left_out), NULL,
                           NULL);
        dxi_write_table(page, tables[i].heading);
    }
}

void dxi_collect_shown_caveats(const dx_report *report, bool all, dxi_map *symbols)
{
    for (dx_caveat_kind kind = DX_CAVEAT_DATA; kind <= DX_CAVEAT_RUNTIME; kind++) {
        const table t = table_of(report, kind, all, symbols->arena);
        for (size_t k = 0; k < t.rows.count; k++)
            if (has_formula(t.rows.items[k].first))
                dxi_collect_symbols(report->ctx, t.rows.items[k].first->condition, symbols);
    }
}

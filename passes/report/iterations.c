#include "passes/report/iterations.h"

#include "dimexpr/symbols.h"
#include "passes/report/caveats.h"

static const dx_expr *collect(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    dxi_map *shown = state;
    dxi_collect_symbols(shown->arena->ctx, formula, shown);
    return formula;
}

static void collect_in_diagnostic(const dx_report *report, const dx_diagnostic *diagnostic, dxi_map *shown)
{
    if (diagnostic->condition)
        dxi_collect_symbols(report->ctx, diagnostic->condition, shown);
    if (diagnostic->severity != DX_SEVERITY_ERROR)
        return;
    for (size_t i = 0; i < dx_node_input_count(diagnostic->node); i++)
        if (diagnostic->node->inputs[i])
            dxi_map_type_formulas(report->ctx, diagnostic->node->inputs[i]->type, collect, shown);
}

/* Of the symbols on record, only iterations are not fresh. */
static void append_rows(dxi_page *page, const dx_graph *graph, const dxi_map *shown)
{
    for (size_t i = 0; graph && i < graph->origins.count; i++) {
        const dxi_origin *origin = &graph->origins.items[i];
        if (!dx_expr_has_fresh_symbol(origin->symbol) && dxi_map_get(shown, origin->symbol))
            dxi_append_row(page, dxi_formula_cell(page, origin->symbol),
                           DXI_FORMAT_CELL(page, "of %s", dxi_node_cell(page, origin->maker)), NULL);
    }
}

void dxi_write_iterations(dxi_page *page, const dx_report *report, bool all)
{
    dxi_map shown = {.arena = &page->scratch};
    dxi_collect_shown_caveats(report, all, &shown);
    for (size_t i = 0; i < report->diagnostics.count; i++)
        collect_in_diagnostic(report, &report->diagnostics.items[i], &shown);
    append_rows(page, report->general, &shown);
    append_rows(page, report->bound, &shown);
    dxi_write_table(page, "iterations, which count from 0");
}

#include "passes/report/summary.h"

typedef struct tally {
    size_t values, unknown, at_run_time;
    size_t errors, warnings, requirements;
    size_t caveats[DX_CAVEAT_RUNTIME + 1];
} tally;

static bool has_fresh_size(const dx_type *type)
{
    if (type->condition)
        return dx_expr_has_fresh_symbol(type->condition) || has_fresh_size(type->cases[0]) ||
               has_fresh_size(type->cases[1]);
    for (size_t axis = 0; axis < type->dims.count; axis++)
        if (dx_expr_has_fresh_symbol(type->dims.items[axis]))
            return true;
    return false;
}

static void count_values(tally *counts, const dx_subgraph *subgraph)
{
    counts->values += subgraph->values.count;
    for (size_t i = 0; i < subgraph->values.count; i++) {
        const dx_type *type = subgraph->values.items[i]->type;
        if (dxi_lacks_rank(type))
            counts->unknown++;
        else if (type->generated && has_fresh_size(type))
            counts->at_run_time++;
    }
}

static tally tally_of(const dx_report *report)
{
    const dx_graph *graph = dx_report_graph(report);
    tally counts = {.requirements = graph->requirements.count};
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        if (!graph->subgraphs.items[i]->never_runs)
            count_values(&counts, graph->subgraphs.items[i]);
    for (size_t i = 0; i < graph->caveats.count; i++)
        counts.caveats[graph->caveats.items[i].kind]++;
    for (size_t i = 0; i < report->diagnostics.count; i++)
        counts.errors += report->diagnostics.items[i].severity == DX_SEVERITY_ERROR;
    counts.warnings = report->diagnostics.count - counts.errors;
    return counts;
}

static bool is_clean(const tally *counts)
{
    return !counts->errors && !counts->warnings && !counts->unknown && !counts->requirements &&
           !counts->caveats[DX_CAVEAT_DATA] && !counts->caveats[DX_CAVEAT_UNCHECKED];
}

bool dx_report_passes_strictly(const dx_report *report)
{
    if (!dx_report_graph(report))
        return false;
    const tally counts = tally_of(report);
    return is_clean(&counts);
}

/* The text. */

static const char *coverage_cell(dxi_page *page, const tally *counts)
{
    if (counts->unknown > 0)
        return DXI_FORMAT_CELL(page, "%zu of %zu shapes unknown", counts->unknown, counts->values);
    if (counts->at_run_time > 0)
        return DXI_FORMAT_CELL(page, "%zu of %zu shapes known only at run time", counts->at_run_time,
                               counts->values);
    return "every shape known";
}

static void write_count(dxi_page *page, size_t count, const char *noun, const char *rest)
{
    if (count > 0)
        dxi_append_format(&page->text, ", %s%s", dxi_count_cell(page, count, noun), rest);
}

static void write_findings(dxi_page *page, const dx_report *report, const tally *counts)
{
    const bool narrowed = dxi_is_narrowed(report);
    dxi_append_format(&page->text, ", %s", coverage_cell(page, counts));
    if (!counts->requirements && !counts->caveats[DX_CAVEAT_DATA])
        dxi_append_format(&page->text, ", no requirements%s", narrowed ? " left" : "");
    write_count(page, counts->requirements, "requirement", narrowed ? " left" : "");
    write_count(page, counts->caveats[DX_CAVEAT_DATA], "requirement", " on the data");
    write_count(page, counts->caveats[DX_CAVEAT_RUNTIME], "requirement", " of onnxruntime");
    if (counts->caveats[DX_CAVEAT_TRUSTED])
        dxi_append_format(&page->text, ", %zu taken on trust", counts->caveats[DX_CAVEAT_TRUSTED]);
    write_count(page, counts->caveats[DX_CAVEAT_UNCHECKED], "node", " unchecked");
}

void dxi_write_summary(dxi_page *page, const dx_report *report, bool is_strict)
{
    const tally counts = tally_of(report);
    const bool passes = is_strict ? is_clean(&counts) : !counts.errors;
    dxi_write_gap(page);
    dxi_write_styled(page, passes ? DXI_GREEN : DXI_RED,
                     passes          ? "ok: "
                     : counts.errors ? "failed: "
                                     : "failed the strict check: ");
    dxi_append(&page->text, dxi_count_cell(page, dx_graph_total_node_count(dx_report_graph(report)), "node"));
    if (!counts.errors)
        write_findings(page, report, &counts);
    write_count(page, counts.errors, "error", "");
    write_count(page, counts.warnings, "warning", "");
    dxi_append(&page->text, "\n");
}

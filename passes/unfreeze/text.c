/* What unfreezing did, or why it did nothing. */
#include "passes/report/groups.h"
#include "passes/unfreeze/unfreezing.h"

#include <string.h>

static const char *place_cell(dxi_page *page, const dxi_unfreezing *job, const dx_value *old, dxi_place place)
{
    if (!place.inner)
        return "shared by all samples";
    const dx_expr *size = old->type->dims.items[place.axis];
    if (size == job->traced)
        return NULL;
    const dx_expr *outer = dxi_outer_factor(page->ctx, size, job->traced, place.inner);
    const dx_expr *factors[] = {outer, job->batch, place.inner};
    const size_t first = outer == dx_integer(page->ctx, 1), end = 3 - dxi_is_integer(place.inner, 1);
    return DXI_FORMAT_CELL(page, "axis %zu merges %s", place.axis,
                           dxi_list_cell(page, (dx_exprs){factors + first, end - first}));
}

static void write_values(dxi_page *page, const dxi_unfreezing *job, bool are_inputs, bool all)
{
    const dx_subgraph *before = &job->old->top, *after = &job->rewrite.graph->top;
    const dxi_value_list *values = are_inputs ? &after->inputs : &after->outputs;
    for (size_t i = 0; i < values->count; i++) {
        const dx_value *old = (are_inputs ? before->inputs : before->outputs).items[i];
        const dxi_place place = (are_inputs ? job->inputs : job->outputs)[i];
        if (place.inner || !old->has_default)
            dxi_append_row(page, dxi_escaped_cell(page, values->items[i]->name),
                           dxi_type_cell(page, dxi_type_without_values(page->ctx, values->items[i]->type)),
                           place_cell(page, job, old, place));
    }
    if (!all)
        dxi_group_value_rows(page);
    dxi_write_table(page, are_inputs ? "inputs" : "outputs");
}

static bool are_alike(const dxi_repair *a, const dxi_repair *b)
{
    return a->node->op == b->node->op && strcmp(a->change, b->change) == 0;
}

static void write_repairs(dxi_page *page, const dxi_unfreezing *job, bool all)
{
    bool *is_counted = DXI_NEW_ZEROED(&page->scratch, bool, job->repairs.count + 1);
    for (size_t i = 0; is_counted && i < job->repairs.count; i++) {
        const dxi_repair *repair = &job->repairs.items[i];
        if (is_counted[i])
            continue;
        size_t others = 0;
        for (size_t k = i + 1; k < job->repairs.count && !all; k++) {
            const bool is_alike = are_alike(repair, &job->repairs.items[k]);
            is_counted[k] |= is_alike;
            others += is_alike;
        }
        dxi_append_row(page, dxi_node_cell(page, repair->node), repair->change,
                       others ? DXI_FORMAT_CELL(page, "and %zu more like it", others) : NULL);
    }
    dxi_write_table(page, "repairs");
}

static void write_refusal(dxi_page *page, const dxi_refusal *refusal)
{
    dxi_write_styled(page, DXI_RED, "failed: ");
    dxi_append_format(&page->text, "the batch cannot be made dynamic%s%s: %s\n", refusal->node ? " at " : "",
                      refusal->node ? dxi_node_cell(page, refusal->node) : "",
                      dxi_escaped_cell(page, refusal->reason));
    dxi_write_remark(page, "help:", refusal->help);
}

void dxi_write_unfreezing(dxi_page *page, const dx_rewrite *rewrite, unsigned flags)
{
    const dxi_unfreezing *job = (const dxi_unfreezing *)rewrite;
    if (!rewrite->graph) {
        write_refusal(page, job->refusal);
        return;
    }
    write_values(page, job, true, flags & DX_REPORT_ALL);
    write_values(page, job, false, flags & DX_REPORT_ALL);
    write_repairs(page, job, flags & DX_REPORT_ALL);
    dxi_write_conditions(page, rewrite, "requirements");
    dxi_write_gap(page);
    dxi_write_styled(page, DXI_GREEN, "ok: ");
    dxi_append_format(&page->text, "the batch of %s is now %s, and no sample depends on another; %s\n",
                      dxi_formula_cell(page, job->traced), dxi_formula_cell(page, job->batch),
                      dxi_nodes_cell(page, rewrite));
}

/* The text of a report: its parts in order, and the requirements and diagnostics. */
#include "passes/report/caveats.h"
#include "passes/report/groups.h"
#include "passes/report/iterations.h"
#include "passes/report/summary.h"
#include "passes/report/values.h"

enum { MOST_OPERANDS = 8 };

/* Requirements. */

static const char *origin_cell(dxi_page *page, const dx_requirement *requirement)
{
    const dx_node *node = requirement->node;
    if (!node)
        return "for the inputs to have these shapes";
    const char *place = dxi_node_cell(page, node);
    const dx_type *target = dx_value_type(dx_node_input(node, 1));
    bool baked_in = dxi_is_builtin(node, "Reshape") && dx_expr_kind(requirement->condition) == DX_EQ &&
                    dx_type_contents(target).items && !target->symbolic;
    if (baked_in)
        return DXI_FORMAT_CELL(page, "at %s, whose target is fixed at %s", place,
                               dxi_list_cell(page, target->contents));
    return DXI_FORMAT_CELL(page, "at %s", place);
}

static void write_requirements(dxi_page *page, const dx_report *report, bool all)
{
    for (size_t i = 0; i < report->settled.count; i++)
        dxi_append_row(page, dxi_formula_cell(page, report->settled.items[i].condition),
                       origin_cell(page, &report->settled.items[i]), NULL);
    if (!all)
        dxi_group_requirement_rows(page);
    dxi_write_table(page, "requirements that the assumptions settle");
    for (size_t i = 0; i < dx_graph_requirement_count(report->general); i++) {
        const dx_requirement *requirement = dx_graph_requirement(report->general, i);
        dxi_append_row(page, dxi_formula_cell(page, requirement->condition), origin_cell(page, requirement),
                       dxi_outcome_cell(page, report, requirement->condition));
    }
    if (!all)
        dxi_group_requirement_rows(page);
    dxi_write_table(page, report->assumptions.count > 0 ? "requirements that remain" : "requirements");
}

/* Diagnostics. */

static void write_operands(dxi_page *page, const dx_report *report, const dx_node *node, bool from_draft)
{
    size_t count = dx_node_input_count(node);
    for (size_t i = 0; i < count && i < MOST_OPERANDS; i++) {
        const dx_value *operand = dx_node_input(node, i);
        if (!operand)
            continue;
        const dx_type *type = from_draft ? dxi_map_get(&report->draft_types, operand) : operand->type;
        dxi_append_row(page, dxi_escaped_cell(page, operand->name), dxi_type_cell(page, type),
                       from_draft ? dxi_substituted_cell(page, report, type) : NULL);
    }
    if (count > MOST_OPERANDS)
        dxi_append_row(
            page, DXI_FORMAT_CELL(page, "and %s", dxi_count_cell(page, count - MOST_OPERANDS, "more input")),
            NULL, NULL);
    dxi_write_table(page, NULL);
}

static const char *note_of(dxi_page *page, const dx_diagnostic *diagnostic)
{
    if (diagnostic->note || dx_expr_kind(diagnostic->condition) <= DX_FALSE)
        return diagnostic->note;
    return DXI_FORMAT_CELL(page, "requires %s, which cannot hold",
                           dxi_formula_cell(page, diagnostic->condition));
}

static void write_diagnostic(dxi_page *page, const dx_report *report, size_t index)
{
    const dx_diagnostic *diagnostic = &report->diagnostics.items[index];
    bool is_error = diagnostic->severity == DX_SEVERITY_ERROR;
    dxi_write_gap(page);
    dxi_write_styled(page, is_error ? DXI_RED : DXI_YELLOW, is_error ? "error: " : "warning: ");
    dxi_write_styled(page, DXI_BOLD, dxi_escaped_cell(page, diagnostic->message));
    dxi_append(&page->text, "\n");
    if (diagnostic->node)
        dxi_append_format(&page->text, "  at %s\n", dxi_node_cell(page, diagnostic->node));
    if (dx_node_location(diagnostic->node))
        dxi_append_format(&page->text, "  in %s\n",
                          dxi_escaped_cell(page, dx_node_location(diagnostic->node)));
    if (is_error)
        write_operands(page, report, diagnostic->node, index >= report->first_broken_size);
    dxi_write_remark(page, "note:", note_of(page, diagnostic));
    if (diagnostic->other_node)
        dxi_write_remark(
            page, "note:", DXI_FORMAT_CELL(page, "that is %s", dxi_node_cell(page, diagnostic->other_node)));
    dxi_write_remark(page, "help:", diagnostic->help);
}

static void write_tables(dxi_page *page, const dx_report *report, bool all)
{
    dxi_write_values(page, report, all);
    dxi_write_runtime_sizes(page, report, all);
    dxi_write_iterations(page, report, all);
    write_requirements(page, report, all);
    dxi_write_caveats(page, report, all);
}

const char *dx_report_text(dx_report *report, unsigned flags)
{
    dxi_page page;
    if (!dxi_open_page(&page, report, flags))
        return NULL;
    if (!(flags & DX_REPORT_ERRORS))
        write_tables(&page, report, flags & DX_REPORT_ALL);
    for (size_t i = 0; i < report->diagnostics.count; i++)
        if (!(flags & DX_REPORT_ERRORS) || report->diagnostics.items[i].severity == DX_SEVERITY_ERROR)
            write_diagnostic(&page, report, i);
    dxi_write_summary(&page, report, flags & DX_REPORT_STRICT);
    return dxi_close_page(&page);
}

/* The text of a report: values, requirements, diagnostics and a summary. */
#include "dimexpr/expr_internal.h"
#include "passes/report/page.h"

#include <string.h>

enum { MOST_OPERANDS = 8, LARGEST_BOUNDS = 24 /* Nodes of a formula that fits on a line. */ };

static const char *counted(dxi_page *page, size_t count, const char *noun)
{
    return dxi_format_cell(page, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

/* Values. */

/* Returns "= [1, 64]" if the bound sizes change the type's dims, else NULL. */
static const char *substituted_cell(dxi_page *page, const dx_report *report, const dx_type *type)
{
    dx_exprs dims = dx_type_dims(type);
    const dx_expr *sizes[DX_MAX_RANK];
    bool changed = false;
    for (size_t axis = 0; axis < dims.count && report->bound_sizes.count > 0; axis++) {
        sizes[axis] = dxi_at_bound_sizes(report, dims.items[axis]);
        changed |= sizes[axis] != dims.items[axis];
    }
    return changed ? dxi_format_cell(page, "= %s", dxi_list_cell(page, (dx_exprs){sizes, dims.count})) : NULL;
}

/* `bound` is the same value in the graph at the bound sizes, or NULL. */
static void add_value_row(dxi_page *page, const dx_value *value, const dx_value *bound)
{
    const char *sized = NULL;
    if (bound &&
        dxi_type_without_values(page->ctx, bound->type) != dxi_type_without_values(page->ctx, value->type))
        sized = dxi_format_cell(page, "= %s",
                                bound->type->dims.items ? dxi_list_cell(page, bound->type->dims)
                                                        : dxi_type_cell(page, bound->type));
    dxi_append_row(page, dxi_escaped_cell(page, value->name), dxi_type_cell(page, value->type), sized);
}

static void write_values(dxi_page *page, const dx_report *report, bool all)
{
    const dx_graph *graph = report->general;
    for (size_t i = 0; i < dx_graph_input_count(graph); i++) {
        const dx_type *type = dxi_type_without_values(page->ctx, dx_graph_input(graph, i)->type);
        dxi_append_row(page, dxi_escaped_cell(page, dx_graph_input(graph, i)->name),
                       dxi_type_cell(page, type), substituted_cell(page, report, type));
    }
    dxi_write_table(page, "inputs");
    for (size_t i = 0; all && i < dx_graph_value_count(graph); i++)
        if (!dx_graph_value(graph, i)->is_input)
            add_value_row(page, dx_graph_value(graph, i), dx_graph_value(report->bound, i));
    dxi_write_table(page, "values");
    for (size_t i = 0; i < dx_graph_output_count(graph); i++)
        add_value_row(page, dx_graph_output(graph, i), dx_graph_output(report->bound, i));
    dxi_write_table(page, "outputs");
}

/* Sizes that inference made up, since no formula in the inputs gives them. */

typedef struct made_up_sizes {
    dxi_page *page;
    dxi_map shown, described, bounds;
    const dx_value *value; /* The one that is being visited. */
} made_up_sizes;

static dx_exprs made_up_symbols_of(dx_ctx *ctx, const dx_expr *formula)
{
    return formula && formula->flags & DXI_GENERATED ? dx_expr_symbols(ctx, formula) : (dx_exprs){0};
}

static const dx_expr *mark_shown(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    made_up_sizes *sizes = state;
    dx_exprs symbols = made_up_symbols_of(sizes->page->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i]->flags & DXI_GENERATED)
            dxi_map_put(&sizes->shown, symbols.items[i], symbols.items[i]);
    return formula;
}

static void mark_shown_in(made_up_sizes *sizes, const dxi_value_list *values)
{
    dx_ctx *ctx = sizes->page->ctx;
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i]->type->symbolic)
            dxi_map_type_formulas(ctx, dxi_type_without_values(ctx, values->items[i]->type), mark_shown,
                                  sizes);
}

/* Gathers what always holds of one made-up size in terms of the inputs. */
static void gather_bounds(made_up_sizes *sizes, const dx_graph *graph)
{
    dxi_page *page = sizes->page;
    for (size_t i = 0; i < graph->premises.count && sizes->shown.count > 0; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        dx_exprs symbols = made_up_symbols_of(page->ctx, premise->condition);
        const dx_expr *subject = NULL;
        size_t count = 0;
        for (size_t k = 0; k < symbols.count; k++) {
            if (symbols.items[k]->flags & DXI_GENERATED) {
                subject = symbols.items[k];
                count++;
            }
        }
        if (premise->kind != DXI_DEFINING || count != 1 || !dxi_map_get(&sizes->shown, subject))
            continue;
        const dx_expr *earlier = dxi_map_get(&sizes->bounds, subject);
        const dx_expr *all = earlier ? dx_and(page->ctx, earlier, premise->condition) : premise->condition;
        if (all && all->size <= LARGEST_BOUNDS)
            dxi_map_put(&sizes->bounds, subject, all);
    }
}

static const dx_expr *describe_shown(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    made_up_sizes *sizes = state;
    dxi_page *page = sizes->page;
    dx_exprs symbols = made_up_symbols_of(page->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i];
        if (!dxi_map_get(&sizes->shown, symbol) || dxi_map_get(&sizes->described, symbol))
            continue;
        const dx_value *value = sizes->value;
        const dx_expr *bounds = dxi_map_get(&sizes->bounds, symbol);
        dxi_map_put(&sizes->described, symbol, symbol);
        dxi_append_row(page, dxi_formula_cell(page, symbol),
                       value->producer
                           ? dxi_format_cell(page, "from %s", dxi_node_cell(page, value->producer))
                           : dxi_format_cell(page, "from input %s", dxi_escaped_cell(page, value->name)),
                       bounds ? dxi_formula_cell(page, bounds) : NULL);
    }
    return formula;
}

static void write_made_up_sizes(dxi_page *page, dx_graph *graph, bool all)
{
    made_up_sizes sizes = {.page = page};
    sizes.shown.arena = sizes.described.arena = sizes.bounds.arena = &page->scratch;
    mark_shown_in(&sizes, &graph->inputs);
    mark_shown_in(&sizes, all ? &graph->values : &graph->outputs);
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        mark_shown(&sizes, dx_graph_requirement(graph, i)->condition, false);
    gather_bounds(&sizes, graph);
    for (size_t i = 0; i < graph->values.count && sizes.described.count < sizes.shown.count; i++) {
        sizes.value = graph->values.items[i];
        dxi_map_type_formulas(page->ctx, sizes.value->type, describe_shown, &sizes);
    }
    dxi_write_table(page, "sizes known only at run time");
}

/* Requirements. */

static const char *origin_cell(dxi_page *page, const dx_requirement *requirement)
{
    const dx_node *node = requirement->node;
    if (!node)
        return "for the inputs to have these shapes";
    const char *place = dxi_node_cell(page, node);
    const dx_type *target = dx_value_type(dx_node_input(node, 1));
    bool baked_in = strcmp(node->op, "Reshape") == 0 && dx_expr_kind(requirement->condition) == DX_EQ &&
                    dx_type_contents(target).items && !target->symbolic;
    if (baked_in)
        return dxi_format_cell(page, "at %s, whose target is fixed at %s", place,
                               dxi_list_cell(page, target->contents));
    return dxi_format_cell(page, "at %s", place);
}

static const char *outcome_cell(dxi_page *page, const dx_report *report, const dx_expr *condition)
{
    const dx_expr *left = report->bound_sizes.count > 0 ? dxi_at_bound_sizes(report, condition) : NULL;
    if (dx_expr_kind(left) == DX_TRUE)
        return "holds";
    if (dx_expr_kind(left) == DX_FALSE)
        return "fails";
    if (!left || dx_expr_symbols(page->ctx, left).count == dx_expr_symbols(page->ctx, condition).count)
        return NULL;
    return dxi_format_cell(page, "leaves %s", dxi_formula_cell(page, left));
}

static void write_requirements(dxi_page *page, const dx_report *report)
{
    for (size_t i = 0; i < report->settled.count; i++)
        dxi_append_row(page, dxi_formula_cell(page, report->settled.items[i].condition),
                       origin_cell(page, &report->settled.items[i]), NULL);
    dxi_write_table(page, "requirements that the assumptions settle");
    for (size_t i = 0; i < dx_graph_requirement_count(report->general); i++) {
        const dx_requirement *requirement = dx_graph_requirement(report->general, i);
        dxi_append_row(page, dxi_formula_cell(page, requirement->condition), origin_cell(page, requirement),
                       outcome_cell(page, report, requirement->condition));
    }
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
                       from_draft ? substituted_cell(page, report, type) : NULL);
    }
    if (count > MOST_OPERANDS)
        dxi_append_row(page,
                       dxi_format_cell(page, "and %s", counted(page, count - MOST_OPERANDS, "more input")),
                       NULL, NULL);
    dxi_write_table(page, NULL);
}

static void write_remark(dxi_page *page, const char *label, const char *text)
{
    if (!text)
        return;
    dxi_append(&page->text, "  ");
    dxi_write_styled(page, DXI_CYAN, label);
    dxi_append_format(&page->text, " %s\n", dxi_escaped_cell(page, text));
}

static const char *note_of(dxi_page *page, const dx_diagnostic *diagnostic)
{
    if (diagnostic->note || dx_expr_kind(diagnostic->condition) <= DX_FALSE)
        return diagnostic->note;
    return dxi_format_cell(page, "requires %s, which cannot hold",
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
    if (is_error)
        write_operands(page, report, diagnostic->node, index >= report->first_broken_size);
    write_remark(page, "note:", note_of(page, diagnostic));
    if (diagnostic->other_node)
        write_remark(
            page, "note:", dxi_format_cell(page, "that is %s", dxi_node_cell(page, diagnostic->other_node)));
    write_remark(page, "help:", diagnostic->help);
}

/* The summary. */

static bool has_fresh_size(const dx_type *type)
{
    for (size_t axis = 0; axis < type->dims.count; axis++)
        if (type->dims.items[axis] && (type->dims.items[axis]->flags & DXI_GENERATED))
            return true;
    return false;
}

static const char *coverage_cell(dxi_page *page, const dx_graph *graph)
{
    size_t unknown = 0, late = 0;
    for (size_t i = 0; i < graph->values.count; i++) {
        const dx_type *type = graph->values.items[i]->type;
        unknown += type->kind == DX_TYPE_UNKNOWN || (type->kind == DX_TYPE_TENSOR && !type->dims.items);
        late += has_fresh_size(type);
    }
    if (unknown > 0)
        return dxi_format_cell(page, "%zu of %zu shapes unknown", unknown, graph->values.count);
    if (late > 0)
        return dxi_format_cell(page, "%zu of %zu shapes known only at run time", late, graph->values.count);
    return "every shape known";
}

static void write_summary(dxi_page *page, const dx_report *report)
{
    const dx_graph *graph = dx_report_graph(report);
    size_t errors = 0, requirements = dx_graph_requirement_count(graph);
    for (size_t i = 0; i < report->diagnostics.count; i++)
        errors += report->diagnostics.items[i].severity == DX_SEVERITY_ERROR;
    const char *nodes = counted(page, dx_graph_node_count(graph), "node");
    dxi_write_gap(page);
    dxi_write_styled(page, errors > 0 ? DXI_RED : DXI_GREEN, errors > 0 ? "failed: " : "ok: ");
    if (errors > 0) {
        dxi_append_format(&page->text, "%s, %s", nodes, counted(page, errors, "error"));
    } else {
        bool narrowed = report->assumptions.count > 0 || report->bound_sizes.count > 0;
        dxi_append_format(&page->text, "%s, %s, %s%s", nodes, coverage_cell(page, graph),
                          requirements > 0 ? counted(page, requirements, "requirement") : "no requirements",
                          narrowed ? " left" : "");
    }
    if (report->diagnostics.count > errors)
        dxi_append_format(&page->text, ", %s", counted(page, report->diagnostics.count - errors, "warning"));
    dxi_append(&page->text, "\n");
}

const char *dx_report_text(dx_report *report, unsigned flags)
{
    dxi_page page;
    if (!dxi_open_page(&page, report, flags))
        return NULL;
    write_values(&page, report, flags & DX_REPORT_ALL);
    write_made_up_sizes(&page, report->general, flags & DX_REPORT_ALL);
    write_requirements(&page, report);
    for (size_t i = 0; i < report->diagnostics.count; i++)
        write_diagnostic(&page, report, i);
    write_summary(&page, report);
    return dxi_close_page(&page);
}

#include "passes/report/values.h"

#include "dimexpr/symbols.h"
#include "passes/report/caveats.h"
#include "passes/report/groups.h"

enum { LARGEST_BOUNDS = 24 /* Nodes of a formula that fits on a line. */ };

/* Values. */

const char *dxi_substituted_cell(dxi_page *page, const dx_report *report, const dx_type *type)
{
    dx_exprs dims = dx_type_dims(type);
    const dx_expr *sizes[DX_MAX_RANK];
    bool changed = false;
    for (size_t axis = 0; axis < dims.count && report->bound_sizes.count > 0; axis++) {
        sizes[axis] = dxi_at_bound_sizes(report, dims.items[axis]);
        changed |= sizes[axis] != dims.items[axis];
    }
    return changed ? DXI_FORMAT_CELL(page, "= %s", dxi_list_cell(page, (dx_exprs){sizes, dims.count})) : NULL;
}

const char *dxi_outcome_cell(dxi_page *page, const dx_report *report, const dx_expr *condition)
{
    const dx_expr *left = report->bound_sizes.count > 0 ? dxi_at_bound_sizes(report, condition) : NULL;
    if (dx_expr_kind(left) == DX_TRUE)
        return "holds";
    if (dx_expr_kind(left) == DX_FALSE)
        return "fails";
    if (!left || dx_expr_symbols(page->ctx, left).count == dx_expr_symbols(page->ctx, condition).count)
        return NULL;
    return DXI_FORMAT_CELL(page, "leaves %s", dxi_formula_cell(page, left));
}

/* `bound` is the same value in the graph at the bound sizes, or NULL. */
static void add_value_row(dxi_page *page, const dx_value *value, const dx_value *bound)
{
    const char *sized = NULL;
    if (bound &&
        dxi_type_without_values(page->ctx, bound->type) != dxi_type_without_values(page->ctx, value->type))
        sized = DXI_FORMAT_CELL(page, "= %s",
                                bound->type->dims.items ? dxi_list_cell(page, bound->type->dims)
                                                        : dxi_type_cell(page, bound->type));
    dxi_append_row(page, dxi_escaped_cell(page, value->name), dxi_type_cell(page, value->type), sized);
}

static bool may_run_at_bound_sizes(const dx_report *report, const dx_subgraph *subgraph)
{
    for (; subgraph->owner; subgraph = subgraph->owner->parent)
        if (dxi_is_false_at_bound_sizes(report, subgraph->condition))
            return false;
    return true;
}

/* Returns whether they are met, as far as the bound sizes show. */
static bool add_requirement_rows(dxi_page *page, const dx_report *report, const dx_subgraph *subgraph)
{
    bool are_met = true;
    for (size_t i = 0; i < dx_subgraph_requirement_count(subgraph); i++) {
        const dx_requirement *requirement = dx_subgraph_requirement(subgraph, i);
        const bool fails = dxi_is_false_at_bound_sizes(report, requirement->condition);
        dxi_append_row(page,
                       DXI_FORMAT_CELL(page, "requires %s at %s%s",
                                       dxi_formula_cell(page, requirement->condition),
                                       dxi_bare_node_cell(page, requirement->node),
                                       fails ? ", which these sizes break" : ""),
                       NULL, NULL);
        are_met &= !fails;
    }
    return are_met;
}

/* Returns when and how often the subgraph runs, or NULL for a call. */
static const char *schedule_cell(dxi_page *page, const dx_subgraph *subgraph)
{
    if (subgraph->trips)
        return DXI_FORMAT_CELL(page, "runs for %s in range(%s)", dxi_formula_cell(page, subgraph->iteration),
                               dxi_formula_cell(page, subgraph->trips));
    if (!subgraph->condition)
        return "runs if the data says so";
    if (subgraph->condition->kind == DX_TRUE)
        return subgraph->body ? "always runs" : NULL;
    return DXI_FORMAT_CELL(page, "runs if %s", dxi_formula_cell(page, subgraph->condition));
}

static void write_subgraph(dxi_page *page, const dx_report *report, const dx_subgraph *subgraph)
{
    if (!dxi_may_run(subgraph)) {
        dxi_append_row(page,
                       DXI_FORMAT_CELL(page, "%s, %s", dxi_count_cell(page, subgraph->nodes.count, "node"),
                                       subgraph->never_runs ? "never run" : "not inferred"),
                       NULL, NULL);
        dxi_write_table(page, dxi_subgraph_cell(page, subgraph));
        return;
    }
    const char *schedule = schedule_cell(page, subgraph);
    const bool may_run = may_run_at_bound_sizes(report, subgraph);
    if (schedule)
        dxi_append_row(page,
                       DXI_FORMAT_CELL(page, "%s%s", schedule, may_run ? "" : ", so not at these sizes"),
                       NULL, NULL);
    const bool may_succeed = add_requirement_rows(page, report, subgraph) && may_run;
    for (size_t i = 0; i < subgraph->values.count; i++) {
        const dx_value *value = subgraph->values.items[i];
        dxi_append_row(page, dxi_escaped_cell(page, value->name), dxi_type_cell(page, value->type),
                       may_succeed ? dxi_substituted_cell(page, report, value->type) : NULL);
    }
    dxi_write_table(page, dxi_subgraph_cell(page, subgraph));
}

void dxi_write_values(dxi_page *page, const dx_report *report, bool all)
{
    const dx_graph *graph = report->general;
    for (size_t i = 0; i < dx_graph_input_count(graph); i++) {
        const dx_type *type = dxi_type_without_values(page->ctx, dx_graph_input(graph, i)->type);
        dxi_append_row(page, dxi_escaped_cell(page, dx_graph_input(graph, i)->name),
                       dxi_type_cell(page, type), dxi_substituted_cell(page, report, type));
    }
    if (!all)
        dxi_group_value_rows(page);
    dxi_write_table(page, "inputs");
    for (size_t i = 0; all && i < dx_graph_value_count(graph); i++)
        if (!dx_graph_value(graph, i)->is_input)
            add_value_row(page, dx_graph_value(graph, i), dx_graph_value(report->bound, i));
    dxi_write_table(page, "values");
    for (size_t i = 1; all && i < dx_graph_subgraph_count(graph); i++) {
        const dxi_mark mark = dxi_arena_mark(&page->scratch);
        write_subgraph(page, report, dx_graph_subgraph(graph, i));
        dxi_arena_rewind(&page->scratch, mark);
    }
    for (size_t i = 0; i < dx_graph_output_count(graph); i++)
        add_value_row(page, dx_graph_output(graph, i), dx_graph_output(report->bound, i));
    if (!all)
        dxi_group_value_rows(page);
    dxi_write_table(page, "outputs");
}

/* Sizes known only at run time. */

static const dx_expr *mark_shown(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    dxi_map *shown = state;
    if (dx_expr_has_fresh_symbol(formula))
        dxi_collect_symbols(shown->arena->ctx, formula, shown);
    return formula;
}

static void mark_shown_in(dxi_map *shown, const dxi_value_list *values)
{
    dx_ctx *ctx = shown->arena->ctx;
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i]->type->generated)
            dxi_map_type_formulas(ctx, dxi_type_without_values(ctx, values->items[i]->type), mark_shown,
                                  shown);
}

static dxi_map shown_symbols(dxi_page *page, const dx_graph *graph, bool all)
{
    dxi_map shown = {.arena = &page->scratch};
    mark_shown_in(&shown, &graph->top.inputs);
    mark_shown_in(&shown, &graph->top.outputs);
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        mark_shown(&shown, dx_graph_requirement(graph, i)->condition, false);
    for (size_t i = 0; all && i < graph->subgraphs.count; i++) {
        const dx_subgraph *subgraph = graph->subgraphs.items[i];
        if (!dxi_may_run(subgraph))
            continue;
        mark_shown_in(&shown, &subgraph->values);
        mark_shown(&shown, subgraph->trips ? subgraph->trips : subgraph->condition, false);
    }
    return shown;
}

/* Returns the bounds that are short and in terms of the inputs, or NULL if there are none. */
static const char *bounds_cell(dxi_page *page, const dx_runtime_size *size)
{
    dx_ctx *ctx = page->ctx;
    const dx_expr *all = NULL;
    const dx_expr *const limits[] = {size->min, size->max};
    for (size_t side = 0; side < 2; side++) {
        if (!limits[side] || dx_expr_has_fresh_symbol(limits[side]) || limits[side]->flags & DXI_PARTIAL)
            continue;
        const dx_expr *bound =
            dx_make(ctx, side == 0 ? DX_GE : DX_LE, (const dx_expr *[]){size->symbol, limits[side]}, 2);
        if (dx_expr_kind(dx_simplify(ctx, bound)) == DX_TRUE)
            continue;
        const dx_expr *both = all ? dx_make(ctx, DX_AND, (const dx_expr *[]){all, bound}, 2) : bound;
        if (both && both->size <= LARGEST_BOUNDS)
            all = both;
    }
    return all ? dxi_formula_cell(page, all) : NULL;
}

static void add_size_row(dxi_page *page, const dx_runtime_size *size)
{
    const char *origin = size->node
                             ? dxi_node_cell(page, size->node)
                             : DXI_FORMAT_CELL(page, "%s %s", size->value->is_input ? "input" : "constant",
                                               dxi_escaped_cell(page, size->value->name));
    dxi_append_row(page, dxi_formula_cell(page, size->symbol), DXI_FORMAT_CELL(page, "from %s", origin),
                   bounds_cell(page, size));
}

void dxi_write_runtime_sizes(dxi_page *page, const dx_report *report, bool all)
{
    if (report->general_sizes.count == 0 && report->runtime_sizes.count == 0)
        return;
    dxi_map shown = shown_symbols(page, report->general, all);
    dxi_collect_shown_caveats(report, all, &shown);
    for (size_t i = 0; i < report->settled.count; i++)
        mark_shown(&shown, report->settled.items[i].condition, false);
    if (report->bound)
        mark_shown_in(&shown, all ? &report->bound->top.values : &report->bound->top.outputs);
    for (size_t i = 0; i < report->general_sizes.count; i++)
        if (dxi_map_get(&shown, report->general_sizes.items[i].symbol))
            add_size_row(page, &report->general_sizes.items[i]);
    /* A size that has a formula in general may have none at the bound sizes. */
    const dxi_map general = dxi_symbols_of(report->general_sizes, &page->scratch);
    for (size_t i = 0; i < report->runtime_sizes.count; i++) {
        const dx_runtime_size *size = &report->runtime_sizes.items[i];
        if (dxi_map_get(&shown, size->symbol) && !dxi_map_get(&general, size->symbol))
            add_size_row(page, size);
    }
    dxi_write_table(page, "sizes known only at run time");
}

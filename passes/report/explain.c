/* Where each size of one value comes from. Rules do not record that, so it is read off the types: a node
 * passes a size on if an operand has the same formula, as a dim or as an element, and otherwise makes it
 * from the operands' formulas that hold its symbols. The results of a node's bodies count as operands. */
#include "dimexpr/symbols.h"
#include "passes/advice/sources.h"
#include "passes/report/causes.h"
#include "passes/report/lookup.h"
#include "passes/report/page.h"

#include <stdlib.h>

enum { MOST_STEPS = 256, SHOWN_AT_EACH_END = 8, MOST_NAMESAKES = 4 };

#define IN_CONTENTS SIZE_MAX

/* A formula in a value's type. */
typedef struct place {
    const dx_value *value;
    const dx_expr *size;
    size_t axis;  /* Or IN_CONTENTS. */
    size_t found; /* How many steps were found before it. */
} place;

typedef struct trace {
    dx_ctx *ctx;
    place steps[MOST_STEPS]; /* Where a formula first appears. */
    size_t count;
} trace;

/* Sizes. */

typedef bool size_test(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol);

typedef struct size_search {
    dx_ctx *ctx;
    const place *result;
    size_test *test;
    const dx_expr *symbol;
    place *found;
    bool on_same_axis;
} size_search;

static bool has_size(void *state, const dx_value *source)
{
    const size_search *s = state;
    const dx_exprs dims = dx_type_dims(source->type), elements = dx_type_contents(source->type);
    for (size_t i = 0; i < dims.count + elements.count; i++) {
        *s->found = i < dims.count ? (place){source, dims.items[i], i}
                                   : (place){source, elements.items[i - dims.count], IN_CONTENTS};
        if ((!s->on_same_axis || s->found->axis == s->result->axis) &&
            s->test(s->ctx, s->found, s->result, s->symbol))
            return true;
    }
    return false;
}

/* Looks among the sources of `result`, on the same axis first. */
static bool find_operand(dx_ctx *ctx, const place *result, size_test *test, const dx_expr *symbol,
                         place *found)
{
    size_search search = {ctx, result, test, symbol, found, .on_same_axis = true};
    if (dxi_find_source(result->value, has_size, &search))
        return true;
    search.on_same_axis = false;
    return dxi_find_source(result->value, has_size, &search);
}

static bool is_same(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol)
{
    (void)ctx, (void)symbol;
    /* A window's extent can equal the size of the result by chance. */
    bool is_window = candidate->value->is_constant && candidate->axis >= 2 && candidate->axis != IN_CONTENTS;
    return candidate->size == result->size && !is_window;
}

static bool is_ingredient(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol)
{
    dx_exprs part = dx_expr_symbols(ctx, candidate->size);
    for (size_t i = 0; i < part.count; i++)
        if (!dxi_has_symbol(ctx, result->size, part.items[i]))
            return false;
    return dxi_has_symbol(ctx, candidate->size, symbol);
}

/* Follows a formula back to where it first appears, and notes that step. */
static void follow(trace *t, place current)
{
    for (place earlier; find_operand(t->ctx, &current, is_same, NULL, &earlier);)
        current = earlier;
    for (size_t i = 0; i < t->count; i++)
        if (t->steps[i].value == current.value && t->steps[i].size == current.size)
            return;
    current.found = t->count;
    if (t->count < MOST_STEPS)
        t->steps[t->count++] = current;
}

/* A constant has no symbols to go by, so it is taken to come from the same axis of the first operand. */
static void follow_constant(trace *t, const place *step)
{
    const dx_value *operand = dx_node_input(step->value->producer, 0);
    dx_exprs dims = dx_type_dims(dx_value_type(operand));
    if (step->axis < dims.count && dims.count == step->value->type->dims.count &&
        !(dims.items[step->axis]->flags & DXI_SYMBOLIC))
        follow(t, (place){operand, dims.items[step->axis], step->axis});
}

static void follow_ingredients(trace *t, const place *step)
{
    dx_exprs symbols = dx_expr_symbols(t->ctx, step->size);
    if (symbols.count == 0)
        follow_constant(t, step);
    for (size_t i = 0; i < symbols.count; i++) {
        place ingredient;
        if (find_operand(t->ctx, step, is_ingredient, symbols.items[i], &ingredient))
            follow(t, ingredient);
    }
}

static int compare_steps(const void *first, const void *second)
{
    const place *a = first, *b = second;
    if (a->value->id != b->value->id)
        return a->value->id < b->value->id ? -1 : 1;
    return (a->found > b->found) - (a->found < b->found);
}

static const char *source_cell(dxi_page *page, const place *step)
{
    const dx_value *value = step->value;
    if (value->producer)
        return DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, value->producer));
    return DXI_FORMAT_CELL(page, "%s of %s %s",
                           step->axis == IN_CONTENTS ? "an element"
                                                     : DXI_FORMAT_CELL(page, "axis %zu", step->axis),
                           dxi_role_of(value), dxi_escaped_cell(page, value->name));
}

static const char *maker_cell(dxi_page *page, const dx_value *value)
{
    if (value->producer)
        return dxi_node_cell(page, value->producer);
    return DXI_FORMAT_CELL(page, "%s %s", dxi_role_of(value), dxi_escaped_cell(page, value->name));
}

static const dx_value *first_without_rank(const dx_value *value)
{
    for (const dx_value *earlier; (earlier = dxi_source_without_rank(value));)
        value = earlier;
    return value;
}

typedef struct symbol_search {
    dx_ctx *ctx;
    const dx_expr *symbol;
} symbol_search;

static bool is_among(const symbol_search *s, dx_exprs formulas)
{
    for (size_t i = 0; i < formulas.count; i++)
        if (dxi_has_symbol(s->ctx, formulas.items[i], s->symbol))
            return true;
    return false;
}

static bool holds_symbol(void *search, const dx_value *value)
{
    return is_among(search, value->type->dims) || is_among(search, value->type->contents);
}

/* Returns the first value whose shape has a run-time size of `value`, or the earlier one whose loss of rank
 * led to that. NULL for any other symbol. */
static const dx_value *origin_of_size(const dx_report *report, const dx_value *value, const dx_expr *symbol)
{
    if (!dx_expr_has_fresh_symbol(symbol))
        return NULL;
    symbol_search search = {report->ctx, symbol};
    for (size_t i = 0; i < report->runtime_sizes.count; i++) {
        const dx_runtime_size *size = &report->runtime_sizes.items[i];
        if (size->symbol == symbol && size->value && is_among(&search, size->value->type->dims))
            return first_without_rank(size->value);
    }
    /* It began as an element. */
    for (const dx_value *earlier = value; (earlier = dxi_find_source(earlier, holds_symbol, &search));)
        value = is_among(&search, earlier->type->dims) ? earlier : value;
    return value;
}

static void explain_runtime_sizes(dxi_page *page, const dx_report *report, const dx_value *value)
{
    const dx_type *type = value->type;
    dxi_map seen = {.arena = &page->scratch};
    for (size_t axis = 0; axis < type->dims.count && type->generated; axis++) {
        const dx_exprs symbols = dx_expr_symbols(page->ctx, type->dims.items[axis]);
        for (size_t i = 0; i < symbols.count; i++) {
            const dx_expr *symbol = symbols.items[i];
            const dx_value *origin =
                dxi_map_get(&seen, symbol) ? NULL : origin_of_size(report, value, symbol);
            if (origin && dxi_map_put(&seen, symbol, symbol))
                dxi_append_row(page, dxi_formula_cell(page, symbol),
                               DXI_FORMAT_CELL(page, "from %s: %s", maker_cell(page, origin),
                                               dxi_cause_cell(page, origin)),
                               NULL);
        }
    }
    dxi_write_table(page, "why a size is known only at run time");
}

static void explain_axis(dxi_page *page, const dx_value *value, size_t axis)
{
    trace t = {.ctx = page->ctx};
    follow(&t, (place){value, value->type->dims.items[axis], axis});
    for (size_t i = 0; i < t.count; i++)
        follow_ingredients(&t, &t.steps[i]);
    qsort(t.steps, t.count, sizeof(place), compare_steps);
    bool shortened = t.count > 2 * SHOWN_AT_EACH_END + 1;
    for (size_t i = 0; i < t.count; i++) {
        if (!shortened || i < SHOWN_AT_EACH_END || i >= t.count - SHOWN_AT_EACH_END)
            dxi_append_row(page, dxi_formula_cell(page, t.steps[i].size), source_cell(page, &t.steps[i]),
                           NULL);
        else if (i == SHOWN_AT_EACH_END)
            dxi_append_row(page, "...", NULL, NULL);
    }
    dxi_write_table(page, DXI_FORMAT_CELL(page, "axis %zu is %s", axis,
                                          dxi_formula_cell(page, value->type->dims.items[axis])));
}

/* Unknown shapes. */

static bool has_cases(void *state, const dx_value *value)
{
    (void)state;
    return value->type->condition;
}

static void add_loss_rows(dxi_page *page, const dx_value *value)
{
    if (!value->parent->is_inferred) {
        dxi_append_row(
            page, value->parent->never_runs ? "in a body that never runs" : "in a body that no rule infers",
            NULL, NULL);
        return;
    }
    value = first_without_rank(value);
    dxi_append_row(page, DXI_FORMAT_CELL(page, "at %s", maker_cell(page, value)), NULL, NULL);
    dxi_append_row(page, DXI_FORMAT_CELL(page, "because %s", dxi_cause_cell(page, value)), NULL, NULL);
}

/* The text. */

static void explain_value(dxi_page *page, const dx_report *report, const dx_value *value)
{
    dxi_write_gap(page);
    dxi_write_styled(page, DXI_BOLD, dxi_escaped_cell(page, value->name));
    dxi_append_format(&page->text, "  %s\n", dxi_type_cell(page, value->type));
    if (value->parent->owner)
        dxi_append_format(&page->text, "  %s\n", dxi_subgraph_cell(page, value->parent));
    for (size_t axis = 0; axis < value->type->dims.count; axis++)
        explain_axis(page, value, axis);
    explain_runtime_sizes(page, report, value);
    if (value->type->condition) {
        const dx_value *first = value;
        for (const dx_value *earlier; (earlier = dxi_find_source(first, has_cases, NULL));)
            first = earlier;
        if (first->producer)
            dxi_append_row(page, dxi_type_cell(page, first->type),
                           DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, first->producer)), NULL);
        dxi_write_table(page, "the rank follows a condition");
    }
    if (dxi_lacks_rank(value->type)) {
        add_loss_rows(page, value);
        dxi_write_table(page, "the shape is lost");
    }
}

const char *dx_report_explain(dx_report *report, const char *name, unsigned flags)
{
    dxi_page page;
    if (!dxi_open_page(&page, report, flags))
        return NULL;
    const dxi_value_list found = dxi_values_named(dx_report_graph(report), name, &page.scratch);
    for (size_t i = 0; i < found.count && i < MOST_NAMESAKES; i++)
        explain_value(&page, report, found.items[i]);
    if (found.count > MOST_NAMESAKES)
        dxi_append_format(&page.text, "\nand %zu more of that name, such as %s\n",
                          found.count - MOST_NAMESAKES,
                          dxi_escaped_cell(&page, dxi_path_of(found.items[MOST_NAMESAKES], &page.scratch)));
    return dxi_close_page(&page);
}

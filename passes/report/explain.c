/* Where each size of one value comes from. Rules do not record that, so it is read off the types: a node
 * passes a size on if an operand has the same formula, as a dim or as an element, and otherwise makes it
 * from the operands' formulas that hold its symbols. */
#include "dimexpr/suggest.h"
#include "passes/report/page.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 256, SHOWN_AT_EACH_END = 8 };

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

typedef bool size_test(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol);

static bool find_in(dx_ctx *ctx, const dx_value *operand, const place *result, size_test *test,
                    const dx_expr *symbol, bool same_axis, place *found)
{
    dx_exprs dims = dx_type_dims(dx_value_type(operand)), elements = dx_type_contents(dx_value_type(operand));
    for (size_t i = 0; i < dims.count + elements.count; i++) {
        *found = i < dims.count ? (place){operand, dims.items[i], i}
                                : (place){operand, elements.items[i - dims.count], IN_CONTENTS};
        if ((!same_axis || found->axis == result->axis) && test(ctx, found, result, symbol))
            return true;
    }
    return false;
}

/* Looks among the operands of the node that makes `result`, on the same axis first. */
static bool find_operand(dx_ctx *ctx, const place *result, size_test *test, const dx_expr *symbol,
                         place *found)
{
    const dx_node *node = result->value->producer;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < dx_node_input_count(node); i++)
            if (find_in(ctx, dx_node_input(node, i), result, test, symbol, pass == 0, found))
                return true;
    return false;
}

static bool is_same(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol)
{
    (void)ctx, (void)symbol;
    /* A window's extent can equal the size of the result by chance. */
    bool is_window = !candidate->value->producer && !candidate->value->is_input && candidate->axis >= 2 &&
                     candidate->axis != IN_CONTENTS;
    return candidate->size == result->size && !is_window;
}

static bool has_symbol(dx_exprs symbols, const dx_expr *symbol)
{
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i] == symbol)
            return true;
    return false;
}

static bool is_ingredient(dx_ctx *ctx, const place *candidate, const place *result, const dx_expr *symbol)
{
    dx_exprs part = dx_expr_symbols(ctx, candidate->size), whole = dx_expr_symbols(ctx, result->size);
    for (size_t i = 0; i < part.count; i++)
        if (!has_symbol(whole, part.items[i]))
            return false;
    return has_symbol(part, symbol);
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
        return dxi_format_cell(page, "at %s", dxi_node_cell(page, value->producer));
    return dxi_format_cell(page, "%s of %s %s",
                           step->axis == IN_CONTENTS ? "an element"
                                                     : dxi_format_cell(page, "axis %zu", step->axis),
                           value->is_input ? "input" : "constant", dxi_escaped_cell(page, value->name));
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
    dxi_write_table(page, dxi_format_cell(page, "axis %zu is %s", axis,
                                          dxi_formula_cell(page, value->type->dims.items[axis])));
}

static bool has_rank(const dx_value *value)
{
    return value->type->kind > DX_TYPE_TENSOR || value->type->dims.items;
}

static const dx_value *operand_without_rank(const dx_node *node)
{
    for (size_t i = 0; i < dx_node_input_count(node); i++)
        if (node->inputs[i] && !has_rank(node->inputs[i]))
            return node->inputs[i];
    return NULL;
}

static void explain_unknown(dxi_page *page, const dx_value *value)
{
    for (const dx_value *earlier; (earlier = operand_without_rank(value->producer));)
        value = earlier;
    const char *cause = value->opaque ? ", which has no rule" : "";
    if (value->producer)
        dxi_append_row(page, dxi_format_cell(page, "at %s%s", dxi_node_cell(page, value->producer), cause),
                       NULL, NULL);
    else
        dxi_append_row(
            page,
            dxi_format_cell(page, "at input %s, which declares none", dxi_escaped_cell(page, value->name)),
            NULL, NULL);
    dxi_write_table(page, "the shape is lost");
}

static const dx_value *find_value(dxi_page *page, const dx_graph *graph, const char *name)
{
    const char **names = DXI_NEW(&page->scratch, const char *, graph->values.count);
    if (!dxi_accept(page->ctx, name))
        return NULL;
    for (size_t i = 0; i < graph->values.count; i++) {
        names[i] = graph->values.items[i]->name;
        if (strcmp(names[i], name) == 0)
            return graph->values.items[i];
    }
    dxi_fail_unknown_name(page->ctx, "tensor", name, names, graph->values.count);
    return NULL;
}

const char *dx_report_explain(dx_report *report, const char *name, unsigned flags)
{
    dxi_page page;
    if (!dxi_open_page(&page, report, flags))
        return NULL;
    const dx_value *value = find_value(&page, dx_report_graph(report), name);
    if (value) {
        dxi_write_styled(&page, DXI_BOLD, dxi_escaped_cell(&page, name));
        dxi_append_format(&page.text, "  %s\n", dxi_type_cell(&page, value->type));
        for (size_t axis = 0; axis < value->type->dims.count; axis++)
            explain_axis(&page, value, axis);
        if (!has_rank(value))
            explain_unknown(&page, value);
    }
    return dxi_close_page(&page);
}

/* Where each size of one value comes from. Rules do not record that, so it is read off the types: a node
 * passes a size on if an operand has the same formula, as a dim or as an element, and otherwise makes it
 * from the operands' formulas that hold its symbols. The results of a node's bodies count as operands. */
#include "dimexpr/symbols.h"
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

/* Sources: the values that a value's type may come from. */

typedef bool source_test(void *state, const dx_value *source);

static const dx_value *find_among(const dx_value *const *values, size_t count, source_test *test, void *state)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && test(state, values[i]))
            return values[i];
    return NULL;
}

/* A branch or a call gives its results in the order of the outputs. A loop may have others in front. */
static const dx_value *find_result(const dx_subgraph *subgraph, size_t output, source_test *test, void *state)
{
    const dx_value *const *results = (const dx_value *const *)subgraph->outputs.items;
    if (!subgraph->is_inferred || dx_expr_kind(subgraph->condition) == DX_FALSE)
        return NULL;
    if (subgraph->iteration)
        return find_among(results, subgraph->outputs.count, test, state);
    return output < subgraph->outputs.count ? find_among(results + output, 1, test, state) : NULL;
}

/* Returns the first source that passes the test. Each was added before the value, so a walk ends. */
static const dx_value *find_source(const dx_value *value, source_test *test, void *state)
{
    const dx_node *node = value->producer;
    for (const dx_subgraph *subgraph = node ? node->last_subgraph : NULL; subgraph;
         subgraph = subgraph->previous) {
        const dx_value *result = find_result(subgraph, (size_t)(value - node->outputs), test, state);
        if (result)
            return result;
    }
    if (!node && !value->is_constant)
        node = value->parent->owner;
    return node ? find_among(node->inputs, node->input_count, test, state) : NULL;
}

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
    if (find_source(result->value, has_size, &search))
        return true;
    search.on_same_axis = false;
    return find_source(result->value, has_size, &search);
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

/* Of a value that no node makes. */
static const char *role_of(const dx_value *value)
{
    if (value->is_constant)
        return "constant";
    return value->is_input ? "input" : "argument";
}

static const char *source_cell(dxi_page *page, const place *step)
{
    const dx_value *value = step->value;
    if (value->producer)
        return DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, value->producer));
    return DXI_FORMAT_CELL(page, "%s of %s %s",
                           step->axis == IN_CONTENTS ? "an element"
                                                     : DXI_FORMAT_CELL(page, "axis %zu", step->axis),
                           role_of(value), dxi_escaped_cell(page, value->name));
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

static bool lacks_rank(void *state, const dx_value *value)
{
    (void)state;
    return dxi_lacks_rank(value->type);
}

static bool has_cases(void *state, const dx_value *value)
{
    (void)state;
    return value->type->condition;
}

static const char *loss_cell(dxi_page *page, const dx_value *value)
{
    if (!value->parent->is_inferred)
        return value->parent->never_runs ? "in a body that never runs" : "in a body that no rule infers";
    for (const dx_value *earlier; (earlier = find_source(value, lacks_rank, NULL));)
        value = earlier;
    if (value->producer)
        return DXI_FORMAT_CELL(page, "at %s%s", dxi_node_cell(page, value->producer),
                               value->opaque ? ", which has no rule" : "");
    const bool is_argument = !value->is_input && !value->is_constant;
    return DXI_FORMAT_CELL(page, "at %s %s, %s", role_of(value), dxi_escaped_cell(page, value->name),
                           is_argument ? "for which no one rank is known" : "which declares none");
}

/* The text. */

static void explain_value(dxi_page *page, const dx_value *value)
{
    dxi_write_gap(page);
    dxi_write_styled(page, DXI_BOLD, dxi_escaped_cell(page, value->name));
    dxi_append_format(&page->text, "  %s\n", dxi_type_cell(page, value->type));
    if (value->parent->owner)
        dxi_append_format(&page->text, "  %s\n", dxi_subgraph_cell(page, value->parent));
    for (size_t axis = 0; axis < value->type->dims.count; axis++)
        explain_axis(page, value, axis);
    if (value->type->condition) {
        const dx_value *first = value;
        for (const dx_value *earlier; (earlier = find_source(first, has_cases, NULL));)
            first = earlier;
        if (first->producer)
            dxi_append_row(page, dxi_type_cell(page, first->type),
                           DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, first->producer)), NULL);
        dxi_write_table(page, "the rank follows a condition");
    }
    if (lacks_rank(NULL, value)) {
        dxi_append_row(page, loss_cell(page, value), NULL, NULL);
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
        explain_value(&page, found.items[i]);
    if (found.count > MOST_NAMESAKES)
        dxi_append_format(&page.text, "\nand %zu more of that name, such as %s\n",
                          found.count - MOST_NAMESAKES,
                          dxi_escaped_cell(&page, dxi_path_of(found.items[MOST_NAMESAKES], &page.scratch)));
    return dxi_close_page(&page);
}

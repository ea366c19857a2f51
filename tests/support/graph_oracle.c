#include "tests/support/graph_oracle.h"

#include "dimexpr/expr_internal.h"
#include "infer/graph/graph_internal.h"
#include "tests/support/graph_text.h"

#include <string.h>

/* Rules trust that what is made from sizes stays below this, so larger points show nothing. */
enum { TRUSTED = 1 << 24, POINTS = 6 };

typedef struct check {
    dx_ctx *ctx;
    dx_graph *symbolic, *concrete;
    const dx_type **unfinished; /* Each value's type before the graph was finished, by its id. */
    const dx_value **twins;     /* Each value's counterpart in the concrete graph, by its id. */
    const dx_expr *const *symbols;
    const dx_expr *sizes[RANDOM_GRAPH_SYMBOLS];
    bool is_too_large;
    graph_tally *tally;
    dxi_buffer fault;
} check;

static bool is_fresh(const dx_expr *formula)
{
    return formula->flags & DXI_GENERATED;
}

static bool has_fresh_formula(dx_exprs formulas)
{
    for (size_t i = 0; i < formulas.count; i++)
        if (is_fresh(formulas.items[i]))
            return true;
    return false;
}

/* Returns NULL where the formula is undefined. */
static const dx_expr *value_of(check *c, const dx_expr *formula)
{
    const dx_expr *value = dx_evaluate(c->ctx, formula, c->symbols, c->sizes, RANDOM_GRAPH_SYMBOLS);
    int64_t number = 0;
    if (dxi_forgive(c->ctx, DX_ERR_DOMAIN) || !value)
        return NULL;
    if (formula->flags & DXI_SYMBOLIC && value->kind == DX_INTEGER &&
        (!dx_expr_int64(value, &number) || number >= TRUSTED || number <= -TRUSTED))
        c->is_too_large = true;
    return dx_simplify(c->ctx, value);
}

static bool holds(check *c, const dx_expr *condition)
{
    return dx_expr_kind(value_of(c, condition)) == DX_TRUE;
}

/* Building the concrete graph. */

static const dx_expr **values_of(check *c, dx_exprs formulas)
{
    const dx_expr **values = DXI_NEW(&c->ctx->arena, const dx_expr *, formulas.count + 1);
    for (size_t i = 0; values && i < formulas.count; i++) {
        values[i] = value_of(c, formulas.items[i]);
        if (!values[i])
            return NULL;
    }
    return values;
}

/* Returns false if the input has no shape or contents here, since an earlier node cannot run. */
static bool copy_input(check *c, const dx_value *input)
{
    dx_type draft = *c->unfinished[input->id];
    const bool has_contents = draft.contents.count && !is_fresh(draft.contents.items[0]);
    const bool has_rank = draft.dims.items && !has_fresh_formula(draft.dims);
    draft.dims = has_rank ? (dx_exprs){values_of(c, draft.dims), draft.dims.count} : (dx_exprs){0};
    draft.contents =
        has_contents ? (dx_exprs){values_of(c, draft.contents), draft.contents.count} : (dx_exprs){0};
    if ((has_rank && !draft.dims.items) || (has_contents && !draft.contents.items))
        return false;
    for (size_t axis = 0; axis < draft.dims.count; axis++)
        if (draft.dims.items[axis]->integer.small < 0)
            return false;
    c->twins[input->id] = dx_graph_add_input(c->concrete, input->name, dxi_intern_type(c->ctx, &draft));
    return true;
}

static bool copy_node(check *c, const dx_node *node)
{
    const dx_value **inputs = DXI_NEW_ZEROED(&c->ctx->arena, const dx_value *, node->input_count);
    for (size_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->inputs[i] ? c->twins[node->inputs[i]->id] : NULL;
    dx_node *copy = dx_node_new(c->concrete, node->op, inputs, node->input_count);
    if (!copy)
        return false;
    copy->version = node->version;
    copy->attrs = node->attrs;
    if (dx_node_infer(copy, NULL, node->output_count) != DX_OK)
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        c->twins[node->outputs[i].id] = dx_node_output(copy, i);
    return true;
}

/* Returns the first value that cannot be made, or NULL. */
static const dx_value *copy_graph(check *c)
{
    for (size_t i = 0; i < dx_graph_value_count(c->symbolic); i++) {
        const dx_value *value = dx_graph_value(c->symbolic, i);
        if (!c->twins[value->id] && !(value->producer ? copy_node(c, value->producer) : copy_input(c, value)))
            return value;
    }
    return NULL;
}

/* Where the two inferences may differ. */

static bool is_vague(const dx_type *type)
{
    return !type->dims.items || has_fresh_formula(type->dims) || has_fresh_formula(type->contents) ||
           (type->extremes.min && (is_fresh(type->extremes.min) || is_fresh(type->extremes.max)));
}

static bool requires_of_contents(const dx_graph *graph, const dx_node *node)
{
    for (size_t i = 0; i < graph->premises.count; i++)
        if (graph->premises.items[i].node == node && is_fresh(graph->premises.items[i].condition))
            return true;
    return false;
}

/* A later node may refine a value's type, under facts that earlier rules did not have. */
static const dx_type *first_type(const check *c, const dx_value *value)
{
    for (size_t i = 0; i < c->symbolic->refinements.count; i++)
        if (c->symbolic->refinements.items[i].value == value)
            return c->symbolic->refinements.items[i].type;
    return c->unfinished[value->id];
}

/* Axes, and the length of index tuples, are checked only where they are constant. */
static bool lacks_constant(const check *c, const dx_node *node)
{
    const dx_value *second = node->input_count > 1 ? node->inputs[1] : NULL;
    if (!second)
        return false;
    if (strcmp(node->op, "ScatterND") == 0) {
        const dx_exprs dims = first_type(c, second)->dims;
        return dims.count && dims.items[dims.count - 1]->kind != DX_INTEGER;
    }
    return c->unfinished[second->id]->symbolic &&
           (strncmp(node->op, "Reduce", 6) == 0 || strncmp(node->op, "Cum", 3) == 0 ||
            strcmp(node->op, "Squeeze") == 0);
}

/* Returns whether sizes alone let the rule know more of the node's operands than formulas did. */
static bool knows_more(const check *c, const dx_node *node)
{
    if (requires_of_contents(c->symbolic, node) || lacks_constant(c, node))
        return true;
    const bool needs_only_extremes = strcmp(node->op, "Gather") == 0 || strstr(node->op, "Elements");
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i])
            continue;
        const dx_type *general = c->unfinished[node->inputs[i]->id],
                      *exact = c->twins[node->inputs[i]->id]->type;
        const bool is_tracked = general->contents.items || (needs_only_extremes && general->extremes.min);
        if (is_vague(general) || is_vague(first_type(c, node->inputs[i])) ||
            (!is_tracked && i > 0 && (exact->contents.count || exact->extremes.min)))
            return true;
    }
    return dx_graph_diagnostic_count(c->symbolic) == 0 && is_vague(c->unfinished[node->outputs[0].id]);
}

/* A Reshape may require that a target is positive, though the model would run with 0 or -1. */
static bool is_reshape_exception(const check *c, const dx_node *node)
{
    if (strcmp(node->op, "Reshape") != 0 || dx_node_float(node, "allowzero", 0) != 0)
        return false;
    const dx_exprs general = c->unfinished[node->inputs[1]->id]->contents;
    const dx_exprs exact = c->twins[node->inputs[1]->id]->type->contents;
    for (size_t i = 0; i < general.count && i < exact.count; i++)
        if (general.items[i]->kind != DX_INTEGER && exact.items[i]->kind == DX_INTEGER &&
            exact.items[i]->integer.small <= 0)
            return true;
    return false;
}

static bool meets_exception(const check *c)
{
    for (size_t i = 0; i < dx_graph_node_count(c->symbolic); i++) {
        const dx_node *node = dx_graph_node(c->symbolic, i);
        if (is_reshape_exception(c, node))
            return true;
    }
    return false;
}

static bool has_vague_value(const dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_value_count(graph); i++) {
        const dx_type *type = dx_graph_value(graph, i)->type;
        if (is_vague(type))
            return true;
    }
    return false;
}

/* Comparing. */

static void compare_formula(check *c, const dx_value *value, const dx_expr *general, const dx_expr *exact)
{
    if (!general || !exact || is_fresh(general) || is_fresh(exact))
        return;
    const dx_expr *got = value_of(c, general);
    c->tally->formulas += (general->flags & DXI_SYMBOLIC) != 0;
    if (got != dx_simplify(c->ctx, exact) && !c->fault.length)
        dxi_append_format(&c->fault, "value %u has %s, which is %s, in place of %s", value->id,
                          dx_print(c->ctx, general), got ? dx_print(c->ctx, got) : "undefined",
                          dx_print(c->ctx, exact));
}

static void compare_values(check *c, const dx_value *value, const dx_type *general, const dx_type *exact)
{
    dx_ctx *ctx = c->ctx;
    for (size_t i = 0; i < general->contents.count && i < exact->contents.count; i++)
        compare_formula(c, value, general->contents.items[i], exact->contents.items[i]);
    int64_t count = 0;
    if (!dxi_constant_count(exact->dims, &count) || count == 0)
        return;
    const dxi_extremes extremes = dxi_type_extremes(ctx, exact);
    compare_formula(c, value, general->extremes.min, extremes.min);
    compare_formula(c, value, general->extremes.max, extremes.max);
    for (size_t i = 1; i < exact->contents.count && general->extremes.step != 0; i++)
        compare_formula(c, value, dx_integer(ctx, general->extremes.step),
                        dx_sub(ctx, exact->contents.items[i], exact->contents.items[i - 1]));
}

static void compare_types(check *c, const dx_value *value)
{
    const dx_type *general = value->type, *exact = c->twins[value->id]->type;
    if (!general->dims.items || !exact->dims.items || c->fault.length)
        return;
    if (general->dtype != exact->dtype || general->dims.count != exact->dims.count) {
        dxi_append_format(&c->fault, "value %u is %s", value->id, dx_type_print(c->ctx, exact));
        return;
    }
    for (size_t axis = 0; axis < general->dims.count; axis++)
        compare_formula(c, value, general->dims.items[axis], exact->dims.items[axis]);
    compare_values(c, value, general, exact);
}

static bool is_admitted(check *c)
{
    for (size_t i = 0; i < dx_graph_diagnostic_count(c->symbolic); i++)
        if (dx_graph_diagnostic(c->symbolic, i)->severity == DX_SEVERITY_ERROR)
            return false;
    for (size_t i = 0; i < dx_graph_requirement_count(c->symbolic); i++) {
        const dx_expr *condition = dx_graph_requirement(c->symbolic, i)->condition;
        if (!is_fresh(condition) && !holds(c, condition))
            return false;
    }
    return true;
}

/* Evaluates every formula, so that a point is known to be too large even if the graph cannot run. */
static void measure_point(check *c)
{
    for (size_t i = 0; i < dx_graph_value_count(c->symbolic); i++) {
        const dx_type *type = c->unfinished[dx_graph_value(c->symbolic, i)->id];
        if (!is_vague(type)) {
            values_of(c, type->dims);
            values_of(c, type->contents);
        }
    }
}

static void check_point(check *c)
{
    c->is_too_large = false;
    c->concrete = dx_graph_new(c->ctx);
    memset((void *)c->twins, 0, c->symbolic->value_ids * sizeof(const dx_value *));
    measure_point(c);
    const bool admitted = is_admitted(c);
    const dx_value *failed = copy_graph(c);
    if (!dxi_ok(c->ctx))
        return;
    c->tally->runs += !failed;
    c->tally->refusals += failed != NULL;
    if (admitted && failed && !(failed->producer && knows_more(c, failed->producer))) {
        const dx_diagnostic *error = dx_graph_diagnostic(c->concrete, 0);
        dxi_append_format(&c->fault, "the requirements hold, yet value %u fails: %s", failed->id,
                          error ? error->message : "it is undefined");
    }
    if (!admitted && !failed && !meets_exception(c) && !has_vague_value(c->concrete))
        dxi_append(&c->fault, "the graph runs, yet it is refused");
    for (size_t i = 0; i < dx_graph_value_count(c->symbolic) && admitted && !failed; i++)
        compare_types(c, dx_graph_value(c->symbolic, i));
    if (c->is_too_large)
        c->fault = (dxi_buffer){.arena = c->fault.arena};
    dx_graph_free(c->concrete);
}

/* Describing a fault. */

static void describe_attribute(dxi_buffer *out, const dx_node *node, const dxi_attr *attr)
{
    dxi_append_format(out, " %s=%s", attr->name,
                      attr->kind == DX_ATTR_STRING ? (const char *)attr->data : "");
    const dx_ints numbers = dx_node_ints(node, attr->name);
    for (size_t i = 0; i < numbers.count; i++)
        dxi_append_format(out, "%s%lld", i ? "," : "", (long long)numbers.items[i]);
}

static void describe_graph(check *c)
{
    dxi_buffer *out = &c->fault;
    for (size_t i = 0; i < RANDOM_GRAPH_SYMBOLS; i++)
        dxi_append_format(out, "%s%s=%s", i ? ", " : "\nat ", dx_expr_name(c->symbols[i]),
                          dx_print(c->ctx, c->sizes[i]));
    for (size_t i = 0; i < dx_graph_value_count(c->symbolic); i++) {
        const dx_value *value = dx_graph_value(c->symbolic, i);
        const dx_node *node = value->producer;
        dxi_append_format(out, "\n%3u: %s", value->id, type_text(c->ctx, c->unfinished[value->id]));
        dxi_append_format(out, "%s%s", node ? " from " : "", node ? node->op : "");
        for (size_t input = 0; node && input < node->input_count; input++)
            dxi_append_format(out, " %d", node->inputs[input] ? (int)node->inputs[input]->id : -1);
        for (const dxi_attr *attr = node ? node->attrs : NULL; attr; attr = attr->next)
            describe_attribute(out, node, attr);
    }
    const dx_diagnostic *error = dx_graph_diagnostic(c->symbolic, 0);
    dxi_append_format(out, "\nrequires: %s\nerror: %s", requirements_text(c->symbolic),
                      error ? error->message : "none");
}

/* Small sizes meet the edge cases. Most points are sought among those that the requirements admit. */
static void choose_point(check *c, choices *source, size_t point)
{
    choices spread = choices_from_seed(choose(source, 256) * POINTS + point);
    for (size_t tries = point < 2 ? 1 : 12; tries > 0; tries--) {
        for (size_t i = 0; i < RANDOM_GRAPH_SYMBOLS; i++)
            c->sizes[i] = dx_integer(c->ctx, choose_between(&spread, 0, (point + tries) % 2 ? 3 : 12));
        if (is_admitted(c))
            return;
    }
}

static void check_graph(check *c, choices *source)
{
    const size_t count = c->symbolic->value_ids;
    c->unfinished = DXI_NEW_ZEROED(&c->ctx->arena, const dx_type *, count);
    c->twins = DXI_NEW_ZEROED(&c->ctx->arena, const dx_value *, count);
    if (!dxi_ok(c->ctx))
        return;
    for (size_t i = 0; i < dx_graph_value_count(c->symbolic); i++)
        c->unfinished[dx_graph_value(c->symbolic, i)->id] = dx_graph_value(c->symbolic, i)->type;
    c->symbols = dx_graph_input(c->symbolic, 0)->type->dims.items;
    dx_graph_finish(c->symbolic);
    for (size_t point = 0; point < POINTS && dxi_ok(c->ctx) && !c->fault.length; point++) {
        choose_point(c, source, point);
        check_point(c);
    }
    if (c->fault.length)
        describe_graph(c);
}

const char *check_random_graph(dx_ctx *ctx, choices *source, recipes custom, graph_tally *tally)
{
    check c = {ctx, random_graph(ctx, source, custom), .tally = tally, .fault = {.arena = &ctx->arena}};
    if (c.symbolic)
        check_graph(&c, source);
    /* A limit is a fair answer to an extreme graph. */
    if (dx_ctx_status(ctx) != DX_OK)
        return dx_ctx_status(ctx) == DX_ERR_LIMIT ? NULL : dx_ctx_message(ctx);
    return c.fault.length ? dxi_buffer_text(&c.fault) : NULL;
}

#include "tests/support/graph_text.h"

#include "dimexpr/context_internal.h"
#include "infer/type/type_internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef DXI_LIST(const char *) pieces;

static char *trimmed(dx_ctx *ctx, const char *from, const char *to)
{
    while (from < to && *from == ' ')
        from++;
    while (from < to && to[-1] == ' ')
        to--;
    return dxi_copy_text(&ctx->arena, from, (size_t)(to - from));
}

/* Returns the first `mark` outside brackets and quotes, or the end of the text. */
static const char *find_outside(const char *text, char mark)
{
    bool quoted = false;
    for (int depth = 0; *text && (*text != mark || depth || quoted); text++) {
        quoted ^= *text == '\'';
        depth += quoted ? 0 : (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
    }
    return text;
}

static pieces split(dx_ctx *ctx, const char *text, char mark)
{
    pieces list = {0};
    while (text && *text && dxi_ok(ctx)) {
        const char *end = find_outside(text, mark);
        const char *piece = trimmed(ctx, text, end);
        if (piece)
            DXI_PUSH(&ctx->arena, list, piece);
        text = *end ? end + 1 : end;
    }
    return list;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns what stands between the prefix and the last character. */
static const char *inside(dx_ctx *ctx, const char *text, size_t prefix)
{
    return trimmed(ctx, text + prefix, text + strlen(text) - 1);
}

static const dx_expr **formulas_of(dx_ctx *ctx, pieces texts)
{
    const dx_expr **formulas = DXI_NEW(&ctx->arena, const dx_expr *, texts.count + 1);
    for (size_t i = 0; formulas && i < texts.count; i++)
        formulas[i] = dx_simplify(ctx, dx_parse(ctx, texts.items[i]));
    return formulas;
}

static const dx_type *container_from_text(dx_ctx *ctx, const char *text)
{
    const bool by_item = *text == '{';
    const pieces parts = split(ctx, inside(ctx, text, strcspn(text, "({") + 1), by_item ? '|' : ',');
    const dx_type **types = DXI_NEW_ZEROED(&ctx->arena, const dx_type *, parts.count + 1);
    if (!types)
        return NULL;
    for (size_t i = 0; i < parts.count && (by_item || !i); i++)
        types[i] = type_from_text(ctx, parts.items[i]);
    if (by_item)
        return dx_list_type(ctx, types, parts.count);
    const dx_expr *length = parts.count > 1 ? dx_parse(ctx, parts.items[1]) : NULL;
    return (*text == 'l' ? dx_uniform_list_type : dx_optional_type)(ctx, types[0], length);
}

const dx_type *type_from_text(dx_ctx *ctx, const char *text)
{
    if (!dxi_accept(ctx, text))
        return NULL;
    if (strcmp(text, "unknown") == 0)
        return dx_unknown_type(ctx);
    if (*text == '{' || starts_with(text, "list(") || starts_with(text, "optional("))
        return container_from_text(ctx, text);
    const char *equals = find_outside(text, '=');
    const dx_type *tensor = dx_type_parse(ctx, trimmed(ctx, text, equals));
    if (!*equals)
        return tensor;
    const pieces elements = split(ctx, equals + 1, ',');
    return dx_type_with_contents(ctx, tensor, formulas_of(ctx, elements), elements.count);
}

static void append_type(dxi_buffer *text, const dx_type *type)
{
    dx_ctx *ctx = text->arena->ctx;
    dxi_append(text, dx_type_print(ctx, type));
    const dx_exprs contents = dx_type_contents(type);
    for (size_t i = 0; i < contents.count; i++) {
        dxi_append(text, i ? "," : "=");
        dxi_append(text, dx_print(ctx, contents.items[i]));
    }
}

const char *type_text(dx_ctx *ctx, const dx_type *type)
{
    dxi_buffer text = {.arena = &ctx->arena};
    append_type(&text, type);
    return dxi_buffer_text(&text);
}

static bool consists_of(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

static void set_list(dx_ctx *ctx, dx_node *node, const char *name, const char *list)
{
    const pieces items = split(ctx, list, ',');
    int64_t *integers = DXI_NEW(&ctx->arena, int64_t, items.count + 1);
    double *reals = DXI_NEW(&ctx->arena, double, items.count + 1);
    if (!list || !integers || !reals)
        return;
    for (size_t i = 0; i < items.count; i++) {
        integers[i] = strtoll(items.items[i], NULL, 10);
        reals[i] = strtod(items.items[i], NULL);
        if (*list == '\'')
            items.items[i] = inside(ctx, items.items[i], 1);
    }
    if (*list == '\'')
        dx_node_set_strings(node, name, items.items, items.count);
    else if (consists_of(list, "-0123456789, "))
        dx_node_set_ints(node, name, integers, items.count);
    else if (strchr(list, '.'))
        dx_node_set_floats(node, name, reals, items.count);
    else
        dx_node_set_exprs(node, name, formulas_of(ctx, items), items.count);
}

static void set_attribute(dx_ctx *ctx, dx_node *node, const char *name, const char *value)
{
    if (*value == '[')
        set_list(ctx, node, name, inside(ctx, value, 1));
    else if (*value == '\'')
        dx_node_set_string(node, name, inside(ctx, value, 1));
    else if (consists_of(value, "-0123456789"))
        dx_node_set_int(node, name, strtoll(value, NULL, 10));
    else if (consists_of(value, "-+0123456789.e"))
        dx_node_set_float(node, name, strtod(value, NULL));
    else
        dx_node_set_type(node, name, type_from_text(ctx, value));
}

#define FOLLOWS_ONNXRUNTIME "runtime=onnxruntime"

dx_node *node_from_text(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count,
                        const char *attributes)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (!dxi_ok(ctx))
        return NULL;
    if (attributes && strstr(attributes, FOLLOWS_ONNXRUNTIME))
        dx_graph_set_runtime(graph, DX_RUNTIME_ONNXRUNTIME);
    dx_node *node = dx_node_new(graph, trimmed(ctx, op, op + strcspn(op, "@*")), inputs, count);
    const char *version = strchr(op, '@');
    if (version)
        dx_node_set_version(node, strtoll(version + 1, NULL, 10));
    const pieces settings = split(ctx, attributes, ';');
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i], *equals = strchr(setting, '=');
        if (!dxi_accept(ctx, equals) || !equals)
            break;
        if (starts_with(setting, "assume="))
            dx_graph_assume(graph, dx_parse(ctx, equals + 1));
        else if (strcmp(setting, FOLLOWS_ONNXRUNTIME) != 0)
            set_attribute(ctx, node, trimmed(ctx, setting, equals), equals + 1);
    }
    return node;
}

const dx_value *add_node(dx_graph *graph, const char *name, const char *op, const char *attributes,
                         const dx_value *const *inputs)
{
    size_t count = 0;
    while (inputs[count])
        count++;
    dx_node *node = node_from_text(graph, op, inputs, count, attributes);
    dx_node_set_name(node, name);
    dx_node_infer(node, &name, 1);
    return dx_node_output(node, 0);
}

const dx_value *add_input(dx_graph *graph, const char *name, const char *type)
{
    return dx_graph_add_input(graph, name, type_from_text(dx_graph_ctx(graph), type));
}

const char *requirements_text(const dx_graph *graph)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    dxi_buffer text = {.arena = &ctx->arena};
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++) {
        dxi_append(&text, i ? "; " : "");
        dxi_append(&text, dx_print(ctx, dx_graph_requirement(graph, i)->condition));
    }
    return dxi_buffer_text(&text);
}

static const char *first_message(const dx_graph *graph, dx_severity severity)
{
    for (size_t i = 0; i < dx_graph_diagnostic_count(graph); i++)
        if (dx_graph_diagnostic(graph, i)->severity == severity)
            return dx_graph_diagnostic(graph, i)->message;
    return NULL;
}

static const char *failure_text(dx_ctx *ctx)
{
    char message[DXI_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", dx_ctx_message(ctx));
    dx_ctx_clear(ctx);
    dxi_buffer text = {.arena = &ctx->arena};
    dxi_append_format(&text, "failure: %s", message);
    return dxi_buffer_text(&text);
}

const char *outcome_text(dx_graph *graph, const dx_node *node)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (dx_graph_finish(graph) != DX_OK)
        return failure_text(ctx);
    dxi_buffer text = {.arena = &ctx->arena};
    if (first_message(graph, DX_SEVERITY_ERROR)) {
        dxi_append_format(&text, "error: %s", first_message(graph, DX_SEVERITY_ERROR));
        return dxi_buffer_text(&text);
    }
    for (size_t i = 0; i < dx_node_output_count(node); i++) {
        dxi_append(&text, i ? "; " : "");
        append_type(&text, dx_value_type(dx_node_output(node, i)));
    }
    if (dx_graph_requirement_count(graph))
        dxi_append_format(&text, " if %s", requirements_text(graph));
    if (first_message(graph, DX_SEVERITY_WARNING))
        dxi_append_format(&text, " warning: %s", first_message(graph, DX_SEVERITY_WARNING));
    return dxi_buffer_text(&text);
}

const dx_node *add_operator(dx_graph *graph, const char *op, const char *inputs, const char *attributes)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    const pieces types = split(ctx, inputs, ';');
    const dx_value **values = DXI_NEW_ZEROED(&ctx->arena, const dx_value *, types.count + 1);
    if (!values)
        return NULL;
    for (size_t i = 0; i < types.count; i++)
        if (strcmp(types.items[i], "_") != 0)
            values[i] = add_input(graph, NULL, types.items[i]);
    dx_node *node = node_from_text(graph, op, values, types.count, attributes);
    const char *outputs = strchr(op, '*');
    dx_node_infer(node, NULL, outputs ? strtoul(outputs + 1, NULL, 10) : 1);
    return node;
}

const char *run_operator(dx_ctx *ctx, const char *op, const char *inputs, const char *attributes)
{
    dx_graph *graph = dx_graph_new(ctx);
    if (!graph)
        return failure_text(ctx);
    const char *outcome = outcome_text(graph, add_operator(graph, op, inputs, attributes));
    dx_graph_free(graph);
    return outcome;
}

size_t count_wrong_cases(const operator_case *cases, size_t count)
{
    size_t wrong = 0;
    for (const operator_case *c = cases; c < cases + count; c++) {
        dx_ctx *ctx = dx_ctx_new();
        const char *got = run_operator(ctx, c->op, c->inputs, c->attributes);
        const bool is_prefix = strstr(c->want, "error:") || strstr(c->want, "warning:");
        if (is_prefix ? !starts_with(got, c->want) : strcmp(got, c->want) != 0) {
            fprintf(stderr, "%s(%s) %s\n    want %s\n    got  %s\n", c->op, c->inputs ? c->inputs : "",
                    c->attributes ? c->attributes : "", c->want, got);
            wrong++;
        }
        dx_ctx_free(ctx);
    }
    return wrong;
}

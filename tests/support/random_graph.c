#include "tests/support/random_graph.h"

#include "dimexpr/expr_internal.h"
#include "infer/type/type_internal.h"
#include "tests/support/graph_text.h"

#include <dimexpr/rule.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 12, MOST_OPERANDS = 10, LONGEST_SIZE = 12 };

typedef struct maker {
    dx_ctx *ctx;
    choices *source;
    dx_graph *graph;
    const dx_value *first; /* The first operand of the node being made. */
} maker;

static size_t below(maker *m, size_t count)
{
    return choose(m->source, count);
}

static const dx_expr *borrowed_size(const dx_value *value, size_t axis)
{
    const dx_exprs dims = dx_type_dims(dx_value_type(value));
    const dx_expr *size = axis < dims.count ? dims.items[axis] : NULL;
    return size && !(size->flags & DXI_GENERATED) && size->size <= LONGEST_SIZE ? size : NULL;
}

static const dx_expr *some_size(maker *m)
{
    dx_ctx *ctx = m->ctx;
    const dx_value *symbols = dx_graph_input(m->graph, 0);
    const dx_expr *symbol = borrowed_size(symbols, below(m, RANDOM_GRAPH_SYMBOLS));
    switch (below(m, 8)) {
    case 0:
    case 1:
        return dx_integer(ctx, (int64_t)((below(m, 5) + 1) % 5));
    case 2:
        return dx_add(ctx, symbol, dx_integer(ctx, (int64_t)below(m, 4)));
    case 3:
        return dx_mul(ctx, symbol, dx_integer(ctx, 2 + (int64_t)below(m, 3)));
    case 4: {
        const dx_value *value = dx_graph_value(m->graph, below(m, dx_graph_value_count(m->graph)));
        const dx_expr *size = borrowed_size(value, below(m, 3));
        return size ? size : symbol;
    }
    default:
        return symbol;
    }
}

static const dx_expr *some_integer(maker *m)
{
    const dx_expr *size = some_size(m);
    switch (below(m, 6)) {
    case 0:
        return dx_neg(m->ctx, size);
    case 1:
        return dx_sub(m->ctx, size, some_size(m));
    case 2:
        return dx_integer(m->ctx, (int64_t)below(m, 9) - 4);
    default:
        return size;
    }
}

static int64_t some_number(maker *m, int64_t least, int64_t most)
{
    static const int64_t extremes[] = {INT64_MIN,        INT64_MAX, INT32_MIN, INT32_MAX,
                                       INT64_C(1) << 60, -1,        0,         65};
    if (one_in(m->source, 64))
        return CHOOSE_FROM(m->source, extremes);
    return choose_between(m->source, least, most);
}

/* Returns the `|` or `}` that ends the alternative at `text`. */
static const char *end_of_alternative(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || !strchr("|}", *text)); text++)
        depth += (*text == '{') - (*text == '}');
    return text;
}

static void expand(maker *m, dxi_buffer *out, const char *text, const char *end);

/* `text` follows an opening brace. Returns the closing one. */
static const char *expand_braces(maker *m, dxi_buffer *out, const char *text)
{
    char *rest = NULL;
    const int64_t least = strtoll(text, &rest, 10);
    if (strncmp(rest, "..", 2) == 0) {
        dxi_append_format(out, "%" PRId64, some_number(m, least, strtoll(rest + 2, &rest, 10)));
        return rest;
    }
    size_t count = 1;
    const char *close = end_of_alternative(text);
    for (; *close == '|'; count++)
        close = end_of_alternative(close + 1);
    for (size_t skipped = below(m, count); skipped > 0; skipped--)
        text = end_of_alternative(text) + 1;
    expand(m, out, text, end_of_alternative(text));
    return close;
}

static void expand(maker *m, dxi_buffer *out, const char *text, const char *end)
{
    for (; text < end; text++) {
        if (*text == '{') {
            text = expand_braces(m, out, text + 1);
        } else if (*text == '#') {
            dxi_append(out, dx_print(m->ctx, some_integer(m)));
        } else if (*text == '$') {
            const bool numbered = text[1] >= '0' && text[1] <= '9';
            const dx_expr *size = numbered ? borrowed_size(m->first, (size_t)(*++text - '0')) : NULL;
            dxi_append_format(out, "(%s)", dx_print(m->ctx, size ? size : some_size(m)));
        } else {
            dxi_append_bytes(out, text, 1);
        }
    }
}

static const char *expanded(maker *m, const char *text, size_t length)
{
    dxi_buffer out = {.arena = &m->ctx->arena};
    expand(m, &out, text, text + length);
    return dxi_buffer_text(&out);
}

static const dx_value *new_input(maker *m, const dx_type *type)
{
    dxi_buffer name = {.arena = &m->ctx->arena};
    dxi_append_format(&name, "v%zu", dx_graph_value_count(m->graph));
    return dx_graph_add_input(m->graph, dxi_buffer_text(&name), type);
}

/* `wanted` follows the `@`. Newer values are likelier, so that chains grow long. */
static const dx_value *existing_value(maker *m, const char *wanted)
{
    const size_t length = strcspn(wanted, "/");
    const bool has_rank = wanted[length] == '/';
    const size_t rank = has_rank ? strtoul(wanted + length + 1, NULL, 10) : 1 + below(m, 3);
    const dx_dtype dtype = strncmp(wanted, "same", length) == 0 ? dx_type_dtype(dx_value_type(m->first))
                                                                : dxi_dtype_named(wanted, length);
    for (size_t i = dx_graph_value_count(m->graph); i-- > 1;) {
        const dx_value *value = dx_graph_value(m->graph, i);
        const dx_type *type = dx_value_type(value);
        if (type->dims.items && (!dtype || type->dtype == dtype) && (!has_rank || type->dims.count == rank) &&
            below(m, dx_value_producer(value) ? 4 : 2) != 1)
            return value;
    }
    dx_shape shape = {0};
    for (size_t axis = 0; axis < rank; axis++)
        dx_shape_append(m->ctx, &shape, some_size(m));
    return new_input(m, dx_tensor_type(m->ctx, dtype ? dtype : DX_FLOAT32, &shape));
}

static const dx_value *make_operand(maker *m, const char *text)
{
    text += strspn(text, " ");
    if (*text == '_')
        return NULL;
    if (one_in(m->source, 100))
        return new_input(m, type_from_text(m->ctx, below(m, 2) ? "float32" : "int64"));
    return *text == '@' ? existing_value(m, text + 1) : new_input(m, type_from_text(m->ctx, text));
}

static dx_status add_recipe(maker *m, const recipe *how)
{
    const dx_value *operands[MOST_OPERANDS];
    size_t count = 0;
    m->first = NULL;
    for (const char *text = how->operands; *text && count < MOST_OPERANDS; count++) {
        const size_t length = strcspn(text, ";");
        operands[count] = make_operand(m, expanded(m, text, length));
        m->first = operands[0];
        text += length + (text[length] == ';');
    }
    const char *op = expanded(m, how->op, strlen(how->op)), *star = strchr(op, '*');
    const char *attributes = how->attributes ? expanded(m, how->attributes, strlen(how->attributes)) : "";
    const char *name = star ? dxi_copy_text(&m->ctx->arena, op, (size_t)(star - op)) : op;
    if (!dxi_ok(m->ctx))
        return dx_ctx_status(m->ctx);
    dx_node *node = node_from_text(m->graph, name, operands, count, *attributes ? attributes : NULL);
    return dx_node_infer(node, NULL, star ? strtoul(star + 1, NULL, 10) : 1);
}

/* Now and then an operator gets another's operands and attributes, which it must refuse or take. */
static recipe some_recipe(maker *m, recipes custom)
{
    const recipes table = custom.count && below(m, 2) ? custom : builtin_recipes;
    recipe how = table.items[below(m, table.count)];
    const char *stranger = one_in(m->source, 6) ? dx_builtin_operator(below(m, 400), NULL, NULL) : NULL;
    if (stranger)
        how.op = stranger;
    return how;
}

dx_graph *random_graph(dx_ctx *ctx, choices *source, recipes custom)
{
    maker m = {ctx, source, dx_graph_new(ctx)};
    add_input(m.graph, "sizes", "float32[a, b, c]");
    for (size_t left = 1 + below(&m, MOST_NODES); left > 0 && dxi_ok(ctx); left--) {
        const recipe how = some_recipe(&m, custom);
        dx_graph_try(m.graph);
        const bool is_sound = add_recipe(&m, &how) == DX_OK;
        if (is_sound || (left == 1 && one_in(source, 3)) || !dxi_ok(ctx))
            dx_graph_commit(m.graph);
        else
            dx_graph_rollback(m.graph);
    }
    return dxi_ok(ctx) ? m.graph : NULL;
}

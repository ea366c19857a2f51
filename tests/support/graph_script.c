#include "tests/support/graph_script.h"

#include "dimexpr/context_internal.h"

#include <string.h>

enum { MOST_WORDS = 16, MOST_BODIES = 2 };

typedef struct binding {
    const char *name;
    const dx_value *value;
    const struct binding *outer;
} binding;

typedef struct words {
    const char *items[MOST_WORDS];
    size_t count;
} words;

typedef struct block {
    const char *const *lines;
    words arguments, results; /* The first argument is the body's name. */
    const binding *scope;
} block;

static words words_of(dx_ctx *ctx, const char *from, const char *to)
{
    words list = {0};
    for (from += strspn(from, " "); from < to && list.count < MOST_WORDS; from += strspn(from, " ")) {
        const size_t length = strcspn(from, " :()");
        const char *word = dxi_copy_text(&ctx->arena, from, length);
        list.items[list.count++] = word ? word : "";
        from += length;
    }
    return list;
}

static void bind(dx_ctx *ctx, const binding **scope, const char *name, const dx_value *value)
{
    const binding *inner = dxi_copy(&ctx->arena, &(binding){name, value, *scope}, 1, sizeof *inner);
    if (inner)
        *scope = inner;
}

static void look_up(const binding *scope, const words *names, const dx_value **values)
{
    for (size_t i = 0; i < names->count; i++) {
        const binding *found = scope;
        while (found && strcmp(found->name, names->items[i]) != 0)
            found = found->outer;
        values[i] = found ? found->value : NULL;
    }
}

static const char *unindented(const char *line)
{
    return line ? line + strspn(line, " ") : "}";
}

static const char *const *past_block(const char *const *line)
{
    size_t depth = 0;
    do {
        depth += (size_t)(*unindented(*line) == '{') - (size_t)(*unindented(*line) == '}');
    } while (*line++ && depth);
    return line;
}

static const dx_node *add_lines(dx_graph *graph, const char *const *lines, const binding **scope);

static void add_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                     const dx_value **results)
{
    const block *body = payload;
    const binding *scope = body->scope;
    for (size_t i = 1; i < body->arguments.count; i++)
        bind(dx_graph_ctx(graph), &scope, body->arguments.items[i], arguments[i - 1]);
    add_lines(graph, body->lines, &scope);
    look_up(scope, &body->results, results);
}

/* Adds the node at `*line`, and moves past it and its bodies. */
static const dx_node *add_statement(dx_graph *graph, const char *const **line, const binding **scope)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    const char *text = *(*line)++, *equals = strchr(text, '='), *open = strchr(text, '('),
               *close = strchr(text, ')');
    const words outputs = words_of(ctx, text, equals), names = words_of(ctx, open + 1, close);
    const dx_value *inputs[MOST_WORDS];
    look_up(*scope, &names, inputs);
    dx_node *node =
        node_from_text(graph, words_of(ctx, equals + 1, open).items[0], inputs, names.count, close + 1);
    dx_node_set_name(node, outputs.items[0]);
    block bodies[MOST_BODIES];
    for (block *body = bodies; body < bodies + MOST_BODIES && *unindented(**line) == '{'; body++) {
        const char *head = unindented(**line), *arrow = strstr(head, "->");
        *body = (block){*line + 1, words_of(ctx, head + 1, arrow),
                        words_of(ctx, arrow + 2, strchr(head, '\0')), *scope};
        dx_node_set_subgraph(node, body->arguments.items[0], body->arguments.items + 1,
                             body->arguments.count - 1, body->results.count, add_body, body);
        *line = past_block(*line);
    }
    dx_node_infer(node, outputs.items, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        bind(ctx, scope, outputs.items[i], dx_node_output(node, i));
    return node;
}

static const dx_node *add_lines(dx_graph *graph, const char *const *lines, const binding **scope)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    const dx_node *last = NULL;
    while (*unindented(*lines) != '}' && dxi_ok(ctx)) {
        const char *text = unindented(*lines), *colon = strchr(text, ':');
        if (strncmp(text, "assume ", strlen("assume ")) == 0) {
            dx_graph_assume(graph, dx_parse(ctx, strchr(text, ' ')));
        } else if (colon) {
            const char *name = words_of(ctx, text, colon).items[0];
            const dx_type *type = type_from_text(ctx, strchr(colon, ' ') + 1);
            bind(ctx, scope, name,
                 (colon[1] == '=' ? dx_graph_add_constant : dx_graph_add_input)(graph, name, type));
        } else {
            last = add_statement(graph, &lines, scope);
            continue;
        }
        lines++;
    }
    return last;
}

const dx_node *add_script(dx_graph *graph, const char *const *lines)
{
    const binding *scope = NULL;
    return add_lines(graph, lines, &scope);
}

const char *run_script(dx_ctx *ctx, const char *const *lines)
{
    dx_graph *graph = dx_graph_new(ctx);
    const char *outcome = outcome_text(graph, add_script(graph, lines));
    dx_graph_free(graph);
    return outcome;
}

static dx_status build_script(void *lines, dx_graph *graph)
{
    return dx_graph_add_output(graph, dx_node_output(add_script(graph, (const char *const *)lines), 0));
}

dx_report *script_report(dx_ctx *ctx, const char *const *lines)
{
    return dx_report_new(ctx, build_script, (void *)lines);
}

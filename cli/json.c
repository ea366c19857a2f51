/* A report as JSON. It is written a line at a time, so a large model needs no tree of its whole size. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *escaped = string || !text ? NULL : malloc(4 * strlen(text) + 1);
    if (!escaped)
        return text ? string : json_null();
    char *end = escaped;
    for (*end = '\0'; *text; text++)
        end += sprintf(end, *text & 0x80 ? "\\x%02x" : "%c", (unsigned char)*text);
    string = json_string(escaped);
    free(escaped);
    return string;
}

bool print_json(json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    if (text)
        (void)fputs(text, stdout);
    bool printed = text != NULL;
    free(text);
    json_decref(value);
    return printed;
}

/* Returns a number for an integer that fits in int64, else the text; null for NULL. */
static json_t *formula_json(dx_ctx *ctx, const dx_expr *formula)
{
    int64_t integer = 0;
    if (dx_expr_int64(formula, &integer))
        return json_integer(integer);
    return json_text(formula ? dx_print(ctx, formula) : NULL);
}

static json_t *shape_json(dx_ctx *ctx, dx_exprs dims)
{
    json_t *shape = dims.items ? json_array() : json_null();
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (json_array_append_new(shape, formula_json(ctx, dims.items[axis])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    return shape;
}

static json_t *type_json(dx_ctx *ctx, const dx_type *type)
{
    if (dx_type_kind_of(type) > DX_TYPE_TENSOR)
        return json_pack("{snsnso}", "dtype", "shape", "type", json_text(dx_type_print(ctx, type)));
    return json_pack("{ss?so}", "dtype", dx_dtype_name(dx_type_dtype(type)), "shape",
                     shape_json(ctx, dx_type_dims(type)));
}

/* Returns the object with keys added that say which node it is about. */
static json_t *with_node(json_t *object, const dx_node *node)
{
    json_t *place =
        json_pack("{sososo}", "node", json_text(node ? dx_node_name(node) : NULL), "op",
                  json_text(node ? dx_node_op(node) : NULL), "output",
                  json_text(dx_node_output_count(node) ? dx_value_name(dx_node_output(node, 0)) : NULL));
    if (json_object_update_new(object, place) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *requirement_json(dx_ctx *ctx, const dx_requirement *requirement)
{
    return with_node(json_pack("{soso}", "expr", formula_json(ctx, requirement->condition), "reason",
                               json_text(requirement->reason)),
                     requirement->node);
}

static json_t *diagnostic_json(dx_ctx *ctx, const dx_diagnostic *diagnostic)
{
    const dx_node *other = diagnostic->other_node;
    return with_node(json_pack("{sssososososo}", "code", diagnostic->code, "message",
                               json_text(diagnostic->message), "expr",
                               formula_json(ctx, diagnostic->condition), "note", json_text(diagnostic->note),
                               "help", json_text(diagnostic->help), "other_node",
                               json_text(other ? dx_node_name(other) : NULL)),
                     diagnostic->node);
}

/* A member of the top-level object, whose items stand one to a line. */
typedef struct member {
    size_t count;
    bool ok;
} member;

static void print_item(member *m, json_t *item)
{
    (void)fputs(m->count++ ? ",\n    " : "\n    ", stdout);
    m->ok &= print_json(item);
}

static void print_between(member *m, const char *text)
{
    printf("%s%s", m->count ? "\n  " : "", text);
    m->count = 0;
}

static void print_diagnostics(member *m, dx_ctx *ctx, const dx_report *report, dx_severity severity)
{
    for (size_t i = 0; i < dx_report_diagnostic_count(report); i++)
        if (dx_report_diagnostic(report, i)->severity == severity)
            print_item(m, diagnostic_json(ctx, dx_report_diagnostic(report, i)));
}

bool print_report_as_json(dx_ctx *ctx, const dx_report *report)
{
    const dx_graph *graph = dx_report_graph(report);
    member m = {.ok = true};
    print_between(&m, "{\n  \"inputs\": [");
    for (size_t i = 0; i < dx_graph_input_count(graph); i++)
        print_item(&m, json_text(dx_value_name(dx_graph_input(graph, i))));
    print_between(&m, "],\n  \"outputs\": [");
    for (size_t i = 0; i < dx_graph_output_count(graph); i++)
        print_item(&m, json_text(dx_value_name(dx_graph_output(graph, i))));
    print_between(&m, "],\n  \"values\": {");
    for (size_t i = 0; i < dx_graph_value_count(graph); i++) {
        const dx_value *value = dx_graph_value(graph, i);
        print_item(&m, json_text(dx_value_name(value)));
        (void)fputs(": ", stdout);
        m.ok &= print_json(type_json(ctx, dx_value_type(value)));
    }
    print_between(&m, "},\n  \"requirements\": [");
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        print_item(&m, requirement_json(ctx, dx_graph_requirement(graph, i)));
    print_between(&m, "],\n  \"settled\": [");
    for (size_t i = 0; i < dx_report_settled_count(report); i++)
        print_item(&m, requirement_json(ctx, dx_report_settled(report, i)));
    print_between(&m, "],\n  \"errors\": [");
    print_diagnostics(&m, ctx, report, DX_SEVERITY_ERROR);
    print_between(&m, "],\n  \"warnings\": [");
    print_diagnostics(&m, ctx, report, DX_SEVERITY_WARNING);
    print_between(&m, "]\n}\n");
    return succeeded(ctx, NULL) && (m.ok || out_of_memory());
}

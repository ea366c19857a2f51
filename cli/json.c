#include "json.h"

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

json_t *formula_json(dx_ctx *ctx, const dx_expr *formula)
{
    int64_t integer = 0;
    if (dx_expr_int64(formula, &integer))
        return json_integer(integer);
    return json_text(formula ? dx_print(ctx, formula) : NULL);
}

json_t *with_node(json_t *object, const dx_node *node)
{
    json_t *place =
        json_pack("{sososo}", "node", json_text(node ? dx_node_name(node) : NULL), "op",
                  json_text(node ? dx_node_written_op(node) : NULL), "output",
                  json_text(dx_node_output_count(node) ? dx_value_name(dx_node_output(node, 0)) : NULL));
    const char *location = dx_node_location(node);
    if (json_object_update_new(object, place) == 0 &&
        (!location || json_object_set_new(object, "location", json_text(location)) == 0))
        return object;
    json_decref(object);
    return NULL;
}

/* Printing. */

static void break_line(const json_printer *p)
{
    putchar('\n');
    for (int level = 0; level < p->depth; level++)
        (void)fputs("  ", stdout);
}

static void start_line(json_printer *p)
{
    if (!p->is_empty)
        putchar(',');
    break_line(p);
    p->is_empty = false;
}

void print_item(json_printer *p, json_t *item)
{
    start_line(p);
    p->ok &= print_json(item);
}

void print_member(json_printer *p, const char *key, json_t *value)
{
    print_item(p, json_text(key));
    (void)fputs(": ", stdout);
    p->ok &= print_json(value);
}

void begin_json(json_printer *p, const char *opening)
{
    start_line(p);
    (void)fputs(opening, stdout);
    p->depth++;
    p->is_empty = true;
}

void end_json(json_printer *p, char bracket)
{
    p->depth--;
    if (!p->is_empty)
        break_line(p);
    putchar(bracket);
    p->is_empty = false;
}

json_printer start_json(dx_ctx *ctx, int depth)
{
    putchar('{');
    return (json_printer){ctx, depth + 1, .is_empty = true, .ok = true};
}

bool finish_json(json_printer *p)
{
    end_json(p, '}');
    return succeeded(p->ctx, NULL) && (p->ok || out_of_memory());
}

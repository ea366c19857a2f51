/* JSON on standard output. It is written a line at a time, so a large model needs no tree of its whole size.
 * A function that takes a value frees it. One that returns a value gives NULL if memory ran out. */
#ifndef DIMEXPR_CLI_JSON_H
#define DIMEXPR_CLI_JSON_H

#include "cli.h"

/* Returns a number for an integer that fits in int64, else the text; null for NULL. */
json_t *formula_json(dx_ctx *ctx, const dx_expr *formula);
/* Returns the object with keys added that say which node it is about. */
json_t *with_node(json_t *object, const dx_node *node);

/* Each item of an object or array that is printed piece by piece has a line of its own. */
typedef struct json_printer {
    dx_ctx *ctx;
    int depth;
    bool is_empty; /* The innermost object or array is, so far. */
    bool ok;
} json_printer;

/* Opens an object inside `depth` others. */
json_printer start_json(dx_ctx *ctx, int depth);
/* Closes it, and does not end the line. Returns false if it has complained. */
bool finish_json(json_printer *p);

void print_item(json_printer *p, json_t *item);
void print_member(json_printer *p, const char *key, json_t *value);
/* `opening` ends in a bracket. */
void begin_json(json_printer *p, const char *opening);
void end_json(json_printer *p, char bracket);

#endif

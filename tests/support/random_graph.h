/* Graphs with symbolic sizes, made from choices and a table of recipes. */
#ifndef TESTS_RANDOM_GRAPH_H
#define TESTS_RANDOM_GRAPH_H

#include "tests/support/choices.h"

#include <dimexpr/graph.h>

/* How to make one node. The texts are those of graph_text.h, once these are filled in:
 *
 *     {a|b|c}    one of the alternatives, which may nest or be empty
 *     {-2..5}    a number in that range, or now and then an extreme one
 *     $          a size: a constant, or a formula in the sizes of the graph
 *     $0 to $9   that axis of the node's first operand
 *     #          an integer of either sign, made from sizes
 *
 * An operand is a type, which becomes a new input, or `@DTYPE`, which takes a value that the graph has.
 * `@any` has any dtype and `@same` the first operand's. `@float32/4` also has that rank. */
typedef struct recipe {
    const char *op, *operands, *attributes;
} recipe;

typedef struct recipes {
    const recipe *items;
    size_t count;
} recipes;

/* Covers the built-in operators, bar those with bodies. */
extern const recipes builtin_recipes;

enum { RANDOM_GRAPH_SYMBOLS = 3 };

/* Returns a graph that is not finished, or NULL if the context fails. Its first input has each symbol as
 * a size. Only its last node may have an error. Half of the nodes are from `custom`, if that has any. */
dx_graph *random_graph(dx_ctx *ctx, choices *source, recipes custom);

#endif

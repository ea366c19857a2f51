/* Graphs from text and back, for tables of cases.
 *
 * A type is as for dx_type_parse(), with contents after `=`: `int64[2]=n,3`. It may also be `unknown`,
 * `list(TYPE, LENGTH)`, `list(TYPE)`, `optional(TYPE)` or `{TYPE | TYPE}` for a list item by item.
 *
 * An attribute is `axis=1`, `alpha=0.5`, `mode='edge'`, `pads=[1, 2]`, `scales=[0.5, 2.0]`,
 * `names=['a', 'b']`, `shape=[n, 3]` or `value=int64[1]=7`. */
#ifndef TESTS_GRAPH_TEXT_H
#define TESTS_GRAPH_TEXT_H

#include <dimexpr/graph.h>

/* All text that these return is the context's. Malformed text fails the context. */

const dx_type *type_from_text(dx_ctx *ctx, const char *text);

/* Returns the type as dx_type_print() does, with its contents after `=`. */
const char *type_text(dx_ctx *ctx, const dx_type *type);

/* Starts a node. `op` is a name, then perhaps `@VERSION`. Attributes are separated by `;`, or NULL. */
dx_node *node_from_text(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count,
                        const char *attributes);

/* Adds a node with one output, named as the node is, and returns it. The inputs end in NULL. */
const dx_value *add_node(dx_graph *graph, const char *name, const char *op, const char *attributes,
                         const dx_value *const *inputs);
#define ADD_NODE(graph, name, op, attributes, ...) \
    add_node(graph, name, op, attributes, (const dx_value *const[]){__VA_ARGS__, NULL})

const dx_value *add_input(dx_graph *graph, const char *name, const char *type);

/* Returns the requirements, separated by `; `. */
const char *requirements_text(const dx_graph *graph);

/* Finishes the graph and returns one of:
 *
 *     float32[n, 3]; int64[1]=n             the node's outputs
 *     float32[n, 3] if n >= 1; m == 3       with the requirements
 *     float32[n] warning: MESSAGE           with the first warning
 *     error: MESSAGE                        the first error
 *     failure: MESSAGE                      of the context */
const char *outcome_text(dx_graph *graph, const dx_node *node);

/* Runs one operator in a new graph and returns its outcome_text(). `op` may end in `*OUTPUTS`, as in
 * "Split@13*2". Inputs are separated by `;`, and `_` is an omitted one. Among the attributes, each
 * `assume=CONDITION` is assumed first, and `runtime=onnxruntime` sets the runtime. */
const char *run_operator(dx_ctx *ctx, const char *op, const char *inputs, const char *attributes);

/* Adds the node that run_operator() would, with an input of the graph for each of its own. */
const dx_node *add_operator(dx_graph *graph, const char *op, const char *inputs, const char *attributes);

typedef struct operator_case {
    const char *op, *inputs, *attributes, *want;
} operator_case;

/* Runs each case in a context of its own, and returns how many differ from what they want. An error or a
 * warning needs only to start as wanted. Each miss is described on standard error. */
size_t count_wrong_cases(const operator_case *cases, size_t count);

#endif

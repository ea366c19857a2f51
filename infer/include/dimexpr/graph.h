/* A graph that infers each node's outputs as the node is added. It knows no file format.
 *
 * A fault in the graph is a diagnostic, not a failure of the context, and inference goes on.
 * The graph owns its values, nodes, requirements and diagnostics, and their text. A value or node may be
 * used only with the graph that made it. Accessors accept NULL and an index past the end, and then
 * return NULL or 0. */
#ifndef DIMEXPR_GRAPH_H
#define DIMEXPR_GRAPH_H

#include <dimexpr/program.h>
#include <dimexpr/type.h>

DX_BEGIN_DECLS

typedef struct dx_graph dx_graph;
typedef struct dx_node dx_node;
typedef struct dx_value dx_value;

/** Returns an empty graph, or NULL on failure. It goes with the context, unless freed. */
DX_API dx_graph *dx_graph_new(dx_ctx *ctx);

/** Frees the graph early. Its types and formulas stay with the context. Accepts NULL. */
DX_API void dx_graph_free(dx_graph *graph);

/** Returns the context of the graph, or NULL for NULL. */
DX_API dx_ctx *dx_graph_ctx(const dx_graph *graph);

/* Building. */

/** Declares a value that is given at run time. `name` may be NULL, here and below, and need not be
 *  unique. Returns NULL on failure. */
DX_API const dx_value *dx_graph_add_input(dx_graph *graph, const char *name, const dx_type *type);

/** Declares a value that is fixed before run time, such as a weight. Returns NULL on failure. */
DX_API const dx_value *dx_graph_add_constant(dx_graph *graph, const char *name, const dx_type *type);

/** Marks a value as a result of the graph. Returns the context's status. */
DX_API dx_status dx_graph_add_output(dx_graph *graph, const dx_value *value);

/** Assumes a condition, as dx_facts_assume() does. */
DX_API dx_status dx_graph_assume(dx_graph *graph, const dx_expr *condition);

/** Starts a node; docs/operators.md lists the names for `op`. A NULL input is an omitted one. Set its
 *  attributes, then call dx_node_infer(). Returns NULL on failure. */
DX_API dx_node *dx_node_new(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count);

/* The setters copy what they are given. They fail with DX_ERR_ARGUMENT once the node is inferred, and in a
 * trial that started after the node did. */

/** Names the node in diagnostics. */
DX_API void dx_node_set_name(dx_node *node, const char *name);
/** Picks the operator's meaning as of that version (an ONNX opset). The default is the newest. */
DX_API void dx_node_set_version(dx_node *node, int64_t version);
DX_API void dx_node_set_int(dx_node *node, const char *name, int64_t value);
DX_API void dx_node_set_ints(dx_node *node, const char *name, const int64_t *values, size_t count);
DX_API void dx_node_set_float(dx_node *node, const char *name, double value);
DX_API void dx_node_set_floats(dx_node *node, const char *name, const double *values, size_t count);
DX_API void dx_node_set_string(dx_node *node, const char *name, const char *value);
DX_API void dx_node_set_strings(dx_node *node, const char *name, const char *const *values, size_t count);
DX_API void dx_node_set_exprs(dx_node *node, const char *name, const dx_expr *const *values, size_t count);
/** Sets a type, or a constant tensor as a type with contents. */
DX_API void dx_node_set_type(dx_node *node, const char *name, const dx_type *value);

/** Adds the nodes of a branch or loop body to `graph` and fills `results`. It may use values from
 *  outside the body. It is called any number of times, all during dx_node_infer(), and what it
 *  made is valid only until it is called again or that call ends. It is DX_ERR_ARGUMENT for it to add
 *  an input, output or assumption, to finish the graph, or to leave a trial open. */
typedef void dx_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                     const dx_value **results);

/** Sets a body, such as a Loop's `body`, which takes and gives that many values. */
DX_API void dx_node_set_body(dx_node *node, const char *name, size_t argument_count, size_t result_count,
                             dx_body *body, void *payload);

/** Runs the operator's rule and adds the node, with `count` outputs. `names` may be NULL; an empty
 *  name is an omitted output. Returns DX_ERR_SHAPE, with a diagnostic and outputs of unknown shape,
 *  if the node can never run; the context does not fail. An operator with no rule gives a warning and
 *  DX_OK, as does work past DX_LIMIT_GRAPH_STEPS; requirements may then be missing. A second call on
 *  one node is DX_ERR_ARGUMENT. */
DX_API dx_status dx_node_infer(dx_node *node, const char *const *names, size_t count);

/** Starts a trial. Trials nest, and each ends with one of the next two calls. If this call fails no
 *  trial starts, and those calls would end an outer one. */
DX_API dx_status dx_graph_try(dx_graph *graph);
/** Keeps what the trial added. This call and the next cannot fail, and do nothing with no trial open. */
DX_API void dx_graph_commit(dx_graph *graph);
/** Drops the trial's nodes, values, facts, requirements and diagnostics, whose pointers die. */
DX_API void dx_graph_rollback(dx_graph *graph);

/** Simplifies every type and requirement under all that is now known, gives each size one spelling
 *  and drops requirements that others imply. More nodes may follow. DX_ERR_ARGUMENT in a trial
 *  or a body. */
DX_API dx_status dx_graph_finish(dx_graph *graph);

/* Reading. */

/** Returns the assumptions and kept requirements, for asking questions. The graph owns them, so do
 *  not free them, and pop each scope that you push before the graph is used again. */
DX_API dx_facts *dx_graph_facts(dx_graph *graph);

DX_API size_t dx_graph_input_count(const dx_graph *graph);
DX_API const dx_value *dx_graph_input(const dx_graph *graph, size_t index);
DX_API size_t dx_graph_output_count(const dx_graph *graph);
DX_API const dx_value *dx_graph_output(const dx_graph *graph, size_t index);
/** Values and nodes come in the order in which they were added. Those of bodies are not listed. */
DX_API size_t dx_graph_value_count(const dx_graph *graph);
DX_API const dx_value *dx_graph_value(const dx_graph *graph, size_t index);
DX_API size_t dx_graph_node_count(const dx_graph *graph);
DX_API const dx_node *dx_graph_node(const dx_graph *graph, size_t index);

/** Returns the value's name, or "". */
DX_API const char *dx_value_name(const dx_value *value);
/** Returns what is known so far. Later nodes and dx_graph_finish() may give the value another type. */
DX_API const dx_type *dx_value_type(const dx_value *value);
/** Returns the node that makes the value, or NULL for an input or a constant. */
DX_API const dx_node *dx_value_producer(const dx_value *value);

/** Returns the node's name, or "". */
DX_API const char *dx_node_name(const dx_node *node);
DX_API const char *dx_node_op(const dx_node *node);
DX_API size_t dx_node_input_count(const dx_node *node);
DX_API const dx_value *dx_node_input(const dx_node *node, size_t index);
DX_API size_t dx_node_output_count(const dx_node *node);
DX_API const dx_value *dx_node_output(const dx_node *node, size_t index);

/** A borrowed view of integers. `items` is NULL when there is no list. */
typedef struct dx_ints {
    const int64_t *items;
    size_t count;
} dx_ints;

/** Returns an attribute of integers, a single one as a list of one; otherwise no list. The node owns it. */
DX_API dx_ints dx_node_ints(const dx_node *node, const char *name);
/** Returns an attribute that is one float or one integer; otherwise `fallback`. */
DX_API double dx_node_float(const dx_node *node, const char *name, double fallback);

/** A condition that the sizes must meet. Later releases may add fields at the end. */
typedef struct dx_requirement {
    const dx_expr *condition;
    const dx_node *node; /**< It may stand in a body, and so not be listed. */
    const char *reason;  /**< The rule that it comes from, in words. */
} dx_requirement;

typedef enum dx_severity { DX_SEVERITY_ERROR, DX_SEVERITY_WARNING } dx_severity;

/** Later releases may add fields at the end. */
typedef struct dx_diagnostic {
    dx_severity severity;
    const char *code; /**< Stable, such as "shape-mismatch". */
    const char *message;
    const dx_node *node;       /**< NULL if it concerns the whole graph. */
    const dx_expr *condition;  /**< The requirement that cannot hold, or NULL. */
    const dx_node *other_node; /**< The node whose requirement conflicts with it, or NULL. */
    const char *note;          /**< The cause, or NULL. */
    const char *help;          /**< The fix, or NULL. */
} dx_diagnostic;

/** Pointers to requirements and diagnostics are valid until the graph changes. */
DX_API size_t dx_graph_requirement_count(const dx_graph *graph);
DX_API const dx_requirement *dx_graph_requirement(const dx_graph *graph, size_t index);
DX_API size_t dx_graph_diagnostic_count(const dx_graph *graph);
DX_API const dx_diagnostic *dx_graph_diagnostic(const dx_graph *graph, size_t index);

/** Returns a builder that reads the shapes of the graph's inputs, in order, and checks the
 *  assumptions and requirements on them. Add the formulas to compute, then compile it. An input
 *  that is not a tensor of known rank is read as having no sizes. The context owns the builder, which
 *  does not need the graph. Returns NULL on failure. */
DX_API dx_program_builder *dx_graph_program(dx_graph *graph);

DX_END_DECLS
#endif

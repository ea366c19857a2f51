/* A graph that infers each node's outputs as the node is added. It knows no file format.
 *
 * A fault in the graph is a diagnostic, not a failure of the context, and inference goes on.
 * The graph owns its subgraphs, values, nodes, uses, requirements and diagnostics, and their text. A value
 * or node may be used only with the graph that made it. Accessors accept NULL and an index past the end,
 * and then return NULL, false or 0. */
#ifndef DIMEXPR_GRAPH_H
#define DIMEXPR_GRAPH_H

#include <dimexpr/program.h>
#include <dimexpr/type.h>

DX_BEGIN_DECLS

typedef struct dx_graph dx_graph;
typedef struct dx_node dx_node;
typedef struct dx_value dx_value;
/** The top level of a graph, the body of a branch or a loop, or an inlined call. */
typedef struct dx_subgraph dx_subgraph;
/** One place where a value is read. */
typedef struct dx_use dx_use;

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

/** Whose reading of the operators counts where they differ. docs/runtimes.md lists the differences. */
typedef enum dx_runtime {
    DX_RUNTIME_NONE,       /**< The ONNX specification, which is the default. */
    DX_RUNTIME_ONNXRUNTIME /**< The CPU kernels of onnxruntime. */
} dx_runtime;

/** Stores the runtime with a name such as "onnxruntime". DX_ERR_ARGUMENT if there is none; the message lists
 *  the real ones. */
DX_API dx_status dx_runtime_named(dx_ctx *ctx, const char *name, dx_runtime *runtime);

/** Sets the runtime. DX_ERR_ARGUMENT if there is no such runtime, or the graph has a node already. */
DX_API dx_status dx_graph_set_runtime(dx_graph *graph, dx_runtime runtime);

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

/** Adds the nodes of a branch or loop body to `graph` and fills `results`. It may use values from outside
 *  the body, and nothing outside may use its own. It is called any number of times, all during the call
 *  that adds its node. What it made dies if the rule discards that run, as a loop does until its types
 *  settle; the rest stays, as a subgraph. It is DX_ERR_ARGUMENT for it to add an input, output or
 *  assumption, to finish the graph, or to leave a trial open. While a rule infers it, DX_ERR_SHAPE or
 *  DX_ERR_DOMAIN in the context becomes the node's error; any other failure stands. */
typedef void dx_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                     const dx_value **results);

/** Sets a body, such as a Loop's `body`, which takes and gives that many values. It is called only if
 *  the rule infers it. */
DX_API void dx_node_set_body(dx_node *node, const char *name, size_t argument_count, size_t result_count,
                             dx_body *body, void *payload);

/** As dx_node_set_body(), with a name for each argument unless `argument_names` is NULL. A body that no rule
 *  infers, such as a branch that is never taken, is called too, so that the graph is whole. Such a branch is
 *  called once more, on trial, to check its dtypes. */
DX_API void dx_node_set_subgraph(dx_node *node, const char *name, const char *const *argument_names,
                                 size_t argument_count, size_t result_count, dx_body *body, void *payload);

/** Runs the operator's rule and adds the node, with `count` outputs. `names` may be NULL; an empty
 *  name is an omitted output. Returns DX_ERR_SHAPE, with a diagnostic and outputs of unknown shape,
 *  if the node is shown never to run; the context does not fail. An operator with no rule gives a warning
 *  and DX_OK, as does work past DX_LIMIT_GRAPH_STEPS; requirements may then be missing. A second call on
 *  one node is DX_ERR_ARGUMENT, and so is an input from another graph or from a body that has ended. */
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
/** Values and nodes come in the order in which they were added. These are the top level's. */
DX_API size_t dx_graph_value_count(const dx_graph *graph);
DX_API const dx_value *dx_graph_value(const dx_graph *graph, size_t index);
DX_API size_t dx_graph_node_count(const dx_graph *graph);
DX_API const dx_node *dx_graph_node(const dx_graph *graph, size_t index);

/* Values. */

/** Returns the value's name, or "". */
DX_API const char *dx_value_name(const dx_value *value);
/** Returns what is known so far. Later nodes and dx_graph_finish() may give the value another type. */
DX_API const dx_type *dx_value_type(const dx_value *value);
/** Returns the node that makes the value, or NULL for an input, an argument of a body or a constant. */
DX_API const dx_node *dx_value_producer(const dx_value *value);
/** Returns whether dx_graph_add_constant() made it. */
DX_API bool dx_value_is_constant(const dx_value *value);
/** Returns the subgraph in which it stands. */
DX_API const dx_subgraph *dx_value_parent(const dx_value *value);

/** Walk the uses in the order in which they were added, those inside bodies included. Each gives NULL at
 *  the end. */
DX_API const dx_use *dx_value_first_use(const dx_value *value);
DX_API const dx_use *dx_use_next(const dx_use *use);
/** Returns the node that reads the value, or NULL where it is an output of a subgraph. */
DX_API const dx_node *dx_use_node(const dx_use *use);
/** Returns the subgraph in which that node stands, or whose output the value is. */
DX_API const dx_subgraph *dx_use_parent(const dx_use *use);
/** Returns the value's place among that node's inputs, or among that subgraph's outputs. */
DX_API size_t dx_use_index(const dx_use *use);

/* Nodes. */

/** Returns the node's name, or "". */
DX_API const char *dx_node_name(const dx_node *node);
DX_API const char *dx_node_op(const dx_node *node);
/** Returns the operator as the model's file spells it, which is dx_node_op() unless a reader renamed it. */
DX_API const char *dx_node_written_op(const dx_node *node);
/** Returns the module and the source line that the node comes from, or NULL if its file does not say. */
DX_API const char *dx_node_location(const dx_node *node);
/** Returns INT64_MAX if no version was set. */
DX_API int64_t dx_node_version(const dx_node *node);
/** Returns whether a built-in rule inferred it, so that it means what docs/operators.md says. It is false
 *  for a custom rule and for a call, whatever their names. */
DX_API bool dx_node_has_builtin_rule(const dx_node *node);
/** Returns the subgraph in which it stands, once it is inferred. */
DX_API const dx_subgraph *dx_node_parent(const dx_node *node);
DX_API size_t dx_node_input_count(const dx_node *node);
DX_API const dx_value *dx_node_input(const dx_node *node, size_t index);
DX_API size_t dx_node_output_count(const dx_node *node);
DX_API const dx_value *dx_node_output(const dx_node *node, size_t index);

/* Attributes. The node owns what these return. */

/** Borrowed views. `items` is NULL when there is no list. */
typedef struct dx_ints {
    const int64_t *items;
    size_t count;
} dx_ints;

typedef struct dx_floats {
    const double *items;
    size_t count;
} dx_floats;

typedef struct dx_strings {
    const char *const *items;
    size_t count;
} dx_strings;

/** One for each setter. */
typedef enum dx_attr_kind {
    DX_ATTR_ABSENT,
    DX_ATTR_INT,
    DX_ATTR_INTS,
    DX_ATTR_FLOAT,
    DX_ATTR_FLOATS,
    DX_ATTR_STRING,
    DX_ATTR_STRINGS,
    DX_ATTR_EXPRS,
    DX_ATTR_TYPE,
    DX_ATTR_BODY
} dx_attr_kind;

/** Names come in the order in which they were set. One that was set twice is listed twice, and has the
 *  later value. */
DX_API size_t dx_node_attr_count(const dx_node *node);
DX_API const char *dx_node_attr_name(const dx_node *node, size_t index);
DX_API dx_attr_kind dx_node_attr_kind(const dx_node *node, const char *name);

/** Returns an attribute of integers, a single one as a list of one; otherwise no list. The next two do
 *  the same. */
DX_API dx_ints dx_node_ints(const dx_node *node, const char *name);
DX_API dx_floats dx_node_floats(const dx_node *node, const char *name);
DX_API dx_strings dx_node_strings(const dx_node *node, const char *name);
/** Returns an attribute that is one float or one integer; otherwise `fallback`. */
DX_API double dx_node_float(const dx_node *node, const char *name, double fallback);
/** These return an attribute of their kind; otherwise no list, or NULL. */
DX_API dx_exprs dx_node_exprs(const dx_node *node, const char *name);
DX_API const dx_type *dx_node_type(const dx_node *node, const char *name);

/* Subgraphs. */

/** Lists all of them: first the top level, and each before those inside it. */
DX_API size_t dx_graph_subgraph_count(const dx_graph *graph);
DX_API const dx_subgraph *dx_graph_subgraph(const dx_graph *graph, size_t index);
/** Returns the number of nodes in all subgraphs, or 0 for NULL. */
DX_API size_t dx_graph_total_node_count(const dx_graph *graph);
/** Lists the node's bodies, or its inlined call, in the same order. */
DX_API size_t dx_node_subgraph_count(const dx_node *node);
DX_API const dx_subgraph *dx_node_subgraph(const dx_node *node, size_t index);

/** Returns its index for dx_graph_subgraph(). */
DX_API size_t dx_subgraph_index(const dx_subgraph *subgraph);
/** Returns the node whose body or call it is, or NULL for the top level. */
DX_API const dx_node *dx_subgraph_owner(const dx_subgraph *subgraph);
/** Returns the attribute that holds it, such as "then_branch"; "" for a call and for the top level. */
DX_API const char *dx_subgraph_name(const dx_subgraph *subgraph);

/** Returns the condition under which it runs at least once when its owner does. Returns NULL if contents
 *  that are not tracked decide, or the owner's rule did not get as far as to say. Its types hold only where
 *  it runs and its requirements are met. */
DX_API const dx_expr *dx_subgraph_condition(const dx_subgraph *subgraph);
/** For a loop's body, returns how often it runs when its owner does, which is a fresh size if contents
 *  decide. Returns NULL for any other subgraph, and if the loop has an error or was not inferred. */
DX_API const dx_expr *dx_subgraph_trips(const dx_subgraph *subgraph);
/** For a loop's body, returns the symbol that counts its iterations from 0, which its types may hold.
 *  Returns NULL for any other subgraph, and for one that was not inferred. */
DX_API const dx_expr *dx_subgraph_iteration(const dx_subgraph *subgraph);
/** Returns false if no rule ran on its nodes, so that their outputs are unknown: it never runs, or its
 *  owner has no rule or has an error. */
DX_API bool dx_subgraph_is_inferred(const dx_subgraph *subgraph);

/** A body's inputs are its arguments. A call has none, since its nodes read the call's own inputs. An
 *  output may be a value from outside, and is NULL if the body gave none. */
DX_API size_t dx_subgraph_input_count(const dx_subgraph *subgraph);
DX_API const dx_value *dx_subgraph_input(const dx_subgraph *subgraph, size_t index);
DX_API size_t dx_subgraph_output_count(const dx_subgraph *subgraph);
DX_API const dx_value *dx_subgraph_output(const dx_subgraph *subgraph, size_t index);
/** These leave out what stands in deeper subgraphs. */
DX_API size_t dx_subgraph_value_count(const dx_subgraph *subgraph);
DX_API const dx_value *dx_subgraph_value(const dx_subgraph *subgraph, size_t index);
DX_API size_t dx_subgraph_node_count(const dx_subgraph *subgraph);
DX_API const dx_node *dx_subgraph_node(const dx_subgraph *subgraph, size_t index);

/* Requirements and diagnostics. */

/** A condition that the sizes must meet. Later releases may add fields at the end. */
typedef struct dx_requirement {
    const dx_expr *condition;
    const dx_node *node; /**< It may stand in any subgraph. */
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

/** Later releases may add kinds at the end. */
typedef enum dx_caveat_kind {
    DX_CAVEAT_DATA,      /**< A requirement that no choice of sizes meets, since the data decides. */
    DX_CAVEAT_TRUSTED,   /**< What inference relies on and cannot check, such as that a size fits an int32. */
    DX_CAVEAT_UNCHECKED, /**< A node that may fail for a cause that no requirement states. */
    DX_CAVEAT_RUNTIME    /**< What onnxruntime would also require, unless it is the graph's runtime. */
} dx_caveat_kind;

/** A reason why a graph that meets its requirements may yet fail, or have other shapes. Later releases may
 *  add fields at the end. */
typedef struct dx_caveat {
    dx_caveat_kind kind;
    const dx_expr *condition; /**< What must hold wherever the node runs. NULL if only `reason` says it. */
    const dx_node *node;      /**< NULL if it concerns the whole graph. */
    const char *reason;
} dx_caveat;

/** Pointers to requirements, caveats and diagnostics are valid until the graph changes. */
DX_API size_t dx_graph_requirement_count(const dx_graph *graph);
DX_API const dx_requirement *dx_graph_requirement(const dx_graph *graph, size_t index);
/** What a body needs where it runs, beyond the facts around it. The graph's own requirements cover these only
 *  as far as docs/inference.md says. The top level, a call and a branch that is sure to be taken list none
 *  here. */
DX_API size_t dx_subgraph_requirement_count(const dx_subgraph *subgraph);
DX_API const dx_requirement *dx_subgraph_requirement(const dx_subgraph *subgraph, size_t index);
/** dx_graph_finish() drops the caveats that repeat or are proved. */
DX_API size_t dx_graph_caveat_count(const dx_graph *graph);
DX_API const dx_caveat *dx_graph_caveat(const dx_graph *graph, size_t index);
DX_API size_t dx_graph_diagnostic_count(const dx_graph *graph);
DX_API const dx_diagnostic *dx_graph_diagnostic(const dx_graph *graph, size_t index);

/** Returns a builder that reads the shapes of the graph's inputs, in order, and checks the
 *  assumptions and requirements on them. Add the formulas to compute, then compile it. An input
 *  that is not a tensor of known rank is read as having no sizes. The context owns the builder, which
 *  does not need the graph. Returns NULL on failure. */
DX_API dx_program_builder *dx_graph_program(dx_graph *graph);

DX_END_DECLS
#endif

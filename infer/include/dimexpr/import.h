/* What the reader of a file format needs beyond <dimexpr/graph.h>: a file's declarations, functions
 * and faults. <dimexpr/model.h> makes a reader known by its files. */
#ifndef DIMEXPR_IMPORT_H
#define DIMEXPR_IMPORT_H

#include <dimexpr/graph.h>

DX_BEGIN_DECLS

/* Building. */

/** While `borrows` is set the graph does not copy names and string attributes, so they must last as long
 *  as it does. Returns the setting that it had. */
DX_API bool dx_graph_borrow_text(dx_graph *graph, bool borrows);

/** Returns an input's type with a signed symbol for each element, if it holds at most 8 integers or booleans
 *  and has no contents yet; otherwise the type as it is. One element is called `name`, unless a size is, and
 *  others `name[0]` and so on, in row-major order. Make the sizes of all inputs first. NULL on failure. */
DX_API const dx_type *dx_type_with_named_contents(dx_ctx *ctx, const dx_type *type, const char *name);

/** Declares a value that has the type `fallback` unless it is given at run time. It is an input of the type
 *  `given` if a size of that is open, or an assumption or a report's binding names one of its elements.
 *  Otherwise it is a constant, which is taken on trust. Returns NULL on failure. */
DX_API const dx_value *dx_graph_add_input_with_default(dx_graph *graph, const char *name,
                                                       const dx_type *given, const dx_type *fallback);

/** Sets what dx_node_written_op() and dx_node_location() give; either may be NULL. It copies them and fails
 *  as dx_node_set_name() does. */
DX_API void dx_node_set_origin(dx_node *node, const char *written_op, const char *location);

/** Returns the subgraph to which nodes are now added, or NULL for NULL. */
DX_API const dx_subgraph *dx_graph_current_subgraph(const dx_graph *graph);

/** In place of dx_node_infer(), inlines a function as the node's subgraph. `function` is called once, with
 *  the node's own inputs as its arguments, and gives `count` results, of which a NULL one is unknown.
 *  Returns DX_ERR_SHAPE, and the context does not fail, if a node in it is shown never to run. */
DX_API dx_status dx_node_infer_call(dx_node *node, dx_body *function, void *payload, const char *const *names,
                                    size_t count);

/** In place of dx_node_infer(), adds a node whose fault the caller has reported. Its outputs are unknown
 *  and cause no further diagnostics. Returns the context's status. */
DX_API dx_status dx_node_skip(dx_node *node, const char *const *names, size_t count);

/** Adds a diagnostic, except in a subgraph that is not inferred. `code` must last as long as the graph.
 *  `node` may be NULL. */
DX_API void dx_graph_add_diagnostic(dx_graph *graph, dx_severity severity, const char *code,
                                    const dx_node *node, const char *format, ...) DX_PRINTF(5, 6);

/* Sources: where in a file a node or a value comes from, in the reader's own terms. The graph only keeps the
 * pointers, and a rewrite passes them on to what survives it. The getters accept NULL, and give NULL for what
 * has no source. */

DX_API void dx_node_set_source(dx_node *node, const void *source);
DX_API const void *dx_node_source(const dx_node *node);
DX_API void dx_value_set_source(const dx_value *value, const void *source);
DX_API const void *dx_value_source(const dx_value *value);

/** Returns the elements of a constant, or of a Constant node's output, whose dtype has whole bytes: all of
 *  them, little-endian and in row-major order. They must last as long as the graph. Returns NULL if they
 *  cannot be had. */
typedef const void *dx_element_reader(void *payload, const dx_value *constant);

/** Lets dx_unfreeze() look at constants that are too large to track. Inference never does. Accepts NULL. */
DX_API void dx_graph_set_element_reader(dx_graph *graph, dx_element_reader *read, void *payload);

/** Notes a constant whose elements would be tracked, but lie unread in another file, so that a report warns
 *  where they are missed. Accepts NULL. */
DX_API void dx_value_mark_external(const dx_value *constant);

/* Declarations. */

/** Checks what a file declares of an output, right after its node is inferred. A contradiction is a warning.
 *  What is unknown of an opaque value is taken from the declaration. A NULL dim claims nothing, and neither
 *  does one with a symbol that no input of the graph has. A scalar argument of a body that is declared with
 *  rank 1 gets the shape [1]. Returns the context's status, which is DX_ERR_ARGUMENT for a value from outside
 *  the current subgraph or from before the innermost trial. */
DX_API dx_status dx_graph_declare(dx_graph *graph, const dx_value *value, const dx_type *declared);

/** Returns whether some of the value's type is unknown because of an operator that has no rule. */
DX_API bool dx_value_is_opaque(const dx_value *value);

/** For a graph whose types are to be written into a model. From here on no type rests on an input's default,
 *  on a requirement, or on the graph's runtime where that departs from the specification, so each holds
 *  wherever its value is computed. Requirements are no longer listed. Accepts NULL. */
DX_API void dx_graph_set_cautious(dx_graph *graph);

/** Returns the type for a writer to declare. It is dx_value_type(), except that a value which was opaque
 *  lacks what its readers have required of it since: that would be read back as given. */
DX_API const dx_type *dx_value_type_to_declare(const dx_value *value);

DX_END_DECLS
#endif

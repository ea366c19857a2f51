/* Fusion groups, and the cases of a graph's undecided broadcasts.
 * Accessors accept NULL and an index past the end, and then return NULL or 0. */
#ifndef DIMEXPR_FUSION_H
#define DIMEXPR_FUSION_H

#include <dimexpr/graph.h>

DX_BEGIN_DECLS

/** Some nodes of a graph, restated in symbols that a fused kernel can read from its inputs. */
typedef struct dx_group dx_group;

typedef enum dx_binding_source { DX_FROM_AXIS, DX_FROM_ELEMENT, DX_FROM_LENGTH } dx_binding_source;

/** Where one of a group's symbols is read. Later releases may add fields at the end. */
typedef struct dx_binding {
    const dx_expr *symbol;
    const dx_expr *original;  /**< What it stands for in the outer graph; perhaps itself. */
    size_t input;             /**< Among the inputs of dx_group_graph(). */
    size_t item;              /**< Which tensor, if that input is a list; else 0. */
    dx_binding_source source; /**< A size, an element in row-major order, or the list's length. */
    size_t index;             /**< The axis or the element. */
} dx_binding;

/** Makes a group of these nodes, given in any order, and leaves `graph` unchanged. Each distinct
 *  compound formula in the outside inputs gets a fresh symbol, unless it can be written in the symbols
 *  that they carry already. The group goes with the context, unless freed.
 *
 *  Returns NULL with DX_ERR_ARGUMENT if a node is not one of the graph's or has a body, and with
 *  DX_ERR_SHAPE if a node cannot run or needs a size that cannot be read from the inputs. */
DX_API dx_group *dx_group_new(dx_graph *graph, const dx_node *const *nodes, size_t count);

/** Frees the group and its graph early. Accepts NULL. */
DX_API void dx_group_free(dx_group *group);

/** Returns the group as a graph of its own, which the group owns, so do not free it. Its inputs are the
 *  outside inputs, constants too, in the order of first use. Its facts relate the symbols. It has no
 *  outputs marked. */
DX_API dx_graph *dx_group_graph(const dx_group *group);

/** Returns the value of dx_group_graph() for one that the nodes use or make, else NULL. */
DX_API const dx_value *dx_group_value(const dx_group *group, const dx_value *outer);

/** Returns the value of the outer graph that is the group's input `index`. It dies with that graph. */
DX_API const dx_value *dx_group_outer_input(const dx_group *group, size_t index);

/** Every symbol in the group's types has one binding, which the group owns. */
DX_API size_t dx_group_binding_count(const dx_group *group);
DX_API const dx_binding *dx_group_binding(const dx_group *group, size_t index);

/** As dx_graph_program(), with one input: the values of the bindings, in order. Unlike the graph's
 *  program, it can use symbols that are read from elements and lists. */
DX_API dx_program_builder *dx_group_program(dx_group *group);

/** Disjoint cases that cover all sizes at which a graph runs. The context owns them. */
typedef struct dx_cases dx_cases;

/** Splits each undecided broadcast in the graph's shapes three ways: equal, left is 1, right is 1.
 *  Cases that the facts rule out are left out. Returns NULL with DX_ERR_LIMIT past `most` cases,
 *  and with DX_ERR_SHAPE if no case is left. The cases do not need the graph. */
DX_API dx_cases *dx_split_broadcasts(dx_graph *graph, size_t most);

DX_API size_t dx_case_count(const dx_cases *cases);

/** Returns the condition under which a case applies. */
DX_API const dx_expr *dx_case_condition(const dx_cases *cases, size_t index);

/** Returns a value's type in one case, with no broadcast in its shape. Returns NULL on failure: with
 *  DX_ERR_ARGUMENT for a value that was not in the graph when it was split. */
DX_API const dx_type *dx_case_type(const dx_cases *cases, size_t index, const dx_value *value);

/** Returns a formula whose value is the index of the case that applies. Add it to a shape program to
 *  choose at run time. */
DX_API const dx_expr *dx_case_selector(const dx_cases *cases);

DX_END_DECLS
#endif

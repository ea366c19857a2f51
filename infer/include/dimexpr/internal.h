/* Calls that only dimexpr's own formats and passes make. They are not API: this header is not installed, no
 * shared library exports them, and any release may change them. */
#ifndef DIMEXPR_INTERNAL_H
#define DIMEXPR_INTERNAL_H

#include <dimexpr/import.h>

/* How the file was read, so that a report's warnings can give a command that reads it the same way. These
 * accept NULL, and cannot fail. */

/** Flags, to be joined by `|`. */
enum {
    DXI_FILE_READS_EXTERNAL = 1, /**< Its small external constants were read. */
    DXI_FILE_READ_ONLY = 2       /**< Its format is not written, so no such command is offered. */
};

/** Names the file, or none if `path` is NULL. The path must last as long as the graph. */
void dxi_graph_set_file(dx_graph *graph, const char *path, unsigned flags);

/** Flags, to be joined by `|`. */
enum {
    DXI_MARK_RESHAPED = 1, /**< An input whose shape the user gave, in place of the file's. */
    DXI_MARK_RETYPED = 2,  /**< One whose dtype the user changed too. */
    DXI_MARK_EXTERNAL = 4  /**< As for dx_value_mark_external(). */
};

/** Adds those to the value's marks. */
void dxi_value_mark(const dx_value *value, unsigned marks);

/* Caution. A model that is written must not rest on what a runtime does not check. */

/** Flags, to be joined by `|`. */
enum {
    DXI_DISTRUST_DEFAULTS = 1,       /**< An input with a default is an input like any other. */
    DXI_DISTRUST_DECLARED_SIZES = 2, /**< A declaration gives an opaque value only its dtype and its rank. */
    DXI_DISTRUST_DECLARED_RANKS = 4, /**< It gives only the dtype. */
    /** A requirement is neither a fact nor listed. A type then holds wherever its value is computed, whatever
     *  becomes of the other nodes. */
    DXI_DISTRUST_REQUIREMENTS = 8,
    /** A size that the graph's runtime and the specification disagree on is a fresh one. A node that only one
     *  of them accepts is read as that one reads it. */
    DXI_DISTRUST_RUNTIME = 16,
    /** The items of a list that is an input may differ in each size that is not a number. */
    DXI_DISTRUST_ITEM_SIZES = 32,
    /** An input's value, unlike a size, may be too large for an int32 or to be exact in a float. */
    DXI_DISTRUST_SMALL_VALUES = 64
};

/** Has inference do without those from here on. Accepts NULL. */
void dxi_graph_distrust(dx_graph *graph, unsigned flags);

/** Returns whether the graph's types are sure to rest on no assumption, default, requirement or runtime, and
 *  it has no bodies. Distrusting those would then change nothing. False for NULL. */
bool dxi_graph_is_unconditional(const dx_graph *graph);

/** Returns whether a requirement of a finished graph, or of a body, leaves a size no room, as `past == 0`
 *  does. That is how one name on sizes that differ shows. False for NULL and on failure. */
bool dxi_graph_has_doubtful_names(const dx_graph *graph);

/** Returns whether it is a body that would fail wherever it ran. False for NULL. */
bool dxi_subgraph_would_fail(const dx_subgraph *subgraph);

/** A runtime infers shapes of its own as it loads a model. Returns whether those may go wrong at this node if
 *  more is declared of the values that lead to it: it stands in a body that would fail, or the runtime would
 *  not compute what it infers. That takes DXI_DISTRUST_RUNTIME to find out. False for NULL. */
bool dxi_node_is_fragile(const dx_node *node);

/** Returns whether the node has a requirement that the facts before it did not prove, or went unchecked.
 *  False for NULL. */
bool dxi_node_may_fail(const dx_node *node);

#endif

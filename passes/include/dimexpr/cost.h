/* What a graph costs, as formulas of its input sizes, and one plan of its memory for all of them.
 * docs/cost.md says what is counted. Accessors accept NULL and an index past the end, and then return NULL,
 * false or 0. The context owns the formulas, and the cost owns the rest of what they return. */
#ifndef DIMEXPR_COST_H
#define DIMEXPR_COST_H

#include <dimexpr/report.h>

DX_BEGIN_DECLS

/** It goes with the context, unless freed. It must not be read once its graph has changed or is freed. */
typedef struct dx_cost dx_cost;

/** Start from `{.size = sizeof(dx_cost_options)}`: 0 is every field's default, and later releases may add
 *  fields at the end. */
typedef struct dx_cost_options {
    size_t size;
    int64_t alignment; /**< Of each offset: a power of two of at most 2**30. The default is 16. */
} dx_cost_options;

/** Returns the cost of a finished graph, or NULL on failure: DX_ERR_SHAPE if the graph has an error, and
 *  DX_ERR_ARGUMENT for a bad option or in a body. `options` may be NULL. */
DX_API dx_cost *dx_graph_cost(dx_graph *graph, const dx_cost_options *options);

/** The same for a report that has run, under its assumptions and at its bound sizes. */
DX_API dx_cost *dx_report_cost(dx_report *report, const dx_cost_options *options);

/** Frees the cost early. Accepts NULL. */
DX_API void dx_cost_free(dx_cost *cost);

/* Totals. */

/** Later releases may add measures at the end. */
typedef enum dx_measure { DX_WEIGHT_BYTES, DX_MULTIPLY_ADDS, DX_PEAK_BYTES, DX_ARENA_BYTES } dx_measure;

/** Returns a formula that holds at all sizes that meet the assumptions and requirements, and leaves out the
 *  omissions below. It holds a size that is known only at run time if that has no bound. */
DX_API const dx_expr *dx_cost_total(const dx_cost *cost, dx_measure measure);

/** Returns whether a run may need less, since the data decides a size, a branch or a count. */
DX_API bool dx_cost_is_upper_bound(const dx_cost *cost, dx_measure measure);

/** What a total leaves out. Later releases may add fields at the end. */
typedef struct dx_omission {
    dx_measure measure;    /**< What DX_PEAK_BYTES leaves out is not in the arena either. */
    const dx_node *node;   /**< NULL for an input or a constant. */
    const dx_value *value; /**< NULL if it is the node's work, bodies or attributes. */
    const char *reason;
} dx_omission;

DX_API size_t dx_cost_omission_count(const dx_cost *cost);
DX_API const dx_omission *dx_cost_omission(const dx_cost *cost, size_t index);

/** A moment of the run that may be the peak. Later releases may add fields at the end. */
typedef struct dx_peak {
    const dx_expr *bytes;
    const dx_node *node;           /**< NULL if the graph has no node. */
    const dx_value *const *values; /**< Those that are held, the largest first. */
    size_t value_count;
} dx_peak;

/** The peak is the largest of these. The first is the largest at typical sizes. */
DX_API size_t dx_cost_peak_count(const dx_cost *cost);
DX_API const dx_peak *dx_cost_peak(const dx_cost *cost, size_t index);

/** The work of all nodes of one operator. Later releases may add fields at the end. */
typedef struct dx_operator_work {
    const char *op;
    size_t node_count;
    const dx_expr *multiply_adds;
} dx_operator_work;

/** The operators that multiply and add, the busiest at typical sizes first. */
DX_API size_t dx_cost_operator_count(const dx_cost *cost);
DX_API const dx_operator_work *dx_cost_operator(const dx_cost *cost, size_t index);

/* The memory plan. Give its formulas to dx_program_add_result(), and a run needs no planning. */

/** Returns the graph whose values are placed. For a report it need not be dx_report_graph(). */
DX_API dx_graph *dx_cost_graph(const dx_cost *cost);

/** These return the room that a value of that graph has in the arena, and where that starts. They return NULL
 *  for a weight, an omission and a value that is never made, and on failure. A result of a call, and most
 *  results of an If's branches, have the place of their node's output. */
DX_API const dx_expr *dx_cost_bytes(dx_cost *cost, const dx_value *value);
DX_API const dx_expr *dx_cost_offset(dx_cost *cost, const dx_value *value);

/* Text, in UTF-8 with names escaped. The context owns it. These return NULL on failure. */

/** Returns what `dimexpr cost` prints. `flags` are those of dx_report_text(). */
DX_API const char *dx_cost_text(dx_cost *cost, unsigned flags);

/** Returns an SVG document of the memory over a run, and the peak against each size. `title` may be NULL. */
DX_API const char *dx_cost_plot(dx_cost *cost, const char *title);

/** Returns what `dimexpr emit` prints: a file of C99 that checks the inputs' sizes, and computes the outputs'
 *  and the memory plan. It takes options, and fails, as dx_program_emit() does. */
DX_API const char *dx_cost_emit(dx_cost *cost, const dx_emit_options *options);

/** Reads a number of bytes, such as "1048576", "500MB" or "1.5GiB", rounded down. Returns 0 on failure:
 *  DX_ERR_SYNTAX for other text, and unless the number is from 1 to 2**63 - 1. */
DX_API int64_t dx_parse_bytes(dx_ctx *ctx, const char *text);

DX_END_DECLS
#endif

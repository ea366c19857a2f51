/* What a check of a whole graph finds, as data and as the text that the dimexpr command prints.
 * It knows no file format. */
#ifndef DIMEXPR_REPORT_H
#define DIMEXPR_REPORT_H

#include <dimexpr/graph.h>

DX_BEGIN_DECLS

/** Make one, add any assumptions and sizes, run it once, then read it. Adding or running after that
 *  is DX_ERR_ARGUMENT. The context owns it. */
typedef struct dx_report dx_report;

/** Adds inputs, nodes and outputs to a graph that has none, the same ones on every call. Any status
 *  but DX_OK fails the context. */
typedef dx_status dx_report_source(void *payload, dx_graph *graph);

/** Returns a report on the graph that `build` makes, or NULL on failure. dx_report_run() calls
 *  `build` once, and once more each if there are assumptions or bound sizes. To confirm a warning
 *  it may call it a few times more, with a graph that gives the inputs other types. */
DX_API dx_report *dx_report_new(dx_ctx *ctx, dx_report_source *build, void *payload);

/** Assumes a condition on the input sizes and values. DX_ERR_ARGUMENT if it is not a condition. */
DX_API dx_status dx_report_assume(dx_report *report, const dx_expr *condition);

/** As dx_report_assume() of the parsed text, which may also name sizes that are known only at run time.
 *  Parsing such a name before the run would have inference pick another. What it says of them only settles
 *  caveats: no type rests on it, and dx_optimize() refuses it. */
DX_API dx_status dx_report_assume_text(dx_report *report, const char *condition);

/** Gives a value to a size of the inputs, an element of one, or a size that is known only at run time.
 *  DX_ERR_ARGUMENT if a size would be negative, or has a value already. dx_report_run() gives that for a size
 *  that differs between the iterations of a loop. */
DX_API dx_status dx_report_bind(dx_report *report, const char *size, int64_t value);

/** Has the report's graphs follow a runtime, as dx_graph_set_runtime() does. */
DX_API dx_status dx_report_set_runtime(dx_report *report, dx_runtime runtime);

/** Infers and checks. DX_ERR_SHAPE says that there is an error among the diagnostics; that is an
 *  answer, so the context does not fail. It does fail with DX_ERR_ARGUMENT for a size that no input
 *  has, and the message lists the real ones; and with DX_ERR_CONTRADICTION if the assumptions and
 *  bound sizes cannot hold together. */
DX_API dx_status dx_report_run(dx_report *report);

/* Reading. Before a run, or after one that failed the context, these return NULL or 0. */

/** Returns the finished graph under the assumptions, and at the bound sizes unless they break a
 *  requirement. The report owns it, so do not free it. */
DX_API dx_graph *dx_report_graph(const dx_report *report);

/** The graph's diagnostics, the warnings of docs/warnings.md, and an error for each of the first few causes
 *  for which the bound sizes break a requirement. The report owns these and the next. */
DX_API size_t dx_report_diagnostic_count(const dx_report *report);
DX_API const dx_diagnostic *dx_report_diagnostic(const dx_report *report, size_t index);

/** The requirements that the graph would have without the assumptions, and that they imply; then those on the
 *  data that assumptions on run-time sizes imply. */
DX_API size_t dx_report_settled_count(const dx_report *report);
DX_API const dx_requirement *dx_report_settled(const dx_report *report, size_t index);

/** A symbol that inference made up, since no formula in the input sizes gives that size or element. Later
 *  releases may add fields at the end. */
typedef struct dx_runtime_size {
    const dx_expr *symbol;
    const dx_node *node;      /**< The node that decides it. NULL if it is read off an input or a constant. */
    const dx_value *value;    /**< The first whose type holds it. NULL if no type does. */
    const dx_expr *min, *max; /**< They hold wherever the node runs. NULL is no bound. */
} dx_runtime_size;

/** Those in the types, conditions, trip counts and caveats of dx_report_graph(), and in each other's bounds.
 *  The report owns them. */
DX_API size_t dx_report_runtime_size_count(const dx_report *report);
DX_API const dx_runtime_size *dx_report_runtime_size(const dx_report *report, size_t index);

/** Returns whether the model is sure to run at all sizes that the assumptions and bindings allow, short of
 *  what is taken on trust: there is no diagnostic, unknown shape, unchecked node, or requirement on sizes or
 *  data. */
DX_API bool dx_report_passes_strictly(const dx_report *report);

/** Flags for the text, to be joined by `|`. */
enum {
    DX_REPORT_ALL = 1,    /**< Lists every value, those of bodies and calls too, and groups no rows. */
    DX_REPORT_COLOR = 2,  /**< Uses ANSI colours. */
    DX_REPORT_STRICT = 4, /**< The last line says "ok" only if dx_report_passes_strictly(). */
    DX_REPORT_ERRORS = 8  /**< Gives only the errors, and the last line. */
};

/** Returns the report as lines of UTF-8, with control characters in names escaped. The context owns
 *  the text. Returns NULL on failure. */
DX_API const char *dx_report_text(dx_report *report, unsigned flags);

/** As dx_report_text(), but tells for each size of one value which nodes changed it on its way from
 *  the inputs. A name that the top level lacks is looked for in bodies and calls, where `node/body/name` or
 *  `node/name` picks among several. DX_ERR_ARGUMENT if no value has that name; the message offers the nearest
 *  ones. */
DX_API const char *dx_report_explain(dx_report *report, const char *name, unsigned flags);

DX_END_DECLS
#endif

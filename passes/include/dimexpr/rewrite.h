/* Making a graph smaller with what is known of its shapes, or making its batch dynamic. The result is another
 * graph, whose nodes and values keep the names and the sources of those that survive, so that
 * <dimexpr/model.h> can write it. */
#ifndef DIMEXPR_REWRITE_H
#define DIMEXPR_REWRITE_H

#include <dimexpr/report.h>

DX_BEGIN_DECLS

/** The context owns it. */
typedef struct dx_rewrite dx_rewrite;

/** Runs a report that has yet to run, following onnxruntime, and optimises its graph under its assumptions
 *  and at its bound sizes. docs/optimizing.md says what changes and what is promised. Returns NULL on
 *  failure. DX_ERR_ARGUMENT if a size that is known only at run time is bound, or is named in an
 *  assumption. */
DX_API dx_rewrite *dx_optimize(dx_report *report);

/** The axis of an input or an output that all samples share. */
enum { DX_NO_BATCH_AXIS = INT32_MAX };

typedef struct dx_batch_axis {
    const char *name; /**< Of an input or an output. */
    int axis;         /**< A negative one counts from the end. */
} dx_batch_axis;

/** Later releases may add fields at the end, and take those past `size` as 0. */
typedef struct dx_unfreeze_options {
    size_t size;      /**< sizeof(dx_unfreeze_options). */
    const char *name; /**< An identifier. NULL keeps the name that the batch has, or else is "batch". */
    /** An input that is not listed has the batch on axis 0, unless it is a scalar or has a default. */
    const dx_batch_axis *axes;
    size_t axis_count;
} dx_unfreeze_options;

/** Runs a report that has yet to run, following onnxruntime, and makes the fixed batch of its graph dynamic,
 *  so that each sample gets what it did. docs/unfreezing.md says how. `options` may be NULL, and is borrowed
 *  for the call. Returns NULL on failure. DX_ERR_ARGUMENT for a name or an axis that the graph lacks, a name
 *  for the batch that is in use, and a report that assumes anything or binds other than input sizes. */
DX_API dx_rewrite *dx_unfreeze(dx_report *report, const dx_unfreeze_options *options);

/* Reading. These accept NULL, and then return NULL or 0. The rewrite owns what they return. */

/** Returns the new graph, which is finished. Returns NULL if there is none, because the report has an error
 *  or the new graph could not be shown to match the old; dx_rewrite_text() then says why. */
DX_API dx_graph *dx_rewrite_graph(const dx_rewrite *rewrite);

/** How many nodes of one operator there were and are, in all bodies. Later releases may add fields at the
 *  end. */
typedef struct dx_operator_change {
    const char *op;
    size_t before, after;
} dx_operator_change;

/** Lists every operator of either graph but Constant, those that lost the most nodes first. */
DX_API size_t dx_rewrite_operator_count(const dx_rewrite *rewrite);
DX_API const dx_operator_change *dx_rewrite_operator(const dx_rewrite *rewrite, size_t index);

/** Lists in words what the new graph relies on and does not check, such as an assumption. */
DX_API size_t dx_rewrite_reliance_count(const dx_rewrite *rewrite);
DX_API const char *dx_rewrite_reliance(const dx_rewrite *rewrite, size_t index);

/** Returns what changed and on what that relies, or why there is no new graph, as lines of UTF-8. `flags` are
 *  those of dx_report_text(). The context owns the text. Returns NULL on failure. */
DX_API const char *dx_rewrite_text(dx_rewrite *rewrite, unsigned flags);

DX_END_DECLS
#endif

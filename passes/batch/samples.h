/* How a tensor that depends on no sample differs from one sample of the traced batch to the next. An export
 * at batch 2 folds a class token into two equal rows, and `arange(batch)` into rows that count. */
#ifndef DXI_BATCH_SAMPLES_H
#define DXI_BATCH_SAMPLES_H

#include "passes/batch/place.h"

/* Starts as {graph, batch, {.arena = arena}}. The batch is a number. */
typedef struct dxi_samples {
    const dx_graph *graph;
    const dx_expr *batch;
    dxi_map answers;
    const dx_value *unread; /* The last constant whose elements were needed and could not be had, or NULL. */
} dxi_samples;

enum { DXI_ALL_COLUMNS = -1 };

/* Returns whether each element can be shown to be `*step` more than the same one of the sample before. Only
 * integers have a step other than 0. A column is one index of the last axis, where the batch is not. */
bool dxi_find_step(dxi_samples *samples, const dx_value *value, dxi_place place, int64_t column,
                   int64_t *step);

/* Returns whether all samples can be shown to have the same elements. */
bool dxi_is_uniform(dxi_samples *samples, const dx_value *value, dxi_place place);

/* Returns whether no element can be negative. */
bool dxi_has_no_negatives(dxi_samples *samples, const dx_value *value);

#endif

/* frozen-size: a target such as [1, 6, -1] takes any batch, and folds it into the axis of the -1. Nothing
 * fails, but the samples then share one result. A model may also merge the batch on purpose and split it off
 * again, so there is a warning only if the fold lasts to an output. */
#include "dimexpr/symbols.h"
#include "infer/graph/operands.h"
#include "passes/advice/batch_name.h"
#include "passes/advice/command.h"
#include "passes/advice/cramped.h"
#include "passes/advice/kinds.h"
#include "passes/batch/parallel.h"

typedef enum fold_state {
    MERGED,     /* The batch is a factor of a later axis, behind a constant 1. */
    STRADDLING, /* The samples are still in order, but one may end in the middle of an axis. */
    MIXED       /* A node has worked across those, so no view can part them again. */
} fold_state;

/* What a Reshape has done to a value. */
typedef struct fold {
    const dx_node *reshape;
    const dx_expr *batch;
    const dx_expr *leading; /* The count in front of the batch, before the Reshape. */
    fold_state state;
} fold;

/* Returns the first axis whose size depends on the batch, or the rank. */
static size_t axis_with(dx_ctx *ctx, dx_exprs dims, const dx_expr *batch)
{
    size_t axis = 0;
    while (axis < dims.count && !dxi_has_symbol(ctx, dims.items[axis], batch))
        axis++;
    return axis;
}

/* Where a fold starts. */

/* Returns the axis that a target with some fixed size leaves open, or 0. */
static size_t open_axis(const dx_node *node)
{
    const dx_exprs target = dxi_has_fixed_target(node) ? node->inputs[1]->type->contents : (dx_exprs){0};
    for (size_t axis = 1; axis < target.count && node->outputs->type->dims.count == target.count; axis++)
        if (dxi_is_integer(target.items[axis], -1))
            return axis;
    return 0;
}

static bool starts_fold(dx_ctx *ctx, const dx_node *node, const dx_expr *batch, fold *found)
{
    const size_t open = open_axis(node);
    if (open == 0)
        return false;
    const dx_exprs before = node->inputs[0]->type->dims, after = node->outputs->type->dims;
    const size_t from = axis_with(ctx, before, batch);
    if (from == before.count || axis_with(ctx, after, batch) != open ||
        !dxi_whole_quotient(ctx, after.items[open], batch))
        return false;
    *found = (fold){node, batch, dx_product(ctx, before.items, from)};
    if (dx_product(ctx, after.items, open) == dx_integer(ctx, 1)) {
        found->state = MERGED;
        return from == 0 && after.items[open] != batch;
    }
    /* In a merged axis, the order of the factors is unknown. */
    found->state = STRADDLING;
    return before.items[from] == batch &&
           !dxi_place_in_view(ctx, before, (dxi_place){from, dx_integer(ctx, 1)}, after, batch).inner;
}

/* How it spreads. */

/* Returns whether the node works on each index of its first axes apart, and leaves them in their order. */
static bool keeps_leading_axes(const dx_node *node, size_t count)
{
    dxi_parallel_axes axes;
    dxi_find_parallel_axes(node, &axes);
    const size_t rank = node->outputs->type->dims.count;
    size_t kept = 0;
    for (const dxi_parallel_axis *axis = axes.items; axis < axes.items + axes.count; axis++)
        kept += !axis->first_index && axis->inputs[0].from_end == axis->outputs[0].from_end &&
                rank - axis->outputs[0].from_end < count;
    return kept == count;
}

/* Returns whether the output is folded too. */
static bool spread(dx_ctx *ctx, const dx_value *output, fold *f)
{
    const dx_node *node = output->producer;
    const dx_exprs dims = output->type->dims;
    if (!node->has_builtin_rule || node->last_subgraph || !dims.items)
        return false;
    const size_t axis = axis_with(ctx, dims, f->batch);
    if (f->state == MERGED && axis < dims.count)
        return axis > 0 && dims.items[axis] != f->batch;
    if (f->state == STRADDLING && dxi_is_view(node))
        return !dxi_places_after(ctx, dims, f->batch, f->leading, (dxi_place[DX_MAX_RANK]){{0}}) ||
               (axis > 0 && dims.items[axis] != f->batch && dxi_is_integer(f->leading, 1));
    if (f->state == MERGED && output->type->generated)
        return false;
    if (f->state == MERGED || !keeps_leading_axes(node, axis < dims.count ? axis + 1 : axis))
        f->state = MIXED;
    return true;
}

static void note_fold(dxi_map *folds, const dx_value *value, fold f)
{
    const fold *kept = dxi_copy(folds->arena, &f, 1, sizeof f);
    if (kept)
        dxi_map_put(folds, value, kept);
}

static void visit(dx_ctx *ctx, const dx_node *node, const dx_expr *batch, dxi_map *folds)
{
    const fold *given = NULL;
    for (size_t i = 0; i < node->input_count && !given && folds->count > 0; i++)
        given = node->inputs[i] && dxi_reads_elements(node, i) ? dxi_map_get(folds, node->inputs[i]) : NULL;
    fold f;
    if (!given && starts_fold(ctx, node, batch, &f))
        note_fold(folds, node->outputs, f);
    for (size_t i = 0; given && i < node->output_count; i++) {
        f = *given;
        if (spread(ctx, &node->outputs[i], &f))
            note_fold(folds, &node->outputs[i], f);
    }
}

/* The warning. */

/* A guess: a target starts with the traced batch, unless that was 1 and it starts with a sample's own axes.
 */
static int64_t traced_batch(dx_ctx *ctx, const dx_node *reshape)
{
    const dx_exprs before = reshape->inputs[0]->type->dims;
    const dx_expr *first = reshape->outputs->type->dims.items[0];
    for (size_t end = 1; end <= before.count; end++)
        if (first == before.items[end - 1] || first == dx_product(ctx, before.items + 1, end - 1))
            return 1;
    int64_t traced = 1;
    dx_expr_int64(first, &traced);
    return traced;
}

static void warn(dxi_advisor *advisor, const dx_value *output, const fold *f)
{
    const int64_t traced = traced_batch(advisor->ctx, f->reshape);
    if (dxi_is_given(advisor, dx_eq(advisor->ctx, f->batch, dx_integer(advisor->ctx, traced))))
        return;
    dxi_map_put(&advisor->explained, f->batch, f->batch);
    dx_diagnostic warning = {.code = "frozen-size", .node = f->reshape};
    warning.message = DXI_ADVICE_TEXT(
        advisor, "`%s` is folded into another axis, so samples mix in `%s`, which is %s",
        dxi_formula_text(advisor, f->batch), output->name, dxi_type_text(advisor, output->type));
    warning.note = DXI_ADVICE_TEXT(
        advisor, "its target [%s] has a number where the batch belongs, and turns %s into %s",
        dxi_target_text(advisor, f->reshape), dxi_type_text(advisor, f->reshape->inputs[0]->type),
        dxi_type_text(advisor, f->reshape->outputs->type));
    const char *purpose = DXI_ADVICE_TEXT(
        advisor, "if the model was traced at a batch of %lld, make that dynamic", (long long)traced);
    warning.help = dxi_unfreeze_help(advisor, purpose, (dx_exprs){&f->batch, 1}, traced);
    dxi_warn(advisor, warning);
}

void dxi_advise_on_folded_batch(dxi_advisor *advisor)
{
    const dx_subgraph *top = &advisor->unassumed->top;
    const dx_expr *batch = dxi_likely_batch(advisor->unassumed);
    if (!batch || dxi_map_get(&advisor->explained, batch))
        return;
    dxi_map folds = {.arena = &advisor->scratch};
    for (size_t i = 0; i < top->nodes.count && dxi_ok(advisor->ctx); i++)
        visit(advisor->ctx, top->nodes.items[i], batch, &folds);
    for (size_t i = 0; i < top->outputs.count && dxi_ok(advisor->ctx); i++) {
        const fold *f = dxi_map_get(&folds, top->outputs.items[i]);
        if (f) {
            warn(advisor, top->outputs.items[i], f);
            return;
        }
    }
}

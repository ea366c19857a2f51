/* Loop and Scan. */
#include "infer/rules/helpers/loop_exit.h"

static const dx_type *scalar(dx_ctx *ctx, dx_dtype dtype, const dx_expr *value)
{
    return dx_type_with_contents(ctx, dx_tensor_type(ctx, dtype, &(dx_shape){0}), &value, 1);
}

/* Returns the tensor with a new axis of that size, and with nothing said of its elements. */
static const dx_type *with_axis(dx_site *site, const dx_type *tensor, int64_t axis, const dx_expr *size)
{
    dx_ctx *ctx = site->ctx;
    const dx_exprs dims = dx_type_dims(tensor);
    if (dx_type_element(tensor))
        dx_reject(site, "the body must give a tensor to be stacked, not %s", dx_type_print(ctx, tensor));
    if (!dims.items)
        return dx_tensor_type(ctx, dx_type_dtype(tensor), NULL);
    const size_t at = dx_resolve_axis(site, axis, dims.count + 1);
    dx_shape shape = {0};
    for (size_t i = 0; i <= dims.count; i++)
        dx_shape_append(ctx, &shape, i == at ? size : dims.items[i - (i > at)]);
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, tensor->dtype, dxi_dims_of(&shape)});
}

/* Returns the tensor without one axis, whose size must equal `*size` unless that is still NULL. */
static const dx_type *without_axis(dx_site *site, const dx_type *tensor, int64_t axis, const dx_expr **size)
{
    dx_ctx *ctx = site->ctx;
    const dx_exprs dims = dx_type_dims(tensor);
    const size_t at = dims.items ? dx_resolve_axis(site, axis, dims.count) : 0;
    if (!dims.items || !dx_site_ok(site))
        return dx_tensor_type(ctx, dx_type_dtype(tensor), NULL);
    *size = dxi_require_equal(site, *size ? *size : dims.items[at], dims.items[at],
                              "the scanned inputs differ in length");
    const dx_shape shape = dxi_reduced_shape(ctx, dims, UINT64_C(1) << at, false);
    return dx_tensor_type(ctx, tensor->dtype, &shape);
}

/* Loop. */

/* Returns the number of iterations of a loop that goes on while a falling formula is not negative. Where
 * the formula is negative from the start, the result may be too. */
static const dx_expr *trips_while(dx_ctx *ctx, const dxi_induction *loop, const dx_expr *comparison)
{
    const dx_kind kind = comparison->kind;
    if (kind < DX_LT || kind > DX_GE || dxi_has_local_symbol(loop, comparison))
        return NULL;
    const dx_expr *const *sides = comparison->operands;
    const bool less = kind == DX_LT || kind == DX_LE;
    const dx_expr *slack =
        dx_sub(ctx, dx_sub(ctx, sides[less], sides[!less]), DXI_INT(kind == DX_LT || kind == DX_GT));
    const dx_expr *first = dxi_at_iteration(loop, slack, DXI_INT(0));
    const dx_expr *next = dxi_at_iteration(loop, slack, dx_add(ctx, loop->iteration, DXI_INT(1)));
    int64_t fall = 0;
    if (!first || !next || first->flags & DXI_RATIONAL || !dx_expr_int64(dx_sub(ctx, slack, next), &fall) ||
        fall <= 0)
        return NULL;
    return dx_add(ctx, dx_floordiv(ctx, first, DXI_INT(fall)), DXI_INT(2));
}

/* Returns the number of iterations until the first of the body's comparisons fails, and at least `least`. */
static const dx_expr *trips_until_false(dx_ctx *ctx, const dxi_induction *loop, int least)
{
    const dx_exprs comparisons =
        loop->continues->kind == DX_AND ? dx_expr_operands(loop->continues) : (dx_exprs){&loop->continues, 1};
    const dx_expr *trips = NULL;
    for (size_t i = 0; i < comparisons.count; i++) {
        const dx_expr *own = trips_while(ctx, loop, comparisons.items[i]);
        if (!own)
            return NULL;
        trips = trips ? dx_min(ctx, trips, own) : own;
    }
    return dx_max(ctx, trips, DXI_INT(least));
}

static const dx_expr *within_limit(dx_ctx *ctx, const dxi_induction *loop, const dx_expr *trips)
{
    return trips && loop->limit ? dx_min(ctx, trips, loop->limit) : trips;
}

/* Returns the number of iterations, or NULL if contents decide it. `allowed` is the first condition. */
static const dx_expr *count_trips(dx_ctx *ctx, const dxi_induction *loop, const dx_expr *allowed)
{
    dx_site *site = loop->site;
    const dx_kind continues = dx_expr_kind(loop->continues);
    if (continues == DX_TRUE)
        return loop->limit ? dxi_choose(ctx, site, allowed, loop->limit, DXI_INT(0)) : NULL;
    if (!continues || !loop->heeds_condition)
        return NULL;
    const dx_expr *started = continues == DX_FALSE ? DXI_INT(1) : trips_until_false(ctx, loop, 1);
    if (!started)
        return NULL;
    const dx_expr *trips = dxi_choose(ctx, site, allowed, started, DXI_INT(0));
    /* In a `while` loop, the first condition is the body's one step earlier. */
    const dx_expr *plain = trips_until_false(ctx, loop, 0);
    return within_limit(ctx, loop, plain && dxi_holds(site, dx_eq(ctx, trips, plain)) ? plain : trips);
}

/* With no trips, onnxruntime stacks to the shape that it infers before the run, with 0 for each size that it
 * does not know, and to [0] if it does not know the rank. */
static const dx_type *stacked(dx_site *site, const dx_type *result, const dx_expr *trips)
{
    dx_ctx *ctx = site->ctx;
    const dx_type *type = with_axis(site, result, 0, trips);
    if (dx_site_ok(site) && dxi_distrusts_runtime(site) && dx_type_dims(type).count != 1 &&
        !dxi_holds_where_computed(site, dx_ge(ctx, trips, DXI_INT(1)))) {
        site->opaque = site->node->is_fragile = true;
        return dx_tensor_type(ctx, dx_type_dtype(type), NULL);
    }
    return type;
}

static void infer_loop(dx_ctx *ctx, dx_site *site)
{
    const size_t carried = dx_input_count(site) > 2 ? dx_input_count(site) - 2 : 0;
    const dx_expr *limit = dx_has_input(site, 0) ? dxi_input_scalar(ctx, site, 0, "M") : NULL;
    /* Exporters write a `while` loop with the largest limit there is. */
    const bool is_limited = dx_has_input(site, 0) && !dxi_is_constant(limit, INT64_MAX);
    dxi_require_scalar(ctx, site, 1, "cond");
    const dx_expr *allowed =
        dx_has_input(site, 1) ? dxi_truth(ctx, dx_input_type(site, 1)) : dx_boolean(ctx, true);
    dxi_induction loop = dxi_new_induction(site, dxi_body_of(site, "body", carried + 2, 1));
    if (!loop.arguments)
        return;
    if (loop.body->result_count <= carried)
        dx_reject(site, "`body` must give the condition and the %zu values that the loop carries", carried);
    loop.limit = is_limited && limit ? dx_max(ctx, limit, DXI_INT(0)) : NULL;
    loop.first_carried_argument = 2;
    loop.first_carried_result = 1;
    loop.carried_count = carried;
    loop.stacks_results = true;
    /* With no condition given, the specification ignores the body's, but runtimes do not. */
    loop.heeds_condition = dx_has_input(site, 1) || dxi_follows_onnxruntime(site);
    loop.arguments[0] = scalar(ctx, DX_INT64, loop.iteration);
    loop.arguments[1] = scalar(ctx, DX_BOOL, DXI_INT(1));
    for (size_t i = 2; i < carried + 2; i++)
        loop.arguments[i] = dx_has_input(site, i) ? dx_input_type(site, i) : dx_unknown_type(ctx);
    if (!dxi_prove_carried_types(&loop))
        return;

    const dx_expr *starts = allowed;
    if (starts && is_limited)
        starts = loop.limit ? dx_and(ctx, starts, dx_ge(ctx, limit, DXI_INT(1))) : NULL;
    const dx_types results = dxi_exit_loop(&loop, starts, starts ? count_trips(ctx, &loop, allowed) : NULL);
    const dx_expr *trips = loop.run.subgraph->trips;
    for (size_t i = 0; i < dx_output_count(site) && results.items; i++)
        dx_set_output_type(site, i,
                           i < carried ? results.items[i + 1] : stacked(site, results.items[i + 1], trips));
    if (results.items && dx_output_count(site) > carried)
        dx_take_on_trust(site, dx_ge(ctx, trips, DXI_INT(1)),
                         "a loop with no trips stacks to the shape that its body would give");
}

/* Scan. */

static int64_t listed_axis(dx_ints axes, size_t index)
{
    return index < axes.count ? axes.items[index] : 0;
}

static dx_ints axes_for_each(dx_site *site, const char *name, size_t count)
{
    const dx_ints axes = dx_attr_ints(site, name);
    if (axes.items && axes.count != count)
        dxi_reject_as(site, "invalid-attribute", "attribute `%s` must have %zu items, not %zu", name, count,
                      axes.count);
    return axes;
}

/* The body runs for each item of the batch, and given lengths may each stop it early. */
static const dx_expr *batched_trips(dx_site *site, const dx_expr *batch, const dx_expr *length)
{
    const dx_expr *most = batch ? dx_mul(site->ctx, batch, length) : NULL;
    return most && !dx_has_input(site, 0) ? most : dx_fresh_size(site, NULL, most);
}

/* Before version 9, a first input gives lengths, and every other has a batch axis in front. */
/* The specification lets a state's first shape differ from the later ones. */
static void require_same_state(dx_ctx *ctx, dx_site *site, const dx_type *first, const dx_type *last)
{
    const dx_exprs before = dx_type_dims(first), after = dx_type_dims(last);
    if (!before.items || !after.items)
        return;
    const dx_expr *is_same = dx_boolean(ctx, before.count == after.count);
    for (size_t axis = 0; axis < before.count && axis < after.count; axis++)
        if (before.items[axis] && after.items[axis])
            is_same = dx_and(ctx, is_same, dx_eq(ctx, before.items[axis], after.items[axis]));
        else
            dx_take_on_trust(site, NULL, "the body keeps the shape of a state");
    dxi_require_in_onnxruntime(site, is_same, "the body changes the shape of a state");
}

static void infer_scan(dx_ctx *ctx, dx_site *site)
{
    const bool batched = dx_site_version(site) < 9;
    const size_t count = dx_input_count(site) - batched;
    const size_t scanned = (size_t)dxi_attr_positive(site, dx_attr_required(site, "num_scan_inputs"), 1);
    dxi_induction loop = dxi_new_induction(site, dxi_body_of(site, "body", count, 0));
    if (!loop.arguments)
        return;
    if (scanned > count || loop.body->result_count < count - scanned) {
        dx_reject(site, "`num_scan_inputs` does not fit the inputs and the body's outputs");
        return;
    }
    const size_t states = loop.carried_count = count - scanned;
    loop.stacks_results = true;
    const dx_ints input_axes = axes_for_each(site, "scan_input_axes", scanned);
    const dx_ints output_axes = axes_for_each(site, "scan_output_axes", loop.body->result_count - states);
    const dx_expr *batch = NULL;
    for (size_t i = 0; i < count; i++) {
        const dx_type *type = dx_input_type(site, i + batched);
        type = batched ? without_axis(site, type, 0, &batch) : type;
        loop.arguments[i] =
            i < states ? type : without_axis(site, type, listed_axis(input_axes, i - states), &loop.limit);
    }
    const dx_expr *outermost = batched ? batch : loop.limit;
    if (outermost)
        dxi_require_in_onnxruntime(site, dx_ge(ctx, outermost, DXI_INT(1)), "cannot scan an empty axis");
    if (!dx_site_ok(site) || !dxi_prove_carried_types(&loop))
        return;

    const dx_expr *length = loop.limit ? loop.limit : dx_fresh_size(site, NULL, NULL);
    const dx_expr *trips = batched && dx_has_input(site, 0) ? dx_fresh_size(site, NULL, length) : length;
    const dx_expr *starts = dx_ge(ctx, batch ? dx_mul(ctx, batch, trips) : trips, DXI_INT(1));
    const dx_types results = dxi_exit_loop(&loop, starts, trips);
    if (results.items && batched)
        loop.run.subgraph->trips = batched_trips(site, batch, length);
    for (size_t i = 0; i < states && results.items; i++)
        require_same_state(ctx, site, loop.initial[i], results.items[i]);
    for (size_t i = 0; i < dx_output_count(site) && results.items; i++) {
        const dx_type *type =
            i < states ? results.items[i]
                       : with_axis(site, results.items[i], listed_axis(output_axes, i - states), length);
        dx_set_output_type(site, i, batched ? with_axis(site, type, 0, batch) : type);
    }
}

static const dxi_op_def rows[] = {
    {"Loop", 1, "int64?, bool?, value?... -> value...", infer_loop, .attributes = "body"},
    {"Scan", 8, "int64?, any... -> any...", infer_scan, .attributes = "body directions num_scan_inputs"},
    {"Scan", 9, "any... -> any...", infer_scan,
     .attributes = "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
                   "scan_output_directions"},
};

DXI_DEFINE_FAMILY(loop, rows);

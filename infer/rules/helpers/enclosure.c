#include "infer/rules/helpers/enclosure.h"

#include "dimexpr/symbols.h"
#include "infer/graph/graph_internal.h"
#include "infer/rules/helpers/trust.h"

#include <math.h>

enum { MOST_VISITS = 256 };
#define LARGEST_SIZE 0x1p48  /* No memory holds a tensor of more elements. */
#define LARGEST_SCALE 0x1p16 /* Of a formula that counts as such a size. */
#define LARGEST_EXACT 0x1p53

/* The ends are whole numbers. A float that may be infinite or NaN has two infinite ends. */
typedef struct interval {
    double low, high;
} interval;

/* What the conditions of Where nodes tell of a value, at the position that is being followed. */
typedef struct narrowing {
    const struct narrowing *outer;
    const dx_value *value;
    interval within;
} narrowing;

typedef struct walker {
    dx_ctx *ctx;
    dx_site *site;
    size_t visits;
} walker;

static interval enclose(walker *w, const dx_value *value, const narrowing *known);

/* Intervals. */

static interval hull(interval a, interval b)
{
    return (interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static interval meet(interval a, interval b)
{
    return (interval){fmax(a.low, b.low), fmin(a.high, b.high)};
}

static interval corners(double a, double b, double c, double d)
{
    return (interval){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static interval all_of(dx_dtype dtype)
{
    if (!dxi_dtype_is(dtype, DXI_CLASS_INT | DXI_CLASS_BOOL) || dtype == DX_UINT64)
        return (interval){-HUGE_VAL, HUGE_VAL};
    const dx_range range = dxi_dtype_range(dtype);
    return (interval){(double)range.min, (double)range.max};
}

static bool is_within(interval x, double magnitude)
{
    return x.low >= -magnitude && x.high <= magnitude;
}

/* Returns what holds of an exact result once it is stored, where it may wrap around or round. */
static interval stored(interval exact, dx_dtype dtype)
{
    const interval whole = {floor(exact.low), ceil(exact.high)}, all = all_of(dtype);
    if (!dxi_dtype_is(dtype, DXI_CLASS_FLOAT))
        return dxi_dtype_is(dtype, DXI_CLASS_INT) && is_within(whole, LARGEST_EXACT) &&
                       whole.low >= all.low && whole.high <= all.high
                   ? whole
                   : all;
    /* Rounding does not carry a number past one that the float holds, and none more than doubles. */
    const double held = ldexp(1, (int)dxi_dtype_precision(dtype));
    if (!is_within(whole, dtype == DX_FLOAT16 ? held : LARGEST_EXACT))
        return all;
    return (interval){whole.low < -held ? 2 * whole.low : fmin(whole.low, held),
                      whole.high > held ? 2 * whole.high : fmax(whole.high, -held)};
}

static double end_of(const walker *w, const dx_expr *extreme, bool upper)
{
    dx_ctx *ctx = w->ctx;
    const double sign = upper ? 1 : -1;
    if (extreme->flags & DXI_PARTIAL || (extreme->flags & DXI_ROUNDED && extreme->flags & DXI_SYMBOLIC))
        return sign * HUGE_VAL;
    const dx_expr *whole = extreme->flags & DXI_RATIONAL
                               ? (upper ? dx_ceildiv : dx_floordiv)(ctx, extreme, DXI_INT(1))
                               : extreme;
    const dx_range range = dx_facts_bounds(dxi_site_facts(w->site), whole);
    const double end = (double)(upper ? range.max : range.min);
    if (fabs(end) < LARGEST_EXACT)
        return end;
    const bool is_of_sizes = extreme->flags & DXI_SYMBOLIC && !(extreme->flags & DXI_GENERATED) &&
                             !dxi_has_input_value(ctx, extreme) && dxi_scale_of(extreme) <= LARGEST_SCALE;
    return sign * (is_of_sizes ? LARGEST_SIZE : HUGE_VAL);
}

/* Nodes that only move elements. */

typedef struct sources {
    size_t first, count; /* The inputs among whose elements are all those of the outputs, */
    size_t stride;       /* which lie so far apart, */
    bool has_zeros;      /* but for zeros, if this is set. */
} sources;

static sources sources_of(const dx_node *node)
{
    static const char *const of_first_input[] = {
        "Compress", "Expand", "Flatten", "Gather",  "GatherElements", "GatherND",  "Identity",
        "Reshape",  "Slice",  "Split",   "Squeeze", "Tile",           "Transpose", "Unsqueeze"};
    for (size_t i = 0; i < DX_COUNT(of_first_input); i++)
        if (dxi_is_builtin(node, of_first_input[i]))
            return (sources){0, 1, 1};
    if (dxi_is_builtin(node, "Concat"))
        return (sources){0, node->input_count, 1};
    if (dxi_is_builtin(node, "Pad") && dx_node_input(node, 1))
        return dx_node_input(node, 2) ? (sources){0, 2, 2} : (sources){0, 1, 1, .has_zeros = true};
    return dxi_is_builtin(node, "Where") ? (sources){1, 2, 1} : (sources){0};
}

static interval enclose_moved(walker *w, const dx_node *node, sources from)
{
    interval all = enclose(w, dx_node_input(node, from.first), NULL);
    for (size_t i = 1; i < from.count; i++)
        all = hull(all, enclose(w, dx_node_input(node, from.first + i * from.stride), NULL));
    return from.has_zeros ? hull(all, (interval){0, 0}) : all;
}

/* Where. */

/* Returns what a comparison of integers tells of its first operand, where it has that outcome. */
static narrowing narrowed_by(walker *w, const dx_node *test, bool outcome, const narrowing *known)
{
    const bool is_less = dxi_is_builtin(test, "Less"), is_at_most = dxi_is_builtin(test, "LessOrEqual"),
               is_greater = dxi_is_builtin(test, "Greater"),
               is_at_least = dxi_is_builtin(test, "GreaterOrEqual");
    const dx_value *tested = dx_node_input(test, 0);
    if (!(is_less || is_at_most || is_greater || is_at_least) ||
        !dxi_dtype_is(dx_type_dtype(dx_value_type(tested)), DXI_CLASS_INT))
        return (narrowing){known};
    const interval other = enclose(w, dx_node_input(test, 1), known);
    const double gap = (is_less || is_greater) == outcome ? 1 : 0;
    return (narrowing){known, tested,
                       (is_less || is_at_most) == outcome ? (interval){-HUGE_VAL, other.high - gap}
                                                          : (interval){other.low + gap, HUGE_VAL}};
}

static interval enclose_where(walker *w, const dx_node *node, const narrowing *known)
{
    const dx_node *test = dx_value_producer(dx_node_input(node, 0));
    const narrowing if_true = narrowed_by(w, test, true, known),
                    if_false = narrowed_by(w, test, false, known);
    const interval chosen = enclose(w, dx_node_input(node, 1), &if_true);
    return hull(chosen, enclose(w, dx_node_input(node, 2), &if_false));
}

/* Arithmetic. Each of these returns `all` for a node or operands that it does not follow. */

static interval enclose_clamped(walker *w, const dx_node *node, const narrowing *known, interval all)
{
    const bool is_clip = dxi_is_builtin(node, "Clip");
    interval y = enclose(w, dx_node_input(node, 0), known);
    if (is_clip && node->input_count == 1)
        return all; /* Its bounds may be attributes. */
    for (size_t i = 1; i < node->input_count; i++) {
        if (!node->inputs[i])
            continue;
        const interval x = enclose(w, node->inputs[i], known);
        if (!isfinite(x.low + x.high + y.low + y.high))
            return all;
        const bool raises = is_clip ? i == 1 : dxi_is_builtin(node, "Max");
        y = raises ? (interval){fmax(y.low, x.low), fmax(y.high, x.high)}
                   : (interval){fmin(y.low, x.low), fmin(y.high, x.high)};
    }
    return y;
}

static interval unary_result(const dx_node *node, interval x, interval all)
{
    if (dxi_is_builtin(node, "Neg"))
        return (interval){-x.high, -x.low};
    if (dxi_is_builtin(node, "Abs"))
        return (interval){fmax(0, fmax(x.low, -x.high)), fmax(-x.low, x.high)};
    if (dxi_is_builtin(node, "Log"))
        return x.low >= 1 ? (interval){0, log(x.high) + 1} : all;
    return x;
}

static interval binary_result(const dx_node *node, interval a, interval b, interval all)
{
    if (dxi_is_builtin(node, "Add"))
        return (interval){a.low + b.low, a.high + b.high};
    if (dxi_is_builtin(node, "Sub"))
        return (interval){a.low - b.high, a.high - b.low};
    if (dxi_is_builtin(node, "Mul"))
        return corners(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    if (b.low < 1)
        return all;
    if (dxi_is_builtin(node, "Div"))
        return corners(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    const double largest = isfinite(all.high) ? b.high - 1 : b.high;
    return (interval){a.low >= 0 ? 0 : -largest, largest};
}

static bool is_among(const dx_node *node, const char *const *ops)
{
    while (*ops && !dxi_is_builtin(node, *ops))
        ops++;
    return *ops;
}

#define IS_AMONG(node, ...) is_among(node, (const char *const[]){__VA_ARGS__, NULL})

static interval enclose_result(walker *w, const dx_node *node, dx_dtype dtype, const narrowing *known)
{
    const interval all = all_of(dtype);
    if (dxi_is_builtin(node, "Where"))
        return enclose_where(w, node, known);
    const sources from = sources_of(node);
    if (from.count > 0)
        return enclose_moved(w, node, from);
    if (IS_AMONG(node, "Clip", "Max", "Min"))
        return enclose_clamped(w, node, known, all);
    const bool is_unary = IS_AMONG(node, "Abs", "Cast", "Ceil", "Floor", "Log", "Neg", "Round");
    if (!is_unary && !IS_AMONG(node, "Add", "Div", "Mod", "Mul", "Sub"))
        return all;
    const interval a = enclose(w, dx_node_input(node, 0), known);
    const interval b = is_unary ? a : enclose(w, dx_node_input(node, 1), known);
    if (!isfinite(a.low + a.high + b.low + b.high))
        return all;
    return stored(is_unary ? unary_result(node, a, all) : binary_result(node, a, b, all), dtype);
}

static interval enclose(walker *w, const dx_value *value, const narrowing *known)
{
    const dx_dtype dtype = dx_type_dtype(dx_value_type(value));
    interval found = all_of(dtype);
    if (!value || ++w->visits > MOST_VISITS || !dx_site_ok(w->site))
        return found;
    const dxi_extremes extremes = dxi_type_extremes(w->ctx, value->type);
    if (extremes.min && extremes.max) {
        const interval ends = {end_of(w, extremes.min, false), end_of(w, extremes.max, true)};
        found = meet(found, ends);
    }
    /* Extremes hold at all positions, so only a narrowing can improve on them. */
    if (!extremes.min || (known && found.low < found.high) || !isfinite(found.low + found.high))
        found = meet(found, enclose_result(w, value->producer, dtype, known));
    for (; known; known = known->outer)
        if (known->value == value)
            found = meet(found, known->within);
    return found;
}

/* Demands. */

static bool ends_meet(const walker *w, const dx_expr *min, const dx_expr *max, dxi_demand demand)
{
    dx_ctx *ctx = w->ctx;
    const dx_expr *unused = demand.unused ? demand.unused : dx_boolean(ctx, false);
    return (!demand.least ||
            (min && dxi_holds(w->site, dx_or(ctx, dx_ge(ctx, min, demand.least), unused)))) &&
           (!demand.most || (max && dxi_holds(w->site, dx_or(ctx, dx_le(ctx, max, demand.most), unused))));
}

static const dx_expr *as_formula(dx_ctx *ctx, double end)
{
    return fabs(end) <= LARGEST_EXACT ? DXI_INT((int64_t)end) : NULL;
}

/* Elements that are only moved keep bounds that are formulas. The others get numbers. */
static bool meets(walker *w, const dx_value *value, dxi_demand demand)
{
    dx_ctx *ctx = w->ctx;
    if (!value || ++w->visits > MOST_VISITS)
        return false;
    const dxi_extremes extremes = dxi_type_extremes(ctx, value->type);
    if (extremes.min)
        return ends_meet(w, extremes.min, extremes.max, demand);
    const sources from = sources_of(value->producer);
    size_t met = 0;
    while (met < from.count &&
           meets(w, dx_node_input(value->producer, from.first + met * from.stride), demand))
        met++;
    if (met > 0 && met == from.count)
        return !from.has_zeros || ends_meet(w, DXI_INT(0), DXI_INT(0), demand);
    if (from.count > 0 && !dxi_is_builtin(value->producer, "Where"))
        return false;
    const interval found = enclose(w, value, NULL);
    return ends_meet(w, as_formula(ctx, found.low), as_formula(ctx, found.high), demand);
}

bool dxi_elements_meet(dx_site *site, const dx_value *value, dxi_demand demand)
{
    return meets(&(walker){dxi_site_ctx(site), site}, value, demand);
}

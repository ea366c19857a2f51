/* An inequality is taken to change its truth at most twice as the symbol rises, and exponential search finds
 * where. Those places, from all comparisons of a condition, cut the symbol's range into pieces. The guess is
 * the pieces on which the condition holds, if they are neighbours. It is then proved on both sides and
 * within. */
#include "dimexpr/evaluate.h"
#include "dimexpr/exponential_search.h"
#include "simplify/prover/samples.h"
#include "simplify/questions/reduce.h"

enum { LARGEST_CONDITION = 64 /* Nodes. */, MOST_CHANGES = 2 };

#define FURTHEST_VALUE (INT64_C(1) << 40)

typedef struct scan {
    dx_facts *facts;
    const dx_expr *symbol;
    dxi_known known; /* A copy, since proofs narrow the range. */
    int64_t last;
    dxi_expr_list starts; /* Of the pieces. */
    const dx_expr *inequality;
    bool truth; /* Of that inequality, where the search started. */
} scan;

static bool holds_at(const scan *s, const dx_expr *condition, int64_t value)
{
    dx_ctx *ctx = s->facts->ctx;
    dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    dxi_evaluator evaluator = dxi_evaluator_new(ctx);
    dxi_evaluator_bind(&evaluator, s->symbol, dxi_small(dxi_allowed_value(&s->known, value)));
    dxi_rational truth = dxi_evaluate(&evaluator, condition);
    bool holds = dxi_is_defined(truth) && dxi_int_sign(truth.numerator) != 0;
    dxi_arena_rewind(&ctx->scratch, mark);
    return holds;
}

static bool is_unchanged(void *state, int64_t value)
{
    const scan *s = state;
    return holds_at(s, s->inequality, value) == s->truth;
}

static void cut_where_it_changes(scan *s, const dx_expr *inequality)
{
    int64_t start = s->known.range.min;
    s->inequality = inequality;
    for (int changes = 0; changes < MOST_CHANGES; changes++) {
        s->truth = holds_at(s, inequality, start);
        start = dxi_last_passing(is_unchanged, s, start, s->last) + 1;
        if (start > s->last)
            return;
        start = dxi_allowed_value(&s->known, start);
        dxi_push(s->facts->ctx, &s->starts, dxi_constant(s->facts->ctx, start));
    }
}

static void cut_by_comparisons(scan *s, const dx_expr *condition)
{
    if (!dxi_is_comparison(condition->kind)) {
        for (size_t i = 0; i < condition->count; i++)
            cut_by_comparisons(s, condition->operands[i]);
        return;
    }
    cut_where_it_changes(s, dxi_node(s->facts->ctx, DX_GE, condition->operands, 2));
    if (condition->kind != DX_GE)
        cut_where_it_changes(s, dxi_node(s->facts->ctx, DX_LE, condition->operands, 2));
}

/* Returns an empty range unless the pieces on which the condition holds are neighbours. */
static dx_range true_pieces(const scan *s, const dx_expr *condition)
{
    const dx_range none = {1, 0};
    size_t first = 0, end = 0;
    for (size_t i = 0; i < s->starts.count; i++) {
        if (!holds_at(s, condition, s->starts.items[i]->integer.small))
            continue;
        if (end > 0 && end != i)
            return none;
        first = end > 0 ? first : i;
        end = i + 1;
    }
    if (end == 0)
        return none;
    bool is_open = end == s->starts.count;
    return (dx_range){s->starts.items[first]->integer.small,
                      is_open ? s->known.range.max : s->starts.items[end]->integer.small - s->known.modulus};
}

static bool is_unsat_once_narrowed(const scan *s, const dx_expr *condition, dx_range range)
{
    dxi_edit(s->facts, s->symbol)->range = range;
    dxi_invalidate_results(s->facts, s->symbol);
    return dxi_is_unsat(s->facts, &condition, 1, DXI_THOROUGH);
}

static bool holds_just_within(const scan *s, const dx_expr *condition, dx_range range)
{
    dx_range all = s->known.range;
    int64_t step = s->known.modulus;
    return (range.min == all.min ||
            is_unsat_once_narrowed(s, condition, (dx_range){all.min, range.min - step})) &&
           (range.max == all.max ||
            is_unsat_once_narrowed(s, condition, (dx_range){range.max + step, all.max})) &&
           is_unsat_once_narrowed(s, dxi_not(s->facts->ctx, condition), range);
}

/* The symbol gets its range back, even after a failure. */
static bool is_confirmed(const scan *s, const dx_expr *condition, dx_range range)
{
    dxi_facts_scope before = dxi_save(s->facts);
    volatile bool holds = false;
    DXI_GUARDED(s->facts->ctx, true, holds = holds_just_within(s, condition, range));
    dxi_restore(s->facts, before);
    dxi_forgive_or_raise(s->facts->ctx, DX_ERR_DOMAIN);
    return holds;
}

static const dx_expr *lies_within(const scan *s, dx_range range)
{
    dx_ctx *ctx = s->facts->ctx;
    if (range.min == range.max)
        return dxi_compare(ctx, DX_EQ, s->symbol, dxi_constant(ctx, range.min));
    const dx_expr *bounds[2];
    size_t count = 0;
    if (range.min != s->known.range.min)
        bounds[count++] = dxi_compare(ctx, DX_GE, s->symbol, dxi_constant(ctx, range.min));
    if (range.max != s->known.range.max)
        bounds[count++] = dxi_compare(ctx, DX_LE, s->symbol, dxi_constant(ctx, range.max));
    return dxi_junction(ctx, DX_AND, bounds, count);
}

/* A bound is its own range, and a condition on a remainder seldom has one. */
static bool is_worth_scanning(dx_ctx *ctx, const dx_expr *condition)
{
    if (condition->size > LARGEST_CONDITION || dxi_symbols(ctx, condition).count != 1)
        return false;
    if (!dxi_is_comparison(condition->kind))
        return true;
    dxi_poly poly = dxi_poly_of(ctx, condition->operands[0]);
    bool is_bound = dxi_term_is(poly.items[0], DX_SYMBOL) && dxi_poly_atoms(ctx, poly).count == 1;
    return !is_bound && !(dxi_spell(ctx, condition)->flags & DXI_REMAINDER);
}

/* Most conditions on sizes are periodic, and a few values far out show that. */
static bool changes_far_out(const scan *s, const dx_expr *condition)
{
    static const int64_t offsets[] = {1, 19, 45, 102};
    if (s->last != FURTHEST_VALUE)
        return false;
    bool truth = holds_at(s, condition, s->last);
    for (size_t i = 0; i < DX_COUNT(offsets); i++)
        if (holds_at(s, condition, s->last - offsets[i]) != truth)
            return true;
    return false;
}

const dx_expr *dxi_as_range(dx_facts *facts, const dx_expr *condition)
{
    dx_ctx *ctx = facts->ctx;
    if (!is_worth_scanning(ctx, condition))
        return condition;
    scan s = {facts, dxi_symbols(ctx, condition).items[0]};
    s.known = *dxi_known_of(facts, s.symbol);
    s.last = s.known.range.max < FURTHEST_VALUE ? s.known.range.max : FURTHEST_VALUE;
    if (s.known.range.min < -FURTHEST_VALUE || s.known.range.min >= s.last || changes_far_out(&s, condition))
        return condition;
    dxi_push(ctx, &s.starts, dxi_constant(ctx, s.known.range.min));
    cut_by_comparisons(&s, condition);
    s.starts.count = dxi_sort_distinct(s.starts.items, s.starts.count);
    dx_range range = true_pieces(&s, condition);
    const dx_expr *bounds = range.min <= range.max ? lies_within(&s, range) : condition;
    return bounds != condition && is_confirmed(&s, condition, range) ? bounds : condition;
}

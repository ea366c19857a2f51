/* The public questions. A cached answer is returned before any guard is set. A claim is proved by refuting
 * its negation, and a bound is tightened by bisection. */
#include "simplify/prover/samples.h"
#include "simplify/queries.h"
#include "simplify/questions/counterexample.h"
#include "simplify/questions/digits.h"
#include "simplify/questions/reduce.h"

/* A side with no interval bound is searched this far. */
#define FURTHEST_BOUND (INT64_C(1) << 40)

/* In nodes. The solver is quicker on a short claim, and digits are on a long one with symbolic bases. */
enum { LONG_CLAIM = 32 };

static const dxi_results *cached(const dx_facts *facts, const dx_expr *expr)
{
    return expr && dxi_ok(facts->ctx) ? dxi_cached(facts, expr) : NULL;
}

static const dx_expr *visit_rewritten(void *state, const dx_expr *normal)
{
    dx_facts *facts = state;
    const dx_expr *result = dxi_reduce(facts, normal);
    if (dx_expr_is_condition(result))
        result = dxi_shorten(facts, result);
    return dxi_normal(facts->ctx, dxi_spell(facts->ctx, result));
}

/* Shortening or respelling a formula can let it be reduced further, and the other way round. Only the steps
 * limit cuts this short, since a result that stopped part-way would change when simplified again. */
static const dx_expr *rewrite_fully(dx_facts *facts, const dx_expr *normal)
{
    return dxi_fixed_point(facts->ctx, normal, visit_rewritten, facts, SIZE_MAX);
}

/* A right answer when using the facts runs into a limit. It is recorded as its own result too, or
 * simplifying it would go on from the work that is cached, and change it. */
static const dx_expr *fall_back_on_canonical(dx_facts *facts, const dx_expr *normal)
{
    const dx_expr *canonical = dxi_spell(facts->ctx, normal);
    dxi_results *results = dxi_results_of(facts, canonical);
    if (!results->simplified)
        results->simplified = canonical;
    return results->simplified;
}

static const dx_expr *simplify(dx_facts *facts, const dx_expr *expr)
{
    dx_ctx *ctx = facts->ctx;
    dxi_begin_call(facts);
    const dx_expr *normal = dxi_normal(ctx, expr);
    dxi_results *results = dxi_results_of(facts, expr);
    size_t steps = ctx->steps;
    DXI_GUARDED(ctx, true, results->simplified = dxi_spell(ctx, rewrite_fully(facts, normal)));
    dxi_forgive_or_raise(ctx, DX_ERR_LIMIT);
    if (!results->simplified) {
        ctx->steps = steps;
        results->simplified = fall_back_on_canonical(facts, normal);
    }
    return results->simplified;
}

const dx_expr *dx_facts_simplify(dx_facts *facts, const dx_expr *expr)
{
    if (!facts)
        return NULL;
    const dxi_results *results = cached(facts, expr);
    if (results && results->simplified)
        return results->simplified;
    const dx_expr *volatile simplified = NULL;
    DXI_GUARDED(facts->ctx, expr, simplified = simplify(facts, expr));
    return simplified;
}

static bool stays_below(dx_facts *facts, const dx_expr *whole, int64_t value)
{
    return dxi_never(facts, dxi_compare(facts->ctx, DX_GE, whole, dxi_constant(facts->ctx, value)));
}

/* Returns a value in (low, high]. A bound is most often the value that samples have reached, or else far
 * nearer to that than to FURTHEST_BOUND. So that goes first, and then the digits of the distance are
 * bisected. */
static int64_t next_probe(int64_t reached, int64_t low, int64_t high)
{
    if (low == reached)
        return low + 1;
    const size_t near = dxi_int_bits(dxi_small(low - reached)), far = dxi_int_bits(dxi_small(high - reached));
    return far > near + 1 ? reached + (INT64_C(1) << (near + far) / 2) : low + (high - low + 1) / 2;
}

/* Bisects for the least upper bound that can be proved, which is no lower than `reached`. */
static int64_t bisect_max(dx_facts *facts, const dx_expr *whole, int64_t reached, int64_t max)
{
    int64_t high = max < FURTHEST_BOUND ? max : FURTHEST_BOUND;
    int64_t low = reached > -FURTHEST_BOUND ? reached : -FURTHEST_BOUND;
    if (low >= high || !stays_below(facts, whole, high))
        return max;
    const int64_t first = low;
    for (high--; low < high;) {
        int64_t probe = next_probe(first, low, high);
        if (stays_below(facts, whole, probe))
            high = probe - 1;
        else
            low = probe;
    }
    return high;
}

static dx_range negated(dx_range range)
{
    return dxi_range_mul(range, (dx_range){-1, -1});
}

static dx_range bound_whole(dx_facts *facts, const dx_expr *whole)
{
    dx_range range = dxi_interval(facts, whole);
    if (!dxi_is_finite(range) && dxi_slice(facts, &whole, 1, DXI_QUICK).conditions.count == 1)
        return range;
    dx_range seen = dxi_sampled_range(facts, whole);
    if (seen.min > seen.max)
        seen = (dx_range){range.max, range.min};
    range.max = bisect_max(facts, whole, seen.max, range.max);
    dx_range of_negation = negated(range);
    int64_t reached = seen.min == INT64_MIN ? INT64_MAX : -seen.min;
    of_negation.max = bisect_max(facts, dxi_neg(facts->ctx, whole), reached, of_negation.max);
    return dxi_range_meet(range, negated(of_negation));
}

static dx_range bounds(dx_facts *facts, const dx_expr *expr)
{
    dx_ctx *ctx = facts->ctx;
    if (dx_expr_is_condition(expr))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "a condition has no bounds");
    dxi_begin_call(facts);
    const dx_expr *number = dxi_reduce(facts, dxi_normal(ctx, expr));
    dx_range range;
    if (number->flags & DXI_RATIONAL) {
        const dx_expr *down =
            dxi_apply(ctx, DX_FLOORDIV, (const dx_expr *[]){number, dxi_constant(ctx, 1)}, 2);
        range = dxi_range_add(bound_whole(facts, dxi_reduce(facts, down)), (dx_range){0, 1});
    } else {
        range = bound_whole(facts, number);
        if (expr->flags & DXI_REMAINDER) {
            dxi_digit_rewriter rewriter = dxi_digit_rewriter_new(facts);
            range = dxi_range_meet(range, dxi_interval(facts, dxi_digit_form(&rewriter, expr)));
        }
    }
    dxi_results *results = dxi_results_of(facts, expr);
    results->bounds = range;
    results->has_bounds = true;
    return range;
}

dx_range dx_facts_bounds(dx_facts *facts, const dx_expr *expr)
{
    volatile dx_range range = DXI_UNBOUNDED;
    if (!facts || !dxi_ok(facts->ctx))
        return range;
    const dxi_results *results = cached(facts, expr);
    if (results && results->has_bounds)
        return results->bounds;
    DXI_GUARDED(facts->ctx, expr, range = bounds(facts, expr));
    dxi_forgive(facts->ctx, DX_ERR_LIMIT);
    return range;
}

static bool is_plainly_nonnegative(dx_facts *facts, const dx_expr *number)
{
    dxi_begin_call(facts);
    const dx_expr *reduced = dxi_reduce(facts, dxi_normal(facts->ctx, number));
    return !(reduced->flags & DXI_RATIONAL) && dxi_interval(facts, reduced).min >= 0;
}

bool dxi_facts_nonnegative(dx_facts *facts, const dx_expr *number)
{
    volatile bool is_plain = false;
    DXI_GUARDED(facts->ctx, number, is_plain = is_plainly_nonnegative(facts, number));
    dxi_forgive(facts->ctx, DX_ERR_LIMIT);
    return is_plain || dx_facts_bounds(facts, number).min >= 0;
}

dxi_residue_class dxi_facts_congruence(const dx_facts *facts, const dx_expr *symbol)
{
    const dxi_known *known = dxi_known_of(facts, symbol);
    return (dxi_residue_class){known->modulus, known->residue};
}

static dx_answer decide(dx_facts *facts, const dx_expr *condition)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expect_condition(ctx, condition);
    dxi_begin_call(facts);
    const dx_expr *reduced = dxi_reduce(facts, dxi_normal(ctx, condition));
    if (reduced->kind == DX_TRUE || reduced->kind == DX_FALSE)
        return reduced->kind == DX_TRUE ? DX_YES : DX_NO;
    const dx_expr *domain = dxi_reduce(facts, dxi_domain(ctx, condition));
    if (dxi_is_unsat(facts, (const dx_expr *[]){reduced, domain}, 2, DXI_THOROUGH))
        return DX_NO;
    const dx_expr *opposite = dxi_not(ctx, reduced);
    if (dxi_is_unsat(facts, (const dx_expr *[]){opposite, domain}, 2, DXI_THOROUGH))
        return DX_YES;
    return condition->flags & DXI_PARTIAL && dxi_digits_prove(facts, condition) ? DX_YES : DX_MAYBE;
}

static dx_answer remember_answer(dx_facts *facts, const dx_expr *condition, dx_answer answer)
{
    dxi_results *results = dxi_results_of(facts, condition);
    results->answer = answer;
    results->has_answer = true;
    return answer;
}

dx_answer dx_facts_decide(dx_facts *facts, const dx_expr *condition)
{
    if (!facts || !dxi_ok(facts->ctx))
        return DX_MAYBE;
    const dxi_results *results = cached(facts, condition);
    if (results && results->has_answer)
        return results->answer;
    volatile dx_answer answer = DX_MAYBE;
    DXI_GUARDED(facts->ctx, condition, answer = remember_answer(facts, condition, decide(facts, condition)));
    dxi_forgive(facts->ctx, DX_ERR_LIMIT);
    /* What is defined nowhere never holds. */
    return dxi_forgive(facts->ctx, DX_ERR_DOMAIN) ? DX_NO : answer;
}

static bool always(dx_facts *facts, const dx_expr *a, dx_kind comparison, const dx_expr *b)
{
    return dx_facts_decide(facts, dx_make(facts->ctx, comparison, (const dx_expr *[]){a, b}, 2)) == DX_YES;
}

dx_order dx_facts_compare(dx_facts *facts, const dx_expr *a, const dx_expr *b)
{
    if (!facts)
        return DX_ORDER_UNKNOWN;
    dx_order order = DX_ORDER_UNKNOWN;
    if (always(facts, a, DX_EQ, b))
        order = DX_ORDER_EQUAL;
    else if (always(facts, a, DX_LE, b))
        order = always(facts, a, DX_LT, b) ? DX_ORDER_LESS : DX_ORDER_AT_MOST;
    else if (always(facts, a, DX_GE, b))
        order = always(facts, a, DX_GT, b) ? DX_ORDER_GREATER : DX_ORDER_AT_LEAST;
    return dxi_ok(facts->ctx) ? order : DX_ORDER_UNKNOWN;
}

/* A refutation takes DXI_WITNESS. */
static dx_verdict reach_verdict(dx_facts *facts, const dx_expr *claim, const dx_expr *normal,
                                dxi_effort effort)
{
    dx_ctx *ctx = facts->ctx;
    bool digits_go_first = claim->flags & DXI_PARTIAL && claim->size > LONG_CLAIM;
    const dx_expr *restated = digits_go_first ? dxi_restate_by_digits(facts, claim) : NULL;
    if (restated && restated->size < normal->size)
        normal = restated;
    const dx_expr *reduced = dxi_visit_if_defined(ctx, normal, dxi_visit_reduced, facts);
    if (!reduced || reduced->kind == DX_TRUE)
        return DX_PROVED;
    const dx_expr *goals[2] = {dxi_not(ctx, reduced)};
    goals[1] = dxi_reduce(facts, dxi_domain(ctx, claim));
    dxi_problem problem = dxi_slice(facts, goals, DX_COUNT(goals), effort);
    dxi_outcome outcome = DXI_UNDECIDED;
    if (!digits_go_first && claim->flags & DXI_REMAINDER) {
        outcome = dxi_solve(&problem, DXI_QUICK);
        if (outcome == DXI_UNDECIDED && dxi_digits_prove(facts, claim))
            return DX_PROVED;
    }
    if (outcome == DXI_UNDECIDED)
        outcome = dxi_solve(&problem, effort);
    if (outcome == DXI_UNSAT)
        return DX_PROVED;
    if (effort != DXI_WITNESS)
        return DX_UNKNOWN;
    bool is_refuted =
        outcome == DXI_SAT ? dxi_refute_at_point(&problem, claim) : dxi_refute_exactly(&problem, claim);
    return is_refuted ? DX_REFUTED : DX_UNKNOWN;
}

static dx_verdict prove(dx_facts *facts, const dx_expr *claim, dxi_effort effort)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expect_condition(ctx, claim);
    dxi_begin_call(facts);
    const dx_expr *normal = dxi_normal(ctx, claim);
    volatile dx_verdict verdict = DX_UNKNOWN;
    DXI_GUARDED(ctx, true, verdict = reach_verdict(facts, claim, normal, effort));
    /* The claim is well formed, so a part that turns out to have no value is not the caller's fault. */
    dxi_forgive_or_raise(ctx, DX_ERR_DOMAIN);
    if (verdict == DX_PROVED)
        dxi_results_of(facts, claim)->proved_at = facts->now.latest_version;
    return verdict;
}

static dx_verdict guarded_prove(dx_facts *facts, const dx_expr *claim, dxi_effort effort)
{
    if (!facts || !dxi_ok(facts->ctx))
        return DX_UNKNOWN;
    const dxi_results *results = cached(facts, claim);
    if (results && results->proved_at == facts->now.latest_version)
        return DX_PROVED;
    volatile dx_verdict verdict = DX_UNKNOWN;
    DXI_GUARDED(facts->ctx, claim, verdict = prove(facts, claim, effort));
    dxi_forgive(facts->ctx, DX_ERR_LIMIT);
    return verdict;
}

bool dxi_facts_imply(dx_facts *facts, const dx_expr *claim)
{
    return guarded_prove(facts, claim, DXI_PATIENT) == DX_PROVED;
}

static dx_point last_point(const dx_facts *facts)
{
    return (dx_point){{facts->point_symbols.items, facts->point_symbols.count},
                      {facts->point_values.items, facts->point_values.count}};
}

bool dxi_facts_allow(dx_facts *facts, dx_exprs symbols, const int64_t *values, dx_point *point)
{
    volatile bool is_allowed = false;
    DXI_GUARDED(facts->ctx, true, is_allowed = dxi_complete_point(facts, symbols, values));
    dxi_forgive(facts->ctx, DX_ERR_LIMIT);
    dxi_forgive(facts->ctx, DX_ERR_DOMAIN);
    if (is_allowed)
        *point = last_point(facts);
    return is_allowed;
}

dx_verdict dx_facts_prove(dx_facts *facts, const dx_expr *claim, dx_point *counterexample)
{
    const dx_verdict verdict = guarded_prove(facts, claim, DXI_WITNESS);
    if (verdict == DX_REFUTED && counterexample)
        *counterexample = last_point(facts);
    return verdict;
}

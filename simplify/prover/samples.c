/* Random testing (Claessen and Hughes, QuickCheck, 2000): evaluates a problem at fixed, neighbouring and
 * pseudo-random points, and shrinks a point that satisfies it. */
#include "simplify/prover/samples.h"

#include "dimexpr/evaluate.h"
#include "dimexpr/operators.h"

/* A lane holds the values at one point. */
enum { LANE_BITS = 3, LANES = 1 << LANE_BITS };

typedef struct dxi_samples {
    int64_t at[LANES];
    unsigned valid; /* A bit for each lane at which the value is defined and fits. */
    uint64_t version;
} dxi_samples;

enum {
    ALL_LANES = (1 << LANES) - 1,
    RANDOM_ROUNDS = 48,
    LOWEST_LANES = 3, /* In a round of shrinking, those that take the lowest values. */
    SHRINK_PASSES = 3,
    SHRINK_ROUNDS = 32,
    SHRINK_STEPS = 20000
};

/* A multiple of the usual strides and window sizes. */
enum { ROUND_NUMBER = 64 * 3 * 5 * 7 };

/* Stands for the default points where the version of a chosen set of points could. */
enum { DEFAULT_POINTS = 0 };

/* Beyond this, stepping to a value of the right residue could overflow. */
#define LARGEST_SAMPLE (INT64_C(1) << 61)

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

int64_t dxi_allowed_value(const dxi_known *known, int64_t wanted)
{
    int64_t value = wanted;
    if (known->modulus > 1) {
        value = clamp(value, -LARGEST_SAMPLE, LARGEST_SAMPLE);
        value += dxi_mod64(known->residue - value, known->modulus);
    }
    return clamp(value, known->range.min, known->range.max);
}

/* Returns the value that many allowed steps from `start`. */
static int64_t step_from(const dxi_known *known, int64_t start, int64_t steps)
{
    int64_t value;
    if (__builtin_mul_overflow(steps, known->modulus, &value) || __builtin_add_overflow(value, start, &value))
        value = start;
    return dxi_allowed_value(known, value);
}

/* Several points give all symbols one value, which satisfies most relations between sizes, and two
 * are multiples of much, which satisfies most divisibility. A generated symbol with facts of its own
 * is likely bounded by older ones, so it stays small while they grow. */
static dxi_samples default_points(const dx_facts *facts, const dx_expr *symbol)
{
    const dxi_known *known = dxi_known_of(facts, symbol);
    int64_t hash = (int64_t)(dxi_hash_mix(symbol->hash, 0) >> 1);
    int64_t least = dxi_allowed_value(known, 0), one = dxi_allowed_value(known, 1);
    int64_t sign = known->range.min < 0 && (hash >> 40 & 1 || known->range.max <= 0) ? -1 : 1;
    int64_t large = known->range.max < INT32_MAX ? known->range.max : ROUND_NUMBER * (2 + hash % 13);
    bool stays_small = symbol->flags & DXI_GENERATED && known->own && known->own->fact->known->holds;
    return (dxi_samples){.at = {least, one, step_from(known, least, sign * (hash & 1)),
                                step_from(known, least, 2), step_from(known, least, sign * (hash % 11)),
                                stays_small ? least : step_from(known, least, 20 + hash % 499),
                                dxi_allowed_value(known, ROUND_NUMBER),
                                stays_small ? one : dxi_allowed_value(known, large)},
                         .valid = ALL_LANES};
}

static unsigned true_lanes(const dxi_samples *condition)
{
    unsigned lanes = 0;
    for (unsigned i = 0; i < LANES; i++)
        lanes |= (unsigned)(condition->at[i] != 0) << i;
    return lanes & condition->valid;
}

static void overwrite(dxi_samples *into, const dxi_samples *from, unsigned lanes)
{
    for (unsigned i = 0; i < LANES; i++)
        if (lanes >> i & 1)
            into->at[i] = from->at[i];
    into->valid = (into->valid & ~lanes) | (from->valid & lanes);
}

static inline void apply_to_lanes(dx_kind kind, dxi_samples *a, const dxi_samples *b)
{
    unsigned valid = a->valid & b->valid;
    for (unsigned i = 0; i < LANES; i++)
        if (!dxi_apply64(kind, &a->at[i], b->at[i]))
            valid &= ~(1U << i);
    a->valid = valid;
}

static void combine(dx_kind kind, dxi_samples *a, const dxi_samples *b)
{
    if (kind == DX_AND || kind == DX_OR) {
        overwrite(a, b, kind == DX_AND ? true_lanes(a) : a->valid & ~true_lanes(a));
        return;
    }
    /* With a constant kind, each loop is compiled for its operator. */
    switch (kind) {
    case DX_ADD:
        apply_to_lanes(DX_ADD, a, b);
        break;
    case DX_MUL:
        apply_to_lanes(DX_MUL, a, b);
        break;
    case DX_GE:
        apply_to_lanes(DX_GE, a, b);
        break;
    case DX_FLOORDIV:
        apply_to_lanes(DX_FLOORDIV, a, b);
        break;
    default:
        apply_to_lanes(kind, a, b);
    }
}

static dxi_samples *slot_of(dx_facts *facts, const dx_expr *expr)
{
    dxi_entry *entry = dxi_entry_of(facts, expr);
    if (!entry->samples)
        entry->samples = DXI_NEW_ZEROED(&facts->arena, dxi_samples, 1);
    return entry->samples;
}

static dxi_samples everywhere(int64_t value, bool fits)
{
    dxi_samples same = {.valid = fits ? ALL_LANES : 0};
    for (size_t i = 0; i < LANES; i++)
        same.at[i] = value;
    return same;
}

static dxi_samples evaluate(dx_facts *facts, const dx_expr *expr, uint64_t points);

static void set_lane(dxi_samples *samples, unsigned lane, dxi_rational value)
{
    samples->at[lane] = value.numerator.small;
    samples->valid |= (unsigned)(dxi_is_defined(value) && !value.numerator.big) << lane;
}

/* What is rounded may be a fraction, or past int64. Each lane is then evaluated exactly. */
static dxi_samples evaluate_exactly(dx_facts *facts, const dx_expr *atom, uint64_t points)
{
    dx_exprs symbols = dxi_symbols(facts->ctx, atom);
    dxi_samples result = {0};
    for (unsigned lane = 0; lane < LANES; lane++) {
        dxi_mark mark = dxi_arena_mark(&facts->ctx->scratch);
        dxi_evaluator evaluator = dxi_evaluator_new(facts->ctx);
        for (size_t i = 0; i < symbols.count; i++)
            dxi_evaluator_bind(&evaluator, symbols.items[i],
                               dxi_small(evaluate(facts, symbols.items[i], points).at[lane]));
        set_lane(&result, lane, dxi_evaluate(&evaluator, atom));
        dxi_arena_rewind(&facts->ctx->scratch, mark);
    }
    return result;
}

/* That is slow, and the same points come again under other facts. */
static dxi_samples recall_or_evaluate_exactly(dx_facts *facts, const dx_expr *atom, uint64_t points)
{
    const dx_exprs symbols = dxi_symbols(facts->ctx, atom);
    dxi_key key;
    dxi_key_start(&key);
    dxi_key_add(&key, (uintptr_t)atom);
    for (size_t i = 0; i < symbols.count && !dxi_key_is_void(&key); i++) {
        const dxi_samples values = evaluate(facts, symbols.items[i], points);
        for (size_t lane = 0; lane < LANES; lane++)
            dxi_key_add(&key, (uint64_t)values.at[lane]);
    }
    dxi_samples *kept = dxi_table_find(&facts->ctx->rounded_samples, &key);
    if (kept)
        return *kept;
    const dxi_samples result = evaluate_exactly(facts, atom, points);
    kept = dxi_table_add(&facts->ctx->rounded_samples, &key, sizeof *kept);
    if (kept)
        *kept = result;
    return result;
}

static dxi_samples evaluate_rounding(dx_facts *facts, const dx_expr *atom, uint64_t points)
{
    const dx_expr *operand = atom->operands[0];
    dxi_samples given = operand->flags & DXI_RATIONAL ? (dxi_samples){0} : evaluate(facts, operand, points),
                result = {0};
    if (given.valid != ALL_LANES)
        return recall_or_evaluate_exactly(facts, atom, points);
    for (unsigned lane = 0; lane < LANES; lane++)
        set_lane(&result, lane,
                 dxi_round(facts->ctx, atom->kind, (dxi_rational){dxi_small(given.at[lane]), dxi_small(1)}));
    return result;
}

static dxi_samples evaluate_operator(dx_facts *facts, const dx_expr *expr, uint64_t points)
{
    if (dxi_is_rounding(expr->kind))
        return evaluate_rounding(facts, expr, points);
    dxi_step(facts->ctx, expr->count / 2);
    dxi_samples result = evaluate(facts, expr->operands[0], points);
    if (expr->kind == DX_SELECT) {
        unsigned taken = true_lanes(&result), not_taken = result.valid & ~taken;
        dxi_samples a = evaluate(facts, expr->operands[1], points);
        dxi_samples b = evaluate(facts, expr->operands[2], points);
        overwrite(&result, &a, taken);
        overwrite(&result, &b, not_taken);
        return result;
    }
    for (size_t i = 1; i < expr->count; i++) {
        dxi_samples next = evaluate(facts, expr->operands[i], points);
        combine(expr->kind, &result, &next);
    }
    return result;
}

static dxi_samples evaluate(dx_facts *facts, const dx_expr *expr, uint64_t points)
{
    if (expr->kind == DX_INTEGER)
        return everywhere(expr->integer.small, !expr->integer.big);
    if (expr->kind == DX_TRUE || expr->kind == DX_FALSE)
        return everywhere(expr->kind == DX_TRUE, true);
    uint64_t version = points == DEFAULT_POINTS ? dxi_version(facts, expr) : points;
    dxi_samples *slot = slot_of(facts, expr);
    if (slot->version != version) {
        *slot =
            expr->kind == DX_SYMBOL ? default_points(facts, expr) : evaluate_operator(facts, expr, points);
        slot->version = version;
    }
    return *slot;
}

static unsigned satisfying(const dxi_problem *problem, uint64_t points)
{
    unsigned lanes = ALL_LANES;
    for (size_t i = 0; i < problem->conditions.count && lanes; i++) {
        dxi_samples truth = evaluate(problem->facts, problem->conditions.items[i], points);
        lanes &= true_lanes(&truth);
    }
    return lanes;
}

dx_range dxi_sampled_range(dx_facts *facts, const dx_expr *whole)
{
    dxi_problem slice = dxi_slice(facts, &whole, 1, DXI_QUICK);
    slice.conditions.items++;
    slice.conditions.count--;
    dxi_samples values = evaluate(facts, whole, DEFAULT_POINTS);
    unsigned lanes = values.valid & satisfying(&slice, DEFAULT_POINTS);
    dx_range seen = {INT64_MAX, INT64_MIN};
    for (unsigned i = 0; i < LANES; i++)
        if (lanes >> i & 1) {
            seen.min = values.at[i] < seen.min ? values.at[i] : seen.min;
            seen.max = values.at[i] > seen.max ? values.at[i] : seen.max;
        }
    return seen;
}

static bool take_first_satisfying(dxi_problem *problem, uint64_t points)
{
    unsigned lanes = satisfying(problem, points);
    for (size_t i = 0; lanes && i < problem->symbols.count; i++)
        problem->point[i] =
            evaluate(problem->facts, problem->symbols.items[i], points).at[__builtin_ctz(lanes)];
    return lanes != 0;
}

bool dxi_try_samples(dxi_problem *problem)
{
    return take_first_satisfying(problem, DEFAULT_POINTS);
}

/* Starts a new set of points, all at the problem's point, and returns its version. */
static uint64_t new_points(const dxi_problem *problem)
{
    uint64_t points = ++problem->facts->clock;
    dxi_step(problem->facts->ctx, problem->symbols.count);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        dxi_samples *slot = slot_of(problem->facts, problem->symbols.items[i]);
        *slot = everywhere(problem->point[i], true);
        slot->version = points;
    }
    return points;
}

/* A lane steps a symbol up if it has that symbol's bit set, so three symbols get every combination. */
bool dxi_try_neighbours(dxi_problem *problem)
{
    uint64_t points = new_points(problem);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        const dxi_known *known = dxi_known_of(problem->facts, problem->symbols.items[i]);
        dxi_samples *slot = slot_of(problem->facts, problem->symbols.items[i]);
        for (size_t lane = 0; lane < LANES; lane++)
            slot->at[lane] = step_from(known, problem->point[i], (int64_t)(lane >> (i % LANE_BITS) & 1));
    }
    return take_first_satisfying(problem, points);
}

bool dxi_try_large_points(dxi_problem *problem)
{
    static const int magnitudes[LANES] = {17, 22, 24, 25, 27, 30, 36, 55};
    uint64_t points = new_points(problem);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        const dxi_known *known = dxi_known_of(problem->facts, problem->symbols.items[i]);
        dxi_samples *slot = slot_of(problem->facts, problem->symbols.items[i]);
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t least = UINT64_C(1) << magnitudes[lane];
            slot->at[lane] = dxi_allowed_value(known, (int64_t)(least + dxi_hash_mix(i, lane) % least));
        }
    }
    return take_first_satisfying(problem, points);
}

const dx_expr *dxi_linear_fit(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    dxi_problem problem = dxi_problem_of(facts, &whole, 1);
    const dx_expr *const *symbols = problem.symbols.items;
    size_t count = problem.symbols.count;
    if (count >= LANES)
        return NULL;
    for (size_t i = 0; i < count; i++)
        problem.point[i] = dxi_allowed_value(dxi_known_of(facts, symbols[i]), 0);
    uint64_t points = new_points(&problem);
    for (size_t i = 0; i < count; i++)
        slot_of(facts, symbols[i])->at[i] = step_from(dxi_known_of(facts, symbols[i]), problem.point[i], 1);
    dxi_samples values = evaluate(facts, whole, points);
    dxi_int at_least_point = dxi_small(values.at[count]), constant = at_least_point;
    dxi_poly fit = {0};
    for (size_t i = 0; i < count; i++) {
        dxi_int rise = dxi_int_sub(ctx, dxi_small(values.at[i]), at_least_point);
        dxi_int slope = dxi_int_floordiv(ctx, rise, dxi_small(dxi_known_of(facts, symbols[i])->modulus));
        dxi_poly_push(ctx, &fit, (dxi_term){slope, &symbols[i], 1});
        constant = dxi_int_sub(ctx, constant, dxi_int_mul(ctx, slope, dxi_small(problem.point[i])));
    }
    dxi_poly_push(ctx, &fit, dxi_constant_term(constant));
    return values.valid == ALL_LANES ? dxi_poly_expr(ctx, &fit) : NULL;
}

/* Each symbol has a scale of its own, which may grow with the round. */
static int64_t random_value(const dxi_known *known, uint64_t hash, unsigned round)
{
    unsigned bits = 1 + (unsigned)(hash >> 48) % (2 + round * round / 64);
    int64_t steps = (int64_t)(hash & ((UINT64_C(1) << bits) - 1));
    if (known->range.max != INT64_MAX && (hash >> 44 & 3) == 0)
        return step_from(known, known->range.max, -steps);
    bool downwards = known->range.min < 0 && hash >> 46 & 1;
    return step_from(known, dxi_allowed_value(known, 0), downwards ? -steps : steps);
}

bool dxi_try_random_points(dxi_problem *problem)
{
    uint64_t hash = 0;
    for (unsigned round = 0; round < RANDOM_ROUNDS; round++) {
        uint64_t points = new_points(problem);
        for (size_t i = 0; i < problem->symbols.count; i++) {
            const dxi_known *known = dxi_known_of(problem->facts, problem->symbols.items[i]);
            dxi_samples *slot = slot_of(problem->facts, problem->symbols.items[i]);
            for (size_t lane = 0; lane < LANES; lane++) {
                hash = dxi_hash_mix(hash, lane + 1);
                slot->at[lane] = random_value(known, hash, round);
            }
        }
        if (take_first_satisfying(problem, points))
            return true;
    }
    return false;
}

/* Fills the lanes with rising values up to `high`: the lowest few, then others `gap` apart. */
static void spread_lanes(const dxi_known *known, int64_t low, int64_t high, int64_t gap, int64_t *lanes)
{
    for (int lane = 0; lane < LANES; lane++) {
        int gaps = lane < LOWEST_LANES ? 0 : lane - LOWEST_LANES + 1;
        int64_t spread = dxi_allowed_value(known, low + gaps * gap);
        lanes[lane] = clamp(clamp(spread, step_from(known, low, lane), INT64_MAX), low, high);
    }
}

/* A k-ary search for the least value of one symbol that still satisfies the problem. That need not be
 * monotone, so it may miss a lesser one. Returns whether the value fell. */
static bool shrink_symbol(dxi_problem *problem, size_t index)
{
    const dx_expr *symbol = problem->symbols.items[index];
    const dxi_known *known = dxi_known_of(problem->facts, symbol);
    int64_t *value = &problem->point[index], before = *value, low = dxi_allowed_value(known, 0);
    for (int round = 0; round < SHRINK_ROUNDS && low >= 0 && low < *value; round++) {
        uint64_t points = new_points(problem);
        int64_t *tried = slot_of(problem->facts, symbol)->at,
                gap = (*value - low) / (LANES - LOWEST_LANES + 1);
        spread_lanes(known, low, *value, gap, tried);
        unsigned lanes = satisfying(problem, points);
        int first = lanes ? __builtin_ctz(lanes) : LANES;
        if (lanes)
            *value = tried[first];
        bool seems_least = !lanes && round == 0 && gap > LANES;
        if (first == 0 || seems_least)
            break;
        low = step_from(known, tried[first - 1], 1);
    }
    return *value != before;
}

void dxi_shrink(dxi_problem *problem)
{
    const dx_ctx *ctx = problem->facts->ctx;
    size_t last_step = ctx->steps + SHRINK_STEPS;
    bool moved = true;
    for (int pass = 0; pass < SHRINK_PASSES && moved; pass++) {
        moved = false;
        for (size_t i = 0; i < problem->symbols.count && ctx->steps < last_step; i++)
            if (shrink_symbol(problem, i))
                moved = true;
    }
}

#include "passes/memory/layout.h"

#include "infer/graph/search.h"
#include "passes/memory/placement.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CANDIDATES = 16, /* Of one offset. */
    SMALL_BYTES = 256,
    LARGEST_ALIGNMENT = 1 << 30
};

/* Layouts are judged at trial points. In the first ones all sizes have one of these values. In each other,
 * one size is long and the rest are at their least, as in a step of a decoder. */
static const int64_t even_sizes[] = {6, 48, 768};
enum { LONG_SIZE = 2048, MOST_LONG_TRIALS = 6, MOST_TRIALS = DX_COUNT(even_sizes) + MOST_LONG_TRIALS };

typedef struct edge {
    size_t below;
    struct edge *next;
} edge;

/* Which buffer lies on which. */
typedef struct stacking {
    dxi_keyed *order; /* From the bottom up. */
    size_t count;
    edge **supports; /* Of each buffer. */
    bool *is_covered;
} stacking;

typedef struct planner {
    dxi_basis *basis;
    const dxi_timeline *timeline;
    dxi_layout *layout;
    dxi_arena scratch;
    const dxi_polynomial **sizes; /* Padded. NULL for a buffer that has its place. */
    int64_t *numbers, *offsets;   /* For dxi_place_greedily(). */
    int64_t *priorities;
    size_t trials;
    double *values[MOST_TRIALS]; /* Of each size. */
    int64_t base;                /* The top of the buffers that have their places. */
} planner;

static int64_t rounded_up(int64_t value, int64_t grain)
{
    return (value + grain - 1) & -grain;
}

/* Returns a size that is no less than this one rounded up to the alignment. Unlike that, it is a polynomial.
 */
static const dxi_polynomial *padded(dxi_basis *basis, const dxi_polynomial *size, int64_t alignment)
{
    int64_t bits = alignment;
    for (size_t i = 0; i < size->count; i++)
        bits |= size->items[i].monomial ? size->items[i].coefficient : 0;
    const int64_t grain = bits & -bits, constant = dxi_constant_term(size);
    const int64_t padding = rounded_up(constant, grain) - constant + alignment - grain;
    return padding ? dxi_combine(basis, size, DXI_SUM, dxi_constant_polynomial(basis, padding)) : size;
}

/* Small buffers of constant size, such as shapes, get the bottom of the arena to themselves. In the gaps
 * between large ones they would tie together offsets that have nothing to do with each other. */
static bool place_constant_sizes(planner *p)
{
    const size_t count = p->timeline->buffer_count;
    bool are_all_constant = true;
    for (size_t i = 0; i < count; i++)
        are_all_constant &= dxi_is_constant_polynomial(p->sizes[i]);
    for (size_t i = 0; i < count; i++) {
        const int64_t size = dxi_constant_term(p->sizes[i]);
        const bool is_placed =
            dxi_is_constant_polynomial(p->sizes[i]) && (are_all_constant || size <= SMALL_BYTES);
        p->numbers[i] = is_placed && size > 0 ? size : 0;
        p->sizes[i] = is_placed ? NULL : p->sizes[i];
    }
    if (!dxi_place_greedily(p->basis, p->timeline, p->numbers, p->numbers, p->offsets))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (p->numbers[i] == 0)
            continue;
        const dxi_candidate offset = {dxi_constant_polynomial(p->basis, p->offsets[i])};
        p->layout->floors[i] = (dxi_maximum){dxi_copy(p->basis->arena, &offset, 1, sizeof offset), 1, 1};
        p->base = p->offsets[i] + p->numbers[i] > p->base ? p->offsets[i] + p->numbers[i] : p->base;
    }
    return dxi_ok(p->basis->ctx);
}

/* Trial sizes. */

static int64_t trial_size(size_t trial, size_t symbol, int64_t least)
{
    if (trial < DX_COUNT(even_sizes))
        return least + even_sizes[trial];
    if (symbol == trial - DX_COUNT(even_sizes))
        return least + LONG_SIZE;
    return least > 0 ? least : 1;
}

static const double *monomials_of_trial(planner *p, size_t trial)
{
    dx_facts *facts = p->basis->facts;
    const dx_exprs symbols = {p->basis->symbols.items, p->basis->symbols.count};
    int64_t *sizes = DXI_NEW(&p->scratch, int64_t, symbols.count + 1);
    if (!sizes)
        return NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        const int64_t least = dx_facts_bounds(facts, symbols.items[i]).min;
        sizes[i] = trial_size(trial, i, least > 0 && least < INT32_MAX ? least : 0);
    }
    dxi_move_to_valid_sizes(facts, symbols, sizes);
    const dxi_map point = dxi_map_of_sizes(&p->scratch, symbols, sizes);
    return dxi_monomials_at(p->basis, &point, DXI_ALL_BRANCHES, &p->scratch);
}

/* A buffer's priority is its share of the largest, summed over the trials. So one that is large at any sizes
 * lies low, even in a layout that is made where it is small. */
static bool evaluate_sizes(planner *p)
{
    const size_t count = p->timeline->buffer_count;
    double *weights = DXI_NEW_ZEROED(p->basis->arena, double, p->basis->monomials.count + 1);
    p->layout->weights = weights;
    p->priorities = DXI_NEW_ZEROED(&p->scratch, int64_t, count + 1);
    const size_t symbols = p->basis->symbols.count;
    p->trials = DX_COUNT(even_sizes) + (symbols < MOST_LONG_TRIALS ? symbols : MOST_LONG_TRIALS);
    for (size_t trial = 0; trial < p->trials; trial++) {
        const double *monomials = monomials_of_trial(p, trial);
        double *values = p->values[trial] = DXI_NEW(&p->scratch, double, count + 1), largest = 1;
        if (!weights || !p->priorities || !monomials || !values)
            return false;
        for (size_t i = 0; i < count; i++) {
            values[i] = p->sizes[i] ? dxi_value_at(p->sizes[i], monomials) : 0;
            largest = fmax(largest, values[i]);
        }
        for (size_t i = 0; i < count; i++)
            p->priorities[i] += (int64_t)(fmin(fmax(values[i] / largest, 0), 1) * 0x1p40);
        for (size_t i = 0; i < p->basis->monomials.count; i++)
            weights[i] += monomials[i] / largest;
    }
    return true;
}

/* Stacking. */

static void add_support(planner *p, stacking *s, size_t buffer, size_t below)
{
    const edge support = {below, s->supports[buffer]};
    s->supports[buffer] = dxi_copy(&p->scratch, &support, 1, sizeof support);
    s->is_covered[below] = true;
}

static size_t place_among(const planner *p, const size_t *held, size_t count, size_t buffer)
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (p->offsets[held[middle]] < p->offsets[buffer])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A buffer is tied only to its two neighbours when it starts. That orders all that are held together. */
static void find_supports(planner *p, stacking *s)
{
    size_t *held = DXI_NEW(&p->scratch, size_t, s->count + 1), count = 0;
    for (size_t i = 0; i < p->timeline->event_count && dxi_ok(p->basis->ctx); i++) {
        const size_t buffer = p->timeline->events[i].hold->buffer;
        if (!p->sizes[buffer])
            continue;
        const size_t at = place_among(p, held, count, buffer);
        dxi_spend(p->basis, (count - at) / 32);
        if (p->timeline->events[i].is_end) {
            memmove(held + at, held + at + 1, (--count - at) * sizeof(size_t));
            continue;
        }
        if (at > 0)
            add_support(p, s, buffer, held[at - 1]);
        if (at < count)
            add_support(p, s, held[at], buffer);
        memmove(held + at + 1, held + at, (count++ - at) * sizeof(size_t));
        held[at] = buffer;
    }
}

static bool stack_at(planner *p, const double *values, stacking *s)
{
    const size_t count = p->timeline->buffer_count;
    const double largest = (double)(INT64_MAX / 2 / (int64_t)(count + 1));
    *s = (stacking){DXI_NEW(&p->scratch, dxi_keyed, count + 1), 0,
                    DXI_NEW_ZEROED(&p->scratch, edge *, count + 1),
                    DXI_NEW_ZEROED(&p->scratch, bool, count + 1)};
    for (size_t i = 0; i < count; i++)
        p->numbers[i] = p->sizes[i] ? (int64_t)fmin(fmax(values[i], 1), largest) : 0;
    if (!dxi_ok(p->basis->ctx) ||
        !dxi_place_greedily(p->basis, p->timeline, p->priorities, p->numbers, p->offsets))
        return false;
    for (size_t i = 0; i < count; i++)
        if (p->sizes[i])
            s->order[s->count++] = (dxi_keyed){(uint64_t)p->offsets[i], i};
    find_supports(p, s);
    return dxi_ok(p->basis->ctx) && dxi_sort_by_key(s->order, s->count, &p->scratch);
}

/* Returns the sum of the logarithms of the arena's heights at the trial sizes. */
static double score(const planner *p, const stacking *s, double *ends)
{
    double sum = 0;
    for (size_t trial = 0; trial < p->trials; trial++) {
        double height = 1;
        for (size_t i = 0; i < s->count; i++) {
            const size_t buffer = s->order[i].index;
            double offset = 0;
            for (const edge *support = s->supports[buffer]; support; support = support->next)
                offset = ends[support->below] > offset ? ends[support->below] : offset;
            ends[buffer] = offset + p->values[trial][buffer];
            height = ends[buffer] > height ? ends[buffer] : height;
        }
        sum += log(height);
    }
    return sum;
}

static bool find_best_stacking(planner *p, stacking *best)
{
    double *ends = DXI_NEW(&p->scratch, double, p->timeline->buffer_count + 1), best_score = 0;
    for (size_t trial = 0; trial < p->trials; trial++) {
        stacking tried;
        if (!ends || !stack_at(p, p->values[trial], &tried))
            return false;
        const double tried_score = score(p, &tried, ends);
        if (trial == 0 || tried_score < best_score) {
            *best = tried;
            best_score = tried_score;
        }
    }
    return true;
}

/* Formulas. */

static void raise_to(const planner *p, dxi_maximum *maximum, const dxi_maximum *other)
{
    for (size_t i = 0; i < other->count; i++)
        dxi_add_candidate(p->basis, maximum, other->items[i], MOST_CANDIDATES, p->layout->weights);
}

static void find_floors(planner *p, const stacking *s)
{
    dxi_basis *basis = p->basis;
    dxi_maximum *ends = DXI_NEW(&p->scratch, dxi_maximum, p->timeline->buffer_count + 1), highest = {0};
    const dxi_maximum base = {&(dxi_candidate){dxi_constant_polynomial(basis, p->base)}, 1};
    raise_to(p, &p->layout->size, &base);
    for (size_t i = 0; i < s->count && dxi_ok(basis->ctx); i++) {
        const size_t buffer = s->order[i].index;
        highest.count = 0;
        if (!s->supports[buffer])
            raise_to(p, &highest, &base);
        for (const edge *support = s->supports[buffer]; support; support = support->next)
            raise_to(p, &highest, &ends[support->below]);
        const size_t count = highest.count;
        p->layout->floors[buffer] =
            (dxi_maximum){dxi_copy(basis->arena, highest.items, count, sizeof(dxi_candidate)), count, count};
        ends[buffer] = (dxi_maximum){DXI_NEW(&p->scratch, dxi_candidate, count), count, count};
        for (size_t k = 0; k < count && dxi_ok(basis->ctx); k++)
            ends[buffer].items[k] =
                (dxi_candidate){dxi_combine(basis, highest.items[k].bytes, DXI_SUM, p->sizes[buffer])};
        if (!s->is_covered[buffer] && dxi_ok(basis->ctx))
            raise_to(p, &p->layout->size, &ends[buffer]);
    }
}

bool dxi_lay_out(dxi_basis *basis, const dxi_timeline *timeline, const dxi_polynomial *const *sizes,
                 int64_t alignment, dxi_layout *layout)
{
    dx_ctx *ctx = basis->ctx;
    if (alignment < 1 || alignment > LARGEST_ALIGNMENT || (alignment & (alignment - 1)))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the alignment must be a power of two up to 2**30, not %lld",
                    (long long)alignment);
    const size_t room = timeline->buffer_count + 1;
    *layout = (dxi_layout){alignment, .floors = DXI_NEW_ZEROED(basis->arena, dxi_maximum, room)};
    planner p = {basis, timeline, layout, {.ctx = ctx}};
    p.sizes = DXI_NEW(&p.scratch, const dxi_polynomial *, room);
    p.numbers = DXI_NEW(&p.scratch, int64_t, room);
    p.offsets = DXI_NEW(&p.scratch, int64_t, room);
    for (size_t i = 0; i < timeline->buffer_count && dxi_ok(ctx); i++)
        p.sizes[i] = padded(basis, sizes[i], alignment);
    stacking best = {0};
    if (dxi_ok(ctx) && place_constant_sizes(&p) && evaluate_sizes(&p) && find_best_stacking(&p, &best))
        find_floors(&p, &best);
    dxi_arena_free(&p.scratch);
    return dxi_ok(ctx);
}

static bool is_aligned(const dxi_maximum *maximum, int64_t alignment)
{
    int64_t bits = 0;
    for (size_t i = 0; i < maximum->count; i++)
        for (size_t k = 0; k < maximum->items[i].bytes->count; k++)
            bits |= maximum->items[i].bytes->items[k].coefficient;
    return bits % alignment == 0;
}

/* Rounding down is safe, since each size below was padded to what it takes when its own offset is aligned. */
const dx_expr *dxi_offset_formula(dxi_basis *basis, const dxi_layout *layout, size_t buffer)
{
    dx_ctx *ctx = basis->ctx;
    const dx_expr *floor = dxi_maximum_formula(basis, &layout->floors[buffer]);
    if (!floor || is_aligned(&layout->floors[buffer], layout->alignment))
        return floor;
    const dx_expr *alignment = dx_integer(ctx, layout->alignment);
    const dx_expr *blocks = dx_make(ctx, DX_FLOORDIV, (const dx_expr *[]){floor, alignment}, 2);
    const dx_expr *offset = dx_make(ctx, DX_MUL, (const dx_expr *[]){alignment, blocks}, 2);
    return floor->flags & DXI_SYMBOLIC ? offset : dx_simplify(ctx, offset);
}

#include "infer/graph/search.h"

#include "dimexpr/expr_internal.h"

/* A search for one size stops after so many questions, of which one that the prover gives up on counts more.
 */
enum { MOST_QUESTIONS = 4096, QUESTIONS_FOR_A_TYPICAL_SIZE = 96, COST_OF_GIVING_UP = 16 };

/* A point is a counterexample to the claim that there is none. */
dx_answer dxi_find_point(dx_facts *facts, const dx_expr *condition, dx_point *point)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    const dx_verdict verdict = dx_facts_prove(facts, dx_not(ctx, condition), point);
    if (dxi_forgive(ctx, DX_ERR_DOMAIN) || verdict == DX_PROVED)
        return DX_NO;
    return verdict == DX_REFUTED ? DX_YES : DX_MAYBE;
}

dx_answer dxi_find_point_above(dx_facts *facts, dx_exprs symbols, const int64_t *floors, dx_point *point)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    const dx_expr *all_above = dx_boolean(ctx, true);
    for (size_t i = 0; i < symbols.count; i++)
        all_above = dx_and(ctx, all_above, dx_ge(ctx, symbols.items[i], dx_integer(ctx, floors[i])));
    return dxi_find_point(facts, all_above, point);
}

/* One size. */

typedef struct search {
    dx_facts *facts;
    const dx_expr *symbol;
    int64_t start, step;
    int questions_left;
    bool has_gap; /* A value was passed over undecided. */
} search;

/* Distances from the start stand for values, so that one search goes either way. */
static int64_t value_at(const search *s, uint64_t distance)
{
    return (int64_t)((uint64_t)s->start + (uint64_t)s->step * distance);
}

/* On DX_YES, brings `*far` in to the point that was found. */
static dx_answer find_between(search *s, uint64_t near, uint64_t *far)
{
    dx_ctx *ctx = dx_facts_ctx(s->facts);
    const int64_t low = value_at(s, s->step > 0 ? near : *far), high = value_at(s, s->step > 0 ? *far : near);
    const dx_expr *above =
        low == INT64_MIN ? dx_boolean(ctx, true) : dx_ge(ctx, s->symbol, dx_integer(ctx, low));
    const dx_expr *between = high == INT64_MAX && low < high
                                 ? above
                                 : dx_and(ctx, above, dx_le(ctx, s->symbol, dx_integer(ctx, high)));
    dx_point point = {0};
    const dx_answer answer = dxi_find_point(s->facts, between, &point);
    s->questions_left -= answer == DX_MAYBE ? COST_OF_GIVING_UP : 1;
    int64_t found = 0;
    for (size_t i = 0; i < point.symbols.count && answer == DX_YES; i++)
        if (point.symbols.items[i] == s->symbol && dx_expr_int64(point.values.items[i], &found))
            *far = (uint64_t)s->step * ((uint64_t)found - (uint64_t)s->start);
    return answer;
}

/* Splits off ranges of doubling length, so that a near value is found soon even if the prover is of no help.
 */
static bool find_first(search *s, uint64_t near, uint64_t far, uint64_t *found)
{
    while (s->questions_left > 0 && dxi_ok(dx_facts_ctx(s->facts))) {
        const dx_answer answer = find_between(s, near, &far);
        if (answer == DX_NO)
            return false;
        if (near == far) {
            *found = near;
            s->has_gap |= answer == DX_MAYBE;
            return answer == DX_YES;
        }
        const uint64_t half = (far - near) / 2, middle = near + (half < near ? half : near);
        if (find_first(s, near, middle, found))
            return true;
        near = middle + 1;
    }
    s->has_gap = true;
    return false;
}

static dxi_found_size first_size(dx_facts *facts, const dx_expr *symbol, int64_t start, int64_t end,
                                 int questions)
{
    search s = {facts, symbol, start, start <= end ? 1 : -1, questions};
    uint64_t distance = 0;
    if (find_first(&s, 0, (uint64_t)s.step * ((uint64_t)end - (uint64_t)start), &distance))
        return (dxi_found_size){DX_YES, value_at(&s, distance), !s.has_gap};
    return (dxi_found_size){s.has_gap ? DX_MAYBE : DX_NO};
}

dxi_found_size dxi_first_size(dx_facts *facts, const dx_expr *symbol, int64_t start, int64_t end)
{
    return first_size(facts, symbol, start, end, MOST_QUESTIONS);
}

/* All sizes. */

static dxi_found_size size_near(dx_facts *facts, const dx_expr *symbol, int64_t wanted, int questions)
{
    const dxi_found_size above = first_size(facts, symbol, wanted, INT64_MAX, questions);
    if (above.answer == DX_YES)
        return above;
    dxi_found_size below =
        first_size(facts, symbol, wanted, dx_expr_is_signed_symbol(symbol) ? INT64_MIN : 0, questions);
    below.is_first &= above.answer == DX_NO;
    return below.answer == DX_NO ? above : below;
}

static dx_answer sizes_near(dx_facts *facts, dx_exprs symbols, int64_t *sizes, bool *is_nearest,
                            int questions)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    if (dx_facts_push(facts) != DX_OK)
        return DX_MAYBE;
    dx_answer answer = DX_YES;
    *is_nearest = true;
    for (size_t i = 0; i < symbols.count && answer == DX_YES; i++) {
        const dxi_found_size found = size_near(facts, symbols.items[i], sizes[i], questions);
        answer = found.answer;
        *is_nearest &= found.is_first;
        if (answer == DX_YES) {
            sizes[i] = found.value;
            dx_facts_assume(facts, dx_eq(ctx, symbols.items[i], dx_integer(ctx, sizes[i])));
        }
    }
    dx_facts_pop(facts);
    return dxi_ok(ctx) ? answer : DX_MAYBE;
}

dx_answer dxi_find_sizes_near(dx_facts *facts, dx_exprs symbols, int64_t *sizes, bool *is_nearest)
{
    return sizes_near(facts, symbols, sizes, is_nearest, MOST_QUESTIONS);
}

void dxi_move_to_valid_sizes(dx_facts *facts, dx_exprs symbols, int64_t *sizes)
{
    enum { MOST_SYMBOLS_TO_SOLVE = 16 };
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_range range = dx_facts_bounds(facts, symbols.items[i]);
        sizes[i] = sizes[i] < range.min ? range.min : sizes[i] > range.max ? range.max : sizes[i];
    }
    if (symbols.count <= MOST_SYMBOLS_TO_SOLVE)
        sizes_near(facts, symbols, sizes, &(bool){false}, QUESTIONS_FOR_A_TYPICAL_SIZE);
}

/* Formulas at a point. */

/* Only the formula's own symbols are looked up, so the cost does not follow the size of the map. */
const dx_expr *dxi_replace_symbols(dx_ctx *ctx, const dx_expr *formula, const dxi_map *replacements,
                                   const dx_expr *except)
{
    if (!dxi_ok(ctx) || !formula)
        return NULL;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    const dx_expr **values = DXI_NEW(&ctx->scratch, const dx_expr *, symbols.count + 1);
    for (size_t i = 0; values && i < symbols.count; i++) {
        const dx_expr *value =
            symbols.items[i] == except ? NULL : dxi_map_get(replacements, symbols.items[i]);
        values[i] = value ? value : symbols.items[i];
    }
    const dx_expr *result = values ? dx_substitute(ctx, formula, symbols.items, values, symbols.count) : NULL;
    dxi_arena_rewind(&ctx->scratch, mark);
    return dxi_forgive(ctx, DX_ERR_DOMAIN) && dx_expr_is_condition(formula) ? dx_boolean(ctx, false) : result;
}

dxi_map dxi_map_of_sizes(dxi_arena *arena, dx_exprs symbols, const int64_t *sizes)
{
    dxi_map map = {.arena = arena};
    for (size_t i = 0; i < symbols.count && dxi_ok(arena->ctx); i++) {
        const dx_expr *size = dx_integer(arena->ctx, sizes[i]);
        if (size)
            dxi_map_put(&map, symbols.items[i], size);
    }
    return map;
}

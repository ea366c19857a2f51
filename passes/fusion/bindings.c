#include "passes/fusion/bindings.h"

#include "dimexpr/symbols.h"
#include "infer/graph/premises.h"

#include <stdlib.h>

enum { MOST_BINDINGS_TO_PAIR = 32, SOLVING_ROUNDS = 3 };

static void add_replacement(dxi_bindings *bindings, dxi_replacements *table, const dx_expr *from,
                            const dx_expr *to)
{
    if (to && DXI_PUSH(bindings->arena, table->from, from))
        DXI_PUSH(bindings->arena, table->to, to);
}

/* Passes on only the keys that may occur, so that a group of many inputs stays quick. */
static const dx_expr *replace(dxi_bindings *bindings, const dx_expr *formula, const dxi_replacements *table)
{
    const dxi_mark mark = dxi_arena_mark(bindings->arena);
    dxi_replacements near = {0};
    for (size_t i = 0; formula && i < table->to.count; i++)
        if (table->from.items[i]->symbol_mask & formula->symbol_mask)
            add_replacement(bindings, &near, table->from.items[i], table->to.items[i]);
    formula = dx_substitute(bindings->outer->ctx, formula, near.from.items, near.to.items, near.to.count);
    dxi_arena_rewind(bindings->arena, mark);
    return formula;
}

static bool is_bound(dxi_bindings *bindings, const dx_expr *formula)
{
    return formula && dxi_symbols_are_in(bindings->outer->ctx, formula, &bindings->bound);
}

const dx_expr *dxi_outer_meaning(dxi_bindings *bindings, const dx_expr *formula)
{
    return replace(bindings, formula, &(dxi_replacements){bindings->renamed.to, bindings->renamed.from});
}

/* Goes on from `partly`, which equals the outer formula but may still have unbound symbols. With h // 2
 * as g, putting 2*g for h is right in h // 4 and wrong in h + 1, so the result must be proved. */
static const dx_expr *restate_by_guess(dxi_bindings *bindings, const dx_expr *formula, const dx_expr *partly)
{
    dx_ctx *ctx = bindings->outer->ctx;
    if (!partly || is_bound(bindings, partly))
        return partly;
    const dx_expr *guess = replace(bindings, partly, &bindings->guessed);
    if (dxi_forgive(ctx, DX_ERR_DOMAIN) || !is_bound(bindings, guess) || guess->flags & DXI_PARTIAL)
        return NULL;
    const dx_expr *meaning = dxi_outer_meaning(bindings, guess);
    const dx_expr *agree = (dx_expr_is_condition(formula) ? dx_and : dx_eq)(ctx, formula, meaning);
    return dx_facts_decide(bindings->outer->facts, agree) == DX_YES ? guess : NULL;
}

/* Takes the formula as it stands, so it serves for facts, which the facts would simplify away. */
static const dx_expr *restate(dxi_bindings *bindings, const dx_expr *formula)
{
    const dx_expr *partly = formula;
    if (!is_bound(bindings, partly))
        partly = replace(bindings, partly, &bindings->renamed);
    if (!is_bound(bindings, partly))
        partly = replace(bindings, partly, &bindings->solved);
    return restate_by_guess(bindings, formula, partly);
}

const dx_expr *dxi_localise(dxi_bindings *bindings, const dx_expr *formula)
{
    return restate(bindings, dx_facts_simplify(bindings->outer->facts, formula));
}

static const dx_expr *visit_to_localise(void *bindings, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    return dxi_localise(bindings, formula);
}

const dx_type *dxi_localise_type(dxi_bindings *bindings, const dx_type *type)
{
    return dxi_map_type_formulas(bindings->outer->ctx, type, visit_to_localise, bindings);
}

static void offer(dxi_bindings *bindings, dxi_binding_list *offers, dx_binding place, dx_exprs formulas)
{
    for (place.index = 0; place.index < formulas.count; place.index++) {
        const dx_expr *formula = formulas.items[place.index];
        place.original = formula ? dx_facts_simplify(bindings->outer->facts, formula) : NULL;
        if (place.original && (place.original->flags & DXI_SYMBOLIC))
            DXI_PUSH(bindings->arena, *offers, place);
    }
}

/* A float may have been rounded, so it cannot stand for a size. */
static void offer_tensor(dxi_bindings *bindings, dxi_binding_list *offers, dx_binding place,
                         const dx_type *type)
{
    offer(bindings, offers, place, dx_type_dims(type));
    place.source = DX_FROM_ELEMENT;
    if (!dxi_dtype_is(dx_type_dtype(type), DXI_CLASS_ANY_FLOAT))
        offer(bindings, offers, place, dx_type_contents(type));
}

static void offer_input(dxi_bindings *bindings, dxi_binding_list *offers, size_t input, const dx_type *type)
{
    dx_binding place = {.input = input, .source = DX_FROM_LENGTH};
    offer(bindings, offers, place, (dx_exprs){&type->length, 1});
    place.source = DX_FROM_AXIS;
    if (!type->items)
        offer_tensor(bindings, offers, place, type->element ? type->element : type);
    for (; type->items && place.item < type->item_count; place.item++)
        offer_tensor(bindings, offers, place, type->items[place.item]);
}

/* Small formulas go first, since larger ones may be written in them. Then a size, which is on the
 * host, goes before an element, which may not be. */
static int order_offers(const void *left, const void *right)
{
    const dx_binding *a = left, *b = right;
    const size_t a_keys[] = {a->original->size, a->source, a->input, a->item, a->index};
    const size_t b_keys[] = {b->original->size, b->source, b->input, b->item, b->index};
    for (size_t i = 0; i < DX_COUNT(a_keys); i++)
        if (a_keys[i] != b_keys[i])
            return a_keys[i] < b_keys[i] ? -1 : 1;
    return 0;
}

static void take_offer(dxi_bindings *bindings, dx_binding binding)
{
    dx_ctx *ctx = bindings->outer->ctx;
    if (is_bound(bindings, replace(bindings, binding.original, &bindings->renamed)))
        return;
    binding.symbol = binding.original;
    if (binding.original->kind != DX_SYMBOL) {
        bool may_be_negative = binding.source == DX_FROM_ELEMENT &&
                               dx_facts_bounds(bindings->outer->facts, binding.original).min < 0;
        binding.symbol = dx_fresh_symbol(ctx, "g", may_be_negative);
        add_replacement(bindings, &bindings->renamed, binding.original, binding.symbol);
    }
    if (dxi_ok(ctx) && DXI_PUSH(bindings->arena, bindings->list, binding))
        dxi_map_put(&bindings->bound, binding.symbol, binding.symbol);
}

static bool is_resolved(dxi_bindings *bindings, const dx_expr *symbol)
{
    for (size_t i = 0; i < bindings->solved.from.count; i++)
        if (bindings->solved.from.items[i] == symbol)
            return true;
    for (size_t i = 0; i < bindings->guessed.from.count; i++)
        if (bindings->guessed.from.items[i] == symbol)
            return true;
    return dxi_map_get(&bindings->bound, symbol);
}

/* If the formula is slope*x + rest, both in the group's reach and the slope never 0, returns the x at
 * which it has that value: (value - rest) // slope. Otherwise returns NULL. */
static const dx_expr *solve_for(dxi_bindings *bindings, const dx_expr *x, const dx_expr *formula,
                                const dx_expr *value)
{
    dx_ctx *ctx = bindings->outer->ctx;
    const dx_expr *zero = dx_integer(ctx, 0), *rest = dx_substitute(ctx, formula, &x, &zero, 1);
    const dx_expr *slope = dx_div(ctx, dx_sub(ctx, formula, rest), x);
    const bool is_line = slope && dx_substitute(ctx, slope, &x, &zero, 1) == slope;
    if (dxi_forgive(ctx, DX_ERR_DOMAIN) || !is_line || slope->flags & DXI_RATIONAL)
        return NULL;
    const dx_expr *local_rest = restate(bindings, rest);
    const dx_expr *local_slope = local_rest ? restate(bindings, slope) : NULL;
    if (!local_slope || dx_facts_decide(bindings->outer->facts, dx_ne(ctx, slope, zero)) != DX_YES)
        return NULL;
    return dx_floordiv(ctx, dx_sub(ctx, value, local_rest), local_slope);
}

static void solve_into(dxi_bindings *bindings, dxi_replacements *table, const dx_expr *formula,
                       const dx_expr *value)
{
    const dx_exprs symbols = dx_expr_symbols(bindings->outer->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (!is_resolved(bindings, symbols.items[i]))
            add_replacement(bindings, table, symbols.items[i],
                            solve_for(bindings, symbols.items[i], formula, value));
}

/* A binding that stands for a quotient by a constant, plus anything. */
typedef struct coarse_view {
    const dx_binding *binding;
    const dx_expr *quotient;
} coarse_view;

static int finest_first(const void *left, const void *right)
{
    const coarse_view *a = left, *b = right;
    const int order = dxi_order(a->quotient->operands[1], b->quotient->operands[1]);
    return order ? order : (a->binding > b->binding) - (a->binding < b->binding);
}

/* From g = dividend // c + rest, guesses that the division is exact. */
static void guess_dividends(dxi_bindings *bindings)
{
    dx_ctx *ctx = bindings->outer->ctx;
    DXI_LIST(coarse_view) views = {0};
    for (size_t i = 0; i < bindings->list.count; i++) {
        const dx_binding *binding = &bindings->list.items[i];
        const dx_expr *first = dxi_parts(&binding->original, DX_ADD).items[0];
        if (first->kind == DX_FLOORDIV && first->operands[1]->kind == DX_INTEGER)
            DXI_PUSH(bindings->arena, views, (coarse_view){binding, first});
    }
    if (views.count > 1)
        qsort(views.items, views.count, sizeof *views.items, finest_first);
    for (size_t i = 0; i < views.count; i++) {
        const dx_binding *binding = views.items[i].binding;
        const dx_expr *quotient = views.items[i].quotient;
        const dx_expr *rest = restate(bindings, dx_sub(ctx, binding->original, quotient));
        if (rest)
            solve_into(bindings, &bindings->guessed, quotient->operands[0],
                       dx_mul(ctx, dx_sub(ctx, binding->symbol, rest), quotient->operands[1]));
    }
}

dxi_bindings dxi_bind_inputs(dx_graph *outer, dxi_arena *arena, const dx_value *const *inputs, size_t count)
{
    dxi_bindings bindings = {outer, arena, .bound = {.arena = arena}};
    dxi_binding_list offers = {0};
    for (size_t i = 0; i < count; i++)
        offer_input(&bindings, &offers, i, inputs[i]->type);
    if (offers.count > 1)
        qsort(offers.items, offers.count, sizeof *offers.items, order_offers);
    for (size_t i = 0; i < offers.count; i++)
        take_offer(&bindings, offers.items[i]);
    for (int round = 0; round < SOLVING_ROUNDS; round++)
        for (size_t i = 0; i < bindings.list.count; i++)
            solve_into(&bindings, &bindings.solved, bindings.list.items[i].original,
                       bindings.list.items[i].symbol);
    guess_dividends(&bindings);
    return bindings;
}

static void carry(dx_graph *local, const dx_expr *condition)
{
    if (condition && dx_facts_decide(local->facts, condition) != DX_YES)
        dx_graph_assume(local, condition);
}

static void carry_bounds(dxi_bindings *bindings, dx_graph *local, const dx_binding *binding)
{
    dx_ctx *ctx = local->ctx;
    dx_range range = dx_facts_bounds(bindings->outer->facts, binding->original);
    if (range.min > INT64_MIN)
        carry(local, dx_ge(ctx, binding->symbol, dx_integer(ctx, range.min)));
    if (range.max < INT64_MAX)
        carry(local, dx_le(ctx, binding->symbol, dx_integer(ctx, range.max)));
}

static void carry_order(dxi_bindings *bindings, dx_graph *local, const dx_binding *a, const dx_binding *b)
{
    static const dx_kind comparisons[] = {[DX_ORDER_LESS] = DX_LT,
                                          [DX_ORDER_EQUAL] = DX_EQ,
                                          [DX_ORDER_GREATER] = DX_GT,
                                          [DX_ORDER_AT_MOST] = DX_LE,
                                          [DX_ORDER_AT_LEAST] = DX_GE};
    dx_order order = dx_facts_compare(bindings->outer->facts, a->original, b->original);
    if (order != DX_ORDER_UNKNOWN)
        carry(local, dx_make(local->ctx, comparisons[order], (const dx_expr *[]){a->symbol, b->symbol}, 2));
}

/* Guesses the step between the values of a formula: 4 for 4*a*b + 1, and 0 for a constant. */
static int64_t stride_of(const dx_expr *formula)
{
    if (formula->kind == DX_MUL) {
        int64_t factor = 1, stride;
        const bool is_scaled = dx_expr_int64(formula->operands[0], &factor) && factor != INT64_MIN;
        const int64_t inner = is_scaled && formula->count == 2 ? stride_of(formula->operands[1]) : 1;
        return is_scaled && !__builtin_mul_overflow(llabs(factor), inner, &stride) ? stride : 1;
    }
    if (formula->kind != DX_ADD && formula->kind != DX_NEGATIVE && formula->kind != DX_MAX &&
        formula->kind != DX_MIN)
        return formula->kind != DX_INTEGER;
    int64_t stride = 0;
    for (size_t i = 0; i < formula->count; i++)
        stride = dxi_gcd64(stride, stride_of(formula->operands[i]));
    return stride;
}

/* The outer facts are not asked, since a member's requirement would then pass for a fact. */
static void carry_if_constant(dx_graph *local, const dx_expr *outer_side, const dx_expr *local_side)
{
    if (dx_expr_kind(outer_side) == DX_INTEGER)
        carry(local, dx_eq(local->ctx, local_side, outer_side));
}

static void carry_congruence(dx_graph *local, const dx_binding *binding)
{
    dx_ctx *ctx = local->ctx;
    const int64_t stride = stride_of(binding->original);
    const dx_expr *modulus = dx_integer(ctx, stride);
    if (stride > 1)
        carry_if_constant(local, dx_mod(ctx, binding->original, modulus),
                          dx_mod(ctx, binding->symbol, modulus));
}

/* 4*a*b and 2*a*b + 1 lie on one line. */
static void carry_proportion(dx_graph *local, const dx_binding *a, const dx_binding *b)
{
    dx_ctx *ctx = local->ctx;
    if (!(a->original->symbol_mask & b->original->symbol_mask))
        return;
    const dx_expr *of_a = dx_integer(ctx, stride_of(a->original)),
                  *of_b = dx_integer(ctx, stride_of(b->original));
    carry_if_constant(local, dx_sub(ctx, dx_mul(ctx, of_b, a->original), dx_mul(ctx, of_a, b->original)),
                      dx_sub(ctx, dx_mul(ctx, of_b, a->symbol), dx_mul(ctx, of_a, b->symbol)));
}

void dxi_carry_facts(dxi_bindings *bindings, const dxi_map *members, dx_graph *local)
{
    dx_ctx *ctx = local->ctx;
    for (size_t i = 0; i < bindings->outer->premises.count; i++)
        if (!dxi_map_get(members, bindings->outer->premises.items[i].node))
            carry(local, restate(bindings, bindings->outer->premises.items[i].condition));
    for (size_t i = 0; i < bindings->solved.to.count; i++)
        if (!(bindings->solved.from.items[i]->flags & DXI_ANY_SIGN))
            carry(local, dx_ge(ctx, bindings->solved.to.items[i], dx_integer(ctx, 0)));
    for (size_t i = 0; i < bindings->list.count; i++) {
        const dx_binding *binding = &bindings->list.items[i];
        const dx_expr *by_others = restate_by_guess(bindings, binding->original,
                                                    replace(bindings, binding->original, &bindings->solved));
        if (by_others)
            carry(local, dx_eq(ctx, binding->symbol, by_others));
        carry_bounds(bindings, local, binding);
        carry_congruence(local, binding);
        for (size_t j = 0; j < i && i < MOST_BINDINGS_TO_PAIR; j++) {
            carry_proportion(local, &bindings->list.items[j], binding);
            carry_order(bindings, local, &bindings->list.items[j], binding);
        }
    }
}

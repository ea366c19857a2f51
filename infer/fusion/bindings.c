#include "infer/fusion/bindings.h"

#include "infer/site.h"

#include <stdlib.h>

enum { MOST_BINDINGS_TO_PAIR = 32 };

static const dx_expr *replace(dx_ctx *ctx, const dx_expr *formula, const dxi_replacements *table)
{
    return dx_substitute(ctx, formula, table->from.items, table->to.items, table->to.count);
}

static void add_replacement(dxi_bindings *bindings, dxi_replacements *table, const dx_expr *from,
                            const dx_expr *to)
{
    if (to && DXI_PUSH(bindings->arena, table->from, from))
        DXI_PUSH(bindings->arena, table->to, to);
}

static bool is_bound(dxi_bindings *bindings, const dx_expr *formula)
{
    return formula && dxi_symbols_are_in(bindings->outer->ctx, formula, &bindings->bound);
}

/* Takes the formula as it stands, so it serves for facts, which the facts would simplify away. */
static const dx_expr *restate(dxi_bindings *bindings, const dx_expr *formula)
{
    dx_ctx *ctx = bindings->outer->ctx;
    if (!is_bound(bindings, formula))
        formula = replace(ctx, formula, &bindings->renamed);
    if (!is_bound(bindings, formula))
        formula = replace(ctx, formula, &bindings->solved);
    return is_bound(bindings, formula) ? formula : NULL;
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
    if (is_bound(bindings, replace(ctx, binding.original, &bindings->renamed)))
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

static const dx_expr *only_unbound_symbol(dxi_bindings *bindings, const dx_expr *formula)
{
    dx_exprs symbols = dx_expr_symbols(bindings->outer->ctx, formula);
    const dx_expr *found = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        if (dxi_map_get(&bindings->bound, symbols.items[i]))
            continue;
        if (found)
            return NULL;
        found = symbols.items[i];
    }
    return found;
}

/* From g = c*x + rest, where only x is unbound, learns that x is (g - rest) // c. */
static void solve_for_outer_symbol(dxi_bindings *bindings, const dx_binding *binding)
{
    dx_ctx *ctx = bindings->outer->ctx;
    const dx_expr *formula = replace(ctx, binding->original, &bindings->solved);
    const dx_expr *x = only_unbound_symbol(bindings, formula), *zero = dx_integer(ctx, 0);
    if (!x)
        return;
    const dx_expr *rest = dx_substitute(ctx, formula, &x, &zero, 1);
    const dx_expr *slope = dx_div(ctx, dx_sub(ctx, formula, rest), x);
    if (!dxi_forgive(ctx, DX_ERR_DOMAIN) && dx_expr_kind(slope) == DX_INTEGER && slope != zero)
        add_replacement(bindings, &bindings->solved, x,
                        dx_floordiv(ctx, dx_sub(ctx, binding->symbol, rest), slope));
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
    for (size_t i = 0; i < bindings.list.count; i++)
        solve_for_outer_symbol(&bindings, &bindings.list.items[i]);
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
        const dx_expr *by_others = replace(ctx, binding->original, &bindings->solved);
        if (is_bound(bindings, by_others))
            carry(local, dx_eq(ctx, binding->symbol, by_others));
        carry_bounds(bindings, local, binding);
        for (size_t j = 0; j < i && i < MOST_BINDINGS_TO_PAIR; j++)
            carry_order(bindings, local, &bindings->list.items[j], binding);
    }
}

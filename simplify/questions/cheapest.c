/* The cheapest spelling of a formula, from the leaves up. Each node takes the best of its reduced form, its
 * digit form, and itself as written over its cheapest operands, so the result never costs more than the
 * input.
 */
#include "simplify/cheap_spelling.h"
#include "simplify/questions/digits.h"
#include "simplify/questions/reduce.h"

/* In nodes. The normal form of a longer one repeats each dividend many times. */
enum { LONG_INDEX = 48 };

typedef struct chooser {
    dx_facts *facts;
    dxi_cheap_speller speller;
    dxi_digit_rewriter digits;
    dxi_map done;
} chooser;

static const dx_expr *cheapest(chooser *c, const dx_expr *expr);

static const dx_expr *spell_reduced(chooser *c, const dx_expr *expr)
{
    return dxi_spell_cheaply(&c->speller, dxi_visit_shortened(c->facts, dxi_normal(c->facts->ctx, expr)));
}

static const dx_expr *visit_rewritten(void *state, const dx_expr *expr)
{
    chooser *c = state;
    if (dx_expr_is_condition(expr) && dxi_digits_prove(c->facts, expr))
        return dxi_boolean(c->facts->ctx, true);
    const dx_expr *digits = dxi_digit_form(&c->digits, expr);
    const dx_expr *best =
        dxi_cheaper(&c->speller, spell_reduced(c, digits), dxi_spell_cheaply(&c->speller, digits));
    bool may_swell = expr->flags & DXI_REMAINDER && expr->size > LONG_INDEX;
    return may_swell ? best : dxi_cheaper(&c->speller, spell_reduced(c, expr), best);
}

static const dx_expr *over_cheapest_operands(chooser *c, const dx_expr *expr)
{
    dx_ctx *ctx = c->facts->ctx;
    const dx_expr **operands = DXI_SCRATCH(ctx, const dx_expr *, expr->count);
    for (size_t i = 0; i < expr->count; i++) {
        const dx_expr *operand = expr->operands[i];
        operands[i] = dxi_cheaper(&c->speller, operand, cheapest(c, operand));
    }
    /* New operands can break up a power. */
    return dxi_cheaper(&c->speller, expr, dxi_node(ctx, expr->kind, operands, expr->count));
}

static const dx_expr *cheapest(chooser *c, const dx_expr *expr)
{
    const dx_expr *best = expr->count ? dxi_map_get(&c->done, expr) : expr;
    if (best)
        return best;
    const dx_expr *rewritten = dxi_visit_if_defined(c->facts->ctx, expr, visit_rewritten, c);
    best = over_cheapest_operands(c, expr);
    if (rewritten)
        best = dxi_cheaper(&c->speller, rewritten, best);
    dxi_map_put(&c->done, expr, best);
    return best;
}

static const dx_expr *search(dx_facts *facts, const dx_expr *expr)
{
    dx_ctx *ctx = facts->ctx;
    dxi_begin_call(facts);
    chooser c = {facts, dxi_cheap_speller_new(ctx), dxi_digit_rewriter_new(facts), {.arena = &ctx->scratch}};
    return cheapest(&c, expr);
}

static const dx_expr *cheaper(dx_ctx *ctx, const dx_expr *usual, const dx_expr *other)
{
    dxi_cheap_speller speller = dxi_cheap_speller_new(ctx);
    return dxi_cheaper(&speller, usual, other);
}

/* The canonical form wins a tie. Either it or the search may run into a limit, if the other does not. */
const dx_expr *dx_facts_cheapest(dx_facts *facts, const dx_expr *expr)
{
    if (!facts || !dxi_ok(facts->ctx))
        return NULL;
    dx_ctx *ctx = facts->ctx;
    const dx_expr *volatile found = NULL, *volatile best = NULL;
    DXI_GUARDED(ctx, expr, found = search(facts, expr));
    dxi_forgive(ctx, DX_ERR_LIMIT);
    const dx_expr *canonical = dx_facts_simplify(facts, found ? found : expr);
    if (found && dxi_forgive(ctx, DX_ERR_LIMIT))
        return found;
    DXI_GUARDED(ctx, canonical, best = cheaper(ctx, canonical, found ? found : expr));
    return best;
}

/* Atoms that the facts decide. Samples suggest each rewrite, and the prover confirms it. */
#include "simplify/facts/congruence.h"
#include "simplify/facts/reduce.h"
#include "simplify/prover/samples.h"

/* A longer max, min or broadcast is left as it is, since the work grows with the square. */
enum { MOST_OPERANDS = 12 };

static const dx_expr *resolve_quotient(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *better = dxi_apply_congruences_to_quotient(facts, atom);
    if (better == atom)
        better = dxi_apply_equations_to_quotient(facts, atom);
    if (better != atom)
        return better;
    dx_range seen = dxi_sampled_range(facts, atom);
    if (seen.min < seen.max)
        return atom;
    const dx_expr *guess = dxi_constant(ctx, seen.min == seen.max ? seen.min : 0);
    return dxi_never(facts, dxi_compare(ctx, DX_NE, atom, guess)) ? guess : atom;
}

static bool is_dominated(dx_facts *facts, dx_kind kind, const dx_expr *operand, dx_exprs others)
{
    const dx_expr *wins[MOST_OPERANDS];
    for (size_t i = 0; i < others.count; i++)
        wins[i] = dxi_compare(facts->ctx, kind == DX_MAX ? DX_GT : DX_LT, operand, others.items[i]);
    return dxi_impossible(facts, wins, others.count, DXI_QUICK);
}

/* Where a broadcast is defined, an operand matters only if it is not 1 while all the others are. */
static bool is_absorbed(dx_facts *facts, const dx_expr *operand, dx_exprs others)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *one = dxi_constant(ctx, 1), *matters[MOST_OPERANDS];
    for (size_t i = 0; i < others.count; i++)
        matters[i] = dxi_compare(ctx, DX_EQ, others.items[i], one);
    matters[others.count] = dxi_compare(ctx, DX_NE, operand, one);
    return dxi_impossible(facts, matters, others.count + 1, DXI_QUICK);
}

static const dx_expr *resolve_choice(dx_facts *facts, const dx_expr *atom)
{
    if (atom->count > MOST_OPERANDS)
        return atom;
    /* A queue: the head is tested against the rest, and goes to the back if it stays. Of two operands
     * that could each go, the one that reads worse comes first. */
    const dx_expr *queue[2 * MOST_OPERANDS];
    for (size_t i = 0; i < atom->count; i++) {
        size_t at = i;
        for (; at > 0 && dxi_reads_better(queue[at - 1], atom->operands[i]); at--)
            queue[at] = queue[at - 1];
        queue[at] = atom->operands[i];
    }
    size_t head = 0, end = atom->count;
    for (; head < atom->count && end - head > 1; head++) {
        dx_exprs others = {queue + head + 1, end - head - 1};
        if (!(atom->kind == DX_BROADCAST ? is_absorbed(facts, queue[head], others)
                                         : is_dominated(facts, atom->kind, queue[head], others)))
            queue[end++] = queue[head];
    }
    if (end - head == 1)
        return queue[head];
    return end - head == atom->count ? atom : dxi_apply(facts->ctx, atom->kind, queue + head, end - head);
}

/* A branch can stand for the whole if it equals the other wherever that one is taken. */
static const dx_expr *resolve_select(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *condition = atom->operands[0], *a = atom->operands[1], *b = atom->operands[2];
    const dx_expr *differ = dxi_compare(ctx, DX_NE, a, b);
    if (!(b->flags & DXI_PARTIAL) && dxi_never_both(facts, condition, differ))
        return b;
    if (!(a->flags & DXI_PARTIAL) && dxi_never_both(facts, dxi_not(ctx, condition), differ))
        return a;
    return atom;
}

const dx_expr *dxi_resolve(dx_facts *facts, const dx_expr *atom)
{
    dx_range range = dxi_interval(facts, atom);
    if (range.min == range.max && range.min != INT64_MIN && range.max != INT64_MAX)
        return dxi_constant(facts->ctx, range.min);
    if (atom->kind == DX_FLOORDIV)
        return resolve_quotient(facts, atom);
    return atom->kind == DX_SELECT ? resolve_select(facts, atom) : resolve_choice(facts, atom);
}

#include "passes/fusion/lemmas.h"

#include "dimexpr/symbols.h"

typedef struct inquiry {
    dxi_lemma_finder *finder;
    dx_ctx *ctx;
    const dx_node *outer;
    dx_facts *local_facts;
    dxi_map seen;
    dxi_expr_list lemmas;
} inquiry;

static void assume(dxi_lemma_finder *finder, const dxi_premise *premise)
{
    dx_facts_assume(finder->facts, premise->condition);
    dxi_forgive(finder->bindings->outer->ctx, DX_ERR_DOMAIN);
}

/* A member's own requirement must not prove itself, or the group would no longer state it. */
static dx_facts *facts_before(dxi_lemma_finder *finder, const dx_node *member)
{
    const dx_graph *graph = finder->bindings->outer;
    if (!finder->facts) {
        finder->facts = dx_facts_new(graph->ctx);
        for (size_t i = 0; i < graph->premises.count; i++)
            if (!dxi_map_get(finder->members, graph->premises.items[i].node))
                assume(finder, &graph->premises.items[i]);
    }
    for (; finder->next_premise < graph->premises.count; finder->next_premise++) {
        const dxi_premise *premise = &graph->premises.items[finder->next_premise];
        if (!dxi_map_get(finder->members, premise->node))
            continue;
        if (premise->node->index >= member->index)
            break;
        assume(finder, premise);
    }
    return finder->facts;
}

static dx_answer ask_outer_graph(inquiry *q, const dx_expr *condition)
{
    dxi_bindings *bindings = q->finder->bindings;
    if (!condition || !dxi_symbols_are_in(q->ctx, condition, &bindings->bound))
        return DX_MAYBE;
    const dx_answer answer =
        dx_facts_decide(facts_before(q->finder, q->outer), dxi_outer_meaning(bindings, condition));
    return dxi_forgive(q->ctx, DX_ERR_DOMAIN) ? DX_MAYBE : answer;
}

static void keep(inquiry *q, const dx_expr *lemma)
{
    (void)DXI_PUSH(q->finder->bindings->arena, q->lemmas, lemma);
}

static void settle(inquiry *q, const dx_expr *condition)
{
    if (!condition || !dxi_map_add(&q->seen, condition) ||
        dx_facts_decide(q->local_facts, condition) != DX_MAYBE)
        return;
    const dx_answer answer = ask_outer_graph(q, condition);
    if (answer != DX_MAYBE)
        keep(q, answer == DX_YES ? condition : dx_not(q->ctx, condition));
}

/* Asks what would decide between two operands of a broadcast, a max or a min. */
static void settle_pair(inquiry *q, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = q->ctx;
    if (kind == DX_BROADCAST) {
        settle(q, dx_eq(ctx, a, b));
        settle(q, dx_eq(ctx, a, dx_integer(ctx, 1)));
        settle(q, dx_eq(ctx, b, dx_integer(ctx, 1)));
    } else {
        settle(q, dx_le(ctx, a, b));
        settle(q, dx_ge(ctx, a, b));
    }
}

static void settle_choices(inquiry *q, const dx_expr *size)
{
    if (!size || !size->count || !dxi_map_add(&q->seen, size))
        return;
    /* A branch may be undefined where it is not taken, and so would a lemma on it. */
    if (size->kind == DX_SELECT) {
        settle(q, size->operands[0]);
        return;
    }
    const bool chooses = size->kind == DX_BROADCAST || size->kind == DX_MAX || size->kind == DX_MIN;
    for (size_t i = 0; i < size->count; i++) {
        settle_choices(q, size->operands[i]);
        for (size_t k = 0; chooses && k < i; k++)
            settle_pair(q, size->kind, size->operands[k], size->operands[i]);
    }
}

static const dx_expr *visit_size(void *state, const dx_expr *formula, bool is_size)
{
    if (is_size)
        settle_choices(state, formula);
    return formula;
}

dxi_expr_list dxi_find_lemmas(dxi_lemma_finder *finder, const dx_node *outer, const dx_node *local,
                              size_t first_premise)
{
    const dx_graph *graph = local->graph;
    inquiry q = {finder, graph->ctx, outer, graph->facts, {.arena = finder->bindings->arena}};
    for (size_t i = first_premise; i < graph->premises.count && dxi_ok(q.ctx); i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        const dx_exprs parts = dxi_parts(&premise->condition, DX_AND);
        for (size_t k = 0; premise->kind == DXI_REQUIRED && k < parts.count; k++)
            if (ask_outer_graph(&q, parts.items[k]) == DX_YES)
                keep(&q, parts.items[k]);
    }
    for (size_t i = 0; i < local->output_count && dxi_ok(q.ctx); i++) {
        settle(&q, dx_type_condition(local->outputs[i].type));
        dxi_map_type_formulas(q.ctx, local->outputs[i].type, visit_size, &q);
    }
    return q.lemmas;
}

#include "infer/finish/trusted.h"

#include "infer/graph/budget.h"
#include "infer/graph/caveats.h"

#include <string.h>

static bool is_rounded(const dx_caveat *caveat)
{
    return caveat->condition && caveat->condition->flags & DXI_ROUNDED;
}

static bool is_on_runtime_sizes(const dx_caveat *caveat, dx_caveat_kind kind)
{
    return caveat->kind == kind && dx_expr_has_fresh_symbol(caveat->condition);
}

/* Other trust, as that a loop makes a trip, fails on ordinary inputs, and must not hide what then fails. */
static bool may_be_relied_on(const dx_caveat *caveat)
{
    return caveat->kind == DX_CAVEAT_DATA ||
           strncmp(caveat->reason, DXI_SIZE_LIMIT, strlen(DXI_SIZE_LIMIT)) == 0;
}

static bool may_settle_any(const dx_graph *graph)
{
    bool has_required = false, has_reason = false;
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        const bool is_required = is_on_runtime_sizes(caveat, DX_CAVEAT_DATA);
        has_required |= is_required;
        has_reason |= is_required ? is_rounded(caveat) : is_on_runtime_sizes(caveat, DX_CAVEAT_TRUSTED);
    }
    return has_required && has_reason;
}

/* Assumes the caveats of one kind that hold on every run, as far as they are free of floats. */
static void assume_caveats(const dx_graph *graph, dx_facts *facts, dx_caveat_kind kind)
{
    for (size_t i = 0; i < graph->caveats.count && !dxi_is_overspent(graph); i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        if (caveat->kind == kind && caveat->condition && may_be_relied_on(caveat) &&
            dxi_always_runs(caveat->node) && !(caveat->condition->flags & (DXI_ROUNDED | DXI_PARTIAL)))
            dx_facts_assume(facts, caveat->condition);
    }
}

static void drop_implied(dx_graph *graph, dx_facts *facts, bool of_floats)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat caveat = graph->caveats.items[i];
        if (caveat.kind != DX_CAVEAT_DATA || is_rounded(&caveat) != of_floats || dxi_is_overspent(graph) ||
            !dxi_settles(graph, facts, caveat.condition))
            graph->caveats.items[kept++] = caveat;
    }
    graph->caveats.count = kept;
}

/* Returns that the one symbol of a condition is exact in float32, if that is all it takes; else NULL. */
static const dx_expr *exactness_behind(const dx_graph *graph, dx_facts *facts, const dx_expr *condition)
{
    dx_ctx *ctx = graph->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, condition);
    if (symbols.count != 1 || dx_facts_push(facts) != DX_OK)
        return NULL;
    const int64_t limit = INT64_C(1) << dxi_dtype_precision(DX_FLOAT32);
    const dx_expr *exact = dx_le(ctx, symbols.items[0], dx_integer(ctx, limit));
    const bool suffices = dx_facts_assume(facts, exact) == DX_OK && dxi_settles(graph, facts, condition);
    dx_facts_pop(facts);
    return suffices ? exact : NULL;
}

static void trust_exactness(dx_graph *graph, dx_facts *facts)
{
    dx_caveat *caveats = graph->caveats.items;
    for (size_t i = graph->caveats.count; i-- > 0 && !dxi_is_overspent(graph);) {
        const dx_caveat caveat = caveats[i];
        const dx_expr *exact = caveat.kind == DX_CAVEAT_DATA && is_rounded(&caveat)
                                   ? exactness_behind(graph, facts, caveat.condition)
                                   : NULL;
        if (!exact)
            continue;
        size_t place = i;
        for (; place + 1 < graph->caveats.count && caveats[place + 1].kind < DX_CAVEAT_TRUSTED; place++)
            caveats[place] = caveats[place + 1];
        caveats[place] =
            (dx_caveat){DX_CAVEAT_TRUSTED, exact, caveat.node, DXI_SIZE_LIMIT "is exact in float32"};
    }
}

void dxi_settle_by_trust(dx_graph *graph)
{
    if (!dxi_ok(graph->ctx) || dxi_is_overspent(graph) || !may_settle_any(graph))
        return;
    dx_facts *facts = dxi_facts_for_any_data(graph);
    assume_caveats(graph, facts, DX_CAVEAT_TRUSTED);
    drop_implied(graph, facts, false);
    /* Those that are left stay on the list, so those with floats may rest on them. */
    assume_caveats(graph, facts, DX_CAVEAT_DATA);
    drop_implied(graph, facts, true);
    trust_exactness(graph, facts);
    dx_facts_free(facts);
}

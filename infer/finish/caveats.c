#include "infer/finish/caveats.h"

#include "infer/finish/redundancy.h"
#include "infer/finish/requirements.h"
#include "infer/finish/trusted.h"
#include "infer/graph/caveats.h"
#include "infer/graph/simplify_type.h"

typedef struct sifter {
    dxi_valid_sizes *valid;
    dx_graph *graph;
    dx_caveat_kind kind;
    DXI_LIST(dx_caveat) kept;
    dxi_constraint_list certain; /* Those of this kind that hold on every run, and so may imply each other. */
    dxi_set seen;
} sifter;

/* What tells a caveat from others of its kind. A condition that holds on every run is listed once. */
typedef struct identity {
    const void *what;
    const dx_node *node;
} identity;

static bool is_same(const void *member, const void *wanted)
{
    const identity *a = member, *b = wanted;
    return a->what == b->what && a->node == b->node;
}

static bool is_new(sifter *s, const dx_caveat *caveat)
{
    const bool has_formula = caveat->condition && caveat->condition->flags & DXI_SYMBOLIC;
    identity key = {has_formula ? (const void *)caveat->condition : caveat->reason, caveat->node};
    if (s->kind == DX_CAVEAT_UNCHECKED)
        key.what = NULL;
    else if (has_formula && (s->kind == DX_CAVEAT_TRUSTED || dxi_always_runs(caveat->node)))
        key.node = NULL;
    const uint64_t hash = dxi_hash_mix(dxi_hash_mix(0, (uintptr_t)key.what), (uintptr_t)key.node);
    return !dxi_set_find(&s->seen, hash, is_same, &key) &&
           dxi_set_add(&s->seen, hash, dxi_copy(s->seen.arena, &key, 1, sizeof key));
}

static void add_certain(sifter *s, dx_requirement requirement)
{
    DXI_PUSH(&s->graph->scratch, s->certain, (dxi_constraint){requirement, s->certain.count});
}

static void sift(sifter *s, dx_caveat caveat)
{
    if (caveat.kind != s->kind || (caveat.node && caveat.node->parent->never_runs) || !is_new(s, &caveat))
        return;
    const dx_expr *stated = caveat.condition;
    const bool is_certain = stated && stated->flags & DXI_SYMBOLIC && dxi_always_runs(caveat.node);
    caveat.condition = dxi_simplify_condition(s->graph, stated);
    if (dx_expr_kind(caveat.condition) == DX_TRUE || (caveat.condition != stated && !is_new(s, &caveat)))
        return;
    if (is_certain && dx_expr_kind(caveat.condition) > DX_TRUE)
        add_certain(s, (dx_requirement){caveat.condition, caveat.node, caveat.reason});
    else
        DXI_PUSH(&s->graph->scratch, s->kept, caveat);
}

static void keep_certain(sifter *s)
{
    /* What is trusted is far from any real size, so proofs about it are not worth their cost. */
    if (s->kind == DX_CAVEAT_TRUSTED)
        dxi_remove_looser_bounds(&s->graph->scratch, &s->certain);
    else if (s->kind == DX_CAVEAT_RUNTIME)
        s->certain = dxi_simplest_constraints(s->valid, s->certain);
    for (size_t i = 0; i < s->certain.count; i++) {
        const dx_requirement certain = s->certain.items[i].requirement;
        DXI_PUSH(&s->graph->scratch, s->kept,
                 (dx_caveat){s->kind, certain.condition, certain.node, certain.reason});
    }
}

void dxi_simplify_caveats(dxi_valid_sizes *valid, dxi_constraint_list on_data)
{
    dx_graph *graph = valid->graph;
    sifter s = {valid, graph};
    for (s.kind = DX_CAVEAT_DATA; s.kind <= DX_CAVEAT_RUNTIME && dxi_ok(graph->ctx); s.kind++) {
        s.certain = s.kind == DX_CAVEAT_DATA ? on_data : (dxi_constraint_list){0};
        s.seen = (dxi_set){.arena = &graph->scratch};
        for (size_t i = 0; i < graph->caveats.count && dxi_ok(graph->ctx); i++)
            sift(&s, graph->caveats.items[i]);
        keep_certain(&s);
    }
    graph->caveats.count = dxi_ok(graph->ctx) ? 0 : graph->caveats.count;
    for (size_t i = 0; i < s.kept.count && dxi_ok(graph->ctx); i++)
        DXI_PUSH(&graph->lists, graph->caveats, s.kept.items[i]);
    dxi_settle_by_trust(graph);
}

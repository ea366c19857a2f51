#include "passes/report/counterparts.h"

#include <string.h>

typedef struct matcher {
    const dx_report *report;
    dxi_counterparts *found;
    bool is_finished;
    dxi_map general_node; /* Of each of the other graph's. */
} matcher;

static void add_pair(const matcher *m, const dx_expr *general, const dx_expr *own)
{
    if (general && own && dxi_map_put(&m->found->general_of, own, general))
        dxi_map_put(&m->found->own_of, general, own);
}

/* Returns the fresh symbol of a formula that has no pair, unless there are several. */
static const dx_expr *only_unpaired(dx_ctx *ctx, const dx_expr *formula, const dxi_map *paired)
{
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    const dx_expr *only = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        if (!dx_expr_has_fresh_symbol(symbols.items[i]) || dxi_map_get(paired, symbols.items[i]))
            continue;
        if (only)
            return NULL;
        only = symbols.items[i];
    }
    return only;
}

static const dx_expr *comparable(const matcher *m, const dx_expr *formula, const dx_expr *unpaired)
{
    dx_ctx *ctx = m->report->ctx;
    formula = dxi_replace_symbols(ctx, formula, &m->report->bound_value_of, unpaired);
    formula = formula ? dx_simplify(ctx, formula) : NULL;
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? NULL : formula;
}

/* Pairs the one open symbol of each formula, if that makes the two the same. */
static const dx_expr *match_formulas(void *state, const dx_expr *general, const dx_expr *own, bool is_size)
{
    (void)is_size;
    const matcher *m = state;
    dx_ctx *ctx = m->report->ctx;
    if (!dx_expr_has_fresh_symbol(general) || !dx_expr_has_fresh_symbol(own))
        return own;
    const dx_expr *name = only_unpaired(ctx, general, &m->found->own_of);
    const dx_expr *symbol = name ? only_unpaired(ctx, own, &m->found->general_of) : NULL;
    const dx_expr *renamed = symbol ? dxi_replace_symbols(ctx, own, &m->found->general_of, NULL) : NULL;
    if (!renamed)
        return own;
    renamed = dx_substitute(ctx, renamed, &symbol, &name, 1);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    const dx_expr *wanted = comparable(m, general, name);
    if (wanted && wanted == comparable(m, renamed, name))
        add_pair(m, name, symbol);
    return own;
}

static void match_types(matcher *m, const dx_type *general, const dx_type *own)
{
    if (!general || !general->generated || !own->generated)
        return;
    if (!general->condition || !own->condition) {
        dxi_merge_types(m->report->ctx, general, own, match_formulas, m);
        return;
    }
    match_formulas(m, general->condition, own->condition, false);
    for (size_t i = 0; i < DX_COUNT(own->cases); i++)
        match_types(m, general->cases[i], own->cases[i]);
}

/* Returns the subgraph of a node that was built from the same body as `own`, or NULL. */
static const dx_subgraph *same_body(const dx_node *general, const dx_subgraph *own)
{
    const dx_subgraph *same = general->last_subgraph;
    while (same && strcmp(dx_subgraph_name(same), dx_subgraph_name(own)) != 0)
        same = same->previous;
    return same;
}

/* The outer values go first, since their names are the ones that every report shows. */
static void match_subgraphs(matcher *m, const dx_subgraph *general, const dx_subgraph *own)
{
    if (!general || general->values.count != own->values.count || general->nodes.count != own->nodes.count)
        return;
    add_pair(m, general->iteration, own->iteration);
    match_formulas(m, general->condition, own->condition, false);
    match_formulas(m, general->trips, own->trips, true);
    for (size_t i = 0; i < own->values.count; i++) {
        const dx_value *value = general->values.items[i];
        match_types(m, m->is_finished ? value->type : dxi_map_get(&m->report->draft_types, value),
                    own->values.items[i]->type);
    }
    for (size_t i = 0; i < own->nodes.count && dxi_ok(m->report->ctx); i++) {
        const dx_node *node = own->nodes.items[i];
        if (node->has_requirement)
            dxi_map_put(&m->general_node, node, general->nodes.items[i]);
        for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous)
            match_subgraphs(m, same_body(general->nodes.items[i], inner), inner);
    }
}

/* A symbol may be in no type, but only in what a node requires of the data. */
static void match_caveats(matcher *m, const dx_graph *graph)
{
    const dx_graph *general = m->report->general;
    dxi_map required_at = {.arena = m->general_node.arena};
    for (size_t i = 0; i < general->caveats.count; i++) {
        const dx_caveat *caveat = &general->caveats.items[i];
        if (caveat->kind == DX_CAVEAT_DATA && caveat->node && caveat->condition)
            dxi_map_put(&required_at, caveat->node, caveat->condition);
    }
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        const dx_node *node = caveat->node ? dxi_map_get(&m->general_node, caveat->node) : NULL;
        if (caveat->kind == DX_CAVEAT_DATA && node)
            match_formulas(m, dxi_map_get(&required_at, node), caveat->condition, false);
    }
}

void dxi_find_counterparts(const dx_report *report, const dx_graph *graph, bool is_finished,
                           dxi_counterparts *found)
{
    dxi_arena scratch = {.ctx = report->ctx};
    matcher m = {report, found, is_finished, {.arena = &scratch}};
    match_subgraphs(&m, &report->general->top, &graph->top);
    match_caveats(&m, graph);
    dxi_arena_free(&scratch);
}

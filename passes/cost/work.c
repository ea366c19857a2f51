#include "passes/cost/work.h"

#include "dimexpr/symbols.h"
#include "infer/graph/simplify_type.h"
#include "passes/cost/operators.h"
#include "passes/cost/schedule.h"
#include "passes/cost/sum.h"
#include "passes/cost/worst_case.h"
#include "passes/memory/polynomial.h"

#include <string.h>

typedef struct operator_row {
    const char *op;
    const dxi_counter *counter; /* NULL if there is none of that name. */
    size_t node_count;          /* Of those that have work. */
} operator_row;

typedef struct counter {
    dx_ctx *ctx;
    dxi_arena *arena;
    dxi_worst_case each_iteration, any_iteration;
    dxi_set rows;
    operator_row all; /* Stands for the total. */
    dxi_graph_work work;
} counter;

typedef struct share {
    const operator_row *row;
    dxi_sum sum;
} share;

/* The work of one subgraph or node, by operator. */
typedef struct tally {
    dxi_map share_of;
    DXI_LIST(share *) shares;
} tally;

static tally new_tally(const counter *c)
{
    return (tally){{.arena = c->arena}};
}

static void add_share(tally *t, const operator_row *row, const dx_expr *count)
{
    dxi_arena *arena = t->share_of.arena;
    share *found = dxi_map_get(&t->share_of, row);
    if (!found) {
        found = dxi_copy(arena, &(share){row, {{.arena = arena}}}, 1, sizeof(share));
        if (!found || !dxi_map_put(&t->share_of, row, found) || !DXI_PUSH(arena, t->shares, found))
            return;
    }
    dxi_add_term(&found->sum, count);
}

static const dx_expr *share_formula(const counter *c, const tally *t, const operator_row *row)
{
    const share *found = dxi_map_get(&t->share_of, row);
    return found ? dxi_sum_formula(&found->sum) : dx_integer(c->ctx, 0);
}

static void omit(counter *c, const dx_node *node, const char *reason)
{
    (void)DXI_PUSH(c->arena, c->work.total.omissions, (dx_omission){DX_MULTIPLY_ADDS, node, NULL, reason});
}

/* One node. */

static bool has_name(const void *row, const void *op)
{
    return strcmp(((const operator_row *)row)->op, op) == 0;
}

static operator_row *row_of(counter *c, const char *op)
{
    const uint64_t hash = dxi_hash_bytes(op, strlen(op));
    operator_row *row = dxi_set_find(&c->rows, hash, has_name, op);
    if (row)
        return row;
    row = dxi_copy(c->arena, &(operator_row){op, dxi_counter_of(op)}, 1, sizeof(operator_row));
    return row && dxi_set_add(&c->rows, hash, row) ? row : NULL;
}

static dxi_work own_work_of(const dx_node *node, const operator_row *row)
{
    if (node->multiply_adds)
        return (dxi_work){dxi_simplify_formula(node->graph, node->multiply_adds)};
    if (node->has_builtin_rule && row->counter)
        return dxi_count_work(row->counter, node);
    return (dxi_work){.reason = "no rule states its count"};
}

static dxi_work work_of(counter *c, const dx_node *node, const operator_row *row)
{
    dxi_work work = own_work_of(node, row);
    for (const dxi_step *step = node->last_step; step && work.count; step = step->previous) {
        const operator_row *step_row = row_of(c, step->node->op);
        const dxi_work part = step_row ? own_work_of(step->node, step_row) : (dxi_work){0};
        if (!part.count)
            return part;
        if (dxi_is_integer(part.count, 0))
            continue;
        const dx_expr *count = step->condition
                                   ? dx_select(c->ctx, step->condition, part.count, dx_integer(c->ctx, 0))
                                   : part.count;
        work.count = dxi_simplify_formula(node->graph, dx_add(c->ctx, work.count, count));
        work.is_upper_bound |= part.is_upper_bound;
    }
    return work;
}

static void count_node(counter *c, const dx_node *node, tally *into)
{
    operator_row *row = row_of(c, node->op);
    if (!row)
        return;
    const dxi_work work = work_of(c, node, row);
    if (!work.count)
        omit(c, node, work.reason);
    if (!work.count || dxi_is_integer(work.count, 0))
        return;
    const dx_expr *count = dxi_at_most(&c->each_iteration, work.count);
    c->work.total.is_upper_bound |= work.is_upper_bound;
    row->node_count++;
    add_share(into, row, count);
    add_share(into, &c->all, count);
}

/* Subgraphs. */

static void count_subgraph(counter *c, const dx_subgraph *subgraph, tally *into);

static bool is_decided_ahead(const counter *c, const dx_subgraph *body)
{
    return body->condition && dxi_is_known_ahead(&c->each_iteration, body->condition);
}

static const dx_expr *where_it_runs(counter *c, const dx_subgraph *body, const dx_expr *count)
{
    const dx_expr *zero = dx_integer(c->ctx, 0);
    if (is_decided_ahead(c, body))
        return dx_select(c->ctx, body->condition, count, zero);
    /* Its formulas hold only where it runs, and may be negative elsewhere. */
    c->work.total.is_upper_bound = true;
    return dx_facts_bounds(c->each_iteration.domain->facts, count).min >= 0 ? count
                                                                            : dx_max(c->ctx, count, zero);
}

/* Returns NULL if it has no bound, and on failure. */
static const dx_expr *over_all_trips(counter *c, const dx_subgraph *body, const dx_expr *count)
{
    const dx_expr *sum = dxi_sum_over(c->ctx, count, body->iteration, body->trips);
    if (!sum)
        sum = dx_mul(c->ctx, body->trips, dxi_at_most(&c->any_iteration, count));
    sum = dxi_at_most(&c->each_iteration, sum);
    if (!sum || dxi_has_symbol(c->ctx, sum, body->iteration))
        return NULL;
    return sum->flags & DXI_PARTIAL ? where_it_runs(c, body, sum) : sum;
}

static void count_body(counter *c, const dx_subgraph *body, tally *into)
{
    tally once = new_tally(c);
    count_subgraph(c, body, &once);
    if (body->iteration && !body->trips && once.shares.count > 0) {
        omit(c, body->owner, "the number of its trips is unknown");
        return;
    }
    const dx_expr **counts = DXI_NEW(c->arena, const dx_expr *, once.shares.count + 1);
    for (size_t i = 0; i < once.shares.count && dxi_ok(c->ctx); i++) {
        const dx_expr *count = dxi_sum_formula(&once.shares.items[i]->sum);
        counts[i] = count ? (body->iteration ? over_all_trips : where_it_runs)(c, body, count) : NULL;
        if (!counts[i]) {
            omit(c, body->owner, "its work has no bound over the iterations");
            return;
        }
    }
    for (size_t i = 0; i < once.shares.count && dxi_ok(c->ctx); i++)
        add_share(into, once.shares.items[i]->row, counts[i]);
}

/* One of two branches runs, so their counts are not added. */
static void count_branches(counter *c, const dx_subgraph *const branches[2], tally *into)
{
    tally counts[2] = {new_tally(c), new_tally(c)};
    const bool is_decided = is_decided_ahead(c, branches[0]);
    for (size_t i = 0; i < 2; i++)
        (is_decided ? count_subgraph : count_body)(c, branches[i], &counts[i]);
    for (size_t i = 0; i < 2; i++) {
        for (size_t k = 0; k < counts[i].shares.count; k++) {
            const operator_row *row = counts[i].shares.items[k]->row;
            if (i == 1 && dxi_map_get(&counts[0].share_of, row))
                continue;
            const dx_expr *a = share_formula(c, &counts[0], row), *b = share_formula(c, &counts[1], row);
            add_share(into, row,
                      is_decided ? dx_select(c->ctx, branches[0]->condition, a, b) : dx_max(c->ctx, a, b));
        }
    }
}

static void count_bodies(counter *c, const dx_node *node, tally *into)
{
    const dx_subgraph *last = node->last_subgraph, *first = last->previous;
    if (dxi_is_builtin(node, "If") && first && dxi_may_run(first) && dxi_may_run(last)) {
        count_branches(c, (const dx_subgraph *[]){first, last}, into);
        return;
    }
    for (const dx_subgraph *body = last; body; body = body->previous)
        if (dxi_may_run(body))
            count_body(c, body, into);
    if (node->has_builtin_rule && dxi_counts_none(dxi_counter_of(node->op)) && dxi_has_uninferred_body(node))
        omit(c, node, "its bodies were not inferred");
}

static void count_subgraph(counter *c, const dx_subgraph *subgraph, tally *into)
{
    for (size_t i = 0; i < subgraph->nodes.count && dxi_ok(c->ctx); i++) {
        const dx_node *node = subgraph->nodes.items[i];
        if (dxi_is_call(node)) {
            count_subgraph(c, node->last_subgraph, into);
            continue;
        }
        count_node(c, node, into);
        if (node->last_subgraph)
            count_bodies(c, node, into);
    }
}

static const dx_expr *final_formula(counter *c, const tally *all, const operator_row *row)
{
    const dxi_domain *domain = c->any_iteration.domain;
    const dx_expr *count = dxi_at_most(&c->any_iteration, share_formula(c, all, row));
    return dxi_narrowed(domain, dxi_shortest(c->ctx, dxi_simplify_formula(domain->graph, count)));
}

dxi_graph_work dxi_count_graph_work(const dxi_domain *domain, dxi_arena *arena)
{
    counter c = {arena->ctx,
                 arena,
                 dxi_new_worst_case(domain, true, arena),
                 dxi_new_worst_case(domain, false, arena),
                 {.arena = arena}};
    tally all = new_tally(&c);
    count_subgraph(&c, &domain->graph->top, &all);
    for (size_t i = 0; i < all.shares.count && dxi_ok(c.ctx); i++) {
        const operator_row *row = all.shares.items[i]->row;
        if (row != &c.all)
            (void)DXI_PUSH(arena, c.work.operators,
                           (dx_operator_work){row->op, row->node_count, final_formula(&c, &all, row)});
    }
    c.work.total.formula = final_formula(&c, &all, &c.all);
    c.work.total.is_upper_bound |= c.each_iteration.has_rounded_up || c.any_iteration.has_rounded_up;
    return c.work;
}

#include "infer/rules/helpers/unroll.h"

#include "infer/graph/diagnostics.h"
#include "infer/graph/scope.h"
#include "infer/graph/subgraph.h"
#include "infer/graph/uses.h"

#include <string.h>

/* Nested loops multiply the work, so a graph spends only a small share of DX_LIMIT_NODES on it. */
enum { MOST_TRIPS = 16, NODES_FOR_EACH_UNROLLED = 32 };

typedef struct unroller {
    const dxi_induction *loop;
    dx_site *site;
    const dx_expr *iteration;
    const dx_type **results; /* Of the iterations so far. */
} unroller;

/* Taking an iteration out of the graph's lists. What it found is put down to the listed run's nodes. */

static const dx_subgraph *subgraph_named(const dx_node *node, const char *name)
{
    const dx_subgraph *subgraph = node->last_subgraph;
    while (subgraph && strcmp(dx_subgraph_name(subgraph), name) != 0)
        subgraph = subgraph->previous;
    return subgraph;
}

static const dx_node *listed_twin(const dxi_induction *loop, const dx_node *node)
{
    if (!node || node == loop->site->node)
        return node;
    const dx_node *owner = listed_twin(loop, node->parent->owner);
    const dx_subgraph *parent = owner == loop->site->node ? loop->run.subgraph
                                : owner ? subgraph_named(owner, dx_subgraph_name(node->parent))
                                        : NULL;
    return parent && node->index < parent->nodes.count ? parent->nodes.items[node->index] : owner;
}

static bool was_reported(const dx_graph *graph, size_t first, size_t end, const dx_diagnostic *warning)
{
    for (size_t i = first; i < end; i++)
        if (graph->diagnostics.items[i].node == warning->node &&
            strcmp(graph->diagnostics.items[i].code, warning->code) == 0)
            return true;
    return false;
}

static void keep_new_warnings(const dxi_induction *loop, size_t first)
{
    dx_graph *graph = loop->site->graph;
    size_t kept = first;
    for (size_t i = first; i < graph->diagnostics.count; i++) {
        dx_diagnostic diagnostic = graph->diagnostics.items[i];
        /* An error stays with its own node, whose operands are those of the iteration that fails. */
        if (diagnostic.severity != DX_SEVERITY_ERROR)
            diagnostic.node = listed_twin(loop, diagnostic.node);
        if (diagnostic.severity == DX_SEVERITY_ERROR ||
            !was_reported(graph, loop->run.scope.diagnostics, kept, &diagnostic))
            graph->diagnostics.items[kept++] = diagnostic;
    }
    graph->diagnostics.count = kept;
}

static void unlist(const dxi_induction *loop, const dxi_scope *since)
{
    dx_graph *graph = loop->site->graph;
    for (size_t i = since->premises; i < graph->premises.count; i++)
        graph->premises.items[i].node = listed_twin(loop, graph->premises.items[i].node);
    for (size_t i = since->requirements; i < graph->requirements.count; i++)
        graph->requirements.items[i].node = listed_twin(loop, graph->requirements.items[i].node);
    for (size_t i = since->caveats; i < graph->caveats.count; i++)
        graph->caveats.items[i].node = listed_twin(loop, graph->caveats.items[i].node);
    for (size_t i = since->origins; i < graph->origins.count; i++)
        graph->origins.items[i].maker = listed_twin(loop, graph->origins.items[i].maker);
    keep_new_warnings(loop, since->diagnostics);
    dxi_take_back_uses(graph, since->recent_uses);
    dxi_take_back_subgraphs(graph, since->subgraphs);
}

/* Iterations. */

static const dx_expr *at_this_iteration(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const unroller *u = state;
    return dxi_at_iteration(u->loop, formula, u->iteration);
}

static const dx_type **next_arguments(unroller *u)
{
    const dxi_induction *loop = u->loop;
    const dx_type **arguments = DXI_SITE_NEW(u->site, const dx_type *, loop->body->argument_count + 1);
    for (size_t i = 0; arguments && i < loop->body->argument_count; i++) {
        const size_t carried = i - loop->first_carried_argument;
        arguments[i] = u->results && carried < loop->carried_count
                           ? u->results[loop->first_carried_result + carried]
                           : dxi_map_type_formulas(u->site->ctx, loop->initial[i], at_this_iteration, u);
    }
    return arguments;
}

static const dx_expr *require_same_size(void *site, const dx_expr *a, const dx_expr *b, bool is_size)
{
    return is_size ? dxi_require_equal(site, a, b, DXI_STACKED_SHAPES_DIFFER) : NULL;
}

static const dx_type *join_iterations(const unroller *u, const dx_type *earlier, const dx_type *latest)
{
    if (!u->loop->stacks_results)
        return dxi_join_types(u->site->ctx, earlier, latest);
    if (earlier->dims.items && latest->dims.items && earlier->dims.count != latest->dims.count)
        dxi_reject_as(u->site, "rank-mismatch", DXI_STACKED_SHAPES_DIFFER);
    return dxi_merge_types(u->site->ctx, earlier, latest, require_same_size, u->site);
}

static void name_iteration_in_errors(dx_graph *graph, const dxi_run *run, int64_t number)
{
    for (size_t i = run->scope.diagnostics; i < graph->diagnostics.count; i++)
        if (graph->diagnostics.items[i].severity == DX_SEVERITY_ERROR && !graph->diagnostics.items[i].help)
            graph->diagnostics.items[i].help =
                dxi_graph_format(graph, "that is in iteration %d of the loop, counting from 0", (int)number);
}

/* It is sure to run, so its scope stays open. */
static void run_iteration(unroller *u, int64_t number)
{
    const dxi_induction *loop = u->loop;
    dx_site *site = u->site;
    dxi_run run;
    u->iteration = dx_integer(site->ctx, number);
    if (!dxi_run_body(site, loop->body, next_arguments(u), NULL, &run))
        return;
    unlist(loop, &run.scope);
    name_iteration_in_errors(site->graph, &run, number);
    if (run.fails) {
        site->rejected = true;
        dx_site_stop(site);
    }
    const size_t first_stacked = loop->first_carried_result + loop->carried_count;
    for (size_t i = first_stacked; u->results && i < loop->body->result_count && dx_site_ok(site); i++)
        run.results[i] = join_iterations(u, u->results[i], run.results[i]);
    u->results = run.results;
}

/* Says whether another iteration follows the first `count`. */
static dx_answer goes_on(const unroller *u, const dx_expr *trips, int64_t count)
{
    const dxi_induction *loop = u->loop;
    dx_ctx *ctx = u->site->ctx;
    if (trips)
        return dxi_is_constant(trips, count) ? DX_NO : DX_YES;
    const dx_expr *in_range = loop->limit ? dx_lt(ctx, DXI_INT(count), loop->limit) : dx_boolean(ctx, true);
    const dx_expr *continues = u->results ? dxi_truth(ctx, u->results[0]) : NULL;
    if (dx_site_decide(u->site, in_range) == DX_NO)
        return DX_NO;
    return continues ? dx_site_decide(u->site, dx_and(ctx, in_range, continues)) : DX_MAYBE;
}

static bool can_afford(const dxi_induction *loop, size_t iterations)
{
    const dx_graph *graph = loop->site->graph;
    return !loop->run.subgraph->checks_dtypes &&
           graph->inner_nodes + iterations * loop->inner_nodes <=
               graph->ctx->limits[DX_LIMIT_NODES] / NODES_FOR_EACH_UNROLLED;
}

static bool is_worth_trying(const dxi_induction *loop, const dx_expr *trips)
{
    int64_t most = MOST_TRIPS;
    if (trips ? !dx_expr_int64(trips, &most) || most < 1 || most > MOST_TRIPS : !loop->heeds_condition)
        return false;
    return can_afford(loop, (size_t)most);
}

/* Those of the listed run rest on its fresh symbols, and the iterations have their own. */
static void drop_listed_caveats(const dxi_induction *loop, size_t end)
{
    dx_graph *graph = loop->site->graph;
    size_t kept = loop->run.scope.caveats;
    for (size_t i = end; i < graph->caveats.count; i++)
        graph->caveats.items[kept++] = graph->caveats.items[i];
    graph->caveats.count = kept;
}

const dx_type **dxi_unroll(const dxi_induction *loop, const dx_expr **trips)
{
    dx_site *site = loop->site;
    const dx_expr *known = *trips ? dxi_simplified(site, *trips) : NULL;
    if (!dx_site_ok(site) || !is_worth_trying(loop, known))
        return NULL;
    const dxi_scope before = dxi_open_scope(site->graph);
    unroller u = {loop, site};
    dx_answer answer = DX_YES;
    int64_t count = 0;
    while (answer == DX_YES && count < MOST_TRIPS) {
        run_iteration(&u, count++);
        if (!dx_site_ok(site))
            return NULL;
        answer = goes_on(&u, known, count);
    }
    if (answer != DX_NO) {
        dxi_drop_scope(site->graph, &before);
        return NULL;
    }
    drop_listed_caveats(loop, before.caveats);
    *trips = dx_integer(site->ctx, count);
    return u.results;
}

/* The first iteration alone. */

static void avoid_first_iteration(const dxi_induction *loop, const dx_expr *starts, dxi_run *run)
{
    dx_graph *graph = loop->site->graph;
    name_iteration_in_errors(graph, run, 0);
    run->diagnostics_end = graph->diagnostics.count;
    /* Where the loop need not start, the error becomes a requirement, which names a listed node. */
    const bool is_certain = dxi_holds(loop->site, starts);
    for (size_t i = run->scope.diagnostics; i < run->diagnostics_end && !is_certain; i++)
        if (!dxi_is_dtype_error(&graph->diagnostics.items[i]))
            graph->diagnostics.items[i].node = listed_twin(loop, graph->diagnostics.items[i].node);
    dxi_avoid_run(loop->site, starts, run);
}

void dxi_require_of_first_iteration(const dxi_induction *loop, const dx_expr *starts)
{
    dx_site *site = loop->site;
    dx_graph *graph = site->graph;
    if (!dx_site_ok(site) || !can_afford(loop, 1))
        return;
    unroller u = {loop, site, dx_integer(site->ctx, 0)};
    dxi_run run;
    if (!dxi_run_body(site, loop->body, next_arguments(&u), starts, &run))
        return;
    unlist(loop, &run.scope);
    dxi_close_scope(graph, &run.scope);
    /* The listed run has the caveats of every iteration. */
    graph->caveats.count = run.scope.caveats;
    if (run.fails) {
        avoid_first_iteration(loop, starts, &run);
        return;
    }
    for (size_t i = 0; i < run.requirements.count && dx_site_ok(site); i++) {
        dx_requirement requirement = run.requirements.items[i];
        requirement.node = listed_twin(loop, requirement.node);
        if (!dxi_has_local_symbol(loop, requirement.condition))
            dxi_require_where(site, starts, requirement);
    }
}

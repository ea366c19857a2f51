#include "infer/rules/helpers/loop_exit.h"

#include "dimexpr/symbols.h"
#include "infer/rules/helpers/unroll.h"

typedef struct schedule {
    const dxi_induction *loop;
    const dx_expr *starts, *trips;
} schedule;

/* Requirements. */

static bool holds_in_every_iteration(const schedule *of, const dx_expr *condition)
{
    dx_site *site = of->loop->site;
    return dxi_holds(site, dx_or(site->ctx, dx_ge(site->ctx, of->loop->iteration, of->trips), condition));
}

static void name_failing_iteration(const schedule *of, bool is_first)
{
    dx_graph *graph = of->loop->site->graph;
    if (graph->diagnostics.count)
        graph->diagnostics.items[graph->diagnostics.count - 1].help =
            is_first ? "that is in the first iteration of the loop"
                     : "that is in the last iteration of the loop";
}

/* A requirement that changes from one iteration to the next is put to the first and the last. */
static void require_of_iterations(const schedule *of, dx_requirement requirement)
{
    dx_site *site = of->loop->site;
    dx_ctx *ctx = site->ctx;
    const dx_expr *condition = requirement.condition;
    if (dxi_has_local_symbol(of->loop, condition)) {
        dxi_require_where(site, NULL, requirement);
        return;
    }
    const bool changes = dxi_has_symbol(ctx, condition, of->loop->iteration);
    const dx_expr *ends[] = {DXI_INT(0), dx_sub(ctx, of->trips, DXI_INT(1))};
    for (size_t end = 0; end <= changes && dx_site_ok(site); end++) {
        requirement.condition = dxi_at_iteration(of->loop, condition, ends[end]);
        dxi_require_where(
            site, of->starts,
            (dx_requirement){requirement.condition ? requirement.condition : dx_boolean(ctx, false),
                             requirement.node, requirement.reason});
        if (changes && site->rejected)
            name_failing_iteration(of, end == 0);
    }
    if (changes && !holds_in_every_iteration(of, condition))
        dx_note_unchecked(site, "only the first and the last iteration are checked");
}

static bool requires_of_fresh_size(const dxi_induction *loop)
{
    for (size_t i = 0; i < loop->run.requirements.count; i++)
        if (dxi_has_local_symbol(loop, loop->run.requirements.items[i].condition))
            return true;
    return false;
}

/* Results. */

static bool must_stack(const schedule *of)
{
    return of->loop->stacks_results && !of->loop->run.fails;
}

static void note_unchecked_stack(const schedule *of)
{
    dx_site *site = of->loop->site;
    dx_ctx *ctx = site->ctx;
    if (!dxi_holds(site, dx_le(ctx, of->trips, DXI_INT(1))))
        dx_note_unchecked(site, "what the loop stacks may differ in shape between iterations");
}

/* What the body works out may be undefined at sizes for which it does not run. */
static const dx_expr *keep_if_invariant(void *state, const dx_expr *formula, bool is_size)
{
    const schedule *of = state;
    dx_site *site = of->loop->site;
    dx_ctx *ctx = site->ctx;
    const dx_expr *first = dxi_at_iteration(of->loop, formula, DXI_INT(0));
    const bool must_agree = is_size && must_stack(of);
    if (!first || dxi_has_local_symbol(of->loop, formula)) {
        if (must_agree)
            note_unchecked_stack(of);
        return NULL;
    }
    if (first != formula && !must_agree)
        return NULL;
    if (first != formula)
        require_of_iterations(
            of, (dx_requirement){dx_eq(ctx, formula, first), site->node, DXI_STACKED_SHAPES_DIFFER});
    return first->flags & DXI_PARTIAL && !dxi_holds(site, dx_ge(ctx, of->trips, DXI_INT(1))) ? NULL : first;
}

static const dx_type *invariant_type(schedule *of, size_t result)
{
    const dx_type *type =
        dxi_map_type_formulas(of->loop->site->ctx, of->loop->run.results[result], keep_if_invariant, of);
    if (type && must_stack(of) && dxi_lacks_rank(type))
        note_unchecked_stack(of);
    return type;
}

static const dx_type **types_by_induction(schedule *of)
{
    const dxi_induction *loop = of->loop;
    const size_t count = loop->body->result_count, first = loop->first_carried_result;
    const dx_type **types = DXI_SITE_NEW(loop->site, const dx_type *, count + 1);
    for (size_t i = first; i < count && dx_site_ok(loop->site); i++)
        types[i] = i - first < loop->carried_count ? dxi_exit_type(loop, i - first, of->trips)
                                                   : invariant_type(of, i);
    return types;
}

static void avoid_failing_body(const schedule *of)
{
    const dxi_induction *loop = of->loop;
    dxi_avoid_run(loop->site, of->starts, &loop->run);
    /* A shape fault leaves the values after it with no dtypes. */
    const dx_type **results = dxi_check_dtypes(loop->site, loop->body, loop->arguments);
    if (results)
        dxi_require_carried_dtypes(loop, results);
}

static const dx_type **exit_by_induction(schedule *of)
{
    const dxi_induction *loop = of->loop;
    dx_site *site = loop->site;
    dx_ctx *ctx = site->ctx;
    if (loop->run.fails)
        avoid_failing_body(of);
    if (loop->run.fails || (of->starts && dx_site_decide(site, of->starts) == DX_NO))
        of->trips = DXI_INT(0);
    else if (!of->trips)
        of->trips = dx_fresh_size(site, DXI_INT(of->starts && dxi_holds(site, of->starts)), loop->limit);
    for (size_t i = 0; i < loop->run.requirements.count && !loop->run.fails && dx_site_ok(site); i++)
        require_of_iterations(of, loop->run.requirements.items[i]);
    if (of->starts && !dxi_is_constant(of->trips, 0) && requires_of_fresh_size(loop))
        dxi_require_of_first_iteration(loop, of->starts);
    return types_by_induction(of);
}

dx_types dxi_exit_loop(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips)
{
    dx_site *site = loop->site;
    schedule of = {loop, starts, trips};
    loop->run.subgraph->condition = starts;
    const dx_type **types =
        !loop->run.fails && starts && dxi_holds(site, starts) ? dxi_unroll(loop, &of.trips) : NULL;
    if (!types)
        types = exit_by_induction(&of);
    if (!dx_site_ok(site))
        return (dx_types){0};
    loop->run.subgraph->trips = of.trips;
    return (dx_types){types, loop->body->result_count};
}

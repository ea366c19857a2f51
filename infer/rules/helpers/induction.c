#include "infer/rules/helpers/induction.h"

#include "infer/driver/join.h"

/* A size is generalised three times at most, but each change can upset the hypothesis of another. */
enum { MOST_ROUNDS = 8 };

const dx_expr *dx_loop_iteration(dx_site *site)
{
    if (!site->iteration && dx_site_ok(site))
        site->iteration = dxi_new_iteration(site->graph, site->node);
    return dx_site_ok(site) ? site->iteration : NULL;
}

dxi_induction dxi_new_induction(dx_site *site, const dxi_body *body)
{
    dxi_induction loop = {site, body, body ? dx_loop_iteration(site) : NULL};
    site->iteration = NULL;
    loop.ends_differently.arena = dxi_site_arena(site);
    if (body && loop.iteration)
        loop.arguments = DXI_SITE_NEW(site, const dx_type *, body->argument_count + 1);
    return loop;
}

bool dxi_has_local_symbol(const dxi_induction *loop, const dx_expr *formula)
{
    const dx_exprs symbols = dx_expr_symbols(loop->site->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i]->id > loop->iteration->id && symbols.items[i]->flags & DXI_GENERATED)
            return true;
    return false;
}

const dx_expr *dxi_at_iteration(const dxi_induction *loop, const dx_expr *formula, const dx_expr *iteration)
{
    dx_ctx *ctx = loop->site->ctx;
    if (!dxi_ok(ctx))
        return NULL;
    formula = dx_substitute(ctx, formula, &loop->iteration, &iteration, 1);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return formula;
}

/* Hypotheses. */

/* Returns a condition that holds if another iteration follows this one. */
static const dx_expr *has_next(const dxi_induction *loop)
{
    dx_ctx *ctx = loop->site->ctx;
    const dx_expr *continues = loop->heeds_condition ? dxi_truth(ctx, loop->run.results[0]) : NULL;
    const dx_expr *in_range = loop->limit ? dx_lt(ctx, dx_add(ctx, loop->iteration, DXI_INT(1)), loop->limit)
                                          : dx_boolean(ctx, true);
    return continues && !(continues->flags & DXI_GENERATED) ? dx_and(ctx, in_range, continues) : in_range;
}

/* The step holds if the body turns the hypothesis at i into `result`, and that is the hypothesis at i + 1. */
static bool step_holds(dxi_induction *loop, const dx_expr *next, const dx_expr *result)
{
    dx_ctx *ctx = loop->site->ctx;
    if (next == result || dxi_holds(loop->site, dx_eq(ctx, next, result)))
        return true;
    return !dxi_has_local_symbol(loop, result) &&
           dxi_holds(loop->site, dx_or(ctx, dx_not(ctx, has_next(loop)), dx_eq(ctx, next, result))) &&
           dxi_map_put(&loop->ends_differently, result, result);
}

/* Returns the formula as it is where a second iteration follows the first. */
static const dx_expr *given_second_iteration(const dxi_induction *loop, const dx_expr *formula)
{
    dx_ctx *ctx = loop->site->ctx;
    dx_facts *facts = dxi_site_facts(loop->site);
    const dx_expr *follows =
        formula && formula->count ? dxi_at_iteration(loop, has_next(loop), DXI_INT(0)) : NULL;
    if (!follows || dx_facts_push(facts) != DX_OK)
        return formula;
    const dx_expr *simpler =
        dx_facts_assume(facts, follows) == DX_OK ? dx_facts_simplify(facts, formula) : NULL;
    dx_facts_pop(facts);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return simpler ? simpler : formula;
}

static const dx_expr *from_second_iteration(const dxi_induction *loop, const dx_expr *initial,
                                            const dx_expr *later)
{
    dx_ctx *ctx = loop->site->ctx;
    return dx_select(ctx, dx_eq(ctx, loop->iteration, DXI_INT(0)), initial, later);
}

/* Returns the affine form through the invariant that failed and what the first iteration makes of it. */
static const dx_expr *as_affine(const dxi_induction *loop, const dx_expr *initial, const dx_expr *result)
{
    dx_ctx *ctx = loop->site->ctx;
    const dx_expr *second = dxi_at_iteration(loop, result, DXI_INT(0));
    if (!second || dxi_has_local_symbol(loop, second))
        return NULL;
    const dx_expr *step = given_second_iteration(loop, dx_sub(ctx, second, initial));
    const dx_expr *affine = dx_add(ctx, initial, dx_mul(ctx, loop->iteration, step));
    /* The step may be defined only once the first iteration has met its requirements. Taking it as defined
     * from the start would prove those, and so lose them. */
    return step && step->flags & DXI_PARTIAL ? from_second_iteration(loop, initial, affine) : affine;
}

/* Returns the wrap-around form that agrees with the hypothesis in its first two iterations. */
static const dx_expr *as_wrap_around(const dxi_induction *loop, const dx_expr *initial,
                                     const dx_expr *hypothesis)
{
    dx_ctx *ctx = loop->site->ctx;
    const dx_expr *second = dxi_at_iteration(loop, hypothesis, DXI_INT(1));
    return second ? from_second_iteration(loop, initial, second) : NULL;
}

/* Returns the hypothesis if the step holds, and otherwise the next more general one. NULL is unknown. */
static const dx_expr *confirm_or_generalise(void *state, const dx_expr *hypothesis, const dx_expr *result,
                                            bool is_size)
{
    (void)is_size;
    dxi_induction *loop = state;
    dx_ctx *ctx = loop->site->ctx;
    if (dxi_has_local_symbol(loop, hypothesis))
        return NULL;
    const dx_expr *next = dxi_at_iteration(loop, hypothesis, dx_add(ctx, loop->iteration, DXI_INT(1)));
    if (!next)
        return NULL;
    if (step_holds(loop, next, result))
        return hypothesis;
    const dx_expr *initial = dxi_at_iteration(loop, hypothesis, DXI_INT(0));
    if (!initial)
        return NULL;
    const bool was_invariant = initial == hypothesis;
    const dx_expr *general =
        was_invariant ? as_affine(loop, initial, result) : as_wrap_around(loop, initial, hypothesis);
    return general == hypothesis ? NULL : general;
}

void dxi_require_carried_dtypes(const dxi_induction *loop, const dx_type *const *results)
{
    for (size_t i = 0; i < loop->carried_count && dx_site_ok(loop->site); i++) {
        const dx_dtype taken = loop->arguments[loop->first_carried_argument + i]->dtype;
        const dx_dtype given = results[loop->first_carried_result + i]->dtype;
        if (taken && given && taken != given)
            dxi_reject_as(loop->site, "dtype-mismatch",
                          "the body takes carried value %zu as %s, and gives it as %s", i,
                          dx_dtype_name(taken), dx_dtype_name(given));
    }
}

/* Generalises the hypotheses that the last run did not confirm. Returns whether there were none. */
static bool reaches_fixed_point(dxi_induction *loop)
{
    bool unchanged = true;
    dxi_require_carried_dtypes(loop, loop->run.results);
    for (size_t i = 0; i < loop->carried_count && dx_site_ok(loop->site); i++) {
        const dx_type **hypothesis = &loop->arguments[loop->first_carried_argument + i];
        const dx_type *result = loop->run.results[loop->first_carried_result + i];
        const dx_type *next =
            dxi_merge_types(loop->site->ctx, *hypothesis, result, confirm_or_generalise, loop);
        unchanged &= next == *hypothesis;
        *hypothesis = next;
    }
    /* Dtypes do not change from one round to the next. */
    return unchanged || loop->run.subgraph->checks_dtypes;
}

/* Widening: unknown types are a fixed point, so the next round is the last. */
static void widen(dxi_induction *loop)
{
    for (size_t i = 0; i < loop->carried_count; i++)
        loop->arguments[loop->first_carried_argument + i] = dx_unknown_type(loop->site->ctx);
}

/* The body's facts must still hold. */
static const dx_expr *continuation_of(const dxi_induction *loop)
{
    dx_ctx *ctx = loop->site->ctx;
    const dx_expr *condition = dxi_truth(ctx, loop->run.results[0]);
    return condition && dxi_holds(loop->site, condition) ? dx_boolean(ctx, true) : condition;
}

bool dxi_prove_carried_types(dxi_induction *loop)
{
    dx_site *site = loop->site;
    const dx_expr *in_range = loop->limit ? dx_lt(site->ctx, loop->iteration, loop->limit) : NULL;
    loop->initial =
        dxi_copy(dxi_site_arena(site), loop->arguments, loop->body->argument_count + 1, sizeof(dx_type *));
    for (size_t round = 1, before = site->graph->inner_nodes;
         dxi_run_body(site, loop->body, loop->arguments, in_range, &loop->run); round++) {
        loop->inner_nodes = (site->graph->inner_nodes - before) / round;
        /* What fails on the initial types fails in the first iteration. */
        if ((round == 1 && loop->run.fails) || reaches_fixed_point(loop) || !dx_site_ok(site))
            break;
        if (round == MOST_ROUNDS)
            widen(loop);
        dxi_discard_run(site, &loop->run);
    }
    if (dx_site_ok(site) && loop->first_carried_result)
        loop->continues = continuation_of(loop);
    if (dx_site_ok(site))
        loop->run.subgraph->iteration = loop->iteration;
    dxi_keep_run(site, &loop->run);
    return dx_site_ok(site);
}

/* After the loop. */

typedef struct loop_exit {
    const dxi_induction *loop;
    const dx_expr *trips;
} loop_exit;

/* What the body works out may be undefined at sizes for which it does not run. */

static const dx_expr *exit_value(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const loop_exit *at = state;
    dx_ctx *ctx = at->loop->site->ctx;
    const dx_expr *last = dxi_at_iteration(at->loop, formula, at->trips);
    if (!last || !(last->flags & DXI_PARTIAL))
        return last;
    const dx_expr *first = dxi_at_iteration(at->loop, formula, DXI_INT(0));
    return first ? dxi_choose(ctx, at->loop->site, dx_eq(ctx, at->trips, DXI_INT(0)), first, last) : NULL;
}

static const dx_expr *exit_value_or_last_result(void *state, const dx_expr *hypothesis, const dx_expr *result,
                                                bool is_size)
{
    const loop_exit *at = state;
    dx_site *site = at->loop->site;
    dx_ctx *ctx = site->ctx;
    if (!dxi_map_get(&at->loop->ends_differently, result))
        return exit_value(state, hypothesis, is_size);
    const dx_expr *first = dxi_at_iteration(at->loop, hypothesis, DXI_INT(0));
    const dx_expr *last = dxi_at_iteration(at->loop, result, dx_sub(ctx, at->trips, DXI_INT(1)));
    return first && last ? dxi_choose_formula(site, dx_eq(ctx, at->trips, DXI_INT(0)), first, last) : NULL;
}

const dx_type *dxi_exit_type(const dxi_induction *loop, size_t carried, const dx_expr *trips)
{
    dx_ctx *ctx = loop->site->ctx;
    const dx_type *hypothesis = loop->arguments[loop->first_carried_argument + carried];
    /* A hypothesis of no kind is that of an optional that the body unwraps, which is used as either. */
    if (dxi_is_constant(trips, 0) && hypothesis->kind != DX_TYPE_UNKNOWN)
        return loop->initial[loop->first_carried_argument + carried];
    loop_exit at = {loop, trips};
    if (!loop->ends_differently.count)
        return dxi_map_type_formulas(ctx, hypothesis, exit_value, &at);
    return dxi_merge_types(ctx, hypothesis, loop->run.results[loop->first_carried_result + carried],
                           exit_value_or_last_result, &at);
}

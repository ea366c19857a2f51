#include "infer/rules/helpers/induction.h"

#include "dimexpr/symbols.h"

/* A size is generalised three times at most, but each change can upset the hypothesis of another. */
enum { MOST_ROUNDS = 8 };

const dx_expr *dx_loop_iteration(dx_site *site)
{
    if (!site->iteration && dx_site_ok(site))
        site->iteration = dxi_new_variable(site->ctx, "i");
    return dx_site_ok(site) ? site->iteration : NULL;
}

dxi_induction dxi_new_induction(dx_site *site, const dxi_body *body)
{
    dxi_induction loop = {site, body, body ? dx_loop_iteration(site) : NULL};
    site->iteration = NULL;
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

/* The step holds if the body turns the hypothesis at i into `result`, and that is the hypothesis at i + 1. */
static bool step_holds(const dxi_induction *loop, const dx_expr *next, const dx_expr *result)
{
    return next == result || dxi_holds(loop->site, dx_eq(loop->site->ctx, next, result));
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
    const dx_expr *step = dx_sub(ctx, second, initial);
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
    const dxi_induction *loop = state;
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

/* Generalises the hypotheses that the last run did not confirm. Returns whether there were none. */
static bool reaches_fixed_point(dxi_induction *loop)
{
    bool unchanged = true;
    for (size_t i = 0; i < loop->carried_count; i++) {
        const dx_type **hypothesis = &loop->arguments[loop->first_carried_argument + i];
        const dx_type *result = loop->run.results[loop->first_carried_result + i];
        const dx_type *next =
            dxi_merge_types(loop->site->ctx, *hypothesis, result, confirm_or_generalise, loop);
        unchanged &= next == *hypothesis;
        *hypothesis = next;
    }
    return unchanged;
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
    for (size_t round = 1; dxi_run_body(site, loop->body, loop->arguments, in_range, &loop->run); round++) {
        /* What fails on the initial types fails in the first iteration. */
        if ((round == 1 && loop->run.fails) || reaches_fixed_point(loop))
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

void dxi_require_of_iterations(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips)
{
    dx_site *site = loop->site;
    dx_ctx *ctx = site->ctx;
    loop->run.subgraph->condition = starts;
    if (loop->run.fails) {
        dxi_avoid_body(site, starts, &loop->run);
        return;
    }
    const dx_expr *ends[] = {DXI_INT(0), trips ? dx_sub(ctx, trips, DXI_INT(1)) : NULL};
    for (size_t i = 0; i < loop->run.requirements.count; i++) {
        dx_requirement requirement = loop->run.requirements.items[i];
        const dx_expr *condition = requirement.condition;
        if (dxi_has_local_symbol(loop, condition))
            continue;
        for (size_t end = 0; end < DX_COUNT(ends) && ends[end]; end++) {
            requirement.condition = dxi_at_iteration(loop, condition, ends[end]);
            if (requirement.condition)
                dxi_require_where(site, starts, requirement);
        }
    }
}

void dxi_record_trips(const dxi_induction *loop, const dx_expr *trips)
{
    loop->run.subgraph->trips = trips;
}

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

const dx_type *dxi_exit_type(const dxi_induction *loop, size_t carried, const dx_expr *trips)
{
    return dxi_map_type_formulas(loop->site->ctx, loop->arguments[loop->first_carried_argument + carried],
                                 exit_value, &(loop_exit){loop, trips});
}

static const dx_expr *keep_if_invariant(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const loop_exit *after = state;
    dx_site *site = after->loop->site;
    dx_ctx *ctx = site->ctx;
    const bool is_partial = formula->flags & DXI_PARTIAL;
    if (dxi_has_local_symbol(after->loop, formula) ||
        dxi_at_iteration(after->loop, formula, DXI_INT(0)) != formula)
        return NULL;
    return is_partial && !dxi_holds(site, dx_ge(ctx, after->trips, DXI_INT(1))) ? NULL : formula;
}

const dx_type *dxi_invariant_type(const dxi_induction *loop, size_t result, const dx_expr *trips)
{
    return dxi_map_type_formulas(loop->site->ctx, loop->run.results[result], keep_if_invariant,
                                 &(loop_exit){loop, trips});
}

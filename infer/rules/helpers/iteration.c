#include "infer/rules/helpers/iteration.h"

#include "dimexpr/symbols.h"

/* A size needs three guesses at most, but one that changes can upset another. */
enum { MOST_GUESSES = 8 };

dxi_induction dxi_new_loop(dx_site *site, const dxi_body *body)
{
    dxi_induction loop = {site, body};
    const dx_expr *iteration = body && dx_site_ok(site) ? dxi_new_variable(site->ctx, "i") : NULL;
    if (!iteration)
        return loop;
    loop.iteration = iteration;
    loop.arguments = DXI_SITE_NEW(site, const dx_type *, body->argument_count + 1);
    return loop;
}

bool dxi_varies_freely(const dxi_induction *loop, const dx_expr *formula)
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

/* Given the guess for a formula at the start of an iteration and what the body made of it, returns the
 * guess if it holds, else the next: that it stays, that it grows steadily, that it changes only once. */
static const dx_expr *next_guess(void *state, const dx_expr *guess, const dx_expr *result, bool is_size)
{
    (void)is_size;
    const dxi_induction *loop = state;
    dx_ctx *ctx = loop->site->ctx;
    const dx_expr *i = loop->iteration;
    if (dxi_varies_freely(loop, guess))
        return NULL;
    const dx_expr *expected = dxi_at_iteration(loop, guess, dx_add(ctx, i, DXI_INT(1)));
    if (!expected)
        return NULL;
    if (expected == result || dxi_holds(loop->site, dx_eq(ctx, expected, result)))
        return guess;
    const dx_expr *first = dxi_at_iteration(loop, guess, DXI_INT(0));
    const dx_expr *second = first == guess ? dxi_at_iteration(loop, result, DXI_INT(0))
                                           : dxi_at_iteration(loop, guess, DXI_INT(1));
    if (!first || !second || dxi_varies_freely(loop, second))
        return NULL;
    const dx_expr *next = first == guess ? dx_add(ctx, first, dx_mul(ctx, i, dx_sub(ctx, second, first)))
                                         : dx_select(ctx, dx_eq(ctx, i, DXI_INT(0)), first, second);
    return next == guess ? NULL : next;
}

/* Returns whether all guesses held. */
static bool improve_guesses(dxi_induction *loop, bool give_up)
{
    dx_ctx *ctx = loop->site->ctx;
    bool held = true;
    for (size_t i = 0; i < loop->carried_count; i++) {
        const dx_type **guess = &loop->arguments[loop->first_carried_argument + i];
        const dx_type *next =
            dxi_merge_types(ctx, *guess, loop->run.results[loop->first_carried_result + i], next_guess, loop);
        held &= next == *guess;
        *guess = next;
    }
    for (size_t i = 0; i < loop->carried_count && give_up && !held; i++)
        loop->arguments[loop->first_carried_argument + i] = dxi_unknown_type(ctx);
    return held;
}

bool dxi_iterate(dxi_induction *loop)
{
    dx_site *site = loop->site;
    const dx_expr *given = loop->limit ? dx_lt(site->ctx, loop->iteration, loop->limit) : NULL;
    for (size_t guesses = 1; dxi_run_body(site, loop->body, loop->arguments, given, &loop->run); guesses++) {
        /* What fails on the initial types fails in the first iteration. */
        if ((guesses == 1 && loop->run.fails) || improve_guesses(loop, guesses == MOST_GUESSES))
            break;
        dxi_drop_scope(site->graph, &loop->run.scope);
    }
    if (dx_site_ok(site) && loop->first_carried_result) {
        loop->goes_on = dxi_truth(site->ctx, loop->run.results[0]);
        if (loop->goes_on && dxi_holds(site, loop->goes_on))
            loop->goes_on = dx_boolean(site->ctx, true);
    }
    dxi_close_scope(site->graph, &loop->run.scope);
    return dx_site_ok(site);
}

void dxi_require_of_iterations(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips)
{
    dx_site *site = loop->site;
    dx_ctx *ctx = site->ctx;
    if (loop->run.fails) {
        dxi_avoid_body(site, starts, &loop->run);
        return;
    }
    const dx_expr *ends[] = {DXI_INT(0), trips ? dx_sub(ctx, trips, DXI_INT(1)) : NULL};
    for (size_t i = 0; i < loop->run.requirements.count; i++) {
        dx_requirement requirement = loop->run.requirements.items[i];
        const dx_expr *condition = requirement.condition;
        if (dxi_varies_freely(loop, condition))
            continue;
        for (size_t end = 0; end < DX_COUNT(ends) && ends[end]; end++) {
            requirement.condition = dxi_at_iteration(loop, condition, ends[end]);
            if (requirement.condition)
                dxi_require_where(site, starts, requirement);
        }
    }
}

typedef struct moment {
    const dxi_induction *loop;
    const dx_expr *iteration;
} moment;

/* What the body works out may be undefined at sizes for which it does not run. */

static const dx_expr *formula_at(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const moment *at = state;
    dx_ctx *ctx = at->loop->site->ctx;
    const dx_expr *last = dxi_at_iteration(at->loop, formula, at->iteration);
    if (!last || !(last->flags & DXI_PARTIAL))
        return last;
    const dx_expr *first = dxi_at_iteration(at->loop, formula, DXI_INT(0));
    return first ? dxi_choose(ctx, at->loop->site, dx_eq(ctx, at->iteration, DXI_INT(0)), first, last) : NULL;
}

const dx_type *dxi_carried_after(const dxi_induction *loop, size_t carried, const dx_expr *trips)
{
    return dxi_map_type_formulas(loop->site->ctx, loop->arguments[loop->first_carried_argument + carried],
                                 formula_at, &(moment){loop, trips});
}

static const dx_expr *keep_if_invariant(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const moment *after = state;
    dx_site *site = after->loop->site;
    dx_ctx *ctx = site->ctx;
    const bool is_partial = formula->flags & DXI_PARTIAL;
    if (dxi_varies_freely(after->loop, formula) ||
        dxi_at_iteration(after->loop, formula, DXI_INT(0)) != formula)
        return NULL;
    return is_partial && !dxi_holds(site, dx_ge(ctx, after->iteration, DXI_INT(1))) ? NULL : formula;
}

const dx_type *dxi_each_result(const dxi_induction *loop, size_t result, const dx_expr *trips)
{
    return dxi_map_type_formulas(loop->site->ctx, loop->run.results[result], keep_if_invariant,
                                 &(moment){loop, trips});
}

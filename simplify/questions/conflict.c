/* Finds an unsatisfiable core by insertion (de Siqueira and Puget, Explanation-Based Generalisation of
 * Failures, 1988). The conditions are assumed again in a second set of facts: first the core so far, then the
 * candidates in order. The one that is refused joins the core, and those after it stop being candidates. */
#include "dimexpr/buffer.h"
#include "simplify/facts/state.h"

#include <string.h>

/* Each member costs a pass over the facts. Past it, all the remaining candidates are reported. */
enum { LARGEST_CORE = 32 };

/* Returns how many of the conditions were accepted before the first refusal. */
static size_t assume_in_turn(dx_facts *trial, const dx_expr *const *conditions, size_t count)
{
    size_t accepted = 0;
    while (accepted < count && dx_facts_assume(trial, conditions[accepted]) == DX_OK)
        accepted++;
    return accepted;
}

/* The candidates stand at the start of the list and the core at its end. Returns where the
 * conflict starts, once the two have been joined. */
static size_t find_core(dx_facts *trial, const dx_expr **list, size_t count)
{
    size_t candidates = count - 1, core_start = count - 1;
    while (candidates > 0 && count - core_start < LARGEST_CORE && dx_facts_push(trial) == DX_OK) {
        size_t core_size = count - core_start;
        if (assume_in_turn(trial, list + core_start, core_size) < core_size)
            return core_start;
        size_t accepted = assume_in_turn(trial, list, candidates);
        dx_facts_pop(trial);
        /* In another order the contradiction may escape the prover. The last candidate then stays. */
        candidates = accepted < candidates ? accepted : candidates - 1;
        list[--core_start] = list[candidates];
    }
    memmove(list + core_start - candidates, list, candidates * sizeof *list);
    return core_start - candidates;
}

dx_exprs dx_facts_conflict(dx_facts *facts)
{
    if (!facts || !facts->refused || !dxi_ok(facts->ctx))
        return (dx_exprs){0};
    dxi_expr_list *list = &facts->conflict;
    list->count = 0;
    for (size_t i = 0; i < facts->given.count; i++)
        if (!DXI_PUSH(&facts->arena, *list, facts->given.items[i]))
            return (dx_exprs){0};
    if (!DXI_PUSH(&facts->arena, *list, facts->refused))
        return (dx_exprs){0};
    dx_facts *trial = dx_facts_new(facts->ctx);
    size_t start = find_core(trial, list->items, list->count);
    dx_facts_free(trial);
    return dxi_ok(facts->ctx) ? (dx_exprs){list->items + start, list->count - start} : (dx_exprs){0};
}

dx_status dx_facts_fail_with_conflict(dx_facts *facts)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    const dx_exprs conflict = dx_facts_conflict(facts);
    if (conflict.count == 0)
        return dx_ctx_status(ctx);
    dxi_buffer message = {.arena = &ctx->arena};
    for (size_t i = 0; i < conflict.count; i++) {
        const char *text = dx_print(ctx, conflict.items[(i ? i : conflict.count) - 1]);
        if (!text)
            return dx_ctx_status(ctx);
        if (i == 0)
            dxi_append_format(&message, "`%s` cannot hold", text);
        else
            dxi_append_format(&message, " %s `%s`", i == 1 ? "together with" : "and", text);
    }
    return dx_ctx_fail(ctx, DX_ERR_CONTRADICTION, "%s", dxi_buffer_text(&message));
}

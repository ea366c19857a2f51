/* Finds which conditions cause a contradiction, by assuming them again in a second set of facts:
 * first the culprits found so far, then the others in order. The one that is refused is a culprit,
 * and those after it are cleared. */
#include "dimexpr/buffer.h"
#include "simplify/facts/state.h"

#include <string.h>

/* Each costs a pass over the facts. Past it, all that are not yet cleared are blamed. */
enum { MOST_CULPRITS = 32 };

/* Returns how many of the conditions were accepted before the first refusal. */
static size_t assume_in_turn(dx_facts *trial, const dx_expr *const *conditions, size_t count)
{
    size_t accepted = 0;
    while (accepted < count && dx_facts_assume(trial, conditions[accepted]) == DX_OK)
        accepted++;
    return accepted;
}

/* The suspects stand at the start of the list and the culprits at its end. Returns where the
 * conflict starts, once the two have been joined. */
static size_t narrow_down(dx_facts *trial, const dx_expr **list, size_t count)
{
    size_t suspects = count - 1, first_culprit = count - 1;
    while (suspects > 0 && count - first_culprit < MOST_CULPRITS && dx_facts_push(trial) == DX_OK) {
        size_t culprits = count - first_culprit;
        if (assume_in_turn(trial, list + first_culprit, culprits) < culprits)
            return first_culprit;
        size_t accepted = assume_in_turn(trial, list, suspects);
        dx_facts_pop(trial);
        /* In another order the contradiction may escape the prover. The last suspect then stays. */
        suspects = accepted < suspects ? accepted : suspects - 1;
        list[--first_culprit] = list[suspects];
    }
    memmove(list + first_culprit - suspects, list, suspects * sizeof *list);
    return first_culprit - suspects;
}

dx_exprs dx_facts_conflict(dx_facts *facts)
{
    if (!facts || !facts->refused || !dxi_ok(facts->ctx))
        return (dx_exprs){0};
    dxi_expr_list *list = &facts->conflict;
    list->count = 0;
    for (size_t i = 0; i <= facts->given.count; i++)
        if (!DXI_PUSH(&facts->arena, *list, i < facts->given.count ? facts->given.items[i] : facts->refused))
            return (dx_exprs){0};
    dx_facts *trial = dx_facts_new(facts->ctx);
    size_t start = narrow_down(trial, list->items, list->count);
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

/* The store's entries and scopes. A pop backtracks by trailing: each edit first records the old value
 * (Schulte, Comparing Trailing and Copying for Constraint Programming, 1999). */
#include "simplify/facts/state.h"

static void release(dxi_owned *owned)
{
    dx_facts *facts = (dx_facts *)owned;
    dxi_set_free(&facts->entries);
    dxi_arena_free(&facts->arena);
    dxi_arena_free(&facts->occurrences);
    dxi_arena_free(&facts->problem);
    dxi_arena_free(&facts->ranges);
    dxi_release(facts->ctx, facts, sizeof *facts);
}

dx_facts *dx_facts_new(dx_ctx *ctx)
{
    dx_facts *facts = dxi_ok(ctx) ? dxi_resize(ctx, NULL, 0, sizeof *facts) : NULL;
    if (!facts)
        return NULL;
    dxi_arena empty = {.ctx = ctx};
    *facts = (dx_facts){.ctx = ctx,
                        .arena = empty,
                        .occurrences = empty,
                        .problem = empty,
                        .ranges = empty,
                        .entries = {.arena = &facts->arena, .on_heap = true},
                        .clock = 1,
                        .now = {.plain_version = 1, .latest_version = 1}};
    dxi_adopt(ctx, &facts->owned, release);
    return facts;
}

void dx_facts_free(dx_facts *facts)
{
    if (facts) {
        dxi_disown(facts->ctx, &facts->owned);
        release(&facts->owned);
    }
}

dx_ctx *dx_facts_ctx(const dx_facts *facts)
{
    return facts ? facts->ctx : NULL;
}

uint64_t dxi_facts_version(const dx_facts *facts, bool of_generated)
{
    return of_generated ? facts->now.latest_version : facts->now.plain_version;
}

dxi_entry *dxi_entry_of(dx_facts *facts, const dx_expr *expr)
{
    dxi_entry *entry = dxi_map_get(&facts->entries, expr);
    if (!entry) {
        entry = DXI_NEW(&facts->arena, dxi_entry, 1);
        *entry = (dxi_entry){.expr = expr};
        dxi_map_put(&facts->entries, expr, entry);
    }
    return entry;
}

dxi_results *dxi_results_of(dx_facts *facts, const dx_expr *expr)
{
    dxi_entry *entry = dxi_entry_of(facts, expr);
    if (entry->version != dxi_version(facts, expr)) {
        entry->version = dxi_version(facts, expr);
        entry->results = (dxi_results){0};
    }
    return &entry->results;
}

const dxi_results *dxi_cached(const dx_facts *facts, const dx_expr *expr)
{
    const dxi_entry *entry = dxi_map_get(&facts->entries, expr);
    return entry && entry->version == dxi_version(facts, expr) ? &entry->results : NULL;
}

const dxi_known *dxi_known_of(const dx_facts *facts, const dx_expr *expr)
{
    static const dxi_known of_size = {.range = {0, INT64_MAX}, .modulus = 1};
    static const dxi_known of_anything = {.range = {INT64_MIN, INT64_MAX}, .modulus = 1};
    const dxi_entry *entry = dxi_map_get(&facts->entries, expr);
    if (entry && entry->known)
        return entry->known;
    return expr->kind == DX_SYMBOL && !(expr->flags & DXI_ANY_SIGN) ? &of_size : &of_anything;
}

dxi_known *dxi_edit(dx_facts *facts, const dx_expr *expr)
{
    dxi_entry *entry = dxi_entry_of(facts, expr);
    if (!entry->known)
        entry->known = dxi_copy(&facts->arena, dxi_known_of(facts, expr), 1, sizeof(dxi_known));
    DXI_PUSH(&facts->arena, facts->trail, (dxi_undo){entry->known, *entry->known});
    return entry->known;
}

void dxi_invalidate_results(dx_facts *facts, const dx_expr *expr)
{
    facts->now.latest_version = ++facts->clock;
    if (!(expr->flags & DXI_GENERATED))
        facts->now.plain_version = facts->clock;
}

void dxi_begin_call(dx_facts *facts)
{
    facts->proof_steps = facts->ctx->limits[DX_LIMIT_PROOF_STEPS];
    facts->depth = 0;
    facts->call = ++facts->clock;
}

dxi_facts_scope dxi_save(const dx_facts *facts)
{
    return (dxi_facts_scope){facts->now,
                             facts->given.count,
                             facts->narrowed_atoms.count,
                             facts->conditions.count,
                             facts->trail.count,
                             dxi_arena_mark(&facts->occurrences)};
}

void dxi_restore(dx_facts *facts, dxi_facts_scope scope)
{
    while (facts->trail.count > scope.trail) {
        const dxi_undo *undo = &facts->trail.items[--facts->trail.count];
        *undo->known = undo->before;
    }
    facts->now = scope.summary;
    facts->given.count = scope.given;
    facts->narrowed_atoms.count = scope.narrowed_atoms;
    facts->conditions.count = scope.conditions;
    dxi_arena_rewind(&facts->occurrences, scope.occurrences);
}

dx_status dx_facts_push(dx_facts *facts)
{
    if (!facts)
        return DX_ERR_ARGUMENT;
    if (dxi_ok(facts->ctx))
        DXI_PUSH(&facts->arena, facts->scopes, dxi_save(facts));
    return dx_ctx_status(facts->ctx);
}

void dx_facts_pop(dx_facts *facts)
{
    if (facts && facts->scopes.count > 0) {
        dxi_restore(facts, facts->scopes.items[--facts->scopes.count]);
        facts->refused = NULL;
    }
}

static dx_range assumed_range(void *facts, const dx_expr *whole)
{
    return dxi_known_of(facts, whole)->range;
}

dxi_bounder *dxi_bounder_of(dx_facts *facts)
{
    if (facts->bounder_version != facts->now.latest_version) {
        dxi_arena_rewind(&facts->ranges, (dxi_mark){0});
        facts->bounder = (dxi_bounder){
            .ctx = facts->ctx, .known = assumed_range, .state = facts, .memo = {.arena = &facts->ranges}};
        facts->bounder_version = facts->now.latest_version;
    }
    return &facts->bounder;
}

dx_range dxi_interval(dx_facts *facts, const dx_expr *whole)
{
    return whole->kind == DX_SYMBOL ? assumed_range(facts, whole) : dxi_bound(dxi_bounder_of(facts), whole);
}

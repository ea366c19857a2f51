#include "simplify/facts/occurrences.h"

static bool may_hold_wide_broadcast(const dx_expr *expr)
{
    return expr->flags & DXI_PARTIAL && expr->size > DXI_WIDEST_BROADCAST + 1;
}

static void gather_variables(dx_ctx *ctx, const dx_expr *expr, dxi_map *seen, dxi_expr_list *found)
{
    if (!(expr->flags & DXI_SYMBOLIC) || dxi_map_get(seen, expr))
        return;
    dxi_step(ctx, 1);
    dxi_map_put(seen, expr, expr);
    if (expr->kind == DX_SYMBOL || dxi_is_wide_broadcast(expr)) {
        DXI_PUSH(&ctx->scratch, *found, expr);
        return;
    }
    for (size_t i = 0; i < expr->count; i++)
        gather_variables(ctx, expr->operands[i], seen, found);
}

dx_exprs dxi_variables(dx_facts *facts, const dx_expr *expr)
{
    dx_ctx *ctx = facts->ctx;
    if (!may_hold_wide_broadcast(expr))
        return dxi_symbols(ctx, expr);
    dxi_entry *entry = dxi_entry_of(facts, expr);
    if (!entry->variables.items) {
        dxi_expr_list found = {0};
        gather_variables(ctx, expr, &(dxi_map){.arena = &ctx->scratch}, &found);
        dxi_sort(found.items, found.count);
        entry->variables = (dx_exprs){
            dxi_copy(&facts->arena, found.items, found.count, sizeof(const dx_expr *)), found.count};
    }
    return entry->variables;
}

static void prepend(dx_facts *facts, const dxi_occurrence **list, dxi_entry *fact)
{
    dxi_occurrence *use = DXI_NEW(&facts->occurrences, dxi_occurrence, 1);
    *use = (dxi_occurrence){fact, *list};
    *list = use;
}

static void list_under_newest_generated(dx_facts *facts, dxi_entry *fact, dx_exprs variables)
{
    const dx_expr *owner = NULL;
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i]->flags & DXI_GENERATED && (!owner || variables.items[i]->id > owner->id))
            owner = variables.items[i];
    for (size_t i = 0; i < variables.count; i++) {
        dxi_known *known = dxi_edit(facts, variables.items[i]);
        prepend(facts, variables.items[i] == owner ? &known->own : &known->mentions, fact);
    }
}

static void list_under_plain(dx_facts *facts, dxi_entry *fact, dx_exprs variables)
{
    const size_t number = facts->conditions.count + 1;
    size_t newest = 0;
    bool are_all_hubs = true;
    for (size_t i = 0; i < variables.count; i++) {
        const dxi_known *known = dxi_known_of(facts, variables.items[i]);
        const size_t first_fact = known->first_fact ? known->first_fact : number;
        newest = first_fact > newest ? first_fact : newest;
        are_all_hubs &= dxi_is_hub(known);
    }
    for (size_t i = 0; i < variables.count; i++) {
        dxi_known *known = dxi_edit(facts, variables.items[i]);
        prepend(facts, dxi_is_hub(known) && !are_all_hubs ? &known->distant : &known->own, fact);
        if (!known->first_fact)
            known->first_fact = number;
        if (newest > known->newest_link) {
            known->newest_link = newest;
            known->links++;
        }
    }
}

static bool was_just_listed(const dxi_occurrence *list, const dxi_entry *fact)
{
    return list && list->fact == fact;
}

static void list_under_hidden_symbols(dx_facts *facts, dxi_entry *fact)
{
    const dx_exprs symbols = dxi_symbols(facts->ctx, fact->expr);
    for (size_t i = 0; i < symbols.count; i++) {
        const dxi_known *known = dxi_known_of(facts, symbols.items[i]);
        if (!was_just_listed(known->own, fact) && !was_just_listed(known->mentions, fact) &&
            !was_just_listed(known->distant, fact))
            prepend(facts, &dxi_edit(facts, symbols.items[i])->distant, fact);
    }
}

void dxi_add_occurrences(dx_facts *facts, dxi_entry *fact)
{
    const dx_exprs variables = dxi_variables(facts, fact->expr);
    if (fact->expr->flags & DXI_GENERATED)
        list_under_newest_generated(facts, fact, variables);
    else
        list_under_plain(facts, fact, variables);
    if (may_hold_wide_broadcast(fact->expr))
        list_under_hidden_symbols(facts, fact);
    DXI_PUSH(&facts->arena, facts->conditions, fact);
}

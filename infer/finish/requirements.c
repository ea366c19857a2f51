/* The simplest form of a graph's requirements. The set stays equivalent at each step: a condition is
 * added only if the others imply it, and dropped or rewritten only under the others. */
#include "dimexpr/symbols.h"
#include "infer/finish/finish.h"

#include <stdlib.h>
#include <string.h>

enum {
    MANY_REQUIREMENTS = 128,
    MOST_REQUIREMENTS = 1024 /* Past it they are listed as they were stated. */
};

typedef struct entry {
    dx_requirement requirement; /* Its condition is NULL once it is dropped. */
    size_t order;
    bool is_solved;        /* It is written as it should be read. */
    const dx_expr *symbol; /* Its only one, if so; set for the final sort. */
} entry;

typedef DXI_LIST(entry) entry_list;

typedef struct simplifier {
    dxi_valid_sizes *domain;
    dx_ctx *ctx;
    dxi_arena *arena;
    entry_list entries;
    dxi_sample sample;
    enum { NOT_SOUGHT, FOUND, NOT_FOUND } sample_state;
} simplifier;

static void add_conjuncts(simplifier *s, entry_list *list, entry whole)
{
    const dx_expr *condition = whole.requirement.condition;
    if (!condition || condition->kind == DX_TRUE)
        return;
    if (condition->kind != DX_AND) {
        DXI_PUSH(s->arena, *list, whole);
        return;
    }
    for (size_t i = 0; i < condition->count; i++) {
        whole.requirement.condition = condition->operands[i];
        add_conjuncts(s, list, whole);
    }
}

/* Orders. */

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_order(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->order != b->order ? compare_sizes(a->order, b->order)
                                : dxi_order(a->requirement.condition, b->requirement.condition);
}

/* Of two that say the same, the one to drop comes first: unsolved, then longer, then later. */
static int least_wanted_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->is_solved != b->is_solved)
        return a->is_solved ? 1 : -1;
    const int shorter = compare_sizes(b->requirement.condition->size, a->requirement.condition->size);
    return shorter ? shorter : by_order(b, a);
}

/* Ranks what is said of one symbol: its least value, its greatest, the rest. */
static size_t place_within_symbol(const dx_expr *condition)
{
    return dxi_is_bound(condition) ? condition->kind == DX_LE || condition->kind == DX_LT : 2;
}

/* Symbol by symbol, in the order of their names, and then the requirements that relate several. */
static int for_reading(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (!a->symbol || !b->symbol)
        return a->symbol == b->symbol ? by_order(a, b) : a->symbol ? -1 : 1;
    if (a->symbol != b->symbol)
        return strcmp(a->symbol->name, b->symbol->name);
    const int place = compare_sizes(place_within_symbol(a->requirement.condition),
                                    place_within_symbol(b->requirement.condition));
    return place ? place : by_order(a, b);
}

static void sort(entry_list list, int (*compare)(const void *, const void *))
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare);
}

/* Solving for one symbol. */

/* Adds the entries to the domain. An equation of areas, which is hard for the prover, comes last and
 * becomes one for each side of the image if it can. */
static void narrow_and_separate(simplifier *s)
{
    const entry_list stated = s->entries;
    s->entries = (entry_list){0};
    for (int products = 0; products < 2; products++) {
        for (size_t i = 0; i < stated.count; i++) {
            entry e = stated.items[i];
            if (dxi_equates_products(e.requirement.condition) != products)
                continue;
            dxi_expr_list parts = {0};
            if (!products || !dxi_separate_symbols(s->domain, e.requirement.condition, &parts))
                parts = (dxi_expr_list){&stated.items[i].requirement.condition, 1};
            for (size_t k = 0; k < parts.count; k++) {
                e.requirement.condition = parts.items[k];
                dxi_narrow_domain(s->domain, parts.items[k]);
                add_conjuncts(s, &s->entries, e);
            }
        }
    }
    sort(s->entries, by_order);
}

/* Returns the condition with typical values for the other symbols, or NULL. */
static const dx_expr *slice(simplifier *s, const dx_expr *condition, const dx_expr *symbol)
{
    if (dx_expr_symbols(s->ctx, condition).count == 1)
        return condition;
    if (s->sample_state == NOT_SOUGHT)
        s->sample_state = dxi_find_sample(s->domain, 0, &s->sample) ? FOUND : NOT_FOUND;
    return s->sample_state == FOUND ? dxi_at_sample(s->domain, &s->sample, condition, symbol) : NULL;
}

static bool excludes(dx_ctx *ctx, const dx_expr *condition, const dx_expr *symbol, int64_t excluded)
{
    const dx_expr *value = dx_integer(ctx, excluded);
    const dx_kind verdict = dx_expr_kind(dx_evaluate(ctx, condition, &symbol, &value, 1));
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return verdict != DX_TRUE;
}

/* Returns the slice behind a guess, or their count. A later one was kept because it asks more. */
static size_t find_source(dx_ctx *ctx, dxi_expr_list slices, const dx_expr *symbol, const dxi_guess *guess)
{
    size_t source = slices.count;
    for (size_t i = slices.count; i--;) {
        if (!excludes(ctx, slices.items[i], symbol, guess->excluded))
            continue;
        if (excludes(ctx, slices.items[i], symbol, guess->also_excluded))
            return i;
        if (source == slices.count)
            source = i;
    }
    return source;
}

/* Returns the guess if it is implied. Many requirements hold only of tensors that are not empty, so
 * failing that it tries the guess for where the other sizes of `source` are not 0. Else NULL. */
static const dx_expr *confirmed(simplifier *s, const dx_expr *symbol, const dx_expr *guess,
                                const dx_expr *source)
{
    dx_ctx *ctx = s->ctx;
    dx_facts *facts = s->domain->facts;
    if (dx_facts_prove(facts, guess, NULL) == DX_PROVED)
        return guess;
    const dx_exprs symbols = dx_expr_symbols(ctx, source);
    dxi_expr_list parts = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *is_empty = dx_eq(ctx, symbols.items[i], dx_integer(ctx, 0));
        if (symbols.items[i] != symbol && dx_facts_decide(facts, is_empty) != DX_NO)
            DXI_PUSH(s->arena, parts, is_empty);
    }
    if (!parts.count || !DXI_PUSH(s->arena, parts, guess))
        return NULL;
    const dx_expr *weaker = dx_make(ctx, DX_OR, parts.items, parts.count);
    return dx_facts_prove(facts, weaker, NULL) == DX_PROVED ? weaker : NULL;
}

/* Adds to `solved` what the entries imply of one symbol, each under the node to blame. */
static void solve_for(simplifier *s, const dx_expr *symbol, entry_list *solved)
{
    dxi_expr_list slices = {0};
    entry_list sources = {0};
    bool is_plain = true;
    for (size_t i = 0; i < s->entries.count; i++) {
        const dx_expr *condition = s->entries.items[i].requirement.condition;
        const dx_expr *sliced =
            dxi_has_symbol(s->ctx, condition, symbol) ? slice(s, condition, symbol) : NULL;
        if (sliced && DXI_PUSH(s->arena, slices, sliced) && DXI_PUSH(s->arena, sources, s->entries.items[i]))
            is_plain &= dxi_is_bound(condition);
    }
    if (is_plain || !dxi_ok(s->ctx))
        return;
    dxi_guess guesses[DXI_MOST_GUESSES];
    const size_t count = dxi_guess_solutions(s->ctx, symbol, (dx_exprs){slices.items, slices.count}, guesses);
    for (size_t i = 0; i < count; i++) {
        const size_t source = find_source(s->ctx, slices, symbol, &guesses[i]);
        if (source == slices.count)
            continue;
        entry found = sources.items[source];
        found.requirement.condition = confirmed(s, symbol, guesses[i].condition, found.requirement.condition);
        found.is_solved = true;
        if (found.requirement.condition)
            DXI_PUSH(s->arena, *solved, found);
    }
}

/* Dropping what is implied. */

/* Returns a disjunction without the parts that add nothing under the facts. */
static const dx_expr *without_idle_parts(simplifier *s, const dx_expr *condition)
{
    for (size_t idle = 0; condition && condition->kind == DX_OR && idle < condition->count;) {
        const dx_expr *rest = dx_boolean(s->ctx, false);
        for (size_t i = 0; i < condition->count; i++)
            rest = i == idle ? rest : dx_or(s->ctx, rest, condition->operands[i]);
        const dx_expr *implies_rest = dx_or(s->ctx, dx_not(s->ctx, condition->operands[idle]), rest);
        /* A proof says nothing of where `rest` is undefined, and the part may be there to guard it. */
        if (implies_rest && !dxi_is_overspent(s->domain->graph) && !(rest->flags & DXI_PARTIAL) &&
            rest->size < condition->size && dx_facts_prove(s->domain->facts, implies_rest, NULL) == DX_PROVED)
            condition = rest;
        else
            idle++;
    }
    return condition;
}

static void reduce_entry(simplifier *s, entry *e)
{
    const dx_expr *condition = e->requirement.condition;
    if (dx_facts_prove(s->domain->facts, condition, NULL) == DX_PROVED) {
        e->requirement.condition = NULL;
        return;
    }
    if (e->is_solved || dxi_is_bound(condition))
        return;
    const dx_expr *simpler = without_idle_parts(s, dx_facts_simplify(s->domain->facts, condition));
    dxi_forgive(s->ctx, DX_ERR_DOMAIN);
    if (simpler && simpler->size < condition->size && simpler->kind != DX_FALSE)
        e->requirement.condition = simpler;
}

/* A condition that may be undefined is left out. It would imply the requirement that makes it defined,
 * and may itself be rewritten later to one that does not. */
static void assume_all(simplifier *s, const entry *entries, size_t count)
{
    for (size_t i = count; i-- && !dxi_is_overspent(s->domain->graph);)
        if (entries[i].requirement.condition && !(entries[i].requirement.condition->flags & DXI_PARTIAL))
            dx_facts_assume(s->domain->facts, entries[i].requirement.condition);
}

/* Reduces each entry in turn under all the others. Halving makes that n log n assumptions, not n*n. */
static void reduce_all(simplifier *s, entry *entries, size_t count)
{
    if (dxi_is_overspent(s->domain->graph))
        return;
    if (count == 1)
        reduce_entry(s, entries);
    entry *const halves[] = {entries, entries + count / 2};
    const size_t counts[] = {count / 2, count - count / 2};
    for (size_t half = 0; half < 2 && count > 1 && dx_facts_push(s->domain->facts) == DX_OK; half++) {
        assume_all(s, halves[!half], counts[!half]);
        reduce_all(s, halves[half], counts[half]);
        dx_facts_pop(s->domain->facts);
    }
}

static void simplify_entries(simplifier *s)
{
    dxi_valid_sizes *domain = s->domain;
    entry_list all = {0};
    if (dx_facts_push(domain->facts) != DX_OK)
        return;
    narrow_and_separate(s);
    for (size_t i = 0; i < domain->symbols.count && i < MOST_REQUIREMENTS; i++)
        if (!(domain->symbols.items[i]->flags & DXI_ANY_SIGN) && !dxi_is_overspent(domain->graph))
            solve_for(s, domain->symbols.items[i], &all);
    dx_facts_pop(domain->facts);
    for (size_t i = 0; i < s->entries.count; i++)
        DXI_PUSH(s->arena, all, s->entries.items[i]);
    if (!dxi_ok(s->ctx))
        return;
    sort(all, least_wanted_first);
    reduce_all(s, all.items, all.count);
    s->entries = (entry_list){0};
    for (size_t i = 0; i < all.count; i++)
        add_conjuncts(s, &s->entries, all.items[i]);
}

/* A long chain may raise one bound at each node. Keeps only the tightest of each symbol's, on each side. */
static void drop_looser_bounds(simplifier *s)
{
    dxi_map tightest[2] = {{.arena = s->arena}, {.arena = s->arena}};
    const entry_list stated = s->entries;
    s->entries.count = 0;
    for (size_t i = 0; i < stated.count; i++) {
        const entry e = stated.items[i];
        const dx_expr *bound = e.requirement.condition;
        entry *place = &stated.items[s->entries.count];
        if (dxi_is_bound(bound) && (bound->kind == DX_GE || bound->kind == DX_LE)) {
            dxi_map *side = &tightest[bound->kind == DX_LE];
            entry *rival = dxi_map_get(side, bound->operands[0]);
            if (rival) {
                const int order = dxi_order(bound->operands[1], rival->requirement.condition->operands[1]);
                if (bound->kind == DX_GE ? order > 0 : order < 0)
                    *rival = e;
                continue;
            }
            dxi_map_put(side, bound->operands[0], place);
        }
        *place = e;
        s->entries.count++;
    }
}

void dxi_simplify_requirements(dxi_valid_sizes *domain)
{
    dx_graph *graph = domain->graph;
    simplifier s = {domain, graph->ctx, &graph->scratch};
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dxi_premise premise = graph->premises.items[i];
        if (premise.kind == DXI_ASSUMED)
            dxi_narrow_domain(domain, premise.condition);
        else if (premise.kind == DXI_REQUIRED && dxi_concerns_users(graph, premise.condition))
            add_conjuncts(&s, &s.entries, (entry){{premise.condition, premise.node, premise.reason}, i});
    }
    if (s.entries.count > MANY_REQUIREMENTS)
        drop_looser_bounds(&s);
    if (s.entries.count && s.entries.count <= MOST_REQUIREMENTS)
        simplify_entries(&s);
    for (size_t i = 0; i < s.entries.count; i++) {
        entry *e = &s.entries.items[i];
        dxi_narrow_domain(domain, e->requirement.condition);
        if (!e->is_solved)
            e->requirement.condition = dxi_shortened(graph->ctx, e->requirement.condition);
        const dx_exprs symbols = dx_expr_symbols(graph->ctx, e->requirement.condition);
        e->symbol = symbols.count == 1 ? symbols.items[0] : NULL;
    }
    if (!dxi_ok(graph->ctx))
        return;
    sort(s.entries, for_reading);
    graph->requirements.count = 0;
    for (size_t i = 0; i < s.entries.count; i++)
        DXI_PUSH(&graph->lists, graph->requirements, s.entries.items[i].requirement);
}

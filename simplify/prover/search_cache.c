#include "simplify/prover/search_cache.h"

#include "simplify/prover/search.h"

#include <string.h>

enum { MOST_NARROWED_ATOMS = 32, STEPS_OF_A_LOOKUP = 4 };

typedef struct cached_search {
    dxi_outcome outcome;
    size_t budget, spent;
    int64_t point[];
} cached_search;

static void add_known(dxi_key *key, const dx_facts *facts, const dx_expr *expr)
{
    const dxi_known *known = dxi_known_of(facts, expr);
    dxi_key_add(key, (uintptr_t)expr);
    dxi_key_add(key, (uint64_t)known->range.min);
    dxi_key_add(key, (uint64_t)known->range.max);
    dxi_key_add(key, (uint64_t)known->modulus);
    dxi_key_add(key, (uint64_t)known->residue);
}

/* Beside the problem, a search reads only what is known of its symbols and of atoms over them. */
static void make_key(dxi_key *key, const dxi_problem *problem, bool tries_all_cases)
{
    const dx_facts *facts = problem->facts;
    dxi_key_start(key);
    dxi_key_add(key, problem->symbols.count << 2 | (size_t)problem->is_abstract << 1 | tries_all_cases);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        add_known(key, facts, problem->symbols.items[i]);
        if (problem->symbols.items[i]->kind != DX_SYMBOL)
            dxi_key_make_void(key); /* Its range follows from symbols that are not listed. */
    }
    uint64_t symbol_mask = 0;
    for (size_t i = 0; i < problem->conditions.count; i++) {
        const dx_expr *condition = problem->conditions.items[i];
        symbol_mask |= condition->symbol_mask;
        if (condition->kind != DX_TRUE)
            dxi_key_add(key, (uintptr_t)condition);
    }
    dxi_key_add(key, 0);
    if (facts->narrowed_atoms.count > MOST_NARROWED_ATOMS)
        dxi_key_make_void(key);
    for (size_t i = 0; i < facts->narrowed_atoms.count && !dxi_key_is_void(key); i++)
        if (!(facts->narrowed_atoms.items[i]->symbol_mask & ~symbol_mask))
            add_known(key, facts, facts->narrowed_atoms.items[i]);
}

/* A search takes the same steps under any budget, until that runs out. */
static bool holds_under(const cached_search *cached, size_t budget)
{
    return budget == cached->budget || (cached->spent < cached->budget && cached->spent < budget);
}

dxi_outcome dxi_cached_search(dxi_problem *problem, bool tries_all_cases, size_t *steps)
{
    dx_ctx *ctx = problem->facts->ctx;
    const size_t budget = *steps, point_size = problem->symbols.count * sizeof *problem->point;
    dxi_key key;
    make_key(&key, problem, tries_all_cases);
    dxi_step(ctx, STEPS_OF_A_LOOKUP);
    cached_search *cached = dxi_table_find(&ctx->searches, &key);
    if (cached && holds_under(cached, budget)) {
        memcpy(problem->point, cached->point, point_size);
        *steps -= cached->spent;
        return cached->outcome;
    }
    const dxi_outcome outcome = dxi_search(problem, tries_all_cases, steps);
    ctx->past_steps += budget - *steps;
    if (!cached)
        cached = dxi_table_add(&ctx->searches, &key, sizeof *cached + point_size);
    if (cached) {
        *cached = (cached_search){outcome, budget, budget - *steps};
        memcpy(cached->point, problem->point, point_size);
    }
    return outcome;
}

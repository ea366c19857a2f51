/* The store of facts. It records and looks up, and never asks the solver. Only under a guard.
 *
 * What is assumed is kept reduced: a symbol is either replaced by a formula in the others, or has a
 * range and a congruence. What does not fit there stays a condition, listed under its symbols. */
#ifndef DXI_FACTS_STATE_H
#define DXI_FACTS_STATE_H

#include "simplify/interval.h"

#include <dimexpr/facts.h>

typedef struct dxi_entry dxi_entry;

/* The list of the facts on one symbol, newest first. A condition that no longer `holds` stays listed. */
typedef struct dxi_occurrence {
    dxi_entry *fact;
    const struct dxi_occurrence *next;
} dxi_occurrence;

/* What has been assumed of one node. A pop undoes it. */
typedef struct dxi_known {
    dx_range range; /* Of an atom. A symbol's bounds are values that its congruence allows. */

    /* Of a symbol. */
    const dx_expr *replacement;
    int64_t modulus, residue;
    unsigned height; /* The longest chain of replacements that leads here. */
    /* A fact about generated symbols is the newest one's own, and only `mentions` the others. So
     * questions on a model's inputs do not visit the bounds of every data-dependent size. */
    const dxi_occurrence *own, *mentions;
    const dxi_occurrence *distant; /* Only a full proof visits these from here. See occurrences.h. */
    /* Facts are numbered from 1, and a variable is as new as its first. `links` counts the times that a fact
     * has linked this one with a newer variable than any before, so it never counts one twice. */
    size_t first_fact, newest_link, links;

    /* Of a condition. */
    bool listed, holds;

    bool is_narrowed; /* It is among `narrowed_atoms`. */
} dxi_known;

/* What has been worked out for one node since the facts last changed. */
typedef struct dxi_results {
    const dx_expr *simplified, *reduced, *shortened;
    uint64_t opened_in; /* The call in which dxi_reduce() last began on it. */
    uint64_t proved_at; /* The latest version, since a proof may use any fact. */
    dx_range bounds;
    dx_answer answer;
    bool has_bounds, has_answer;
} dxi_results;

struct dxi_entry {
    const dx_expr *expr;
    uint64_t version; /* Of the results. */
    dxi_results results;
    dxi_known *known;
    dx_exprs variables;          /* The cache of dxi_variables(). */
    struct dxi_samples *samples; /* The solver's cache. */
    uint64_t visit;              /* Marks the entry during one walk. */
};

typedef struct dxi_undo {
    dxi_known *known;
    dxi_known before;
} dxi_undo;

/* The part of the state that a pop copies back. */
typedef struct dxi_summary {
    uint64_t plain_version;  /* Changes with the facts that hold no generated symbol. */
    uint64_t latest_version; /* Changes with any fact. */
    bool has_congruences, has_equations;
} dxi_summary;

typedef struct dxi_facts_scope {
    dxi_summary summary;
    size_t given, narrowed_atoms, conditions, trail;
    dxi_mark occurrences;
} dxi_facts_scope;

struct dx_facts {
    dxi_owned owned;
    dx_ctx *ctx;
    dxi_arena arena;       /* Lasts as long as the facts. */
    dxi_arena occurrences; /* Rewound by a pop. */
    dxi_arena problem;     /* Rewound by each run of the solver. */
    dxi_arena ranges;      /* The bounder's memo. */
    dxi_map entries;
    uint64_t clock; /* The source of versions and marks, none of which repeats. */

    dxi_summary now;
    dxi_expr_list given;
    dxi_expr_list narrowed_atoms; /* All but the symbols that have been given a range. */
    DXI_LIST(dxi_entry *) conditions;
    DXI_LIST(dxi_undo) trail;
    DXI_LIST(dxi_facts_scope) scopes;

    dxi_bounder bounder;
    uint64_t bounder_version;
    uint64_t call;      /* Tells one public call from another. */
    size_t proof_steps; /* Left to the current public call. */
    size_t depth;       /* Of dxi_reduce() within itself. */

    const dx_expr *refused; /* By the last dx_facts_assume(). */
    dxi_expr_list conflict, point_symbols, point_values;
};

dxi_entry *dxi_entry_of(dx_facts *facts, const dx_expr *expr);

/* Marks the entry. A walk takes its `visit` from the clock. */
static inline bool dxi_first_visit(dxi_entry *entry, uint64_t visit)
{
    bool is_first = entry->visit != visit;
    entry->visit = visit;
    return is_first;
}

static inline uint64_t dxi_version(const dx_facts *facts, const dx_expr *expr)
{
    return expr->flags & DXI_GENERATED ? facts->now.latest_version : facts->now.plain_version;
}

/* Returns the node's results, emptied if the facts that bear on it have changed. */
dxi_results *dxi_results_of(dx_facts *facts, const dx_expr *expr);

/* As dxi_results_of(), but NULL where that would be empty. It needs no guard. */
const dxi_results *dxi_cached(const dx_facts *facts, const dx_expr *expr);

const dxi_known *dxi_known_of(const dx_facts *facts, const dx_expr *expr);

/* Returns what is known of a node, to be changed at once. */
dxi_known *dxi_edit(dx_facts *facts, const dx_expr *expr);

/* Call it when something is learnt of `expr`: the cached results that it bears on become stale. */
void dxi_invalidate_results(dx_facts *facts, const dx_expr *expr);

/* Gives a public call its budget. */
void dxi_begin_call(dx_facts *facts);

/* Neither needs a guard. */
dxi_facts_scope dxi_save(const dx_facts *facts);
void dxi_restore(dx_facts *facts, dxi_facts_scope scope);

/* Returns the bounder that knows the assumed ranges. It is good until the facts change. */
dxi_bounder *dxi_bounder_of(dx_facts *facts);

/* Interval bounds of a reduced whole number. */
dx_range dxi_interval(dx_facts *facts, const dx_expr *whole);

#endif

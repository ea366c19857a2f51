/* Searching for sizes that meet a set of facts. DX_YES is a find, which exact evaluation has confirmed, DX_NO
 * a proof that there is none, and DX_MAYBE neither. */
#ifndef DXI_GRAPH_SEARCH_H
#define DXI_GRAPH_SEARCH_H

#include "dimexpr/map.h"

#include <dimexpr/facts.h>

/* Looks for a point at which the condition holds too. `point` may be NULL, and is as for dx_facts_prove(). */
dx_answer dxi_find_point(dx_facts *facts, const dx_expr *condition, dx_point *point);

/* The same for a point with each symbol at or above its floor. */
dx_answer dxi_find_point_above(dx_facts *facts, dx_exprs symbols, const int64_t *floors, dx_point *point);

typedef struct dxi_found_size {
    dx_answer answer;
    int64_t value;
    bool is_first; /* Each value before it was shown not to work. */
} dxi_found_size;

/* Looks for the first value of the symbol, from `start` up or down to `end`, that some point has. */
dxi_found_size dxi_first_size(dx_facts *facts, const dx_expr *symbol, int64_t start, int64_t end);

/* Gives each symbol in turn the first value from `sizes[i]` up that the earlier ones leave it, or else the
 * first one down, and stores it there. On DX_YES, `is_nearest` says whether no value in between was left
 * undecided. */
dx_answer dxi_find_sizes_near(dx_facts *facts, dx_exprs symbols, int64_t *sizes, bool *is_nearest);

/* The same for sizes that need only be typical. They come within their bounds in any case, and meet the other
 * facts if they are few and the search succeeds. */
void dxi_move_to_valid_sizes(dx_facts *facts, dx_exprs symbols, int64_t *sizes);

/* Returns the formula with its symbols replaced as the map says, but for `except`, which may be NULL. Where
 * it is undefined a condition is false, and a number is NULL with no failure. */
const dx_expr *dxi_replace_symbols(dx_ctx *ctx, const dx_expr *formula, const dxi_map *replacements,
                                   const dx_expr *except);

/* Returns a map for that function from each symbol to its size. */
dxi_map dxi_map_of_sizes(dxi_arena *arena, dx_exprs symbols, const int64_t *sizes);

#endif

/* What the searches for sizes share. solver.c sets it up; the other files each serve a goal. */
#ifndef DXI_SIZES_SOLVER_H
#define DXI_SIZES_SOLVER_H

#include "passes/cost/domain.h"

#include <dimexpr/cost.h>
#include <dimexpr/sizes.h>

struct dx_sizes {
    dx_exprs symbols;
    DXI_LIST(const int64_t *) points;
    DXI_LIST(const char *) notes;
    const char *problem, *text;
};

typedef struct dxi_solver {
    dx_ctx *ctx;
    dx_report *report;
    dx_sizes *result;
    dxi_arena scratch;
    dx_facts *facts; /* The domain, and as much of what is preferred as it leaves room for. */
    dx_exprs symbols;
    size_t size_count;     /* The symbols after these are elements of inputs. */
    int64_t *floors;       /* Where a search for the smallest starts. */
    dx_cost *cost;         /* NULL until memory is limited. */
    const dx_expr *memory; /* What is limited, or NULL. */
    int64_t memory_limit;
    bool has_gap; /* A search has passed over a value that it could not decide. */
    bool confirms_points;
    size_t rejections; /* Points that were not confirmed. */
    const char *first_rejection;
} dxi_solver;

/* A size from here up stands for one that nothing limits. */
#define DXI_ENDLESS_SIZE (INT64_C(1) << 62)

/* solver.c */

void dxi_start_solver(dxi_solver *s, dx_report *report, dx_sizes *result);
void dxi_end_solver(dxi_solver *s);

void dxi_add_note(dxi_solver *s, const char *format, ...) DX_PRINTF(2, 3);
/* Drops the points, and keeps the first problem. */
void dxi_give_up(dxi_solver *s, const char *format, ...) DX_PRINTF(2, 3);
/* Returns false, and leaves it out, unless it is confirmed. */
bool dxi_add_point(dxi_solver *s, const int64_t *point);

/* Points are in the scratch arena. These return NULL if none is found, and on failure. */

/* Returns the valid point that is nearest to `wanted`, taking the symbols in turn. */
int64_t *dxi_point_near(dxi_solver *s, const int64_t *wanted);
/* The same, at which a condition holds too. */
int64_t *dxi_point_where(dxi_solver *s, const dx_expr *condition, const int64_t *wanted);

/* Returns NULL, with no failure, where the formula is undefined. */
const dx_expr *dxi_at_point(dxi_solver *s, const dx_expr *formula, const int64_t *point);
/* Returns such as "batch=1, seq=7". */
const char *dxi_point_text(dxi_solver *s, const int64_t *point);

/* Returns a condition that a node's caveat sets on the symbols, or NULL if it depends on anything else. */
const dx_expr *dxi_caveat_on_sizes(dxi_solver *s, const dx_caveat *caveat);
/* Returns the condition on the symbols under which a subgraph runs, or NULL likewise. */
const dx_expr *dxi_where_subgraph_runs(dxi_solver *s, const dx_subgraph *subgraph);

/* confirm.c */

/* Returns whether something went unchecked, or is required of the data. */
bool dxi_has_open_caveat(dxi_solver *s);
/* Returns false if inference at the point finds an error, and on failure. */
bool dxi_confirm_point(dxi_solver *s, const int64_t *point);

/* memory.c */

/* Has weights and arena fit in that many bytes. Gives up if they depend on a size that has no bound. */
void dxi_limit_memory(dxi_solver *s, int64_t bytes);
/* Limits the arena to what a test can afford, which is no less than it takes at `smallest`. */
void dxi_limit_memory_for_tests(dxi_solver *s, const int64_t *smallest);
bool dxi_fits(dxi_solver *s, const int64_t *point);
/* Returns the condition that dxi_fits() tests. */
const dx_expr *dxi_fit_condition(const dxi_solver *s);
/* Returns whether the term of the arena that is the largest at a point is shown too large wherever the facts
 * hold. */
bool dxi_never_fits(dxi_solver *s, const int64_t *point);
/* Returns the limited memory at a point, with its unit. */
const char *dxi_memory_text(dxi_solver *s, const int64_t *point);

/* extremes.c */

/* Returns the smallest point that fits, or gives up. */
const int64_t *dxi_smallest_point(dxi_solver *s);

typedef struct dxi_largest {
    const int64_t *point;
    const int64_t *next; /* The smallest valid point with a larger size, which does not fit. May be NULL. */
    bool is_endless, is_proved;
} dxi_largest;

/* Raises one symbol from a point that fits. The others stay as near to that point as they can. */
dxi_largest dxi_raise_size(dxi_solver *s, size_t index, const int64_t *start);

/* The goals, which add points or give up. */

void dxi_find_largest(dxi_solver *s, size_t index, const int64_t *smallest);
void dxi_find_samples(dxi_solver *s, size_t count, const int64_t *smallest);
void dxi_find_profile(dxi_solver *s, const int64_t *smallest);

#endif

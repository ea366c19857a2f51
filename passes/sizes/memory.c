/* The limit on memory. */
#include "infer/graph/premises.h"
#include "passes/cost/units.h"
#include "passes/memory/polynomial.h"
#include "passes/sizes/solver.h"

#define ARENA_FOR_TESTS (INT64_C(256) << 20)

static const dx_expr *first_unbounded_size(const dxi_solver *s)
{
    const dx_exprs symbols = dx_expr_symbols(s->ctx, s->memory);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_concerns_users(s->report->general, symbols.items[i]))
            return symbols.items[i];
    return NULL;
}

static void note_what_memory_rests_on(dxi_solver *s)
{
    size_t omitted = 0;
    for (size_t i = 0; i < dx_cost_omission_count(s->cost); i++)
        omitted += dx_cost_omission(s->cost, i)->measure != DX_MULTIPLY_ADDS;
    if (omitted)
        dxi_add_note(
            s, "the memory leaves out what `dimexpr cost` lists as not counted (%zu), so a run may need more",
            omitted);
    if (dx_cost_is_upper_bound(s->cost, DX_ARENA_BYTES))
        dxi_add_note(s, "the memory is an upper bound, so with most data a run needs less");
}

void dxi_limit_memory(dxi_solver *s, int64_t bytes)
{
    s->cost = dx_report_cost(s->report, NULL);
    s->memory = dx_make(
        s->ctx, DX_ADD,
        (const dx_expr *[]){dx_cost_total(s->cost, DX_WEIGHT_BYTES), dx_cost_total(s->cost, DX_ARENA_BYTES)},
        2);
    s->memory_limit = bytes;
    const dx_expr *unbounded = first_unbounded_size(s);
    const char *name = unbounded ? dx_print(s->ctx, unbounded) : NULL;
    if (name)
        dxi_give_up(s,
                    "the memory depends on %s, which the data decides and which has no bound; give it one, "
                    "as in --assume '%s <= 1000'",
                    name, name);
    else
        note_what_memory_rests_on(s);
}

void dxi_limit_memory_for_tests(dxi_solver *s, const int64_t *smallest)
{
    s->cost = dx_report_cost(s->report, NULL);
    s->memory = dx_cost_total(s->cost, DX_ARENA_BYTES);
    const dx_expr *one = dx_integer(s->ctx, 1);
    for (const dx_expr *size; s->memory && (size = first_unbounded_size(s));)
        s->memory = dx_substitute(s->ctx, s->memory, &size, &one, 1);
    dxi_forgive(s->ctx, DX_ERR_DOMAIN);
    int64_t least = INT64_MAX;
    dx_expr_int64(dxi_at_point(s, s->memory, smallest), &least);
    if (least > INT64_MAX / 8)
        s->memory = NULL;
    else
        s->memory_limit = 8 * least > ARENA_FOR_TESTS ? 8 * least : ARENA_FOR_TESTS;
}

const dx_expr *dxi_fit_condition(const dxi_solver *s)
{
    return s->memory ? dx_make(s->ctx, DX_LE,
                               (const dx_expr *[]){s->memory, dx_integer(s->ctx, s->memory_limit)}, 2)
                     : dx_boolean(s->ctx, true);
}

bool dxi_fits(dxi_solver *s, const int64_t *point)
{
    return dx_expr_kind(dxi_at_point(s, dxi_fit_condition(s), point)) == DX_TRUE;
}

const char *dxi_memory_text(dxi_solver *s, const int64_t *point)
{
    const dx_expr *bytes = dxi_at_point(s, s->memory, point);
    const char *exact = bytes ? dx_print(s->ctx, bytes) : NULL;
    return dxi_format(&s->scratch, "%s (%s bytes)", dxi_bytes_text(&s->scratch, dxi_double_of(bytes)),
                      exact ? exact : "?");
}

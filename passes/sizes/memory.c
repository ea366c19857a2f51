/* The limit on memory. */
#include "dimexpr/symbols.h"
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
                    "the memory depends on %s, which is known only at run time and has no bound below 2**31; "
                    "give it one, as in --assume '%s <= 1000'",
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

typedef struct shifter {
    dxi_solver *solver;
    dxi_map shifted;
} shifter;

/* Writes each factor of a polynomial as its lower bound plus a new size. A term that grows with every factor
 * then has no negative coefficient, so its least value is plain to see. */
static const dx_expr *shifted(shifter *by, const dx_expr *formula)
{
    dxi_solver *s = by->solver;
    const dx_expr *result = formula->kind == DX_INTEGER ? formula : dxi_map_get(&by->shifted, formula);
    if (result)
        return result;
    if (formula->kind == DX_ADD || formula->kind == DX_MUL) {
        result = dx_integer(s->ctx, formula->kind == DX_MUL);
        for (size_t i = 0; i < formula->count; i++)
            result = (formula->kind == DX_MUL ? dx_mul : dx_add)(s->ctx, result,
                                                                 shifted(by, formula->operands[i]));
    } else if (formula->kind == DX_NEGATIVE) {
        result = dx_neg(s->ctx, shifted(by, formula->operands[0]));
    } else {
        const int64_t least =
            formula->flags & DXI_RATIONAL ? INT64_MIN : dx_facts_bounds(s->facts, formula).min;
        result = least == INT64_MIN
                     ? formula
                     : dx_add(s->ctx, dx_integer(s->ctx, least), dxi_new_variable(s->ctx, "excess"));
    }
    return result && dxi_map_put(&by->shifted, formula, result) ? result : NULL;
}

bool dxi_never_fits(dxi_solver *s, const int64_t *point)
{
    const dx_expr *arena = dx_cost_total(s->cost, DX_ARENA_BYTES), *bytes = dxi_at_point(s, arena, point);
    const dx_exprs terms = dxi_parts(&arena, DX_MAX);
    size_t largest = 0;
    while (largest + 1 < terms.count && dxi_at_point(s, terms.items[largest], point) != bytes)
        largest++;
    const dx_expr *total = dx_add(s->ctx, terms.items[largest], dx_cost_total(s->cost, DX_WEIGHT_BYTES));
    total = total ? shifted(&(shifter){s, {.arena = &s->scratch}}, total) : NULL;
    const bool is_too_large = total && dx_facts_bounds(s->facts, total).min > s->memory_limit;
    return !dxi_forgive(s->ctx, DX_ERR_DOMAIN) && is_too_large;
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

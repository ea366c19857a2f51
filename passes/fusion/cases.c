/* Splits a graph's broadcasts into cases, depth first, with each choice pushed onto its facts. */
#include "dimexpr/expr_internal.h"
#include "infer/graph/graph_internal.h"
#include "simplify/queries.h"

#include <dimexpr/fusion.h>

typedef struct one_case {
    const dx_expr *condition;
    const dx_expr *const *formulas; /* In step with the formulas that were split. */
} one_case;

struct dx_cases {
    dx_ctx *ctx;
    dxi_expr_list formulas; /* Each distinct one in the graph's types. Sizes come first. */
    dxi_map places;         /* From a formula to its index. */
    DXI_LIST(one_case) cases;
    const dx_expr *selector;
};

typedef struct splitter {
    dx_cases *result;
    dx_facts *facts;
    size_t size_count, most, depth;
    dxi_map free_of_broadcasts; /* A set. */
} splitter;

typedef struct collector {
    dx_cases *result;
    bool sizes;
} collector;

static const dx_expr *collect(void *state, const dx_expr *formula, bool is_size)
{
    const collector *wanted = state;
    dx_cases *result = wanted->result;
    dxi_arena *arena = &result->ctx->arena;
    if (is_size != wanted->sizes || !(formula->flags & DXI_SYMBOLIC) || dxi_map_get(&result->places, formula))
        return formula;
    const size_t *place = dxi_copy(arena, &result->formulas.count, 1, sizeof *place);
    if (place && DXI_PUSH(arena, result->formulas, formula))
        dxi_map_put(&result->places, formula, place);
    return formula;
}

static size_t collect_formulas(dx_cases *result, const dx_graph *graph, bool sizes)
{
    for (size_t i = 0; i < graph->top.values.count; i++)
        if (graph->top.values.items[i]->type->symbolic)
            dxi_map_type_formulas(graph->ctx, graph->top.values.items[i]->type, collect,
                                  &(collector){result, sizes});
    return result->formulas.count;
}

static const dx_expr *innermost_broadcast(splitter *s, const dx_expr *formula)
{
    if (!(formula->flags & DXI_PARTIAL) || dxi_map_get(&s->free_of_broadcasts, formula))
        return NULL;
    for (size_t i = 0; i < formula->count && dxi_ok(s->result->ctx); i++) {
        const dx_expr *inner = innermost_broadcast(s, formula->operands[i]);
        if (inner)
            return inner;
    }
    if (formula->kind == DX_BROADCAST)
        return formula;
    dxi_map_put(&s->free_of_broadcasts, formula, formula);
    return NULL;
}

static const dx_expr *add_case(splitter *s, one_case found)
{
    dx_cases *result = s->result;
    if (result->cases.count == s->most)
        dx_ctx_fail(result->ctx, DX_ERR_LIMIT, "the broadcasts split into more than %zu cases", s->most);
    const dx_expr *index = dx_integer(result->ctx, (int64_t)result->cases.count);
    return index && DXI_PUSH(&result->ctx->arena, result->cases, found) ? index : NULL;
}

/* One way in which two sizes broadcast, and what their broadcast then is. */
typedef struct branch {
    const dx_expr *condition, *pair, *value;
} branch;

static const dx_expr *split(splitter *s, one_case so_far);

static const dx_expr *split_assuming(splitter *s, one_case so_far, branch taken)
{
    dx_ctx *ctx = s->result->ctx;
    const dx_expr **formulas = DXI_NEW(&ctx->arena, const dx_expr *, s->result->formulas.count);
    for (size_t i = 0; formulas && i < s->result->formulas.count; i++)
        formulas[i] =
            dx_facts_simplify(s->facts, dx_substitute(ctx, so_far.formulas[i], &taken.pair, &taken.value, 1));
    if (!formulas || dxi_forgive(ctx, DX_ERR_DOMAIN) || !dxi_ok(ctx))
        return NULL; /* A size that is defined nowhere rules the case out. */
    return split(s, (one_case){dx_and(ctx, so_far.condition, taken.condition), formulas});
}

/* Returns the branch's selector, or NULL if it has no case. */
static const dx_expr *follow(splitter *s, one_case so_far, branch taken)
{
    if (dx_facts_decide(s->facts, taken.condition) == DX_NO || dx_facts_push(s->facts) != DX_OK)
        return NULL;
    const dx_expr *selector = NULL;
    if (++s->depth > dx_ctx_limit(s->result->ctx, DX_LIMIT_NESTING))
        dxi_fail_limit(s->result->ctx, DX_LIMIT_NESTING, "the number of broadcasts to split");
    if (dx_facts_assume(s->facts, taken.condition) == DX_OK)
        selector = split_assuming(s, so_far, taken);
    s->depth--;
    dx_facts_pop(s->facts);
    return selector;
}

static const dx_expr *split_pair(splitter *s, one_case so_far, const dx_expr *left, const dx_expr *right)
{
    dx_ctx *ctx = s->result->ctx;
    const dx_expr *one = dx_integer(ctx, 1), *pair = dx_broadcast(ctx, left, right);
    /* In a branch of a select, the sizes need not broadcast, nor have a value, where it is not taken. */
    const dx_expr *defined = dx_facts_simplify(s->facts, dxi_where_both_defined(ctx, left, right));
    bool must_broadcast = dx_facts_decide(s->facts, dx_broadcastable(ctx, left, right)) == DX_YES;
    const dx_expr *last = must_broadcast ? dx_eq(ctx, right, one) : dx_ne(ctx, left, right);
    const branch branches[] = {
        {dx_and(ctx, defined, dx_eq(ctx, left, right)), pair, left},
        {dx_and(ctx, defined, dx_and(ctx, dx_eq(ctx, left, one), dx_ne(ctx, right, one))), pair, right},
        {dx_and(ctx, defined, dx_and(ctx, last, dx_ne(ctx, left, one))), pair, left},
        {dx_not(ctx, defined), pair, dx_add(ctx, left, right)},
    };
    const dx_expr *selectors[DX_COUNT(branches)], *selector = NULL;
    for (size_t i = 0; i < DX_COUNT(branches); i++)
        selectors[i] = follow(s, so_far, branches[i]);
    for (size_t i = DX_COUNT(branches); i-- > 0;)
        if (selectors[i])
            selector =
                selector ? dx_select(ctx, branches[i].condition, selectors[i], selector) : selectors[i];
    return selector;
}

static const dx_expr *split(splitter *s, one_case so_far)
{
    for (size_t i = 0; i < s->size_count; i++) {
        const dx_expr *broadcast = innermost_broadcast(s, so_far.formulas[i]);
        if (broadcast)
            return split_pair(s, so_far, broadcast->operands[0], broadcast->operands[1]);
    }
    return add_case(s, so_far);
}

dx_cases *dx_split_broadcasts(dx_graph *graph, size_t most)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    dx_cases *result = dxi_ok(ctx) ? DXI_NEW(&ctx->arena, dx_cases, 1) : NULL;
    if (!result)
        return NULL;
    *result = (dx_cases){.ctx = ctx, .places = {.arena = &ctx->arena}};
    splitter s = {result, graph->facts,          collect_formulas(result, graph, true), most,
                  0,      {.arena = &ctx->arena}};
    collect_formulas(result, graph, false);
    /* An input's sizes are as the user wrote them, so a broadcast among them may be decided already. */
    for (size_t i = 0; i < result->formulas.count; i++)
        result->formulas.items[i] = dx_simplify(ctx, result->formulas.items[i]);
    one_case whole = {dx_boolean(ctx, true), result->formulas.items};
    if (dxi_ok(ctx))
        result->selector = split(&s, whole);
    if (!result->selector)
        dx_ctx_fail(ctx, DX_ERR_SHAPE, "the graph's sizes broadcast in no case");
    return dxi_ok(ctx) ? result : NULL;
}

size_t dx_case_count(const dx_cases *cases)
{
    return cases ? cases->cases.count : 0;
}

const dx_expr *dx_case_condition(const dx_cases *cases, size_t index)
{
    return index < dx_case_count(cases) ? cases->cases.items[index].condition : NULL;
}

const dx_expr *dx_case_selector(const dx_cases *cases)
{
    return cases ? cases->selector : NULL;
}

typedef struct case_view {
    const dx_cases *cases;
    const dx_expr *const *formulas;
} case_view;

static const dx_expr *in_case(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const case_view *view = state;
    const size_t *place = dxi_map_get(&view->cases->places, formula);
    if (!place && (formula->flags & DXI_SYMBOLIC))
        dx_ctx_fail(view->cases->ctx, DX_ERR_ARGUMENT,
                    "the value's type was not in the graph when it was split");
    return place ? view->formulas[*place] : formula;
}

const dx_type *dx_case_type(const dx_cases *cases, size_t index, const dx_value *value)
{
    if (index >= dx_case_count(cases) || !value)
        return NULL;
    const dx_type *type = dxi_map_type_formulas(cases->ctx, value->type, in_case,
                                                &(case_view){cases, cases->cases.items[index].formulas});
    return dxi_ok(cases->ctx) ? type : NULL;
}

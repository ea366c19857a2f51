/* Walks over the formulas of two types in step, or of one. */
#include "dimexpr/expr_internal.h"
#include "infer/type/type_internal.h"

typedef struct merger {
    dx_ctx *ctx;
    dxi_formula_merger *merge;
    void *state;
    bool is_map; /* It walks one type, against itself. */
} merger;

static const dx_type *merge_types(const merger *m, const dx_type *a, const dx_type *b);

static const dx_expr *merge_pair(const merger *m, const dx_expr *a, const dx_expr *b, bool is_size)
{
    return a && b ? m->merge(m->state, a, b, is_size) : NULL;
}

/* A size may be unknown on its own. Elements are known all or not at all. */
static dx_exprs merge_formulas(const merger *m, dx_exprs a, dx_exprs b, bool are_sizes)
{
    if (!a.items || !b.items || a.count != b.count)
        return (dx_exprs){0};
    const dx_expr **merged = DXI_NEW(&m->ctx->scratch, const dx_expr *, a.count + 1);
    for (size_t i = 0; merged && i < a.count; i++) {
        merged[i] = merge_pair(m, a.items[i], b.items[i], are_sizes);
        if (!merged[i] && !are_sizes)
            return (dx_exprs){0};
    }
    return merged ? (dx_exprs){merged, a.count} : (dx_exprs){0};
}

static void merge_tensors(const merger *m, const dx_type *a, const dx_type *b, dx_type *merged)
{
    merged->dims = merge_formulas(m, a->dims, b->dims, true);
    if (a->dtype != b->dtype)
        return;
    int64_t count = 0;
    if (a->contents.items && dxi_constant_count(merged->dims, &count) && (size_t)count == a->contents.count)
        merged->contents = merge_formulas(m, a->contents, b->contents, false);
    merged->extremes.min = merge_pair(m, a->extremes.min, b->extremes.min, false);
    merged->extremes.max = merge_pair(m, a->extremes.max, b->extremes.max, false);
    merged->extremes.step = a->extremes.step == b->extremes.step ? a->extremes.step : 0;
}

static bool is_empty(const dx_type *container)
{
    return container->length && dxi_is_integer(container->length, 0);
}

/* Where the items are no longer known one by one, their sums still may be. */
static dx_exprs merge_totals(const merger *m, const dx_type *a, const dx_type *b, size_t rank)
{
    if (a == b && !a->totals.items)
        return (dx_exprs){0};
    const dx_expr **totals = DXI_NEW(&m->ctx->scratch, const dx_expr *, rank + 1);
    bool has_any = false;
    for (size_t axis = 0; totals && axis < rank; axis++) {
        totals[axis] = merge_pair(m, dxi_list_total(m->ctx, a, axis), dxi_list_total(m->ctx, b, axis), false);
        has_any |= totals[axis] != NULL;
    }
    return has_any ? (dx_exprs){totals, rank} : (dx_exprs){0};
}

static void merge_containers(const merger *m, const dx_type *a, const dx_type *b, dx_type *merged)
{
    merged->length = merge_pair(m, a->length, b->length, true);
    /* An empty container says nothing against the other's element. */
    const dx_type *a_element = is_empty(a) && !is_empty(b) ? b->element : a->element;
    const dx_type *b_element = is_empty(b) && !is_empty(a) ? a->element : b->element;
    merged->element = merge_types(m, a_element, b_element);
    if (!a->items || !b->items || a->item_count != b->item_count) {
        if (a->kind == DX_TYPE_LIST && merged->element)
            merged->totals = merge_totals(m, a, b, merged->element->dims.count);
        return;
    }
    const dx_type **items = DXI_NEW(&m->ctx->scratch, const dx_type *, a->item_count + 1);
    for (size_t i = 0; items && i < a->item_count; i++)
        items[i] = merge_types(m, a->items[i], b->items[i]);
    merged->items = items;
    merged->item_count = a->item_count;
}

static bool has_every_size(const dx_type *tensor)
{
    for (size_t axis = 0; tensor && axis < tensor->dims.count; axis++)
        if (!tensor->dims.items[axis])
            return false;
    return tensor != NULL;
}

static const dx_type *map_cases(const merger *m, const dx_type *type)
{
    const dx_expr *condition = merge_pair(m, type->condition, type->condition, false);
    const dx_type *a = merge_types(m, type->cases[0], type->cases[0]);
    const dx_type *b = merge_types(m, type->cases[1], type->cases[1]);
    return condition && has_every_size(a) && has_every_size(b) ? dxi_cases_type(m->ctx, condition, a, b)
                                                               : dx_tensor_type(m->ctx, type->dtype, NULL);
}

static bool are_the_same(dx_exprs a, dx_exprs b)
{
    if (a.count != b.count || !a.items != !b.items)
        return false;
    for (size_t i = 0; a.items && i < a.count; i++)
        if (a.items[i] != b.items[i])
            return false;
    return true;
}

/* Most walks change nothing, and that is quicker to see than to find by interning. */
static bool is_same_tensor(const dx_type *type, const dx_type *draft)
{
    return type->kind == DX_TYPE_TENSOR && !type->condition && type->dtype == draft->dtype &&
           type->extremes.min == draft->extremes.min && type->extremes.max == draft->extremes.max &&
           type->extremes.step == draft->extremes.step && are_the_same(type->dims, draft->dims) &&
           are_the_same(type->contents, draft->contents);
}

static const dx_type *merge_types(const merger *m, const dx_type *a, const dx_type *b)
{
    if (!dxi_ok(m->ctx))
        return NULL;
    if (!a || !b || a->kind != b->kind || a->kind == DX_TYPE_UNKNOWN)
        return dx_unknown_type(m->ctx);
    if (m->is_map && a->condition)
        return map_cases(m, a);
    const dxi_mark mark = dxi_arena_mark(&m->ctx->scratch);
    dx_type draft = {a->kind, a->dtype == b->dtype ? a->dtype : DX_DTYPE_UNKNOWN};
    if (a->kind == DX_TYPE_TENSOR)
        merge_tensors(m, a, b, &draft);
    else
        merge_containers(m, a, b, &draft);
    const dx_type *merged = dxi_ok(m->ctx) && is_same_tensor(a, &draft) ? a : dxi_intern_type(m->ctx, &draft);
    dxi_arena_rewind(&m->ctx->scratch, mark);
    return merged;
}

const dx_type *dxi_merge_types(dx_ctx *ctx, const dx_type *a, const dx_type *b, dxi_formula_merger *merge,
                               void *state)
{
    return merge_types(&(merger){ctx, merge, state}, a, b);
}

static const dx_expr *keep_if_same(void *state, const dx_expr *a, const dx_expr *b, bool is_size)
{
    (void)state;
    (void)is_size;
    return a == b ? a : NULL;
}

const dx_type *dxi_join_types(dx_ctx *ctx, const dx_type *a, const dx_type *b)
{
    return a && a == b ? a : dxi_merge_types(ctx, a, b, keep_if_same, NULL);
}

typedef struct visitor {
    dx_ctx *ctx;
    dxi_formula_visitor *visit;
    void *state;
} visitor;

static const dx_expr *visit_first(void *state, const dx_expr *a, const dx_expr *b, bool is_size)
{
    (void)b;
    const visitor *v = state;
    const dx_expr *result = v->visit(v->state, a, is_size);
    /* A float may be divided by 0 without harm. It is then no longer tracked. */
    return !is_size && a->flags & DXI_ROUNDED && dxi_forgive(v->ctx, DX_ERR_DOMAIN) ? NULL : result;
}

const dx_type *dxi_map_type_formulas(dx_ctx *ctx, const dx_type *type, dxi_formula_visitor *visit,
                                     void *state)
{
    return merge_types(&(merger){ctx, visit_first, &(visitor){ctx, visit, state}, .is_map = true}, type,
                       type);
}

/* What the facts so far say. */
#include "infer/graph/simplify_type.h"
#include "passes/rewrite/rewriter.h"

/* Spellings. */

static const dx_expr *note_spelling(void *spellings, const dx_expr *old, const dx_expr *finished,
                                    bool is_size)
{
    (void)is_size;
    if (finished->size < old->size && !(finished->flags & (DXI_GENERATED | DXI_PARTIAL)) &&
        !dxi_map_get(spellings, old))
        dxi_map_put(spellings, old, finished);
    return old;
}

dxi_map dxi_find_spellings(const dx_graph *old, const dx_graph *finished, dxi_arena *arena)
{
    dxi_map spellings = {.arena = arena}, seen = {.arena = arena};
    for (size_t i = 0; i < old->subgraphs.count && i < finished->subgraphs.count; i++) {
        const dxi_value_list *values = &old->subgraphs.items[i]->values,
                             *twins = &finished->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count && k < twins->count; k++) {
            const dx_type *type = values->items[k]->type;
            if (type != twins->items[k]->type && dxi_map_add(&seen, type))
                dxi_merge_types(old->ctx, type, twins->items[k]->type, note_spelling, &spellings);
        }
    }
    return spellings;
}

static const dx_expr *respell(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    dxi_rewriter *r = state;
    const dx_expr *shorter = dxi_map_get(r->spellings, formula);
    return shorter && dxi_is_known(r, dx_eq(r->ctx, formula, shorter)) ? shorter : formula;
}

/* Types. */

typedef struct answer {
    const dx_type *type;
    uint64_t epoch;
} answer;

const dx_type *dxi_plainest_type(dxi_rewriter *r, const dx_type *type)
{
    if (!type || !type->symbolic || !dxi_ok(r->ctx))
        return type;
    answer *last = dxi_map_get(&r->respelled, type);
    if (last && last->epoch == r->known->epoch)
        return last->type;
    const dx_type *plainest = dxi_simplify_type(r->known, dxi_map_type_formulas(r->ctx, type, respell, r));
    dxi_forgive(r->ctx, DX_ERR_DOMAIN);
    if (!last)
        last = DXI_NEW(r->arena, answer, 1);
    if (!last || !dxi_map_put(&r->respelled, type, last))
        return type;
    *last = (answer){plainest ? plainest : type, r->known->epoch};
    return last->type;
}

const dx_type *dxi_type_now(dxi_rewriter *r, const dx_value *value)
{
    return dxi_plainest_type(r, dx_value_type(value));
}

bool dxi_is_known(dxi_rewriter *r, const dx_expr *condition)
{
    return dx_expr_kind(dxi_simplify_condition(r->known, condition)) == DX_TRUE;
}

bool dxi_are_same(dxi_rewriter *r, dx_exprs a, dx_exprs b)
{
    if (!a.items || !b.items || a.count != b.count)
        return false;
    /* The facts have merged the bare symbols that are equal, so only longer formulas are worth a proof. */
    for (size_t i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i] && !a.items[i]->count && !b.items[i]->count)
            return false;
    for (size_t i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i] && !dxi_is_known(r, dx_eq(r->ctx, a.items[i], b.items[i])))
            return false;
    return true;
}

const dx_type *dxi_sizes_type(dx_ctx *ctx, dx_exprs sizes, bool is_scalar)
{
    const dx_expr *length = dx_integer(ctx, (int64_t)sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        dxi_accept(ctx, sizes.items[i]);
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, DX_INT64, {&length, !is_scalar}, sizes});
}

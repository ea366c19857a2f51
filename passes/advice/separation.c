#include "passes/advice/separation.h"

#include "dimexpr/symbols.h"
#include "passes/advice/cramped.h"
#include "passes/advice/trial.h"

enum {
    MOST_CLAIMS = 1024,
    MOST_NAMES_TRIED = 8 /* For a dim that may equal another which has a new name. */
};

static void infer(dxi_advisor *advisor, dxi_separation *s)
{
    s->input_types = s->claims.count ? dxi_copy_input_types(advisor) : NULL;
    if (!s->input_types)
        return;
    for (size_t i = 0; i < s->claims.count; i++) {
        const dxi_claim *claim = &s->claims.items[i];
        dxi_set_input_size(advisor->ctx, &s->input_types[claim->input], claim->axis, claim->size);
    }
    s->graph = dxi_try_input_types(advisor, s->input_types);
}

/* Separating. */

typedef struct naming {
    const dx_graph *graph;
    dxi_map taken; /* The set of the names that the separation has so far. */
} naming;

/* An earlier trial may have made the symbol already. */
static bool claim_name(void *state, const char *name)
{
    naming *n = state;
    const dx_expr *size = dx_symbol(n->graph->ctx, name);
    return size && !(size->flags & (DXI_ANY_SIGN | DXI_GENERATED)) && !dxi_map_get(&n->taken, size) &&
           !dxi_map_get(&n->graph->input_symbols, size) && dxi_map_put(&n->taken, size, size);
}

dxi_separation dxi_separate(dxi_advisor *advisor, const dxi_map *symbols)
{
    const dxi_value_list *inputs = &advisor->unassumed->top.inputs;
    dxi_separation s = {0};
    naming names = {advisor->unassumed, {.arena = &advisor->scratch}};
    for (size_t i = 0; i < inputs->count; i++) {
        const dx_exprs dims = inputs->items[i]->type->dims;
        for (size_t axis = 0; axis < dims.count && s.claims.count <= MOST_CLAIMS; axis++) {
            const dx_expr *dim = dims.items[axis];
            if (!dxi_has_any_symbol(advisor->ctx, dim, symbols))
                continue;
            if (dim->kind == DX_SYMBOL && !dxi_map_get(&names.taken, dim)) {
                dxi_map_put(&names.taken, dim, dim);
                continue;
            }
            const dx_expr *size =
                dxi_name_unnamed_size(advisor->ctx, inputs->items[i]->name, axis, claim_name, &names);
            (void)DXI_PUSH(&advisor->scratch, s.claims, (dxi_claim){i, axis, dim, size});
        }
    }
    if (s.claims.count <= MOST_CLAIMS)
        infer(advisor, &s);
    return s;
}

dxi_separation dxi_part_of_separation(dxi_advisor *advisor, const dxi_separation *whole,
                                      const dx_expr *declared)
{
    dxi_separation part = {0};
    for (size_t i = 0; i < whole->claims.count; i++)
        if (whole->claims.items[i].declared == declared)
            (void)DXI_PUSH(&advisor->scratch, part.claims, whole->claims.items[i]);
    infer(advisor, &part);
    return part;
}

/* Narrowing. Small sizes meet a false claim by chance, so the questions are asked of large ones. */

static bool try_assuming(dx_facts *facts, const dx_expr *condition)
{
    return dx_facts_decide(facts, condition) != DX_NO && dx_facts_assume(facts, condition) == DX_OK;
}

static void assume_large_sizes(dx_graph *graph)
{
    dx_ctx *ctx = graph->ctx;
    static const int64_t floors[] = {2, DXI_ROOMY_SIZE};
    for (size_t k = 0; k < DX_COUNT(floors); k++)
        for (size_t i = 0; i < graph->top.inputs.count; i++) {
            const dx_exprs dims = graph->top.inputs.items[i]->type->dims;
            for (size_t axis = 0; axis < dims.count; axis++)
                if (dims.items[axis]->kind == DX_SYMBOL)
                    try_assuming(graph->facts, dx_ge(ctx, dims.items[axis], dx_integer(ctx, floors[k])));
        }
}

/* Assumes all the claims that declare this size, if they can hold together. */
static bool try_believing(const dxi_separation *whole, const dx_expr *declared)
{
    dx_ctx *ctx = whole->graph->ctx;
    const dx_expr *all = dx_boolean(ctx, true);
    for (size_t i = 0; i < whole->claims.count; i++)
        if (whole->claims.items[i].declared == declared)
            all = dx_and(ctx, all, dx_eq(ctx, whole->claims.items[i].size, declared));
    return try_assuming(whole->graph->facts, all);
}

static bool must_be_equal(dx_facts *facts, const dx_expr *a, const dx_expr *b)
{
    return dx_facts_decide(facts, dx_eq(dx_facts_ctx(facts), a, b)) == DX_YES;
}

static const dx_expr *shared_size(dx_facts *facts, const dxi_expr_list *names, const dx_expr *size)
{
    for (size_t i = 0; i < names->count && i < MOST_NAMES_TRIED; i++)
        if (must_be_equal(facts, size, names->items[names->count - 1 - i]))
            return names->items[names->count - 1 - i];
    return size;
}

static void keep_claims_at_fault(dxi_advisor *advisor, const dxi_separation *whole, dxi_separation *narrow)
{
    dx_facts *facts = whole->graph->facts;
    dxi_map tried = {.arena = &advisor->scratch};
    for (size_t i = 0; i < whole->claims.count; i++) {
        const dx_expr *declared = whole->claims.items[i].declared;
        if (dxi_map_add(&tried, declared))
            try_believing(whole, declared);
    }
    dxi_expr_list names = {0};
    for (size_t i = 0; i < whole->claims.count; i++) {
        dxi_claim claim = whole->claims.items[i];
        if (must_be_equal(facts, claim.size, claim.declared))
            continue;
        claim.size = shared_size(facts, &names, claim.size);
        if (claim.size == whole->claims.items[i].size)
            (void)DXI_PUSH(&advisor->scratch, names, claim.size);
        (void)DXI_PUSH(&advisor->scratch, narrow->claims, claim);
    }
}

dxi_separation dxi_narrow_separation(dxi_advisor *advisor, const dxi_separation *whole)
{
    dxi_separation narrow = {0};
    if (dx_facts_push(whole->graph->facts) != DX_OK)
        return narrow;
    assume_large_sizes(whole->graph);
    keep_claims_at_fault(advisor, whole, &narrow);
    dx_facts_pop(whole->graph->facts);
    infer(advisor, &narrow);
    return narrow;
}

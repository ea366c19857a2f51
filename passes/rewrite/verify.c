#include "passes/rewrite/verify.h"

#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"

#include <string.h>

/* Requirements. */

static bool is_on_inputs(dx_graph *graph, const dxi_premise *premise)
{
    return premise->kind == DXI_REQUIRED && dxi_concerns_users(graph, premise->condition);
}

static dxi_map requirements_of(dx_graph *graph, dxi_arena *arena)
{
    dxi_map stated = {.arena = arena};
    for (size_t i = 0; i < graph->premises.count; i++)
        dxi_map_put(&stated, graph->premises.items[i].condition, graph);
    return stated;
}

static bool follows(dx_graph *graph, const dxi_map *stated, const dx_expr *condition)
{
    const bool is_proved =
        dxi_map_get(stated, condition) || dx_facts_prove(graph->facts, condition, NULL) == DX_PROVED;
    return !dxi_forgive(graph->ctx, DX_ERR_DOMAIN) && is_proved;
}

/* A later requirement often implies earlier ones, so it goes first, and then theirs need not stay. */
static const char *find_lost(dxi_roles *roles, dx_graph *rebuilt, dxi_arena *arena, bool *has_protected)
{
    dx_graph *old = (dx_graph *)roles->graph;
    const dxi_map stated = requirements_of(rebuilt, arena);
    const dx_expr *lost = NULL;
    if (dx_facts_push(rebuilt->facts) != DX_OK)
        return NULL;
    for (size_t i = old->premises.count; i-- && dxi_ok(old->ctx);) {
        const dxi_premise *premise = &old->premises.items[i];
        if (!is_on_inputs(old, premise) || follows(rebuilt, &stated, premise->condition))
            continue;
        lost = premise->condition;
        /* What a node asks may be defined only where an earlier one's requirement holds, and so imply it. */
        if (dxi_protect(roles, premise->node)) {
            *has_protected = true;
            if (!(lost->flags & DXI_PARTIAL))
                dx_facts_assume(rebuilt->facts, lost);
        }
    }
    dx_facts_pop(rebuilt->facts);
    return lost ? dxi_format(&old->ctx->arena, "it is not shown to require %s", dx_print(old->ctx, lost))
                : NULL;
}

static const char *find_added(dx_graph *old, dx_graph *rebuilt, dxi_arena *arena)
{
    const dxi_map stated = requirements_of(old, arena);
    for (size_t i = 0; i < rebuilt->premises.count && dxi_ok(old->ctx); i++) {
        const dxi_premise *premise = &rebuilt->premises.items[i];
        if (is_on_inputs(rebuilt, premise) && !follows(old, &stated, premise->condition))
            return dxi_format(&old->ctx->arena, "it requires %s, which the model is not shown to",
                              dx_print(old->ctx, premise->condition));
    }
    return NULL;
}

/* Outputs. Each graph has its own symbols for the sizes that only a run tells, so those are paired first. */

typedef struct comparer {
    dx_graph *old;
    dxi_map old_formula_of; /* From a fresh symbol of the new graph. */
} comparer;

static const dx_expr *pair_symbols(void *state, const dx_expr *old, const dx_expr *rebuilt, bool is_size)
{
    (void)is_size;
    comparer *c = state;
    if (rebuilt->kind == DX_SYMBOL && rebuilt->flags & DXI_GENERATED && old->flags & DXI_GENERATED &&
        !dxi_map_get(&c->old_formula_of, rebuilt))
        dxi_map_put(&c->old_formula_of, rebuilt, old);
    return old;
}

/* Equal nodes that were merged gave the same size two symbols. */
static const dx_expr *equate_symbols(void *old, const dx_expr *first, const dx_expr *second, bool is_size)
{
    (void)is_size;
    dx_graph *graph = old;
    if (first->flags & second->flags & DXI_GENERATED)
        dxi_assume_premise(graph, (dxi_premise){DXI_GIVEN, dx_eq(graph->ctx, first, second)});
    return first;
}

static void pair_values(comparer *c, const dxi_draft_body *draft)
{
    for (const dxi_draft_node *node = draft->first; node; node = node->next) {
        for (size_t i = 0; node->is_copy && i < node->output_count; i++) {
            const dx_type *old = node->original->outputs[i].type, *rebuilt = node->outputs[i].built->type;
            if (rebuilt->generated)
                dxi_merge_types(c->old->ctx, old, rebuilt, pair_symbols, c);
            for (size_t k = 0; old->generated && k < node->twins.count; k++)
                dxi_merge_types(c->old->ctx, old, node->twins.items[k]->outputs[i].type, equate_symbols,
                                c->old);
        }
    }
}

/* Returns the formula in the old graph's symbols, or NULL if one has no counterpart. */
static const dx_expr *translated(const comparer *c, const dx_expr *formula)
{
    dx_ctx *ctx = c->old->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count && formula; i++) {
        const dx_expr *old = dxi_map_get(&c->old_formula_of, symbols.items[i]);
        if (!dxi_concerns_users(c->old, symbols.items[i]))
            formula = old ? dx_substitute(ctx, formula, &symbols.items[i], &old, 1) : NULL;
        dxi_forgive(ctx, DX_ERR_DOMAIN);
    }
    return formula;
}

static bool is_same_size(comparer *c, const dx_expr *old, const dx_expr *rebuilt)
{
    dx_ctx *ctx = c->old->ctx;
    if (old == rebuilt || !old)
        return true;
    const dx_expr *same = rebuilt ? translated(c, rebuilt) : NULL;
    const dx_verdict verdict = same ? dx_facts_prove(c->old->facts, dx_eq(ctx, old, same), NULL) : DX_UNKNOWN;
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    /* Where the old graph knows a size only at run time, the nodes that decide it are the same. */
    return verdict == DX_PROVED ||
           (old->flags & DXI_GENERATED && (!same || !(same->flags & DXI_GENERATED) || verdict == DX_UNKNOWN));
}

static bool is_same_type(comparer *c, const dx_type *old, const dx_type *rebuilt);

static bool is_same_in_each_case(comparer *c, const dx_type *old, const dx_type *rebuilt)
{
    const dx_expr *condition = old->condition ? old->condition : translated(c, rebuilt->condition);
    const bool both_split = old->condition && rebuilt->condition &&
                            (old->condition->flags & DXI_GENERATED || old->condition == rebuilt->condition);
    bool is_same = condition != NULL;
    for (size_t side = 0; side < 2 && is_same; side++) {
        const dxi_scope scope = dxi_open_scope(c->old);
        if (dxi_assume_premise(
                c->old, (dxi_premise){DXI_GIVEN, side ? dx_not(c->old->ctx, condition) : condition}) == DX_OK)
            is_same = is_same_type(c, old->condition ? old->cases[side] : old,
                                   both_split || !old->condition ? rebuilt->cases[side] : rebuilt);
        dxi_close_scope(c->old, &scope);
    }
    return is_same;
}

static bool is_same_type(comparer *c, const dx_type *old, const dx_type *rebuilt)
{
    if (old == rebuilt || old->kind == DX_TYPE_UNKNOWN)
        return true;
    if (old->kind != rebuilt->kind || (old->dtype && old->dtype != rebuilt->dtype))
        return false;
    if (old->element)
        return is_same_size(c, old->length, rebuilt->length) &&
               is_same_type(c, old->element, rebuilt->element);
    if (!old->condition && !old->dims.items)
        return true;
    if (old->condition || rebuilt->condition)
        return is_same_in_each_case(c, old, rebuilt);
    if (!rebuilt->dims.items || old->dims.count != rebuilt->dims.count)
        return false;
    for (size_t axis = 0; axis < old->dims.count; axis++)
        if (!is_same_size(c, old->dims.items[axis], rebuilt->dims.items[axis]))
            return false;
    for (size_t i = 0; i < old->contents.count && i < rebuilt->contents.count; i++)
        if (!is_same_size(c, old->contents.items[i], rebuilt->contents.items[i]))
            return false;
    return true;
}

static const char *describe_change(dx_ctx *ctx, const dx_value *was, const dx_value *is)
{
    const char *old = dx_type_print(ctx, was->type), *rebuilt = dx_type_print(ctx, is->type);
    if (!old || !rebuilt)
        return NULL;
    if (strcmp(old, rebuilt) == 0)
        return dxi_format(&ctx->arena, "its output `%s` is not shown to be the same %s", was->name, old);
    return dxi_format(&ctx->arena, "its output `%s` is %s, which is not shown to equal %s", was->name,
                      rebuilt, old);
}

static const char *find_changed_output(dx_graph *old, const dxi_draft_body *draft, dx_graph *rebuilt,
                                       dxi_arena *arena)
{
    dx_ctx *ctx = old->ctx;
    comparer c = {old, {.arena = arena}};
    pair_values(&c, draft);
    for (size_t i = 0; i < old->top.outputs.count && dxi_ok(ctx); i++) {
        const dx_value *was = old->top.outputs.items[i], *is = rebuilt->top.outputs.items[i];
        if (!is_same_type(&c, was->type, is->type))
            return describe_change(ctx, was, is);
    }
    return NULL;
}

static const char *find_error(const dx_graph *rebuilt)
{
    const dx_diagnostic *error = dxi_first_error(rebuilt->diagnostics.items, rebuilt->diagnostics.count);
    if (error)
        return dxi_format(&rebuilt->ctx->arena, "its node `%s` has an error: %s",
                          error->node ? dxi_node_label(error->node) : "", error->message);
    return NULL;
}

const char *dxi_find_mismatch(dxi_roles *roles, const dxi_draft_body *draft, dx_graph *rebuilt,
                              bool *has_protected)
{
    dx_graph *old = (dx_graph *)roles->graph;
    dxi_arena scratch = {.ctx = old->ctx};
    *has_protected = false;
    const char *mismatch = find_error(rebuilt);
    if (!mismatch)
        mismatch = find_lost(roles, rebuilt, &scratch, has_protected);
    if (!mismatch)
        mismatch = find_added(old, rebuilt, &scratch);
    if (!mismatch) {
        const dxi_scope scope = dxi_open_scope(old);
        mismatch = find_changed_output(old, draft, rebuilt, &scratch);
        dxi_close_scope(old, &scope);
    }
    dxi_arena_free(&scratch);
    return mismatch;
}

/* A graph's inputs, and the symbols that stand for their elements. */
#include "infer/graph/inputs.h"

#include "dimexpr/symbols.h"
#include "infer/graph/caveats.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"

/* Names. */

static const dx_expr *name_element(dx_ctx *ctx, const char *input, size_t index, size_t count)
{
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    dxi_buffer name = {.arena = &ctx->scratch};
    dxi_append(&name, input);
    const dx_expr *holder = dxi_find_symbol(ctx, input);
    bool needs_index = true;
    for (bool is_free = count == 1 && (!holder || dxi_is_input_value(holder)); !is_free && dxi_ok(ctx);) {
        if (needs_index)
            dxi_append_format(&name, "[%zu]", index);
        else
            dxi_append(&name, "_");
        needs_index = false;
        holder = dxi_find_symbol(ctx, dxi_buffer_text(&name));
        is_free = !holder || dxi_is_input_value(holder);
    }
    const dx_expr *symbol = dx_signed_symbol(ctx, dxi_buffer_text(&name));
    dxi_arena_rewind(&ctx->scratch, mark);
    return symbol;
}

const dx_type *dx_type_with_named_contents(dx_ctx *ctx, const dx_type *type, const char *name)
{
    size_t count = 0;
    if (!dxi_accept(ctx, type && name))
        return NULL;
    if (!*name || type->contents.items || !dxi_dtype_is(type->dtype, DXI_CLASS_INT | DXI_CLASS_BOOL) ||
        !dxi_count_if_trackable(ctx, type->dims, &count) || count == 0 || count > DXI_MOST_UNKNOWN_SIZES)
        return type;
    const dx_expr *elements[DXI_MOST_UNKNOWN_SIZES];
    for (size_t i = 0; i < count; i++)
        elements[i] = name_element(ctx, name, i, count);
    return dx_type_with_contents(ctx, type, elements, count);
}

/* Inputs. */

typedef struct new_input {
    dx_graph *graph;
    dxi_extremes range; /* Of its dtype. */
} new_input;

static void assume_bound(dx_graph *graph, const dx_expr *bound)
{
    if (dxi_assume_premise(graph, (dxi_premise){DXI_GIVEN, bound}) == DX_ERR_CONTRADICTION)
        dx_facts_fail_with_conflict(graph->facts);
}

static const dx_expr *note_symbols(void *state, const dx_expr *formula, bool is_size)
{
    const new_input *input = state;
    dx_graph *graph = input->graph;
    dx_ctx *ctx = graph->ctx;
    dxi_collect_symbols(ctx, formula, &graph->input_symbols);
    if (!dxi_is_input_value(formula))
        return formula;
    const dxi_extremes range = is_size ? (dxi_extremes){dx_integer(ctx, 0)} : input->range;
    if (range.min)
        assume_bound(graph, dx_ge(ctx, formula, range.min));
    if (range.max)
        assume_bound(graph, dx_le(ctx, formula, range.max));
    return formula;
}

static const dx_expr *keep_if_number(void *state, const dx_expr *formula, bool is_size)
{
    (void)state;
    (void)is_size;
    return formula->flags & DXI_SYMBOLIC ? NULL : formula;
}

static const dx_type *with_ragged_items(dx_ctx *ctx, const dx_type *type)
{
    if (!type || !type->element)
        return type;
    dx_type draft = *type;
    draft.element = type->kind == DX_TYPE_OPTIONAL
                        ? with_ragged_items(ctx, type->element)
                        : dxi_map_type_formulas(ctx, type->element, keep_if_number, NULL);
    return dxi_intern_type(ctx, &draft);
}

struct dxi_overrides {
    const dx_type *const *types;
    size_t count;
};

void dxi_override_input_types(dx_graph *graph, const dx_type *const *types, size_t count)
{
    const struct dxi_overrides overrides = {
        (const dx_type *const *)dxi_copy(&graph->lists, (const void *)types, count, sizeof(const dx_type *)),
        count};
    if (overrides.types)
        graph->overrides = dxi_copy(&graph->lists, &overrides, 1, sizeof overrides);
}

const dx_value *dx_graph_add_input(dx_graph *graph, const char *name, const dx_type *type)
{
    if (graph && graph->overrides && graph->top.inputs.count < graph->overrides->count)
        type = graph->overrides->types[graph->top.inputs.count];
    if (graph && graph->distrusts & DXI_DISTRUST_ITEM_SIZES)
        type = with_ragged_items(graph->ctx, type);
    dx_value *value = dxi_at_top_level(graph) ? dxi_new_source(graph, name, type) : NULL;
    if (!value)
        return NULL;
    value->is_input = value->is_data = true;
    new_input input = {graph,
                       type->contents.items ? dxi_useful_bounds(graph->ctx, type->dtype) : (dxi_extremes){0}};
    dxi_map_type_formulas(graph->ctx, value->type, note_symbols, &input);
    return DXI_PUSH(&graph->lists, graph->top.inputs, value) && dxi_ok(graph->ctx) ? value : NULL;
}

static bool may_be_given(const dx_graph *graph, const dx_type *type)
{
    for (size_t i = 0; i < type->contents.count; i++)
        if (dxi_map_get(&graph->named_symbols, type->contents.items[i]))
            return true;
    for (size_t axis = 0; axis < type->dims.count; axis++)
        if (dx_expr_kind(type->dims.items[axis]) != DX_INTEGER)
            return true;
    return false;
}

const dx_value *dx_graph_add_input_with_default(dx_graph *graph, const char *name, const dx_type *given,
                                                const dx_type *fallback)
{
    if (!dxi_at_top_level(graph) || !dxi_accept(graph->ctx, given && fallback))
        return NULL;
    if (graph->distrusts & DXI_DISTRUST_DEFAULTS || may_be_given(graph, given)) {
        dx_value *input = (dx_value *)dx_graph_add_input(graph, name, given);
        if (input)
            input->has_default = true;
        return input;
    }
    const dx_value *value = dx_graph_add_constant(graph, name, fallback);
    /* Of a weight, inference reads only the shape, which the input declares as well. */
    if (value && (fallback->contents.items || fallback->extremes.min || !given->dims.items)) {
        graph->is_conditional = true;
        dxi_add_caveat(graph, (dx_caveat){DX_CAVEAT_TRUSTED,
                                          .reason = dxi_graph_format(
                                              graph, "the input `%s` keeps its default", value->name)});
    }
    return dxi_ok(graph->ctx) ? value : NULL;
}

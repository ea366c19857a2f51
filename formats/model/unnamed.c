/* Names for the sizes of inputs that have none. */
#include "formats/model/model.h"

#include "dimexpr/buffer.h"
#include "dimexpr/symbols.h"

bool dxi_claim_symbol(void *taken, const char *name)
{
    const dx_expr *symbol = dx_symbol(((dxi_map *)taken)->arena->ctx, name);
    return symbol && dxi_map_add(taken, symbol);
}

void dxi_collect_symbols_of_type(dx_ctx *ctx, const dx_type *type, dxi_map *taken)
{
    for (; type; type = dx_type_element(type)) {
        const dx_exprs dims = dx_type_dims(type);
        for (size_t axis = 0; axis < dims.count; axis++)
            if (dims.items[axis])
                dxi_collect_symbols(ctx, dims.items[axis], taken);
    }
}

static bool has_unnamed_size(const dx_type *type)
{
    const dx_exprs dims = dx_type_dims(type);
    for (size_t axis = 0; axis < dims.count; axis++)
        if (!dims.items[axis])
            return true;
    return false;
}

static const dx_type *with_named_sizes(dx_ctx *ctx, const dx_type *type, const char *input, dxi_map *taken)
{
    const dx_exprs dims = dx_type_dims(type);
    dx_shape shape = {.rank = dims.count};
    for (size_t axis = 0; axis < dims.count; axis++)
        shape.dims[axis] = dims.items[axis]
                               ? dims.items[axis]
                               : dxi_name_unnamed_size(ctx, input, axis, dxi_claim_symbol, taken);
    return dx_tensor_type(ctx, dx_type_dtype(type), &shape);
}

dx_status dx_name_unknown_sizes(dx_ctx *ctx, const char *const *names, const dx_type **types, size_t count)
{
    if (!dxi_accept(ctx, (names && types) || !count))
        return dx_ctx_status(ctx);
    dxi_arena scratch = {.ctx = ctx};
    dxi_map taken = {.arena = &scratch};
    for (size_t i = 0; i < count; i++)
        dxi_collect_symbols_of_type(ctx, types[i], &taken);
    for (size_t i = 0; i < count; i++)
        if (names[i] && has_unnamed_size(types[i]))
            types[i] = with_named_sizes(ctx, types[i], names[i], &taken);
    dxi_arena_free(&scratch);
    return dx_ctx_status(ctx);
}

void dxi_name_replaced_sizes(const dx_model *model)
{
    if (!model->replacements.count)
        return;
    dxi_arena scratch = {.ctx = model->ctx};
    DXI_LIST(const char *) names = {0};
    DXI_LIST(const dx_type *) types = {0};
    const dx_type *declared = NULL;
    const char *name = NULL;
    for (size_t i = 0; dxi_ok(model->ctx) && (name = model->format->input(model->state, i, &declared)); i++) {
        const dx_type *replacement = i < model->replacements.count ? model->replacements.items[i] : NULL;
        (void)DXI_PUSH(&scratch, names, has_unnamed_size(replacement) ? name : NULL);
        (void)DXI_PUSH(&scratch, types, replacement ? replacement : declared);
    }
    dx_name_unknown_sizes(model->ctx, names.items, types.items, types.count);
    for (size_t i = 0; i < names.count && dxi_ok(model->ctx); i++)
        if (names.items[i])
            model->format->set_input(model->state, i, types.items[i]);
    dxi_arena_free(&scratch);
}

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

static const dx_type *replacement_of(const dx_model *model, size_t index)
{
    return index < model->replacements.count ? model->replacements.items[index] : NULL;
}

static void collect_taken_names(const dx_model *model, dxi_map *taken)
{
    const dx_type *declared = NULL;
    for (size_t i = 0; model->format->input(model->state, i, &declared); i++)
        dxi_collect_symbols_of_type(model->ctx,
                                    replacement_of(model, i) ? replacement_of(model, i) : declared, taken);
}

static bool has_unnamed_size(const dx_type *type)
{
    const dx_exprs dims = dx_type_dims(type);
    for (size_t axis = 0; axis < dims.count; axis++)
        if (!dims.items[axis])
            return true;
    return false;
}

static void name_sizes_of(const dx_model *model, size_t index, dxi_map *taken)
{
    const dx_type *type = replacement_of(model, index);
    const char *input = model->format->input(model->state, index, NULL);
    const dx_exprs dims = dx_type_dims(type);
    dx_shape shape = {.rank = dims.count};
    for (size_t axis = 0; axis < dims.count; axis++)
        shape.dims[axis] = dims.items[axis]
                               ? dims.items[axis]
                               : dxi_name_unnamed_size(model->ctx, input, axis, dxi_claim_symbol, taken);
    type = dx_tensor_type(model->ctx, dx_type_dtype(type), &shape);
    if (type)
        model->format->set_input(model->state, index, type);
}

void dxi_name_replaced_sizes(const dx_model *model)
{
    size_t first = 0;
    while (first < model->replacements.count && !has_unnamed_size(replacement_of(model, first)))
        first++;
    if (first == model->replacements.count)
        return;
    dxi_arena scratch = {.ctx = model->ctx};
    dxi_map taken = {.arena = &scratch};
    collect_taken_names(model, &taken);
    for (size_t i = first; i < model->replacements.count; i++)
        if (has_unnamed_size(replacement_of(model, i)))
            name_sizes_of(model, i, &taken);
    dxi_arena_free(&scratch);
}

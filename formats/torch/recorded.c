#include "formats/torch/recorded.h"

#include <dimexpr/simplify.h>

#include <string.h>

dx_dtype dxi_torch_dtype(const json_t *scalar_type)
{
    static const dx_dtype dtypes[] = {
        [1] = DX_UINT8,           [2] = DX_INT8,          [3] = DX_INT16,       [4] = DX_INT32,
        [5] = DX_INT64,           [6] = DX_FLOAT16,       [7] = DX_FLOAT32,     [8] = DX_FLOAT64,
        [10] = DX_COMPLEX64,      [11] = DX_COMPLEX128,   [12] = DX_BOOL,       [13] = DX_BFLOAT16,
        [28] = DX_UINT16,         [29] = DX_FLOAT8E4M3FN, [30] = DX_FLOAT8E5M2, [31] = DX_FLOAT8E4M3FNUZ,
        [32] = DX_FLOAT8E5M2FNUZ, [33] = DX_FLOAT8E8M0,   [34] = DX_UINT32,     [35] = DX_UINT64};
    const size_t number = (size_t)json_integer_value(scalar_type);
    return number < DX_COUNT(dtypes) ? dtypes[number] : DX_DTYPE_UNKNOWN;
}

dx_dtype dxi_recorded_dtype(const dxi_torch_value *value)
{
    static const dx_dtype of_kind[] = {[DXI_TORCH_SYM_INT] = DX_INT64,
                                       [DXI_TORCH_SYM_FLOAT] = DX_FLOAT64,
                                       [DXI_TORCH_SYM_BOOL] = DX_BOOL,
                                       [DXI_TORCH_OBJECT] = DX_DTYPE_UNKNOWN};
    return value->kind == DXI_TORCH_TENSOR ? dxi_torch_dtype(json_object_get(value->recorded, "dtype"))
                                           : of_kind[value->kind];
}

/* PyTorch calls those u0 and so on, as dimexpr does its own, so they must not even be parsed. */
static bool has_unbacked_symbol(const char *text)
{
    for (const char *at = text; (at = strchr(at, 'u')); at++)
        if (at[1] >= '0' && at[1] <= '9')
            return true;
    return false;
}

const dx_expr *dxi_torch_formula(dx_ctx *ctx, const char *text)
{
    if (!text || has_unbacked_symbol(text) || dx_ctx_status(ctx) != DX_OK)
        return NULL;
    const dx_expr *formula = dx_simplify(ctx, dx_parse(ctx, text));
    if (dx_ctx_status(ctx) != DX_ERR_NOMEM)
        dx_ctx_clear(ctx);
    return dx_expr_is_condition(formula) ? NULL : formula;
}

const dx_expr *dxi_in_built_sizes(const dxi_torch_program *program, const dx_expr *formula)
{
    const dx_exprs symbols = formula ? dx_expr_symbols(program->ctx, formula) : (dx_exprs){0};
    size_t found = 0;
    for (size_t i = 0; i < symbols.count; i++)
        for (size_t k = 0; k < program->symbol_count; k++)
            found += symbols.items[i] == program->symbols[k];
    if (!formula || found < symbols.count)
        return NULL;
    const dx_expr *size =
        dx_substitute(program->ctx, formula, program->symbols, program->sizes, program->symbol_count);
    if (dx_ctx_status(program->ctx) == DX_ERR_DOMAIN) /* It divides by a size that is now 0. */
        dx_ctx_clear(program->ctx);
    return size;
}

static const dx_expr *size_of(dx_ctx *ctx, const json_t *sym_int, const dxi_torch_program *replaced)
{
    const json_t *number = json_object_get(sym_int, "as_int");
    if (number)
        return json_is_integer(number) && json_integer_value(number) >= 0
                   ? dx_integer(ctx, json_integer_value(number))
                   : NULL;
    const json_t *text = json_object_get(json_object_get(sym_int, "as_expr"), "expr_str");
    const dx_expr *size = dxi_torch_formula(ctx, json_string_value(text));
    size = replaced ? dxi_in_built_sizes(replaced, size) : size;
    int64_t constant = -1;
    const bool is_size =
        size && (dx_expr_symbols(ctx, size).count || (dx_expr_int64(size, &constant) && constant >= 0));
    return is_size ? size : NULL;
}

const dx_type *dxi_recorded_type(dx_ctx *ctx, const dxi_torch_value *value, const dxi_torch_program *replaced)
{
    const json_t *sizes = json_object_get(value->recorded, "sizes");
    if (value->kind == DXI_TORCH_OBJECT)
        return dx_unknown_type(ctx);
    if (value->kind == DXI_TORCH_TENSOR && !json_is_array(sizes))
        return dx_tensor_type(ctx, dxi_recorded_dtype(value), NULL);
    const dx_expr *dims[DX_MAX_RANK];
    const size_t rank = value->kind == DXI_TORCH_TENSOR ? json_array_size(sizes) : 0;
    if (rank > dx_ctx_limit(ctx, DX_LIMIT_RANK)) {
        dx_ctx_fail(ctx, DX_ERR_LIMIT, "the rank of %s is past the rank limit",
                    dxi_quoted_name(ctx, value->name));
        return NULL;
    }
    for (size_t axis = 0; axis < rank; axis++)
        dims[axis] = size_of(ctx, json_array_get(sizes, axis), replaced);
    return dx_partial_tensor_type(ctx, dxi_recorded_dtype(value), (dx_exprs){dims, rank});
}

const dx_type *dxi_torch_input_type(dx_ctx *ctx, const dxi_torch_value *value)
{
    const dx_type *type = dxi_recorded_type(ctx, value, NULL);
    const dx_exprs dims = dx_type_dims(type);
    for (size_t axis = 0; axis < dims.count; axis++)
        if (!dims.items[axis])
            return NULL;
    const dx_expr *element = value->kind == DXI_TORCH_SYM_INT ? size_of(ctx, value->recorded, NULL) : NULL;
    if (element)
        return dx_type_with_contents(ctx, type, &element, 1);
    return dims.items || value->kind == DXI_TORCH_OBJECT ? type : NULL;
}

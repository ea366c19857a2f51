/* What each reduction means, in terms of the folds. */
#include "kernels/plan.h"

#include <string.h>

typedef struct meaning {
    const char *op;
    dxi_fold real_fold, integer_fold;
    dxi_divisor divisor; /* An operator that divides needs a float result. */
    bool root, gives_mean;
    bool least; /* On integers it is the maximum of the inverted bits. */
} meaning;

static const meaning meanings[] = {
    {"variance", DXI_MOMENTS, .divisor = DXI_BY_COUNT},
    {"var", DXI_MOMENTS, .divisor = DXI_BY_CORRECTED_COUNT},
    {"std", DXI_MOMENTS, .divisor = DXI_BY_CORRECTED_COUNT, .root = true},
    {"var_mean", DXI_MOMENTS, .divisor = DXI_BY_CORRECTED_COUNT, .gives_mean = true},
    {"mean", DXI_SUM, .divisor = DXI_BY_COUNT},
    {"sum", DXI_SUM, DXI_INTEGER_SUM},
    {"prod", DXI_PRODUCT, DXI_INTEGER_PRODUCT},
    {"max", DXI_MAXIMUM, DXI_INTEGER_MAXIMUM},
    {"min", DXI_MINIMUM, DXI_INTEGER_MAXIMUM, .least = true},
    {"any", DXI_MAXIMUM, DXI_INTEGER_MAXIMUM},
    {"all", DXI_MINIMUM, DXI_INTEGER_MAXIMUM, .least = true},
};

static const meaning *meaning_of(const char *op)
{
    for (size_t i = 0; i < DX_COUNT(meanings); i++) {
        if (strcmp(meanings[i].op, op) == 0)
            return &meanings[i];
    }
    return NULL;
}

size_t dxi_result_count(const char *op)
{
    const meaning *found = meaning_of(op);
    return found && found->gives_mean ? 2 : 1;
}

static bool cast_changes_words(dx_dtype from, dx_dtype to)
{
    if (dxi_is_real(from) != dxi_is_real(to))
        return true;
    if (dxi_is_real(to))
        return from != to && dxi_bytes_of(from) >= dxi_bytes_of(to);
    return from != to && from != DX_BOOL && dxi_bytes_of(to) < (int)sizeof(dxi_word);
}

static dxi_recipe make_recipe(const meaning *op, dx_dtype from, dx_dtype to)
{
    dxi_recipe recipe = {.fold = dxi_is_real(to) ? op->real_fold : op->integer_fold,
                         .from = from,
                         .to = to,
                         .from_bytes = dxi_bytes_of(from),
                         .casts = cast_changes_words(from, to),
                         .root = op->root};
    /* Booleans add as `or` and multiply as `and`. */
    const bool least = op->least || recipe.fold == DXI_INTEGER_PRODUCT;
    if (to == DX_BOOL)
        recipe.fold = DXI_INTEGER_MAXIMUM;
    if (recipe.fold != DXI_INTEGER_MAXIMUM)
        return recipe;
    /* Inverting the sign bit orders unsigned words as signed ones, and makes the identity 0. */
    const uint64_t sign = to == DX_UINT64 || to == DX_BOOL ? (uint64_t)INT64_MIN : 0;
    const uint64_t value_bits = to == DX_BOOL ? 1 : UINT64_MAX;
    recipe.flip = sign ^ (least ? value_bits : 0);
    return recipe;
}

/* The shape rule has checked the axes, and that they have only one of their two names. */
static uint64_t read_axes(const dx_node *node, int64_t rank)
{
    const dx_ints axis = dx_node_ints(node, "axis"), axes = axis.count ? axis : dx_node_ints(node, "axes");
    uint64_t mask = axes.count && rank ? 0 : UINT64_MAX;
    for (size_t i = 0; rank && i < axes.count; i++)
        mask |= (uint64_t)1 << (axes.items[i] < 0 ? axes.items[i] + rank : axes.items[i]);
    return mask;
}

static const char *name_of(dx_dtype dtype)
{
    return dx_dtype_name(dtype) ? dx_dtype_name(dtype) : "an unknown dtype";
}

/* Returns DX_DTYPE_UNKNOWN for a dtype that is not complex. */
static dx_dtype half_of(dx_dtype dtype)
{
    return dtype == DX_COMPLEX64 ? DX_FLOAT32 : dtype == DX_COMPLEX128 ? DX_FLOAT64 : DX_DTYPE_UNKNOWN;
}

dxi_reduction dxi_read_reduction(dx_ctx *ctx, const dx_node *node)
{
    const meaning *op = meaning_of(dx_node_op(node));
    if (!op) {
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no kernel for %s", dx_node_op(node));
        return (dxi_reduction){0};
    }
    const dx_type *input = dx_value_type(dx_node_input(node, 0));
    const dx_dtype given = dx_type_dtype(input);
    const dx_dtype wanted = dx_type_dtype(dx_value_type(dx_node_output(node, 0)));
    const bool is_complex = op->real_fold == DXI_SUM && half_of(given);
    const dx_dtype from = is_complex ? half_of(given) : given, to = is_complex ? half_of(wanted) : wanted;
    if (!dxi_bytes_of(from) || !dxi_bytes_of(to) || (op->divisor != DXI_BY_ONE && !dxi_is_real(to))) {
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no kernel for %s from %s to %s", op->op, name_of(given),
                    name_of(wanted));
        return (dxi_reduction){0};
    }
    return (dxi_reduction){.axes = read_axes(node, (int64_t)dx_type_dims(input).count),
                           .recipe = make_recipe(op, from, to),
                           .divisor = op->divisor,
                           .correction =
                               dx_node_float(node, "correction", dx_node_float(node, "unbiased", 0) != 0),
                           .is_complex = is_complex,
                           .gives_mean = op->gives_mean && dx_node_output_count(node) > 1};
}

dxi_recipe dxi_recipe_for(const dxi_reduction *reduction, int64_t count)
{
    dxi_recipe recipe = reduction->recipe;
    recipe.count = (double)count;
    recipe.inverse_count = count ? 1 / (double)count : 0;
    recipe.divisor = reduction->divisor == DXI_BY_ONE ? 1 : (double)count;
    if (reduction->divisor == DXI_BY_CORRECTED_COUNT && count > 0)
        recipe.divisor -= reduction->correction;
    if (recipe.divisor < 0)
        recipe.divisor = 0;
    /* A narrower variance has digits to spare. A mean does not: that of equal numbers should be exact. */
    if (recipe.divisor == 1 || (recipe.divisor > 1 && recipe.fold == DXI_MOMENTS && recipe.to != DX_FLOAT64))
        recipe.inverse_divisor = 1 / recipe.divisor;
    return recipe;
}

#include "formats/torch/promotion.h"

#include <string.h>

typedef enum dtype_kind { NONE, BOOLEAN, INTEGER, FLOATING, COMPLEX } dtype_kind;

static dtype_kind kind_of(dx_dtype dtype)
{
    if (!dtype || dtype == DX_BOOL)
        return dtype ? BOOLEAN : NONE;
    return dxi_is_integer_dtype(dtype) ? INTEGER : dxi_is_complex_dtype(dtype) ? COMPLEX : FLOATING;
}

dx_dtype dxi_floating_dtype(dx_dtype dtype)
{
    return dtype && kind_of(dtype) < FLOATING ? DX_FLOAT32 : dtype;
}

dx_dtype dxi_real_dtype(dx_dtype dtype)
{
    return dtype == DX_COMPLEX64 ? DX_FLOAT32 : dtype == DX_COMPLEX128 ? DX_FLOAT64 : dtype;
}

/* That of float16 is complex32, which dimexpr lacks. */
dx_dtype dxi_complex_dtype(dx_dtype dtype)
{
    dtype = dxi_real_dtype(dtype);
    if (dtype == DX_FLOAT32 || dtype == DX_BFLOAT16)
        return DX_COMPLEX64;
    return dtype == DX_FLOAT64 ? DX_COMPLEX128 : DX_DTYPE_UNKNOWN;
}

dx_dtype dxi_promote_dtypes(dx_dtype a, dx_dtype b)
{
    if (a == b || !a || !b)
        return a == b ? a : DX_DTYPE_UNKNOWN;
    if (kind_of(a) == COMPLEX || kind_of(b) == COMPLEX)
        return dxi_complex_dtype(dxi_promote_dtypes(dxi_real_dtype(a), dxi_real_dtype(b)));
    if (kind_of(a) != kind_of(b))
        return kind_of(a) > kind_of(b) ? a : b;
    if (dx_dtype_bits(a) != dx_dtype_bits(b))
        return dx_dtype_bits(a) > dx_dtype_bits(b) ? a : b;
    return kind_of(a) == INTEGER ? DX_INT16 : DX_FLOAT32; /* int8 with uint8, or float16 with bfloat16. */
}

/* Either is NONE if there is no operand of its rank. */
static dx_dtype outrank(dx_dtype higher, dx_dtype lower)
{
    if (kind_of(higher) >= kind_of(lower))
        return higher;
    return kind_of(higher) == FLOATING ? dxi_complex_dtype(higher) : lower;
}

enum { WITH_AXES, WITHOUT_AXES, NUMBER, RANKS };

/* Returns false if the item's dtype or rank is unknown. */
static bool promote_item(dxi_lowering *l, const dxi_torch_item *item, dx_dtype *by_rank)
{
    const dx_type *type =
        item->value ? dx_value_type(dx_node_input(dx_site_node(l->site), item->input)) : NULL;
    dx_dtype dtype = type ? dx_type_dtype(type) : item->dtype;
    if (!item->value && !dtype)
        return true;
    const bool is_number = !item->value || item->value->kind != DXI_TORCH_TENSOR;
    if (is_number && kind_of(dtype) >= FLOATING)
        dtype = kind_of(dtype) == COMPLEX ? DX_COMPLEX64 : DX_FLOAT32;
    dx_dtype *so_far = &by_rank[is_number ? NUMBER : dx_type_dims(type).count ? WITH_AXES : WITHOUT_AXES];
    *so_far = *so_far ? dxi_promote_dtypes(*so_far, dtype) : dtype;
    return dtype && (is_number || dx_type_dims(type).items);
}

dx_dtype dxi_result_dtype(dxi_lowering *l, const char *names)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    dx_dtype by_rank[RANKS] = {0};
    for (size_t i = 0; i < node->argument_count; i++) {
        const dxi_torch_argument *argument = &node->arguments[i];
        for (size_t k = 0;
             k < argument->list.count && dxi_has_word(names, argument->name, strlen(argument->name)); k++)
            if (!promote_item(l, &argument->list.items[k], by_rank))
                return DX_DTYPE_UNKNOWN;
    }
    return outrank(by_rank[WITH_AXES], outrank(by_rank[WITHOUT_AXES], by_rank[NUMBER]));
}

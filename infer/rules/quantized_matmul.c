/* Matrix products of quantised operands. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/product.h"

typedef struct product {
    dx_shape a, b, y;
} product;

static product read_product(dx_ctx *ctx, dx_site *site, size_t b)
{
    product read = {.a = dxi_input_of_min_rank(site, 0, 1)};
    read.b = dxi_input_of_min_rank(site, b, 1);
    read.y = dxi_multiply(ctx, site, &read.a, &read.b);
    return read;
}

/* The axis of a matrix along which the product sums, counted from the end. */
typedef enum summed_axis { OF_LEFT_OPERAND = 1, OF_RIGHT_OPERAND = 2 } summed_axis;

/* A scale or a zero point is single, or has the operand's shape with a 1 for the summed axis. That of one
 * matrix may also be a vector. */
static const dx_expr *fits_operand(dx_ctx *ctx, const dx_shape *parameter, const dx_shape *operand,
                                   summed_axis summed)
{
    if (parameter->rank == 1 && operand->rank == 2)
        return dxi_is_one_or(ctx, parameter->dims[0], operand->dims[summed == OF_LEFT_OPERAND ? 0 : 1]);
    if (parameter->rank <= 1 || operand->rank <= 1)
        return dxi_is_single(ctx, parameter);
    dx_shape slices = *operand;
    slices.dims[slices.rank - summed] = DXI_INT(1);
    return dxi_same_shape(ctx, parameter, &slices);
}

static void require_per_column(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const dx_shape *b)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape parameter = dx_input_shape(site, input);
    dx_require(site, fits_operand(ctx, &parameter, b, OF_RIGHT_OPERAND),
               "`%s` must hold one value, or one for each column", name);
}

static void require_per_row(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const dx_shape *a)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape parameter = dx_input_shape(site, input);
    dx_require(site, fits_operand(ctx, &parameter, a, OF_LEFT_OPERAND),
               "`%s` must hold one value, or one for each row", name);
    dxi_require_in_onnxruntime(site, dxi_is_single(ctx, &parameter), "`%s` must hold one value", name);
}

static void infer_integer_matmul(dx_ctx *ctx, dx_site *site)
{
    const product p = read_product(ctx, site, 1);
    require_per_row(ctx, site, 2, "a_zero_point", &p.a);
    require_per_column(ctx, site, 3, "b_zero_point", &p.b);
    dx_set_output(site, 0, &p.y);
}

static void infer_linear_quantized_matmul(dx_ctx *ctx, dx_site *site)
{
    enum { A_SCALE = 1, A_ZERO_POINT, B, B_SCALE, B_ZERO_POINT, Y_SCALE };
    const product p = read_product(ctx, site, B);
    require_per_row(ctx, site, A_SCALE, "a_scale", &p.a);
    require_per_row(ctx, site, A_ZERO_POINT, "a_zero_point", &p.a);
    require_per_column(ctx, site, B_SCALE, "b_scale", &p.b);
    require_per_column(ctx, site, B_ZERO_POINT, "b_zero_point", &p.b);
    dxi_require_per_tensor(site, Y_SCALE, "y");
    dx_set_output(site, 0, &p.y);
}

/* A scale that is not one for each column multiplies the result. */
static void require_result_scale(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const product *p)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape scale = dx_input_shape(site, input);
    const dx_expr *broadcasts = dx_boolean(ctx, true);
    for (size_t back = 1; back <= scale.rank; back++) {
        const dx_expr *target = back <= p->y.rank ? p->y.dims[p->y.rank - back] : DXI_INT(1);
        broadcasts = dx_and(ctx, broadcasts, dxi_is_one_or(ctx, scale.dims[scale.rank - back], target));
    }
    dx_require(site, dx_or(ctx, broadcasts, fits_operand(ctx, &scale, &p->b, OF_RIGHT_OPERAND)),
               "`%s` does not broadcast to the result", name);
}

static void set_biased_result(dx_ctx *ctx, dx_site *site, size_t input, const product *p)
{
    if (dxi_input_has_rank(site, input)) {
        const dx_shape bias = dx_input_shape(site, input);
        dxi_require_equal(site, dxi_volume(ctx, &bias, 0, bias.rank),
                          p->b.rank > 1 ? dxi_last_size(&p->b) : DXI_INT(1),
                          "`bias` must hold one value for each column");
    }
    dx_set_output(site, 0, &p->y);
}

static void infer_dynamic_matmul(dx_ctx *ctx, dx_site *site)
{
    enum { B = 1, B_SCALE, B_ZERO_POINT, BIAS };
    const product p = read_product(ctx, site, B);
    require_result_scale(ctx, site, B_SCALE, "b_scale", &p);
    require_per_column(ctx, site, B_ZERO_POINT, "b_zero_point", &p.b);
    set_biased_result(ctx, site, BIAS, &p);
}

static void infer_integer_to_float_matmul(dx_ctx *ctx, dx_site *site)
{
    enum { B = 1, A_SCALE, B_SCALE, A_ZERO_POINT, B_ZERO_POINT, BIAS };
    const product p = read_product(ctx, site, B);
    require_result_scale(ctx, site, A_SCALE, "a_scale", &p);
    require_result_scale(ctx, site, B_SCALE, "b_scale", &p);
    dxi_require_single(site, A_ZERO_POINT, "a_zero_point");
    require_per_column(ctx, site, B_ZERO_POINT, "b_zero_point", &p.b);
    set_biased_result(ctx, site, BIAS, &p);
}

static void infer_ordered_matmul(dx_ctx *ctx, dx_site *site)
{
    enum { B = 2, BIAS = 5 };
    const product p = read_product(ctx, site, B);
    dxi_require_input_broadcasts(site, BIAS, &p.y);
    dx_set_output(site, 0, &p.y);
}

static void infer_quantized_gemm(dx_ctx *ctx, dx_site *site)
{
    enum { A_SCALE = 1, B = 3, B_SCALE, B_ZERO_POINT, BIAS, Y_SCALE, Y_ZERO_POINT };
    dx_set_output_dtype(site, 0,
                        dx_has_input(site, Y_ZERO_POINT) ? dxi_input_dtype(site, Y_ZERO_POINT) : DX_FLOAT32);
    const dx_shape a = dxi_input_matrix(site, 0, "transA");
    const dx_shape b = dxi_input_matrix(site, B, "transB");
    const dx_shape y = dxi_multiply(ctx, site, &a, &b);
    dxi_require_per_tensor(site, A_SCALE, "a");
    dxi_require_per_channel(ctx, site, B_SCALE, "b_scale", b.dims[1]);
    if (dxi_input_has_rank(site, B_SCALE)) {
        const dx_shape scale = dx_input_shape(site, B_SCALE);
        dxi_require_shape(site, B_ZERO_POINT, "b_zero_point", &scale);
    }
    dxi_require_input_broadcasts(site, BIAS, &y);
    dxi_require_per_tensor(site, Y_SCALE, "y");
    dx_set_output(site, 0, &y);
}

enum { LARGEST_BLOCK = 256 }; /* That some kernels take. */

/* The weight is packed, so attributes give its shape. */
static dx_shape packed_weight(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *rows = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "K"), 1));
    return DXI_SHAPE(rows, DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "N"), 1)));
}

static void set_product_with(dx_ctx *ctx, dx_site *site, const dx_shape *weight)
{
    const dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape y = dxi_multiply(ctx, site, &a, weight);
    dx_set_output(site, 0, &y);
}

/* A table with a row for each of the weight's columns may also be flat. */
static void require_table(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const dx_expr *rows,
                          const dx_expr *columns)
{
    dxi_require_either_shape(site, input, name, &DXI_SHAPE(rows, columns),
                             &DXI_SHAPE(dx_mul(ctx, rows, columns)));
}

/* Each column of the weight is cut into blocks, and each block has a scale and a zero point. */
static void infer_matmul_nbits(dx_ctx *ctx, dx_site *site)
{
    enum { B = 1, SCALES, ZERO_POINTS, GROUPS, BIAS };
    const dx_shape weight = packed_weight(ctx, site);
    const dx_expr *k = weight.dims[0], *n = weight.dims[1];
    dx_attr_required(site, "block_size");
    const int64_t block_size = dxi_attr_block_size(site, 0), bits = dxi_attr_bits(site);
    if (bits == 2 && block_size > LARGEST_BLOCK)
        dx_reject(site, "with 2 bits, `block_size` must be at most 256");
    const dx_expr *block = DXI_INT(block_size), *blocks = dx_ceildiv(ctx, k, block);
    dxi_require_shape(site, B, "B", &DXI_SHAPE(n, blocks, dxi_packed_bytes(ctx, block, bits)));
    require_table(ctx, site, SCALES, "scales", n, blocks);

    const dx_dtype zero_points = dxi_input_dtype(site, ZERO_POINTS);
    const bool has_float_zero_points = zero_points != DX_DTYPE_UNKNOWN && zero_points != DX_UINT8;
    if (zero_points != DX_DTYPE_UNKNOWN)
        require_table(ctx, site, ZERO_POINTS, "zero_points", n,
                      has_float_zero_points ? blocks : dxi_packed_bytes(ctx, blocks, bits));
    dxi_require_either_shape(site, GROUPS, "g_idx", &DXI_SHAPE(k), &DXI_SHAPE(dx_mul(ctx, blocks, block)));
    dxi_require_shape(site, BIAS, "bias", &DXI_SHAPE(n));
    DXI_REFUSE_IN_ONNXRUNTIME(site, bits == 8 && has_float_zero_points,
                              "with 8 bits, `zero_points` must be uint8");
    if (dx_has_input(site, GROUPS))
        DXI_REFUSE_IN_ONNXRUNTIME(
            site, bits == 8 || (bits == 2 && has_float_zero_points) || block_size > LARGEST_BLOCK,
            "`g_idx` is not implemented for these bits, blocks and zero points");
    set_product_with(ctx, site, &weight);
}

static void require_room(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const dx_expr *least)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    dx_require(site, dx_ge(ctx, dxi_volume(ctx, &shape, 0, shape.rank), least),
               "`%s` is too short for `K` and `N`", name);
}

static void infer_matmul_bnb4(dx_ctx *ctx, dx_site *site)
{
    dx_shape weight = packed_weight(ctx, site);
    const dx_expr *codes = dxi_volume(ctx, &weight, 0, 2);
    dx_attr_required(site, "block_size");
    const int64_t block_size = dxi_attr_block_size(site, 0);
    DXI_REFUSE_IN_ONNXRUNTIME(site, block_size > LARGEST_BLOCK, "`block_size` must be at most 256");
    require_room(ctx, site, 1, "B", dxi_packed_bytes(ctx, codes, 4));
    require_room(ctx, site, 2, "absmax", dx_ceildiv(ctx, codes, DXI_INT(block_size)));
    if (!dx_attr_int(site, "transB", 1))
        dxi_transpose_matrices(&weight);
    set_product_with(ctx, site, &weight);
}

static const dxi_op_def rows[] = {
    {"MatMulInteger", 10, "A:int8|uint8, B:int8|uint8, A?, B? -> int32", infer_integer_matmul},
    {"QLinearMatMul", 10,
     "A:int8|uint8|float8, S:float, A, B:int8|uint8|float8, S, B, S, Y:int8|uint8|float8 -> Y",
     infer_linear_quantized_matmul},
    {"com.microsoft.DynamicQuantizeMatMul", 1, "T:float, B:int8|uint8, T, B?, T? -> T", infer_dynamic_matmul},
    {"com.microsoft.MatMulBnb4", 1, "T:float, uint8, T -> T", infer_matmul_bnb4,
     .attributes = "K N block_size quant_type training_mode transB"},
    {"com.microsoft.MatMulIntegerToFloat", 1, "A:int8|uint8, B:int8|uint8, T:float, T, A?, B?, T? -> T",
     infer_integer_to_float_matmul},
    {"com.microsoft.MatMulNBits", 1, "T:float, uint8, T, uint8|float?, int32?, T? -> T", infer_matmul_nbits,
     .attributes = "K N accuracy_level bits block_size weight_prepacked"},
    {"com.microsoft.QGemm", 1,
     "A:int8|uint8, float32, A, B:int8|uint8, float32, B, int32?, float32?, int8|uint8? -> any",
     infer_quantized_gemm, .attributes = "alpha transA transB"},
    {"com.microsoft.QOrderedMatMul", 1,
     "int8, float32, int8, float32, float32, float32?, int8?, float32? -> int8", infer_ordered_matmul,
     .attributes = "order_A order_B order_Y"},
};
DXI_DEFINE_FAMILY(quantized_matmul, rows);

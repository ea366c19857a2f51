/* Matrix products, plain, quantised and fused, and other linear algebra. */
#include "infer/rules/helpers/common.h"

/* Where a variant keeps its operands. 0 stands for one that it lacks. */
typedef struct product_variant {
    size_t b, bias;
    bool bias_per_column; /* Else it broadcasts. */
} product_variant;

static const product_variant unbiased = {.b = 1};
static const product_variant biased = {.b = 1, .bias = 2};
static const product_variant linear_quantized = {.b = 3};
static const product_variant ordered = {.b = 2, .bias = 5};
static const product_variant quantized_gemm = {.b = 3, .bias = 6};
static const product_variant dynamic_quantized = {.b = 1, .bias = 4, .bias_per_column = true};
static const product_variant integer_to_float = {.b = 1, .bias = 6, .bias_per_column = true};

/* Swaps the last two axes. A vector stays as it is. */
static void transpose(dx_shape *shape)
{
    if (shape->rank < 2)
        return;
    const dx_expr *last = shape->dims[shape->rank - 1];
    shape->dims[shape->rank - 1] = shape->dims[shape->rank - 2];
    shape->dims[shape->rank - 2] = last;
}

/* As numpy.matmul: the axes before the last two broadcast, and a vector adds no axis to the result. */
static dx_shape multiply(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b)
{
    if (!dx_site_ok(site))
        return (dx_shape){0};
    const size_t a_rows = a->rank >= 2 ? a->rank - 2 : 0;
    const size_t b_rows = b->rank >= 2 ? b->rank - 2 : 0;
    dxi_require_equal(
        site, a->dims[a->rank - 1], b->dims[b_rows],
        "cannot multiply the matrices: the columns of the first differ from the rows of the second");
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, a, 0, a_rows);
    if (b_rows > 0) {
        dx_shape b_batch = {0};
        dxi_append_axes(ctx, &b_batch, b, 0, b_rows);
        y = dx_require_broadcast(site, &y, &b_batch);
    }
    dxi_append_axes(ctx, &y, a, a_rows, a->rank - 1);
    dxi_append_axes(ctx, &y, b, b_rows + 1, b->rank);
    return y;
}

static void set_product(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b)
{
    const product_variant *variant = dx_site_payload(site);
    const dx_shape y = multiply(ctx, site, a, b);
    if (variant->bias_per_column && dxi_input_has_rank(site, variant->bias)) {
        const dx_shape bias = dx_input_shape(site, variant->bias);
        dxi_require_equal(site, dxi_volume(ctx, &bias, 0, bias.rank), dxi_last_size(b),
                          "`bias` must hold one value for each column");
    } else if (variant->bias) {
        dxi_require_input_broadcasts(site, variant->bias, &y);
    }
    dx_set_output(site, 0, &y);
}

static void infer_matmul(dx_ctx *ctx, dx_site *site)
{
    const product_variant *variant = dx_site_payload(site);
    const dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape b = dxi_input_of_min_rank(site, variant->b, 1);
    set_product(ctx, site, &a, &b);
}

static void set_gemm(dx_ctx *ctx, dx_site *site, dx_shape *a)
{
    const product_variant *variant = dx_site_payload(site);
    dx_shape b = dx_input_of_rank(site, variant->b, 2);
    if (dx_attr_int(site, "transA", 0))
        transpose(a);
    if (dx_attr_int(site, "transB", 0))
        transpose(&b);
    set_product(ctx, site, a, &b);
}

static void infer_gemm(dx_ctx *ctx, dx_site *site)
{
    dx_shape a = dx_input_of_rank(site, 0, 2);
    set_gemm(ctx, site, &a);
}

static void infer_gemm_of_any_rank(dx_ctx *ctx, dx_site *site)
{
    dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    set_gemm(ctx, site, &a);
}

static void infer_quantized_gemm(dx_ctx *ctx, dx_site *site)
{
    enum { Y_ZERO_POINT = 8 };
    dx_set_output_dtype(site, 0,
                        dx_has_input(site, Y_ZERO_POINT) ? dxi_input_dtype(site, Y_ZERO_POINT) : DX_FLOAT32);
    infer_gemm(ctx, site);
}

static void infer_float8_gemm(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_attr_dtype(site, "dtype", DX_FLOAT32));
    infer_gemm(ctx, site);
}

static dx_shape fused_operand(dx_site *site, size_t input, const char *transposes,
                              const char *transposes_batch)
{
    const bool rows_first = dx_attr_int(site, transposes_batch, 0);
    dx_shape shape = dxi_input_of_min_rank(site, input, rows_first ? 3 : 1);
    /* [rows, batch..., columns] to [batch..., rows, columns]. */
    for (size_t axis = 0; rows_first && axis + 2 < shape.rank; axis++) {
        const dx_expr *rows = shape.dims[axis];
        shape.dims[axis] = shape.dims[axis + 1];
        shape.dims[axis + 1] = rows;
    }
    if (dx_attr_int(site, transposes, 0))
        transpose(&shape);
    return shape;
}

static void infer_fused_matmul(dx_ctx *ctx, dx_site *site)
{
    const dx_shape a = fused_operand(site, 0, "transA", "transBatchA");
    const dx_shape b = fused_operand(site, 1, "transB", "transBatchB");
    set_product(ctx, site, &a, &b);
}

/* The weight is packed, so attributes give its shape. */
static dx_shape packed_weight(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *rows = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "K"), 1));
    return DXI_SHAPE(rows, DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "N"), 1)));
}

static void infer_matmul_nbits(dx_ctx *ctx, dx_site *site)
{
    enum { BIAS = 5 };
    const dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape b = packed_weight(ctx, site);
    dxi_require_shape(site, BIAS, "bias", &DXI_SHAPE(b.dims[1]));
    set_product(ctx, site, &a, &b);
}

static void infer_matmul_bnb4(dx_ctx *ctx, dx_site *site)
{
    const dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    dx_shape b = packed_weight(ctx, site);
    if (!dx_attr_int(site, "transB", 1))
        transpose(&b);
    set_product(ctx, site, &a, &b);
}

/* Each of M rows is multiplied by the S matrices that it selects. */
static void infer_grouped_matmul(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 2);
    dx_shape weights = dx_input_of_rank(site, 1, 3);
    const dx_shape selected = dx_input_of_rank(site, 2, 2);
    if (dx_attr_int(site, "transB", 0))
        transpose(&weights);
    const dx_shape y = multiply(ctx, site, &x, &DXI_SHAPE(weights.dims[1], weights.dims[2]));
    const dx_expr *rows = dxi_require_equal(site, y.dims[0], selected.dims[0],
                                            "`group_indices` must have a row for each row of the input");
    dxi_require_shape(site, 3, "bias", &DXI_SHAPE(weights.dims[0], y.dims[1]));
    DXI_SET_OUTPUT(site, 0, rows, selected.dims[1], y.dims[1]);
}

static dx_shape square_matrices(dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    if (x.rank >= 2)
        dxi_require_equal(site, x.dims[x.rank - 2], x.dims[x.rank - 1], "the matrices must be square");
    return x;
}

static void infer_det(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = square_matrices(site);
    dx_shape batch = {0};
    dxi_append_axes(ctx, &batch, &x, 0, x.rank - 2);
    dx_set_output(site, 0, &batch);
}

static void infer_inverse(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape x = square_matrices(site);
    dx_set_output(site, 0, &x);
}

static void infer_pairwise_distance(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape a = dx_input_of_rank(site, 0, 2);
    const dx_shape b = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, a.dims[1], b.dims[1], "the points differ in length");
    DXI_SET_OUTPUT(site, 0, a.dims[0], b.dims[0]);
}

static const dxi_op_def rows[] = {
    {"Det", 11, "T:float -> T", infer_det},
    {"Gemm", 1, "T:number, T, T? -> T", infer_gemm, &biased},
    {"Gemm", 29, "T:number, T, T? -> T", infer_gemm_of_any_rank, &biased},
    {"GroupedMatMul", 29, "T:float, T, index, T? -> T", infer_grouped_matmul},
    {"MatMul", 1, "T:number, T -> T", infer_matmul, &unbiased},
    {"MatMulInteger", 10, "A:int8|uint8, B:int8|uint8, A?, B? -> int32", infer_matmul, &unbiased},
    {"QLinearMatMul", 10,
     "A:int8|uint8|float8, S:float, A, B:int8|uint8|float8, S, B, S, Y:int8|uint8|float8 -> Y", infer_matmul,
     &linear_quantized},
    {"com.microsoft.CDist", 1, "T:float, T -> T", infer_pairwise_distance},
    {"com.microsoft.DynamicQuantizeMatMul", 1, "T:float, B:int8|uint8, T, B?, T? -> T", infer_matmul,
     &dynamic_quantized},
    {"com.microsoft.FusedGemm", 1, "T:number, T, T? -> T", infer_gemm, &biased},
    {"com.microsoft.FusedMatMul", 1, "T:float, T -> T", infer_fused_matmul, &unbiased},
    {"com.microsoft.FusedMatMulActivation", 1, "T:float, T -> T", infer_fused_matmul, &unbiased},
    {"com.microsoft.GemmFastGelu", 1, "T:float, T, T? -> T", infer_matmul, &biased},
    {"com.microsoft.GemmFloat8", 1, "float|float8, float|float8, float?, float32?, float32?, float32? -> any",
     infer_float8_gemm, &biased},
    {"com.microsoft.Inverse", 1, "T:float -> T", infer_inverse},
    {"com.microsoft.MatMulBnb4", 1, "T:float, uint8, T -> T", infer_matmul_bnb4, &unbiased},
    {"com.microsoft.MatMulIntegerToFloat", 1, "A:int8|uint8, B:int8|uint8, T:float, T, A?, B?, T? -> T",
     infer_matmul, &integer_to_float},
    {"com.microsoft.MatMulNBits", 1, "T:float, uint8, T, uint8|float?, int32?, T? -> T", infer_matmul_nbits,
     &unbiased},
    {"com.microsoft.QGemm", 1,
     "A:int8|uint8, float32, A, B:int8|uint8, float32, B, int32?, float32?, int8|uint8? -> any",
     infer_quantized_gemm, &quantized_gemm},
    {"com.microsoft.QOrderedMatMul", 1,
     "int8, float32, int8, float32, float32, float32?, int8?, float32? -> int8", infer_matmul, &ordered},
    {"com.microsoft.TransposeMatMul", 1, "T:float, T -> T", infer_fused_matmul, &unbiased},
};
DXI_DEFINE_FAMILY(matmul, rows);

/* Matrix products, plain and fused, and other linear algebra. */
#include "infer/rules/helpers/product.h"

/* Input 2, if there is one, is a bias. */
static void set_product(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b)
{
    const dx_shape y = dxi_multiply(ctx, site, a, b);
    dxi_require_input_broadcasts(site, 2, &y);
    dx_set_output(site, 0, &y);
}

static void infer_matmul(dx_ctx *ctx, dx_site *site)
{
    const dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape b = dxi_input_of_min_rank(site, 1, 1);
    set_product(ctx, site, &a, &b);
}

static void infer_gemm(dx_ctx *ctx, dx_site *site)
{
    const dx_shape a = dxi_input_matrix(site, 0, "transA");
    const dx_shape b = dxi_input_matrix(site, 1, "transB");
    set_product(ctx, site, &a, &b);
}

static void infer_gemm_of_any_rank(dx_ctx *ctx, dx_site *site)
{
    dx_shape a = dxi_input_of_min_rank(site, 0, 1);
    if (dx_attr_int(site, "transA", 0))
        dxi_transpose_matrices(&a);
    const dx_shape b = dxi_input_matrix(site, 1, "transB");
    set_product(ctx, site, &a, &b);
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
        dxi_transpose_matrices(&shape);
    return shape;
}

static void infer_fused_matmul(dx_ctx *ctx, dx_site *site)
{
    const dx_shape a = fused_operand(site, 0, "transA", "transBatchA");
    const dx_shape b = fused_operand(site, 1, "transB", "transBatchB");
    if (a.rank != b.rank && (dx_attr_int(site, "transBatchA", 0) || dx_attr_int(site, "transBatchB", 0)))
        dx_reject(site, "to transpose a batch, the operands must have one rank");
    set_product(ctx, site, &a, &b);
}

/* Each of M rows is multiplied by the S matrices that it selects. */
static void infer_grouped_matmul(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 2);
    dx_shape weights = dx_input_of_rank(site, 1, 3);
    const dx_shape selected = dx_input_of_rank(site, 2, 2);
    if (dx_attr_int(site, "transB", 0))
        dxi_transpose_matrices(&weights);
    const dx_shape y = dxi_multiply(ctx, site, &x, &DXI_SHAPE(weights.dims[1], weights.dims[2]));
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
    const dx_shape a = dx_input_of_rank(site, 0, 2);
    const dx_shape b = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, a.dims[1], b.dims[1], "the points differ in length");
    dx_require(site, dx_ge(ctx, a.dims[1], DXI_INT(1)), "the points have no coordinates");
    DXI_SET_OUTPUT(site, 0, a.dims[0], b.dims[0]);
}

static const dxi_op_def rows[] = {
    {"Det", 11, "T:float -> T", infer_det},
    {"Gemm", 1, "T:number, T, T? -> T", infer_gemm, .attributes = "alpha beta broadcast transA transB"},
    {"Gemm", 29, "T:number, T, T? -> T", infer_gemm_of_any_rank, .attributes = "alpha beta transA transB"},
    {"GroupedMatMul", 29, "T:float, T, index, T? -> T", infer_grouped_matmul, .attributes = "transB"},
    {"MatMul", 1, "T:number, T -> T", infer_matmul},
    {"com.microsoft.CDist", 1, "T:float, T -> T", infer_pairwise_distance, .attributes = "metric"},
    {"com.microsoft.FusedGemm", 1, "T:number, T, T? -> T", infer_gemm,
     .attributes = "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"},
    {"com.microsoft.FusedMatMul", 1, "T:float, T -> T", infer_fused_matmul,
     .attributes = "alpha transA transB transBatchA transBatchB"},
    {"com.microsoft.FusedMatMulActivation", 1, "T:float, T -> T", infer_fused_matmul,
     .attributes = "activation activation_alpha activation_axis activation_beta activation_gamma alpha "
                   "transA transB transBatchA transBatchB"},
    {"com.microsoft.GemmFastGelu", 1, "T:float, T, T? -> T", infer_matmul},
    {"com.microsoft.GemmFloat8", 1, "float|float8, float|float8, float?, float32?, float32?, float32? -> any",
     infer_float8_gemm, .attributes = "activation alpha beta dtype transA transB"},
    {"com.microsoft.Inverse", 1, "T:float -> T", infer_inverse},
    {"com.microsoft.TransposeMatMul", 1, "T:float, T -> T", infer_fused_matmul,
     .attributes = "alpha transA transB"},
};
DXI_DEFINE_FAMILY(matmul, rows);

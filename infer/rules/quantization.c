/* Quantising and packing, and onnxruntime's quantised forms of elementwise and layout operators. */
#include "infer/rules/helpers/checks.h"

#include <inttypes.h>
#include <string.h>

/* A scale or a zero point is given for the whole tensor, for each slice of one axis, or for each block. */
static void require_granularity(dx_ctx *ctx, dx_site *site, const dx_shape *x, size_t input, const char *name)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const int64_t axis = dx_attr_int(site, "axis", 1);
    if (dx_attr_int(site, "block_size", 0) != 0) {
        const dx_expr *block = DXI_INT(dxi_attr_positive(site, "block_size", 1));
        const size_t blocked = dx_resolve_axis(site, axis, x->rank);
        dx_shape blocks = *x;
        blocks.dims[blocked] = dx_ceildiv(ctx, x->dims[blocked], block);
        dxi_require_shape(site, input, name, &blocks);
    } else if (axis >= -(int64_t)x->rank && axis < (int64_t)x->rank) {
        dxi_require_per_channel(ctx, site, input, name, x->dims[dx_resolve_axis(site, axis, x->rank)]);
    } else {
        dxi_require_single(site, input, name);
    }
}

/* A scalar and a vector of one element count as one shape. */
static void require_matching_parameters(dx_ctx *ctx, dx_site *site)
{
    if (!dxi_input_has_rank(site, 1))
        return;
    const dx_shape scale = dx_input_shape(site, 1);
    if (dx_attr_int(site, "block_size", 0) != 0) {
        dxi_require_in_onnxruntime(site, dx_not(ctx, dxi_is_single(ctx, &scale)),
                                   "a single scale cannot have a `block_size`");
    } else if (dxi_input_has_rank(site, 2)) {
        const dx_shape zero_point = dx_input_shape(site, 2);
        dxi_require_equal(site, dxi_volume(ctx, &zero_point, 0, 1), dxi_volume(ctx, &scale, 0, 1),
                          "`zero_point` and `scale` differ in length");
    }
}

static void rescale(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_shape(site, 0);
    require_granularity(ctx, site, &x, 1, "scale");
    require_granularity(ctx, site, &x, 2, "zero_point");
    require_matching_parameters(ctx, site);
    dx_set_output(site, 0, &x);
}

/* An `output_dtype` of 0 means none. */
static dx_dtype output_dtype_or(dx_site *site, dx_dtype fallback)
{
    return dx_attr_int(site, "output_dtype", 0) != 0 ? dx_attr_dtype(site, "output_dtype", fallback)
                                                     : fallback;
}

static void infer_quantize(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype of_zero_point = dxi_input_dtype(site, 2);
    const dx_dtype dtype = output_dtype_or(site, dx_has_input(site, 2) ? of_zero_point : DX_UINT8);
    dx_set_output_dtype(site, 0, dtype);
    if (of_zero_point != DX_DTYPE_UNKNOWN && dtype != of_zero_point)
        dx_reject(site, "`output_dtype` differs from the zero point's dtype");
    rescale(ctx, site);
}

static void infer_dequantize(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, output_dtype_or(site, dxi_input_dtype(site, 1)));
    rescale(ctx, site);
}

static void infer_dynamic_quantize(dx_ctx *ctx, dx_site *site)
{
    dx_set_output(site, 1, &(dx_shape){0});
    dx_set_output(site, 2, &(dx_shape){0});
    dxi_infer_same_shape(ctx, site);
}

/* Returns the bits that hold one group of codes, and stores the group's size. */
static int64_t read_code_groups(dx_site *site, int64_t *group_size)
{
    *group_size = 1;
    if (dx_has_attr(site, "bits")) {
        const int64_t bits = dxi_attr_positive(site, "bits", 1);
        if (bits > 8 || dx_has_attr(site, "radix") || dx_has_attr(site, "group_size"))
            dx_reject(site, "`bits` must be at most 8, and excludes `radix` and `group_size`");
        return bits;
    }
    const int64_t radix = dx_attr_int(site, dx_attr_required(site, "radix"), 2);
    *group_size = dxi_attr_positive(site, dx_attr_required(site, "group_size"), 1);
    if (radix < 2 || radix > 256)
        dx_reject(site, "`radix` must be from 2 to 256, not %" PRId64, radix);
    int64_t values = 1;
    for (int64_t i = 0; i < *group_size && dx_site_ok(site); i++)
        if (__builtin_mul_overflow(values, radix, &values))
            dx_reject(site, "a group of `group_size` codes does not fit in 63 bits");
    return dx_site_ok(site) ? 64 - __builtin_clzll((uint64_t)values - 1) : 1;
}

static const dx_expr *packed_words(dx_ctx *ctx, dx_site *site, const dx_expr *codes, dx_dtype word)
{
    int64_t group_size = 1;
    const int64_t group_bits = read_code_groups(site, &group_size);
    const dx_expr *bits = dx_mul(ctx, dx_ceildiv(ctx, codes, DXI_INT(group_size)), DXI_INT(group_bits));
    return dx_ceildiv(ctx, bits, DXI_INT(dx_dtype_bits(word)));
}

static void infer_pack(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype word = dx_attr_dtype(site, "output_type", DX_UINT8);
    if (word != DX_UINT8 && word != DX_UINT32) {
        dx_reject(site, "`output_type` must be uint8 or uint32");
        return;
    }
    dx_set_output_dtype(site, 0, word);
    dx_shape shape = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -1), shape.rank);
    shape.dims[axis] = packed_words(ctx, site, shape.dims[axis], word);
    dx_set_output(site, 0, &shape);
}

static void infer_unpack(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -1), shape.rank);
    const dx_expr *count = dxi_input_size(ctx, site, 1, "count");
    const dx_dtype word = dxi_input_dtype(site, 0);
    if (word != DX_DTYPE_UNKNOWN)
        dxi_require_equal(site, shape.dims[axis], packed_words(ctx, site, count, word),
                          "axis %zu does not hold exactly `count` codes", axis);
    shape.dims[axis] = count;
    dx_set_output(site, 0, &shape);
}

typedef struct block_format {
    const char *name;
    int elements, bytes;
} block_format;

static const block_format *read_block_format(dx_site *site)
{
    static const block_format formats[] = {
        {"gguf:q4_0", 32, 18},     {"gguf:q4_1", 32, 20},     {"gguf:q5_0", 32, 22},
        {"gguf:q5_1", 32, 24},     {"gguf:q8_0", 32, 34},     {"gguf:q8_1", 32, 36},
        {"gguf:q2_k", 256, 84},    {"gguf:q3_k", 256, 110},   {"gguf:q4_k", 256, 144},
        {"gguf:q5_k", 256, 176},   {"gguf:q6_k", 256, 210},   {"gguf:q8_k", 256, 292},
        {"gguf:iq2_xxs", 256, 66}, {"gguf:iq2_xs", 256, 74},  {"gguf:iq3_xxs", 256, 98},
        {"gguf:iq1_s", 256, 50},   {"gguf:iq4_nl", 32, 18},   {"gguf:iq3_s", 256, 110},
        {"gguf:iq2_s", 256, 82},   {"gguf:iq4_xs", 256, 136}, {"gguf:iq1_m", 256, 56},
        {"gguf:tq1_0", 256, 54},   {"gguf:tq2_0", 256, 66},   {"gguf:mxfp4", 32, 17},
        {"gguf:nvfp4", 64, 36},    {"gguf:q1_0", 128, 18},    {"gguf:q2_0", 64, 18},
    };
    const char *name = dx_attr_string(site, dx_attr_required(site, "format"), "");
    if (!dx_site_ok(site))
        return NULL;
    for (size_t i = 0; i < DX_COUNT(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return &formats[i];
    dx_reject(site, "attribute `format` cannot be `%s`", name);
    return NULL;
}

static void infer_dequantize_packed(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_attr_dtype(site, "output_dtype", DX_FLOAT32));
    const block_format *format = read_block_format(site);
    const dx_ints sizes = dxi_attr_per_axis(site, "shape", dx_attr_ints(site, "shape").count, 0);
    if (!sizes.items)
        dx_reject(site, "attribute `shape` must have at least one size");
    if (!format || !sizes.items)
        return;
    dx_shape y = {0};
    for (size_t i = 0; i < sizes.count; i++)
        dx_shape_append(ctx, &y, DXI_INT(sizes.items[i]));
    dx_require(site, dx_divides(ctx, DXI_INT(format->elements), dxi_last_size(&y)),
               "the last axis must be a multiple of %d, the elements of a block", format->elements);
    const dx_expr *blocks = dx_floordiv(ctx, dxi_volume(ctx, &y, 0, y.rank), DXI_INT(format->elements));
    dxi_require_equal(site, dx_input_of_rank(site, 0, 1).dims[0], dx_mul(ctx, blocks, DXI_INT(format->bytes)),
                      "the input's bytes differ from those of a tensor of that `shape` and `format`");
    dx_set_output(site, 0, &y);
}

/* Of GatherBlockQuantized. */
enum { SCALES = 2, ZERO_POINTS };
enum { DEFAULT_BLOCK_SIZE = 128 };

/* Returns the shape of the codes. Bytes hold several each, along the last axis. */
static dx_shape unpacked_bytes(dx_ctx *ctx, dx_site *site, dx_shape data, size_t gathered, size_t quantized)
{
    if (gathered != 0 || quantized + 1 != data.rank)
        dx_reject(site, "uint8 data must be gathered along its first axis and quantised along its last");
    data.dims[quantized] = dx_mul(ctx, data.dims[quantized], DXI_INT(8 / dxi_attr_bits(site)));
    return data;
}

/* Floats have no zero point. Their scales may broadcast, and a `block_size` of 0 means the whole axis. */
static void require_float_scales(dx_ctx *ctx, dx_site *site, const dx_shape *codes, size_t axis)
{
    if (dx_has_input(site, ZERO_POINTS))
        dx_reject(site, "float data takes no `zero_points`");
    const dx_expr *block = dx_attr_int(site, "block_size", 1) == 0
                               ? dx_max(ctx, codes->dims[axis], DXI_INT(1))
                               : DXI_INT(dxi_attr_block_size(site, DEFAULT_BLOCK_SIZE));
    dx_shape blocks = *codes;
    blocks.dims[axis] = dx_ceildiv(ctx, codes->dims[axis], block);
    const dx_shape scales = dx_input_of_rank(site, SCALES, codes->rank);
    dxi_require_equal(site, scales.dims[axis], blocks.dims[axis],
                      "`scales` must hold one value for each block");
    dxi_require_broadcast_to(site, &scales, &blocks);
}

static void require_integer_scales(dx_ctx *ctx, dx_site *site, const dx_shape *codes, size_t axis)
{
    dx_shape blocks = *codes;
    blocks.dims[axis] =
        dx_ceildiv(ctx, codes->dims[axis], DXI_INT(dxi_attr_block_size(site, DEFAULT_BLOCK_SIZE)));
    dxi_require_shape(site, SCALES, "scales", &blocks);
    if (dxi_input_dtype(site, 0) == DX_UINT8)
        blocks.dims[axis] = dxi_packed_bytes(ctx, blocks.dims[axis], dxi_attr_bits(site));
    dxi_require_shape(site, ZERO_POINTS, "zero_points", &blocks);
}

static void infer_gather_block_quantized(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype dtype = dxi_input_dtype(site, 0);
    dx_shape codes = dxi_input_of_min_rank(site, 0, 2);
    const dx_shape indices = dx_input_shape(site, 1);
    const size_t gathered = dx_resolve_axis(site, dx_attr_int(site, "gather_axis", 0), codes.rank);
    const size_t quantized = dx_resolve_axis(site, dx_attr_int(site, "quantize_axis", 1), codes.rank);
    if (dtype == DX_DTYPE_UNKNOWN)
        dx_site_stop(site);
    if (dtype == DX_UINT8)
        codes = unpacked_bytes(ctx, site, codes, gathered, quantized);
    if (dxi_dtype_is(dtype, DXI_CLASS_ANY_INT))
        require_integer_scales(ctx, site, &codes, quantized);
    else
        require_float_scales(ctx, site, &codes, quantized);
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, &codes, 0, gathered);
    dxi_append_axes(ctx, &y, &indices, 0, indices.rank);
    dxi_append_axes(ctx, &y, &codes, gathered + 1, codes.rank);
    dx_set_output(site, 0, &y);
}

/* In the next rules each operand is followed by its scale and its zero point, and so is the last of them by
 * the result's. */

static void infer_quantized_unary(dx_ctx *ctx, dx_site *site)
{
    dxi_require_per_tensor(site, 1, "X");
    dxi_require_per_tensor(site, 3, "Y");
    dxi_infer_same_shape(ctx, site);
}

static void infer_quantized_binary(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    enum { A, B = 3, C_SCALE = 6 };
    dxi_require_scalar_quantization(site, A + 1, "A", true);
    dxi_require_scalar_quantization(site, B + 1, "B", true);
    dxi_require_scalar_quantization(site, C_SCALE, "C", false);
    const dx_shape a = dx_input_shape(site, A), b = dx_input_shape(site, B);
    const dx_shape c = dx_require_broadcast(site, &a, &b);
    dx_set_output(site, 0, &c);
}

static void infer_quantized_where(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    enum { X = 1, Y = 4, Z_SCALE = 7 };
    dxi_require_per_tensor(site, X + 1, "X");
    dxi_require_per_tensor(site, Y + 1, "Y");
    dxi_require_per_tensor(site, Z_SCALE, "Z");
    const dx_shape condition = dx_input_shape(site, 0), x = dx_input_shape(site, X),
                   y = dx_input_shape(site, Y);
    dx_shape z = dx_require_broadcast(site, &condition, &x);
    z = dx_require_broadcast(site, &z, &y);
    dx_set_output(site, 0, &z);
}

static void infer_quantized_concat(dx_ctx *ctx, dx_site *site)
{
    enum { FIRST = 2, STEP = 3 };
    if ((dx_input_count(site) - FIRST) % STEP != 0)
        dx_reject(site, "each tensor must be followed by its scale and its zero point");
    dxi_require_per_tensor(site, 0, "Y");
    for (size_t input = FIRST; input < dx_input_count(site); input += STEP)
        dxi_require_per_tensor(site, input + 1, "inputs");
    dx_shape y = dx_input_shape(site, FIRST);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, dx_attr_required(site, "axis"), 0), y.rank);
    for (size_t input = FIRST + STEP; input < dx_input_count(site) && dx_site_ok(site); input += STEP) {
        const dx_shape next = dx_input_of_rank(site, input, y.rank);
        for (size_t i = 0; i < y.rank; i++)
            y.dims[i] =
                i == axis ? dx_add(ctx, y.dims[i], next.dims[i])
                          : dxi_require_equal(site, y.dims[i], next.dims[i],
                                              "cannot concatenate along axis %zu: axis %zu differs", axis, i);
    }
    dx_set_output(site, 0, &y);
}

static void infer_quantized_mean(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_shape(site, 0);
    const uint64_t axes = dxi_reduced_axes(site, dx_attr_ints(site, "axes"), x.rank);
    const dx_shape y = dxi_reduced_shape(ctx, dxi_dims_of(&x), axes, dx_attr_int(site, "keepdims", 1));
    dx_set_output(site, 0, &y);
}

#define QUANTIZE "float|int32, float|float8|int32, int|packed|float8? -> any"
#define DEQUANTIZE "Q:int|packed|float8, float|float8, Q? -> any"
#define QLINEAR_UNARY "T:int8|uint8, float32, T?, float32, T? -> T"
#define QLINEAR_BINARY "T:int8|uint8, float32, T?, T, float32, T?, float32, T? -> T"

static const dxi_op_def rows[] = {
    {"DequantizeLinear", 10, DEQUANTIZE, infer_dequantize, .attributes = "axis block_size output_dtype"},
    {"DequantizePacked", 29, "uint8 -> any", infer_dequantize_packed,
     .attributes = "format output_dtype shape"},
    {"DynamicQuantizeLinear", 11, "float32 -> uint8, float32, uint8", infer_dynamic_quantize},
    {"Pack", 29, "uint8 -> any", infer_pack, .attributes = "axis bits group_size output_type radix"},
    {"QuantizeLinear", 10, QUANTIZE, infer_quantize,
     .attributes = "axis block_size output_dtype precision saturate"},
    {"Unpack", 29, "uint8|uint32, int64 -> uint8", infer_unpack, .attributes = "axis bits group_size radix"},
    {"com.microsoft.DequantizeLinear", 1, DEQUANTIZE, infer_dequantize, .attributes = "axis"},
    {"com.microsoft.GatherBlockQuantized", 1, "Q:uint8|packed|float8, index, T:float, Q? -> T",
     infer_gather_block_quantized, .attributes = "bits block_size gather_axis quantize_axis"},
    {"com.microsoft.QLinearAdd", 1, QLINEAR_BINARY, infer_quantized_binary},
    {"com.microsoft.QLinearConcat", 1, "float32, T:int8|uint8, int8|uint8|float32... -> T",
     infer_quantized_concat, .attributes = "axis"},
    {"com.microsoft.QLinearLeakyRelu", 1, QLINEAR_UNARY, infer_quantized_unary, .attributes = "alpha"},
    {"com.microsoft.QLinearMul", 1, QLINEAR_BINARY, infer_quantized_binary},
    {"com.microsoft.QLinearReduceMean", 1, QLINEAR_UNARY, infer_quantized_mean,
     .attributes = "axes keepdims"},
    {"com.microsoft.QLinearSigmoid", 1, QLINEAR_UNARY, infer_quantized_unary},
    {"com.microsoft.QLinearWhere", 1, "bool, T:int8|uint8, float32, T, T, float32, T, float32, T -> T",
     infer_quantized_where},
    {"com.microsoft.QOrderedGelu", 1, "int8, float32, float32 -> int8", dxi_infer_same_shape,
     .attributes = "order_X order_Y"},
    {"com.microsoft.QuantizeLinear", 1, QUANTIZE, infer_quantize, .attributes = "axis"},
};
DXI_DEFINE_FAMILY(quantization, rows);

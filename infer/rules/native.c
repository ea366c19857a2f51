/* The operators that the kernels run: reductions and broadcast_to. */
#include "infer/rules/helpers/common.h"
#include "infer/type/shapes_internal.h"

#include <math.h>

typedef struct reduction {
    bool gives_bool, counts_bools, needs_float, needs_elements, takes_correction, takes_complex, gives_mean;
} reduction;

static dx_dtype reduced_dtype(dx_site *site, const reduction *how)
{
    const dx_dtype input = dxi_input_dtype(site, 0);
    const dx_dtype dtype =
        dx_attr_dtype(site, "out_dtype", how->counts_bools && input == DX_BOOL ? DX_INT64 : input);
    if (how->gives_bool)
        return DX_BOOL;
    const bool is_complex = dxi_dtype_is(input, DXI_CLASS_COMPLEX);
    if (how->takes_complex && (is_complex || !input) && dxi_dtype_is(dtype, DXI_CLASS_COMPLEX))
        return dtype;
    if (is_complex)
        dxi_reject_as(site, "dtype-mismatch", "the result for complex numbers must be complex, not %s",
                      dx_dtype_name(dtype));
    if (dtype && how->needs_float && !dxi_dtype_is(dtype, DXI_CLASS_FLOAT))
        dxi_reject_as(site, "dtype-mismatch", "the result must be a float, not %s: set `out_dtype`",
                      dx_dtype_name(dtype));
    if (dtype && !dxi_dtype_is(dtype, DXI_CLASS_FLOAT | DXI_CLASS_INT | DXI_CLASS_BOOL))
        dxi_reject_as(site, "dtype-mismatch", "the result cannot be %s", dx_dtype_name(dtype));
    return dtype;
}

static void check_correction(dx_site *site, const reduction *how)
{
    if (!how->takes_correction) {
        if (dx_has_attr(site, "correction") || dx_has_attr(site, "unbiased"))
            dxi_reject_as(site, "invalid-attribute",
                          "only var, std and var_mean take `correction` or `unbiased`");
        return;
    }
    const double unbiased = dx_attr_int(site, "unbiased", 0) != 0;
    const double correction = dx_attr_float(site, "correction", unbiased);
    if (isnan(correction))
        dxi_reject_as(site, "invalid-attribute", "attribute `correction` cannot be NaN");
    if (dx_has_attr(site, "unbiased") && correction != unbiased)
        dxi_reject_as(site, "invalid-attribute", "attributes `unbiased` and `correction` disagree");
}

/* `axis` is the spelling of Paddle and NumPy. */
static dx_ints read_axes(dx_site *site)
{
    const bool has_axis = dx_has_attr(site, "axis");
    if (has_axis && dx_has_attr(site, "axes"))
        dxi_reject_as(site, "invalid-attribute", "give `axis` or `axes`, not both");
    return dx_attr_ints(site, has_axis ? "axis" : "axes");
}

/* As in Paddle and PyTorch, a 0-d tensor has an axis to name, like one of a single element. */
static uint64_t axes_mask(dx_site *site, dx_ints axes, size_t rank)
{
    if (rank == 0 && axes.count == 1 && (axes.items[0] == 0 || axes.items[0] == -1))
        return 0;
    return dxi_reduced_axes(site, axes, rank);
}

static void infer_reduction(dx_ctx *ctx, dx_site *site)
{
    const reduction *how = dx_site_payload(site);
    const size_t results = how->gives_mean ? 2 : 1;
    const dx_dtype dtype = reduced_dtype(site, how);
    for (size_t i = 0; i < results; i++)
        dx_set_output_dtype(site, i, dtype);
    check_correction(site, how);
    const dx_ints axes = read_axes(site);
    const bool keepdim = dx_attr_int(site, "keepdim", 0);
    for (size_t i = 0; i < results && !axes.count && !keepdim; i++)
        dx_set_output(site, i, &(dx_shape){0});
    const dx_shape input = dx_input_shape(site, 0);
    const uint64_t mask = axes_mask(site, axes, input.rank);
    for (size_t axis = 0; axis < input.rank && how->needs_elements; axis++)
        if (mask >> axis & 1)
            dx_require(site, dx_ge(ctx, input.dims[axis], DXI_INT(1)),
                       "there is nothing to reduce: axis %zu is empty", axis);
    const dx_shape output = dxi_reduced_shape(ctx, dxi_dims_of(&input), mask, keepdim);
    for (size_t i = 0; i < results; i++)
        dx_set_output(site, i, &output);
}

/* In a tensor, -1 keeps the input's size even if it is known only at run time. */
static dx_shape target_from_input(dx_ctx *ctx, dx_site *site, const dx_shape *input)
{
    dx_input_of_rank(site, 1, 1);
    const dx_exprs sizes = dx_input_contents(site, 1);
    dx_shape target = {0};
    if (!sizes.items) {
        dx_site_stop(site);
        return target;
    }
    for (size_t axis = 0; axis < sizes.count; axis++) {
        const dx_expr *size = sizes.items[axis];
        if (axis + input->rank >= sizes.count)
            size = dxi_choose(ctx, site, dx_eq(ctx, size, DXI_INT(-1)),
                              input->dims[axis + input->rank - sizes.count], size);
        dx_shape_append(ctx, &target, size);
    }
    return target;
}

static dx_shape target_from_attr(dx_ctx *ctx, dx_site *site)
{
    const dx_exprs sizes = dx_attr_exprs(site, dx_attr_required(site, "shape"));
    dx_shape target = {0};
    for (size_t axis = 0; axis < sizes.count; axis++)
        dx_shape_append(ctx, &target, sizes.items[axis]);
    return target;
}

static void infer_broadcast_to(dx_ctx *ctx, dx_site *site)
{
    if (dx_has_input(site, 1) && dx_has_attr(site, "shape"))
        dx_reject(site, "the target shape is given both as an input and as an attribute");
    const dx_shape input = dx_input_shape(site, 0);
    const dx_shape target =
        dx_has_input(site, 1) ? target_from_input(ctx, site, &input) : target_from_attr(ctx, site);
    if (!dx_site_ok(site))
        return;
    dxi_aligned aligned = {0};
    dxi_align_broadcast_to(ctx, dxi_dims_of(&input), dxi_dims_of(&target), &aligned);
    for (size_t axis = 0; axis < aligned.shape.rank; axis++)
        dx_require(site, dx_ge(ctx, aligned.shape.dims[axis], DXI_INT(0)),
                   "axis %zu of the target shape is negative", axis);
    dxi_require_broadcast_to(site, &input, &aligned.shape);
    dx_set_output(site, 0, &aligned.shape);
}

static const reduction logical = {.gives_bool = true}, extremum = {.needs_elements = true},
                       product = {.counts_bools = true},
                       total = {.counts_bools = true, .takes_complex = true},
                       average = {.needs_float = true, .takes_complex = true}, moment = {.needs_float = true},
                       corrected = {.needs_float = true, .takes_correction = true},
                       with_mean = {.needs_float = true, .takes_correction = true, .gives_mean = true};

#define UNCORRECTED .attributes = "axes axis keepdim out_dtype", .rejected_attributes = "correction unbiased"
#define CORRECTED .attributes = "axes axis correction keepdim out_dtype unbiased"

static const dxi_op_def rows[] = {
    {"all", 1, "any -> bool", infer_reduction, &logical, UNCORRECTED},
    {"any", 1, "any -> bool", infer_reduction, &logical, UNCORRECTED},
    {"broadcast_to", 1, "T, index? -> T", infer_broadcast_to, .attributes = "shape"},
    {"max", 1, "number|bool -> any", infer_reduction, &extremum, UNCORRECTED},
    {"mean", 1, "number|bool|complex -> any", infer_reduction, &average, UNCORRECTED},
    {"min", 1, "number|bool -> any", infer_reduction, &extremum, UNCORRECTED},
    {"prod", 1, "number|bool -> any", infer_reduction, &product, UNCORRECTED},
    {"std", 1, "number|bool -> any", infer_reduction, &corrected, CORRECTED},
    {"sum", 1, "number|bool|complex -> any", infer_reduction, &total, UNCORRECTED},
    {"var", 1, "number|bool -> any", infer_reduction, &corrected, CORRECTED},
    {"var_mean", 1, "number|bool -> any, any", infer_reduction, &with_mean, CORRECTED},
    {"variance", 1, "number|bool -> any", infer_reduction, &moment, UNCORRECTED},
};

DXI_DEFINE_FAMILY(native, rows);

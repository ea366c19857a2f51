/* Pools, and other operators that resample an image. A variant is the number of spatial axes. */
#include "formats/torch/operators/batch.h"
#include "formats/torch/python_numbers.h"

static size_t spatial_axes(const dxi_lowering *l)
{
    return *(const size_t *)dxi_torch_variant(l);
}

static const dx_value *lower_pool(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dxi_sliding window = dxi_arg_window(l);
    dxi_require_image(l, x, spatial_axes(l));
    const dx_value *y = dxi_lower_pool(l, dxi_batched(l, x, spatial_axes(l)), &window);
    return dxi_with_indices(l, dxi_batched_as(l, y, x, spatial_axes(l)));
}

/* Unlike the other pools, it takes no input that only its padding makes large enough. */
static const dx_value *lower_volume_average(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_shape(l, dxi_batched(l, dxi_arg_self(l), 3)),
                   given = dxi_arg_sizes(l, "kernel_size");
    const dx_shape kernel = dxi_lower_per_axis(l, &given, 3, NULL);
    for (size_t i = 0; i < kernel.rank; i++)
        dx_require(l->site, dx_ge(l->ctx, shape.dims[i + 2], kernel.dims[i]),
                   "the kernel is larger than the input along axis %zu", i + 2);
    return lower_pool(l);
}

static dx_shape output_sizes(dxi_lowering *l)
{
    const dx_shape given = dxi_arg_sizes(l, "output_size");
    return dxi_lower_per_axis(l, &given, spatial_axes(l), NULL);
}

static const dx_value *lower_adaptive_maximum(dxi_lowering *l)
{
    const dx_shape sizes = output_sizes(l);
    const dx_value *x = dxi_arg_self(l);
    dxi_require_image(l, x, sizes.rank);
    return dxi_with_indices(l, dxi_lower_resample(l, x, &sizes));
}

/* A single window is a plain mean, which takes empty axes too. */
static const dx_value *lower_adaptive_average(dxi_lowering *l)
{
    const dx_shape sizes = output_sizes(l);
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, sizes.rank + 1, DX_MAX_RANK);
    if (dxi_lower_volume(l, &sizes, 0, sizes.rank) != DXI_N(1))
        return dxi_lower_resample(l, x, &sizes);
    shape.rank -= shape.rank ? sizes.rank : 0;
    dxi_lower_append(l, &shape, &sizes, 0, sizes.rank);
    return dxi_lower_shaped(l, x, &shape);
}

static const dx_value *lower_pool_gradient(dxi_lowering *l)
{
    return dxi_lower_same_type(l, dxi_arg(l, "self"));
}

/* The factors are literals or symbolic floats. */
static dx_shape scaled_sizes(dxi_lowering *l, const dx_shape *shape)
{
    const dxi_torch_argument *factors = dxi_find_arg(l, "scale_factors");
    dx_shape sizes = {0};
    if (!factors || factors->list.count != spatial_axes(l))
        dx_reject(l->site, "it needs a size or a scale for each spatial axis");
    for (size_t i = 0; factors && i < factors->list.count && dxi_lowering_ok(l); i++) {
        const json_t *factor = factors->list.items[i].literal;
        const dxi_python_number scale = json_is_number(factor)
                                            ? dxi_python_float(l->ctx, json_number_value(factor))
                                            : (dxi_python_number){0};
        const dxi_python_number scaled =
            dxi_python_product(l->ctx, scale, (dxi_python_number){shape->dims[i + 2]});
        const dx_expr *size = dxi_python_whole_part(l->ctx, scaled, DXI_PART_BELOW).formula;
        dx_shape_append(l->ctx, &sizes, size ? size : dx_fresh_size(l->site, NULL, NULL));
    }
    return sizes;
}

static const dx_value *lower_upsample(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_ranked(l, x, spatial_axes(l) + 2, spatial_axes(l) + 2);
    const dx_shape sizes = dxi_has_arg(l, "output_size") ? output_sizes(l) : scaled_sizes(l, &shape);
    for (size_t i = 0; i < sizes.rank; i++)
        dx_require(l->site, dx_ge(l->ctx, sizes.dims[i], DXI_N(1)),
                   "the result would be empty along axis %zu", i + 2);
    dxi_require_filled(l, x, 1);
    return dxi_lower_resample(l, x, &sizes);
}

static const dx_value *lower_grid_sample(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dxi_require_filled(l, x, 2);
    return DXI_APPLY(l, "GridSample", x, dxi_lower_as_float(l, dxi_arg(l, "grid")));
}

static const dx_value *lower_affine_grid(dxi_lowering *l)
{
    const dx_shape size = dxi_arg_sizes(l, "size");
    const dx_value *theta = dxi_lower_as_float(l, dxi_arg_self(l));
    return DXI_APPLY(l, "AffineGrid", theta, dxi_lower_vector(l, &size));
}

/* Each region is the index of an image and four coordinates. */
static const dx_value *lower_regions(dxi_lowering *l)
{
    enum { REGION_LENGTH = 5 };
    const dx_value *x = dxi_arg_self(l);
    const dx_shape regions = dxi_lower_ranked(l, dxi_arg(l, "rois"), 2, 2);
    dx_shape shape = dxi_lower_ranked(l, x, 4, 4);
    dx_require(l->site, dx_eq(l->ctx, regions.dims[1], DXI_N(REGION_LENGTH)), "a region must have 5 numbers");
    shape.dims[0] = regions.dims[0];
    shape.dims[2] = dxi_required_size(l, "pooled_height");
    shape.dims[3] = dxi_required_size(l, "pooled_width");
    dxi_give_statistic(l, 1, &shape);
    return dxi_lower_shaped(l, x, &shape);
}

static const size_t line = 1, plane = 2, volume = 3;

static const dxi_torch_operator_row rows[] = {
    {"avg_pool1d max_pool1d max_pool1d_with_indices", lower_pool, &line},
    {"avg_pool2d max_pool2d max_pool2d_with_indices", lower_pool, &plane},
    {"max_pool3d max_pool3d_with_indices", lower_pool, &volume},
    {"avg_pool3d", lower_volume_average, &volume},
    {"adaptive_avg_pool1d", lower_adaptive_average, &line},
    {"_adaptive_avg_pool2d adaptive_avg_pool2d", lower_adaptive_average, &plane},
    {"_adaptive_avg_pool3d adaptive_avg_pool3d", lower_adaptive_average, &volume},
    {"adaptive_max_pool1d", lower_adaptive_maximum, &line},
    {"adaptive_max_pool2d max_unpool2d", lower_adaptive_maximum, &plane},
    {"adaptive_max_pool3d max_unpool3d", lower_adaptive_maximum, &volume},
    {"_adaptive_avg_pool2d_backward avg_pool2d_backward max_pool2d_with_indices_backward",
     lower_pool_gradient},
    {"_upsample_nearest_exact1d upsample_linear1d upsample_nearest1d", lower_upsample, &line},
    {"_upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_nearest_exact2d upsample_bicubic2d "
     "upsample_bilinear2d "
     "upsample_nearest2d",
     lower_upsample, &plane},
    {"_upsample_nearest_exact3d upsample_nearest3d upsample_trilinear3d", lower_upsample, &volume},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", lower_grid_sample},
    {"affine_grid_generator", lower_affine_grid},
    {"torchvision.roi_align torchvision.roi_pool", lower_regions},
};

const dxi_torch_family dxi_torch_pooling = {rows, DX_COUNT(rows)};

/* Sampling images at grids and regions, choosing boxes, decoding, and onnxruntime's blocked layout. */
#include "infer/rules/helpers/values.h"
#include "infer/rules/helpers/window.h"

static void require_spatial_elements(dx_ctx *ctx, dx_site *site, const dx_shape *image, const char *name)
{
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < image->rank; axis++)
        dxi_require_in_onnxruntime(site, dx_ge(ctx, image->dims[axis], DXI_INT(1)), "axis %zu of %s is empty",
                                   axis, name);
}

/* [N, C, ...] sampled at [N, positions..., coordinates] gives [N, C, positions...]. */
static void infer_grid_sample(dx_ctx *ctx, dx_site *site)
{
    const size_t rank = dxi_input_of_min_rank(site, dxi_input_has_rank(site, 0) ? 0 : 1, 3).rank;
    const dx_shape x = dx_input_of_rank(site, 0, rank);
    const dx_shape grid = dx_input_of_rank(site, 1, rank);
    if (!dx_site_ok(site))
        return;
    dxi_require_equal(site, grid.dims[rank - 1], DXI_INT(rank - DXI_FIRST_SPATIAL_AXIS),
                      "`grid` must hold one coordinate for each spatial axis");
    require_spatial_elements(ctx, site, &x, "the input");
    dx_shape y =
        DXI_SHAPE(dxi_require_equal(site, x.dims[0], grid.dims[0], "the batch sizes differ"), x.dims[1]);
    dxi_append_axes(ctx, &y, &grid, 1, rank - 1);
    dx_set_output(site, 0, &y);
}

static void infer_planar_grid_sample(dx_ctx *ctx, dx_site *site)
{
    dx_input_of_rank(site, 0, 4);
    infer_grid_sample(ctx, site);
}

static void infer_affine_grid(dx_ctx *ctx, dx_site *site)
{
    const dx_shape size = dxi_input_sizes(ctx, site, 1, "size");
    if (size.rank != 4 && size.rank != 5)
        dx_reject(site, "`size` must have 4 or 5 values, not %zu", size.rank);
    if (!dx_site_ok(site))
        return;
    require_spatial_elements(ctx, site, &size, "the image");
    const size_t coordinates = size.rank - DXI_FIRST_SPATIAL_AXIS;
    const dx_expr *batch = dx_input_of_rank(site, 0, 3).dims[0];
    dx_shape grid = DXI_SHAPE(dxi_require_equal(site, size.dims[0], batch, "the batch sizes differ"));
    dxi_require_shape(site, 0, "theta", &DXI_SHAPE(batch, DXI_INT(coordinates), DXI_INT(coordinates + 1)));
    dxi_append_axes(ctx, &grid, &size, DXI_FIRST_SPATIAL_AXIS, size.rank);
    dx_shape_append(ctx, &grid, DXI_INT(coordinates));
    dx_set_output(site, 0, &grid);
}

/* Returns the number of regions, each of which is `width` numbers. */
static const dx_expr *count_regions(dx_ctx *ctx, dx_site *site, int width)
{
    const dx_shape rois = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, rois.dims[1], DXI_INT(width), "each region must have %d numbers", width);
    return rois.dims[0];
}

static void infer_roi_align(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 4);
    const dx_expr *regions = count_regions(ctx, site, 4);
    dxi_require_shape(site, 2, "batch_indices", &DXI_SHAPE(regions));
    dxi_require_positions(ctx, site, 2, x.dims[0]);
    const dx_expr *height = DXI_INT(dxi_attr_positive(site, "output_height", 1));
    const dx_expr *width = DXI_INT(dxi_attr_positive(site, "output_width", 1));
    DXI_SET_OUTPUT(site, 0, regions, x.dims[1], height, width);
}

static void infer_max_roi_pool(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 4);
    const dx_expr *regions = count_regions(ctx, site, 5);
    dxi_trust_indices(site, 1);
    dx_require(site, dx_or(ctx, dx_ge(ctx, x.dims[0], DXI_INT(1)), dx_eq(ctx, regions, DXI_INT(0))),
               "there are regions but no images");
    const dx_ints pooled = dxi_attr_per_axis(site, dx_attr_required(site, "pooled_shape"), 2, 1);
    if (pooled.items)
        DXI_SET_OUTPUT(site, 0, regions, x.dims[1], DXI_INT(pooled.items[0]), DXI_INT(pooled.items[1]));
    else
        dx_reject(site, "attribute `pooled_shape` is empty");
}

static void infer_non_max_suppression(dx_ctx *ctx, dx_site *site)
{
    const dx_shape scores = dx_input_of_rank(site, 1, 3);
    dxi_require_shape(site, 0, "boxes", &DXI_SHAPE(scores.dims[0], scores.dims[2], DXI_INT(4)));
    dxi_require_scalar(ctx, site, 3, "iou_threshold");
    dxi_require_scalar(ctx, site, 4, "score_threshold");

    const dx_expr *per_class = dx_has_input(site, 2) ? scores.dims[2] : DXI_INT(0);
    const dx_expr *limit = dxi_input_scalar(ctx, site, 2, "max_output_boxes_per_class");
    if (limit)
        per_class = dx_min(ctx, per_class, dx_max(ctx, limit, DXI_INT(0)));
    const dx_expr *most = dx_mul(ctx, dxi_volume(ctx, &scores, 0, 2), per_class);
    DXI_SET_OUTPUT(site, 0, dxi_is_constant(most, 0) ? most : dx_fresh_size(site, NULL, most), DXI_INT(3));
}

static void infer_image_decoder(dx_ctx *ctx, dx_site *site)
{
    enum { GRAYSCALE = 2 };
    dx_input_of_rank(site, 0, 1);
    const size_t format = DXI_ATTR_CHOICE(site, "pixel_format", "RGB", "BGR", "Grayscale");
    const dx_expr *height = dx_fresh_size(site, NULL, NULL);
    const dx_expr *width = dx_fresh_size(site, NULL, NULL);
    DXI_SET_OUTPUT(site, 0, height, width, DXI_INT(format == GRAYSCALE ? 1 : 3));
}

/* Channels are padded to a whole number of blocks. A block's size depends on the CPU, and divides 16. */
static void infer_reorder_input(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_of_rank(site, 0, 4);
    if (dx_attr_int(site, "channels_last", 0))
        dxi_move_channels_first(&shape);
    dx_require(site, dx_divides(ctx, DXI_INT(4), shape.dims[1]), "the channels must be a multiple of 4");
    const dx_expr *most = dx_mul(ctx, dx_ceildiv(ctx, shape.dims[1], DXI_INT(16)), DXI_INT(16));
    if (most != shape.dims[1])
        shape.dims[1] = dx_fresh_size(site, shape.dims[1], most);
    dx_set_output(site, 0, &shape);
}

static void infer_reorder_output(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_of_rank(site, 0, 4);
    const dx_expr *channels = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "channels"), 1));
    dx_require(site, dx_le(ctx, channels, shape.dims[1]), "`channels` exceeds the input's channels");
    dx_take_on_trust(site, NULL, "the model was optimised for this CPU's size of block");
    shape.dims[1] = channels;
    if (dx_attr_int(site, "channels_last", 0))
        dxi_move_channels_last(&shape);
    dx_set_output(site, 0, &shape);
}

static const dxi_op_def rows[] = {
    {"AffineGrid", 20, "T:float, int64 -> T", infer_affine_grid, .attributes = "align_corners"},
    {"GridSample", 16, "T, float -> T", infer_grid_sample, .attributes = "align_corners mode padding_mode"},
    {"ImageDecoder", 20, "uint8 -> uint8", infer_image_decoder, .attributes = "pixel_format"},
    {"MaxRoiPool", 1, "T:float, T -> T", infer_max_roi_pool, .attributes = "pooled_shape spatial_scale"},
    {"NonMaxSuppression", 10, "float32, float32, int64?, float32?, float32? -> int64",
     infer_non_max_suppression, .attributes = "center_point_box"},
    {"RoiAlign", 10, "T:float, T, int64 -> T", infer_roi_align,
     .attributes = "coordinate_transformation_mode mode output_height output_width sampling_ratio "
                   "spatial_scale"},
    {"com.microsoft.GridSample", 1, "T:float, T -> T", infer_planar_grid_sample,
     .attributes = "align_corners mode padding_mode"},
    {"com.microsoft.nchwc.ReorderInput", 1, "T:float -> T", infer_reorder_input,
     .attributes = "channels_last"},
    {"com.microsoft.nchwc.ReorderOutput", 1, "T:float -> T", infer_reorder_output,
     .attributes = "channels channels_last"},
};
DXI_DEFINE_FAMILY(image, rows);

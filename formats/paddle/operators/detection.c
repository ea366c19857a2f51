/* Anchors, boxes and regions, and the decoders of sequences. */
#include "formats/paddle/operators.h"

#include <math.h>

enum { BATCH, CHANNELS, HEIGHT, WIDTH, IMAGE_RANK };
enum { CORNERS = 4 };

static dx_shape image_shape(dxi_lowering *l, size_t operand)
{
    return dxi_lower_ranked(l, DXI_OPERAND(operand), IMAGE_RANK, IMAGE_RANK);
}

/* Returns how many boxes a tensor of [boxes, 4] has. */
static const dx_expr *box_count(dxi_lowering *l, const dx_value *boxes)
{
    const dx_shape shape = dxi_lower_ranked(l, boxes, 2, 2);
    dxi_paddle_require_equal(l, shape.dims[1], DXI_N(CORNERS), "a box must have 4 coordinates");
    return shape.dims[0];
}

/* Returns a tensor with the dtype of the first operand. */
static const dx_value *result(dxi_lowering *l, const dx_shape *shape)
{
    return dxi_lower_shaped(l, DXI_OPERAND(0), shape);
}

static const dx_value *integers(dxi_lowering *l, const dx_shape *shape)
{
    return dxi_lower_tensor(l, DX_INT32, shape);
}

/* Returns a fresh size: how many of the candidates of each image survive. A negative limit is none. */
static const dx_expr *survivors(dxi_lowering *l, const dx_expr *images, const dx_expr *candidates,
                                const char *limit)
{
    const int64_t most = DXI_INTEGER(limit);
    return dx_fresh_size(l->site, NULL, dx_mul(l->ctx, images, most > 0 ? DXI_N(most) : candidates));
}

/* Anchors. */

static const dx_value *give_anchors(dxi_lowering *l, size_t per_cell)
{
    const dx_shape x = image_shape(l, 0);
    const dx_value *anchors =
        result(l, &DXI_SIZES(x.dims[HEIGHT], x.dims[WIDTH], DXI_N(per_cell), DXI_N(CORNERS)));
    dxi_paddle_give(l, 1, anchors);
    return anchors;
}

static size_t length_of(dxi_lowering *l, const char *attribute)
{
    return dx_attr_floats(l->site, attribute).count;
}

/* The ratio 1 is always there. Each new one may bring its reciprocal. */
static size_t count_aspect_ratios(dxi_lowering *l)
{
    enum { MOST = 256 };
    const dx_floats given = dx_attr_floats(l->site, "aspect_ratios");
    double ratios[MOST + 1] = {1};
    size_t count = 1;
    for (size_t i = 0; i < given.count && count < MOST; i++) {
        bool is_new = true;
        for (size_t k = 0; k < count; k++)
            is_new &= fabs(given.items[i] - ratios[k]) >= 1e-6;
        if (is_new)
            ratios[count++] = given.items[i];
        if (is_new && DXI_FLAG("flip"))
            ratios[count++] = 1 / given.items[i];
    }
    if (count >= MOST)
        dxi_lower_give_up(l, "it has too many aspect ratios");
    return count;
}

static const dx_value *prior_box(dxi_lowering *l)
{
    image_shape(l, 1);
    return give_anchors(l, count_aspect_ratios(l) * length_of(l, "min_sizes") + length_of(l, "max_sizes"));
}

static const dx_value *anchor_generator(dxi_lowering *l)
{
    return give_anchors(l, length_of(l, "aspect_ratios") * length_of(l, "anchor_sizes"));
}

/* Boxes. */

/* An anchor has channels for its box, its confidence, each class, and perhaps its overlap. */
static const dx_value *yolo_box(dxi_lowering *l)
{
    dx_ctx *ctx = l->ctx;
    const dx_shape x = image_shape(l, 0);
    const dx_expr *anchors = DXI_N(dx_attr_ints(l->site, "anchors").count / 2),
                  *classes = dxi_paddle_positive(l, "class_num");
    const dx_expr *each = dx_add(ctx, classes, DXI_N(CORNERS + 1 + DXI_FLAG("iou_aware")));
    dxi_paddle_require_equal(l, x.dims[CHANNELS], dx_mul(ctx, anchors, each),
                             "the channels do not fit the anchors and classes");
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(x.dims[BATCH], DXI_N(2)), "`img_size`");
    const dx_expr *boxes = dx_mul(ctx, anchors, dxi_lower_volume(l, &x, HEIGHT, IMAGE_RANK));
    dxi_paddle_give(l, 1, result(l, &DXI_SIZES(x.dims[BATCH], boxes, classes)));
    return result(l, &DXI_SIZES(x.dims[BATCH], boxes, DXI_N(CORNERS)));
}

static const dx_value *box_coder(dxi_lowering *l)
{
    enum { PRIORS, VARIANCES, TARGETS };
    const dx_expr *priors = box_count(l, DXI_OPERAND(PRIORS));
    dxi_paddle_require_shape(l, DXI_OPERAND(VARIANCES), &DXI_SIZES(priors, DXI_N(CORNERS)), "the variance");
    if (dxi_paddle_attribute_is(l, "code_type", "encode_center_size"))
        return result(l, &DXI_SIZES(box_count(l, DXI_OPERAND(TARGETS)), priors, DXI_N(CORNERS)));
    dx_shape y = dxi_lower_ranked(l, DXI_OPERAND(TARGETS), 3, 3);
    y.dims[DXI_FLAG("axis") ? 0 : 1] = priors;
    y.dims[2] = DXI_N(CORNERS);
    dxi_paddle_require_shape(l, DXI_OPERAND(TARGETS), &y, "the target");
    return result(l, &y);
}

static const dx_value *nms(dxi_lowering *l)
{
    const dx_expr *boxes = box_count(l, DXI_OPERAND(0));
    return dxi_lower_tensor(l, DX_INT64,
                            &DXI_SIZES(dx_fresh_size(l->site, dx_min(l->ctx, boxes, DXI_N(1)), boxes)));
}

/* The scores are [images, classes, boxes], or [boxes, classes] with a count for each image. A row of the
 * result has a class, a score and a box. */
static const dx_value *multiclass_nms(dxi_lowering *l)
{
    const dx_shape boxes = dxi_lower_ranked(l, DXI_OPERAND(0), 3, 3),
                   scores = dxi_lower_ranked(l, DXI_OPERAND(1), 2, 3);
    const dx_expr *images = scores.dims[0];
    if (scores.rank == 3) {
        dxi_paddle_require_equal(l, boxes.dims[1], scores.dims[2],
                                 "the boxes and the scores differ in number");
        dx_require(l->site, dx_ge(l->ctx, boxes.dims[0], images),
                   "there are boxes for fewer images than there are scores");
    } else {
        dxi_paddle_require_equal(l, boxes.dims[1], scores.dims[1],
                                 "the boxes and the scores differ in their classes");
        images = DXI_OPERAND(2) ? dxi_lower_ranked(l, DXI_OPERAND(2), 1, 1).dims[0]
                                : dx_fresh_size(l->site, NULL, NULL);
    }
    const dx_expr *kept =
        survivors(l, images, dxi_lower_volume(l, &scores, scores.rank == 3, scores.rank), "keep_top_k");
    dxi_paddle_give(l, 1, integers(l, &DXI_SIZES(kept, DXI_N(1))));
    dxi_paddle_give(l, 2, integers(l, &DXI_SIZES(images)));
    return result(l, &DXI_SIZES(kept, dx_add(l->ctx, boxes.dims[2], DXI_N(2))));
}

/* Regions. */

static const dx_value *generate_proposals(dxi_lowering *l)
{
    enum { SCORES, DELTAS, IMAGE_SIZES, ANCHORS, VARIANCES };
    const dx_shape scores = image_shape(l, SCORES);
    dx_shape deltas = scores;
    deltas.dims[CHANNELS] = dx_mul(l->ctx, scores.dims[CHANNELS], DXI_N(CORNERS));
    dxi_paddle_require_shape(l, DXI_OPERAND(DELTAS), &deltas, "`bbox_deltas`");
    dx_require(l->site,
               dx_ge(l->ctx, dxi_lower_ranked(l, DXI_OPERAND(IMAGE_SIZES), 2, 2).dims[0], scores.dims[BATCH]),
               "`im_shape` must have a row for each image");
    for (size_t operand = ANCHORS; operand <= VARIANCES; operand++) {
        const dx_shape table = dxi_lower_shape(l, DXI_OPERAND(operand));
        if (!dxi_lower_holds(l, dx_ge(l->ctx, dxi_lower_volume(l, &table, 0, table.rank),
                                      dxi_lower_volume(l, &deltas, CHANNELS, IMAGE_RANK))))
            dx_note_unchecked(l->site,
                              "there may be fewer anchors than scores, and the data decides which are read");
    }
    const dx_expr *kept = survivors(l, scores.dims[BATCH], dxi_lower_volume(l, &scores, CHANNELS, IMAGE_RANK),
                                    "post_nms_top_n");
    dxi_paddle_give(l, 1, result(l, &DXI_SIZES(kept, DXI_N(1))));
    dxi_paddle_give(l, 2, integers(l, &DXI_SIZES(scores.dims[BATCH])));
    return result(l, &DXI_SIZES(kept, DXI_N(CORNERS)));
}

/* Each region goes to one level. */
static const dx_value *distribute_fpn_proposals(dxi_lowering *l)
{
    const dx_expr *all = box_count(l, DXI_OPERAND(0)), *rest = all;
    const size_t levels = dxi_paddle_result_count(l, 0);
    for (size_t level = 0; level < levels && dxi_lowering_ok(l); level++) {
        const dx_expr *own = level + 1 < levels ? dx_fresh_size(l->site, NULL, rest) : rest;
        rest = dx_sub(l->ctx, rest, own);
        dxi_paddle_give_item(l, 0, level, result(l, &DXI_SIZES(own, DXI_N(CORNERS))));
        if (DXI_OPERAND(1))
            dxi_paddle_give_item(l, 1, level, dxi_lower_like(l, DXI_OPERAND(1), DX_INT32));
    }
    dxi_paddle_give(l, 2, integers(l, &DXI_SIZES(all, DXI_N(1))));
    return NULL;
}

static const dx_value *collect_fpn_proposals(dxi_lowering *l)
{
    const dxi_lower_values levels = dxi_paddle_vector(l, 0);
    const dx_expr *all = box_count(l, dxi_lower_concat(l, levels.items, levels.count, 0));
    if (DXI_OPERAND(2))
        dxi_paddle_give(l, 1, dxi_lower_like(l, DXI_OPERAND(2), DX_INT32));
    return result(l,
                  &DXI_SIZES(dx_min(l->ctx, all, dxi_paddle_positive(l, "post_nms_topn")), DXI_N(CORNERS)));
}

static const dx_value *pool_regions(dxi_lowering *l)
{
    enum { BOXES = 1, BOXES_OF_EACH_IMAGE };
    const dx_shape x = image_shape(l, 0);
    dx_shape y = DXI_SIZES(box_count(l, DXI_OPERAND(BOXES)), x.dims[CHANNELS],
                           dxi_paddle_positive(l, "pooled_height"), dxi_paddle_positive(l, "pooled_width"));
    dxi_paddle_require_shape(l, DXI_OPERAND(BOXES_OF_EACH_IMAGE), &DXI_SIZES(x.dims[BATCH]), "`boxes_num`");
    if (dx_has_attr(l->site, "output_channels")) {
        y.dims[CHANNELS] = dxi_paddle_positive(l, "output_channels");
        dxi_paddle_require_equal(l, x.dims[CHANNELS], dxi_lower_volume(l, &y, CHANNELS, IMAGE_RANK),
                                 "the input must have a channel for each element of a region's result");
    }
    dxi_paddle_give(l, 1, dxi_lower_tensor(l, DX_INT64, &y));
    return result(l, &y);
}

/* The paths are as long as the longest sequence. */
static const dx_value *viterbi_decode(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 3, 3);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(x.dims[2], x.dims[2]),
                             "the matrix of transitions");
    dxi_paddle_require_shape(l, DXI_OPERAND(2), &DXI_SIZES(x.dims[0]), "the tensor of lengths");
    dxi_paddle_give(
        l, 1, dxi_lower_tensor(l, DX_INT64, &DXI_SIZES(x.dims[0], dx_fresh_size(l->site, NULL, x.dims[1]))));
    return result(l, &DXI_SIZES(x.dims[0]));
}

static const dx_value *gather_tree(dxi_lowering *l)
{
    const dx_shape ids = dxi_lower_ranked(l, DXI_OPERAND(0), 3, 3);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &ids, "`parents`");
    return result(l, &ids);
}

static const dxi_paddle_row rows[] = {
    {"anchor_generator", anchor_generator},
    {"box_clip", dxi_paddle_same_shape},
    {"box_coder", box_coder},
    {"collect_fpn_proposals", collect_fpn_proposals, .is_misrecorded = true},
    {"distribute_fpn_proposals", distribute_fpn_proposals},
    {"gather_tree", gather_tree},
    {"generate_proposals", generate_proposals},
    {"matrix_nms", multiclass_nms},
    {"multiclass_nms3", multiclass_nms},
    {"nms", nms},
    {"prior_box", prior_box},
    {"psroi_pool", pool_regions},
    {"roi_align", pool_regions},
    {"roi_pool", pool_regions},
    {"viterbi_decode", viterbi_decode, .is_misrecorded = true},
    {"yolo_box", yolo_box, .is_misrecorded = true},
};

DXI_PADDLE_FAMILY(detection, rows);

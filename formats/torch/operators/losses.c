/* Losses. Each is a scalar, unless `reduction` asks for one of each element or sample. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/promotion.h"

#define TENSORS "self input input1 input2 target anchor positive negative"

static const dx_value *reduced(dxi_lowering *l, dx_dtype dtype, const dx_shape *each)
{
    enum { NONE, MEAN };
    return dxi_lower_tensor(l, dxi_real_dtype(dxi_floating_dtype(dtype)),
                            dxi_arg_int(l, "reduction", MEAN) == NONE ? each : &(dx_shape){0});
}

static dx_shape common_shape(dxi_lowering *l, size_t count)
{
    dx_shape common = {0};
    for (size_t i = 0; i < count; i++) {
        const dx_shape own = dxi_lower_shape(l, dxi_arg_at(l, i));
        common = dx_require_broadcast(l->site, &common, &own);
    }
    return common;
}

/* The variant is the number of operands. */
static const dx_value *lower_by_element(dxi_lowering *l)
{
    const dx_shape each = common_shape(l, *(const size_t *)dxi_torch_variant(l));
    return reduced(l, dxi_result_dtype(l, TENSORS), &each);
}

/* Those operands are vectors, along their last axis. */
static const dx_value *lower_by_vector(dxi_lowering *l)
{
    dx_shape each = common_shape(l, *(const size_t *)dxi_torch_variant(l));
    each.rank -= each.rank > 0;
    if (dxi_has_arg(l, "target")) {
        const dx_shape target = dxi_arg_shape(l, "target");
        each = dx_require_broadcast(l->site, &each, &target);
    }
    return reduced(l, dxi_result_dtype(l, TENSORS), &each);
}

/* The target has a class for each place, or a probability for each class. */
static const dx_value *lower_by_class(dxi_lowering *l)
{
    const dx_value *scores = dxi_arg_self(l), *target = dxi_arg(l, "target");
    const dx_shape shape = dxi_lower_ranked(l, scores, 1, DX_MAX_RANK), given = dxi_lower_shape(l, target);
    const size_t classes = shape.rank > 1;
    dx_shape each = {0};
    dxi_lower_append(l, &each, &shape, 0, classes);
    dxi_lower_append(l, &each, &shape, classes + 1, shape.rank);
    const bool has_probabilities = dxi_is_float_dtype(dxi_dtype_of_value(target));
    dxi_lower_require_shape(l, &given,
                            has_probabilities        ? &shape
                            : classes || !given.rank ? &each
                                                     : &DXI_SIZES(DXI_N(1)),
                            "the target");
    if (!has_probabilities)
        dxi_lower_take(l, scores, classes, dxi_lower_same_type(l, target));
    if (dxi_has_arg(l, "weight")) {
        const dx_shape weight = dxi_arg_shape(l, "weight");
        dxi_lower_require_shape(l, &weight, &DXI_SIZES(shape.dims[classes]), "the weight");
    }
    dxi_give_statistic(l, 1, &(dx_shape){0});
    return reduced(l, has_probabilities ? dxi_result_dtype(l, TENSORS " weight") : dxi_dtype_of_value(scores),
                   &each);
}

static const size_t two = 2, three = 3;

static const dxi_torch_operator_row rows[] = {
    {"binary_cross_entropy binary_cross_entropy_with_logits hinge_embedding_loss huber_loss kl_div l1_loss "
     "mse_loss "
     "poisson_nll_loss smooth_l1_loss soft_margin_loss",
     lower_by_element, &two},
    {"margin_ranking_loss", lower_by_element, &three},
    {"cosine_embedding_loss", lower_by_vector, &two},
    {"triplet_margin_loss", lower_by_vector, &three},
    {"cross_entropy_loss nll_loss nll_loss2d nll_loss2d_forward nll_loss_forward nll_loss_nd",
     lower_by_class},
};

const dxi_torch_family dxi_torch_losses = {rows, DX_COUNT(rows)};

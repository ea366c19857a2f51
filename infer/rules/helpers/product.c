#include "infer/rules/helpers/product.h"

void dxi_transpose_matrices(dx_shape *shape)
{
    if (shape->rank < 2)
        return;
    const dx_expr *last = shape->dims[shape->rank - 1];
    shape->dims[shape->rank - 1] = shape->dims[shape->rank - 2];
    shape->dims[shape->rank - 2] = last;
}

dx_shape dxi_input_matrix(dx_site *site, size_t input, const char *transposes)
{
    dx_shape shape = dx_input_of_rank(site, input, 2);
    if (dx_attr_int(site, transposes, 0))
        dxi_transpose_matrices(&shape);
    return shape;
}

dx_shape dxi_multiply(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b)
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

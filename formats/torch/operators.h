/* The tables of operators, and the rule that runs a row of one. The families are in operators/. */
#ifndef DXI_TORCH_OPERATORS_H
#define DXI_TORCH_OPERATORS_H

#include "formats/lowering/lowering.h"
#include "formats/torch/program.h"

/* Returns the first output, or NULL if it has given all that there are by dxi_give_output(). */
typedef const dx_value *dxi_torch_lowering(dxi_lowering *l);

struct dxi_torch_operator_row {
    /* With spaces between them. One of ATen's has no "aten.", and stands for every overload unless it names
     * one. It stands for its twins `name_` and `name_copy` too. */
    const char *names;
    dxi_torch_lowering *lower;
    const void *variant; /* For dxi_torch_variant(). */
    bool gives_views;    /* A result may share the elements of the first argument that holds tensors. */
};

typedef struct dxi_torch_family {
    const dxi_torch_operator_row *rows;
    size_t count;
    bool gives_views; /* Each of its rows does. */
} dxi_torch_family;

/* clang-format off */
#define DXI_TORCH_FAMILIES(X)                                                                             \
    X(attention) X(conversion) X(convolution) X(creation) X(fourier) X(indexing) X(joining) X(layout)     \
    X(linalg) X(losses) X(normalization) X(pointwise) X(pooling) X(products) X(quantization) X(recurrent) \
    X(reductions) X(selection) X(slicing) X(symbolic)
/* clang-format on */

#define DXI_DECLARE_TORCH_FAMILY(name) extern const dxi_torch_family dxi_torch_##name;
DXI_TORCH_FAMILIES(DXI_DECLARE_TORCH_FAMILY)

/* Registers the rule of an operator such as "aten.add.Tensor". Returns the index of its row, or -1 if it has
 * none. */
int64_t dxi_register_torch_operator(dx_ctx *ctx, const char *op);
/* Returns NULL for -1, and past the last. */
const dxi_torch_operator_row *dxi_torch_row_at(int64_t index);
bool dxi_torch_row_gives_views(const dxi_torch_operator_row *row);

bool dxi_is_in_place_operator(const char *op);
bool dxi_is_higher_order(const char *op);

static inline const void *dxi_torch_variant(const dxi_lowering *l)
{
    return ((const dxi_torch_operator_row *)dx_site_payload(l->site))->variant;
}

#endif

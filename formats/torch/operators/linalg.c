/* Factorisations, and what rests on them. */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

#include <string.h>

typedef struct matrices {
    dx_dtype dtype;
    dx_shape batch;
    const dx_expr *rows, *columns, *shorter;
} matrices;

/* The work depends on the algorithm. A step of Det has the node listed as uncounted for that. */
static matrices read_matrices(dxi_lowering *l, bool are_square)
{
    const dx_value *x = dxi_arg_self(l);
    matrices m = {dxi_dtype_of_value(x), dxi_lower_ranked(l, x, 2, DX_MAX_RANK)};
    m.batch.rank -= m.batch.rank ? 2 : 0;
    m.rows = m.batch.dims[m.batch.rank];
    m.columns = m.batch.dims[m.batch.rank + 1];
    m.shorter = dx_min(l->ctx, m.rows, m.columns);
    DXI_APPLY(l, "Det", dxi_lower_tensor(l, DX_FLOAT32, &DXI_SIZES(m.rows, are_square ? m.columns : m.rows)));
    return m;
}

static const dx_value *batch_of(dxi_lowering *l, const matrices *m, dx_dtype dtype, const dx_shape *each)
{
    dx_shape shape = m->batch;
    dxi_lower_append(l, &shape, each, 0, each->rank);
    return dxi_lower_tensor(l, dtype, &shape);
}

/* A second output says for each matrix whether it worked. */
static const dx_value *lower_square_function(dxi_lowering *l)
{
    const matrices m = read_matrices(l, true);
    dxi_give_output(l, 1, batch_of(l, &m, DX_INT32, &(dx_shape){0}));
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

/* The kernels behind some functions also give their LU factors, its pivots and whether it worked. */
static void give_factors(dxi_lowering *l, const matrices *m, size_t first)
{
    dxi_give_output(l, first, dxi_lower_same_type(l, dxi_arg_self(l)));
    dxi_give_output(l, first + 1, batch_of(l, m, DX_INT32, &DXI_SIZES(m->rows)));
    dxi_give_output(l, first + 2, batch_of(l, m, DX_INT32, &(dx_shape){0}));
}

/* The variant is set if it gives a sign and a logarithm. */
static const dx_value *lower_determinant(dxi_lowering *l)
{
    const matrices m = read_matrices(l, true);
    if (dxi_torch_variant(l))
        dxi_give_output(l, 1, batch_of(l, &m, dxi_real_dtype(m.dtype), &(dx_shape){0}));
    give_factors(l, &m, dxi_torch_variant(l) ? 2 : 1);
    return batch_of(l, &m, m.dtype, &(dx_shape){0});
}

static const dx_value *lower_eigenvalues(dxi_lowering *l)
{
    const matrices m = read_matrices(l, true);
    const bool has_vectors = dxi_arg_bool(l, "compute_v", true);
    dxi_give_output(l, 1,
                    has_vectors ? dxi_lower_same_type(l, dxi_arg_self(l))
                                : dxi_lower_tensor(l, m.dtype, &DXI_SIZES(DXI_N(0))));
    return batch_of(l, &m, dxi_real_dtype(m.dtype), &DXI_SIZES(m.rows));
}

static const dx_value *lower_svd(dxi_lowering *l)
{
    const matrices m = read_matrices(l, false);
    const bool is_full = dxi_arg_bool(l, "full_matrices", dxi_torch_variant(l));
    const dx_value *empty =
        dxi_arg_bool(l, "compute_uv", true) ? NULL : dxi_lower_tensor(l, m.dtype, &DXI_SIZES(DXI_N(0)));
    dxi_give_output(l, 1, batch_of(l, &m, dxi_real_dtype(m.dtype), &DXI_SIZES(m.shorter)));
    dxi_give_output(l, 2,
                    empty ? empty
                          : batch_of(l, &m, m.dtype, &DXI_SIZES(is_full ? m.columns : m.shorter, m.columns)));
    return empty ? empty : batch_of(l, &m, m.dtype, &DXI_SIZES(m.rows, is_full ? m.rows : m.shorter));
}

static const dx_value *lower_qr(dxi_lowering *l)
{
    const matrices m = read_matrices(l, false);
    const char *mode = dxi_arg_string(l, "mode", "reduced");
    const dx_expr *inner = strcmp(mode, "complete") == 0 ? m.rows : m.shorter;
    dxi_give_output(l, 1, batch_of(l, &m, m.dtype, &DXI_SIZES(inner, m.columns)));
    return strcmp(mode, "r") == 0 ? dxi_lower_tensor(l, m.dtype, &DXI_SIZES(DXI_N(0)))
                                  : batch_of(l, &m, m.dtype, &DXI_SIZES(m.rows, inner));
}

/* The right side holds vectors if it is one, or has the shape of A less its last axis. */
static const dx_value *lower_solve(dxi_lowering *l)
{
    matrices m = read_matrices(l, true);
    dx_shape b = dxi_lower_ranked(l, dxi_arg(l, "B"), 1, DX_MAX_RANK), each = {0};
    bool holds_vectors = b.rank == m.batch.rank + 1;
    for (size_t axis = 0; axis < b.rank && holds_vectors && b.rank > 1; axis++)
        holds_vectors = dx_in_case(l->site, dx_eq(l->ctx, b.dims[axis], m.batch.dims[axis]));
    const size_t own = holds_vectors || b.rank < 2 ? 1 : 2;
    dxi_lower_append(l, &each, &b, b.rank - own, b.rank);
    dx_require(l->site, dx_eq(l->ctx, each.dims[dxi_arg_bool(l, "left", true) ? 0 : own - 1], m.rows),
               "the right side does not fit the matrix");
    give_factors(l, &m, 1);
    b.rank -= each.rank;
    m.batch = dx_require_broadcast(l->site, &m.batch, &b);
    return batch_of(l, &m, m.dtype, &each);
}

static const dxi_torch_operator_row rows[] = {
    {"inverse linalg_cholesky linalg_cholesky_ex linalg_inv linalg_inv_ex linalg_matrix_exp "
     "linalg_matrix_power "
     "matrix_exp matrix_power",
     lower_square_function},
    {"_linalg_det det linalg_det logdet", lower_determinant},
    {"_linalg_slogdet linalg_slogdet slogdet", lower_determinant, "signed"},
    {"_linalg_eigh linalg_eigh linalg_eigvalsh", lower_eigenvalues},
    {"_linalg_svd", lower_svd},
    {"linalg_svd", lower_svd, "full by default"},
    {"linalg_qr", lower_qr},
    {"_linalg_solve_ex linalg_solve", lower_solve},
};

const dxi_torch_family dxi_torch_linalg = {rows, DX_COUNT(rows)};

/* A computed table (Brace, Rudell and Bryant, Efficient Implementation of a BDD Package, 1990): the recent
 * results of operations on two normal forms. A slot is picked by structure, so the work that is saved never
 * depends on addresses. Only under a guard. */
#ifndef DXI_OPERATION_CACHE_H
#define DXI_OPERATION_CACHE_H

#include "dimexpr/node.h"

enum { DXI_CACHED_OPERATIONS = 512 };

typedef struct dxi_cached_operation {
    const dx_expr *a, *b, *result;
    dx_kind kind;
} dxi_cached_operation;

typedef const dx_expr *dxi_normal_operation(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b);

/* Returns what `operation` does. A kind has one operation. */
static inline const dx_expr *dxi_cached_apply(dx_ctx *ctx, dxi_normal_operation *operation, dx_kind kind,
                                              const dx_expr *a, const dx_expr *b)
{
    if (!ctx->operations)
        ctx->operations = DXI_NEW_ZEROED(&ctx->arena, dxi_cached_operation, DXI_CACHED_OPERATIONS);
    const uint64_t hash = dxi_hash_mix(3 * a->hash + kind, b->hash);
    dxi_cached_operation *slot = &ctx->operations[hash % DXI_CACHED_OPERATIONS];
    dxi_step(ctx, 1);
    if (slot->a != a || slot->b != b || slot->kind != kind) {
        const dx_expr *result = operation(ctx, kind, a, b);
        *slot = (dxi_cached_operation){a, b, result, kind};
    }
    return slot->result;
}

#endif

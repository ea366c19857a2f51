#include "passes/memory/layout.h"

#include <dimexpr/memory.h>

static bool check_buffer(dx_ctx *ctx, const dx_buffer *buffer, size_t index)
{
    if (!dxi_accept(ctx, buffer->bytes))
        return false;
    if (dx_expr_is_condition(buffer->bytes) ||
        (buffer->bytes->kind == DX_INTEGER && buffer->bytes->integer.small < 0))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "buffer %zu cannot have %s bytes", index,
                    dx_print(ctx, buffer->bytes));
    if (buffer->first > buffer->last || buffer->last > INT64_MAX)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "buffer %zu cannot be held from step %zu to step %zu", index,
                    buffer->first, buffer->last);
    return dxi_ok(ctx);
}

const dx_expr *dx_place_buffers(dx_facts *facts, const dx_buffer *buffers, size_t count, int64_t alignment,
                                const dx_expr **offsets)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    if (!dxi_accept(ctx, count == 0 || (buffers && offsets)))
        return NULL;
    dxi_arena arena = {.ctx = ctx};
    dxi_basis basis = dxi_new_basis(facts, count, &arena);
    dxi_hold *holds = DXI_NEW(&arena, dxi_hold, count);
    const dxi_polynomial **sizes = DXI_NEW(&arena, const dxi_polynomial *, count);
    for (size_t i = 0; i < count && check_buffer(ctx, &buffers[i], i); i++) {
        holds[i] = (dxi_hold){i, buffers[i].first, buffers[i].last};
        sizes[i] = dxi_polynomial_of(&basis, buffers[i].bytes);
    }
    const dxi_timeline timeline = dxi_new_timeline(holds, dxi_ok(ctx) ? count : 0, count, &arena);
    dxi_layout layout;
    const dx_expr *size = dxi_ok(ctx) && dxi_lay_out(&basis, &timeline, sizes, alignment, &layout)
                              ? dxi_maximum_formula(&basis, &layout.size)
                              : NULL;
    for (size_t i = 0; i < count && dxi_ok(ctx); i++)
        offsets[i] = dxi_offset_formula(&basis, &layout, i);
    dxi_arena_free(&arena);
    return dxi_ok(ctx) ? size : NULL;
}

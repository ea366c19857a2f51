/* The loops around the additions: staging elements, and starting, settling and delivering a tile. The
 * compiler vectorises them from the scalar arithmetic that the CUDA kernels share. */
#ifndef DXI_TILE_LOOPS_H
#define DXI_TILE_LOOPS_H

#include "kernels/cpu/vector.h"

DXI_INLINE void load_all(dx_dtype dtype, const char *restrict data, int64_t stride, int64_t count,
                         dxi_word *restrict words)
{
    const int bytes = dxi_bytes_of(dtype);
    if (stride == bytes) {
        for (int64_t i = 0; i < count; i++)
            words[i].bits = dxi_load(dtype, data + i * bytes).bits;
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            words[i].bits = dxi_load(dtype, data + i * stride).bits;
    }
}

static void stage(const dxi_recipe *recipe, const char *data, int64_t stride, int64_t count, dxi_word *words)
{
    const dxi_recipe local = *recipe;
    switch (local.from) {
#define LOAD_CASE(name, bytes, code)                \
    case name:                                      \
        load_all(name, data, stride, count, words); \
        break;
        DXI_NUMERIC_DTYPES(LOAD_CASE)
#undef LOAD_CASE
    default:
        break;
    }
    if (local.to == DX_BOOL) {
        /* Shifting out a float's sign makes -0.0 false. */
        const int ignored = dxi_is_real(local.from);
        for (int64_t i = 0; i < count; i++)
            words[i].bits = (words[i].bits << ignored != 0) ^ local.flip;
    } else if (local.casts) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_prepare(&local, words[i]);
    } else if (local.flip) {
        for (int64_t i = 0; i < count; i++)
            words[i].bits ^= local.flip;
    }
}

static void start(dxi_fold fold, dxi_tile *tile)
{
    const reals identity = splat(dxi_identity(fold));
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane += WIDTH) {
        store_words(tile->value + lane, identity);
        store_words(tile->residual + lane, (reals){0});
        store_words(tile->shift + lane, (reals){0});
        store_words(tile->settled + lane, (reals){0});
        store_words(tile->error + lane, (reals){0});
    }
}

DXI_INLINE void settle_lanes(dxi_fold fold, dxi_tile *tile, double count)
{
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane++) {
        dxi_state state = dxi_lane_state(tile, lane);
        dxi_settle(fold, &state, count);
        tile->value[lane].real = state.value.real;
        tile->residual[lane] = state.residual;
        tile->shift[lane] = state.shift;
        tile->settled[lane] = state.settled;
        tile->error[lane] = state.error;
    }
}

static void settle(dxi_fold fold, dxi_tile *tile, double count)
{
    if (fold == DXI_MOMENTS)
        settle_lanes(DXI_MOMENTS, tile, count);
    else if (fold == DXI_SUM)
        settle_lanes(DXI_SUM, tile, count);
}

DXI_INLINE void finish_lanes(dxi_fold fold, dxi_recipe recipe, dxi_tile *tile)
{
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane++)
        tile->value[lane].bits =
            dxi_finish(fold, &recipe, dxi_summarise(fold, dxi_lane_state(tile, lane), 0)).bits;
}

DXI_INLINE void store_all(dx_dtype dtype, const dxi_word *restrict words, int64_t count,
                          char *restrict output, int64_t stride)
{
    for (int64_t i = 0; i < count; i++)
        dxi_store(dtype, output + i * stride, words[i]);
}

static void deliver(const dxi_recipe *recipe, dxi_tile *tile, char *output, int64_t stride)
{
    const int64_t lanes = tile->lanes;
    if (recipe->fold == DXI_MOMENTS)
        finish_lanes(DXI_MOMENTS, *recipe, tile);
    else if (recipe->fold == DXI_SUM)
        finish_lanes(DXI_SUM, *recipe, tile);
    else if (recipe->flip)
        finish_lanes(DXI_INTEGER_MAXIMUM, *recipe, tile);
    if (recipe->root) {
        for (int64_t lane = 0; lane < lanes; lane++)
            tile->value[lane].real = sqrt(tile->value[lane].real);
    }
    if (recipe->to == DX_FLOAT32 && stride == sizeof(float))
        store_all(DX_FLOAT32, tile->value, lanes, output, sizeof(float));
    else if (dxi_bytes_of(recipe->to) == sizeof(dxi_word))
        store_all(DX_UINT64, tile->value, lanes, output, stride);
    else
        store_all(recipe->to, tile->value, lanes, output, stride);
}

#endif

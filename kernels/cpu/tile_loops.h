/* The loops around the additions: staging elements, and starting and delivering a tile. The
 * compiler vectorises them from the scalar arithmetic that the CUDA kernels share. */
#ifndef DXI_TILE_LOOPS_H
#define DXI_TILE_LOOPS_H

#include "kernels/cpu/vector.h"

enum { STAGE_PREFETCH = 2048 };

SPECIALISED void load_all(dx_dtype dtype, const char *restrict data, int64_t stride, int64_t count,
                          uint64_t *restrict words)
{
    const int bytes = dxi_bytes_of(dtype);
    if (stride == bytes) {
        prefetch_lines(data, STAGE_PREFETCH, count * bytes);
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_load(dtype, data + i * bytes).bits;
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_load(dtype, data + i * stride).bits;
    }
}

static void stage(const dxi_recipe *recipe, const char *data, int64_t stride, int64_t count, uint64_t *words)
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
        /* Without its sign, -0.0 is false. */
        const uint64_t significant = dxi_is_real(local.from) ? INT64_MAX : UINT64_MAX;
        for (int64_t i = 0; i < count; i++)
            words[i] = ((words[i] & significant) != 0) ^ local.flip;
    } else if (local.casts) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_prepare(&local, dxi_bits_word(words[i])).bits;
    } else if (local.flip) {
        for (int64_t i = 0; i < count; i++)
            words[i] ^= local.flip;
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
        store_words(tile->flushed + lane, (reals){0});
        store_words(tile->error + lane, (reals){0});
    }
}

DXI_INLINE void finish_lanes(dxi_fold fold, dxi_recipe recipe, dxi_tile *tile)
{
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane++)
        tile->value[lane] =
            dxi_finish(fold, &recipe, dxi_summarise(fold, dxi_lane_state(tile, lane), 0)).real;
}

DXI_INLINE void store_all(dx_dtype dtype, const double *restrict words, int64_t count, char *restrict output,
                          int64_t stride)
{
    for (int64_t i = 0; i < count; i++)
        dxi_store(dtype, output + i * stride, dxi_real_word(words[i]));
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
            tile->value[lane] = sqrt(tile->value[lane]);
    }
    if (recipe->to == DX_FLOAT32 && stride == sizeof(float))
        store_all(DX_FLOAT32, tile->value, lanes, output, sizeof(float));
    else if (dxi_bytes_of(recipe->to) == sizeof(dxi_word))
        store_all(DX_UINT64, tile->value, lanes, output, stride);
    else
        store_all(recipe->to, tile->value, lanes, output, stride);
}

#endif

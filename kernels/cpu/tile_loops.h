/* The loops around the additions: starting and delivering a tile. The compiler vectorises them from the
 * scalar arithmetic that the CUDA kernels share. */
#ifndef DXI_TILE_LOOPS_H
#define DXI_TILE_LOOPS_H

#include "kernels/cpu/vector.h"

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

/* Its count only says that it is not empty. */
DXI_INLINE dxi_partial lane_partial(dxi_fold fold, const dxi_tile *tile, int64_t lane)
{
    return dxi_summarise(fold, dxi_lane_state(tile, lane), 1);
}

static bool find_ranges(const dxi_recipe *given, const dxi_tile *tile, int8_t *restrict ranges)
{
    const dxi_recipe recipe = *given;
    const int64_t lanes = tile->lanes;
    uint8_t seen = 0;
    for (int64_t lane = 0; lane < lanes; lane++) {
        ranges[lane] = (int8_t)dxi_range_of(&recipe, lane_partial(DXI_MOMENTS, tile, lane));
        seen |= (uint8_t)ranges[lane];
    }
    return seen != DXI_ORDINARY;
}

static void summarise(dxi_fold fold, const dxi_tile *tile, dxi_partials partials)
{
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane++)
        dxi_set_partial(fold, partials, lane, lane_partial(fold, tile, lane));
}

DXI_INLINE void merge_all(dxi_fold fold, dxi_partials into, dxi_partials others, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        dxi_set_partial(fold, into, i,
                        dxi_merge(fold, dxi_partial_at(fold, into, i), dxi_partial_at(fold, others, i)));
}

static void merge(dxi_fold fold, dxi_partials into, dxi_partials others, int64_t length)
{
    switch (fold) {
#define MERGE_CASE(name)                       \
    case name:                                 \
        merge_all(name, into, others, length); \
        break;
        DXI_REAL_FOLDS(MERGE_CASE)
        DXI_INTEGER_FOLDS(MERGE_CASE)
#undef MERGE_CASE
    }
}

DXI_INLINE void finish_lanes(dxi_fold fold, dxi_recipe recipe, dxi_tile *tile)
{
    const int64_t lanes = tile->lanes;
    for (int64_t lane = 0; lane < lanes; lane++)
        tile->value[lane] = dxi_finish(fold, &recipe, lane_partial(fold, tile, lane)).real;
}

DXI_INLINE void store_all(dx_dtype dtype, const double *restrict words, int64_t count, char *restrict output,
                          int64_t stride)
{
    for (int64_t i = 0; i < count; i++)
        dxi_store(dtype, output + i * stride, dxi_real_word(words[i]));
}

static void store_words_as(dx_dtype dtype, const double *words, int64_t count, char *output, int64_t stride)
{
    switch (stride == dxi_bytes_of(dtype) ? dtype : DX_DTYPE_UNKNOWN) {
#define STORE_CASE(name, bytes, code)                 \
    case name:                                        \
        store_all(name, words, count, output, bytes); \
        break;
        DXI_NUMERIC_DTYPES(STORE_CASE)
#undef STORE_CASE
    default:
        store_all(dtype, words, count, output, stride);
    }
}

static void deliver(const dxi_recipe *given, dxi_tile *tile, dxi_outputs outputs, int64_t offset,
                    int64_t stride)
{
    const dxi_recipe recipe = *given;
    const int64_t lanes = tile->lanes;
    if (recipe.fold == DXI_MOMENTS)
        finish_lanes(DXI_MOMENTS, recipe, tile);
    else if (recipe.fold == DXI_SUM)
        finish_lanes(DXI_SUM, recipe, tile);
    else if (recipe.fold == DXI_PRODUCT)
        finish_lanes(DXI_PRODUCT, recipe, tile);
    else if (recipe.flip)
        finish_lanes(DXI_INTEGER_MAXIMUM, recipe, tile);
    if (recipe.root) {
        for (int64_t lane = 0; lane < lanes; lane++)
            tile->value[lane] = sqrt(tile->value[lane]);
    }
    store_words_as(recipe.to, tile->value, lanes, outputs.result + offset, stride);
    if (outputs.mean) {
        for (int64_t lane = 0; lane < lanes; lane++)
            tile->value[lane] = dxi_finish_mean(&recipe, lane_partial(DXI_MOMENTS, tile, lane));
        store_words_as(recipe.to, tile->value, lanes, outputs.mean + offset, stride);
    }
}

#endif

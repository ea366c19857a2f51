/* The loops that copy a block of rows into the cache, in a form that the others can read. The compiler
 * vectorises them. */
#ifndef DXI_STAGE_LOOPS_H
#define DXI_STAGE_LOOPS_H

#include "kernels/cpu/vector.h"

enum { INTERLEAVED_CHUNK_BYTES = 512 };

/* Gathering. */

/* Parts `count` rows whose elements alternate. With a constant count this becomes loads and shuffles. */
DXI_INLINE void deinterleave(int bytes, int count, const char *restrict data, int64_t length,
                             char *restrict rows)
{
    const int64_t chunk = INTERLEAVED_CHUNK_BYTES / bytes / 4;
    int64_t first = 0;
    for (; first + chunk <= length; first += chunk) {
        prefetch_lines(data, first * count * bytes + PREFETCH_BYTES, chunk * count * bytes);
        for (int64_t i = first; i < first + chunk; i++) {
            for (int row = 0; row < count; row++)
                dxi_store_bits(rows + (row * length + i) * bytes, bytes,
                               dxi_load_bits(data + (i * count + row) * bytes, bytes));
        }
    }
#pragma GCC unroll 1
    for (int64_t i = first; i < length; i++) {
        for (int row = 0; row < count; row++)
            dxi_store_bits(rows + (row * length + i) * bytes, bytes,
                           dxi_load_bits(data + (i * count + row) * bytes, bytes));
    }
}

SPECIALISED void gather_rows(int bytes, dxi_rows rows, char *restrict compact)
{
    const int64_t interleaved = rows.stride == bytes && rows.step == rows.count * bytes ? rows.count : 0;
    if (interleaved == 2) {
        deinterleave(bytes, 2, rows.data, rows.length, compact);
    } else if (interleaved == 3) {
        deinterleave(bytes, 3, rows.data, rows.length, compact);
    } else if (interleaved == 4) {
        deinterleave(bytes, 4, rows.data, rows.length, compact);
    } else {
        for (int64_t row = 0; row < rows.count; row++, compact += rows.length * bytes) {
            const char *data = rows.data + row * rows.stride;
#pragma GCC unroll 4
            for (int64_t i = 0; i < rows.length; i++)
                dxi_store_bits(compact + i * bytes, bytes, dxi_load_bits(data + i * rows.step, bytes));
        }
    }
}

static void gather(int bytes, const dxi_rows *rows, char *compact)
{
#define BODY(constant) gather_rows(constant, *rows, compact)
    FOR_WIDTH(bytes);
#undef BODY
}

/* Widening. */

/* Prepares the words too, unless that takes a cast to another dtype than bool or float64. */
SPECIALISED void decode_all(dx_dtype dtype, const dxi_recipe *recipe, const char *restrict data,
                            int64_t count, uint64_t *restrict words)
{
    const int bytes = dxi_bytes_of(dtype);
    const uint64_t flip = recipe->flip;
    if (recipe->to == DX_BOOL) {
        /* Without its sign, -0.0 is false. */
        const uint64_t significant = UINT64_MAX >> (64 - 8 * bytes + dxi_is_real(dtype));
        for (int64_t i = 0; i < count; i++)
            words[i] = ((dxi_load_bits(data + i * bytes, bytes) & significant) != 0) ^ flip;
    } else if (recipe->to == DX_FLOAT64 && !dxi_is_real(dtype)) {
        for (int64_t i = 0; i < count; i++) {
            const uint64_t bits = dxi_load(dtype, data + i * bytes).bits;
            /* From 32 bits, every instruction set converts whole vectors. */
            const double real = dtype == DX_UINT64               ? (double)bits
                                : bytes < 4 || dtype == DX_INT32 ? (double)(int32_t)bits
                                                                 : (double)(int64_t)bits;
            words[i] = dxi_real_word(real).bits;
        }
    } else {
        const uint64_t early_flip = recipe->casts ? 0 : flip;
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_load(dtype, data + i * bytes).bits ^ early_flip;
    }
}

/* dxi_load() and dxi_prepare() on neighbouring elements. */
static void widen_run(const dxi_recipe *given, const char *data, int64_t count, uint64_t *words)
{
    const dxi_recipe recipe = *given;
    switch (recipe.from) {
#define DECODE_CASE(name, bytes, code)                 \
    case name:                                         \
        decode_all(name, &recipe, data, count, words); \
        break;
        DXI_NUMERIC_DTYPES(DECODE_CASE)
#undef DECODE_CASE
    default:
        break;
    }
    if (recipe.casts && recipe.to != DX_BOOL && recipe.to != DX_FLOAT64) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_prepare(&recipe, dxi_bits_word(words[i])).bits;
    }
}

static void widen(const dxi_recipe *recipe, const dxi_rows *rows, double scale, uint64_t *words)
{
    const int64_t count = rows->count * rows->length, size = rows->length * rows->step;
    /* The next block lies further along a single row, or else in the next rows. */
    const int64_t ahead =
        rows->count == 1 ? PREFETCH_BYTES : (int64_t)((uint64_t)rows->count * (uint64_t)rows->stride);
    for (int64_t row = 0; row < rows->count; row++) {
        const char *data = rows->data + row * rows->stride;
        prefetch_lines(data, ahead, size);
        widen_run(recipe, data, rows->length, words + row * rows->length);
    }
    for (int64_t i = 0; scale != 1 && i < count; i++)
        words[i] = dxi_real_word(dxi_bits_word(words[i]).real * scale).bits;
}

#endif

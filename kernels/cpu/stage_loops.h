/* The loops that copy a block of rows into the cache, in a form that the others can read. The compiler
 * vectorises them. */
#ifndef DXI_STAGE_LOOPS_H
#define DXI_STAGE_LOOPS_H

#include "kernels/cpu/vector.h"

enum { STAGE_PREFETCH = 2048, INTERLEAVED_CHUNK_BYTES = 512 };

/* Gathering. */

/* Parts `count` rows whose elements alternate. With a constant count this becomes loads and shuffles. */
DXI_INLINE void deinterleave(int bytes, int count, const char *restrict data, int64_t length,
                             char *restrict rows)
{
    const int64_t chunk = INTERLEAVED_CHUNK_BYTES / bytes / 4;
    int64_t first = 0;
    for (; first + chunk <= length; first += chunk) {
        prefetch_lines(data, first * count * bytes + 2 * STAGE_PREFETCH, chunk * count * bytes);
#pragma GCC ivdep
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

SPECIALISED void decode_all(dx_dtype dtype, const char *restrict data, int64_t count,
                            uint64_t *restrict words)
{
    const int bytes = dxi_bytes_of(dtype);
    for (int64_t i = 0; i < count; i++)
        words[i] = dxi_load(dtype, data + i * bytes).bits;
}

static void decode(dx_dtype dtype, const char *data, int64_t count, uint64_t *words)
{
    switch (dtype) {
#define DECODE_CASE(name, bytes, code)        \
    case name:                                \
        decode_all(name, data, count, words); \
        break;
        DXI_NUMERIC_DTYPES(DECODE_CASE)
#undef DECODE_CASE
    default:
        break;
    }
}

/* dxi_prepare() on every word, with loops of their own for the usual casts. */
static void prepare(const dxi_recipe *given, int64_t count, uint64_t *words)
{
    const dxi_recipe recipe = *given;
    if (recipe.to == DX_BOOL) {
        /* Without its sign, -0.0 is false. */
        const uint64_t significant = dxi_is_real(recipe.from) ? INT64_MAX : UINT64_MAX;
        for (int64_t i = 0; i < count; i++)
            words[i] = ((words[i] & significant) != 0) ^ recipe.flip;
    } else if (recipe.to == DX_FLOAT64 && recipe.from == DX_UINT64) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_real_word((double)words[i]).bits;
    } else if (recipe.to == DX_FLOAT64 && recipe.casts) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_real_word((double)(int64_t)words[i]).bits;
    } else if (recipe.casts) {
        for (int64_t i = 0; i < count; i++)
            words[i] = dxi_prepare(&recipe, dxi_bits_word(words[i])).bits;
    } else if (recipe.flip) {
        for (int64_t i = 0; i < count; i++)
            words[i] ^= recipe.flip;
    }
}

static void widen(const dxi_recipe *recipe, const dxi_rows *rows, double scale, uint64_t *words)
{
    const int64_t count = rows->count * rows->length;
    for (int64_t row = 0; row < rows->count; row++) {
        const char *data = rows->data + row * rows->stride;
        prefetch_lines(data, STAGE_PREFETCH, rows->length * rows->step);
        decode(recipe->from, data, rows->length, words + row * rows->length);
    }
    prepare(recipe, count, words);
    for (int64_t i = 0; scale != 1 && i < count; i++)
        words[i] = dxi_real_word(dxi_bits_word(words[i]).real * scale).bits;
}

#endif

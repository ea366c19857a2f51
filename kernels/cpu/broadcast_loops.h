/* The loops of a broadcast, inlined for every width of read and unit. */
#ifndef DXI_BROADCAST_LOOPS_H
#define DXI_BROADCAST_LOOPS_H

#include "kernels/cpu/vector.h"

enum { SHORT_ROWS_AT_ONCE = 64 };

/* Fills a pack with copies of the bytes at `at`. */
DXI_INLINE pack read_pack(const char *at, int bytes)
{
    if (bytes == DXI_PACK_BYTES)
        return *(const pack *)at;
    return (pack){0} + dxi_repeat_bits(dxi_load_bits(at, bytes), bytes);
}

DXI_INLINE void stream_run(int read_bytes, const char *input, int64_t stride, char *output, int64_t length)
{
    if (stride == 0) {
        const pack value = read_pack(input, read_bytes);
        for (int64_t i = 0; i < length; i++)
            stream_pack(output + i * DXI_PACK_BYTES, value);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < length; i++)
            stream_pack(output + i * DXI_PACK_BYTES, read_pack(input + i * stride, read_bytes));
    }
}

/* This function and the next take a vector or more, and end with one that may overlap the one before. */
DXI_INLINE void fill_bytes(pack value, char *output, int64_t bytes)
{
    naturals wide;
    for (int i = 0; i < WIDTH; i++)
        wide[i] = value[i % 2];
    for (int64_t at = 0; at + DXI_VECTOR_BYTES < bytes; at += DXI_VECTOR_BYTES)
        store_words(output + at, (reals)wide);
    store_words(output + bytes - DXI_VECTOR_BYTES, (reals)wide);
}

DXI_INLINE void copy_bytes(const char *input, char *output, int64_t bytes)
{
    for (int64_t at = 0; at + DXI_VECTOR_BYTES < bytes; at += DXI_VECTOR_BYTES)
        store_words(output + at, load_words(input + at));
    store_words(output + bytes - DXI_VECTOR_BYTES, load_words(input + bytes - DXI_VECTOR_BYTES));
}

DXI_INLINE void write_unit(int read_bytes, int unit_bytes, const char *input, char *output)
{
    if (unit_bytes == DXI_PACK_BYTES)
        *(pack *)output = read_pack(input, read_bytes);
    else
        dxi_store_bits(output, unit_bytes, dxi_load_bits(input, unit_bytes));
}

DXI_INLINE void write_run(int read_bytes, int unit_bytes, const char *input, int64_t stride, char *output,
                          int64_t length)
{
    const int64_t bytes = length * unit_bytes;
    if (bytes >= DXI_VECTOR_BYTES && stride == 0) {
        fill_bytes(read_pack(input, read_bytes), output, bytes);
    } else if (bytes >= DXI_VECTOR_BYTES && stride == unit_bytes && read_bytes == unit_bytes) {
        copy_bytes(input, output, bytes);
    } else {
        for (int64_t i = 0; i < length; i++)
            write_unit(read_bytes, unit_bytes, input + i * stride, output + i * unit_bytes);
    }
}

/* Goes down a few cached rows at a time, since a loop along such short ones would be all overhead. */
DXI_INLINE void write_short_rows(int bytes, dxi_patch patch, int64_t stride)
{
    for (int64_t first = 0; first < patch.rows; first += SHORT_ROWS_AT_ONCE) {
        const int64_t end = dxi_least(first + SHORT_ROWS_AT_ONCE, patch.rows);
        prefetch_lines(patch.output, end * patch.length * bytes, SHORT_ROWS_AT_ONCE * patch.length * bytes);
        for (int64_t i = 0; i < patch.length; i++) {
#pragma GCC unroll 4
            for (int64_t row = first; row < end; row++)
                write_unit(bytes, bytes, patch.input + row * patch.row_stride + i * stride,
                           patch.output + (row * patch.length + i) * bytes);
        }
    }
}

SPECIALISED void write_patch(int read_bytes, int unit_bytes, dxi_patch patch, int64_t stride)
{
    if (unit_bytes < DXI_PACK_BYTES && patch.length * unit_bytes < DXI_VECTOR_BYTES) {
        write_short_rows(unit_bytes, patch, stride);
        return;
    }
    for (int64_t row = 0; row < patch.rows; row++) {
        const char *input = patch.input + row * patch.row_stride;
        char *output = patch.output + row * patch.length * unit_bytes;
        if (unit_bytes == DXI_PACK_BYTES && patch.streams)
            stream_run(read_bytes, input, stride, output, patch.length);
        else
            write_run(read_bytes, unit_bytes, input, stride, output, patch.length);
    }
}

DXI_INLINE void write_patch_reading(int read_bytes, const dxi_broadcast_job *job, const dxi_patch *patch)
{
    if (job->unit_bytes == DXI_PACK_BYTES)
        write_patch(read_bytes, DXI_PACK_BYTES, *patch, job->nest.loops[0].input_stride);
    else
        write_patch(read_bytes, read_bytes, *patch, job->nest.loops[0].input_stride);
}

static void broadcast(const dxi_broadcast_job *job, const dxi_patch *patch)
{
    if (job->read_bytes == 1)
        write_patch_reading(1, job, patch);
    else if (job->read_bytes == 2)
        write_patch_reading(2, job, patch);
    else if (job->read_bytes == 4)
        write_patch_reading(4, job, patch);
    else if (job->read_bytes == 8)
        write_patch_reading(8, job, patch);
    else
        write_patch_reading(DXI_PACK_BYTES, job, patch);
    if (patch->streams)
        finish_streaming();
}

#endif

/* The operators by their definitions: one element at a time, in long double, variance in two passes. */
#include "tests/support/kernels/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A result, and how far a kernel's arithmetic in double may stray from it. */
typedef struct expectation {
    long double value, slack;
} expectation;

static size_t bytes_of(const DLTensor *tensor)
{
    return (size_t)tensor->dtype.bits / 8 * tensor->dtype.lanes;
}

static const char *element_at(const DLTensor *tensor, const int64_t *position)
{
    int64_t offset = 0;
    for (int axis = 0; axis < tensor->ndim; axis++)
        offset = tensor->strides ? offset + position[axis] * tensor->strides[axis]
                                 : offset * tensor->shape[axis] + position[axis];
    return (const char *)tensor->data + tensor->byte_offset + offset * (int64_t)bytes_of(tensor);
}

static const char *nth_element(const held_tensor *compact, int64_t index)
{
    return (const char *)compact->tensor.data + compact->tensor.byte_offset +
           (size_t)index * bytes_of(&compact->tensor);
}

/* Sets the positions on the reduced axes, or on the others, from a row-major index over them. */
static void unravel(const kernel_case *c, bool reduced, int64_t index, int64_t *position)
{
    for (int axis = c->rank - 1; axis >= 0; axis--) {
        if (case_reduces_axis(c, axis) == reduced) {
            position[axis] = index % c->sizes[axis];
            index /= c->sizes[axis];
        }
    }
}

static expectation expect_variance(const kernel_case *c, const long double *x, int64_t count)
{
    long double offset = 0;
    long double squares = 0;
    for (int64_t i = 0; i < count; i++)
        offset += x[i] - x[0];
    for (int64_t i = 0; i < count; i++)
        squares += (x[i] - x[0] - offset / count) * (x[i] - x[0] - offset / count);
    const long double variance = count ? squares / fmaxl(0, (long double)count - c->correction) : NAN;
    const long double value = case_is(c, "std") ? sqrtl(variance) : variance;
    /* Squares that are subnormal doubles have lost digits, which only a root must get back. */
    return (expectation){value, value * 1e-13L + (case_is(c, "std") || value == 0 ? 0 : 0x1p-1070L)};
}

static expectation expect_sum(const long double *x, int64_t count, long double divisor)
{
    expectation sum = {0};
    for (int64_t i = 0; i < count; i++) {
        sum.value += x[i];
        sum.slack += fabsl(x[i]) * 1e-13L;
    }
    return (expectation){sum.value / divisor, sum.slack / divisor};
}

static expectation expect_product(const long double *x, int64_t count)
{
    long double product = 1;
    int exponent = 0;
    for (int64_t i = 0; i < count; i++) {
        int taken = 0;
        product = frexpl(product * x[i], &taken);
        exponent += isfinite(product) ? taken : 0;
    }
    product = ldexpl(product, exponent);
    return (expectation){product, fabsl(product) * 2e-16L * count};
}

static long double wrapped_total(dx_dtype dtype, const long double *x, int64_t count, bool multiply)
{
    uint64_t total = multiply;
    for (int64_t i = 0; i < count; i++)
        total = multiply ? total * wrap_number(x[i]) : total + wrap_number(x[i]);
    return cast_number(dtype, (long double)total);
}

static long double extreme(const long double *x, int64_t count, bool greatest)
{
    long double best = count ? x[0] : !greatest;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(x[i]) || (greatest ? x[i] > best : x[i] < best))
            best = x[i];
    }
    return best;
}

static expectation expect(const kernel_case *c, dx_dtype dtype, const long double *x, int64_t count)
{
    if (case_is(c, "sum") || case_is(c, "prod")) {
        if (!format_of(dtype)->digits)
            return (expectation){wrapped_total(dtype, x, count, case_is(c, "prod"))};
        return case_is(c, "sum") ? expect_sum(x, count, 1) : expect_product(x, count);
    }
    if (case_is(c, "mean") || c->takes_mean)
        return expect_sum(x, count, (long double)count);
    if (case_is(c, "var") || case_is(c, "std") || case_is(c, "variance") || case_is(c, "var_mean"))
        return expect_variance(c, x, count);
    return (expectation){extreme(x, count, case_is(c, "max") || case_is(c, "any"))};
}

/* A result must be the rounding of some value within the slack. */
static bool meets(dx_dtype dtype, long double got, expectation want)
{
    if (isnan(want.value) || isinf(want.value) || want.slack == 0)
        return isnan(want.value) ? isnan(got) : got == cast_number(dtype, want.value);
    return got >= cast_number(dtype, want.value - want.slack) &&
           got <= cast_number(dtype, want.value + want.slack);
}

static bool result_is_right(const kernel_case *c, expectation want, int64_t index, const held_tensor *output,
                            const held_tensor *peer)
{
    const dx_dtype dtype = case_output_dtype(c);
    const long double got = read_number(dtype, nth_element(output, index));
    const long double other = peer ? read_number(dtype, nth_element(peer, index)) : got;
    if (format_of(dtype)->digits && dtype != DX_FLOAT64)
        want.slack *= 1e4L; /* Still far below the last place. */
    if (meets(dtype, got, want) && meets(dtype, other, want))
        return true;
    fprintf(stderr, "output %lld is %.20Lg (its peer %.20Lg), not %.20Lg\n", (long long)index, got, other,
            want.value);
    return false;
}

static bool reduction_is_right(const kernel_case *c, const held_tensor *input, const held_tensor *output,
                               const held_tensor *peer)
{
    const dx_dtype dtype = case_output_dtype(c);
    const int64_t count = output->count ? input->count / output->count : 0;
    long double *elements = calloc((size_t)count + 1, sizeof *elements);
    bool right = elements != NULL;
    for (int64_t index = 0; right && index < output->count; index++) {
        int64_t position[CASE_RANK] = {0};
        unravel(c, false, index, position);
        for (int64_t i = 0; i < count; i++) {
            unravel(c, true, i, position);
            elements[i] = read_number(c->dtype, element_at(&input->tensor, position));
            elements[i] = dtype == c->dtype ? elements[i] : cast_number(dtype, elements[i]);
        }
        right = result_is_right(c, expect(c, dtype, elements, count), index, output, peer);
    }
    free(elements);
    return right;
}

static bool broadcast_is_right(const DLTensor *input, const held_tensor *output)
{
    for (int64_t index = 0; index < output->count; index++) {
        int64_t position[CASE_RANK] = {0};
        int64_t rest = index;
        for (int axis = input->ndim - 1; axis >= 0; axis--) {
            const int64_t size = output->tensor.shape[axis + output->tensor.ndim - input->ndim];
            position[axis] = input->shape[axis] == 1 ? 0 : rest % size;
            rest /= size;
        }
        if (memcmp(nth_element(output, index), element_at(input, position), bytes_of(input)) != 0) {
            fprintf(stderr, "output %lld is not a copy of its source\n", (long long)index);
            return false;
        }
    }
    return true;
}

bool output_is_right(const kernel_case *c, const held_tensor *input, const held_tensor *output,
                     const held_tensor *peer)
{
    for (int at = 0; at < c->output_skew; at++) {
        if (((const unsigned char *)output->tensor.data)[at] != UNWRITTEN) {
            fputs("a byte before the output was written\n", stderr);
            return false;
        }
    }
    if (!case_is(c, "broadcast_to"))
        return reduction_is_right(c, input, output, peer);
    return broadcast_is_right(&input->tensor, output) &&
           (!peer || memcmp(output->tensor.data, peer->tensor.data, output->bytes) == 0);
}

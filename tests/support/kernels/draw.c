/* Draws cases, with sizes that gather around the edges of vectors, tiles and blocks. */
#include "tests/support/kernels/cases.h"

#include <stdio.h>
#include <string.h>

static int pick(choices *from, int count)
{
    return (int)choose(from, (size_t)count);
}

static int64_t draw_size(choices *from, int64_t *budget)
{
    int64_t size;
    switch (pick(from, 8)) {
    case 0:
        size = pick(from, 4) != 3;
        break;
    case 1:
    case 2:
        size = 2 + pick(from, 7);
        break;
    case 3:
        size = 8 + pick(from, 90);
        break;
    case 4:
        size = *budget - pick(from, 3);
        break;
    case 5:
        size = (int64_t)2 << pick(from, 7);
        break;
    default:
        size = ((int64_t)8 << pick(from, 12)) + pick(from, 3) - 1;
    }
    size = size < 0 || size > *budget ? *budget : size;
    *budget /= size ? size : 1;
    return size;
}

static void shuffle(choices *from, int64_t *items, int count)
{
    for (int i = count - 1; i > 0; i--) {
        const int other = i - pick(from, i + 1);
        const int64_t item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}

/* Any order of axes, some reversed, repeated, sliced or padded. */
static void draw_strides(choices *from, kernel_case *c)
{
    int64_t order[CASE_RANK] = {0, 1, 2, 3, 4};
    shuffle(from, order, c->rank);
    int64_t step = 1;
    for (int i = c->rank - 1; i >= 0; i--) {
        const int kind = pick(from, 10);
        step = kind == 6 ? 2 * step : kind == 7 && step > 1 ? step + 1 + pick(from, 4) : step;
        c->strides[order[i]] = kind == 8 ? -step : kind == 9 ? 0 : step;
        if (kind != 9 && c->sizes[order[i]])
            step *= c->sizes[order[i]];
    }
}

static void draw_broadcast(choices *from, kernel_case *c)
{
    c->count = c->rank;
    memcpy(c->argument, c->sizes, sizeof c->sizes);
    c->rank -= pick(from, 3) ? 0 : pick(from, c->rank + 1);
    for (int axis = 0; axis < c->rank; axis++) {
        int64_t *target = &c->argument[axis + c->count - c->rank];
        const int kind = pick(from, 5);
        c->sizes[axis] = kind < 2 ? 1 : *target;
        *target = kind == 4 ? -1 : *target;
    }
    if (pick(from, 3) == 0) {
        c->dtype = DX_DTYPE_UNKNOWN;
        c->odd_bytes = pick(from, 2) ? 16 : 1 + pick(from, 48);
    }
    c->style = ANY_BITS;
    c->input_skew = pick(from, 2) ? 0 : pick(from, 16);
    c->output_skew = pick(from, 2) ? 0 : pick(from, 16);
}

static void draw_reduction(choices *from, kernel_case *c, bool needs_float)
{
    const bool corrected = case_is(c, "var") || case_is(c, "std") || case_is(c, "var_mean");
    c->takes_mean = case_is(c, "var_mean") && pick(from, 4);
    static const double corrections[] = {0, 1, 0.5, -1, 3};
    c->correction = corrected ? corrections[pick(from, DX_COUNT(corrections))] : 0;
    c->keepdim = pick(from, 2);
    if (pick(from, 4) == 3 || (needs_float && !format_of(c->dtype)->digits))
        c->out_dtype = number_formats[pick(from, needs_float ? FLOAT_FORMATS : NUMBER_FORMATS)].dtype;
    for (int axis = 0; axis < c->rank; axis++) {
        if (pick(from, 2))
            c->argument[c->count++] = pick(from, 2) ? axis : axis - c->rank;
        if (c->sizes[axis] == 0 && (case_is(c, "max") || case_is(c, "min")))
            c->sizes[axis] = 1;
    }
    shuffle(from, c->argument, c->count);
    c->style = (value_style)pick(from, format_of(c->dtype)->digits ? ANY_BITS : ANY_BITS + 1);
    c->input_skew = pick(from, 2) ? 0 : pick(from, 16) & -(format_of(c->dtype)->dlpack.bits / 8);
    c->output_skew = 8 * pick(from, 2);
}

kernel_case draw_kernel_case(choices *from, int64_t budget)
{
    enum { FLOAT_OPS = 5 };
    static const char *const ops[] = {"var", "var_mean",     "std",          "variance",    "mean",
                                      "sum", "prod",         "max",          "min",         "all",
                                      "any", "broadcast_to", "broadcast_to", "broadcast_to"};
    const int op = pick(from, DX_COUNT(ops));
    kernel_case c = {.op = ops[op]};
    c.dtype = number_formats[pick(from, pick(from, 2) ? NUMBER_FORMATS : 2)].dtype;
    c.rank = pick(from, 2) ? pick(from, CASE_RANK + 1) : 2;
    for (int axis = 0; axis < c.rank; axis++)
        c.sizes[axis] = draw_size(from, &budget);
    shuffle(from, c.sizes, c.rank);
    if (case_is(&c, "broadcast_to"))
        draw_broadcast(from, &c);
    else
        draw_reduction(from, &c, op < FLOAT_OPS);
    c.strided = pick(from, 2);
    if (c.strided)
        draw_strides(from, &c);
    c.seed = (uint64_t)pick(from, 256);
    return c;
}

static void print_list(const char *name, const int64_t *items, int count)
{
    fprintf(stderr, " %s [", name);
    for (int i = 0; i < count; i++)
        fprintf(stderr, "%s%lld", i ? ", " : "", (long long)items[i]);
    fputc(']', stderr);
}

void print_kernel_case(const kernel_case *c)
{
    fprintf(stderr, "  in %s of %s", c->op, c->dtype ? dx_dtype_name(c->dtype) : "bytes");
    print_list("sizes", c->sizes, c->rank);
    print_list("strides", c->strides, c->strided ? c->rank : 0);
    print_list("argument", c->argument, c->count);
    fprintf(stderr, " out_dtype %d correction %g odd_bytes %d skews %d %d style %d seed %d takes_mean %d\n",
            c->out_dtype, c->correction, c->odd_bytes, c->input_skew, c->output_skew, c->style, (int)c->seed,
            c->takes_mean);
}

/* The arithmetic of every reduction, shared by both back ends: add elements, flush now and then,
 * merge partial results, finish.
 *
 * Variance sums d and d*d, where d = x - shift. Taking (sum d)^2 / n from the squares cancels digits
 * only if the shift is far from the mean, so flushing moves the shift to the mean so far. If the count
 * grows at most g-fold between flushes, at most a factor g is cancelled, whatever the data. Squares of
 * float64 can also leave a double's range. A back end asks dxi_range_of() about what it has gathered, and
 * gathers such elements again, scaled by a power of two (J. L. Blue, ACM TOMS 4(1), 1978).
 *
 * A product keeps its exponent apart, so that nothing overflows or underflows on the way, in any order. */
#ifndef DXI_FOLD_H
#define DXI_FOLD_H

#include "kernels/element.h"

typedef enum dxi_fold {
    DXI_MOMENTS,
    DXI_SUM,
    DXI_PRODUCT,
    DXI_MAXIMUM,
    DXI_MINIMUM,
    DXI_INTEGER_SUM,
    DXI_INTEGER_PRODUCT,
    DXI_INTEGER_MAXIMUM /* Signed. With `flip` it also serves min, unsigned types, all and any. */
} dxi_fold;

#define DXI_REAL_FOLDS(X) X(DXI_MOMENTS) X(DXI_SUM) X(DXI_PRODUCT) X(DXI_MAXIMUM) X(DXI_MINIMUM)
#define DXI_INTEGER_FOLDS(X) X(DXI_INTEGER_SUM) X(DXI_INTEGER_PRODUCT) X(DXI_INTEGER_MAXIMUM)

/* What one reduction computes. */
typedef struct dxi_recipe {
    dxi_fold fold;
    dx_dtype from, to;
    int from_bytes;
    bool casts;    /* Whether a cast from `from` to `to` can change a word. */
    bool root;     /* The square root of the result is wanted. */
    uint64_t flip; /* Bits to invert in each element and in the result. */
    double divisor, count, inverse_count;
    double inverse_divisor; /* 0 unless multiplying by it serves as well as dividing. */
} dxi_recipe;

typedef struct dxi_state {
    dxi_word value;  /* Since the last flush. For moments, the sum of d*d. */
    double residual; /* For moments, the sum of every d so far. For a product, the exponent. */
    double shift;
    double flushed, error; /* Earlier values, as a compensated sum. */
} dxi_state;

/* Elements of moments were multiplied by dxi_scale_of() their range. */
typedef enum dxi_range { DXI_TINY = -1, DXI_ORDINARY, DXI_HUGE } dxi_range;

/* A state in brief, as it passes between threads. */
typedef struct dxi_partial {
    dxi_word value;
    double residual, shift, count;
    dxi_range range;
} dxi_partial;

/* Both have the same layout. */
typedef struct dxi_outputs {
    char *result;
    char *mean; /* NULL unless moments are to give their mean too. */
} dxi_outputs;

DXI_INLINE bool dxi_flushes(dxi_fold fold)
{
    return fold == DXI_MOMENTS || fold == DXI_SUM;
}

DXI_INLINE bool dxi_is_finite(double real)
{
    return fabs(real) < INFINITY;
}

DXI_INLINE dxi_word dxi_identity(dxi_fold fold)
{
    switch (fold) {
    case DXI_PRODUCT:
        return dxi_real_word(1);
    case DXI_MAXIMUM:
        return dxi_real_word(-INFINITY);
    case DXI_MINIMUM:
        return dxi_real_word(INFINITY);
    case DXI_INTEGER_PRODUCT:
        return dxi_bits_word(1);
    case DXI_INTEGER_MAXIMUM:
        return dxi_bits_word((uint64_t)INT64_MIN);
    default:
        return dxi_bits_word(0);
    }
}

/* A double's exponent field, less its two low bits. Inverting what is left gives a power of two that is
 * finite and not 0, whatever the double. */
#define DXI_COARSE_EXPONENT ((uint64_t)0x7fc << 52)
#define DXI_LEAST_FACTOR ((uint64_t)2 << 52)

/* As frexp(), but with no branch: returns a number from 1 to 16 in size (from 2^-51 for a subnormal one), and
 * adds the power of two that it took out to `*exponent`. Zeros, infinities and NaN stay as they are. */
DXI_INLINE double dxi_split_exponent(double real, double *exponent)
{
    const uint64_t field = dxi_real_word(real).bits & DXI_COARSE_EXPONENT;
    *exponent += (int)(field >> 52) - 1023;
    return real * dxi_bits_word(field ^ (DXI_COARSE_EXPONENT | DXI_LEAST_FACTOR)).real;
}

DXI_INLINE double dxi_power_of_two(int exponent)
{
    return dxi_bits_word((uint64_t)(exponent + 1023) << 52).real;
}

/* As ldexp(), for a number that dxi_split_exponent() gave. Only the last multiplication rounds. */
DXI_INLINE double dxi_join_exponent(double real, double exponent)
{
    const int whole = (int)(exponent < -2000 ? -2000 : exponent > 2000 ? 2000 : exponent);
    return real * dxi_power_of_two(whole / 2) * dxi_power_of_two(whole - whole / 2);
}

/* For a product, this leaves the exponents to the caller. */
DXI_INLINE dxi_word dxi_combine(dxi_fold fold, dxi_word a, dxi_word b)
{
    switch (fold) {
    case DXI_PRODUCT:
        return dxi_real_word(a.real * b.real);
    case DXI_MAXIMUM:
        return b.real > a.real || b.real != b.real ? b : a;
    case DXI_MINIMUM:
        return b.real < a.real || b.real != b.real ? b : a;
    case DXI_INTEGER_SUM:
        return dxi_bits_word(a.bits + b.bits);
    case DXI_INTEGER_PRODUCT:
        return dxi_bits_word(a.bits * b.bits);
    case DXI_INTEGER_MAXIMUM:
        return (int64_t)b.bits > (int64_t)a.bits ? b : a;
    default:
        return dxi_real_word(a.real + b.real);
    }
}

/* Turns a decoded element into what the fold takes. */
DXI_INLINE dxi_word dxi_prepare(const dxi_recipe *recipe, dxi_word word)
{
    return dxi_bits_word((recipe->casts ? dxi_cast(recipe->from, recipe->to, word) : word).bits ^
                         recipe->flip);
}

/* A shift stays finite, so that the residual carries infinities as a sum does, and the mean is right. */
DXI_INLINE double dxi_finite_or(double real, double otherwise)
{
    return dxi_is_finite(real) ? real : otherwise;
}

DXI_INLINE double dxi_first_shift(dxi_word first)
{
    return dxi_finite_or(first.real, 0);
}

/* For moments, set the shift with dxi_first_shift() before adding the first element. */
DXI_INLINE dxi_state dxi_empty_state(dxi_fold fold)
{
    const dxi_state state = {dxi_identity(fold), 0, 0, 0, 0};
    return state;
}

DXI_INLINE void dxi_accumulate(dxi_fold fold, dxi_state *state, dxi_word element)
{
    if (fold == DXI_MOMENTS) {
        const double deviation = element.real - state->shift;
        state->residual += deviation;
        state->value.real += deviation * deviation;
    } else if (fold == DXI_PRODUCT) {
        const double factor = dxi_split_exponent(element.real, &state->residual);
        state->value.real = dxi_split_exponent(state->value.real * factor, &state->residual);
    } else {
        state->value = dxi_combine(fold, state->value, element);
    }
}

/* Restates the sums over `count` elements around another shift. */
DXI_INLINE void dxi_move_shift(dxi_state *state, double shift, double count)
{
    const double step = shift - state->shift;
    const double residual = state->residual - count * step;
    state->value.real -= step * (state->residual + residual);
    state->residual = residual;
    state->shift = shift;
}

/* Any shift near the mean will do, so a device need not divide. */
DXI_INLINE double dxi_rough_inverse(double count)
{
#ifdef __CUDA_ARCH__
    return __fdividef(1, (float)count);
#else
    return 1 / (float)count;
#endif
}

DXI_INLINE void dxi_move_shift_to_mean(dxi_state *state, double count)
{
    const double mean = state->shift + state->residual * dxi_rough_inverse(count);
    dxi_move_shift(state, dxi_finite_or(mean, state->shift), count);
}

/* `count`, which is not 0, is how many elements the state has taken in all. */
DXI_INLINE void dxi_flush_sums(dxi_fold fold, dxi_state *state, double count)
{
    if (fold == DXI_MOMENTS)
        dxi_move_shift_to_mean(state, count);
    if (dxi_flushes(fold)) {
        const double sum = state->flushed + state->value.real;
        const double taken = sum - state->flushed;
        state->error += (state->flushed - (sum - taken)) + (state->value.real - taken);
        state->flushed = sum;
        state->value.real = 0;
    }
}

DXI_INLINE dxi_partial dxi_summarise(dxi_fold fold, dxi_state state, double count)
{
    dxi_partial partial = {state.value, state.residual, state.shift, count, DXI_ORDINARY};
    /* Past an infinity the error is NaN, and must not spoil the sum. */
    if (dxi_flushes(fold))
        partial.value.real = state.flushed + (state.value.real + dxi_finite_or(state.error, 0));
    return partial;
}

DXI_INLINE bool dxi_may_rescale(const dxi_recipe *recipe)
{
    return recipe->fold == DXI_MOMENTS && recipe->from == DX_FLOAT64 && recipe->to == DX_FLOAT64;
}

/* Returns the range in which to gather the elements of an unscaled partial, for a recipe that may rescale.
 * The limits leave room to merge ordinary ones. A variance that underflows has no digits to lose, but its
 * root has. */
DXI_INLINE dxi_range dxi_range_of(const dxi_recipe *recipe, dxi_partial partial)
{
    const double size = partial.shift * partial.shift + fabs(partial.value.real);
    if (!(size < 0x1p800))
        return DXI_HUGE;
    return size < 0x1p-800 && recipe->root && partial.count > 0 ? DXI_TINY : DXI_ORDINARY;
}

DXI_INLINE double dxi_scale_of(dxi_range range)
{
    return range == DXI_ORDINARY ? 1 : range == DXI_HUGE ? 0x1p-600 : 0x1p600;
}

/* Restates moments in a range that is no lower. What underflows is negligible there. */
DXI_INLINE dxi_partial dxi_raise_range(dxi_partial partial, dxi_range range)
{
    const double factor = range - partial.range == 1 ? dxi_scale_of(DXI_HUGE) : 0;
    if (partial.range < range) {
        partial.value.real = partial.value.real * factor * factor;
        partial.residual *= factor;
        partial.shift *= factor;
        partial.range = range;
    }
    return partial;
}

DXI_INLINE dxi_partial dxi_merge_moments(dxi_partial a, dxi_partial b)
{
    a = dxi_raise_range(a, b.range);
    b = dxi_raise_range(b, a.range);
    dxi_state both = {b.value, b.residual, b.shift, 0, 0};
    dxi_move_shift(&both, a.shift, b.count);
    both.value.real += a.value.real;
    both.residual += a.residual;
    dxi_move_shift_to_mean(&both, a.count + b.count);
    const dxi_partial merged = {both.value, both.residual, both.shift, a.count + b.count, a.range};
    return merged;
}

/* Keeps its accuracy as long as `b` has not many more elements than `a`. */
DXI_INLINE dxi_partial dxi_merge(dxi_fold fold, dxi_partial a, dxi_partial b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    if (fold == DXI_MOMENTS)
        return dxi_merge_moments(a, b);
    a.count += b.count;
    a.value = dxi_combine(fold, a.value, b.value);
    if (fold == DXI_PRODUCT) {
        a.residual += b.residual;
        a.value.real = dxi_split_exponent(a.value.real, &a.residual);
    }
    return a;
}

/* Returns the result, all but its square root and its range. */
DXI_INLINE dxi_word dxi_finish(dxi_fold fold, const dxi_recipe *recipe, dxi_partial partial)
{
    if (fold == DXI_PRODUCT)
        return dxi_real_word(dxi_join_exponent(partial.value.real, partial.residual));
    if (!dxi_flushes(fold))
        return dxi_bits_word(partial.value.bits ^ recipe->flip);
    double total = partial.value.real;
    if (fold == DXI_MOMENTS) {
        total -= partial.residual * (partial.residual * recipe->inverse_count);
        total = total <= 0 ? 0 : total;
    }
    return dxi_real_word(recipe->inverse_divisor != 0 ? total * recipe->inverse_divisor
                                                      : total / recipe->divisor);
}

/* Returns the mean of moments, all but its range. */
DXI_INLINE double dxi_finish_mean(const dxi_recipe *recipe, dxi_partial partial)
{
    const double step = partial.residual / recipe->count;
    /* A large step may cancel the shift and leave little but its own rounding error. */
    if (2 * fabs(step) > fabs(partial.shift))
        return (partial.shift * recipe->count + partial.residual) / recipe->count;
    return partial.shift + step;
}

/* Finishes one result, and stores it `offset` bytes into the outputs. */
DXI_INLINE void dxi_deliver(dxi_fold fold, const dxi_recipe *recipe, dxi_partial partial, dxi_outputs outputs,
                            int64_t offset)
{
    dxi_word result = dxi_finish(fold, recipe, partial);
    if (fold == DXI_MOMENTS) {
        const double unscale = dxi_scale_of((dxi_range)-partial.range);
        result.real = (recipe->root ? sqrt(result.real) : result.real * unscale) * unscale;
        if (outputs.mean)
            dxi_store(recipe->to, outputs.mean + offset,
                      dxi_real_word(dxi_finish_mean(recipe, partial) * unscale));
    }
    dxi_store(recipe->to, outputs.result + offset, result);
}

#endif

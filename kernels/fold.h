/* The arithmetic of every reduction, shared by both back ends: add elements, flush now and then,
 * merge partial results, finish.
 *
 * Variance sums d and d*d, where d = x - shift. Taking (sum d)^2 / n from the squares cancels digits
 * only if the shift is far from the mean, so flushing moves the shift to the mean so far. If the count
 * grows at most g-fold between flushes, at most a factor g is cancelled, whatever the data. */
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
    bool casts;    /* Whether a cast from `from` to `to` can change a word. */
    bool root;     /* The square root of the result is wanted. */
    uint64_t flip; /* Bits to invert in each element and in the result. */
    double divisor, inverse_count;
} dxi_recipe;

typedef struct dxi_state {
    dxi_word value;         /* Since the last flush. For moments, the sum of d*d. */
    double residual, shift; /* For moments: the sum of every d so far. */
    double flushed, error;  /* Earlier values, as a compensated sum. */
} dxi_state;

/* A state in brief, as it passes between threads. */
typedef struct dxi_partial {
    dxi_word value;
    double residual, shift, count;
} dxi_partial;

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

/* For moments, set the shift to the first element before adding it. */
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

/* `count`, which is not 0, is how many elements the state has taken in all. */
DXI_INLINE void dxi_flush_sums(dxi_fold fold, dxi_state *state, double count)
{
    if (fold == DXI_MOMENTS)
        dxi_move_shift(state, state->shift + state->residual * dxi_rough_inverse(count), count);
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
    dxi_partial partial = {state.value, state.residual, state.shift, count};
    /* Past an infinity the error is NaN, and must not spoil the sum. */
    if (dxi_flushes(fold))
        partial.value.real =
            state.flushed + (state.value.real + (dxi_is_finite(state.error) ? state.error : 0));
    return partial;
}

/* Keeps its accuracy as long as `b` has not many more elements than `a`. */
DXI_INLINE dxi_partial dxi_merge(dxi_fold fold, dxi_partial a, dxi_partial b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    a.count += b.count;
    if (fold != DXI_MOMENTS) {
        a.value = dxi_combine(fold, a.value, b.value);
        return a;
    }
    dxi_state both = {b.value, b.residual, b.shift, 0, 0};
    dxi_move_shift(&both, a.shift, b.count);
    both.value.real += a.value.real;
    both.residual += a.residual;
    dxi_move_shift(&both, both.shift + both.residual * dxi_rough_inverse(a.count), a.count);
    const dxi_partial merged = {both.value, both.residual, both.shift, a.count};
    return merged;
}

/* Returns the result, all but its square root. */
DXI_INLINE dxi_word dxi_finish(dxi_fold fold, const dxi_recipe *recipe, dxi_partial partial)
{
    if (!dxi_flushes(fold))
        return dxi_bits_word(partial.value.bits ^ recipe->flip);
    double total = partial.value.real;
    if (fold == DXI_MOMENTS) {
        total -= partial.residual * (partial.residual * recipe->inverse_count);
        /* Squares that overflow leave the residual finite; an infinite or NaN element does not. */
        const double beyond = dxi_is_finite(partial.residual) ? INFINITY : NAN;
        total = dxi_is_finite(total) ? total : beyond;
        total = total < 0 ? 0 : total;
    }
    return dxi_real_word(total / recipe->divisor);
}

/* Finishes and stores one result. */
DXI_INLINE void dxi_deliver(dxi_fold fold, const dxi_recipe *recipe, dxi_partial partial, void *at)
{
    const dxi_word result = dxi_finish(fold, recipe, partial);
    dxi_store(recipe->to, at, recipe->root ? dxi_real_word(sqrt(result.real)) : result);
}

#endif

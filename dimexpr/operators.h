/* The binary operators on int64 values, for code that evaluates without GMP. Nothing here raises. */
#ifndef DXI_OPERATORS_H
#define DXI_OPERATORS_H

#include "dimexpr/integer.h"

/* Says whether `a comparison b` holds, given the sign of a - b. */
static inline bool dxi_comparison_holds(dx_kind comparison, int sign)
{
    if (sign < 0)
        return comparison == DX_NE || comparison == DX_LT || comparison == DX_LE;
    if (sign > 0)
        return comparison == DX_NE || comparison == DX_GT || comparison == DX_GE;
    return comparison == DX_EQ || comparison == DX_LE || comparison == DX_GE;
}

/* Replaces `*a` by `*a kind b`, where the kind is arithmetic or a comparison. Returns false if the result is
 * undefined or may not fit. */
static inline bool dxi_apply64(dx_kind kind, int64_t *a, int64_t b)
{
    switch (kind) {
    case DX_ADD:
        return !__builtin_add_overflow(*a, b, a);
    case DX_MUL:
        return !__builtin_mul_overflow(*a, b, a);
    case DX_FLOORDIV:
    case DX_MOD:
        if (b == 0 || *a == INT64_MIN)
            return false;
        *a = kind == DX_MOD ? dxi_mod64(*a, b) : dxi_floordiv64(*a, b);
        return true;
    case DX_BROADCAST:
        if (*a == 1)
            *a = b;
        return *a == b || b == 1;
    case DX_MAX:
        *a = *a > b ? *a : b;
        return true;
    case DX_MIN:
        *a = *a < b ? *a : b;
        return true;
    case DX_EQ:
    case DX_NE:
        *a = (*a == b) == (kind == DX_EQ);
        return true;
    case DX_GE:
        *a = *a >= b;
        return true;
    default:
        *a = dxi_comparison_holds(kind, (*a > b) - (*a < b));
        return true;
    }
}

#endif

/* The 128-bit instructions of a shape program, which include all rounding. */
#include "dimexpr/operators.h"
#include "dimexpr/program_code.h"

typedef __int128 wide;
typedef unsigned __int128 magnitude;

enum { SLOT_BITS = 64, MAGNITUDE_BITS = 127 };

#define POISON ((wide)((magnitude)1 << MAGNITUDE_BITS))

static wide load(const int64_t *slots, uint32_t index)
{
    return (wide)((magnitude)slots[index + 1] << SLOT_BITS | (uint64_t)slots[index]);
}

/* By the digit-by-digit method. */
static wide square_root(wide a)
{
    wide root = 0;
    for (wide digit = (wide)1 << (MAGNITUDE_BITS - 1); digit != 0; digit >>= 2) {
        const bool fits = a >= root + digit;
        a -= fits ? root + digit : 0;
        root = (root >> 1) + (fits ? digit : 0);
    }
    return root;
}

/* significand * 2**exponent */
typedef struct binary_float {
    wide significand;
    int exponent;
} binary_float;

/* Rounds a/b, both positive, by long division to one digit more than is kept. The significand is odd. */
static binary_float nearest_float(magnitude a, magnitude b, uint32_t precision)
{
    magnitude digits = a / b, rest = a % b;
    int exponent = 0;
    for (; digits >> precision == 0; exponent--) {
        rest *= 2;
        digits = 2 * digits + (rest >= b);
        rest -= rest >= b ? b : 0;
    }
    for (; digits >> precision > 1; digits >>= 1, exponent++)
        rest |= digits & 1;
    const bool is_tie_below_even = rest == 0 && (digits & 2) == 0;
    digits = (digits >> 1) + ((digits & 1) && !is_tie_below_even);
    const int zeros = __builtin_ctzll((uint64_t)digits);
    return (binary_float){(wide)(digits >> zeros), exponent + 1 + zeros};
}

/* Multiplies by 2**exponent if that is above 1. */
static wide scaled_up(wide a, int exponent)
{
    if (exponent <= 0)
        return a;
    return exponent >= MAGNITUDE_BITS || __builtin_mul_overflow(a, (wide)1 << exponent, &a) ? POISON : a;
}

/* `b` is positive. */
static wide float_part(bool is_numerator, wide a, wide b, uint32_t precision)
{
    if (a == 0)
        return is_numerator ? 0 : 1;
    const binary_float nearest = nearest_float((magnitude)(a < 0 ? -a : a), (magnitude)b, precision);
    if (!is_numerator)
        return scaled_up(1, -nearest.exponent);
    return scaled_up(a < 0 ? -nearest.significand : nearest.significand, nearest.exponent);
}

static wide divide(uint32_t code, wide a, wide b)
{
    if (b == 0)
        return POISON;
    const wide rest = a % b;
    if (code == DXI_OP_DIVIDE)
        return rest == 0 ? a / b : POISON;
    const bool rounds_down = rest != 0 && (a < 0) != (b < 0);
    return code == DX_MOD ? rest + (rounds_down ? b : 0) : a / b - rounds_down;
}

/* For the operations that use both operands. A unary one is given its operand twice. */
static wide calculate(uint32_t code, wide a, wide b, uint32_t precision)
{
    if (a == POISON || b == POISON)
        return POISON;
    switch (code) {
    case DX_NEGATIVE:
        return -a;
    case DXI_OP_SIGN:
        return a == 0 ? POISON : a > 0 ? 1 : -1;
    case DX_ADD:
        return __builtin_add_overflow(a, b, &a) ? POISON : a;
    case DX_MUL:
        return __builtin_mul_overflow(a, b, &a) ? POISON : a;
    case DX_FLOORDIV:
    case DX_MOD:
    case DXI_OP_DIVIDE:
        return divide(code, a, b);
    case DX_MAX:
    case DX_MIN:
        return (a > b) == (code == DX_MAX) ? a : b;
    case DX_BROADCAST:
        return a == 1 ? b : a == b || b == 1 ? a : POISON;
    case DX_ISQRT:
        return a < 0 ? POISON : square_root(a);
    case DXI_OP_FLOAT_NUMERATOR:
    case DXI_OP_FLOAT_DENOMINATOR:
        return float_part(code == DXI_OP_FLOAT_NUMERATOR, a, b, precision);
    default:
        return dxi_comparison_holds((dx_kind)code, (a > b) - (a < b));
    }
}

static wide execute(uint32_t code, const dxi_instruction *step, const int64_t *slots)
{
    if (code == DXI_OP_WIDEN)
        return slots[step->a] == DXI_POISON ? POISON : slots[step->a];
    const wide a = load(slots, step->a);
    switch (code) {
    case DXI_OP_NARROW:
        return a < INT64_MIN || a > INT64_MAX ? DXI_POISON : a;
    case DX_SELECT:
        return a == POISON ? POISON : load(slots, a ? step->b : step->c);
    case DX_AND:
        return a == 1 ? load(slots, step->b) : a;
    case DX_OR:
        return a == 0 ? load(slots, step->b) : a;
    default:
        return calculate(code, a, load(slots, step->b), step->c);
    }
}

void dxi_execute_wide(const dxi_instruction *step, int64_t *slots)
{
    const wide value = execute(step->code - DXI_WIDE, step, slots);
    slots[step->target] = (int64_t)value;
    slots[step->target + 1] = (int64_t)(value >> SLOT_BITS);
}

/* Each helper gives what program_run.c and program_wide.c do for its instruction, in C99 alone: with no
 * __int128, no builtin, and a test before each operation that could overflow. */
#include "dimexpr/c_helpers.h"

#include "dimexpr/c_text.h"
#include "dimexpr/program_code.h"

#include <string.h>

#define BINARY(name, code, body)                                \
    {                                                           \
        name, code,                                             \
            "static int64_t $_" name "(int64_t a, int64_t b)\n" \
            "{\n"                                               \
            "    if (a == INT64_MIN || b == INT64_MIN)\n"       \
            "        return INT64_MIN;\n" body "}\n"            \
    }

#define WIDE_BINARY(name, code, body)                             \
    {                                                             \
        "wide_" name, DXI_WIDE + code,                            \
            "static $_wide $_wide_" name "($_wide a, $_wide b)\n" \
            "{\n"                                                 \
            "    if ($_wide_is_none(a) || $_wide_is_none(b))\n"   \
            "        return $_wide_none();\n" body "}\n"          \
    }

#define COMPARISON(name, code, sign) BINARY(name, code, "    return a " sign " b;\n")
#define WIDE_COMPARISON(name, code, sign) \
    WIDE_BINARY(name, code, "    return $_widen($_wide_order(a, b) " sign " 0);\n")

/* Of a helper that only others use. */
#define NO_CODE UINT32_MAX

/* Each uses only those before it. */
static const struct {
    const char *name;
    uint32_t code;
    const char *definition;
} helpers[] = {
    {"negate", DX_NEGATIVE,
     "static int64_t $_negate(int64_t a)\n"
     "{\n"
     "    return a == INT64_MIN ? a : -a;\n"
     "}\n"},
    {"sign", DXI_OP_SIGN,
     "static int64_t $_sign(int64_t a)\n"
     "{\n"
     "    return a == INT64_MIN || a == 0 ? INT64_MIN : a > 0 ? 1 : -1;\n"
     "}\n"},
    BINARY("add", DX_ADD,
           "    return (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) ? INT64_MIN : a + b;\n"),
    BINARY("mul", DX_MUL,
           "    return b != 0 && (a < 0 ? -a : a) > INT64_MAX / (b < 0 ? -b : b) ? INT64_MIN : a * b;\n"),
    BINARY("floordiv", DX_FLOORDIV,
           "    return b == 0 ? INT64_MIN : a / b - (a % b != 0 && (a < 0) != (b < 0));\n"),
    BINARY("mod", DX_MOD,
           "    return b == 0 ? INT64_MIN : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);\n"),
    BINARY("divide_exactly", DXI_OP_DIVIDE, "    return b == 0 || a % b != 0 ? INT64_MIN : a / b;\n"),
    BINARY("max", DX_MAX, "    return a > b ? a : b;\n"),
    BINARY("min", DX_MIN, "    return a < b ? a : b;\n"),
    BINARY("broadcast", DX_BROADCAST, "    return a == 1 ? b : a == b || b == 1 ? a : INT64_MIN;\n"),
    COMPARISON("eq", DX_EQ, "=="),
    COMPARISON("ne", DX_NE, "!="),
    COMPARISON("lt", DX_LT, "<"),
    COMPARISON("le", DX_LE, "<="),
    COMPARISON("gt", DX_GT, ">"),
    COMPARISON("ge", DX_GE, ">="),
    {"and", DX_AND,
     "static int64_t $_and(int64_t a, int64_t b)\n"
     "{\n"
     "    return a == 1 ? b : a;\n"
     "}\n"},
    {"or", DX_OR,
     "static int64_t $_or(int64_t a, int64_t b)\n"
     "{\n"
     "    return a == 0 ? b : a;\n"
     "}\n"},
    {"select", DX_SELECT,
     "static int64_t $_select(int64_t condition, int64_t a, int64_t b)\n"
     "{\n"
     "    return condition == INT64_MIN ? INT64_MIN : condition ? a : b;\n"
     "}\n"},
    {"wide", NO_CODE,
     "/* A sign and a magnitude, for the exact fractions of floats. From 2**127 up it has no value. */\n"
     "typedef struct {\n"
     "    int is_negative;\n"
     "    uint64_t high, low;\n"
     "} $_wide;\n"},
    {"wide_make", DXI_WIDE + DXI_OP_CONSTANT,
     "static $_wide $_wide_make(int is_negative, uint64_t high, uint64_t low)\n"
     "{\n"
     "    const $_wide made = {is_negative && (high || low), high, low};\n"
     "    return made;\n"
     "}\n"},
    {"wide_none", NO_CODE,
     "static $_wide $_wide_none(void)\n"
     "{\n"
     "    return $_wide_make(0, UINT64_MAX, 0);\n"
     "}\n"},
    {"wide_is_none", NO_CODE,
     "static int $_wide_is_none($_wide a)\n"
     "{\n"
     "    return a.high > INT64_MAX;\n"
     "}\n"},
    {"wide_is", NO_CODE,
     "static int $_wide_is($_wide a, uint64_t value)\n"
     "{\n"
     "    return !a.is_negative && a.high == 0 && a.low == value;\n"
     "}\n"},
    {"widen", DXI_WIDE + DXI_OP_WIDEN,
     "static $_wide $_widen(int64_t a)\n"
     "{\n"
     "    return a == INT64_MIN ? $_wide_none() : $_wide_make(a < 0, 0, (uint64_t)(a < 0 ? -a : a));\n"
     "}\n"},
    {"narrow", DXI_WIDE + DXI_OP_NARROW,
     "static int64_t $_narrow($_wide a)\n"
     "{\n"
     "    if (a.high != 0 || a.low > INT64_MAX)\n"
     "        return INT64_MIN;\n"
     "    return a.is_negative ? -(int64_t)a.low : (int64_t)a.low;\n"
     "}\n"},
    {"magnitude_below", NO_CODE,
     "static int $_magnitude_below($_wide a, $_wide b)\n"
     "{\n"
     "    return a.high != b.high ? a.high < b.high : a.low < b.low;\n"
     "}\n"},
    {"magnitude_minus", NO_CODE,
     "static $_wide $_magnitude_minus($_wide a, $_wide b)\n"
     "{\n"
     "    return $_wide_make(a.is_negative, a.high - b.high - (a.low < b.low), a.low - b.low);\n"
     "}\n"},
    {"magnitude_twice_plus", NO_CODE,
     "static $_wide $_magnitude_twice_plus($_wide a, int bit)\n"
     "{\n"
     "    return $_wide_make(a.is_negative, a.high << 1 | a.low >> 63, a.low << 1 | (bit != 0));\n"
     "}\n"},
    {"magnitude_half", NO_CODE,
     "static $_wide $_magnitude_half($_wide a)\n"
     "{\n"
     "    return $_wide_make(a.is_negative, a.high >> 1, a.high << 63 | a.low >> 1);\n"
     "}\n"},
    {"magnitude_step", NO_CODE,
     "/* One step of long division: brings a bit down, and returns that of the quotient. */\n"
     "static int $_magnitude_step($_wide *rest, int bit, $_wide divisor)\n"
     "{\n"
     "    *rest = $_magnitude_twice_plus(*rest, bit);\n"
     "    if ($_magnitude_below(*rest, divisor))\n"
     "        return 0;\n"
     "    *rest = $_magnitude_minus(*rest, divisor);\n"
     "    return 1;\n"
     "}\n"},
    {"magnitude_divide", NO_CODE,
     "static $_wide $_magnitude_divide($_wide a, $_wide b, $_wide *rest)\n"
     "{\n"
     "    $_wide quotient = *rest = $_wide_make(0, 0, 0);\n"
     "    if (a.high == 0 && b.high == 0) {\n"
     "        rest->low = a.low % b.low;\n"
     "        return $_wide_make(0, 0, a.low / b.low);\n"
     "    }\n"
     "    for (int place = 126; place >= 0; place--) {\n"
     "        const int bit = (int)((place >= 64 ? a.high : a.low) >> place % 64 & 1);\n"
     "        quotient = $_magnitude_twice_plus(quotient, $_magnitude_step(rest, bit, b));\n"
     "    }\n"
     "    return quotient;\n"
     "}\n"},
    {"wide_order", NO_CODE,
     "static int $_wide_order($_wide a, $_wide b)\n"
     "{\n"
     "    const int order = a.is_negative != b.is_negative ? 1 : $_magnitude_below(b, a) - "
     "$_magnitude_below(a, b);\n"
     "    return a.is_negative ? -order : order;\n"
     "}\n"},
    {"wide_negate", DXI_WIDE + DX_NEGATIVE,
     "static $_wide $_wide_negate($_wide a)\n"
     "{\n"
     "    return $_wide_make(!a.is_negative, a.high, a.low);\n"
     "}\n"},
    {"wide_sign", DXI_WIDE + DXI_OP_SIGN,
     "static $_wide $_wide_sign($_wide a)\n"
     "{\n"
     "    return $_wide_is_none(a) || $_wide_is(a, 0) ? $_wide_none() : $_wide_make(a.is_negative, 0, 1);\n"
     "}\n"},
    WIDE_BINARY("add", DX_ADD,
                "    if (a.is_negative == b.is_negative)\n"
                "        return $_wide_make(a.is_negative, a.high + b.high + (a.low + b.low < a.low), a.low "
                "+ b.low);\n"
                "    return $_magnitude_below(a, b) ? $_magnitude_minus(b, a) : $_magnitude_minus(a, b);\n"),
    WIDE_BINARY(
        "mul", DX_MUL,
        "    $_wide product = $_wide_make(0, 0, 0);\n"
        "    for (a = b.is_negative ? $_wide_negate(a) : a; !$_wide_is(b, 0); b = $_magnitude_half(b)) {\n"
        "        if (b.low & 1)\n"
        "            product = $_wide_add(product, a);\n"
        "        a = $_wide_add(a, a);\n"
        "    }\n"
        "    return product;\n"),
    WIDE_BINARY("floordiv", DX_FLOORDIV,
                "    if ($_wide_is(b, 0))\n"
                "        return $_wide_none();\n"
                "    $_wide rest;\n"
                "    const $_wide quotient = $_magnitude_divide(a, b, &rest);\n"
                "    if (a.is_negative == b.is_negative)\n"
                "        return quotient;\n"
                "    return $_wide_negate($_wide_add(quotient, $_widen(!$_wide_is(rest, 0))));\n"),
    WIDE_BINARY("mod", DX_MOD,
                "    if ($_wide_is(b, 0))\n"
                "        return $_wide_none();\n"
                "    $_wide rest;\n"
                "    (void)$_magnitude_divide(a, b, &rest);\n"
                "    if (a.is_negative == b.is_negative || $_wide_is(rest, 0))\n"
                "        return $_wide_make(b.is_negative, rest.high, rest.low);\n"
                "    return $_magnitude_minus(b, rest);\n"),
    WIDE_BINARY("divide_exactly", DXI_OP_DIVIDE,
                "    return $_wide_is($_wide_mod(a, b), 0) ? $_wide_floordiv(a, b) : $_wide_none();\n"),
    WIDE_BINARY("max", DX_MAX, "    return $_wide_order(a, b) > 0 ? a : b;\n"),
    WIDE_BINARY("min", DX_MIN, "    return $_wide_order(a, b) < 0 ? a : b;\n"),
    WIDE_BINARY(
        "broadcast", DX_BROADCAST,
        "    return $_wide_is(a, 1) ? b : $_wide_order(a, b) == 0 || $_wide_is(b, 1) ? a : $_wide_none();\n"),
    WIDE_COMPARISON("eq", DX_EQ, "=="),
    WIDE_COMPARISON("ne", DX_NE, "!="),
    WIDE_COMPARISON("lt", DX_LT, "<"),
    WIDE_COMPARISON("le", DX_LE, "<="),
    WIDE_COMPARISON("gt", DX_GT, ">"),
    WIDE_COMPARISON("ge", DX_GE, ">="),
    {"wide_and", DXI_WIDE + DX_AND,
     "static $_wide $_wide_and($_wide a, $_wide b)\n"
     "{\n"
     "    return $_wide_is(a, 1) ? b : a;\n"
     "}\n"},
    {"wide_or", DXI_WIDE + DX_OR,
     "static $_wide $_wide_or($_wide a, $_wide b)\n"
     "{\n"
     "    return $_wide_is(a, 0) ? b : a;\n"
     "}\n"},
    {"wide_select", DXI_WIDE + DX_SELECT,
     "static $_wide $_wide_select($_wide condition, $_wide a, $_wide b)\n"
     "{\n"
     "    return $_wide_is_none(condition) ? condition : $_wide_is(condition, 0) ? b : a;\n"
     "}\n"},
    {"wide_isqrt", DXI_WIDE + DX_ISQRT,
     "/* By the digit-by-digit method. */\n"
     "static $_wide $_wide_isqrt($_wide a)\n"
     "{\n"
     "    if ($_wide_is_none(a) || a.is_negative)\n"
     "        return $_wide_none();\n"
     "    $_wide root = $_wide_make(0, 0, 0), digit = $_wide_make(0, (uint64_t)1 << 62, 0);\n"
     "    for (; !$_wide_is(digit, 0); digit = $_magnitude_half($_magnitude_half(digit))) {\n"
     "        const $_wide trial = $_wide_add(root, digit);\n"
     "        root = $_magnitude_half(root);\n"
     "        if (!$_magnitude_below(a, trial)) {\n"
     "            a = $_magnitude_minus(a, trial);\n"
     "            root = $_wide_add(root, digit);\n"
     "        }\n"
     "    }\n"
     "    return root;\n"
     "}\n"},
    {"nearest_float", NO_CODE,
     "/* Rounds |a|/b to `precision` bits, ties to even. It is the odd number returned, times 2**exponent. "
     "*/\n"
     "static uint64_t $_nearest_float($_wide a, $_wide b, int precision, int *exponent)\n"
     "{\n"
     "    $_wide rest, digits = $_magnitude_divide(a, b, &rest);\n"
     "    for (*exponent = 1; digits.high == 0 && digits.low >> precision == 0; --*exponent)\n"
     "        digits = $_magnitude_twice_plus(digits, $_magnitude_step(&rest, 0, b));\n"
     "    for (; digits.high != 0 || digits.low >> precision > 1; ++*exponent) {\n"
     "        rest.low |= digits.low & 1;\n"
     "        digits = $_magnitude_half(digits);\n"
     "    }\n"
     "    uint64_t rounded = (digits.low >> 1) + ((digits.low & 1) && ((digits.low & 2) || !$_wide_is(rest, "
     "0)));\n"
     "    for (; rounded % 2 == 0; rounded /= 2)\n"
     "        ++*exponent;\n"
     "    return rounded;\n"
     "}\n"},
    {"wide_doubled", NO_CODE,
     "static $_wide $_wide_doubled($_wide a, int times)\n"
     "{\n"
     "    for (; times > 0; times--)\n"
     "        a = $_wide_add(a, a);\n"
     "    return a;\n"
     "}\n"},
    {"float_numerator", DXI_WIDE + DXI_OP_FLOAT_NUMERATOR,
     "static $_wide $_float_numerator($_wide a, $_wide b, int precision)\n"
     "{\n"
     "    if ($_wide_is_none(a) || $_wide_is_none(b))\n"
     "        return $_wide_none();\n"
     "    int exponent = 0;\n"
     "    const uint64_t odd = $_wide_is(a, 0) ? 0 : $_nearest_float(a, b, precision, &exponent);\n"
     "    return $_wide_doubled($_wide_make(a.is_negative, 0, odd), exponent);\n"
     "}\n"},
    {"float_denominator", DXI_WIDE + DXI_OP_FLOAT_DENOMINATOR,
     "static $_wide $_float_denominator($_wide a, $_wide b, int precision)\n"
     "{\n"
     "    if ($_wide_is_none(a) || $_wide_is_none(b))\n"
     "        return $_wide_none();\n"
     "    int exponent = 0;\n"
     "    if (!$_wide_is(a, 0))\n"
     "        (void)$_nearest_float(a, b, precision, &exponent);\n"
     "    return $_wide_doubled($_widen(1), -exponent);\n"
     "}\n"},
    {"refuse", DXI_OP_REQUIRE,
     "static int $_refuse(int status, const char *message, const char **why)\n"
     "{\n"
     "    if (why)\n"
     "        *why = message;\n"
     "    return status;\n"
     "}\n"},
};

_Static_assert(DX_COUNT(helpers) <= 64, "a set has one bit for each helper");

const char *dxi_use_helper(dxi_helper_set *used, uint32_t code)
{
    for (size_t i = 0; i < DX_COUNT(helpers); i++) {
        if (helpers[i].code == code) {
            used->bits |= UINT64_C(1) << i;
            return helpers[i].name;
        }
    }
    return NULL;
}

static bool mentions(const char *definition, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = definition; (at = strstr(at, "$_"));) {
        at += strlen("$_");
        if (strspn(at, "abcdefghijklmnopqrstuvwxyz_") == length && strncmp(at, name, length) == 0)
            return true;
    }
    return false;
}

void dxi_append_helpers(dxi_buffer *source, const char *prefix, dxi_helper_set used)
{
    for (size_t user = DX_COUNT(helpers); user-- > 0;)
        for (size_t i = 0; used.bits >> user & 1 && i < user; i++)
            if (mentions(helpers[user].definition, helpers[i].name))
                used.bits |= UINT64_C(1) << i;
    for (size_t i = 0; i < DX_COUNT(helpers); i++)
        if (used.bits >> i & 1)
            dxi_append_c_code(source, prefix, "%s\n", helpers[i].definition);
}

#include "tests/support/enumeration.h"

#include <string.h>

enum { STRAY_POINTS = 48, FURTHEST_STRAY = 200 };

void enumerate_points(formula_source *source, point_set *set)
{
    static const int64_t sides[MOST_FORMULA_SYMBOLS][MOST_FORMULA_SYMBOLS] = {
        {100, 1, 1, 1}, {17, 17, 1, 1}, {7, 7, 7, 1}, {4, 4, 4, 7}};
    const int64_t *side = sides[source->symbol_count - 1];
    set->count = (size_t)(side[0] * side[1] * side[2] * side[3]);
    for (size_t i = 0; i < set->count; i++) {
        int64_t rest = (int64_t)i;
        for (size_t j = 0; j < MOST_FORMULA_SYMBOLS; rest /= side[j++])
            set->points[i][j] = rest % side[j];
        set->points[i][3] -= side[3] / 2;
    }
    choices strays = choices_from_seed(choose(source->from, 256));
    for (size_t i = 0; i < STRAY_POINTS; i++, set->count++)
        for (size_t j = 0; j < MOST_FORMULA_SYMBOLS; j++) {
            int64_t most = one_in(&strays, 2) ? FURTHEST_STRAY : 12;
            set->points[set->count][j] = choose_between(&strays, j == 3 ? -most : 0, most);
        }
}

typedef enum outcome { VALUE, UNDEFINED, NOT_INT64 } outcome;

static outcome divide(dx_kind kind, int64_t *a, int64_t b)
{
    if (b == 0)
        return UNDEFINED;
    if (*a == INT64_MIN)
        return NOT_INT64;
    bool rounds_down = *a % b != 0 && (*a < 0) != (b < 0);
    *a = kind == DX_FLOORDIV ? *a / b - rounds_down : *a % b + (rounds_down ? b : 0);
    return VALUE;
}

static outcome combine(dx_kind kind, int64_t *a, int64_t b)
{
    switch (kind) {
    case DX_ADD:
        return __builtin_add_overflow(*a, b, a) ? NOT_INT64 : VALUE;
    case DX_MUL:
        return __builtin_mul_overflow(*a, b, a) ? NOT_INT64 : VALUE;
    case DX_FLOORDIV:
    case DX_MOD:
        return divide(kind, a, b);
    case DX_BROADCAST:
        *a = *a == 1 ? b : *a;
        return *a == b || b == 1 ? VALUE : UNDEFINED;
    case DX_MAX:
    case DX_MIN:
        *a = (*a > b) == (kind == DX_MAX) ? *a : b;
        return VALUE;
    case DX_AND:
    case DX_OR:
        *a = b;
        return VALUE;
    default:
        *a = (bool[]){*a == b, *a != b, b > *a, b >= *a, *a > b, *a >= b}[kind - DX_EQ];
        return VALUE;
    }
}

static outcome evaluate(const formula_source *source, const dx_expr *formula, const int64_t *point,
                        int64_t *value)
{
    dx_kind kind = dx_expr_kind(formula);
    if (kind == DX_INTEGER)
        return dx_expr_int64(formula, value) ? VALUE : NOT_INT64;
    *value = kind == DX_TRUE;
    if (kind == DX_SYMBOL)
        for (size_t i = 0; i < MOST_FORMULA_SYMBOLS; i++)
            *value = source->symbols[i] == formula ? point[i] : *value;
    dx_exprs operands = dx_expr_operands(formula);
    if (operands.count == 0 || kind == DX_RECIPROCAL || kind >= DX_TO_FLOAT32)
        return operands.count == 0 ? VALUE : NOT_INT64;
    outcome result = evaluate(source, operands.items[0], point, value);
    if (result == VALUE && kind == DX_NEGATIVE)
        return combine(DX_MUL, value, -1);
    if (result == VALUE && kind == DX_SELECT)
        return evaluate(source, operands.items[*value ? 1 : 2], point, value);
    for (size_t i = 1; i < operands.count && result == VALUE; i++) {
        if ((kind == DX_AND && !*value) || (kind == DX_OR && *value))
            break;
        int64_t next = 0;
        result = evaluate(source, operands.items[i], point, &next);
        if (result == VALUE)
            result = combine(kind, value, next);
    }
    return result;
}

point_value value_at_point(formula_source *source, const dx_expr *formula, const int64_t *point)
{
    int64_t integer = 0;
    outcome result = evaluate(source, formula, point, &integer);
    if (result != NOT_INT64)
        return (point_value){result == VALUE, result == VALUE ? integer : 0};
    const dx_expr *values[MOST_FORMULA_SYMBOLS];
    for (size_t i = 0; i < MOST_FORMULA_SYMBOLS; i++)
        values[i] = dx_integer(source->ctx, point[i]);
    const dx_expr *exact = value_at(source, formula, values);
    integer = dx_expr_kind(exact) == DX_TRUE;
    bool is_plain = dx_expr_is_condition(exact) || dx_expr_int64(exact, &integer);
    return (point_value){exact != NULL, integer, is_plain ? NULL : exact};
}

void keep_where(formula_source *source, point_set *set, const dx_expr *condition)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (value_at_point(source, condition, set->points[i]).integer)
            memmove(set->points[kept++], set->points[i], sizeof set->points[i]);
    set->count = kept;
}

/* The lexicographic dual simplex method with Gomory's fractional cuts (Gomory, Outline of an Algorithm for
 * Integer Solutions to Linear Programs, 1958; Feautrier, Parametric Integer Programming, 1988, but with no
 * parameters). The first violated row leaves, and the lexicographic ratio test picks the column that enters.
 *
 * A row gives a quantity that must be >= 0 as (constant + sum of coefficient*column) / denominator,
 * where each column is a non-basic quantity, at present 0. Rows are identities, and all arithmetic
 * is exact. So a row with a negative constant and no positive coefficient proves that there is no
 * solution. Every quantity is an integer, which is what a cut relies on. */
#include "simplify/prover/tableau.h"

#include <string.h>

__extension__ typedef __int128 wide;

/* A row is laid out as these, then a coefficient for each column. */
enum { REASONS, DENOMINATOR, CONSTANT, COLUMNS };

/* Spare room, and the cells that count as one step. */
enum { MORE_UNKNOWNS = 4, MORE_ROWS = 12, CELLS_A_STEP = 8 };

static int64_t *row_at(const dxi_tableau *tableau, size_t index)
{
    return tableau->cells + index * (COLUMNS + tableau->unknown_room);
}

static int64_t *unknown_row(const dxi_tableau *tableau, size_t unknown)
{
    return row_at(tableau, tableau->row_of_unknown[unknown]);
}

static size_t row_length(const dxi_tableau *tableau)
{
    return COLUMNS + tableau->unknowns;
}

static void charge_rows(const dxi_tableau *tableau, size_t rows)
{
    dxi_spend(tableau->steps, rows * (1 + tableau->unknowns / CELLS_A_STEP));
}

static dxi_tableau resized(const dxi_tableau *old, size_t unknown_room, size_t row_room)
{
    dxi_tableau made = *old;
    made.unknown_room = unknown_room;
    made.row_room = row_room;
    made.cells = DXI_NEW(old->arena, int64_t, (COLUMNS + unknown_room) * row_room);
    made.row_of_unknown = DXI_NEW(old->arena, size_t, unknown_room);
    made.column_reasons = DXI_NEW(old->arena, dxi_reasons, unknown_room);
    for (size_t i = 0; i < old->rows; i++)
        memcpy(row_at(&made, i), row_at(old, i), row_length(old) * sizeof(int64_t));
    for (size_t i = 0; i < old->unknowns; i++) {
        made.row_of_unknown[i] = old->row_of_unknown[i];
        made.column_reasons[i] = old->column_reasons[i];
    }
    charge_rows(old, old->rows / 4);
    return made;
}

dxi_tableau dxi_tableau_copy(const dxi_tableau *tableau)
{
    return resized(tableau, tableau->unknown_room, tableau->rows + MORE_ROWS);
}

/* Returns the row after the last, set to 0. It is not yet counted. */
static int64_t *next_row(dxi_tableau *tableau)
{
    if (tableau->rows == tableau->row_room)
        *tableau = resized(tableau, tableau->unknown_room, 2 * tableau->rows + MORE_ROWS);
    int64_t *row = memset(row_at(tableau, tableau->rows), 0, row_length(tableau) * sizeof *row);
    row[DENOMINATOR] = 1;
    return row;
}

void dxi_tableau_add_unknown(dxi_tableau *tableau)
{
    size_t index = tableau->unknowns;
    if (index == tableau->unknown_room)
        *tableau = resized(tableau, 2 * (index + MORE_UNKNOWNS), 2 * (tableau->rows + MORE_ROWS));
    for (size_t i = 0; i < tableau->rows; i++)
        row_at(tableau, i)[COLUMNS + index] = 0;
    tableau->unknowns++;
    next_row(tableau)[COLUMNS + index] = 1;
    tableau->row_of_unknown[index] = tableau->rows++;
    tableau->column_reasons[index] = 0;
}

static void normalize_row(int64_t *row, size_t length)
{
    int64_t divisor = row[DENOMINATOR];
    for (size_t j = CONSTANT; j < length && divisor > 1; j++)
        if (row[j] != 0)
            divisor = dxi_gcd64(row[j], divisor);
    if (divisor > 1)
        for (size_t j = DENOMINATOR; j < length; j++)
            if (row[j] != 0)
                row[j] /= divisor;
}

/* Scales the whole row by `own`, and adds to its numerator `other` times that of `with`. No cell is
 * let reach INT64_MIN, so that any can be negated. */
static bool combine_rows(int64_t *row, int64_t own, const int64_t *with, int64_t other, size_t length)
{
    bool overflow = __builtin_mul_overflow(row[DENOMINATOR], own, &row[DENOMINATOR]);
    for (size_t j = CONSTANT; j < length; j++) {
        /* Rows are sparse, and most are not scaled. */
        if (j > CONSTANT && (with[j] | (own == 1 ? 0 : row[j])) == 0)
            continue;
        int64_t a, b;
        overflow |= __builtin_mul_overflow(row[j], own, &a);
        overflow |= __builtin_mul_overflow(with[j], other, &b);
        overflow |= __builtin_add_overflow(a, b, &row[j]);
        overflow |= row[j] == INT64_MIN;
    }
    return !overflow;
}

bool dxi_tableau_add(dxi_tableau *tableau, int64_t constant, const dxi_coefficient *terms, size_t count,
                     dxi_reasons reasons)
{
    size_t length = row_length(tableau);
    int64_t *row = next_row(tableau);
    row[REASONS] = (int64_t)reasons;
    row[CONSTANT] = constant;
    charge_rows(tableau, count);
    for (size_t i = 0; i < count; i++) {
        const int64_t *unknown = unknown_row(tableau, terms[i].unknown);
        int64_t own = unknown[DENOMINATOR], other = row[DENOMINATOR];
        int64_t shared = own > 1 && other > 1 ? dxi_gcd64(own, other) : 1;
        if (shared > 1) {
            own /= shared;
            other /= shared;
        }
        if (__builtin_mul_overflow(other, terms[i].value, &other) ||
            !combine_rows(row, own, unknown, other, length))
            return false;
    }
    normalize_row(row, length);
    tableau->rows++;
    return true;
}

/* The lexicographic ratio test: does raising the row by column `a` move the unknowns less than by `b`? */
static bool has_smaller_ratio(const dxi_tableau *tableau, const int64_t *row, size_t a, size_t b)
{
    for (size_t i = 0; i < tableau->unknowns; i++) {
        const int64_t *unknown = unknown_row(tableau, i);
        wide through_a = (wide)unknown[a] * row[b], through_b = (wide)unknown[b] * row[a];
        if (through_a != through_b)
            return through_a < through_b;
    }
    return false;
}

/* Returns 0 if no column can raise the row. */
static size_t entering_column(const dxi_tableau *tableau, const int64_t *row)
{
    size_t best = 0;
    for (size_t j = COLUMNS; j < row_length(tableau); j++)
        if (row[j] > 0 && (!best || has_smaller_ratio(tableau, row, j, best)))
            best = j;
    return best;
}

/* Makes the row's quantity a column, in place of the one at `column`. */
static bool pivot(dxi_tableau *tableau, int64_t *row, size_t column)
{
    size_t length = row_length(tableau);
    int64_t pivot_value = row[column];
    row[column] = -row[DENOMINATOR]; /* The old column is now minus this numerator, over `lead`. */
    for (size_t i = 0; i < tableau->rows; i++) {
        int64_t *other = row_at(tableau, i), weight = other[column], scale = pivot_value;
        if (other == row || weight == 0)
            continue;
        int64_t shared = pivot_value > 1 ? dxi_gcd64(weight, pivot_value) : 1;
        if (shared > 1) {
            weight /= shared;
            scale /= shared;
        }
        other[column] = 0;
        if (!combine_rows(other, scale, row, -weight, length))
            return false;
        normalize_row(other, length);
        charge_rows(tableau, 1);
    }
    tableau->column_reasons[column - COLUMNS] = (dxi_reasons)row[REASONS];
    memset(row + CONSTANT, 0, (length - CONSTANT) * sizeof *row);
    row[DENOMINATOR] = row[column] = 1;
    return true;
}

static dxi_reasons reasons_of_columns(const dxi_tableau *tableau, const int64_t *row)
{
    dxi_reasons reasons = 0;
    for (size_t j = 0; j < tableau->unknowns; j++)
        if (row[COLUMNS + j] != 0)
            reasons |= tableau->column_reasons[j];
    return reasons;
}

static int64_t *leaving_row(const dxi_tableau *tableau)
{
    for (size_t i = 0; i < tableau->rows; i++)
        if (row_at(tableau, i)[CONSTANT] < 0)
            return row_at(tableau, i);
    return NULL;
}

dxi_feasibility dxi_tableau_solve(dxi_tableau *tableau, dxi_reasons *reasons)
{
    while (*tableau->steps > 0) {
        dxi_spend(tableau->steps, 1 + tableau->rows / CELLS_A_STEP);
        int64_t *row = leaving_row(tableau);
        if (!row)
            return DXI_FEASIBLE;
        size_t column = entering_column(tableau, row);
        if (!column) {
            *reasons = (dxi_reasons)row[REASONS] | reasons_of_columns(tableau, row);
            return DXI_INFEASIBLE;
        }
        if (!pivot(tableau, row, column))
            break;
    }
    return DXI_GAVE_UP;
}

double dxi_tableau_value(const dxi_tableau *tableau, size_t unknown)
{
    const int64_t *row = unknown_row(tableau, unknown);
    return (double)row[CONSTANT] / (double)row[DENOMINATOR];
}

int64_t dxi_tableau_floor(const dxi_tableau *tableau, size_t unknown)
{
    const int64_t *row = unknown_row(tableau, unknown);
    return row[CONSTANT] / row[DENOMINATOR];
}

bool dxi_tableau_is_whole(const dxi_tableau *tableau, size_t unknown)
{
    const int64_t *row = unknown_row(tableau, unknown);
    return row[DENOMINATOR] == 1 || row[CONSTANT] % row[DENOMINATOR] == 0;
}

/* The numerator is a multiple of the denominator d. So the sum of (coefficient mod d)*column, which
 * is not negative, is congruent to minus the constant, and so is at least (-constant) mod d. */
void dxi_tableau_cut(dxi_tableau *tableau, size_t unknown)
{
    int64_t *cut = next_row(tableau);
    const int64_t *row = unknown_row(tableau, unknown);
    int64_t denominator = row[DENOMINATOR];
    cut[DENOMINATOR] = denominator;
    cut[CONSTANT] = -dxi_mod64(-row[CONSTANT], denominator);
    for (size_t j = COLUMNS; j < row_length(tableau); j++)
        cut[j] = row[j] ? dxi_mod64(row[j], denominator) : 0;
    cut[REASONS] = (int64_t)reasons_of_columns(tableau, cut);
    normalize_row(cut, row_length(tableau));
    tableau->rows++;
    charge_rows(tableau, 1);
}

/* The inside of a type, the constructors that only rules need, and what dtypes are. */
#ifndef DXI_TYPE_INTERNAL_H
#define DXI_TYPE_INTERNAL_H

#include "dimexpr/buffer.h"

#include <dimexpr/type.h>

/* Dtypes. */

enum { DXI_DTYPE_COUNT = DX_FLOAT6E3M2 + 1 };

/* The classes of dx_register_rule(). A dtype is in exactly one, and an unknown one in none. */
enum {
    DXI_CLASS_BOOL = 1,
    DXI_CLASS_SIGNED = 2, /* Of 8 to 64 bits, as for the next. */
    DXI_CLASS_UNSIGNED = 4,
    DXI_CLASS_PACKED = 8,
    DXI_CLASS_FLOAT = 16,
    DXI_CLASS_FLOAT8 = 32,
    DXI_CLASS_COMPLEX = 64,
    DXI_CLASS_STRING = 128,
    DXI_CLASS_INT = DXI_CLASS_SIGNED | DXI_CLASS_UNSIGNED,
    DXI_CLASS_ANY_INT = DXI_CLASS_INT | DXI_CLASS_PACKED,
    DXI_CLASS_ANY_FLOAT = DXI_CLASS_FLOAT | DXI_CLASS_FLOAT8
};

/* Returns whether the dtype is in one of `classes`. */
bool dxi_dtype_is(dx_dtype dtype, unsigned classes);
/* Returns a bit for each dtype in one of `classes`. */
uint32_t dxi_dtypes_of(unsigned classes);
/* Returns the bits of a float's significand, the hidden one included; 0 for other dtypes. */
unsigned dxi_dtype_precision(dx_dtype dtype);
/* Returns the values of an integer or boolean dtype, as far as int64 goes; else no bounds. */
dx_range dxi_dtype_range(dx_dtype dtype);
/* Returns the dtype with that number, or of that name; DX_DTYPE_UNKNOWN if there is none. */
dx_dtype dxi_dtype_from_int(int64_t number);
dx_dtype dxi_dtype_named(const char *name, size_t length);

/* Types. */

/* The least and the greatest element. Both are attained whenever the tensor is not empty, so a
 * requirement on them excludes only sizes that cannot run. If they are one formula, every element
 * equals it. Both are NULL if they are unknown. */
typedef struct dxi_extremes {
    const dx_expr *min, *max;
    int64_t step; /* Unless 0, each element in row-major order is this much more than the last. */
} dxi_extremes;

/* Returns the range of an integer or boolean dtype, less the ends that would only burden the prover. */
dxi_extremes dxi_useful_bounds(dx_ctx *ctx, dx_dtype dtype);

/* Longer tensors of unknown integers are data, such as token ids, and never become sizes. */
enum { DXI_MOST_UNKNOWN_SIZES = 8 };

/* Fields that do not apply to the kind are zero. */
struct dx_type {
    dx_type_kind kind;
    dx_dtype dtype;
    dx_exprs dims;
    dx_exprs contents;
    dxi_extremes extremes; /* Only where contents are not tracked. */
    const dx_expr *length;
    const dx_type *element;
    const dx_type *const *items; /* A list's, if they are known one by one. */
    size_t item_count;
    dx_exprs totals; /* For each axis, the sum of a list's sizes, or NULL. See dxi_list_total(). */
    /* A tensor with no dims may be `cases[0]` where this holds, and `cases[1]` elsewhere. */
    const dx_expr *condition;
    const dx_type *cases[2];

    /* Set by dxi_intern_type(). */
    uint64_t hash;
    bool symbolic;             /* Holds a symbol. */
    bool generated;            /* Holds a fresh one. */
    uint8_t depth;             /* Of nested kinds and cases. */
    const char *text;          /* Remembered by dx_type_print(). */
    const dx_type *simplified; /* What it simplifies to under the facts of `simplified_epoch`. */
    uint64_t simplified_epoch;
};

/* Returns a number that the context has not given before, to name one state of a graph's facts. */
uint64_t dxi_new_epoch(dx_ctx *ctx);

/* Returns the type that equals `draft`, whose lists it copies, and checks nothing else. So a
 * variant is `dx_type draft = *type; draft.dtype = DX_BOOL; dxi_intern_type(ctx, &draft)`.
 * This and the next functions return NULL on failure. */
const dx_type *dxi_intern_type(dx_ctx *ctx, const dx_type *draft);

/* Returns a small tensor of constant shape whose extremes are one formula with that as its contents.
 * Any other type, or draft of one, comes back as it is. */
const dx_type *dxi_spell_out_uniform(dx_ctx *ctx, const dx_type *type);

/* Returns the tensor that is `a` where the condition holds and `b` elsewhere. Neither may have a NULL dim. */
const dx_type *dxi_cases_type(dx_ctx *ctx, const dx_expr *condition, const dx_type *a, const dx_type *b);

/* Returns the sum of the sizes that a list's items have along an axis, or NULL if it is unknown. */
const dx_expr *dxi_list_total(dx_ctx *ctx, const dx_type *list, size_t axis);

/* Returns the tensor without its contents and extremes. Other kinds come back as they are. */
const dx_type *dxi_type_without_values(dx_ctx *ctx, const dx_type *type);

/* Returns the extremes of a tensor, from its contents if those are tracked. Accepts NULL. */
dxi_extremes dxi_type_extremes(dx_ctx *ctx, const dx_type *type);

/* Returns what both types have in common. A dim on which they differ is NULL. Only such a join, a
 * list's element and a declared type have NULL dims; dx_set_output_type() makes them fresh sizes. */
const dx_type *dxi_join_types(dx_ctx *ctx, const dx_type *a, const dx_type *b);

/* As dxi_join_types(), where `merge` says what becomes of each pair of formulas, equal ones too. It may
 * give NULL. `is_size` is false for an element. */
typedef const dx_expr *dxi_formula_merger(void *state, const dx_expr *a, const dx_expr *b, bool is_size);
const dx_type *dxi_merge_types(dx_ctx *ctx, const dx_type *a, const dx_type *b, dxi_formula_merger *merge,
                               void *state);

/* Returns the type with `visit` applied to each of its formulas, the conditions of its cases too. It may give
 * NULL, for unknown. */
typedef const dx_expr *dxi_formula_visitor(void *state, const dx_expr *formula, bool is_size);
const dx_type *dxi_map_type_formulas(dx_ctx *ctx, const dx_type *type, dxi_formula_visitor *visit,
                                     void *state);

/* Stores the number of elements and returns true if the dims are constant and it fits in int64. */
bool dxi_constant_count(dx_exprs dims, int64_t *count);

/* As dxi_constant_count(), if the number is also within DX_LIMIT_CONTENTS. */
bool dxi_count_if_trackable(const dx_ctx *ctx, dx_exprs dims, size_t *count);

/* Returns whether the kind is known and, for a tensor, the dtype and the rank. */
static inline bool dxi_is_fully_typed(const dx_type *type)
{
    return type->element || (type->dtype && type->dims.items);
}

/* Returns whether it may be a tensor, and no rank is known for it, not even case by case. */
static inline bool dxi_lacks_rank(const dx_type *type)
{
    if (type->condition)
        return dxi_lacks_rank(type->cases[0]) || dxi_lacks_rank(type->cases[1]);
    return type->kind <= DX_TYPE_TENSOR && !type->dims.items;
}

static inline dx_exprs dxi_dims_of(const dx_shape *shape)
{
    return (dx_exprs){shape->dims, shape->rank};
}

/* `dims` has at most DX_MAX_RANK items. */
dx_shape dxi_shape_of(dx_exprs dims);

#endif

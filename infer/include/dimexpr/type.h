/* What is known of a value before anything runs: its dtype, its shape and perhaps its contents. */
#ifndef DIMEXPR_TYPE_H
#define DIMEXPR_TYPE_H

#include <dimexpr/facts.h>

DX_BEGIN_DECLS

/** The numbers are ONNX's. */
typedef enum dx_dtype {
    DX_DTYPE_UNKNOWN,
    DX_FLOAT32,
    DX_UINT8,
    DX_INT8,
    DX_UINT16,
    DX_INT16,
    DX_INT32,
    DX_INT64,
    DX_STRING,
    DX_BOOL,
    DX_FLOAT16,
    DX_FLOAT64,
    DX_UINT32,
    DX_UINT64,
    DX_COMPLEX64,
    DX_COMPLEX128,
    DX_BFLOAT16,
    DX_FLOAT8E4M3FN,
    DX_FLOAT8E4M3FNUZ,
    DX_FLOAT8E5M2,
    DX_FLOAT8E5M2FNUZ,
    DX_UINT4,
    DX_INT4,
    DX_FLOAT4E2M1,
    DX_FLOAT8E8M0,
    DX_UINT2,
    DX_INT2,
    DX_FLOAT6E2M3,
    DX_FLOAT6E3M2
} dx_dtype;

/** Returns a static name such as "float32", or NULL if the dtype is unknown. */
DX_API const char *dx_dtype_name(dx_dtype dtype);

/** Returns the bits of one element: 8 for a bool, 4 for an int4, and 0 for a string or an unknown dtype. */
DX_API unsigned dx_dtype_bits(dx_dtype dtype);

/** The ceiling of DX_LIMIT_RANK. */
#define DX_MAX_RANK 64

/** A shape held by value. Slots past the rank are NULL, so reading one is safe after a failure. */
typedef struct dx_shape {
    size_t rank;
    const dx_expr *dims[DX_MAX_RANK];
} dx_shape;

/** Adds an axis at the end. Past DX_LIMIT_RANK the context fails and the shape is unchanged. */
DX_API void dx_shape_append(dx_ctx *ctx, dx_shape *shape, const dx_expr *dim);

/** Immutable and interned. The context owns it. */
typedef struct dx_type dx_type;

typedef enum dx_type_kind {
    DX_TYPE_UNKNOWN,
    DX_TYPE_TENSOR,
    DX_TYPE_LIST,
    DX_TYPE_OPTIONAL,
    DX_TYPE_MAP
} dx_type_kind;

/* Building. Each function returns NULL on failure. */

/** Returns a tensor type; its rank is unknown if `shape` is NULL. DX_ERR_ARGUMENT if there is no such
 *  dtype, and for a dim that is a condition or a negative or fractional constant. */
DX_API const dx_type *dx_tensor_type(dx_ctx *ctx, dx_dtype dtype, const dx_shape *shape);

/** Returns `tensor` with these elements, in row-major order: 0 and 1 for booleans, exact rationals
 *  for floats. DX_ERR_ARGUMENT unless its shape is constant and holds `count` elements. Past
 *  DX_LIMIT_CONTENTS it returns `tensor` as it is. */
DX_API const dx_type *dx_type_with_contents(dx_ctx *ctx, const dx_type *tensor,
                                            const dx_expr *const *elements, size_t count);

/** As dx_tensor_type(), but a NULL dim is unknown, and so is the rank if there is no list. It suits a
 *  declaration or the items of a list. A value that is given such a type gets a fresh size for the dim. */
DX_API const dx_type *dx_partial_tensor_type(dx_ctx *ctx, dx_dtype dtype, dx_exprs dims);

/** Returns a tensor with these dims. Unless `values` is NULL it holds every element, and they become the
 *  contents if they are within DX_LIMIT_CONTENTS. DX_ERR_ARGUMENT as for dx_tensor_type(). */
DX_API const dx_type *dx_constant_type(dx_ctx *ctx, dx_dtype dtype, const int64_t *dims, size_t rank,
                                       const int64_t *values);

/** Returns `tensor` with its least and greatest elements, which let rules check a table of indices that
 *  is too long to track. Both must occur in it. DX_ERR_ARGUMENT for another kind of type, or if they
 *  are in the wrong order. */
DX_API const dx_type *dx_type_with_extremes(dx_ctx *ctx, const dx_type *tensor, int64_t least,
                                            int64_t greatest);

/** Returns a float as an exact integer or fraction, for contents. Returns NULL, with no failure, if it is
 *  not finite or is past DX_LIMIT_INTEGER_BITS. */
DX_API const dx_expr *dx_exact_float(dx_ctx *ctx, double value);

/** Returns a list of these items. Of items that are containers it keeps only their number and what they
 *  have in common. */
DX_API const dx_type *dx_list_type(dx_ctx *ctx, const dx_type *const *items, size_t count);

/** Returns a list of `length` items that all have the type `element`. Here and in the next two, a NULL
 *  argument is unknown, and a condition in place of a number is DX_ERR_ARGUMENT. */
DX_API const dx_type *dx_uniform_list_type(dx_ctx *ctx, const dx_type *element, const dx_expr *length);

/** Returns an optional. `filled` is 1 where it holds an `element`, and 0 where it is empty. */
DX_API const dx_type *dx_optional_type(dx_ctx *ctx, const dx_type *element, const dx_expr *filled);

/** Returns a map from `key` to `element`. DX_ERR_ARGUMENT if there is no such dtype. */
DX_API const dx_type *dx_map_type(dx_ctx *ctx, dx_dtype key, const dx_type *element);

/** Returns the type of which nothing is known, not even its kind. */
DX_API const dx_type *dx_unknown_type(dx_ctx *ctx);

/** Reads `float32[batch, 3, 2*n + 1]`. Without a dtype it is unknown; without brackets the rank is.
 *  `None`, `-1`, `?` and `*` are each an unknown dim, as in dx_partial_tensor_type(). DX_ERR_SYNTAX for
 *  anything else. */
DX_API const dx_type *dx_type_parse(dx_ctx *ctx, const char *text);

/* Inspecting. These accept NULL, as a type of which nothing is known. The context owns what they return. */

DX_API dx_type_kind dx_type_kind_of(const dx_type *type);

/** Returns a tensor's dtype or a map's key dtype. */
DX_API dx_dtype dx_type_dtype(const dx_type *type);

/** Returns a tensor's sizes, or no list if its rank is unknown. In what a container holds, a size that
 *  is unknown, or differs between items, is NULL. */
DX_API dx_exprs dx_type_dims(const dx_type *type);

/** Returns a tensor's elements, or no list if they are not tracked. */
DX_API dx_exprs dx_type_contents(const dx_type *type);

/** For a tensor whose rank follows the sizes, returns the condition that tells its two cases apart; else
 *  NULL. Such a tensor has no dims of its own. */
DX_API const dx_expr *dx_type_condition(const dx_type *type);

/** Returns the type where that condition holds, or where it does not, which may have cases in turn. Returns
 *  NULL if there is no condition. */
DX_API const dx_type *dx_type_case(const dx_type *type, bool holds);

/** Returns the length of a list, or 1 or 0 for whether an optional is filled, as a formula. Returns
 *  NULL if it is unknown. */
DX_API const dx_expr *dx_type_length(const dx_type *type);

/** Returns what all items of a list have in common, what an optional holds or what a map maps to;
 *  NULL for other kinds. */
DX_API const dx_type *dx_type_element(const dx_type *type);

/** Returns one item of a list whose items are known one by one, else NULL. */
DX_API const dx_type *dx_type_item(const dx_type *type, size_t index);

/** Returns text such as `float32[batch, 768]`, which the context owns, or NULL on failure. */
DX_API const char *dx_type_print(dx_ctx *ctx, const dx_type *type);

DX_END_DECLS
#endif

/* Interning, building and inspecting types. */
#include "dimexpr/expr_internal.h"
#include "infer/type/type_internal.h"
#include "simplify/queries.h"

#include <math.h>
#include <string.h>

struct dxi_types {
    dxi_set interned;
    const dx_type *unranked[DXI_DTYPE_COUNT];
    uint64_t epoch;
};

/* A list must have an address even when it is empty. */
static const dx_expr *const no_formulas[1];
static const dx_type *const no_types[1];

static struct dxi_types *types_of(dx_ctx *ctx)
{
    if (!dxi_ok(ctx))
        return NULL;
    if (!ctx->types) {
        ctx->types = DXI_NEW_ZEROED(&ctx->arena, struct dxi_types, 1);
        if (ctx->types)
            ctx->types->interned.arena = &ctx->arena;
    }
    return ctx->types;
}

uint64_t dxi_new_epoch(dx_ctx *ctx)
{
    /* A graph makes sure of the table, so it gets new epochs in a failed context too. */
    return ctx->types || types_of(ctx) ? ++ctx->types->epoch : 0;
}

/* Interning. */

/* What a type's parts add up to. */
typedef struct summary {
    uint64_t hash;
    unsigned flags; /* Of its formulas. */
    uint8_t depth;
} summary;

static inline void absorb_formulas(summary *sum, dx_exprs formulas)
{
    sum->hash += formulas.items ? formulas.count + 1 : 0;
    for (size_t i = 0; formulas.items && i < formulas.count; i++) {
        const dx_expr *formula = formulas.items[i];
        sum->hash = dxi_hash_mix(sum->hash, formula ? formula->hash : 1);
        sum->flags |= formula ? formula->flags : 0;
    }
    sum->hash = dxi_hash_mix(sum->hash, 0);
}

static void absorb_formula(summary *sum, const dx_expr *formula)
{
    absorb_formulas(sum, (dx_exprs){&formula, 1});
}

static void absorb_type(summary *sum, const dx_type *part)
{
    sum->hash = dxi_hash_mix(sum->hash, part->hash);
    sum->flags |= (part->symbolic ? DXI_SYMBOLIC : 0) | (part->generated ? DXI_GENERATED : 0);
    if (part->depth >= sum->depth)
        sum->depth = part->depth + 1;
}

static summary summarise(const dx_type *type)
{
    summary sum = {(uint64_t)type->kind << 16 | (uint64_t)type->dtype};
    absorb_formulas(&sum, type->dims);
    if (type->contents.items)
        absorb_formulas(&sum, type->contents);
    if (type->extremes.min) {
        absorb_formula(&sum, type->extremes.min);
        absorb_formula(&sum, type->extremes.max);
        sum.hash = dxi_hash_mix(sum.hash, (uint64_t)type->extremes.step);
    }
    if (type->length)
        absorb_formula(&sum, type->length);
    if (type->element)
        absorb_type(&sum, type->element);
    for (size_t i = 0; i < type->item_count; i++)
        absorb_type(&sum, type->items[i]);
    if (type->totals.items)
        absorb_formulas(&sum, type->totals);
    if (type->condition) {
        absorb_formula(&sum, type->condition);
        absorb_type(&sum, type->cases[0]);
        absorb_type(&sum, type->cases[1]);
    }
    return sum;
}

static bool same_pointers(const void *a, size_t a_count, const void *b, size_t b_count)
{
    if (!a || !b)
        return a == b;
    return a_count == b_count && memcmp(a, b, a_count * sizeof(void *)) == 0;
}

static bool same_type(const void *member, const void *wanted)
{
    const dx_type *a = member, *b = wanted;
    return a->kind == b->kind && a->dtype == b->dtype && a->extremes.min == b->extremes.min &&
           a->extremes.max == b->extremes.max && a->extremes.step == b->extremes.step &&
           a->length == b->length && a->element == b->element &&
           same_pointers(a->dims.items, a->dims.count, b->dims.items, b->dims.count) &&
           same_pointers(a->contents.items, a->contents.count, b->contents.items, b->contents.count) &&
           same_pointers(a->items, a->item_count, b->items, b->item_count) &&
           same_pointers(a->totals.items, a->totals.count, b->totals.items, b->totals.count) &&
           a->condition == b->condition && a->cases[0] == b->cases[0] && a->cases[1] == b->cases[1];
}

static dx_exprs keep_formulas(dx_ctx *ctx, dx_exprs formulas)
{
    if (formulas.count)
        formulas.items = dxi_copy(&ctx->arena, formulas.items, formulas.count, sizeof(dx_expr *));
    else if (formulas.items)
        formulas.items = no_formulas;
    return formulas;
}

static const dx_type *keep_type(dx_ctx *ctx, const dx_type *draft, summary sum)
{
    if (sum.depth > ctx->limits[DX_LIMIT_GRAPH_NESTING] || sum.depth == UINT8_MAX) {
        dxi_fail_limit(ctx, DX_LIMIT_GRAPH_NESTING, "the nesting of a type");
        return NULL;
    }
    dx_type *type = DXI_NEW(&ctx->arena, dx_type, 1);
    if (!type)
        return NULL;
    *type = *draft;
    type->dims = keep_formulas(ctx, draft->dims);
    type->contents = keep_formulas(ctx, draft->contents);
    type->totals = keep_formulas(ctx, draft->totals);
    if (draft->item_count)
        type->items = dxi_copy(&ctx->arena, draft->items, draft->item_count, sizeof(dx_type *));
    else if (draft->items)
        type->items = no_types;
    type->hash = sum.hash;
    type->depth = sum.depth;
    type->symbolic = sum.flags & DXI_SYMBOLIC;
    type->generated = sum.flags & DXI_GENERATED;
    type->text = NULL;
    type->simplified = NULL;
    type->simplified_epoch = 0;
    return dxi_ok(ctx) && dxi_set_add(&ctx->types->interned, sum.hash, type) ? type : NULL;
}

static bool has_stray_extremes(const dx_type *draft)
{
    const dxi_extremes *extremes = &draft->extremes;
    if (extremes->min && extremes->max)
        return draft->contents.items;
    return extremes->min || extremes->max || extremes->step;
}

const dx_type *dxi_intern_type(dx_ctx *ctx, const dx_type *draft)
{
    if (!types_of(ctx))
        return NULL;
    dx_type trimmed;
    if (has_stray_extremes(draft)) {
        trimmed = *draft;
        trimmed.extremes = (dxi_extremes){0};
        draft = &trimmed;
    }
    const summary sum = summarise(draft);
    const dx_type *known = dxi_set_find(&ctx->types->interned, sum.hash, same_type, draft);
    return known ? known : keep_type(ctx, draft, sum);
}

/* Shapes. */

static bool rank_fits(dx_ctx *ctx, size_t rank)
{
    if (rank > ctx->limits[DX_LIMIT_RANK] || rank > DX_MAX_RANK)
        dxi_fail_limit(ctx, DX_LIMIT_RANK, "the rank of a tensor");
    return dxi_ok(ctx);
}

void dx_shape_append(dx_ctx *ctx, dx_shape *shape, const dx_expr *dim)
{
    if (dxi_accept(ctx, shape) && rank_fits(ctx, shape->rank + 1))
        shape->dims[shape->rank++] = dim;
}

dx_shape dxi_shape_of(dx_exprs dims)
{
    /* The C library clears the rest faster than the code for an initialiser does. */
    dx_shape shape;
    shape.rank = dims.count;
    for (size_t axis = 0; axis < dims.count; axis++)
        shape.dims[axis] = dims.items[axis];
    memset(shape.dims + dims.count, 0, (DX_MAX_RANK - dims.count) * sizeof(dx_expr *));
    return shape;
}

bool dxi_constant_count(dx_exprs dims, int64_t *count)
{
    int64_t product = 1;
    bool empty = false, overflows = false;
    for (size_t axis = 0; axis < dims.count; axis++) {
        int64_t size = 0;
        if (!dx_expr_int64(dims.items[axis], &size))
            return false;
        empty |= size == 0;
        overflows |= __builtin_mul_overflow(product, size, &product);
    }
    if (!dims.items || (overflows && !empty))
        return false;
    *count = product;
    return true;
}

/* Building. */

static bool are_numbers(dx_ctx *ctx, const dx_expr *const *formulas, size_t count, const char *what)
{
    for (size_t i = 0; i < count && dxi_accept(ctx, formulas[i]); i++)
        if (dx_expr_is_condition(formulas[i]))
            dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "%s %zu is a condition, not a number", what, i);
    return dxi_ok(ctx);
}

/* Returns the integer that a formula with no symbols comes to, as `-3` and `2*8` do. */
static const dx_expr *folded(dx_ctx *ctx, const dx_expr *formula)
{
    return formula->kind == DX_INTEGER || formula->flags & DXI_SYMBOLIC ? formula : dx_simplify(ctx, formula);
}

static bool is_dtype(dx_ctx *ctx, dx_dtype dtype)
{
    if (dtype != dxi_dtype_from_int(dtype))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no dtype %d", (int)dtype);
    return dxi_ok(ctx);
}

static const dx_expr *checked_size(dx_ctx *ctx, const dx_expr *size, size_t axis)
{
    if (dx_expr_is_condition(size))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "size %zu is a condition, not a number", axis);
    size = folded(ctx, size);
    if (size && !(size->flags & DXI_SYMBOLIC) && (size->kind != DX_INTEGER || size->integer.small < 0))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "axis %zu cannot have the size %s", axis, dx_print(ctx, size));
    return size;
}

const dx_type *dx_partial_tensor_type(dx_ctx *ctx, dx_dtype dtype, dx_exprs dims)
{
    if (!types_of(ctx) || !is_dtype(ctx, dtype))
        return NULL;
    if (!dims.items) {
        if (!ctx->types->unranked[dtype])
            ctx->types->unranked[dtype] = dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, dtype});
        return ctx->types->unranked[dtype];
    }
    if (!rank_fits(ctx, dims.count))
        return NULL;
    const dx_expr *sizes[DX_MAX_RANK];
    for (size_t axis = 0; axis < dims.count; axis++)
        sizes[axis] = dims.items[axis] ? checked_size(ctx, dims.items[axis], axis) : NULL;
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, dtype, {sizes, dims.count}});
}

const dx_type *dx_tensor_type(dx_ctx *ctx, dx_dtype dtype, const dx_shape *shape)
{
    const dx_exprs dims = shape ? dxi_dims_of(shape) : (dx_exprs){0};
    if (!dxi_ok(ctx) || !rank_fits(ctx, dims.count))
        return NULL;
    for (size_t axis = 0; axis < dims.count; axis++)
        dxi_accept(ctx, dims.items[axis]);
    return dx_partial_tensor_type(ctx, dtype, dims);
}

const dx_type *dx_type_with_contents(dx_ctx *ctx, const dx_type *tensor, const dx_expr *const *elements,
                                     size_t count)
{
    if (!dxi_accept(ctx, tensor && (elements || !count)))
        return NULL;
    int64_t room = 0;
    if (!dxi_constant_count(tensor->dims, &room) || (uint64_t)room != count) {
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "%s does not hold exactly %zu elements", dx_type_print(ctx, tensor),
                    count);
        return NULL;
    }
    if (count > ctx->limits[DX_LIMIT_CONTENTS])
        return tensor;
    if (!are_numbers(ctx, elements, count, "element"))
        return NULL;
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    const dx_expr **contents = DXI_NEW(&ctx->scratch, const dx_expr *, count + 1);
    for (size_t i = 0; contents && i < count; i++)
        contents[i] = folded(ctx, elements[i]);
    const dx_type *result =
        dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, tensor->dtype, tensor->dims, {contents, count}});
    dxi_arena_rewind(&ctx->scratch, mark);
    return result;
}

bool dxi_count_if_trackable(const dx_ctx *ctx, dx_exprs dims, size_t *count)
{
    int64_t exact = 0;
    if (!dxi_constant_count(dims, &exact) || (uint64_t)exact > ctx->limits[DX_LIMIT_CONTENTS])
        return false;
    *count = (size_t)exact;
    return true;
}

const dx_type *dxi_spell_out_uniform(dx_ctx *ctx, const dx_type *type)
{
    size_t count = 0;
    if (!type || !type->extremes.min || type->extremes.min != type->extremes.max ||
        !dxi_count_if_trackable(ctx, type->dims, &count))
        return type;
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    const dx_expr **contents = DXI_NEW(&ctx->scratch, const dx_expr *, count + 1);
    for (size_t i = 0; contents && i < count; i++)
        contents[i] = type->extremes.min;
    type = dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, type->dtype, type->dims, {contents, count}});
    dxi_arena_rewind(&ctx->scratch, mark);
    return type;
}

const dx_type *dx_constant_type(dx_ctx *ctx, dx_dtype dtype, const int64_t *dims, size_t rank,
                                const int64_t *values)
{
    if (!dxi_accept(ctx, dims || !rank) || !rank_fits(ctx, rank))
        return NULL;
    const dx_expr *sizes[DX_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        sizes[axis] = dx_integer(ctx, dims[axis]);
    const dx_type *tensor = dx_partial_tensor_type(ctx, dtype, (dx_exprs){sizes, rank});
    size_t count = 0;
    if (!tensor || !values || !dxi_count_if_trackable(ctx, tensor->dims, &count))
        return tensor;
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    const dx_expr **contents = DXI_NEW(&ctx->scratch, const dx_expr *, count + 1);
    for (size_t i = 0; contents && i < count; i++)
        contents[i] = dx_integer(ctx, values[i]);
    tensor = dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, dtype, tensor->dims, {contents, count}});
    dxi_arena_rewind(&ctx->scratch, mark);
    return tensor;
}

const dx_type *dx_type_with_extremes(dx_ctx *ctx, const dx_type *tensor, int64_t least, int64_t greatest)
{
    if (!dxi_accept(ctx, tensor))
        return NULL;
    if (tensor->kind != DX_TYPE_TENSOR || least > greatest)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "only a tensor has extremes, and the least comes first");
    dx_type draft = *tensor;
    draft.extremes = (dxi_extremes){dx_integer(ctx, least), dx_integer(ctx, greatest)};
    return dxi_intern_type(ctx, &draft);
}

const dx_expr *dx_exact_float(dx_ctx *ctx, double value)
{
    enum { SIGNIFICAND_BITS = 53, WORD_BITS = 62 };
    if (!isfinite(value))
        return NULL;
    if (fabs(value) < 0x1p62 && value == trunc(value))
        return dx_integer(ctx, (int64_t)value);
    int exponent = 0;
    int64_t significand = (int64_t)ldexp(frexp(value, &exponent), SIGNIFICAND_BITS);
    const int zeros = __builtin_ctzll((uint64_t)significand);
    significand /= INT64_C(1) << zeros;
    exponent += zeros - SIGNIFICAND_BITS;
    int bits = exponent < 0 ? -exponent : exponent;
    if (!dxi_ok(ctx) || (size_t)bits + SIGNIFICAND_BITS > ctx->limits[DX_LIMIT_INTEGER_BITS])
        return NULL;
    if (exponent < 0 && bits <= WORD_BITS)
        return dxi_irreducible_fraction(ctx, significand, INT64_C(1) << bits);
    const dx_expr *power = dx_integer(ctx, INT64_C(1) << bits % WORD_BITS);
    for (; bits >= WORD_BITS; bits -= WORD_BITS)
        power = dx_mul(ctx, power, dx_integer(ctx, INT64_C(1) << WORD_BITS));
    return (exponent < 0 ? dx_div : dx_mul)(ctx, dx_integer(ctx, significand), power);
}

const dx_type *dxi_cases_type(dx_ctx *ctx, const dx_expr *condition, const dx_type *a, const dx_type *b)
{
    if (!dxi_accept(ctx, condition && a && b))
        return NULL;
    if (a == b || condition->kind == DX_TRUE || condition->kind == DX_FALSE)
        return condition->kind == DX_FALSE ? b : a;
    const dx_dtype dtype = a->dtype == b->dtype ? a->dtype : DX_DTYPE_UNKNOWN;
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, dtype, .condition = condition, .cases = {a, b}});
}

const dx_type *dx_unknown_type(dx_ctx *ctx)
{
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_UNKNOWN});
}

static const dx_type *container(dx_ctx *ctx, dx_type draft)
{
    if (dx_expr_is_condition(draft.length))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "a length is a number, not a condition");
    if (!draft.element)
        draft.element = dx_unknown_type(ctx);
    return dxi_intern_type(ctx, &draft);
}

const dx_type *dx_optional_type(dx_ctx *ctx, const dx_type *element, const dx_expr *filled)
{
    return container(ctx, (dx_type){DX_TYPE_OPTIONAL, .length = filled, .element = element});
}

const dx_type *dx_map_type(dx_ctx *ctx, dx_dtype key, const dx_type *element)
{
    return is_dtype(ctx, key) ? container(ctx, (dx_type){DX_TYPE_MAP, key, .element = element}) : NULL;
}

const dx_type *dx_uniform_list_type(dx_ctx *ctx, const dx_type *element, const dx_expr *length)
{
    const bool empty = length && dxi_is_integer(length, 0);
    return container(
        ctx, (dx_type){DX_TYPE_LIST, .length = length, .element = element, .items = empty ? no_types : NULL});
}

const dx_type *dx_list_type(dx_ctx *ctx, const dx_type *const *items, size_t count)
{
    if (!dxi_accept(ctx, items || !count))
        return NULL;
    dx_type list = {DX_TYPE_LIST, .length = dx_integer(ctx, (int64_t)count),
                    .items = count ? items : no_types, .item_count = count};
    for (size_t i = 0; i < count && dxi_accept(ctx, items[i]); i++) {
        list.element = i ? dxi_join_types(ctx, list.element, items[i]) : items[i];
        /* Lists of lists, item by item, would make a walk over a type exponential. */
        if (items[i]->depth) {
            list.items = NULL;
            list.item_count = 0;
        }
    }
    return container(ctx, list);
}

const dx_type *dxi_type_without_values(dx_ctx *ctx, const dx_type *type)
{
    if (!type || (!type->contents.items && !type->extremes.min))
        return type;
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, type->dtype, type->dims});
}

/* Inspecting. */

static dxi_extremes extremes_of_integers(dx_exprs contents)
{
    dxi_extremes extremes = {contents.items[0], contents.items[0]};
    for (size_t i = 0; i < contents.count; i++) {
        const dx_expr *element = contents.items[i];
        if (element->kind != DX_INTEGER)
            return (dxi_extremes){0};
        if (dxi_order(element, extremes.min) < 0)
            extremes.min = element;
        if (dxi_order(element, extremes.max) > 0)
            extremes.max = element;
    }
    return extremes;
}

dxi_extremes dxi_type_extremes(dx_ctx *ctx, const dx_type *type)
{
    enum { MOST_FORMULAS = 16 }; /* More would give a max that nothing can use. */
    if (!type)
        return (dxi_extremes){0};
    const dx_exprs contents = type->contents;
    if (!contents.count)
        return type->extremes;
    dxi_extremes extremes = extremes_of_integers(contents);
    if (extremes.min)
        return extremes;
    extremes.min = extremes.max = contents.items[0];
    for (size_t i = 1; i < contents.count; i++) {
        if (contents.items[i] == contents.items[i - 1])
            continue;
        extremes.min = dx_min(ctx, extremes.min, contents.items[i]);
        extremes.max = dx_max(ctx, extremes.max, contents.items[i]);
        if (dx_expr_operands(extremes.min).count > MOST_FORMULAS ||
            dx_expr_operands(extremes.max).count > MOST_FORMULAS)
            return (dxi_extremes){0};
    }
    return extremes;
}

static const dx_expr *size_along(const dx_type *tensor, size_t axis)
{
    return axis < tensor->dims.count ? tensor->dims.items[axis] : NULL;
}

const dx_expr *dxi_list_total(dx_ctx *ctx, const dx_type *list, size_t axis)
{
    if (axis < list->totals.count && list->totals.items[axis])
        return list->totals.items[axis];
    if (!list->items) {
        const dx_expr *size = size_along(list->element, axis);
        return size && list->length ? dx_mul(ctx, size, list->length) : NULL;
    }
    const dx_expr *total = dx_integer(ctx, 0);
    for (size_t i = 0; i < list->item_count && total; i++) {
        const dx_expr *size = size_along(list->items[i], axis);
        total = size ? dx_add(ctx, total, size) : NULL;
    }
    return total;
}

dx_type_kind dx_type_kind_of(const dx_type *type)
{
    return type ? type->kind : DX_TYPE_UNKNOWN;
}

dx_dtype dx_type_dtype(const dx_type *type)
{
    return type ? type->dtype : DX_DTYPE_UNKNOWN;
}

dx_exprs dx_type_dims(const dx_type *type)
{
    return type ? type->dims : (dx_exprs){0};
}

dx_exprs dx_type_contents(const dx_type *type)
{
    return type ? type->contents : (dx_exprs){0};
}

const dx_expr *dx_type_condition(const dx_type *type)
{
    return type ? type->condition : NULL;
}

const dx_type *dx_type_case(const dx_type *type, bool holds)
{
    return type ? type->cases[!holds] : NULL;
}

const dx_expr *dx_type_length(const dx_type *type)
{
    return type ? type->length : NULL;
}

const dx_type *dx_type_element(const dx_type *type)
{
    return type ? type->element : NULL;
}

const dx_type *dx_type_item(const dx_type *type, size_t index)
{
    return type && index < type->item_count ? type->items[index] : NULL;
}

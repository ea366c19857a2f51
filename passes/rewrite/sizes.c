#include "passes/rewrite/sizes.h"

#include "infer/graph/budget.h"
#include "infer/graph/operands.h"

#include <string.h>

/* These bound the search. Real models have a few dozen distinct shapes, and vectors no longer than a rank. */
enum { FIRST_HOLDERS = 64, LAST_HOLDERS = 64, LONGEST_RUN = 8, MOST_AT_ONCE = 3, LARGEST_FORMULA = 48 };

/* The first versions with these forms, for int64. */
enum { ARITHMETIC_SINCE = 7, MOD_SINCE = 10, MAX_SINCE = 12, SHAPE_RANGE_SINCE = 15 };

/* Holders. */

bool dxi_is_common_dtype(dx_dtype dtype)
{
    return dxi_dtype_is(dtype, DXI_CLASS_INT | DXI_CLASS_BOOL | DXI_CLASS_FLOAT) && dtype != DX_BFLOAT16;
}

static void add_holder(dxi_rewriter *r, dxi_holder holder)
{
    const dxi_holder *rival =
        holder.sizes && holder.sizes->symbolic ? dxi_map_get(&r->holder_of_type, holder.sizes) : NULL;
    if (!holder.sizes || !holder.sizes->symbolic ||
        (rival && rival->scope->is_open && (rival->vector || !holder.vector)))
        return;
    dxi_holder *kept = dxi_copy(r->arena, &holder, 1, sizeof holder);
    if (kept && dxi_map_put(&r->holder_of_type, holder.sizes, kept))
        (void)DXI_PUSH(r->arena, r->holders, kept);
}

/* Runtimes fuse a convolution with its only reader, and keep images in a layout of their own, out of which a
 * Shape makes them copy. Neither matters if the tensor is reshaped or measured anyway. */
static bool is_better_left_unread(const dx_value *value)
{
    const dx_node *node = value->producer;
    const bool is_image = value->type->dims.count == 4 && dxi_dtype_is(value->type->dtype, DXI_CLASS_FLOAT);
    if (!node || dxi_is_view(node) || !(is_image || dxi_is_builtin(node, "Conv")))
        return false;
    for (const dx_use *use = value->first_use; use; use = use->next)
        if (use->is_output || dxi_is_view(use->node) || dxi_is_builtin(use->node, "Shape"))
            return false;
    return true;
}

/* A tensor that nothing else needs would be computed for its shape alone. */
static bool may_give_shape(const dxi_rewriter *r, const dxi_draft_value *value)
{
    return !value->producer ||
           (r->roles->is_needed[value->original->id] && !is_better_left_unread(value->original));
}

void dxi_offer_sizes(dxi_rewriter *r, dxi_draft_value *value)
{
    const dx_type *type = value->type->symbolic ? dxi_plainest_type(r, value->type) : NULL;
    const dx_value *original = value->original;
    if (!type || (original && original->omitted))
        return;
    /* Equal floats may differ in the sign of a zero. */
    if (type->contents.items && dxi_dtype_is(type->dtype, DXI_CLASS_INT | DXI_CLASS_BOOL) &&
        !dxi_value_of_type(r, type))
        dxi_map_put(&r->value_of_type, type,
                    dxi_copy(r->arena, &(dxi_holder){value, .scope = r->open}, 1, sizeof(dxi_holder)));
    if (type->contents.items && type->dtype == DX_INT64 && type->dims.count == 1)
        add_holder(r, (dxi_holder){value, value, type, r->open});
    else if (type->dims.count && dxi_is_common_dtype(type->dtype) && original && may_give_shape(r, value))
        add_holder(r, (dxi_holder){value, NULL, dxi_sizes_type(r->ctx, type->dims, false), r->open});
}

void dxi_offer_waiting_size(dxi_rewriter *r, const dx_value *value)
{
    if (!value->type->contents.items || value->type->dtype != DX_INT64 || value->type->dims.count > 0)
        return;
    const dx_type *type = dxi_type_now(r, value);
    const dxi_waiting *rival = dxi_map_get(&r->waiting_of_type, type);
    const dxi_waiting *waiting = rival && rival->body->is_open
                                     ? NULL
                                     : dxi_copy(r->arena, &(dxi_waiting){value, r->open}, 1, sizeof *rival);
    if (waiting)
        dxi_map_put(&r->waiting_of_type, type, waiting);
}

dxi_draft_value *dxi_value_of_type(const dxi_rewriter *r, const dx_type *type)
{
    const dxi_holder *holder = type ? dxi_map_get(&r->value_of_type, type) : NULL;
    return holder && holder->scope->is_open ? holder->value : NULL;
}

/* Recipes, in the scratch arena. */

typedef enum method {
    NO_METHOD,
    CONSTANT,
    EXISTING,
    WHOLE_SHAPE,
    PART_OF_SHAPE,
    GATHER,
    OPERATOR,
    AS_IT_WAS
} method;

typedef struct recipe {
    method method;
    size_t cost;
    const dx_type *type;
    dxi_holder *holder;
    int64_t places[LONGEST_RUN]; /* Of the sizes in the holder. */
    const dx_value *original;
    const char *op;
    struct recipe *operands;
    size_t operand_count;
} recipe;

static const recipe no_recipe = {NO_METHOD, DXI_NO_WAY};

static recipe recipe_without_joining(dxi_rewriter *r, dx_exprs sizes, bool is_scalar);

static recipe cheaper(recipe a, recipe b)
{
    return b.cost < a.cost ? b : a;
}

static recipe operator_recipe(dxi_rewriter *r, const char *op, const dx_type *type, const recipe *operands,
                              size_t count)
{
    recipe result = {OPERATOR, 1, type, .op = op, .operand_count = count};
    for (size_t i = 0; i < count; i++)
        result.cost += operands[i].cost;
    result.operands =
        result.cost < DXI_NO_WAY ? dxi_copy(&r->scratch, operands, count, sizeof *operands) : NULL;
    return result.operands ? result : no_recipe;
}

/* Reading sizes off a holder. */

/* Stores where each size is among `held`, next to the one before it if it can be. */
static bool find_places(dx_exprs held, dx_exprs sizes, int64_t *places)
{
    for (size_t i = 0; i < sizes.count; i++) {
        size_t place = i > 0 ? (size_t)places[i - 1] + 1 : 0, tried = 0;
        for (; tried < held.count && held.items[place % held.count] != sizes.items[i]; tried++)
            place++;
        if (tried == held.count)
            return false;
        places[i] = (int64_t)(place % held.count);
    }
    return true;
}

static bool are_consecutive(const int64_t *places, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (places[i] != places[i - 1] + 1)
            return false;
    return true;
}

static recipe read_from(dxi_rewriter *r, dxi_holder *holder, const dx_type *type)
{
    const dx_type *held = holder->scope->is_open ? dxi_plainest_type(r, holder->sizes) : NULL;
    recipe way = {GATHER, holder->vector ? 1 : 2, type, holder};
    if (held == type)
        return (recipe){WHOLE_SHAPE, !holder->vector, type, holder};
    if (!held || type->contents.count > LONGEST_RUN ||
        !find_places(held->contents, type->contents, way.places))
        return no_recipe;
    if (!holder->vector && r->roles->version >= SHAPE_RANGE_SINCE && type->dims.count == 1 &&
        are_consecutive(way.places, type->contents.count)) {
        way.method = PART_OF_SHAPE;
        way.cost = 1;
    }
    return way;
}

/* The earliest holder wins a tie, so that the same few shapes are read throughout. */
static recipe read_from_any(dxi_rewriter *r, const dx_type *type)
{
    recipe best = no_recipe;
    for (size_t i = 0; i < r->holders.count && best.cost > 0; i++) {
        if (i == FIRST_HOLDERS && r->holders.count > FIRST_HOLDERS + LAST_HOLDERS)
            i = r->holders.count - LAST_HOLDERS;
        best = cheaper(best, read_from(r, r->holders.items[i], type));
    }
    return best;
}

/* Computing sizes. */

/* A formula as one operator on two others. */
typedef struct operation {
    const char *op; /* NULL if there is no such operator. */
    const dx_expr *operands[2];
} operation;

static bool is_natural(dxi_rewriter *r, const dx_expr *size)
{
    return dxi_is_known(r, dx_ge(r->ctx, size, dx_integer(r->ctx, 0)));
}

static bool is_subtracted(const dx_expr *term)
{
    const dx_expr *first = term->kind == DX_MUL ? term->operands[0] : term;
    return first->kind == DX_NEGATIVE || (first->kind == DX_INTEGER && first->integer.small < 0);
}

static const dx_expr *all_but_last(dx_ctx *ctx, const dx_expr *size)
{
    return size->count == 2 ? size->operands[0]
                            : dx_simplify(ctx, dx_make(ctx, size->kind, size->operands, size->count - 1));
}

static operation last_operation(dxi_rewriter *r, const dx_expr *size)
{
    dx_ctx *ctx = r->ctx;
    const int64_t version = r->roles->version;
    if (!size->count || size->size > LARGEST_FORMULA || size->flags & (DXI_RATIONAL | DXI_PARTIAL) ||
        version < ARITHMETIC_SINCE)
        return (operation){0};
    const dx_expr *first = size->operands[0], *last = size->operands[size->count - 1];
    switch (size->kind) {
    case DX_NEGATIVE:
        return (operation){"Sub", {dx_integer(ctx, 0), first}};
    case DX_ADD:
        return is_subtracted(last) ? (operation){"Sub", {all_but_last(ctx, size), dx_neg(ctx, last)}}
                                   : (operation){"Add", {all_but_last(ctx, size), last}};
    case DX_MUL:
        return (operation){"Mul", {all_but_last(ctx, size), last}};
    case DX_FLOORDIV: /* Div rounds to zero. */
        return (operation){is_natural(r, first) && is_natural(r, last) ? "Div" : NULL, {first, last}};
    case DX_MOD:
        return (operation){version >= MOD_SINCE ? "Mod" : NULL, {first, last}};
    case DX_MAX:
    case DX_MIN:
        return (operation){version < MAX_SINCE    ? NULL
                           : size->kind == DX_MAX ? "Max"
                                                  : "Min",
                           {all_but_last(ctx, size), last}};
    default:
        return (operation){0};
    }
}

/* Sizes that end in the same operator, as a height and a width do, share one node for it. */
static recipe computed(dxi_rewriter *r, const dx_type *type)
{
    const dx_exprs sizes = type->contents;
    const dx_expr *sides[2][MOST_AT_ONCE];
    const char *op = NULL;
    for (size_t i = 0; i < sizes.count; i++) {
        const operation last = i < MOST_AT_ONCE ? last_operation(r, sizes.items[i]) : (operation){0};
        if (!last.op || !last.operands[0] || !last.operands[1] || (op && strcmp(op, last.op) != 0))
            return no_recipe;
        op = last.op;
        sides[0][i] = last.operands[0];
        sides[1][i] = last.operands[1];
    }
    recipe operands[] = {no_recipe, no_recipe};
    for (size_t side = 0; op && side < 2 && (side == 0 || operands[0].method); side++)
        operands[side] =
            recipe_without_joining(r, (dx_exprs){sides[side], sizes.count}, type->dims.count == 0);
    return operator_recipe(r, op, type, operands, 2);
}

static recipe from_scalar(dxi_rewriter *r, const dx_type *type)
{
    const dx_type *scalar = dxi_sizes_type(r->ctx, type->contents, true);
    return dxi_value_of_type(r, scalar)
               ? operator_recipe(r, "Unsqueeze", type, &(recipe){EXISTING, 0, scalar}, 1)
               : no_recipe;
}

/* Joining runs of sizes. */

static recipe recipe_without_joining(dxi_rewriter *r, dx_exprs sizes, bool is_scalar)
{
    const dx_type *type = dxi_sizes_type(r->ctx, sizes, is_scalar);
    if (!type)
        return no_recipe;
    for (size_t i = 0; i < sizes.count; i++)
        if (!(sizes.items[i]->flags & DXI_SYMBOLIC) && !dx_expr_int64(sizes.items[i], &(int64_t){0}))
            return no_recipe;
    if (!type->symbolic || dxi_value_of_type(r, type))
        return (recipe){type->symbolic ? EXISTING : CONSTANT, 0, type};
    recipe best = read_from_any(r, type);
    if (sizes.count == 1 && !is_scalar && best.cost > 1)
        best = cheaper(best, from_scalar(r, type));
    return best.cost > 1 ? cheaper(best, computed(r, type)) : best;
}

/* A size with no formula in the operators that we add can still be computed as the old graph did. That search
 * does not nest, since it could go round in a circle. */
static recipe as_it_was(dxi_rewriter *r, dx_exprs size)
{
    const dx_type *scalar = dxi_sizes_type(r->ctx, size, true);
    const dxi_waiting *waiting =
        scalar && !r->follows_old_graph ? dxi_map_get(&r->waiting_of_type, scalar) : NULL;
    if (!waiting || !waiting->body->is_open)
        return no_recipe;
    r->follows_old_graph = true;
    const recipe way = {AS_IT_WAS, dxi_cost_to_supply(r, waiting->value, DXI_NO_WAY), scalar,
                        .original = waiting->value};
    r->follows_old_graph = false;
    return operator_recipe(r, "Unsqueeze", dxi_sizes_type(r->ctx, size, false), &way, 1);
}

static bool has_symbol(dx_exprs sizes)
{
    for (size_t i = 0; i < sizes.count; i++)
        if (sizes.items[i]->flags & DXI_SYMBOLIC)
            return true;
    return false;
}

/* The cheapest cut of the first few sizes into runs: its cost, and its last run. */
typedef struct cut {
    size_t cost, start;
    recipe last;
} cut;

static recipe joined(dxi_rewriter *r, dx_exprs sizes)
{
    cut *best = DXI_NEW_ZEROED(&r->scratch, cut, sizes.count + 1);
    recipe *runs = DXI_NEW(&r->scratch, recipe, sizes.count);
    if (!best || !runs)
        return no_recipe;
    for (size_t end = 1; end <= sizes.count; end++) {
        best[end].cost = DXI_NO_WAY;
        for (size_t start = end == sizes.count; start < end; start++) {
            const dx_exprs run = {sizes.items + start, end - start};
            if (best[start].cost >= best[end].cost ||
                (run.count > 1 && sizes.count > LONGEST_RUN && has_symbol(run)))
                continue;
            recipe way = recipe_without_joining(r, run, false);
            if (!way.method && run.count == 1)
                way = as_it_was(r, run);
            if (best[start].cost + way.cost < best[end].cost)
                best[end] = (cut){best[start].cost + way.cost, start, way};
        }
    }
    size_t first = sizes.count;
    for (size_t end = sizes.count; end > 0 && best[sizes.count].cost < DXI_NO_WAY; end = best[end].start)
        runs[--first] = best[end].last;
    return first < sizes.count ? operator_recipe(r, "Concat", dxi_sizes_type(r->ctx, sizes, false),
                                                 runs + first, sizes.count - first)
                               : no_recipe;
}

static recipe recipe_for(dxi_rewriter *r, dx_exprs sizes, bool is_scalar)
{
    const recipe whole = recipe_without_joining(r, sizes, is_scalar);
    return sizes.count > 1 && whole.cost > 1 ? cheaper(whole, joined(r, sizes)) : whole;
}

static recipe recipe_for_type(dxi_rewriter *r, const dx_type *type)
{
    if (!type || !type->contents.items || type->dtype != DX_INT64 || type->dims.count > 1 ||
        dxi_is_overspent(r->known))
        return no_recipe;
    return recipe_for(r, type->contents, type->dims.count == 0);
}

size_t dxi_cost_of_sizes(dxi_rewriter *r, const dx_type *type)
{
    const dxi_mark mark = dxi_arena_mark(&r->scratch);
    const size_t cost = recipe_for_type(r, type).cost;
    dxi_arena_rewind(&r->scratch, mark);
    return cost;
}

/* Following a recipe. */

dxi_draft_value *dxi_emit_integers(dxi_rewriter *r, const int64_t *values, size_t count, bool is_scalar)
{
    return dxi_emit_constant(
        r, dx_constant_type(r->ctx, DX_INT64, &(int64_t){(int64_t)count}, !is_scalar, values), NULL);
}

static dxi_draft_value *vector_of(dxi_rewriter *r, dxi_holder *holder)
{
    if (!holder->vector)
        holder->vector = dxi_emit_new(
            r, (dxi_draft_node){.op = "Shape", .inputs = &holder->value, .input_count = 1}, holder->sizes);
    return holder->vector;
}

static dxi_draft_value *follow(dxi_rewriter *r, const recipe *way);

static dxi_draft_value *apply_operator(dxi_rewriter *r, const recipe *way)
{
    static const int64_t first_axis[] = {0};
    dxi_draft_node node = {.op = way->op, .input_count = way->operand_count};
    node.inputs = DXI_NEW(&r->scratch, dxi_draft_value *, way->operand_count + 1);
    for (size_t i = 0; node.inputs && i < way->operand_count; i++)
        node.inputs[i] = follow(r, &way->operands[i]);
    if (strcmp(way->op, "Concat") == 0)
        node.attrs[0] = (dxi_draft_attr){"axis", 0};
    else if (node.inputs && strcmp(way->op, "Unsqueeze") == 0)
        dxi_set_axes(r, &node, (dx_ints){first_axis, 1});
    return dxi_emit_new(r, node, way->type);
}

static dxi_draft_value *follow(dxi_rewriter *r, const recipe *way)
{
    dxi_draft_value *existing = dxi_value_of_type(r, way->type);
    if (existing || !dxi_ok(r->ctx))
        return existing;
    const size_t count = way->type ? way->type->contents.count : 0;
    switch (way->method) {
    case CONSTANT:
        return dxi_emit_constant(r, way->type, NULL);
    case WHOLE_SHAPE:
        return vector_of(r, way->holder);
    case PART_OF_SHAPE:
        return dxi_emit_new(
            r,
            (dxi_draft_node){.op = "Shape",
                             .attrs = {{"start", way->places[0]}, {"end", way->places[count - 1] + 1}},
                             .inputs = &way->holder->value,
                             .input_count = 1},
            dxi_sizes_type(r->ctx, (dx_exprs){way->holder->sizes->contents.items + way->places[0], count},
                           false));
    case GATHER: {
        dxi_draft_value *inputs[] = {vector_of(r, way->holder),
                                     dxi_emit_integers(r, way->places, count, way->type->dims.count == 0)};
        return dxi_emit_new(r, (dxi_draft_node){.op = "Gather", .inputs = inputs, .input_count = 2},
                            way->type);
    }
    case AS_IT_WAS:
        r->follows_old_graph = true;
        existing = dxi_supply(r, way->original);
        r->follows_old_graph = false;
        return existing;
    case OPERATOR:
        return apply_operator(r, way);
    default:
        return NULL;
    }
}

dxi_draft_value *dxi_compute_sizes(dxi_rewriter *r, const dx_type *type)
{
    const dxi_mark mark = dxi_arena_mark(&r->scratch);
    const recipe way = recipe_for_type(r, type);
    dxi_draft_value *value = follow(r, &way);
    dxi_arena_rewind(&r->scratch, mark);
    return value;
}

void dxi_set_axes(dxi_rewriter *r, dxi_draft_node *node, dx_ints axes)
{
    if (r->roles->version >= DXI_LISTS_AS_INPUTS_SINCE)
        node->inputs[node->input_count++] = dxi_emit_integers(r, axes.items, axes.count, false);
    else
        node->attrs[0] = (dxi_draft_attr){"axes", .list = axes};
}

/* Interning, and the structural order. */
#include "dimexpr/node.h"

#include <stdlib.h>
#include <string.h>

typedef struct node_key {
    dx_kind kind;
    dx_exprs operands;
} node_key;

typedef struct name_key {
    const char *text;
    size_t length;
} name_key;

static inline bool is_node(const void *member, const void *wanted)
{
    const dx_expr *node = member;
    const node_key *key = wanted;
    if (node->kind != key->kind || node->count != key->operands.count)
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (node->operands[i] != key->operands.items[i])
            return false;
    return true;
}

static inline bool is_integer(const void *member, const void *wanted)
{
    const dx_expr *node = member;
    const dxi_int *value = wanted;
    return node->kind == DX_INTEGER && (value->big ? dxi_int_compare(node->integer, *value) == 0
                                                   : dxi_int_is(node->integer, value->small));
}

static bool is_symbol(const void *member, const void *wanted)
{
    const dx_expr *node = member;
    const name_key *name = wanted;
    return node->kind == DX_SYMBOL && strncmp(node->name, name->text, name->length) == 0 &&
           node->name[name->length] == '\0';
}

static dx_expr *new_node(dx_ctx *ctx, dx_kind kind, uint64_t hash, size_t count)
{
    dx_expr *node = dxi_alloc(&ctx->arena, 1, sizeof *node + count * sizeof(const dx_expr *));
    *node = (dx_expr){.kind = kind,
                      .depth = 1,
                      .id = (uint32_t)ctx->interned.count,
                      .size = 1,
                      .hash = hash,
                      .count = count};
    return node;
}

static const dx_expr *publish(dx_ctx *ctx, const dx_expr *node)
{
    enum { STEPS_FOR_ITS_MEMORY = 24 };
    ctx->past_steps += STEPS_FOR_ITS_MEMORY;
    dxi_set_add(&ctx->interned, node->hash, node);
    return node;
}

const dx_expr *dxi_existing_integer(const dx_ctx *ctx, dxi_int value)
{
    return dxi_set_find(&ctx->interned, dxi_int_hash(value), is_integer, &value);
}

static const dx_expr *intern_integer(dx_ctx *ctx, dxi_int value)
{
    const dx_expr *found = dxi_existing_integer(ctx, value);
    if (found)
        return found;
    dx_expr *node = new_node(ctx, DX_INTEGER, dxi_int_hash(value), 0);
    node->integer = dxi_int_copy(&ctx->arena, value);
    if (value.big)
        node->size = (uint32_t)mpz_sizeinbase(value.big, 16);
    return publish(ctx, node);
}

const dx_expr *dxi_integer(dx_ctx *ctx, dxi_int value)
{
    if (!dxi_is_common_integer(value.small))
        return intern_integer(ctx, value);
    const dx_expr **slot = &ctx->small_integers[value.small + 1];
    if (!*slot)
        *slot = intern_integer(ctx, value);
    return *slot;
}

const dx_expr *dxi_constant(dx_ctx *ctx, int64_t value)
{
    return dxi_integer(ctx, dxi_small(value));
}

const dx_expr *dxi_boolean(dx_ctx *ctx, bool value)
{
    if (!ctx->booleans[value])
        ctx->booleans[value] = dxi_node(ctx, value ? DX_TRUE : DX_FALSE, NULL, 0);
    return ctx->booleans[value];
}

const dx_expr *dxi_existing_symbol(dx_ctx *ctx, const char *name, size_t length)
{
    return dxi_set_find(&ctx->interned, dxi_hash_bytes(name, length), is_symbol, &(name_key){name, length});
}

static const dx_expr *new_symbol(dx_ctx *ctx, const char *name, size_t length, unsigned flags)
{
    dx_expr *node = new_node(ctx, DX_SYMBOL, dxi_hash_bytes(name, length), 0);
    node->name = dxi_copy_text(&ctx->arena, name, length);
    node->flags = (uint16_t)(DXI_SYMBOLIC | flags);
    node->symbol_mask = UINT64_C(1) << (ctx->symbol_count++ % 64);
    return publish(ctx, node);
}

const dx_expr *dxi_symbol(dx_ctx *ctx, const char *name, size_t length)
{
    const dx_expr *found = dxi_existing_symbol(ctx, name, length);
    return found ? found : new_symbol(ctx, name, length, 0);
}

const dx_expr *dxi_signed_symbol(dx_ctx *ctx, const char *name, size_t length)
{
    const dx_expr *found = dxi_existing_symbol(ctx, name, length);
    if (found && !(found->flags & DXI_ANY_SIGN))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s is a size, so it cannot be negative", dxi_print(ctx, found));
    return found ? found : new_symbol(ctx, name, length, DXI_ANY_SIGN);
}

const dx_expr *dxi_fresh_symbol(dx_ctx *ctx, const char *prefix, unsigned flags)
{
    dxi_buffer name = {.arena = &ctx->scratch};
    do {
        name.length = 0;
        dxi_append_format(&name, "%s%zu", prefix, ctx->fresh_symbols++);
    } while (dxi_existing_symbol(ctx, name.text, name.length));
    return new_symbol(ctx, name.text, name.length, flags);
}

static bool may_be_zero(const dx_expr *divisor)
{
    return divisor->kind != DX_INTEGER || dxi_is_integer(divisor, 0);
}

/* Adjusts the flags that a node inherits from its operands. */
static unsigned own_flags(const dx_expr *node, unsigned inherited)
{
    unsigned flags = inherited & ~(unsigned)DXI_ANY_SIGN;
    /* The float nearest to a whole number is whole, so those kinds are as their operand is. */
    if (node->kind == DX_FLOORDIV || (node->kind >= DX_FALSE && !dxi_is_float_kind(node->kind)))
        flags &= ~(unsigned)DXI_RATIONAL;
    if (dxi_is_rounding(node->kind))
        flags |= DXI_ROUNDED;
    if (node->kind == DX_RECIPROCAL)
        flags |= DXI_RATIONAL;
    if (node->kind == DX_MOD)
        flags |= DXI_REMAINDER;
    bool divides = node->kind == DX_RECIPROCAL || node->kind == DX_FLOORDIV || node->kind == DX_MOD;
    if (node->kind == DX_BROADCAST || node->kind == DX_ISQRT ||
        (divides && node->count > 0 && may_be_zero(node->operands[node->count - 1])))
        flags |= DXI_PARTIAL;
    return flags;
}

static void summarise_operands(dx_ctx *ctx, dx_expr *node)
{
    unsigned flags = 0;
    uint64_t size = 1;
    for (size_t i = 0; i < node->count; i++) {
        const dx_expr *operand = node->operands[i];
        flags |= operand->flags;
        size += operand->size;
        node->symbol_mask |= operand->symbol_mask;
        if (operand->depth >= node->depth)
            node->depth = (uint16_t)(operand->depth + 1);
    }
    if (node->depth > ctx->limits[DX_LIMIT_NESTING])
        dxi_raise_limit(ctx, DX_LIMIT_NESTING, "the depth of a formula");
    node->size = size > UINT32_MAX ? UINT32_MAX : (uint32_t)size;
    node->flags = (uint16_t)own_flags(node, flags);
}

bool dxi_is_list_kind(dx_kind kind)
{
    return (kind >= DX_ADD && kind <= DX_BROADCAST) || kind == DX_AND || kind == DX_OR;
}

static inline uint64_t hash_of(dx_kind kind, const dx_expr *const *operands, size_t count)
{
    uint64_t hash = dxi_hash_mix(0, kind);
    for (size_t i = 0; i < count; i++)
        hash = dxi_hash_mix(hash, operands[i]->hash);
    return hash;
}

const dx_expr *dxi_existing_node(const dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands,
                                 size_t count)
{
    return dxi_set_find(&ctx->interned, hash_of(kind, operands, count), is_node,
                        &(node_key){kind, {operands, count}});
}

static const dx_expr *new_operator(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    dx_expr *node = new_node(ctx, kind, hash_of(kind, operands, count), count);
    for (size_t i = 0; i < count; i++)
        node->operands[i] = operands[i];
    summarise_operands(ctx, node);
    return publish(ctx, node);
}

const dx_expr *dxi_node(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    if (count == 1 && dxi_is_list_kind(kind))
        return operands[0];
    dxi_step(ctx, 1 + count);
    const dx_expr *found = dxi_existing_node(ctx, kind, operands, count);
    return found ? found : new_operator(ctx, kind, operands, count);
}

const dx_expr *dxi_node1(dx_ctx *ctx, dx_kind kind, const dx_expr *a)
{
    return dxi_node(ctx, kind, &a, 1);
}

const dx_expr *dxi_node2(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    return dxi_node(ctx, kind, (const dx_expr *[]){a, b}, 2);
}

const dx_expr *dxi_ratio(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *reciprocal = dxi_node1(ctx, DX_RECIPROCAL, b);
    return dxi_is_integer(a, 1) ? reciprocal : dxi_node2(ctx, DX_MUL, a, reciprocal);
}

/* Writes the floor or ceiling of a formula with no rounding in it as a quotient. */
static const dx_expr *whole_part(dx_ctx *ctx, dx_kind kind, const dx_expr *a)
{
    if (a->flags & DXI_ROUNDED)
        return dxi_node1(ctx, kind, a);
    if (kind == DX_FLOOR)
        return dxi_node2(ctx, DX_FLOORDIV, a, dxi_constant(ctx, 1));
    return dxi_node1(ctx, DX_NEGATIVE, whole_part(ctx, DX_FLOOR, dxi_node1(ctx, DX_NEGATIVE, a)));
}

static const char *count_fault(dx_kind kind, size_t count)
{
    if (dxi_is_list_kind(kind))
        return count >= 2 ? NULL : "expected at least two operands";
    if (kind == DX_NEGATIVE || kind == DX_RECIPROCAL || dxi_is_rounding(kind))
        return count == 1 ? NULL : "expected one operand";
    if (kind == DX_FLOORDIV || kind == DX_MOD || dxi_is_comparison(kind))
        return count == 2 ? NULL : "expected two operands";
    if (kind == DX_SELECT)
        return count == 3 ? NULL : "expected three operands";
    return "this kind takes no operands";
}

static const char *operand_fault(dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const char *fault = count_fault(kind, count);
    for (size_t i = 0; !fault && i < count; i++) {
        bool wants_condition = kind == DX_AND || kind == DX_OR || (kind == DX_SELECT && i == 0);
        if (wants_condition != dxi_is_condition_kind(operands[i]->kind))
            fault =
                wants_condition ? "expected a condition, not a number" : "expected a number, not a condition";
    }
    return fault;
}

const dx_expr *dxi_checked_node(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const char *fault = operand_fault(kind, operands, count);
    if (fault)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s", fault);
    if (kind == DX_FLOOR || kind == DX_CEIL)
        return whole_part(ctx, kind, operands[0]);
    return dxi_node(ctx, kind, operands, count);
}

static const dx_expr *opposite(dx_ctx *ctx, const dx_expr *condition, dxi_map *done)
{
    static const dx_kind opposites[] = {
        [DX_FALSE] = DX_TRUE, [DX_TRUE] = DX_FALSE, [DX_EQ] = DX_NE, [DX_NE] = DX_EQ,  [DX_LT] = DX_GE,
        [DX_LE] = DX_GT,      [DX_GT] = DX_LE,      [DX_GE] = DX_LT, [DX_AND] = DX_OR, [DX_OR] = DX_AND,
    };
    if (condition->kind != DX_AND && condition->kind != DX_OR)
        return dxi_node(ctx, opposites[condition->kind], condition->operands, condition->count);
    const dx_expr *result = dxi_map_get(done, condition);
    if (result)
        return result;
    const dx_expr **operands = DXI_SCRATCH(ctx, const dx_expr *, condition->count);
    for (size_t i = 0; i < condition->count; i++)
        operands[i] = opposite(ctx, condition->operands[i], done);
    result = dxi_node(ctx, opposites[condition->kind], operands, condition->count);
    dxi_map_put(done, condition, result);
    return result;
}

const dx_expr *dxi_opposite(dx_ctx *ctx, const dx_expr *condition)
{
    return opposite(ctx, condition, &(dxi_map){.arena = &ctx->scratch});
}

/* Integers go last, as people write them. */
static int rank_of(dx_kind kind)
{
    return kind == DX_INTEGER ? DXI_KIND_COUNT : (int)kind;
}

int dxi_order(const dx_expr *a, const dx_expr *b)
{
    if (a == b)
        return 0;
    if (a->kind != b->kind)
        return rank_of(a->kind) - rank_of(b->kind);
    if (a->kind == DX_INTEGER)
        return dxi_int_compare(a->integer, b->integer);
    if (a->kind == DX_SYMBOL)
        return *a->name == *b->name ? strcmp(a->name, b->name)
                                    : (unsigned char)*a->name - (unsigned char)*b->name;
    /* Distinct nodes differ in structure, so only one pair of operands is ever descended. */
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (a->operands[i] != b->operands[i])
            return dxi_order(a->operands[i], b->operands[i]);
    return a->count < b->count ? -1 : 1;
}

static int order_items(const void *a, const void *b)
{
    return dxi_order(*(const dx_expr *const *)a, *(const dx_expr *const *)b);
}

void dxi_sort(const dx_expr **items, size_t count)
{
    enum { INSERTION_SORT_LIMIT = 8 };
    if (count > INSERTION_SORT_LIMIT) {
        qsort(items, count, sizeof(const dx_expr *), order_items);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const dx_expr *moving = items[i];
        size_t at = i;
        for (; at > 0 && dxi_order(moving, items[at - 1]) < 0; at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

size_t dxi_sort_distinct(const dx_expr **items, size_t count)
{
    dxi_sort(items, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || items[kept - 1] != items[i])
            items[kept++] = items[i];
    return kept;
}

static void gather_symbols(dx_ctx *ctx, const dx_expr *expr, dxi_map *seen, dxi_expr_list *symbols)
{
    if (!(expr->flags & DXI_SYMBOLIC) || dxi_map_get(seen, expr))
        return;
    dxi_step(ctx, 1 + expr->count);
    dxi_map_put(seen, expr, expr);
    if (expr->kind == DX_SYMBOL)
        DXI_PUSH(&ctx->scratch, *symbols, expr);
    for (size_t i = 0; i < expr->count; i++)
        gather_symbols(ctx, expr->operands[i], seen, symbols);
}

static void gather_symbols_of_tree(dx_ctx *ctx, const dx_expr *expr, dxi_expr_list *symbols)
{
    for (size_t i = 0; i < expr->count; i++)
        if (expr->operands[i]->flags & DXI_SYMBOLIC)
            gather_symbols_of_tree(ctx, expr->operands[i], symbols);
    if (expr->kind != DX_SYMBOL)
        return;
    for (size_t i = 0; i < symbols->count; i++)
        if (symbols->items[i] == expr)
            return;
    DXI_PUSH(&ctx->scratch, *symbols, expr);
}

static const dx_exprs *list_symbols(dx_ctx *ctx, const dx_expr *expr)
{
    dxi_expr_list found = {0};
    if (expr->size <= DXI_SMALL_TREE) {
        dxi_step(ctx, expr->size);
        gather_symbols_of_tree(ctx, expr, &found);
    } else {
        gather_symbols(ctx, expr, &(dxi_map){.arena = &ctx->scratch}, &found);
    }
    dxi_sort(found.items, found.count);
    const dx_exprs symbols = {dxi_copy(&ctx->arena, found.items, found.count, sizeof(const dx_expr *)),
                              found.count};
    return dxi_copy(&ctx->arena, &symbols, 1, sizeof symbols);
}

dx_exprs dxi_symbols(dx_ctx *ctx, const dx_expr *expr)
{
    if (!expr->memo.symbols)
        dxi_memo_of(expr)->symbols = list_symbols(ctx, expr);
    return *expr->memo.symbols;
}

bool dxi_mentions(dx_ctx *ctx, const dx_expr *expr, const dx_expr *symbol)
{
    if (!(expr->symbol_mask & symbol->symbol_mask))
        return false;
    dx_exprs symbols = dxi_symbols(ctx, expr);
    return bsearch(&symbol, symbols.items, symbols.count, sizeof(const dx_expr *), order_items) != NULL;
}

bool dxi_share_a_symbol(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (!(a->symbol_mask & b->symbol_mask))
        return false;
    dx_exprs symbols = dxi_symbols(ctx, a);
    dxi_step(ctx, symbols.count);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_mentions(ctx, b, symbols.items[i]))
            return true;
    return false;
}

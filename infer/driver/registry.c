#include "infer/driver/registry.h"

#include "dimexpr/context_internal.h"
#include "infer/driver/signature.h"

#include <string.h>

/* Holds only the names that were asked for, so a new context costs nothing. */
struct dxi_registry {
    dxi_set operators;
};

/* As strcmp(). Most names differ at once. */
static int compare_names(const char *a, const char *b)
{
    return *a == *b ? strcmp(a, b) : (unsigned char)*a - (unsigned char)*b;
}

/* Returns how many of the family's rows come before `name`. */
static size_t rows_before(const dxi_op_family *family, const char *name)
{
    size_t low = 0, high = family->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_names(family->rows[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t dxi_rows_named(const dxi_op_family *family, size_t first, const char *name)
{
    size_t end = first;
    while (end < family->count && compare_names(family->rows[end].name, name) == 0)
        end++;
    return end - first;
}

static dxi_operator *new_operator(dx_ctx *ctx, const char *name)
{
    dxi_operator op = {dxi_copy_text(&ctx->arena, name, strlen(name))};
    const dxi_op_family *family = NULL;
    for (size_t i = 0; !op.row_count && (family = dxi_family(i)); i++) {
        const size_t first = rows_before(family, name);
        op.rows = family->rows + first;
        op.row_count = dxi_rows_named(family, first, name);
    }
    op.signatures = DXI_NEW_ZEROED(&ctx->arena, const dxi_signature *, op.row_count);
    return dxi_ok(ctx) ? dxi_copy(&ctx->arena, &op, 1, sizeof op) : NULL;
}

static bool has_name(const void *member, const void *wanted)
{
    return strcmp(((const dxi_operator *)member)->name, wanted) == 0;
}

dxi_operator *dxi_find_operator(dx_ctx *ctx, const char *name)
{
    if (!ctx->registry) {
        const struct dxi_registry empty = {{.arena = &ctx->arena}};
        ctx->registry = dxi_copy(&ctx->arena, &empty, 1, sizeof empty);
        if (!ctx->registry)
            return NULL;
    }
    const uint64_t hash = dxi_hash_bytes(name, strlen(name));
    dxi_operator *op = dxi_set_find(&ctx->registry->operators, hash, has_name, name);
    if (op)
        return op;
    op = new_operator(ctx, name);
    return op && dxi_set_add(&ctx->registry->operators, hash, op) ? op : NULL;
}

static bool is_text(const void *member, const void *wanted)
{
    return strcmp(member, wanted) == 0;
}

const char *dxi_intern_attribute(dx_ctx *ctx, dxi_operator *op, const char *name)
{
    const uint64_t hash = dxi_hash_bytes(name, strlen(name));
    op->interned_attributes.arena = &ctx->arena;
    const char *kept = dxi_set_find(&op->interned_attributes, hash, is_text, name);
    if (kept)
        return kept;
    kept = dxi_copy_text(&ctx->arena, name, strlen(name));
    return kept && dxi_set_add(&op->interned_attributes, hash, kept) ? kept : NULL;
}

const dxi_op_def *dxi_find_row(dx_ctx *ctx, dxi_operator *op, int64_t version,
                               const dxi_signature **signature)
{
    size_t row = op->row_count;
    while (row && op->rows[row - 1].since > version)
        row--;
    if (!row--)
        return NULL;
    if (!op->signatures[row])
        op->signatures[row] = dxi_parse_signature(ctx, op->rows[row].signature);
    *signature = op->signatures[row];
    return *signature ? &op->rows[row] : NULL;
}

/* Puts `row` in place of the rows from its version on, but for the custom ones past `last`. */
static dx_status add_custom_row(dx_ctx *ctx, dxi_op_def row, int64_t last)
{
    if (!dxi_accept(ctx, row.name && row.signature && row.rule))
        return dx_ctx_status(ctx);
    const dxi_signature *parsed = dxi_parse_signature(ctx, row.signature);
    dxi_operator *op = parsed ? dxi_find_operator(ctx, row.name) : NULL;
    if (!op)
        return dx_ctx_status(ctx);
    row.name = op->name;
    row.signature = NULL; /* The text is only borrowed. */
    row.is_custom = true;
    dxi_op_def *rows = DXI_NEW(&ctx->arena, dxi_op_def, op->row_count + 1);
    const dxi_signature **signatures = DXI_NEW_ZEROED(&ctx->arena, const dxi_signature *, op->row_count + 1);
    if (!dxi_ok(ctx))
        return dx_ctx_status(ctx);
    size_t count = 0;
    for (; count < op->row_count && op->rows[count].since < row.since; count++) {
        rows[count] = op->rows[count];
        signatures[count] = op->signatures[count];
    }
    rows[count] = row;
    signatures[count++] = parsed;
    for (size_t i = 0; i < op->row_count; i++) {
        if (op->rows[i].is_custom && op->rows[i].since > last) {
            rows[count] = op->rows[i];
            signatures[count++] = op->signatures[i];
        }
    }
    *op = (dxi_operator){op->name, rows, signatures, count, .has_custom_row = true};
    return DX_OK;
}

dx_status dx_register_rule(dx_ctx *ctx, const char *op, const char *signature, dx_rule *rule, void *payload)
{
    return add_custom_row(ctx, (dxi_op_def){op, INT64_MIN, signature, rule, payload}, INT64_MAX);
}

dx_status dx_register_rule_since(dx_ctx *ctx, const char *op, int64_t since, const char *signature,
                                 dx_rule *rule, void *payload)
{
    return add_custom_row(ctx, (dxi_op_def){op, since, signature, rule, payload}, since);
}

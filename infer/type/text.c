/* Types as text. */
#include "dimexpr/context_internal.h"
#include "infer/type/type_internal.h"

#include <string.h>

static const char blanks[] = " \t\n";

/* Returns the comma or bracket that ends the size at `text`, or the end of the text. */
static const char *end_of_size(const char *text)
{
    size_t depth = 0;
    char quote = 0;
    for (; *text; text++) {
        if (quote && *text == '\\' && text[1])
            text++;
        else if (*text == quote)
            quote = 0;
        else if (quote)
            continue;
        else if (*text == '\'' || *text == '"')
            quote = *text;
        else if (*text == '(')
            depth++;
        else if (*text == ')' && depth)
            depth--;
        else if (!depth && (*text == ',' || *text == ']'))
            break;
    }
    return text;
}

/* Frameworks write these for a size that they do not name. */
static bool is_unnamed(const char *size)
{
    static const char *const placeholders[] = {"None", "-1", "?", "*"};
    size += strspn(size, blanks);
    for (size_t i = 0; i < DX_COUNT(placeholders); i++) {
        const size_t length = strlen(placeholders[i]);
        if (strncmp(size, placeholders[i], length) == 0)
            return size[length + strspn(size + length, blanks)] == '\0';
    }
    return false;
}

static void append_size(dx_ctx *ctx, const char *size, dx_shape *shape)
{
    if (!size || !is_unnamed(size)) {
        dx_shape_append(ctx, shape, dx_parse(ctx, size));
        return;
    }
    dx_shape_append(ctx, shape, dx_integer(ctx, 0)); /* It checks the rank, but takes no NULL. */
    if (dxi_ok(ctx))
        shape->dims[shape->rank - 1] = NULL;
}

/* Reads the sizes after an opening bracket. Returns what follows the closing one, or NULL. */
static const char *parse_sizes(dx_ctx *ctx, const char *text, dx_shape *shape)
{
    text += strspn(text, blanks);
    if (*text == ']')
        return text + 1;
    for (;;) {
        const char *end = end_of_size(text);
        if (!*end)
            dx_ctx_fail(ctx, DX_ERR_SYNTAX, "a shape must end in `]`");
        if (!dxi_ok(ctx))
            return NULL;
        const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
        append_size(ctx, dxi_copy_text(&ctx->scratch, text, (size_t)(end - text)), shape);
        dxi_arena_rewind(&ctx->scratch, mark);
        text = end + 1;
        if (*end == ']')
            return text;
    }
}

const dx_type *dx_type_parse(dx_ctx *ctx, const char *text)
{
    if (!dxi_accept(ctx, text))
        return NULL;
    text += strspn(text, blanks);
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
    const dx_dtype dtype = dxi_dtype_named(text, length);
    if (length && !dtype) {
        dx_ctx_fail(ctx, DX_ERR_SYNTAX, "there is no dtype `%.*s`; sizes go in brackets, as in `[batch, 3]`",
                    (int)(length < 64 ? length : 64), text);
        return NULL;
    }
    text += length + strspn(text + length, blanks);
    dx_shape shape = {0};
    const bool has_rank = *text == '[';
    if (has_rank)
        text = parse_sizes(ctx, text + 1, &shape);
    if (text && (text[strspn(text, blanks)] || (!has_rank && !dtype)))
        dx_ctx_fail(ctx, DX_ERR_SYNTAX, "a type must look like `float32[batch, 3]`");
    return dx_partial_tensor_type(ctx, dtype, has_rank ? dxi_dims_of(&shape) : (dx_exprs){0});
}

static void append_formula(dx_ctx *ctx, dxi_buffer *text, const dx_expr *formula)
{
    dxi_append(text, formula ? dx_print(ctx, formula) : "?");
}

static void append_tensor(dx_ctx *ctx, dxi_buffer *text, const dx_type *tensor)
{
    dxi_append(text, dx_dtype_name(tensor->dtype));
    if (!tensor->dims.items) {
        dxi_append(text, tensor->dtype ? "" : "unknown");
        return;
    }
    dxi_append(text, "[");
    for (size_t axis = 0; axis < tensor->dims.count; axis++) {
        dxi_append(text, axis ? ", " : "");
        append_formula(ctx, text, tensor->dims.items[axis]);
    }
    dxi_append(text, "]");
}

static void append_type(dx_ctx *ctx, dxi_buffer *text, const dx_type *type)
{
    if (type->condition) {
        const bool nests = type->cases[0]->condition;
        dxi_append(text, nests ? "(" : "");
        append_type(ctx, text, type->cases[0]);
        dxi_append(text, nests ? ") if " : " if ");
        append_formula(ctx, text, type->condition);
        dxi_append(text, " else ");
        append_type(ctx, text, type->cases[1]);
        return;
    }
    if (!type->element) {
        append_tensor(ctx, text, type);
        return;
    }
    if (type->kind == DX_TYPE_MAP)
        dxi_append_format(text, "map(%s, ", type->dtype ? dx_dtype_name(type->dtype) : "unknown");
    else
        dxi_append(text, type->kind == DX_TYPE_LIST ? "list(" : "optional(");
    append_type(ctx, text, type->element);
    if (type->kind == DX_TYPE_LIST && type->length) {
        dxi_append(text, ", ");
        append_formula(ctx, text, type->length);
    }
    dxi_append(text, ")");
}

const char *dx_type_print(dx_ctx *ctx, const dx_type *type)
{
    if (!dxi_ok(ctx))
        return NULL;
    if (!type)
        return "unknown";
    if (type->text)
        return type->text;
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    dxi_buffer text = {.arena = &ctx->scratch};
    append_type(ctx, &text, type);
    if (dxi_ok(ctx))
        ((dx_type *)type)->text = dxi_copy_text(&ctx->arena, dxi_buffer_text(&text), text.length);
    dxi_arena_rewind(&ctx->scratch, mark);
    return type->text;
}

#include "infer/driver/signature.h"

#include "infer/driver/site.h"

#include <string.h>

enum { LETTERS = 'Z' - 'A' + 1 };

typedef uint32_t dtype_set;
_Static_assert(DXI_DTYPE_COUNT <= 32, "a dtype_set has a bit for each dtype");

typedef struct operand {
    dtype_set dtypes;
    const char *spelling; /* Of the dtypes, for messages. */
    int spelling_length;
    char letter;
    bool any_kind, optional, repeats;
} operand;

typedef DXI_LIST(operand) operand_list;

struct dxi_signature {
    operand_list inputs, outputs;
};

/* Parsing. */

typedef struct parser {
    dx_ctx *ctx;
    const char *text, *at;
    operand letters[LETTERS];
} parser;

static void skip_spaces(parser *p)
{
    while (*p->at == ' ')
        p->at++;
}

static bool take(parser *p, const char *token)
{
    skip_spaces(p);
    const char *at = p->at;
    for (; *token; token++, at++)
        if (*at != *token)
            return false;
    p->at = at;
    return true;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while ((text[length] >= 'a' && text[length] <= 'z') || (text[length] >= '0' && text[length] <= '9'))
        length++;
    return length;
}

static void refuse(parser *p, const char *wanted)
{
    dx_ctx_fail(p->ctx, DX_ERR_SYNTAX, "the signature needs %s at column %td", wanted, p->at - p->text + 1);
}

static dtype_set dtypes_named(const char *name, size_t length)
{
    static const struct {
        const char *name;
        unsigned classes;
        dtype_set dtypes;
    } groups[] = {
        {"float", DXI_CLASS_FLOAT},
        {"float8", DXI_CLASS_FLOAT8},
        {"int", DXI_CLASS_INT},
        {"signed", DXI_CLASS_SIGNED},
        {"unsigned", DXI_CLASS_UNSIGNED},
        {"packed", DXI_CLASS_PACKED},
        {"number", DXI_CLASS_FLOAT | DXI_CLASS_INT},
        {"complex", DXI_CLASS_COMPLEX},
        {"index", 0, 1U << DX_INT32 | 1U << DX_INT64},
        {"any", 0, UINT32_MAX},
        {"value", 0, UINT32_MAX},
    };
    for (size_t i = 0; i < DX_COUNT(groups); i++) {
        if (*groups[i].name != *name || strncmp(groups[i].name, name, length) != 0 || groups[i].name[length])
            continue;
        return groups[i].dtypes | dxi_dtypes_of(groups[i].classes);
    }
    const dx_dtype dtype = dxi_dtype_named(name, length);
    return dtype ? 1U << dtype : 0;
}

static operand parse_dtypes(parser *p)
{
    skip_spaces(p);
    operand result = {.spelling = p->at};
    do {
        skip_spaces(p);
        result.any_kind |= strncmp(p->at, "value", strlen("value")) == 0;
        const size_t length = word_length(p->at);
        const dtype_set set = dtypes_named(p->at, length);
        if (!set)
            refuse(p, "a dtype, a class or a capital letter");
        result.dtypes |= set;
        p->at += length;
        result.spelling_length = (int)(p->at - result.spelling);
    } while (take(p, "|"));
    return result;
}

static operand parse_operand(parser *p)
{
    operand result = {0};
    skip_spaces(p);
    if (*p->at >= 'A' && *p->at <= 'Z') {
        result.letter = *p->at++;
        if (take(p, ":"))
            p->letters[result.letter - 'A'] = parse_dtypes(p);
    } else {
        result = parse_dtypes(p);
    }
    result.optional = take(p, "?");
    result.repeats = take(p, "...");
    return result;
}

static void parse_operands(parser *p, operand_list *list)
{
    operand last = {0};
    do {
        last = parse_operand(p);
    } while (dxi_ok(p->ctx) && DXI_PUSH(&p->ctx->arena, *list, last) && !last.repeats && take(p, ","));
}

/* A letter's class may be given at any one of its places. */
static void spread_classes(const parser *p, operand_list list)
{
    for (operand *o = list.items; list.count--; o++) {
        if (!o->letter)
            continue;
        const operand *class = &p->letters[o->letter - 'A'];
        o->dtypes = class->dtypes ? class->dtypes : UINT32_MAX;
        o->spelling = class->spelling;
        o->spelling_length = class->spelling_length;
        o->any_kind = class->any_kind;
    }
}

const dxi_signature *dxi_parse_signature(dx_ctx *ctx, const char *text)
{
    dxi_signature *signature = DXI_NEW_ZEROED(&ctx->arena, dxi_signature, 1);
    text = dxi_copy_text(&ctx->arena, text, strlen(text));
    if (!signature || !text)
        return NULL;
    parser p = {ctx, text, text};
    if (!take(&p, "->")) {
        parse_operands(&p, &signature->inputs);
        if (!take(&p, "->"))
            refuse(&p, "`->`");
    }
    parse_operands(&p, &signature->outputs);
    if (*p.at)
        refuse(&p, "to end");
    spread_classes(&p, signature->inputs);
    spread_classes(&p, signature->outputs);
    return dxi_ok(ctx) ? signature : NULL;
}

/* Checking. */

typedef struct bindings {
    uint8_t dtypes[LETTERS];
    uint32_t inputs[LETTERS]; /* Which input gave each letter its dtype. */
} bindings;

static const operand *operand_at(operand_list list, size_t index)
{
    if (index < list.count)
        return &list.items[index];
    return list.count && list.items[list.count - 1].repeats ? &list.items[list.count - 1] : NULL;
}

static void check_input(dx_site *site, size_t input, const operand *wanted, bindings *bound)
{
    const dx_type *type = site->node->inputs[input]->type;
    if (type->kind != DX_TYPE_TENSOR) {
        if (type->kind != DX_TYPE_UNKNOWN && !wanted->any_kind)
            dxi_reject_as(site, "dtype-mismatch", "input %zu must be a tensor, not %s", input,
                          dx_type_print(site->ctx, type));
        return;
    }
    if (!type->dtype)
        return;
    if (!(wanted->dtypes >> type->dtype & 1))
        dxi_reject_as(site, "dtype-mismatch", "input %zu must be %.*s, not %s", input,
                      wanted->spelling_length, wanted->spelling, dx_dtype_name(type->dtype));
    if (!wanted->letter)
        return;
    const int letter = wanted->letter - 'A';
    if (!bound->dtypes[letter]) {
        bound->dtypes[letter] = (uint8_t)type->dtype;
        bound->inputs[letter] = (uint32_t)input;
    } else if (bound->dtypes[letter] != type->dtype) {
        dxi_reject_as(site, "dtype-mismatch", "inputs %u and %zu must have the same dtype, not %s and %s",
                      bound->inputs[letter], input, dx_dtype_name(bound->dtypes[letter]),
                      dx_dtype_name(type->dtype));
    }
}

static const dx_type *result_type(dx_ctx *ctx, const operand *result, const bindings *bound)
{
    if (!result || result->any_kind)
        return dx_unknown_type(ctx);
    dx_dtype dtype = result->letter ? bound->dtypes[result->letter - 'A'] : DX_DTYPE_UNKNOWN;
    if (!(result->dtypes & (result->dtypes - 1)))
        dtype = (dx_dtype)__builtin_ctz(result->dtypes);
    return dx_tensor_type(ctx, dtype, NULL);
}

void dxi_apply_signature(dx_site *site, const dxi_signature *signature)
{
    bindings bound = {0};
    const dx_node *node = site->node;
    for (size_t input = 0; input < node->input_count || input < signature->inputs.count; input++) {
        const operand *wanted = operand_at(signature->inputs, input);
        if (!dx_has_input(site, input)) {
            if (wanted && !wanted->optional)
                dx_reject(site, "input %zu is missing", input);
        } else if (wanted) {
            check_input(site, input, wanted, &bound);
        } else {
            dx_reject(site, "too many inputs: it takes %zu at most, not %u", signature->inputs.count,
                      node->input_count);
        }
    }
    for (size_t output = 0; output < node->output_count; output++)
        site->outputs[output] = result_type(site->ctx, operand_at(signature->outputs, output), &bound);
}

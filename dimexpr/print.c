/* Writes a formula so that parse.c reads back the same structure. */
#include "dimexpr/lexer.h"

/* How tightly a form binds, loosest first. */
typedef enum level { SELECT, OR, AND, COMPARISON, SUM, QUOTIENT, PRODUCT, UNARY, POWER, PRIMARY } level;

typedef struct printer {
    dx_ctx *ctx;
    dxi_buffer out;
    bool paddle;
} printer;

static void print_bare(printer *p, const dx_expr *expr);

static void emit(printer *p, const char *text)
{
    dxi_append(&p->out, text);
}

/* Returns the name under which a kind is written as a call, or NULL. */
static const char *call_name(const printer *p, dx_kind kind)
{
    static const char *const ours[DXI_KIND_COUNT] = {
        [DX_MAX] = "max",
        [DX_MIN] = "min",
        [DX_BROADCAST] = "broadcast",
        [DX_TO_FLOAT32] = "float32",
        [DX_TO_FLOAT64] = "float64",
        [DX_ISQRT] = "isqrt",
        [DX_FLOOR] = "floor",
        [DX_CEIL] = "ceil",
    };
    static const char *const paddles[DXI_KIND_COUNT] = {
        [DX_ADD] = "Add",
        [DX_MUL] = "Mul",
        [DX_MAX] = "Max",
        [DX_MIN] = "Min",
        [DX_BROADCAST] = "Broadcast",
        [DX_MOD] = "Mod",
        [DX_FLOORDIV] = "Div",
    };
    /* Paddle has no rounding of its own. */
    return p->paddle && paddles[kind] ? paddles[kind] : ours[kind];
}

static bool is_negative_integer(const dx_expr *expr)
{
    return expr->kind == DX_INTEGER && dxi_int_sign(expr->integer) < 0;
}

/* Counts the equal factors from `first` on that are written as one power. */
static size_t power_at(const dx_expr *product, size_t first)
{
    const dx_expr *base = product->operands[first];
    size_t end = first + 1;
    if (base->kind != DX_INTEGER && base->kind != DX_RECIPROCAL)
        while (end < product->count && product->operands[end] == base)
            end++;
    return end - first;
}

static level level_of(const printer *p, const dx_expr *expr)
{
    if (call_name(p, expr->kind))
        return PRIMARY;
    switch (expr->kind) {
    case DX_INTEGER:
        return is_negative_integer(expr) ? UNARY : PRIMARY;
    case DX_NEGATIVE:
        return UNARY;
    case DX_RECIPROCAL:
        return PRODUCT;
    case DX_MUL:
        return power_at(expr, 0) == expr->count ? POWER : PRODUCT;
    case DX_FLOORDIV:
    case DX_MOD:
        return QUOTIENT;
    case DX_ADD:
        return SUM;
    case DX_SELECT:
        return SELECT;
    case DX_AND:
        return AND;
    case DX_OR:
        return OR;
    default:
        return dxi_is_comparison(expr->kind) ? COMPARISON : PRIMARY;
    }
}

static void print_bracketed(printer *p, const dx_expr *expr)
{
    emit(p, "(");
    print_bare(p, expr);
    emit(p, ")");
}

static void print_at(printer *p, const dx_expr *expr, level least)
{
    if (level_of(p, expr) < least)
        print_bracketed(p, expr);
    else
        print_bare(p, expr);
}

/* Prints what follows a minus sign, which would otherwise join an integer's digits. */
static void print_negated(printer *p, const dx_expr *expr, level least)
{
    if (expr->kind == DX_INTEGER || expr->kind == DX_NEGATIVE)
        print_bracketed(p, expr);
    else
        print_at(p, expr, least);
}

static void print_symbol(printer *p, const char *name)
{
    if (dxi_is_plain_name(name)) {
        emit(p, name);
        return;
    }
    emit(p, "'");
    dxi_append_escaped(&p->out, name, "'\\");
    emit(p, "'");
}

static void print_sum(printer *p, const dx_expr *sum)
{
    print_at(p, sum->operands[0], QUOTIENT);
    for (size_t i = 1; i < sum->count; i++) {
        const dx_expr *term = sum->operands[i];
        emit(p, is_negative_integer(term) || term->kind == DX_NEGATIVE ? " - " : " + ");
        if (is_negative_integer(term))
            dxi_append_int(&p->out, dxi_int_neg(p->ctx, term->integer));
        else if (term->kind == DX_NEGATIVE)
            print_negated(p, term->operands[0], QUOTIENT);
        else
            print_at(p, term, QUOTIENT);
    }
}

static void print_product(printer *p, const dx_expr *product)
{
    for (size_t i = 0, power; i < product->count; i += power) {
        const dx_expr *factor = product->operands[i];
        power = power_at(product, i);
        if (i > 0 && factor->kind == DX_RECIPROCAL) {
            emit(p, "/");
            print_at(p, factor->operands[0], UNARY);
        } else if (i == 0 && dxi_is_integer(factor, 1) && product->operands[1]->kind == DX_RECIPROCAL) {
            print_bracketed(p, factor); /* A bare 1/b is the reciprocal alone. */
        } else {
            emit(p, i > 0 ? "*" : "");
            print_at(p, factor, power > 1 || factor->kind == DX_MUL ? PRIMARY : UNARY);
        }
        if (power > 1)
            dxi_append_format(&p->out, "**%zu", power);
    }
}

static void print_reciprocal(printer *p, const dx_expr *divisor)
{
    emit(p, p->paddle ? "1 / " : "1/");
    if (p->paddle)
        print_bracketed(p, divisor);
    else
        print_at(p, divisor, UNARY);
}

static void print_infix(printer *p, const dx_expr *expr, level first, level others)
{
    print_at(p, expr->operands[0], first);
    for (size_t i = 1; i < expr->count; i++) {
        dxi_append_format(&p->out, " %s ", dxi_operator_sign(expr->kind));
        print_at(p, expr->operands[i], others);
    }
}

static void print_call(printer *p, const dx_expr *expr)
{
    emit(p, call_name(p, expr->kind));
    for (size_t i = 0; i < expr->count; i++) {
        emit(p, i == 0 ? "(" : ", ");
        print_bare(p, expr->operands[i]);
    }
    emit(p, ")");
}

static void print_select(printer *p, const dx_expr *select)
{
    print_at(p, select->operands[1], OR);
    emit(p, " if ");
    print_bare(p, select->operands[0]);
    emit(p, " else ");
    print_bare(p, select->operands[2]);
}

static void print_operator(printer *p, const dx_expr *expr)
{
    switch (expr->kind) {
    case DX_NEGATIVE:
        emit(p, "-");
        print_negated(p, expr->operands[0], POWER);
        break;
    case DX_RECIPROCAL:
        print_reciprocal(p, expr->operands[0]);
        break;
    case DX_ADD:
        print_sum(p, expr);
        break;
    case DX_MUL:
        print_product(p, expr);
        break;
    case DX_SELECT:
        print_select(p, expr);
        break;
    case DX_FLOORDIV:
    case DX_MOD:
        print_infix(p, expr, PRODUCT, UNARY);
        break;
    case DX_AND:
    case DX_OR:
        print_infix(p, expr, COMPARISON, COMPARISON); /* Brackets too where `and` binds tighter anyway. */
        break;
    default:
        print_infix(p, expr, SUM, SUM);
    }
}

static void print_bare(printer *p, const dx_expr *expr)
{
    if (expr->kind == DX_INTEGER)
        dxi_append_int(&p->out, expr->integer);
    else if (expr->kind == DX_SYMBOL)
        print_symbol(p, expr->name);
    else if (expr->kind == DX_TRUE || expr->kind == DX_FALSE)
        emit(p, expr->kind == DX_TRUE ? "True" : "False");
    else if (call_name(p, expr->kind))
        print_call(p, expr);
    else
        print_operator(p, expr);
    /* Shared operands are written out, so this check is what bounds the work. */
    if (p->out.length > p->ctx->limits[DX_LIMIT_TEXT_LENGTH])
        dxi_raise_limit(p->ctx, DX_LIMIT_TEXT_LENGTH, "the length of a formula");
    dxi_step(p->ctx, expr->count);
}

static const char *print_text(dx_ctx *ctx, const dx_expr *expr, bool paddle)
{
    printer p = {ctx, {.arena = &ctx->scratch}, paddle};
    print_bare(&p, expr);
    return dxi_copy_text(&ctx->arena, p.out.text, p.out.length);
}

const char *dxi_print(dx_ctx *ctx, const dx_expr *expr)
{
    if (!expr->memo.text)
        dxi_memo_of(expr)->text = print_text(ctx, expr, false);
    return expr->memo.text;
}

const char *dx_print(dx_ctx *ctx, const dx_expr *expr)
{
    const char *volatile text = NULL;
    DXI_GUARDED(ctx, expr, text = dxi_print(ctx, expr));
    return text;
}

const char *dx_print_paddle(dx_ctx *ctx, const dx_expr *expr)
{
    const char *volatile text = NULL;
    DXI_GUARDED(ctx, expr, text = print_text(ctx, expr, true));
    return text;
}

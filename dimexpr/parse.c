/* Recursive descent with Python's precedence. A chain of one operator is one node, and brackets
 * keep a node of their own, so print.c can write any structure in a way that reads back the same. */
#include "dimexpr/parse.h"

#include "dimexpr/evaluate.h"
#include "dimexpr/functions.h"
#include "dimexpr/lexer.h"

#include <string.h>

enum { LONGEST_QUOTED_TOKEN = 40 };

typedef struct parser {
    dx_ctx *ctx;
    dxi_lexer lexer;
    size_t depth;
    dxi_name_test *is_known; /* NULL if any name will do. */
    const void *state;
} parser;

typedef const dx_expr *production(parser *p);

static const dx_expr *parse_formula(parser *p);
static const dx_expr *parse_unary(parser *p);
static dxi_int parse_exponent(parser *p);
static void push_power(parser *p, dxi_expr_list *factors, const dx_expr *base, dxi_int exponent);

static const char *position(const parser *p)
{
    return p->lexer.token.start;
}

static bool sees(const parser *p, const char *spelling)
{
    return dxi_token_is(p->lexer.token, spelling);
}

static bool takes(parser *p, const char *spelling)
{
    if (!sees(p, spelling))
        return false;
    dxi_advance(&p->lexer);
    return true;
}

static int shown_length(dxi_token token)
{
    return token.length < LONGEST_QUOTED_TOKEN ? (int)token.length : LONGEST_QUOTED_TOKEN;
}

_Noreturn static void expected(const parser *p, const char *what)
{
    dxi_token token = p->lexer.token;
    if (token.kind == DXI_TOKEN_END)
        dxi_syntax_error(&p->lexer, token.start, "expected %s, but the text ends", what);
    dxi_syntax_error(&p->lexer, token.start, "expected %s, not '%.*s'", what, shown_length(token),
                     token.start);
}

/* Every cycle in the grammar passes through here. A level of a formula prints as at most two. */
static const dx_expr *descend(parser *p, production *inner)
{
    if (++p->depth > 2 * p->ctx->limits[DX_LIMIT_NESTING])
        dxi_raise_limit(p->ctx, DX_LIMIT_NESTING, "the depth of a formula");
    const dx_expr *result = inner(p);
    p->depth--;
    return result;
}

static const dx_expr *of_sort(const parser *p, const char *where, const dx_expr *expr, bool condition)
{
    if (condition && dx_expr_is_signed_symbol(expr))
        dxi_syntax_error(&p->lexer, where, "expected a condition, not a number; compare it, as in `== 1`");
    if (!condition && (expr->kind == DX_TRUE || expr->kind == DX_FALSE))
        dxi_syntax_error(&p->lexer, where, "expected a number, not a condition; write %s",
                         expr->kind == DX_TRUE ? "1 for True" : "0 for False");
    if (dx_expr_is_condition(expr) != condition)
        dxi_syntax_error(&p->lexer, where,
                         condition ? "expected a condition, not a number"
                                   : "expected a number, not a condition");
    return expr;
}

static const dx_expr *parse_sorted(parser *p, production *inner, bool condition)
{
    const char *where = position(p);
    return of_sort(p, where, inner(p), condition);
}

static const dx_expr *join(const parser *p, dx_kind kind, dxi_expr_list list)
{
    return dxi_node(p->ctx, kind, list.items, list.count);
}

/* sympy's srepr() writes `true` and `false`, which elsewhere are names like any other. */
static const dx_expr *parse_condition_operand(parser *p)
{
    dxi_token token = p->lexer.token;
    const char *after = token.start + token.length;
    bool stands_alone = *after == ',' || *after == ')';
    if (stands_alone && (takes(p, "true") || takes(p, "false")))
        return dxi_boolean(p->ctx, *token.start == 't');
    return parse_sorted(p, parse_formula, true);
}

static const dx_expr *parse_call(parser *p, dxi_token name, const dxi_function *called)
{
    static const char *const counts[] = {NULL, "one operand", "two operands", "three operands"};
    dxi_expr_list arguments = {0};
    do
        dxi_push(p->ctx, &arguments,
                 arguments.count < called->conditions ? parse_condition_operand(p)
                                                      : parse_sorted(p, parse_formula, false));
    while (takes(p, ","));
    if (!takes(p, ")"))
        expected(p, "',' or ')'");
    if (called->count > 0 && arguments.count != called->count)
        dxi_syntax_error(&p->lexer, name.start, "%s takes %s", called->name, counts[called->count]);
    return dxi_call(p->ctx, called, arguments.items, arguments.count);
}

static const dx_expr *symbol_of(const parser *p, dxi_token token)
{
    const char *name = token.kind == DXI_TOKEN_QUOTED
                           ? dxi_name_in_quotes(&p->lexer, token)
                           : dxi_copy_text(&p->ctx->scratch, token.start, token.length);
    if (p->is_known && !p->is_known(p->state, name))
        dxi_syntax_error(&p->lexer, token.start, "unknown name '%.*s'", shown_length(token), token.start);
    return dxi_symbol(p->ctx, name, strlen(name));
}

static void expect_sign(parser *p, char sign)
{
    if (!takes(p, (char[]){sign, '\0'}))
        expected(p, (char[]){'\'', sign, '\'', '\0'});
}

static const dx_expr *closed(parser *p, const dx_expr *inner)
{
    expect_sign(p, ')');
    return inner;
}

/* The rest of sympy's Symbol('s0', positive=True). Of its assumptions only the sign is kept, for a name that
 * is new. */
static const dx_expr *parse_sympy_symbol(parser *p)
{
    const dxi_token name = p->lexer.token;
    if (name.kind != DXI_TOKEN_QUOTED)
        expected(p, "a name in quotes");
    const char *rest = name.start + name.length;
    const size_t length = *rest == ',' ? strcspn(rest, ")") : 0;
    const char *assumptions = dxi_copy_text(&p->ctx->scratch, rest, length),
               *text = dxi_name_in_quotes(&p->lexer, name);
    const bool is_size = strstr(assumptions, "nonnegative=True") ||
                         (strstr(assumptions, "positive=True") && !strstr(assumptions, "nonpositive=True"));
    if (!is_size && !p->is_known && !dxi_existing_symbol(p->ctx, text, strlen(text)))
        dxi_signed_symbol(p->ctx, text, strlen(text));
    const dx_expr *symbol = symbol_of(p, name);
    p->lexer.token.length += length;
    dxi_advance(&p->lexer);
    return closed(p, symbol);
}

static const dx_expr *parse_sympy_power(parser *p)
{
    const dx_expr *base = parse_sorted(p, parse_formula, false);
    expect_sign(p, ',');
    dxi_expr_list factors = {0};
    push_power(p, &factors, base, parse_exponent(p));
    return closed(p, join(p, DX_MUL, factors));
}

/* The rest of Piecewise((a, a > b), (b, True)). srepr() writes ExprCondPair before each bracket. */
static const dx_expr *parse_sympy_pieces(parser *p)
{
    takes(p, "ExprCondPair");
    expect_sign(p, '(');
    const dx_expr *value = parse_sorted(p, parse_formula, false);
    expect_sign(p, ',');
    const dx_expr *condition = closed(p, parse_condition_operand(p));
    if (condition->kind == DX_TRUE)
        return closed(p, value);
    if (!takes(p, ","))
        expected(p, "a last piece, whose condition is True");
    return dxi_node(p->ctx, DX_SELECT, (const dx_expr *[]){condition, value, descend(p, parse_sympy_pieces)},
                    3);
}

/* PyTorch does not write where it rounds a product of floats. So IntTrueDiv, which gives a float, is read
 * only as the whole operand of a function that makes it an integer again. */
static const dx_expr *parse_rounded_quotient(parser *p, const dxi_function *called)
{
    expect_sign(p, '(');
    const dx_expr *dividend = parse_sorted(p, parse_formula, false);
    expect_sign(p, ',');
    const dx_expr *divisor = closed(p, parse_sorted(p, parse_formula, false));
    const dx_expr *quotient = dxi_node1(p->ctx, DX_TO_FLOAT64, dxi_ratio(p->ctx, dividend, divisor));
    return closed(p, dxi_call(p->ctx, called, &quotient, 1));
}

static const dx_expr *parse_applied(parser *p, dxi_token name)
{
    if (dxi_token_is(name, "Symbol"))
        return parse_sympy_symbol(p);
    if (dxi_token_is(name, "Pow") || dxi_token_is(name, "PowByNatural"))
        return parse_sympy_power(p);
    if (dxi_token_is(name, "Piecewise"))
        return parse_sympy_pieces(p);
    const dxi_function *called = dxi_function_named(name);
    if (!called)
        dxi_syntax_error(&p->lexer, name.start, "unknown function '%.*s'", shown_length(name), name.start);
    return called->takes_float && takes(p, "IntTrueDiv") ? parse_rounded_quotient(p, called)
                                                         : parse_call(p, name, called);
}

static const dx_expr *parse_primary(parser *p)
{
    dxi_token token = p->lexer.token;
    if (takes(p, "("))
        return closed(p, parse_formula(p));
    if (takes(p, "True") || takes(p, "False"))
        return dxi_boolean(p->ctx, *token.start == 'T');
    if (token.kind == DXI_TOKEN_WORD_OR_SIGN || token.kind == DXI_TOKEN_END)
        expected(p, "a number, a name or '('");
    dxi_advance(&p->lexer);
    if (token.kind == DXI_TOKEN_INTEGER)
        return dxi_integer(p->ctx, dxi_int_parse(p->ctx, token.start, token.length));
    return token.kind == DXI_TOKEN_NAME && takes(p, "(") ? parse_applied(p, token) : symbol_of(p, token);
}

static const dx_expr *parse_nested_unary(parser *p)
{
    return descend(p, parse_unary);
}

static dxi_int parse_exponent(parser *p)
{
    const char *where = position(p);
    const dx_expr *exponent = parse_sorted(p, parse_nested_unary, false);
    if (!(exponent->flags & DXI_SYMBOLIC)) {
        dxi_evaluator evaluator = dxi_evaluator_new(p->ctx);
        dxi_rational value = dxi_evaluate(&evaluator, exponent);
        if (dxi_int_is(value.denominator, 1))
            return value.numerator;
    }
    dxi_syntax_error(&p->lexer, where, "an exponent must be a constant integer");
}

/* Appends base**exponent as repeated factors, or as one if it is a number or a reciprocal. */
static void push_power(parser *p, dxi_expr_list *factors, const dx_expr *base, dxi_int exponent)
{
    dx_ctx *ctx = p->ctx;
    if (dxi_int_sign(exponent) < 0) {
        dxi_expr_list inverse = {0};
        push_power(p, &inverse, base, dxi_int_neg(ctx, exponent));
        dxi_push(p->ctx, factors, dxi_node1(ctx, DX_RECIPROCAL, join(p, DX_MUL, inverse)));
    } else if (exponent.big) {
        dxi_raise_limit(ctx, DX_LIMIT_INTEGER_BITS, "the size of a power");
    } else if (exponent.small == 0) {
        dxi_push(p->ctx, factors, dxi_constant(ctx, 1));
    } else if (base->kind == DX_INTEGER) {
        dxi_push(p->ctx, factors,
                 dxi_integer(ctx, dxi_int_pow(ctx, base->integer, (uint64_t)exponent.small)));
    } else {
        dxi_step(ctx, (size_t)exponent.small);
        for (int64_t i = 0; i < exponent.small; i++)
            dxi_push(p->ctx, factors, base);
    }
}

/* A minus sign before bare digits is part of the integer. Before anything else it is a node. */
static const dx_expr *parse_negated(parser *p, production *inner)
{
    dxi_token first = p->lexer.token;
    const dx_expr *operand = parse_sorted(p, inner, false);
    if (first.kind == DXI_TOKEN_INTEGER && operand->kind == DX_INTEGER)
        return dxi_integer(p->ctx, dxi_int_neg(p->ctx, operand->integer));
    return dxi_node1(p->ctx, DX_NEGATIVE, operand);
}

static void parse_factors(parser *p, dxi_expr_list *factors)
{
    const char *where = position(p);
    if (takes(p, "-")) {
        dxi_push(p->ctx, factors, parse_negated(p, parse_nested_unary));
    } else if (takes(p, "+")) {
        dxi_push(p->ctx, factors, parse_sorted(p, parse_nested_unary, false));
    } else if (takes(p, "~")) {
        dxi_push(p->ctx, factors, dxi_opposite(p->ctx, parse_sorted(p, parse_nested_unary, true)));
    } else {
        const dx_expr *base = parse_primary(p);
        if (takes(p, "**"))
            push_power(p, factors, of_sort(p, where, base, false), parse_exponent(p));
        else
            dxi_push(p->ctx, factors, base);
    }
}

static const dx_expr *parse_unary(parser *p)
{
    dxi_expr_list factors = {0};
    parse_factors(p, &factors);
    return join(p, DX_MUL, factors);
}

static const dx_expr *parse_reciprocal(parser *p)
{
    return dxi_node1(p->ctx, DX_RECIPROCAL, parse_sorted(p, parse_unary, false));
}

static const dx_expr *parse_product(parser *p)
{
    dxi_token first = p->lexer.token;
    dxi_expr_list factors = {0};
    parse_factors(p, &factors);
    if (dxi_token_is(first, "1") && takes(p, "/"))
        factors.items[0] = parse_reciprocal(p);
    while (sees(p, "*") || sees(p, "/") || sees(p, "//") || sees(p, "%")) {
        of_sort(p, first.start, factors.items[0], false);
        dxi_token sign = dxi_advance(&p->lexer);
        if (dxi_token_is(sign, "*")) {
            const char *where = position(p);
            parse_factors(p, &factors);
            of_sort(p, where, factors.items[factors.count - 1], false);
        } else if (dxi_token_is(sign, "/")) {
            dxi_push(p->ctx, &factors, parse_reciprocal(p));
        } else {
            const dx_expr *dividend = join(p, DX_MUL, factors),
                          *divisor = parse_sorted(p, parse_unary, false);
            factors.items[0] =
                dxi_node2(p->ctx, *sign.start == '%' ? DX_MOD : DX_FLOORDIV, dividend, divisor);
            factors.count = 1;
        }
    }
    return join(p, DX_MUL, factors);
}

static const dx_expr *parse_sum(parser *p)
{
    const char *where = position(p);
    const dx_expr *first = parse_product(p);
    if (!sees(p, "+") && !sees(p, "-"))
        return first;
    dxi_expr_list terms = {0};
    dxi_push(p->ctx, &terms, of_sort(p, where, first, false));
    for (;;) {
        if (takes(p, "+"))
            dxi_push(p->ctx, &terms, parse_sorted(p, parse_product, false));
        else if (takes(p, "-"))
            dxi_push(p->ctx, &terms, parse_negated(p, parse_product));
        else
            return join(p, DX_ADD, terms);
    }
}

static const dx_expr *parse_junction(parser *p, dx_kind kind, const char *sign, production *inner)
{
    const char *where = position(p);
    const dx_expr *first = inner(p);
    if (!sees(p, sign))
        return first;
    dxi_expr_list operands = {0};
    dxi_push(p->ctx, &operands, of_sort(p, where, first, true));
    while (takes(p, sign))
        dxi_push(p->ctx, &operands, parse_sorted(p, inner, true));
    return join(p, kind, operands);
}

/* sympy's & and | join conditions. As in Python they bind more tightly than a comparison. */
static const dx_expr *parse_ampersands(parser *p)
{
    return parse_junction(p, DX_AND, "&", parse_sum);
}

static const dx_expr *parse_bars(parser *p)
{
    return parse_junction(p, DX_OR, "|", parse_ampersands);
}

static dx_kind take_comparison(parser *p)
{
    for (dx_kind kind = DX_EQ; kind <= DX_GE; kind++)
        if (takes(p, dxi_operator_sign(kind)))
            return kind;
    return DX_NO_KIND;
}

/* As in Python, a < b < c means a < b and b < c. */
static const dx_expr *parse_comparison(parser *p)
{
    const char *where = position(p);
    const dx_expr *left = parse_bars(p);
    dxi_expr_list links = {0};
    for (dx_kind kind = take_comparison(p); kind; kind = take_comparison(p)) {
        of_sort(p, where, left, false);
        const dx_expr *right = parse_sorted(p, parse_bars, false);
        dxi_push(p->ctx, &links, dxi_node2(p->ctx, kind, left, right));
        left = right;
    }
    return links.count ? join(p, DX_AND, links) : left;
}

static const dx_expr *parse_negation(parser *p)
{
    if (!takes(p, "not"))
        return parse_comparison(p);
    const char *where = position(p);
    return dxi_opposite(p->ctx, of_sort(p, where, descend(p, parse_negation), true));
}

static const dx_expr *parse_conjunction(parser *p)
{
    return parse_junction(p, DX_AND, "and", parse_negation);
}

static const dx_expr *parse_disjunction(parser *p)
{
    return parse_junction(p, DX_OR, "or", parse_conjunction);
}

static const dx_expr *parse_select(parser *p)
{
    const char *where = position(p);
    const dx_expr *first = parse_disjunction(p);
    if (!takes(p, "if"))
        return first;
    of_sort(p, where, first, false);
    const dx_expr *condition = parse_sorted(p, parse_disjunction, true);
    if (!takes(p, "else"))
        expected(p, "'else'");
    const dx_expr *operands[] = {condition, first, parse_sorted(p, parse_formula, false)};
    return dxi_node(p->ctx, DX_SELECT, operands, DX_COUNT(operands));
}

static const dx_expr *parse_formula(parser *p)
{
    return descend(p, parse_select);
}

static const dx_expr *parse_text(dx_ctx *ctx, const char *text, dxi_name_test *is_known, const void *state)
{
    parser p = {.ctx = ctx,
                .lexer = dxi_lexer_new(ctx, text, is_known != NULL),
                .is_known = is_known,
                .state = state};
    const dx_expr *formula = parse_formula(&p);
    if (p.lexer.token.kind != DXI_TOKEN_END)
        expected(&p, "an operator");
    return formula;
}

const dx_expr *dxi_parse_over(dx_ctx *ctx, const char *text, dxi_name_test *is_known, const void *state)
{
    const dx_expr *volatile formula = NULL;
    DXI_GUARDED(ctx, text, formula = parse_text(ctx, text, is_known, state));
    return formula;
}

const dx_expr *dx_parse(dx_ctx *ctx, const char *text)
{
    return dxi_parse_over(ctx, text, NULL, NULL);
}

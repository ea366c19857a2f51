#include "infer/rules/helpers/trust.h"

#include "dimexpr/expr_internal.h"
#include "dimexpr/symbols.h"
#include "infer/graph/caveats.h"
#include "simplify/queries.h"

#include <math.h>

enum {
    LARGEST_OFFSET = 1 << 20,        /* That a size may be moved by and still count as one. */
    LARGEST_FLOAT64_SCALE = 1 << 22, /* Times a size that fits an int32, it is exact in float64. */
    MOST_SOURCES = 64,               /* The values that are searched behind a node. */
    LARGEST_FORMULA = 1024,
    MOST_PASSES = 8
};

/* Returns roughly the magnitude of the largest term, where each symbol is `size`. */
static double magnitude(const dx_expr *formula, double size)
{
    if (formula->kind == DX_INTEGER)
        return formula->integer.big ? ldexp(1, (int)dxi_big_integer_bits(formula))
                                    : fabs((double)formula->integer.small);
    if (formula->kind == DX_SYMBOL)
        return size;
    const size_t first = formula->kind == DX_SELECT || formula->kind == DX_MOD ? 1 : 0;
    double total = magnitude(formula->operands[first], size);
    if (formula->kind == DX_RECIPROCAL || formula->kind == DX_ISQRT)
        return formula->kind == DX_ISQRT ? sqrt(total) : 1 / total;
    if (formula->kind == DX_FLOORDIV)
        return formula->operands[1]->kind == DX_INTEGER
                   ? fmax(1, total / magnitude(formula->operands[1], size))
                   : total;
    for (size_t i = first + 1; i < formula->count; i++) {
        const double part = magnitude(formula->operands[i], size);
        total = formula->kind == DX_MUL ? total * part : fmax(total, part);
    }
    return total;
}

double dxi_scale_of(const dx_expr *number)
{
    return number && number->size <= LARGEST_FORMULA ? magnitude(number, 1) : HUGE_VAL;
}

bool dxi_holds_raw_contents(dx_site *site, const dx_expr *formula)
{
    if (!(formula->flags & DXI_GENERATED))
        return false;
    const dx_exprs symbols = dx_expr_symbols(dxi_site_ctx(site), formula);
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i];
        if (symbol->flags & DXI_GENERATED && symbol->flags & DXI_ANY_SIGN &&
            dx_facts_bounds(dxi_site_facts(site), symbol).min < 0)
            return true;
    }
    return false;
}

/* The node's inputs, and breadth first those that their tracked elements were computed from. */
typedef struct sources {
    const dx_value *items[MOST_SOURCES];
    size_t count;
} sources;

static void add_inputs(sources *found, const dx_node *node)
{
    for (size_t i = 0; i < dx_node_input_count(node) && found->count < MOST_SOURCES; i++) {
        const dx_value *value = dx_node_input(node, i);
        size_t seen = 0;
        while (seen < found->count && found->items[seen] != value)
            seen++;
        if (value && seen == found->count)
            found->items[found->count++] = value;
    }
}

static sources sources_of(dx_site *site)
{
    sources found = {0};
    add_inputs(&found, dx_site_node(site));
    for (size_t i = 0; i < found.count; i++) {
        const dx_type *type = dx_value_type(found.items[i]);
        if (type && type->symbolic && (type->contents.items || type->extremes.min))
            add_inputs(&found, dx_value_producer(found.items[i]));
    }
    return found;
}

/* Returns how large a formula gets where sizes are large. */
static double growth(const dx_expr *formula)
{
    return formula->size <= LARGEST_FORMULA ? magnitude(formula, (double)DXI_EXACT_IN_FLOAT32) : HUGE_VAL;
}

/* Returns whether the node's inputs come from a tensor with a size, in the same symbols, that is as large. */
static bool is_matched_by_a_size(dx_site *site, const dx_expr *whole)
{
    const sources all = sources_of(site);
    for (size_t i = 0; i < all.count; i++) {
        const dx_exprs dims = dx_type_dims(dx_value_type(all.items[i]));
        for (size_t axis = 0; axis < dims.count; axis++) {
            const dx_expr *size = dims.items[axis] && dims.items[axis]->count > 0
                                      ? dxi_simplified(site, dims.items[axis])
                                      : NULL;
            if (size && size->symbol_mask == whole->symbol_mask && growth(size) >= growth(whole))
                return true;
        }
    }
    return false;
}

bool dxi_is_one_size(dx_site *site, const dx_expr *whole)
{
    whole = dx_simplify(dxi_site_ctx(site), whole);
    if (dxi_scale_of(whole) > LARGEST_OFFSET || dxi_holds_raw_contents(site, whole))
        return false;
    return growth(whole) <= (double)DXI_EXACT_IN_FLOAT32 || is_matched_by_a_size(site, whole);
}

static bool holds_distrusted_value(dx_site *site, const dx_expr *formula)
{
    if (!dxi_distrusts_small_values(site))
        return false;
    const dx_exprs symbols = dx_expr_symbols(dxi_site_ctx(site), formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_is_input_value(symbols.items[i]))
            return true;
    return false;
}

bool dxi_trust_range(dx_site *site, const dx_expr *whole, dx_range range, const char *reason)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    const dx_expr *sides[] = {dx_ge(ctx, whole, DXI_INT(range.min)), dx_le(ctx, whole, DXI_INT(range.max))};
    const dx_answer answers[] = {dx_site_decide(site, sides[0]), dx_site_decide(site, sides[1])};
    if (answers[0] == DX_NO || answers[1] == DX_NO || !dx_site_ok(site))
        return false;
    if ((answers[0] == DX_MAYBE || answers[1] == DX_MAYBE) && holds_distrusted_value(site, whole))
        return false;
    for (size_t i = 0; i < DX_COUNT(sides); i++)
        if (answers[i] == DX_MAYBE)
            dx_take_on_trust(site, sides[i], reason);
    return true;
}

bool dxi_trust_exact(dx_site *site, const dx_expr *whole, int64_t limit)
{
    const char *reason = limit <= DXI_EXACT_IN_FLOAT32 ? DXI_SIZE_LIMIT "is exact in float32"
                                                       : DXI_SIZE_LIMIT "is exact in float64";
    return dxi_trust_range(site, whole, (dx_range){-limit, limit}, reason);
}

bool dxi_may_be_infinite(const dx_expr *number)
{
    return number && number->flags & DXI_PARTIAL && number->flags & DXI_ROUNDED;
}

const dx_expr *dxi_is_finite(dx_site *site, const dx_expr *number)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    return number && number->flags & DXI_PARTIAL ? dxi_where_both_defined(ctx, number, DXI_INT(0))
                                                 : dx_boolean(ctx, true);
}

bool dxi_shows_infinity(dx_site *site, const dx_expr *result, const dx_expr *operand)
{
    if (!result || !dxi_may_be_infinite(operand))
        return true;
    dx_ctx *ctx = dxi_site_ctx(site);
    const dx_expr *shown = dxi_is_finite(site, result), *needed = dxi_is_finite(site, operand);
    return shown == needed || dxi_holds(site, dx_or(ctx, dx_not(ctx, shown), needed));
}

const dx_expr *dxi_trust_finite(dx_site *site, const dx_expr *number)
{
    if (!dxi_may_be_infinite(number))
        return number;
    const dx_expr *condition = dxi_is_finite(site, number);
    if (dx_site_decide(site, condition) == DX_NO || !dx_site_ok(site))
        return NULL;
    dx_take_on_trust(site, condition, "a float is finite");
    return number;
}

void dxi_require_finite(dx_site *site, const dx_expr *number, const char *name)
{
    if (dxi_may_be_infinite(number))
        dx_require(site, dxi_is_finite(site, number), "`%s` comes from a float that is not finite", name);
}

static bool may_trust(dx_site *site, dxi_exactness rule)
{
    if (rule.limit == DXI_EXACT_IN_FLOAT32)
        return dxi_is_one_size(site, rule.whole);
    return dxi_scale_of(rule.whole) <= LARGEST_FLOAT64_SCALE && !dxi_holds_raw_contents(site, rule.whole);
}

/* Works from the leaves up, and leaves the result unsimplified. */
static const dx_expr *drop_roundings(dx_site *site, const dx_expr *formula)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    if (!(formula->flags & DXI_ROUNDED) || !(formula->flags & DXI_SYMBOLIC))
        return formula;
    const dx_expr **operands = DXI_SITE_NEW(site, const dx_expr *, formula->count);
    for (size_t i = 0; operands && i < formula->count; i++)
        operands[i] = drop_roundings(site, formula->operands[i]);
    const dx_expr *rebuilt = dx_make(ctx, formula->kind, operands, formula->count);
    if (!dxi_is_rounding(formula->kind))
        return rebuilt;
    const dxi_exactness rule = dxi_exactness_of(ctx, rebuilt);
    const bool is_dropped =
        rule.whole && may_trust(site, rule) && dxi_trust_exact(site, rule.whole, rule.limit);
    return is_dropped ? rule.exact : rebuilt;
}

static bool holds_float(const dx_expr *formula)
{
    for (size_t i = 0; i < formula->count && !dxi_is_float_kind(formula->kind); i++)
        if (formula->operands[i]->flags & DXI_ROUNDED && holds_float(formula->operands[i]))
            return true;
    return dxi_is_float_kind(formula->kind);
}

static void trust_powers(dx_site *site, const dx_expr *formula)
{
    if (!formula || formula->size > LARGEST_FORMULA || !holds_float(formula))
        return;
    const sources all = sources_of(site);
    for (size_t i = 0; i < all.count; i++) {
        if (dxi_made_by(all.items[i], "Pow") &&
            dxi_dtype_is(dx_type_dtype(dx_value_type(all.items[i])), DXI_CLASS_FLOAT)) {
            dx_take_on_trust(site, NULL, "Pow gives the nearest float");
            break;
        }
    }
}

const dx_expr *dxi_trusting_sizes(dx_site *site, const dx_expr *formula)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    for (int pass = 0; pass < MOST_PASSES && formula && formula->size <= LARGEST_FORMULA; pass++) {
        const dx_expr *dropped = drop_roundings(site, formula);
        if (dropped == formula)
            break;
        formula = dx_simplify(ctx, dropped);
    }
    if (dxi_forgive(ctx, DX_ERR_DOMAIN))
        return NULL;
    trust_powers(site, formula);
    return formula;
}

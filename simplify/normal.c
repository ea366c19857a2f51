/* From any formula to its normal form, one node at a time. */
#include "simplify/normal.h"

#include "simplify/rounding.h"

static bool any_fraction(const dx_expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i]->flags & DXI_RATIONAL)
            return true;
    return false;
}

const dx_expr *dxi_apply(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    if (dxi_is_rounding(kind))
        return dxi_apply_rounding(ctx, kind, operands[0]);
    if (kind == DX_RECIPROCAL || any_fraction(operands, count))
        return dxi_any_real(operands, count) ? dxi_apply_to_reals(ctx, kind, operands, count)
                                             : dxi_apply_to_fractions(ctx, kind, operands, count);
    switch (kind) {
    case DX_NEGATIVE:
        return dxi_neg(ctx, operands[0]);
    case DX_ADD:
        return dxi_join_halves(ctx, dxi_sum(ctx, operands, count));
    case DX_MUL:
        return dxi_product(ctx, operands, count);
    case DX_MAX:
    case DX_MIN:
        return dxi_extremum(ctx, kind, operands, count);
    case DX_BROADCAST:
        return dxi_broadcast(ctx, operands, count);
    case DX_FLOORDIV:
        return dxi_floordiv(ctx, operands[0], operands[1]);
    case DX_MOD:
        return dxi_mod(ctx, operands[0], operands[1]);
    case DX_SELECT:
        return dxi_select(ctx, operands[0], operands[1], operands[2]);
    case DX_AND:
    case DX_OR:
        return dxi_junction(ctx, kind, operands, count);
    default:
        return dxi_compare(ctx, kind, operands[0], operands[1]);
    }
}

const dx_expr *dxi_visit_if_defined(dx_ctx *ctx, const dx_expr *expr, dxi_visitor *visit, void *state)
{
    if (!(expr->flags & DXI_PARTIAL))
        return visit(state, expr);
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, true, result = visit(state, expr));
    dxi_forgive_or_raise(ctx, DX_ERR_DOMAIN);
    return result;
}

static const dx_expr *rebuild_select(dx_ctx *ctx, const dx_expr *select, dxi_visitor *visit, void *state)
{
    const dx_expr *condition = visit(state, select->operands[0]);
    if (condition->kind == DX_TRUE || condition->kind == DX_FALSE)
        return visit(state, select->operands[condition->kind == DX_TRUE ? 1 : 2]);
    const dx_expr *a = dxi_visit_if_defined(ctx, select->operands[1], visit, state);
    if (!a)
        return visit(state, select->operands[2]);
    const dx_expr *b = dxi_visit_if_defined(ctx, select->operands[2], visit, state);
    return b ? dxi_apply(ctx, DX_SELECT, (const dx_expr *[]){condition, a, b}, 3) : a;
}

/* An operand that is defined nowhere is never reached, so one of those before it decides. */
static const dx_expr *rebuild_junction(dx_ctx *ctx, const dx_expr *junction, dxi_visitor *visit, void *state)
{
    dx_kind deciding = junction->kind == DX_AND ? DX_FALSE : DX_TRUE;
    const dx_expr **operands = DXI_SCRATCH(ctx, const dx_expr *, junction->count);
    bool reached = true;
    for (size_t i = 0; i < junction->count; i++) {
        operands[i] = reached ? visit(state, junction->operands[i])
                              : dxi_visit_if_defined(ctx, junction->operands[i], visit, state);
        if (!operands[i] || operands[i]->kind == deciding)
            return dxi_boolean(ctx, deciding == DX_TRUE);
        reached = reached && operands[i]->count == 0;
    }
    return dxi_junction(ctx, junction->kind, operands, junction->count);
}

const dx_expr *dxi_rebuild(dx_ctx *ctx, const dx_expr *expr, dxi_visitor *visit, void *state)
{
    if (expr->count == 0)
        return expr;
    dxi_step(ctx, expr->count);
    if (expr->kind == DX_SELECT)
        return rebuild_select(ctx, expr, visit, state);
    if (expr->kind == DX_AND || expr->kind == DX_OR)
        return rebuild_junction(ctx, expr, visit, state);
    const dx_expr **operands = DXI_SCRATCH(ctx, const dx_expr *, expr->count);
    for (size_t i = 0; i < expr->count; i++)
        operands[i] = visit(state, expr->operands[i]);
    return dxi_apply(ctx, expr->kind, operands, expr->count);
}

const dx_expr *dxi_visit_normal(void *ctx, const dx_expr *expr)
{
    return dxi_normal(ctx, expr);
}

const dx_expr *dxi_normal(dx_ctx *ctx, const dx_expr *expr)
{
    if (!expr->memo.normal)
        dxi_memo_of(expr)->normal = dxi_rebuild(ctx, expr, dxi_visit_normal, ctx);
    return expr->memo.normal;
}

const dx_expr *dxi_fixed_point(dx_ctx *ctx, const dx_expr *normal, dxi_visitor *visit, void *state,
                               size_t most_rounds)
{
    dxi_expr_list forms = {0};
    while (forms.count < most_rounds) {
        const dx_expr *next = visit(state, normal);
        if (next == normal)
            break;
        DXI_PUSH(&ctx->scratch, forms, normal);
        dxi_step(ctx, forms.count);
        for (size_t first = 0; first < forms.count; first++) {
            if (forms.items[first] == next) {
                dxi_sort(forms.items + first, forms.count - first);
                return forms.items[first];
            }
        }
        normal = next;
    }
    return normal;
}

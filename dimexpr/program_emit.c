#include "dimexpr/program_emit.h"

#include <string.h>

#define WHOLE UINT32_MAX

enum { MOST_CITED = 8 };

/* A fraction takes two slots. Its denominator is positive, and it is not kept in lowest terms, which would
 * cost a gcd at run time. */
typedef struct place {
    dxi_slot_index numerator, denominator; /* The denominator is WHOLE for an integer. */
} place;

static place emit_value(dxi_emitter *emitter, const dx_expr *formula);

dxi_emitter dxi_emitter_new(dx_ctx *ctx, size_t reserved)
{
    return (dxi_emitter){.ctx = ctx,
                         .messages = {.arena = &ctx->scratch},
                         .emitted = {.arena = &ctx->scratch},
                         .bound = {.arena = &ctx->scratch},
                         .emitted_wide = {.arena = &ctx->scratch},
                         .slot_count = (dxi_slot_index)reserved};
}

static dxi_slot_index append(dxi_emitter *emitter, dxi_instruction instruction)
{
    dxi_step(emitter->ctx, 1);
    instruction.target = emitter->slot_count++;
    if (emitter->is_wide && instruction.code != DXI_OP_CONSTANT) {
        instruction.code |= DXI_WIDE;
        emitter->slot_count++;
    }
    DXI_PUSH(&emitter->ctx->scratch, emitter->code, instruction);
    return instruction.target;
}

dxi_slot_index dxi_emit(dxi_emitter *emitter, uint32_t code, dxi_slot_index a, dxi_slot_index b)
{
    return append(emitter, (dxi_instruction){.code = code, .a = a, .b = b});
}

void dxi_emit_check(dxi_emitter *emitter, dxi_instruction check, const char *format, ...)
{
    check.c = (uint32_t)emitter->messages.length;
    va_list arguments;
    va_start(arguments, format);
    dxi_append_vformat(&emitter->messages, format, arguments);
    va_end(arguments);
    dxi_append_bytes(&emitter->messages, "", 1);
    DXI_PUSH(&emitter->ctx->scratch, emitter->code, check);
}

static uint32_t last_check(const dxi_emitter *emitter)
{
    return (uint32_t)emitter->code.count - 1;
}

void dxi_cite_input(dxi_emitter *emitter, uint32_t input, uint32_t axis)
{
    DXI_PUSH(&emitter->ctx->scratch, emitter->citations,
             (dxi_citation){last_check(emitter), .input = input, .index = axis});
}

static void cite(dxi_emitter *emitter, const dx_expr *size, dxi_slot_index slot)
{
    const char *name = dxi_print(emitter->ctx, size);
    DXI_PUSH(&emitter->ctx->scratch, emitter->citations,
             (dxi_citation){last_check(emitter), (uint32_t)emitter->messages.length, .index = slot});
    dxi_append_bytes(&emitter->messages, name, strlen(name) + 1);
}

void dxi_cite_sizes(dxi_emitter *emitter, const dx_expr *formula)
{
    const dx_exprs symbols = dxi_symbols(emitter->ctx, formula);
    const size_t most = emitter->citations.count + MOST_CITED;
    bool lacks_symbol = false;
    for (size_t i = 0; i < symbols.count && emitter->citations.count < most; i++) {
        const place *where = dxi_map_get(&emitter->bound, symbols.items[i]);
        lacks_symbol |= !where;
        if (where)
            cite(emitter, symbols.items[i], where->numerator);
    }
    for (size_t i = 0; lacks_symbol && i < emitter->unsolved.count && emitter->citations.count < most; i++)
        if (dxi_share_a_symbol(emitter->ctx, emitter->unsolved.items[i].formula, formula))
            cite(emitter, emitter->unsolved.items[i].formula, emitter->unsolved.items[i].slot);
}

static dxi_map *places_of(dxi_emitter *emitter)
{
    return emitter->is_wide ? &emitter->emitted_wide : &emitter->emitted;
}

static void remember(dxi_map *places, const dx_expr *formula, place where)
{
    dxi_map_put(places, formula, dxi_copy(places->arena, &where, 1, sizeof where));
}

static bool has_bound_symbols(dxi_emitter *emitter, const dx_expr *formula)
{
    const dx_exprs symbols = dxi_symbols(emitter->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_map_get(&emitter->bound, symbols.items[i]))
            return false;
    return true;
}

void dxi_emitter_bind(dxi_emitter *emitter, const dx_expr *formula, dxi_slot_index slot)
{
    const dxi_held_formula held = {formula, slot};
    DXI_PUSH(&emitter->ctx->scratch, emitter->held, held);
    if (formula->kind != DX_SYMBOL && !has_bound_symbols(emitter, formula))
        DXI_PUSH(&emitter->ctx->scratch, emitter->unsolved, held);
    remember(&emitter->emitted, formula, (place){slot, WHOLE});
    remember(&emitter->bound, formula, (place){slot, WHOLE});
}

bool dxi_emitter_knows(const dxi_emitter *emitter, const dx_expr *formula)
{
    return dxi_map_get(&emitter->emitted, formula) != NULL;
}

static dxi_slot_index times(dxi_emitter *emitter, dxi_slot_index a, dxi_slot_index b)
{
    return a == WHOLE ? b : b == WHOLE ? a : dxi_emit(emitter, DX_MUL, a, b);
}

static dxi_slot_index denominator_slot(dxi_emitter *emitter, place value)
{
    return value.denominator != WHOLE ? value.denominator
                                      : emit_value(emitter, dxi_constant(emitter->ctx, 1)).numerator;
}

static dxi_slot_index emit_choice(dxi_emitter *emitter, dxi_slot_index condition, dxi_slot_index a,
                                  dxi_slot_index b)
{
    return append(emitter, (dxi_instruction){.code = DX_SELECT, .a = condition, .b = a, .c = b});
}

static place emit_select(dxi_emitter *emitter, dxi_slot_index condition, place a, place b)
{
    place chosen = {emit_choice(emitter, condition, a.numerator, b.numerator), WHOLE};
    if (a.denominator != WHOLE || b.denominator != WHOLE) {
        dxi_slot_index if_so = denominator_slot(emitter, a), if_not = denominator_slot(emitter, b);
        chosen.denominator = emit_choice(emitter, condition, if_so, if_not);
    }
    return chosen;
}

static place emit_reciprocal(dxi_emitter *emitter, place a)
{
    dxi_slot_index sign = dxi_emit(emitter, DXI_OP_SIGN, a.numerator, a.numerator);
    dxi_slot_index numerator = times(emitter, a.denominator, sign);
    return (place){numerator, times(emitter, a.numerator, sign)};
}

/* Over a common denominator, 1 is that denominator. */
static dxi_slot_index emit_scaled_broadcast(dxi_emitter *emitter, dxi_slot_index a, dxi_slot_index b,
                                            dxi_slot_index one)
{
    dxi_slot_index a_is_one = dxi_emit(emitter, DX_EQ, a, one), b_is_one = dxi_emit(emitter, DX_EQ, b, one);
    dxi_slot_index a_stands = dxi_emit(emitter, DX_OR, b_is_one, dxi_emit(emitter, DX_EQ, a, b));
    return emit_choice(emitter, a_is_one, b, dxi_emit(emitter, DXI_OP_DIVIDE, a, a_stands));
}

static place emit_binary(dxi_emitter *emitter, dx_kind kind, place a, place b)
{
    dxi_slot_index common = times(emitter, a.denominator, b.denominator);
    if (kind == DX_MUL)
        return (place){times(emitter, a.numerator, b.numerator), common};
    dxi_slot_index left = times(emitter, a.numerator, b.denominator),
                   right = times(emitter, b.numerator, a.denominator);
    if (kind == DX_BROADCAST && common != WHOLE)
        return (place){emit_scaled_broadcast(emitter, left, right, common), common};
    return (place){dxi_emit(emitter, kind, left, right),
                   kind == DX_FLOORDIV || dxi_is_condition_kind(kind) ? WHOLE : common};
}

static place emit_rounding(dxi_emitter *emitter, dx_kind kind, place a)
{
    dxi_slot_index denominator = denominator_slot(emitter, a);
    if (dxi_is_float_kind(kind)) {
        dxi_instruction part = {.code = DXI_OP_FLOAT_NUMERATOR,
                                .a = a.numerator,
                                .b = denominator,
                                .c = (uint32_t)dxi_precision_of(kind)};
        dxi_slot_index numerator = append(emitter, part);
        part.code = DXI_OP_FLOAT_DENOMINATOR;
        return (place){numerator, a.denominator == WHOLE ? WHOLE : append(emitter, part)};
    }
    if (kind == DX_CEIL)
        a.numerator = dxi_emit(emitter, DX_NEGATIVE, a.numerator, a.numerator);
    dxi_slot_index down = dxi_emit(emitter, DX_FLOORDIV, a.numerator, denominator);
    if (kind == DX_FLOOR)
        return (place){down, WHOLE};
    return (place){dxi_emit(emitter, kind == DX_CEIL ? DX_NEGATIVE : DX_ISQRT, down, down), WHOLE};
}

static dxi_slot_index emit_constant(dxi_emitter *emitter, int64_t value)
{
    return append(emitter, (dxi_instruction){.code = DXI_OP_CONSTANT, .constant = value});
}

static dxi_slot_index emit_wide_constant(dxi_emitter *emitter, dxi_int value)
{
    enum { MOST_BITS = 127 };
    uint64_t low = (uint64_t)value.small, high = value.small < 0 ? UINT64_MAX : 0;
    if (dxi_int_bits(value) > MOST_BITS) {
        low = 0;
        high = (uint64_t)DXI_POISON;
    } else if (value.big) {
        low = mpz_getlimbn(value.big, 0);
        high = mpz_getlimbn(value.big, 1);
        if (value.small < 0) {
            low = -low;
            high = ~high + (low == 0);
        }
    }
    dxi_slot_index pair = emit_constant(emitter, (int64_t)low);
    emit_constant(emitter, (int64_t)high);
    return pair;
}

static place emit_leaf(dxi_emitter *emitter, const dx_expr *leaf)
{
    if (leaf->kind == DX_SYMBOL)
        dxi_raise(emitter->ctx, DX_ERR_ARGUMENT, "%s cannot be solved from the sizes of the inputs",
                  dxi_print(emitter->ctx, leaf));
    dxi_int value = leaf->kind == DX_INTEGER ? leaf->integer : dxi_small(leaf->kind == DX_TRUE);
    if (emitter->is_wide)
        return (place){emit_wide_constant(emitter, value), WHOLE};
    return (place){emit_constant(emitter, value.big ? DXI_POISON : value.small), WHOLE};
}

static place emit_operator(dxi_emitter *emitter, const dx_expr *formula)
{
    place value = emit_value(emitter, formula->operands[0]);
    if (formula->kind == DX_NEGATIVE)
        return (place){dxi_emit(emitter, DX_NEGATIVE, value.numerator, value.numerator), value.denominator};
    if (formula->kind == DX_RECIPROCAL)
        return emit_reciprocal(emitter, value);
    if (dxi_is_rounding(formula->kind))
        return emit_rounding(emitter, formula->kind, value);
    if (formula->kind == DX_SELECT) {
        place a = emit_value(emitter, formula->operands[1]), b = emit_value(emitter, formula->operands[2]);
        return emit_select(emitter, value.numerator, a, b);
    }
    for (size_t i = 1; i < formula->count; i++)
        value = emit_binary(emitter, formula->kind, value, emit_value(emitter, formula->operands[i]));
    return value;
}

static place emit_anew(dxi_emitter *emitter, const dx_expr *formula)
{
    const place *given = emitter->is_wide ? dxi_map_get(&emitter->bound, formula) : NULL;
    if (given)
        return (place){dxi_emit(emitter, DXI_OP_WIDEN, given->numerator, given->numerator), WHOLE};
    return formula->count ? emit_operator(emitter, formula) : emit_leaf(emitter, formula);
}

static place emit_value(dxi_emitter *emitter, const dx_expr *formula)
{
    const place *known = dxi_map_get(places_of(emitter), formula);
    if (known)
        return *known;
    place where = emit_anew(emitter, formula);
    remember(places_of(emitter), formula, where);
    if (where.denominator == WHOLE)
        DXI_PUSH(&emitter->ctx->scratch, emitter->held, (dxi_held_formula){formula, where.numerator});
    return where;
}

static dxi_slot_index emit_whole(dxi_emitter *emitter, const dx_expr *formula)
{
    place value = emit_value(emitter, formula);
    return value.denominator == WHOLE ? value.numerator
                                      : dxi_emit(emitter, DXI_OP_DIVIDE, value.numerator, value.denominator);
}

dxi_slot_index dxi_emit_formula(dxi_emitter *emitter, const dx_expr *formula)
{
    if (!(formula->flags & DXI_ROUNDED))
        return emit_whole(emitter, formula);
    emitter->is_wide = true;
    dxi_slot_index pair = emit_whole(emitter, formula), slot = dxi_emit(emitter, DXI_OP_NARROW, pair, pair);
    emitter->is_wide = false;
    return slot;
}

dx_program *dxi_emitter_finish(const dxi_emitter *emitter)
{
    dx_ctx *ctx = emitter->ctx;
    const size_t count = emitter->code.count, cited = emitter->citations.count,
                 text_size = emitter->messages.length;
    dx_program *program = ctx->allocator(ctx->payload, NULL,
                                         sizeof *program + count * sizeof(dxi_instruction) +
                                             cited * sizeof(dxi_citation) + text_size);
    if (!program)
        dxi_raise(ctx, DX_ERR_NOMEM, "out of memory");
    dxi_citation *citations = (dxi_citation *)(program->code + count);
    char *messages = memcpy(citations + cited, dxi_buffer_text(&emitter->messages), text_size);
    *program =
        (dx_program){ctx->allocator, ctx->payload, emitter->slot_count, count, cited, citations, messages};
    for (size_t i = 0; i < count; i++)
        program->code[i] = emitter->code.items[i];
    for (size_t i = 0; i < cited; i++)
        citations[i] = emitter->citations.items[i];
    return program;
}

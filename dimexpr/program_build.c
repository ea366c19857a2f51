/* Collects a program's inputs, requirements and results, and solves the inputs for the symbols. */
#include "dimexpr/program_build.h"

#include <stdlib.h>

dx_program_builder *dx_program_builder_new(dx_ctx *ctx)
{
    dx_program_builder *builder = dxi_ok(ctx) ? DXI_NEW(&ctx->arena, dx_program_builder, 1) : NULL;
    if (builder)
        *builder = (dx_program_builder){.ctx = ctx, .result_slots = {.arena = &ctx->arena}};
    return builder;
}

static const char *escaped_copy(dx_ctx *ctx, const char *name)
{
    dxi_buffer copy = {.arena = &ctx->arena};
    dxi_append_escaped(&copy, name, "");
    return dxi_buffer_text(&copy);
}

static void add_input(dx_program_builder *builder, const char *name, const dx_expr *const *dims, size_t rank)
{
    dx_ctx *ctx = builder->ctx;
    name = escaped_copy(ctx, name);
    for (size_t axis = 0; axis < rank; axis++) {
        if (dx_expr_is_condition(dims[axis]))
            dxi_raise(ctx, DX_ERR_ARGUMENT, "axis %zu of input %s is a condition, not a size", axis, name);
        DXI_PUSH(&ctx->arena, builder->sizes,
                 (dxi_input_size){name, (uint32_t)builder->input_names.count, (uint32_t)axis, dims[axis]});
    }
    DXI_PUSH(&ctx->arena, builder->input_names, name);
}

void dx_program_add_input(dx_program_builder *builder, const char *name, const dx_expr *const *dims,
                          size_t rank)
{
    if (builder)
        DXI_GUARDED(builder->ctx, name && dxi_all_given(dims, rank), add_input(builder, name, dims, rank));
}

static void add_requirement(dx_program_builder *builder, const dx_expr *condition, const char *origin)
{
    dx_ctx *ctx = builder->ctx;
    if (!dx_expr_is_condition(condition))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "a requirement must be a condition, not a number");
    DXI_PUSH(&ctx->arena, builder->requirements,
             (dxi_program_requirement){condition, escaped_copy(ctx, origin)});
}

void dx_program_add_requirement(dx_program_builder *builder, const dx_expr *condition, const char *origin)
{
    if (builder)
        DXI_GUARDED(builder->ctx, condition, add_requirement(builder, condition, origin));
}

size_t dx_program_add_result(dx_program_builder *builder, const dx_expr *formula)
{
    if (!builder || !dxi_accept(builder->ctx, formula))
        return 0;
    const size_t *slot = dxi_map_get(&builder->result_slots, formula);
    if (slot)
        return *slot;
    dxi_arena *arena = &builder->ctx->arena;
    slot = dxi_copy(arena, &builder->results.count, 1, sizeof *slot);
    bool added = slot && DXI_PUSH(arena, builder->results, formula) &&
                 dxi_map_put(&builder->result_slots, formula, slot);
    return added ? *slot : 0;
}

/* Returns the one symbol of the formula that is not bound, or NULL. `*unbound` gets their number. */
static const dx_expr *only_unbound(dxi_emitter *emitter, const dx_expr *formula, size_t *unbound)
{
    dx_exprs symbols = dxi_symbols(emitter->ctx, formula);
    const dx_expr *found = NULL;
    dxi_step(emitter->ctx, 1 + symbols.count);
    *unbound = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        if (!dxi_emitter_knows(emitter, symbols.items[i])) {
            found = symbols.items[i];
            ++*unbound;
        }
    }
    return *unbound == 1 ? found : NULL;
}

/* slope*symbol + offset. The slope is NULL for a formula that is not of that form. */
typedef struct line {
    const dx_expr *slope, *offset;
} line;

static line as_line(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol)
{
    if (formula == symbol)
        return (line){dxi_constant(ctx, 1), dxi_constant(ctx, 0)};
    if (formula->kind != DX_ADD && formula->kind != DX_MUL && formula->kind != DX_NEGATIVE)
        return (line){0};
    dxi_expr_list slopes = {0}, offsets = {0};
    size_t varying = 0;
    for (size_t i = 0; i < formula->count; i++) {
        const dx_expr *operand = formula->operands[i];
        bool varies = dxi_mentions(ctx, operand, symbol);
        line part = varies ? as_line(ctx, operand, symbol) : (line){operand, operand};
        varying += varies;
        if (!part.slope || (formula->kind == DX_MUL && varying > 1))
            return (line){0};
        if (varies || formula->kind == DX_MUL)
            DXI_PUSH(&ctx->scratch, slopes, part.slope);
        DXI_PUSH(&ctx->scratch, offsets, part.offset);
    }
    return (line){dxi_node(ctx, formula->kind, slopes.items, slopes.count),
                  dxi_node(ctx, formula->kind, offsets.items, offsets.count)};
}

static dxi_instruction requiring(dxi_slot_index holds)
{
    return (dxi_instruction){.code = DXI_OP_REQUIRE, .target = holds, .a = holds};
}

static void require_fit(dxi_emitter *emitter, const dxi_input_size *size, dxi_instruction check)
{
    dxi_emit_check(emitter, check, "axis %u of input %s does not fit %s", size->axis, size->input_name,
                   dxi_print(emitter->ctx, size->formula));
    dxi_cite_input(emitter, size->input, size->axis);
    dxi_cite_sizes(emitter, size->formula);
}

static dxi_slot_index emit_load(dxi_emitter *emitter, const dxi_input_size *size)
{
    return dxi_emit(emitter, DXI_OP_LOAD, size->input, size->axis);
}

/* A value that may be negative must still not be poison, which equals nothing. */
static dxi_slot_index emit_in_range(dxi_emitter *emitter, const dx_expr *formula, dxi_slot_index value)
{
    dxi_slot_index least =
        formula->flags & DXI_ANY_SIGN ? value : dxi_emit_formula(emitter, dxi_constant(emitter->ctx, 0));
    return dxi_emit(emitter, DX_GE, value, least);
}

static void bind_to_size(dxi_emitter *emitter, const dxi_input_size *size)
{
    dxi_slot_index actual = emit_load(emitter, size);
    require_fit(emitter, size, requiring(emit_in_range(emitter, size->formula, actual)));
    dxi_emitter_bind(emitter, size->formula, actual);
}

/* With a slope of 0 the size fits any value of the symbol, which is then poison, or none. */
static void bind_by_slope(dxi_emitter *emitter, const dxi_input_size *size, const dx_expr *symbol, line found)
{
    dx_ctx *ctx = emitter->ctx;
    dxi_slot_index minus_offset = dxi_emit_formula(emitter, dxi_node1(ctx, DX_NEGATIVE, found.offset));
    dxi_slot_index actual = emit_load(emitter, size),
                   multiple = dxi_emit(emitter, DX_ADD, actual, minus_offset);
    dxi_slot_index slope = dxi_emit_formula(emitter, found.slope);
    dxi_slot_index value = dxi_emit(emitter, DXI_OP_DIVIDE, multiple, slope);
    dxi_slot_index fits = emit_in_range(emitter, symbol, value);
    if (found.slope->flags & DXI_SYMBOLIC) {
        dxi_slot_index zero = dxi_emit_formula(emitter, dxi_constant(ctx, 0));
        dxi_slot_index is_flat = dxi_emit(emitter, DX_EQ, slope, zero);
        dxi_slot_index fits_any =
            dxi_emit(emitter, DX_AND, is_flat, dxi_emit(emitter, DX_EQ, multiple, zero));
        fits = dxi_emit(emitter, DX_OR, fits_any, fits);
    }
    require_fit(emitter, size, requiring(fits));
    dxi_emitter_bind(emitter, symbol, value);
    dxi_emitter_bind(emitter, size->formula, actual);
}

/* The ways to get a symbol from a size, best first. A slope that is a formula may be 0 at run time. */
typedef enum method { AS_IT_STANDS, BY_CONSTANT_SLOPE, BY_ANY_SLOPE, METHOD_COUNT } method;

static bool solve(dxi_emitter *emitter, const dxi_input_size *size, method allowed)
{
    dx_ctx *ctx = emitter->ctx;
    size_t unbound;
    const dx_expr *symbol = only_unbound(emitter, size->formula, &unbound);
    if (symbol && symbol == size->formula) {
        bind_to_size(emitter, size);
        return true;
    }
    if (!symbol || allowed == AS_IT_STANDS || (size->formula->flags & DXI_RATIONAL))
        return false;
    line found = as_line(ctx, size->formula, symbol);
    if (!found.slope || (allowed == BY_CONSTANT_SLOPE && (found.slope->flags & DXI_SYMBOLIC)))
        return false;
    bind_by_slope(emitter, size, symbol, found);
    return true;
}

static bool can_compute(dxi_emitter *emitter, const dx_expr *formula)
{
    dxi_step(emitter->ctx, 1);
    if (!(formula->flags & DXI_SYMBOLIC) || dxi_emitter_knows(emitter, formula))
        return true;
    for (size_t i = 0; i < formula->count; i++)
        if (!can_compute(emitter, formula->operands[i]))
            return false;
    return formula->count > 0;
}

/* A size such as n // 2 does not give its symbol, but it does give its own value. */
static void check_size(dxi_emitter *emitter, const dxi_input_size *size)
{
    if (!can_compute(emitter, size->formula)) {
        bind_to_size(emitter, size);
        return;
    }
    dxi_slot_index expected = dxi_emit_formula(emitter, size->formula);
    require_fit(emitter, size,
                (dxi_instruction){.code = DXI_OP_FIT, .target = expected, .a = size->input, .b = size->axis});
}

static int smaller_first(const void *left, const void *right)
{
    const dxi_input_size *a = *(const dxi_input_size *const *)left,
                         *b = *(const dxi_input_size *const *)right;
    if (a->formula->size != b->formula->size)
        return a->formula->size < b->formula->size ? -1 : 1;
    return (a > b) - (a < b);
}

/* A larger size may be written in a smaller one, as n // 2 + 1 is, and is then checked against it. */
static void check_unsolved(dxi_emitter *emitter, const dx_program_builder *builder, const bool *solved)
{
    const dxi_input_size **unsolved = DXI_SCRATCH(emitter->ctx, const dxi_input_size *, builder->sizes.count);
    size_t count = 0;
    for (size_t i = 0; i < builder->sizes.count; i++)
        if (!solved[i])
            unsolved[count++] = &builder->sizes.items[i];
    qsort(unsolved, count, sizeof(const dxi_input_size *), smaller_first);
    for (size_t i = 0; i < count; i++)
        check_size(emitter, unsolved[i]);
}

static void emit_inputs(dxi_emitter *emitter, const dx_program_builder *builder)
{
    bool *solved = DXI_NEW_ZEROED(&emitter->ctx->scratch, bool, builder->sizes.count);
    for (method allowed = AS_IT_STANDS; allowed < METHOD_COUNT;) {
        bool progress = false;
        for (size_t i = 0; i < builder->sizes.count; i++)
            if (!solved[i] && solve(emitter, &builder->sizes.items[i], allowed))
                progress = solved[i] = true;
        allowed = progress ? BY_CONSTANT_SLOPE : allowed + 1;
    }
    check_unsolved(emitter, builder, solved);
}

dxi_emitter dxi_emit_program(const dx_program_builder *builder)
{
    dx_ctx *ctx = builder->ctx;
    dxi_emitter emitter = dxi_emitter_new(ctx, builder->results.count);
    emit_inputs(&emitter, builder);
    for (size_t i = 0; i < builder->requirements.count; i++) {
        dxi_program_requirement needed = builder->requirements.items[i];
        dxi_slot_index holds = dxi_emit_formula(&emitter, needed.condition);
        dxi_emit_check(&emitter, requiring(holds), "%s requires %s",
                       *needed.origin ? needed.origin : "the program", dxi_print(ctx, needed.condition));
        dxi_cite_sizes(&emitter, needed.condition);
    }
    for (size_t i = 0; i < builder->results.count; i++) {
        const dx_expr *result = builder->results.items[i];
        dxi_instruction copy = {
            .code = DXI_OP_RESULT, .target = (dxi_slot_index)i, .a = dxi_emit_formula(&emitter, result)};
        dxi_emit_check(&emitter, copy, "%s is undefined, not whole or beyond int64", dxi_print(ctx, result));
        dxi_cite_sizes(&emitter, result);
    }
    return emitter;
}

static dx_program *compile(const dx_program_builder *builder)
{
    const dxi_emitter emitter = dxi_emit_program(builder);
    return dxi_emitter_finish(&emitter);
}

dx_program *dx_program_compile(dx_program_builder *builder)
{
    dx_program *volatile program = NULL;
    if (builder)
        DXI_GUARDED(builder->ctx, true, program = compile(builder));
    return program;
}

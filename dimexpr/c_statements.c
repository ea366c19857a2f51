/* A value that is read once goes into the expression that reads it, while that stays short. Any other gets
 * a variable, with its formula beside it. One that nothing reads is left out, as it would get a warning. */
#include "dimexpr/c_statements.h"

#include "dimexpr/c_text.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_NESTED = 48, LARGEST_REMARKED = 24, LONGEST_MESSAGE = 200, MOST_OPERANDS = 3 };
enum { DOES_NOT_FIT = 1, HAS_NO_VALUE = 2 };

typedef struct slot {
    const dxi_instruction *source;
    const dx_expr *formula; /* May be NULL. */
    const char *text;
    size_t reads;
} slot;

typedef struct writer {
    const dxi_emitter *emitter;
    dxi_arena *arena;
    const char *prefix;
    dxi_helper_set *used;
    slot *slots;
    dxi_buffer body;
    size_t variable_count;
    bool reads_inputs, may_refuse;
} writer;

static uint32_t operation_of(const dxi_instruction *step)
{
    return step->code & ~(uint32_t)DXI_WIDE;
}

static bool is_check(const dxi_instruction *step)
{
    return step->code == DXI_OP_REQUIRE || step->code == DXI_OP_FIT || step->code == DXI_OP_RESULT;
}

/* Stores the slots that an instruction reads, and returns how many they are. */
static size_t operands_of(const dxi_instruction *step, dxi_slot_index *operands)
{
    operands[0] = step->code == DXI_OP_FIT ? step->target : step->a;
    operands[1] = step->b;
    operands[2] = step->c;
    switch (operation_of(step)) {
    case DXI_OP_CONSTANT:
    case DXI_OP_LOAD:
        return 0;
    case DX_NEGATIVE:
    case DX_ISQRT:
    case DXI_OP_SIGN:
    case DXI_OP_WIDEN:
    case DXI_OP_NARROW:
        return 1;
    case DX_SELECT:
        return 3;
    default:
        return is_check(step) ? 1 : 2;
    }
}

static void count_reads(writer *w)
{
    for (size_t i = w->emitter->code.count; i-- > 0;) {
        const dxi_instruction *step = &w->emitter->code.items[i];
        if (!is_check(step))
            w->slots[step->target].source = step;
        if (!is_check(step) && w->slots[step->target].reads == 0)
            continue;
        const bool reads_twice = step->code == DXI_OP_FIT || step->code == DXI_OP_RESULT;
        dxi_slot_index operands[MOST_OPERANDS];
        for (size_t k = operands_of(step, operands); k-- > 0;)
            w->slots[operands[k]].reads += reads_twice ? 2 : 1;
    }
}

static const char *call(writer *w, uint32_t code, const char *arguments)
{
    return dxi_format(w->arena, "%s_%s(%s)", w->prefix, dxi_use_helper(w->used, code), arguments);
}

/* From the two halves of its two's complement. */
static const char *wide_constant(writer *w, uint64_t low, uint64_t high)
{
    const bool is_negative = high > INT64_MAX;
    if (is_negative) {
        low = -low;
        high = ~high + (low == 0);
    }
    if (high == 0 && low <= INT64_MAX)
        return call(w, DXI_WIDE + DXI_OP_WIDEN,
                    dxi_format(w->arena, "%s%" PRIu64, is_negative ? "-" : "", low));
    return call(w, DXI_WIDE + DXI_OP_CONSTANT,
                dxi_format(w->arena, "%d, %" PRIu64 "U, %" PRIu64 "U", is_negative, high, low));
}

static bool is_constant(const writer *w, dxi_slot_index index)
{
    return w->slots[index].source->code == DXI_OP_CONSTANT;
}

static bool is_number(const writer *w, dxi_slot_index index)
{
    return is_constant(w, index) && w->slots[index].source->constant != DXI_POISON;
}

static const char *operand_text(writer *w, dxi_slot_index index, bool is_wide)
{
    if (!is_constant(w, index))
        return w->slots[index].text;
    const int64_t value = w->slots[index].source->constant;
    if (is_wide)
        return wide_constant(w, (uint64_t)value, (uint64_t)w->slots[index + 1].source->constant);
    return value == DXI_POISON ? "INT64_MIN" : dxi_format(w->arena, "%" PRId64, value);
}

static const char *input_size(writer *w, const dxi_instruction *step)
{
    w->reads_inputs = true;
    return dxi_format(w->arena, "inputs[%u][%u]", step->a, step->b);
}

static const char *expression(writer *w, const dxi_instruction *step)
{
    if (step->code == DXI_OP_LOAD)
        return input_size(w, step);
    const uint32_t operation = operation_of(step);
    const bool reads_wide = step->code & DXI_WIDE && operation != DXI_OP_WIDEN;
    dxi_slot_index operands[MOST_OPERANDS];
    dxi_buffer arguments = {.arena = w->arena};
    for (size_t i = 0, count = operands_of(step, operands); i < count; i++)
        dxi_append_format(&arguments, "%s%s", i ? ", " : "", operand_text(w, operands[i], reads_wide));
    if (operation == DXI_OP_FLOAT_NUMERATOR || operation == DXI_OP_FLOAT_DENOMINATOR)
        dxi_append_format(&arguments, ", %u", step->c);
    return call(w, step->code, dxi_buffer_text(&arguments));
}

static void end_line(writer *w, const char *remark)
{
    if (remark) {
        dxi_append(&w->body, " ");
        dxi_append_c_comment(&w->body, "%s", remark);
    }
    dxi_append(&w->body, "\n");
}

static void write_value(writer *w, const dxi_instruction *step)
{
    slot *target = &w->slots[step->target];
    const char *value = target->text = expression(w, step);
    if (target->reads == 1 && step->code != DXI_OP_LOAD && strlen(value) <= LONGEST_NESTED)
        return;
    const bool is_wide = step->code & DXI_WIDE && operation_of(step) != DXI_OP_NARROW;
    target->text = dxi_format(w->arena, "v%zu", w->variable_count++);
    dxi_append_c_code(&w->body, w->prefix, "    const %s %s = %s;", is_wide ? "$_wide" : "int64_t",
                      target->text, value);
    const bool is_short = target->formula && target->formula->size <= LARGEST_REMARKED;
    end_line(w, is_short ? dxi_print(w->emitter->ctx, target->formula) : NULL);
}

/* Poison is below every number and equals none, so these comparisons need no helper. */
static bool is_plain_comparison(const writer *w, const dxi_instruction *step)
{
    return (step->code == DX_GE || step->code == DX_EQ) && w->slots[step->target].reads == 1 &&
           is_number(w, step->b) && step + 1 < w->emitter->code.items + w->emitter->code.count &&
           step[1].code == DXI_OP_REQUIRE && step[1].a == step->target;
}

static const char *unmet(writer *w, dxi_slot_index condition)
{
    const dxi_instruction *source = w->slots[condition].source;
    if (!is_plain_comparison(w, source))
        return dxi_format(w->arena, "%s != 1", operand_text(w, condition, false));
    return dxi_format(w->arena, "%s %s %s", operand_text(w, source->a, false),
                      source->code == DX_GE ? "<" : "!=", operand_text(w, source->b, false));
}

/* Returns the condition under which the check fails, or NULL if it cannot. */
static const char *failure_of(writer *w, const dxi_instruction *check)
{
    if (check->code == DXI_OP_REQUIRE)
        return unmet(w, check->a);
    const dxi_slot_index index = check->code == DXI_OP_FIT ? check->target : check->a;
    const char *value = operand_text(w, index, false);
    if (is_constant(w, index) && !is_number(w, index))
        return "1";
    /* A size that was loaded has had its own check. */
    const bool has_value = is_number(w, index) || w->slots[index].source->code == DXI_OP_LOAD;
    if (check->code == DXI_OP_RESULT)
        return has_value ? NULL : dxi_format(w->arena, "%s == INT64_MIN", value);
    const char *differs = dxi_format(w->arena, "%s != %s", input_size(w, check), value);
    return has_value ? differs : dxi_format(w->arena, "%s || %s == INT64_MIN", differs, value);
}

static void write_check(writer *w, const dxi_instruction *check)
{
    if (check->code == DXI_OP_RESULT)
        w->slots[check->target].text = operand_text(w, check->a, false);
    const char *failure = failure_of(w, check);
    if (!failure)
        return;
    w->may_refuse = true;
    dxi_buffer arguments = {.arena = w->arena};
    dxi_append_format(&arguments, "%d, ", check->code == DXI_OP_RESULT ? HAS_NO_VALUE : DOES_NOT_FIT);
    dxi_append_c_string(&arguments, w->emitter->messages.text + check->c, LONGEST_MESSAGE);
    dxi_append(&arguments, ", why");
    dxi_append_format(&w->body, "    if (%s)\n        return %s;\n", failure,
                      call(w, DXI_OP_REQUIRE, arguments.text));
}

static void write_stores(writer *w, const dxi_c_file *file)
{
    dxi_append(&w->body, w->body.length ? "\n" : "");
    for (const dxi_c_store *store = file->stores; store < file->stores + file->store_count; store++) {
        dxi_append_format(&w->body, "    result->%s = %s;", store->member, w->slots[store->slot].text);
        end_line(w, store->remark);
    }
    dxi_append(&w->body, w->reads_inputs ? "" : "    (void)inputs;\n");
    dxi_append(&w->body, file->store_count ? "" : "    (void)result;\n");
    dxi_append(&w->body, w->may_refuse ? "" : "    (void)why;\n");
}

const char *dxi_c_statements(const dxi_emitter *emitter, const dxi_c_file *file, dxi_helper_set *used)
{
    dxi_arena *arena = &emitter->ctx->scratch;
    writer w = {emitter,         arena, file->prefix, used, DXI_NEW_ZEROED(arena, slot, emitter->slot_count),
                {.arena = arena}};
    for (size_t i = emitter->held.count; i-- > 0;)
        w.slots[emitter->held.items[i].slot].formula = emitter->held.items[i].formula;
    count_reads(&w);
    for (size_t i = 0; i < emitter->code.count; i++) {
        const dxi_instruction *step = &emitter->code.items[i];
        if (is_check(step))
            write_check(&w, step);
        else if (w.slots[step->target].reads && step->code != DXI_OP_CONSTANT &&
                 !is_plain_comparison(&w, step))
            write_value(&w, step);
    }
    write_stores(&w, file);
    return dxi_buffer_text(&w.body);
}

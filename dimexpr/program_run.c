#include "dimexpr/operators.h"
#include "dimexpr/program_code.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* For the operations that use both operands. A unary one is given its operand twice. */
static int64_t calculate(uint32_t code, int64_t a, int64_t b)
{
    if (a == DXI_POISON || b == DXI_POISON)
        return DXI_POISON;
    switch (code) {
    case DX_NEGATIVE:
        return -a;
    case DXI_OP_SIGN:
        return a == 0 ? DXI_POISON : a > 0 ? 1 : -1;
    case DXI_OP_DIVIDE:
        return b != 0 && a % b == 0 ? a / b : DXI_POISON;
    default:
        return dxi_apply64((dx_kind)code, &a, b) ? a : DXI_POISON;
    }
}

static int64_t execute(const dxi_instruction *step, const int64_t *const *shapes, const int64_t *slots)
{
    switch (step->code) {
    case DXI_OP_CONSTANT:
        return step->constant;
    case DXI_OP_LOAD:
        return shapes[step->a][step->b];
    case DXI_OP_REQUIRE:
    case DXI_OP_RESULT:
        return slots[step->a];
    case DX_SELECT:
        return slots[step->a] == DXI_POISON ? DXI_POISON : slots[slots[step->a] ? step->b : step->c];
    case DX_AND:
        return slots[slots[step->a] == 1 ? step->b : step->a];
    case DX_OR:
        return slots[slots[step->a] == 0 ? step->b : step->a];
    default:
        return calculate(step->code, slots[step->a], slots[step->b]);
    }
}

typedef struct outcome {
    dx_status status;
    const char *message;
    const dxi_instruction *check; /* That failed, if any. */
} outcome;

static outcome refusal(const dx_program *program, const dxi_instruction *check)
{
    return (outcome){check->code == DXI_OP_RESULT ? DX_ERR_DOMAIN : DX_ERR_SHAPE,
                     program->messages + check->c, check};
}

static outcome run(const dx_program *program, const int64_t *const *shapes, int64_t *slots)
{
    if (!program || (!slots && program->count > 0))
        return (outcome){DX_ERR_ARGUMENT, "an argument is NULL"};
    for (const dxi_instruction *step = program->code; step < program->code + program->count; step++) {
        if ((step->code == DXI_OP_LOAD || step->code == DXI_OP_FIT) && (!shapes || !shapes[step->a]))
            return (outcome){DX_ERR_ARGUMENT, "an input's shape is NULL"};
        if (step->code == DXI_OP_FIT) {
            if (shapes[step->a][step->b] != slots[step->target] || slots[step->target] == DXI_POISON)
                return refusal(program, step);
            continue;
        }
        if (step->code & DXI_WIDE) {
            dxi_execute_wide(step, slots);
            continue;
        }
        int64_t value = slots[step->target] = execute(step, shapes, slots);
        if ((step->code == DXI_OP_REQUIRE && value != 1) ||
            (step->code == DXI_OP_RESULT && value == DXI_POISON))
            return refusal(program, step);
    }
    return (outcome){DX_OK, ""};
}

dx_status dx_program_run(const dx_program *program, const int64_t *const *shapes, int64_t *slots,
                         const char **why)
{
    const outcome result = run(program, shapes, slots);
    if (result.status != DX_OK && why)
        *why = result.message;
    return result.status;
}

/* Appends to the caller's text as far as there is room. `length` counts all of it. */
typedef struct bounded_text {
    char *text;
    size_t size, length;
} bounded_text;

static void append(bounded_text *out, const char *part)
{
    if (out->length < out->size)
        (void)snprintf(out->text + out->length, out->size - out->length, "%s", part);
    out->length += strlen(part);
}

static void append_size(bounded_text *out, const char *name, int64_t value, bool has_value)
{
    char predicate[32] = " has no value";
    if (has_value)
        (void)snprintf(predicate, sizeof predicate, " is %" PRId64, value);
    append(out, name);
    append(out, predicate);
}

size_t dx_program_explain(const dx_program *program, const int64_t *const *shapes, int64_t *slots, char *text,
                          size_t size)
{
    const outcome result = run(program, shapes, slots);
    bounded_text out = {text, text ? size : 0};
    append(&out, result.message);
    const char *separator = ": ";
    for (size_t i = 0; result.check && i < program->citation_count; i++) {
        const dxi_citation *cited = &program->citations[i];
        if (program->code + cited->check != result.check)
            continue;
        append(&out, separator);
        separator = ", ";
        if (cited->name)
            append_size(&out, program->messages + cited->name, slots[cited->index],
                        slots[cited->index] != DXI_POISON);
        else
            append_size(&out, "it", shapes[cited->input][cited->index], true);
    }
    return out.length;
}

size_t dx_program_slot_count(const dx_program *program)
{
    return program ? program->slot_count : 0;
}

void dx_program_free(dx_program *program)
{
    if (program)
        program->allocator(program->payload, program, 0);
}

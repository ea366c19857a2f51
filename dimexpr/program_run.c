#include "dimexpr/operators.h"
#include "dimexpr/program_code.h"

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

static dx_status fail(dx_status status, const char *message, const char **why)
{
    if (why)
        *why = message;
    return status;
}

dx_status dx_program_run(const dx_program *program, const int64_t *const *shapes, int64_t *slots,
                         const char **why)
{
    if (!program || (!slots && program->count > 0))
        return fail(DX_ERR_ARGUMENT, "an argument is NULL", why);
    for (const dxi_instruction *step = program->code; step < program->code + program->count; step++) {
        if ((step->code == DXI_OP_LOAD || step->code == DXI_OP_FIT) && (!shapes || !shapes[step->a]))
            return fail(DX_ERR_ARGUMENT, "an input's shape is NULL", why);
        if (step->code == DXI_OP_FIT) {
            if (shapes[step->a][step->b] != slots[step->target] || slots[step->target] == DXI_POISON)
                return fail(DX_ERR_SHAPE, program->messages + step->c, why);
            continue;
        }
        if (step->code & DXI_WIDE) {
            dxi_execute_wide(step, slots);
            continue;
        }
        int64_t value = slots[step->target] = execute(step, shapes, slots);
        if (step->code == DXI_OP_REQUIRE && value != 1)
            return fail(DX_ERR_SHAPE, program->messages + step->c, why);
        if (step->code == DXI_OP_RESULT && value == DXI_POISON)
            return fail(DX_ERR_DOMAIN, program->messages + step->c, why);
    }
    return DX_OK;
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

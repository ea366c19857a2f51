/* Turns formulas into a shape program's instructions. Only under a guard. */
#ifndef DXI_PROGRAM_EMIT_H
#define DXI_PROGRAM_EMIT_H

#include "dimexpr/node.h"
#include "dimexpr/program_code.h"

typedef uint32_t dxi_slot_index;

typedef struct dxi_held_formula {
    const dx_expr *formula;
    dxi_slot_index slot;
} dxi_held_formula;

typedef struct dxi_emitter {
    dx_ctx *ctx;
    DXI_LIST(dxi_instruction) code;
    dxi_buffer messages;
    DXI_LIST(dxi_citation) citations;
    DXI_LIST(dxi_held_formula) held; /* Each whole value's formula, in the order of emission. */
    DXI_LIST(dxi_held_formula)
    unsolved;             /* The bound sizes, such as n // 2, that did not give their symbols. */
    dxi_map emitted;      /* Where each formula's value is, so that it is computed once. */
    dxi_map emitted_wide; /* The same for pairs of slots. */
    dxi_map bound;        /* What dxi_emitter_bind() was told. Wide code computes all else for itself. */
    dxi_slot_index slot_count;
    bool is_wide; /* While a formula that rounds is being emitted. */
} dxi_emitter;

/* The first `reserved` slots are left for results. */
dxi_emitter dxi_emitter_new(dx_ctx *ctx, size_t reserved);

/* Appends an instruction and returns the slot that it fills. */
dxi_slot_index dxi_emit(dxi_emitter *emitter, uint32_t code, dxi_slot_index a, dxi_slot_index b);

/* Returns the slot with the formula's value, which is poison unless it is whole. Raises
 * DX_ERR_ARGUMENT for a symbol that is not bound. */
dxi_slot_index dxi_emit_formula(dxi_emitter *emitter, const dx_expr *formula);

/* Appends an instruction that can fail, with its message. */
void dxi_emit_check(dxi_emitter *emitter, dxi_instruction check, const char *format, ...) DX_PRINTF(3, 4);

/* Each has the last check give actual sizes when it fails: that of an axis, or those that a formula is
 * computed from. */
void dxi_cite_input(dxi_emitter *emitter, uint32_t input, uint32_t axis);
void dxi_cite_sizes(dxi_emitter *emitter, const dx_expr *formula);

/* Says that a symbol, or any formula, has its value in that slot. */
void dxi_emitter_bind(dxi_emitter *emitter, const dx_expr *formula, dxi_slot_index slot);
bool dxi_emitter_knows(const dxi_emitter *emitter, const dx_expr *formula);

/* Returns the program, for the caller to free. */
dx_program *dxi_emitter_finish(const dxi_emitter *emitter);

#endif

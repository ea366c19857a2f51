/* The inside of a program's builder. Only under a guard. */
#ifndef DXI_PROGRAM_BUILD_H
#define DXI_PROGRAM_BUILD_H

#include "dimexpr/program_emit.h"

typedef struct dxi_input_size {
    const char *input_name;
    uint32_t input, axis;
    const dx_expr *formula;
} dxi_input_size;

typedef struct dxi_program_requirement {
    const dx_expr *condition;
    const char *origin;
} dxi_program_requirement;

struct dx_program_builder {
    dx_ctx *ctx;
    DXI_LIST(const char *) input_names;
    DXI_LIST(dxi_input_size) sizes; /* By input, then axis. */
    DXI_LIST(dxi_program_requirement) requirements;
    dxi_expr_list results;
    dxi_map result_slots;
};

/* Returns the program's instructions, in the scratch arena. */
dxi_emitter dxi_emit_program(const dx_program_builder *builder);

#endif

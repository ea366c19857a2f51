/* A guard is a line of Python on the arguments of the program, as in `L['x'].size()[1] % 4 == 0`. */
#ifndef DXI_TORCH_GUARD_CODE_H
#define DXI_TORCH_GUARD_CODE_H

#include "formats/torch/program.h"

typedef struct dxi_guard_reader {
    const dxi_torch_program *program;
    json_t *paths; /* From the spelling of an argument, as in L['past'][0], to its leaf. */
} dxi_guard_reader;

/* Free it with the next call. */
dxi_guard_reader dxi_new_guard_reader(const dxi_torch_program *program);
void dxi_free_guard_reader(dxi_guard_reader *reader);

/* Returns the condition on the inputs that are built. Returns NULL, with no failure, if it has none. Accepts
 * NULL. */
const dx_expr *dxi_read_guard(const dxi_guard_reader *reader, const char *code);

/* Returns `factor * size` as Python computes it, for sizes that a float holds exactly. */
const dx_expr *dxi_float_product(dx_ctx *ctx, double factor, const dx_expr *size);

#endif

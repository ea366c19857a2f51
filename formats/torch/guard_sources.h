/* A guard names an input by its Python path among the program's arguments, as in `L['past'][0].size()[1]`. */
#ifndef DXI_TORCH_GUARD_SOURCES_H
#define DXI_TORCH_GUARD_SOURCES_H

#include "formats/torch/program.h"

typedef struct dxi_guard_reader {
    const dxi_torch_program *program;
    json_t *paths; /* From the spelling of an argument, as in L['past'][0], to its leaf. */
} dxi_guard_reader;

/* Free it with the next call. */
dxi_guard_reader dxi_new_guard_reader(const dxi_torch_program *program);
void dxi_free_guard_reader(dxi_guard_reader *reader);

/* Reads from `L[` on, and moves past the path. Returns the size or the integer that it stands for, or NULL.
 */
const dx_expr *dxi_read_guard_source(const dxi_guard_reader *reader, const char **at);

#endif

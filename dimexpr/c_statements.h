/* A shape program's instructions as statements of C. Only under a guard. */
#ifndef DXI_C_STATEMENTS_H
#define DXI_C_STATEMENTS_H

#include "dimexpr/c_file.h"
#include "dimexpr/c_helpers.h"
#include "dimexpr/program_emit.h"

/* Returns the body of the file's function, but for its last `return`, and adds the helpers that it calls. */
const char *dxi_c_statements(const dxi_emitter *emitter, const dxi_c_file *file, dxi_helper_set *used);

#endif

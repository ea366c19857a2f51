/* Resolves the numbers by which a program's operators refer to values. A call that meets a malformed one
 * fails with DX_ERR_FORMAT. */
#ifndef DXI_PADDLE_WIRING_H
#define DXI_PADDLE_WIRING_H

#include "formats/paddle/values.h"

typedef struct dxi_paddle_wiring {
    dx_ctx *ctx;
    /* Results count up from 1 and the arguments of blocks down from -1, so this points into the middle. */
    struct dxi_paddle_definition **by_number;
    int64_t largest_number;
    dxi_paddle_block *block; /* The one that is being read. */
} dxi_paddle_wiring;

dxi_paddle_wiring dxi_start_paddle_wiring(dx_ctx *ctx, size_t file_size);

/* Returns a variable of the block that is being read, or NULL on failure. */
dxi_paddle_tensor *dxi_new_paddle_tensor(dxi_paddle_wiring *wiring, const char *name,
                                         const dx_type *recorded);

/* Gives the number of `value`, which is under `key`, to those tensors. */
void dxi_number_paddle_tensors(dxi_paddle_wiring *wiring, const json_t *value, const char *key,
                               dxi_paddle_tensors tensors);

/* Makes the tensors of each value in a list, and names them `stem.NUMBER`. */
dxi_paddle_ports dxi_define_paddle_values(dxi_paddle_wiring *wiring, const json_t *values, const char *key,
                                          const char *stem);

/* Finds the tensors of each operand in a list. */
dxi_paddle_ports dxi_use_paddle_values(dxi_paddle_wiring *wiring, const json_t *operands, const char *user);

/* Appends to a list that has only ever grown by this call. */
void dxi_push_paddle_tensor(dx_ctx *ctx, dxi_paddle_tensors *list, dxi_paddle_tensor *tensor);

#endif

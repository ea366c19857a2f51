/* The types and attributes of Paddle's JSON. A call that meets a malformed one fails with DX_ERR_FORMAT. */
#ifndef DXI_PADDLE_VALUES_H
#define DXI_PADDLE_VALUES_H

#include "formats/lowering/json.h"
#include "formats/paddle/program.h"

/* Fails, with a message that goes on from "the Paddle program is damaged: ". */
#define DXI_PADDLE_DAMAGED(ctx, ...) \
    dx_ctx_fail(ctx, DX_ERR_FORMAT, "the Paddle program is damaged: " __VA_ARGS__)

/* Returns the text under an object's key, or "". */
const char *dxi_paddle_text(const json_t *object, const char *key);

/* Returns the types in a vector, or NULL for any other type. */
const json_t *dxi_paddle_vector_items(const json_t *type);

/* A size that is negative is unknown, and so is a type that is neither a tensor nor an array of them. */
const dx_type *dxi_read_paddle_type(dx_ctx *ctx, const json_t *type);

/* Gives the operator its attributes and its module. Those that no rule could read are left out, and so are
 * empty lists. A dtype becomes a dx_dtype, and a bool an integer. */
void dxi_read_paddle_attributes(dx_ctx *ctx, const json_t *attributes, dxi_paddle_op *op);

/* Returns an attribute that is a string, or NULL. */
const char *dxi_paddle_string_attribute(const dxi_paddle_op *op, const char *name);
/* Returns an attribute that is an integer, or -1. */
int64_t dxi_paddle_int_attribute(const dxi_paddle_op *op, const char *name);

#endif

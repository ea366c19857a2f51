/* Types as ONNX declares them. Each call takes the message that the file has in that place, or none, and
 * keeps those of its fields that the type says nothing about, save a shape. Results lie in the arena. */
#ifndef DXI_ONNX_ENCODE_TYPE_H
#define DXI_ONNX_ENCODE_TYPE_H

#include "formats/onnx/encode.h"

typedef struct dxi_type_encoder {
    dxi_arena *arena;
    /* Returns the message for a dim, which is NULL if it is unknown: `old`, or one from dxi_encode_dim(). */
    dxi_span (*encode_dim)(const struct dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old);
    const void *state; /* For that call. */
} dxi_type_encoder;

/* Returns a Dimension with a number, a name or a formula, or with none of them for NULL. */
dxi_span dxi_encode_dim(dxi_arena *arena, const dx_expr *dim, dxi_span old);

/* ONNX has no way to write a type whose dtype is unknown. */
bool dxi_can_encode_type(const dx_type *type);

/* Returns a TypeProto, for a type that can be encoded. */
dxi_span dxi_encode_type(const dxi_type_encoder *e, const dx_type *type, dxi_span old);

/* Returns a ValueInfoProto, for such a type. */
dxi_span dxi_encode_value_info(const dxi_type_encoder *encoder, const char *name, const dx_type *type,
                               dxi_span old);

#endif

/* A model to be written, as a list of pieces: spans of the mapped file, and small parts that were encoded.
 * Protobuf puts a message's length before it, so nothing can be sent until all is laid out. Weights are not
 * touched until then, and pass through memory a few pages at a time. After a failure, calls do nothing. */
#ifndef DXI_ONNX_LAYOUT_H
#define DXI_ONNX_LAYOUT_H

#include "formats/onnx/encode.h"
#include "formats/onnx/model.h"

/* Starts as {.model = model, .arena = arena}. The arena must not be rewound until the layout is sent. */
typedef struct dxi_layout {
    dxi_onnx_model *model;
    dxi_arena *arena;
    DXI_LIST(dxi_span) pieces;
    size_t size;         /* Of all pieces. */
    uint8_t *free, *end; /* Room for encoded parts. */
} dxi_layout;

/* These copy what lies outside the model's file, so it need not last. */
void dxi_lay_bytes(dxi_layout *layout, dxi_span bytes);
void dxi_lay_field(dxi_layout *layout, uint32_t number, dxi_span payload);
/* The payload is the parts in a row. */
void dxi_lay_joined_field(dxi_layout *layout, uint32_t number, const dxi_span *parts, size_t count);
void dxi_lay_text(dxi_layout *layout, uint32_t number, const char *text);

/* Adds the fields of `old` whose numbers are not in the mask `replaced`. */
void dxi_lay_other_fields(dxi_layout *layout, dxi_span old, uint32_t replaced);

/* A field whose payload is all that is laid out until it is closed. Such fields nest. */
typedef struct dxi_open_field {
    uint32_t number;
    size_t piece, start;
} dxi_open_field;

dxi_open_field dxi_begin_field(dxi_layout *layout, uint32_t number);
void dxi_end_field(dxi_layout *layout, dxi_open_field field);

/* Fails with DX_ERR_FORMAT, and sends nothing, if the file was within protobuf's limit and this is not. */
void dxi_send_layout(const dxi_layout *layout, dx_model_sink *sink, void *payload);

#endif

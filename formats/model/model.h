/* What all formats share: getting at a file, replacing inputs, and saving. */
#ifndef DXI_MODEL_MODEL_H
#define DXI_MODEL_MODEL_H

#include "dimexpr/context_internal.h"
#include "dimexpr/symbols.h"

#include <dimexpr/model.h>

/* Part of a file. `bytes` is NULL when there is no such part. */
typedef struct dxi_span {
    const uint8_t *bytes;
    size_t size;
} dxi_span;

struct dx_model {
    dxi_owned owned;
    dx_ctx *ctx;
    const dx_format *format;
    void *state;
    const char *path; /* NULL if it was read from memory. */
    bool reads_external;
    /* By the index of the input, as they were given. NULL, or past the end, where there is none. */
    DXI_LIST(const dx_type *) replacements;
};

/* Returns the file's bytes, which the context unmaps. There are none if it is empty, and on failure. */
dxi_span dxi_map_file(dx_ctx *ctx, const char *path);

/* Reads the bytes in that format. `path` is NULL unless they are mapped. Returns NULL on failure. */
dx_model *dxi_new_model(dx_ctx *ctx, const dx_format *format, dxi_span file, const char *path);

/* A dx_element_reader on a model whose format has `elements`. Weights that are absent are no failure. */
const void *dxi_elements_in_model(void *payload, const dx_value *constant);

/* Fails with DX_ERR_ARGUMENT, since its format is only read. */
dx_status dxi_fail_unwritable(const dx_model *model);

/* Fails with "cannot DOING the file", and the reason for an errno. */
void dxi_fail_io(dx_ctx *ctx, const char *doing, int error);

/* Returns `text` in quotes, escaped and cut to a length that suits a message; never NULL. */
const char *dxi_quoted(dx_ctx *ctx, const char *text);

/* A dxi_name_claim on a set of symbols. */
bool dxi_claim_symbol(void *taken, const char *name);

/* Adds to a set the symbols in the sizes of a tensor, or of those in a container. */
void dxi_collect_symbols_of_type(dx_ctx *ctx, const dx_type *type, dxi_map *taken);

/* Sets again each replaced input that has unknown dims, with names that no size of any input has. */
void dxi_name_replaced_sizes(const dx_model *model);

#endif

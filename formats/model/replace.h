/* Writing a file whole or not at all. */
#ifndef DXI_MODEL_REPLACE_H
#define DXI_MODEL_REPLACE_H

#include "formats/model/model.h"

/* Sends a file's bytes to the sink, or fails the context. */
typedef void dxi_contents(void *state, dx_model_sink *sink, void *payload);

/* Writes a temporary file and renames it to `path`, or to where that leads if it is a symbolic link. A
 * read-only file is refused. After a failure the file is as it was. */
void dxi_replace_file(dx_ctx *ctx, const char *path, dxi_contents *contents, void *state);

/* Returns the path of `name` in the folder that holds `path`. The context owns it; never NULL. */
const char *dxi_beside(dx_ctx *ctx, const char *path, const char *name);

#endif

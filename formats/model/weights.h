/* Taking the files of a model's external weights along to another folder. A path from inside a model is not
 * to be trusted: it is followed only as far as it stays in the model's folder, and no file is ever replaced.
 */
#ifndef DXI_MODEL_WEIGHTS_H
#define DXI_MODEL_WEIGHTS_H

#include "formats/model/model.h"

/* Returns why a file that the model names may not be opened, or NULL if it may. */
const char *dxi_why_unreachable(const dx_model *model, const char *name);

/* Starts as {.model = model, .path = path}. The context owns what it gathers. */
typedef struct dxi_weights {
    const dx_model *model;
    const char *path;              /* Of the new model. */
    const char *warning;           /* Of the first file that cannot be copied, or NULL. */
    DXI_LIST(const char *) wanted; /* As the model spells them. */
    DXI_LIST(const char *) made;   /* The paths of the new files and folders, oldest first. */
} dxi_weights;

/* Notes that the new model refers to a file. Fails with DX_ERR_IO if a different one is in its place. */
void dxi_want_weights(dxi_weights *weights, const char *name);

/* Copies the files that are wanted and not yet there. */
void dxi_copy_weights(dxi_weights *weights);

/* Removes what was made, after a failure. */
void dxi_remove_weights(const dxi_weights *weights);

#endif

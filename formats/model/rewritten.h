/* dx_model_write_rewrite() and dx_model_save_rewrite(), for the graph itself. */
#ifndef DXI_MODEL_REWRITTEN_H
#define DXI_MODEL_REWRITTEN_H

#include "formats/model/model.h"

dx_status dxi_write_rewritten(dx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload);
dx_status dxi_save_rewritten(dx_model *model, dx_graph *graph, const char *path, const char **warning);

#endif

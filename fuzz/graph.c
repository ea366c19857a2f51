/* Symbolic inference against inference at given sizes, on graphs built from the bytes. To fuzz a rule of
 * your own, register it below and pass its recipes. */
#include "fuzz/verdict.h"
#include "tests/support/graph_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dx_ctx *ctx = dx_ctx_new();
    choices source = choices_from_bytes(data, size);
    abort_if_wrong(check_random_graph(ctx, &source, (recipes){0}, &(graph_tally){0}));
    dx_ctx_free(ctx);
    return 0;
}

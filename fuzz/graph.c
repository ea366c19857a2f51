/* Symbolic inference against inference at given sizes, on graphs built from the bytes. To fuzz a rule of
 * your own, register it below and pass its recipes. */
#include "tests/support/graph_oracle.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    dx_ctx *ctx = dx_ctx_new();
    choices source = choices_from_bytes(bytes, size);
    const char *fault = check_random_graph(ctx, &source, (recipes){0}, &(graph_tally){0});
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
    dx_ctx_free(ctx);
    return 0;
}

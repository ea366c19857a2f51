/* What every target shares: libFuzzer's entry point, and the way to tell it of a finding. */
#ifndef FUZZ_VERDICT_H
#define FUZZ_VERDICT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes what an oracle found wrong, or NULL. */
static inline void abort_if_wrong(const char *wrong)
{
    if (wrong) {
        fprintf(stderr, "%s\n", wrong);
        abort();
    }
}

#endif

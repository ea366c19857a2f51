/* Verdicts, contradictions, bounds and formulas simplified under facts agree with enumeration. */
#include "fuzz/verdict.h"
#include "tests/support/claim_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices from = choices_from_bytes(data, size);
    claim_tally tally = {0};
    abort_if_wrong(check_random_claims(&from, &tally));
    from = choices_from_bytes(data, size);
    abort_if_wrong(check_random_indices(&from, &tally));
    return 0;
}

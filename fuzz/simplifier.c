/* Simplifying and substituting keep a formula's exact value, and simplifying twice changes nothing. */
#include "fuzz/verdict.h"
#include "tests/support/formula_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices from = choices_from_bytes(data, size);
    abort_if_wrong(check_random_formula(&from));
    return 0;
}

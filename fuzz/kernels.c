/* The CPU kernels against a plain reference, on operators, dtypes, shapes, strides and axes that are drawn
 * from the bytes. */
#include "fuzz/verdict.h"
#include "tests/support/kernels/cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices from = choices_from_bytes(data, size);
    const dx_isa isa = (dx_isa)choose_between(&from, DX_ISA_PORTABLE, DX_ISA_AVX512);
    /* Large cases are slow, so three choices must agree on the largest, which is split into parts. */
    int64_t budget = 600;
    for (int i = 0; i < 3 && one_in(&from, 64); i++)
        budget *= 8;
    const kernel_case c = draw_kernel_case(&from, budget);
    const bool passed = case_passes_on_cpu(&c, dx_isa_available(isa) ? isa : DX_ISA_BEST, 1);
    abort_if_wrong(passed ? NULL : "a kernel and the reference disagree");
    return 0;
}

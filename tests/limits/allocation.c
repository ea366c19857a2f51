#include "tests/support/scenarios.h"

#include <criterion/criterion.h>

/* Every arena allocation counts here, so a whole sweep is too slow under a sanitizer. */
#if defined(SANITIZED) || defined(EMULATED)
#define MOST_TURNS 200
#else
#define MOST_TURNS SIZE_MAX
#endif

static void expect_clean_failures(scenario *run)
{
    const char *wrong = check_allocation_failures(run, MOST_TURNS);
    cr_expect_null(wrong, "%s", wrong);
}

Test(allocation, formulas)
{
    expect_clean_failures(formula_scenario);
}

Test(allocation, prover)
{
    expect_clean_failures(prover_scenario);
}

Test(allocation, compiler)
{
    expect_clean_failures(compiler_scenario);
}

Test(allocation, onnx)
{
    expect_clean_failures(onnx_scenario);
}

Test(allocation, writing)
{
    expect_clean_failures(writing_scenario);
}

Test(allocation, unfreezing)
{
    expect_clean_failures(unfreezing_scenario);
}

Test(allocation, bound_sizes)
{
    expect_clean_failures(bound_sizes_scenario);
}

Test(allocation, control_flow)
{
    expect_clean_failures(control_flow_scenario);
}

Test(allocation, advice)
{
    /* It infers several times, so a whole sweep would take a minute. */
    const char *wrong = check_allocation_failures(advice_scenario, MOST_TURNS < 1000 ? MOST_TURNS : 1000);
    cr_expect_null(wrong, "%s", wrong);
}

Test(allocation, cost)
{
    const char *wrong = check_allocation_failures(cost_scenario, MOST_TURNS < 2000 ? MOST_TURNS : 2000);
    cr_expect_null(wrong, "%s", wrong);
}

Test(allocation, sizes)
{
    const char *wrong = check_allocation_failures(sizes_scenario, MOST_TURNS < 1000 ? MOST_TURNS : 1000);
    cr_expect_null(wrong, "%s", wrong);
}

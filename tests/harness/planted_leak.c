#include <criterion/criterion.h>
#include <dimexpr/context.h>

/* Its assertions pass, so only the leak can fail the run. */
Test(harness, leaks_contexts)
{
    for (int i = 0; i < 8; i++)
        cr_expect_not_null(dx_ctx_new());
}

#include "tests/support/graph_oracle.h"

#include <criterion/criterion.h>
#include <dimexpr/rule.h>

Test(random_graphs, formulas_agree_with_sizes)
{
    graph_tally tally = {0};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        dx_ctx *ctx = dx_ctx_new();
        choices source = choices_from_seed(seed);
        const char *fault = check_random_graph(ctx, &source, (recipes){0}, &tally);
        cr_expect_null(fault, "seed %d: %s", (int)seed, fault);
        dx_ctx_free(ctx);
    }
    cr_expect_gt(tally.runs, 3000);
    cr_expect_gt(tally.refusals, 1000);
    cr_expect_gt(tally.formulas, 20000);
}

typedef enum mistake { NO_MISTAKE, WRONG_SIZE, MISSING_REQUIREMENT, NEEDLESS_REQUIREMENT } mistake;

/* Halves a vector of even length. Each mistake is in the path for symbolic sizes. */
static void infer_halve(dx_ctx *ctx, dx_site *site)
{
    dx_shape x = dx_input_of_rank(site, 0, 1);
    const dx_expr *size = x.dims[0], *two = dx_integer(ctx, 2);
    const mistake made = dx_expr_kind(size) == DX_INTEGER ? NO_MISTAKE : *(mistake *)dx_site_payload(site);
    if (made != MISSING_REQUIREMENT)
        dx_require(site, dx_divides(ctx, two, size), "the length is odd");
    if (made == NEEDLESS_REQUIREMENT)
        dx_require(site, dx_ge(ctx, size, two), "the vector is empty");
    x.dims[0] = dx_floordiv(ctx, size, two);
    if (made == WRONG_SIZE)
        x.dims[0] = dx_max(ctx, x.dims[0], dx_integer(ctx, 1));
    dx_set_output(site, 0, &x);
}

static bool finds_fault(mistake made)
{
    static const recipe halve[] = {{"my.Halve", "@float32/1"}};
    bool found = false;
    for (uint64_t seed = 0; seed < 100 && !found; seed++) {
        dx_ctx *ctx = dx_ctx_new();
        dx_register_rule(ctx, "my.Halve", "T -> T", infer_halve, &made);
        choices source = choices_from_seed(seed);
        found = check_random_graph(ctx, &source, (recipes){halve, DX_COUNT(halve)}, &(graph_tally){0});
        dx_ctx_free(ctx);
    }
    return found;
}

Test(random_graphs, finds_planted_mistakes)
{
    cr_expect_not(finds_fault(NO_MISTAKE));
    cr_expect(finds_fault(WRONG_SIZE));
    cr_expect(finds_fault(MISSING_REQUIREMENT));
    cr_expect(finds_fault(NEEDLESS_REQUIREMENT));
}

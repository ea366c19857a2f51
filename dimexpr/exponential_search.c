#include "dimexpr/exponential_search.h"

static int64_t bisect(dxi_integer_test *test, void *state, int64_t passing, int64_t failing)
{
    while (failing - passing > 1) {
        const int64_t middle = passing + (failing - passing) / 2;
        if (test(state, middle))
            passing = middle;
        else
            failing = middle;
    }
    return passing;
}

int64_t dxi_last_passing(dxi_integer_test *test, void *state, int64_t start, int64_t end)
{
    int64_t passing = start;
    for (int64_t distance = 1; passing < end; distance *= 2) {
        const int64_t probe = distance < end - start ? start + distance : end;
        if (!test(state, probe))
            return bisect(test, state, passing, probe);
        passing = probe;
    }
    return end;
}

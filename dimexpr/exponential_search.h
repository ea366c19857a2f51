/* Exponential search, also called galloping: double the step until a test fails, then bisect. It takes
 * O(log n) tests for an answer n places from the start, however far the end is. */
#ifndef DXI_EXPONENTIAL_SEARCH_H
#define DXI_EXPONENTIAL_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

typedef bool dxi_integer_test(void *state, int64_t value);

/* Returns the last value up to `end` that passes a test which holds at `start` and, once it has failed,
 * fails for good. */
int64_t dxi_last_passing(dxi_integer_test *test, void *state, int64_t start, int64_t end);

#endif

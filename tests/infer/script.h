/* Expectations on scripts, for the tests of the core. */
#ifndef TESTS_INFER_SCRIPT_H
#define TESTS_INFER_SCRIPT_H

#include "tests/fixture.h"
#include "tests/support/graph_script.h"

#define EXPECT_TEXT(got, want)                                                      \
    do {                                                                            \
        const char *got_ = (got);                                                   \
        cr_expect_str_eq(got_ ? got_ : "NULL", want, "got %s, not %s", got_, want); \
    } while (0)

/* Each script has a new context, so its fresh symbols count from 0. */
#define EXPECT_SCRIPT(want, ...)                          \
    do {                                                  \
        dx_ctx *own_ = dx_ctx_new();                      \
        EXPECT_TEXT(RUN_SCRIPT(own_, __VA_ARGS__), want); \
        dx_ctx_free(own_);                                \
    } while (0)

#endif

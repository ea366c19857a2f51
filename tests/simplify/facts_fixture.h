/* Facts from text, for the tests of facts and of the prover. */
#ifndef TESTS_SIMPLIFY_FACTS_FIXTURE_H
#define TESTS_SIMPLIFY_FACTS_FIXTURE_H

#include "tests/fixture.h"

#include <dimexpr/facts.h>

#include <stdio.h>

/* Assumes conditions that are separated by semicolons, and expects each to be accepted. */
static inline void assume_all(dx_facts *facts, const char *conditions)
{
    char text[512], *rest = text;
    snprintf(text, sizeof text, "%s", conditions);
    while (rest && *rest) {
        const char *condition = strsep(&rest, ";");
        cr_expect_eq(dx_facts_assume(facts, parsed(condition)), DX_OK, "%s of %s", condition, conditions);
    }
}

static inline dx_facts *given(const char *conditions)
{
    dx_facts *facts = dx_facts_new(ctx);
    assume_all(facts, conditions);
    return facts;
}

#endif

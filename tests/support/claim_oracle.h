/* Checks everything that a set of facts answers against enumeration. */
#ifndef TESTS_CLAIM_ORACLE_H
#define TESTS_CLAIM_ORACLE_H

#include "tests/support/choices.h"

#include <dimexpr/facts.h>

typedef struct claim_tally {
    size_t claims, verdicts[DX_REFUTED + 1], contradictions;
} claim_tally;

/* Makes some facts and a few claims under them. Returns what is wrong, or NULL; the text is valid
 * until the next check. */
const char *check_random_claims(choices *from, claim_tally *tally);

/* The same, of an index with symbolic bases under the bounds of its loops. */
const char *check_random_indices(choices *from, claim_tally *tally);

#endif

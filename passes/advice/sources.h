/* The values that a value's type may come from: the operands of its node, and the results of that node's
 * bodies. */
#ifndef DXI_ADVICE_SOURCES_H
#define DXI_ADVICE_SOURCES_H

#include "infer/graph/graph_internal.h"

typedef bool dxi_source_test(void *state, const dx_value *source);

/* Returns the first source that passes the test. Each was added before the value, so a walk ends. */
const dx_value *dxi_find_source(const dx_value *value, dxi_source_test *test, void *state);

/* Returns the first source that has no known rank, or NULL. */
const dx_value *dxi_source_without_rank(const dx_value *value);

#endif

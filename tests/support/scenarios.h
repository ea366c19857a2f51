/* Whole jobs, from text to text, for tests that run them under hard conditions. */
#ifndef TESTS_SCENARIOS_H
#define TESTS_SCENARIOS_H

#include <dimexpr/context.h>

enum { ANSWER_SIZE = 4096 };

typedef struct answer {
    char text[ANSWER_SIZE];
} answer;

/* Leaves all that it makes to the context. The answer is whole unless the context fails. */
typedef void scenario(dx_ctx *ctx, answer *out);

/* Adds a line. NULL is an empty one. */
void add_to_answer(answer *out, const char *line);

scenario formula_scenario, prover_scenario, compiler_scenario, onnx_scenario, bound_sizes_scenario,
    control_flow_scenario, writing_scenario, unfreezing_scenario, advice_scenario, cost_scenario,
    sizes_scenario;

/* Fails each allocation of the scenario in turn, once and then for good. Returns what is wrong, or NULL
 * if each run gave the right answer or DX_ERR_NOMEM, left a usable context, and leaked nothing. Past
 * about `most_turns` runs it takes evenly spaced ones. */
const char *check_allocation_failures(scenario *run, size_t most_turns);

#endif

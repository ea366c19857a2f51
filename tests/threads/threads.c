/* The threads preset runs these under ThreadSanitizer, where Criterion cannot map its workers' memory. */
#include "tests/support/scenarios.h"

#include <dimexpr/program.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, MOST_SLOTS = 32 };

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

#define REQUIRE(condition) require(condition, #condition)

static void on_threads(void *(*work)(void *), void *const *arguments)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, arguments[i]) == 0);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static void *run_scenarios(void *out)
{
    static scenario *const scenarios[] = {formula_scenario, prover_scenario, compiler_scenario, onnx_scenario,
                                          control_flow_scenario};
    for (size_t i = 0; i < DX_COUNT(scenarios); i++) {
        dx_ctx *ctx = dx_ctx_new();
        scenarios[i](ctx, out);
        dx_ctx_free(ctx);
    }
    return NULL;
}

static void separate_contexts_give_the_same_answers(void)
{
    static answer answers[THREADS], alone;
    on_threads(run_scenarios, (void *[]){answers, answers + 1, answers + 2, answers + 3});
    run_scenarios(&alone);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(strcmp(answers[i].text, alone.text) == 0);
}

typedef struct runner {
    const dx_program *program;
    int64_t total;
} runner;

static void *run_program(void *argument)
{
    runner *own = argument;
    for (int64_t size = 0; size < 1000; size++) {
        int64_t slots[MOST_SLOTS];
        if (dx_program_run(own->program, (const int64_t *[]){&size}, slots, NULL) == DX_OK)
            own->total += slots[0];
    }
    return NULL;
}

static void one_program_runs_on_many_threads(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_program_builder *builder = dx_program_builder_new(ctx);
    dx_program_add_input(builder, "x", (const dx_expr *[]){dx_parse(ctx, "2*n + 1")}, 1);
    REQUIRE(dx_program_add_result(builder, dx_parse(ctx, "n")) == 0);
    dx_program *program = dx_program_compile(builder);
    dx_ctx_free(ctx);
    REQUIRE(dx_program_slot_count(program) <= MOST_SLOTS);
    runner runners[THREADS] = {{program}, {program}, {program}, {program}};
    on_threads(run_program, (void *[]){runners, runners + 1, runners + 2, runners + 3});
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(runners[i].total == 499 * 500 / 2);
    dx_program_free(program);
}

int main(void)
{
    separate_contexts_give_the_same_answers();
    one_program_runs_on_many_threads();
    return EXIT_SUCCESS;
}

/* Times the prover for claims.py. Each line of standard input is a claim and then its assumptions,
 * separated by tabs. Each answer is the verdict and the microseconds from text to verdict in a new
 * context, so that nothing is cached. */
#include <dimexpr/facts.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static dx_verdict prove(char *line)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_facts *facts = dx_facts_new(ctx);
    const dx_expr *claim = dx_parse(ctx, strsep(&line, "\t"));
    bool is_consistent = true;
    while (line && is_consistent)
        is_consistent = dx_facts_assume(facts, dx_parse(ctx, strsep(&line, "\t"))) != DX_ERR_CONTRADICTION;
    dx_point counterexample;
    dx_verdict verdict = is_consistent ? dx_facts_prove(facts, claim, &counterexample) : DX_PROVED;
    dx_ctx_free(ctx);
    return verdict;
}

int main(void)
{
    static const char *const names[] = {
        [DX_UNKNOWN] = "unknown", [DX_PROVED] = "proved", [DX_REFUTED] = "refuted"};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        double start = microseconds();
        dx_verdict verdict = prove(line);
        printf("%s %.2f\n", names[verdict], microseconds() - start);
    }
    free(line);
    return EXIT_SUCCESS;
}

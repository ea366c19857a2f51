/* Memory plans for random buffers, against exact evaluation. */
#include "tests/fixture.h"
#include "tests/support/choices.h"

#include <dimexpr/memory.h>

TestSuite(memory, .init = open_ctx, .fini = close_ctx);

enum { MOST_BUFFERS = 24, STEPS = 12 };

static const char *const factors[] = {"1",
                                      "3",
                                      "4",
                                      "64",
                                      "1000",
                                      "a",
                                      "a",
                                      "b",
                                      "b",
                                      "a + b",
                                      "a - 2",
                                      "(b + 3) // 4",
                                      "b // 2",
                                      "min(a, b)",
                                      "a % 3",
                                      "b // a",
                                      "max(b - a, 0)",
                                      "a - 5 if a > 5 else 0",
                                      "b // (a - 4) if a > 4 else 0",
                                      "2**45",
                                      "0"};

static int64_t value_at(const dx_expr *formula, int64_t a, int64_t b)
{
    const dx_expr *symbols[] = {parsed("a"), parsed("b")},
                  *values[] = {dx_integer(ctx, a), dx_integer(ctx, b)};
    int64_t value = -1;
    cr_assert(dx_expr_int64(dx_evaluate(ctx, formula, symbols, values, 2), &value), "%s",
              dx_ctx_message(ctx));
    return value;
}

static dx_buffer random_buffer(choices *from)
{
    const dx_expr *parts[] = {parsed(CHOOSE_FROM(from, factors)),
                              parsed(factors[choose(from, DX_COUNT(factors) - 2)])};
    const size_t first = choose(from, STEPS);
    return (dx_buffer){dx_make(ctx, DX_MUL, parts, 2), first,
                       first + choose(from, one_in(from, 4) ? STEPS : 3)};
}

typedef struct plan {
    dx_buffer buffers[MOST_BUFFERS];
    const dx_expr *offsets[MOST_BUFFERS], *size;
    size_t count;
    int64_t alignment;
} plan;

static void expect_no_overlap(const plan *p, int64_t a, int64_t b)
{
    int64_t starts[MOST_BUFFERS], ends[MOST_BUFFERS];
    const int64_t size = value_at(p->size, a, b);
    bool is_sound = true;
    for (size_t i = 0; i < p->count; i++) {
        starts[i] = value_at(p->offsets[i], a, b);
        ends[i] = starts[i] + value_at(p->buffers[i].bytes, a, b);
        is_sound &= starts[i] >= 0 && starts[i] % p->alignment == 0 && ends[i] <= size;
        for (size_t k = 0; k < i; k++) {
            const bool are_held_together =
                p->buffers[i].first <= p->buffers[k].last && p->buffers[k].first <= p->buffers[i].last;
            is_sound &= !are_held_together || starts[i] == ends[i] || starts[k] == ends[k] ||
                        ends[i] <= starts[k] || ends[k] <= starts[i];
        }
    }
    cr_assert(is_sound, "at a=%lld, b=%lld, in %s", (long long)a, (long long)b, shown(p->size));
}

Test(memory, buffers_that_are_held_together_never_meet)
{
    dx_facts *facts = dx_facts_new(ctx);
    dx_facts_assume(facts, parsed("a >= 2 and b % 2 == 0"));
    for (uint64_t seed = 0; seed < 40; seed++) {
        choices from = choices_from_seed(seed);
        plan p = {.count = 1 + choose(&from, MOST_BUFFERS), .alignment = INT64_C(1) << choose(&from, 9)};
        for (size_t i = 0; i < p.count; i++)
            p.buffers[i] = random_buffer(&from);
        p.size = dx_place_buffers(facts, p.buffers, p.count, p.alignment, p.offsets);
        cr_assert_not_null(p.size, "seed %d: %s", (int)seed, dx_ctx_message(ctx));
        expect_no_overlap(&p, 2, 0);
        for (int64_t i = 0; i < 5; i++)
            expect_no_overlap(&p, choose_between(&from, 2, 9), 2 * choose_between(&from, 0, i * 40));
    }
}

Test(memory, a_chain_takes_two_places)
{
    dx_buffer chain[MOST_BUFFERS];
    const dx_expr *offsets[MOST_BUFFERS];
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        chain[i] = (dx_buffer){parsed("64*n"), i, i + 1};
    cr_expect_str_eq(shown(dx_place_buffers(dx_facts_new(ctx), chain, MOST_BUFFERS, 64, offsets)), "128*n");
    cr_expect_str_eq(shown(dx_place_buffers(dx_facts_new(ctx), NULL, 0, 64, NULL)), "0");
}

Test(memory, bad_arguments)
{
    dx_facts *facts = dx_facts_new(ctx);
    const dx_expr *offset = NULL;
    dx_place_buffers(facts, &(dx_buffer){parsed("n"), 0, 0}, 1, 24, &offset);
    expect_failure(DX_ERR_ARGUMENT, "a power of two");
    dx_place_buffers(facts, &(dx_buffer){parsed("n"), 2, 1}, 1, 8, &offset);
    expect_failure(DX_ERR_ARGUMENT, "from step 2 to step 1");
    dx_place_buffers(facts, &(dx_buffer){parsed("n > 1"), 0, 0}, 1, 8, &offset);
    expect_failure(DX_ERR_ARGUMENT, "cannot have n > 1 bytes");
    dx_place_buffers(facts, &(dx_buffer){NULL, 0, 0}, 1, 8, &offset);
    expect_failure(DX_ERR_ARGUMENT, "NULL");
}

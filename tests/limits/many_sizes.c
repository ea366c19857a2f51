/* Graphs with many sizes of their own, as unnamed dims give. Their cost is counted in steps. */
#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"
#include "tests/fixture.h"
#include "tests/support/choices.h"
#include "tests/support/graph_text.h"

#include <dimexpr/report.h>

TestSuite(many_sizes, .init = open_ctx, .fini = close_ctx);

#define TEXT_OF(...) dxi_format(&ctx->arena, __VA_ARGS__)

static dx_status build_convolutions(void *count, dx_graph *graph)
{
    const dx_value *kernel = add_input(graph, "kernel", "float32[1, 1, 3]");
    for (int i = 0; i < *(const int *)count; i++) {
        const dx_value *x = add_input(graph, TEXT_OF("x%d", i), TEXT_OF("float32[1, 1, n%d]", i));
        dx_graph_add_output(graph, ADD_NODE(graph, TEXT_OF("y%d", i), "Conv", "", x, kernel));
    }
    return dx_ctx_status(ctx);
}

/* Binds every size to 3, and every tenth to `tenth`. */
static size_t steps_to_bind(int count, int64_t tenth, dx_status want)
{
    close_ctx();
    open_ctx();
    dx_report *report = dx_report_new(ctx, build_convolutions, &count);
    for (int i = 0; i < count; i++)
        dx_report_bind(report, TEXT_OF("n%d", i), i % 10 == 9 ? tenth : 3);
    cr_assert_eq(dx_report_run(report), want, "%s", dx_ctx_message(ctx));
    cr_assert_not_null(dx_report_text(report, DX_REPORT_ALL));
    return ctx->past_steps;
}

Test(many_sizes, binding_them_all_takes_linear_work)
{
    cr_expect_lt(steps_to_bind(2400, 4, DX_OK), 5 * steps_to_bind(1200, 4, DX_OK) / 2);
    cr_expect_lt(steps_to_bind(2400, 2, DX_ERR_SHAPE), 5 * steps_to_bind(1200, 2, DX_ERR_SHAPE) / 2);
}

/* Graphs that are built both over symbols and at a point, which is the oracle. */

enum { MOST_SIZES = 1100 };

#if defined(SANITIZED) || defined(EMULATED)
enum { POINTS = 60 };
#else
enum { POINTS = 300 };
#endif

typedef struct maker {
    dx_graph *graph;
    const int64_t *point; /* NULL for symbols. */
    const dx_expr *symbols[MOST_SIZES];
    int64_t usual[MOST_SIZES]; /* A point at which the graph runs. */
    size_t count;
} maker;

typedef void recipe(maker *m, int layers);

static const char *new_size(maker *m, int64_t usual)
{
    const size_t index = m->count++;
    m->symbols[index] = dx_symbol(ctx, TEXT_OF("x%zu_0", index));
    m->usual[index] = usual;
    return m->point ? TEXT_OF("%lld", (long long)m->point[index]) : dx_expr_name(m->symbols[index]);
}

static const dx_value *new_matrix(maker *m)
{
    const char *rows = new_size(m, 2);
    return add_input(m->graph, "x", TEXT_OF("float32[%s, 1, 4]", rows));
}

#define NODE(op, attributes, ...) ADD_NODE(m->graph, op, op, attributes, __VA_ARGS__)

static void sum_of_inputs(maker *m, int layers)
{
    const dx_value *sum = new_matrix(m);
    for (int i = 1; i < layers; i++)
        sum = NODE("Add", "", sum, new_matrix(m));
}

static void mixed_chain(maker *m, int layers)
{
    const dx_value *y = new_matrix(m), *weights = add_input(m->graph, "w", "float32[4, 4]");
    for (int i = 1; i < layers; i++) {
        const dx_value *x = new_matrix(m);
        if (i % 4 == 0)
            y = NODE("Where", "", NODE("Less", "", y, x), x, y);
        else if (i % 4 == 1)
            y = NODE("Expand", "", y, NODE("Shape", "", x));
        else if (i % 4 == 2)
            y = NODE("MatMul", "", NODE("MatMul", "", y, NODE("Transpose", "perm=[0,2,1]", x)), x);
        else
            y = NODE("MatMul", "", NODE("Mul", "", x, y), weights);
        if (i % 7 == 0)
            NODE("Concat", "axis=1", y, new_matrix(m));
    }
}

static void concat_and_reshape(maker *m, int layers)
{
    const dx_value *joined = new_matrix(m), *reshaped = joined;
    for (int i = 1; i < layers; i++) {
        const dx_value *x = new_matrix(m);
        joined = NODE("Concat", "axis=0", joined, x);
        if (i % 3)
            reshaped = NODE("Reshape", "allowzero=1", reshaped, NODE("Shape", "", x));
    }
}

static const dx_value *new_cache(maker *m)
{
    const char *batch = new_size(m, 2), *past = new_size(m, 3);
    return add_input(m->graph, "cache", TEXT_OF("float32[%s, %s, 4]", batch, past));
}

/* Attention with rotary tables of 6 rows, and two caches for each layer. */
static void language_model(maker *m, int layers)
{
    const char *batch = new_size(m, 2), *seq = new_size(m, 2), *total = new_size(m, 5);
    const dx_value *x = add_input(m->graph, "x", TEXT_OF("float32[%s, %s, 4]", batch, seq));
    const dx_value *mask = add_input(m->graph, "mask", TEXT_OF("float32[%s, 1, %s]", batch, total));
    const dx_value *table = add_input(m->graph, "table", "float32[6, 4]");
    for (int i = 0; i < layers; i++) {
        const dx_value *past_keys = new_cache(m), *past_values = new_cache(m);
        const dx_value *start = NODE("Shape", "start=1; end=2", past_keys);
        const dx_value *end = NODE("Add", "", start, NODE("Shape", "start=1; end=2", x));
        const dx_value *rotated = NODE("Mul", "", x, NODE("Slice", "", table, start, end));
        const dx_value *keys =
            NODE("Transpose", "perm=[0,2,1]", NODE("Concat", "axis=1", past_keys, rotated));
        const dx_value *scores = NODE("Add", "", NODE("MatMul", "", rotated, keys), mask);
        const dx_value *read = NODE("MatMul", "", scores, NODE("Concat", "axis=1", past_values, x));
        x = NODE("Add", "", x, NODE("Reshape", "allowzero=1", read, NODE("Shape", "", x)));
        for (int k = 0; k < 20; k++) /* The rest of a layer. */
            x = NODE("Relu", "", x);
    }
}

/* As in T5, a mask whose batch differs changes the length, through a -1. */
static void masked_encoder(maker *m, int layers)
{
    const char *batch = new_size(m, 1), *seq = new_size(m, 1);
    const dx_value *x = add_input(m->graph, "x", TEXT_OF("float32[%s, %s, 4]", batch, seq)),
                   *mask = new_matrix(m);
    const dx_value *rest = dx_graph_add_constant(m->graph, "rest", type_from_text(ctx, "int64[2]=-1,4"));
    const dx_value *target = NODE("Concat", "axis=0", NODE("Shape", "end=1", x), rest);
    for (int i = 0; i < layers; i++)
        x = NODE("Add", "", x, NODE("Reshape", "", NODE("Mul", "", x, mask), target));
}

static recipe *const recipes[] = {sum_of_inputs, mixed_chain, concat_and_reshape, language_model,
                                  masked_encoder};

static void make(maker *m, recipe *build, int layers, const int64_t *point)
{
    *m = (maker){dx_graph_new(ctx), point};
    build(m, layers);
    cr_assert_eq(dx_graph_finish(m->graph), DX_OK, "%s", dx_ctx_message(ctx));
}

static size_t steps_to_know(recipe *build, int layers)
{
    close_ctx();
    open_ctx();
    maker m;
    make(&m, build, layers, NULL);
    const dx_diagnostic *first = dx_graph_diagnostic(m.graph, 0);
    cr_assert_null(first, "%d layers: %s", layers, first->message);
    for (size_t i = 0; i < dx_graph_value_count(m.graph); i++) {
        const dx_exprs dims = dx_type_dims(dx_value_type(dx_graph_value(m.graph, i)));
        cr_assert_not_null(dims.items);
        for (size_t axis = 0; axis < dims.count; axis++)
            cr_assert_not(dx_expr_has_fresh_symbol(dims.items[axis]));
    }
    return ctx->past_steps;
}

Test(many_sizes, layers_take_linear_work)
{
    const size_t few = steps_to_know(language_model, 32), many = steps_to_know(language_model, 128);
    cr_expect_lt(few, 4000000);
    cr_expect_lt(many, 4 * few);
    cr_expect_lt(steps_to_know(masked_encoder, 128), 2 * steps_to_know(masked_encoder, 32));
}

/* The size after n of these inputs names them all, so the formulas alone hold n*n/2 names. */
Test(many_sizes, a_chain_takes_work_in_proportion_to_its_formulas)
{
    enum { INPUTS = 256, STEPS_FOR_A_NAME = 150 };
    const size_t most = (size_t)STEPS_FOR_A_NAME * INPUTS * INPUTS / 2;
    cr_expect_lt(steps_to_know(sum_of_inputs, INPUTS), most);
    cr_expect_lt(steps_to_know(mixed_chain, INPUTS), most);
    cr_expect_lt(steps_to_know(concat_and_reshape, INPUTS), most);
}

/* Returns NULL where it is undefined. */
static const dx_expr *value_at(const maker *m, const dx_expr *formula, const int64_t *point)
{
    const dx_expr *values[MOST_SIZES];
    for (size_t i = 0; i < m->count; i++)
        values[i] = dx_integer(ctx, point[i]);
    const dx_expr *value = dx_evaluate(ctx, formula, m->symbols, values, m->count);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return value;
}

static bool meets_requirements(const maker *m, const int64_t *point)
{
    for (size_t i = 0; i < dx_graph_requirement_count(m->graph); i++)
        if (dx_expr_kind(value_at(m, dx_graph_requirement(m->graph, i)->condition, point)) != DX_TRUE)
            return false;
    return true;
}

/* Returns whether the graph runs at the point. */
static bool expect_agreement(const maker *general, recipe *build, int layers, const int64_t *point)
{
    maker fixed;
    make(&fixed, build, layers, point);
    const bool runs = dx_graph_diagnostic_count(fixed.graph) == 0;
    cr_assert_eq(meets_requirements(general, point), runs, "%s", requirements_text(general->graph));
    for (size_t i = 0; runs && i < dx_graph_value_count(fixed.graph); i++) {
        const dx_exprs got = dx_type_dims(dx_value_type(dx_graph_value(general->graph, i)));
        const dx_exprs want = dx_type_dims(dx_value_type(dx_graph_value(fixed.graph, i)));
        cr_assert_eq(got.count, want.count);
        for (size_t axis = 0; axis < got.count; axis++)
            if (value_at(general, got.items[axis], point) != want.items[axis])
                cr_assert_fail("%s is wrong", shown(got.items[axis]));
    }
    dx_graph_free(fixed.graph);
    return runs;
}

/* A random walk over the points that run, which also meets those just outside. */
static void walk(recipe *build, int layers)
{
    maker general;
    make(&general, build, layers, NULL);
    size_t ran = 0;
    choices source = choices_from_seed(1);
    for (size_t i = 0; i < POINTS; i++) {
        int64_t point[MOST_SIZES];
        memcpy(point, general.usual, sizeof point);
        const size_t changed = choose(&source, general.count);
        const int64_t old = point[changed], value = choose_between(&source, 0, 6);
        const bool equals_change_too = one_in(&source, 4);
        for (size_t k = 0; k < general.count; k++)
            if (k == changed || (equals_change_too && point[k] == old))
                point[k] = value;
        if (expect_agreement(&general, build, layers, point)) {
            memcpy(general.usual, point, sizeof point);
            ran++;
        }
    }
    cr_expect(ran > POINTS / 30 && ran < POINTS - POINTS / 30, "%zu ran", ran);
}

Test(many_sizes, shapes_and_requirements_agree_with_constant_sizes)
{
    for (size_t i = 0; i < DX_COUNT(recipes); i++) {
        walk(recipes[i], 6);
        walk(recipes[i], 24);
    }
}

Test(many_sizes, running_out_of_memory_is_clean)
{
    bool finished = false;
    for (size_t allowed = 0; !finished; allowed += 4096 + allowed / 2) {
        close_ctx();
        open_ctx();
        maker m = {dx_graph_new(ctx)};
        sum_of_inputs(&m, 12);
        language_model(&m, 10);
        dx_ctx_set_limit(ctx, DX_LIMIT_MEMORY, ctx->bytes_held + allowed);
        finished = dx_graph_finish(m.graph) == DX_OK;
        if (!finished)
            expect_failure(DX_ERR_LIMIT, "memory");
    }
}

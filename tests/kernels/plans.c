/* Plans of whole graphs: making them, running them at several sizes, and all that is refused. */
#include "tests/support/graph_text.h"
#include "tests/support/kernels/cases.h"
#include "tests/support/scenarios.h"

#include <criterion/criterion.h>
#include <dimexpr/rule.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const DLDataType float32 = {kDLFloat, 32, 1};

/* Outputs: each row's sample variance spread over the row, and the greatest of those. */
static dx_plan *plan_spread(dx_ctx *ctx)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[rows, 2*half]");
    const dx_value *variance = ADD_NODE(graph, "variance", "var", "axes=[-1]; keepdim=1; unbiased=1", x);
    const dx_value *spread = ADD_NODE(graph, "spread", "broadcast_to", "shape=[rows, 2*half]", variance);
    ADD_NODE(graph, "unused", "Relu", NULL, x);
    dx_graph_add_output(graph, spread);
    dx_graph_add_output(graph, ADD_NODE(graph, "greatest", "max", NULL, spread));
    return dx_plan_new(graph);
}

static dx_plan *new_spread_plan(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_plan *plan = plan_spread(ctx);
    cr_assert_not_null(plan, "%s", dx_ctx_message(ctx));
    dx_ctx_free(ctx);
    return plan;
}

/* All that one run takes. */
typedef struct call {
    _Alignas(16) char workspace[1024];
    float x[256], spread[256], greatest;
    int64_t shape[2], output_shape[2], strides[2];
    DLTensor input, outputs[2];
    size_t output_count;
    dx_run_options options;
} call;

/* Row r alternates between 0 and 2*(r + 1). */
static void prepare(call *c, int64_t rows, int64_t columns)
{
    *c = (call){
        .shape = {rows, columns},
        .output_shape = {rows, columns},
        .input = {c->x, {kDLCPU}, 2, float32, c->shape},
        .outputs = {{c->spread, {kDLCPU}, 2, float32, c->output_shape}, {&c->greatest, {kDLCPU}, 0, float32}},
        .output_count = 2,
        .options = {sizeof c->options, c->workspace, sizeof c->workspace}};
    for (int64_t i = 0; i < rows * columns; i++)
        c->x[i] = (float)(i % 2 * 2 * (i / columns + 1)); // NOLINT(bugprone-integer-division)
}

static dx_status perform(const dx_plan *plan, const call *c, const char **why)
{
    return dx_plan_run(plan, &c->input, 1, c->outputs, c->output_count, &c->options, why);
}

static bool runs_right(const dx_plan *plan, int64_t rows, int64_t columns)
{
    call c;
    prepare(&c, rows, columns);
    bool right = perform(plan, &c, NULL) == DX_OK && c.greatest == c.spread[rows * columns - 1];
    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t deviation = i / columns + 1;
        right &= c.spread[i] == (float)((double)(deviation * deviation * columns) / (double)(columns - 1));
    }
    return right;
}

static void *run_many_sizes(void *plan)
{
    bool right = true;
    for (int i = 0; i < 2000; i++)
        right &= runs_right(plan, 1 + i % 13, 2 + (int64_t)2 * (i % 9));
    return right ? plan : NULL;
}

Test(plans, one_plan_serves_many_sizes_and_threads)
{
    dx_plan *plan = new_spread_plan();
    pthread_t threads[3];
    for (size_t i = 0; i < DX_COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_many_sizes, plan), 0);
    for (size_t i = 0; i < DX_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_expect_not_null(result);
    }
    dx_plan_free(plan);
}

Test(plans, var_mean_with_one_output_is_the_variance)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_add_output(graph, ADD_NODE(graph, "y", "var_mean", NULL, add_input(graph, "x", "float32[n]")));
    dx_plan *plan = dx_plan_new(graph);
    float x[] = {1, 5}, y = 0;
    cr_expect(run_on_cpu(plan, &(DLTensor){x, {kDLCPU}, 1, float32, (int64_t[]){2}},
                         &(DLTensor){&y, {kDLCPU}, 0, float32}, DX_ISA_BEST, 1));
    cr_expect_eq(y, 4);
    dx_plan_free(plan);
    dx_ctx_free(ctx);
}

#ifndef SANITIZED
static void *run_deepest_loops(void *passed)
{
    /* Strided elements are gathered, and then selected in a buffer of their own. */
    const kernel_case c = {"max", DX_INT16, 2, {40, 300}, 1, {0}, .strided = true, .strides = {600, 2}};
    *(bool *)passed = case_passes_on_cpu(&c, DX_ISA_BEST, 1);
    return NULL;
}

/* That is all that musl gives a thread. */
Test(plans, a_run_fits_in_128_kb_of_stack)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    cr_assert_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    pthread_t thread;
    bool passed = false;
    cr_assert_eq(pthread_create(&thread, &attributes, run_deepest_loops, &passed), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    cr_expect(passed);
}
#endif

Test(plans, a_chain_reuses_its_workspace)
{
    enum { LINKS = 20, ROWS = 32 };
    static const char *const types[] = {"float32[rows, 2]",
                                        "[rows, 2]"}; /* The run settles the second's dtype. */
    for (size_t i = 0; i < DX_COUNT(types); i++) {
        dx_ctx *ctx = dx_ctx_new();
        dx_graph *graph = dx_graph_new(ctx);
        const dx_value *value = add_input(graph, "x", types[i]);
        for (int link = 0; link < LINKS; link++)
            value = ADD_NODE(graph, "link", "broadcast_to", "shape=[rows, 2]", value);
        dx_graph_add_output(graph, value);
        dx_plan *plan = dx_plan_new(graph);
        cr_assert_not_null(plan, "%s", dx_ctx_message(ctx));
        dx_ctx_free(ctx);

        call c;
        size_t workspace = 0;
        prepare(&c, ROWS, 2);
        c.output_count = 1;
        cr_assert_eq(dx_plan_measure(plan, &c.input, 1, c.outputs, 1, &workspace, NULL), DX_OK);
        cr_expect_eq(workspace, 2 * sizeof(float[ROWS][2]), "two tensors are held at a time");
        cr_assert_eq(perform(plan, &c, NULL), DX_OK);
        cr_expect_arr_eq(c.spread, c.x, sizeof(float[ROWS][2]));
        dx_plan_free(plan);
    }
}

Test(plans, measuring_needs_no_data)
{
    dx_plan *plan = new_spread_plan();
    int64_t sizes[DX_MAX_RANK];
    DLTensor input = {NULL, {kDLCPU}, 2, float32, (int64_t[]){1000, 6}};
    DLTensor outputs[] = {{.ndim = DX_MAX_RANK, .shape = sizes}, {0}};
    size_t workspace = 0;
    cr_assert_eq(dx_plan_measure(plan, &input, 1, outputs, 2, &workspace, NULL), DX_OK);
    cr_expect(outputs[0].ndim == 2 && sizes[0] == 1000 && sizes[1] == 6 && outputs[1].ndim == 0);
    cr_expect(outputs[1].dtype.bits == 32 && outputs[1].device.device_type == kDLCPU);
    cr_expect_eq(workspace, 4096, "room for the 1000 variances");

    outputs[0].ndim = 1;
    cr_expect_eq(dx_plan_measure(plan, &input, 1, outputs, 2, &workspace, NULL), DX_ERR_ARGUMENT);
    input.shape[0] = input.shape[1] = (int64_t)1 << 31;
    cr_expect_eq(dx_plan_measure(plan, &input, 1, outputs, 2, &workspace, NULL), DX_ERR_DOMAIN);
    dx_plan_free(plan);
}

/* Spoils a valid call in one way, and expects a refusal that has written nothing. */
#define EXPECT_REFUSAL(spoil, status, words)             \
    do {                                                 \
        prepare(&c, 3, 4);                               \
        spoil;                                           \
        expect_refusal(plan, &c, status, words, #spoil); \
    } while (0)

static void expect_refusal(const dx_plan *plan, call *c, dx_status status, const char *words,
                           const char *fault)
{
    char before[offsetof(call, shape)];
    memcpy(before, c, sizeof before);
    const char *why = "";
    cr_expect_eq(perform(plan, c, &why), status, "%s: %s", fault, why);
    cr_expect_not_null(strstr(why, words), "%s: %s", fault, why);
    cr_expect_eq(memcmp(before, (const char *)c, sizeof before), 0, "%s: something was written", fault);
}

Test(plans, a_bad_run_writes_nothing)
{
    dx_plan *plan = new_spread_plan();
    call c;
    EXPECT_REFUSAL(c.input.dtype.bits = 64, DX_ERR_SHAPE, "input 0 must be float32[rows, 2*half]");
    EXPECT_REFUSAL(c.input.ndim = 1, DX_ERR_SHAPE, "input 0");
    EXPECT_REFUSAL(c.shape[1] = 3, DX_ERR_SHAPE, "x");
    EXPECT_REFUSAL(c.shape[0] = -3, DX_ERR_SHAPE, "");
    EXPECT_REFUSAL(c.shape[0] = c.output_shape[0] = 0, DX_ERR_SHAPE, "rows >= 1");
    EXPECT_REFUSAL(c.output_shape[1] = 2, DX_ERR_SHAPE, "output 0");
    EXPECT_REFUSAL(c.outputs[1].dtype.code = kDLInt, DX_ERR_SHAPE, "output 1");
    EXPECT_REFUSAL(c.outputs[1].device.device_type = kDLCUDA, DX_ERR_DEVICE, "one device");
    EXPECT_REFUSAL(c.input.device.device_type = kDLMetal, DX_ERR_DEVICE, "neither");
    EXPECT_REFUSAL(c.outputs[1].data = &c.x[11], DX_ERR_ARGUMENT, "overlaps");
    EXPECT_REFUSAL(c.outputs[1].data = &c.spread[11], DX_ERR_ARGUMENT, "overlaps");
    EXPECT_REFUSAL((c.input.data = &c.spread[14], c.input.strides = c.strides, c.strides[1] = -1),
                   DX_ERR_ARGUMENT, "overlaps");
    EXPECT_REFUSAL(c.outputs[1].data = c.workspace, DX_ERR_ARGUMENT, "workspace overlaps");
    EXPECT_REFUSAL((c.outputs[0].strides = c.strides, c.strides[0] = 1, c.strides[1] = 3), DX_ERR_ARGUMENT,
                   "compact");
    EXPECT_REFUSAL((c.input.strides = c.strides, c.strides[0] = INT64_MAX), DX_ERR_DOMAIN, "int64");
    EXPECT_REFUSAL(c.input.byte_offset = 2, DX_ERR_ARGUMENT, "aligned");
    EXPECT_REFUSAL(c.input.data = NULL, DX_ERR_ARGUMENT, "NULL");
    EXPECT_REFUSAL(c.input.shape = NULL, DX_ERR_ARGUMENT, "NULL");
    EXPECT_REFUSAL(c.output_count = 1, DX_ERR_ARGUMENT, "number of inputs or outputs");
    EXPECT_REFUSAL(c.options.workspace_size = 8, DX_ERR_ARGUMENT, "smaller");
    EXPECT_REFUSAL(c.options.workspace = NULL, DX_ERR_ARGUMENT, "smaller");
    EXPECT_REFUSAL(c.options.workspace = c.workspace + 8, DX_ERR_ARGUMENT, "aligned");
    EXPECT_REFUSAL(c.options.size = 0, DX_ERR_ARGUMENT, "sizeof");
    EXPECT_REFUSAL(c.options.threads = -1, DX_ERR_ARGUMENT, "threads");
    EXPECT_REFUSAL(c.options.isa = (dx_isa)99, DX_ERR_DEVICE, "instruction set");
    /* With or without a driver, and with or without CUDA in the build, there is no such device. */
    EXPECT_REFUSAL((c.input.device = c.outputs[0].device = c.outputs[1].device = (DLDevice){kDLCUDA, 9999}),
                   DX_ERR_DEVICE, "");
    cr_expect_eq(perform(NULL, &c, NULL), DX_ERR_ARGUMENT);
    dx_plan_free(plan);
}

Test(plans, options_of_other_releases)
{
    dx_plan *plan = new_spread_plan();
    call c;
    prepare(&c, 3, 4);
    struct {
        dx_run_options known;
        int64_t later;
    } longer = {c.options, 0};
    longer.known.size = sizeof longer;
    cr_expect_eq(dx_plan_run(plan, &c.input, 1, c.outputs, 2, &longer.known, NULL), DX_OK);
    longer.later = 1;
    cr_expect_eq(dx_plan_run(plan, &c.input, 1, c.outputs, 2, &longer.known, NULL), DX_ERR_ARGUMENT);
    c.options.size = offsetof(dx_run_options, threads);
    c.options.threads = -1;
    cr_expect_eq(perform(plan, &c, NULL), DX_OK);
    dx_plan_free(plan);
}

Test(plans, broadcasting_is_decided_at_run_time)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[n]");
    const dx_value *like = add_input(graph, "like", "float32[m]");
    const dx_value *y = ADD_NODE(graph, "y", "broadcast_to", "shape=[m]", x);
    dx_graph_add_output(graph, y);
    dx_graph_add_output(graph, y);
    dx_graph_add_output(graph, like);
    dx_plan *plan = dx_plan_new(graph);
    cr_assert_not_null(plan, "%s", dx_ctx_message(ctx));

    float values[] = {1, 2, 3, 4};
    float results[3][4];
    int64_t n = 1, m = 4;
    const DLTensor inputs[] = {{values, {kDLCPU}, 1, float32, &n}, {values, {kDLCPU}, 1, float32, &m}};
    DLTensor outputs[3];
    for (int i = 0; i < 3; i++)
        outputs[i] = (DLTensor){results[i], {kDLCPU}, 1, float32, &m};
    for (; n <= 4; n++) {
        const dx_status status = dx_plan_run(plan, inputs, 2, outputs, 3, NULL, NULL);
        cr_expect_eq(status, n == 1 || n == 4 ? DX_OK : DX_ERR_SHAPE);
        if (status == DX_OK)
            cr_expect(results[0][3] == (float)n && results[1][3] == (float)n && results[2][3] == 4);
    }
    dx_plan_free(plan);
    dx_ctx_free(ctx);
}

static void expect_no_plan(dx_graph *graph, dx_status status, const char *words)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    cr_expect_null(dx_plan_new(graph));
    cr_expect_eq(dx_ctx_status(ctx), status, "%s: %s", words, dx_ctx_message(ctx));
    cr_expect_not_null(strstr(dx_ctx_message(ctx), words), "%s: %s", words, dx_ctx_message(ctx));
    dx_ctx_free(ctx);
}

Test(plans, graphs_that_cannot_be_planned)
{
    static const struct {
        const char *type, *op, *attributes;
        dx_status status;
        const char *words;
    } cases[] = {
        {"float32[n]", "Relu", NULL, DX_ERR_ARGUMENT, "no kernel for Relu"},
        {"float32[n, m]", "sum", "axes=[0, -2]", DX_ERR_SHAPE, "axis"},
        {"float32[n]", "sum", "axes=[1]", DX_ERR_SHAPE, "axis"},
        {"float32[]", "sum", "axes=[-2]", DX_ERR_SHAPE, "axis"},
        {"float32[0]", "max", NULL, DX_ERR_SHAPE, "nothing to reduce"},
        {"int32[n]", "var", NULL, DX_ERR_SHAPE, "float"},
        {"float32[3]", "broadcast_to", "shape=[6]", DX_ERR_SHAPE, ""},
        {"float32[1]", "broadcast_to", "shape=[unseen]", DX_ERR_ARGUMENT, "unseen"},
        {"float32", "sum", NULL, DX_ERR_ARGUMENT, "known rank"},
        {"string[n]", "broadcast_to", "shape=[2, n]", DX_ERR_ARGUMENT, "no kernel for string"},
        {"complex64[n]", "any", NULL, DX_ERR_ARGUMENT, "no kernel for any from complex64"},
        {"[n]", "sum", NULL, DX_ERR_ARGUMENT, "unknown dtype"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_graph *graph = dx_graph_new(dx_ctx_new());
        dx_graph_add_output(graph, ADD_NODE(graph, "y", cases[i].op, cases[i].attributes,
                                            add_input(graph, "x", cases[i].type)));
        expect_no_plan(graph, cases[i].status, cases[i].words);
    }

    expect_no_plan(dx_graph_new(dx_ctx_new()), DX_ERR_ARGUMENT, "an input and an output");

    dx_graph *graph = dx_graph_new(dx_ctx_new());
    add_input(graph, "x", "float32[n]");
    dx_graph_add_output(
        graph, dx_graph_add_constant(graph, "weight", type_from_text(dx_graph_ctx(graph), "float32[3]")));
    expect_no_plan(graph, DX_ERR_ARGUMENT, "constant 'weight'");

    graph = dx_graph_new(dx_ctx_new());
    const dx_value *value = add_input(graph, "x", "float32[n]");
    for (int i = 0; i < 300; i++)
        value = ADD_NODE(graph, "y", "sum", NULL, value);
    dx_graph_add_output(graph, value);
    expect_no_plan(graph, DX_ERR_LIMIT, "at most 256");
}

Test(plans, one_call_helpers)
{
    float x = 3;
    float y[] = {0, 0};
    const DLTensor scalar = {&x, {kDLCPU}, 0, float32};
    const DLTensor pair = {y, {kDLCPU}, 1, float32, (int64_t[]){2}};
    const dx_reduction sum = {sizeof sum, "sum"};
    dx_ctx *ctx = dx_ctx_new();
    cr_expect_eq(dx_broadcast_to(ctx, &scalar, &(DLTensor){y, {kDLCPU}, 0, float32}, NULL), DX_OK);
    cr_expect(y[0] == 3 && y[1] == 0);
    cr_expect_eq(dx_broadcast_to(ctx, &scalar, &pair, NULL), DX_OK);
    cr_expect_eq(dx_reduce(ctx, &pair, &sum, &scalar, NULL), DX_OK);
    cr_expect_eq(x, 6);

    const struct {
        const DLTensor *input, *output;
        const dx_reduction *reduction; /* NULL for a broadcast. */
        const dx_run_options *options;
        dx_status status;
    } faults[] = {
        {&pair, &scalar, .status = DX_ERR_SHAPE},
        {NULL, &pair, .status = DX_ERR_ARGUMENT},
        {&pair, NULL, .status = DX_ERR_ARGUMENT},
        {&pair, &(DLTensor){.ndim = -1}, .status = DX_ERR_ARGUMENT},
        {&(DLTensor){&x, {kDLCPU}, 0, {kDLInt, 4, 1}}, &pair, .status = DX_ERR_SHAPE},
        {&pair, &pair, &sum, .status = DX_ERR_SHAPE},
        {&pair, NULL, &sum, .status = DX_ERR_ARGUMENT},
        {&(DLTensor){.ndim = -1}, &scalar, &sum, .status = DX_ERR_ARGUMENT},
        {&(DLTensor){.ndim = INT32_MAX}, &scalar, &sum, .status = DX_ERR_LIMIT},
        {&pair, &scalar, &sum, &(dx_run_options){0}, DX_ERR_ARGUMENT},
        {&pair, &scalar, &(dx_reduction){0, "sum"}, .status = DX_ERR_ARGUMENT},
        {&pair, &scalar, &(dx_reduction){sizeof sum, "median"}, .status = DX_ERR_ARGUMENT},
        {&pair, &scalar, &(dx_reduction){sizeof sum, "sum", .correction = 1}, .status = DX_ERR_ARGUMENT},
    };
    for (size_t i = 0; i < DX_COUNT(faults); i++) {
        const dx_status status =
            faults[i].reduction
                ? dx_reduce(ctx, faults[i].input, faults[i].reduction, faults[i].output, faults[i].options)
                : dx_broadcast_to(ctx, faults[i].input, faults[i].output, NULL);
        cr_expect(status == faults[i].status && *dx_ctx_message(ctx), "fault %zu: %s", i,
                  dx_ctx_message(ctx));
        dx_ctx_clear(ctx);
    }
    cr_expect(x == 6 && y[0] == 3 && y[1] == 3);
    dx_ctx_free(ctx);
}

static void infer_one_element(dx_ctx *ctx, dx_site *site)
{
    dx_set_output(site, 0, &(dx_shape){1, {dx_integer(ctx, 1)}});
}

/* The kernel would write a row for each of the input's, where this rule leaves room for one element. */
Test(plans, a_custom_rule_has_no_kernel_whatever_its_name)
{
    static const char *const names[] = {"max", "sum", "broadcast_to"};
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        dx_ctx *ctx = dx_ctx_new();
        dx_register_rule(ctx, names[i], "T -> T", infer_one_element, NULL);
        dx_graph *graph = dx_graph_new(ctx);
        const dx_value *x = add_input(graph, "x", "float32[rows, columns]");
        dx_graph_add_output(graph, ADD_NODE(graph, "y", names[i], "axes=[1]", x));
        cr_expect_null(dx_plan_new(graph), "%s", names[i]);
        cr_expect(dx_ctx_status(ctx) == DX_ERR_ARGUMENT && strstr(dx_ctx_message(ctx), "no built-in rule"));
        dx_ctx_free(ctx);
    }
}

static void plan_scenario(dx_ctx *ctx, answer *out)
{
    dx_plan *plan = plan_spread(ctx);
    add_to_answer(out, plan && runs_right(plan, 3, 4) ? "right" : "wrong");
    dx_plan_free(plan);

    enum { COUNT = 1 << 18 }; /* Enough to need a workspace. */
    static float zeros[512];
    float sum = 1;
    dx_reduce(ctx, &(DLTensor){zeros, {kDLCPU}, 2, float32, (int64_t[]){COUNT / 512, 512}, (int64_t[]){0, 1}},
              &(dx_reduction){sizeof(dx_reduction), "sum"}, &(DLTensor){&sum, {kDLCPU}, 0, float32},
              &(dx_run_options){sizeof(dx_run_options), .threads = 1});
    add_to_answer(out, sum == 0 ? "right" : "wrong");
}

Test(plans, each_allocation_fails_in_turn)
{
    const char *wrong = check_allocation_failures(plan_scenario, SIZE_MAX);
    cr_expect_null(wrong, "%s", wrong);
}

static void *counting_allocator(void *calls, void *block, size_t size)
{
    ++*(size_t *)calls;
    if (size)
        return realloc(block, size);
    free(block);
    return NULL;
}

Test(plans, a_run_allocates_nothing)
{
    size_t calls = 0;
    dx_ctx *ctx = dx_ctx_new_with_allocator(counting_allocator, &calls);
    dx_plan *plan = plan_spread(ctx);
    dx_ctx_free(ctx);
    calls = 0;
    cr_expect(runs_right(plan, 3, 4));
    cr_expect_eq(calls, 0);
    dx_plan_free(plan);
}

static const char *explained(const dx_plan *plan, const call *c, const DLTensor *outputs)
{
    static char text[256];
    const size_t length =
        dx_plan_explain(plan, &c->input, 1, outputs, c->output_count, &c->options, text, sizeof text);
    cr_expect_eq(length, strlen(text));
    return text;
}

Test(plans, a_refusal_is_explained_with_the_actual_sizes)
{
    dx_plan *plan = new_spread_plan();
    call c;
    prepare(&c, 3, 4);
    cr_expect_str_eq(explained(plan, &c, c.outputs), "");
    c.options.workspace_size = 0;
    cr_expect_str_eq(explained(plan, &c, c.outputs),
                     "the workspace is smaller than dx_plan_measure() asks for");
    c.output_shape[0] = 2;
    cr_expect_str_eq(explained(plan, &c, c.outputs), "output 0 must be float32[rows, 2*half]: it is "
                                                     "float32[2, 4], and the inputs give float32[3, 4]");
    cr_expect_str_eq(explained(plan, &c, NULL), "");
    c.shape[1] = 5;
    cr_expect_str_eq(explained(plan, &c, NULL), "axis 1 of input x does not fit 2*half: it is 5");
    c.input.dtype.bits = 64;
    cr_expect_str_eq(explained(plan, &c, NULL), "input 0 must be float32[rows, 2*half]: it is float64[3, 5]");
    c.input = (DLTensor){.ndim = -1, .dtype = {9, 3, 2}};
    cr_expect_not_null(strstr(explained(plan, &c, NULL), "it is (code 9, 3 bits, 2 lanes) of rank -1"));
    cr_expect_str_eq(explained(NULL, &c, NULL), "an argument is NULL");
    dx_plan_free(plan);
}

Test(plans, a_single_operator_fails_with_the_actual_sizes)
{
    dx_ctx *ctx = dx_ctx_new();
    call c;
    prepare(&c, 3, 4);
    c.output_shape[0] = 6;
    cr_expect_eq(dx_broadcast_to(ctx, &c.input, c.outputs, NULL), DX_ERR_SHAPE);
    cr_expect_not_null(strstr(dx_ctx_message(ctx), ": size0 is 3"), "%s", dx_ctx_message(ctx));
    dx_ctx_free(ctx);
}

static dx_plan *plan_sum(dx_ctx *ctx, const char *attributes)
{
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_add_output(graph,
                        ADD_NODE(graph, "y", "sum", attributes, add_input(graph, "x", "float32[a, b]")));
    return dx_plan_new(graph);
}

Test(plans, axis_works_and_an_unknown_attribute_is_ignored)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_plan *plan = plan_sum(ctx, "axis=-1; keepdim=1");
    call c;
    prepare(&c, 3, 4);
    c.output_count = 1;
    c.output_shape[1] = 1;
    cr_assert_eq(perform(plan, &c, NULL), DX_OK);
    cr_expect_arr_eq(c.spread, ((float[]){4, 8, 12}), sizeof(float[3]));
    dx_plan_free(plan);
    plan = plan_sum(ctx, "axis=-1; use_mkldnn=0");
    cr_expect_not_null(plan, "%s", dx_ctx_message(ctx));
    dx_plan_free(plan);
    dx_ctx_free(ctx);
}

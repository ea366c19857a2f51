#include "tests/support/scenarios.h"

#include "dimexpr/context_internal.h"
#include "tests/support/onnx_text.h"

#include <dimexpr/cost.h>
#include <dimexpr/fusion.h>
#include <dimexpr/memory.h>
#include <dimexpr/rule.h>
#include <dimexpr/sizes.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void add_to_answer(answer *out, const char *line)
{
    size_t used = strlen(out->text);
    snprintf(out->text + used, sizeof out->text - used, "%s\n", line ? line : "");
}

void formula_scenario(dx_ctx *ctx, answer *out)
{
    const dx_expr *formula =
        dx_parse(ctx, "(a + 2**70)*(b + 1) // (b + 1) + max(a, 'n 1' % 4)/2 if a > b else 1 // (a - a)");
    const dx_expr *from[] = {dx_parse(ctx, "a + b"), dx_parse(ctx, "'n 1'")},
                  *to[] = {dx_symbol(ctx, "T"), dx_integer(ctx, 7)};
    const dx_expr *result = dx_substitute(ctx, dx_simplify(ctx, formula), from, to, DX_COUNT(from));
    dx_exprs symbols = dx_expr_symbols(ctx, result);
    add_to_answer(out, dx_print_paddle(ctx, result));
    add_to_answer(out, dx_print(ctx, dx_evaluate(ctx, result, symbols.items, to + 1, symbols.count)));
}

void prover_scenario(dx_ctx *ctx, answer *out)
{
    static const char *const verdicts[] = {"unknown", "proved", "refuted"};
    dx_facts *facts = dx_facts_new(ctx);
    dx_facts_assume(facts, dx_parse(ctx, "h % 32 == 0 and i < h"));
    dx_facts_push(facts);
    dx_facts_assume(facts, dx_parse(ctx, "j < w"));
    add_to_answer(out, verdicts[dx_facts_prove(facts, dx_parse(ctx, "i*w + j < h*w"), NULL)]);
    add_to_answer(out, dx_status_text(dx_facts_assume(facts, dx_parse(ctx, "h == 5"))));
    dx_facts_pop(facts);
    add_to_answer(out, verdicts[dx_facts_prove(facts, dx_parse(ctx, "i < 31"), NULL)]);
    add_to_answer(out, dx_print(ctx, dx_facts_simplify(facts, dx_parse(ctx, "min(32*(h // 32), i)"))));
    add_to_answer(out, dx_print(ctx, dx_facts_cheapest(facts, dx_parse(ctx, "i % (d*t) // d*a + a"))));
    add_to_answer(out, dx_print(ctx, dx_facts_simplify(facts, dx_parse(ctx, "n*n <= 10"))));
}

static void infer_twice_as_long(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_of_rank(site, 0, 1);
    dx_require(site, dx_ge(ctx, shape.dims[0], dx_integer(ctx, 1)), "the input is empty");
    shape.dims[0] = dx_add(ctx, shape.dims[0], shape.dims[0]);
    dx_set_output(site, 0, &shape);
}

void compiler_scenario(dx_ctx *ctx, answer *out)
{
    dx_register_rule(ctx, "twice", "T -> T", infer_twice_as_long, NULL);
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *inputs[2];
    inputs[0] = dx_graph_add_input(graph, "x", dx_type_parse(ctx, "float32[2*a + 1]"));
    inputs[1] = dx_graph_add_input(graph, "y", dx_type_parse(ctx, "float32[b]"));
    dx_graph_try(graph);
    dx_node_infer(dx_node_new(graph, "MatMul", inputs, 2), NULL, 1);
    dx_graph_rollback(graph);
    dx_node *sum = dx_node_new(graph, "Add", inputs, 2);
    dx_node_infer(sum, NULL, 1);
    dx_node *twice = dx_node_new(graph, "twice", (const dx_value *[]){dx_node_output(sum, 0)}, 1);
    dx_node_infer(twice, NULL, 1);
    dx_group *group = dx_group_new(graph, (const dx_node *[]){sum, twice}, 2);
    dx_cases *cases = dx_split_broadcasts(dx_group_graph(group), 3);
    add_to_answer(
        out, dx_type_print(ctx, dx_case_type(cases, 0, dx_group_value(group, dx_node_output(twice, 0)))));
    dx_program_builder *builder = dx_group_program(group);
    dx_program_add_result(builder, dx_case_selector(cases));
    dx_program *program = dx_program_compile(builder);
    add_to_answer(out, program ? "compiled" : NULL);
    dx_program_free(program);
}

/* Encoding is not under test, so it has a context of its own. */
static dx_onnx *read_model(dx_ctx *ctx, const char *text)
{
    dx_ctx *writer = dx_ctx_new();
    encoded model = encode_protobuf(writer, text);
    const void *bytes = dxi_ok(ctx) ? dxi_copy(&ctx->arena, model.bytes, model.size, 1) : NULL;
    dx_ctx_free(writer);
    return dx_onnx_read(ctx, bytes, model.size);
}

static bool discard(void *payload, const void *bytes, size_t size)
{
    (void)payload;
    return bytes || size == 0;
}

void onnx_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_onnx *model = read_model(ctx, MODEL(
        INPUT("x", FLOATS(NAMED("n") UNNAMED)) INITIALIZER("pairs", "1:2 2:7 7:-1 7:2")
        NODE("Relu", IN("x") OUT("r")) NODE("Reshape", IN("r") IN("pairs") OUT("y"))
        NODE("Mystery", IN("y") OUT("z")) OUTPUT("y")));
    /* clang-format on */
    dx_report *report = dx_onnx_report(model);
    dx_report_assume(report, dx_parse(ctx, "n == 3"));
    dx_report_run(report);
    add_to_answer(out, dx_report_text(report, DX_REPORT_ALL));
    add_to_answer(out, dx_report_explain(report, "y", 0));
    add_to_answer(out, dx_status_text(dx_onnx_annotate(model, dx_report_graph(report), discard, NULL)));
}

static bool add_to_hash(void *hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *(uint64_t *)hash = dxi_hash_mix(*(uint64_t *)hash, ((const uint8_t *)bytes)[i]);
    return true;
}

void writing_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_onnx *model = read_model(ctx, MODEL(
        INPUT("x", FLOATS(NAMED("n") NAMED("m"))) INPUT("c", BOOLEAN)
        INITIALIZER("w", "2:1 13{1'location' 2'weights'} 14:1") INITIALIZER("scale", "2:1 4~0.5")
        NODE("Size", IN("x") OUT("count")) NODE("Cast", IN("count") OUT("real") INT_ATTRIBUTE("to", 1))
        NODE("Join", LOCAL IN("x") OUT("twice") INT_ATTRIBUTE("along", 0))
        NODE("If", IN("c") OUT("y")
            GRAPH_ATTRIBUTE("then_branch", NODE("Add", IN("twice") IN("w") OUT("a")) OUTPUT("a"))
            GRAPH_ATTRIBUTE("else_branch", NODE("Mul", IN("twice") IN("real") OUT("b")) OUTPUT("b")))
        DECLARE("twice", FLOATS(NAMED("2*n") NAMED("m"))) "14{1'twice' 2{1'SCALE_TENSOR' 2'scale'}}" OUTPUT("y"))
        OPSET("local", 1) FUNCTION("Join", PARAMETER("p") RESULT("q")
            STATEMENT("Concat", IN("p") IN("p") OUT("q") REFERENCE("axis", "along"))));
    /* clang-format on */
    dx_report *report = dx_onnx_report(model);
    dx_report_bind(report, "n", 3);
    uint64_t hash = 0;
    add_to_answer(out, dx_status_text(dx_model_write_rewrite((dx_model *)model, dx_optimize(report),
                                                             add_to_hash, &hash)));
    add_to_answer(out, dx_print(ctx, dx_integer(ctx, (int64_t)hash)));
}

void unfreezing_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_model *model = (dx_model *)read_model(ctx, MODEL(
        INPUT("x", FLOATS(SIZE(2) NAMED("m"))) INPUT("c", BOOLEAN)
        INITIALIZER("token", "1:2 1:1 2:1 4~0.5 4~0.5") INITIALIZER("rows", "1:2 1:1 2:7 7:0 7:1")
        INITIALIZER("flat", "1:3 2:7 7:2 7:1 7:-1")
        NODE("Concat", IN("token") IN("x") OUT("joined") INT_ATTRIBUTE("axis", 1))
        NODE("GatherND", IN("joined") IN("rows") OUT("picked"))
        NODE("If", IN("c") OUT("chosen")
            GRAPH_ATTRIBUTE("then_branch", NODE("Neg", IN("picked") OUT("a")) OUTPUT("a"))
            GRAPH_ATTRIBUTE("else_branch", NODE("Abs", IN("picked") OUT("b")) OUTPUT("b")))
        NODE("Reshape", IN("chosen") IN("flat") OUT("y")) OUTPUT("y")));
    /* clang-format on */
    dx_rewrite *rewrite = dx_unfreeze(dx_model_report(model), NULL);
    uint64_t hash = 0;
    add_to_answer(out, dx_rewrite_text(rewrite, 0));
    add_to_answer(out, dx_status_text(dx_model_write_rewrite(model, rewrite, add_to_hash, &hash)));
    add_to_answer(out, dx_print(ctx, dx_integer(ctx, (int64_t)hash)));
}

void bound_sizes_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_onnx *model = read_model(ctx, MODEL(
        INPUT("x", FLOATS(SIZE(8))) INITIALIZER("fours", "1:2 2:7 7:-1 7:4")
        NODE("Reshape", IN("x") IN("fours") OUT("y")) OUTPUT("y")));
    /* clang-format on */
    dx_onnx_set_input(model, "x", dx_type_parse(ctx, "[n]"));
    for (int64_t size = 4; size <= 5; size++) {
        dx_report *report = dx_onnx_report(model);
        dx_report_bind(report, "n", size);
        dx_report_run(report);
        add_to_answer(out, dx_report_text(report, 0));
    }
}

static dx_report *control_flow_report(dx_ctx *ctx)
{
    /* clang-format off */
    return dx_onnx_report(read_model(ctx, MODEL(
        INPUT("x", FLOATS(NAMED("n"))) INPUT("c", BOOLEAN)
        NODE("Size", IN("x") OUT("trips"))
        NODE("Loop", IN("trips") IN("") IN("x") OUT("grown") GRAPH_ATTRIBUTE("body",
            "11{1'i'} 11{1'go'} 11{1'so_far'}" OUTPUT("go") OUTPUT("longer")
            NODE("Concat", IN("so_far") IN("x") OUT("longer") INT_ATTRIBUTE("axis", 0))))
        NODE("If", IN("c") OUT("y")
            GRAPH_ATTRIBUTE("then_branch", NODE("Twice", LOCAL IN("x") OUT("a")) OUTPUT("a"))
            GRAPH_ATTRIBUTE("else_branch", NODE("Relu", IN("grown") OUT("b")) OUTPUT("b")))
        NODE("Mystery", OUT("z") GRAPH_ATTRIBUTE("step", NODE("Neg", IN("x") OUT("d")) OUTPUT("d")))
        OUTPUT("grown") OUTPUT("y"))
        OPSET("local", 1)
        FUNCTION("Twice", PARAMETER("p") RESULT("q") "9{1'' 2:18}"
            STATEMENT("Concat", IN("p") IN("p") OUT("q") INT_ATTRIBUTE("axis", 0)))));
    /* clang-format on */
}

void control_flow_scenario(dx_ctx *ctx, answer *out)
{
    dx_report *report = control_flow_report(ctx);
    dx_report_run(report);
    add_to_answer(out, dx_report_text(report, DX_REPORT_ALL));
    add_to_answer(out, dx_report_explain(report, "q", 0));
}

void cost_scenario(dx_ctx *ctx, answer *out)
{
    dx_report *report = control_flow_report(ctx);
    dx_report_bind(report, "c", 1);
    dx_report_run(report);
    dx_cost *cost = dx_report_cost(report, NULL);
    add_to_answer(out, dx_cost_text(cost, DX_REPORT_ALL));
    add_to_answer(out, dx_cost_plot(cost, "title"));
    add_to_answer(out, dx_cost_emit(cost, NULL));
    dx_cost_free(cost);
    const dx_buffer buffers[] = {{dx_parse(ctx, "4*n"), 0, 1}, {dx_parse(ctx, "n*n"), 1, 2}};
    const dx_expr *offsets[DX_COUNT(buffers)];
    dx_place_buffers(dx_facts_new(ctx), buffers, DX_COUNT(buffers), 8, offsets);
}

void sizes_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_report *report = dx_onnx_report(read_model(ctx, MODEL(
        INPUT("x", FLOATS(NAMED("n") NAMED("m"))) INPUT("w", FLOATS(NAMED("m") NAMED("n")))
        NODE("MatMul", IN("x") IN("w") OUT("y")) OUTPUT("y"))));
    /* clang-format on */
    dx_report_assume_text(report, "n % 2 == 0 and m <= 2");
    dx_report_run(report);
    for (dx_sizes_goal goal = DX_SIZES_SMALLEST; goal <= DX_SIZES_PROFILE; goal++) {
        const dx_sizes_options options = {sizeof options, goal, "n", 9, dx_parse_bytes(ctx, "0.25kB")};
        const dx_sizes *sizes = dx_find_sizes(report, &options);
        add_to_answer(out, dx_sizes_text(sizes));
        add_to_answer(out, dx_sizes_note(sizes, 0));
    }
    dx_value_index_range(dx_graph_input(dx_report_graph(report), 0));
}

void advice_scenario(dx_ctx *ctx, answer *out)
{
    /* clang-format off */
    dx_report *report = dx_onnx_report(read_model(ctx, MODEL(
        INPUT("x", FLOATS(NAMED("n"))) INPUT("mask", FLOATS(NAMED("n"))) INPUT("rows", FLOATS(NAMED("batch") SIZE(2)))
        INPUT("k0", FLOATS(SIZE(1) SIZE(2))) INPUT("k1", BOOLEAN) INPUT("k2", BOOLEAN) INPUT("k3", BOOLEAN)
        INPUT("k4", BOOLEAN) INPUT("free", FLOATS(NAMED("m")))
        INITIALIZER("target", "1:2 2:7 13{1'location' 2'weights'} 14:1")
        NODE("Concat", IN("x") IN("x") OUT("twice") INT_ATTRIBUTE("axis", 0))
        NODE("Mul", IN("twice") IN("mask") OUT("masked"))
        NODE("Concat", IN("rows") IN("k0") OUT("wide") INT_ATTRIBUTE("axis", 1))
        NODE("Relu", IN("free") OUT("stale")) DECLARE("stale", FLOATS(SIZE(1)))
        NODE("Reshape", IN("stale") IN("target") OUT("y")) OUTPUT("y"))));
    /* clang-format on */
    dx_report_run(report);
    add_to_answer(out, dx_report_text(report, 0));
    add_to_answer(out, dx_report_explain(report, "y", 0));
}

typedef struct faulty_heap {
    size_t allocations, first_refused, last_refused, live;
} faulty_heap;

static void *allocate(void *payload, void *block, size_t size)
{
    faulty_heap *heap = payload;
    if (size == 0) {
        heap->live -= block != NULL;
        free(block);
        return NULL;
    }
    size_t number = heap->allocations++;
    if (number >= heap->first_refused && number <= heap->last_refused)
        return NULL;
    heap->live += block == NULL;
    return realloc(block, size);
}

static const char *run_on(faulty_heap *heap, scenario *run, const answer *right)
{
    dx_ctx *ctx = dx_ctx_new_with_allocator(allocate, heap);
    if (ctx)
        ctx->largest_chunk = 0;
    answer got = {""};
    run(ctx, &got);
    const char *wrong = NULL;
    if (dx_ctx_status(ctx) != DX_OK && dx_ctx_status(ctx) != DX_ERR_NOMEM)
        wrong = "the status hides the cause";
    if (dx_ctx_status(ctx) == DX_OK && strcmp(got.text, right->text) != 0)
        wrong = "the answer is wrong, and the status does not say so";
    heap->first_refused = SIZE_MAX;
    dx_ctx_clear(ctx);
    if (ctx && dx_expr_kind(dx_simplify(ctx, dx_parse(ctx, "a + a"))) != DX_MUL)
        wrong = "the context is unusable once cleared";
    dx_ctx_free(ctx);
    return heap->live ? "memory leaked" : wrong;
}

const char *check_allocation_failures(scenario *run, size_t most_turns)
{
    static char text[256];
    answer right = {""};
    dx_ctx *ctx = dx_ctx_new();
    run(ctx, &right);
    snprintf(text, sizeof text, "with no fault: %.200s", dx_ctx_message(ctx));
    bool passed = dx_ctx_status(ctx) == DX_OK;
    dx_ctx_free(ctx);
    faulty_heap sound = {.first_refused = SIZE_MAX};
    if (!passed || run_on(&sound, run, &right))
        return text;
    size_t stride = (2 * sound.allocations / most_turns) | 1;
    for (size_t turn = 0; turn < 2 * sound.allocations; turn += stride) {
        faulty_heap heap = {.first_refused = turn / 2, .last_refused = turn % 2 ? SIZE_MAX : turn / 2};
        const char *wrong = run_on(&heap, run, &right);
        if (wrong) {
            snprintf(text, sizeof text, "refusing allocation %zu: %s", turn / 2, wrong);
            return text;
        }
    }
    return NULL;
}

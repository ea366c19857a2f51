/* Writing graphs that are made here, and not by the optimiser, so that each case holds just what it is about.
 * tests/python/test_rewritten.py has onnx and onnxruntime judge whole files. */
#include "formats/model/rewritten.h"

#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"
#include "tests/fixture.h"
#include "tests/support/onnx_text.h"

#include <math.h>

TestSuite(rewritten, .init = open_ctx, .fini = close_ctx);

static dx_model *model_of(const char *text)
{
    const encoded file = encode_protobuf(ctx, text);
    return dx_model_read(ctx, file.bytes, file.size);
}

static dx_graph *graph_of(dx_model *model)
{
    dx_graph *graph = dx_graph_new(ctx);
    dxi_graph_distrust(graph, DXI_DISTRUST_DEFAULTS | DXI_DISTRUST_DECLARED_SIZES);
    dx_model_build(model, graph);
    cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    return graph;
}

static bool collect(void *buffer, const void *bytes, size_t size)
{
    dxi_append_bytes(buffer, bytes, size);
    return true;
}

static dxi_span written(dx_model *model, dx_graph *graph)
{
    dxi_buffer out = {.arena = &ctx->arena};
    dxi_write_rewritten(model, graph, collect, &out);
    return (dxi_span){(const uint8_t *)dxi_buffer_text(&out), out.length};
}

static bool holds(dxi_span file, const char *fields)
{
    const encoded part = encode_protobuf(ctx, fields);
    cr_assert_eq(dx_ctx_status(ctx), DX_OK, "%s", dx_ctx_message(ctx));
    for (size_t i = 0; i + part.size <= file.size; i++)
        if (memcmp(file.bytes + i, part.bytes, part.size) == 0)
            return true;
    return false;
}

static const dx_value *value_named(const dx_graph *graph, const char *name)
{
    for (size_t i = 0; i < dx_graph_value_count(graph); i++)
        if (strcmp(dx_value_name(dx_graph_value(graph, i)), name) == 0)
            return dx_graph_value(graph, i);
    return NULL;
}

/* Adds a constant that stands for one of `old`. */
static const dx_value *keep_constant(dx_graph *graph, const dx_graph *old, const char *name,
                                     const char *new_name)
{
    const dx_value *value = dx_graph_add_constant(graph, new_name, dx_value_type(value_named(old, name)));
    dx_value_set_source(value, dx_value_source(value_named(old, name)));
    return value;
}

/* New constants. */

#define ONE_CONSTANT MODEL(INITIALIZER("y", "2:1 4~1") OUTPUT("y"))

/* Returns the raw data of a new constant. */
static dxi_span raw_data_of(dx_model *model, dx_dtype dtype, const dx_expr *const *elements, size_t count)
{
    const dx_type *bare = dx_constant_type(ctx, dtype, &(int64_t){(int64_t)count}, 1, NULL);
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_add_output(graph,
                        dx_graph_add_constant(graph, "y", dx_type_with_contents(ctx, bare, elements, count)));
    const dxi_span file = written(model, graph);
    dx_graph_free(graph);
    return dxi_find_field(ctx, dxi_find_field(ctx, dxi_find_field(ctx, file, MODEL_GRAPH), GRAPH_INITIALIZER),
                          TENSOR_RAW);
}

Test(rewritten, a_new_constant_has_exactly_its_contents_or_is_refused)
{
    static const struct {
        dx_dtype dtype;
        const char *element, *bytes;
    } cases[] = {
        {DX_BOOL, "1", "9<01>"},
        {DX_BOOL, "2", NULL},
        {DX_INT8, "-128", "9<80>"},
        {DX_INT8, "128", NULL},
        {DX_UINT8, "255", "9<ff>"},
        {DX_UINT8, "-1", NULL},
        {DX_INT16, "-2", "9<fe ff>"},
        {DX_UINT16, "65536", NULL},
        {DX_INT32, "2**31 - 1", "9<ff ff ff 7f>"},
        {DX_INT32, "1/2", NULL},
        {DX_UINT32, "2**31", "9<00 00 00 80>"},
        {DX_INT64, "-2**63", "9<00 00 00 00 00 00 00 80>"},
        {DX_INT64, "2**63", NULL},
        {DX_INT64, "n", NULL},
        {DX_UINT64, "2**64 - 2", "9<fe ff ff ff ff ff ff ff>"},
        {DX_UINT64, "2**64", NULL},
        {DX_FLOAT16, "65520", NULL},
        {DX_FLOAT16, "2**70", NULL},
        {DX_FLOAT16, "1/2**25", NULL},
        {DX_BFLOAT16, "-3/2", "9<c0 bf>"},
        {DX_BFLOAT16, "257", NULL},
        {DX_FLOAT32, "1/2**149", "9<01 00 00 00>"},
        {DX_FLOAT32, "-(2**24 - 1) * 2**104", "9<ff ff 7f ff>"},
        {DX_FLOAT32, "2**128", NULL},
        {DX_FLOAT32, "1/3", NULL},
        {DX_FLOAT64, "-3/2**1074", "9<03 00 00 00 00 00 00 80>"},
        {DX_FLOAT64, "2**1023", "9<00 00 00 00 00 00 e0 7f>"},
        {DX_FLOAT64, "2**53 + 1", NULL},
        {DX_INT4, "1", NULL},
    };
    dx_model *model = model_of(ONE_CONSTANT);
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const dxi_span got =
            raw_data_of(model, cases[i].dtype, &(const dx_expr *){parsed(cases[i].element)}, 1);
        if (!cases[i].bytes) {
            expect_failure(DX_ERR_ARGUMENT, "holds exactly");
            continue;
        }
        const encoded want = encode_protobuf(ctx, cases[i].bytes);
        cr_expect(got.size == want.size - 2 && memcmp(got.bytes, want.bytes + 2, got.size) == 0,
                  "%s as %s: %s", cases[i].element, dx_dtype_name(cases[i].dtype), dx_ctx_message(ctx));
    }
}

Test(rewritten, every_finite_float16_keeps_its_bits)
{
    enum { FRACTIONS = 1024, AT_ONCE = 128, INFINITE = 0x7c00, SIGN = 0x8000 };
    dx_model *model = model_of(ONE_CONSTANT);
    for (int first = 0; first < INFINITE; first += AT_ONCE) {
        const dx_expr *elements[AT_ONCE];
        for (int bits = first; bits < first + AT_ONCE; bits++) {
            const int exponent = bits / FRACTIONS, fraction = bits % FRACTIONS;
            const double size = exponent ? ldexp(1 + fraction / 1024.0, exponent - 15) : ldexp(fraction, -24);
            elements[bits - first] = dx_exact_float(ctx, bits % 2 ? -size : size);
        }
        const dxi_span raw = raw_data_of(model, DX_FLOAT16, elements, AT_ONCE);
        cr_assert_eq(raw.size, sizeof(uint16_t[AT_ONCE]), "%s", dx_ctx_message(ctx));
        for (size_t i = 0; i < AT_ONCE; i++)
            if ((raw.bytes[2 * i] | raw.bytes[2 * i + 1] << 8) != ((first + (int)i) | (i % 2 ? SIGN : 0)))
                cr_assert_fail("%#zx", (size_t)first + i);
    }
}

Test(rewritten, a_negative_zero_is_not_tracked)
{
    const dx_graph *graph = graph_of(model_of(
        MODEL(INITIALIZER("plus", "2:1 9<00 00 00 00>") INITIALIZER("minus", "2:1 9<00 00 00 80>"))));
    cr_expect_not_null(dx_type_contents(dx_value_type(value_named(graph, "plus"))).items);
    cr_expect_null(dx_type_contents(dx_value_type(value_named(graph, "minus"))).items);
}

/* Constants of the file. */

Test(rewritten, constants_are_renamed_or_dropped)
{
    /* clang-format off */
    dx_model *model = model_of(MODEL(
        INITIALIZER("dense", "1:1 2:1 4~2 12'doc'") INITIALIZER("dead", "2:1 4~3")
        "15{1{8'sparse' 1:1 2:1 4~5} 2{1:1 2:7 7:2} 3:4}" OUTPUT("dense") OUTPUT("sparse")));
    /* clang-format on */
    const dx_graph *old = graph_of(model);
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_add_output(graph, keep_constant(graph, old, "dense", "a"));
    dx_graph_add_output(graph, keep_constant(graph, old, "sparse", "b"));
    const dxi_span file = written(model, graph);
    cr_expect(holds(file, INITIALIZER("a", "1:1 2:1 4~2 12'doc'")));
    cr_expect(holds(file, "15{1{8'b' 1:1 2:1 4~5} 2{1:1 2:7 7:2} 3:4}"));
    cr_expect_not(holds(file, "8'dead'"));
}

Test(rewritten, a_quantization_annotation_follows_its_tensor_and_keeps_its_scale)
{
#define QUANTIZED(tensor, scale) "14{1'" tensor "' 2{1'SCALE_TENSOR' 2'" scale "'}}"
    /* clang-format off */
    dx_model *model = model_of(MODEL(
        INITIALIZER("w", "2:2 5:1") INITIALIZER("dead", "2:2 5:1") INITIALIZER("v", "2:2 5:2")
        INITIALIZER("scale", "2:1 4~0.5") INITIALIZER("lost", "2:1 4~2") INITIALIZER("taken", "2:1 4~4")
        QUANTIZED("w", "scale") QUANTIZED("dead", "lost") QUANTIZED("v", "taken") OUTPUT("w") OUTPUT("v")));
    /* clang-format on */
    const dx_graph *old = graph_of(model);
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_add_output(graph, keep_constant(graph, old, "w", "renamed"));
    dx_graph_add_output(graph, keep_constant(graph, old, "v", "taken"));
    const dxi_span file = written(model, graph);
    cr_expect(holds(file, QUANTIZED("renamed", "scale")) && holds(file, INITIALIZER("scale", "2:1 4~0.5")));
    cr_expect_not(holds(file, "2'lost'") || holds(file, "8'lost'") || holds(file, "2'taken'"));
    cr_expect_not_null(dx_model_read(ctx, file.bytes, file.size), "%s", dx_ctx_message(ctx));
}

/* Functions. */

/* Returns a graph of the one node in the function that the model's one node calls. */
static dx_graph *inlined(const dx_graph *old)
{
    const dx_node *inner = dx_subgraph_node(dx_node_subgraph(dx_graph_node(old, 0), 0), 0);
    dx_graph *graph = dx_graph_new(ctx);
    dx_node *node = dx_node_new(graph, dx_node_op(inner), NULL, 0);
    dx_node_set_source(node, dx_node_source(inner));
    dx_node_infer(node, &(const char *){"y"}, 1);
    dx_graph_add_output(graph, dx_node_output(node, 0));
    return graph;
}

#define CALLING(imports, version)                                                                      \
    MODEL(NODE("F", LOCAL OUT("y") INT_ATTRIBUTE("given", 3)) OUTPUT("y"))                             \
    imports FUNCTION("F", RESULT("q") "9{1'other' 2:" #version "} 11{1'fallback' 3:4 20:2}" STATEMENT( \
                              "Mystery", "7'other'" OUT("q") REFERENCE("a", "given")                   \
                                             REFERENCE("b", "fallback") REFERENCE("c", "absent")))

Test(rewritten, an_inlined_node_gets_the_attributes_of_its_call_and_its_opset)
{
    dx_model *model = model_of(CALLING("", 2));
    const dxi_span file = written(model, inlined(graph_of(model)));
    cr_expect(
        holds(file, "1{" OUT("y") "4'Mystery' 7'other'" INT_ATTRIBUTE("a", 3) INT_ATTRIBUTE("b", 4) "}"));
    cr_expect(holds(file, OPSET("other", 2)));
    cr_expect_not(holds(file, "1'F'"));
    cr_expect(holds(written(model, graph_of(model)), "1'F'"));
}

Test(rewritten, a_call_keeps_the_graphs_that_its_function_uses)
{
#define PASSED(name, result) GRAPH_ATTRIBUTE(name, "1{" IN("x") OUT(result) "4'Neg'}" OUTPUT(result))
    /* clang-format off */
    dx_model *model = model_of(
        MODEL(INPUT("x", FLOATS("")) INPUT("c", BOOLEAN) OUTPUT("y")
              NODE("Outer", LOCAL IN("c") OUT("y") PASSED("used", "a") PASSED("unused", "b")))
        FUNCTION("Outer", PARAMETER("p") RESULT("q")
                 STATEMENT("Inner", LOCAL IN("p") OUT("q") REFERENCE("both", "used")))
        FUNCTION("Inner", PARAMETER("p") RESULT("q") STATEMENT("If", IN("p") OUT("q")
                 REFERENCE("then_branch", "both") REFERENCE("else_branch", "both"))));
    /* clang-format on */
    const dxi_span file = written(model, graph_of(model));
    cr_expect(holds(file, PASSED("used", "a")) && holds(file, "1'Inner'"));
    cr_expect_not(holds(file, "1'unused'"));
}

Test(rewritten, what_onnx_cannot_hold_is_refused)
{
    dx_model *model = model_of(CALLING(OPSET("other", 1), 2));
    cr_expect_eq(written(model, inlined(graph_of(model))).size, 0);
    expect_failure(DX_ERR_FORMAT, "both opset 1 and opset 2 of 'other'");
    model = model_of(ONE_CONSTANT "20{}");
    written(model, graph_of(model));
    expect_failure(DX_ERR_FORMAT, "training");
    model = model_of(MODEL(NODE("Mystery", OUT("y") "5{1'cases' 11{} 20:10}") OUTPUT("y")));
    written(model, graph_of(model));
    expect_failure(DX_ERR_FORMAT, "list of graphs");
}

Test(rewritten, a_graph_of_another_model_is_refused)
{
    dx_model *model = model_of(MODEL(INPUT("x", FLOATS("")) OUTPUT("x")));
    written(model, graph_of(model_of(MODEL(INPUT("x", FLOATS("")) OUTPUT("x")))));
    expect_failure(DX_ERR_ARGUMENT, "inputs of this model");
    written(model_of(ONE_CONSTANT), dx_graph_new(ctx));
    expect_failure(DX_ERR_ARGUMENT, "results of this model");
    written(model, NULL);
    expect_failure(DX_ERR_ARGUMENT, "no graph");
}

/* Declarations. */

#define X INPUT("x", FLOATS(NAMED("n") NAMED("m")))
#define INNER(op, dims) \
    MODEL(X NODE(op, IN("x") OUT("t")) NODE("Identity", IN("t") OUT("y")) DECLARE("t", dims) OUTPUT("y"))
#define INDICES(dims) "1{1:7 2{" dims "}}"

Test(rewritten, a_declared_size_stays_if_it_is_confirmed)
{
    static const struct {
        const char *model, *new_input, *want;
    } cases[] = {
        {INNER("Relu", FLOATS(NAMED("n") NAMED("unk"))), NULL, DECLARE("t", FLOATS(NAMED("n") NAMED("unk")))},
        {INNER("Relu", FLOATS(SIZE(1) UNNAMED)), NULL, DECLARE("t", FLOATS(NAMED("n") UNNAMED))},
        {INNER("Relu", FLOATS(NAMED("m") NAMED("m + 1"))), NULL, DECLARE("t", FLOATS(NAMED("n") NAMED("m")))},
        {INNER("Relu", FLOATS(NAMED("k") NAMED("k"))), NULL, DECLARE("t", FLOATS(NAMED("k") NAMED("m")))},
        {INNER("Relu", INDICES(SIZE(5))), NULL, DECLARE("t", FLOATS(NAMED("n") NAMED("m")))},
        {INNER("Relu", "1{1:1}"), NULL, DECLARE("t", "1{1:1}")},
        {INNER("Mystery", FLOATS(SIZE(7) NAMED("n"))), NULL, DECLARE("t", FLOATS(UNNAMED UNNAMED))},
        {INNER("Mystery", FLOATS(SIZE(7) NAMED("n"))), "[a, b]", DECLARE("t", FLOATS(UNNAMED UNNAMED))},
        {INNER("NonZero", INDICES(SIZE(2) NAMED("found"))), "[a, b, c]",
         DECLARE("t", INDICES(SIZE(3) UNNAMED))},
        {INNER("Relu", FLOATS(NAMED("n") NAMED("m"))), "float16[m, 3]",
         DECLARE("t", "1{1:10 2{" NAMED("m") SIZE(3) "}}")},
        {MODEL(X NODE("Relu", IN("x") OUT("t")) OUTPUT("x")), "[2, 3]",
         DECLARE("t", FLOATS(SIZE(2) SIZE(3)))},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_model *model = model_of(cases[i].model);
        if (cases[i].new_input)
            dx_model_set_input(model, "x", dx_type_parse(ctx, cases[i].new_input));
        cr_expect(holds(written(model, graph_of(model)), cases[i].want), "case %zu", i);
    }
}

Test(rewritten, a_default_goes_only_if_the_new_type_rules_it_out)
{
    static const struct {
        const char *new_input;
        bool stays;
    } cases[] = {{"[k]", true}, {"[2]", true}, {"[3]", false}, {"[2, 1]", false}, {"float64", false}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_model *model =
            model_of(MODEL(INPUT("x", FLOATS(NAMED("n"))) INITIALIZER("x", "1:2 2:1 4~1 4~2") OUTPUT("x")));
        dx_model_set_input(model, "x", dx_type_parse(ctx, cases[i].new_input));
        cr_expect_eq(holds(written(model, graph_of(model)), "8'x'"), cases[i].stays, "%s",
                     cases[i].new_input);
    }
}

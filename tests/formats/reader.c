#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"
#include "tests/support/graph_text.h"
#include "tests/support/onnx_text.h"

#include <criterion/criterion.h>
#include <string.h>

#define X INPUT("x", FLOATS(NAMED("n") SIZE(4)))
#define RELU(from, to) NODE("Relu", IN(from) OUT(to))
#define Y OUTPUT("y")
#define CONSTANT_Y(parts) MODEL(INITIALIZER("y", parts) Y)
#define BRANCHES(then, otherwise) \
    GRAPH_ATTRIBUTE("then_branch", then) GRAPH_ATTRIBUTE("else_branch", otherwise)
#define IF(then, otherwise) INPUT("c", BOOLEAN) NODE("If", IN("c") OUT("y") BRANCHES(then, otherwise))
#define CALL(name, parts) MODEL(X NODE(name, LOCAL IN("x") OUT("y") parts) Y)
#define UNARY(name, parts) FUNCTION(name, PARAMETER("a") RESULT("b") parts)
#define JOIN      \
    UNARY("Join", \
          STATEMENT("Concat", IN("a") IN("a") OUT("b") REFERENCE("axis", "along")) "11{1'along' 3:1 20:2}")

/* Returns the first output's type and the first diagnostic's code, or else the failure. */
static const char *outcome(dx_ctx *ctx, const char *text)
{
    encoded file = encode_protobuf(ctx, text);
    dx_report *report = dx_onnx_report(dx_onnx_read(ctx, file.bytes, file.size));
    dx_report_run(report);
    if (dx_ctx_status(ctx) != DX_OK)
        return dx_ctx_message(ctx);
    dxi_buffer result = {.arena = &ctx->arena};
    dxi_append(&result, type_text(ctx, dx_value_type(dx_graph_output(dx_report_graph(report), 0))));
    for (size_t i = 0; i < dx_report_diagnostic_count(report); i++)
        dxi_append_format(&result, " %s", dx_report_diagnostic(report, i)->code);
    return dxi_buffer_text(&result);
}

typedef struct model_case {
    const char *want, *model;
} model_case;

static void expect_outcomes(const model_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        dx_ctx *ctx = dx_ctx_new();
        const char *got = outcome(ctx, cases[i].model);
        cr_expect_str_eq(got, cases[i].want, "case %zu: want \"%s\", got \"%s\"", i, cases[i].want, got);
        dx_ctx_free(ctx);
    }
}

Test(reader, names_dims)
{
#define Y_OF(dims) MODEL(INPUT("y", FLOATS(dims)) Y)
    static const model_case cases[] = {
        {"float32[y_0, y_1, 0]", Y_OF(UNNAMED SIZE(-1) SIZE(0))},
        {"float32[y_0, y_1, y_2]", Y_OF(NAMED("?") NAMED("?") NAMED(""))},
        {"float32[y_0, y_1]", Y_OF(NAMED("*") NAMED("*"))},
        {"float32[y_0_, y_0]", Y_OF(UNNAMED NAMED("y_0"))},
        {"float32[a + b, a, b]", Y_OF(NAMED("b+a") NAMED("a") NAMED("b"))},
        {"float32['a+b', a]", Y_OF(NAMED("a+b") NAMED("a"))},
        {"float32['a < 3', a, 'a // 0']", Y_OF(NAMED("a < 3") NAMED("a") NAMED("a // 0"))},
        {"float32['batch size', 'kv-len:0']", Y_OF(NAMED("batch size") NAMED("kv-len:0"))},
        {"float32['9**9**9**9']", Y_OF(NAMED("9**9**9**9"))},
        {"float32[]", Y_OF("")},
        {"float32[6, '2-3', '1/2']", Y_OF(NAMED("2*3") NAMED("2-3") NAMED("1/2"))},
        {"float32['y+1']", Y_OF(NAMED("y+1"))}, /* y is a tensor, not a size. */
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, reads_every_kind_of_type)
{
#define Y_AS(type) MODEL(INPUT("y", type) Y)
    static const model_case cases[] = {
        {"list(float32[?, 2])", Y_AS("4{1{" FLOATS(UNNAMED SIZE(2)) "}}")},
        {"optional(float32[y_0])", Y_AS("9{1{" FLOATS(UNNAMED) "}}")},
        {"map(string, float32[])", Y_AS("5{1:8 2{" FLOATS("") "}}")},
        {"float32[n]", Y_AS("8{1:1 2{" NAMED("n") "}}")}, /* Sparse. */
        {"float32[n]", Y_AS("6'IMAGE' 1{1:1 99:1 2{99:1 " NAMED("n") "}}")},
        {"unknown", Y_AS("7{}")}, /* Opaque. */
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, reads_every_kind_of_attribute)
{
#define GIVEN(op, attribute) MODEL(NODE(op, OUT("y") "5{" attribute "}") Y)
    static const model_case cases[] = {
        {"float32[]=1/2", GIVEN("Constant", "1'value_float' 2~0.5 20:1")},
        {"float32[]=0", GIVEN("Constant", "1'value_float' 20:1")},
        {"float32[]=1/2", GIVEN("Constant", "1'value_float' 2~0.5 13'a comment' 21'' 99:1")},
        {"float32[2]=1,2", GIVEN("Constant", "1'value_floats' 7~1 7~2 8:5 9'a' 20:6")},
        {"string[1]", GIVEN("Constant", "1'value_strings' 7~1 9'a' 20:8")},
        {"int64[5, 6]", GIVEN("Constant", "1'sparse_value' 22{1{1:1 2:7 7:9} 2{1:1 2:7 7:0} 3:5 3:6} 20:11")},
        {"optional(float32[3])", GIVEN("Optional", "1'type' 14{" FLOATS(SIZE(3)) "} 20:13")},
        {"unknown invalid-node", GIVEN("Constant", "1'value_int' 20:99")},
        {"unknown invalid-node", GIVEN("Constant", "1'value_int' 21'outside' 20:2")},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, reads_small_constants)
{
    static const model_case cases[] = {
        {"int64[2]=-1,3", CONSTANT_Y("1:2 2:7 7:-1 7:3")},
        {"int64[2]=1,300", CONSTANT_Y("1<02> 2:7 7<01 ac 02>")},
        {"int16[2]=-2,256", CONSTANT_Y("1:2 2:5 9<fe ff 00 01>")},
        {"uint8[1]=255", CONSTANT_Y("1:1 2:2 9<ff>")},
        {"int32[]=-5", CONSTANT_Y("2:6 5:-5")},
        {"bool[2]=0,1", CONSTANT_Y("1:2 2:9 9<00 07>")},
        {"uint64[1]", CONSTANT_Y("1:1 2:13 11:-1")},
        {"float32[2]=2,-1/4", CONSTANT_Y("1:2 2:1 4~2 4~-0.25")},
        {"float16[2]=3/2,-1/16777216", CONSTANT_Y("1:2 2:10 9<00 3e 01 80>")},
        {"bfloat16[]=3", CONSTANT_Y("2:16 5:16448")},
        {"float64[]=1/2", CONSTANT_Y("2:11 9<00 00 00 00 00 00 e0 3f>")},
        {"float32[1]", CONSTANT_Y("1:1 2:1 4~inf")},
        {"int64[2]", CONSTANT_Y("1:2 2:7 13{1'location' 2'absent.bin'} 14:1")},
        {"float32[1000, 1000]", CONSTANT_Y("1:1000 1:1000 2:1")},
        {"float32[30, 40]", MODEL("15{1{8'y' 1:1 2:1 4~1} 2{1:1 2:7 7:0} 3:30 3:40}" Y)},
        {"int64[1]=5", MODEL(INPUT("y", "1{1:7 2{1{1:1}}}") INITIALIZER("y", "1:1 2:7 7:5") Y)},
        {"int64[n]", MODEL(INPUT("y", "1{1:7 2{" NAMED("n") "}}") INITIALIZER("y", "1:1 2:7 7:5") Y)},
        {"float16[1]", CONSTANT_Y("1:1 2:10 9<00 7c>")},
        {"string[2]", CONSTANT_Y("1:2 2:8 6'a' 6'b' 12'a comment'")},
        {"int4[4]", CONSTANT_Y("1:4 2:22 5<21 43>")},
        {"int64[2]", CONSTANT_Y("1:2 2:7 13{1'offset' 2'0'} 13{1'checksum' 2'0'} 13{1'location'} 14:1")},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, follows_scopes_and_order)
{
    static const model_case cases[] = {
        {"float32[n, 4]", MODEL(RELU("b", "y") RELU("a", "b") RELU("x", "a") X Y)},
        {"float32[n, 4]", MODEL(X NODE("Clip", IN("x") IN("") IN("") OUT("y") "7'ai.onnx'") Y)},
        {"float32[n, 4]", MODEL(X IF(RELU("late", "t") OUTPUT("t"), OUTPUT("late")) RELU("x", "late") Y)},
        {"float32[7]",
         MODEL(X IF(INITIALIZER("x", "1:7 2:1") OUTPUT("x"), INITIALIZER("x", "1:7 2:1") OUTPUT("x")) Y)},
        {"float32[n, 4]",
         MODEL(X NODE("Dropout", IN("x") OUT("a") OUT("")) NODE("Dropout", IN("a") OUT("y") OUT("")) Y)},
        {"float32[n, 4]", "1:2 7{" X RELU("x", "y") Y "}"}, /* From before opsets. */
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, tells_apart_what_has_the_same_bytes)
{
#define PICK(from, to) NODE("If", IN("c") OUT(to) BRANCHES(OUTPUT(from), OUTPUT(from)))
#define HIDING_X INITIALIZER("x", "1:7 2:1") PICK("x", "t") OUTPUT("t")
    static const model_case cases[] = {
        /* Equal branches in two scopes read different values. */
        {"float32[7]", MODEL(X PICK("x", "a") IF(HIDING_X, HIDING_X) Y)},
        {"unknown unknown-operator", MODEL(X RELU("x", "a") NODE("Relu", LOCAL IN("a") OUT("y")) Y)},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, inlines_functions)
{
    static const model_case cases[] = {
        {"float32[2*n, 4]", CALL("Join", INT_ATTRIBUTE("along", 0)) JOIN},
        {"float32[n, 8]", CALL("Join", "") JOIN},
        {"float32[2*n, 4]", CALL("Outer", INT_ATTRIBUTE("k", 0)) JOIN UNARY(
                                "Outer", STATEMENT("Join", LOCAL IN("a") OUT("b") REFERENCE("along", "k")))},
        {"float32[n, 8]", CALL("Outer", "") JOIN UNARY(
                              "Outer", STATEMENT("Join", LOCAL IN("a") OUT("b") REFERENCE("along", "k")))},
        {"float32[4, n]",
         CALL("Join", "8'flip'") JOIN UNARY("Join", "13'flip'" STATEMENT("Transpose", IN("a") OUT("b")))},
        {"float32[1, n, 4]",
         CALL("Old", "")
             UNARY("Old", "9{2:11}" STATEMENT("Unsqueeze", IN("a") OUT("b") "5{1'axes' 8:0 20:7}"))},
        {"float32[n, 4]", CALL("Same", "") FUNCTION("Same", PARAMETER("a") PARAMETER("unused") RESULT("a"))},
        {"unknown invalid-node", CALL("Join", IN("x")) JOIN},
        {"unknown invalid-node", CALL("Join", OUT("z")) JOIN},
        {"float32[2*n, 4]", CALL("Join", INT_ATTRIBUTE("other", 1) INT_ATTRIBUTE("along", 0)) JOIN},
        {"float32[3] unknown-operator",
         CALL("F", "")
             UNARY("F", STATEMENT("Mystery", IN("a") OUT("b")) "12{1'b' 2{" FLOATS(SIZE(3)) "}} 14{}")},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, treats_declared_types_as_claims)
{
#define DECLARED_AS(op, type) MODEL(X NODE(op, IN("x") OUT("y")) DECLARE("y", type) Y)
#define DECLARED(op, dims) DECLARED_AS(op, FLOATS(dims))
#define LIST_OF(type) "4{1{" type "}}"
    static const model_case cases[] = {
        {"float32[n, 4]", DECLARED("Relu", NAMED("unk__7") UNNAMED)},
        {"float32[n, 4] declared-mismatch", DECLARED("Relu", NAMED("n") SIZE(5))},
        {"float32[n, 4] declared-mismatch", DECLARED("Relu", NAMED("n + 1") SIZE(4))},
        {"float32[2*n, u0] unknown-operator", DECLARED("Mystery", NAMED("n*2") NAMED("other"))},
        {"float32[3] unknown-operator", DECLARED("variance", SIZE(3))},
        {"float32[3] unknown-operator", DECLARED("com.microsoft.Gelu", SIZE(3))},
        {"float32[n, 4] newer-opset", MODEL_AT(99, X RELU("x", "y") Y)},
        {"float32[n, 4] declared-mismatch", DECLARED("Relu", NAMED("n"))},
        {"float32[n, 4] declared-mismatch", DECLARED_AS("Relu", "1{1:7}")},
        {"float32[n, 4] declared-mismatch", DECLARED_AS("Relu", LIST_OF(FLOATS("")))},
        {"float32[n, 4]", DECLARED_AS("Relu", "1{}")},
        {"float32[n, 4]", DECLARED_AS("Relu", "7{}")},
        {"unknown unknown-operator", DECLARED_AS("Mystery", "7{}")},
        {"list(float32[n, 4], 1) declared-mismatch",
         DECLARED_AS("SequenceConstruct", LIST_OF(FLOATS(SIZE(3))))},
        {"list(float32[n, 4], 1)", DECLARED_AS("SequenceConstruct", "4{}")},
        /* An empty list has no item to differ. */
        {"list(float32, 0)", MODEL(NODE("SequenceEmpty", OUT("y")) DECLARE("y", LIST_OF("1{1:7}")) Y)},
        /* What a rule could tell stands, and the declaration fills in the rest. */
        {"float16[3] unknown-operator",
         MODEL(X NODE("Mystery", IN("x") OUT("m")) NODE("Cast", IN("m") OUT("y") INT_ATTRIBUTE("to", 10))
                   DECLARE("y", "1{2{" SIZE(3) "}}") Y)},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, names_what_is_malformed)
{
    static const model_case cases[] = {
        {"the file is empty", ""},
        {"the file is not an ONNX model", "2'text'"},
        {"the file holds no graph: it is cut off, or not an ONNX model", "1:8"},
        {"the file holds more than one model", MODEL(X) MODEL(X)},
        {"the model is damaged: part of it is not valid protobuf", "1:8 7<0a 7f 00>"},
        {"the model is damaged: a name in it is not text", MODEL("11{1<61 00 62>}")},
        {"the model is damaged: node 'n' has no operator", MODEL(NODE("", CALLED("n")))},
        {"the model does not say which opset of ONNX it uses, so it may be cut off",
         "1:8 7{" X RELU("x", "y") "}"},
        {"node 'r' (Relu) reads 'z\\x0a', which nothing defines",
         MODEL(NODE("Relu", IN("z\n") OUT("y") CALLED("r")))},
        {"nothing defines the output 'y'", MODEL(X Y)},
        {"nothing defines the output 't'", MODEL(X IF(RELU("x", "t") OUTPUT("t"), OUTPUT("t")) Y)},
        {"'x' is defined twice", MODEL(X X)},
        {"'x' is defined twice, the second time by the node that makes 'x' (Relu)", MODEL(X RELU("x", "x"))},
        {"the graph has a cycle: the node that makes 'a' (Relu) depends on its own output",
         MODEL(RELU("b", "a") RELU("a", "b"))},
        {"the graph has a cycle: the node that makes 'y' (If) depends on its own output",
         MODEL(X IF(OUTPUT("y"), OUTPUT("x")))},
        {"function 'local.F' is recursive, which ONNX does not allow",
         CALL("F", "") UNARY("F", STATEMENT("G", LOCAL IN("a") OUT("b")))
             UNARY("G", STATEMENT("F", LOCAL IN("a") OUT("b")))},
        {"function 'local.Join' is defined twice", CALL("Join", "") JOIN JOIN},
        {"tensor 'y' claims more than 2^48 elements, which no file can hold",
         CONSTANT_Y("1:1073741824 1:1073741824 2:1 9<00>")},
        {"tensor 'y' claims 1000 elements, but its data holds fewer",
         CONSTANT_Y("1:1000 2:1 9<00 00 00 00>")},
        {"tensor 'y' claims 2 elements, but its data holds fewer", CONSTANT_Y("1:2 2:7 7:1")},
        {"tensor 'y' has the negative size -3", CONSTANT_Y("1:-3 2:1")},
        {"the file is not an ONNX model", "1'text' 7:1"},
        {"the model is damaged: part of it is not valid protobuf", "1:8 7<02 00>"},
        {"the model is damaged: part of it is not valid protobuf", "1:8 7<80>"},
        {"the model is damaged: part of it is not valid protobuf", "1:8 7<ff ff ff ff ff ff 01>"},
        {"the model is damaged: part of it is not valid protobuf",
         "1:8 7<08 ff ff ff ff ff ff ff ff ff ff ff 01>"},
        {"the model is damaged: part of it is not valid protobuf", CONSTANT_Y("1<80> 2:7")},
        {"an unnamed node (Relu) reads 'z', which nothing defines", MODEL(NODE("Relu", IN("z")))},
        {"a constant has the negative size -3", MODEL(NODE("Constant", OUT("y") "5{1'value' 5{1:-3}}"))},
        {"tensor 'y' claims more than 2^48 elements, which no file can hold",
         CONSTANT_Y("1:4611686018427387904 1:4 2:1")},
        {"tensor 'y' claims 2 elements, but its data holds fewer", CONSTANT_Y("1:2 2:1 4~1")},
        {"function 'local.F' is called from within itself",
         MODEL(INPUT("c", BOOLEAN) NODE(
             "F", LOCAL IN("c") OUT("y") GRAPH_ATTRIBUTE("g", NODE("F", LOCAL IN("c") OUT("t")) OUTPUT("t"))))
             UNARY("F", STATEMENT("If", IN("a") OUT("b") "5{1'then_branch' 21'g'} 5{1'else_branch' 21'g'}"))},
    };
    expect_outcomes(cases, DX_COUNT(cases));
}

Test(reader, refuses_what_is_repeated_beyond_reason)
{
    static const struct {
        const char *before, *opening, *closing, *after;
        int times;
        const char *cause;
    } cases[] = {
        {"1{4'Relu'", "5{1'a'}", "", "}", 513, "more than 512 attributes"},
        {"11{1'x' 2{", "4{1{", "}}", "}}", 17, "nested more than 16 deep"},
        {"11{1'x' 2{1{2{", SIZE(1), "", "}}}}", DX_MAX_RANK + 1, "the rank of a declared shape"},
        {"11{1'x' 2{1{2{1{2'", "n", "", "'}}}}}", 1025, "nnn...' is longer than 1024 bytes"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_ctx *ctx = dx_ctx_new();
        dxi_buffer model = {.arena = &ctx->arena};
        dxi_append_format(&model, "1:8 7{%s", cases[i].before);
        for (int k = 0; k < 2 * cases[i].times; k++)
            dxi_append(&model, k < cases[i].times ? cases[i].opening : cases[i].closing);
        dxi_append_format(&model, "%s}" OPSET("", 18), cases[i].after);
        const char *got = outcome(ctx, dxi_buffer_text(&model));
        cr_expect(strstr(got, cases[i].cause), "want \"%s\", got \"%s\"", cases[i].cause, got);
        dx_ctx_free(ctx);
    }
}

static void expect_limit(dx_ctx *ctx, const dxi_buffer *model, dx_limit limit)
{
    const char *got = outcome(ctx, dxi_buffer_text(model));
    cr_expect_eq(dx_ctx_status(ctx), DX_ERR_LIMIT, "%s", got);
    cr_expect(strstr(got, dx_limit_name(limit)), "%s", got);
    dx_ctx_free(ctx);
}

/* Each function calls the next one `calls` times. */
static void expect_limit_on_functions(int levels, int calls, dx_limit limit)
{
    dx_ctx *ctx = dx_ctx_new();
    dxi_buffer model = {.arena = &ctx->arena};
    dxi_append(&model, CALL("F0", ""));
    for (int level = 0; level < levels; level++) {
        dxi_append_format(&model, "25{1'F%d' 10'local'" PARAMETER("a") RESULT("b0"), level);
        for (int call = 0; call < calls; call++)
            dxi_append_format(&model, STATEMENT("F%d", LOCAL IN("a") OUT("b%d")), level + 1, call);
        dxi_append(&model, "}");
    }
    expect_limit(ctx, &model, limit);
}

Test(reader, refuses_functions_that_blow_up)
{
    expect_limit_on_functions(60, 2, DX_LIMIT_NODES);
    expect_limit_on_functions(5000, 1, DX_LIMIT_GRAPH_NESTING);
}

Test(reader, refuses_deep_subgraphs)
{
    enum { DEPTH = 300 };
    dx_ctx *ctx = dx_ctx_new();
    dxi_buffer model = {.arena = &ctx->arena};
    dxi_append(&model, "1:8 7{");
    for (int i = 0; i < DEPTH; i++)
        dxi_append(&model, "1{4'If' 5{1'then_branch' 6{");
    for (int i = 0; i < DEPTH; i++)
        dxi_append(&model, "}}}");
    dxi_append(&model, "}");
    expect_limit(ctx, &model, DX_LIMIT_GRAPH_NESTING);
}

Test(reader, refuses_loops_that_repeat_one_another_without_end)
{
    enum { DEPTH = 24 };
    dx_ctx *ctx = dx_ctx_new();
    dxi_buffer model = {.arena = &ctx->arena};
    dxi_append(&model, "1:8 7{" X INPUT("k", "1{1:7 2{}}"));
    for (int i = 0; i < DEPTH; i++)
        dxi_append(&model,
                   "1{4'Loop'" IN("k") IN("") IN("x") OUT("y") "5{1'body' 6{11{1'i'} 11{1'c'} 11{1'x'}");
    dxi_append(&model, NODE("Concat", IN("x") IN("x") OUT("y") INT_ATTRIBUTE("axis", 0)));
    for (int i = 0; i < DEPTH; i++)
        dxi_append(&model, OUTPUT("c") Y "}}}");
    dxi_append(&model, "}" OPSET("", 18));
    expect_limit(ctx, &model, DX_LIMIT_NODES);
}

Test(reader, refuses_every_truncation)
{
    dx_ctx *ctx = dx_ctx_new();
    encoded file = encode_protobuf(ctx, MODEL(X RELU("x", "y") Y));
    for (size_t size = 1; size < file.size; size++) {
        cr_expect_null(dx_onnx_read(ctx, file.bytes, size));
        cr_expect(strstr(dx_ctx_message(ctx), "cut off"), "at %zu: %s", size, dx_ctx_message(ctx));
        dx_ctx_clear(ctx);
    }
    dx_ctx_free(ctx);
}

Test(reader, bounds_a_large_table_of_indices)
{
    dx_ctx *ctx = dx_ctx_new();
    dxi_buffer model = {.arena = &ctx->arena};
    dxi_append(&model, "1:8 7{5{8'table' 1:1000 2:7");
    for (int i = 0; i < 1000; i++)
        dxi_append_format(&model, " 7:%d", i * 7 % 50);
    dxi_append(&model, "}" X NODE("Gather", IN("x") IN("table") OUT("y")) Y "}" OPSET("", 18));
    encoded file = encode_protobuf(ctx, dxi_buffer_text(&model));
    dx_report *report = dx_onnx_report(dx_onnx_read(ctx, file.bytes, file.size));
    cr_assert_eq(dx_report_run(report), DX_OK);
    cr_expect_str_eq(requirements_text(dx_report_graph(report)), "n >= 50");
    dx_ctx_free(ctx);
}

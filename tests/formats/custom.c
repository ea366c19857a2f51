/* A format from outside, written on the public headers alone. Its file is "CHAIN" and then operators, each of
 * which reads the one before. `twice` is its one function, and `=TYPE` declares the last output. */
#include "formats/model/rewritten.h"
#include "tests/fixture.h"

#include <dimexpr/import.h>
#include <dimexpr/model.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(custom_format, .init = open_ctx, .fini = close_ctx);

typedef struct chain {
    dx_ctx *ctx;
    const dx_type *input;
    char text[];
} chain;

static bool recognises(void *magic, const void *bytes, size_t size)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static void *read_chain(void *magic, dx_ctx *context, const void *bytes, size_t size, const char *path)
{
    (void)path;
    chain *model = size > strlen(magic) ? calloc(1, sizeof *model + size + 1) : NULL;
    if (model) {
        *model = (chain){context, dx_type_parse(context, "float32[n, 4]")};
        snprintf(model->text, size, "%.*s", (int)(size - strlen(magic)), (const char *)bytes + strlen(magic));
    }
    return model;
}

static const char *input(void *state, size_t index, const dx_type **type)
{
    if (type)
        *type = ((chain *)state)->input;
    return index == 0 ? "x" : NULL;
}

static void set_input(void *state, size_t index, const dx_type *type)
{
    cr_expect_eq(index, 0);
    ((chain *)state)->input = type;
}

static void twice(void *payload, dx_graph *graph, const dx_value *const *arguments, const dx_value **results)
{
    (void)payload;
    dx_node *node = dx_node_new(graph, "Concat", (const dx_value *[]){arguments[0], arguments[0]}, 2);
    dx_node_set_int(node, "axis", 0);
    dx_node_infer(node, (const char *[]){"joined"}, 1);
    results[0] = dx_node_output(node, 0);
}

static const dx_value *add_step(dx_graph *graph, const dx_value *last, const char *word)
{
    if (word[0] == '=') {
        dx_graph_declare(graph, last, dx_type_parse(dx_graph_ctx(graph), word + 1));
        return last;
    }
    dx_node *node = dx_node_new(graph, word, &last, 1);
    if (strcmp(word, "twice") == 0) {
        dx_node_infer_call(node, twice, NULL, &word, 1);
    } else if (strcmp(word, "broken") == 0) {
        dx_graph_add_diagnostic(graph, DX_SEVERITY_ERROR, "invalid-node", node, "it is %s", word);
        dx_node_skip(node, &word, 1);
    } else {
        dx_node_infer(node, &word, 1);
    }
    return dx_node_output(node, 0);
}

static void build(void *state, dx_graph *graph)
{
    const chain *model = state;
    const dx_value *last = dx_graph_add_input(graph, "x", model->input);
    char word[32];
    int length = 0;
    for (const char *rest = model->text; sscanf(rest, "%31s%n", word, &length) == 1; rest += length)
        last = add_step(graph, last, word);
    dx_graph_add_output(graph, last);
}

static const dx_format format = {sizeof format, "chain",   "CHAIN", recognises,     read_chain,
                                 input,         set_input, build,   .release = free};

static dx_model *model_of(const char *text)
{
    dx_register_format(ctx, &format);
    return dx_model_read(ctx, text, strlen(text));
}

static void expect_in_report(dx_model *model, const char *part)
{
    dx_report *report = dx_model_report(model);
    dx_report_run(report);
    const char *text = dx_report_text(report, DX_REPORT_ALL);
    cr_assert_not_null(text, "%s", dx_ctx_message(ctx));
    cr_expect(strstr(text, part), "want \"%s\" in:\n%s", part, text);
}

Test(custom_format, is_checked_as_onnx_is)
{
    expect_in_report(model_of("CHAIN Relu twice Transpose"),
                     "Transpose  float32[4, 2*n]\n\nok: 4 nodes, every shape known");
    expect_in_report(model_of("CHAIN Mystery =int8[n,7] Relu"), "Relu  int8[n, 7]");
    expect_in_report(model_of("CHAIN Relu =float32[n,5]"),
                     "`Relu` is declared as float32[n, 5], but it is float32[n, 4]");
    expect_in_report(model_of("CHAIN broken Relu"), "failed: 2 nodes, 1 error\n");
}

Test(custom_format, has_its_inputs_replaced)
{
    dx_model *model = model_of("CHAIN twice");
    dx_model_set_input(model, "y", dx_type_parse(ctx, "[k]"));
    expect_failure(DX_ERR_ARGUMENT, "x");
    dx_model_set_input(model, "x", dx_type_parse(ctx, "[k]"));
    expect_in_report(model, "twice  float32[2*k]");
}

Test(custom_format, takes_a_whole_type_as_it_is)
{
    dx_model *model = model_of("CHAIN Identity");
    const dx_type *indices = dx_type_with_extremes(ctx, dx_type_parse(ctx, "int64[500]"), 0, 9);
    dx_graph *graph = dx_graph_new(ctx);
    dx_model_set_input(model, "x", indices);
    cr_assert_eq(dx_model_build(model, graph), DX_OK);
    cr_expect_eq(dx_value_type(dx_graph_input(graph, 0)), indices);
}

Test(custom_format, leaves_other_files_to_onnx)
{
    cr_expect_str_eq(dx_model_format(model_of("CHAIN Relu")), "chain");
    cr_expect_str_eq(dx_model_format(dx_model_open(ctx, EXAMPLES "unet.onnx")), "ONNX");
    cr_expect_null(model_of("something else"));
    expect_failure(DX_ERR_FORMAT, "not an ONNX model");
    cr_expect_null(model_of("CHAIN"));
    expect_failure(DX_ERR_FORMAT, "could not be read as chain");
}

Test(custom_format, that_is_only_read_saves_nothing)
{
    char folder[] = "/tmp/dimexpr-XXXXXX", path[64];
    cr_assert_not_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/out", folder);
    dx_model_save(model_of("CHAIN Relu"), dx_graph_new(ctx), path, NULL);
    expect_failure(DX_ERR_ARGUMENT, "chain models can be read but not written");
    dxi_save_rewritten(model_of("CHAIN Relu"), dx_graph_new(ctx), path, NULL);
    expect_failure(DX_ERR_ARGUMENT, "chain models can be read but not written");
    cr_expect_eq(rmdir(folder), 0);
}

Test(custom_format, is_read_only_as_far_as_its_size)
{
    dx_format shorter = format;
    shorter.size = offsetof(dx_format, annotate);
    cr_expect_eq(dx_register_format(ctx, &shorter), DX_OK);
    shorter.size = offsetof(dx_format, build);
    dx_register_format(ctx, &shorter);
    expect_failure(DX_ERR_ARGUMENT, "a format needs");
}

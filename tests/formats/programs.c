/* PyTorch's archives from C. tests/python/test_programs.py compares both frameworks' programs with real runs.
 */
#include "tests/fixture.h"

#include <dimexpr/formats.h>
#include <dimexpr/rule.h>

#include <stdlib.h>

#define TAGGER EXAMPLES "tagger.pt2"

TestSuite(programs, .init = open_ctx, .fini = close_ctx);

static const dx_graph *graph_of(dx_model *model)
{
    dx_report *report = dx_model_report(model);
    dx_report_run(report);
    return dx_report_graph(report);
}

Test(programs, are_read_once_their_formats_are_registered)
{
    cr_expect_null(dx_model_open(ctx, TAGGER));
    expect_failure(DX_ERR_FORMAT, "zip archive");
    cr_assert_eq(dx_register_program_formats(ctx), DX_OK);
    dx_model *model = dx_model_open(ctx, TAGGER);
    cr_expect_str_eq(dx_model_format(model), "PyTorch");
    cr_expect_str_eq(dx_model_format(dx_model_open(ctx, EXAMPLES "unet.onnx")), "ONNX");

    dx_model_set_input(model, "tokens", dx_type_parse(ctx, "[b, 2*n + 2]"));
    const dx_value *output = dx_graph_output(graph_of(model), 0);
    cr_expect_str_eq(dx_type_print(ctx, dx_value_type(output)), "float32[b, n, 2]");
    cr_expect_str_eq(dx_node_written_op(dx_value_producer(output)), "aten.linear.default");
    cr_expect_not_null(
        strstr(dx_node_location(dx_value_producer(output)), "head (Linear), export_torch.py:"));

    dx_model_require_writer(model);
    expect_failure(DX_ERR_ARGUMENT, "writes only ONNX");
}

static void infer_as_bool(dx_ctx *context, dx_site *site)
{
    dx_set_output_type(site, 0, dx_type_parse(context, "bool[]"));
}

Test(programs, take_a_rule_of_the_users)
{
    dx_register_program_formats(ctx);
    dx_model *model = dx_model_open(ctx, TAGGER);
    dx_register_rule(ctx, "aten.linear.default", "any... -> any", infer_as_bool, NULL);
    cr_expect_str_eq(dx_type_print(ctx, dx_value_type(dx_graph_output(graph_of(model), 0))), "bool[]");
}

static void *rationed(void *left, void *block, size_t size)
{
    if (size == 0) {
        free(block);
        return NULL;
    }
    return (*(long *)left)-- > 0 ? realloc(block, size) : NULL;
}

Test(programs, survive_each_refused_allocation)
{
    dx_status status = DX_ERR_NOMEM;
    for (long allowed = 0; status == DX_ERR_NOMEM; allowed++) {
        long left = allowed;
        dx_ctx *own = dx_ctx_new_with_allocator(rationed, &left);
        dx_register_program_formats(own);
        graph_of(dx_model_open(own, TAGGER));
        status = own ? dx_ctx_status(own) : DX_ERR_NOMEM;
        dx_ctx_free(own);
    }
    cr_expect_eq(status, DX_OK);
}

Test(programs, name_unknown_sizes_apart_from_all_others)
{
    const dx_type *types[] = {dx_type_parse(ctx, "[?, ?]"), dx_type_parse(ctx, "[x_0, ?]")};
    dx_name_unknown_sizes(ctx, (const char *[]){"x", NULL}, types, 2);
    cr_expect_str_eq(shown(dx_type_dims(types[0]).items[0]), "x_0_");
    cr_expect_str_eq(shown(dx_type_dims(types[0]).items[1]), "x_1");
    cr_expect_null(dx_type_dims(types[1]).items[1]);
}

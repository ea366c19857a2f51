/* Graphs with many sizes of their own, as unnamed dims give. Their cost is counted in steps. */
#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"
#include "tests/fixture.h"
#include "tests/support/graph_text.h"

#include <dimexpr/report.h>

TestSuite(many_sizes, .init = open_ctx, .fini = close_ctx);

static const char *DX_PRINTF(1, 2) text_of(const char *format, ...)
{
    dxi_buffer text = {.arena = &ctx->arena};
    va_list arguments;
    va_start(arguments, format);
    dxi_append_vformat(&text, format, arguments);
    va_end(arguments);
    return dxi_buffer_text(&text);
}

static dx_status build_convolutions(void *count, dx_graph *graph)
{
    const dx_value *kernel = add_input(graph, "kernel", "float32[1, 1, 3]");
    for (int i = 0; i < *(const int *)count; i++) {
        const dx_value *x = add_input(graph, text_of("x%d", i), text_of("float32[1, 1, n%d]", i));
        dx_graph_add_output(graph, ADD_NODE(graph, text_of("y%d", i), "Conv", "", x, kernel));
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
        dx_report_bind(report, text_of("n%d", i), i % 10 == 9 ? tenth : 3);
    cr_assert_eq(dx_report_run(report), want, "%s", dx_ctx_message(ctx));
    cr_assert_not_null(dx_report_text(report, DX_REPORT_ALL));
    return ctx->past_steps;
}

Test(many_sizes, binding_them_all_takes_linear_work)
{
    cr_expect_lt(steps_to_bind(2400, 4, DX_OK), 5 * steps_to_bind(1200, 4, DX_OK) / 2);
    cr_expect_lt(steps_to_bind(2400, 2, DX_ERR_SHAPE), 5 * steps_to_bind(1200, 2, DX_ERR_SHAPE) / 2);
}

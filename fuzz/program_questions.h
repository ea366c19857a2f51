/* What the targets of PyTorch's and Paddle's readers ask of a program. It may be refused, but never for a
 * broken contract inside the library. */
#ifndef FUZZ_PROGRAM_QUESTIONS_H
#define FUZZ_PROGRAM_QUESTIONS_H

#include "fuzz/verdict.h"

#include <dimexpr/cost.h>
#include <dimexpr/formats.h>
#include <dimexpr/sizes.h>

static dx_ctx *context_for_programs(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_ctx_set_limit(ctx, DX_LIMIT_MEMORY, 64 << 20);
    dx_ctx_set_limit(ctx, DX_LIMIT_NODES, 2000);
    dx_ctx_set_limit(ctx, DX_LIMIT_PROOF_STEPS, 20000);
    dx_register_program_formats(ctx);
    return ctx;
}

static bool was_refused(const dx_ctx *ctx)
{
    const dx_status status = dx_ctx_status(ctx);
    abort_if_wrong(
        status == DX_OK || status == DX_ERR_FORMAT || status == DX_ERR_LIMIT ? NULL : dx_ctx_message(ctx));
    return status != DX_OK;
}

/* Returns the graph, or NULL if the program was refused. */
static const dx_graph *report_on(dx_ctx *ctx, dx_model *model)
{
    dx_report *report = dx_model_report(model);
    const bool runs = dx_report_run(report) == DX_OK;
    dx_report_text(report, DX_REPORT_ALL);
    if (!was_refused(ctx) && runs) {
        dx_cost *cost = dx_report_cost(report, NULL);
        dx_cost_text(cost, DX_REPORT_ALL);
        dx_cost_free(cost);
        dx_find_sizes(report, NULL);
        dx_value_index_range(dx_graph_input(dx_report_graph(report), 0));
    }
    if (dx_ctx_status(ctx) == DX_ERR_SHAPE) /* No sizes work. */
        dx_ctx_clear(ctx);
    return was_refused(ctx) ? NULL : dx_report_graph(report);
}

/* Checks the program as it is, and with its first input in another shape. */
static void question_program(dx_ctx *ctx, const uint8_t *data, size_t size)
{
    static const char *const types[] = {"[]", "[?]", "[n, ?]", "int64[1, n, 0]", "[?, ?, ?, ?]", "bool"};
    dx_model *model = dx_model_read(ctx, data, size);
    const dx_value *input = dx_graph_input(report_on(ctx, model), 0);
    if (dx_type_kind_of(dx_value_type(input)) != DX_TYPE_TENSOR)
        return;
    dx_model_set_input(model, dx_value_name(input), dx_type_parse(ctx, types[size % DX_COUNT(types)]));
    report_on(ctx, model);
}

#endif

/* Plans once from symbolic shapes, then runs on several sizes: the variance of each row, spread back
 * over the row. */
#include <dimexpr/kernels.h>

#include <stdio.h>
#include <stdlib.h>

static dx_plan *plan_row_variance(dx_ctx *ctx)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_type *type = dx_type_parse(ctx, "float32[rows, columns]");
    const dx_value *x = dx_graph_add_input(graph, "x", type);
    dx_graph_assume(graph, dx_parse(ctx, "columns >= 2"));

    dx_node *variance = dx_node_new(graph, "variance", &x, 1);
    dx_node_set_ints(variance, "axes", (int64_t[]){-1}, 1);
    dx_node_set_int(variance, "keepdim", 1);
    dx_node_infer(variance, NULL, 1);
    const dx_value *per_row = dx_node_output(variance, 0);

    dx_node *spread = dx_node_new(graph, "broadcast_to", &per_row, 1);
    dx_node_set_exprs(spread, "shape", dx_type_dims(type).items, 2);
    dx_node_infer(spread, NULL, 1);
    dx_graph_add_output(graph, dx_node_output(spread, 0));

    dx_plan *plan = dx_plan_new(graph); /* NULL if any call above failed. */
    if (plan)
        printf("variance is %s, and its broadcast %s\n", dx_type_print(ctx, dx_value_type(per_row)),
               dx_type_print(ctx, dx_value_type(dx_node_output(spread, 0))));
    return plan;
}

static dx_status run(const dx_plan *plan, int64_t rows, int64_t columns)
{
    int64_t input_shape[] = {rows, columns};
    int64_t output_shape[2];
    DLTensor input = {.device = {kDLCPU}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = input_shape};
    DLTensor output = {.ndim = 2, .shape = output_shape};
    dx_run_options options = {.size = sizeof options};
    const char *why = "out of memory";
    printf("%5lld x %-7lld  ", (long long)rows, (long long)columns);

    /* The plan says what to allocate. */
    dx_status status = dx_plan_measure(plan, &input, 1, &output, 1, &options.workspace_size, &why);
    if (status != DX_OK) {
        char cause[256];
        dx_plan_explain(plan, &input, 1, NULL, 0, NULL, cause, sizeof cause);
        printf("refused: %s\n", cause);
        return status;
    }
    float *x = input.data = malloc(sizeof(float) * (size_t)(rows * columns));
    float *y = output.data = malloc(sizeof(float) * (size_t)(output_shape[0] * output_shape[1]));
    options.workspace = malloc(options.workspace_size);

    status = DX_ERR_NOMEM;
    if (x && y && options.workspace) {
        for (int64_t i = 0; i < rows * columns; i++)
            x[i] = (float)(40000 + i % columns);
        status = dx_plan_run(plan, &input, 1, &output, 1, &options, &why);
    }
    if (status == DX_OK)
        printf("40000, 40001, ... has variance %.8g\n", y[rows * columns - 1]);
    else
        printf("failed: %s\n", why);
    free(x);
    free(y);
    free(options.workspace);
    return status;
}

int main(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_plan *plan = plan_row_variance(ctx);
    if (!plan)
        fprintf(stderr, "error: %s\n", dx_ctx_message(ctx));
    dx_ctx_free(ctx); /* The plan outlives it. */

    const bool as_expected = plan && run(plan, 2, 4) == DX_OK && run(plan, 4096, 768) == DX_OK &&
                             run(plan, 1, 1000000) == DX_OK && run(plan, 8, 1) == DX_ERR_SHAPE;
    dx_plan_free(plan);
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Times a model's shape program against inferring its shapes again, each at the best of many runs.
 *
 *     bench_shape_program MODEL.onnx
 */
#include <dimexpr/onnx.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 30, RUNS_A_ROUND = 10000, SIZE_SETS = 16 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static dx_graph *infer(dx_ctx *ctx, dx_onnx *model)
{
    dx_graph *graph = dx_graph_new(ctx);
    dx_onnx_build(model, graph);
    dx_graph_finish(graph);
    return graph;
}

/* The file is read already and the context's caches are warm, which favours inference. */
static double seconds_to_infer(dx_ctx *ctx, dx_onnx *model)
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        dx_graph *graph = infer(ctx, model);
        best = fmin(best, now() - start);
        dx_graph_free(graph);
    }
    return best;
}

static dx_program *compile_all_shapes(dx_graph *graph, size_t *size_count)
{
    dx_program_builder *builder = dx_graph_program(graph);
    for (size_t i = 0; i < dx_graph_value_count(graph); i++) {
        dx_exprs dims = dx_type_dims(dx_value_type(dx_graph_value(graph, i)));
        for (size_t axis = 0; axis < dims.count; axis++, ++*size_count)
            dx_program_add_result(builder, dims.items[axis]);
    }
    return dx_program_compile(builder);
}

/* Returns the formula's value when every symbol is `value`. */
static int64_t size_at(dx_ctx *ctx, const dx_expr *formula, int64_t value)
{
    dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        formula =
            dx_substitute(ctx, formula, &symbols.items[i], (const dx_expr *[]){dx_integer(ctx, value)}, 1);
    int64_t size = 0;
    dx_expr_int64(formula, &size);
    return size;
}

static double seconds_to_run(dx_graph *graph, const dx_program *program)
{
    size_t inputs = dx_graph_input_count(graph);
    int64_t(*sizes)[DX_MAX_RANK] = calloc(SIZE_SETS * inputs + 1, sizeof *sizes);
    const int64_t **shapes = calloc(SIZE_SETS * inputs + 1, sizeof *shapes);
    int64_t *slots = calloc(dx_program_slot_count(program), sizeof *slots);
    const char *why = sizes && shapes && slots ? NULL : "out of memory";
    for (size_t i = 0; !why && i < SIZE_SETS * inputs; i++) {
        dx_exprs dims = dx_type_dims(dx_value_type(dx_graph_input(graph, i % inputs)));
        for (size_t axis = 0; axis < dims.count; axis++)
            sizes[i][axis] = size_at(dx_graph_ctx(graph), dims.items[axis], (int64_t)(1 + i / inputs));
        shapes[i] = sizes[i];
    }
    double best = INFINITY;
    for (int round = 0; !why && round < ROUNDS; round++) {
        double start = now();
        for (size_t run = 0; run < RUNS_A_ROUND; run++)
            if (dx_program_run(program, shapes + run % SIZE_SETS * inputs, slots, &why) != DX_OK)
                break;
        best = fmin(best, (now() - start) / RUNS_A_ROUND);
    }
    if (why)
        fprintf(stderr, "error: %s\n", why);
    free(sizes);
    free(shapes);
    free(slots);
    return why ? NAN : best;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: bench_shape_program MODEL.onnx\n", stderr);
        return 2;
    }
    dx_ctx *ctx = dx_ctx_new();
    dx_onnx *model = dx_onnx_open(ctx, argv[1]);
    dx_graph *graph = infer(ctx, model);
    size_t size_count = 0;
    dx_program *program = compile_all_shapes(graph, &size_count);
    double running = program ? seconds_to_run(graph, program) : NAN;
    if (!program)
        fprintf(stderr, "error: %s\n", dx_ctx_message(ctx));
    if (!isnan(running)) {
        double inferring = seconds_to_infer(ctx, model);
        printf("| Tensors | Sizes | Inferring again | Shape program | Ratio |\n|---|---|---|---|---|\n"
               "| %zu | %zu | %.2f ms | %.2f us | %.0f |\n",
               dx_graph_value_count(graph), size_count, 1e3 * inferring, 1e6 * running, inferring / running);
    }
    dx_program_free(program);
    dx_ctx_free(ctx);
    return isnan(running) ? EXIT_FAILURE : EXIT_SUCCESS;
}

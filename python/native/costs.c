/* What a model or a graph costs, its shapes as C, and the sizes at which it runs. */
#include "report.h"
#include "request.h"
#include "session.h"

#include <dimexpr/cost.h>
#include <dimexpr/sizes.h>

/* Cost. */

typedef struct cost_options {
    long long alignment;
    int lists_places;
    const char *plot, *title, *c_name;
} cost_options;

static void find_cost(request *r)
{
    const cost_options *options = r->options;
    infer(r);
    if (r->verdict == DX_OK)
        r->result =
            dx_report_cost(r->report, &(dx_cost_options){sizeof(dx_cost_options), options->alignment});
    if (r->result && options->plot)
        dx_save_text(r->ctx, dx_cost_plot(r->result, options->title), options->plot);
}

static PyObject *total_object(dx_ctx *ctx, const void *cost, size_t measure)
{
    return Py_BuildValue("NN", number_object(ctx, dx_cost_total(cost, (dx_measure)measure)),
                         PyBool_FromLong(dx_cost_is_upper_bound(cost, (dx_measure)measure)));
}

static PyObject *held_name(dx_ctx *ctx, const void *peak, size_t index)
{
    (void)ctx;
    return text_object(dx_value_name(((const dx_peak *)peak)->values[index]));
}

static PyObject *peak_object(dx_ctx *ctx, const void *cost, size_t index)
{
    const dx_peak *peak = dx_cost_peak(cost, index);
    return Py_BuildValue("NNN", number_object(ctx, peak->bytes), node_object(peak->node),
                         tuple_object(ctx, peak, peak->value_count, held_name));
}

static PyObject *work_object(dx_ctx *ctx, const void *cost, size_t index)
{
    const dx_operator_work *work = dx_cost_operator(cost, index);
    return Py_BuildValue("NnN", text_object(work->op), (Py_ssize_t)work->node_count,
                         number_object(ctx, work->multiply_adds));
}

static PyObject *omission_object(dx_ctx *ctx, const void *cost, size_t index)
{
    (void)ctx;
    const dx_omission *omission = dx_cost_omission(cost, index);
    return Py_BuildValue("iNNs", (int)omission->measure, node_object(omission->node),
                         text_object(dx_value_name(omission->value)), omission->reason);
}

typedef struct placed_part {
    dx_cost *cost;
    const dx_subgraph *subgraph;
} placed_part;

static PyObject *place_object(dx_ctx *ctx, const void *state, size_t index)
{
    const placed_part *part = state;
    const dx_value *value = dx_subgraph_value(part->subgraph, index);
    const dx_expr *bytes = dx_cost_bytes(part->cost, value), *offset = dx_cost_offset(part->cost, value);
    return Py_BuildValue("NN", text_object(dx_value_name(value)),
                         bytes ? Py_BuildValue("NN", number_object(ctx, bytes), number_object(ctx, offset))
                               : Py_NewRef(Py_None));
}

static PyObject *places_object(dx_ctx *ctx, const void *cost, size_t index)
{
    const placed_part part = {(dx_cost *)cost, dx_graph_subgraph(dx_cost_graph(cost), index)};
    return tuple_object(ctx, &part, dx_subgraph_value_count(part.subgraph), place_object);
}

static PyObject *costs_object(dx_ctx *ctx, dx_cost *cost, bool lists_places)
{
    return Py_BuildValue("NNNNNN", text_object(dx_cost_text(cost, 0)),
                         tuple_object(ctx, cost, DX_ARENA_BYTES + 1, total_object),
                         tuple_object(ctx, cost, dx_cost_peak_count(cost), peak_object),
                         tuple_object(ctx, cost, dx_cost_operator_count(cost), work_object),
                         tuple_object(ctx, cost, dx_cost_omission_count(cost), omission_object),
                         tuple_object(ctx, cost,
                                      lists_places ? dx_graph_subgraph_count(dx_cost_graph(cost)) : 0,
                                      places_object));
}

static PyObject *cost_object(const request *r)
{
    return costs_object(r->ctx, r->result, ((const cost_options *)r->options)->lists_places);
}

static PyObject *cost_answer(const request *r, PyObject *question)
{
    (void)question;
    return unless_broken(r, cost_object);
}

static PyObject *call_cost(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *common = NULL, *plot = NULL, *title = NULL;
    cost_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O(LpOO)", &common, &options.alignment, &options.lists_places, &plot,
                          &title) ||
        (plot != Py_None && !PyArg_Parse(plot, "y", &options.plot)) ||
        (title != Py_None && !PyArg_Parse(title, "y", &options.title)))
        return NULL;
    return serve(find_cost, cost_answer, arguments, &options);
}

static dx_cost *cost_of_graph(dx_graph *graph, int64_t alignment)
{
    PyThreadState *thread = PyEval_SaveThread();
    dx_cost *cost = dx_graph_cost(graph, &(dx_cost_options){sizeof(dx_cost_options), alignment});
    PyEval_RestoreThread(thread);
    return cost;
}

static PyObject *call_graph_cost(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    cost_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&Lp", to_session, &self, to_address, &graph, &options.alignment,
                          &options.lists_places))
        return NULL;
    dx_cost *cost = cost_of_graph(graph, options.alignment);
    PyObject *result = cost ? costs_object(self->ctx, cost, options.lists_places) : NULL;
    dx_cost_free(cost);
    return reply(self, result);
}

/* Emitting. */

/* Returns the source, and whether the memory plan leaves a tensor out. */
static PyObject *emitted_object(dx_cost *cost, const char *name)
{
    bool is_incomplete = false;
    for (size_t i = 0; i < dx_cost_omission_count(cost); i++)
        is_incomplete |= dx_cost_omission(cost, i)->measure == DX_PEAK_BYTES;
    const char *source = dx_cost_emit(cost, &(dx_emit_options){sizeof(dx_emit_options), name});
    return Py_BuildValue("NN", text_object(source), PyBool_FromLong(is_incomplete));
}

static PyObject *emitted_model(const request *r)
{
    return emitted_object(r->result, ((const cost_options *)r->options)->c_name);
}

static PyObject *emit_answer(const request *r, PyObject *question)
{
    (void)question;
    return unless_broken(r, emitted_model);
}

static PyObject *call_emit(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *common = NULL;
    cost_options options = {0};
    if (!PyArg_ParseTuple(arguments, "Os", &common, &options.c_name))
        return NULL;
    return serve(find_cost, emit_answer, arguments, &options);
}

static PyObject *call_emit_graph(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&s", to_session, &self, to_address, &graph, &name))
        return NULL;
    dx_cost *cost = cost_of_graph(graph, 0);
    PyObject *result = cost ? emitted_object(cost, name) : NULL;
    dx_cost_free(cost);
    return reply(self, result);
}

/* Sizes. */

typedef struct sizes_options {
    dx_sizes_options search;
    const char *memory;
} sizes_options;

static void find_sizes(request *r)
{
    sizes_options options = *(const sizes_options *)r->options;
    options.search.memory = options.memory ? dx_parse_bytes(r->ctx, options.memory) : 0;
    infer(r);
    if (r->verdict == DX_OK)
        r->result = dx_find_sizes(r->report, &options.search);
}

static PyObject *symbol_name(dx_ctx *ctx, const void *sizes, size_t index)
{
    (void)ctx;
    return text_object(dx_expr_name(dx_sizes_symbols(sizes).items[index]));
}

static PyObject *point_object(dx_ctx *ctx, const void *sizes, size_t index)
{
    (void)ctx;
    const dx_ints point = dx_sizes_point(sizes, index);
    return ints_object(point.items, point.count);
}

static PyObject *note_object(dx_ctx *ctx, const void *sizes, size_t index)
{
    (void)ctx;
    return text_object(dx_sizes_note(sizes, index));
}

static PyObject *solution_object(const request *r)
{
    const dx_sizes *sizes = r->result;
    return Py_BuildValue("NNNNN", tuple_object(r->ctx, sizes, dx_sizes_symbols(sizes).count, symbol_name),
                         tuple_object(r->ctx, sizes, dx_sizes_count(sizes), point_object),
                         text_object(dx_sizes_text(sizes)), text_object(dx_sizes_problem(sizes)),
                         tuple_object(r->ctx, sizes, dx_sizes_note_count(sizes), note_object));
}

static PyObject *sizes_answer(const request *r, PyObject *question)
{
    (void)question;
    return unless_broken(r, solution_object);
}

static PyObject *call_sizes(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *common = NULL;
    sizes_options options = {{sizeof(dx_sizes_options)}};
    int goal = 0;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O(iznz)", &common, &goal, &options.search.name, &count,
                          &options.memory))
        return NULL;
    options.search.goal = (dx_sizes_goal)goal;
    options.search.count = (size_t)count;
    return serve(find_sizes, sizes_answer, arguments, &options);
}

/* Inputs. */

static PyObject *input_object(dx_ctx *ctx, const void *graph, size_t index)
{
    const dx_value *input = dx_graph_input(graph, index);
    const dx_range indices = dx_value_index_range(input);
    return Py_BuildValue("NNN", text_object(dx_value_name(input)), type_object(ctx, dx_value_type(input)),
                         indices.min == 0 ? PyLong_FromLongLong(indices.max + 1) : Py_NewRef(Py_None));
}

static PyObject *inputs_object(const request *r)
{
    const dx_graph *graph = dx_report_graph(r->report);
    return tuple_object(r->ctx, graph, dx_graph_input_count(graph), input_object);
}

static PyObject *inputs_answer(const request *r, PyObject *question)
{
    (void)question;
    return unless_broken(r, inputs_object);
}

static PyObject *call_inputs(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, inputs_answer, arguments, NULL);
}

PyMethodDef cost_functions[] = {
    {"cost", call_cost, METH_VARARGS},
    {"graph_cost", call_graph_cost, METH_VARARGS},
    {"emit", call_emit, METH_VARARGS},
    {"emit_graph", call_emit_graph, METH_VARARGS},
    {"sizes", call_sizes, METH_VARARGS},
    {"inputs", call_inputs, METH_VARARGS},
    {0},
};

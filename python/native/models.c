/* Checking a model, and handing over what was found. */
#include "native.h"

#include <dimexpr/onnx.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    const char *path; /* NULL if the model is in `bytes`. */
    Py_buffer bytes;
    PyObject *inputs, *assumptions, *sizes, *limits;
    dx_ctx *ctx;
    dx_onnx *model;
    dx_report *report;
    dx_status verdict;
} request;

/* Running. */

static bool read_model(request *r)
{
    PyThreadState *thread = PyEval_SaveThread();
    r->model =
        r->path ? dx_onnx_open(r->ctx, r->path) : dx_onnx_read(r->ctx, r->bytes.buf, (size_t)r->bytes.len);
    r->report = dx_onnx_report(r->model);
    PyEval_RestoreThread(thread);
    return succeeded(r->ctx, r->path);
}

static bool replace_inputs(const request *r)
{
    for (Py_ssize_t i = 0; i < PyList_Size(r->inputs); i++) {
        const char *name = NULL, *text = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(r->inputs, i), "ss", &name, &text))
            return false;
        const dx_type *type = dx_type_parse(r->ctx, text);
        if (!succeeded(r->ctx, text) || dx_onnx_set_input(r->model, name, type) != DX_OK)
            return false;
    }
    return true;
}

static bool assume(const request *r)
{
    const dx_expr **conditions = parse_formulas(r->ctx, r->assumptions);
    for (size_t i = 0; conditions && conditions[i]; i++)
        dx_report_assume(r->report, conditions[i]);
    PyMem_Free((void *)conditions);
    return succeeded(r->ctx, NULL);
}

static bool bind_sizes(const request *r)
{
    for (Py_ssize_t i = 0; i < PyList_Size(r->sizes); i++) {
        const char *name = NULL;
        long long value = 0;
        if (!PyArg_ParseTuple(PyList_GetItem(r->sizes, i), "sL", &name, &value))
            return false;
        dx_report_bind(r->report, name, value);
    }
    return true;
}

static bool run(request *r)
{
    if (!read_model(r) || !replace_inputs(r) || !assume(r) || !bind_sizes(r))
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    r->verdict = dx_report_run(r->report);
    PyEval_RestoreThread(thread);
    return succeeded(r->ctx, NULL);
}

/* The report as tuples. */

static PyObject *input_name(dx_ctx *ctx, const void *graph, size_t index)
{
    (void)ctx;
    return text_object(dx_value_name(dx_graph_input(graph, index)));
}

static PyObject *output_name(dx_ctx *ctx, const void *graph, size_t index)
{
    (void)ctx;
    return text_object(dx_value_name(dx_graph_output(graph, index)));
}

static PyObject *size_object(dx_ctx *ctx, const void *type, size_t axis)
{
    const dx_expr *size = dx_type_dims(type).items[axis];
    int64_t integer = 0;
    return dx_expr_int64(size, &integer) ? PyLong_FromLongLong(integer) : formula_object(ctx, size);
}

static PyObject *type_object(dx_ctx *ctx, const dx_type *type)
{
    const bool is_tensor = dx_type_kind_of(type) == DX_TYPE_TENSOR;
    const dx_exprs dims = dx_type_dims(type);
    return Py_BuildValue("zNN", is_tensor ? dx_dtype_name(dx_type_dtype(type)) : NULL,
                         dims.items ? tuple_object(ctx, type, dims.count, size_object) : Py_NewRef(Py_None),
                         text_object(dx_type_print(ctx, type)));
}

typedef struct value_source {
    const dx_graph *graph;
    PyObject *types; /* A dict by address, since very many values may share one long type. */
} value_source;

static PyObject *value_object(dx_ctx *ctx, const void *source, size_t index)
{
    const value_source *from = source;
    const dx_value *value = dx_graph_value(from->graph, index);
    PyObject *key = PyLong_FromVoidPtr((void *)dx_value_type(value));
    PyObject *type = key ? Py_XNewRef(PyDict_GetItem(from->types, key)) : NULL;
    if (key && !type) {
        type = type_object(ctx, dx_value_type(value));
        if (type && PyDict_SetItem(from->types, key, type) < 0)
            Py_CLEAR(type);
    }
    Py_XDECREF(key);
    return type ? Py_BuildValue("NN", text_object(dx_value_name(value)), type) : NULL;
}

static PyObject *values_object(dx_ctx *ctx, const dx_graph *graph)
{
    const value_source source = {graph, PyDict_New()};
    PyObject *values = tuple_object(ctx, &source, dx_graph_value_count(graph), value_object);
    Py_XDECREF(source.types);
    return values;
}

static PyObject *node_object(const dx_node *node)
{
    if (!node)
        return Py_NewRef(Py_None);
    const dx_value *output = dx_node_output(node, 0);
    return Py_BuildValue("NNN", text_object(dx_node_name(node)), text_object(dx_node_op(node)),
                         text_object(output ? dx_value_name(output) : NULL));
}

static PyObject *requirement_object(dx_ctx *ctx, const dx_requirement *requirement)
{
    return Py_BuildValue("NNN", formula_object(ctx, requirement->condition), text_object(requirement->reason),
                         node_object(requirement->node));
}

static PyObject *kept_object(dx_ctx *ctx, const void *graph, size_t index)
{
    return requirement_object(ctx, dx_graph_requirement(graph, index));
}

static PyObject *settled_object(dx_ctx *ctx, const void *report, size_t index)
{
    return requirement_object(ctx, dx_report_settled(report, index));
}

static PyObject *diagnostic_object(dx_ctx *ctx, const void *report, size_t index)
{
    const dx_diagnostic *found = dx_report_diagnostic(report, index);
    return Py_BuildValue("N(sNNNNNN)", PyBool_FromLong(found->severity == DX_SEVERITY_ERROR), found->code,
                         text_object(found->message), node_object(found->node),
                         formula_object(ctx, found->condition), text_object(found->note),
                         text_object(found->help), node_object(found->other_node));
}

static PyObject *report_object(const request *r)
{
    dx_ctx *ctx = r->ctx;
    const dx_graph *graph = dx_report_graph(r->report);
    PyObject *text = text_object(dx_report_text(r->report, 0));
    return Py_BuildValue(
        "NNNNNNN", text, tuple_object(ctx, graph, dx_graph_input_count(graph), input_name),
        tuple_object(ctx, graph, dx_graph_output_count(graph), output_name), values_object(ctx, graph),
        tuple_object(ctx, graph, dx_graph_requirement_count(graph), kept_object),
        tuple_object(ctx, r->report, dx_report_settled_count(r->report), settled_object),
        tuple_object(ctx, r->report, dx_report_diagnostic_count(r->report), diagnostic_object));
}

/* The annotated model. */

static bool write_bytes(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static PyObject *annotated_object(const request *r)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    const dx_status status = dx_onnx_annotate(r->model, dx_report_graph(r->report), write_bytes, stream);
    const bool fits = fclose(stream) == 0 && status != DX_ERR_IO;
    PyEval_RestoreThread(thread);
    PyObject *result = fits ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : PyErr_NoMemory();
    free(bytes);
    return result;
}

/* Entries. */

static PyObject *check_answer(const request *r, PyObject *annotate)
{
    PyObject *model = annotate == Py_True && r->verdict == DX_OK ? annotated_object(r) : Py_NewRef(Py_None);
    return model ? Py_BuildValue("NN", report_object(r), model) : NULL;
}

static PyObject *explain_answer(const request *r, PyObject *tensor)
{
    const char *name = NULL;
    return PyArg_Parse(tensor, "s", &name) ? text_object(dx_report_explain(r->report, name, 0)) : NULL;
}

typedef PyObject *answer_builder(const request *r, PyObject *question);

static PyObject *serve(answer_builder *answer, PyObject *arguments)
{
    request r = {0};
    PyObject *question = NULL;
    int is_path = 0;
    if (!PyArg_ParseTuple(arguments, "(y*pO!O!O!O!)O", &r.bytes, &is_path, &PyList_Type, &r.inputs,
                          &PyList_Type, &r.assumptions, &PyList_Type, &r.sizes, &PyList_Type, &r.limits,
                          &question))
        return NULL;
    r.path = is_path ? PyBytes_AsString(r.bytes.obj) : NULL;
    r.ctx = open_context(r.limits);
    PyObject *result = close_context(r.ctx, r.ctx && run(&r) ? answer(&r, question) : NULL);
    PyBuffer_Release(&r.bytes);
    return result;
}

static PyObject *call_check(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(check_answer, arguments);
}

static PyObject *call_explain(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(explain_answer, arguments);
}

PyMethodDef model_functions[] = {
    {"check", call_check, METH_VARARGS},
    {"explain", call_explain, METH_VARARGS},
    {0},
};

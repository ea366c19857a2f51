/* Checking a model, and writing a new one. */
#include "native.h"
#include "report.h"

#include <dimexpr/model.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    const char *path; /* NULL if the model is in `bytes`. */
    Py_buffer bytes;
    PyObject *inputs, *assumptions, *sizes, *limits;
    const char *runtime; /* May be NULL. */
    int is_strict, reads_external;
    dx_unfreeze_options unfreezing;
    dx_ctx *ctx;
    dx_model *model;
    dx_report *report;
    dx_status verdict;
    dx_rewrite *rewrite;
} request;

/* Running. */

static bool read_model(request *r)
{
    PyThreadState *thread = PyEval_SaveThread();
    r->model =
        r->path ? dx_model_open(r->ctx, r->path) : dx_model_read(r->ctx, r->bytes.buf, (size_t)r->bytes.len);
    if (r->reads_external)
        dx_model_read_external_constants(r->model);
    r->report = dx_model_report(r->model);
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
        if (!succeeded(r->ctx, text) || dx_model_set_input(r->model, name, type) != DX_OK)
            return false;
    }
    return true;
}

static bool assume(const request *r)
{
    /* The model has declared which of its symbols may be negative. */
    for (Py_ssize_t i = 0; i < PyList_Size(r->assumptions); i++) {
        const char *text = NULL;
        PyObject *signed_names = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(r->assumptions, i), "sO", &text, &signed_names))
            return false;
        dx_report_assume_text(r->report, text);
        if (!succeeded(r->ctx, text))
            return false;
    }
    return true;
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

static bool set_runtime(const request *r)
{
    dx_runtime runtime = DX_RUNTIME_NONE;
    if (r->runtime)
        dx_runtime_named(r->ctx, r->runtime, &runtime);
    return dx_report_set_runtime(r->report, runtime) == DX_OK;
}

/* A job runs without the GIL. */
typedef void job(request *r);

static void infer(request *r)
{
    r->verdict = dx_report_run(r->report);
}

static void optimize(request *r)
{
    r->rewrite = dx_optimize(r->report);
}

static void unfreeze(request *r)
{
    r->rewrite = dx_unfreeze(r->report, &r->unfreezing);
}

static bool run(request *r, job *work)
{
    if (!read_model(r) || !set_runtime(r) || !replace_inputs(r) || !assume(r) || !bind_sizes(r))
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    work(r);
    PyEval_RestoreThread(thread);
    return succeeded(r->ctx, NULL);
}

/* The written model. */

static bool write_bytes(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

typedef dx_status model_writer(const request *r, FILE *stream);

static dx_status write_annotated(const request *r, FILE *stream)
{
    return dx_model_annotate(r->model, dx_report_graph(r->report), write_bytes, stream);
}

static dx_status write_rewritten(const request *r, FILE *stream)
{
    return dx_model_write_rewrite(r->model, r->rewrite, write_bytes, stream);
}

static PyObject *bytes_object(const request *r, model_writer *write)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    const dx_status status = write(r, stream);
    const bool fits = fclose(stream) == 0 && status != DX_ERR_IO;
    PyEval_RestoreThread(thread);
    PyObject *result = fits ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : PyErr_NoMemory();
    free(bytes);
    return result;
}

/* Returns the messages of the graph's diagnostics from `first` on. */
static PyObject *messages_since(const dx_graph *graph, size_t first)
{
    PyObject *messages = PyList_New(0);
    for (size_t i = first; messages && i < dx_graph_diagnostic_count(graph); i++) {
        PyObject *message = text_object(dx_graph_diagnostic(graph, i)->message);
        if (!message || PyList_Append(messages, message) != 0)
            Py_CLEAR(messages);
        Py_XDECREF(message);
    }
    return messages;
}

/* What a rewrite did. */

static PyObject *operator_object(dx_ctx *ctx, const void *rewrite, size_t index)
{
    (void)ctx;
    const dx_operator_count *count = dx_rewrite_operator(rewrite, index);
    return Py_BuildValue("N(nn)", text_object(count->op), (Py_ssize_t)count->before,
                         (Py_ssize_t)count->after);
}

static PyObject *reliance_object(dx_ctx *ctx, const void *rewrite, size_t index)
{
    (void)ctx;
    return text_object(dx_rewrite_reliance(rewrite, index));
}

static PyObject *changes_object(const request *r)
{
    if (!dx_rewrite_graph(r->rewrite))
        return Py_NewRef(Py_None);
    return Py_BuildValue(
        "NN", tuple_object(r->ctx, r->rewrite, dx_rewrite_operator_count(r->rewrite), operator_object),
        tuple_object(r->ctx, r->rewrite, dx_rewrite_reliance_count(r->rewrite), reliance_object));
}

/* Returns the new model's bytes, or None once it is in the file `output`. */
static PyObject *deliver(const request *r, PyObject *output, const char **warning)
{
    const char *path = NULL;
    if (output == Py_None)
        return bytes_object(r, write_rewritten);
    if (!PyArg_Parse(output, "y", &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    dx_model_save_rewrite(r->model, r->rewrite, path, warning);
    PyEval_RestoreThread(thread);
    return succeeded(r->ctx, path) ? Py_NewRef(Py_None) : NULL;
}

/* Entries. */

static PyObject *check_answer(const request *r, PyObject *annotate)
{
    PyObject *findings = report_object(r->ctx, r->report, r->is_strict);
    if (!findings)
        return NULL;
    const dx_graph *graph = dx_report_graph(r->report);
    const size_t diagnostics = dx_graph_diagnostic_count(graph);
    PyObject *model =
        annotate == Py_True && r->verdict == DX_OK ? bytes_object(r, write_annotated) : Py_NewRef(Py_None);
    return Py_BuildValue("NNN", findings, model, model ? messages_since(graph, diagnostics) : NULL);
}

static PyObject *explain_answer(const request *r, PyObject *tensor)
{
    const char *name = NULL;
    return PyArg_Parse(tensor, "s", &name) ? text_object(dx_report_explain(r->report, name, 0)) : NULL;
}

/* The file is written last, so that no later failure leaves one behind. */
static PyObject *rewrite_answer(const request *r, PyObject *output)
{
    PyObject *summary = Py_BuildValue("NNN", report_object(r->ctx, r->report, false),
                                      text_object(dx_rewrite_text(r->rewrite, 0)), changes_object(r));
    if (!summary)
        return NULL;
    const char *warning = NULL;
    PyObject *model = dx_rewrite_graph(r->rewrite) ? deliver(r, output, &warning) : Py_NewRef(Py_None);
    return Py_BuildValue("NNN", summary, model, model ? text_object(warning) : NULL);
}

typedef PyObject *answer_builder(const request *r, PyObject *question);

static PyObject *serve(job *work, answer_builder *answer, PyObject *arguments, request r)
{
    PyObject *question = NULL;
    int is_path = 0;
    if (!PyArg_ParseTuple(arguments, "(y*pO!O!O!O!zpp)O", &r.bytes, &is_path, &PyList_Type, &r.inputs,
                          &PyList_Type, &r.assumptions, &PyList_Type, &r.sizes, &PyList_Type, &r.limits,
                          &r.runtime, &r.is_strict, &r.reads_external, &question))
        return NULL;
    r.path = is_path ? PyBytes_AsString(r.bytes.obj) : NULL;
    r.ctx = open_context(r.limits);
    PyObject *result = close_context(r.ctx, r.ctx && run(&r, work) ? answer(&r, question) : NULL);
    PyBuffer_Release(&r.bytes);
    return result;
}

static PyObject *call_check(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, check_answer, arguments, (request){0});
}

static PyObject *call_explain(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, explain_answer, arguments, (request){0});
}

static PyObject *call_optimize(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(optimize, rewrite_answer, arguments, (request){0});
}

/* The names belong to `pairs`, which is a tuple, so they last while the GIL is released. */
static bool read_axes(PyObject *pairs, dx_batch_axis *axes)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(pairs); i++) {
        PyObject *axis = NULL;
        axes[i].axis = DX_NO_BATCH_AXIS;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sO", &axes[i].name, &axis) ||
            (axis != Py_None && !PyArg_Parse(axis, "i", &axes[i].axis)))
            return false;
    }
    return true;
}

static PyObject *call_unfreeze(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *common = NULL, *pairs = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O!zO!", &PyTuple_Type, &common, &name, &PyTuple_Type, &pairs))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(pairs);
    dx_batch_axis *axes = PyMem_Calloc(count + 1, sizeof *axes);
    if (!axes)
        return PyErr_NoMemory();
    const request r = {.unfreezing = {sizeof(dx_unfreeze_options), name, axes, count}};
    PyObject *result = read_axes(pairs, axes) ? serve(unfreeze, rewrite_answer, common, r) : NULL;
    PyMem_Free(axes);
    return result;
}

PyMethodDef model_functions[] = {
    {"check", call_check, METH_VARARGS},
    {"explain", call_explain, METH_VARARGS},
    {"optimize", call_optimize, METH_VARARGS},
    {"unfreeze", call_unfreeze, METH_VARARGS},
    {0},
};

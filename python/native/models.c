/* Checking a model, and writing a new one. */
#include "report.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

static void optimize(request *r)
{
    if (dx_model_require_writer(r->model) == DX_OK)
        r->result = dx_optimize(r->report);
}

static void unfreeze(request *r)
{
    if (dx_model_require_writer(r->model) == DX_OK)
        r->result = dx_unfreeze(r->report, r->options);
}

/* The written model. */

typedef struct byte_buffer {
    char *bytes;
    size_t size, capacity;
} byte_buffer;

static bool append_bytes(void *payload, const void *bytes, size_t size)
{
    byte_buffer *buffer = payload;
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        const size_t capacity = 2 * buffer->size + size + 1;
        char *larger = realloc(buffer->bytes, capacity);
        if (!larger)
            return false;
        buffer->bytes = larger;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

typedef dx_status model_writer(const request *r, byte_buffer *buffer);

static dx_status write_annotated(const request *r, byte_buffer *buffer)
{
    return dx_model_annotate(r->model, dx_report_graph(r->report), append_bytes, buffer);
}

static dx_status write_rewritten(const request *r, byte_buffer *buffer)
{
    return dx_model_write_rewrite(r->model, r->result, append_bytes, buffer);
}

static PyObject *bytes_object(const request *r, model_writer *write)
{
    byte_buffer buffer = {0};
    PyThreadState *thread = PyEval_SaveThread();
    const bool fits = write(r, &buffer) != DX_ERR_IO;
    PyEval_RestoreThread(thread);
    PyObject *result =
        fits ? PyBytes_FromStringAndSize(buffer.bytes, (Py_ssize_t)buffer.size) : PyErr_NoMemory();
    free(buffer.bytes);
    return result;
}

static PyObject *message_of_report(dx_ctx *ctx, const void *report, size_t index)
{
    (void)ctx;
    return text_object(dx_report_diagnostic(report, index)->message);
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
    const dx_operator_change *count = dx_rewrite_operator(rewrite, index);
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
    if (!dx_rewrite_graph(r->result))
        return Py_NewRef(Py_None);
    return Py_BuildValue(
        "NN", tuple_object(r->ctx, r->result, dx_rewrite_operator_count(r->result), operator_object),
        tuple_object(r->ctx, r->result, dx_rewrite_reliance_count(r->result), reliance_object));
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
    dx_model_save_rewrite(r->model, r->result, path, warning);
    PyEval_RestoreThread(thread);
    return succeeded(r->ctx, path) ? Py_NewRef(Py_None) : NULL;
}

/* Entries. */

static PyObject *check_answer(const request *r, PyObject *question)
{
    (void)question;
    return report_object(r->ctx, r->report, r->is_strict);
}

static PyObject *annotated_object(const request *r)
{
    const dx_graph *graph = dx_report_graph(r->report);
    const size_t diagnostics = dx_graph_diagnostic_count(graph);
    PyObject *model = bytes_object(r, write_annotated);
    if (!model)
        return NULL;
    PyObject *warnings =
        tuple_object(r->ctx, r->report, dx_report_diagnostic_count(r->report), message_of_report);
    return Py_BuildValue("NNN", model, warnings, warnings ? messages_since(graph, diagnostics) : NULL);
}

static PyObject *annotate_answer(const request *r, PyObject *question)
{
    (void)question;
    return unless_broken(r, annotated_object);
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
                                      text_object(dx_rewrite_text(r->result, 0)), changes_object(r));
    if (!summary)
        return NULL;
    const char *warning = NULL;
    PyObject *model = dx_rewrite_graph(r->result) ? deliver(r, output, &warning) : Py_NewRef(Py_None);
    return Py_BuildValue("NNN", summary, model, model ? text_object(warning) : NULL);
}

static PyObject *call_check(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, check_answer, arguments, NULL);
}

static PyObject *call_annotate(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, annotate_answer, arguments, NULL);
}

static PyObject *call_explain(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(infer, explain_answer, arguments, NULL);
}

static PyObject *call_optimize(PyObject *module, PyObject *arguments)
{
    (void)module;
    return serve(optimize, rewrite_answer, arguments, NULL);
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
    const dx_unfreeze_options options = {sizeof options, name, axes, count};
    PyObject *result = read_axes(pairs, axes) ? serve(unfreeze, rewrite_answer, common, &options) : NULL;
    PyMem_Free(axes);
    return result;
}

PyMethodDef model_functions[] = {
    {"check", call_check, METH_VARARGS},       {"annotate", call_annotate, METH_VARARGS},
    {"explain", call_explain, METH_VARARGS},   {"optimize", call_optimize, METH_VARARGS},
    {"unfreeze", call_unfreeze, METH_VARARGS}, {0},
};

#include "request.h"

#include "report.h"

#include <dimexpr/formats.h>

static bool read_model(request *r)
{
    PyThreadState *thread = PyEval_SaveThread();
    dx_register_program_formats(r->ctx);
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

void infer(request *r)
{
    r->verdict = dx_report_run(r->report);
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

PyObject *unless_broken(const request *r, PyObject *(*answer)(const request *r))
{
    return r->verdict == DX_OK ? Py_BuildValue("ON", Py_None, answer(r))
                               : Py_BuildValue("NO", report_object(r->ctx, r->report, false), Py_None);
}

PyObject *serve(job *work, answer_builder *answer, PyObject *arguments, const void *options)
{
    request r = {.options = options};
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

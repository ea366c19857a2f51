/* Making plans and running them. */
#include "exchange.h"

#include <stdlib.h>

enum { LONGEST_EXPLANATION = 1024, MOST_OUTPUTS = 2 };

static const char plan_name[] = "dimexpr.plan";

/* Plans. */

static void free_plan(PyObject *capsule)
{
    dx_plan_free(PyCapsule_GetPointer(capsule, plan_name));
}

static PyObject *plan_object(dx_ctx *ctx, dx_plan *plan)
{
    PyObject *capsule = plan ? PyCapsule_New(plan, plan_name, free_plan) : NULL;
    if (!capsule)
        dx_plan_free(plan);
    return close_context(ctx, capsule);
}

/* These two are converters for PyArg_ParseTuple(). */

static int read_kind(PyObject *tuple, void *target)
{
    DLTensor *like = target;
    return PyArg_ParseTuple(tuple, "bbHi", &like->dtype.code, &like->dtype.bits, &like->dtype.lanes,
                            &like->ndim);
}

typedef struct integers {
    int64_t items[DX_MAX_RANK];
    size_t count;
} integers;

static int read_integers(PyObject *tuple, void *target)
{
    integers *list = target;
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count > DX_MAX_RANK)
        PyErr_SetString(PyExc_ValueError, "an array has at most 64 axes");
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        list->items[list->count++] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    return !PyErr_Occurred();
}

static PyObject *call_plan_reduce(PyObject *module, PyObject *arguments)
{
    (void)module;
    DLTensor like = {0};
    dx_reduction reduction = {.size = sizeof reduction};
    integers axes = {0};
    int keepdim = 0;
    const char *dtype = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&pdz", read_kind, &like, &reduction.op, read_integers, &axes,
                          &keepdim, &reduction.correction, &dtype))
        return NULL;
    dx_ctx *ctx = dx_ctx_new();
    reduction.axes = axes.items;
    reduction.axis_count = axes.count;
    reduction.keepdim = keepdim;
    reduction.out_dtype = dtype ? dx_type_dtype(dx_type_parse(ctx, dtype)) : DX_DTYPE_UNKNOWN;
    return plan_object(ctx, succeeded(ctx, dtype) ? dx_plan_reduce(ctx, &like, &reduction) : NULL);
}

static PyObject *call_plan_broadcast_to(PyObject *module, PyObject *arguments)
{
    (void)module;
    DLTensor like = {0};
    integers shape = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&", read_kind, &like, read_integers, &shape))
        return NULL;
    dx_ctx *ctx = dx_ctx_new();
    return plan_object(ctx, dx_plan_broadcast_to(ctx, &like, shape.items, shape.count));
}

/* Runs. */

/* Room for a tensor's description, and for one axis more. */
typedef struct layout {
    int64_t sizes[DX_MAX_RANK + 1], strides[DX_MAX_RANK + 1];
} layout;

/* Copies the description, which another thread could change once the GIL is released, and appends
 * `new_axes` axes of size 1. */
static bool take_view(PyObject *capsule, bool writes, int new_axes, layout *room, DLTensor *view)
{
    const DLTensor *given = borrow_tensor(capsule, writes);
    if (!given)
        return false;
    *view = *given;
    view->ndim += new_axes;
    view->shape = room->sizes;
    view->strides = given->strides ? room->strides : NULL;
    for (int axis = 0; axis < view->ndim; axis++) {
        room->sizes[axis] = axis < given->ndim ? given->shape[axis] : 1;
        room->strides[axis] = axis < given->ndim && given->strides ? given->strides[axis] : 1;
    }
    return true;
}

typedef struct run {
    const dx_plan *plan;
    int new_axes;
    dx_run_options options;
    size_t output_count;
    DLTensor input, outputs[MOST_OUTPUTS];
    layout input_layout, output_layouts[MOST_OUTPUTS];
} run;

/* A plan calls its input's sizes size0, size1 and so on, so the message starts with them all. */
static void refuse_run(const run *r, const DLTensor *outputs, dx_status status, const char *why)
{
    if (status != DX_ERR_SHAPE && status != DX_ERR_DOMAIN) {
        raise_status(status, NULL, why);
        return;
    }
    char text[LONGEST_EXPLANATION];
    if (dx_plan_explain(r->plan, &r->input, 1, outputs, r->output_count, &r->options, text, sizeof text) > 0)
        why = text;
    PyObject *shape = ints_object(r->input.shape, (size_t)(r->input.ndim - r->new_axes));
    PyObject *subject = shape ? PyUnicode_FromFormat("for input sizes %R", shape) : NULL;
    if (subject)
        raise_status(status, PyUnicode_AsUTF8AndSize(subject, NULL), why);
    Py_XDECREF(subject);
    Py_XDECREF(shape);
}

static bool measure(run *r)
{
    for (size_t i = 0; i < r->output_count; i++)
        r->outputs[i] = (DLTensor){.ndim = DX_MAX_RANK, .shape = r->output_layouts[i].sizes};
    const char *why = NULL;
    const dx_status status =
        dx_plan_measure(r->plan, &r->input, 1, r->outputs, r->output_count, &r->options.workspace_size, &why);
    if (status != DX_OK)
        refuse_run(r, NULL, status, why);
    return status == DX_OK;
}

/* Returns a tuple with new storage for each None in `outs`, and None for each capsule. */
static PyObject *bind_outputs(run *r, PyObject *const *outs)
{
    PyObject *results = PyTuple_New((Py_ssize_t)r->output_count);
    for (size_t i = 0; results && i < r->output_count; i++) {
        PyObject *result = NULL;
        if (outs[i] == Py_None)
            result = new_storage(&r->outputs[i]);
        else if (take_view(outs[i], true, 0, &r->output_layouts[i], &r->outputs[i]))
            result = Py_NewRef(Py_None);
        if (!result || PyTuple_SetItem(results, (Py_ssize_t)i, result) < 0)
            Py_CLEAR(results);
    }
    return results;
}

/* Such a run takes microseconds, and getting the GIL back from a busy thread takes milliseconds. */
static bool is_brief(const run *r)
{
    enum { FEW_ELEMENTS = 4096 };
    return count_elements(&r->input) <= FEW_ELEMENTS && count_elements(&r->outputs[0]) <= FEW_ELEMENTS;
}

static bool execute(run *r)
{
    dx_run_options *options = &r->options;
    if (options->workspace_size &&
        posix_memalign(&options->workspace, ALIGNMENT, options->workspace_size) != 0) {
        PyErr_NoMemory();
        return false;
    }
    const char *why = NULL;
    PyThreadState *thread = is_brief(r) ? NULL : PyEval_SaveThread();
    const dx_status status = dx_plan_run(r->plan, &r->input, 1, r->outputs, r->output_count, options, &why);
    if (thread)
        PyEval_RestoreThread(thread);
    if (status != DX_OK)
        refuse_run(r, r->outputs, status, why);
    free(options->workspace);
    return status == DX_OK;
}

static PyObject *call_run(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    enum { PLAN, INPUT, ADD_AXIS, THREADS, FIRST_OUT };
    if (count <= FIRST_OUT || count > FIRST_OUT + MOST_OUTPUTS)
        return PyErr_Format(PyExc_TypeError, "run() takes 1 to %d outputs", MOST_OUTPUTS);
    run r; /* Its layouts are too large to clear on every call. */
    r.plan = PyCapsule_GetPointer(arguments[PLAN], plan_name);
    r.new_axes = arguments[ADD_AXIS] == Py_True;
    r.options = (dx_run_options){.size = sizeof r.options, .threads = (int)PyLong_AsLong(arguments[THREADS])};
    r.output_count = (size_t)(count - FIRST_OUT);
    if (PyErr_Occurred() || !take_view(arguments[INPUT], false, r.new_axes, &r.input_layout, &r.input) ||
        !measure(&r))
        return NULL;
    PyObject *results = bind_outputs(&r, arguments + FIRST_OUT);
    if (results && !execute(&r))
        Py_CLEAR(results);
    return results;
}

/* Capsules. */

static PyObject *call_kind_of(PyObject *module, PyObject *capsule)
{
    (void)module;
    const DLTensor *tensor = borrow_tensor(capsule, false);
    if (!tensor)
        return NULL;
    return Py_BuildValue("iiii", tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes, tensor->ndim);
}

static PyObject *call_export(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    return count == 2 ? export_storage(arguments[0], arguments[1] == Py_True)
                      : PyErr_Format(PyExc_TypeError, "export() takes 2 arguments");
}

static PyObject *call_relabel(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule = NULL;
    unsigned char code = 0;
    return PyArg_ParseTuple(arguments, "Ob", &capsule, &code) && relabel_tensor(capsule, code)
               ? Py_NewRef(capsule)
               : NULL;
}

PyMethodDef array_functions[] = {
    {"plan_reduce", call_plan_reduce, METH_VARARGS},
    {"plan_broadcast_to", call_plan_broadcast_to, METH_VARARGS},
    {"run", (PyCFunction)(void (*)(void))call_run, METH_FASTCALL},
    {"kind_of", call_kind_of, METH_O},
    {"export", (PyCFunction)(void (*)(void))call_export, METH_FASTCALL},
    {"relabel", call_relabel, METH_VARARGS},
    {0},
};

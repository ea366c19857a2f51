/* Making plans and running them. */
#include "exchange.h"

#include <stdlib.h>

enum { LONGEST_EXPLANATION = 1024 };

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

/* A tensor with room for its sizes, and for one axis more. */
typedef struct view {
    DLTensor tensor;
    int64_t sizes[DX_MAX_RANK + 1], strides[DX_MAX_RANK + 1];
} view;

/* Copies the description, which another thread could change once the GIL is released, and appends
 * `new_axes` axes of size 1. */
static bool take_view(PyObject *capsule, bool writes, int new_axes, view *v)
{
    const DLTensor *given = borrow_tensor(capsule, writes);
    if (!given)
        return false;
    v->tensor = *given;
    v->tensor.ndim += new_axes;
    v->tensor.shape = v->sizes;
    v->tensor.strides = given->strides ? v->strides : NULL;
    for (int axis = 0; axis < v->tensor.ndim; axis++) {
        v->sizes[axis] = axis < given->ndim ? given->shape[axis] : 1;
        v->strides[axis] = axis < given->ndim && given->strides ? given->strides[axis] : 1;
    }
    return true;
}

typedef struct run {
    const dx_plan *plan;
    view input;
    int new_axes;
    dx_run_options options;
} run;

/* A plan calls its input's sizes size0, size1 and so on, so the message starts with them all. */
static PyObject *refuse_run(const run *r, const DLTensor *output, dx_status status, const char *why)
{
    if (status != DX_ERR_SHAPE && status != DX_ERR_DOMAIN)
        return raise_status(status, NULL, why);
    char text[LONGEST_EXPLANATION];
    if (dx_plan_explain(r->plan, &r->input.tensor, 1, output, 1, &r->options, text, sizeof text) > 0)
        why = text;
    const size_t rank = (size_t)(r->input.tensor.ndim - r->new_axes);
    PyObject *shape = ints_object(r->input.sizes, rank);
    PyObject *subject = shape ? PyUnicode_FromFormat("for input sizes %R", shape) : NULL;
    if (subject)
        raise_status(status, PyUnicode_AsUTF8AndSize(subject, NULL), why);
    Py_XDECREF(subject);
    Py_XDECREF(shape);
    return NULL;
}

static bool execute(run *r, const DLTensor *output)
{
    dx_run_options *options = &r->options;
    if (options->workspace_size &&
        posix_memalign(&options->workspace, ALIGNMENT, options->workspace_size) != 0) {
        PyErr_NoMemory();
        return false;
    }
    const char *why = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const dx_status status = dx_plan_run(r->plan, &r->input.tensor, 1, output, 1, options, &why);
    PyEval_RestoreThread(thread);
    if (status != DX_OK)
        refuse_run(r, output, status, why);
    free(options->workspace);
    return status == DX_OK;
}

static PyObject *call_run(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *plan_capsule = NULL, *input_capsule = NULL, *output_capsule = NULL;
    run r = {.options.size = sizeof r.options};
    if (!PyArg_ParseTuple(arguments, "OOpOi", &plan_capsule, &input_capsule, &r.new_axes, &output_capsule,
                          &r.options.threads))
        return NULL;
    r.plan = PyCapsule_GetPointer(plan_capsule, plan_name);
    if (!r.plan || !take_view(input_capsule, false, r.new_axes, &r.input))
        return NULL;

    const char *why = NULL;
    view output;
    output.tensor = (DLTensor){.ndim = DX_MAX_RANK, .shape = output.sizes};
    const dx_status status =
        dx_plan_measure(r.plan, &r.input.tensor, 1, &output.tensor, 1, &r.options.workspace_size, &why);
    if (status != DX_OK)
        return refuse_run(&r, NULL, status, why);

    const DLTensor *target = &output.tensor;
    PyObject *result = NULL;
    if (output_capsule == Py_None)
        result = new_storage(&output.tensor, &target);
    else if (take_view(output_capsule, true, 0, &output))
        result = Py_NewRef(Py_None);
    if (result && !execute(&r, target))
        Py_CLEAR(result);
    return result;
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

static PyObject *call_export(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *storage = NULL;
    int versioned = 0;
    return PyArg_ParseTuple(arguments, "Op", &storage, &versioned) ? export_storage(storage, versioned)
                                                                   : NULL;
}

PyMethodDef array_functions[] = {
    {"plan_reduce", call_plan_reduce, METH_VARARGS},
    {"plan_broadcast_to", call_plan_broadcast_to, METH_VARARGS},
    {"run", call_run, METH_VARARGS},
    {"kind_of", call_kind_of, METH_O},
    {"export", call_export, METH_VARARGS},
    {0},
};

#include "types.h"

#include "report.h"

const dx_expr **parse_canonical(dx_ctx *ctx, PyObject *formulas)
{
    const dx_expr **parsed = parse_formulas(ctx, formulas);
    for (Py_ssize_t i = 0; parsed && i < PyList_Size(formulas); i++)
        parsed[i] = dx_simplify(ctx, parsed[i]);
    return parsed;
}

static const dx_type *tensor_type(dx_ctx *ctx, dx_dtype dtype, PyObject *dims)
{
    if (dims == Py_None)
        return dx_tensor_type(ctx, dtype, NULL);
    const dx_expr **parsed = parse_canonical(ctx, dims);
    const dx_type *type =
        parsed ? dx_partial_tensor_type(ctx, dtype, (dx_exprs){parsed, (size_t)PyList_Size(dims)}) : NULL;
    PyMem_Free((void *)parsed);
    return type;
}

static const dx_type *with_contents(dx_ctx *ctx, const dx_type *tensor, PyObject *contents)
{
    const dx_expr **parsed = parse_canonical(ctx, contents);
    const dx_type *type =
        parsed ? dx_type_with_contents(ctx, tensor, parsed, (size_t)PyList_Size(contents)) : NULL;
    PyMem_Free((void *)parsed);
    return type;
}

const dx_type *parse_type(dx_ctx *ctx, PyObject *spec)
{
    if (spec == Py_None)
        return dx_unknown_type(ctx);
    if (PyLong_Check(spec))
        return PyLong_AsVoidPtr(spec);
    if (PyUnicode_Check(spec)) {
        const char *text = NULL;
        const dx_type *type = PyArg_Parse(spec, "s", &text) ? dx_type_parse(ctx, text) : NULL;
        return succeeded(ctx, text) ? type : NULL;
    }
    int dtype = 0;
    PyObject *dims = NULL, *contents = NULL;
    if (!PyArg_ParseTuple(spec, "iOO", &dtype, &dims, &contents))
        return NULL;
    const dx_type *tensor = tensor_type(ctx, (dx_dtype)dtype, dims);
    return tensor && contents != Py_None ? with_contents(ctx, tensor, contents) : tensor;
}

static PyObject *dtype_name(dx_ctx *ctx, const void *source, size_t index)
{
    (void)ctx;
    (void)source;
    return text_object(dx_dtype_name((dx_dtype)index));
}

PyObject *dtype_names(void)
{
    size_t count = DX_DTYPE_UNKNOWN + 1;
    while (dx_dtype_name((dx_dtype)count))
        count++;
    return tuple_object(NULL, NULL, count, dtype_name);
}

static PyObject *kind_and_fields(dx_ctx *ctx, const dx_type *type)
{
    return type ? Py_BuildValue("iN", (int)dx_type_kind_of(type), type_object(ctx, type)) : NULL;
}

static PyObject *call_describe_type(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    PyObject *spec = NULL;
    if (!PyArg_ParseTuple(arguments, "O|O&", &spec, to_session, &self))
        return NULL;
    if (self)
        return reply(self, kind_and_fields(self->ctx, parse_type(self->ctx, spec)));
    dx_ctx *ctx = dx_ctx_new();
    return close_context(ctx, kind_and_fields(ctx, parse_type(ctx, spec)));
}

PyMethodDef type_functions[] = {{"describe_type", call_describe_type, METH_VARARGS}, {0}};

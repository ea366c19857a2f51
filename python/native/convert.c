/* Between the two languages: contexts, failures, text and formulas. */
#include "native.h"

#include <string.h>

/* Failures. */

static PyObject *exception_class(dx_status status)
{
    const char *module_name = "dimexpr._errors", *name = "Error";
    static const struct {
        const char *name;
        bool is_builtin;
    } classes[] = {
        [DX_ERR_NOMEM] = {"MemoryError", true},   [DX_ERR_LIMIT] = {"LimitError"},
        [DX_ERR_ARGUMENT] = {"ValueError", true}, [DX_ERR_SYNTAX] = {"ParseError"},
        [DX_ERR_DOMAIN] = {"UndefinedError"},     [DX_ERR_CONTRADICTION] = {"ContradictionError"},
        [DX_ERR_SHAPE] = {"ShapeError"},          [DX_ERR_IO] = {"OSError", true},
        [DX_ERR_FORMAT] = {"ParseError"},         [DX_ERR_DEVICE] = {"BufferError", true},
    };
    if ((size_t)status < DX_COUNT(classes)) {
        name = classes[status].name;
        module_name = classes[status].is_builtin ? "builtins" : module_name;
    }
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

PyObject *raise_status(dx_status status, const char *subject, const char *message)
{
    PyObject *exception = exception_class(status);
    if (exception)
        PyErr_Format(exception, "%.200s%s%s", subject ? subject : "", subject && *subject ? ": " : "",
                     message);
    Py_XDECREF(exception);
    return NULL;
}

bool succeeded(const dx_ctx *ctx, const char *subject)
{
    if (dx_ctx_status(ctx) != DX_OK && !PyErr_Occurred())
        raise_status(dx_ctx_status(ctx), subject, dx_ctx_message(ctx));
    return !PyErr_Occurred();
}

/* Contexts. */

dx_ctx *open_context(PyObject *limits)
{
    dx_ctx *ctx = dx_ctx_new();
    for (Py_ssize_t i = 0; limits && !PyErr_Occurred() && i < PyList_Size(limits); i++) {
        int limit = 0;
        Py_ssize_t value = 0;
        if (PyArg_ParseTuple(PyList_GetItem(limits, i), "in", &limit, &value))
            dx_ctx_set_limit(ctx, (dx_limit)limit, (size_t)value);
    }
    if (succeeded(ctx, NULL))
        return ctx;
    dx_ctx_free(ctx);
    return NULL;
}

PyObject *close_context(dx_ctx *ctx, PyObject *result)
{
    if (!succeeded(ctx, NULL))
        Py_CLEAR(result);
    dx_ctx_free(ctx);
    return result;
}

/* From Python. */

void *read_list(PyObject *list, const char *unit, size_t size)
{
    char *items = PyMem_Calloc((size_t)PyList_Size(list), size);
    if (!items)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        if (!PyArg_Parse(PyList_GetItem(list, i), unit, items + (size_t)i * size)) {
            PyMem_Free(items);
            return NULL;
        }
    }
    return items;
}

static bool declare_signed_symbols(dx_ctx *ctx, PyObject *formula)
{
    const char *text = NULL, *name = NULL;
    PyObject *names = NULL;
    if (!PyArg_ParseTuple(formula, "sO!", &text, &PyTuple_Type, &names))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++)
        if (!PyArg_Parse(PyTuple_GetItem(names, i), "s", &name) || !dx_signed_symbol(ctx, name))
            return false;
    return true;
}

static const dx_expr *parse_declared(dx_ctx *ctx, PyObject *formula)
{
    const char *text = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(formula, 0), NULL);
    const dx_expr *parsed = dx_parse(ctx, text);
    return succeeded(ctx, text) ? parsed : NULL;
}

const dx_expr *parse_formula(dx_ctx *ctx, PyObject *formula)
{
    return declare_signed_symbols(ctx, formula) ? parse_declared(ctx, formula) : NULL;
}

const dx_expr **parse_formulas(dx_ctx *ctx, PyObject *formulas)
{
    const Py_ssize_t count = PyList_Size(formulas);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!declare_signed_symbols(ctx, PyList_GetItem(formulas, i)))
            return NULL;
    const dx_expr **parsed = (const dx_expr **)PyMem_Calloc((size_t)count + 1, sizeof *parsed);
    if (!parsed)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; parsed && i < count; i++) {
        parsed[i] = parse_declared(ctx, PyList_GetItem(formulas, i));
        if (!parsed[i]) {
            PyMem_Free((void *)parsed);
            return NULL;
        }
    }
    return parsed;
}

/* To Python. */

PyObject *text_object(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace")
                : Py_NewRef(Py_None);
}

PyObject *tuple_object(dx_ctx *ctx, const void *source, size_t count, item_builder *item)
{
    PyObject *tuple = PyErr_Occurred() ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *built = item(ctx, source, i);
        if (!built || PyTuple_SetItem(tuple, (Py_ssize_t)i, built) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *listed_int(dx_ctx *ctx, const void *items, size_t index)
{
    (void)ctx;
    return PyLong_FromLongLong(((const int64_t *)items)[index]);
}

PyObject *ints_object(const int64_t *items, size_t count)
{
    return tuple_object(NULL, items, count, listed_int);
}

static PyObject *signed_symbol_name(dx_ctx *ctx, const void *symbols, size_t index)
{
    (void)ctx;
    const dx_expr *const *symbol = symbols;
    while (!dx_expr_is_signed_symbol(*symbol) || index-- > 0)
        symbol++;
    return text_object(dx_expr_name(*symbol));
}

size_t count_signed(dx_exprs symbols)
{
    size_t count = 0;
    for (size_t i = 0; i < symbols.count; i++)
        count += dx_expr_is_signed_symbol(symbols.items[i]);
    return count;
}

PyObject *formula_object(dx_ctx *ctx, const dx_expr *formula)
{
    if (!formula)
        return Py_NewRef(Py_None);
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    return Py_BuildValue(
        "NN", text_object(dx_print(ctx, formula)),
        tuple_object(ctx, (const void *)symbols.items, count_signed(symbols), signed_symbol_name));
}

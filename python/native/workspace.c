#include "workspace.h"

#include <stdlib.h>

enum { MOST_BYTES = 8 << 20, FEW_OPERANDS = 8 };

PyObject *new_formula(workspace *home, PyObject *text)
{
    formula *made = text ? (formula *)PyType_GenericAlloc((PyTypeObject *)home->formula_class, 0) : NULL;
    if (!made) {
        Py_XDECREF(text);
        return NULL;
    }
    made->home = home;
    made->text = text;
    return (PyObject *)made;
}

/* The context's life. */

static void *counting_allocator(void *home, void *block, size_t size)
{
    ((workspace *)home)->bytes_requested += size;
    if (size > 0)
        return realloc(block, size);
    free(block);
    return NULL;
}

static void start_generation(workspace *home)
{
    home->generation++;
    home->bytes_requested = 0;
    home->ctx = dx_ctx_new_with_allocator(counting_allocator, home);
}

static void end_generation(workspace *home)
{
    dx_ctx_free(home->ctx);
    home->ctx = NULL;
    for (size_t i = 0; i < RECENT_RESULTS; i++)
        Py_CLEAR(home->recent[i]);
}

/* Operands. */

static bool is_small_int(PyObject *object)
{
    int overflow = 1;
    if (PyLong_CheckExact(object))
        PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

bool is_ready_operand(const workspace *home, PyObject *object)
{
    return Py_IS_TYPE(object, (PyTypeObject *)home->formula_class) || is_small_int(object);
}

/* Returns NULL, with no exception, if the text is faulty or the context gives one of its names another sign.
 */
static const dx_expr *load_text(dx_ctx *ctx, PyObject *text)
{
    const dx_expr *expr = parse_formula(ctx, text);
    PyErr_Clear();
    const dx_exprs symbols = dx_expr_symbols(ctx, expr);
    return symbols.items && count_signed(symbols) == (size_t)PyTuple_Size(PyTuple_GetItem(text, 1)) ? expr
                                                                                                    : NULL;
}

/* `operand` is ready, or else a Text. */
static const dx_expr *load(workspace *home, PyObject *operand)
{
    if (PyLong_CheckExact(operand))
        return dx_integer(home->ctx, PyLong_AsLongLong(operand));
    if (PyTuple_CheckExact(operand))
        return load_text(home->ctx, operand);
    formula *given = (formula *)operand;
    if (!given->expr || given->generation != home->generation) {
        given->expr = load_text(home->ctx, given->text);
        given->generation = home->generation;
    }
    return given->expr;
}

/* Results. */

static PyObject *result_object(workspace *home, const dx_expr *expr)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    formula **slot = &home->recent[((uintptr_t)expr * golden_ratio >> 32) % RECENT_RESULTS];
    if (*slot && (*slot)->expr == expr)
        return Py_NewRef((PyObject *)*slot);
    formula *made = (formula *)new_formula(home, formula_object(home->ctx, expr));
    if (!made || !succeeded(home->ctx, NULL)) {
        Py_XDECREF((PyObject *)made);
        return NULL;
    }
    made->expr = expr;
    made->generation = home->generation;
    Py_XDECREF((PyObject *)*slot);
    *slot = made;
    return Py_NewRef((PyObject *)made);
}

/* The two ways to combine. */

/* Returns NULL with no exception if an operand cannot be loaded. `loaded` is room for all of them. */
static PyObject *combine_shared(workspace *home, const operation *wanted, PyObject *const *operands,
                                const dx_expr **loaded, size_t count)
{
    home->is_busy = true;
    if (!home->ctx)
        start_generation(home);
    size_t ready = 0;
    while (ready < count && (loaded[ready] = load(home, operands[ready])))
        ready++;
    PyObject *result = NULL;
    if (ready == count) {
        const dx_expr *expr = operate(home->ctx, wanted, (dx_exprs){loaded, count});
        result = expr || succeeded(home->ctx, NULL) ? result_object(home, expr) : NULL;
        dx_ctx_clear(home->ctx);
    }
    if (ready < count || home->bytes_requested > MOST_BYTES)
        end_generation(home);
    home->is_busy = false;
    return result;
}

static PyObject *combine_apart(workspace *home, const operation *wanted, PyObject *const *operands,
                               size_t count, PyObject *limits)
{
    PyObject *texts = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; texts && i < count; i++) {
        PyObject *text = PyTuple_CheckExact(operands[i])
                             ? Py_NewRef(operands[i])
                             : PyObject_CallFunctionObjArgs(home->text_of, operands[i], NULL);
        if (!text || PyList_SetItem(texts, (Py_ssize_t)i, text) < 0)
            Py_CLEAR(texts);
    }
    dx_ctx *ctx = texts ? open_context(limits) : NULL;
    const dx_expr **parsed = ctx ? parse_formulas(ctx, texts) : NULL;
    PyObject *text = parsed ? formula_object(ctx, operate(ctx, wanted, (dx_exprs){parsed, count})) : NULL;
    PyMem_Free((void *)parsed);
    Py_XDECREF(texts);
    return new_formula(home, close_context(ctx, text));
}

PyObject *combine(workspace *home, const operation *wanted, PyObject *const *operands, size_t count,
                  PyObject *limits)
{
    if (limits || home->is_busy)
        return combine_apart(home, wanted, operands, count, limits);
    const dx_expr *few[FEW_OPERANDS];
    const dx_expr **loaded =
        count <= FEW_OPERANDS ? few : (const dx_expr **)PyMem_Calloc(count, sizeof *loaded);
    PyObject *result = loaded ? combine_shared(home, wanted, operands, loaded, count) : PyErr_NoMemory();
    if (loaded != few)
        PyMem_Free((void *)loaded);
    return result || PyErr_Occurred() ? result : combine_apart(home, wanted, operands, count, NULL);
}

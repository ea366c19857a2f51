/* dimexpr._native, whose functions ../dimexpr/_native.pyi describes. Most calls have a context of their own
 * and return plain Python data. workspace.h and session.h describe the two kinds that last longer. */
#ifndef DIMEXPR_NATIVE_H
#define DIMEXPR_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <dimexpr/type.h>

extern PyMethodDef formula_functions[], question_functions[], model_functions[], cost_functions[],
    array_functions[], session_functions[], type_functions[], graph_building_functions[],
    graph_reading_functions[], site_functions[], fusion_functions[], program_functions[];

/* A function here that returns NULL or false has raised an exception, or has failed the context, which
 * close_context() then turns into one. */

/* Takes a list of (limit, value). Returns NULL only with an exception. */
dx_ctx *open_context(PyObject *limits);

/* Frees the context. Returns `result`, or drops it if the context has failed. */
PyObject *close_context(dx_ctx *ctx, PyObject *result);

/* Raises the exception that stands for `status`, and returns NULL. `subject` may be NULL. */
PyObject *raise_status(dx_status status, const char *subject, const char *message);

/* Returns whether the context is sound. Otherwise raises its failure as one of `subject`. */
bool succeeded(const dx_ctx *ctx, const char *subject);

/* Parses a Text: (text, names of signed symbols). */
const dx_expr *parse_formula(dx_ctx *ctx, PyObject *formula);

/* Parses a list of them. A name that is signed in one is so in all. Free the result with PyMem_Free(). */
const dx_expr **parse_formulas(dx_ctx *ctx, PyObject *formulas);

/* Returns a list's items, each of `size` bytes, as one unit of PyArg_Parse() reads them. Free the result with
 * PyMem_Free(). */
void *read_list(PyObject *list, const char *unit, size_t size);

size_t count_signed(dx_exprs symbols);

/* Builders of Python objects. The first two give None for NULL. */
PyObject *text_object(const char *text);
PyObject *formula_object(dx_ctx *ctx, const dx_expr *formula);
PyObject *ints_object(const int64_t *items, size_t count);

typedef PyObject *item_builder(dx_ctx *ctx, const void *source, size_t index);

/* Returns a tuple of the first `count` items of `source`. */
PyObject *tuple_object(dx_ctx *ctx, const void *source, size_t count, item_builder *item);

#endif

/* Types, between the two languages. _native.pyi describes their forms in Python. */
#ifndef DIMEXPR_PYTHON_TYPES_H
#define DIMEXPR_PYTHON_TYPES_H

#include "session.h"

/* Reads a TypeSpec. */
const dx_type *parse_type(dx_ctx *ctx, PyObject *spec);

/* Reads a list of Texts, each in its canonical form. Free the result with PyMem_Free(). */
const dx_expr **parse_canonical(dx_ctx *ctx, PyObject *formulas);

/* Returns a tuple of the dtypes' names, by their numbers. */
PyObject *dtype_names(void);

#endif

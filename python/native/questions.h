/* Questions about a formula, some of them under facts. */
#ifndef DIMEXPR_PYTHON_QUESTIONS_H
#define DIMEXPR_PYTHON_QUESTIONS_H

#include "native.h"

/* Answers the question that _native.pyi calls `name`, of the first of a list of Texts. The others are assumed
 * while it does. */
PyObject *ask(dx_facts *facts, const char *name, PyObject *formulas);

/* Assumes each condition. A contradiction fails the context. */
void assume_all(dx_facts *facts, dx_exprs conditions);

/* Returns True, False or None. */
PyObject *answer_object(dx_answer answer);

#endif

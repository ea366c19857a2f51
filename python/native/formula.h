/* The base class of Formula, which has its operators. */
#ifndef DIMEXPR_PYTHON_FORMULA_H
#define DIMEXPR_PYTHON_FORMULA_H

#include "workspace.h"

extern PyType_Spec formula_spec;

#endif

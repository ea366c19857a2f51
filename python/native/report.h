/* A report as the tuples that _native.pyi calls Findings. */
#ifndef DIMEXPR_PYTHON_REPORT_H
#define DIMEXPR_PYTHON_REPORT_H

#include "native.h"

#include <dimexpr/report.h>

/* Returns a new reference, or NULL on failure. */
PyObject *report_object(dx_ctx *ctx, dx_report *report, bool is_strict);

#endif

/* A call on a model: opening it as the arguments say, and running a job on its report. */
#ifndef DIMEXPR_PYTHON_REQUEST_H
#define DIMEXPR_PYTHON_REQUEST_H

#include "native.h"

#include <dimexpr/model.h>

typedef struct request {
    const char *path; /* NULL if the model is in `bytes`. */
    Py_buffer bytes;
    PyObject *inputs, *assumptions, *sizes, *limits;
    const char *runtime; /* May be NULL. */
    int is_strict, reads_external;
    const void *options; /* For the job. */
    dx_ctx *ctx;
    dx_model *model;
    dx_report *report;
    dx_status verdict;
    void *result; /* Of the job. */
} request;

/* A job runs without the GIL. */
typedef void job(request *r);

/* The job that only runs the report. */
void infer(request *r);

typedef PyObject *answer_builder(const request *r, PyObject *question);

/* Returns the pair of the findings and None if the model has an error, or else of None and the answer. */
PyObject *unless_broken(const request *r, PyObject *(*answer)(const request *r));

/* `arguments` are what _native.pyi calls a Request, and a question. Returns a new reference, or NULL with an
 * exception. */
PyObject *serve(job *work, answer_builder *answer, PyObject *arguments, const void *options);

#endif

/* Shape programs: compiling, running and emitting them. */
#include "session.h"

#include <dimexpr/fusion.h>

static const char capsule_name[] = "dimexpr.program";

/* The slots of a program's results. */
typedef struct results {
    size_t count;
    size_t slots[];
} results;

/* Building. */

/* Returns the builder of a group's program, or if that is NULL a graph's, with these results. Stores their
 * slots, for the caller to free. */
static dx_program_builder *new_builder(dx_ctx *ctx, dx_graph *graph, dx_group *group, PyObject *formulas,
                                       results **made)
{
    const size_t count = (size_t)PyList_Size(formulas);
    const dx_expr **parsed = parse_formulas(ctx, formulas);
    if (!parsed)
        return NULL;
    *made = PyMem_Malloc(sizeof **made + count * sizeof(size_t));
    dx_program_builder *builder = NULL;
    if (*made) {
        builder = group ? dx_group_program(group) : dx_graph_program(graph);
        (*made)->count = count;
        for (size_t i = 0; i < count; i++)
            (*made)->slots[i] = dx_program_add_result(builder, parsed[i]);
    } else {
        PyErr_NoMemory();
    }
    PyMem_Free((void *)parsed);
    return builder;
}

static void free_program(PyObject *capsule)
{
    dx_program_free(PyCapsule_GetPointer(capsule, capsule_name));
    PyMem_Free(PyCapsule_GetContext(capsule));
}

static PyObject *call_compile_program(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    dx_group *group = NULL;
    PyObject *formulas = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!", to_session, &self, to_address, &graph, to_address, &group,
                          &PyList_Type, &formulas))
        return NULL;
    results *wanted = NULL;
    dx_program *program = dx_program_compile(new_builder(self->ctx, graph, group, formulas, &wanted));
    PyObject *capsule = program ? PyCapsule_New(program, capsule_name, free_program) : NULL;
    if (capsule) {
        PyCapsule_SetContext(capsule, wanted);
    } else {
        dx_program_free(program);
        PyMem_Free(wanted);
    }
    return reply(self, capsule);
}

static PyObject *slot_object(dx_ctx *ctx, const void *wanted, size_t index)
{
    (void)ctx;
    return PyLong_FromSize_t(((const results *)wanted)->slots[index]);
}

static PyObject *call_emit_program(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    dx_group *group = NULL;
    PyObject *formulas = NULL;
    dx_emit_options options = {sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!s", to_session, &self, to_address, &graph, to_address, &group,
                          &PyList_Type, &formulas, &options.name))
        return NULL;
    results *wanted = NULL;
    const char *source = dx_program_emit(new_builder(self->ctx, graph, group, formulas, &wanted), &options);
    PyObject *result =
        source && wanted
            ? Py_BuildValue("NN", text_object(source), tuple_object(NULL, wanted, wanted->count, slot_object))
            : NULL;
    PyMem_Free(wanted);
    return reply(self, result);
}

/* Running. */

typedef struct run {
    const dx_program *program;
    const results *wanted;
    const int64_t **shapes;
    int64_t *slots;
} run;

static PyObject *refuse(const run *failed, dx_status status)
{
    const size_t size = dx_program_explain(failed->program, failed->shapes, failed->slots, NULL, 0) + 1;
    char *why = PyMem_Malloc(size);
    if (!why)
        return PyErr_NoMemory();
    dx_program_explain(failed->program, failed->shapes, failed->slots, why, size);
    raise_status(status, NULL, why);
    PyMem_Free(why);
    return NULL;
}

static PyObject *result_object(dx_ctx *ctx, const void *source, size_t index)
{
    (void)ctx;
    const run *done = source;
    return PyLong_FromLongLong(done->slots[done->wanted->slots[index]]);
}

/* `sizes` holds those of all inputs in a row. */
static PyObject *run_on(const run *ready, const int64_t *sizes, PyObject *ranks)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(ranks); i++) {
        ready->shapes[i] = sizes;
        sizes += PyLong_AsSsize_t(PyTuple_GetItem(ranks, i));
    }
    const dx_status status = dx_program_run(ready->program, ready->shapes, ready->slots, NULL);
    return status == DX_OK ? tuple_object(NULL, ready, ready->wanted->count, result_object)
                           : refuse(ready, status);
}

static PyObject *call_run_program(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule = NULL, *ranks = NULL, *given = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!O!", &capsule, &PyTuple_Type, &ranks, &PyList_Type, &given))
        return NULL;
    int64_t *sizes = read_list(given, "L", sizeof *sizes);
    if (!sizes)
        return NULL;
    run ready = {PyCapsule_GetPointer(capsule, capsule_name), PyCapsule_GetContext(capsule)};
    ready.shapes = (const int64_t **)PyMem_Calloc((size_t)PyTuple_Size(ranks), sizeof *ready.shapes);
    ready.slots = PyMem_Calloc(dx_program_slot_count(ready.program), sizeof *ready.slots);
    PyObject *result = ready.shapes && ready.slots ? run_on(&ready, sizes, ranks) : PyErr_NoMemory();
    PyMem_Free(ready.slots);
    PyMem_Free((void *)ready.shapes);
    PyMem_Free(sizes);
    return result;
}

PyMethodDef program_functions[] = {
    {"compile_program", call_compile_program, METH_VARARGS},
    {"emit_program", call_emit_program, METH_VARARGS},
    {"run_program", call_run_program, METH_VARARGS},
    {0},
};

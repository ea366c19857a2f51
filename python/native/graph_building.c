/* The calls that change a graph. */
#include "nodes.h"
#include "types.h"

static PyObject *call_new_graph(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    const char *runtime_name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&z", to_session, &self, &runtime_name))
        return NULL;
    dx_runtime runtime = DX_RUNTIME_NONE;
    if (runtime_name)
        dx_runtime_named(self->ctx, runtime_name, &runtime);
    dx_graph *graph = dx_graph_new(self->ctx);
    dx_graph_set_runtime(graph, runtime);
    return reply(self, address_object(graph));
}

static PyObject *call_add_source(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    const char *name = NULL;
    PyObject *spec = NULL;
    int is_constant = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&sOp", to_session, &self, to_address, &graph, &name, &spec,
                          &is_constant))
        return NULL;
    const dx_type *type = parse_type(self->ctx, spec);
    return reply(
        self, address_object((is_constant ? dx_graph_add_constant : dx_graph_add_input)(graph, name, type)));
}

static PyObject *call_add_output(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    const dx_value *value = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_session, &self, to_address, &graph, to_address, &value))
        return NULL;
    dx_graph_add_output(graph, value);
    return reply_none(self);
}

static PyObject *call_assume(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    PyObject *condition = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O", to_session, &self, to_address, &graph, &condition))
        return NULL;
    if (dx_graph_assume(graph, parse_formula(self->ctx, condition)) == DX_ERR_CONTRADICTION)
        dx_facts_fail_with_conflict(dx_graph_facts(graph));
    return reply_none(self);
}

static bool has_error_since(const dx_graph *graph, size_t first)
{
    for (size_t i = first; i < dx_graph_diagnostic_count(graph); i++)
        if (dx_graph_diagnostic(graph, i)->severity == DX_SEVERITY_ERROR)
            return true;
    return false;
}

static PyObject *call_add_node(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    const char *name = NULL;
    PyObject *spec = NULL, *outputs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&OsO!", to_session, &self, to_address, &graph, &spec, &name,
                          &PyList_Type, &outputs))
        return NULL;
    const char **names = (const char **)read_list(outputs, "s", sizeof *names);
    dx_node *node = names ? start_node(self, graph, NULL, spec) : NULL;
    dx_node_set_name(node, name);
    const size_t first_diagnostic = dx_graph_diagnostic_count(graph);
    dx_node_infer(node, names, (size_t)PyList_Size(outputs));
    const bool runs = !has_error_since(graph, first_diagnostic);
    PyMem_Free((void *)names);
    return reply(self, node ? Py_BuildValue("NN", address_object(node), PyBool_FromLong(runs)) : NULL);
}

static void start_trial(dx_graph *graph)
{
    dx_graph_try(graph);
}

static void finish(dx_graph *graph)
{
    PyThreadState *thread = PyEval_SaveThread();
    dx_graph_finish(graph);
    PyEval_RestoreThread(thread);
}

static PyObject *change(void (*action)(dx_graph *graph), PyObject *arguments)
{
    session *self = NULL;
    dx_graph *graph = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_session, &self, to_address, &graph))
        return NULL;
    action(graph);
    return reply_none(self);
}

#define DEFINE_CHANGE(name, action)                                     \
    static PyObject *call_##name(PyObject *module, PyObject *arguments) \
    {                                                                   \
        (void)module;                                                   \
        return change(action, arguments);                               \
    }

DEFINE_CHANGE(start_trial, start_trial)
DEFINE_CHANGE(commit, dx_graph_commit)
DEFINE_CHANGE(rollback, dx_graph_rollback)
DEFINE_CHANGE(finish, finish)

PyMethodDef graph_building_functions[] = {
    {"new_graph", call_new_graph, METH_VARARGS},   {"add_source", call_add_source, METH_VARARGS},
    {"add_output", call_add_output, METH_VARARGS}, {"assume", call_assume, METH_VARARGS},
    {"add_node", call_add_node, METH_VARARGS},     {"start_trial", call_start_trial, METH_VARARGS},
    {"commit", call_commit, METH_VARARGS},         {"rollback", call_rollback, METH_VARARGS},
    {"finish", call_finish, METH_VARARGS},         {0},
};

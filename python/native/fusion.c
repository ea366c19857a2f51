/* Fusion groups, and the cases of broadcasts. */
#include "report.h"
#include "session.h"

#include <dimexpr/fusion.h>

static PyObject *binding_object(dx_ctx *ctx, const void *group, size_t index)
{
    const dx_binding *binding = dx_group_binding(group, index);
    return Py_BuildValue("NNNinn", formula_object(ctx, binding->symbol),
                         formula_object(ctx, binding->original),
                         address_object(dx_group_outer_input(group, binding->input)), (int)binding->source,
                         (Py_ssize_t)binding->index, (Py_ssize_t)binding->item);
}

static PyObject *outer_input(dx_ctx *ctx, const void *group, size_t index)
{
    (void)ctx;
    return address_object(dx_group_outer_input(group, index));
}

static PyObject *group_object(dx_ctx *ctx, const dx_group *group)
{
    return Py_BuildValue("NNNN", address_object(group), address_object(dx_group_graph(group)),
                         tuple_object(ctx, group, dx_graph_input_count(dx_group_graph(group)), outer_input),
                         tuple_object(ctx, group, dx_group_binding_count(group), binding_object));
}

static PyObject *call_new_group(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O!", to_session, &self, to_address, &graph, &PyList_Type, &given))
        return NULL;
    const dx_node **nodes = (const dx_node **)read_addresses(given);
    dx_group *group = nodes ? dx_group_new(graph, nodes, (size_t)PyList_Size(given)) : NULL;
    PyMem_Free((void *)nodes);
    PyObject *result = reply(self, group ? group_object(self->ctx, group) : NULL);
    if (!result)
        dx_group_free(group);
    return result;
}

static PyObject *call_free_group(PyObject *module, PyObject *address)
{
    (void)module;
    dx_group_free(PyLong_AsVoidPtr(address));
    Py_RETURN_NONE;
}

static PyObject *call_group_value(PyObject *module, PyObject *arguments)
{
    (void)module;
    const dx_group *group = NULL;
    const dx_value *outer = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_address, &group, to_address, &outer))
        return NULL;
    return address_object(dx_group_value(group, outer));
}

typedef struct one_case {
    const dx_graph *graph;
    const dx_cases *cases;
    size_t index;
} one_case;

static PyObject *type_in_case(dx_ctx *ctx, const void *source, size_t value)
{
    (void)ctx;
    const one_case *of = source;
    return address_object(dx_case_type(of->cases, of->index, dx_graph_value(of->graph, value)));
}

static PyObject *case_object(dx_ctx *ctx, const void *source, size_t index)
{
    one_case of = *(const one_case *)source;
    of.index = index;
    return Py_BuildValue("NN", formula_object(ctx, dx_case_condition(of.cases, index)),
                         tuple_object(ctx, &of, dx_graph_value_count(of.graph), type_in_case));
}

static PyObject *call_split_broadcasts(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    Py_ssize_t most = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&n", to_session, &self, to_address, &graph, &most))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const one_case all = {graph, dx_split_broadcasts(graph, (size_t)most)};
    PyEval_RestoreThread(thread);
    return reply(self, Py_BuildValue("NN", number_object(self->ctx, dx_case_selector(all.cases)),
                                     tuple_object(self->ctx, &all, dx_case_count(all.cases), case_object)));
}

PyMethodDef fusion_functions[] = {
    {"new_group", call_new_group, METH_VARARGS},
    {"free_group", call_free_group, METH_O},
    {"group_value", call_group_value, METH_VARARGS},
    {"split_broadcasts", call_split_broadcasts, METH_VARARGS},
    {0},
};

/* The calls that read a graph. Each takes a session and one address. */
#include "nodes.h"
#include "report.h"

/* Defines a reader of the addresses that dx_NAME_count() and dx_NAME() list. */
#define DEFINE_LIST(name)                                                          \
    static PyObject *name##_address(dx_ctx *ctx, const void *owner, size_t index)  \
    {                                                                              \
        (void)ctx;                                                                 \
        return address_object(dx_##name(owner, index));                            \
    }                                                                              \
                                                                                   \
    static PyObject *name##s(dx_ctx *ctx, const void *owner)                       \
    {                                                                              \
        return tuple_object(ctx, owner, dx_##name##_count(owner), name##_address); \
    }

DEFINE_LIST(node_input)
DEFINE_LIST(node_output)
DEFINE_LIST(node_subgraph)
DEFINE_LIST(subgraph_input)
DEFINE_LIST(subgraph_output)
DEFINE_LIST(subgraph_value)
DEFINE_LIST(subgraph_node)

static PyObject *top_level(dx_ctx *ctx, const void *graph)
{
    (void)ctx;
    return address_object(dx_graph_subgraph(graph, 0));
}

static PyObject *value_type(dx_ctx *ctx, const void *value)
{
    (void)ctx;
    return address_object(dx_value_type(value));
}

static PyObject *value_fields(dx_ctx *ctx, const void *value)
{
    (void)ctx;
    return Py_BuildValue("NNN", text_object(dx_value_name(value)), address_object(dx_value_producer(value)),
                         PyBool_FromLong(dx_value_is_constant(value)));
}

static PyObject *value_users(dx_ctx *ctx, const void *value)
{
    (void)ctx;
    PyObject *users = PyList_New(0);
    for (const dx_use *use = dx_value_first_use(value); users && use; use = dx_use_next(use)) {
        PyObject *user = address_object(dx_use_node(use));
        if (!user || PyList_Append(users, user) < 0)
            Py_CLEAR(users);
        Py_XDECREF(user);
    }
    return users;
}

static PyObject *node_fields(dx_ctx *ctx, const void *node)
{
    (void)ctx;
    return Py_BuildValue("NNL", text_object(dx_node_name(node)), text_object(dx_node_op(node)),
                         (long long)dx_node_version(node));
}

static PyObject *subgraph_fields(dx_ctx *ctx, const void *subgraph)
{
    return Py_BuildValue("NNNN", text_object(dx_subgraph_name(subgraph)),
                         formula_object(ctx, dx_subgraph_condition(subgraph)),
                         number_object(ctx, dx_subgraph_trips(subgraph)),
                         formula_object(ctx, dx_subgraph_iteration(subgraph)));
}

/* X(name in Python, reader) */
#define READERS(X)                             \
    X(top_level, top_level)                    \
    X(graph_requirements, requirements_object) \
    X(graph_caveats, caveats_object)           \
    X(graph_diagnostics, diagnostics_object)   \
    X(value_type, value_type)                  \
    X(value_fields, value_fields)              \
    X(value_users, value_users)                \
    X(node_fields, node_fields)                \
    X(node_attributes, attributes_object)      \
    X(node_inputs, node_inputs)                \
    X(node_outputs, node_outputs)              \
    X(node_subgraphs, node_subgraphs)          \
    X(subgraph_fields, subgraph_fields)        \
    X(subgraph_inputs, subgraph_inputs)        \
    X(subgraph_outputs, subgraph_outputs)      \
    X(subgraph_values, subgraph_values)        \
    X(subgraph_nodes, subgraph_nodes)

#define DEFINE_ENTRY(name, reader)                                                         \
    static PyObject *call_##name(PyObject *module, PyObject *arguments)                    \
    {                                                                                      \
        (void)module;                                                                      \
        session *self = NULL;                                                              \
        const void *address = NULL;                                                        \
        if (!PyArg_ParseTuple(arguments, "O&O&", to_session, &self, to_address, &address)) \
            return NULL;                                                                   \
        return reply(self, reader(self->ctx, address));                                    \
    }

#define TABLE_ROW(name, reader) {#name, call_##name, METH_VARARGS},

READERS(DEFINE_ENTRY)

PyMethodDef graph_reading_functions[] = {READERS(TABLE_ROW){0}};

#include "nodes.h"

#include "report.h"
#include "types.h"

/* From Python. */

static void set_list(dx_node *node, const char *name, dx_attr_kind kind, PyObject *list)
{
    const size_t count = (size_t)PyList_Size(list);
    void *items = kind == DX_ATTR_INTS     ? read_list(list, "L", sizeof(int64_t))
                  : kind == DX_ATTR_FLOATS ? read_list(list, "d", sizeof(double))
                                           : read_list(list, "s", sizeof(const char *));
    if (items && kind == DX_ATTR_INTS)
        dx_node_set_ints(node, name, items, count);
    else if (items && kind == DX_ATTR_FLOATS)
        dx_node_set_floats(node, name, items, count);
    else if (items)
        dx_node_set_strings(node, name, (const char *const *)items, count);
    PyMem_Free(items);
}

static void set_formulas(dx_ctx *ctx, dx_node *node, const char *name, PyObject *list)
{
    const dx_expr **parsed = parse_canonical(ctx, list);
    if (parsed)
        dx_node_set_exprs(node, name, parsed, (size_t)PyList_Size(list));
    PyMem_Free((void *)parsed);
}

static void set_attribute(session *self, dx_node *node, const char *name, dx_attr_kind kind, PyObject *value)
{
    long long integer = 0;
    const char *text = NULL;
    PyObject *body = NULL;
    Py_ssize_t arguments = 0, results = 0;
    switch (kind) {
    case DX_ATTR_INT:
        if (PyArg_Parse(value, "L", &integer))
            dx_node_set_int(node, name, integer);
        break;
    case DX_ATTR_FLOAT:
        dx_node_set_float(node, name, PyFloat_AsDouble(value));
        break;
    case DX_ATTR_STRING:
        if (PyArg_Parse(value, "s", &text))
            dx_node_set_string(node, name, text);
        break;
    case DX_ATTR_EXPRS:
        set_formulas(self->ctx, node, name, value);
        break;
    case DX_ATTR_TYPE:
        dx_node_set_type(node, name, parse_type(self->ctx, value));
        break;
    case DX_ATTR_BODY:
        if (PyArg_ParseTuple(value, "Onn", &body, &arguments, &results))
            set_body(self, node, name, body, (size_t)arguments, (size_t)results);
        break;
    default:
        set_list(node, name, kind, value);
    }
}

static bool set_attributes(session *self, dx_node *node, PyObject *attributes)
{
    for (Py_ssize_t i = 0; succeeded(self->ctx, NULL) && i < PyList_Size(attributes); i++) {
        const char *name = NULL;
        int kind = 0;
        PyObject *value = NULL;
        if (PyArg_ParseTuple(PyList_GetItem(attributes, i), "siO", &name, &kind, &value))
            set_attribute(self, node, name, (dx_attr_kind)kind, value);
    }
    return !PyErr_Occurred();
}

dx_node *start_node(session *self, dx_graph *graph, dx_site *site, PyObject *spec)
{
    const char *op = NULL;
    long long version = 0;
    PyObject *given = NULL, *attributes = NULL;
    if (!PyArg_ParseTuple(spec, "sLO!O!", &op, &version, &PyList_Type, &given, &PyList_Type, &attributes))
        return NULL;
    const dx_value **inputs = (const dx_value **)read_addresses(given);
    if (!inputs)
        return NULL;
    const size_t count = (size_t)PyList_Size(given);
    dx_node *node = site ? dx_step_new(site, op, inputs, count) : dx_node_new(graph, op, inputs, count);
    PyMem_Free((void *)inputs);
    dx_node_set_version(node, version);
    return set_attributes(self, node, attributes) ? node : NULL;
}

/* To Python. A single number or string comes as a list of one. */

static PyObject *listed_float(dx_ctx *ctx, const void *items, size_t index)
{
    (void)ctx;
    return PyFloat_FromDouble(((const double *)items)[index]);
}

static PyObject *listed_string(dx_ctx *ctx, const void *items, size_t index)
{
    (void)ctx;
    return text_object(((const char *const *)items)[index]);
}

static PyObject *attribute_value(dx_ctx *ctx, const dx_node *node, const char *name)
{
    const dx_ints ints = dx_node_ints(node, name);
    const dx_floats floats = dx_node_floats(node, name);
    const dx_strings strings = dx_node_strings(node, name);
    if (ints.items)
        return ints_object(ints.items, ints.count);
    if (floats.items)
        return tuple_object(ctx, floats.items, floats.count, listed_float);
    if (strings.items)
        return tuple_object(ctx, (const void *)strings.items, strings.count, listed_string);
    return dx_node_type(node, name) ? address_object(dx_node_type(node, name))
                                    : numbers_object(ctx, dx_node_exprs(node, name));
}

static PyObject *attribute_object(dx_ctx *ctx, const void *node, size_t index)
{
    const char *name = dx_node_attr_name(node, index);
    return Py_BuildValue("NiN", text_object(name), (int)dx_node_attr_kind(node, name),
                         attribute_value(ctx, node, name));
}

PyObject *attributes_object(dx_ctx *ctx, const dx_node *node)
{
    return tuple_object(ctx, node, dx_node_attr_count(node), attribute_object);
}

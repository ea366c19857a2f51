/* What a rule calls. Once it has stopped, each call raises. */
#include "nodes.h"
#include "questions.h"
#include "report.h"
#include "types.h"

#include <string.h>

/* Each takes the rest of the call's arguments. */
typedef PyObject *site_call(session *self, dx_site *site, PyObject *arguments);

static PyObject *input_type(session *self, dx_site *site, PyObject *arguments)
{
    (void)self;
    Py_ssize_t input = 0;
    return PyArg_ParseTuple(arguments, "n", &input) ? address_object(dx_input_type(site, (size_t)input))
                                                    : NULL;
}

static PyObject *input_contents(session *self, dx_site *site, PyObject *arguments)
{
    Py_ssize_t input = 0;
    if (!PyArg_ParseTuple(arguments, "n", &input))
        return NULL;
    return numbers_object(self->ctx, dx_input_contents(site, (size_t)input));
}

static PyObject *stop(session *self, dx_site *site, PyObject *arguments)
{
    (void)self;
    (void)arguments;
    dx_site_stop(site);
    Py_RETURN_NONE;
}

static PyObject *reject(session *self, dx_site *site, PyObject *arguments)
{
    (void)self;
    const char *message = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &message))
        return NULL;
    dx_reject(site, "%s", message);
    Py_RETURN_NONE;
}

static const dx_expr *canonical(dx_ctx *ctx, PyObject *formula)
{
    return formula == Py_None || PyErr_Occurred() ? NULL : dx_simplify(ctx, parse_formula(ctx, formula));
}

static PyObject *require(session *self, dx_site *site, PyObject *arguments)
{
    PyObject *condition = NULL;
    const char *message = NULL;
    if (!PyArg_ParseTuple(arguments, "Os", &condition, &message))
        return NULL;
    dx_require(site, canonical(self->ctx, condition), "%s", message);
    Py_RETURN_NONE;
}

static PyObject *decide(session *self, dx_site *site, PyObject *arguments)
{
    return answer_object(dx_site_decide(site, canonical(self->ctx, PyTuple_GetItem(arguments, 0))));
}

static PyObject *in_case(session *self, dx_site *site, PyObject *arguments)
{
    return PyBool_FromLong(dx_in_case(site, canonical(self->ctx, PyTuple_GetItem(arguments, 0))));
}

static PyObject *fresh_size(session *self, dx_site *site, PyObject *arguments)
{
    const dx_expr *least = canonical(self->ctx, PyTuple_GetItem(arguments, 0));
    const dx_expr *greatest = canonical(self->ctx, PyTuple_GetItem(arguments, 1));
    return PyErr_Occurred() ? NULL : number_object(self->ctx, dx_fresh_size(site, least, greatest));
}

static dx_shape shape_of(dx_ctx *ctx, PyObject *spec)
{
    const dx_exprs dims = dx_type_dims(PyErr_Occurred() ? NULL : parse_type(ctx, spec));
    dx_shape shape = {0};
    for (size_t axis = 0; axis < dims.count; axis++)
        dx_shape_append(ctx, &shape, dims.items[axis]);
    return shape;
}

static PyObject *broadcast(session *self, dx_site *site, PyObject *arguments)
{
    const dx_shape a = shape_of(self->ctx, PyTuple_GetItem(arguments, 0));
    const dx_shape b = shape_of(self->ctx, PyTuple_GetItem(arguments, 1));
    const dx_shape result = dx_require_broadcast(site, &a, &b);
    return numbers_object(self->ctx, (dx_exprs){result.dims, result.rank});
}

static PyObject *set_multiply_adds(session *self, dx_site *site, PyObject *arguments)
{
    dx_set_multiply_adds(site, canonical(self->ctx, PyTuple_GetItem(arguments, 0)));
    Py_RETURN_NONE;
}

static PyObject *step(session *self, dx_site *site, PyObject *arguments)
{
    PyObject *spec = NULL;
    Py_ssize_t count = 0;
    dx_node *node =
        PyArg_ParseTuple(arguments, "On", &spec, &count) ? start_node(self, NULL, site, spec) : NULL;
    if (node)
        dx_step_infer(site, node, (size_t)count);
    return address_object(node);
}

static PyObject *set_output(session *self, dx_site *site, PyObject *arguments)
{
    Py_ssize_t index = 0;
    PyObject *spec = NULL;
    if (!PyArg_ParseTuple(arguments, "nO", &index, &spec))
        return NULL;
    const size_t output = (size_t)index;
    const dx_type *type = parse_type(self->ctx, spec);
    const dx_exprs contents = dx_type_contents(type);
    if (dx_type_dtype(type) || dx_type_kind_of(type) > DX_TYPE_TENSOR) {
        dx_set_output_type(site, output, type);
    } else if (dx_type_dims(type).items) { /* It keeps the dtype that the signature gave it. */
        dx_shape shape = shape_of(self->ctx, spec);
        for (size_t axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] ? shape.dims[axis] : dx_fresh_size(site, NULL, NULL);
        dx_set_output(site, output, &shape);
        if (contents.items)
            dx_set_output_contents(site, output, contents.items, contents.count);
    }
    Py_RETURN_NONE;
}

static site_call *site_call_named(const char *name)
{
    static const struct {
        const char *name;
        site_call *call;
    } table[] = {{"input_type", input_type},
                 {"input_contents", input_contents},
                 {"stop", stop},
                 {"reject", reject},
                 {"require", require},
                 {"decide", decide},
                 {"in_case", in_case},
                 {"fresh_size", fresh_size},
                 {"broadcast", broadcast},
                 {"set_multiply_adds", set_multiply_adds},
                 {"step", step},
                 {"set_output", set_output}};
    for (size_t i = 0; i < DX_COUNT(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return table[i].call;
    return NULL;
}

static PyObject *call_at_site(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_site *site = NULL;
    const char *name = NULL;
    PyObject *rest = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&sO!", to_session, &self, to_address, &site, &name, &PyTuple_Type,
                          &rest))
        return NULL;
    return reply(self, dx_site_ok(site) ? site_call_named(name)(self, site, rest) : NULL);
}

PyMethodDef site_functions[] = {{"at_site", call_at_site, METH_VARARGS}, {0}};

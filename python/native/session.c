#include "session.h"

#include "questions.h"

static const char capsule_name[] = "dimexpr.session";

int to_session(PyObject *capsule, void *result)
{
    return (*(session **)result = PyCapsule_GetPointer(capsule, capsule_name)) != NULL;
}

int to_address(PyObject *number, void *result)
{
    *(void **)result = number == Py_None ? NULL : PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

void *read_addresses(PyObject *list)
{
    _Static_assert(sizeof(unsigned long long) == sizeof(void *), "an address is read as a 64-bit integer");
    return read_list(list, "K", sizeof(void *));
}

PyObject *address_object(const void *address)
{
    return address ? PyLong_FromVoidPtr((void *)address) : Py_NewRef(Py_None);
}

PyObject *reply(session *self, PyObject *result)
{
    if (self->raised_type) {
        PyErr_Restore(self->raised_type, self->raised_value, self->raised_traceback);
        self->raised_type = NULL;
    }
    if (!succeeded(self->ctx, NULL))
        Py_CLEAR(result);
    /* A rule stops by failing the context, which its driver then clears. */
    if (!self->running_rules)
        dx_ctx_clear(self->ctx);
    return result;
}

PyObject *reply_none(session *self)
{
    return reply(self, Py_NewRef(Py_None));
}

/* Callbacks. After one has raised, the rest of that call's do nothing. */

typedef struct closure {
    session *session;
    PyObject *function; /* Borrowed. */
    size_t argument_count, result_count;
} closure;

static closure *new_closure(closure fields)
{
    closure *made = dx_ctx_alloc(fields.session->ctx, 1, sizeof *made);
    if (made)
        *made = fields;
    return made;
}

static void hold_exception(session *self)
{
    PyErr_Fetch(&self->raised_type, &self->raised_value, &self->raised_traceback);
}

static void run_rule(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const closure *rule = dx_site_payload(site);
    session *self = rule->session;
    if (!self->raised_type) {
        self->running_rules++;
        PyObject *result = PyObject_CallFunction(rule->function, "ONN", self->owner, address_object(site),
                                                 address_object(dx_site_node(site)));
        self->running_rules--;
        if (!result)
            hold_exception(self);
        Py_XDECREF(result);
    }
    if (self->raised_type)
        dx_site_stop(site);
}

static PyObject *argument_address(dx_ctx *ctx, const void *arguments, size_t index)
{
    (void)ctx;
    return address_object(((const dx_value *const *)arguments)[index]);
}

static void run_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                     const dx_value **results)
{
    (void)graph;
    const closure *body = payload;
    session *self = body->session;
    if (self->raised_type)
        return;
    PyObject *given = tuple_object(NULL, (const void *)arguments, body->argument_count, argument_address);
    PyObject *made = given ? PyObject_CallFunctionObjArgs(body->function, given, NULL) : NULL;
    for (size_t i = 0; made && i < body->result_count; i++)
        to_address(PyList_GetItem(made, (Py_ssize_t)i), (void *)&results[i]);
    if (!made)
        hold_exception(self);
    Py_XDECREF(given);
    Py_XDECREF(made);
}

void set_body(session *self, dx_node *node, const char *name, PyObject *body, size_t argument_count,
              size_t result_count)
{
    dx_node_set_subgraph(node, name, NULL, argument_count, result_count, run_body,
                         new_closure((closure){self, body, argument_count, result_count}));
}

/* The module's functions. */

static void free_session(PyObject *capsule)
{
    session *self = PyCapsule_GetPointer(capsule, capsule_name);
    dx_ctx_free(self->ctx);
    PyMem_Free(self);
}

static PyObject *call_open_session(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *owner = NULL, *limits = NULL;
    dx_ctx *ctx =
        PyArg_ParseTuple(arguments, "OO!", &owner, &PyList_Type, &limits) ? open_context(limits) : NULL;
    if (!ctx)
        return NULL;
    session *self = PyMem_Malloc(sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, capsule_name, free_session) : PyErr_NoMemory();
    if (!self || !capsule) {
        PyMem_Free(self);
        return close_context(ctx, NULL);
    }
    *self = (session){ctx, .owner = owner};
    return capsule;
}

static PyObject *call_register_rule(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    const char *op = NULL, *signature = NULL;
    long long since = 0;
    PyObject *rule = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sLsO", to_session, &self, &op, &since, &signature, &rule))
        return NULL;
    dx_register_rule_since(self->ctx, op, since, signature, run_rule, new_closure((closure){self, rule}));
    return reply_none(self);
}

static PyObject *call_set_facts(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    PyObject *conditions = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_session, &self, &PyList_Type, &conditions))
        return NULL;
    self->facts = dx_facts_new(self->ctx);
    const dx_expr **parsed = parse_formulas(self->ctx, conditions);
    if (parsed)
        assume_all(self->facts, (dx_exprs){parsed, (size_t)PyList_Size(conditions)});
    PyMem_Free((void *)parsed);
    return reply_none(self);
}

static PyObject *call_ask_session(PyObject *module, PyObject *arguments)
{
    (void)module;
    session *self = NULL;
    dx_graph *graph = NULL;
    const char *name = NULL;
    PyObject *formulas = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&sO!", to_session, &self, to_address, &graph, &name, &PyList_Type,
                          &formulas))
        return NULL;
    return reply(self, ask(graph ? dx_graph_facts(graph) : self->facts, name, formulas));
}

PyMethodDef session_functions[] = {
    {"open_session", call_open_session, METH_VARARGS},
    {"register_rule", call_register_rule, METH_VARARGS},
    {"set_facts", call_set_facts, METH_VARARGS},
    {"ask_session", call_ask_session, METH_VARARGS},
    {0},
};

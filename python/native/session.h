/* A context that lasts between calls, for the compiler API and for Facts.
 *
 * Graphs, nodes, values, types and sites cross to Python as addresses. _session.py lets one call in at a
 * time, and passes only addresses that are alive, so nothing here checks that. */
#ifndef DIMEXPR_PYTHON_SESSION_H
#define DIMEXPR_PYTHON_SESSION_H

#include "native.h"

#include <dimexpr/rule.h>

typedef struct session {
    dx_ctx *ctx;
    dx_facts *facts;
    PyObject *owner; /* Each rule is given it. It holds the session, so this is borrowed. */
    size_t running_rules;
    /* The exception of a rule or a body, on its way through the library to the call that ran it. */
    PyObject *raised_type, *raised_value, *raised_traceback;
} session;

/* Converters for "O&". The second takes None as NULL. */
int to_session(PyObject *capsule, void *result);
int to_address(PyObject *number, void *result);

/* Reads a list of addresses, in which 0 is NULL. Free the result with PyMem_Free(). */
void *read_addresses(PyObject *list);

/* Gives None for NULL. */
PyObject *address_object(const void *address);

/* Ends a call: returns `result`, or drops it and raises if a callback or the context has failed. Outside a
 * rule it then clears the context. */
PyObject *reply(session *self, PyObject *result);

/* The same for a call with no result. */
PyObject *reply_none(session *self);

/* Gives a node a body, which takes a tuple of addresses and returns a list of them. `body` must last until
 * the node is inferred. */
void set_body(session *self, dx_node *node, const char *name, PyObject *body, size_t argument_count,
              size_t result_count);

#endif

/* The context in which formulas are combined. It is only a cache: each formula holds its text, and is parsed
 * again once the context has grown large and been replaced. So no formula pins memory, and an operation that
 * comes again finds its operands, its result and that result's object ready. The GIL guards it. */
#ifndef DIMEXPR_PYTHON_WORKSPACE_H
#define DIMEXPR_PYTHON_WORKSPACE_H

#include "native.h"
#include "operations.h"

enum { RECENT_RESULTS = 4096 };

/* The module's state. Its reference to the class keeps the module, and so itself, alive for good. */
typedef struct workspace {
    PyObject *formula_class, *text_of, *is_operand; /* From _formula.py. */
    dx_ctx *ctx;
    uint64_t generation; /* Counts the contexts from 1. */
    size_t bytes_requested;
    bool is_busy; /* A garbage collection may run any Python code in the middle of an operation. */
    struct formula *recent[RECENT_RESULTS]; /* By a hash of the expression's address. */
} workspace;

typedef struct formula {
    PyObject ob_base;
    workspace *home;
    PyObject *text;      /* A Text. */
    const dx_expr *expr; /* Valid while `generation` is the workspace's. */
    uint64_t generation;
} formula;

/* Returns a new Formula. `text` may be NULL after a failure, and is stolen. */
PyObject *new_formula(workspace *home, PyObject *text);

/* Returns the resulting Formula. Each operand is ready, as below, or else a Text. With `limits`, which may be
 * NULL, the work is done in a context of its own. */
PyObject *combine(workspace *home, const operation *wanted, PyObject *const *operands, size_t count,
                  PyObject *limits);

/* Returns whether `object` is a Formula or a small int, which need no conversion. */
bool is_ready_operand(const workspace *home, PyObject *object);

#endif

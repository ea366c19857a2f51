#include "formula.h"

/* The object. */

static void free_formula(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((formula *)self)->text);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *get_text(PyObject *self, void *closure)
{
    (void)closure;
    return Py_NewRef(((formula *)self)->text);
}

/* For unpickling. */
static int set_text(PyObject *self, PyObject *text, void *closure)
{
    (void)closure;
    if (!text || !PyTuple_CheckExact(text)) {
        PyErr_SetString(PyExc_TypeError, "expected a formula's text and its signed symbols");
        return -1;
    }
    formula *changed = (formula *)self;
    PyObject *old = changed->text;
    changed->text = Py_NewRef(text);
    changed->expr = NULL;
    Py_DECREF(old);
    return 0;
}

static PyGetSetDef attributes[] = {{"_text", get_text, set_text}, {0}};

static bool is_formula(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    while (type && PyType_GetSlot(type, Py_tp_getset) != attributes)
        type = PyType_GetSlot(type, Py_tp_base);
    return type;
}

/* Operators. */

/* Returns an operand as combine() takes it. */
static PyObject *operand_of(const workspace *home, PyObject *object)
{
    return is_ready_operand(home, object) ? Py_NewRef(object)
                                          : PyObject_CallFunctionObjArgs(home->text_of, object, NULL);
}

/* Returns 1 or 0, or -1 with an exception. */
static int takes_operand(const workspace *home, PyObject *object)
{
    if (is_ready_operand(home, object))
        return 1;
    PyObject *answer = PyObject_CallFunctionObjArgs(home->is_operand, object, NULL);
    const int takes = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return takes;
}

/* One of `a` and `b` is a Formula. */
static PyObject *apply_binary(binary_function *function, PyObject *a, PyObject *b)
{
    PyObject *operands[] = {a, b};
    const size_t other = is_formula(a);
    workspace *home = ((formula *)operands[!other])->home;
    const int takes = takes_operand(home, operands[other]);
    if (takes <= 0)
        return takes < 0 ? NULL : Py_NewRef(Py_NotImplemented);
    operands[other] = operand_of(home, operands[other]);
    PyObject *result = operands[other] ? combine(home, &(operation){function}, operands, 2, NULL) : NULL;
    Py_XDECREF(operands[other]);
    return result;
}

#define DEFINE_OPERATOR(name)                                 \
    static PyObject *formula_##name(PyObject *a, PyObject *b) \
    {                                                         \
        return apply_binary(dx_##name, a, b);                 \
    }

DEFINE_OPERATOR(add)
DEFINE_OPERATOR(sub)
DEFINE_OPERATOR(mul)
DEFINE_OPERATOR(div)
DEFINE_OPERATOR(floordiv)
DEFINE_OPERATOR(mod)
DEFINE_OPERATOR(and)
DEFINE_OPERATOR(or)

static PyObject *compare(PyObject *a, PyObject *b, int comparison)
{
    static binary_function *const functions[] = {[Py_LT] = dx_lt,   [Py_LE] = dx_le, [Py_EQ] = equal,
                                                 [Py_NE] = unequal, [Py_GT] = dx_gt, [Py_GE] = dx_ge};
    return apply_binary(functions[comparison], a, b);
}

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)free_formula},    {Py_tp_getset, attributes},
    {Py_tp_richcompare, (void *)compare},     {Py_nb_add, (void *)formula_add},
    {Py_nb_subtract, (void *)formula_sub},    {Py_nb_multiply, (void *)formula_mul},
    {Py_nb_true_divide, (void *)formula_div}, {Py_nb_floor_divide, (void *)formula_floordiv},
    {Py_nb_remainder, (void *)formula_mod},   {Py_nb_and, (void *)formula_and},
    {Py_nb_or, (void *)formula_or},           {0},
};

PyType_Spec formula_spec = {"dimexpr._native.FormulaBase", sizeof(formula), 0,
                            Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

/* The module's functions. */

static PyObject *call_set_formula_class(PyObject *module, PyObject *arguments)
{
    workspace *home = PyModule_GetState(module);
    if (!PyArg_ParseTuple(arguments, "O!OO", &PyType_Type, &home->formula_class, &home->text_of,
                          &home->is_operand))
        return NULL;
    Py_INCREF(arguments); /* For good, as the state is. */
    Py_RETURN_NONE;
}

static PyObject *call_from_text(PyObject *module, PyObject *text)
{
    return new_formula(PyModule_GetState(module), Py_NewRef(text));
}

static PyObject *call_combine(PyObject *module, PyObject *arguments)
{
    workspace *home = PyModule_GetState(module);
    const char *name = NULL;
    PyObject *given = NULL, *limits = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!|O!", &name, &PyTuple_Type, &given, &PyList_Type, &limits))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(given);
    PyObject **operands = (PyObject **)PyMem_Calloc(count, sizeof *operands);
    if (!operands)
        return PyErr_NoMemory();
    size_t ready = 0;
    while (ready < count && (operands[ready] = operand_of(home, PyTuple_GetItem(given, (Py_ssize_t)ready))))
        ready++;
    limits = limits && PyList_Size(limits) > 0 ? limits : NULL;
    PyObject *result = ready == count ? combine(home, operation_named(name), operands, count, limits) : NULL;
    while (ready > 0)
        Py_DECREF(operands[--ready]);
    PyMem_Free((void *)operands);
    return result;
}

PyMethodDef formula_functions[] = {
    {"set_formula_class", call_set_formula_class, METH_VARARGS},
    {"from_text", call_from_text, METH_O},
    {"combine", call_combine, METH_VARARGS},
    {0},
};

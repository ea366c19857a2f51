/* Operations on formulas. */
#include "native.h"

#include <string.h>

typedef const dx_expr *binary_function(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* Two conditions are equal where both hold or neither does. */
static const dx_expr *equal(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (!dx_expr_is_condition(a) || !dx_expr_is_condition(b))
        return dx_eq(ctx, a, b);
    if (dx_simplify(ctx, a) == dx_simplify(ctx, b))
        return dx_boolean(ctx, true);
    return dx_or(ctx, dx_and(ctx, a, b), dx_not(ctx, dx_or(ctx, a, b)));
}

static const dx_expr *unequal(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dx_not(ctx, equal(ctx, a, b));
}

static const dx_expr *combine(dx_ctx *ctx, const char *name, dx_exprs operands)
{
    static const struct {
        const char *name;
        binary_function *function;
    } table[] = {
        {"+", dx_add}, {"-", dx_sub}, {"*", dx_mul},   {"/", dx_div}, {"//", dx_floordiv},
        {"%", dx_mod}, {"==", equal}, {"!=", unequal}, {"<", dx_lt},  {"<=", dx_le},
        {">", dx_gt},  {">=", dx_ge}, {"&", dx_and},   {"|", dx_or},  {"ceildiv", dx_ceildiv},
    };
    /* These take any number of operands, and one call keeps them within the steps limit. */
    static const char *const lists[] = {[DX_MAX] = "max", [DX_MIN] = "min", [DX_BROADCAST] = "broadcast"};
    const dx_expr *const *items = operands.items;
    for (dx_kind kind = DX_MAX; kind <= DX_BROADCAST && operands.count > 1; kind++)
        if (strcmp(lists[kind], name) == 0)
            return dx_simplify(ctx, dx_make(ctx, kind, items, operands.count));
    if (strcmp(name, "where") == 0 && operands.count == 3)
        return dx_select(ctx, items[0], items[1], items[2]);
    if (strcmp(name, "~") == 0)
        return dx_not(ctx, items[0]);
    const dx_expr *result = dx_simplify(ctx, items[0]);
    for (size_t row = 0; row < DX_COUNT(table); row++)
        for (size_t i = 1; i < operands.count && strcmp(table[row].name, name) == 0; i++)
            result = table[row].function(ctx, result, items[i]);
    return result;
}

/* Each of these takes a formula and the operands after it. */

static PyObject *substitute(dx_ctx *ctx, const dx_expr *formula, dx_exprs keys_then_values)
{
    const size_t count = keys_then_values.count / 2;
    const dx_expr *const *keys = keys_then_values.items;
    return formula_object(ctx, dx_substitute(ctx, formula, keys, keys + count, count));
}

static PyObject *evaluate(dx_ctx *ctx, const dx_expr *formula, dx_exprs symbols_then_values)
{
    const size_t count = symbols_then_values.count / 2;
    const dx_expr *const *symbols = symbols_then_values.items;
    return formula_object(ctx, dx_evaluate(ctx, formula, symbols, symbols + count, count));
}

static PyObject *symbol_name(dx_ctx *ctx, const void *symbols, size_t index)
{
    (void)ctx;
    return text_object(dx_expr_name(((const dx_expr *const *)symbols)[index]));
}

static PyObject *symbol_names(dx_ctx *ctx, const dx_expr *formula, dx_exprs others)
{
    (void)others;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    return tuple_object(ctx, (const void *)symbols.items, symbols.count, symbol_name);
}

static dx_facts *facts_of(dx_ctx *ctx, dx_exprs assumptions)
{
    dx_facts *facts = dx_facts_new(ctx);
    for (size_t i = 0; i < assumptions.count; i++)
        if (dx_facts_assume(facts, assumptions.items[i]) == DX_ERR_CONTRADICTION)
            dx_facts_fail_with_conflict(facts);
    return facts;
}

static PyObject *simplify(dx_ctx *ctx, const dx_expr *formula, dx_exprs assumptions)
{
    PyThreadState *thread = PyEval_SaveThread();
    formula = dx_facts_simplify(facts_of(ctx, assumptions), formula);
    PyEval_RestoreThread(thread);
    return formula_object(ctx, formula);
}

static PyObject *decide(dx_ctx *ctx, const dx_expr *formula, dx_exprs assumptions)
{
    PyThreadState *thread = PyEval_SaveThread();
    if (!dx_expr_is_condition(formula))
        formula = dx_ne(ctx, formula, dx_integer(ctx, 0));
    const dx_answer answer = dx_facts_decide(facts_of(ctx, assumptions), formula);
    PyEval_RestoreThread(thread);
    return answer == DX_MAYBE ? Py_NewRef(Py_None) : PyBool_FromLong(answer == DX_YES);
}

static PyObject *coordinate(dx_ctx *ctx, const void *source, size_t index)
{
    const dx_point *point = source;
    return Py_BuildValue("NN", text_object(dx_expr_name(point->symbols.items[index])),
                         text_object(dx_print(ctx, point->values.items[index])));
}

static PyObject *prove(dx_ctx *ctx, const dx_expr *claim, dx_exprs assumptions)
{
    static const char *const words[] = {
        [DX_UNKNOWN] = "unknown", [DX_PROVED] = "proved", [DX_REFUTED] = "refuted"};
    dx_point point = {0};
    PyThreadState *thread = PyEval_SaveThread();
    const dx_verdict verdict = dx_facts_prove(facts_of(ctx, assumptions), claim, &point);
    PyEval_RestoreThread(thread);
    return Py_BuildValue("sN", words[verdict], tuple_object(ctx, &point, point.symbols.count, coordinate));
}

typedef PyObject *operation(dx_ctx *ctx, const dx_expr *formula, dx_exprs others);

/* The arguments are a list of formulas and perhaps one of limits. */
static PyObject *perform(operation *operate, PyObject *arguments)
{
    PyObject *formulas = NULL, *limits = NULL;
    if (!PyArg_ParseTuple(arguments, "O!|O!", &PyList_Type, &formulas, &PyList_Type, &limits))
        return NULL;
    dx_ctx *ctx = open_context(limits);
    const dx_expr **parsed = ctx ? parse_formulas(ctx, formulas) : NULL;
    PyObject *result =
        parsed ? operate(ctx, parsed[0], (dx_exprs){parsed + 1, (size_t)PyList_Size(formulas) - 1}) : NULL;
    PyMem_Free((void *)parsed);
    return close_context(ctx, result);
}

#define DEFINE_ENTRY(name)                                              \
    static PyObject *call_##name(PyObject *module, PyObject *arguments) \
    {                                                                   \
        (void)module;                                                   \
        return perform(name, arguments);                                \
    }

DEFINE_ENTRY(substitute)
DEFINE_ENTRY(evaluate)
DEFINE_ENTRY(symbol_names)
DEFINE_ENTRY(simplify)
DEFINE_ENTRY(decide)
DEFINE_ENTRY(prove)

static PyObject *call_combine(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    PyObject *formulas = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyList_Type, &formulas))
        return NULL;
    dx_ctx *ctx = dx_ctx_new();
    const dx_expr **parsed = parse_formulas(ctx, formulas);
    const dx_expr *result =
        parsed ? combine(ctx, name, (dx_exprs){parsed, (size_t)PyList_Size(formulas)}) : NULL;
    PyMem_Free((void *)parsed);
    return close_context(ctx, formula_object(ctx, result));
}

static PyObject *call_symbol(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s:symbol", &name))
        return NULL;
    dx_ctx *ctx = dx_ctx_new();
    return close_context(ctx, formula_object(ctx, dx_symbol(ctx, name)));
}

PyMethodDef formula_functions[] = {
    {"symbol", call_symbol, METH_VARARGS},
    {"combine", call_combine, METH_VARARGS},
    {"substitute", call_substitute, METH_VARARGS},
    {"evaluate", call_evaluate, METH_VARARGS},
    {"symbol_names", call_symbol_names, METH_VARARGS},
    {"simplify", call_simplify, METH_VARARGS},
    {"decide", call_decide, METH_VARARGS},
    {"prove", call_prove, METH_VARARGS},
    {0},
};

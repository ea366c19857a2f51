#include "questions.h"

#include <string.h>

/* Structure. */

static PyObject *symbol_name(dx_ctx *ctx, const void *symbols, size_t index)
{
    (void)ctx;
    return text_object(dx_expr_name(((const dx_expr *const *)symbols)[index]));
}

static PyObject *symbol_names(dx_facts *facts, const dx_expr *formula)
{
    const dx_exprs symbols = dx_expr_symbols(dx_facts_ctx(facts), formula);
    return tuple_object(NULL, (const void *)symbols.items, symbols.count, symbol_name);
}

static PyObject *subtree(dx_ctx *ctx, const void *siblings, size_t index)
{
    static const char *const kinds[] = {[DX_INTEGER] = "integer",
                                        [DX_SYMBOL] = "symbol",
                                        [DX_NEGATIVE] = "negative",
                                        [DX_RECIPROCAL] = "reciprocal",
                                        [DX_ADD] = "add",
                                        [DX_MUL] = "mul",
                                        [DX_MAX] = "max",
                                        [DX_MIN] = "min",
                                        [DX_BROADCAST] = "broadcast",
                                        [DX_FLOORDIV] = "floordiv",
                                        [DX_MOD] = "mod",
                                        [DX_SELECT] = "select",
                                        [DX_FALSE] = "false",
                                        [DX_TRUE] = "true",
                                        [DX_EQ] = "eq",
                                        [DX_NE] = "ne",
                                        [DX_LT] = "lt",
                                        [DX_LE] = "le",
                                        [DX_GT] = "gt",
                                        [DX_GE] = "ge",
                                        [DX_AND] = "and",
                                        [DX_OR] = "or",
                                        [DX_TO_FLOAT32] = "float32",
                                        [DX_TO_FLOAT64] = "float64",
                                        [DX_ISQRT] = "isqrt",
                                        [DX_FLOOR] = "floor",
                                        [DX_CEIL] = "ceil"};
    const dx_expr *formula = ((const dx_expr *const *)siblings)[index];
    const dx_kind kind = dx_expr_kind(formula);
    const dx_exprs operands = dx_expr_operands(formula);
    if (kind == DX_INTEGER || kind == DX_SYMBOL)
        return Py_BuildValue("sN", kinds[kind],
                             text_object(kind == DX_SYMBOL ? dx_expr_name(formula) : dx_print(ctx, formula)));
    return Py_BuildValue("sN", kinds[kind],
                         tuple_object(ctx, (const void *)operands.items, operands.count, subtree));
}

static PyObject *tree(dx_facts *facts, const dx_expr *formula)
{
    return subtree(dx_facts_ctx(facts), (const void *)&formula, 0);
}

/* Under facts. */

static PyObject *simplify(dx_facts *facts, const dx_expr *formula)
{
    PyThreadState *thread = PyEval_SaveThread();
    formula = dx_facts_cheapest(facts, formula);
    PyEval_RestoreThread(thread);
    return formula_object(dx_facts_ctx(facts), formula);
}

PyObject *answer_object(dx_answer answer)
{
    return answer == DX_MAYBE ? Py_NewRef(Py_None) : PyBool_FromLong(answer == DX_YES);
}

static PyObject *decide(dx_facts *facts, const dx_expr *condition)
{
    PyThreadState *thread = PyEval_SaveThread();
    const dx_answer answer = dx_facts_decide(facts, condition);
    PyEval_RestoreThread(thread);
    return answer_object(answer);
}

/* As in Python, a number is true unless it is 0. */
static PyObject *truth(dx_facts *facts, const dx_expr *formula)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    return decide(facts, dx_expr_is_condition(formula) ? formula : dx_ne(ctx, formula, dx_integer(ctx, 0)));
}

static PyObject *bound_object(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX ? Py_NewRef(Py_None) : PyLong_FromLongLong(bound);
}

static PyObject *bounds(dx_facts *facts, const dx_expr *formula)
{
    PyThreadState *thread = PyEval_SaveThread();
    const dx_range range = dx_facts_bounds(facts, formula);
    PyEval_RestoreThread(thread);
    return Py_BuildValue("NN", bound_object(range.min), bound_object(range.max));
}

static PyObject *coordinate(dx_ctx *ctx, const void *source, size_t index)
{
    const dx_point *point = source;
    return Py_BuildValue("NN", text_object(dx_expr_name(point->symbols.items[index])),
                         text_object(dx_print(ctx, point->values.items[index])));
}

static PyObject *prove(dx_facts *facts, const dx_expr *claim)
{
    static const char *const words[] = {
        [DX_UNKNOWN] = "unknown", [DX_PROVED] = "proved", [DX_REFUTED] = "refuted"};
    dx_point point = {0};
    PyThreadState *thread = PyEval_SaveThread();
    const dx_verdict verdict = dx_facts_prove(facts, claim, &point);
    PyEval_RestoreThread(thread);
    return Py_BuildValue("sN", words[verdict],
                         tuple_object(dx_facts_ctx(facts), &point, point.symbols.count, coordinate));
}

/* Asking. */

void assume_all(dx_facts *facts, dx_exprs conditions)
{
    PyThreadState *thread = conditions.count ? PyEval_SaveThread() : NULL;
    for (size_t i = 0; i < conditions.count; i++)
        if (dx_facts_assume(facts, conditions.items[i]) == DX_ERR_CONTRADICTION)
            dx_facts_fail_with_conflict(facts);
    if (thread)
        PyEval_RestoreThread(thread);
}

static PyObject *answer(dx_facts *facts, const char *name, const dx_expr *formula)
{
    static const struct {
        const char *name;
        PyObject *(*answer)(dx_facts *facts, const dx_expr *formula);
    } questions[] = {{"symbols", symbol_names}, {"tree", tree},   {"simplify", simplify},
                     {"decide", decide},        {"truth", truth}, {"bounds", bounds},
                     {"prove", prove}};
    for (size_t i = 0; i < DX_COUNT(questions); i++)
        if (strcmp(questions[i].name, name) == 0)
            return questions[i].answer(facts, formula);
    return PyErr_Format(PyExc_ValueError, "there is no question named %s", name);
}

PyObject *ask(dx_facts *facts, const char *name, PyObject *formulas)
{
    const dx_expr **parsed = facts ? parse_formulas(dx_facts_ctx(facts), formulas) : NULL;
    PyObject *result = NULL;
    if (parsed && dx_facts_push(facts) == DX_OK) {
        assume_all(facts, (dx_exprs){parsed + 1, (size_t)PyList_Size(formulas) - 1});
        result = answer(facts, name, parsed[0]);
        dx_facts_pop(facts);
    }
    PyMem_Free((void *)parsed);
    return result;
}

static PyObject *call_ask(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    PyObject *formulas = NULL, *limits = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!|O!", &name, &PyList_Type, &formulas, &PyList_Type, &limits))
        return NULL;
    dx_ctx *ctx = open_context(limits);
    return close_context(ctx, ask(dx_facts_new(ctx), name, formulas));
}

static PyObject *call_symbol(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name = NULL;
    int is_signed = 0;
    if (!PyArg_ParseTuple(arguments, "s|p:symbol", &name, &is_signed))
        return NULL;
    dx_ctx *ctx = dx_ctx_new();
    return close_context(ctx,
                         formula_object(ctx, is_signed ? dx_signed_symbol(ctx, name) : dx_symbol(ctx, name)));
}

PyMethodDef question_functions[] = {
    {"symbol", call_symbol, METH_VARARGS},
    {"ask", call_ask, METH_VARARGS},
    {0},
};

#include "report.h"

typedef struct source {
    const dx_graph *graph;
    const dx_subgraph *subgraph;
    PyObject *types; /* A dict by address, since very many values may share one long type. */
} source;

/* Values. */

static PyObject *input_name(dx_ctx *ctx, const void *subgraph, size_t index)
{
    (void)ctx;
    return text_object(dx_value_name(dx_subgraph_input(subgraph, index)));
}

static PyObject *output_name(dx_ctx *ctx, const void *subgraph, size_t index)
{
    (void)ctx;
    return text_object(dx_value_name(dx_subgraph_output(subgraph, index)));
}

PyObject *number_object(dx_ctx *ctx, const dx_expr *number)
{
    int64_t integer = 0;
    return dx_expr_int64(number, &integer) ? PyLong_FromLongLong(integer) : formula_object(ctx, number);
}

static PyObject *listed_number(dx_ctx *ctx, const void *numbers, size_t index)
{
    return number_object(ctx, ((const dx_exprs *)numbers)->items[index]);
}

PyObject *numbers_object(dx_ctx *ctx, dx_exprs numbers)
{
    return numbers.items ? tuple_object(ctx, &numbers, numbers.count, listed_number) : Py_NewRef(Py_None);
}

static PyObject *cases_object(dx_ctx *ctx, const dx_type *type)
{
    if (!dx_type_condition(type))
        return Py_NewRef(Py_None);
    PyObject *condition = formula_object(ctx, dx_type_condition(type));
    PyObject *if_true = condition ? type_object(ctx, dx_type_case(type, true)) : NULL;
    return Py_BuildValue("NNN", condition, if_true,
                         if_true ? type_object(ctx, dx_type_case(type, false)) : NULL);
}

PyObject *type_object(dx_ctx *ctx, const dx_type *type)
{
    const bool is_tensor = dx_type_kind_of(type) == DX_TYPE_TENSOR;
    return Py_BuildValue("zNNNN", is_tensor ? dx_dtype_name(dx_type_dtype(type)) : NULL,
                         numbers_object(ctx, dx_type_dims(type)), text_object(dx_type_print(ctx, type)),
                         numbers_object(ctx, dx_type_contents(type)), cases_object(ctx, type));
}

static PyObject *value_object(dx_ctx *ctx, const void *state, size_t index)
{
    const source *from = state;
    const dx_value *value = dx_subgraph_value(from->subgraph, index);
    PyObject *key = PyLong_FromVoidPtr((void *)dx_value_type(value));
    PyObject *type = key ? Py_XNewRef(PyDict_GetItem(from->types, key)) : NULL;
    if (key && !type) {
        type = type_object(ctx, dx_value_type(value));
        if (type && PyDict_SetItem(from->types, key, type) < 0)
            Py_CLEAR(type);
    }
    Py_XDECREF(key);
    return type ? Py_BuildValue("NN", text_object(dx_value_name(value)), type) : NULL;
}

static PyObject *values_object(dx_ctx *ctx, const source *from)
{
    const dx_subgraph *subgraph = from->subgraph;
    return Py_BuildValue("NNN", tuple_object(ctx, subgraph, dx_subgraph_input_count(subgraph), input_name),
                         tuple_object(ctx, subgraph, dx_subgraph_output_count(subgraph), output_name),
                         tuple_object(ctx, from, dx_subgraph_value_count(subgraph), value_object));
}

/* The rest. */

PyObject *node_object(const dx_node *node)
{
    if (!node)
        return Py_NewRef(Py_None);
    const dx_value *output = dx_node_output(node, 0);
    return Py_BuildValue("NNNN", text_object(dx_node_name(node)), text_object(dx_node_written_op(node)),
                         text_object(output ? dx_value_name(output) : NULL),
                         text_object(dx_node_location(node)));
}

static PyObject *requirement_object(dx_ctx *ctx, const dx_requirement *requirement)
{
    return Py_BuildValue("NNN", formula_object(ctx, requirement->condition), text_object(requirement->reason),
                         node_object(requirement->node));
}

static PyObject *kept_object(dx_ctx *ctx, const void *graph, size_t index)
{
    return requirement_object(ctx, dx_graph_requirement(graph, index));
}

static PyObject *local_object(dx_ctx *ctx, const void *subgraph, size_t index)
{
    return requirement_object(ctx, dx_subgraph_requirement(subgraph, index));
}

static PyObject *settled_object(dx_ctx *ctx, const void *report, size_t index)
{
    return requirement_object(ctx, dx_report_settled(report, index));
}

static PyObject *caveat_object(dx_ctx *ctx, const void *graph, size_t index)
{
    const dx_caveat *caveat = dx_graph_caveat(graph, index);
    return Py_BuildValue(
        "iN", (int)caveat->kind,
        requirement_object(ctx, &(dx_requirement){caveat->condition, caveat->node, caveat->reason}));
}

static PyObject *diagnostic_object(dx_ctx *ctx, const dx_diagnostic *found)
{
    return Py_BuildValue("N(sNNNNNN)", PyBool_FromLong(found->severity == DX_SEVERITY_ERROR), found->code,
                         text_object(found->message), node_object(found->node),
                         formula_object(ctx, found->condition), text_object(found->note),
                         text_object(found->help), node_object(found->other_node));
}

static PyObject *diagnostic_of_report(dx_ctx *ctx, const void *report, size_t index)
{
    return diagnostic_object(ctx, dx_report_diagnostic(report, index));
}

static PyObject *diagnostic_of_graph(dx_ctx *ctx, const void *graph, size_t index)
{
    return diagnostic_object(ctx, dx_graph_diagnostic(graph, index));
}

PyObject *requirements_object(dx_ctx *ctx, const dx_graph *graph)
{
    return tuple_object(ctx, graph, dx_graph_requirement_count(graph), kept_object);
}

PyObject *caveats_object(dx_ctx *ctx, const dx_graph *graph)
{
    return tuple_object(ctx, graph, dx_graph_caveat_count(graph), caveat_object);
}

PyObject *diagnostics_object(dx_ctx *ctx, const dx_graph *graph)
{
    return tuple_object(ctx, graph, dx_graph_diagnostic_count(graph), diagnostic_of_graph);
}

static PyObject *runtime_size_object(dx_ctx *ctx, const void *report, size_t index)
{
    const dx_runtime_size *size = dx_report_runtime_size(report, index);
    return Py_BuildValue("NNNNN", formula_object(ctx, size->symbol), node_object(size->node),
                         text_object(dx_value_name(size->value)), number_object(ctx, size->min),
                         number_object(ctx, size->max));
}

/* `index` leaves out the top level. */
static PyObject *subgraph_object(dx_ctx *ctx, const void *state, size_t index)
{
    source from = *(const source *)state;
    const dx_subgraph *subgraph = from.subgraph = dx_graph_subgraph(from.graph, index + 1);
    const dx_node *owner = dx_subgraph_owner(subgraph);
    return Py_BuildValue("NNnNNNNnNN", node_object(owner), text_object(dx_subgraph_name(subgraph)),
                         (Py_ssize_t)dx_subgraph_index(dx_node_parent(owner)),
                         formula_object(ctx, dx_subgraph_condition(subgraph)),
                         number_object(ctx, dx_subgraph_trips(subgraph)),
                         formula_object(ctx, dx_subgraph_iteration(subgraph)),
                         PyBool_FromLong(dx_subgraph_is_inferred(subgraph)),
                         (Py_ssize_t)dx_subgraph_node_count(subgraph), values_object(ctx, &from),
                         tuple_object(ctx, subgraph, dx_subgraph_requirement_count(subgraph), local_object));
}

PyObject *report_object(dx_ctx *ctx, dx_report *report, bool is_strict)
{
    const dx_graph *graph = dx_report_graph(report);
    const source top = {graph, dx_graph_subgraph(graph, 0), PyDict_New()};
    if (!top.types)
        return NULL;
    PyObject *text = text_object(dx_report_text(report, is_strict ? DX_REPORT_STRICT : 0));
    PyObject *findings =
        Py_BuildValue("NNNNNNNnNN", text, values_object(ctx, &top), requirements_object(ctx, graph),
                      tuple_object(ctx, report, dx_report_settled_count(report), settled_object),
                      tuple_object(ctx, report, dx_report_diagnostic_count(report), diagnostic_of_report),
                      tuple_object(ctx, &top, dx_graph_subgraph_count(graph) - 1, subgraph_object),
                      tuple_object(ctx, report, dx_report_runtime_size_count(report), runtime_size_object),
                      (Py_ssize_t)dx_graph_total_node_count(graph), caveats_object(ctx, graph),
                      PyBool_FromLong(is_strict && !dx_report_passes_strictly(report)));
    Py_DECREF(top.types);
    return findings;
}

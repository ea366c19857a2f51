/* A report as JSON. */
#include "json.h"

#include <stdlib.h>

static json_t *formulas_json(dx_ctx *ctx, dx_exprs formulas)
{
    json_t *array = formulas.items ? json_array() : json_null();
    for (size_t i = 0; formulas.items && i < formulas.count; i++) {
        if (json_array_append_new(array, formula_json(ctx, formulas.items[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static json_t *type_json(dx_ctx *ctx, const dx_type *type)
{
    if (dx_type_kind_of(type) > DX_TYPE_TENSOR)
        return json_pack("{snsnso}", "dtype", "shape", "type", json_text(dx_type_print(ctx, type)));
    const char *dtype = dx_dtype_name(dx_type_dtype(type));
    if (dx_type_condition(type))
        return json_pack("{ss?sns{sososo}}", "dtype", dtype, "shape", "cases", "if",
                         formula_json(ctx, dx_type_condition(type)), "then",
                         type_json(ctx, dx_type_case(type, true)), "else",
                         type_json(ctx, dx_type_case(type, false)));
    if (dx_type_contents(type).items)
        return json_pack("{ss?soso}", "dtype", dtype, "shape", formulas_json(ctx, dx_type_dims(type)),
                         "contents", formulas_json(ctx, dx_type_contents(type)));
    return json_pack("{ss?so}", "dtype", dtype, "shape", formulas_json(ctx, dx_type_dims(type)));
}

static json_t *requirement_json(dx_ctx *ctx, const dx_requirement *requirement)
{
    return with_node(json_pack("{soso}", "expr", formula_json(ctx, requirement->condition), "reason",
                               json_text(requirement->reason)),
                     requirement->node);
}

static json_t *diagnostic_json(dx_ctx *ctx, const dx_diagnostic *diagnostic)
{
    const dx_node *other = diagnostic->other_node;
    return with_node(json_pack("{sssososososo}", "code", diagnostic->code, "message",
                               json_text(diagnostic->message), "expr",
                               formula_json(ctx, diagnostic->condition), "note", json_text(diagnostic->note),
                               "help", json_text(diagnostic->help), "other_node",
                               json_text(other ? dx_node_name(other) : NULL)),
                     diagnostic->node);
}

static json_t *runtime_size_json(dx_ctx *ctx, const dx_runtime_size *size)
{
    return with_node(json_pack("{sosososo}", "name", formula_json(ctx, size->symbol), "min",
                               formula_json(ctx, size->min), "max", formula_json(ctx, size->max), "value",
                               json_text(dx_value_name(size->value))),
                     size->node);
}

/* The top level is not among the JSON's subgraphs, so their indices are one less. */
static json_t *subgraph_json(dx_ctx *ctx, const dx_subgraph *subgraph)
{
    const dx_node *owner = dx_subgraph_owner(subgraph);
    const size_t parent = dx_subgraph_index(dx_node_parent(owner));
    return with_node(json_pack("{sosososososbsI}", "name", json_text(dx_subgraph_name(subgraph)), "parent",
                               parent ? json_integer((json_int_t)parent - 1) : json_null(), "condition",
                               formula_json(ctx, dx_subgraph_condition(subgraph)), "trips",
                               formula_json(ctx, dx_subgraph_trips(subgraph)), "iteration",
                               formula_json(ctx, dx_subgraph_iteration(subgraph)), "inferred",
                               dx_subgraph_is_inferred(subgraph), "nodes",
                               (json_int_t)dx_subgraph_node_count(subgraph)),
                     owner);
}

/* Printing. */

enum { REMEMBERED_TYPES = 1021 };

/* An entry of a cache by address, since many values share each type. */
typedef struct printed_type {
    const dx_type *type;
    char *text;
} printed_type;

static void print_value(json_printer *p, printed_type *types, const dx_value *value)
{
    const dx_type *type = dx_value_type(value);
    printed_type *cached = &types[(uintptr_t)type % REMEMBERED_TYPES];
    if (cached->type != type) {
        json_t *json = type_json(p->ctx, type);
        free(cached->text);
        cached->type = type;
        cached->text = json_dumps(json, 0);
        json_decref(json);
    }
    print_item(p, json_text(dx_value_name(value)));
    (void)fputs(": ", stdout);
    (void)fputs(cached->text ? cached->text : "null", stdout);
    p->ok &= cached->text != NULL;
}

static void print_values(json_printer *p, printed_type *types, const dx_subgraph *subgraph)
{
    begin_json(p, "\"inputs\": [");
    for (size_t i = 0; i < dx_subgraph_input_count(subgraph); i++)
        print_item(p, json_text(dx_value_name(dx_subgraph_input(subgraph, i))));
    end_json(p, ']');
    begin_json(p, "\"outputs\": [");
    for (size_t i = 0; i < dx_subgraph_output_count(subgraph); i++)
        print_item(p, json_text(dx_value_name(dx_subgraph_output(subgraph, i))));
    end_json(p, ']');
    begin_json(p, "\"values\": {");
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph); i++)
        print_value(p, types, dx_subgraph_value(subgraph, i));
    end_json(p, '}');
}

static void print_subgraph(json_printer *p, printed_type *types, const dx_subgraph *subgraph)
{
    json_t *head = subgraph_json(p->ctx, subgraph), *value = NULL;
    const char *key = NULL;
    p->ok &= head != NULL;
    begin_json(p, "{");
    json_object_foreach(head, key, value) print_member(p, key, json_incref(value));
    json_decref(head);
    print_values(p, types, subgraph);
    begin_json(p, "\"requirements\": [");
    for (size_t i = 0; i < dx_subgraph_requirement_count(subgraph); i++)
        print_item(p, requirement_json(p->ctx, dx_subgraph_requirement(subgraph, i)));
    end_json(p, ']');
    end_json(p, '}');
}

static void print_graph(json_printer *p, printed_type *types, const dx_report *report)
{
    const dx_graph *graph = dx_report_graph(report);
    print_member(p, "nodes", json_integer((json_int_t)dx_graph_total_node_count(graph)));
    print_values(p, types, dx_graph_subgraph(graph, 0));
    begin_json(p, "\"subgraphs\": [");
    for (size_t i = 1; i < dx_graph_subgraph_count(graph); i++)
        print_subgraph(p, types, dx_graph_subgraph(graph, i));
    end_json(p, ']');
    begin_json(p, "\"runtime_sizes\": [");
    for (size_t i = 0; i < dx_report_runtime_size_count(report); i++)
        print_item(p, runtime_size_json(p->ctx, dx_report_runtime_size(report, i)));
    end_json(p, ']');
}

static void print_requirements(json_printer *p, const dx_report *report)
{
    const dx_graph *graph = dx_report_graph(report);
    begin_json(p, "\"requirements\": [");
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        print_item(p, requirement_json(p->ctx, dx_graph_requirement(graph, i)));
    end_json(p, ']');
    begin_json(p, "\"settled\": [");
    for (size_t i = 0; i < dx_report_settled_count(report); i++)
        print_item(p, requirement_json(p->ctx, dx_report_settled(report, i)));
    end_json(p, ']');
}

static void print_caveats(json_printer *p, const char *opening, const dx_report *report, dx_caveat_kind kind)
{
    const dx_graph *graph = dx_report_graph(report);
    begin_json(p, opening);
    for (size_t i = 0; i < dx_graph_caveat_count(graph); i++) {
        const dx_caveat *caveat = dx_graph_caveat(graph, i);
        if (caveat->kind == kind)
            print_item(p, requirement_json(
                              p->ctx, &(dx_requirement){caveat->condition, caveat->node, caveat->reason}));
    }
    end_json(p, ']');
}

static void print_diagnostics(json_printer *p, const char *opening, const dx_report *report,
                              dx_severity severity)
{
    begin_json(p, opening);
    for (size_t i = 0; i < dx_report_diagnostic_count(report); i++)
        if (dx_report_diagnostic(report, i)->severity == severity)
            print_item(p, diagnostic_json(p->ctx, dx_report_diagnostic(report, i)));
    end_json(p, ']');
}

bool print_report_as_json(dx_ctx *ctx, const dx_report *report, int depth)
{
    printed_type types[REMEMBERED_TYPES] = {0};
    json_printer p = start_json(ctx, depth);
    print_graph(&p, types, report);
    print_requirements(&p, report);
    print_caveats(&p, "\"data_requirements\": [", report, DX_CAVEAT_DATA);
    print_caveats(&p, "\"runtime_requirements\": [", report, DX_CAVEAT_RUNTIME);
    print_caveats(&p, "\"trusted\": [", report, DX_CAVEAT_TRUSTED);
    print_caveats(&p, "\"unchecked\": [", report, DX_CAVEAT_UNCHECKED);
    print_diagnostics(&p, "\"errors\": [", report, DX_SEVERITY_ERROR);
    print_diagnostics(&p, "\"warnings\": [", report, DX_SEVERITY_WARNING);
    for (size_t i = 0; i < REMEMBERED_TYPES; i++)
        free(types[i].text);
    return finish_json(&p);
}

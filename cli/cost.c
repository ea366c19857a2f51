/* The command that says what a model costs. */
#include "json.h"

#include <dimexpr/cost.h>

#include <string.h>

static const char *const measure_keys[] = {"weight_bytes", "macs", "peak_bytes", "arena_bytes"};

static void print_totals(json_printer *p, const dx_cost *cost)
{
    for (dx_measure measure = 0; measure < DX_COUNT(measure_keys); measure++)
        print_member(p, measure_keys[measure], formula_json(p->ctx, dx_cost_total(cost, measure)));
    begin_json(p, "\"upper_bounds\": [");
    for (dx_measure measure = 0; measure < DX_COUNT(measure_keys); measure++)
        if (dx_cost_is_upper_bound(cost, measure))
            print_item(p, json_string(measure_keys[measure]));
    end_json(p, ']');
    begin_json(p, "\"uncounted\": [");
    for (size_t i = 0; i < dx_cost_omission_count(cost); i++) {
        const dx_omission *omission = dx_cost_omission(cost, i);
        print_item(p,
                   with_node(json_pack("{sssoss}", "measure", measure_keys[omission->measure], "value",
                                       json_text(dx_value_name(omission->value)), "reason", omission->reason),
                             omission->node));
    }
    end_json(p, ']');
}

static json_t *peak_json(dx_ctx *ctx, const dx_peak *peak)
{
    json_t *names = json_array();
    for (size_t i = 0; i < peak->value_count; i++) {
        if (json_array_append_new(names, json_text(dx_value_name(peak->values[i]))) != 0) {
            json_decref(names);
            return NULL;
        }
    }
    return with_node(json_pack("{soso}", "bytes", formula_json(ctx, peak->bytes), "values", names),
                     peak->node);
}

static void print_parts(json_printer *p, const dx_cost *cost)
{
    begin_json(p, "\"peaks\": [");
    for (size_t i = 0; i < dx_cost_peak_count(cost); i++)
        print_item(p, peak_json(p->ctx, dx_cost_peak(cost, i)));
    end_json(p, ']');
    begin_json(p, "\"operators\": [");
    for (size_t i = 0; i < dx_cost_operator_count(cost); i++) {
        const dx_operator_work *work = dx_cost_operator(cost, i);
        print_item(p, json_pack("{sosIso}", "op", json_text(work->op), "nodes", (json_int_t)work->node_count,
                                "macs", formula_json(p->ctx, work->multiply_adds)));
    }
    end_json(p, ']');
}

static void print_places(json_printer *p, dx_cost *cost, const dx_subgraph *subgraph)
{
    begin_json(p, "\"values\": {");
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph); i++) {
        const dx_value *value = dx_subgraph_value(subgraph, i);
        const dx_expr *bytes = dx_cost_bytes(cost, value);
        if (bytes)
            print_member(p, dx_value_name(value),
                         json_pack("{soso}", "bytes", formula_json(p->ctx, bytes), "offset",
                                   formula_json(p->ctx, dx_cost_offset(cost, value))));
    }
    end_json(p, '}');
}

static void print_plan(json_printer *p, dx_cost *cost)
{
    const dx_graph *graph = dx_cost_graph(cost);
    print_places(p, cost, dx_graph_subgraph(graph, 0));
    begin_json(p, "\"subgraphs\": [");
    for (size_t i = 1; i < dx_graph_subgraph_count(graph); i++) {
        const dx_subgraph *subgraph = dx_graph_subgraph(graph, i);
        begin_json(p, "{");
        print_member(p, "name", json_text(dx_subgraph_name(subgraph)));
        print_member(p, "node", json_text(dx_node_name(dx_subgraph_owner(subgraph))));
        print_places(p, cost, subgraph);
        end_json(p, '}');
    }
    end_json(p, ']');
}

static bool print_cost_as_json(dx_ctx *ctx, dx_cost *cost, bool all)
{
    json_printer p = start_json(ctx, 0);
    print_totals(&p, cost);
    print_parts(&p, cost);
    if (all)
        print_plan(&p, cost);
    const bool printed = finish_json(&p);
    putchar('\n');
    return printed;
}

static bool is_svg_path(const char *path)
{
    if (has_suffix(path, ".svg"))
        return true;
    complain("--plot writes SVG, so its file must end in .svg, which '%s' does not", path);
    return false;
}

static bool save_plot(dx_ctx *ctx, dx_cost *cost, const char *model, const char *path)
{
    const char *slash = strrchr(model, '/');
    dx_save_text(ctx, dx_cost_plot(cost, slash ? slash + 1 : model), path);
    return succeeded(ctx, path);
}

static int cost(dx_ctx *ctx, const arguments *args)
{
    const char *path = args->operands[0];
    const option *plot = find_option(args, OPTION_PLOT);
    dx_report *report = NULL;
    const int status =
        !plot || is_svg_path(plot->value) ? run_without_errors(ctx, args, &report) : EXIT_TROUBLE;
    if (status != EXIT_FINE)
        return status;
    dx_cost *found = dx_report_cost(report, NULL);
    if (!succeeded(ctx, path) || (plot && !save_plot(ctx, found, path, plot->value)))
        return EXIT_TROUBLE;
    const bool printed = find_option(args, OPTION_JSON)
                             ? print_cost_as_json(ctx, found, find_option(args, OPTION_ALL))
                             : print_text(ctx, dx_cost_text(found, text_flags(args)));
    return printed ? EXIT_FINE : EXIT_TROUBLE;
}

const command cost_command = {
    .name = "cost",
    .operands = {"MODEL"},
    .options = MODEL_OPTIONS | 1U << OPTION_ALL | 1U << OPTION_JSON | 1U << OPTION_PLOT,
    .run = cost,
    .help =
        "usage: dimexpr cost MODEL [OPTION]...\n"
        "\n"
        "Shows the bytes of the weights, the multiply-adds, the peak of the tensors held at once, and the\n"
        "arena that holds them all, as formulas of the input sizes. A runtime that fuses nodes or keeps\n"
        "scratch space needs more or less.\n"
        "\n"
        "options:\n"
        "  --all                list every term, and each tensor's bytes and offset in the arena\n"
        "  --json               print one JSON object\n"
        "  --plot FILE.svg      draw the memory over a run, and the peak against each "
        "size\n" MODEL_OPTIONS_HELP COMMON_HELP "\n"
        "exit status: 0 fine; 1 a shape error, or bound sizes that break a requirement; 2 bad usage,\n"
        "unreadable input or a failed write\n"};

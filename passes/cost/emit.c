/* A graph's output shapes and memory plan as a file of C. */
#include "dimexpr/c_file.h"
#include "dimexpr/c_text.h"
#include "dimexpr/symbols.h"
#include "passes/cost/cost_internal.h"

typedef DXI_LIST(const char *) name_list;

typedef struct writer {
    dx_ctx *ctx;
    dx_cost *cost;
    dx_graph *graph;
    dxi_arena *arena;
    const char *prefix;
    dxi_map of_inputs; /* The symbols of the inputs' sizes and elements. */
    dxi_map needed;    /* Those that a run computes with or checks. */
    const dx_expr *unknown;
    DXI_LIST(dxi_c_store) stores;
    dxi_expr_list stored; /* The formula of each. */
    name_list input_names, value_names, output_names, tensor_names;
    size_t most_axes;
    dxi_buffer preface, declarations, definitions;
} writer;

static bool is_known_ahead(const writer *w, const dx_expr *formula)
{
    return formula && dxi_symbols_are_in(w->ctx, formula, &w->of_inputs);
}

static const dx_expr *or_unknown(const writer *w, const dx_expr *formula)
{
    formula = dxi_narrowed(&w->cost->narrowed, formula);
    return is_known_ahead(w, formula) ? formula : w->unknown;
}

static void store(writer *w, const char *member, const dx_expr *formula, const char *remark)
{
    dxi_collect_symbols(w->ctx, formula, &w->needed);
    (void)DXI_PUSH(w->arena, w->stores, (dxi_c_store){member, .remark = remark});
    (void)DXI_PUSH(w->arena, w->stored, formula);
}

static void note(writer *w, const char *label, const char *text)
{
    dxi_append_c_comment(&w->preface, "%s: %s", label, text ? text : "");
    dxi_append(&w->preface, "\n");
}

/* Outputs. */

static size_t most_axes(const dx_type *type)
{
    if (!dx_type_condition(type))
        return dx_type_dims(type).count;
    const size_t a = most_axes(dx_type_case(type, true)), b = most_axes(dx_type_case(type, false));
    return a > b ? a : b;
}

#define RANK SIZE_MAX

/* Returns the size of an axis, or the RANK, in whichever case of the type applies. */
static const dx_expr *extent_of(const writer *w, const dx_type *type, size_t axis)
{
    const dx_exprs dims = dx_type_dims(type);
    if (dims.items && axis == RANK)
        return dx_integer(w->ctx, (int64_t)dims.count);
    if (dims.items)
        return axis < dims.count ? or_unknown(w, dims.items[axis]) : w->unknown;
    const dx_expr *condition = or_unknown(w, dx_type_condition(type));
    if (condition == w->unknown)
        return w->unknown;
    const dx_expr *operands[] = {condition, extent_of(w, dx_type_case(type, true), axis),
                                 extent_of(w, dx_type_case(type, false), axis)};
    return dx_make(w->ctx, DX_SELECT, operands, DX_COUNT(operands));
}

static void store_output(writer *w, size_t index, const dx_value *output)
{
    const char *member = dxi_format(w->arena, "outputs[%zu]", index),
               *type = dx_type_print(w->ctx, output->type);
    const size_t axes = most_axes(output->type);
    w->most_axes = axes > w->most_axes ? axes : w->most_axes;
    note(w, member, dxi_format(w->arena, "%s %s", output->name, type ? type : ""));
    (void)DXI_PUSH(w->arena, w->output_names, output->name);
    store(w, dxi_format(w->arena, "%s.rank", member), extent_of(w, output->type, RANK), output->name);
    for (size_t axis = 0; axis < axes; axis++)
        store(w, dxi_format(w->arena, "%s.sizes[%zu]", member, axis), extent_of(w, output->type, axis), NULL);
}

/* The memory plan. */

static void store_places(writer *w, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->values.count; i++) {
        const dx_value *value = subgraph->values.items[i];
        const dx_expr *bytes = dx_cost_bytes(w->cost, value);
        if (!bytes)
            continue;
        const size_t index = w->tensor_names.count;
        (void)DXI_PUSH(w->arena, w->tensor_names, value->name);
        store(w, dxi_format(w->arena, "tensors[%zu].offset", index),
              or_unknown(w, dx_cost_offset(w->cost, value)), value->name);
        store(w, dxi_format(w->arena, "tensors[%zu].bytes", index), or_unknown(w, bytes), NULL);
    }
}

static void store_plan(writer *w)
{
    store(w, "arena_bytes", or_unknown(w, dx_cost_total(w->cost, DX_ARENA_BYTES)), NULL);
    for (size_t i = 0; i < w->graph->subgraphs.count; i++)
        store_places(w, w->graph->subgraphs.items[i]);
    for (size_t i = 0; i < w->cost->omissions.count; i++) {
        const dx_omission *omission = &w->cost->omissions.items[i];
        if (omission->measure != DX_PEAK_BYTES)
            continue;
        const char *name = omission->value ? omission->value->name : dxi_node_label(omission->node);
        note(w, "Not in the arena", dxi_format(w->arena, "%s: %s", name, omission->reason));
    }
}

/* Inputs and requirements. */

static void note_unchecked(writer *w)
{
    const dxi_expr_list conditions = w->cost->narrowed.conditions;
    for (size_t i = 0; i < conditions.count; i++)
        if (!is_known_ahead(w, conditions.items[i]))
            note(w, "Not checked", dx_print(w->ctx, conditions.items[i]));
    for (size_t i = 0; i < w->graph->caveats.count; i++) {
        const dx_caveat *caveat = &w->graph->caveats.items[i];
        const char *condition = caveat->condition ? dx_print(w->ctx, caveat->condition) : NULL;
        note(w, "Not checked",
             dxi_format(w->arena, "%s%s%s%s%s", caveat->reason, condition ? ": " : "",
                        condition ? condition : "", caveat->node ? ", at node " : "",
                        caveat->node ? dxi_node_label(caveat->node) : ""));
    }
}

/* Adds the symbols of what the user or a node demands. That a value is in its dtype's range is no reason to
 * ask for it. */
static void need_what_is_checked(writer *w, dxi_map *demands)
{
    for (size_t i = 0; i < w->graph->requirements.count; i++)
        dxi_map_add(demands, w->graph->requirements.items[i].condition);
    for (size_t i = 0; i < w->graph->premises.count; i++)
        if (w->graph->premises.items[i].kind == DXI_ASSUMED)
            dxi_map_add(demands, w->graph->premises.items[i].condition);
    const dxi_expr_list conditions = w->cost->narrowed.conditions;
    for (size_t i = 0; i < conditions.count; i++)
        if (dxi_map_get(demands, conditions.items[i]))
            dxi_collect_symbols(w->ctx, conditions.items[i], &w->needed);
}

/* The elements of small inputs are read as the sizes of one more input. */
static void read_values(writer *w, dx_program_builder *builder, dxi_expr_list symbols, dxi_map *readable)
{
    dxi_expr_list values = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i];
        const bool is_needed = dxi_map_get(&w->needed, symbol) || dxi_bound_value(&w->cost->narrowed, symbol);
        if (is_needed && dxi_map_add(readable, symbol)) {
            (void)DXI_PUSH(w->arena, values, symbol);
            (void)DXI_PUSH(w->arena, w->value_names, dx_expr_name(symbol));
        }
    }
    if (values.count)
        dx_program_add_input(builder, "values", values.items, values.count);
}

static dx_program_builder *build_program(writer *w, dxi_expr_list symbols)
{
    dx_program_builder *builder = dx_program_builder_new(w->ctx);
    dxi_map readable = {.arena = w->arena}, demands = readable;
    need_what_is_checked(w, &demands);
    dxi_read_inputs_in_program(w->graph, builder, &readable);
    read_values(w, builder, symbols, &readable);
    dxi_require_in_program(w->graph, builder, &readable);
    /* That leaves the bound sizes, and the ranges of the values. */
    const dxi_expr_list conditions = w->cost->narrowed.conditions;
    for (size_t i = 0; i < conditions.count; i++)
        if (!dxi_map_get(&demands, conditions.items[i]) &&
            dxi_symbols_are_in(w->ctx, conditions.items[i], &readable))
            dx_program_add_requirement(builder, conditions.items[i], NULL);
    for (size_t i = 0; i < w->stores.count && dxi_ok(w->ctx); i++)
        w->stores.items[i].slot = dx_program_add_result(builder, w->stored.items[i]);
    return builder;
}

/* The file. */

static void write_names(writer *w, const char *kind, name_list names)
{
    dxi_append_c_code(&w->declarations, w->prefix, "extern const char *const $_%s_names[$_%s_count + 1];\n",
                      kind, kind);
    dxi_append_c_code(&w->definitions, w->prefix, "const char *const $_%s_names[] = {\n", kind);
    for (size_t i = 0; i < names.count; i++) {
        dxi_append(&w->definitions, "    ");
        dxi_append_c_string(&w->definitions, names.items[i], DXI_LONGEST_C_STRING);
        dxi_append(&w->definitions, ",\n");
    }
    dxi_append(&w->definitions, "    0\n};\n\n");
}

/* C has no empty arrays. */
static size_t at_least_one(size_t count)
{
    return count ? count : 1;
}

static void write_declarations(writer *w)
{
    dxi_append_c_code(
        &w->declarations, w->prefix,
        "/* Values are elements of small inputs. If there are any, they are passed after the last input. */\n"
        "enum { $_input_count = %zu, $_value_count = %zu, $_output_count = %zu, $_tensor_count = %zu };\n\n"
        "/* -1 is what is not known before the model runs. */\n"
        "struct $_result {\n"
        "    struct { int64_t rank, sizes[%zu]; } outputs[%zu];\n"
        "    int64_t arena_bytes;\n"
        "    struct { int64_t offset, bytes; } tensors[%zu];\n"
        "};\n\n",
        w->input_names.count, w->value_names.count, w->output_names.count, w->tensor_names.count,
        at_least_one(w->most_axes), at_least_one(w->output_names.count), at_least_one(w->tensor_names.count));
    write_names(w, "input", w->input_names);
    write_names(w, "value", w->value_names);
    write_names(w, "output", w->output_names);
    write_names(w, "tensor", w->tensor_names);
}

static const char *write_file(writer *w)
{
    const dxi_expr_list symbols = dxi_input_symbols(w->graph, true, w->arena);
    for (size_t i = 0; i < symbols.count; i++)
        dxi_map_add(&w->of_inputs, symbols.items[i]);
    for (size_t i = 0; i < w->graph->top.inputs.count; i++)
        (void)DXI_PUSH(w->arena, w->input_names, w->graph->top.inputs.items[i]->name);
    for (size_t i = 0; i < w->graph->top.outputs.count; i++)
        store_output(w, i, w->graph->top.outputs.items[i]);
    store_plan(w);
    note_unchecked(w);
    const dx_program_builder *builder = build_program(w, symbols);
    write_declarations(w);
    return dxi_write_c_file(
        builder, &(dxi_c_file){w->prefix, dxi_buffer_text(&w->preface), dxi_buffer_text(&w->declarations),
                               dxi_buffer_text(&w->definitions), w->stores.items, w->stores.count});
}

const char *dx_cost_emit(dx_cost *cost, const dx_emit_options *options)
{
    const char *prefix = cost ? dxi_c_prefix(cost->ctx, options) : NULL;
    if (!prefix)
        return NULL;
    dxi_arena arena = {.ctx = cost->ctx};
    writer w = {cost->ctx, cost, dx_cost_graph(cost), &arena, prefix, .unknown = dx_integer(cost->ctx, -1)};
    w.of_inputs = w.needed = (dxi_map){.arena = &arena};
    w.preface = w.declarations = w.definitions = (dxi_buffer){.arena = &arena};
    const char *text = write_file(&w);
    dxi_arena_free(&arena);
    return text;
}

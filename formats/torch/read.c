/* From the JSON of a program to its graphs. torch/_export/serde/schema.py describes the JSON. */
#include "formats/torch/aliases.h"
#include "formats/torch/control.h"
#include "formats/torch/location.h"
#include "formats/torch/operators.h"
#include "formats/torch/recorded.h"

#include <string.h>

enum { SCHEMA_MAJOR = 8 };

typedef struct reader {
    dx_ctx *ctx;
    json_t *rows; /* From each operator that was met to the index of its row, or -1. */
    size_t depth, node_count;
    bool is_in_autocast;
} reader;

/* One graph while it is read. Graphs see none of each other's names. */
typedef struct scope {
    reader *reader;
    const json_t *json;
    json_t *defined; /* From a name to its place in `values`. */
    dxi_torch_value *values;
    size_t value_count;
} scope;

static bool is_ok(const reader *r)
{
    return dx_ctx_status(r->ctx) == DX_OK;
}

static void fail(const reader *r, const char *fault, const char *name)
{
    dx_ctx_fail(r->ctx, DX_ERR_FORMAT, "the program is damaged: %s %s", fault, dxi_quoted_name(r->ctx, name));
}

static const json_t *required(const reader *r, const json_t *object, const char *key, json_type type)
{
    const json_t *member = json_object_get(object, key);
    if (member && json_typeof(member) == type)
        return member;
    fail(r, "it lacks a well-formed", key);
    return NULL;
}

/* A union is an object with one member. Returns its tag, or "". */
static const char *open_union(const json_t *object, const json_t **payload)
{
    void *member = json_object_size(object) == 1 ? json_object_iter((json_t *)object) : NULL;
    *payload = json_object_iter_value(member);
    return member ? json_object_iter_key(member) : "";
}

static void remember(const reader *r, json_t *table, const char *key, json_int_t index)
{
    if (json_object_set_new_nocheck(table, key, json_integer(index)) != 0)
        dx_ctx_fail(r->ctx, DX_ERR_NOMEM, "out of memory");
}

/* Values. */

static dxi_torch_value *define(scope *s, const char *name, dxi_torch_kind kind)
{
    static const char *const tables[] = {"tensor_values", "sym_int_values", "sym_float_values",
                                         "sym_bool_values", "custom_obj_values"};
    if (json_object_get(s->defined, name)) {
        fail(s->reader, "it defines this twice:", name);
        return NULL;
    }
    remember(s->reader, s->defined, name, (json_int_t)s->value_count);
    dxi_torch_value *value = &s->values[s->value_count++];
    *value = (dxi_torch_value){name, kind, json_object_get(json_object_get(s->json, tables[kind]), name)};
    return value;
}

static dxi_torch_value *look_up(const scope *s, const char *name)
{
    const json_t *index = json_object_get(s->defined, name);
    if (!index) {
        fail(s->reader, "it uses this before defining it:", name);
        return NULL;
    }
    dxi_torch_value *value = &s->values[json_integer_value(index)];
    value->is_read = true;
    return value;
}

/* Arguments. */

typedef struct item_form {
    const char *tag, *list_tag;
    const char *name_key; /* Of the member that names a value. NULL for a literal. */
    dxi_torch_kind kind;
    dx_dtype dtype;
} item_form;

static const item_form *form_of(const char *tag, bool *is_list)
{
    static const item_form forms[] = {
        {"as_tensor", "as_tensors", "name", DXI_TORCH_TENSOR},
        {"as_optional_tensor", "as_optional_tensors", "name", DXI_TORCH_TENSOR},
        {"as_sym_int", "as_sym_ints", "as_name", DXI_TORCH_SYM_INT},
        {"as_sym_float", "as_sym_floats", "as_name", DXI_TORCH_SYM_FLOAT},
        {"as_sym_bool", "as_sym_bools", "as_name", DXI_TORCH_SYM_BOOL},
        {"as_custom_obj", "", "name", DXI_TORCH_OBJECT},
        {"as_int", "as_ints", .dtype = DX_INT64},
        {"as_float", "as_floats", .dtype = DX_FLOAT64},
        {"as_bool", "as_bools", .dtype = DX_BOOL},
        {"as_complex", "", .dtype = DX_COMPLEX128},
    };
    static const item_form other = {0};
    for (size_t i = 0; i < DX_COUNT(forms); i++) {
        *is_list = *tag && strcmp(tag, forms[i].list_tag) == 0;
        if (*is_list || strcmp(tag, forms[i].tag) == 0)
            return &forms[i];
    }
    return &other;
}

static dxi_torch_item read_item(scope *s, const item_form *form, const json_t *payload, bool defines)
{
    if (!form->name_key)
        return (dxi_torch_item){.literal = payload, .dtype = form->dtype};
    const char *name = json_string_value(json_object_get(payload, form->name_key));
    if (name)
        return (dxi_torch_item){defines ? define(s, name, form->kind) : look_up(s, name)};
    /* An optional tensor, or a symbolic number that is a literal after all. */
    bool is_list = false;
    const char *tag = open_union(payload, &payload);
    if (!*tag)
        fail(s->reader, "it lacks a well-formed", form->tag);
    return !*tag || strcmp(tag, "as_none") == 0 ? (dxi_torch_item){0}
                                                : read_item(s, form_of(tag, &is_list), payload, defines);
}

static size_t count_items(const json_t *argument)
{
    bool is_list = false;
    form_of(open_union(argument, &argument), &is_list);
    return is_list ? json_array_size(argument) : 1;
}

/* Appends count_items() of them, and returns whether the argument is a list. */
static bool read_items(scope *s, const json_t *argument, bool defines, dxi_torch_items *into)
{
    bool is_list = false;
    const json_t *payload = NULL;
    const char *tag = open_union(argument, &payload);
    const item_form *form = form_of(tag, &is_list);
    if (!*tag || (is_list && !json_is_array(payload)))
        fail(s->reader, "it lacks a well-formed", "argument");
    for (size_t i = 0, count = count_items(argument); i < count && is_ok(s->reader); i++)
        into->items[into->count++] =
            strcmp(tag, "as_none") == 0
                ? (dxi_torch_item){0}
                : read_item(s, form, is_list ? json_array_get(payload, i) : payload, defines);
    return is_list;
}

static size_t count_all_items(const json_t *arguments)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(arguments); i++)
        count += count_items(json_array_get(arguments, i));
    return count;
}

static dxi_torch_items read_flattened(scope *s, const json_t *arguments, bool defines)
{
    dxi_torch_items all = {dx_ctx_alloc(s->reader->ctx, count_all_items(arguments), sizeof(dxi_torch_item))};
    for (size_t i = 0; i < json_array_size(arguments) && is_ok(s->reader); i++)
        read_items(s, json_array_get(arguments, i), defines, &all);
    return all;
}

static void read_graph(reader *r, const json_t *json, dxi_torch_graph *graph);

static void read_argument(scope *s, const json_t *named, dxi_torch_node *node)
{
    enum { KEYWORD = 2 };
    reader *r = s->reader;
    const json_t *json = required(r, named, "arg", JSON_OBJECT), *graph = json_object_get(json, "as_graph");
    const bool outer_autocast = r->is_in_autocast;
    dxi_torch_argument argument = {json_string_value(required(r, named, "name", JSON_STRING)),
                                   {dx_ctx_alloc(r->ctx, count_items(json), sizeof(dxi_torch_item))},
                                   .is_keyword =
                                       json_integer_value(json_object_get(named, "kind")) == KEYWORD};
    argument.is_list = is_ok(r) && read_items(s, json, false, &argument.list);
    for (size_t i = 0; i < argument.list.count; i++)
        if (argument.list.items[i].value)
            argument.list.items[i].input = node->input_count++;
    r->is_in_autocast = graph && dxi_torch_body_is_in_autocast(node);
    if (graph && (argument.graph = dx_ctx_alloc(r->ctx, 1, sizeof(dxi_torch_graph))))
        read_graph(r, required(r, graph, "graph", JSON_OBJECT), argument.graph);
    r->is_in_autocast = outer_autocast;
    node->arguments[node->argument_count++] = argument;
}

/* Nodes. */

static const dxi_torch_operator_row *row_of(const reader *r, const char *op)
{
    if (!json_object_get(r->rows, op))
        remember(r, r->rows, op, dxi_register_torch_operator(r->ctx, op));
    return is_ok(r) ? dxi_torch_row_at(json_integer_value(json_object_get(r->rows, op))) : NULL;
}

static void read_node(scope *s, const json_t *json, dxi_torch_node *node)
{
    static const char prefix[] = "torch.ops.";
    reader *r = s->reader;
    const char *target = json_string_value(required(r, json, "target", JSON_STRING));
    const json_t *arguments = required(r, json, "inputs", JSON_ARRAY);
    node->arguments = dx_ctx_alloc(r->ctx, json_array_size(arguments), sizeof(dxi_torch_argument));
    if (!is_ok(r))
        return;
    node->op = dxi_starts_with(target, prefix) ? target + strlen(prefix) : target;
    node->row = row_of(r, node->op);
    node->is_in_place = dxi_is_in_place_operator(node->op);
    node->is_in_autocast = r->is_in_autocast;
    node->location = dxi_torch_location(r->ctx, json_object_get(json, "metadata"));
    for (size_t i = 0; i < json_array_size(arguments) && is_ok(r); i++)
        read_argument(s, json_array_get(arguments, i), node);
    node->position = ++r->node_count;
    node->outputs = read_flattened(s, required(r, json, "outputs", JSON_ARRAY), true);
    node->name = json_string_value(json_object_get(json, "name"));
    if (!node->name && node->outputs.count && node->outputs.items[0].value)
        node->name = node->outputs.items[0].value->name;
    if (is_ok(r))
        dxi_check_torch_control(r->ctx, node);
    if (is_ok(r))
        dxi_note_torch_aliases(node);
}

static void read_graph(reader *r, const json_t *json, dxi_torch_graph *graph)
{
    const json_t *inputs = required(r, json, "inputs", JSON_ARRAY),
                 *nodes = required(r, json, "nodes", JSON_ARRAY);
    size_t room = count_all_items(inputs);
    for (size_t i = 0; i < json_array_size(nodes); i++)
        room += count_all_items(json_object_get(json_array_get(nodes, i), "outputs"));
    if (r->depth++ > dx_ctx_limit(r->ctx, DX_LIMIT_GRAPH_NESTING))
        dx_ctx_fail(r->ctx, DX_ERR_LIMIT, "the nesting of graphs is past the graph-nesting limit");
    scope s = {r, json, json_object(), dx_ctx_alloc(r->ctx, room, sizeof(dxi_torch_value))};
    graph->inputs = read_flattened(&s, inputs, true);
    graph->nodes = dx_ctx_alloc(r->ctx, json_array_size(nodes), sizeof(dxi_torch_node));
    for (; graph->node_count < json_array_size(nodes) && is_ok(r); graph->node_count++)
        read_node(&s, json_array_get(nodes, graph->node_count), &graph->nodes[graph->node_count]);
    graph->outputs = read_flattened(&s, required(r, json, "outputs", JSON_ARRAY), false);
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (graph->outputs.items[i].value)
            graph->outputs.items[i].value->escapes = true;
    json_decref(s.defined);
    r->depth--;
}

/* The signature, which tells the user's inputs and outputs from weights and updated buffers. */

static const json_t *specs_of(const reader *r, const json_t *signature, const char *key, size_t count)
{
    const json_t *specs = required(r, signature, key, JSON_ARRAY);
    if (json_array_size(specs) != count)
        fail(r, "its graph differs from its", key);
    return is_ok(r) ? specs : NULL;
}

static void read_inputs(const reader *r, const json_t *signature, dxi_torch_program *program)
{
    const dxi_torch_items all = program->graph.inputs;
    const json_t *specs = specs_of(r, signature, "input_specs", all.count);
    program->inputs = dx_ctx_alloc(r->ctx, all.count, sizeof(dxi_torch_input));
    for (size_t i = 0, leaf = 0; i < all.count && is_ok(r); i++) {
        const json_t *spec = json_array_get(specs, i);
        dxi_torch_value *value = all.items[i].value;
        const bool is_given = json_object_get(spec, "user_input");
        const dx_type *type = value ? dxi_torch_input_type(r->ctx, value) : NULL;
        if (value && !type)
            fail(r, "it lacks a well-formed type for", value->name);
        if (value && is_given)
            program->inputs[program->input_count++] = (dxi_torch_input){value, type, .leaf = leaf};
        leaf += is_given || json_object_get(spec, "constant_input");
    }
}

static void read_outputs(const reader *r, const json_t *signature, dxi_torch_program *program)
{
    const dxi_torch_items all = program->graph.outputs;
    const json_t *specs = specs_of(r, signature, "output_specs", all.count);
    program->outputs.items = dx_ctx_alloc(r->ctx, all.count, sizeof(dxi_torch_item));
    for (size_t i = 0; i < all.count && is_ok(r); i++) {
        const json_t *spec = json_array_get(specs, i);
        if (all.items[i].value &&
            (json_object_get(spec, "user_output") || json_object_get(spec, "loss_output")))
            program->outputs.items[program->outputs.count++] = all.items[i];
    }
}

static void require_known_schema(const reader *r, const json_t *root)
{
    const json_t *version = required(r, root, "schema_version", JSON_OBJECT);
    const long long major = json_integer_value(required(r, version, "major", JSON_INTEGER));
    if (major != SCHEMA_MAJOR)
        dx_ctx_fail(r->ctx, DX_ERR_FORMAT,
                    "the program has the schema version %lld, and dimexpr reads only version %d%s", major,
                    SCHEMA_MAJOR, major < SCHEMA_MAJOR ? "; export it with a newer PyTorch" : "");
}

dxi_torch_program *dxi_read_torch_program(dx_ctx *ctx, json_t *root)
{
    dxi_torch_program *program = root ? dx_ctx_alloc(ctx, 1, sizeof *program) : NULL;
    if (!program) {
        json_decref(root);
        return NULL;
    }
    *program = (dxi_torch_program){ctx, root};
    reader r = {program->ctx, json_object()};
    require_known_schema(&r, program->root);
    const json_t *module = required(&r, program->root, "graph_module", JSON_OBJECT);
    const json_t *signature = required(&r, module, "signature", JSON_OBJECT);
    read_graph(&r, required(&r, module, "graph", JSON_OBJECT), &program->graph);
    read_inputs(&r, signature, program);
    read_outputs(&r, signature, program);
    json_decref(r.rows);
    return program;
}

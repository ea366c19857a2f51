/* From bytes to the structures of model.h, in one pass from front to back. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

/* They are searched one by one. No operator has a tenth as many. */
enum { MOST_ATTRIBUTES = 512 };

/* Longer attributes hold weights or graphs, which seldom come twice. */
enum { LONGEST_REPEATED_ATTRIBUTE = 128 };

typedef struct reader {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dxi_arena *arena;
    size_t depth;
    dxi_function *function; /* The one that is being read, or NULL. */

    /* Lists are gathered here, then copied at their final size. The first three are stacks, as a node
     * can hold graphs. */
    dxi_arena scratch;
    DXI_LIST(dxi_mention) inputs;
    DXI_LIST(dxi_definition) outputs;
    DXI_LIST(dxi_onnx_attribute) attributes;
    DXI_LIST(int64_t) integers;
    DXI_LIST(double) floats;
    DXI_LIST(const char *) strings;

    dxi_name *latest_output;       /* Or NULL. */
    dxi_byte_map known_attributes; /* From a message to its dxi_onnx_attribute. */
    dxi_byte_map
        plain_operators; /* From a name to its dxi_onnx_op, for nodes with no domain and no overload. */
} reader;

/* Moves what a list gained since it held `base` items into the model's arena. */
#define TAKE_SINCE(r, list, base) take_since(r, (list).items, &(list).count, base, sizeof(*(list).items))

static void *take_since(reader *r, const void *items, size_t *count, size_t base, size_t size)
{
    size_t gained = *count - base;
    *count = base;
    return gained ? dxi_copy(r->arena, (const char *)items + base * size, gained, size) : NULL;
}

static const char *copy_text(reader *r, dxi_span text)
{
    return text.size ? dxi_copy_text(r->arena, (const char *)text.bytes, text.size) : "";
}

static void read_graph(reader *r, dxi_span message, dxi_onnx_graph *scope);

static dxi_onnx_graph *read_subgraph(reader *r, dxi_span message)
{
    dxi_onnx_graph *scope = DXI_NEW_ZEROED(r->arena, dxi_onnx_graph, 1);
    if (++r->depth > r->ctx->limits[DX_LIMIT_GRAPH_NESTING])
        dxi_fail_limit(r->ctx, DX_LIMIT_GRAPH_NESTING, "the depth of subgraphs");
    else if (scope)
        read_graph(r, message, scope);
    r->depth--;
    return scope;
}

static void read_list(reader *r, dxi_span message, dxi_onnx_attribute *attribute)
{
    uint64_t number = 0;
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == ATTRIBUTE_INTS && attribute->kind == DXI_ONNX_INTS) {
            for (dxi_numbers list = dxi_numbers_of(&field, PB_WT_VARINT); dxi_next_number(&list, &number);)
                (void)DXI_PUSH(&r->scratch, r->integers, (int64_t)number);
        } else if (field.number == ATTRIBUTE_FLOATS && attribute->kind == DXI_ONNX_FLOATS) {
            for (dxi_numbers list = dxi_numbers_of(&field, PB_WT_32BIT); dxi_next_number(&list, &number);)
                (void)DXI_PUSH(&r->scratch, r->floats, dxi_float_from_bits((uint32_t)number));
        } else if (field.number == ATTRIBUTE_STRINGS && attribute->kind == DXI_ONNX_STRINGS) {
            (void)DXI_PUSH(&r->scratch, r->strings, copy_text(r, field.payload));
        }
    }
    attribute->count = r->integers.count + r->floats.count + r->strings.count;
    attribute->data = attribute->kind == DXI_ONNX_INTS     ? TAKE_SINCE(r, r->integers, 0)
                      : attribute->kind == DXI_ONNX_FLOATS ? TAKE_SINCE(r, r->floats, 0)
                                                           : TAKE_SINCE(r, r->strings, 0);
}

static dxi_onnx_kind kind_held_by(uint32_t field_number)
{
    static const dxi_onnx_kind kinds[] = {
        [ATTRIBUTE_FLOAT] = DXI_ONNX_FLOAT,   [ATTRIBUTE_INT] = DXI_ONNX_INT,
        [ATTRIBUTE_STRING] = DXI_ONNX_STRING, [ATTRIBUTE_TENSOR] = DXI_ONNX_TENSOR,
        [ATTRIBUTE_GRAPH] = DXI_ONNX_GRAPH,   [ATTRIBUTE_FLOATS] = DXI_ONNX_FLOATS,
        [ATTRIBUTE_INTS] = DXI_ONNX_INTS,     [ATTRIBUTE_STRINGS] = DXI_ONNX_STRINGS,
        [ATTRIBUTE_TYPE] = DXI_ONNX_TYPE,     [ATTRIBUTE_SPARSE_TENSOR] = DXI_ONNX_SPARSE_TENSOR};
    return field_number < DX_COUNT(kinds) ? kinds[field_number] : DXI_ONNX_UNDEFINED;
}

/* A writer may leave out a value that is zero or empty, so `integer` and `payload` default to that. */
static void read_attribute_value(reader *r, dxi_span message, uint64_t integer, dxi_span payload,
                                 dxi_onnx_attribute *attribute)
{
    dxi_span name = {0};
    switch (attribute->kind) {
    case DXI_ONNX_FLOAT:
        attribute->real = dxi_float_from_bits((uint32_t)integer);
        break;
    case DXI_ONNX_INT:
        attribute->integer = (int64_t)integer;
        break;
    case DXI_ONNX_STRING:
        attribute->data = copy_text(r, payload);
        attribute->count = payload.size;
        break;
    case DXI_ONNX_TENSOR:
        attribute->data = dxi_decode_tensor(r->model, payload, &name);
        break;
    case DXI_ONNX_SPARSE_TENSOR:
        attribute->data = dxi_read_sparse_tensor(r->model, payload, &name);
        break;
    case DXI_ONNX_GRAPH:
        attribute->graph = read_subgraph(r, payload);
        break;
    case DXI_ONNX_TYPE:
        attribute->data = payload.bytes;
        attribute->count = payload.size;
        break;
    case DXI_ONNX_FLOATS:
    case DXI_ONNX_INTS:
    case DXI_ONNX_STRINGS:
        read_list(r, message, attribute);
        break;
    default:
        break;
    }
}

static dxi_onnx_attribute decode_attribute(reader *r, dxi_span message)
{
    dxi_onnx_attribute attribute = {.name = r->model->empty_name};
    struct {
        uint64_t integer;
        dxi_span payload;
    } values[DXI_ONNX_TYPE + 1] = {0};
    dxi_onnx_kind held = DXI_ONNX_UNDEFINED;
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == ATTRIBUTE_NAME) {
            attribute.name = dxi_intern_name(r->model, field.payload);
        } else if (field.number == ATTRIBUTE_REFERENCE && field.payload.size > 0) {
            attribute.reference = dxi_intern_name(r->model, field.payload);
        } else if (field.number == ATTRIBUTE_KIND && field.integer <= DXI_ONNX_TYPE) {
            attribute.kind = (dxi_onnx_kind)field.integer;
        } else if (kind_held_by(field.number) != DXI_ONNX_UNDEFINED) {
            held = kind_held_by(field.number);
            values[held].integer = field.integer;
            values[held].payload = field.payload;
        }
    }
    if (attribute.reference)
        attribute.kind = DXI_ONNX_UNDEFINED;
    else if (attribute.kind == DXI_ONNX_UNDEFINED) /* The first IR version did not state the kind. */
        attribute.kind = held;
    read_attribute_value(r, message, values[attribute.kind].integer, values[attribute.kind].payload,
                         &attribute);
    return attribute;
}

static void read_attribute(reader *r, dxi_span message)
{
    const void **known =
        message.size <= LONGEST_REPEATED_ATTRIBUTE ? dxi_byte_map_slot(&r->known_attributes, message) : NULL;
    const size_t externals = r->model->small_externals.count;
    dxi_onnx_attribute attribute =
        known && *known ? *(const dxi_onnx_attribute *)*known : decode_attribute(r, message);
    attribute.message = message;
    /* A graph is linked where it stands, and an external tensor is known by its place in the file. */
    if (known && !*known && attribute.kind != DXI_ONNX_GRAPH && r->model->small_externals.count == externals)
        *known = dxi_copy(&r->scratch, &attribute, 1, sizeof attribute);
    (void)DXI_PUSH(&r->scratch, r->attributes, attribute);
}

static dxi_onnx_attributes take_attributes(reader *r, size_t base)
{
    size_t count = r->attributes.count - base;
    if (count > MOST_ATTRIBUTES)
        dx_ctx_fail(r->ctx, DX_ERR_FORMAT, "a node or function has more than %d attributes", MOST_ATTRIBUTES);
    return (dxi_onnx_attributes){TAKE_SINCE(r, r->attributes, base), count};
}

static const dxi_onnx_op *operator_of(reader *r, dxi_span domain, dxi_span name, dxi_span overload)
{
    const void **known = domain.size || overload.size ? NULL : dxi_byte_map_slot(&r->plain_operators, name);
    const dxi_onnx_op *op = known && *known ? *known : dxi_intern_operator(r->model, domain, name, overload);
    if (known)
        *known = op;
    return op;
}

/* Most nodes read the one before them, and comparing a name costs less than looking it up. */
static dxi_name *input_name(const reader *r, dxi_span text)
{
    dxi_name *latest = r->latest_output;
    return latest && text.bytes &&
                   dxi_same_bytes((dxi_span){(const uint8_t *)latest->text, latest->length}, text)
               ? latest
               : dxi_intern_name(r->model, text);
}

static void read_output(reader *r, dxi_span name, dxi_onnx_node *node)
{
    r->latest_output = dxi_intern_name(r->model, name);
    (void)DXI_PUSH(&r->scratch, r->outputs, (dxi_definition){.name = r->latest_output, .producer = node});
}

static void read_node(reader *r, dxi_span message, dxi_onnx_graph *scope)
{
    dxi_onnx_node *node = DXI_NEW_ZEROED(r->arena, dxi_onnx_node, 1);
    if (!node)
        return;
    node->uncalled.node = node;
    node->message = message;
    node->place = r->function ? r->function->node_count++ : 0;
    size_t inputs = r->inputs.count, outputs = r->outputs.count, attributes = r->attributes.count;
    dxi_span texts[NODE_OVERLOAD + 1] = {0};
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == NODE_INPUT)
            (void)DXI_PUSH(&r->scratch, r->inputs, (dxi_mention){.name = input_name(r, field.payload)});
        else if (field.number == NODE_OUTPUT)
            read_output(r, field.payload, node);
        else if (field.number == NODE_ATTRIBUTE)
            read_attribute(r, field.payload);
        else if (field.number < DX_COUNT(texts))
            texts[field.number] = field.payload;
    }
    node->name = copy_text(r, texts[NODE_NAME]);
    node->op = operator_of(r, texts[NODE_DOMAIN], texts[NODE_OP], texts[NODE_OVERLOAD]);
    node->input_count = (uint32_t)(r->inputs.count - inputs);
    node->inputs = TAKE_SINCE(r, r->inputs, inputs);
    node->output_count = (uint32_t)(r->outputs.count - outputs);
    node->outputs = TAKE_SINCE(r, r->outputs, outputs);
    node->attributes = take_attributes(r, attributes);
    if (dxi_ok(r->ctx) && texts[NODE_OP].size == 0)
        dx_ctx_fail(r->ctx, DX_ERR_FORMAT, "the model is damaged: node %s has no operator",
                    dxi_quoted(r->ctx, node->name));
    (void)DXI_PUSH(r->arena, scope->nodes, node);
}

static dxi_value_info read_value_info(reader *r, const dxi_fields *holder)
{
    dxi_value_info info = {.use.name = r->model->empty_name, .field = holder->whole};
    for (dxi_fields field = dxi_fields_of(r->ctx, holder->payload); dxi_next_field(&field);) {
        if (field.number == VALUE_NAME)
            info.use.name = dxi_intern_name(r->model, field.payload);
        else if (field.number == VALUE_TYPE)
            info.type = field.payload;
    }
    return info;
}

static void read_initializer(reader *r, const dxi_fields *field, dxi_onnx_graph *scope)
{
    dxi_span name = {0};
    const dx_type *type = field->number == GRAPH_INITIALIZER
                              ? dxi_decode_tensor(r->model, field->payload, &name)
                              : dxi_read_sparse_tensor(r->model, field->payload, &name);
    (void)DXI_PUSH(
        r->arena, scope->constants,
        (dxi_definition){.name = dxi_intern_name(r->model, name), .constant = type, .field = field->whole});
}

static void read_graph(reader *r, dxi_span message, dxi_onnx_graph *scope)
{
    scope->message = message;
    scope->function = r->function;
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == GRAPH_NODE) {
            read_node(r, field.payload, scope);
        } else if (field.number == GRAPH_INITIALIZER || field.number == GRAPH_SPARSE_INITIALIZER) {
            read_initializer(r, &field, scope);
        } else if (field.number == GRAPH_INPUT) {
            dxi_value_info input = read_value_info(r, &field);
            (void)DXI_PUSH(
                r->arena, scope->inputs,
                (dxi_definition){.name = input.use.name, .declared = input.type, .field = input.field});
        } else if (field.number == GRAPH_OUTPUT) {
            (void)DXI_PUSH(r->arena, scope->outputs, read_value_info(r, &field));
        } else if (field.number == GRAPH_VALUE_INFO) {
            (void)DXI_PUSH(r->arena, scope->value_infos, read_value_info(r, &field));
        } else if (field.number == GRAPH_QUANTIZATION) {
            scope->has_quantization = true;
        }
        dxi_release_pages(r->model, field.whole.bytes + field.whole.size);
    }
}

static void read_opset(reader *r, dxi_span message, dxi_opsets *opsets)
{
    dxi_opset read = {.domain = r->model->empty_name};
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == OPSET_DOMAIN)
            read.domain = dxi_intern_domain(r->model, field.payload);
        else if (field.number == OPSET_VERSION)
            read.version = (int64_t)field.integer;
    }
    const dxi_opset *opset = dxi_copy(r->arena, &read, 1, sizeof read);
    if (dxi_ok(r->ctx) && dxi_map_put(&opsets->by_domain, opset->domain, opset))
        (void)DXI_PUSH(r->arena, opsets->list, opset);
}

static void define_function(reader *r, dxi_function *function, dxi_onnx_op *op)
{
    if (op->function)
        dx_ctx_fail(r->ctx, DX_ERR_FORMAT, "function %s is defined twice", dxi_quoted(r->ctx, op->rule));
    op->function = function;
    function->op = op;
    (void)DXI_PUSH(r->arena, r->model->functions, function);
}

static void read_function(reader *r, dxi_span message)
{
    dxi_function *function = DXI_NEW_ZEROED(r->arena, dxi_function, 1);
    if (!function)
        return;
    function->opsets.by_domain.arena = r->arena;
    dxi_onnx_graph *body = &function->body;
    body->message = message;
    body->function = r->function = function;
    dxi_span texts[FUNCTION_OVERLOAD + 1] = {0};
    for (dxi_fields field = dxi_fields_of(r->ctx, message); dxi_next_field(&field);) {
        if (field.number == FUNCTION_NODE)
            read_node(r, field.payload, body);
        else if (field.number == FUNCTION_INPUT)
            (void)DXI_PUSH(r->arena, body->inputs,
                           (dxi_definition){.name = dxi_intern_name(r->model, field.payload)});
        else if (field.number == FUNCTION_OUTPUT)
            (void)DXI_PUSH(r->arena, body->outputs,
                           (dxi_value_info){.use.name = dxi_intern_name(r->model, field.payload)});
        else if (field.number == FUNCTION_VALUE_INFO)
            (void)DXI_PUSH(r->arena, body->value_infos, read_value_info(r, &field));
        else if (field.number == FUNCTION_DEFAULT)
            read_attribute(r, field.payload);
        else if (field.number == FUNCTION_OPSET)
            read_opset(r, field.payload, &function->opsets);
        else if (field.number < DX_COUNT(texts))
            texts[field.number] = field.payload;
        dxi_release_pages(r->model, field.whole.bytes + field.whole.size);
    }
    function->defaults = take_attributes(r, 0);
    dxi_onnx_op *op =
        dxi_intern_operator(r->model, texts[FUNCTION_DOMAIN], texts[FUNCTION_NAME], texts[FUNCTION_OVERLOAD]);
    if (op)
        define_function(r, function, op);
}

void dxi_read_model(dxi_onnx_model *model)
{
    dx_ctx *ctx = model->ctx;
    reader r = {.model = model, .ctx = ctx, .arena = &ctx->arena, .scratch = {.ctx = ctx}};
    r.known_attributes = r.plain_operators = (dxi_byte_map){.arena = &r.scratch};
    read_graph(&r, model->graph.message, &model->graph);
    for (dxi_fields field = dxi_fields_of(ctx, model->file); dxi_next_field(&field);) {
        if (field.number == MODEL_OPSET)
            read_opset(&r, field.payload, &model->opsets);
        else if (field.number == MODEL_FUNCTION)
            read_function(&r, field.payload);
    }
    dxi_arena_free(&r.scratch);
}

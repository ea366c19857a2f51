/* Writes a model back with inferred types. Each message that changes keeps the fields that do not. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

#include <pb_encode.h>
#include <string.h>

enum { LONGEST_HEADER = 16, COPY_CHUNK = 1 << 20 };

/* Protobuf's readers take no more. */
#define LARGEST_MODEL ((size_t)INT32_MAX)

typedef struct annotator {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dxi_arena lasting, scratch;
    dxi_map types;             /* From a definition of the main graph to its inferred type. */
    dxi_map described;         /* The definitions that have their ValueInfoProto. */
    DXI_LIST(dxi_span) pieces; /* Of the new graph. */
} annotator;

/* Encoding. */

static dxi_span span_of(const dxi_buffer *buffer)
{
    return (dxi_span){(const uint8_t *)dxi_buffer_text(buffer), buffer->length};
}

static void put_bytes(dxi_buffer *out, dxi_span bytes)
{
    dxi_append_bytes(out, (const char *)bytes.bytes, bytes.size);
}

/* Writes a tag and a varint, which is the field's value or its length. */
static void put_header(dxi_buffer *out, uint32_t number, pb_wire_type_t wire_type, uint64_t integer)
{
    uint8_t header[LONGEST_HEADER];
    pb_ostream_t stream = pb_ostream_from_buffer(header, sizeof header);
    pb_encode_tag(&stream, wire_type, number);
    pb_encode_varint(&stream, integer);
    put_bytes(out, (dxi_span){header, stream.bytes_written});
}

static void put_field(dxi_buffer *out, uint32_t number, dxi_span payload)
{
    put_header(out, number, PB_WT_STRING, payload.size);
    put_bytes(out, payload);
}

static void put_text(dxi_buffer *out, uint32_t number, const char *text)
{
    if (text)
        put_field(out, number, (dxi_span){(const uint8_t *)text, strlen(text)});
}

/* Copies the fields whose numbers are not in the mask `replaced`, and returns the whole message. */
static dxi_span finish_message(const annotator *a, dxi_buffer *out, dxi_span old, uint32_t replaced)
{
    for (dxi_fields field = dxi_fields_of(a->ctx, old); dxi_next_field(&field);)
        if (!dxi_is_among(&field, replaced))
            put_bytes(out, field.whole);
    return span_of(out);
}

/* Types. Each function takes the message that the file has in that place, or none. */

/* Returns whether the file's dim says more than a symbol that inference made up: it is the author's name
 * for a size of an output, or a number that no new input shape has made stale. */
static bool says_more(const annotator *a, dxi_span dim, bool is_output)
{
    const dxi_fields field = dxi_find_oneof(a->ctx, dim, DIM_KINDS);
    if (field.number == DIM_PARAM)
        return is_output && field.payload.size > 0;
    return field.number == DIM_VALUE && (int64_t)field.integer >= 0 && a->model->replaced_inputs.count == 0;
}

static dxi_span encode_dim(annotator *a, const dx_expr *dim, dxi_span old, bool is_output)
{
    if (!dim || (dx_expr_has_fresh_symbol(dim) && says_more(a, old, is_output)))
        return old;
    dxi_buffer out = {.arena = &a->scratch};
    int64_t size = 0;
    if (dx_expr_int64(dim, &size))
        put_header(&out, DIM_VALUE, PB_WT_VARINT, (uint64_t)size);
    else
        put_text(&out, DIM_PARAM, dx_expr_name(dim) ? dx_expr_name(dim) : dx_print(a->ctx, dim));
    return finish_message(a, &out, old, DIM_KINDS);
}

static dxi_span encode_shape(annotator *a, dx_exprs dims, dxi_span old, bool is_output)
{
    dxi_span old_dims[DX_MAX_RANK] = {0};
    size_t old_rank = 0;
    for (dxi_fields field = dxi_fields_of(a->ctx, old); dxi_next_field(&field);)
        if (field.number == SHAPE_DIM && old_rank++ < DX_MAX_RANK)
            old_dims[old_rank - 1] = field.payload;
    dxi_buffer out = {.arena = &a->scratch};
    for (size_t axis = 0; axis < dims.count; axis++) {
        dxi_span old_dim = old_rank == dims.count ? old_dims[axis] : (dxi_span){0};
        put_field(&out, SHAPE_DIM, encode_dim(a, dims.items[axis], old_dim, is_output));
    }
    return finish_message(a, &out, old, 1U << SHAPE_DIM);
}

static dxi_span encode_tensor(annotator *a, const dx_type *type, dxi_span old, bool is_output)
{
    dxi_buffer out = {.arena = &a->scratch};
    put_header(&out, TENSOR_TYPE_DTYPE, PB_WT_VARINT, dx_type_dtype(type));
    if (!dx_type_dims(type).items)
        return finish_message(a, &out, old, 1U << TENSOR_TYPE_DTYPE);
    dxi_span old_shape = dxi_find_field(a->ctx, old, TENSOR_TYPE_SHAPE);
    put_field(&out, TENSOR_TYPE_SHAPE, encode_shape(a, dx_type_dims(type), old_shape, is_output));
    return finish_message(a, &out, old, 1U << TENSOR_TYPE_DTYPE | 1U << TENSOR_TYPE_SHAPE);
}

static dxi_span encode_type(annotator *a, const dx_type *type, dxi_span old, bool is_output);

static dxi_span encode_container(annotator *a, const dx_type *type, dxi_span old, bool is_output)
{
    dxi_buffer out = {.arena = &a->scratch};
    uint32_t element = dx_type_kind_of(type) == DX_TYPE_MAP ? MAP_VALUE : CONTAINER_ELEMENT;
    if (dx_type_kind_of(type) == DX_TYPE_MAP)
        put_header(&out, MAP_KEY, PB_WT_VARINT, dx_type_dtype(type));
    put_field(&out, element,
              encode_type(a, dx_type_element(type), dxi_find_field(a->ctx, old, element), is_output));
    return finish_message(a, &out, old, 1U << MAP_KEY | 1U << element);
}

static dxi_span encode_type(annotator *a, const dx_type *type, dxi_span old, bool is_output)
{
    static const uint32_t numbers[] = {[DX_TYPE_TENSOR] = TYPE_TENSOR,
                                       [DX_TYPE_LIST] = TYPE_SEQUENCE,
                                       [DX_TYPE_OPTIONAL] = TYPE_OPTIONAL,
                                       [DX_TYPE_MAP] = TYPE_MAP};
    const dxi_fields declared = dxi_find_oneof(a->ctx, old, TYPE_KINDS);
    const bool is_sparse = dx_type_kind_of(type) == DX_TYPE_TENSOR && declared.number == TYPE_SPARSE_TENSOR;
    const uint32_t number = is_sparse ? TYPE_SPARSE_TENSOR : numbers[dx_type_kind_of(type)];
    const dxi_span inner = declared.number == number ? declared.payload : (dxi_span){0};
    dxi_buffer out = {.arena = &a->scratch};
    put_field(&out, number,
              dx_type_kind_of(type) == DX_TYPE_TENSOR ? encode_tensor(a, type, inner, is_output)
                                                      : encode_container(a, type, inner, is_output));
    return finish_message(a, &out, old, TYPE_KINDS);
}

/* ONNX has no way to write a type whose dtype is unknown. */
static bool can_encode(const dx_type *type)
{
    while (dx_type_kind_of(type) > DX_TYPE_TENSOR)
        type = dx_type_element(type);
    return dx_type_dtype(type) != DX_DTYPE_UNKNOWN;
}

/* The graph. */

static void add_piece(annotator *a, dxi_span piece)
{
    size_t last = a->pieces.count - 1;
    if (a->pieces.count > 0 && a->pieces.items[last].bytes + a->pieces.items[last].size == piece.bytes)
        a->pieces.items[last].size += piece.size;
    else
        (void)DXI_PUSH(&a->lasting, a->pieces, piece);
}

static void add_value_info(annotator *a, uint32_t number, const dxi_definition *definition, dxi_span old)
{
    dxi_mark mark = dxi_arena_mark(&a->scratch);
    dxi_buffer info = {.arena = &a->scratch}, field = {.arena = &a->scratch};
    put_text(&info, VALUE_NAME, definition->name->text);
    put_field(&info, VALUE_TYPE,
              encode_type(a, dxi_map_get(&a->types, definition), dxi_find_field(a->ctx, old, VALUE_TYPE),
                          number == GRAPH_OUTPUT));
    put_field(&field, number, finish_message(a, &info, old, 1U << VALUE_NAME | 1U << VALUE_TYPE));
    const uint8_t *bytes = dxi_copy(&a->lasting, dxi_buffer_text(&field), field.length, 1);
    if (bytes)
        add_piece(a, (dxi_span){bytes, field.length});
    dxi_map_put(&a->described, definition, definition);
    dxi_arena_rewind(&a->scratch, mark);
}

static void keep_or_rewrite(annotator *a, const dxi_fields *field)
{
    const dxi_definition *definition = NULL;
    if (field->number == GRAPH_INPUT || field->number == GRAPH_OUTPUT || field->number == GRAPH_VALUE_INFO) {
        const dxi_name *name = dxi_intern_name(a->model, dxi_find_field(a->ctx, field->payload, VALUE_NAME));
        definition = name ? name->definition : NULL;
    }
    if (definition && dxi_map_get(&a->types, definition))
        add_value_info(a, field->number, definition, field->payload);
    else
        add_piece(a, field->whole);
}

/* A rank that inference found for an input, with sizes made up for it, is not a change. */
static bool is_changed_input(dxi_onnx_model *model, const dxi_definition *input, const dx_type *type)
{
    if (dxi_map_get(&model->replaced_inputs, input))
        return true;
    dx_exprs declared = dx_type_dims(dxi_input_as_declared(model, input));
    for (size_t axis = 0; axis < declared.count && axis < dx_type_dims(type).count; axis++)
        if (declared.items[axis] != dx_type_dims(type).items[axis])
            return true;
    return false;
}

static void collect_types(annotator *a, const dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_value_count(graph) && dxi_ok(a->ctx); i++) {
        const dx_value *value = dx_graph_value(graph, i);
        const dxi_name *name = dxi_find_name(a->model, dx_value_name(value));
        const dxi_definition *definition = name ? name->definition : NULL;
        const dx_type *type = dx_value_type_to_declare(value);
        if (!definition || definition->constant || !can_encode(type))
            continue;
        if (definition->producer || is_changed_input(a->model, definition, type))
            dxi_map_put(&a->types, definition, type);
    }
}

static void lay_out_graph(annotator *a)
{
    dxi_onnx_model *model = a->model;
    for (dxi_fields field = dxi_fields_of(a->ctx, model->graph_bytes); dxi_next_field(&field);) {
        keep_or_rewrite(a, &field);
        dxi_release_pages(model, field.whole.bytes + field.whole.size);
    }
    for (size_t i = 0; i < model->graph.nodes.count; i++) {
        const dxi_onnx_node *node = model->graph.nodes.items[i];
        for (size_t k = 0; k < node->output_count; k++) {
            const dxi_definition *output = &node->outputs[k];
            if (dxi_map_get(&a->types, output) && !dxi_map_get(&a->described, output))
                add_value_info(a, GRAPH_VALUE_INFO, output, (dxi_span){0});
        }
    }
}

/* Output. */

static void send(const annotator *a, dxi_span piece, dx_model_sink *sink, void *payload)
{
    dxi_span file = a->model->file;
    bool in_file = (uintptr_t)piece.bytes - (uintptr_t)file.bytes < file.size;
    for (size_t done = 0, size = 0; done < piece.size && dxi_ok(a->ctx); done += size) {
        size = piece.size - done < COPY_CHUNK ? piece.size - done : COPY_CHUNK;
        if (!sink(payload, piece.bytes + done, size))
            dx_ctx_fail(a->ctx, DX_ERR_IO, "the annotated model could not be written");
        if (in_file)
            dxi_release_pages(a->model, piece.bytes + done + size);
    }
}

static void send_model(annotator *a, dx_model_sink *sink, void *payload)
{
    dxi_span file = a->model->file, old = a->model->graph_field;
    size_t before = (size_t)(old.bytes - file.bytes), size = 0;
    for (size_t i = 0; i < a->pieces.count; i++)
        size += a->pieces.items[i].size;
    dxi_buffer header = {.arena = &a->scratch};
    put_header(&header, MODEL_GRAPH, PB_WT_STRING, size);
    if (file.size <= LARGEST_MODEL && file.size - old.size + header.length + size > LARGEST_MODEL)
        dx_ctx_fail(a->ctx, DX_ERR_FORMAT, "with its shapes, the model would pass protobuf's limit of 2 GiB");
    send(a, (dxi_span){file.bytes, before}, sink, payload);
    send(a, span_of(&header), sink, payload);
    for (size_t i = 0; i < a->pieces.count; i++)
        send(a, a->pieces.items[i], sink, payload);
    send(a, (dxi_span){old.bytes + old.size, file.size - before - old.size}, sink, payload);
}

void dxi_annotate_onnx(dxi_onnx_model *model, const dx_graph *graph, dx_model_sink *sink, void *payload)
{
    dx_ctx *ctx = model->ctx;
    annotator a = {.model = model, .ctx = ctx, .lasting = {.ctx = ctx}, .scratch = {.ctx = ctx}};
    a.types.arena = a.described.arena = &a.lasting;
    collect_types(&a, graph);
    lay_out_graph(&a);
    send_model(&a, sink, payload);
    dxi_arena_free(&a.lasting);
    dxi_arena_free(&a.scratch);
}

/* A model in memory. read.c fills it from the bytes, link.c resolves its names and orders its nodes,
 * build.c adds it to a graph, annotate.c writes it back and write.c writes another graph in its place. The
 * context owns all of it. */
#ifndef DXI_ONNX_MODEL_H
#define DXI_ONNX_MODEL_H

#include "dimexpr/buffer.h"
#include "formats/onnx/byte_map.h"
#include "formats/onnx/wire.h"

#include <dimexpr/internal.h>

enum {
    FIRST_IR_WITH_OPSETS = 3,
    FIRST_IR_WITH_DEFAULTS = 4 /* Before it, every constant had to be listed as an input. */
};

typedef struct dxi_onnx_model dxi_onnx_model;
typedef struct dxi_definition dxi_definition;
typedef struct dxi_onnx_node dxi_onnx_node;
typedef struct dxi_onnx_graph dxi_onnx_graph;
typedef struct dxi_function dxi_function;

/* Interned, so equal names are one pointer. */
typedef struct dxi_name {
    dxi_definition *definition; /* The innermost one while linking, and the main graph's afterwards. */
    uint32_t length;
    char text[];
} dxi_name;

/* An input of a scope, a constant, or an output of a node. It is what dx_value_source() gives. */
struct dxi_definition {
    dxi_name *name; /* Empty for an omitted output. */
    dxi_onnx_graph *scope;
    dxi_onnx_node *producer;
    const dx_type *constant;
    dxi_span declared; /* The TypeProto that the file gives it. */
    dxi_span
        field; /* With tag and length: a constant's initializer, or else the ValueInfoProto of that type. */
    union {
        dxi_definition *shadowed; /* While linking, the definition of that name in an outer scope. */
        const dx_value *value;    /* While building. */
    };
};

/* A mention of a value. Linking replaces the name by its definition, or by NULL if it is empty. */
typedef union dxi_mention {
    dxi_name *name;
    dxi_definition *definition;
} dxi_mention;

/* A ValueInfoProto. */
typedef struct dxi_value_info {
    dxi_mention use;
    dxi_span type;
    dxi_span field; /* All of it, with its tag and length. */
} dxi_value_info;

/* The numbers are those of AttributeProto.AttributeType. No rule reads the kinds that are not here. */
typedef enum dxi_onnx_kind {
    DXI_ONNX_UNDEFINED,
    DXI_ONNX_FLOAT,
    DXI_ONNX_INT,
    DXI_ONNX_STRING,
    DXI_ONNX_TENSOR,
    DXI_ONNX_GRAPH,
    DXI_ONNX_FLOATS,
    DXI_ONNX_INTS,
    DXI_ONNX_STRINGS,
    DXI_ONNX_GRAPHS = 10,
    DXI_ONNX_SPARSE_TENSOR,
    DXI_ONNX_TYPE = 13
} dxi_onnx_kind;

typedef struct dxi_onnx_attribute {
    const dxi_name *name;
    const dxi_name *reference; /* The attribute of the enclosing function that gives its value, or NULL. */
    dxi_span message;
    dxi_onnx_kind kind;
    size_t count; /* Of a list's items, or of the bytes of a string or a TypeProto. */
    union {
        int64_t integer;
        double real;
        const void *data; /* A string, a list, a tensor's dx_type or the bytes of a TypeProto. */
        dxi_onnx_graph *graph;
    };
} dxi_onnx_attribute;

typedef struct dxi_onnx_attributes {
    dxi_onnx_attribute *items;
    size_t count;
} dxi_onnx_attributes;

/* An operator as nodes name it. Interned. */
typedef struct dxi_onnx_op {
    const dxi_name *domain, *name, *overload; /* The default domain is the empty name. */
    const char *rule;                         /* What dx_node_new() knows it by. */
    dxi_function *function;                   /* The model's own definition of it, or NULL. */
} dxi_onnx_op;

/* A value of an outer scope that a node's subgraphs use. */
typedef struct dxi_capture {
    const dxi_definition *definition;
    struct dxi_capture *next;
} dxi_capture;

/* Marks for the searches that find cycles. */
typedef enum dxi_visit { DXI_UNVISITED, DXI_VISITING, DXI_VISITED } dxi_visit;

/* A node as one chain of calls reaches it, which gives values to the attributes that refer to the function's.
 * It is what dx_node_source() gives, and is the same pointer in every graph that is built from the model. */
typedef struct dxi_instance {
    const dxi_onnx_node *node;
    const struct dxi_instance *caller; /* The call of the function in which it is written, or NULL. */
} dxi_instance;

struct dxi_onnx_node {
    dxi_instance uncalled; /* Its only instance, unless it is in a function. */
    dxi_span message;
    const char *name;
    const dxi_onnx_op *op;
    dxi_mention *inputs;
    dxi_definition *outputs;
    dxi_onnx_attributes attributes;
    dxi_capture *captures;
    int64_t version; /* The opset of its domain. */
    uint32_t input_count, output_count;
    uint32_t place; /* Among all the nodes of its function, if it is in one. */
    dxi_visit visit;
};

/* A graph, or the body of a function. */
struct dxi_onnx_graph {
    dxi_span message;                /* A GraphProto or a FunctionProto. */
    const dxi_function *function;    /* The one that it is or lies in, or NULL. */
    DXI_LIST(dxi_onnx_node *) nodes; /* After linking, each stands after those that it depends on. */
    DXI_LIST(dxi_definition) inputs; /* After linking, without those that are constants too. */
    DXI_LIST(dxi_definition) constants;
    DXI_LIST(dxi_value_info) outputs, value_infos;
    dxi_onnx_node *linking; /* The node whose subgraphs are being linked. */
    size_t weight;          /* What building it once costs, in nodes of the usual size. */
    bool has_quantization;  /* Whether it has a quantization_annotation. */
};

typedef struct dxi_opset {
    const dxi_name *domain;
    int64_t version;
} dxi_opset;

typedef struct dxi_opsets {
    DXI_LIST(const dxi_opset *) list;
    dxi_map by_domain;
} dxi_opsets;

struct dxi_function {
    const dxi_onnx_op *op;
    dxi_onnx_graph body;
    dxi_onnx_attributes defaults;
    uint32_t node_count; /* With those in its bodies and defaults. */
    dxi_opsets opsets;
    dxi_visit visit;
    size_t inlined_weight; /* With that of all the functions that it calls. */
    bool building;
};

/* A constant whose elements would be tracked if they were in the model's own file. */
typedef struct dxi_small_external {
    dxi_span message;
    const char *description; /* Such as "tensor 'x'". */
    size_t size;             /* Of its data, in bytes. */
    const dx_type *type;     /* With its elements, or NULL until they are read. */
} dxi_small_external;

struct dxi_onnx_model {
    dxi_owned owned;
    dx_ctx *ctx;
    dxi_span file;
    bool is_mapped;
    const uint8_t *resident, *resident_end; /* Around the mapped pages that were touched lately. */

    dxi_set names, operators;
    dxi_map called_nodes; /* From the instance of a call to those of all the nodes of its function. */
    dxi_name *empty_name;
    int64_t ir_version;
    dxi_opsets opsets;
    DXI_LIST(dxi_function *) functions;
    dxi_onnx_graph graph;
    const char *external_file; /* The first file that is said to hold weights, or NULL. */
    DXI_LIST(dxi_small_external *) small_externals;
    dxi_map small_external_at; /* From the start of each one's message. */
    dxi_map elements_at; /* From the start of a TensorProto to its elements, once a pass has read them. */
    /* One that a body gives to a constant, while another body of that node reads it from outside. Or NULL. */
    const dxi_name *ambiguous_name;
    size_t bytes_scanned; /* Of integer tensors, for their extremes. */

    /* Those of the main graph, and then its constants that a caller may replace. */
    DXI_LIST(dxi_definition *) inputs;
    dxi_map replaced_inputs; /* From a definition to its dx_type. */
    /* From each name that stands alone as a dim of an input to itself, or to the name of the input that
     * it was made up for. */
    dxi_map input_sizes;
    dxi_map formulas; /* From the name in a dim_param to what it means. */
    /* From a TypeProto to its dx_type with sizes. It is emptied when `input_sizes` grows. */
    dxi_byte_map declared_types;
};

/* names.c */

/* These return NULL on failure. */
dxi_name *dxi_intern_name(dxi_onnx_model *model, dxi_span text);
dxi_onnx_op *dxi_intern_operator(dxi_onnx_model *model, dxi_span domain, dxi_span name, dxi_span overload);
/* As dxi_intern_name(), but "ai.onnx" is the empty name. */
const dxi_name *dxi_intern_domain(dxi_onnx_model *model, dxi_span domain);
/* Returns NULL if the model has no such name. */
dxi_name *dxi_find_name(const dxi_onnx_model *model, const char *text);
/* Returns words such as "node 'fc1' (Gemm)"; never NULL. */
const char *dxi_describe_node(dx_ctx *ctx, const dxi_onnx_node *node);

/* load.c */

/* Reads and links a model from bytes, of which there are some. Returns NULL on failure. */
dxi_onnx_model *dxi_load_onnx(dx_ctx *ctx, dxi_span file, const char *path);

/* Notes that the file was read up to `position`, and lets go of the mapped pages that were read, once they
 * may be many. They come back if touched. */
void dxi_release_pages(dxi_onnx_model *model, const uint8_t *position);

/* read.c and link.c. Faults fail the context. */

void dxi_read_model(dxi_onnx_model *model);
void dxi_link_model(dxi_onnx_model *model);

/* instance.c */

/* Returns NULL on failure. */
const dxi_instance *dxi_instance_of(dxi_onnx_model *model, const dxi_onnx_node *node,
                                    const dxi_instance *caller);
/* Returns the attribute that holds the value, or NULL if nothing gives one. `*caller` goes from the call in
 * whose function `attribute` is written to that of the result. */
const dxi_onnx_attribute *dxi_follow_reference(const dxi_onnx_attribute *attribute,
                                               const dxi_instance **caller);

/* build.c and annotate.c, as dx_model_build() and dx_model_annotate(). */

void dxi_build_onnx(dxi_onnx_model *model, dx_graph *graph);
void dxi_annotate_onnx(dxi_onnx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload);

/* write.c, as dx_format's `write`. */

void dxi_write_onnx(dxi_onnx_model *model, dx_graph *graph, dx_model_sink *sink,
                    dx_model_file_sink *needs_file, void *payload);

/* elements.c, as dx_format's `elements`. */

const void *dxi_onnx_elements(dxi_onnx_model *model, const dx_value *constant, dx_model_file_reader *read,
                              void *payload);

/* tensor.c */

/* Returns the dtype with ONNX's number, or DX_DTYPE_UNKNOWN if there is none. */
dx_dtype dxi_onnx_dtype(uint64_t number);
/* The dtypes whose elements are read and written. A bool is unsigned. */
bool dxi_is_onnx_float(dx_dtype dtype);
bool dxi_is_onnx_signed(dx_dtype dtype);
bool dxi_is_onnx_unsigned(dx_dtype dtype);
/* Returns the value of an element of such a float dtype, which is not finite if the element is not. */
double dxi_float_value(dx_dtype dtype, uint64_t bits);
/* Returns the file that a TensorProto's data lies in, or none. */
dxi_span dxi_external_file_of(dx_ctx *ctx, dxi_span message);
/* Returns the value of one key of its external_data, or none. */
dxi_span dxi_external_entry(dx_ctx *ctx, dxi_span message, const char *key);
/* Returns the type of a small external tensor whose data is this, or NULL on failure. */
const dx_type *dxi_decode_external_tensor(dxi_onnx_model *model, dxi_span message, dxi_span data);
/* Returns all its elements as a dx_element_reader does. The context owns them. */
const uint8_t *dxi_tensor_bytes(dxi_onnx_model *model, dxi_span message, dx_model_file_reader *read,
                                void *payload);
/* Each returns NULL on failure, and stores the tensor's name. */
const dx_type *dxi_decode_tensor(dxi_onnx_model *model, dxi_span message, dxi_span *name);
const dx_type *dxi_read_sparse_tensor(dxi_onnx_model *model, dxi_span message, dxi_span *name);

/* declared.c */

/* Returns an input's type as the file gives it, with a symbol for each dim that has no size. */
const dx_type *dxi_input_as_declared(dxi_onnx_model *model, const dxi_definition *input);
/* Returns a TypeProto's type. Dims that have no size, or all of them if not `with_sizes`, are NULL. */
const dx_type *dxi_declared_type(dxi_onnx_model *model, dxi_span message, bool with_sizes);
/* Returns what a dim_param says a size is. A lone name that no input has, such as `unk__7`, gives NULL. */
const dx_expr *dxi_claimed_size(dxi_onnx_model *model, const dxi_name *name);
/* Fills `input_sizes`, which the calls above need. */
void dxi_collect_input_sizes(dxi_onnx_model *model);
/* Visits each name that a TypeProto gives a dim. */
typedef void dxi_dim_name_visitor(void *state, const dxi_name *name);
void dxi_visit_dim_names(dxi_onnx_model *model, dxi_span message, dxi_dim_name_visitor *visit, void *state);

#endif

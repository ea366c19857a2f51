/* An exported program, once its JSON has been checked and its names have been resolved. The context owns all
 * of it, and its text lies in the JSON. */
#ifndef DXI_TORCH_PROGRAM_H
#define DXI_TORCH_PROGRAM_H

#include "formats/lowering/json.h"

#include <dimexpr/graph.h>

typedef struct dxi_torch_graph dxi_torch_graph;
typedef struct dxi_torch_operator_row dxi_torch_operator_row;

typedef enum dxi_torch_kind {
    DXI_TORCH_TENSOR,
    DXI_TORCH_SYM_INT, /* The graph holds a symbolic number as a scalar with contents. */
    DXI_TORCH_SYM_FLOAT,
    DXI_TORCH_SYM_BOOL,
    DXI_TORCH_OBJECT
} dxi_torch_kind;

typedef struct dxi_torch_value {
    const char *name;
    dxi_torch_kind kind;
    const json_t *recorded; /* Its TensorMeta or SymInt, or NULL. */
    struct dxi_torch_value
        *storage; /* Leads to one value for all that may share its elements. NULL in that one. */
    size_t first_write,
        last_write;  /* In that one, the positions of the nodes that change the elements; else 0. */
    size_t position; /* Of its node. It is 0 if its elements may come from any earlier one. */
    bool is_read;
    bool escapes;          /* It is an output of a graph, or an operand of control flow. */
    const dx_value *built; /* In the graph that is being built. */
} dxi_torch_value;

/* A value, a literal, or None if it has neither. */
typedef struct dxi_torch_item {
    dxi_torch_value *value;
    size_t input; /* In an argument, the place of the value among its node's inputs. */
    const json_t *literal;
    dx_dtype dtype; /* Of a literal that is a number. */
} dxi_torch_item;

typedef struct dxi_torch_items {
    dxi_torch_item *items;
    size_t count;
} dxi_torch_items;

typedef struct dxi_torch_argument {
    const char *name;
    dxi_torch_items list; /* One item, unless `is_list`. */
    bool is_list, is_keyword;
    dxi_torch_graph *graph;
} dxi_torch_argument;

typedef struct dxi_torch_node {
    const char *name, *location;
    const char *op;                    /* As in "aten.add.Tensor". */
    const dxi_torch_operator_row *row; /* NULL if it has no lowering. */
    dxi_torch_argument *arguments;
    size_t argument_count, input_count;
    dxi_torch_items outputs; /* Lists are flattened. */
    size_t position;         /* Counts from 1 over all graphs. A node comes after those of its own graphs. */
    bool is_in_place;
    bool is_in_autocast;
} dxi_torch_node;

struct dxi_torch_graph {
    dxi_torch_items inputs, outputs;
    dxi_torch_node *nodes;
    size_t node_count;
};

typedef struct dxi_torch_input {
    dxi_torch_value *value;
    const dx_type *exported, *replacement;
    size_t leaf; /* Its place among the user's flattened arguments, which count constants too. */
} dxi_torch_input;

typedef struct dxi_torch_program {
    dx_ctx *ctx;
    json_t *root;
    dxi_torch_graph graph;
    dxi_torch_input *inputs; /* Those that the user gives. */
    size_t input_count;
    dxi_torch_items outputs; /* Those that the user gets. */
    bool has_replaced_inputs;
    /* What each symbol of the export stands for in the graph that is being built. */
    const dx_expr **symbols, **sizes;
    size_t symbol_count;
} dxi_torch_program;

/* Takes over `root`, and registers the rules of the program's operators. Returns NULL if `root` is. After any
 * other failure, such as DX_ERR_FORMAT, it may still return a program, whose `root` must then be freed. */
dxi_torch_program *dxi_read_torch_program(dx_ctx *ctx, json_t *root);

/* Adds the program to a graph. */
void dxi_build_torch_program(dxi_torch_program *program, dx_graph *graph);

#endif

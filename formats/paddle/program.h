/* A Paddle program, once it has been read and found well formed. The context owns all of it.
 *
 * Paddle bundles tensors into vectors with `combine`, and takes them out with `split` and `slice`. That is
 * only wiring, so the reader follows it: each operand or result is a list of tensors, and those three are
 * gone.
 *
 * An operator whose name ends in `_` writes to its operand, and later readers of that operand see the change.
 * So each tensor belongs to a *variable*, the first tensor that had its storage. An `if` or a `while` that
 * writes to a variable from outside gets one more result for it.
 *
 * Two variables may also share their elements: after `share_data`, or a loop that does not run. Whether one
 * then sees a write to the other depends on the run, so it is *stale*, and its elements are unknown. */
#ifndef DXI_PADDLE_PROGRAM_H
#define DXI_PADDLE_PROGRAM_H

#include <dimexpr/import.h>

typedef struct dxi_paddle_block dxi_paddle_block;
typedef struct dxi_paddle_op dxi_paddle_op;
typedef struct dxi_paddle_row dxi_paddle_row;

typedef struct dxi_paddle_tensor {
    const char *name;
    const dx_type *recorded;
    struct dxi_paddle_tensor *variable;
    bool is_needed;    /* It is read, or is its operator's main result. The graph omits the others. */
    bool is_renamable; /* An operator makes it, and no `fetch` has given it a name. */

    /* Of a variable, while the program is read. */
    const dxi_paddle_block *home;
    struct dxi_paddle_tensor *latest;
    const dxi_paddle_op *listed_by;
    struct dxi_paddle_tensor *owner; /* The first variable that may have had the same elements. */
    size_t writes;                   /* Of an owner: to any variable that shares them. */
    size_t writes_seen;              /* How many of those its own elements reflect. */

    /* Of a variable, while a graph is built. */
    const dx_value *value;
    bool is_misrecorded;
} dxi_paddle_tensor;

typedef struct dxi_paddle_tensors {
    dxi_paddle_tensor **items;
    size_t count;
} dxi_paddle_tensors;

/* The operands or the results of an operator. One that is absent has no tensors. */
typedef struct dxi_paddle_ports {
    dxi_paddle_tensors tensors; /* Of all ports, in order, as the node has them. */
    size_t count;
    size_t *starts; /* Of each port's tensors, and then their end. */
} dxi_paddle_ports;

/* One that is a single number is also a list of one. */
typedef struct dxi_paddle_attribute {
    const char *name;
    dx_attr_kind kind;
    size_t count;
    int64_t *ints;
    double *floats;
    const char **strings;
} dxi_paddle_attribute;

/* The version of the format that Paddle 3.3 writes, which is the newest known. */
enum { DXI_PADDLE_3_3 = 4 };

typedef enum dxi_paddle_role {
    DXI_PADDLE_COMPUTES,
    DXI_PADDLE_PARAMETER,
    DXI_PADDLE_IF,
    DXI_PADDLE_WHILE
} dxi_paddle_role;

struct dxi_paddle_op {
    dxi_paddle_role role;
    const char *type;          /* Such as "pd_op.conv2d". */
    const char *name;          /* Such as "conv2d.8", after the number of its first result. */
    const char *module;        /* NULL if the file does not say. */
    int64_t version;           /* Of the file's format. */
    const dxi_paddle_row *row; /* NULL if it has no rule. */
    dxi_paddle_ports operands, results;
    bool *is_stale; /* For each tensor of the operands. NULL if none is. */
    dxi_paddle_attribute *attributes;
    size_t attribute_count;

    dxi_paddle_block *blocks;       /* Two of an `if`, and one of a `while`. */
    dxi_paddle_tensors overwritten; /* The variables from outside that those write to. */
};

/* Its arguments and results end with the owner's overwritten variables, as the owner's ports do. */
struct dxi_paddle_block {
    dxi_paddle_tensors arguments, results;
    dxi_paddle_op *ops;
    size_t op_count;
    bool is_open; /* While it is read. */
};

typedef struct dxi_paddle_program {
    dx_ctx *ctx;
    dxi_paddle_block top; /* Its arguments are the inputs, and its results the outputs. */
    const dx_type **input_types;
    bool has_replaced_input;
} dxi_paddle_program;

/* Returns NULL on failure. */
dxi_paddle_program *dxi_read_paddle_program(dx_ctx *ctx, const void *bytes, size_t size);

void dxi_build_paddle_program(dxi_paddle_program *program, dx_graph *graph);

/* Returns the tensors of one port, and none past the last. */
static inline dxi_paddle_tensors dxi_paddle_port(const dxi_paddle_ports *ports, size_t port)
{
    if (port >= ports->count || ports->starts[port] == ports->starts[port + 1])
        return (dxi_paddle_tensors){0};
    return (dxi_paddle_tensors){ports->tensors.items + ports->starts[port],
                                ports->starts[port + 1] - ports->starts[port]};
}

#endif

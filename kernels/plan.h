/* The inside of a plan: a shape program and a list of tensors, each made from an earlier one. */
#ifndef DXI_PLAN_H
#define DXI_PLAN_H

#include "kernels/job.h"

/* A run keeps its tables on the stack, so their sizes are bounded. */
enum { DXI_MAX_TENSORS = 256, DXI_MAX_SLOTS = 8192 };

/* The index that stands for none. */
enum { DXI_NO_INDEX = -1 };

typedef enum dxi_divisor { DXI_BY_ONE, DXI_BY_COUNT, DXI_BY_CORRECTED_COUNT } dxi_divisor;

typedef struct dxi_reduction {
    uint64_t axes;     /* One bit each. */
    dxi_recipe recipe; /* All but what depends on the count. */
    dxi_divisor divisor;
    double correction;
    bool is_complex; /* Then the recipe's dtypes are those of the halves. */
    bool gives_mean; /* The next tensor receives it. */
} dxi_reduction;

typedef struct dxi_planned_tensor {
    DLDataType dtype; /* Of 0 bits if it is whatever dtype the input `origin` turns out to have. */
    int origin;       /* The input that it derives from. */
    int output;       /* Its place among the outputs; with none, and a source, it lives in the workspace. */
    int rank;
    uint16_t slots[DX_MAX_RANK]; /* Where the program leaves its sizes. */
    uint16_t offset_slot;        /* And its offset, if it lives in the workspace. */
    int source;                  /* None for an input. */
    dxi_reduction reduction;     /* With no axes, the source is broadcast instead. */
    bool is_second_result;       /* The tensor before it fills it. */
    int alignment;               /* In bytes, if a reduction reads or writes it; else 0. */
    char mismatch[192];          /* What to say when a tensor that is given for it does not fit. */
} dxi_planned_tensor;

struct dx_plan {
    dx_allocator *allocator;
    void *payload;
    dx_program *program;
    int input_count, output_count, tensor_count;
    /* Where the program leaves the bytes that the tensors in the workspace take, or none if there are none.
     * Only then does it read one more input, whose one size is the widest element of the inputs that have no
     * dtype. */
    int arena_slot;
    dxi_planned_tensor tensors[]; /* The inputs come first. */
};

static inline bool dxi_in_workspace(const dxi_planned_tensor *tensor)
{
    return tensor->source != DXI_NO_INDEX && tensor->output == DXI_NO_INDEX;
}

/* Returns how many tensors the kernel of that name writes. */
size_t dxi_result_count(const char *op);

/* Fails the context unless the node is a reduction that has a kernel. */
dxi_reduction dxi_read_reduction(dx_ctx *ctx, const dx_node *node);

/* Completes the recipe for a run that reduces `count` elements to each result. */
dxi_recipe dxi_recipe_for(const dxi_reduction *reduction, int64_t count);

static inline bool dxi_on_host(DLDevice device)
{
    return device.device_type == kDLCPU || device.device_type == kDLCUDAHost;
}

/* Copies a struct that starts with its own size, and which may come from an earlier release, over
 * `known`. Returns false if that size is too small to be one, or if it sets fields unknown to us. */
bool dxi_read_sized(const void *given, void *known, size_t known_size);

#endif

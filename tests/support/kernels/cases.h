/* One operator on one tensor: drawn at random or written out, run, and held to a plain reference. */
#ifndef TESTS_KERNEL_CASES_H
#define TESTS_KERNEL_CASES_H

#include "tests/support/choices.h"
#include "tests/support/kernels/numbers.h"

enum { CASE_RANK = 5, UNWRITTEN = 0xa5 };

typedef enum value_style {
    SPREAD,
    FAR_FROM_ZERO,
    OUTLIER_FIRST,
    CONSTANT,
    WITH_SPECIALS,
    EXTREME, /* Of a size whose square may overflow or underflow. */
    SPARSE,  /* Nearly all zeros, or for `all` nearly none. */
    ANY_BITS
} value_style;

/* The fields are in the order in which tables give them. */
typedef struct kernel_case { // NOLINT(clang-analyzer-optin.performance.Padding)
    const char *op;
    dx_dtype dtype; /* Unknown for a broadcast of elements of `odd_bytes` bytes. */
    int rank;
    int64_t sizes[CASE_RANK];
    int count; /* Of the axes, or for broadcast_to of the target's sizes. */
    int64_t argument[CASE_RANK];
    int input_skew, output_skew; /* Bytes past an address that is aligned to 16. */
    bool strided;
    int64_t strides[CASE_RANK];
    dx_dtype out_dtype;
    bool keepdim;
    double correction;
    int odd_bytes;
    value_style style;
    uint64_t seed;
    bool takes_mean; /* Which result of var_mean is the output. The other stays in the workspace. */
} kernel_case;

/* Returns a case that is valid and in which no tensor has more than `budget` elements. */
kernel_case draw_kernel_case(choices *from, int64_t budget);

bool case_is(const kernel_case *c, const char *op);
bool case_reduces_axis(const kernel_case *c, int axis);
dx_dtype case_output_dtype(const kernel_case *c);

/* Writes the case to standard error. */
void print_kernel_case(const kernel_case *c);

/* A tensor and exactly the heap block that it needs, so that a sanitizer sees any stray access. */
typedef struct held_tensor {
    DLTensor tensor;
    size_t bytes;
    int64_t count;
} held_tensor;

/* The output is filled with UNWRITTEN. Its shape and dtype are worked out here, not by a plan. */
held_tensor make_case_input(const kernel_case *c);
held_tensor make_case_output(const kernel_case *c);
void free_held_tensor(held_tensor *held);

/* Returns NULL after printing the cause. */
dx_plan *plan_case(const kernel_case *c, const DLTensor *input);

/* For a plan with one input and one output. */
dx_status measure_workspace(const dx_plan *plan, const DLTensor *input, size_t *size, const char **why);

/* Runs on the CPU with a workspace of exactly the measured size. Prints the cause of a failure. */
bool run_on_cpu(const dx_plan *plan, const DLTensor *input, const DLTensor *output, dx_isa isa, int threads);

/* Returns whether the output is the reference's, within the documented accuracy, and as close to `peer`,
 * unless that is NULL. Prints the first difference. */
bool output_is_right(const kernel_case *c, const held_tensor *input, const held_tensor *output,
                     const held_tensor *peer);

/* Does all of the above. Prints the case if it fails. */
bool case_passes_on_cpu(const kernel_case *c, dx_isa isa, int threads);

#endif

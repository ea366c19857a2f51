/* The code of a shape program: straight-line instructions over int64 slots. */
#ifndef DXI_PROGRAM_CODE_H
#define DXI_PROGRAM_CODE_H

#include "dimexpr/expr_internal.h"

#include <dimexpr/program.h>

/* The value of what is undefined or overflows. It spreads through every operation that uses it, so
 * both branches of a select can be computed and only a check ever fails. */
#define DXI_POISON INT64_MIN

/* The codes below these are dx_kinds, over the slots `a`, `b` and, for DX_SELECT, `c`. */
enum {
    DXI_OP_CONSTANT = DXI_KIND_COUNT,
    DXI_OP_LOAD,    /* Axis b of input a. */
    DXI_OP_DIVIDE,  /* Poison unless b divides a. */
    DXI_OP_SIGN,    /* Of a; poison at 0. */
    DXI_OP_REQUIRE, /* Fails with message c unless a is 1. */
    DXI_OP_FIT,    /* Fails with message c unless axis b of input a equals the target, which it only reads. */
    DXI_OP_RESULT, /* Copies a, or fails with message c if it is poison. */

    /* The rest are only ever wide. */
    DXI_OP_WIDEN,           /* Of the single slot a. */
    DXI_OP_NARROW,          /* Leaves a in the low slot, or poison if it does not fit. */
    DXI_OP_FLOAT_NUMERATOR, /* Of a/b rounded to c binary digits, in lowest terms. */
    DXI_OP_FLOAT_DENOMINATOR
};

/* Added to a code, this makes the instruction work on 128 bits, in pairs of slots with the low half first.
 * Formulas that round need it: one float64 times a size is already past int64. */
enum { DXI_WIDE = 1 << 8 };

typedef struct dxi_instruction {
    uint32_t code, target;
    union {
        struct {
            uint32_t a, b, c;
        };
        int64_t constant;
    };
} dxi_instruction;

/* Runs an instruction that has DXI_WIDE. */
void dxi_execute_wide(const dxi_instruction *step, int64_t *slots);

/* An actual size that explains why the instruction `check` failed. With a name, which is among the messages,
 * it is in the slot `index`. With none, it is that axis of the input. */
typedef struct dxi_citation {
    uint32_t check, name, input, index;
} dxi_citation;

/* One block: this header, the instructions, the citations, then the messages, each ended by a NUL. */
struct dx_program {
    dx_allocator *allocator;
    void *payload;
    size_t slot_count, count, citation_count;
    const dxi_citation *citations;
    const char *messages;
    dxi_instruction code[];
};

#endif

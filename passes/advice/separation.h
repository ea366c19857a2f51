/* Trying a model with other names on its inputs. A dim of an input claims to be like others if its name came
 * before, or if it is a formula such as `past + 1`. To separate it is to give it a name of its own. */
#ifndef DXI_ADVICE_SEPARATION_H
#define DXI_ADVICE_SEPARATION_H

#include "passes/advice/advice.h"

typedef struct dxi_claim {
    size_t input, axis;
    const dx_expr *declared;
    const dx_expr *size; /* The symbol that it has in the trial. */
} dxi_claim;

/* Lasts as long as the advisor's scratch arena, but for its graph. */
typedef struct dxi_separation {
    DXI_LIST(dxi_claim) claims; /* In the order of the inputs. */
    const dx_type **input_types;
    dx_graph
        *graph; /* Inferred with those types. NULL if that could not be done in full, or gave an error. */
} dxi_separation;

/* Separates the claims that hold one of a set of symbols. With no such claim it
 * infers nothing. The caller frees the graph. */
dxi_separation dxi_separate(dxi_advisor *advisor, const dxi_map *symbols);

/* Returns a separation with only the claims of `whole` that its graph shows to be at fault, and one name for
 * those that must be equal. The caller frees the graph. */
dxi_separation dxi_narrow_separation(dxi_advisor *advisor, const dxi_separation *whole);

/* Returns a separation with only the claims of `whole` that declare this size. The caller frees the graph. */
dxi_separation dxi_part_of_separation(dxi_advisor *advisor, const dxi_separation *whole,
                                      const dx_expr *declared);

#endif

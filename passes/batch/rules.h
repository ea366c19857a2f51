/* The rule that gives each operator's parallel axes. */
#ifndef DXI_BATCH_RULES_H
#define DXI_BATCH_RULES_H

#include "passes/batch/parallel.h"

typedef struct dxi_parallel_rule dxi_parallel_rule;

/* Fills the links of one axis of the first output, and returns whether that is parallel. All ranks are known.
 * A rule with a layout has one candidate only, and ignores `axis`. */
typedef bool dxi_linker(const dx_node *node, const dxi_parallel_rule *rule, size_t axis,
                        dxi_parallel_axis *links);

struct dxi_parallel_rule {
    const char *ops; /* Their names, each between spaces. */
    dxi_linker *link;
    /* The axis of each input, then `>`, then that of each output: a digit, `-` for none, or `*` for the first
     * of four axes that are broadcast. */
    const char *layout;
    size_t second; /* The input that is the second operand, or that holds the axes. */
};

/* Returns NULL if there is none. */
const dxi_parallel_rule *dxi_parallel_rule_of(const dx_node *node);

#endif

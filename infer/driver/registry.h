/* The table from operator names and versions to rules. */
#ifndef DXI_REGISTRY_H
#define DXI_REGISTRY_H

#include "dimexpr/map.h"

#include <dimexpr/rule.h>

/* A row holds until the next row of the same name, so a change of meaning is a new row. */
typedef struct dxi_op_def {
    const char *name; /* With its domain, unless that is the default: "com.microsoft.Attention". */
    int64_t since;
    const char *signature; /* As for dx_register_rule(). */
    dx_rule *rule;
    const void *payload; /* Tells apart the operators that share a rule. */
    /* All that it has at any of the row's versions, read by the rule or not, with spaces between. */
    const char *attributes;
    const char *rejected_attributes; /* Others, which need no warning since the rule gives an error. */
    bool is_custom;
} dxi_op_def;

/* The rows of one file in rules/, sorted by name, then version. */
typedef struct dxi_op_family {
    const dxi_op_def *rows;
    size_t count;
} dxi_op_family;

/* Ends rules/NAME.c. rules/families.def lists every NAME. */
#define DXI_DEFINE_FAMILY(name, rows) const dxi_op_family dxi_##name##_family = {rows, DX_COUNT(rows)}

/* Returns the families, in the order of rules/families.def, one for each `index`; NULL past the end.
 * rules/families.c defines it, which is all that the driver knows of rules/. */
const dxi_op_family *dxi_family(size_t index);

/* Returns how many rows, from `first` on, have that name. */
size_t dxi_rows_named(const dxi_op_family *family, size_t first, const char *name);

/* All that one context knows of a name. */
typedef struct dxi_operator {
    const char *name;
    const dxi_op_def *rows; /* None if the operator has no rule. */
    const struct dxi_signature **signatures;
    size_t row_count;
    bool has_custom_row;
    dxi_set interned_attributes;
} dxi_operator;

/* Returns the same object for the same name, or NULL on failure. The context owns it. */
dxi_operator *dxi_find_operator(dx_ctx *ctx, const char *name);

/* Returns the same pointer for the same operator and name, or NULL on failure. */
const char *dxi_intern_attribute(dx_ctx *ctx, dxi_operator *op, const char *name);

/* Returns the row that holds at that version, and stores its signature. Returns NULL if there is none,
 * and on failure. */
const dxi_op_def *dxi_find_row(dx_ctx *ctx, dxi_operator *op, int64_t version,
                               const struct dxi_signature **signature);

#endif

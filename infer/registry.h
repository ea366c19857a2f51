/* The table from operator names and versions to rules. */
#ifndef DXI_REGISTRY_H
#define DXI_REGISTRY_H

#include <dimexpr/rule.h>

/* A row holds until the next row of the same name, so a change of meaning is a new row. */
typedef struct dxi_op_def {
    const char *name; /* With its domain, unless that is the default: "com.microsoft.Attention". */
    int64_t since;
    const char *signature; /* As for dx_register_rule(). */
    dx_rule *rule;
    const void *payload; /* Tells apart the operators that share a rule. */
} dxi_op_def;

/* The rows of one file in rules/, sorted by name, then version. */
typedef struct dxi_op_family {
    const dxi_op_def *rows;
    size_t count;
} dxi_op_family;

/* Ends rules/NAME.c. rules/families.def lists every NAME. */
#define DXI_DEFINE_FAMILY(name, rows) const dxi_op_family dxi_##name##_family = {rows, DX_COUNT(rows)}

#endif

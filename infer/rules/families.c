/* The built-in rules, as the registry and users find them. */
#include "infer/driver/registry.h"

#include <string.h>

#define DXI_FAMILY(name) extern const dxi_op_family dxi_##name##_family;
#include "infer/rules/families.def"
#undef DXI_FAMILY

static const dxi_op_family *const families[] = {
#define DXI_FAMILY(name) &dxi_##name##_family,
#include "infer/rules/families.def"
#undef DXI_FAMILY
};

const dxi_op_family *dxi_family(size_t index)
{
    return index < DX_COUNT(families) ? families[index] : NULL;
}

const char *dx_builtin_operator(size_t index, int64_t *since, const char **signature)
{
    size_t next[DX_COUNT(families)] = {0};
    for (;; index--) {
        const dxi_op_def *first = NULL;
        size_t from = 0;
        for (size_t i = 0; i < DX_COUNT(families); i++) {
            const dxi_op_def *row = families[i]->rows + next[i];
            if (next[i] < families[i]->count && (!first || strcmp(row->name, first->name) < 0)) {
                first = row;
                from = i;
            }
        }
        if (!first)
            return NULL;
        const size_t count = dxi_rows_named(families[from], next[from], first->name);
        next[from] += count;
        if (index)
            continue;
        if (since)
            *since = first->since;
        if (signature)
            *signature = first[count - 1].signature;
        return first->name;
    }
}

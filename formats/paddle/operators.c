/* Finds an operator's row, and runs it. */
#include "formats/paddle/operators.h"

#include "formats/lowering/json.h"
#include "formats/paddle/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const dxi_paddle_family *const families[] = {
    &dxi_paddle_arrays,     &dxi_paddle_creation,   &dxi_paddle_detection,     &dxi_paddle_elementwise,
    &dxi_paddle_indexing,   &dxi_paddle_layout,     &dxi_paddle_normalization, &dxi_paddle_products,
    &dxi_paddle_reductions, &dxi_paddle_resampling, &dxi_paddle_signal,        &dxi_paddle_slices,
    &dxi_paddle_windows,
};

static const char dialect[] = "pd_op.";

static bool is_in_place(const char *type)
{
    return *type && type[strlen(type) - 1] == '_';
}

static int compare_name(const void *name, const void *row)
{
    return strcmp(name, ((const dxi_paddle_row *)row)->name);
}

static const dxi_paddle_row *find_row(const char *type)
{
    enum { LONGEST = 64 };
    char name[LONGEST] = "";
    if (!dxi_starts_with(type, dialect) || strlen(type) >= LONGEST)
        return NULL;
    const char *own = type + strlen(dialect);
    (void)snprintf(name, sizeof name, "%.*s", (int)strlen(own) - is_in_place(own), own);
    const dxi_paddle_row *row = NULL;
    for (size_t i = 0; i < DX_COUNT(families) && !row; i++)
        row = bsearch(name, families[i]->rows, families[i]->count, sizeof(dxi_paddle_row), compare_name);
    return row;
}

static void run_row(dx_ctx *ctx, dx_site *site)
{
    dxi_lowering l = dxi_start_lowering(ctx, site);
    const dxi_paddle_row *row = dx_site_payload(site);
    const dx_value *first = dxi_lowering_ok(&l) ? row->lower(&l) : NULL;
    if (first)
        dxi_paddle_give(&l, 0, first);
    dxi_end_lowering(&l);
}

const dxi_paddle_row *dxi_register_paddle_operator(dx_ctx *ctx, const char *type)
{
    const dxi_paddle_row *row = find_row(type);
    if (row)
        dxi_register_lowering(ctx, type, run_row, row);
    return row;
}

size_t dxi_paddle_overwritten_operand(const char *type)
{
    if (strcmp(type, "pd_op.assign_out_") == 0)
        return 1;
    /* These write to their statistics or their random state, whose shapes stay. */
    if (strstr(type, "batch_norm") || strcmp(type, "pd_op.rnn_") == 0)
        return SIZE_MAX;
    return is_in_place(type) || strcmp(type, "pd_op.array_pop") == 0 ? 0 : SIZE_MAX;
}

const char *dxi_paddle_operator(size_t index)
{
    for (size_t i = 0; i < DX_COUNT(families); index -= families[i++]->count)
        if (index < families[i]->count)
            return families[i]->rows[index].name;
    for (size_t i = 0; dxi_paddle_structural_operator(i); i++) {
        const char *type = dxi_paddle_structural_operator(i);
        if (!find_row(type) && index-- == 0)
            return dxi_starts_with(type, dialect) ? type + strlen(dialect) : type;
    }
    return NULL;
}

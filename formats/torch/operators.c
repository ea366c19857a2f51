#include "formats/torch/operators.h"

#include "formats/torch/arguments.h"
#include "formats/torch/control.h"
#include "formats/torch/format.h"

#include <string.h>

#define ATEN "aten."
#define ADDRESS_OF_FAMILY(name) &dxi_torch_##name,

static const dxi_torch_family *const families[] = {DXI_TORCH_FAMILIES(ADDRESS_OF_FAMILY)};

const dxi_torch_operator_row *dxi_torch_row_at(int64_t index)
{
    for (size_t i = 0; i < DX_COUNT(families) && index >= 0; index -= (int64_t)families[i++]->count)
        if ((size_t)index < families[i]->count)
            return &families[i]->rows[index];
    return NULL;
}

bool dxi_torch_row_gives_views(const dxi_torch_operator_row *row)
{
    if (row->gives_views)
        return true;
    for (size_t i = 0; i < DX_COUNT(families); i++)
        for (size_t k = 0; families[i]->gives_views && k < families[i]->count; k++)
            if (row == &families[i]->rows[k])
                return true;
    return false;
}

const char *dxi_torch_operator(size_t index)
{
    size_t rows = 0;
    for (size_t i = 0; i < DX_COUNT(families); i++)
        rows += families[i]->count;
    return index < rows ? dxi_torch_row_at((int64_t)index)->names : dxi_torch_control_operator(index - rows);
}

/* Names. */

bool dxi_is_higher_order(const char *op)
{
    return dxi_starts_with(op, "higher_order.");
}

bool dxi_is_in_place_operator(const char *op)
{
    if (!dxi_starts_with(op, ATEN))
        return false;
    const char *name = op + strlen(ATEN);
    const size_t length = strcspn(name, ".");
    return dxi_starts_with(name, "__") ? name[2] == 'i' : length > 0 && name[length - 1] == '_';
}

static int64_t find_row(const char *name, size_t length)
{
    const dxi_torch_operator_row *row = NULL;
    for (int64_t index = 0; (row = dxi_torch_row_at(index)); index++)
        if (dxi_has_word(row->names, name, length))
            return index;
    return -1;
}

static int64_t find_twin(const char *name, size_t length, const char *suffix)
{
    const size_t stem = length - strlen(suffix);
    return length > strlen(suffix) && dxi_starts_with(name + stem, suffix) ? find_row(name, stem) : -1;
}

static int64_t find_operator(const char *op)
{
    const bool is_aten = dxi_starts_with(op, ATEN);
    const char *name = is_aten ? op + strlen(ATEN) : op, *overload = strrchr(name, '.');
    /* Other namespaces are spelled out, and must not be taken for an operator of ATen and its overload. */
    if (!overload || (!is_aten && find_row(name, strcspn(name, ".")) >= 0))
        return -1;
    const size_t length = (size_t)(overload - name);
    int64_t index = find_row(name, strlen(name));
    if (index < 0)
        index = find_row(name, length);
    if (index < 0 && is_aten)
        index = find_twin(name, length, "_");
    return index < 0 && is_aten ? find_twin(name, length, "_copy") : index;
}

/* The rule. */

/* An operator that writes its result to an argument gives it that argument's dtype. */
static const dx_value *as_written(dxi_lowering *l, const dx_value *result)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    if (dxi_has_arg(l, "out"))
        return dxi_lower_cast(l, result, dxi_dtype_of_value(dxi_arg(l, "out")));
    if (!node->is_in_place || dxi_torch_row_gives_views(node->row))
        return result;
    const dx_value *self = dxi_arg_self(l);
    const dx_shape actual = dxi_lower_shape(l, result), wanted = dxi_lower_shape(l, self);
    dxi_lower_require_shape(l, &actual, &wanted, "a result that is written in place");
    return dxi_is_same_shape(&actual, &wanted) ? dxi_lower_cast(l, result, dxi_dtype_of_value(self))
                                               : dxi_lower_same_type(l, self);
}

static void infer_operator(dx_ctx *ctx, dx_site *site)
{
    dxi_lowering l = dxi_start_lowering(ctx, site);
    const dxi_torch_operator_row *row = dx_site_payload(site);
    const dx_value *result = dx_site_ok(site) ? row->lower(&l) : NULL;
    if (result)
        dxi_give_output(&l, 0, as_written(&l, result));
    dxi_end_lowering(&l);
}

int64_t dxi_register_torch_operator(dx_ctx *ctx, const char *op)
{
    const int64_t index = find_operator(op);
    if (index >= 0)
        dxi_register_lowering(ctx, op, infer_operator, dxi_torch_row_at(index));
    return index;
}

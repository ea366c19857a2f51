#include "formats/torch/arguments.h"

#include "formats/lowering/layout.h"
#include "formats/torch/aliases.h"
#include "formats/torch/recorded.h"

#include <string.h>

bool dxi_has_word(const char *words, const char *word, size_t length)
{
    while (*words) {
        const size_t own = strcspn(words, " ");
        if (own == length && strncmp(words, word, length) == 0)
            return true;
        words += own + (words[own] == ' ');
    }
    return false;
}

/* Infinities and NaN are written as strings. */
static const dx_expr *literal_number(dx_ctx *ctx, const dxi_torch_item *item)
{
    if (item->dtype == DX_BOOL && json_is_boolean(item->literal))
        return dx_integer(ctx, json_is_true(item->literal));
    if (item->dtype == DX_INT64 && json_is_integer(item->literal))
        return dx_integer(ctx, json_integer_value(item->literal));
    const bool is_float = item->dtype == DX_FLOAT64 && json_is_number(item->literal);
    return is_float ? dx_exact_float(ctx, json_number_value(item->literal)) : NULL;
}

const dx_type *dxi_literal_type(dx_ctx *ctx, const dxi_torch_item *item)
{
    const dx_type *scalar = dx_tensor_type(ctx, item->dtype, &(dx_shape){0});
    const dx_expr *number = literal_number(ctx, item);
    return number ? dx_type_with_contents(ctx, scalar, &number, 1) : scalar;
}

const dxi_torch_argument *dxi_find_arg(const dxi_lowering *l, const char *names)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    for (size_t i = 0; i < node->argument_count; i++) {
        const dxi_torch_argument *argument = &node->arguments[i];
        if (dxi_has_word(names, argument->name, strlen(argument->name)) &&
            (argument->is_list || argument->list.items[0].value || argument->list.items[0].literal))
            return argument;
    }
    return NULL;
}

bool dxi_has_arg(const dxi_lowering *l, const char *names)
{
    return dxi_find_arg(l, names);
}

static const dxi_torch_item *first_item(const dxi_torch_argument *argument)
{
    static const dxi_torch_item none = {0};
    return argument && argument->list.count ? &argument->list.items[0] : &none;
}

static void reject_missing(dxi_lowering *l, const char *names)
{
    dx_reject(l->site, "the argument `%.*s` is missing", (int)strcspn(names, " "), names);
}

/* Tensors. */

static const dx_value *without_elements(dxi_lowering *l, const dx_value *value)
{
    return dx_type_dims(dx_value_type(value)).items ? dxi_lower_same_type(l, value) : value;
}

const dx_value *dxi_item_value(dxi_lowering *l, const dxi_torch_item *item)
{
    if (!item->value)
        return item->dtype ? dxi_lower_typed(l, dxi_literal_type(l->ctx, item)) : NULL;
    const dx_value *value = dx_node_input(dx_site_node(l->site), item->input);
    return dxi_is_overwritten(item->value, dxi_torch_node_of(l)->position) ? without_elements(l, value)
                                                                           : value;
}

const dx_value *dxi_arg(dxi_lowering *l, const char *names)
{
    return dxi_item_value(l, first_item(dxi_find_arg(l, names)));
}

const dx_value *dxi_arg_at(dxi_lowering *l, size_t position)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    return dxi_item_value(l, first_item(position < node->argument_count ? &node->arguments[position] : NULL));
}

const dx_value *dxi_arg_self(dxi_lowering *l)
{
    const dx_value *self = dxi_arg_at(l, 0);
    if (!self)
        reject_missing(l, "self");
    return self;
}

dxi_lower_values dxi_arg_list(dxi_lowering *l, const char *names)
{
    const dxi_torch_argument *argument = dxi_find_arg(l, names);
    dxi_lower_values list = {dxi_lower_value_list(l, argument ? argument->list.count : 0)};
    for (; argument && list.items && list.count < argument->list.count; list.count++)
        list.items[list.count] = dxi_item_value(l, &argument->list.items[list.count]);
    return list;
}

dx_shape dxi_arg_shape(dxi_lowering *l, const char *names)
{
    if (!dxi_has_arg(l, names))
        reject_missing(l, names);
    return dxi_lower_shape(l, dxi_arg(l, names));
}

/* Integers. */

static const dx_expr *item_size(dxi_lowering *l, const dxi_torch_item *item)
{
    const dx_dtype dtype =
        item->value ? dxi_dtype_of_value(dx_node_input(dx_site_node(l->site), item->input)) : item->dtype;
    if (dtype && dtype != DX_BOOL && !dxi_is_integer_dtype(dtype))
        dx_reject(l->site, "an argument must be an integer, not %s", dx_dtype_name(dtype));
    const dx_expr *size =
        item->value ? dxi_lower_elements(l, dxi_item_value(l, item)).dims[0] : literal_number(l->ctx, item);
    if (!size)
        dx_reject(l->site, "an argument must be an integer");
    return dxi_lowering_ok(l) ? size : NULL;
}

const dx_expr *dxi_arg_size(dxi_lowering *l, const char *names, const dx_expr *fallback)
{
    const dxi_torch_argument *argument = dxi_find_arg(l, names);
    return argument && argument->list.count ? item_size(l, first_item(argument)) : fallback;
}

const dx_expr *dxi_required_size(dxi_lowering *l, const char *names)
{
    const dx_expr *size = dxi_arg_size(l, names, NULL);
    if (!size)
        reject_missing(l, names);
    return size;
}

dx_exprs dxi_arg_long_list(dxi_lowering *l, const char *names)
{
    const dxi_torch_argument *argument = dxi_find_arg(l, names);
    const size_t count = argument ? argument->list.count : 0;
    const dx_expr **sizes = (const dx_expr **)dx_ctx_alloc(l->ctx, count, sizeof(dx_expr *));
    for (size_t i = 0; i < count && dxi_lowering_ok(l); i++)
        sizes[i] = item_size(l, &argument->list.items[i]);
    return dxi_lowering_ok(l) ? (dx_exprs){sizes, count} : (dx_exprs){0};
}

dx_shape dxi_arg_sizes(dxi_lowering *l, const char *names)
{
    const dxi_torch_argument *argument = dxi_find_arg(l, names);
    dx_shape sizes = {0};
    for (size_t i = 0; argument && i < argument->list.count && dxi_lowering_ok(l); i++)
        dx_shape_append(l->ctx, &sizes, item_size(l, &argument->list.items[i]));
    return dxi_lowering_ok(l) ? sizes : (dx_shape){0};
}

/* Constants. */

int64_t dxi_arg_int(dxi_lowering *l, const char *names, int64_t fallback)
{
    return dxi_lower_constant(l, dxi_arg_size(l, names, DXI_N(fallback)));
}

bool dxi_arg_bool(dxi_lowering *l, const char *names, bool fallback)
{
    return dxi_arg_int(l, names, fallback) != 0;
}

size_t dxi_arg_axis(dxi_lowering *l, const char *names, int64_t fallback, size_t rank)
{
    return dxi_lower_axis(l, dxi_arg_int(l, names, fallback), rank);
}

const char *dxi_arg_string(const dxi_lowering *l, const char *names, const char *fallback)
{
    const dxi_torch_item *item = first_item(dxi_find_arg(l, names));
    return json_is_string(item->literal) && !item->dtype ? json_string_value(item->literal) : fallback;
}

dx_dtype dxi_arg_dtype_named(const dxi_lowering *l, const char *names, dx_dtype fallback)
{
    const dxi_torch_argument *dtype = dxi_find_arg(l, names);
    return dtype ? dxi_torch_dtype(first_item(dtype)->literal) : fallback;
}

/* Results. */

static dxi_torch_value *output_at(const dxi_lowering *l, size_t output)
{
    const dxi_torch_items outputs = dxi_torch_node_of(l)->outputs;
    return output < outputs.count ? outputs.items[output].value : NULL;
}

/* Autocast has long lists of which float each operator gives, by device and by version. The program has the
 * outcome. */
void dxi_give_output(dxi_lowering *l, size_t output, const dx_value *value)
{
    dxi_torch_value *result = output_at(l, output);
    if (!result)
        return;
    const dx_dtype recorded = dxi_recorded_dtype(result);
    if (dxi_torch_node_of(l)->is_in_autocast && dxi_is_float_dtype(recorded) &&
        dxi_is_float_dtype(dxi_dtype_of_value(value)))
        value = dxi_lower_cast(l, value, recorded);
    dxi_lower_give(l, output, dxi_must_not_be_tracked(result) ? without_elements(l, value) : value);
}

void dxi_give_statistic(dxi_lowering *l, size_t output, const dx_shape *shape)
{
    if (output_at(l, output))
        dxi_lower_give(l, output, dxi_lower_tensor(l, dxi_recorded_dtype(output_at(l, output)), shape));
}

const dx_value *dxi_with_indices(dxi_lowering *l, const dx_value *values)
{
    if (output_at(l, 1))
        dxi_lower_give(l, 1, dxi_lower_like(l, values, DX_INT64));
    return values;
}

bool dxi_is_on_cpu(const dxi_lowering *l)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    const dxi_torch_value *self = first_item(node->argument_count ? node->arguments : NULL)->value;
    const json_t *device = json_object_get(self ? self->recorded : NULL, "device");
    const char *type = json_string_value(json_object_get(device, "type"));
    return type && strcmp(type, "cpu") == 0;
}

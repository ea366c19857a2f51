#include "formats/paddle/wiring.h"

#include <inttypes.h>
#include <string.h>

typedef struct dxi_paddle_definition {
    dxi_paddle_tensors tensors;
    const dxi_paddle_block *block;
} definition;

dxi_paddle_wiring dxi_start_paddle_wiring(dx_ctx *ctx, size_t file_size)
{
    /* Paddle leaves no gaps in the numbers, and writes far more than this for each. */
    enum { BYTES_OF_A_VALUE = 16, SPARE_NUMBERS = 1024 };
    const size_t largest = file_size / BYTES_OF_A_VALUE + SPARE_NUMBERS;
    definition **table = (definition **)dx_ctx_alloc(ctx, 2 * largest + 1, sizeof(definition *));
    return (dxi_paddle_wiring){ctx, table ? table + largest : NULL, (int64_t)largest};
}

void dxi_push_paddle_tensor(dx_ctx *ctx, dxi_paddle_tensors *list, dxi_paddle_tensor *tensor)
{
    const bool is_full = (list->count & (list->count - 1)) == 0; /* The room is a power of two. */
    if (is_full) {
        dxi_paddle_tensor **items = (dxi_paddle_tensor **)dx_ctx_alloc(ctx, list->count ? 2 * list->count : 1,
                                                                       sizeof(dxi_paddle_tensor *));
        if (!items)
            return;
        if (list->count)
            memcpy((void *)items, (const void *)list->items, list->count * sizeof(dxi_paddle_tensor *));
        list->items = items;
    }
    list->items[list->count++] = tensor;
}

dxi_paddle_tensor *dxi_new_paddle_tensor(dxi_paddle_wiring *wiring, const char *name, const dx_type *recorded)
{
    dxi_paddle_tensor *tensor = dx_ctx_alloc(wiring->ctx, 1, sizeof(dxi_paddle_tensor));
    if (tensor)
        *tensor = (dxi_paddle_tensor){
            name, recorded, tensor, .home = wiring->block, .latest = tensor, .owner = tensor};
    return tensor;
}

/* Returns 0, which stands for an absent value, on failure too. */
static int64_t number_of(const dxi_paddle_wiring *wiring, const json_t *value, const char *key)
{
    const json_t *field = json_object_get(value, key);
    const int64_t number = json_integer_value(field);
    if (!json_is_integer(field))
        DXI_PADDLE_DAMAGED(wiring->ctx, "a value has no number");
    else if (number > wiring->largest_number || number < -wiring->largest_number)
        DXI_PADDLE_DAMAGED(wiring->ctx, "it is too short to have a value %" PRId64, number);
    return dx_ctx_status(wiring->ctx) == DX_OK ? number : 0;
}

void dxi_number_paddle_tensors(dxi_paddle_wiring *wiring, const json_t *value, const char *key,
                               dxi_paddle_tensors tensors)
{
    const int64_t number = number_of(wiring, value, key);
    if (number && wiring->by_number[number])
        DXI_PADDLE_DAMAGED(wiring->ctx, "value %" PRId64 " is defined twice", number);
    definition *defined = number ? dx_ctx_alloc(wiring->ctx, 1, sizeof(definition)) : NULL;
    if (!defined)
        return;
    *defined = (definition){tensors, wiring->block};
    wiring->by_number[number] = defined;
}

static dxi_paddle_ports start_ports(dx_ctx *ctx, const json_t *list)
{
    return (dxi_paddle_ports){.starts = dx_ctx_alloc(ctx, json_array_size(list) + 1, sizeof(size_t))};
}

static void end_port(dxi_paddle_ports *ports)
{
    ports->starts[++ports->count] = ports->tensors.count;
}

static void add_tensors_of(dxi_paddle_wiring *wiring, const json_t *type, const char *name,
                           dxi_paddle_tensors *list)
{
    dx_ctx *ctx = wiring->ctx;
    const json_t *items = dxi_paddle_vector_items(type);
    if (!items)
        dxi_push_paddle_tensor(ctx, list,
                               dxi_new_paddle_tensor(wiring, name, dxi_read_paddle_type(ctx, type)));
    for (size_t i = 0; i < json_array_size(items) && dx_ctx_status(ctx) == DX_OK; i++) {
        const dx_type *recorded = dxi_read_paddle_type(ctx, json_array_get(items, i));
        dxi_push_paddle_tensor(
            ctx, list, dxi_new_paddle_tensor(wiring, dxi_ctx_format(ctx, "%s.%zu", name, i), recorded));
    }
}

dxi_paddle_ports dxi_define_paddle_values(dxi_paddle_wiring *wiring, const json_t *values, const char *key,
                                          const char *stem)
{
    dx_ctx *ctx = wiring->ctx;
    dxi_paddle_ports ports = start_ports(ctx, values);
    while (ports.count < json_array_size(values) && dx_ctx_status(ctx) == DX_OK) {
        const json_t *value = json_array_get(values, ports.count);
        const int64_t number = number_of(wiring, value, key);
        const char *name = dxi_ctx_format(ctx, "%s.%" PRId64, stem, number < 0 ? -number : number);
        add_tensors_of(wiring, json_object_get(value, "TT"), name, &ports.tensors);
        end_port(&ports);
    }
    for (size_t i = 0; i < ports.count; i++)
        dxi_number_paddle_tensors(wiring, json_array_get(values, i), key, dxi_paddle_port(&ports, i));
    return ports;
}

dxi_paddle_ports dxi_use_paddle_values(dxi_paddle_wiring *wiring, const json_t *operands, const char *user)
{
    dx_ctx *ctx = wiring->ctx;
    dxi_paddle_ports ports = start_ports(ctx, operands);
    while (ports.count < json_array_size(operands) && dx_ctx_status(ctx) == DX_OK) {
        const int64_t number = number_of(wiring, json_array_get(operands, ports.count), "%");
        const definition *used = number ? wiring->by_number[number] : NULL;
        if (number && (!used || !used->block->is_open))
            DXI_PADDLE_DAMAGED(ctx, "%s reads value %" PRId64 ", which is not defined there",
                               dxi_quoted_name(ctx, user), number);
        for (size_t i = 0; used && i < used->tensors.count; i++) {
            used->tensors.items[i]->is_needed = true;
            dxi_push_paddle_tensor(ctx, &ports.tensors, used->tensors.items[i]);
        }
        end_port(&ports);
    }
    return ports;
}

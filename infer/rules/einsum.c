/* Einsum. A label's sizes broadcast between operands, as in NumPy and onnxruntime. */
#include "infer/type/einsum.h"
#include "infer/rules/helpers/common.h"

#include <string.h>

/* What the operands so far say of each label and of the ellipsis. */
typedef struct bindings {
    const dx_expr *sizes[DXI_LABEL_COUNT];
    size_t uses[DXI_LABEL_COUNT];
    dx_shape ellipsis;
} bindings;

static void bind_label(dx_ctx *ctx, dx_site *site, bindings *bound, unsigned char label, const dx_expr *size)
{
    const dx_expr *before = bound->sizes[label];
    if (before && before != size) {
        dx_require(site, dx_broadcastable(ctx, before, size), "the operands differ in the size of `%c`",
                   label);
        size = dx_broadcast(ctx, before, size);
    }
    bound->sizes[label] = size;
}

static void bind_ellipsis(dx_ctx *ctx, dx_site *site, bindings *bound, const dx_shape *shape, size_t from,
                          size_t count)
{
    dx_shape axes = {0};
    dxi_append_axes(ctx, &axes, shape, from, from + count);
    if (axes.rank != 0 && bound->ellipsis.rank != 0 && axes.rank != bound->ellipsis.rank)
        dx_reject(site, "`...` stands for %zu axes in one operand and %zu in another", bound->ellipsis.rank,
                  axes.rank);
    bound->ellipsis = dx_require_broadcast(site, &bound->ellipsis, &axes);
}

static void bind_operand(dx_ctx *ctx, dx_site *site, bindings *bound, size_t input, const dxi_term *operand)
{
    const dx_shape shape = operand->has_ellipsis ? dxi_input_of_min_rank(site, input, operand->count)
                                                 : dx_input_of_rank(site, input, operand->count);
    if (!dx_site_ok(site))
        return;
    const size_t skipped = shape.rank - operand->count;
    bind_ellipsis(ctx, site, bound, &shape, operand->ellipsis_at, skipped);

    const dx_expr *diagonal[DXI_LABEL_COUNT] = {0};
    for (size_t i = 0; i < operand->count; i++) {
        const unsigned char label = operand->labels[i];
        const dx_expr *size = shape.dims[i < operand->ellipsis_at ? i : i + skipped];
        if (diagonal[label])
            dxi_require_equal(site, diagonal[label], size, "the axes `%c` of operand %zu differ", label,
                              input);
        else
            bind_label(ctx, site, bound, label, size);
        diagonal[label] = size;
        bound->uses[label]++;
    }
}

static dx_shape result_shape(dx_ctx *ctx, dx_site *site, const bindings *bound, const dxi_term *result)
{
    if (bound->ellipsis.rank > 0 && !result->has_ellipsis)
        dx_reject(site, "the result of `equation` lacks the operands' `...`");
    dx_shape shape = {0};
    for (size_t i = 0; i <= result->count && dx_site_ok(site); i++) {
        if (i == result->ellipsis_at)
            dxi_append_axes(ctx, &shape, &bound->ellipsis, 0, bound->ellipsis.rank);
        if (i == result->count)
            break;
        const unsigned char label = result->labels[i];
        if (!bound->uses[label])
            dx_reject(site, "the result of `equation` has `%c`, which no operand has", label);
        if (memchr(result->labels, label, i))
            dx_reject(site, "the result of `equation` repeats `%c`", label);
        dx_shape_append(ctx, &shape, bound->sizes[label]);
    }
    return shape;
}

static void infer_einsum(dx_ctx *ctx, dx_site *site)
{
    const char *equation = dx_attr_string(site, dx_attr_required(site, "equation"), ""), *text = equation;
    if (!dx_site_ok(site))
        return;
    size_t terms = 1;
    for (const char *at = text; *at; at++)
        terms += *at == ',';
    if (terms != dx_input_count(site))
        dx_reject(site, "`equation` has %zu operands, but the node has %zu", terms, dx_input_count(site));

    bindings bound = {0};
    for (size_t input = 0; input < terms && dx_site_ok(site); input++) {
        const dxi_term operand = dxi_read_term(&text);
        const bool last = input + 1 == terms;
        if (last ? *text != '\0' && strncmp(text, "->", 2) != 0 : *text != ',')
            dx_reject(site, "operand %zu of `equation` is malformed", input);
        else if (!last)
            text++;
        bind_operand(ctx, site, &bound, input, &operand);
    }
    if (!dx_site_ok(site))
        return;
    dxi_term result = dxi_implicit_result(equation);
    if (*text != '\0') {
        text += strlen("->");
        result = dxi_read_term(&text);
    }
    if (*text != '\0')
        dx_reject(site, "the result of `equation` is malformed");
    const dx_shape shape = result_shape(ctx, site, &bound, &result);
    dx_set_output(site, 0, &shape);
}

static const dxi_op_def rows[] = {
    {"Einsum", 12, "T:number... -> T", infer_einsum, .attributes = "equation"},
};
DXI_DEFINE_FAMILY(einsum, rows);

#include "passes/batch/samples.h"

#include "infer/graph/operands.h"
#include "passes/batch/parallel.h"

#include <string.h>

/* A mask takes a few dozen nodes to make. The search recurses, so it must end long before the stack does. */
enum { DEEPEST = 128 };

typedef struct difference {
    bool is_known;
    int64_t step;
} difference;

static const difference unknown = {false}, none = {true};

/* Elements. */

/* They are tracked as formulas, or else read as bytes. */
typedef struct elements {
    dx_exprs formulas;
    const unsigned char *bytes;
    size_t width;
    dx_dtype dtype;
    int64_t count;
} elements;

static bool find_elements(dxi_samples *s, const dx_value *value, elements *found)
{
    const dx_type *type = value->type;
    const bool is_stored = value->is_constant || dxi_is_builtin(value->producer, "Constant");
    *found = (elements){type->contents, NULL, dx_dtype_bits(type->dtype) / 8, type->dtype};
    if (!dxi_constant_count(type->dims, &found->count))
        return false;
    if (found->formulas.items || !is_stored)
        return found->formulas.items != NULL;
    if (s->graph->read_elements && found->width > 0)
        found->bytes = s->graph->read_elements(s->graph->reader_payload, value);
    if (!found->bytes)
        s->unread = value;
    return found->bytes != NULL;
}

static bool integer_at(const elements *all, int64_t index, int64_t *value)
{
    if (all->dtype != DX_INT32 && all->dtype != DX_INT64)
        return false;
    if (!all->bytes)
        return dx_expr_int64(all->formulas.items[index], value);
    uint64_t bits = 0;
    for (size_t byte = 0; byte < all->width; byte++)
        bits |= (uint64_t)all->bytes[(size_t)index * all->width + byte] << 8 * byte;
    *value = all->dtype == DX_INT32 ? (int32_t)(uint32_t)bits : (int64_t)bits;
    return true;
}

static difference between(const elements *all, int64_t first, int64_t second)
{
    if (all->bytes ? memcmp(all->bytes + (size_t)first * all->width, all->bytes + (size_t)second * all->width,
                            all->width) == 0
                   : all->formulas.items[first] == all->formulas.items[second])
        return none;
    int64_t a = 0, b = 0, step = 0;
    const bool is_known =
        integer_at(all, first, &a) && integer_at(all, second, &b) && !__builtin_sub_overflow(b, a, &step);
    return (difference){is_known, step};
}

/* Stores how many elements lie between one sample and the next. */
static bool find_stride(dx_exprs dims, dxi_place place, int64_t *stride)
{
    int64_t inner = 0;
    return dx_expr_int64(place.inner, &inner) &&
           dxi_constant_count((dx_exprs){dims.items + place.axis + 1, dims.count - place.axis - 1}, stride) &&
           !__builtin_mul_overflow(*stride, inner, stride);
}

static difference compare_samples(const dxi_samples *s, const elements *all, dx_exprs dims, dxi_place place,
                                  int64_t column)
{
    const int64_t batch = s->batch->integer.small;
    const int64_t spacing = column == DXI_ALL_COLUMNS ? 1 : dims.items[dims.count - 1]->integer.small;
    int64_t stride = 0;
    if (all->count == 0 || !find_stride(dims, place, &stride))
        return all->count == 0 ? none : unknown;
    difference common = unknown;
    for (int64_t i = column == DXI_ALL_COLUMNS ? 0 : column; i < all->count; i += spacing) {
        if (i / stride % batch == 0)
            continue;
        const difference here = between(all, i - stride, i);
        if (!here.is_known || (common.is_known && here.step != common.step))
            return unknown;
        common = here;
    }
    return common;
}

/* Nodes. */

static difference difference_of(dxi_samples *s, const dx_value *value, dxi_place place, size_t depth);

static bool keeps_integers(const dx_node *node)
{
    return dxi_is_one_of(node, " Expand Identity Slice Tile Transpose ") ||
           (dxi_is_builtin(node, "Cast") && node->outputs[0].type->dtype == DX_INT64);
}

/* Returns what a step in one input adds to the output. */
static difference through(const dx_node *node, size_t input, difference given)
{
    if (!given.is_known || given.step == 0 || keeps_integers(node) || dxi_is_builtin(node, "Add"))
        return given;
    const dxi_extremes other = dxi_is_builtin(node, "Mul")
                                   ? dxi_type_extremes(node->graph->ctx, node->inputs[!input]->type)
                                   : (dxi_extremes){0};
    int64_t factor = 0;
    given.is_known = other.min == other.max && dx_expr_int64(other.min, &factor) &&
                     !__builtin_mul_overflow(given.step, factor, &given.step);
    return given;
}

/* A copy, since the list is too large to keep at each level of the search. */
static __attribute__((noinline)) bool find_axis(const dx_value *value, size_t axis, dxi_parallel_axis *found)
{
    const dx_node *node = value->producer;
    dxi_parallel_axes axes;
    dxi_find_parallel_axes(node, &axes);
    for (size_t i = 0; i < axes.count; i++) {
        *found = axes.items[i];
        if (dxi_links_axis(value, dxi_output_link(node, found, (size_t)(value - node->outputs)), axis))
            return true;
    }
    return false;
}

static difference made_by_node(dxi_samples *s, const dx_value *value, dxi_place place, size_t depth)
{
    dx_ctx *ctx = s->graph->ctx;
    const dx_node *node = value->producer;
    dxi_parallel_axis axis;
    if (!find_axis(value, place.axis, &axis))
        return unknown;
    if (dxi_is_builtin(node, "Tile") &&
        dxi_whole_quotient(ctx, place.inner, dxi_linked_size(ctx, node->inputs[0], axis.inputs[0])))
        return none;
    difference sum = dxi_can_hold_batch(node, &axis, s->batch, place.inner) ? none : unknown;
    for (size_t i = 0; i < node->input_count && sum.is_known; i++) {
        const dxi_link link = dxi_input_link(node, &axis, i);
        const dx_value *input = node->inputs[i];
        if (!link.from_end || dx_integer(ctx, 1) == dxi_linked_size(ctx, input, link))
            continue;
        const difference part =
            through(node, i, difference_of(s, input, dxi_linked_place(input, link, place.inner), depth + 1));
        sum.is_known = part.is_known && !__builtin_add_overflow(sum.step, part.step, &sum.step);
    }
    return sum;
}

static difference work_out(dxi_samples *s, const dx_value *value, dxi_place place, size_t depth)
{
    const dx_type *type = value->type;
    const dx_node *node = value->producer;
    elements all;
    int64_t step = 0;
    if (dxi_is_builtin(node, "ConstantOfShape"))
        return none;
    if (find_elements(s, value, &all))
        return compare_samples(s, &all, type->dims, place, DXI_ALL_COLUMNS);
    if (type->extremes.step && find_stride(type->dims, place, &step))
        return __builtin_mul_overflow(step, type->extremes.step, &step) ? unknown : (difference){true, step};
    if (!node || depth == DEEPEST)
        return unknown;
    if (!dxi_is_view(node))
        return made_by_node(s, value, place, depth);
    const dx_value *viewed = node->inputs[0];
    const dxi_place before =
        dxi_place_in_view(s->graph->ctx, type->dims, place, viewed->type->dims, s->batch);
    return before.inner ? difference_of(s, viewed, before, depth + 1) : unknown;
}

/* Of one value, at each place that was asked about. */
typedef struct answer {
    struct answer *next;
    dxi_place place;
    difference difference;
} answer;

static difference difference_of(dxi_samples *s, const dx_value *value, dxi_place place, size_t depth)
{
    for (const answer *old = dxi_map_get(&s->answers, value); old; old = old->next)
        if (dxi_is_same_place(old->place, place))
            return old->difference;
    const difference found = dxi_ok(s->graph->ctx) ? work_out(s, value, place, depth) : unknown;
    const answer *kept =
        dxi_copy(s->answers.arena, &(answer){dxi_map_get(&s->answers, value), place, found}, 1, sizeof *kept);
    if (kept)
        dxi_map_put(&s->answers, value, kept);
    return found;
}

bool dxi_find_step(dxi_samples *samples, const dx_value *value, dxi_place place, int64_t column,
                   int64_t *step)
{
    elements all;
    const difference found = column != DXI_ALL_COLUMNS && find_elements(samples, value, &all)
                                 ? compare_samples(samples, &all, value->type->dims, place, column)
                                 : difference_of(samples, value, place, 0);
    *step = found.step;
    return found.is_known;
}

bool dxi_is_uniform(dxi_samples *samples, const dx_value *value, dxi_place place)
{
    int64_t step = 0;
    return dxi_find_step(samples, value, place, DXI_ALL_COLUMNS, &step) && step == 0;
}

bool dxi_has_no_negatives(dxi_samples *samples, const dx_value *value)
{
    dx_ctx *ctx = samples->graph->ctx;
    const dx_expr *least = dxi_type_extremes(ctx, value->type).min;
    if (least)
        return dx_facts_decide(samples->graph->facts, dx_ge(ctx, least, dx_integer(ctx, 0))) == DX_YES;
    elements all;
    bool has_none = find_elements(samples, value, &all);
    for (int64_t i = 0, element = 0; has_none && i < all.count; i++)
        has_none = integer_at(&all, i, &element) && element >= 0;
    return has_none;
}

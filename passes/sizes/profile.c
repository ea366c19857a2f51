/* An optimisation profile for TensorRT: three valid points, each at least the one before in every size. */
#include "dimexpr/exponential_search.h"
#include "passes/advice/command.h"
#include "passes/sizes/solver.h"
#include "simplify/queries.h"

#include <math.h>
#include <string.h>

enum { FRACTIONS = 1 << 12 };

typedef struct box {
    dxi_solver *solver;
    const int64_t *least;
    int64_t *most; /* Each size's, with the others at their least. */
    const int64_t *best;
} box;

static const dx_expr *each_size_is(dxi_solver *s, dx_kind kind, const int64_t *point)
{
    const dx_expr *all = dx_boolean(s->ctx, true);
    for (size_t i = 0; i < s->size_count; i++)
        all = dx_and(
            s->ctx, all,
            (kind == DX_GE ? dx_ge : dx_le)(s->ctx, s->symbols.items[i], dx_integer(s->ctx, point[i])));
    return all;
}

/* Returns the sizes at that fraction of the way from the least to the most, on a logarithmic scale. */
static int64_t *scaled_up(const box *b, int64_t fraction)
{
    dxi_solver *s = b->solver;
    int64_t *point = dxi_copy(&s->scratch, b->least, s->symbols.count, sizeof(int64_t));
    for (size_t i = 0; point && i < s->size_count; i++) {
        const double least = fmax((double)b->least[i], 1);
        const double size = least * pow((double)b->most[i] / least, (double)fraction / FRACTIONS);
        point[i] = fraction == FRACTIONS || size >= (double)b->most[i] ? b->most[i] : (int64_t)size;
    }
    return point;
}

static int64_t *halfway(dxi_solver *s, const int64_t *least, const int64_t *most)
{
    int64_t *point = dxi_copy(&s->scratch, least, s->symbols.count, sizeof(int64_t));
    for (size_t i = 0; point && i < s->size_count; i++)
        point[i] += (most[i] - least[i]) / 2;
    return point;
}

static bool find_ends(box *b)
{
    dxi_solver *s = b->solver;
    dxi_buffer endless = {.arena = &s->scratch};
    const char *name = NULL;
    for (size_t i = 0; i < s->size_count && dxi_ok(s->ctx); i++) {
        const dxi_largest largest = dxi_raise_size(s, i, b->least);
        b->most[i] = largest.point[i];
        if (!largest.is_endless)
            continue;
        dxi_append(&endless, name ? ", " : "");
        dxi_append(&endless, name = dx_print(s->ctx, s->symbols.items[i]));
    }
    if (name)
        dxi_give_up(s,
                    "a profile needs a largest value of each size, and nothing limits %s; give a range, as "
                    "in --assume '1 <= %s <= 64', or --memory",
                    dxi_buffer_text(&endless), name);
    return !name && dxi_ok(s->ctx);
}

static bool reaches(void *state, int64_t fraction)
{
    box *b = state;
    const int64_t *floors = scaled_up(b, fraction);
    const int64_t *point =
        floors ? dxi_point_where(b->solver, each_size_is(b->solver, DX_GE, floors), floors) : NULL;
    const bool fits = point && dxi_fits(b->solver, point);
    b->best = fits ? point : b->best;
    return fits;
}

/* Sizes that limit each other, as in `past + seq <= 1024`, get the same share of their ranges. Each in turn
 * then takes what is left. */
static const int64_t *find_maximum(box *b)
{
    dxi_solver *s = b->solver;
    if (reaches(b, FRACTIONS))
        return b->best;
    dxi_last_passing(reaches, b, 0, FRACTIONS);
    for (size_t i = 0; i < s->size_count && dx_facts_push(s->facts) == DX_OK; i++) {
        dx_facts_assume(s->facts, each_size_is(s, DX_GE, b->best));
        b->best = dxi_raise_size(s, i, b->best).point;
        dx_facts_pop(s->facts);
    }
    dxi_add_note(s, "the sizes cannot all be at their largest together, so each has a like share of its "
                    "range; --assume or --bind shifts that");
    return b->best;
}

/* The text. */

static bool has_symbolic_size(const dx_value *input)
{
    for (size_t axis = 0; axis < input->type->dims.count; axis++)
        if (input->type->dims.items[axis]->flags & DXI_SYMBOLIC)
            return !input->has_default;
    return false;
}

static void append_shape(dxi_solver *s, dxi_buffer *option, const dx_value *input, size_t index)
{
    const int64_t *const *points = s->result->points.items;
    const char *quote = strchr(input->name, ':') ? "'" : "";
    dxi_append_format(option, "%s%s%s", quote, input->name, quote);
    for (size_t axis = 0; axis < input->type->dims.count; axis++) {
        int64_t size = 0, before = 0;
        const dx_expr *dim = input->type->dims.items[axis];
        if (!dx_expr_int64(dxi_at_point(s, dim, points[index]), &size) ||
            (index > 0 && dx_expr_int64(dxi_at_point(s, dim, points[index - 1]), &before) && before > size))
            dxi_give_up(s, "axis %zu of %s does not grow with the sizes, as a profile needs; --bind them",
                        axis, input->name);
        dxi_append_format(option, "%c%lld", axis ? 'x' : ':', (long long)size);
    }
    if (strchr(input->name, ','))
        dxi_give_up(s, "trtexec cannot take the input name %s, which has a comma", input->name);
}

static const char *trtexec_options(dxi_solver *s)
{
    static const char *const names[] = {"--minShapes=", "--optShapes=", "--maxShapes="};
    const dxi_value_list *inputs = &s->report->general->top.inputs;
    dxi_buffer line = {.arena = &s->ctx->arena};
    for (size_t index = 0; index < DX_COUNT(names) && !s->result->problem; index++) {
        dxi_buffer option = {.arena = &s->scratch};
        for (size_t i = 0; i < inputs->count; i++) {
            if (!has_symbolic_size(inputs->items[i]))
                continue;
            dxi_append(&option, option.length ? "," : names[index]);
            append_shape(s, &option, inputs->items[i], index);
        }
        if (option.length)
            dxi_append_word(&line, dxi_buffer_text(&option));
    }
    dxi_append(&line, "\n");
    return dxi_buffer_text(&line) + (line.length > 1);
}

/* TensorRT takes every size within a profile, and knows nothing of these. */
static void note_requirements_within(dxi_solver *s, const int64_t *least, const int64_t *most)
{
    const dx_graph *graph = dx_report_graph(s->report);
    dx_facts *within = dx_facts_new(s->ctx);
    dx_facts_assume(within, dx_and(s->ctx, each_size_is(s, DX_GE, least), each_size_is(s, DX_LE, most)));
    const dx_expr *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < graph->requirements.count; i++)
        if (!dxi_facts_imply(within, graph->requirements.items[i].condition) && count++ == 0)
            first = graph->requirements.items[i].condition;
    const char *text = first ? dx_print(s->ctx, first) : NULL;
    if (text)
        dxi_add_note(s, "not every size within the profile works: the model still requires %s%s", text,
                     count > 1 ? dxi_format(&s->scratch, " and %zu more", count - 1) : "");
    dx_facts_free(within);
}

/* Memory may fall as a size grows, as with a remainder. */
static void note_memory_within(dxi_solver *s, const int64_t *most)
{
    if (!s->memory)
        return;
    const dx_expr *exceeds =
        dx_make(s->ctx, DX_GT, (const dx_expr *[]){s->memory, dx_integer(s->ctx, s->memory_limit)}, 2);
    const dx_expr *parts[] = {each_size_is(s, DX_LE, most), exceeds};
    if (dxi_find_point(s->facts, dx_make(s->ctx, DX_AND, parts, DX_COUNT(parts)), NULL) == DX_YES)
        dxi_add_note(s, "not every size within the profile fits in the memory");
}

void dxi_find_profile(dxi_solver *s, const int64_t *smallest)
{
    box b = {s, smallest, DXI_NEW(&s->scratch, int64_t, s->size_count + 1), smallest};
    dx_facts_assume(s->facts, each_size_is(s, DX_GE, smallest));
    if (!dxi_ok(s->ctx) || !find_ends(&b))
        return;
    const int64_t *maximum = find_maximum(&b), *middle = halfway(s, smallest, maximum);
    const int64_t *optimum = dxi_point_where(s, each_size_is(s, DX_LE, maximum), middle);
    if (!dxi_add_point(s, smallest) ||
        !dxi_add_point(s, optimum && dxi_fits(s, optimum) ? optimum : maximum) ||
        !dxi_add_point(s, maximum)) {
        s->result->points.count = 0;
        return;
    }
    if (s->size_count == 0)
        dxi_add_note(s, "the model has no dynamic size, so trtexec needs no shapes");
    note_requirements_within(s, smallest, maximum);
    note_memory_within(s, maximum);
    s->result->text = dxi_ok(s->ctx) ? trtexec_options(s) : NULL;
}

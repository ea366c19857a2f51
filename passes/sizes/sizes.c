/* Running a search for sizes, and reading its answer. */
#include "dimexpr/options.h"
#include "dimexpr/suggest.h"
#include "passes/advice/command.h"
#include "passes/report/page.h"
#include "passes/sizes/solver.h"

#include <string.h>

enum { MOST_SAMPLES = 10000, MOST_CAVEAT_NOTES = 4 };

static void check_options(dx_ctx *ctx, const dx_sizes_options *options)
{
    if ((unsigned)options->goal > DX_SIZES_PROFILE)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no goal number %d", (int)options->goal);
    if (options->goal == DX_SIZES_LARGEST && !options->name)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the largest size needs a name");
    if (options->goal == DX_SIZES_SAMPLE && (options->count < 1 || options->count > MOST_SAMPLES))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the number of samples must be from 1 to %d", MOST_SAMPLES);
    if (options->memory < 0)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the memory cannot be negative");
}

static size_t index_of(dxi_solver *s, const char *name)
{
    const char **names = DXI_NEW(&s->scratch, const char *, s->symbols.count + 1);
    for (size_t i = 0; names && i < s->symbols.count; i++) {
        names[i] = s->symbols.items[i]->name;
        if (strcmp(names[i], name) != 0)
            continue;
        if (dxi_map_get(&s->report->bound_value_of, s->symbols.items[i]))
            dx_ctx_fail(s->ctx, DX_ERR_ARGUMENT, "%s is bound, so it cannot be made the largest",
                        dx_print(s->ctx, s->symbols.items[i]));
        return i;
    }
    if (names)
        dxi_fail_unknown_name(s->ctx, "input size", name, names, s->symbols.count);
    return 0;
}

static void add_smallest(dxi_solver *s, const int64_t *smallest)
{
    if (!dxi_add_point(s, smallest) && dxi_ok(s->ctx))
        dxi_find_samples(s, 1, smallest);
    if (s->result->points.count && (s->has_gap || s->rejections))
        dxi_add_note(s, "these sizes work, but it is not proved that no smaller ones do");
}

static void search(dxi_solver *s, const dx_sizes_options *options)
{
    const size_t index = options->goal == DX_SIZES_LARGEST ? index_of(s, options->name) : 0;
    if (options->memory && dxi_ok(s->ctx))
        dxi_limit_memory(s, options->memory);
    const int64_t *smallest = dxi_ok(s->ctx) && !s->result->problem ? dxi_smallest_point(s) : NULL;
    if (!smallest)
        return;
    switch (options->goal) {
    case DX_SIZES_LARGEST:
        dxi_find_largest(s, index, smallest);
        break;
    case DX_SIZES_SAMPLE:
        dxi_find_samples(s, options->count, smallest);
        break;
    case DX_SIZES_PROFILE:
        dxi_find_profile(s, smallest);
        break;
    default:
        add_smallest(s, smallest);
    }
    if (s->first_rejection)
        (s->result->points.count ? dxi_add_note : dxi_give_up)(s, "%s", s->first_rejection);
}

/* What the points do not promise. */

static const int64_t *point_that_breaks(dxi_solver *s, const dx_expr *condition)
{
    for (size_t i = 0; i < s->result->points.count; i++)
        if (dx_expr_kind(dxi_at_point(s, condition, s->result->points.items[i])) == DX_FALSE)
            return s->result->points.items[i];
    return NULL;
}

static void note_caveats(dxi_solver *s)
{
    const dx_graph *graph = dx_report_graph(s->report);
    const bool open = dxi_has_open_caveat(s);
    size_t broken = 0;
    for (size_t i = 0; i < graph->caveats.count && dxi_ok(s->ctx); i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        const dx_expr *condition = dxi_caveat_on_sizes(s, caveat);
        const int64_t *point =
            condition && broken < MOST_CAVEAT_NOTES ? point_that_breaks(s, condition) : NULL;
        const char *text = point ? dx_print(s->ctx, caveat->condition) : NULL;
        broken += text != NULL;
        if (text)
            dxi_add_note(s, "%s breaks %s, which %s", dxi_point_text(s, point), text,
                         caveat->kind == DX_CAVEAT_RUNTIME ? "onnxruntime requires"
                                                           : "the shapes take on trust");
    }
    if (open || s->report->diagnostics.count)
        dxi_add_note(s, "these sizes meet the requirements, but see `dimexpr check` for %s",
                     open ? "what the data must meet and what went unchecked" : "the model's warnings");
}

static const char *binding_lines(dxi_solver *s)
{
    dxi_buffer text = {.arena = &s->ctx->arena};
    for (size_t i = 0; i < s->result->points.count && s->symbols.count; i++) {
        for (size_t k = 0; k < s->symbols.count; k++) {
            dxi_append_pair_name(&text, s->symbols.items[k]->name);
            dxi_append_format(&text, "=%lld%c", (long long)s->result->points.items[i][k],
                              k + 1 < s->symbols.count ? ',' : '\n');
        }
    }
    return dxi_buffer_text(&text);
}

dx_sizes *dx_find_sizes(dx_report *report, const dx_sizes_options *options)
{
    dx_sizes_options known;
    if (!dxi_report_can_run(report) || !dxi_read_options(report->ctx, options, &known, sizeof known))
        return NULL;
    check_options(report->ctx, &known);
    dx_sizes *sizes = dxi_ok(report->ctx) ? DXI_NEW_ZEROED(&report->ctx->arena, dx_sizes, 1) : NULL;
    if (!sizes)
        return NULL;
    dxi_solver s;
    dxi_start_solver(&s, report, sizes);
    if (dxi_ok(s.ctx))
        search(&s, &known);
    if (s.symbols.count == 0 && known.goal != DX_SIZES_PROFILE && !sizes->problem)
        dxi_add_note(&s, "the model has no dynamic size");
    if (sizes->points.count)
        note_caveats(&s);
    if (sizes->problem || !sizes->text)
        sizes->text = binding_lines(&s);
    dxi_end_solver(&s);
    return dxi_ok(report->ctx) ? sizes : NULL;
}

/* Reading. */

dx_exprs dx_sizes_symbols(const dx_sizes *sizes)
{
    return sizes ? sizes->symbols : (dx_exprs){0};
}

size_t dx_sizes_count(const dx_sizes *sizes)
{
    return sizes ? sizes->points.count : 0;
}

dx_ints dx_sizes_point(const dx_sizes *sizes, size_t index)
{
    return index < dx_sizes_count(sizes) ? (dx_ints){sizes->points.items[index], sizes->symbols.count}
                                         : (dx_ints){0};
}

const char *dx_sizes_problem(const dx_sizes *sizes)
{
    return sizes ? sizes->problem : NULL;
}

size_t dx_sizes_note_count(const dx_sizes *sizes)
{
    return sizes ? sizes->notes.count : 0;
}

const char *dx_sizes_note(const dx_sizes *sizes, size_t index)
{
    return index < dx_sizes_note_count(sizes) ? sizes->notes.items[index] : NULL;
}

const char *dx_sizes_text(const dx_sizes *sizes)
{
    return sizes ? sizes->text : NULL;
}

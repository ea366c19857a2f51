/* The plot of a cost: memory over one run, and below it the peak against each size. */
#include "infer/graph/premises.h"
#include "passes/cost/cost_internal.h"
#include "passes/cost/svg.h"
#include "passes/cost/text.h"
#include "passes/cost/units.h"

#include <math.h>

enum {
    WIDTH = 900,
    MARGIN = 24,
    AXIS_ROOM = 60,
    HEADER = 128,
    RUN_HEIGHT = 220,
    CURVE_HEIGHT = 150,
    ROW_GAP = 84,
    FOOTER = 72
};
enum { MOST_COLUMNS = 400, CURVES_IN_A_ROW = 3, MOST_CURVES = 6, CURVE_POINTS = 33, LINE_LENGTH = 120 };

/* Memory over the run. */

static const double *bytes_by_step(dxi_page *page, const dx_cost *cost)
{
    const dxi_schedule *schedule = &cost->plan.schedule;
    double *bytes = DXI_NEW_ZEROED(&page->scratch, double, schedule->steps.count + 1);
    for (size_t i = 0; bytes && i < schedule->holds.count; i++) {
        const dxi_hold *hold = &schedule->holds.items[i];
        const double size = dxi_value_at(cost->plan.sizes[hold->buffer], cost->example.monomials);
        bytes[hold->first] += size;
        bytes[hold->last + 1] -= size;
    }
    for (size_t step = 1; bytes && step < schedule->steps.count; step++)
        bytes[step] += bytes[step - 1];
    return bytes;
}

/* Where several steps share a column, it shows the largest. Returns how many points it stored. */
static size_t outline(const double *bytes, size_t steps, dxi_xy *points)
{
    const size_t columns = steps < MOST_COLUMNS ? steps : MOST_COLUMNS;
    for (size_t column = 0; column < columns; column++) {
        const size_t first = column * steps / columns, end = (column + 1) * steps / columns;
        double largest = 0;
        for (size_t step = first; step < end; step++)
            largest = fmax(largest, bytes[step]);
        points[2 * column] = (dxi_xy){(double)first, largest};
        points[2 * column + 1] = (dxi_xy){(double)end, largest};
    }
    return 2 * columns;
}

static void mark_peak(dxi_page *page, const dx_cost *cost, const dxi_chart *chart)
{
    const dx_peak *peak = &cost->peaks.terms.items[0];
    const dxi_xy point = {(double)cost->peaks.first_step + 0.5, dxi_at_example(cost, peak->bytes)};
    const dxi_xy at = dxi_chart_position(chart, point);
    const bool is_right = at.x > chart->corner.x + chart->size.x / 2;
    const double room = is_right ? at.x - chart->corner.x : chart->corner.x + chart->size.x - at.x;
    dxi_draw_mark(page, chart, point);
    dxi_draw_text(page, (dxi_xy){at.x + (is_right ? -8 : 8), at.y - 8}, is_right ? "end" : "",
                  (size_t)(room / 7),
                  DXI_FORMAT_CELL(page, "peak: %s %s", dxi_bytes_text(&page->scratch, point.y),
                                  dxi_moment_cell(page, peak)));
}

static void draw_run(dxi_page *page, const dx_cost *cost)
{
    const size_t steps = cost->plan.schedule.steps.count;
    const double *bytes = bytes_by_step(page, cost), peak = dxi_at_example(cost, cost->totals[DX_PEAK_BYTES]);
    dxi_chart chart = {{MARGIN + AXIS_ROOM, HEADER},
                       {WIDTH - 2 * MARGIN - AXIS_ROOM, RUN_HEIGHT},
                       0,
                       (double)steps,
                       1.1 * peak};
    dxi_xy points[2 * MOST_COLUMNS];
    const size_t count = bytes ? outline(bytes, steps, points) : 0;
    dxi_draw_axes(page, &chart, "Tensors held during one run, without weights",
                  "nodes, in the order in which they run");
    dxi_draw_curve(page, &chart, points, count, true);
    dxi_draw_curve(page, &chart, points, count, false);
    if (cost->peaks.terms.count > 0)
        mark_peak(page, cost, &chart);
}

/* The peak against one size. */

typedef struct curve {
    size_t symbol; /* Its index in the example. */
    dxi_xy points[CURVE_POINTS];
    size_t count;
} curve;

static void hold_other_sizes(const dx_cost *cost, const dx_expr *varied)
{
    for (size_t i = 0; i < cost->example.symbols.count; i++) {
        const dx_expr *symbol = cost->example.symbols.items[i];
        if (symbol != varied)
            dx_facts_assume(cost->narrowed.facts,
                            dx_eq(cost->ctx, symbol, dxi_map_get(&cost->example.point, symbol)));
    }
}

/* Takes valid sizes, evenly spread from the least to four times the example's, and at least to 32. */
static curve trace(const dx_cost *cost, size_t index)
{
    dx_facts *facts = cost->narrowed.facts;
    const dx_expr *symbol = cost->example.symbols.items[index];
    const dx_expr *peak =
        dxi_replace_symbols(cost->ctx, cost->totals[DX_PEAK_BYTES], &cost->example.point, symbol);
    const int64_t example = cost->example.sizes[index];
    curve c = {index};
    if (!peak || example > INT32_MAX || dx_facts_push(facts) != DX_OK)
        return c;
    hold_other_sizes(cost, symbol);
    const int64_t most = dx_facts_bounds(facts, symbol).max, wanted = example < 8 ? 32 : 4 * example;
    const int64_t last = most < wanted ? most : wanted;
    for (int64_t i = 0, next = last > 1; i < CURVE_POINTS && next <= last; i++) {
        const int64_t even = last * i / (CURVE_POINTS - 1);
        const dxi_found_size found = dxi_first_size(facts, symbol, even > next ? even : next, last);
        if (found.answer != DX_YES)
            break;
        const dx_expr *size = dx_integer(cost->ctx, found.value);
        c.points[c.count++] =
            (dxi_xy){(double)found.value, dxi_double_of(dx_substitute(cost->ctx, peak, &symbol, &size, 1))};
        dxi_forgive(cost->ctx, DX_ERR_DOMAIN);
        next = found.value + 1;
    }
    dx_facts_pop(facts);
    return c;
}

static void draw_curve(dxi_page *page, const dx_cost *cost, const curve *c, dxi_xy corner, double width)
{
    const dx_expr *symbol = cost->example.symbols.items[c->symbol];
    const dxi_xy example = {(double)cost->example.sizes[c->symbol],
                            dxi_at_example(cost, cost->totals[DX_PEAK_BYTES])};
    dxi_chart chart = {
        corner, {width, CURVE_HEIGHT}, 0, fmax(c->points[c->count - 1].x, example.x), example.y};
    for (size_t i = 0; i < c->count; i++)
        chart.top = fmax(chart.top, c->points[i].y);
    const char *name = dxi_formula_cell(page, symbol), *others = dxi_example_cell(page, cost, symbol);
    dxi_draw_axes(page, &chart, DXI_FORMAT_CELL(page, "Peak against %s", name),
                  DXI_FORMAT_CELL(page, "%s%s%s", name, *others ? ", at " : "", others));
    dxi_draw_curve(page, &chart, c->points, c->count, false);
    if (example.x >= 0)
        dxi_draw_mark(page, &chart, example);
}

static void draw_curves(dxi_page *page, const dx_cost *cost, const curve *curves, size_t count)
{
    const size_t columns = count == CURVES_IN_A_ROW + 1 ? 2
                           : count < CURVES_IN_A_ROW    ? count
                                                        : CURVES_IN_A_ROW;
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / columns;
        const double pitch = (double)(WIDTH - MARGIN) / (double)columns;
        const dxi_xy corner = {MARGIN + AXIS_ROOM + pitch * (double)(i % columns),
                               HEADER + RUN_HEIGHT + ROW_GAP + (double)(row * (CURVE_HEIGHT + ROW_GAP))};
        draw_curve(page, cost, &curves[i], corner, pitch - MARGIN - AXIS_ROOM);
    }
}

/* The page. */

static void draw_header(dxi_page *page, const dx_cost *cost, const char *title)
{
    const char *sizes = dxi_example_cell(page, cost, NULL);
    dxi_draw_text(page, (dxi_xy){MARGIN, 36}, "title", LINE_LENGTH * 2 / 3,
                  dxi_escaped_cell(page, title ? title : "Memory"));
    dxi_draw_text(page, (dxi_xy){MARGIN, 60}, "", LINE_LENGTH,
                  *sizes ? DXI_FORMAT_CELL(page, "At %s", sizes) : "At its fixed sizes");
    dxi_draw_text(page, (dxi_xy){MARGIN, 80}, "", SIZE_MAX,
                  DXI_FORMAT_CELL(page, "Weights %s, peak %s, multiply-adds %s",
                                  dxi_total_cell(page, cost, DX_WEIGHT_BYTES),
                                  dxi_total_cell(page, cost, DX_PEAK_BYTES),
                                  dxi_total_cell(page, cost, DX_MULTIPLY_ADDS)));
}

const char *dx_cost_plot(dx_cost *cost, const char *title)
{
    if (!cost || !dxi_ok(cost->ctx))
        return NULL;
    curve curves[MOST_CURVES];
    size_t count = 0, left_out = 0;
    for (size_t i = 0; i < cost->example.symbols.count; i++) {
        if (dxi_bound_value(&cost->narrowed, cost->example.symbols.items[i]))
            continue;
        const bool is_drawn =
            count < MOST_CURVES && left_out < MOST_CURVES && (curves[count] = trace(cost, i)).count > 1;
        count += is_drawn;
        left_out += !is_drawn;
    }
    const size_t rows = (count + CURVES_IN_A_ROW - 1) / CURVES_IN_A_ROW;
    const double height = HEADER + RUN_HEIGHT + FOOTER + (double)(rows * (CURVE_HEIGHT + ROW_GAP));
    dxi_page page;
    dxi_start_page(&page, cost->ctx, 0);
    dxi_open_svg(&page, (dxi_xy){WIDTH, height});
    draw_header(&page, cost, title);
    draw_run(&page, cost);
    draw_curves(&page, cost, curves, count);
    dxi_draw_text(
        &page, (dxi_xy){MARGIN, height - 14}, "tick", SIZE_MAX,
        DXI_FORMAT_CELL(
            &page,
            "Each node's result is counted. A runtime that fuses nodes or keeps scratch space will differ.%s",
            left_out ? DXI_FORMAT_CELL(&page, " Not drawn: %s.", dxi_count_cell(&page, left_out, "size"))
                     : ""));
    dxi_close_svg(&page);
    return dxi_close_page(&page);
}

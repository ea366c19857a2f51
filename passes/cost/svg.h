/* Drawing charts in SVG. After a failure, these do nothing. */
#ifndef DXI_COST_SVG_H
#define DXI_COST_SVG_H

#include "passes/report/page.h"

typedef struct dxi_xy {
    double x, y;
} dxi_xy;

void dxi_open_svg(dxi_page *page, dxi_xy size);
void dxi_close_svg(dxi_page *page);

/* Writes text that has been through dxi_escaped_cell(). It is cut in the middle if it is longer than `width`
 * characters. `style` lists classes: `title`, `heading` or `tick`, and `middle` or `end`. */
void dxi_draw_text(dxi_page *page, dxi_xy at, const char *style, size_t width, const char *text);

/* A chart of bytes against a whole number. */
typedef struct dxi_chart {
    dxi_xy corner, size; /* Of the area inside the axes. The corner is the top left one. */
    double first, last;  /* On the horizontal axis. */
    double top;          /* On the vertical axis, which starts at 0. */
} dxi_chart;

/* Raises `top` to a round number, and draws the grid and the labels. */
void dxi_draw_axes(dxi_page *page, dxi_chart *chart, const char *heading, const char *label);

/* These take points in the chart's units. */
dxi_xy dxi_chart_position(const dxi_chart *chart, dxi_xy point);
void dxi_draw_curve(dxi_page *page, const dxi_chart *chart, const dxi_xy *points, size_t count,
                    bool is_filled);
void dxi_draw_mark(dxi_page *page, const dxi_chart *chart, dxi_xy point);

#endif

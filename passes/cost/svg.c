#include "passes/cost/svg.h"

#include "passes/cost/units.h"

#include <math.h>
#include <string.h>

enum { MOST_GRID_LINES = 5, PIXELS_PER_TICK = 56, PIXELS_PER_CHARACTER = 7 };

static const char style_sheet[] =
    "<style>\n"
    "text { font: 13px sans-serif; fill: #222 }\n"
    ".title { font-size: 18px; font-weight: bold }\n"
    ".heading { font-weight: bold }\n"
    ".tick { font-size: 11px; fill: #555 }\n"
    ".middle { text-anchor: middle }\n"
    ".end { text-anchor: end }\n"
    ".grid { stroke: #ddd }\n"
    ".axis { stroke: #555 }\n"
    ".curve { fill: none; stroke: #1f5fa8; stroke-width: 1.5; stroke-linejoin: round }\n"
    ".area { fill: #1f5fa8; fill-opacity: 0.18 }\n"
    ".mark { fill: #c8401e; stroke: white; stroke-width: 1.5 }\n"
    "</style>\n";

static const char *number(dxi_page *page, double value)
{
    return dxi_decimal_text(&page->scratch, value, 1);
}

void dxi_open_svg(dxi_page *page, dxi_xy size)
{
    dxi_append_format(&page->text,
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 "
                      "0 %.0f %.0f\">\n"
                      "%s<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                      size.x, size.y, size.x, size.y, style_sheet);
}

void dxi_close_svg(dxi_page *page)
{
    dxi_append(&page->text, "</svg>\n");
}

/* Text. */

static void append_character(dxi_buffer *out, const char *bytes, size_t length, uint32_t character)
{
    if (character == '&' || character == '<' || character == '>')
        dxi_append(out, character == '&' ? "&amp;" : character == '<' ? "&lt;" : "&gt;");
    else if (character == 0xfffe || character == 0xffff) /* XML has no way to write these. */
        dxi_append_format(out, "\\u%04x", (unsigned)character);
    else
        dxi_append_bytes(out, bytes, length);
}

void dxi_draw_text(dxi_page *page, dxi_xy at, const char *style, size_t width, const char *text)
{
    dxi_append_format(&page->text, "<text x=\"%s\" y=\"%s\" class=\"%s\">", number(page, at.x),
                      number(page, at.y), style);
    const size_t count = dxi_character_count(text);
    for (size_t i = 0; *text; i++) {
        uint32_t character = 0;
        const size_t length = dxi_read_character(text, &character);
        if (count <= width || i < width / 2 || count - i < width / 2)
            append_character(&page->text, text, length, character);
        else if (i == width / 2)
            dxi_append(&page->text, "...");
        text += length;
    }
    dxi_append(&page->text, "</text>\n");
}

/* Charts. */

dxi_xy dxi_chart_position(const dxi_chart *chart, dxi_xy point)
{
    return (dxi_xy){chart->corner.x + chart->size.x * (point.x - chart->first) / (chart->last - chart->first),
                    chart->corner.y + chart->size.y * (1 - point.y / chart->top)};
}

static void draw_line(dxi_page *page, const char *style, dxi_xy from, dxi_xy to)
{
    dxi_append_format(&page->text, "<path class=\"%s\" d=\"M%s %sL%s %s\"/>\n", style, number(page, from.x),
                      number(page, from.y), number(page, to.x), number(page, to.y));
}

static void draw_grid(dxi_page *page, dxi_chart *chart)
{
    const double step = exp2(ceil(log2(fmax(chart->top / MOST_GRID_LINES, 1))));
    const int lines = (int)fmax(ceil(chart->top / step), 1);
    chart->top = lines * step;
    for (int line = 0; line <= lines; line++) {
        const dxi_xy left = dxi_chart_position(chart, (dxi_xy){chart->first, line * step});
        draw_line(page, line ? "grid" : "axis", left, (dxi_xy){left.x + chart->size.x, left.y});
        dxi_draw_text(page, (dxi_xy){left.x - 6, left.y + 4}, "tick end", SIZE_MAX,
                      dxi_round_bytes_text(&page->scratch, line * step));
    }
}

/* Returns the least of 1, 2, 5, 10, 20 and so on that is at least so large. */
static double round_step(double least)
{
    const double unit = pow(10, floor(log10(fmax(least, 1))));
    return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}

static void draw_ticks(dxi_page *page, const dxi_chart *chart)
{
    const double step = round_step((chart->last - chart->first) * PIXELS_PER_TICK / chart->size.x);
    const double first = ceil(chart->first / step) * step;
    for (int tick = 0; tick * PIXELS_PER_TICK <= chart->size.x && first + tick * step <= chart->last;
         tick++) {
        const dxi_xy at = dxi_chart_position(chart, (dxi_xy){first + tick * step, 0});
        draw_line(page, "axis", at, (dxi_xy){at.x, at.y + 4});
        dxi_draw_text(page, (dxi_xy){at.x, at.y + 16}, "tick middle", SIZE_MAX,
                      dxi_decimal_text(&page->scratch, first + tick * step, 0));
    }
}

void dxi_draw_axes(dxi_page *page, dxi_chart *chart, const char *heading, const char *label)
{
    const size_t width = (size_t)(chart->size.x / PIXELS_PER_CHARACTER);
    const dxi_xy corner = chart->corner;
    draw_grid(page, chart);
    draw_ticks(page, chart);
    dxi_draw_text(page, (dxi_xy){corner.x, corner.y - 14}, "heading", width, heading);
    dxi_draw_text(page, (dxi_xy){corner.x + chart->size.x / 2, corner.y + chart->size.y + 34}, "tick middle",
                  width + width / 4, label);
}

static void append_point(dxi_page *page, const dxi_chart *chart, dxi_xy point)
{
    const dxi_xy at = dxi_chart_position(chart, point);
    dxi_append_format(&page->text, " %s,%s", number(page, at.x), number(page, at.y));
}

void dxi_draw_curve(dxi_page *page, const dxi_chart *chart, const dxi_xy *points, size_t count,
                    bool is_filled)
{
    dxi_append(&page->text,
               is_filled ? "<polygon class=\"area\" points=\"" : "<polyline class=\"curve\" points=\"");
    for (size_t i = 0; i < count; i++)
        append_point(page, chart, points[i]);
    if (is_filled) {
        append_point(page, chart, (dxi_xy){chart->last, 0});
        append_point(page, chart, (dxi_xy){chart->first, 0});
    }
    dxi_append(&page->text, "\"/>\n");
}

void dxi_draw_mark(dxi_page *page, const dxi_chart *chart, dxi_xy point)
{
    const dxi_xy at = dxi_chart_position(chart, point);
    dxi_append_format(&page->text, "<circle class=\"mark\" cx=\"%s\" cy=\"%s\" r=\"5\"/>\n",
                      number(page, at.x), number(page, at.y));
}

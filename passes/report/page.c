#include "passes/report/page.h"

#include <string.h>

enum {
    WIDEST_COLUMN = 64, /* A wider cell pushes the rest of its own row along, not that of every row. */
    COLUMN_GAP = 2,
    MOST_ELEMENTS_SHOWN = 8
};

void dxi_start_page(dxi_page *page, dx_ctx *ctx, unsigned flags)
{
    *page = (dxi_page){.ctx = ctx, .color = flags & DX_REPORT_COLOR, .scratch = {.ctx = ctx}};
    page->lasting = page->scratch;
    page->text.arena = &page->lasting;
}

bool dxi_open_page(dxi_page *page, const dx_report *report, unsigned flags)
{
    if (!dxi_report_has_run(report))
        return false;
    dxi_start_page(page, report->ctx, flags);
    return true;
}

const char *dxi_close_page(dxi_page *page)
{
    const char *text = dxi_copy_text(&page->ctx->arena, dxi_buffer_text(&page->text), page->text.length);
    dxi_arena_free(&page->lasting);
    dxi_arena_free(&page->scratch);
    return dxi_ok(page->ctx) ? text : NULL;
}

void dxi_write_styled(dxi_page *page, dxi_style style, const char *text)
{
    if (page->color)
        dxi_append_format(&page->text, "\033[1;%dm%s\033[0m", (int)style, text);
    else
        dxi_append(&page->text, text);
}

void dxi_write_gap(dxi_page *page)
{
    if (page->text.length > 0)
        dxi_append(&page->text, "\n");
}

void dxi_write_remark(dxi_page *page, const char *label, const char *text)
{
    if (!text)
        return;
    dxi_append(&page->text, "  ");
    dxi_write_styled(page, DXI_CYAN, label);
    dxi_append_format(&page->text, " %s\n", dxi_escaped_cell(page, text));
}

void dxi_append_row(dxi_page *page, const char *first, const char *second, const char *third)
{
    (void)DXI_PUSH(&page->lasting, page->rows, (dxi_row){{first, second, third}});
}

size_t dxi_character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static bool is_padded(const dxi_row *row, size_t column)
{
    return column + 1 < DXI_COLUMNS && row->cells[column + 1];
}

static void write_row(dxi_page *page, const dxi_row *row, const size_t *widths)
{
    char spaces[WIDEST_COLUMN + COLUMN_GAP];
    memset(spaces, ' ', sizeof spaces);
    size_t padding = 0;
    for (size_t column = 0; column < DXI_COLUMNS && row->cells[column]; column++) {
        dxi_append_bytes(&page->text, spaces, padding + COLUMN_GAP);
        dxi_append(&page->text, row->cells[column]);
        size_t width = dxi_character_count(row->cells[column]);
        padding = width < widths[column] ? widths[column] - width : 0;
    }
    dxi_append(&page->text, "\n");
}

void dxi_write_table(dxi_page *page, const char *heading)
{
    size_t count = dxi_ok(page->ctx) ? page->rows.count : 0, widths[DXI_COLUMNS] = {0};
    if (heading && count > 0) {
        dxi_write_gap(page);
        dxi_write_styled(page, DXI_BOLD, heading);
        dxi_append(&page->text, "\n");
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t column = 0; is_padded(&page->rows.items[i], column); column++) {
            size_t width = dxi_character_count(page->rows.items[i].cells[column]);
            if (width > widths[column] && width <= WIDEST_COLUMN)
                widths[column] = width;
        }
    }
    for (size_t i = 0; i < count; i++)
        write_row(page, &page->rows.items[i], widths);
    page->rows.count = 0;
}

const char *dxi_count_cell(dxi_page *page, size_t count, const char *noun)
{
    return DXI_FORMAT_CELL(page, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *dxi_escaped_cell(dxi_page *page, const char *text)
{
    dxi_buffer cell = {.arena = &page->scratch};
    dxi_append_escaped(&cell, text, "");
    return dxi_buffer_text(&cell);
}

const char *dxi_formula_cell(dxi_page *page, const dx_expr *formula)
{
    const char *text = dx_print(page->ctx, formula);
    return text ? text : "";
}

const char *dxi_list_cell(dxi_page *page, dx_exprs formulas)
{
    dxi_buffer cell = {.arena = &page->scratch};
    dxi_append(&cell, "[");
    for (size_t i = 0; i < formulas.count; i++) {
        dxi_append(&cell, i > 0 ? ", " : "");
        dxi_append(&cell, formulas.items[i] ? dx_print(page->ctx, formulas.items[i]) : "?");
    }
    dxi_append(&cell, "]");
    return dxi_buffer_text(&cell);
}

const char *dxi_type_cell(dxi_page *page, const dx_type *type)
{
    const char *text = dx_type_print(page->ctx, type);
    if (!text)
        return "";
    dx_exprs elements = dx_type_contents(type);
    if (elements.count == 0 || elements.count > MOST_ELEMENTS_SHOWN || type->dims.count > 1 ||
        !dxi_dtype_is(type->dtype, DXI_CLASS_INT))
        return text;
    return DXI_FORMAT_CELL(page, "%s holding %s", text,
                           type->dims.count == 0 ? dxi_formula_cell(page, elements.items[0])
                                                 : dxi_list_cell(page, elements));
}

/* Names the node and those around it, up to `most` in all. */
static const char *nodes_cell(dxi_page *page, const dx_node *node, size_t most)
{
    dxi_buffer cell = {.arena = &page->scratch};
    for (size_t count = 0; node && count < most; count++, node = dx_subgraph_owner(node->parent)) {
        const char *name = node->name, *output = node->output_count > 0 ? node->outputs[0].name : "";
        dxi_append(&cell, count > 0 ? ", inside " : "");
        dxi_append(&cell, name[0] ? "node " : output[0] ? "the node that makes " : "an unnamed node");
        dxi_append_escaped(&cell, name[0] ? name : output, "");
        dxi_append(&cell, " (");
        dxi_append_escaped(&cell, dx_node_written_op(node), "");
        dxi_append(&cell, ")");
    }
    return dxi_buffer_text(&cell);
}

const char *dxi_node_cell(dxi_page *page, const dx_node *node)
{
    return nodes_cell(page, node, SIZE_MAX);
}

const char *dxi_bare_node_cell(dxi_page *page, const dx_node *node)
{
    return nodes_cell(page, node, 1);
}

const char *dxi_subgraph_cell(dxi_page *page, const dx_subgraph *subgraph)
{
    enum { MOST_OWNERS = 2 }; /* A model may have very many subgraphs, and deep ones. */
    size_t depth = 0;
    for (const dx_subgraph *around = subgraph; around->owner; around = around->owner->parent)
        depth++;
    const char *name = dx_subgraph_name(subgraph);
    return DXI_FORMAT_CELL(page, "inside %s%s%s%s", dxi_escaped_cell(page, name), *name ? " of " : "",
                           nodes_cell(page, subgraph->owner, MOST_OWNERS),
                           depth > MOST_OWNERS ? DXI_FORMAT_CELL(page, ", at depth %zu", depth) : "");
}

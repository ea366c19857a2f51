/* Laying text out in headings and tables. After a failure, these do nothing. */
#ifndef DXI_PAGE_H
#define DXI_PAGE_H

#include "passes/report/report_internal.h"

enum { DXI_COLUMNS = 3 };

/* The numbers are parameters of ANSI's sequence for a graphic rendition. */
typedef enum dxi_style {
    DXI_BOLD = 1,
    DXI_RED = 31,
    DXI_GREEN = 32,
    DXI_YELLOW = 33,
    DXI_CYAN = 36
} dxi_style;

typedef struct dxi_row {
    const char *cells[DXI_COLUMNS];
} dxi_row;

typedef struct dxi_page {
    dx_ctx *ctx;
    bool color;
    dxi_arena lasting; /* The text and the list of rows. */
    dxi_arena scratch; /* Cells. It may be rewound once their table is written. */
    dxi_buffer text;
    DXI_LIST(dxi_row) rows;
} dxi_page;

void dxi_start_page(dxi_page *page, dx_ctx *ctx, unsigned flags);
/* The same for a report. Returns false, with nothing to close, unless the report has run and its context is
 * usable. */
bool dxi_open_page(dxi_page *page, const dx_report *report, unsigned flags);
/* Returns the text, which the context owns, or NULL on failure. */
const char *dxi_close_page(dxi_page *page);

void dxi_write_styled(dxi_page *page, dxi_style style, const char *text);
/* Ends the paragraph, if there is one. */
void dxi_write_gap(dxi_page *page);
/* Writes an indented line such as "help: ...", unless the text is NULL. */
void dxi_write_remark(dxi_page *page, const char *label, const char *text);

/* Adds a row to the table. Its cells, of which the last ones may be NULL, are not copied. */
void dxi_append_row(dxi_page *page, const char *first, const char *second, const char *third);
/* Writes the rows, indented and aligned, and forgets them. A heading starts a paragraph. With no rows,
 * nothing is written. */
void dxi_write_table(dxi_page *page, const char *heading);

size_t dxi_character_count(const char *text);

/* Cells. Each is in the scratch arena. */

#define DXI_FORMAT_CELL(page, ...) dxi_format(&(page)->scratch, __VA_ARGS__)
const char *dxi_escaped_cell(dxi_page *page, const char *text);
/* Returns "1 node" or "2 nodes". */
const char *dxi_count_cell(dxi_page *page, size_t count, const char *noun);
/* Returns "[a, b]", with "?" for a NULL. */
const char *dxi_list_cell(dxi_page *page, dx_exprs formulas);
/* Returns the type, and the elements of a short list of integers. */
const char *dxi_type_cell(dxi_page *page, const dx_type *type);
/* Returns "node fc1 (Gemm)", and the nodes in whose bodies it stands. */
const char *dxi_node_cell(dxi_page *page, const dx_node *node);
/* Returns "node fc1 (Gemm)" alone. */
const char *dxi_bare_node_cell(dxi_page *page, const dx_node *node);
/* Returns "inside body of node l (Loop)", for any subgraph but the top level. */
const char *dxi_subgraph_cell(dxi_page *page, const dx_subgraph *subgraph);
/* Returns the formula, or "" on failure. */
const char *dxi_formula_cell(dxi_page *page, const dx_expr *formula);

#endif

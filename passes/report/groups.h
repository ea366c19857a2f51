/* Rows of a table that differ only in their numbers, such as those of a language model's caches. One row then
 * stands for all: `past.{0..29}.key`. */
#ifndef DXI_REPORT_GROUPS_H
#define DXI_REPORT_GROUPS_H

#include "passes/report/page.h"

/* Each replaces every family of the page's rows by one, in the place of its first. In a family one number
 * counts up by 1 from row to row, wherever it stands, and all else is equal. */

/* Many names that are numbered in no order, as `t32` and `t75` are, make a family too. */
void dxi_group_value_rows(dxi_page *page);
/* The nodes may differ, and the first stands for all. */
void dxi_group_requirement_rows(dxi_page *page);

#endif

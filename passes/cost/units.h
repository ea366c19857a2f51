/* Numbers for people. The text is in the arena, and has three significant digits or more. */
#ifndef DXI_COST_UNITS_H
#define DXI_COST_UNITS_H

#include "dimexpr/buffer.h"

/* Returns such as "512 B" and "1.50 MiB". */
const char *dxi_bytes_text(dxi_arena *arena, double bytes);

/* The same with no zeros at the end of the fraction, for the labels of an axis. */
const char *dxi_round_bytes_text(dxi_arena *arena, double bytes);

/* Returns such as "512" and "1.50 G". */
const char *dxi_count_text(dxi_arena *arena, double count);

/* Returns a number with that many decimals, and a point whatever the locale is. */
const char *dxi_decimal_text(dxi_arena *arena, double value, int decimals);

#endif

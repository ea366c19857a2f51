/* Parsing a text that may not be meant as a formula. */
#ifndef DXI_PARSE_H
#define DXI_PARSE_H

#include <dimexpr/expr.h>

typedef bool dxi_name_test(const void *state, const char *name);

/* As dx_parse(), but a name that fails the test is DX_ERR_SYNTAX. It does not become a symbol, which would
 * keep a later fresh symbol from taking it. One that passes needs no quotes for characters past ASCII. */
const dx_expr *dxi_parse_over(dx_ctx *ctx, const char *text, dxi_name_test *is_known, const void *state);

#endif

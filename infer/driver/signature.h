/* The operands and results of an operator, as dx_register_rule() describes them. */
#ifndef DXI_SIGNATURE_H
#define DXI_SIGNATURE_H

#include <dimexpr/rule.h>

typedef struct dxi_signature dxi_signature;

/* The context owns the result. Returns NULL on failure, with DX_ERR_SYNTAX for malformed text. */
const dxi_signature *dxi_parse_signature(dx_ctx *ctx, const char *text);

/* Rejects a node whose inputs do not fit, and otherwise gives its outputs their dtypes. */
void dxi_apply_signature(dx_site *site, const dxi_signature *signature);

#endif

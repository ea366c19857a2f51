/* What the families of rules share. Like the helpers of <dimexpr/rule.h>, these do nothing once the
 * rule has stopped. */
#ifndef DXI_RULES_COMMON_H
#define DXI_RULES_COMMON_H

#include "infer/driver/registry.h"
#include "infer/driver/rule_internal.h"

/* Rules. Output 0 has the shape of input 0, or that of all inputs broadcast together. */
void dxi_infer_same_shape(dx_ctx *ctx, dx_site *site);
void dxi_infer_broadcast(dx_ctx *ctx, dx_site *site);

/* Requires that all inputs broadcast together, and returns the result. */
dx_shape dxi_broadcast_inputs(dx_site *site);

/* Sets a shape from its sizes: DXI_SET_OUTPUT(site, 0, batch, DXI_INT(3)). */
#define DXI_SHAPE(...) \
    ((dx_shape){sizeof((const dx_expr *[]){__VA_ARGS__}) / sizeof(const dx_expr *), {__VA_ARGS__}})
#define DXI_SET_OUTPUT(site, output, ...) dx_set_output(site, output, &DXI_SHAPE(__VA_ARGS__))

/* A constant, where `ctx` is in scope. */
#define DXI_INT(value) dx_integer(ctx, (int64_t)(value))

/* Returns whether the formula is that constant. Accepts NULL. */
bool dxi_is_constant(const dx_expr *expr, int64_t value);

/* Returns whether the facts so far show that the condition holds. */
bool dxi_holds(dx_site *site, const dx_expr *condition);

/* Returns `a if condition else b`, decided by the facts where they can. */
const dx_expr *dxi_choose(dx_ctx *ctx, dx_site *site, const dx_expr *condition, const dx_expr *a,
                          const dx_expr *b);

/* Returns the product of the sizes of axes `from` up to, but without, `to`. */
const dx_expr *dxi_volume(dx_ctx *ctx, const dx_shape *shape, size_t from, size_t to);

/* Appends those axes of `source` to `shape`. */
void dxi_append_axes(dx_ctx *ctx, dx_shape *shape, const dx_shape *source, size_t from, size_t to);

/* Returns the node that makes the value if it is the built-in operator `op`, else NULL. Accepts NULL. */
const dx_node *dxi_made_by(const dx_value *value, const char *op);

/* Returns the size of the last axis, or NULL for a scalar. */
const dx_expr *dxi_last_size(const dx_shape *shape);

/* As dx_input_shape(), and a lower rank is an error. */
dx_shape dxi_input_of_min_rank(dx_site *site, size_t input, size_t rank);

/* The next four do nothing for an input that is omitted or of unknown rank. `name` is what messages
 * call the input. */

/* Requires that the input has this shape. */
void dxi_require_shape(dx_site *site, size_t input, const char *name, const dx_shape *shape);
/* Requires that the input broadcasts to `target` and does not widen it. */
void dxi_require_input_broadcasts(dx_site *site, size_t input, const dx_shape *target);
/* Requires that the input has one element, as runtimes do where a specification says "scalar". */
void dxi_require_scalar(dx_ctx *ctx, dx_site *site, size_t input, const char *name);
/* Requires one element, or a vector of `channels`, as of a quantisation's scale. */
void dxi_require_per_channel(dx_ctx *ctx, dx_site *site, size_t input, const char *name,
                             const dx_expr *channels);

/* Requires that an input has rank 1, and returns its elements as dx_input_contents() does. */
dx_exprs dxi_input_list(dx_site *site, size_t input, const char *name);

/* Returns the shape with these sizes, which must not be negative. No list stops the rule. */
dx_shape dxi_shape_from(dx_site *site, dx_exprs sizes, const char *name);

/* Reads a vector of sizes, and requires each to be >= 0. An unknown length stops the rule. */
dx_shape dxi_input_sizes(dx_ctx *ctx, dx_site *site, size_t input, const char *name);

/* Requires one element and returns it, as dx_input_contents() would. NULL if that gives none. */
const dx_expr *dxi_input_scalar(dx_ctx *ctx, dx_site *site, size_t input, const char *name);

/* As dxi_input_scalar() for a size, which must be >= 0 and is a fresh symbol if it is unknown. */
const dx_expr *dxi_input_size(dx_ctx *ctx, dx_site *site, size_t input, const char *name);

/* Returns the position of a string attribute in `choices`, which end in NULL. The first is the
 * default, and any other string is an error. */
size_t dxi_attr_choice(dx_site *site, const char *name, const char *const *choices);
#define DXI_ATTR_CHOICE(site, name, ...) dxi_attr_choice(site, name, (const char *const[]){__VA_ARGS__, NULL})

/* Returns an integer attribute; one below 1 is an error, and gives 1. */
int64_t dxi_attr_positive(dx_site *site, const char *name, int64_t fallback);

/* Returns a list attribute, which must have `count` items of at least `least`. One that is absent or
 * empty gives no list. */
dx_ints dxi_attr_per_axis(dx_site *site, const char *name, size_t count, int64_t least);

#endif

/* Lowering an operator of a framework to the rules that exist.
 *
 * Each operator of a file is one node of the graph. Its reader registers a rule under the framework's name
 * with dxi_register_lowering(), and leaves the operator's arguments in the node's source. The rule works on
 * values: the node's inputs, and the outputs of steps (see <dimexpr/rule.h>), which run built-in rules.
 *
 * As in any rule, once it has stopped every call does nothing and returns NULL, 0 or an empty shape. So a
 * lowering needs a check only before it indexes a list, and a NULL value is otherwise an omitted one. A
 * dx_shape also serves as a list of up to DX_MAX_RANK formulas.
 *
 * This library is linked apart from libdimexpr, so it can call only the public API. */
#ifndef DXI_LOWERING_H
#define DXI_LOWERING_H

#include <dimexpr/import.h>
#include <dimexpr/rule.h>

/* A framework's own state may start with one of these. */
typedef struct dxi_lowering {
    dx_ctx *ctx;
    dx_site *site;
} dxi_lowering;

/* Registers a rule that takes and gives any values. */
void dxi_register_lowering(dx_ctx *ctx, const char *op, dx_rule *rule, const void *payload);

/* Starts a rule. The node has no multiply-adds but those of its steps, until it states some. */
dxi_lowering dxi_start_lowering(dx_ctx *ctx, dx_site *site);

/* Ends a rule. A file may give an operator too few sizes or axes, so that a formula that the lowering needs
 * is NULL. That is the node's fault, and must not fail the context. */
void dxi_end_lowering(dxi_lowering *l);

static inline bool dxi_lowering_ok(const dxi_lowering *l)
{
    return dx_site_ok(l->site);
}

/* Stops, and lists the node as unchecked. `reason` is static: "the axis is not constant". Returns NULL. */
const dx_value *dxi_lower_give_up(dxi_lowering *l, const char *reason);

/* Formulas. These macros use the `l` in scope. */

#define DXI_N(number) dx_integer(l->ctx, (int64_t)(number))
#define DXI_SIZES(...) ((dx_shape){DX_COUNT(((const dx_expr *[]){__VA_ARGS__})), {__VA_ARGS__}})

bool dxi_lower_holds(dxi_lowering *l, const dx_expr *condition);
/* Returns `a if condition else b`, or just one of them if the facts decide. */
const dx_expr *dxi_lower_choose(dxi_lowering *l, const dx_expr *condition, const dx_expr *a,
                                const dx_expr *b);
/* Returns the product of the sizes from `first` up to `end`. */
const dx_expr *dxi_lower_volume(dxi_lowering *l, const dx_shape *shape, size_t first, size_t end);
/* Appends the sizes from `first` up to `end`. */
void dxi_lower_append(dxi_lowering *l, dx_shape *list, const dx_shape *from, size_t first, size_t end);
/* Returns a formula's constant value, and gives up if it has none. */
int64_t dxi_lower_constant(dxi_lowering *l, const dx_expr *formula);
/* Returns an axis counted from the front. A scalar has the axes 0 and -1, as in both frameworks. */
size_t dxi_lower_axis(dxi_lowering *l, int64_t axis, size_t rank);
/* Returns a bit for each of these constant axes. One that is given twice is an error. */
uint64_t dxi_lower_axes(dxi_lowering *l, const dx_shape *axes, size_t rank);
/* Returns a bit for every axis. */
uint64_t dxi_lower_all_axes(size_t rank);
/* Returns whether both have the same formulas. It does not ask the facts. */
bool dxi_is_same_shape(const dx_shape *a, const dx_shape *b);
/* Requires equal ranks and sizes. `what` names the first, as in "the bias". */
void dxi_lower_require_shape(dxi_lowering *l, const dx_shape *actual, const dx_shape *wanted,
                             const char *what);

/* Reading values. */

typedef struct dxi_lower_values {
    const dx_value **items;
    size_t count;
} dxi_lower_values;

static inline dx_dtype dxi_dtype_of_value(const dx_value *value)
{
    return dx_type_dtype(dx_value_type(value));
}

bool dxi_is_float_dtype(dx_dtype dtype);
bool dxi_is_complex_dtype(dx_dtype dtype);
/* Of 8 to 64 bits, and not bool. */
bool dxi_is_integer_dtype(dx_dtype dtype);

/* Stops if the rank is unknown. An omitted value is an error. */
dx_shape dxi_lower_shape(dxi_lowering *l, const dx_value *value);
/* As above. A rank outside `least` to `most` is an error. */
dx_shape dxi_lower_ranked(dxi_lowering *l, const dx_value *value, size_t least, size_t most);
/* Returns the elements, or no list if they are not tracked. Those of an input of the node are fresh symbols
 * if only the data decides them, as for dx_input_contents(). */
dx_exprs dxi_lower_contents(dxi_lowering *l, const dx_value *value);
/* As above, but gives up if there is no list. */
dx_shape dxi_lower_elements(dxi_lowering *l, const dx_value *value);

/* Making values. */

const dx_value *dxi_lower_typed(dxi_lowering *l, const dx_type *type);
/* A tensor whose elements are unknown. Requires that no size is negative. */
const dx_value *dxi_lower_tensor(dxi_lowering *l, dx_dtype dtype, const dx_shape *shape);
/* The same, with the shape of another. */
const dx_value *dxi_lower_like(dxi_lowering *l, const dx_value *value, dx_dtype dtype);
/* The same, with the dtype of another. */
const dx_value *dxi_lower_shaped(dxi_lowering *l, const dx_value *like, const dx_shape *shape);
/* The same, with both its shape and its dtype. */
const dx_value *dxi_lower_same_type(dxi_lowering *l, const dx_value *like);
/* `element` is NULL if it is unknown, and a condition gives 1 or 0. */
const dx_value *dxi_lower_scalar(dxi_lowering *l, dx_dtype dtype, const dx_expr *element);
/* An int64 vector. */
const dx_value *dxi_lower_vector(dxi_lowering *l, const dx_shape *elements);
/* Keeps the elements where it can, and takes any dtype. */
const dx_value *dxi_lower_cast(dxi_lowering *l, const dx_value *value, dx_dtype dtype);
/* Casts to float32 unless it is a float of 16 bits or more, for a rule that takes only those. */
const dx_value *dxi_lower_as_float(dxi_lowering *l, const dx_value *value);

/* Steps. Set attributes on a DXI_STEP, then call dxi_lower_run(). DXI_APPLY is both, with no attributes. */

#define DXI_VALUES(...) (const dx_value *[]){__VA_ARGS__}, DX_COUNT(((const dx_value *[]){__VA_ARGS__}))
#define DXI_STEP(l, op, ...) dx_step_new((l)->site, op, DXI_VALUES(__VA_ARGS__))
#define DXI_APPLY(l, op, ...) dxi_lower_run(l, DXI_STEP(l, op, __VA_ARGS__))

static inline const dx_value *dxi_lower_run(dxi_lowering *l, dx_node *step)
{
    return dx_step_infer(l->site, step, 1);
}

/* Sets an attribute of integers, and gives up unless all are constant. */
void dxi_lower_set_ints(dxi_lowering *l, dx_node *step, const char *name, const dx_shape *values);

/* Makes a value an output of the node. */
void dxi_lower_give(dxi_lowering *l, size_t output, const dx_value *value);

#endif

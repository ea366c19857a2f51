/* Reading, moving and setting what is known of a tensor's elements. Set an output's shape first. */
#ifndef DXI_RULES_VALUES_H
#define DXI_RULES_VALUES_H

#include "infer/rules/helpers/enclosure.h"

/* A small tensor of constant shape. It lasts until the rule returns. */
typedef struct dxi_contents {
    size_t rank, count;
    int64_t dims[DX_MAX_RANK];
    const dx_expr **elements; /* In row-major order, and the rule's to change. */
} dxi_contents;

/* Returns whether the input has elements or extremes that are tracked, or could stand for sizes. */
bool dxi_has_values(dx_site *site, size_t input);

/* Reads an input, and returns whether its elements are tracked. The few integers of a tensor that
 * could stand for sizes always are, as fresh symbols if need be. */
bool dxi_read_contents(dx_site *site, size_t input, dxi_contents *tensor);

/* Makes a tensor of NULLs, and returns whether the shape is constant and small enough. */
bool dxi_new_contents(dx_site *site, const dx_shape *shape, dxi_contents *tensor);

/* Sets an output's contents, unless an element is NULL. */
void dxi_write_contents(dx_site *site, size_t output, const dxi_contents *tensor);

/* Fills `at` with the position of the element at that offset. */
void dxi_unravel_offset(const dxi_contents *tensor, size_t offset, int64_t *at);

/* Return the place of the element at a position, and the element. NULL outside the tensor. */
const dx_expr **dxi_element_slot(const dxi_contents *tensor, const int64_t *at);
const dx_expr *dxi_element(const dxi_contents *tensor, const int64_t *at);

/* Returns the element that broadcasts to a position of a tensor of that rank. */
const dx_expr *dxi_broadcast_element(const dxi_contents *tensor, const int64_t *at, size_t rank);

/* Returns a constant index counted from the front of an axis, or -1 if it is none or out of range. */
int64_t dxi_position(const dx_expr *index, int64_t size);

/* How one axis of an output runs through input 0: along `source`, from `start` on, and round again
 * at the end. A source past the input's rank repeats it. */
typedef struct dxi_walk {
    size_t source;
    int64_t start, step;
} dxi_walk;

/* Fills a walk for each axis, straight through the axis of the same number. */
void dxi_straight_walks(dxi_walk *walks, size_t rank);

/* Sets an output's contents by a walk for each axis. Returns whether they are tracked. */
bool dxi_move_elements(dx_site *site, size_t output, const dx_shape *shape, const dxi_walk *walks);

/* Each tells what is known of an output from input 0, for when the output holds: the same elements in
 * the same order; each of them, in any order and number; only some of them. */
void dxi_pass_in_order(dx_site *site, const dx_shape *shape);
void dxi_pass_all(dx_site *site);
void dxi_pass_some(dx_site *site, size_t output);

/* Return the extremes of a type or an input, if they follow from the input sizes alone. */
dxi_extremes dxi_extremes_of_sizes(dx_ctx *ctx, const dx_type *type);
dxi_extremes dxi_known_extremes(dx_site *site, size_t input);

/* Returns the one value of all elements, or NULL if none is known. */
const dx_expr *dxi_uniform_value(dx_site *site, size_t input);

/* The elements `first`, `first + step` and so on. `first` is NULL if they are no such thing. */
typedef struct dxi_progression {
    const dx_expr *first, *step;
} dxi_progression;

/* Returns the progression along `axis` of an input whose other axes all have size 1. */
dxi_progression dxi_input_progression(dx_site *site, size_t input, size_t axis);

/* Sets output 0 to a progression of `count` elements. The count matters only where it is positive. */
void dxi_set_progression(dx_site *site, const dx_shape *shape, dxi_progression progression,
                         const dx_expr *count);

/* Returns whether a formula holds a fresh symbol, so that it depends on more than the input sizes. */
bool dxi_depends_on_contents(const dx_expr *formula);

/* Returns the condition that a tensor of this shape has no elements. */
const dx_expr *dxi_is_empty(dx_ctx *ctx, const dx_shape *shape);

/* Says that the node fails unless elements whose extremes are not known meet a demand. If they come from the
 * data, that is taken on trust. If not, no data can mend it, so it is proved or the node is unchecked. A
 * demand with no ends is never proved. The reasons are static. */
void dxi_trust_elements(dx_site *site, const dx_value *value, dxi_demand demand, const char *of_data,
                        const char *otherwise);
void dxi_trust_indices_within(dx_site *site, const dx_value *indices, dxi_demand demand);
void dxi_trust_indices(dx_site *site, size_t input);

/* Requires that each element of the input is a row of a table of so many rows, counted from the front. Of
 * elements that are not tracked, see dxi_trust_indices(). */
void dxi_require_positions(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *rows);

/* Returns a shape of fresh sizes. */
dx_shape dxi_fresh_shape(dx_site *site, size_t rank);

#endif

/* Writing a shape rule. A custom rule can read every kind of attribute, body and type that a built-in one
 * can. Only built-in rules follow the extremes of long tensors and the rounding of floats.
 *
 * A rule reads its inputs, states what it requires of them and sets its outputs. It *stops* when it
 * finds an error, needs something that is unknown, passes DX_LIMIT_GRAPH_STEPS, or the context fails.
 * Helpers then do nothing and return harmless values (NULL, 0, an empty shape), so a rule needs a check
 * only before it indexes a list. Outputs that were not set keep their dtype and have an unknown rank.
 * What helpers return is valid until the rule returns; formulas and types last as long as the context.
 * `site` must not be NULL. */
#ifndef DIMEXPR_RULE_H
#define DIMEXPR_RULE_H

#include <dimexpr/graph.h>

DX_BEGIN_DECLS

/** One node while its rule runs. */
typedef struct dx_site dx_site;

/** Infers one node. `site` dies when it returns. It must not clear the context or change the graph.
 *  DX_ERR_SHAPE or DX_ERR_DOMAIN in the context becomes the node's error; any other failure stands. */
typedef void dx_rule(dx_ctx *ctx, dx_site *site);

/** Registers a rule in this context, in place of any other of that name.
 *
 *  `signature` gives the operands, which are checked before the rule runs, and the results' dtypes:
 *
 *      "bool, T, T -> T"        "T:float, T, T? -> T"        "T... -> T"        "any, index -> any"
 *
 *  An operand is a dtype's name, a class of dtypes, or several joined by `|`. A capital letter binds
 *  operands to one dtype, and `:` gives its class. `?` marks an optional operand, `...` one or more,
 *  and `?...` any number. The classes are `float` (16 bits or more), `float8` (8 bits or fewer),
 *  `int` (8 to 64 bits), `signed` and `unsigned` (of those), `packed` (narrower integers), `index`
 *  (int32 or int64), `number` (float or int), `complex`, `any` (any tensor) and `value` (any kind of
 *  value). A result that is neither one dtype nor a bound letter gets its dtype from the rule.
 *  DX_ERR_SYNTAX if the signature is malformed. */
DX_API dx_status dx_register_rule(dx_ctx *ctx, const char *op, const char *signature, dx_rule *rule,
                                  void *payload);

/** As dx_register_rule(), for nodes of version `since` and later, up to the next version that has a custom
 *  rule of its own. Earlier versions keep the rule that they have. */
DX_API dx_status dx_register_rule_since(dx_ctx *ctx, const char *op, int64_t since, const char *signature,
                                        dx_rule *rule, void *payload);

/** Describes the built-in operators, one for each `index`, in the order of their names. Returns the
 *  static name, or NULL past the end. `since` and `signature`, unless NULL, get the first version
 *  that has a rule and the static signature of the newest. */
DX_API const char *dx_builtin_operator(size_t index, int64_t *since, const char **signature);

/* The site. */

/** Returns the payload that the rule was registered with. */
DX_API void *dx_site_payload(const dx_site *site);
DX_API const dx_node *dx_site_node(const dx_site *site);
/** Returns the node's version, which is INT64_MAX if none was set. */
DX_API int64_t dx_site_version(const dx_site *site);
/** Returns false once the rule has stopped. */
DX_API bool dx_site_ok(const dx_site *site);
/** Stops the rule with no diagnostic, as something that it needs is unknown. What it has set stays, and the
 *  node is listed as unchecked. */
DX_API void dx_site_stop(dx_site *site);
/** Lists the node as one that may fail for a cause that no requirement states, and the rule goes on. `reason`
 *  must last as long as the graph, and says why: "the rank of an input is unknown". The first one counts. */
DX_API void dx_note_unchecked(dx_site *site, const char *reason);
/** Lists what a result relies on, unless finishing proves it. `condition` may be NULL, and does not become a
 *  fact. `reason` must last as long as the graph, and says what is trusted: "a size fits an int32". */
DX_API void dx_take_on_trust(dx_site *site, const dx_expr *condition, const char *reason);

/* Inputs. Their formulas are simplified under the facts so far. */

DX_API size_t dx_input_count(const dx_site *site);
DX_API bool dx_has_input(const dx_site *site, size_t input);
/** Returns NULL for an omitted input. */
DX_API const dx_type *dx_input_type(dx_site *site, size_t input);
/** Returns the shape. An unknown rank stops the rule, with no diagnostic. */
DX_API dx_shape dx_input_shape(dx_site *site, size_t input);
/** Returns the shape, whose rank must be `rank`. If that was unknown, its sizes are fresh symbols. */
DX_API dx_shape dx_input_of_rank(dx_site *site, size_t input, size_t rank);
/** Returns the elements of a small tensor of constant shape. Untracked integers and booleans become
 *  fresh symbols, the same for every reader. Otherwise returns no list, and the rule goes on. */
DX_API dx_exprs dx_input_contents(dx_site *site, size_t input);
/** Returns the elements if all are constant integers. Otherwise returns no list, and the rule goes on. */
DX_API dx_ints dx_input_ints(dx_site *site, size_t input);

/* Attributes. One of the wrong kind is an error. */

DX_API bool dx_has_attr(const dx_site *site, const char *name);
/** Makes a missing attribute an error, and returns `name`, to be passed to a getter. */
DX_API const char *dx_attr_required(dx_site *site, const char *name);
DX_API int64_t dx_attr_int(dx_site *site, const char *name, int64_t fallback);
DX_API double dx_attr_float(dx_site *site, const char *name, double fallback);
DX_API const char *dx_attr_string(dx_site *site, const char *name, const char *fallback);
/** Reads an integer that holds a dx_dtype. One that names none is an error. */
DX_API dx_dtype dx_attr_dtype(dx_site *site, const char *name, dx_dtype fallback);
/** These return no list, or NULL, if the attribute is absent. dx_attr_exprs() takes integers too. */
DX_API dx_ints dx_attr_ints(dx_site *site, const char *name);
DX_API dx_floats dx_attr_floats(dx_site *site, const char *name);
DX_API dx_strings dx_attr_strings(dx_site *site, const char *name);
DX_API dx_exprs dx_attr_exprs(dx_site *site, const char *name);
DX_API const dx_type *dx_attr_type(dx_site *site, const char *name);

/** Returns `axis` counted from the front. Outside [-rank, rank) it is an error, and gives 0. */
DX_API size_t dx_resolve_axis(dx_site *site, int64_t axis, size_t rank);

/* Requirements. A message is a headline for when the node cannot run: it says what is broken, as in
 * "cannot concatenate along axis 1: axis 2 differs". It is formatted only if it is needed. */

/** Proved: dropped. Shown never to hold: an error. Otherwise kept, and a fact from here on. */
DX_API void dx_require(dx_site *site, const dx_expr *condition, const char *format, ...) DX_PRINTF(3, 4);
/** Reports that the node can never run. */
DX_API void dx_reject(dx_site *site, const char *format, ...) DX_PRINTF(2, 3);
/** Says whether a condition always or never holds under the facts so far. */
DX_API dx_answer dx_site_decide(dx_site *site, const dx_expr *condition);
/** Returns whether the condition holds, for a rule whose output's rank follows it. If the facts leave that
 *  open the rule stops, and runs again for each answer. */
DX_API bool dx_in_case(dx_site *site, const dx_expr *condition);
/** Requires that two shapes broadcast together, and returns the result. */
DX_API dx_shape dx_require_broadcast(dx_site *site, const dx_shape *a, const dx_shape *b);
/** Returns a fresh symbol for a size that depends on contents. A NULL bound is no bound. */
DX_API const dx_expr *dx_fresh_size(dx_site *site, const dx_expr *min, const dx_expr *max);

/* Bodies. A body that is missing, or does not take `count` arguments, is an error. A NULL argument is of
 * unknown type. What a body requires is required only where it runs. One that is shown never to run is an
 * error if it is sure to be reached, a requirement if sizes decide, and otherwise a warning. */

/** The types of a body's results. `items` is NULL once the rule has stopped. */
typedef struct dx_types {
    const dx_type *const *items;
    size_t count;
} dx_types;

/** Infers the body `if_true` where `condition` holds and `if_false` elsewhere, as If does; a NULL condition
 *  says that contents decide. Returns the results of whichever runs. */
DX_API dx_types dx_infer_branches(dx_site *site, const dx_expr *condition, const char *if_true,
                                  const char *if_false, const dx_type *const *arguments, size_t count);

/** Infers a body that runs `trips` times; NULL says that contents decide. Its first `carried` results are
 *  the first arguments of the next iteration. Returns their types after the last iteration, and for each
 *  other result what is true of it in every iteration, with NULL for a dim that is not. */
DX_API dx_types dx_infer_loop(dx_site *site, const char *name, const dx_expr *trips,
                              const dx_type *const *arguments, size_t count, size_t carried);

/** Returns the symbol that will count the iterations of the next dx_infer_loop() from 0, for use in the
 *  arguments that are not carried. */
DX_API const dx_expr *dx_loop_iteration(dx_site *site);

/* Steps let a rule infer its node through the rules of other operators. A step is a node that the graph does
 * not list. It follows the specification whatever the graph's runtime, and its requirements, errors and
 * multiply-adds are those of the rule's node. The graph owns it, but only the rule may use it and its
 * outputs. */

/** Starts a step on inputs of the node, from dx_node_input(), and on outputs of its earlier steps. Set its
 *  attributes as for any node. Returns NULL once the rule has stopped. */
DX_API dx_node *dx_step_new(dx_site *site, const char *op, const dx_value *const *inputs, size_t count);

/** Runs the step's rule, which gives it `count` outputs, and returns the first or NULL. If that rule stops,
 *  or there is none, this one stops too. DX_ERR_ARGUMENT if the step has a body, is another rule's or has
 *  run. */
DX_API const dx_value *dx_step_infer(dx_site *site, dx_node *step, size_t count);

/* Outputs. Setting one that the node lacks does nothing. */

DX_API size_t dx_output_count(const dx_site *site);
/** Sets the shape, with sizes simplified under the facts. It does not require them to be >= 0. */
DX_API void dx_set_output(dx_site *site, size_t output, const dx_shape *shape);
DX_API void dx_set_output_dtype(dx_site *site, size_t output, dx_dtype dtype);
/** Sets the elements, after the shape, as dx_type_with_contents() does. */
DX_API void dx_set_output_contents(dx_site *site, size_t output, const dx_expr *const *elements,
                                   size_t count);
/** Sets all of the above at once, or a value that is not a tensor. */
DX_API void dx_set_output_type(dx_site *site, size_t output, const dx_type *type);

/* Cost. */

/** States the multiply-adds of one run of the node, without those of its bodies and steps, for
 *  <dimexpr/cost.h>. A custom rule that does not call this has its nodes listed as uncounted, so state 0
 *  where that is the count. DX_ERR_ARGUMENT for a condition or a negative integer. */
DX_API void dx_set_multiply_adds(dx_site *site, const dx_expr *count);

DX_END_DECLS
#endif

/* What is known of the symbols, and what follows: simpler formulas, bounds and proofs.
 * Points at which a fact or a claim is undefined lie outside the domain. */
#ifndef DIMEXPR_FACTS_H
#define DIMEXPR_FACTS_H

#include <dimexpr/simplify.h>

DX_BEGIN_DECLS

/** A stack of assumed conditions. Failures are recorded in its context. */
typedef struct dx_facts dx_facts;

/** DX_UNKNOWN is also the answer after a failure and past DX_LIMIT_PROOF_STEPS. */
typedef enum dx_verdict { DX_UNKNOWN, DX_PROVED, DX_REFUTED } dx_verdict;

/** DX_YES holds at every point that the facts allow, DX_NO at none. DX_MAYBE claims nothing. */
typedef enum dx_answer { DX_MAYBE, DX_YES, DX_NO } dx_answer;

/** How two formulas compare at every point that the facts allow. */
typedef enum dx_order {
    DX_ORDER_UNKNOWN,
    DX_ORDER_LESS,
    DX_ORDER_EQUAL,
    DX_ORDER_GREATER,
    DX_ORDER_AT_MOST,
    DX_ORDER_AT_LEAST
} dx_order;

/** Symbols and their integer values, in step, as dx_evaluate() takes them. */
typedef struct dx_point {
    dx_exprs symbols, values;
} dx_point;

/** Returns an empty set of facts, or NULL on failure. It goes with the context, unless freed. */
DX_API dx_facts *dx_facts_new(dx_ctx *ctx);

/** Frees the facts early. Accepts NULL. */
DX_API void dx_facts_free(dx_facts *facts);

/** Returns the context of the facts, or NULL for NULL. */
DX_API dx_ctx *dx_facts_ctx(const dx_facts *facts);

/** Opens a scope, unless it fails: then there is none to pop. */
DX_API dx_status dx_facts_push(dx_facts *facts);

/** Forgets all that was assumed since the matching push. It works in a failed context too, and
 *  does nothing if no scope is open. */
DX_API void dx_facts_pop(dx_facts *facts);

/** Assumes a condition. If it is shown never to hold beside the others, it is left out and the call
 *  returns DX_ERR_CONTRADICTION. That is an answer, so the context does not fail. Past a limit the
 *  condition is accepted but may go unused in proofs. DX_ERR_ARGUMENT for a number. */
DX_API dx_status dx_facts_assume(dx_facts *facts, const dx_expr *condition);

/** After DX_ERR_CONTRADICTION, returns the conditions that cause it, as they were given, the
 *  refused one last. The list is valid until the facts change. At other times it is empty. */
DX_API dx_exprs dx_facts_conflict(dx_facts *facts);

/** After DX_ERR_CONTRADICTION, makes it the context's failure, with a message that names those
 *  conditions. Returns the context's status. */
DX_API dx_status dx_facts_fail_with_conflict(dx_facts *facts);

/** Returns a canonical formula that equals `expr` wherever the facts hold, or NULL on failure. It
 *  fails as dx_simplify() does. */
DX_API const dx_expr *dx_facts_simplify(dx_facts *facts, const dx_expr *expr);

/** As dx_facts_simplify(), but returns the spelling with the fewest operations that it finds, and never one
 *  with more than `expr`. The result is not canonical, so it is for printing and for generated code. */
DX_API const dx_expr *dx_facts_cheapest(dx_facts *facts, const dx_expr *expr);

/** Returns bounds that hold wherever the facts do. They need not be the tightest, and there are none
 *  on failure. DX_ERR_ARGUMENT for a condition. */
DX_API dx_range dx_facts_bounds(dx_facts *facts, const dx_expr *expr);

/** Returns the strongest order of `a` to `b` that can be proved; DX_ORDER_UNKNOWN on failure. */
DX_API dx_order dx_facts_compare(dx_facts *facts, const dx_expr *a, const dx_expr *b);

/** Says whether a condition holds always or never; DX_MAYBE on failure, and past a limit, which
 *  does not fail the context. DX_ERR_ARGUMENT for a number. */
DX_API dx_answer dx_facts_decide(dx_facts *facts, const dx_expr *condition);

/** Proves a claim or refutes it. On DX_REFUTED, `counterexample`, unless NULL, gets a value for every
 *  symbol of the claim and the facts, at which exact evaluation found the facts true and the claim
 *  false. It is valid until the next call on these facts. The call fails as dx_simplify() does. */
DX_API dx_verdict dx_facts_prove(dx_facts *facts, const dx_expr *claim, dx_point *counterexample);

DX_END_DECLS
#endif

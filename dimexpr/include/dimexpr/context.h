/* The context: memory, limits and the first failure.
 *
 * These rules hold for every dimexpr header.
 * - The context owns all that is made in it, until dx_ctx_free(), unless a declaration names
 *   another function that frees the object. Arrays and strings passed in are borrowed for the call.
 * - Objects that are passed to one call must come from one context. That is seldom checked.
 * - A call that fails records a status and a message in the context and returns NULL, that status
 *   or "unknown". Until dx_ctx_clear(), later calls do nothing, accept the NULLs that earlier ones
 *   returned, and fail too. So build a whole formula or graph, and ask dx_ctx_status() once. Where a
 *   status is an answer, or comes with a `why`, the declaration says so and no context fails.
 * - Any call that takes a context, or an object with one, can fail with DX_ERR_NOMEM or
 *   DX_ERR_LIMIT, and with DX_ERR_ARGUMENT for an unexpected NULL. Declarations list the rest.
 * - A callback's `payload` is kept as it is, so it must last as long as the callback may be called.
 * - Later releases may add values at the end of any enum, so give a switch a default. A struct that
 *   may gain fields says so: only the library makes one, or it starts with its own size. The other
 *   structs never change.
 * - The library never prints, exits or aborts. GMP, which holds integers beyond 64 bits, does abort if one
 *   of its own small allocations fails. */
#ifndef DIMEXPR_CONTEXT_H
#define DIMEXPR_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DX_BEGIN_DECLS extern "C" {
#define DX_END_DECLS }
#else
#define DX_BEGIN_DECLS
#define DX_END_DECLS
#endif

#define DX_API __attribute__((visibility("default")))
#define DX_NODISCARD __attribute__((warn_unused_result))
#define DX_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define DX_COUNT(array) (sizeof(array) / sizeof((array)[0]))

DX_BEGIN_DECLS

/** Owns every expression. One thread at a time; separate contexts share nothing. */
typedef struct dx_ctx dx_ctx;

typedef enum dx_status {
    DX_OK,
    DX_ERR_NOMEM,         /**< The allocator refused. */
    DX_ERR_LIMIT,         /**< A dx_limit was reached; the message names it. */
    DX_ERR_ARGUMENT,      /**< The call breaks the function's contract. */
    DX_ERR_SYNTAX,        /**< Text is not a formula. */
    DX_ERR_DOMAIN,        /**< No value: a division by 0, broadcast(2, 3), or an int64 overflow. */
    DX_ERR_CONTRADICTION, /**< Facts cannot hold together. */
    DX_ERR_SHAPE,         /**< Shapes or dtypes break a rule. */
    DX_ERR_IO,            /**< A file cannot be read or written. */
    DX_ERR_FORMAT,        /**< Bytes are not a well-formed model. */
    DX_ERR_DEVICE         /**< A device is absent or reported a fault. */
} dx_status;

/** What one input may cost. docs/limits.md gives the defaults. */
typedef enum dx_limit {
    DX_LIMIT_MEMORY,        /**< Bytes that the context holds. */
    DX_LIMIT_STEPS,         /**< Steps of one call on formulas. */
    DX_LIMIT_PROOF_STEPS,   /**< Steps of one proof. Past it the verdict is unknown, not a failure. */
    DX_LIMIT_TEXT_LENGTH,   /**< Bytes of one formula, parsed or printed. */
    DX_LIMIT_NESTING,       /**< Depth of one formula. */
    DX_LIMIT_INTEGER_BITS,  /**< Bits of one integer. */
    DX_LIMIT_PRODUCT_TERMS, /**< Terms of one product. Past it the product is not multiplied out. */
    DX_LIMIT_FORMULA_SIZE,  /**< Nodes of one inferred size. Past it a fresh symbol stands in. */
    DX_LIMIT_RANK,          /**< Axes of one tensor. */
    DX_LIMIT_CONTENTS,      /**< Elements of one tensor. Past it contents are not tracked. */
    DX_LIMIT_GRAPH_NESTING, /**< Depth of subgraphs and function calls. */
    DX_LIMIT_NODES,         /**< Nodes inferred in bodies and function calls, repeats included. */
    DX_LIMIT_GRAPH_STEPS    /**< Steps of all calls for one graph. Past it, a warning and unknown shapes. */
} dx_limit;

/** Resizes `block`, which may be NULL, as realloc() does: NULL is a refusal that leaves the block as it
 *  was. When `size` is 0 it frees the block and returns NULL. */
typedef void *dx_allocator(void *payload, void *block, size_t size);

/** Returns the library's version, such as "1.0.0". The string is static. */
DX_API const char *dx_version(void);

/** Returns a short static description of `status`. */
DX_API const char *dx_status_text(dx_status status);

/** Returns a context for the caller to free, or NULL if memory ran out. Every call reads a NULL
 *  context as one that failed with DX_ERR_NOMEM. */
DX_API dx_ctx *dx_ctx_new(void);

/** As dx_ctx_new(), with memory from `allocator`, which must outlive the context. Only GMP's own
 *  working space, which DX_LIMIT_INTEGER_BITS bounds, and the C library's, for sorting and for
 *  files, come from elsewhere. Returns NULL if `allocator` is NULL or refuses. */
DX_API dx_ctx *dx_ctx_new_with_allocator(dx_allocator *allocator, void *payload);

/** Returns the context's allocator and stores its payload, for objects that outlive the context.
 *  Returns NULL for a NULL context. `payload` must not be NULL. */
DX_API dx_allocator *dx_ctx_allocator(const dx_ctx *ctx, void **payload);

/** Frees the context and all that it owns. Accepts NULL. */
DX_API void dx_ctx_free(dx_ctx *ctx);

/** Returns the first failure since the context was made or last cleared, else DX_OK. */
DX_API DX_NODISCARD dx_status dx_ctx_status(const dx_ctx *ctx);

/** Returns that failure's message, or "". It is valid until the context is cleared or freed.
 *  The wording may change between releases. */
DX_API const char *dx_ctx_message(const dx_ctx *ctx);

/** Records a failure, unless there is one already or `status` is DX_OK, and returns the context's status.
 *  It lets code that builds on dimexpr, as the kernels do, fail in the same way. */
DX_API dx_status dx_ctx_fail(dx_ctx *ctx, dx_status status, const char *format, ...) DX_PRINTF(3, 4);

/** Forgets the failure. Expressions, types and facts stay valid. A graph, report or program builder
 *  in which a call failed may lack what that call was adding, so start it afresh. Accepts NULL. */
DX_API void dx_ctx_clear(dx_ctx *ctx);

/** Returns a limit's value, or 0 if there is no such limit. */
DX_API size_t dx_ctx_limit(const dx_ctx *ctx, dx_limit limit);

/** Sets a limit. DX_ERR_ARGUMENT if there is no such limit or `value` is past its ceiling. */
DX_API dx_status dx_ctx_set_limit(dx_ctx *ctx, dx_limit limit, size_t value);

/** Returns a limit's static name, such as "integer-bits", or NULL past the last limit. */
DX_API const char *dx_limit_name(dx_limit limit);

/* Memory, for a reader of a file format. Both calls count it against DX_LIMIT_MEMORY until the context is
 * freed. */

/** Returns zeroed room for `count` items, aligned to 8 bytes, which the context owns. NULL on failure. */
DX_API void *dx_ctx_alloc(dx_ctx *ctx, size_t count, size_t size);

/** Counts bytes that another library is about to allocate. DX_ERR_LIMIT if they are too many; `what` is then
 *  the subject of "... is past the limit". */
DX_API dx_status dx_ctx_count_memory(dx_ctx *ctx, size_t bytes, const char *what);

DX_END_DECLS
#endif

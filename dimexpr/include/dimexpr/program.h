/* Shape programs: formulas and requirements compiled once into flat, overflow-checked int64 code. */
#ifndef DIMEXPR_PROGRAM_H
#define DIMEXPR_PROGRAM_H

#include <dimexpr/expr.h>

DX_BEGIN_DECLS

/** Collects what a program reads, checks and computes. The context owns it. */
typedef struct dx_program_builder dx_program_builder;

/** Immutable, so any number of threads may run it at once. It outlives its context. */
typedef struct dx_program dx_program;

/** Returns an empty builder, or NULL on failure. */
DX_API dx_program_builder *dx_program_builder_new(dx_ctx *ctx);

/** Adds an input whose actual sizes a run is given. The run solves them for the symbols, so `dims`
 *  may hold formulas such as `2*n + 1` or `past + seq`, and checks the rest against them.
 *  DX_ERR_ARGUMENT for a dim that is a condition. */
DX_API void dx_program_add_input(dx_program_builder *builder, const char *name, const dx_expr *const *dims,
                                 size_t rank);

/** Adds a condition that a run checks. `origin`, which may be NULL, is named if it fails.
 *  DX_ERR_ARGUMENT if it is a number. */
DX_API void dx_program_add_requirement(dx_program_builder *builder, const dx_expr *condition,
                                       const char *origin);

/** Adds a formula to compute, and returns the slot in which a run leaves it; a condition gives 0
 *  or 1. Equal formulas share one slot. Returns 0 on failure. */
DX_API size_t dx_program_add_result(dx_program_builder *builder, const dx_expr *formula);

/** Returns a program for the caller to free; the context's allocator must outlive it. Returns NULL
 *  with DX_ERR_ARGUMENT if a symbol that it needs cannot be solved from the inputs. */
DX_API dx_program *dx_program_compile(dx_program_builder *builder);

/** Frees the program. Accepts NULL. */
DX_API void dx_program_free(dx_program *program);

/** Returns how many int64 slots a run needs, or 0 for NULL. */
DX_API size_t dx_program_slot_count(const dx_program *program);

/** Runs the program, allocating nothing. `shapes[i]` holds the actual sizes of input i, as many as
 *  its rank. Returns DX_ERR_SHAPE if an input does not fit its formulas or a requirement fails, and
 *  DX_ERR_DOMAIN if a result is undefined, not whole or beyond int64. Then `*why`, unless `why` is
 *  NULL, names the input, requirement or formula; the program owns that text. A NULL program, shape or
 *  `slots` gives DX_ERR_ARGUMENT. */
DX_API DX_NODISCARD dx_status dx_program_run(const dx_program *program, const int64_t *const *shapes,
                                             int64_t *slots, const char **why);

/** Runs the program as dx_program_run() does, and writes why that is refused with the actual sizes, as in
 *  "axis 0 of input y does not fit n: it is 5, n is 3"; or "" if it is not. Like snprintf(), it writes at
 *  most `size` bytes, the NUL included, and returns the length of the whole. `text` may be NULL. It allocates
 *  nothing and cannot fail. */
DX_API size_t dx_program_explain(const dx_program *program, const int64_t *const *shapes, int64_t *slots,
                                 char *text, size_t size);

/** Start from `{.size = sizeof(dx_emit_options)}`: 0 is every field's default, and later releases may add
 *  fields at the end. */
typedef struct dx_emit_options {
    size_t size;
    const char *name; /**< Every name in the file starts with it and `_`. The default is "shapes". */
} dx_emit_options;

/** Returns the program as a file of C99 that needs no library; docs/emitting.md describes it. The context
 *  owns the text. `options` may be NULL. Returns NULL on failure: DX_ERR_ARGUMENT as for
 *  dx_program_compile(), and unless the name is an ASCII identifier that starts with a letter. */
DX_API const char *dx_program_emit(dx_program_builder *builder, const dx_emit_options *options);

DX_END_DECLS
#endif

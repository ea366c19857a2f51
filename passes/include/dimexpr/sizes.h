/* Input sizes at which a graph runs: the smallest, the largest that fit in memory, or some for tests.
 * docs/sizes.md says how they are chosen. Accessors accept NULL and an index past the end, and then return
 * NULL, 0 or no list. */
#ifndef DIMEXPR_SIZES_H
#define DIMEXPR_SIZES_H

#include <dimexpr/report.h>

DX_BEGIN_DECLS

/** The context owns it, and all that its accessors return. */
typedef struct dx_sizes dx_sizes;

/** Later releases may add goals at the end. */
typedef enum dx_sizes_goal {
    DX_SIZES_SMALLEST, /**< One point. */
    DX_SIZES_LARGEST,  /**< One point, with the size `name` as large as it can be, and the others small. */
    DX_SIZES_SAMPLE,   /**< `count` distinct points, edges first, or all if there are fewer. */
    DX_SIZES_PROFILE   /**< Three points: the minimum, optimum and maximum of a TensorRT profile. */
} dx_sizes_goal;

/** Start from `{.size = sizeof(dx_sizes_options)}`: 0 is every field's default, and later releases may add
 *  fields at the end. */
typedef struct dx_sizes_options {
    size_t size;
    dx_sizes_goal goal;
    const char *name; /**< For DX_SIZES_LARGEST. */
    size_t count;     /**< For DX_SIZES_SAMPLE: from 1 to 10000. */
    int64_t memory;   /**< The bytes in which weights and arena must fit. 0 sets no limit. */
} dx_sizes_options;

/** Searches under the requirements, assumptions and bound sizes of a report that has run. `options` may be
 *  NULL. Finding no point is an answer. Returns NULL on failure: DX_ERR_SHAPE if the report has an error, and
 *  DX_ERR_ARGUMENT for a bad option, such as a name that no input has. */
DX_API dx_sizes *dx_find_sizes(dx_report *report, const dx_sizes_options *options);

/** Lists the inputs' sizes, and then those of their elements that a shape or a requirement depends on. */
DX_API dx_exprs dx_sizes_symbols(const dx_sizes *sizes);

/** A point has a value for each of those symbols. */
DX_API size_t dx_sizes_count(const dx_sizes *sizes);
DX_API dx_ints dx_sizes_point(const dx_sizes *sizes, size_t index);

/** Returns why there is no point, or NULL if there is one. */
DX_API const char *dx_sizes_problem(const dx_sizes *sizes);

/** Lists in words what limits the answer, and what could not be shown of it. */
DX_API size_t dx_sizes_note_count(const dx_sizes *sizes);
DX_API const char *dx_sizes_note(const dx_sizes *sizes, size_t index);

/** Returns a line for each point, as `--bind` takes it. For a profile it returns one line of options for
 *  trtexec, quoted for a POSIX shell. */
DX_API const char *dx_sizes_text(const dx_sizes *sizes);

/** For making test data. If the elements of a value pick rows of tables whose sizes are numbers, as token ids
 *  do, returns those that all the tables have. Otherwise, and on failure, there are no bounds. */
DX_API dx_range dx_value_index_range(const dx_value *value);

DX_END_DECLS
#endif

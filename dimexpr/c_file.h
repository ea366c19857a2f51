/* A shape program as a file of C. */
#ifndef DXI_C_FILE_H
#define DXI_C_FILE_H

#include <dimexpr/program.h>

/* `result->MEMBER = the value in that slot`. */
typedef struct dxi_c_store {
    const char *member;
    size_t slot;
    const char *remark; /* May be NULL. */
} dxi_c_store;

/* What differs between files. All the text is C, to be written as it is. */
typedef struct dxi_c_file {
    const char *prefix;
    const char *preface;      /* Comments, after the list of inputs. */
    const char *declarations; /* They define `struct PREFIX_result`. */
    const char *definitions;
    const dxi_c_store *stores;
    size_t store_count;
} dxi_c_file;

/* Returns the prefix of a file's names, or NULL on failure. */
const char *dxi_c_prefix(dx_ctx *ctx, const dx_emit_options *options);

/* Returns text that the context owns, or NULL on failure. */
const char *dxi_write_c_file(const dx_program_builder *builder, const dxi_c_file *file);

#endif

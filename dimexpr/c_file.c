#include "dimexpr/c_file.h"

#include "dimexpr/c_statements.h"
#include "dimexpr/c_text.h"
#include "dimexpr/options.h"
#include "dimexpr/program_build.h"

#define SIGNATURE "int $_run(const int64_t *const *inputs, struct $_result *result, const char **why)"

const char *dxi_c_prefix(dx_ctx *ctx, const dx_emit_options *options)
{
    dx_emit_options known;
    if (!dxi_ok(ctx) || !dxi_read_options(ctx, options, &known, sizeof known))
        return NULL;
    if (!known.name || dxi_is_c_prefix(known.name))
        return known.name ? known.name : "shapes";
    dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                "a name in C must start with a letter, and have only ASCII letters, digits and underscores");
    return NULL;
}

static void list_inputs(dxi_buffer *source, const dx_program_builder *builder)
{
    size_t next = 0;
    for (size_t input = 0; input < builder->input_names.count; input++) {
        dxi_buffer sizes = {.arena = source->arena};
        for (; next < builder->sizes.count && builder->sizes.items[next].input == input; next++)
            dxi_append_format(&sizes, "%s%s", sizes.length ? ", " : "",
                              dxi_print(builder->ctx, builder->sizes.items[next].formula));
        dxi_append_c_comment(source, "inputs[%zu]: %s [%s]", input, builder->input_names.items[input],
                             dxi_buffer_text(&sizes));
        dxi_append(source, "\n");
    }
}

static void write_interface(dxi_buffer *source, const dx_program_builder *builder, const dxi_c_file *file)
{
    dxi_append_c_code(
        source, file->prefix,
        "/* Shapes for any input sizes, written by dimexpr. It is C99, and needs no library.\n"
        " * To use this file as a header too, define $_declarations_only before including it. */\n"
        "#include <stdint.h>\n\n");
    list_inputs(source, builder);
    dxi_append_format(source, "%s\n%s\n", file->preface, file->declarations);
    dxi_append_c_code(
        source, file->prefix,
        "/* Takes each input's sizes, fills *result and returns 0. Returns 1 if an input does not fit or\n"
        " * a requirement fails, and 2 if a result is undefined or beyond int64. Then *result is\n"
        " * unchanged, and *why, unless why is null, names the cause. */\n" SIGNATURE ";\n\n");
}

static const char *write_file(const dx_program_builder *builder, const dxi_c_file *file)
{
    dx_ctx *ctx = builder->ctx;
    const dxi_emitter emitter = dxi_emit_program(builder);
    dxi_helper_set used = {0};
    const char *statements = dxi_c_statements(&emitter, file, &used);
    dxi_buffer source = {.arena = &ctx->scratch};
    write_interface(&source, builder, file);
    dxi_append_c_code(&source, file->prefix, "#ifndef $_declarations_only\n\n");
    dxi_append(&source, file->definitions);
    if (used.bits)
        dxi_append(&source,
                   "/* INT64_MIN stands for what is undefined or overflows. It spreads through each\n"
                   " * operation that uses it, so that only the checks need to look for it. */\n\n");
    dxi_append_helpers(&source, file->prefix, used);
    dxi_append_c_code(&source, file->prefix, SIGNATURE "\n{\n");
    dxi_append_format(&source, "%s    return 0;\n}\n\n#endif\n", statements);
    return dxi_copy(&ctx->arena, source.text, source.length + 1, 1);
}

const char *dxi_write_c_file(const dx_program_builder *builder, const dxi_c_file *file)
{
    const char *volatile text = NULL;
    if (builder)
        DXI_GUARDED(builder->ctx, true, text = write_file(builder, file));
    return text;
}

static const char *write_with_slots(const dx_program_builder *builder, const dx_emit_options *options)
{
    dx_ctx *ctx = builder->ctx;
    const char *prefix = dxi_c_prefix(ctx, options);
    const size_t count = builder->results.count;
    dxi_c_store *stores = DXI_SCRATCH(ctx, dxi_c_store, count);
    dxi_buffer preface = {.arena = &ctx->scratch}, declarations = preface;
    for (size_t i = 0; i < count; i++) {
        stores[i] = (dxi_c_store){dxi_format(&ctx->scratch, "slots[%zu]", i), i};
        dxi_append_c_comment(&preface, "slots[%zu]: %s", i, dxi_print(ctx, builder->results.items[i]));
        dxi_append(&preface, "\n");
    }
    dxi_append_c_code(&declarations, prefix, "struct $_result {\n    int64_t slots[%zu];\n};\n",
                      count ? count : 1);
    return write_file(builder,
                      &(dxi_c_file){prefix, dxi_buffer_text(&preface), declarations.text, "", stores, count});
}

const char *dx_program_emit(dx_program_builder *builder, const dx_emit_options *options)
{
    const char *volatile text = NULL;
    if (builder)
        DXI_GUARDED(builder->ctx, true, text = write_with_slots(builder, options));
    return text;
}

#include "formats/torch/archive.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

/* What libzip keeps of each entry, beside its name. */
enum { BYTES_PER_ENTRY = 256 };

typedef struct archive {
    dx_ctx *ctx;
    zip_t *zip;
    /* Indices of entries, or -1. */
    zip_int64_t version, program;
    size_t program_count;
    bool is_pickle, is_script, is_compiled;
} archive;

static void fail_to_open(dx_ctx *ctx, zip_error_t *error)
{
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY)
        dx_ctx_fail(ctx, DX_ERR_NOMEM, "out of memory");
    else if (zip_error_code_zip(error) == ZIP_ER_NOZIP)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the zip archive is cut off: the directory at its end is missing");
    else
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the zip archive is damaged: %s", zip_error_strerror(error));
}

static zip_t *open_zip(dx_ctx *ctx, const void *bytes, size_t size)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(bytes, size, 0, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip) {
        fail_to_open(ctx, &error);
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return zip;
}

static bool is_program(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return dxi_starts_with(name, "models/") && suffix && strcmp(suffix, ".json") == 0;
}

/* Everything lies in one folder, which has any name. Before PyTorch 2.8 there was no folder. */
static void note_entry(archive *a, zip_int64_t index, const char *path)
{
    const char *slash = strchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strcmp(name, "archive_version") == 0)
        a->version = index;
    if (is_program(name) || strcmp(path, "serialized_exported_program.json") == 0) {
        a->program = index;
        a->program_count++;
    }
    a->is_pickle |= strcmp(name, "data.pkl") == 0;
    a->is_script |= dxi_starts_with(name, "code/");
    a->is_compiled |= dxi_starts_with(name, "data/aotinductor/");
}

static void require_one_program(const archive *a)
{
    const char *kind = a->is_script     ? "a TorchScript module"
                       : a->is_pickle   ? "a PyTorch checkpoint, which holds weights and no graph"
                       : a->is_compiled ? "an AOTInductor package, which holds compiled code and no graph"
                                        : "a zip archive with no model in it";
    if (a->program_count == 0)
        dx_ctx_fail(a->ctx, DX_ERR_FORMAT, "the file is %s; export the model to ONNX, or write it with %s",
                    kind, "torch.export.save(torch.export.export(model, inputs), \"model.pt2\")");
    else if (a->program_count > 1)
        dx_ctx_fail(a->ctx, DX_ERR_FORMAT, "the archive holds %zu programs; save each to a file of its own",
                    a->program_count);
}

/* Returns the entry's bytes and a NUL, which the caller frees. */
static char *unpack(const archive *a, zip_int64_t index, size_t *size)
{
    zip_stat_t stat = {0};
    zip_stat_index(a->zip, (zip_uint64_t)index, 0, &stat);
    *size = stat.size < SIZE_MAX ? (size_t)stat.size : SIZE_MAX - 1;
    if (dx_ctx_count_memory(a->ctx, *size + 1, "the size that the archive claims for an entry") != DX_OK)
        return NULL;
    char *bytes = malloc(*size + 1);
    zip_file_t *file = bytes ? zip_fopen_index(a->zip, (zip_uint64_t)index, 0) : NULL;
    /* Asking for one more byte reaches the end, where libzip compares the checksum. */
    const zip_int64_t count = file ? zip_fread(file, bytes, *size + 1) : -1;
    const bool is_whole = count >= 0 && (size_t)count == *size && zip_fread(file, bytes + *size, 1) == 0;
    if (is_whole)
        bytes[*size] = '\0';
    else if (!bytes)
        dx_ctx_fail(a->ctx, DX_ERR_NOMEM, "out of memory");
    else
        dx_ctx_fail(a->ctx, DX_ERR_FORMAT, "the zip archive is damaged: cannot unpack %s: %s",
                    dxi_quoted_name(a->ctx, stat.name),
                    !file                                          ? zip_strerror(a->zip)
                    : zip_error_code_zip(zip_file_get_error(file)) ? zip_file_strerror(file)
                                                                   : "its size is not the one claimed");
    if (file)
        zip_fclose(file);
    if (is_whole)
        return bytes;
    free(bytes);
    return NULL;
}

static void require_known_version(const archive *a)
{
    size_t size = 0;
    char *version = a->version < 0 ? NULL : unpack(a, a->version, &size);
    if (version && strcmp(version, "0") != 0)
        dx_ctx_fail(a->ctx, DX_ERR_FORMAT,
                    "the archive has the format version %s, and dimexpr reads only version 0",
                    dxi_quoted_name(a->ctx, version));
    free(version);
}

json_t *dxi_unpack_torch_program(dx_ctx *ctx, const void *bytes, size_t size)
{
    archive a = {ctx, open_zip(ctx, bytes, size), .version = -1, .program = -1};
    if (!a.zip)
        return NULL;
    const zip_int64_t count = zip_get_num_entries(a.zip, 0);
    dx_ctx_count_memory(ctx, (size_t)count * BYTES_PER_ENTRY, "the directory of the archive");
    for (zip_int64_t i = 0; i < count; i++) {
        const char *path = zip_get_name(a.zip, (zip_uint64_t)i, ZIP_FL_ENC_RAW);
        note_entry(&a, i, path ? path : "");
    }
    require_known_version(&a);
    require_one_program(&a);
    size_t length = 0;
    char *text = dx_ctx_status(ctx) == DX_OK ? unpack(&a, a.program, &length) : NULL;
    zip_discard(a.zip);
    json_t *program = text ? dxi_parse_json(ctx, text, length, "the program in the archive") : NULL;
    free(text);
    return program;
}

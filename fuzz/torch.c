/* Reads the bytes as an archive of torch.export, or as the JSON that one would hold, and asks about the
 * program. */
#include "formats/torch/format.h"
#include "formats/torch/program.h"
#include "fuzz/json_mutation.h"
#include "fuzz/program_questions.h"

static bool is_json(void *payload, const void *bytes, size_t size)
{
    (void)payload, (void)size;
    return *(const char *)bytes == '{';
}

static void *read_unpacked(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path)
{
    (void)payload, (void)path;
    return dxi_read_torch_program(ctx, dxi_parse_json(ctx, bytes, size, "the program"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dx_format unpacked = dxi_torch_format;
    unpacked.recognises = is_json;
    unpacked.read = read_unpacked;
    dx_ctx *ctx = context_for_programs();
    dx_register_format(ctx, &unpacked);
    question_program(ctx, data, size);
    dx_ctx_free(ctx);
    return 0;
}

static json_t *another_operator(const char *key, unsigned *seed)
{
    if (strcmp(key, "target") != 0)
        return NULL;
    size_t rows = 0;
    while (dxi_torch_operator(rows))
        rows++;
    const char *name = dxi_torch_operator(pick(seed, rows));
    name += strspn(name, " ");
    const int length = (int)strcspn(name, " ");
    const bool is_dotted = memchr(name, '.', (size_t)length);
    return json_sprintf("%s%.*s%s", !is_dotted || pick(seed, 2) ? "aten." : "", length, name,
                        is_dotted ? "" : ".default");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    return mutate_json(data, size, capacity, seed, another_operator);
}

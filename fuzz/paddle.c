/* Reads the bytes as one of Paddle's files, and asks about the program. */
#include "formats/paddle/format.h"
#include "fuzz/json_mutation.h"
#include "fuzz/program_questions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || !dxi_paddle_format.recognises(NULL, data, size))
        return -1; /* It would be read as ONNX, which has a target of its own. */
    dx_ctx *ctx = context_for_programs();
    question_program(ctx, data, size);
    dx_ctx_free(ctx);
    return 0;
}

/* Types and attributes have their tags under the same key as operators, so some are left to chance. */
static json_t *another_operator(const char *key, unsigned *seed)
{
    if (strcmp(key, "#") != 0 || pick(seed, 2))
        return NULL;
    size_t rows = 0;
    while (dxi_paddle_operator(rows))
        rows++;
    const char *name = dxi_paddle_operator(pick(seed, rows));
    return json_sprintf("1.%s%s", name, pick(seed, 8) ? "" : "_");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    return mutate_json(data, size, capacity, seed, another_operator);
}

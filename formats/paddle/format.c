/* Tells Paddle's files by their contents. Only the program in JSON is read; the others get advice. */
#include "formats/paddle/format.h"

#include "formats/paddle/program.h"

#include <string.h>

typedef struct file {
    const unsigned char *bytes;
    size_t size;
} file;

static bool has_at(file f, size_t offset, const void *wanted, size_t length)
{
    return offset <= f.size && length <= f.size - offset && memcmp(f.bytes + offset, wanted, length) == 0;
}

/* Paddle writes `base_code` first, but a tool that rewrites the JSON may put `program` there. */
static bool is_program(file f)
{
    enum { SEARCHED = 256 };
    static const char start[] = "{\"base_code\"", other_key[] = "\"regions\"";
    size_t at = 0;
    while (at < f.size && at < SEARCHED && f.bytes[at] && strchr(" \t\r\n", f.bytes[at]))
        at++;
    if (!has_at(f, at, "{", 1))
        return false;
    for (; at < f.size && at < SEARCHED; at++)
        if (has_at(f, at, start + 1, strlen(start + 1)) || has_at(f, at, other_key, strlen(other_key)))
            return true;
    return f.size > 2 && f.size < strlen(start) && has_at(f, 0, start, f.size);
}

/* A ProgramDesc starts with a block, as field 1, whose own fields start with its index 0 and its parent.
 * Field 1 of an ONNX model is an integer, which has another tag. */
static bool is_old_program(file f)
{
    enum { LONGEST_LENGTH = 5, MORE = 0x80 };
    size_t at = 1;
    while (at < f.size && at < LONGEST_LENGTH && f.bytes[at] & MORE)
        at++;
    return has_at(f, 0, "\x0a", 1) && has_at(f, at + 1, "\x08\x00\x10", 3);
}

/* Two versions and a count of levels, all 0; then the length of a TensorDesc, which starts with its dtype. */
static bool is_weights(file f)
{
    static const unsigned char zeros[16] = {0};
    return has_at(f, 0, zeros, sizeof zeros) && has_at(f, sizeof zeros + 1, "\0\0\0\x08", 4);
}

static bool recognises(void *payload, const void *bytes, size_t size)
{
    (void)payload;
    const file f = {bytes, size};
    return is_program(f) || is_old_program(f) || is_weights(f);
}

static void *read_program(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path)
{
    (void)payload, (void)path;
    const file f = {bytes, size};
    if (is_old_program(f))
        dx_ctx_fail(ctx, DX_ERR_FORMAT,
                    "this is a Paddle program in the old .pdmodel format. Convert it to JSON with Paddle 3: "
                    "old = paddle.base.core.ProgramDesc(open('model.pdmodel', 'rb').read()); "
                    "paddle.base.core.serialize_pir_program(paddle.pir.translate_to_pir(old), 'model.json')");
    else if (is_weights(f))
        dx_ctx_fail(ctx, DX_ERR_FORMAT,
                    "this file holds a Paddle model's weights. Give the program instead: the .json file of "
                    "the same name");
    return dx_ctx_status(ctx) ? NULL : dxi_read_paddle_program(ctx, bytes, size);
}

static const char *input(void *state, size_t index, const dx_type **type)
{
    const dxi_paddle_program *program = state;
    if (index >= program->top.arguments.count)
        return NULL;
    if (type)
        *type = program->input_types[index];
    return program->top.arguments.items[index]->name;
}

static void set_input(void *state, size_t index, const dx_type *type)
{
    dxi_paddle_program *program = state;
    program->input_types[index] = type;
    program->has_replaced_input = true;
}

static void build(void *state, dx_graph *graph)
{
    dxi_build_paddle_program(state, graph);
}

const dx_format dxi_paddle_format = {sizeof(dx_format), "Paddle", NULL,      recognises,
                                     read_program,      input,    set_input, build};

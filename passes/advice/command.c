#include "passes/advice/command.h"

#include <string.h>

/* Words. */

static bool is_unprintable(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character < 0xa0) || dxi_is_stray_byte(character);
}

/* A report escapes what a terminal must not see, so that is spelled in a way that the shell turns back. */
static void append_quoted(dxi_buffer *command, const char *word)
{
    dxi_append(command, "'");
    for (size_t length = 0; *word; word += length) {
        uint32_t character = 0;
        length = dxi_read_character(word, &character);
        if (character == '\'')
            dxi_append(command, "'\\''");
        else if (!is_unprintable(character))
            dxi_append_bytes(command, word, length);
        for (size_t i = 0; i < length && is_unprintable(character); i++)
            dxi_append_format(command, "'$'\\%03o''", (unsigned char)word[i]);
    }
    dxi_append(command, "'");
}

void dxi_append_word(dxi_buffer *command, const char *word)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@=";
    dxi_append(command, " ");
    if (*word && *word != '=' && !word[strspn(word, harmless)])
        dxi_append(command, word);
    else
        append_quoted(command, word);
}

/* The command trims a bare name, and splits a pair at `=` and a list at `,`. */
static bool needs_quotes_in_pair(const char *name)
{
    uint32_t character = 0;
    for (const char *at = name; *at;) {
        at += dxi_read_character(at, &character);
        if (is_unprintable(character))
            return true;
    }
    return !*name || strchr(" -'\"", *name) || name[strlen(name) - 1] == ' ' || strpbrk(name, "=,");
}

static void append_quoted_name(dxi_buffer *pair, const char *name)
{
    dxi_append(pair, "\"");
    dxi_append_escaped(pair, name, "\"\\");
    dxi_append(pair, "\"");
}

void dxi_append_pair_name(dxi_buffer *pair, const char *name)
{
    (needs_quotes_in_pair(name) ? append_quoted_name : dxi_append)(pair, name);
}

void dxi_append_pair(dxi_buffer *command, const char *option, const char *name, const char *value)
{
    dxi_buffer pair = {.arena = command->arena};
    (strchr(value, '=') ? append_quoted_name : dxi_append_pair_name)(&pair, name);
    dxi_append_format(&pair, "=%s", value);
    dxi_append_word(command, option);
    dxi_append_word(command, dxi_buffer_text(&pair));
}

/* Paths. */

static const char *model_path(const dxi_advisor *advisor)
{
    const char *path = advisor->graph->path;
    if (!path)
        return "model.onnx";
    return *path == '-' ? DXI_ADVICE_TEXT(advisor, "./%s", path) : path;
}

dxi_buffer dxi_start_command(const dxi_advisor *advisor, const char *purpose, const char *verb)
{
    dxi_buffer command = {.arena = &advisor->ctx->arena};
    dxi_append_format(&command, "%s: dimexpr %s", purpose, verb);
    dxi_append_word(&command, model_path(advisor));
    return command;
}

void dxi_append_output(const dxi_advisor *advisor, dxi_buffer *command, const char *tag)
{
    const char *path = model_path(advisor), *dot = strrchr(path, '.');
    const size_t stem = dot && strcmp(dot, ".onnx") == 0 ? (size_t)(dot - path) : strlen(path);
    dxi_append_word(command, "-o");
    dxi_append_word(command, DXI_ADVICE_TEXT(advisor, "%.*s.%s.onnx", (int)stem, path, tag));
}

/* Options. */

static void append_input(const dxi_advisor *advisor, dxi_buffer *command, const dx_value *input,
                         const dx_type *type)
{
    /* Only the user can have changed the dtype. */
    const char *text = dxi_type_text(advisor, type), *shape = strchr(text, '[');
    dxi_append_pair(command, "--input", input->name,
                    shape && !(input->marks & DXI_MARK_RETYPED) ? shape : text);
}

static void append_source(const dxi_advisor *advisor, dxi_buffer *command, const dx_type *const *input_types)
{
    const dx_graph *graph = advisor->unassumed;
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_value *input = graph->top.inputs.items[i];
        const dx_type *type = input_types ? input_types[i] : input->type;
        if (type != input->type || input->marks & (DXI_MARK_RESHAPED | DXI_MARK_RETYPED))
            append_input(advisor, command, input, type);
    }
    if (graph->reads_external)
        dxi_append(command, " --read-external");
}

void dxi_append_reading(const dxi_advisor *advisor, dxi_buffer *command, const dx_type *const *input_types)
{
    append_source(advisor, command, input_types);
    if (advisor->unassumed->runtime == DX_RUNTIME_ONNXRUNTIME)
        dxi_append(command, " --runtime onnxruntime");
}

size_t dxi_likely_axis(dx_exprs dims, const dx_expr *size, int64_t traced)
{
    size_t candidate = 0, candidates = 0;
    for (size_t axis = dims.count; axis-- > 0;) {
        if (dims.items[axis] == size)
            return axis;
        if (dims.items[axis] && dxi_is_integer(dims.items[axis], traced)) {
            candidate = axis;
            candidates++;
        }
    }
    return candidates == 1 ? candidate : 0;
}

static size_t axis_of_any(dx_exprs dims, dx_exprs sizes)
{
    for (size_t axis = 0; axis < dims.count; axis++)
        for (size_t i = 0; i < sizes.count; i++)
            if (dims.items[axis] == sizes.items[i])
                return axis;
    return SIZE_MAX;
}

const char *dxi_unfreeze_help(const dxi_advisor *advisor, const char *purpose, dx_exprs names, int64_t traced)
{
    const dx_graph *graph = advisor->unassumed;
    if (graph->is_read_only)
        return "export the model again, with the batch dynamic and no number in its place";
    dxi_buffer command = dxi_start_command(advisor, purpose, "unfreeze");
    dxi_append_output(advisor, &command, "dynamic");
    append_source(advisor, &command, NULL);
    for (size_t i = 0; i < names.count; i++)
        dxi_append_pair(&command, "--bind", names.items[i]->name,
                        DXI_ADVICE_TEXT(advisor, "%lld", (long long)traced));
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_value *input = graph->top.inputs.items[i];
        const dx_exprs dims = input->type->dims;
        if (dims.count == 0 || input->has_default)
            continue;
        const size_t named = axis_of_any(dims, names);
        const size_t axis = named != SIZE_MAX ? named : dxi_likely_axis(dims, names.items[0], traced);
        if (named == SIZE_MAX && !dxi_is_integer(dims.items[axis], traced))
            dxi_append_pair(&command, "--axis", input->name, "none");
        else if (axis > 0)
            dxi_append_pair(&command, "--axis", input->name, DXI_ADVICE_TEXT(advisor, "%zu", axis));
    }
    return dxi_buffer_text(&command);
}

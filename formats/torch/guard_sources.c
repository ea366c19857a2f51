#include "formats/torch/guard_sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 32, LONGEST_PATH = 512 };

/* The paths of the arguments. PyTorch gives their nesting as a tree, in JSON of its own. */

typedef struct path_lister {
    const dxi_guard_reader *reader;
    const json_t *named_tuples;
    char path[LONGEST_PATH];
    size_t leaf;
} path_lister;

static json_t *parse_nested(dx_ctx *ctx, const json_t *text)
{
    const bool is_list = json_is_string(text) && *json_string_value(text) == '[';
    return is_list ? dxi_parse_json(ctx, json_string_value(text), json_string_length(text),
                                    "the program's signature")
                   : NULL;
}

static void list_paths(path_lister *p, const json_t *tree, size_t length, size_t depth);

/* A key is spelled both as an item and as an attribute, since the class of its container decides. */
static void list_child(path_lister *p, const json_t *child, const json_t *key, size_t index, size_t length,
                       size_t depth)
{
    char *end = p->path + length;
    const size_t room = sizeof p->path - length;
    const int added = json_is_string(key)
                          ? snprintf(end, room, "['%s']", json_string_value(key))
                          : snprintf(end, room, "[%lld]", key ? json_integer_value(key) : (long long)index);
    list_paths(p, child, added > 0 && (size_t)added < room ? length + (size_t)added : length, depth + 1);
}

static void list_paths(path_lister *p, const json_t *tree, size_t length, size_t depth)
{
    const json_t *children = json_object_get(tree, "children_spec"),
                 *context = json_object_get(tree, "context");
    if (!json_is_string(json_object_get(tree, "type"))) {
        json_object_setn_new_nocheck(p->reader->paths, p->path, length, json_integer((json_int_t)p->leaf++));
        return;
    }
    json_t *parsed = parse_nested(p->reader->program->ctx, context);
    const json_t *keys = json_is_array(json_array_get(parsed, 0)) ? json_array_get(parsed, 0) : parsed;
    if (!keys && json_is_string(context))
        keys = json_object_get(json_object_get(p->named_tuples, json_string_value(context)), "field_names");
    for (size_t i = 0; i < json_array_size(children) && depth < DEEPEST; i++)
        list_child(p, json_array_get(children, i), json_array_get(keys, i), i, length, depth);
    json_decref(parsed);
}

dxi_guard_reader dxi_new_guard_reader(const dxi_torch_program *program)
{
    const dxi_guard_reader reader = {program, json_object()};
    const json_t *module = json_object_get(program->root, "graph_module");
    const json_t *call =
        json_object_get(json_array_get(json_object_get(module, "module_call_graph"), 0), "signature");
    json_t *spec = parse_nested(program->ctx, json_object_get(call, "in_spec"));
    const json_t *groups =
        json_object_get(json_array_get(spec, 1), "children_spec"); /* Positional, and by keyword. */
    path_lister lister = {&reader, json_object_get(module, "treespec_namedtuple_fields"), "L"};
    for (size_t group = 0, next = 0; group < json_array_size(groups); group++) {
        const json_t *arguments = json_object_get(json_array_get(groups, group), "children_spec");
        for (size_t i = 0; i < json_array_size(arguments); i++, next++)
            list_child(&lister, json_array_get(arguments, i),
                       json_array_get(json_object_get(call, "forward_arg_names"), next), next, 1, 0);
    }
    json_decref(spec);
    return reader;
}

void dxi_free_guard_reader(dxi_guard_reader *reader)
{
    json_decref(reader->paths);
}

/* The signature lists the items of *args as args_0 and so on, and those of **kwargs by their keys. */
static const json_t *find_leaf(const dxi_guard_reader *reader, const char *path)
{
    const json_t *found = json_object_get(reader->paths, path);
    const char *item = strstr(path, "']["), *rest = item ? strchr(item + 2, ']') : NULL;
    if (found || !rest)
        return found;
    char spread[LONGEST_PATH];
    const char *key = item + strlen("'][");
    if (*key == '\'')
        (void)snprintf(spread, sizeof spread, "L[%s", key);
    else
        (void)snprintf(spread, sizeof spread, "%.*s_%.*s'%s", (int)(item - path), path, (int)(rest - key),
                       key, rest);
    return json_object_get(reader->paths, spread);
}

static const dxi_torch_input *input_at(const dxi_guard_reader *reader, const char *path)
{
    static const char flat[] = "L['flat_args'][";
    const json_t *found = find_leaf(reader, path);
    if (!found && !dxi_starts_with(path, flat))
        return NULL;
    const size_t leaf = found ? (size_t)json_integer_value(found) : strtoul(path + strlen(flat), NULL, 10);
    for (size_t i = 0; i < reader->program->input_count; i++)
        if (reader->program->inputs[i].leaf == leaf)
            return &reader->program->inputs[i];
    return NULL;
}

const dx_expr *dxi_read_guard_source(const dxi_guard_reader *reader, const char **at)
{
    static const char size[] = ".size()[";
    char path[LONGEST_PATH] = "L";
    size_t length = 1;
    for (++*at; (**at == '[' || **at == '.') && !dxi_starts_with(*at, size);) {
        const bool is_item = **at == '[';
        const int span = (int)(is_item ? strcspn(*at + 1, "]") : strcspn(*at + 1, ".[() ,"));
        length += (size_t)snprintf(path + length, sizeof path - length, is_item ? "[%.*s]" : "['%.*s']", span,
                                   *at + 1);
        *at += 1 + span + (is_item && (*at)[1 + span]);
        if (length >= sizeof path)
            return NULL;
    }
    const dxi_torch_input *input = input_at(reader, path);
    const dx_type *type = input ? dx_value_type(input->value->built) : NULL;
    if (**at != '.')
        return dx_type_dims(type).count == 0 && dx_type_contents(type).items ? dx_type_contents(type).items[0]
                                                                             : NULL;
    char *end = NULL;
    const size_t axis = strtoul(*at + strlen(size), &end, 10);
    *at = end + (*end == ']');
    return axis < dx_type_dims(type).count ? dx_type_dims(type).items[axis] : NULL;
}

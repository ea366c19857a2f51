#include "passes/report/lookup.h"

#include "dimexpr/suggest.h"

#include <string.h>

static const char *part_for(const dx_node *node)
{
    return *node->name || !node->output_count ? node->name : node->outputs[0].name;
}

/* Takes the part, and the slash before it, off the end of the first `*length` bytes of the path. Names may
 * hold slashes of their own, so a path cannot be split beforehand. */
static bool strip(const char *path, size_t *length, const char *part)
{
    const size_t size = strlen(part);
    if (size > *length || memcmp(path + *length - size, part, size) != 0)
        return false;
    *length -= size;
    return *length == 0 || (*length > 1 && path[--*length] == '/');
}

static bool path_ends_in(const dx_value *value, const char *path, size_t length)
{
    if (!strip(path, &length, value->name))
        return false;
    for (const dx_subgraph *subgraph = value->parent; length > 0; subgraph = subgraph->owner->parent) {
        if (!subgraph->owner || (subgraph->body && !strip(path, &length, subgraph->body->name)))
            return false;
        if (length > 0 && !strip(path, &length, part_for(subgraph->owner)))
            return false;
    }
    return true;
}

static bool is_same_text(const void *member, const void *wanted)
{
    return strcmp(member, wanted) == 0;
}

static void fail_no_such_value(const dx_graph *graph, const char *name, dxi_arena *arena)
{
    DXI_LIST(const char *) names = {0};
    dxi_set seen = {.arena = arena};
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count; k++) {
            const char *real = values->items[k]->name;
            const uint64_t hash = dxi_hash_bytes(real, strlen(real));
            if (!dxi_set_find(&seen, hash, is_same_text, real) && dxi_set_add(&seen, hash, real))
                (void)DXI_PUSH(arena, names, real);
        }
    }
    dxi_fail_unknown_name(graph->ctx, "tensor", name, names.items, names.count);
}

dxi_value_list dxi_values_named(const dx_graph *graph, const char *name, dxi_arena *arena)
{
    dxi_value_list found = {0};
    if (!dxi_accept(graph->ctx, name))
        return found;
    const size_t length = strlen(name);
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count; k++)
            if (path_ends_in(values->items[k], name, length) && DXI_PUSH(arena, found, values->items[k]) &&
                i == 0)
                return found;
    }
    if (found.count == 0)
        fail_no_such_value(graph, name, arena);
    return found;
}

static void append_path(dxi_buffer *path, const dx_subgraph *subgraph)
{
    if (!subgraph->owner)
        return;
    append_path(path, subgraph->owner->parent);
    dxi_append_format(path, "%s/", part_for(subgraph->owner));
    if (subgraph->body)
        dxi_append_format(path, "%s/", subgraph->body->name);
}

const char *dxi_path_of(const dx_value *value, dxi_arena *arena)
{
    dxi_buffer path = {.arena = arena};
    append_path(&path, value->parent);
    dxi_append(&path, value->name);
    return dxi_buffer_text(&path);
}

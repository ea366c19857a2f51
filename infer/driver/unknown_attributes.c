#include "infer/driver/unknown_attributes.h"

#include "dimexpr/suggest.h"
#include "infer/graph/caveats.h"
#include "infer/graph/diagnostics.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_VERSION_WITHOUT_HINTS = 6 };

static bool lists(const char *names, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = names; at && length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return !strchr(name, ' ');
    return false;
}

/* ONNX's checker leaves names with two underscores to tools. Its first operators took a hint on memory. */
static bool suits_any_operator(const dx_node *node, const char *name)
{
    return strncmp(name, "__", 2) == 0 ||
           (node->version < FIRST_VERSION_WITHOUT_HINTS && strcmp(name, "consumed_inputs") == 0);
}

typedef DXI_LIST(const char *) name_list;

static name_list names_in(dxi_arena *arena, const dxi_op_def *row)
{
    name_list names = {0};
    for (const char *at = row->attributes; at && *at && dxi_ok(arena->ctx); at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        const char *name = dxi_copy_text(arena, at, length);
        if (name)
            (void)DXI_PUSH(arena, names, name);
        at += length;
    }
    return names;
}

static const char *listing(dx_graph *graph, name_list known)
{
    dxi_buffer text = {.arena = &graph->scratch};
    for (size_t i = 0; i < known.count; i++)
        dxi_append_format(&text, "%s`%s`",
                          i == 0                ? ""
                          : i + 1 < known.count ? ", "
                                                : " and ",
                          known.items[i]);
    return dxi_graph_format(graph, "it takes %s", known.count ? dxi_buffer_text(&text) : "no attribute");
}

/* Returns the help for an attribute of another version, such as one that has become an input; else NULL. */
static const char *other_versions(const dx_node *node, const dxi_op_def *row, const char *name)
{
    const dxi_op_def *first = node->definition->rows, *end = first + node->definition->row_count;
    for (const dxi_op_def *later = row + 1; later < end; later++)
        if (lists(later->attributes, name))
            return dxi_graph_format(node->graph, "only later versions have `%s`", name);
    for (const dxi_op_def *next = row; next > first; next--)
        if (lists(next[-1].attributes, name))
            return dxi_graph_format(node->graph, "only versions before %" PRId64 " have `%s`", next->since,
                                    name);
    return NULL;
}

static const char *suggestion(dx_graph *graph, name_list known, const char *name)
{
    /* PyTorch's word for an axis is spelt more like `keepdim`. */
    const bool is_dim = strcmp(name, "dim") == 0 || strcmp(name, "dims") == 0;
    const char *nearest = dxi_nearest_name(is_dim ? "axis" : name, known.items, known.count);
    return nearest ? dxi_graph_format(graph, "did you mean `%s`?", nearest) : NULL;
}

static void warn(dx_node *node, const dxi_op_def *row, const char *name)
{
    dx_graph *graph = node->graph;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const name_list known = names_in(&graph->scratch, row);
    dx_diagnostic warning = {DX_SEVERITY_WARNING, "unknown-attribute", .node = node};
    warning.note = listing(graph, known);
    warning.help = other_versions(node, row, name);
    warning.help = warning.help ? warning.help : suggestion(graph, known, name);
    dxi_arena_rewind(&graph->scratch, mark);
    warning.message = dxi_graph_format(graph, "the operator `%s` has no attribute `%s`", node->op, name);
    if (dxi_ok(graph->ctx))
        (void)DXI_PUSH(&graph->lists, graph->diagnostics, warning);
}

void dxi_warn_of_unknown_attributes(dx_node *node, const dxi_op_def *row)
{
    dx_graph *graph = node->graph;
    const char *first_set = NULL;
    for (const dxi_attr *attr = node->attrs; attr && !row->is_custom; attr = attr->next) {
        if (lists(row->attributes, attr->name) || lists(row->rejected_attributes, attr->name) ||
            suits_any_operator(node, attr->name))
            continue;
        first_set = attr->name;
        if (dxi_is_new_cause(graph, dxi_intern_attribute(graph->ctx, node->definition, attr->name)))
            warn(node, row, attr->name);
    }
    if (first_set)
        dxi_mark_unchecked(node, dxi_graph_format(graph, "the attribute `%s` is unknown", first_set));
}

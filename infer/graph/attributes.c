/* Setting and reading the attributes of a node. */
#include "infer/graph/diagnostics.h"
#include "infer/graph/node.h"

#include <string.h>

/* Setting. */

/* The newest comes first, so it hides an older one of the same name. */
static void add_attr(dx_node *node, const char *name, dxi_attr attr)
{
    attr.name = dxi_graph_text(node->graph, name);
    attr.next = node->attrs;
    dxi_attr *kept = DXI_NEW(&node->graph->arena, dxi_attr, 1);
    if (!dxi_ok(node->graph->ctx))
        return;
    *kept = attr;
    node->attrs = kept;
}

static void set_list(dx_node *node, const char *name, dx_attr_kind kind, const void *items, size_t count,
                     size_t size)
{
    if (dxi_can_set(node, name))
        add_attr(node, name,
                 (dxi_attr){.kind = kind,
                            .count = (uint32_t)count,
                            .data = dxi_copy_list(node->graph, items, count, size)});
}

void dx_node_set_int(dx_node *node, const char *name, int64_t value)
{
    if (dxi_can_set(node, name))
        add_attr(node, name, (dxi_attr){.kind = DX_ATTR_INT, .count = 1, .integer = value});
}

void dx_node_set_ints(dx_node *node, const char *name, const int64_t *values, size_t count)
{
    set_list(node, name, DX_ATTR_INTS, values, count, sizeof *values);
}

void dx_node_set_float(dx_node *node, const char *name, double value)
{
    if (dxi_can_set(node, name))
        add_attr(node, name, (dxi_attr){.kind = DX_ATTR_FLOAT, .count = 1, .real = value});
}

void dx_node_set_floats(dx_node *node, const char *name, const double *values, size_t count)
{
    set_list(node, name, DX_ATTR_FLOATS, values, count, sizeof *values);
}

void dx_node_set_string(dx_node *node, const char *name, const char *value)
{
    if (dxi_can_set(node, name && value))
        add_attr(
            node, name,
            (dxi_attr){.kind = DX_ATTR_STRING, .count = 1, .string = dxi_graph_text(node->graph, value)});
}

static const char *const *copy_strings(dx_graph *graph, const char *const *strings, size_t count)
{
    const char **kept = (const char **)dxi_copy_list(graph, strings, count, sizeof *strings);
    for (size_t i = 0; i < count && dxi_accept(graph->ctx, kept && kept[i]); i++)
        kept[i] = dxi_graph_text(graph, kept[i]);
    return kept;
}

void dx_node_set_strings(dx_node *node, const char *name, const char *const *values, size_t count)
{
    if (dxi_can_set(node, name))
        add_attr(node, name,
                 (dxi_attr){.kind = DX_ATTR_STRINGS,
                            .count = (uint32_t)count,
                            .data = copy_strings(node->graph, values, count)});
}

void dx_node_set_exprs(dx_node *node, const char *name, const dx_expr *const *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        if (!dxi_can_set(node, values[i]))
            return;
    set_list(node, name, DX_ATTR_EXPRS, values, count, sizeof(dx_expr *));
}

void dx_node_set_type(dx_node *node, const char *name, const dx_type *value)
{
    if (dxi_can_set(node, name && value))
        add_attr(node, name, (dxi_attr){.kind = DX_ATTR_TYPE, .count = 1, .data = value});
}

static void set_body(dx_node *node, const char *name, dxi_body body)
{
    if (!dxi_can_set(node, name && body.call))
        return;
    body.name = dxi_graph_text(node->graph, name);
    if (body.argument_names)
        body.argument_names = copy_strings(node->graph, body.argument_names, body.argument_count);
    set_list(node, name, DX_ATTR_BODY, &body, 1, sizeof body);
    node->has_body = true;
}

void dx_node_set_body(dx_node *node, const char *name, size_t argument_count, size_t result_count,
                      dx_body *body, void *payload)
{
    set_body(node, name, (dxi_body){NULL, body, payload, NULL, argument_count, result_count});
}

void dx_node_set_subgraph(dx_node *node, const char *name, const char *const *argument_names,
                          size_t argument_count, size_t result_count, dx_body *body, void *payload)
{
    set_body(node, name,
             (dxi_body){NULL, body, payload, argument_names, argument_count, result_count,
                        .is_always_built = true});
}

void dxi_share_attributes(dx_node *node, const dx_node *original)
{
    if (!original->has_body) {
        node->attrs = original->attrs;
        return;
    }
    for (const dxi_attr *attr = original->attrs; attr; attr = attr->next)
        if (attr->kind != DX_ATTR_BODY && dxi_find_attr(original, attr->name) == attr)
            add_attr(node, attr->name, *attr);
}

/* Reading. */

const dxi_attr *dxi_find_attr(const dx_node *node, const char *name)
{
    for (const dxi_attr *attr = node && name ? node->attrs : NULL; attr; attr = attr->next)
        if (attr->name[0] == name[0] && strcmp(attr->name, name) == 0)
            return attr;
    return NULL;
}

size_t dx_node_attr_count(const dx_node *node)
{
    size_t count = 0;
    for (const dxi_attr *attr = node ? node->attrs : NULL; attr; attr = attr->next)
        count++;
    return count;
}

const char *dx_node_attr_name(const dx_node *node, size_t index)
{
    const size_t count = dx_node_attr_count(node);
    const dxi_attr *attr = index < count ? node->attrs : NULL;
    for (size_t place = count - 1; attr && place > index; place--)
        attr = attr->next;
    return attr ? attr->name : NULL;
}

dx_attr_kind dx_node_attr_kind(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    return attr ? attr->kind : DX_ATTR_ABSENT;
}

dx_ints dx_node_ints(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DX_ATTR_INT)
        return (dx_ints){&attr->integer, 1};
    return attr && attr->kind == DX_ATTR_INTS ? (dx_ints){attr->data, attr->count} : (dx_ints){0};
}

dx_floats dx_node_floats(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DX_ATTR_FLOAT)
        return (dx_floats){&attr->real, 1};
    return attr && attr->kind == DX_ATTR_FLOATS ? (dx_floats){attr->data, attr->count} : (dx_floats){0};
}

dx_strings dx_node_strings(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DX_ATTR_STRING)
        return (dx_strings){&attr->string, 1};
    return attr && attr->kind == DX_ATTR_STRINGS ? (dx_strings){attr->data, attr->count} : (dx_strings){0};
}

dx_exprs dx_node_exprs(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    return attr && attr->kind == DX_ATTR_EXPRS ? (dx_exprs){attr->data, attr->count} : (dx_exprs){0};
}

const dx_type *dx_node_type(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    return attr && attr->kind == DX_ATTR_TYPE ? attr->data : NULL;
}

double dx_node_float(const dx_node *node, const char *name, double fallback)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DX_ATTR_INT)
        return (double)attr->integer;
    return attr && attr->kind == DX_ATTR_FLOAT ? attr->real : fallback;
}

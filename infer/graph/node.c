/* Making a node, setting its attributes, and reading it. */
#include "infer/graph/diagnostics.h"

#include <string.h>

static const void *copy_list(dx_graph *graph, const void *items, size_t count, size_t size)
{
    static const int64_t empty; /* A list must have an address even when it is empty. */
    if (!dxi_accept(graph->ctx, items || !count))
        return NULL;
    if (count > UINT32_MAX) {
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a node cannot have a list of %zu items", count);
        return NULL;
    }
    return count ? dxi_copy(&graph->arena, items, count, size) : &empty;
}

dx_node *dxi_new_node(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count)
{
    const void *kept = copy_list(graph, inputs, count, sizeof(dx_value *));
    dx_node *node = kept ? DXI_NEW(&graph->arena, dx_node, 1) : NULL;
    if (node)
        *node = (dx_node){.graph = graph,
                          .name = "",
                          .op = op,
                          .version = INT64_MAX,
                          .inputs = (const dx_value **)kept,
                          .input_count = (uint32_t)count,
                          .open_trials = (uint32_t)graph->trials.count};
    return node;
}

/* Setting. */

static bool can_set(dx_node *node, bool given)
{
    if (!node || !dxi_accept(node->graph->ctx, given))
        return false;
    /* In a later trial, a rollback would take back the memory of a node that lives on. */
    if (node->inferred || node->open_trials < node->graph->trials.count)
        dx_ctx_fail(node->graph->ctx, DX_ERR_ARGUMENT,
                    "a node cannot change once it is inferred or a trial starts");
    return dxi_ok(node->graph->ctx);
}

void dx_node_set_name(dx_node *node, const char *name)
{
    if (can_set(node, true))
        node->name = dxi_graph_text(node->graph, name);
}

void dx_node_set_version(dx_node *node, int64_t version)
{
    if (can_set(node, true))
        node->version = version;
}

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

static void set_list(dx_node *node, const char *name, dxi_attr_kind kind, const void *items, size_t count,
                     size_t size)
{
    if (can_set(node, name))
        add_attr(node, name,
                 (dxi_attr){.kind = kind,
                            .count = (uint32_t)count,
                            .data = copy_list(node->graph, items, count, size)});
}

void dx_node_set_int(dx_node *node, const char *name, int64_t value)
{
    if (can_set(node, name))
        add_attr(node, name, (dxi_attr){.kind = DXI_ATTR_INT, .count = 1, .integer = value});
}

void dx_node_set_ints(dx_node *node, const char *name, const int64_t *values, size_t count)
{
    set_list(node, name, DXI_ATTR_INTS, values, count, sizeof *values);
}

void dx_node_set_float(dx_node *node, const char *name, double value)
{
    if (can_set(node, name))
        add_attr(node, name, (dxi_attr){.kind = DXI_ATTR_FLOAT, .count = 1, .real = value});
}

void dx_node_set_floats(dx_node *node, const char *name, const double *values, size_t count)
{
    set_list(node, name, DXI_ATTR_FLOATS, values, count, sizeof *values);
}

void dx_node_set_string(dx_node *node, const char *name, const char *value)
{
    if (can_set(node, name && value))
        add_attr(node, name,
                 (dxi_attr){.kind = DXI_ATTR_STRING, .count = 1, .data = dxi_graph_text(node->graph, value)});
}

void dx_node_set_strings(dx_node *node, const char *name, const char *const *values, size_t count)
{
    if (!can_set(node, name))
        return;
    const char **kept = (const char **)copy_list(node->graph, values, count, sizeof *values);
    for (size_t i = 0; i < count && dxi_accept(node->graph->ctx, kept && kept[i]); i++)
        kept[i] = dxi_graph_text(node->graph, kept[i]);
    add_attr(node, name, (dxi_attr){.kind = DXI_ATTR_STRINGS, .count = (uint32_t)count, .data = kept});
}

void dx_node_set_exprs(dx_node *node, const char *name, const dx_expr *const *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        if (!can_set(node, values[i]))
            return;
    set_list(node, name, DXI_ATTR_EXPRS, values, count, sizeof(dx_expr *));
}

void dx_node_set_type(dx_node *node, const char *name, const dx_type *value)
{
    if (can_set(node, name && value))
        add_attr(node, name, (dxi_attr){.kind = DXI_ATTR_TYPE, .count = 1, .data = value});
}

void dx_node_set_body(dx_node *node, const char *name, size_t argument_count, size_t result_count,
                      dx_body *body, void *payload)
{
    const dxi_body attr = {body, payload, argument_count, result_count};
    if (can_set(node, body))
        set_list(node, name, DXI_ATTR_BODY, &attr, 1, sizeof attr);
}

/* Reading. */

const dxi_attr *dxi_find_attr(const dx_node *node, const char *name)
{
    for (const dxi_attr *attr = node && name ? node->attrs : NULL; attr; attr = attr->next)
        if (attr->name[0] == name[0] && strcmp(attr->name, name) == 0)
            return attr;
    return NULL;
}

dx_ints dx_node_ints(const dx_node *node, const char *name)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DXI_ATTR_INT)
        return (dx_ints){&attr->integer, 1};
    return attr && attr->kind == DXI_ATTR_INTS ? (dx_ints){attr->data, attr->count} : (dx_ints){0};
}

double dx_node_float(const dx_node *node, const char *name, double fallback)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    if (attr && attr->kind == DXI_ATTR_INT)
        return (double)attr->integer;
    return attr && attr->kind == DXI_ATTR_FLOAT ? attr->real : fallback;
}

const char *dx_node_name(const dx_node *node)
{
    return node ? node->name : NULL;
}

const char *dx_node_op(const dx_node *node)
{
    return node ? node->op : NULL;
}

size_t dx_node_input_count(const dx_node *node)
{
    return node ? node->input_count : 0;
}

const dx_value *dx_node_input(const dx_node *node, size_t index)
{
    return index < dx_node_input_count(node) ? node->inputs[index] : NULL;
}

size_t dx_node_output_count(const dx_node *node)
{
    return node ? node->output_count : 0;
}

const dx_value *dx_node_output(const dx_node *node, size_t index)
{
    return index < dx_node_output_count(node) ? &node->outputs[index] : NULL;
}

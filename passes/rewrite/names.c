/* The names in a draft. Bodies and calls may repeat a name, which is a clash once one of them is inlined. */
#include "passes/rewrite/draft.h"

#include <string.h>

typedef struct name_use {
    const char *text;
    bool is_repeated;
} name_use;

/* The names of values, or those of nodes. */
typedef struct name_table {
    dxi_set uses;
    dxi_map claimed; /* The originals whose names are taken. */
    size_t next_number;
} name_table;

typedef struct namer {
    name_table values, nodes;
} namer;

static bool has_text(const void *use, const void *text)
{
    return strcmp(((const name_use *)use)->text, text) == 0;
}

static name_use *find_use(const name_table *table, const char *text)
{
    return dxi_set_find(&table->uses, dxi_hash_bytes(text, strlen(text)), has_text, text);
}

static void add_use(name_table *table, const char *text)
{
    name_use *use = find_use(table, text);
    if (use)
        use->is_repeated = true;
    else if ((use = dxi_copy(table->uses.arena, &(name_use){text}, 1, sizeof *use)))
        dxi_set_add(&table->uses, dxi_hash_bytes(text, strlen(text)), use);
}

static const char *new_name(name_table *table, const char *stem)
{
    dxi_buffer name = {.arena = table->uses.arena};
    do {
        name.length = 0;
        dxi_append_format(&name, "%s_%zu", stem, table->next_number++);
    } while (dxi_ok(name.arena->ctx) && find_use(table, dxi_buffer_text(&name)));
    add_use(table, dxi_buffer_text(&name));
    return dxi_buffer_text(&name);
}

static const char *claim(name_table *table, const void *original, const char *name, bool has_moved)
{
    const name_use *use = find_use(table, name);
    if (!*name)
        return name;
    if (dxi_map_get(&table->claimed, original) || (has_moved && use && use->is_repeated))
        return new_name(table, name);
    dxi_map_put(&table->claimed, original, original);
    return name;
}

static void name_value(namer *n, dxi_draft_value *value)
{
    if (!value || value->name)
        return;
    const dx_value *original = value->original;
    if (original && (*original->name || original->omitted))
        value->name = claim(&n->values, original, original->name, original->parent != value->body->original);
    else
        value->name = new_name(&n->values, value->producer ? value->producer->op : "constant");
}

static void name_values(namer *n, const dxi_draft_values *values)
{
    for (size_t i = 0; i < values->count; i++)
        name_value(n, values->items[i]);
}

/* The inputs and outputs go first, since their names must not change. */
static void name_body(namer *n, const dxi_draft_body *body)
{
    name_values(n, &body->inputs);
    name_values(n, &body->outputs);
    name_values(n, &body->constants);
    for (dxi_draft_node *node = body->first; node; node = node->next) {
        const dx_node *original = node->original;
        node->name = original ? claim(&n->nodes, original, original->name, original->parent != body->original)
                              : new_name(&n->nodes, node->op);
        for (size_t i = 0; i < node->output_count; i++)
            name_value(n, &node->outputs[i]);
        for (size_t i = 0; i < node->bodies.count; i++)
            name_body(n, node->bodies.items[i]);
    }
}

void dxi_name_draft(dxi_draft_body *top, dxi_arena *arena)
{
    const name_table empty = {{.arena = arena}, {.arena = arena}};
    namer n = {empty, empty};
    const dx_graph *graph = top->original->graph;
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dx_subgraph *subgraph = graph->subgraphs.items[i];
        for (size_t k = 0; k < subgraph->values.count; k++)
            add_use(&n.values, subgraph->values.items[k]->name);
        for (size_t k = 0; k < subgraph->nodes.count; k++)
            add_use(&n.nodes, subgraph->nodes.items[k]->name);
    }
    if (dxi_ok(arena->ctx))
        name_body(&n, top);
}

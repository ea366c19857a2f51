/* The names in a draft. Bodies and calls may repeat a name, which is a clash once one of them is inlined,
 * or reads an outer value in place of another. */
#include "passes/rewrite/draft.h"

#include <string.h>

typedef struct name_use {
    const char *text;
    size_t survivors; /* The values or nodes of the draft whose originals have it. */
    size_t in_scope;  /* The values that have it, and can be seen from the node that is being named. */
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

/* Returns NULL on failure. */
static name_use *add_use(name_table *table, const char *text)
{
    name_use *use = find_use(table, text);
    if (!use && (use = dxi_copy(table->uses.arena, &(name_use){text}, 1, sizeof *use)))
        dxi_set_add(&table->uses, dxi_hash_bytes(text, strlen(text)), use);
    return use;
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

static const char *claim(name_table *table, const void *original, const char *name, bool clashes)
{
    if (!*name)
        return name;
    if (clashes || dxi_map_get(&table->claimed, original))
        return new_name(table, name);
    dxi_map_put(&table->claimed, original, original);
    return name;
}

/* Counting. */

static void count_survivor(name_table *table, const char *name)
{
    name_use *use = add_use(table, name);
    if (use)
        use->survivors++;
}

static void count_value(namer *n, const dxi_draft_value *value)
{
    if (value->original)
        count_survivor(&n->values, value->original->name);
}

static void count_survivors(namer *n, const dxi_draft_body *body)
{
    for (size_t i = 0; i < body->inputs.count; i++)
        count_value(n, body->inputs.items[i]);
    for (size_t i = 0; i < body->constants.count; i++)
        count_value(n, body->constants.items[i]);
    for (const dxi_draft_node *node = body->first; node; node = node->next) {
        if (node->original)
            count_survivor(&n->nodes, node->original->name);
        for (size_t i = 0; i < node->output_count; i++)
            count_value(n, &node->outputs[i]);
        for (size_t i = 0; i < node->bodies.count; i++)
            count_survivors(n, node->bodies.items[i]);
    }
}

static bool is_repeated(const name_table *table, const char *name)
{
    return find_use(table, name)->survivors > 1;
}

/* Scopes. */

static void set_in_scope(namer *n, const dxi_draft_value *value, bool is_in_scope)
{
    name_use *use = add_use(&n->values, value->name);
    if (use)
        use->in_scope = is_in_scope ? use->in_scope + 1 : use->in_scope - 1;
}

static void set_sources_in_scope(namer *n, const dxi_draft_body *body, bool is_in_scope)
{
    for (size_t i = 0; i < body->inputs.count; i++)
        set_in_scope(n, body->inputs.items[i], is_in_scope);
    for (size_t i = 0; i < body->constants.count; i++)
        set_in_scope(n, body->constants.items[i], is_in_scope);
}

static bool has_name(dxi_draft_value *const *values, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && values[i]->name && strcmp(values[i]->name, name) == 0)
            return true;
    return false;
}

static bool reads_name(const dxi_draft_body *body, const char *name)
{
    bool reads = has_name(body->outputs.items, body->outputs.count, name);
    for (const dxi_draft_node *node = body->first; node && !reads; node = node->next) {
        reads = has_name(node->inputs, node->input_count, name);
        for (size_t i = 0; i < node->bodies.count && !reads; i++)
            reads = reads_name(node->bodies.items[i], name);
    }
    return reads;
}

/* An operator with no rule may go by the names in its body, so those may hide one that the body does not
 * read. */
static bool would_hide_outer_name(const namer *n, const dxi_draft_value *value, const char *name)
{
    const dx_node *owner = value->body->original->owner;
    return owner && find_use(&n->values, name)->in_scope > 0 &&
           (owner->has_builtin_rule || reads_name(value->body, name));
}

/* Naming. */

static void name_value(namer *n, dxi_draft_value *value)
{
    if (!value || value->name)
        return;
    const dx_value *original = value->original;
    if (!original || !(*original->name || original->omitted)) {
        value->name = new_name(&n->values, value->producer ? value->producer->op : "constant");
        return;
    }
    const bool has_moved = original->parent != value->body->original;
    value->name = claim(&n->values, original, original->name,
                        (has_moved && is_repeated(&n->values, original->name)) ||
                            would_hide_outer_name(n, value, original->name));
}

static void name_values(namer *n, const dxi_draft_values *values)
{
    for (size_t i = 0; i < values->count; i++)
        name_value(n, values->items[i]);
}

static const char *name_of_node(namer *n, const dxi_draft_node *node)
{
    const dx_node *original = node->original;
    if (!original)
        return new_name(&n->nodes, node->op);
    const bool has_moved = original->parent != node->body->original;
    return claim(&n->nodes, original, original->name, has_moved && is_repeated(&n->nodes, original->name));
}

/* The inputs and outputs go first, since their names must not change. */
static void name_body(namer *n, const dxi_draft_body *body)
{
    name_values(n, &body->inputs);
    name_values(n, &body->outputs);
    name_values(n, &body->constants);
    set_sources_in_scope(n, body, true);
    for (dxi_draft_node *node = body->first; node; node = node->next) {
        node->name = name_of_node(n, node);
        for (size_t i = 0; i < node->bodies.count; i++)
            name_body(n, node->bodies.items[i]);
        for (size_t i = 0; i < node->output_count; i++) {
            name_value(n, &node->outputs[i]);
            set_in_scope(n, &node->outputs[i], true);
        }
    }
    for (const dxi_draft_node *node = body->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            set_in_scope(n, &node->outputs[i], false);
    set_sources_in_scope(n, body, false);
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
    count_survivors(&n, top);
    if (dxi_ok(arena->ctx))
        name_body(&n, top);
}

#include "infer/driver/rule_cache.h"

#include "infer/graph/budget.h"
#include "infer/graph/caveats.h"
#include "simplify/queries.h"

#include <string.h>

enum { MOST_OUTPUTS = 32, MOST_CAVEATS = 8 };

/* Of an entry that has no answer yet. */
#define NO_VERSION UINT64_MAX

typedef struct cached_output {
    const dx_type *type;
    bool opaque;
} cached_output;

typedef struct dxi_cached_rule {
    uint64_t facts_version;
    dx_caveat *caveats;
    size_t caveat_count, caveat_room;
    const dx_expr *multiply_adds;
    uint16_t existence;
    bool has_requirement, is_unchecked, asked_runtime, is_fragile;
    cached_output outputs[];
} cached_rule;

/* The key. Each part says how long it is, so different nodes never have the same words. */

/* Eight bytes to a word. The last word has a 0 in its highest byte, and no other has. */
static void add_text(dxi_key *key, const char *text)
{
    for (;;) {
        uint64_t word = 0;
        for (size_t i = 0; i < sizeof word && *text; i++)
            word = word << 8 | (unsigned char)*text++;
        dxi_key_add(key, word);
        if (word >> 56 == 0 || dxi_key_is_void(key))
            return;
    }
}

static void add_type(dxi_rule_lookup *lookup, const dx_type *type)
{
    dxi_key_add(&lookup->key, (uintptr_t)type);
    lookup->is_symbolic |= type && type->symbolic;
    lookup->is_generated |= type && type->generated;
}

/* Takes integers or doubles. */
static void add_numbers(dxi_rule_lookup *lookup, const void *numbers, size_t count)
{
    for (size_t i = 0; i < count && !dxi_key_is_void(&lookup->key); i++) {
        uint64_t word;
        memcpy(&word, (const char *)numbers + i * sizeof word, sizeof word);
        dxi_key_add(&lookup->key, word);
    }
}

static void add_attribute(dxi_rule_lookup *lookup, const dxi_attr *attr)
{
    dxi_key_add(&lookup->key, (uint64_t)attr->count << 32 | attr->kind);
    add_text(&lookup->key, attr->name);
    if (attr->kind == DX_ATTR_INT || attr->kind == DX_ATTR_FLOAT)
        add_numbers(lookup, &attr->integer, 1);
    else if (attr->kind == DX_ATTR_INTS || attr->kind == DX_ATTR_FLOATS)
        add_numbers(lookup, attr->data, attr->count);
    else if (attr->kind == DX_ATTR_STRING)
        add_text(&lookup->key, attr->string);
    else if (attr->kind == DX_ATTR_TYPE)
        add_type(lookup, attr->data);
    else
        dxi_key_make_void(&lookup->key);
}

static void add_operands(dxi_rule_lookup *lookup, const dx_node *node)
{
    uint64_t omitted = 0, is_opaque = 0;
    for (size_t i = 0; i < node->output_count; i++)
        omitted |= (uint64_t)node->outputs[i].omitted << i;
    dxi_key_add(&lookup->key, (uint64_t)node->input_count << 32 | node->output_count);
    for (size_t i = 0; i < node->input_count && !dxi_key_is_void(&lookup->key); i++) {
        add_type(lookup, node->inputs[i] ? node->inputs[i]->type : NULL);
        is_opaque |= node->inputs[i] && node->inputs[i]->opaque;
    }
    dxi_key_add(&lookup->key, omitted << 1 | is_opaque);
}

static void make_key(dxi_rule_lookup *lookup, const dx_node *node, const dxi_op_def *row)
{
    const dx_graph *graph = node->graph;
    dxi_key_add(&lookup->key, (uintptr_t)row);
    dxi_key_add(&lookup->key, (uint64_t)node->version);
    dxi_key_add(&lookup->key,
                (uint64_t)graph->distrusts << 32 | (uint64_t)graph->runtime << 1 | dxi_is_nested(graph));
    add_operands(lookup, node);
    for (const dxi_attr *attr = node->attrs; attr && !dxi_key_is_void(&lookup->key); attr = attr->next)
        add_attribute(lookup, attr);
    /* No requirement bears on constants. */
    const uint64_t existence = (uint64_t)graph->existence_requirements.count << 16 | node->existence;
    dxi_key_add(&lookup->key,
                (uint64_t)graph->ctx->limit_changes << 32 | (lookup->is_symbolic ? existence : 0));
}

/* Recalling. */

/* Past a limit, what a rule answers depends on the work before it. */
static bool is_within_limits(const dx_graph *graph)
{
    return !graph->past_quota_since && !graph->stand_ins.count && !dxi_is_overspent(graph);
}

static dxi_side_effects side_effects_on(const dx_graph *graph)
{
    return (dxi_side_effects){graph->premises.count, graph->diagnostics.count, graph->refinements.count,
                              graph->ctx->symbol_count, graph->existence_requirements.count};
}

static void repeat(dx_node *node, const cached_rule *cached, bool is_symbolic)
{
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i].type = cached->outputs[i].type;
        node->outputs[i].opaque = cached->outputs[i].opaque;
    }
    for (size_t i = 0; i < cached->caveat_count; i++) {
        dx_caveat caveat = cached->caveats[i];
        caveat.node = node;
        dxi_add_caveat(node->graph, caveat);
    }
    node->multiply_adds = cached->multiply_adds;
    node->existence = is_symbolic ? cached->existence : node->existence;
    node->has_requirement = cached->has_requirement;
    node->is_unchecked = cached->is_unchecked;
    node->asked_runtime = cached->asked_runtime;
    node->is_fragile = cached->is_fragile;
}

bool dxi_recall_rule(dx_node *node, const dxi_op_def *row, dxi_rule_lookup *lookup)
{
    const dx_graph *graph = node->graph;
    dxi_key_start(&lookup->key);
    lookup->is_symbolic = lookup->is_generated = false;
    if (!row->is_custom && node->output_count <= MOST_OUTPUTS && is_within_limits(graph))
        make_key(lookup, node, row);
    else
        dxi_key_make_void(&lookup->key);
    if (dxi_key_is_void(&lookup->key))
        return false;
    lookup->facts_version = lookup->is_symbolic ? dxi_facts_version(graph->facts, lookup->is_generated) : 0;
    cached_rule *cached = dxi_table_find(&graph->cached_rules, &lookup->key);
    if (cached && cached->facts_version == lookup->facts_version) {
        repeat(node, cached, lookup->is_symbolic);
        return true;
    }
    lookup->stale = cached;
    lookup->before = side_effects_on(graph);
    lookup->first_caveat = graph->caveats.count;
    return false;
}

/* Remembering. */

static bool can_repeat_caveats(const dx_node *node, size_t first)
{
    const dx_graph *graph = node->graph;
    for (size_t i = first; i < graph->caveats.count; i++)
        if (graph->caveats.items[i].node != node)
            return false;
    /* A rollback would take back their text. */
    const bool may_be_rolled_back = graph->trials.count || dxi_is_nested(graph);
    return graph->caveats.count - first <= (may_be_rolled_back ? 0 : MOST_CAVEATS);
}

static bool can_repeat(const dx_node *node, const dxi_rule_lookup *lookup)
{
    const dx_graph *graph = node->graph;
    const dxi_side_effects after = side_effects_on(graph);
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].type || (node->outputs[i].type->generated && !lookup->is_generated))
            return false;
    return !node->has_read_graph && !node->last_step && is_within_limits(graph) &&
           memcmp(&lookup->before, &after, sizeof after) == 0 &&
           can_repeat_caveats(node, lookup->first_caveat);
}

static cached_rule *new_entry(const dx_node *node, const dxi_rule_lookup *lookup)
{
    cached_rule *cached = dxi_table_add(&node->graph->cached_rules, &lookup->key,
                                        sizeof *cached + node->output_count * sizeof *cached->outputs);
    if (cached)
        *cached = (cached_rule){NO_VERSION};
    return cached;
}

static bool keep_caveats(dx_graph *graph, cached_rule *cached, size_t first)
{
    const size_t count = graph->caveats.count - first;
    if (count > cached->caveat_room) {
        dx_caveat *larger = DXI_NEW(&graph->lists, dx_caveat, count);
        if (!larger)
            return false;
        cached->caveats = larger;
        cached->caveat_room = count;
    }
    for (size_t i = 0; i < count; i++)
        cached->caveats[i] = graph->caveats.items[first + i];
    cached->caveat_count = count;
    return true;
}

void dxi_remember_rule(const dx_node *node, const dxi_rule_lookup *lookup)
{
    if (dxi_key_is_void(&lookup->key) || !dxi_ok(node->graph->ctx) || !can_repeat(node, lookup))
        return;
    cached_rule *cached = lookup->stale ? lookup->stale : new_entry(node, lookup);
    if (!cached || !keep_caveats(node->graph, cached, lookup->first_caveat))
        return;
    for (size_t i = 0; i < node->output_count; i++)
        cached->outputs[i] = (cached_output){node->outputs[i].type, node->outputs[i].opaque};
    cached->facts_version = lookup->facts_version;
    cached->multiply_adds = node->multiply_adds;
    cached->existence = node->existence;
    cached->has_requirement = node->has_requirement;
    cached->is_unchecked = node->is_unchecked;
    cached->asked_runtime = node->asked_runtime;
    cached->is_fragile = node->is_fragile;
}

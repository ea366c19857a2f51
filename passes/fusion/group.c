/* A fusion group is inferred again, from its renamed inputs, in a graph of its own. Substituting in
 * the outer types would not do: with h // 2 renamed, the h // 4 that follows from it has no match. */
#include "dimexpr/symbols.h"
#include "passes/fusion/lemmas.h"

#include <stdlib.h>

enum { MOST_LEMMA_ROUNDS = 4 };

struct dx_group {
    dxi_owned owned;
    dxi_arena arena;
    dx_graph *local;
    dxi_bindings bindings;
    DXI_LIST(const dx_value *) outer_inputs;
    dxi_map values; /* From outer values to local ones. */
};

/* The context frees the local graph in its own turn. */
static void release(dxi_owned *owned)
{
    dx_group *group = (dx_group *)owned;
    dx_ctx *ctx = group->arena.ctx;
    dxi_arena_free(&group->arena);
    dxi_release(ctx, group, sizeof *group);
}

void dx_group_free(dx_group *group)
{
    if (group) {
        dx_graph_free(group->local);
        dxi_disown(group->arena.ctx, &group->owned);
        release(&group->owned);
    }
}

static bool can_fuse(dx_graph *graph, const dx_node *node)
{
    if (!dxi_accept(graph->ctx, node))
        return false;
    if (!node->inferred || dx_graph_node(graph, node->index) != node)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "node %s is not one of the graph's", dxi_node_label(node));
    if (node->has_body)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "node %s has a body, so it cannot be fused",
                    dxi_node_label(node));
    return dxi_ok(graph->ctx);
}

static int order_nodes(const void *left, const void *right)
{
    uint32_t a = (*(const dx_node *const *)left)->index, b = (*(const dx_node *const *)right)->index;
    return (a > b) - (a < b);
}

/* Returns the group's nodes and inputs as a set. */
static dxi_map find_inputs(dx_group *group, const dx_node *const *nodes, size_t count)
{
    dxi_map seen = {.arena = &group->arena};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < nodes[i]->input_count; k++) {
            const dx_value *value = nodes[i]->inputs[k];
            if (value && !dxi_map_get(&seen, value->producer) && dxi_map_add(&seen, value))
                DXI_PUSH(&group->arena, group->outer_inputs, value);
        }
        dxi_map_put(&seen, nodes[i], nodes[i]);
    }
    return seen;
}

static void add_inputs(dx_group *group)
{
    for (size_t i = 0; i < group->outer_inputs.count; i++) {
        const dx_value *outer = group->outer_inputs.items[i];
        const dx_value *local =
            dx_graph_add_input(group->local, outer->name, dxi_localise_type(&group->bindings, outer->type));
        if (local)
            dxi_map_put(&group->values, outer, local);
    }
}

static void refuse_unbound(const dx_group *group, const dx_node *node, const dx_expr *formula)
{
    dx_ctx *ctx = group->arena.ctx;
    const char *text = dx_print(ctx, formula);
    if (text)
        dx_ctx_fail(ctx, DX_ERR_SHAPE, "node %s needs %s, which cannot be read from the group's inputs",
                    dxi_node_label(node), text);
}

static void copy_formulas(dx_group *group, const dx_node *outer, dx_node *local, const dxi_attr *attr)
{
    const dx_expr *const *formulas = attr->data;
    const dx_expr **copies = DXI_NEW(&group->arena, const dx_expr *, attr->count);
    for (size_t i = 0; copies && i < attr->count; i++) {
        copies[i] = dxi_localise(&group->bindings, formulas[i]);
        if (!copies[i])
            refuse_unbound(group, outer, formulas[i]);
    }
    dx_node_set_exprs(local, attr->name, copies, attr->count);
}

static void copy_attribute(dx_group *group, const dx_node *outer, dx_node *local, const dxi_attr *attr)
{
    if (attr->kind == DX_ATTR_INT)
        dx_node_set_int(local, attr->name, attr->integer);
    else if (attr->kind == DX_ATTR_INTS)
        dx_node_set_ints(local, attr->name, attr->data, attr->count);
    else if (attr->kind == DX_ATTR_FLOAT)
        dx_node_set_float(local, attr->name, attr->real);
    else if (attr->kind == DX_ATTR_FLOATS)
        dx_node_set_floats(local, attr->name, attr->data, attr->count);
    else if (attr->kind == DX_ATTR_STRING)
        dx_node_set_string(local, attr->name, attr->string);
    else if (attr->kind == DX_ATTR_STRINGS)
        dx_node_set_strings(local, attr->name, attr->data, attr->count);
    else if (attr->kind == DX_ATTR_TYPE)
        dx_node_set_type(local, attr->name, dxi_localise_type(&group->bindings, attr->data));
    else
        copy_formulas(group, outer, local, attr);
}

typedef struct screening {
    dxi_bindings *bindings;
    const dx_expr *unbound_size;
} screening;

static const dx_expr *drop_unbound(void *state, const dx_expr *formula, bool is_size)
{
    screening *screen = state;
    if (dxi_symbols_are_in(screen->bindings->outer->ctx, formula, &screen->bindings->bound))
        return formula;
    if (is_size)
        screen->unbound_size = formula;
    return NULL;
}

static const dx_expr *localise_or_keep(void *bindings, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const dx_expr *local = dxi_localise(bindings, formula);
    return local ? local : formula;
}

/* Where the rule, with fewer facts, knows less than it did, the outer type is restated instead. */
static void restate_output(dx_group *group, const dx_value *outer, dx_value *local)
{
    dx_ctx *ctx = group->arena.ctx;
    screening screen = {&group->bindings};
    const dx_type *type = dxi_map_type_formulas(ctx, local->type, drop_unbound, &screen);
    if (screen.unbound_size || !dxi_is_fully_typed(local->type)) {
        screen.unbound_size = NULL;
        type = dxi_map_type_formulas(ctx, outer->type, localise_or_keep, &group->bindings);
        type = type ? dxi_map_type_formulas(ctx, type, drop_unbound, &screen) : NULL;
    }
    if (screen.unbound_size)
        refuse_unbound(group, outer->producer, screen.unbound_size);
    if (dxi_ok(ctx) && dxi_map_put(&group->values, outer, local))
        local->type = type;
}

/* Returns the copy, or NULL on failure. */
static dx_node *infer_copy(dx_group *group, const dx_node *outer)
{
    dx_ctx *ctx = group->arena.ctx;
    const dx_value **inputs = DXI_NEW(&group->arena, const dx_value *, outer->input_count);
    const char **names = DXI_NEW(&group->arena, const char *, outer->output_count);
    if (!inputs || !names)
        return NULL;
    for (size_t i = 0; i < outer->input_count; i++)
        inputs[i] = dx_group_value(group, outer->inputs[i]);
    for (size_t i = 0; i < outer->output_count; i++)
        names[i] = *outer->outputs[i].name || outer->outputs[i].omitted ? outer->outputs[i].name : NULL;
    dx_node *local = dx_node_new(group->local, outer->op, inputs, outer->input_count);
    dx_node_set_name(local, outer->name);
    dx_node_set_version(local, outer->version);
    dx_node_set_origin(local, outer->written_op, outer->location);
    dx_node_set_source(local, outer->source); /* A reader's rule may look at it. */
    for (const dxi_attr *attr = outer->attrs; attr; attr = attr->next)
        if (dxi_find_attr(outer, attr->name) == attr)
            copy_attribute(group, outer, local, attr);
    if (outer->last_subgraph) /* A call has no rule, so its outer types are restated. */
        dx_node_skip(local, names, outer->output_count);
    else if (dx_node_infer(local, names, outer->output_count) == DX_ERR_SHAPE)
        dx_ctx_fail(ctx, DX_ERR_SHAPE, "node %s cannot run", dxi_node_label(outer));
    return dxi_ok(ctx) ? local : NULL;
}

/* With lemmas as facts the rule may ask new questions, so it is tried until there are none. */
static dx_node *infer_with_lemmas(dx_group *group, dxi_lemma_finder *finder, const dx_node *outer)
{
    for (int round = 0;; round++) {
        const size_t first_premise = group->local->premises.count;
        dx_graph_try(group->local);
        dx_node *local = infer_copy(group, outer);
        const dxi_expr_list lemmas = local && round < MOST_LEMMA_ROUNDS
                                         ? dxi_find_lemmas(finder, outer, local, first_premise)
                                         : (dxi_expr_list){0};
        if (!lemmas.count) {
            dx_graph_commit(group->local);
            return local;
        }
        dx_graph_rollback(group->local);
        for (size_t i = 0; i < lemmas.count; i++)
            dx_graph_assume(group->local, lemmas.items[i]);
    }
}

static void infer_again(dx_group *group, dxi_lemma_finder *finder, const dx_node *outer)
{
    dx_node *local = infer_with_lemmas(group, finder, outer);
    for (size_t i = 0; dxi_ok(group->arena.ctx) && i < outer->output_count; i++)
        restate_output(group, &outer->outputs[i], &local->outputs[i]);
}

/* A rule that reads untracked contents gives them fresh symbols, which nothing binds. */
static void forget_unbound_contents(dx_group *group)
{
    screening screen = {&group->bindings};
    for (size_t i = 0; i < group->local->top.values.count; i++) {
        dx_value *value = group->local->top.values.items[i];
        const dx_type *type = dxi_map_type_formulas(group->arena.ctx, value->type, drop_unbound, &screen);
        value->type = type ? type : value->type;
    }
}

static void build(dx_group *group, dx_graph *graph, const dx_node *const *given, size_t count)
{
    const dx_node **nodes = dxi_copy(&group->arena, given, count, sizeof(const dx_node *));
    if (!nodes || !group->local)
        return;
    dx_graph_set_runtime(group->local, graph->runtime);
    qsort(nodes, count, sizeof(const dx_node *), order_nodes);
    dxi_map members = find_inputs(group, nodes, count);
    group->bindings =
        dxi_bind_inputs(graph, &group->arena, group->outer_inputs.items, group->outer_inputs.count);
    add_inputs(group);
    dxi_carry_facts(&group->bindings, &members, group->local);
    dxi_lemma_finder finder = {&group->bindings, &members};
    for (size_t i = 0; i < count && dxi_ok(graph->ctx); i++)
        if (i == 0 || nodes[i] != nodes[i - 1])
            infer_again(group, &finder, nodes[i]);
    dx_facts_free(finder.facts);
    dx_graph_finish(group->local);
    forget_unbound_contents(group);
}

dx_group *dx_group_new(dx_graph *graph, const dx_node *const *nodes, size_t count)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (!dxi_accept(ctx, nodes || count == 0))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!can_fuse(graph, nodes[i]))
            return NULL;
    dx_group *group = dxi_resize(ctx, NULL, 0, sizeof *group);
    if (!group)
        return NULL;
    *group =
        (dx_group){.arena = {.ctx = ctx}, .local = dx_graph_new(ctx), .values = {.arena = &group->arena}};
    dxi_adopt(ctx, &group->owned, release);
    build(group, graph, nodes, count);
    if (dxi_ok(ctx))
        return group;
    dx_group_free(group);
    return NULL;
}

dx_graph *dx_group_graph(const dx_group *group)
{
    return group ? group->local : NULL;
}

const dx_value *dx_group_value(const dx_group *group, const dx_value *outer)
{
    return group ? dxi_map_get(&group->values, outer) : NULL;
}

const dx_value *dx_group_outer_input(const dx_group *group, size_t index)
{
    return group && index < group->outer_inputs.count ? group->outer_inputs.items[index] : NULL;
}

size_t dx_group_binding_count(const dx_group *group)
{
    return group ? group->bindings.list.count : 0;
}

const dx_binding *dx_group_binding(const dx_group *group, size_t index)
{
    return index < dx_group_binding_count(group) ? &group->bindings.list.items[index] : NULL;
}

dx_program_builder *dx_group_program(dx_group *group)
{
    size_t count = dx_group_binding_count(group);
    dx_program_builder *builder = dx_program_builder_new(dx_graph_ctx(dx_group_graph(group)));
    const dx_expr **symbols = builder ? DXI_NEW(&group->arena, const dx_expr *, count) : NULL;
    if (!symbols)
        return NULL;
    for (size_t i = 0; i < count; i++)
        symbols[i] = group->bindings.list.items[i].symbol;
    dx_program_add_input(builder, "bindings", symbols, count);
    dxi_require_in_program(group->local, builder, &group->bindings.bound);
    return dxi_ok(group->arena.ctx) ? builder : NULL;
}

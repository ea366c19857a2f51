#include "infer/finish/batches.h"

#include "simplify/queries.h"

#include <stdlib.h>

enum {
    FEW_SYMBOLS = 16,    /* So few are never split. */
    SYMBOLS_OF_BATCH = 8 /* Beside the hubs. */
};

/* A symbol, in a union-find forest whose roots are the first of their components. */
typedef struct vertex {
    struct vertex *parent;
    size_t number; /* From 1, in the order of first occurrence. */
    size_t newest_link,
        links;    /* The greatest number that it has met in a constraint, and how often that rose. */
    size_t batch; /* The number, from 1, of the last batch that holds it. */
} vertex;

typedef struct member {
    dxi_constraint constraint;
    size_t component; /* 0 for hubs alone. */
    size_t position;
} member;

typedef struct splitter {
    dx_ctx *ctx;
    dxi_arena *arena;
    dxi_map vertices;
    DXI_LIST(member) members;
    dxi_batches result;
} splitter;

static dx_exprs symbols_of(const splitter *s, const dxi_constraint *constraint)
{
    return dx_expr_symbols(s->ctx, constraint->requirement.condition);
}

static void add_vertices(splitter *s, dx_exprs symbols)
{
    size_t newest = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        vertex *v = dxi_map_get(&s->vertices, symbols.items[i]);
        if (!v)
            v = dxi_copy(s->arena, &(vertex){.number = s->vertices.count + 1}, 1, sizeof(vertex));
        if (!v || !dxi_map_put(&s->vertices, symbols.items[i], v))
            return;
        newest = v->number > newest ? v->number : newest;
    }
    for (size_t i = 0; i < symbols.count; i++) {
        vertex *v = dxi_map_get(&s->vertices, symbols.items[i]);
        if (newest <= v->newest_link)
            continue;
        v->newest_link = newest;
        if (++v->links == DXI_LINKS_OF_A_HUB)
            dxi_map_put(&s->result.hubs, symbols.items[i], symbols.items[i]);
    }
}

/* Returns NULL for a hub. */
static vertex *local_vertex(const splitter *s, const dx_expr *symbol)
{
    return dxi_map_get(&s->result.hubs, symbol) ? NULL : dxi_map_get(&s->vertices, symbol);
}

static vertex *root_of(vertex *v)
{
    for (; v->parent; v = v->parent)
        if (v->parent->parent)
            v->parent = v->parent->parent;
    return v;
}

/* Puts the symbols in one component and returns its number, or 0 if they are all hubs. */
static size_t unite(const splitter *s, dx_exprs symbols)
{
    vertex *root = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        vertex *local = local_vertex(s, symbols.items[i]), *other = local ? root_of(local) : root;
        if (!root || other == root)
            root = other;
        else if (other->number < root->number)
            root = root->parent = other;
        else
            other->parent = root;
    }
    return root ? root->number : 0;
}

static int by_component(const void *left, const void *right)
{
    const member *a = left, *b = right;
    if (a->component != b->component)
        return a->component < b->component ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void sort_into_components(splitter *s)
{
    /* The first pass joins the components, so the second finds their final numbers. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < s->members.count; i++)
            s->members.items[i].component = unite(s, symbols_of(s, &s->members.items[i].constraint));
    qsort(s->members.items, s->members.count, sizeof(member), by_component);
}

/* Counts the symbols, other than hubs, that the last batch lacks. `adds` then makes them its own. */
static size_t count_new_symbols(const splitter *s, dx_exprs symbols, bool adds)
{
    size_t count = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        vertex *local = local_vertex(s, symbols.items[i]);
        if (!local || local->batch == s->result.lists.count)
            continue;
        count++;
        if (adds)
            local->batch = s->result.lists.count;
    }
    return count;
}

/* A component that is too large, as a chain is, gets cut where it has filled a batch. */
static void fill_batches(splitter *s)
{
    size_t held = 0;
    for (size_t i = 0; i < s->members.count; i++) {
        const member *next = &s->members.items[i];
        const dx_exprs symbols = symbols_of(s, &next->constraint);
        const size_t batches = s->result.lists.count;
        const bool is_full = held >= SYMBOLS_OF_BATCH && count_new_symbols(s, symbols, false) > 0;
        if (batches == 0 || is_full || (batches > 1 && next->component != next[-1].component)) {
            if (!DXI_PUSH(s->arena, s->result.lists, (dxi_constraint_list){0}))
                return;
            held = 0;
        }
        held += count_new_symbols(s, symbols, true);
        DXI_PUSH(s->arena, s->result.lists.items[s->result.lists.count - 1], next->constraint);
    }
}

dxi_batches dxi_split_into_batches(dx_graph *graph, dxi_constraint_list constraints)
{
    const dxi_map empty = {.arena = &graph->scratch};
    splitter s = {graph->ctx, &graph->scratch, .vertices = empty, .result = {.hubs = empty}};
    dxi_constraint_list narrow = {0};
    for (size_t i = 0; i < constraints.count; i++) {
        const dx_exprs symbols = symbols_of(&s, &constraints.items[i]);
        if (symbols.count > SYMBOLS_OF_BATCH) {
            DXI_PUSH(s.arena, s.result.too_wide, constraints.items[i]);
        } else {
            DXI_PUSH(s.arena, narrow, constraints.items[i]);
            add_vertices(&s, symbols);
        }
    }
    if (s.vertices.count <= FEW_SYMBOLS) {
        DXI_PUSH(s.arena, s.result.lists, narrow);
        return s.result;
    }
    for (size_t i = 0; i < narrow.count; i++)
        DXI_PUSH(s.arena, s.members, (member){narrow.items[i], .position = i});
    if (dxi_ok(s.ctx)) {
        sort_into_components(&s);
        fill_batches(&s);
    }
    return s.result;
}

/* Names decide the order of operands, so the operands' hashes are added up. */
static uint64_t pattern_of(const dx_expr *formula, int depth)
{
    if (formula->kind == DX_INTEGER)
        return formula->hash;
    uint64_t operands = 0;
    for (size_t i = 0; i < formula->count && depth > 0; i++)
        operands += pattern_of(formula->operands[i], depth - 1);
    return dxi_hash_mix(dxi_hash_mix(formula->kind, formula->size), operands);
}

uint64_t dxi_batch_pattern(dxi_constraint_list batch)
{
    enum { DEPTH = 6 };
    uint64_t pattern = 0;
    for (size_t i = 0; i < batch.count; i++)
        pattern = dxi_hash_mix(pattern, pattern_of(batch.items[i].requirement.condition, DEPTH));
    return pattern;
}

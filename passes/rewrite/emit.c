/* Adding nodes and constants to the draft, each only once: value numbering. */
#include "passes/rewrite/sizes.h"

#include <string.h>

dxi_rewriter dxi_new_rewriter(const dxi_roles *roles, const dxi_map *spellings, dxi_arena *arena)
{
    const dxi_map empty = {.arena = arena};
    return (dxi_rewriter){arena->ctx,
                          arena,
                          {.ctx = arena->ctx},
                          roles,
                          dx_graph_new(arena->ctx),
                          .fates = DXI_NEW_ZEROED(arena, dxi_fate, roles->graph->value_ids + 1),
                          .spellings = spellings,
                          .respelled = empty,
                          .holder_of_type = empty,
                          .value_of_type = empty,
                          .waiting_of_type = empty,
                          .nodes = empty};
}

void dxi_free_rewriter(dxi_rewriter *r)
{
    dxi_arena_free(&r->scratch);
    dx_graph_free(r->known);
}

dxi_draft_value *dxi_new_draft_value(dxi_rewriter *r, dxi_draft_body *body, const dx_value *original,
                                     const dx_type *type)
{
    return dxi_ok(r->ctx) ? dxi_copy(r->arena, &(dxi_draft_value){original, type, .body = body}, 1,
                                     sizeof(dxi_draft_value))
                          : NULL;
}

/* A body gets constants of its own, since shape inference elsewhere does not look outside it for them. */
dxi_draft_value *dxi_emit_constant(dxi_rewriter *r, const dx_type *type, const dx_value *original)
{
    dxi_draft_body *body = r->open;
    dxi_draft_value *constant = type ? dxi_map_get(&body->constant_of_type, type) : NULL;
    if (constant || !type)
        return constant;
    constant = dxi_new_draft_value(r, body, original, type);
    if (!constant || !DXI_PUSH(r->arena, body->constants, constant) ||
        !dxi_map_put(&body->constant_of_type, type, constant))
        return NULL;
    constant->is_constant = true;
    return constant;
}

/* Equal nodes. */

static bool are_same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

static bool is_same_attr(const dxi_attr *a, const dxi_attr *b)
{
    if (!b || a->kind != b->kind || a->count != b->count)
        return false;
    switch (a->kind) {
    case DX_ATTR_INT:
    case DX_ATTR_FLOAT:
        return a->integer == b->integer; /* The bits, which tell 0.0 from -0.0. */
    case DX_ATTR_INTS:
    case DX_ATTR_FLOATS:
        return are_same_bytes(a->data, b->data, a->count * sizeof(int64_t));
    case DX_ATTR_STRING:
        return strcmp(a->string, b->string) == 0;
    case DX_ATTR_TYPE:
        return a->data == b->data && dx_type_contents(a->data).items;
    default:
        return false;
    }
}

static bool have_same_attributes(const dx_node *a, const dx_node *b)
{
    for (const dxi_attr *attr = a->attrs; attr; attr = attr->next)
        if (!is_same_attr(attr, dxi_find_attr(b, attr->name)))
            return false;
    for (size_t i = 0; i < a->output_count; i++)
        if (a->outputs[i].omitted != b->outputs[i].omitted)
            return false;
    return a->version == b->version && dx_node_attr_count(a) == dx_node_attr_count(b);
}

static bool is_same_new_attr(const dxi_draft_attr *a, const dxi_draft_attr *b)
{
    return !a->name == !b->name && a->integer == b->integer && a->list.count == b->list.count &&
           are_same_bytes(a->list.items, b->list.items, a->list.count * sizeof(int64_t));
}

static bool is_same_node(const void *member, const void *wanted)
{
    const dxi_draft_node *a = member, *b = wanted;
    if (!a->body->is_open || a->is_copy != b->is_copy || strcmp(a->op, b->op) != 0 ||
        a->input_count != b->input_count || a->output_count != b->output_count ||
        !are_same_bytes((const void *)a->inputs, (const void *)b->inputs, a->input_count * sizeof(void *)))
        return false;
    return a->is_copy
               ? a->original && b->original && have_same_attributes(a->original, b->original)
               : is_same_new_attr(&a->attrs[0], &b->attrs[0]) && is_same_new_attr(&a->attrs[1], &b->attrs[1]);
}

static const dx_node *copied_node(const dxi_draft_node *node)
{
    return node->is_copy ? node->original : NULL;
}

static uint64_t hash_of(const dxi_draft_node *node)
{
    uint64_t hash = dxi_hash_bytes(node->op, strlen(node->op));
    for (size_t i = 0; i < node->input_count; i++)
        hash = dxi_hash_mix(hash, (uintptr_t)node->inputs[i]);
    for (size_t i = 0; i < DX_COUNT(node->attrs); i++)
        hash = dxi_hash_mix(hash, (uint64_t)node->attrs[i].integer);
    uint64_t of_attributes = 0;
    const dx_node *original = copied_node(node);
    for (const dxi_attr *attr = original ? original->attrs : NULL; attr; attr = attr->next)
        if (attr->kind == DX_ATTR_INT || attr->kind == DX_ATTR_FLOAT || attr->kind == DX_ATTR_TYPE)
            of_attributes += dxi_hash_mix(0, (uint64_t)attr->integer);
        else if (attr->kind == DX_ATTR_INTS)
            of_attributes += dxi_hash_bytes(attr->data, attr->count * sizeof(int64_t));
    return dxi_hash_mix(hash, of_attributes);
}

/* A second name for a list takes an Identity, which old versions lack. A string attribute ends at a NUL. */
static bool has_only_numbers(const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].omitted &&
            (node->outputs[i].type->kind != DX_TYPE_TENSOR || node->outputs[i].type->dtype == DX_STRING))
            return false;
    return dx_type_dtype(dx_value_type(dx_node_input(node, 0))) != DX_STRING;
}

/* Runtimes fuse a quantised operator with the nodes around it, and need one of those for each reader. */
static bool may_be_shared(const dxi_draft_node *node)
{
    const dx_node *original = copied_node(node);
    if (!original || node->is_unique)
        return !node->is_unique;
    return dxi_is_pure(original) && has_only_numbers(original) && have_same_attributes(original, original) &&
           !dxi_is_builtin(original, "QuantizeLinear") && !dxi_is_builtin(original, "DequantizeLinear");
}

/* New nodes. */

static bool make_outputs(dxi_rewriter *r, dxi_draft_node *node, const dx_type *type)
{
    node->outputs = DXI_NEW(r->arena, dxi_draft_value, node->output_count + 1);
    for (size_t i = 0; node->outputs && i < node->output_count; i++) {
        const dx_value *original = node->original ? &node->original->outputs[i] : NULL;
        const dx_type *own = node->types ? node->types[i] : original ? original->type : type;
        node->outputs[i] = (dxi_draft_value){original, own, node, node->body};
    }
    return node->outputs != NULL;
}

static dxi_draft_node *copy_of(dxi_rewriter *r, const dxi_draft_node *model, const dx_type *type)
{
    dxi_draft_node *node = dxi_copy(r->arena, model, 1, sizeof *model);
    if (!node)
        return NULL;
    node->inputs = DXI_NEW(r->arena, dxi_draft_value *, model->input_count + 1);
    for (size_t i = 0; node->inputs && i < model->input_count; i++)
        node->inputs[i] = model->inputs[i];
    for (size_t i = 0; i < DX_COUNT(node->attrs); i++)
        if (node->attrs[i].list.items)
            node->attrs[i].list.items =
                dxi_copy(r->arena, node->attrs[i].list.items, node->attrs[i].list.count, sizeof(int64_t));
    return make_outputs(r, node, type) && dxi_ok(r->ctx) ? node : NULL;
}

/* A Shape stands right after what it reads, so that it keeps no tensor in memory. */
static bool follows_its_input(const dxi_draft_node *node)
{
    return !node->is_copy && strcmp(node->op, "Shape") == 0;
}

dxi_draft_node *dxi_emit_node(dxi_rewriter *r, dxi_draft_node model, const dx_type *type)
{
    if (!dxi_ok(r->ctx))
        return NULL;
    model.body = follows_its_input(&model) ? model.inputs[0]->body : r->open;
    model.output_count = model.original ? model.original->output_count : 1;
    const bool is_shared = may_be_shared(&model);
    const uint64_t hash = is_shared ? hash_of(&model) : 0;
    dxi_draft_node *node = is_shared ? dxi_set_find(&r->nodes, hash, is_same_node, &model) : NULL;
    if (node) {
        node->must_stay |= model.must_stay;
        if (model.original && model.original != node->original)
            (void)DXI_PUSH(r->arena, node->twins, model.original);
        return node;
    }
    node = copy_of(r, &model, type);
    if (!node || (is_shared && !dxi_set_add(&r->nodes, hash, node)))
        return NULL;
    dxi_insert_draft_node(node, follows_its_input(node) ? node->inputs[0]->producer : node->body->last);
    for (size_t i = 0; i < node->output_count && !dxi_is_pinned(r->roles, node->original); i++)
        dxi_offer_sizes(r, &node->outputs[i]);
    return node;
}

dxi_draft_value *dxi_emit_new(dxi_rewriter *r, dxi_draft_node model, const dx_type *type)
{
    dxi_draft_node *node = dxi_emit_node(r, model, type);
    return node ? &node->outputs[0] : NULL;
}

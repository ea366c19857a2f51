/* Inference knows nothing of places, so it is a second opinion on each shape that the walk intends. */
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "passes/unfreeze/unfreezing.h"

typedef struct verifier {
    const dxi_unfreezing *job;
    dx_ctx *ctx;
    const dxi_refusal *refusal;
} verifier;

#define REFUSE(v, node, ...) \
    ((v)->refusal = dxi_new_refusal((v)->ctx, node, dxi_format(&(v)->ctx->arena, __VA_ARGS__), NULL))

/* A file's opset is known only from its nodes. */
static bool is_opset_unknown(const dx_graph *old)
{
    return dxi_version_of(old) == INT64_MAX && dx_node_source(dx_graph_node(old, 0));
}

static void check_errors(verifier *v, const dx_graph *built)
{
    const dx_diagnostic *error = dxi_first_error(built->diagnostics.items, built->diagnostics.count);
    if (error)
        REFUSE(v, error->node, "with a dynamic batch it would fail: %s", error->message);
    const bool lacks_opset = is_opset_unknown(v->job->old);
    for (size_t i = 0; i < built->subgraphs.count && !v->refusal; i++) {
        const dx_subgraph *subgraph = built->subgraphs.items[i];
        for (size_t k = 0; k < subgraph->nodes.count && subgraph->is_inferred && !v->refusal; k++) {
            const dx_node *node = subgraph->nodes.items[k];
            if (!node->source && lacks_opset)
                REFUSE(v, NULL, "the repair needs %s, and the model has no other node of ONNX's own domain",
                       node->op);
            else if (!node->source && !node->has_builtin_rule && node->version == dxi_version_of(v->job->old))
                REFUSE(v, NULL, "the repair needs %s, which opset %lld lacks", node->op,
                       (long long)node->version);
        }
    }
}

/* What a graph needs, but for the batch that it was pinned to, and that no size is 0. The caller frees them.
 */
static dx_facts *usual_sizes(const verifier *v, const dx_graph *needing, const dx_graph *built)
{
    dx_ctx *ctx = v->ctx;
    dx_facts *facts = dx_facts_new(ctx);
    for (size_t i = 0; i < needing->requirements.count; i++)
        if (!dxi_has_symbol(ctx, needing->requirements.items[i].condition, v->job->batch))
            dx_facts_assume(facts, needing->requirements.items[i].condition);
    for (size_t i = 0; i < built->top.inputs.count; i++) {
        const dx_exprs dims = built->top.inputs.items[i]->type->dims;
        for (size_t axis = 0; axis < dims.count; axis++)
            if (dims.items[axis]->flags & DXI_SYMBOLIC)
                dx_facts_assume(facts, dx_ge(ctx, dims.items[axis], dx_integer(ctx, 1)));
    }
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return facts;
}

static bool is_proved(const verifier *v, dx_facts *facts, const dx_expr *claim)
{
    const bool holds =
        dx_facts_decide(facts, claim) == DX_YES || dx_facts_prove(facts, claim, NULL) == DX_PROVED;
    return !dxi_forgive(v->ctx, DX_ERR_DOMAIN) && holds;
}

static void check_requirements(verifier *v, const dx_graph *built, dx_facts *facts)
{
    for (size_t i = 0; i < built->requirements.count && !v->refusal; i++) {
        const dx_requirement *requirement = &built->requirements.items[i];
        if (!is_proved(v, facts, requirement->condition))
            REFUSE(v, requirement->node, "with a dynamic batch it would require %s",
                   dx_print(v->ctx, requirement->condition));
    }
}

static bool is_dropped(const verifier *v, dx_facts *facts, const dx_expr *condition)
{
    return !dx_expr_has_fresh_symbol(condition) && !dxi_has_symbol(v->ctx, condition, v->job->batch) &&
           !is_proved(v, facts, condition);
}

/* The new nodes were made for sizes that meet all the old requirements, so the new graph must refuse any
 * others. A runtime may skip a node that nothing reads. The elements of an input are not tracked once it has
 * the batch. */
static void check_dropped_requirements(verifier *v, const dx_graph *built)
{
    const dx_graph *old = v->job->old;
    dx_facts *facts = usual_sizes(v, built, built);
    for (size_t i = 0; i < v->job->dropped.count && !v->refusal; i++) {
        const dxi_premise *dropped = &v->job->dropped.items[i];
        if (is_dropped(v, facts, dropped->condition))
            REFUSE(v, dropped->node, "no output needs it, yet it alone requires %s",
                   dx_print(v->ctx, dropped->condition));
    }
    for (const dx_requirement *r = old->requirements.items;
         r && r < old->requirements.items + old->requirements.count; r++)
        if (!v->refusal && !dxi_has_input_value(v->ctx, r->condition) && is_dropped(v, facts, r->condition))
            REFUSE(v, r->node, "its repair holds only where %s, and would not check that",
                   dx_print(v->ctx, r->condition));
    dx_facts_free(facts);
}

static bool has_intended_shape(const verifier *v, dx_facts *facts, const dxi_draft_value *value)
{
    const dx_exprs intended = value->type->dims, actual = value->built->type->dims;
    if (!intended.items || !actual.items)
        return !intended.items || value->built->opaque;
    for (size_t axis = 0; axis < intended.count && axis < actual.count; axis++) {
        const dx_expr *a = intended.items[axis], *b = actual.items[axis];
        if (a != b && !dx_expr_has_fresh_symbol(a) && !dx_expr_has_fresh_symbol(b) &&
            !is_proved(v, facts, dx_eq(v->ctx, a, b)))
            return false;
    }
    return actual.count == intended.count;
}

static void check_shapes(verifier *v, const dxi_draft_body *draft, dx_facts *facts)
{
    dxi_arena scratch = {.ctx = v->ctx};
    dxi_map agreed = {.arena =
                          &scratch}; /* From an intended type to the last one that it was proved to match. */
    for (const dxi_draft_node *node = draft->first; node && !v->refusal && dxi_ok(v->ctx);
         node = node->next) {
        for (const dxi_draft_value *value = node->outputs; value < node->outputs + node->output_count;
             value++) {
            if (value->built->omitted || dxi_map_get(&agreed, value->type) == value->built->type)
                continue;
            if (!has_intended_shape(v, facts, value))
                REFUSE(v, node->original ? node->original : value->built->producer,
                       "with a dynamic batch it would give %s, which is not shown to be %s",
                       dx_type_print(v->ctx, value->built->type), dx_type_print(v->ctx, value->type));
            dxi_map_put(&agreed, value->type, value->built->type);
        }
    }
    dxi_arena_free(&scratch);
}

const dxi_refusal *dxi_verify_unfrozen(const dxi_unfreezing *job, const dxi_draft_body *draft,
                                       dx_graph *built)
{
    verifier v = {job, built->ctx};
    dx_facts *facts = usual_sizes(&v, job->old, built);
    check_errors(&v, built);
    check_requirements(&v, built, facts);
    check_shapes(&v, draft, facts);
    check_dropped_requirements(&v, built);
    dx_facts_free(facts);
    return v.refusal;
}

/* shared-name: exporters call a state's height `height` though it is half the frame's, and a mask `seq`
 * though it is `past + seq`. Runtimes check no names, so such a model runs, but here it has a requirement
 * that cramps a size, or an error. The names are blamed only if inference with other names is rid of that. */
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "passes/advice/command.h"
#include "passes/advice/cramped.h"
#include "passes/advice/kinds.h"
#include "passes/advice/separation.h"

#include <string.h>

enum {
    MOST_SIZES_TRIED = 4,
    MOST_RELATIONS = 2,
    LARGEST_RELATION = 24 /* Nodes of a formula that fits on a line. */
};

typedef DXI_LIST(const dx_requirement *) requirement_list;

/* A separation, and the requirements that it is rid of. */
typedef struct remedy {
    dxi_separation separation;
    requirement_list lifted;
} remedy;

static requirement_list find_hints(dxi_advisor *advisor, const dx_graph *graph)
{
    requirement_list hints = {0};
    dx_facts *no_facts = dx_facts_new(advisor->ctx);
    for (size_t i = 0; i < graph->requirements.count && dxi_ok(advisor->ctx); i++)
        if (dxi_hints_at_shared_name(no_facts, &graph->requirements.items[i]))
            (void)DXI_PUSH(&advisor->scratch, hints, &graph->requirements.items[i]);
    dx_facts_free(no_facts);
    return hints;
}

static dxi_map symbols_in(dxi_advisor *advisor, requirement_list requirements)
{
    dxi_map symbols = {.arena = &advisor->scratch};
    for (size_t i = 0; i < requirements.count; i++)
        dxi_collect_symbols(advisor->ctx, requirements.items[i]->condition, &symbols);
    return symbols;
}

/* Returns what the claims declare, each size once. */
static dxi_expr_list declared_sizes(dxi_advisor *advisor, const dxi_separation *s)
{
    dxi_map seen = {.arena = &advisor->scratch};
    dxi_expr_list sizes = {0};
    for (size_t i = 0; i < s->claims.count; i++) {
        const dx_expr *declared = s->claims.items[i].declared;
        if (dxi_map_add(&seen, declared))
            (void)DXI_PUSH(&advisor->scratch, sizes, declared);
    }
    return sizes;
}

/* Judging a separation. */

/* Takes out the requirements on a size that is cramped in the separation, under whatever name. */
static void keep_uncramped(dxi_advisor *advisor, const dxi_separation *s, dxi_map *cramped,
                           requirement_list *lifted)
{
    for (size_t i = 0; i < s->claims.count; i++)
        if (dxi_map_get(cramped, s->claims.items[i].size))
            dxi_collect_symbols(advisor->ctx, s->claims.items[i].declared, cramped);
    size_t kept = 0;
    for (size_t i = 0; i < lifted->count; i++)
        if (!dxi_has_any_symbol(advisor->ctx, lifted->items[i]->condition, cramped))
            lifted->items[kept++] = lifted->items[i];
    lifted->count = kept;
}

/* Adds to a set the sizes that the requirement cramps or freezes. */
static void collect_cramped(dx_facts *no_facts, const dx_requirement *requirement, dxi_map *cramped)
{
    if (dxi_hints_at_shared_name(no_facts, requirement)) {
        dxi_collect_symbols(dx_facts_ctx(no_facts), requirement->condition, cramped);
        return;
    }
    const dx_expr *frozen = dxi_find_only_value(no_facts, requirement->condition).size;
    if (frozen)
        dxi_map_put(cramped, frozen, frozen);
}

/* A separated graph may have requirements for each of many inputs, so this stops once nothing is lifted. */
static remedy judge(dxi_advisor *advisor, dxi_separation separation, requirement_list hints)
{
    remedy r = {separation};
    const dx_graph *graph = separation.graph;
    if (!graph)
        return r;
    for (size_t i = 0; i < hints.count; i++)
        (void)DXI_PUSH(&advisor->scratch, r.lifted, hints.items[i]);
    dxi_map cramped = {.arena = &advisor->scratch};
    dx_facts *no_facts = dx_facts_new(advisor->ctx);
    for (size_t i = 0; i < graph->requirements.count && r.lifted.count > 0 && dxi_ok(advisor->ctx); i++) {
        const size_t known = cramped.count;
        collect_cramped(no_facts, &graph->requirements.items[i], &cramped);
        if (cramped.count > known)
            keep_uncramped(advisor, &separation, &cramped, &r.lifted);
    }
    dx_facts_free(no_facts);
    return r;
}

/* Returns `preferred` unless it does less, and frees the graph of the other. */
static remedy better_of(remedy preferred, remedy other)
{
    const bool is_worse = preferred.lifted.count < other.lifted.count || !preferred.separation.graph;
    dx_graph_free((is_worse ? preferred : other).separation.graph);
    return is_worse ? other : preferred;
}

static remedy narrowed(dxi_advisor *advisor, remedy whole)
{
    return better_of(judge(advisor, dxi_narrow_separation(advisor, &whole.separation), whole.lifted), whole);
}

/* The prover may fail to clear a size that is not at fault, so inference is asked whether one alone will do.
 */
static remedy with_one_size(dxi_advisor *advisor, remedy whole)
{
    const dxi_expr_list sizes = declared_sizes(advisor, &whole.separation);
    for (size_t i = 0; i < sizes.count && i < MOST_SIZES_TRIED && sizes.count > 1; i++) {
        const remedy part =
            judge(advisor, dxi_part_of_separation(advisor, &whole.separation, sizes.items[i]), whole.lifted);
        if (part.lifted.count == whole.lifted.count)
            return better_of(part, whole);
        dx_graph_free(part.separation.graph);
    }
    return whole;
}

/* The name at fault need not be in the requirement: a mask of length `seq` gives `past == 0`. */
static remedy find_remedy(dxi_advisor *advisor, requirement_list hints)
{
    const dxi_map suspects = symbols_in(advisor, hints);
    remedy r = judge(advisor, dxi_separate(advisor, &suspects), hints);
    if (r.lifted.count < hints.count)
        r = better_of(r, judge(advisor, dxi_separate(advisor, &advisor->unassumed->input_symbols), hints));
    return r.lifted.count > 0 ? with_one_size(advisor, narrowed(advisor, r)) : r;
}

/* The text. */

/* Returns "`height` and `width` on `memory`". */
static const char *claims_text(dxi_advisor *advisor, const dxi_separation *s)
{
    const dxi_expr_list sizes = declared_sizes(advisor, s);
    DXI_LIST(const char *) inputs = {0};
    for (size_t i = 0; i < s->claims.count; i++) {
        const size_t input = s->claims.items[i].input;
        if (i == 0 || input != s->claims.items[i - 1].input)
            (void)DXI_PUSH(
                &advisor->scratch, inputs,
                dxi_format(&advisor->scratch, "`%s`", advisor->unassumed->top.inputs.items[input]->name));
    }
    return DXI_ADVICE_TEXT(advisor, "%s on %s",
                           dxi_formula_enumeration(advisor, (dx_exprs){sizes.items, sizes.count}),
                           dxi_enumeration(advisor, inputs.items, inputs.count));
}

static const char *conditions_text(dxi_advisor *advisor, requirement_list requirements)
{
    dxi_expr_list conditions = {0};
    for (size_t i = 0; i < requirements.count; i++)
        (void)DXI_PUSH(&advisor->scratch, conditions, requirements.items[i]->condition);
    return dxi_formula_enumeration(advisor, (dx_exprs){conditions.items, conditions.count});
}

static bool defines(const dxi_advisor *advisor, const dx_expr *name, const dx_expr *formula)
{
    const dxi_map *declared = &advisor->unassumed->input_symbols;
    return name->kind == DX_SYMBOL && !dxi_map_get(declared, name) && formula->flags & DXI_SYMBOLIC &&
           dxi_symbols_are_in(advisor->ctx, formula, declared);
}

/* Returns a requirement's equation for a new name, or NULL if it has no short one. The other alternatives of
 * a broadcast say that a size is 1. */
static const dx_expr *relation_in(const dxi_advisor *advisor, const dx_expr *const *condition)
{
    const dx_exprs alternatives = dxi_parts(condition, DX_OR);
    for (size_t i = 0; i < alternatives.count; i++) {
        const dx_expr *part = alternatives.items[i];
        if (part->kind == DX_EQ && part->size <= LARGEST_RELATION &&
            (defines(advisor, part->operands[0], part->operands[1]) ||
             defines(advisor, part->operands[1], part->operands[0])))
            return part;
    }
    return NULL;
}

static const char *relations_note(dxi_advisor *advisor, const dx_graph *separated)
{
    const dx_expr *relations[MOST_RELATIONS];
    size_t count = 0;
    for (size_t i = 0; i < separated->requirements.count && count < MOST_RELATIONS; i++) {
        relations[count] = relation_in(advisor, &separated->requirements.items[i].condition);
        if (relations[count])
            count++;
    }
    return count ? DXI_ADVICE_TEXT(advisor, "with other names, the sizes fit where %s",
                                   dxi_formula_enumeration(advisor, (dx_exprs){relations, count}))
                 : NULL;
}

static const char *help_for(const dxi_advisor *advisor, const char *purpose, const dxi_separation *s)
{
    dxi_buffer command = dxi_start_command(advisor, purpose, "check");
    dxi_append_reading(advisor, &command, s->input_types);
    return dxi_buffer_text(&command);
}

static void warn(dxi_advisor *advisor, const remedy *r)
{
    dx_diagnostic warning = {.code = "shared-name", .node = r->lifted.items[0]->node};
    warning.message =
        DXI_ADVICE_TEXT(advisor, "sizes that look meant to differ share a name: declaring %s forces %s",
                        claims_text(advisor, &r->separation), conditions_text(advisor, r->lifted));
    warning.note = relations_note(advisor, r->separation.graph);
    warning.help = help_for(advisor, "give each size a name of its own", &r->separation);
    dxi_warn(advisor, warning);
    for (size_t i = 0; i < r->lifted.count; i++)
        dxi_collect_symbols(advisor->ctx, r->lifted.items[i]->condition, &advisor->explained);
}

/* The entries. */

/* No name on an input changes what a constant target makes of it. */
static bool is_frozen_by_constant(const dx_requirement *requirement)
{
    const dx_value *target = dxi_has_fixed_target(requirement->node) ? requirement->node->inputs[1] : NULL;
    return target && (target->is_constant || dxi_is_builtin(target->producer, "Constant"));
}

void dxi_advise_on_shared_names(dxi_advisor *advisor)
{
    const requirement_list all = find_hints(advisor, advisor->unassumed);
    requirement_list hints = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!is_frozen_by_constant(all.items[i]) && !dxi_is_given(advisor, all.items[i]->condition))
            (void)DXI_PUSH(&advisor->scratch, hints, all.items[i]);
    if (hints.count == 0)
        return;
    const remedy r = find_remedy(advisor, hints);
    if (r.lifted.count > 0)
        warn(advisor, &r);
    dx_graph_free(r.separation.graph);
}

void dxi_advise_on_errors(dxi_advisor *advisor)
{
    dx_diagnostic *error =
        (dx_diagnostic *)dxi_first_error(advisor->diagnostics->items, advisor->diagnostics->count);
    /* A node that fails by itself is more likely a true mistake, which other names would only hide. */
    if (!error || error->help || strcmp(error->code, "conflicting-requirements") != 0 ||
        advisor->graph != advisor->unassumed)
        return;
    const remedy whole = {dxi_separate(advisor, &advisor->unassumed->input_symbols)};
    if (!whole.separation.graph)
        return;
    const remedy r = narrowed(advisor, whole);
    const char *purpose =
        DXI_ADVICE_TEXT(advisor, "the conflict comes from declaring %s, so give each size a name of its own",
                        claims_text(advisor, &r.separation));
    const char *help = help_for(advisor, purpose, &r.separation);
    if (find_hints(advisor, r.separation.graph).count == 0 && dxi_ok(advisor->ctx))
        error->help = help;
    dx_graph_free(r.separation.graph);
}

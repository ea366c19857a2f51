/* frozen-size: a size that is declared dynamic, and that a requirement leaves one value. */
#include "dimexpr/symbols.h"
#include "passes/advice/batch_name.h"
#include "passes/advice/command.h"
#include "passes/advice/cramped.h"
#include "passes/advice/culprit.h"
#include "passes/advice/kinds.h"
#include "passes/advice/trial.h"

enum { MOST_WARNINGS = 4 };

typedef struct frozen {
    const dx_requirement *requirement;
    const dx_expr *size; /* A symbol, or a product of sizes. */
    int64_t value;
    bool may_be_one;     /* Too, as a size that is broadcast may. */
    const dx_node *node; /* To blame. It starts as the requirement's. */
    bool is_reported;
} frozen;

typedef DXI_LIST(frozen) frozen_list;

/* Finding them. */

/* A target of [1, 6, 8] for [batch, seq, 8] freezes both sizes, though it leaves each a few values. */
static bool find_frozen_product(dx_ctx *ctx, const dx_requirement *requirement, frozen *found)
{
    const dx_expr *condition = requirement->condition;
    if (condition->kind != DX_EQ || condition->operands[0]->kind != DX_MUL ||
        !dxi_has_fixed_target(requirement->node) || dxi_has_input_value(ctx, condition))
        return false;
    found->size = condition->operands[0];
    return dx_expr_int64(condition->operands[1], &found->value) && found->value > 0;
}

static bool is_news(const dxi_advisor *advisor, const frozen *f)
{
    return f->requirement->node && !dxi_symbols_are_in(advisor->ctx, f->size, &advisor->explained) &&
           !dxi_is_given(advisor, f->requirement->condition);
}

static frozen_list find_frozen(dxi_advisor *advisor)
{
    dx_ctx *ctx = advisor->ctx;
    const dx_graph *graph = advisor->unassumed;
    dx_facts *no_facts = dx_facts_new(ctx);
    frozen_list list = {0};
    for (size_t i = 0; i < graph->requirements.count && dxi_ok(ctx); i++) {
        const dx_requirement *requirement = &graph->requirements.items[i];
        const dxi_only_value only = dxi_find_only_value(no_facts, requirement->condition);
        frozen found = {requirement, only.size, only.value, only.may_be_one, requirement->node};
        /* A product that is a prime leaves each factor that number or 1, as a broadcast does. */
        frozen product = {requirement, .node = requirement->node};
        if ((!only.size || only.may_be_one) && find_frozen_product(ctx, requirement, &product))
            found = product;
        if (found.size && is_news(advisor, &found))
            (void)DXI_PUSH(&advisor->scratch, list, found);
    }
    dx_facts_free(no_facts);
    return list;
}

/* Another input may be all that freezes the size, as a state that is declared for a batch of 1. */

/* Returns the types of the inputs with the size in place of its value, or NULL if none has that. */
static const dx_type **spread_over_inputs(dxi_advisor *advisor, const frozen *f)
{
    const dx_type **types = dxi_copy_input_types(advisor);
    bool is_spread = false;
    for (size_t i = 0; types && i < advisor->unassumed->top.inputs.count && dxi_ok(advisor->ctx); i++) {
        const dx_exprs dims = types[i]->dims;
        const size_t axis = dxi_likely_axis(dims, f->size, f->value);
        if (axis < dims.count && !types[i]->contents.items && dxi_is_integer(dims.items[axis], f->value)) {
            dxi_set_input_size(advisor->ctx, &types[i], axis, f->size);
            is_spread = true;
        }
    }
    return is_spread ? types : NULL;
}

/* Returns NULL unless that frees the size. */
static const char *spreading_help(dxi_advisor *advisor, const frozen *f)
{
    const dx_type **types = dxi_has_fixed_target(f->node) ? NULL : spread_over_inputs(advisor, f);
    dx_graph *trial = types ? dxi_try_input_types(advisor, types) : NULL;
    if (!trial)
        return NULL;
    dxi_map still_frozen = {.arena = &advisor->scratch};
    dxi_collect_frozen_sizes(trial, &still_frozen);
    dx_graph_free(trial);
    if (dxi_map_get(&still_frozen, f->size))
        return NULL;
    dxi_buffer command =
        dxi_start_command(advisor, "another input has the number, so name it there too", "check");
    dxi_append_reading(advisor, &command, types);
    dxi_append_output(advisor, &command, "dynamic");
    return dxi_buffer_text(&command);
}

/* The warning. */

static const char *cause_of(const dxi_advisor *advisor, const frozen *f)
{
    const char *condition = dxi_formula_text(advisor, f->requirement->condition);
    if (!dxi_has_fixed_target(f->node))
        return DXI_ADVICE_TEXT(advisor, "requires %s, or else: %s", condition, f->requirement->reason);
    return DXI_ADVICE_TEXT(
        advisor, "its target [%s] %s, so %s requires %s", dxi_target_text(advisor, f->node),
        f->node->inputs[1]->type->symbolic ? "has a number where a size belongs" : "is a constant",
        f->node == f->requirement->node ? "it" : "a later node", condition);
}

static const char *declaring_help(const dxi_advisor *advisor, const frozen *first, const dxi_expr_list *sizes)
{
    if (advisor->unassumed->is_read_only)
        return "export the model again, without that limit or with the size as a number";
    const char *purpose =
        dxi_has_fixed_target(first->node)
            ? "export the model again with a target that is computed from the input's "
              "shape, or else declare the number"
            : "unless the model can be exported again without that limit, declare the number";
    dxi_buffer command = dxi_start_command(advisor, purpose, "check");
    dxi_append_reading(advisor, &command, NULL);
    for (size_t i = 0; i < sizes->count; i++)
        dxi_append_pair(&command, "--bind", sizes->items[i]->name,
                        DXI_ADVICE_TEXT(advisor, "%lld", (long long)first->value));
    dxi_append_output(advisor, &command, "fixed");
    return dxi_buffer_text(&command);
}

static const char *help_for(dxi_advisor *advisor, const frozen *first, const dxi_expr_list *sizes)
{
    if (first->size->kind != DX_SYMBOL)
        return "export the model again with a target that is computed from the input's shape";
    const char *help = spreading_help(advisor, first);
    if (help)
        return help;
    const bool is_batch = first->value > 0 && !first->may_be_one &&
                          dxi_is_frozen_batch(advisor->unassumed, first->size, first->value);
    return is_batch ? dxi_unfreeze_help(advisor, "make the batch dynamic",
                                        (dx_exprs){sizes->items, sizes->count}, first->value)
                    : declaring_help(advisor, first, sizes);
}

/* A size that must equal a frozen one is frozen with it, at a node that is not at fault. */
static bool has_same_cause(const frozen *first, const frozen *other)
{
    if (first == other)
        return true;
    const dx_node *node = other->requirement->node;
    return first->size->kind == DX_SYMBOL && other->size->kind == DX_SYMBOL && other->value == first->value &&
           (node == first->requirement->node || !dxi_has_fixed_target(node));
}

static dxi_expr_list take_sizes_of_cause(dxi_advisor *advisor, frozen_list list, const frozen *first)
{
    dxi_expr_list sizes = {0};
    for (size_t i = 0; i < list.count; i++) {
        frozen *other = &list.items[i];
        if (other->is_reported || !has_same_cause(first, other))
            continue;
        other->is_reported = true;
        if (!dxi_symbols_are_in(advisor->ctx, other->size, &advisor->explained))
            (void)DXI_PUSH(&advisor->scratch, sizes, other->size);
        dxi_collect_symbols(advisor->ctx, other->size, &advisor->explained);
    }
    return sizes;
}

static const char *message_for(dxi_advisor *advisor, const frozen *first, const dxi_expr_list *sizes)
{
    const char *names = dxi_formula_enumeration(advisor, (dx_exprs){sizes->items, sizes->count});
    const bool has_others = dx_expr_symbols(advisor->ctx, first->requirement->condition).count > 1;
    if (first->size->kind != DX_SYMBOL)
        return DXI_ADVICE_TEXT(advisor, "the sizes in %s are declared dynamic, but it can only be %lld",
                               names, (long long)first->value);
    return DXI_ADVICE_TEXT(advisor, "%s %s declared dynamic, but can only be %lld%s%s", names,
                           sizes->count > 1 ? "are" : "is", (long long)first->value,
                           first->may_be_one ? " or 1" : "", has_others ? ", unless a tensor is empty" : "");
}

static void warn(dxi_advisor *advisor, frozen_list list, frozen *first)
{
    const dxi_expr_list sizes = take_sizes_of_cause(advisor, list, first);
    if (sizes.count == 0)
        return;
    const dx_node *reshape = dxi_has_fixed_target(first->node)
                                 ? NULL
                                 : dxi_find_freezing_reshape(advisor, first->node, first->size, first->value);
    if (reshape)
        first->node = reshape;
    dx_diagnostic warning = {
        .code = "frozen-size", .node = first->node, .other_node = reshape ? first->requirement->node : NULL};
    warning.message = message_for(advisor, first, &sizes);
    warning.note = cause_of(advisor, first);
    warning.help = help_for(advisor, first, &sizes);
    dxi_warn(advisor, warning);
}

/* A fixed target is the surest cause, so those come first. */
static frozen *next_to_report(frozen_list list)
{
    frozen *next = NULL;
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].is_reported)
            continue;
        if (dxi_has_fixed_target(list.items[i].requirement->node))
            return &list.items[i];
        next = next ? next : &list.items[i];
    }
    return next;
}

void dxi_advise_on_frozen_sizes(dxi_advisor *advisor)
{
    const frozen_list list = find_frozen(advisor);
    for (size_t count = 0; count < MOST_WARNINGS && next_to_report(list) && dxi_ok(advisor->ctx); count++)
        warn(advisor, list, next_to_report(list));
}

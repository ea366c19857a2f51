/* external-constant: a shape is lost because a small constant lies in a file that was not read. */
#include "passes/advice/command.h"
#include "passes/advice/kinds.h"
#include "passes/advice/loss.h"
#include "passes/advice/sources.h"

enum { MOST_LOSSES_TRACED = 256 };

typedef struct search {
    dxi_advisor *advisor;
    dxi_map seen; /* The set of the run-time sizes so far. */
    size_t traced;
    const dx_value *first; /* The value whose shape is lost first. */
    const dx_value *constant;
    size_t count; /* Of the nodes that lose a shape in this way. */
} search;

static bool has_external_constant(const dx_graph *graph)
{
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count; k++)
            if (values->items[k]->marks & DXI_MARK_EXTERNAL)
                return true;
    }
    return false;
}

static const dx_expr *note_fresh_symbols(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    search *s = state;
    const dx_exprs symbols = dx_expr_symbols(s->advisor->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dx_expr_has_fresh_symbol(symbols.items[i]))
            dxi_map_put(&s->seen, symbols.items[i], symbols.items[i]);
    return formula;
}

/* Returns false if the value only inherits what earlier ones have lost. */
static bool has_new_loss(search *s, const dx_value *value)
{
    const size_t known = s->seen.count;
    dx_ctx *ctx = s->advisor->ctx;
    if (value->type->generated)
        dxi_map_type_formulas(ctx, dxi_type_without_values(ctx, value->type), note_fresh_symbols, s);
    return s->seen.count > known || (dxi_lacks_rank(value->type) && !dxi_source_without_rank(value));
}

static void examine(search *s, const dx_node *node)
{
    for (size_t i = 0; i < node->output_count && s->traced < MOST_LOSSES_TRACED; i++) {
        const dx_value *output = &node->outputs[i];
        if (output->omitted || !has_new_loss(s, output))
            continue;
        const dxi_loss loss = dxi_cause_of_loss(output);
        s->traced++;
        if (loss.kind != DXI_LOSS_ELEMENTS || !(loss.root->marks & DXI_MARK_EXTERNAL))
            return;
        if (s->count++ == 0) {
            s->first = output;
            s->constant = loss.root;
        }
        return;
    }
}

static void search_subgraph(search *s, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < subgraph->nodes.count && dxi_may_run(subgraph); i++)
        examine(s, subgraph->nodes.items[i]);
}

void dxi_advise_on_external_constants(dxi_advisor *advisor)
{
    const dx_graph *graph = advisor->graph;
    search s = {advisor, {.arena = &advisor->scratch}};
    if (!has_external_constant(graph))
        return;
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        search_subgraph(&s, graph->subgraphs.items[i]);
    if (!s.first)
        return;
    dxi_buffer command = dxi_start_command(advisor, "read such constants from the model's folder", "check");
    dxi_append_reading(advisor, &command, NULL);
    dxi_append_word(&command, "--read-external");
    dx_diagnostic warning = {.code = "external-constant", .node = s.first->producer};
    warning.message = DXI_ADVICE_TEXT(
        advisor, "the shape of `%s` is lost, since the constant `%s` lies in an external file", s.first->name,
        s.constant->name);
    warning.note = s.count > 1 ? "later nodes lose their shapes in the same way" : NULL;
    warning.help = dxi_buffer_text(&command);
    dxi_warn(advisor, warning);
}

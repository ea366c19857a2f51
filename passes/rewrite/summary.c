/* What a rewrite changed and relies on, as data and as text. */
#include "dimexpr/symbols.h"
#include "passes/report/page.h"
#include "passes/rewrite/rewrite_internal.h"

#include <stdlib.h>
#include <string.h>

/* Operators. */

typedef struct counter {
    dxi_arena *arena;
    dxi_map count_of_op; /* The name of an operator is one pointer in a context. */
    DXI_LIST(dx_operator_change *) counts;
} counter;

/* A call counts as one node, as it does in a file. */
static void count_nodes(counter *c, const dx_subgraph *subgraph, bool is_new)
{
    for (size_t i = 0; i < subgraph->nodes.count; i++) {
        const dx_node *node = subgraph->nodes.items[i];
        dx_operator_change *count = dxi_map_get(&c->count_of_op, node->op);
        if (!count && strcmp(node->op, "Constant") != 0) {
            count = dxi_copy(c->arena, &(dx_operator_change){node->op}, 1, sizeof *count);
            if (!count || !dxi_map_put(&c->count_of_op, node->op, count) ||
                !DXI_PUSH(c->arena, c->counts, count))
                return;
        }
        if (count)
            ++*(is_new ? &count->after : &count->before);
        for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous)
            if (inner->body)
                count_nodes(c, inner, is_new);
    }
}

static int by_nodes_lost(const void *left, const void *right)
{
    const dx_operator_change *a = left, *b = right;
    const size_t a_lost = a->before + b->after, b_lost = b->before + a->after;
    return a_lost != b_lost ? (a_lost < b_lost) - (a_lost > b_lost) : strcmp(a->op, b->op);
}

static void count_operators(dx_rewrite *rewrite, dxi_arena *scratch)
{
    counter c = {scratch, {.arena = scratch}};
    count_nodes(&c, &dx_report_graph(rewrite->report)->top, false);
    count_nodes(&c, &rewrite->graph->top, true);
    for (size_t i = 0; i < c.counts.count; i++)
        (void)DXI_PUSH(&scratch->ctx->arena, rewrite->operators, *c.counts.items[i]);
    if (rewrite->operators.count)
        qsort(rewrite->operators.items, rewrite->operators.count, sizeof(dx_operator_change), by_nodes_lost);
}

/* Reliances. */

static void rely_on(dx_rewrite *rewrite, const char *text)
{
    (void)DXI_PUSH(&rewrite->report->ctx->arena, rewrite->reliances, text);
}

/* A runtime checks the sizes that are numbers, and neither names nor formulas. */
static void rely_on_declared_names(dx_rewrite *rewrite, dxi_arena *scratch)
{
    dx_ctx *ctx = scratch->ctx;
    dxi_map seen = {.arena = scratch}, listed = {.arena = scratch};
    const dxi_value_list *inputs = &rewrite->graph->top.inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const dx_type *type = inputs->items[i]->type;
        const dx_exprs dims = type->kind == DX_TYPE_OPTIONAL ? type->element->dims : type->dims;
        for (size_t axis = 0; axis < dims.count; axis++) {
            const dx_expr *size = dims.items[axis];
            const bool is_tied =
                size && size->flags & DXI_SYMBOLIC && (size->count || dxi_map_get(&seen, size));
            if (is_tied && dxi_map_add(&listed, size))
                rely_on(rewrite, dxi_format(&ctx->arena,
                                            size->count ? "the input sizes that are declared as %s are that"
                                                        : "the input sizes named %s are equal",
                                            dx_print(ctx, size)));
            if (size)
                dxi_map_put(&seen, size, size);
        }
    }
}

static void rely_on_declared_ranks(dx_rewrite *rewrite, dxi_arena *scratch)
{
    const dx_graph *old = dx_report_graph(rewrite->report);
    dxi_map listed = {.arena = scratch};
    for (size_t i = 0; i < old->caveats.count; i++) {
        const dx_node *node = old->caveats.items[i].node;
        for (size_t k = 0; node && !node->has_builtin_rule && k < node->output_count; k++)
            if (node->outputs[k].as_declared && !dxi_map_get(&listed, node->op) &&
                dxi_map_put(&listed, node->op, node))
                rely_on(rewrite,
                        dxi_format(&scratch->ctx->arena,
                                   "the outputs of %s have the ranks that the file declares", node->op));
    }
}

static void list_reliances(dx_rewrite *rewrite, const dx_graph *trusting, dxi_arena *scratch)
{
    const dx_report *report = rewrite->report;
    dx_ctx *ctx = report->ctx;
    for (size_t i = 0; i < report->assumptions.count; i++)
        rely_on(rewrite,
                dxi_format(&ctx->arena, "%s, as assumed", dx_print(ctx, report->assumptions.items[i])));
    dxi_map stated_by_inputs = {.arena = scratch};
    for (size_t i = 0; i < report->general->top.inputs.count; i++) {
        const dx_exprs dims = report->general->top.inputs.items[i]->type->dims;
        for (size_t axis = 0; axis < dims.count; axis++)
            dxi_map_put(&stated_by_inputs, dims.items[axis], dims.items[axis]);
    }
    for (size_t i = 0; i < report->bound_sizes.count; i++) {
        const dx_expr *size = report->bound_sizes.items[i];
        if (!dxi_map_get(&stated_by_inputs, size) || dxi_is_input_value(size))
            rely_on(rewrite, dxi_format(&ctx->arena, "%s == %s, as bound", dx_print(ctx, size),
                                        dx_print(ctx, dxi_map_get(&report->bound_value_of, size))));
    }
    rely_on_declared_names(rewrite, scratch);
    rely_on_declared_ranks(rewrite, scratch);
    for (size_t i = 0; i < trusting->caveats.count; i++)
        if (trusting->caveats.items[i].kind == DX_CAVEAT_TRUSTED && trusting->caveats.items[i].condition)
            rely_on(rewrite, dxi_format(&ctx->arena, "%s: %s", trusting->caveats.items[i].reason,
                                        dx_print(ctx, trusting->caveats.items[i].condition)));
}

void dxi_summarise_rewrite(dx_rewrite *rewrite, const dx_graph *trusting)
{
    dxi_arena scratch = {.ctx = rewrite->report->ctx};
    count_operators(rewrite, &scratch);
    list_reliances(rewrite, trusting, &scratch);
    dxi_arena_free(&scratch);
}

size_t dx_rewrite_operator_count(const dx_rewrite *rewrite)
{
    return rewrite ? rewrite->operators.count : 0;
}

const dx_operator_change *dx_rewrite_operator(const dx_rewrite *rewrite, size_t index)
{
    return index < dx_rewrite_operator_count(rewrite) ? &rewrite->operators.items[index] : NULL;
}

size_t dx_rewrite_reliance_count(const dx_rewrite *rewrite)
{
    return rewrite ? rewrite->reliances.count : 0;
}

const char *dx_rewrite_reliance(const dx_rewrite *rewrite, size_t index)
{
    return index < dx_rewrite_reliance_count(rewrite) ? rewrite->reliances.items[index] : NULL;
}

/* Text. */

void dxi_write_conditions(dxi_page *page, const dx_rewrite *rewrite, const char *heading)
{
    for (size_t i = 0; i < rewrite->graph->requirements.count; i++) {
        const dx_requirement *requirement = &rewrite->graph->requirements.items[i];
        dxi_append_row(page, dxi_formula_cell(page, requirement->condition),
                       DXI_FORMAT_CELL(page, "at %s", dxi_node_cell(page, requirement->node)), NULL);
    }
    dxi_write_table(page, heading);
    for (size_t i = 0; i < rewrite->reliances.count; i++)
        dxi_append_row(page, dxi_escaped_cell(page, rewrite->reliances.items[i]), NULL, NULL);
    dxi_write_table(page, "relies on, and does not check");
}

const char *dxi_nodes_cell(dxi_page *page, const dx_rewrite *rewrite)
{
    size_t before = 0, after = 0;
    for (size_t i = 0; i < rewrite->operators.count; i++) {
        before += rewrite->operators.items[i].before;
        after += rewrite->operators.items[i].after;
    }
    return DXI_FORMAT_CELL(page, "%s, from %zu", dxi_count_cell(page, after, "node"), before);
}

void dxi_write_optimized(dxi_page *page, const dx_rewrite *rewrite, unsigned flags)
{
    (void)flags;
    if (!rewrite->graph) {
        dxi_write_styled(page, DXI_RED, "failed: ");
        dxi_append_format(&page->text, "the smaller model could not be proved to match: %s\n",
                          dxi_escaped_cell(page, rewrite->mismatch));
        return;
    }
    for (size_t i = 0; i < rewrite->operators.count; i++) {
        const dx_operator_change *count = &rewrite->operators.items[i];
        if (count->before != count->after)
            dxi_append_row(page, dxi_escaped_cell(page, count->op),
                           DXI_FORMAT_CELL(page, "%zu -> %zu", count->before, count->after), NULL);
    }
    dxi_write_table(page, "nodes");
    dxi_write_conditions(page, rewrite, "requirements, as before");
    dxi_write_gap(page);
    dxi_write_styled(page, DXI_GREEN, "ok: ");
    dxi_append_format(&page->text, "%s\n", dxi_nodes_cell(page, rewrite));
}

const char *dx_rewrite_text(dx_rewrite *rewrite, unsigned flags)
{
    if (rewrite && dxi_report_has_error(rewrite->report))
        return dx_report_text(rewrite->report, flags);
    dxi_page page;
    if (!rewrite || !dxi_open_page(&page, rewrite->report, flags))
        return NULL;
    rewrite->write(&page, rewrite, flags);
    return dxi_close_page(&page);
}

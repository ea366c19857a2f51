#include "passes/report/rename.h"

#include "dimexpr/symbols.h"
#include "infer/graph/premises.h"

typedef struct renamer {
    dx_graph *graph;
    const dxi_map *names;
    dxi_map done; /* From a formula or a type to its new form. */
} renamer;

static bool has_new_name(const renamer *r, const dx_expr *formula)
{
    const dx_exprs symbols = dx_expr_symbols(r->graph->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_map_get(r->names, symbols.items[i]))
            return true;
    return false;
}

static const dx_expr *renamed_formula(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    renamer *r = state;
    if (!formula || !(formula->flags & DXI_SYMBOLIC))
        return formula;
    const dx_expr *renamed = dxi_map_get(&r->done, formula);
    if (!renamed && has_new_name(r, formula))
        renamed = dxi_replace_symbols(r->graph->ctx, formula, r->names, NULL);
    renamed = renamed ? renamed : formula;
    dxi_map_put(&r->done, formula, renamed);
    return renamed;
}

static void rename_formula(renamer *r, const dx_expr **formula)
{
    *formula = renamed_formula(r, *formula, false);
}

static void rename_type(renamer *r, const dx_type **type)
{
    if (!*type || !(*type)->symbolic)
        return;
    const dx_type *renamed = dxi_map_get(&r->done, *type);
    if (!renamed)
        renamed = dxi_map_type_formulas(r->graph->ctx, *type, renamed_formula, r);
    if (renamed && dxi_map_put(&r->done, *type, renamed))
        *type = renamed;
}

static void rename_in_node(renamer *r, dx_node *node)
{
    rename_formula(r, &node->multiply_adds);
    for (dxi_step *step = node->last_step; step; step = step->previous) {
        rename_formula(r, &step->condition);
        rename_in_node(r, step->node);
        for (size_t i = 0; i < step->node->output_count; i++)
            rename_type(r, &step->node->outputs[i].type);
    }
}

static void rename_in_subgraph(renamer *r, dx_subgraph *subgraph)
{
    rename_formula(r, &subgraph->condition);
    rename_formula(r, &subgraph->trips);
    rename_formula(r, &subgraph->iteration);
    for (size_t i = 0; i < subgraph->values.count; i++) {
        rename_type(r, &subgraph->values.items[i]->type);
        rename_type(r, &subgraph->values.items[i]->as_declared);
    }
    for (size_t i = 0; i < subgraph->nodes.count; i++)
        rename_in_node(r, subgraph->nodes.items[i]);
    dxi_local_facts *facts = subgraph->facts;
    for (size_t i = 0; facts && i < facts->premise_count; i++)
        rename_formula(r, &((dxi_premise *)facts->premises)[i].condition);
    for (size_t i = 0; facts && i < facts->requirement_count; i++)
        rename_formula(r, &facts->requirements[i].condition);
}

static void rename_in_facts(renamer *r)
{
    dx_graph *graph = r->graph;
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dx_expr **condition = &graph->premises.items[i].condition, *stated = *condition;
        rename_formula(r, condition);
        if (*condition != stated)
            dx_facts_assume(dx_graph_facts(graph), *condition);
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
    for (size_t i = 0; i < graph->origins.count; i++) {
        dxi_origin *origin = &graph->origins.items[i];
        rename_formula(r, &origin->symbol);
        rename_formula(r, &origin->min);
        rename_formula(r, &origin->max);
    }
    dxi_sort_origins(graph);
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_exprs dims = graph->top.inputs.items[i]->type->dims;
        for (size_t axis = 0; axis < dims.count; axis++)
            dxi_collect_symbols(graph->ctx, dims.items[axis], &graph->input_symbols);
    }
}

void dxi_rename_symbols(dx_graph *graph, const dxi_map *names)
{
    dxi_arena scratch = {.ctx = graph->ctx};
    renamer r = {graph, names, {.arena = &scratch}};
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        rename_in_subgraph(&r, graph->subgraphs.items[i]);
    for (size_t i = 0; i < graph->requirements.count; i++)
        rename_formula(&r, &graph->requirements.items[i].condition);
    for (size_t i = 0; i < graph->caveats.count; i++)
        rename_formula(&r, &graph->caveats.items[i].condition);
    for (size_t i = 0; i < graph->diagnostics.count; i++)
        rename_formula(&r, &graph->diagnostics.items[i].condition);
    rename_in_facts(&r);
    dxi_arena_free(&scratch);
}

#include "passes/sizes/solver.h"

#include "dimexpr/symbols.h"
#include "infer/graph/caveats.h"

#include <string.h>

/* Words. */

void dxi_add_note(dxi_solver *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = dxi_vformat(&s->ctx->arena, format, arguments);
    va_end(arguments);
    (void)DXI_PUSH(&s->ctx->arena, s->result->notes, note);
}

void dxi_give_up(dxi_solver *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!s->result->problem)
        s->result->problem = dxi_vformat(&s->ctx->arena, format, arguments);
    va_end(arguments);
    s->result->points.count = 0;
}

const char *dxi_point_text(dxi_solver *s, const int64_t *point)
{
    dxi_buffer text = {.arena = &s->scratch};
    for (size_t i = 0; i < s->symbols.count; i++) {
        dxi_append(&text, i ? ", " : "");
        dxi_append(&text, dx_print(s->ctx, s->symbols.items[i]));
        dxi_append_format(&text, "=%lld", (long long)point[i]);
    }
    return s->symbols.count ? dxi_buffer_text(&text) : "its fixed sizes";
}

/* Points. */

bool dxi_add_point(dxi_solver *s, const int64_t *point)
{
    if (!dxi_confirm_point(s, point))
        return false;
    const int64_t *lasting = dxi_copy(&s->ctx->arena, point, s->symbols.count, sizeof(int64_t));
    return lasting && DXI_PUSH(&s->ctx->arena, s->result->points, lasting);
}

int64_t *dxi_point_near(dxi_solver *s, const int64_t *wanted)
{
    int64_t *point = dxi_ok(s->ctx) ? dxi_copy(&s->scratch, wanted, s->symbols.count, sizeof(int64_t)) : NULL;
    bool is_nearest = true;
    const dx_answer answer = point ? dxi_find_sizes_near(s->facts, s->symbols, point, &is_nearest) : DX_NO;
    s->has_gap |= answer == DX_MAYBE || (answer == DX_YES && !is_nearest);
    return answer == DX_YES ? point : NULL;
}

int64_t *dxi_point_where(dxi_solver *s, const dx_expr *condition, const int64_t *wanted)
{
    if (dx_facts_push(s->facts) != DX_OK)
        return NULL;
    int64_t *point = dx_facts_assume(s->facts, condition) == DX_OK ? dxi_point_near(s, wanted) : NULL;
    dx_facts_pop(s->facts);
    dxi_forgive(s->ctx, DX_ERR_DOMAIN);
    /* The facts may leave a condition unused that is past a limit. */
    return point && dx_expr_kind(dxi_at_point(s, condition, point)) == DX_TRUE ? point : NULL;
}

const dx_expr *dxi_at_point(dxi_solver *s, const dx_expr *formula, const int64_t *point)
{
    const dxi_mark mark = dxi_arena_mark(&s->scratch);
    const dxi_map values = dxi_map_of_sizes(&s->scratch, s->symbols, point);
    const dx_expr *value = dxi_replace_symbols(s->ctx, dxi_at_bound_sizes(s->report, formula), &values, NULL);
    dxi_arena_rewind(&s->scratch, mark);
    return value;
}

/* Conditions. */

static bool is_on_inputs(const dxi_solver *s, const dx_expr *condition)
{
    return condition && dxi_symbols_are_in(s->ctx, condition, &s->report->general->input_symbols);
}

const dx_expr *dxi_where_subgraph_runs(dxi_solver *s, const dx_subgraph *subgraph)
{
    if (!subgraph->owner)
        return dx_boolean(s->ctx, true);
    const dx_expr *outer = dxi_where_subgraph_runs(s, subgraph->owner->parent);
    return outer && is_on_inputs(s, subgraph->condition) ? dx_and(s->ctx, outer, subgraph->condition) : NULL;
}

const dx_expr *dxi_caveat_on_sizes(dxi_solver *s, const dx_caveat *caveat)
{
    if (!is_on_inputs(s, caveat->condition))
        return NULL;
    if (!caveat->node)
        return caveat->condition;
    const dx_expr *runs = dxi_where_subgraph_runs(s, caveat->node->parent);
    return runs ? dx_or(s->ctx, dx_not(s->ctx, runs), caveat->condition) : NULL;
}

/* The symbols. */

typedef struct usage {
    dxi_map in_sizes, in_conditions, seen_types;
} usage;

static const dx_expr *collect_sizes(void *state, const dx_expr *formula, bool is_size)
{
    dxi_map *symbols = state;
    if (is_size && formula)
        dxi_collect_symbols(symbols->arena->ctx, formula, symbols);
    return formula;
}

static void collect_in_subgraph(dx_ctx *ctx, const dx_subgraph *subgraph, usage *used)
{
    collect_sizes(&used->in_conditions, subgraph->condition, true);
    collect_sizes(&used->in_sizes, subgraph->trips, true);
    for (size_t i = 0; i < subgraph->values.count; i++) {
        const dx_type *type = subgraph->values.items[i]->type;
        if (type->symbolic && dxi_map_add(&used->seen_types, type))
            dxi_map_type_formulas(ctx, type, collect_sizes, &used->in_sizes);
    }
}

static usage find_usage(dxi_solver *s)
{
    const dx_graph *graph = s->report->general;
    const dxi_map empty = {.arena = &s->scratch};
    usage used = {empty, empty, empty};
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        collect_in_subgraph(s->ctx, graph->subgraphs.items[i], &used);
    for (size_t i = 0; i < graph->premises.count; i++)
        collect_sizes(&used.in_conditions, graph->premises.items[i].condition,
                      graph->premises.items[i].kind != DXI_GIVEN);
    for (size_t i = 0; i < graph->caveats.count; i++)
        collect_sizes(&used.in_conditions, graph->caveats.items[i].condition, true);
    for (size_t i = 0; i < graph->origins.count; i++)
        collect_sizes(&used.in_sizes, graph->origins.items[i].max, true);
    return used;
}

/* An empty tensor is not what anyone means by the smallest, so what makes a size starts at 1. A flag starts
 * at 0. */
static void choose_symbols(dxi_solver *s)
{
    const dx_graph *graph = s->report->general;
    dxi_expr_list symbols = dxi_input_symbols(graph, true, &s->ctx->arena);
    s->size_count = dxi_input_symbols(graph, false, &s->scratch).count;
    s->floors = DXI_NEW(&s->scratch, int64_t, symbols.count + 1);
    const usage used = symbols.count > s->size_count ? find_usage(s) : (usage){0};
    size_t count = 0;
    for (size_t i = 0; i < symbols.count && dxi_ok(s->ctx); i++) {
        const dx_expr *symbol = symbols.items[i];
        const bool is_size = i < s->size_count || dxi_map_get(&used.in_sizes, symbol);
        if (!is_size && !dxi_map_get(&used.in_conditions, symbol) &&
            !dxi_map_get(&s->report->bound_value_of, symbol))
            continue;
        s->floors[count] = is_size && (i < s->size_count || dx_facts_bounds(s->facts, symbol).max > 1);
        symbols.items[count++] = symbol;
    }
    s->result->symbols = s->symbols =
        (dx_exprs){symbols.items ? symbols.items : DXI_NEW(&s->ctx->arena, const dx_expr *, 1), count};
}

/* Preferences. */

static bool prefer(dxi_solver *s, const dx_expr *condition)
{
    const bool can_hold = dxi_find_point(s->facts, condition, NULL) == DX_YES;
    return can_hold && dx_facts_assume(s->facts, condition) == DX_OK;
}

static void prefer_each(dxi_solver *s, dxi_expr_list conditions)
{
    if (conditions.count > 1 && prefer(s, dx_make(s->ctx, DX_AND, conditions.items, conditions.count)))
        return;
    for (size_t i = 0; i < conditions.count && dxi_ok(s->ctx); i++)
        prefer(s, conditions.items[i]);
}

static void add_preferences(dxi_solver *s)
{
    const dx_graph *graph = dx_report_graph(s->report);
    dxi_expr_list caveats = {0}, floors = {0};
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        const bool is_size_limit = strncmp(caveat->reason, DXI_SIZE_LIMIT, strlen(DXI_SIZE_LIMIT)) == 0;
        if (is_size_limit || !is_on_inputs(s, caveat->condition))
            continue;
        /* Where the data picks a branch, sizes that suit every branch run with any data. */
        const dx_expr *where_it_applies = dxi_caveat_on_sizes(s, caveat);
        (void)DXI_PUSH(&s->scratch, caveats, where_it_applies ? where_it_applies : caveat->condition);
    }
    for (size_t i = 0; i < s->symbols.count; i++)
        if (!dxi_map_get(&s->report->bound_value_of, s->symbols.items[i]))
            (void)DXI_PUSH(&s->scratch, floors,
                           dx_ge(s->ctx, s->symbols.items[i], dx_integer(s->ctx, s->floors[i])));
    prefer_each(s, caveats);
    prefer_each(s, floors);
}

void dxi_start_solver(dxi_solver *s, dx_report *report, dx_sizes *result)
{
    *s = (dxi_solver){report->ctx, report, result, {.ctx = report->ctx}};
    s->facts = dxi_new_domain(report->general, report, true, &s->scratch).facts;
    /* Inference at the bound sizes may have found more. */
    for (size_t i = 0; i < dx_graph_requirement_count(report->bound); i++)
        if (dx_facts_assume(s->facts, dx_graph_requirement(report->bound, i)->condition) ==
            DX_ERR_CONTRADICTION)
            dx_facts_fail_with_conflict(s->facts);
    choose_symbols(s);
    if (!dxi_ok(s->ctx))
        return;
    add_preferences(s);
    s->confirms_points =
        dxi_has_open_caveat(s) || report->diagnostics.count > 0 || s->symbols.count > s->size_count;
}

void dxi_end_solver(dxi_solver *s)
{
    dx_cost_free(s->cost);
    dx_facts_free(s->facts);
    dxi_arena_free(&s->scratch);
}

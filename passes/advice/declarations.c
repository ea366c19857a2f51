/* declared-mismatch. Inference warns of a declaration that holds at no size. Only the finished graph can tell
 * one that holds at some sizes from one that the requirements make true. */
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"
#include "passes/advice/command.h"
#include "passes/advice/kinds.h"

#include <string.h>

enum { MOST_WARNINGS = 3, MOST_PROOFS = 64 };

static const char code[] = "declared-mismatch";

static const char *mending_help(const dxi_advisor *advisor)
{
    if (advisor->unassumed->is_read_only)
        return NULL;
    dxi_buffer command = dxi_start_command(advisor, "-o mends what the file declares", "check");
    dxi_append_reading(advisor, &command, NULL);
    dxi_append_output(advisor, &command, "annotated");
    return dxi_buffer_text(&command);
}

/* Those that hold at some sizes. */

typedef struct search {
    dxi_advisor *advisor;
    dxi_map refutations; /* From an equation to sizes at which it is false, as text, or to "" for none. */
    size_t proofs;
    bool has_scope;
    const dx_value *first;
    const char *witness; /* Of `first`. */
    size_t count;
} search;

/* Types hold only as far as what inference takes on trust does. */
static void assume_what_is_trusted(dx_graph *graph)
{
    for (size_t i = 0; i < graph->caveats.count; i++)
        if (graph->caveats.items[i].kind == DX_CAVEAT_TRUSTED && graph->caveats.items[i].condition)
            dx_facts_assume(graph->facts, graph->caveats.items[i].condition);
}

/* Exporters simplify as if no size were 0 or 1, and a declaration that fails only there misleads nobody. */
static const dx_expr *where_trivial(dx_ctx *ctx, dx_exprs symbols)
{
    const dx_expr *any = dx_boolean(ctx, false);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dx_expr_is_signed_symbol(symbols.items[i]))
            any = dx_or(ctx, any, dx_le(ctx, symbols.items[i], dx_integer(ctx, 1)));
    return any;
}

static const char *point_text(dxi_advisor *advisor, const dx_expr *equation, dx_point point)
{
    dxi_buffer text = {.arena = &advisor->scratch};
    for (size_t i = 0; i < point.symbols.count; i++)
        if (dxi_has_symbol(advisor->ctx, equation, point.symbols.items[i]))
            dxi_append_format(&text, "%s%s=%s", text.length ? ", " : "",
                              dxi_formula_text(advisor, point.symbols.items[i]),
                              dxi_formula_text(advisor, point.values.items[i]));
    return dxi_buffer_text(&text);
}

static const char *refute(search *s, const dx_expr *equation)
{
    dx_graph *graph = s->advisor->graph;
    dx_ctx *ctx = graph->ctx;
    if (!s->has_scope && (s->has_scope = dx_facts_push(graph->facts) == DX_OK))
        assume_what_is_trusted(graph);
    const dx_expr *claim = dx_or(ctx, where_trivial(ctx, dx_expr_symbols(ctx, equation)), equation);
    dx_point point = {0};
    const dx_verdict verdict = dx_facts_prove(graph->facts, claim, &point);
    dxi_forgive(ctx, DX_ERR_DOMAIN); /* A declared size such as n // 0 claims nothing. */
    return verdict == DX_REFUTED ? point_text(s->advisor, equation, point) : "";
}

/* Returns sizes that meet the requirements and at which the two differ, or "". */
static const char *where_different(search *s, const dx_expr *actual, const dx_expr *declared)
{
    dx_graph *graph = s->advisor->graph;
    if (!declared || actual == declared || !dxi_over_inputs(graph, declared) ||
        !dxi_over_inputs(graph, actual))
        return "";
    const dx_expr *equation = dx_make(graph->ctx, DX_EQ, (const dx_expr *[]){actual, declared}, 2);
    const char *known = equation ? dxi_map_get(&s->refutations, equation) : "";
    if (known || s->proofs == MOST_PROOFS)
        return known ? known : "";
    s->proofs++;
    const char *witness = refute(s, equation);
    dxi_map_put(&s->refutations, equation, witness);
    return witness;
}

static bool has_explained_size(const dxi_advisor *advisor, dx_exprs dims)
{
    for (size_t axis = 0; axis < dims.count && advisor->explained.count > 0; axis++)
        if (dxi_has_any_symbol(advisor->ctx, dims.items[axis], &advisor->explained))
            return true;
    return false;
}

static void examine(search *s, const dx_value *value)
{
    const dx_exprs dims = value->type->dims, declared = dx_type_dims(value->declared);
    if (has_explained_size(s->advisor, dims))
        return; /* The graph is at fault then, and has its warning. */
    for (size_t axis = 0; axis < dims.count && dims.count == declared.count; axis++) {
        const char *witness = where_different(s, dims.items[axis], declared.items[axis]);
        if (!*witness)
            continue;
        if (s->count++ == 0) {
            s->first = value;
            s->witness = witness;
        }
        return;
    }
}

/* Outputs come first, since callers rely on what those declare. */
static search find_partly_true(dxi_advisor *advisor)
{
    const dx_subgraph *top = &advisor->graph->top;
    search s = {advisor, .refutations = {.arena = &advisor->scratch}};
    dxi_map outputs = {.arena = &advisor->scratch};
    for (size_t i = 0; i < top->outputs.count; i++) {
        const dx_value *output = top->outputs.items[i];
        if (output->declared && dxi_map_add(&outputs, output))
            examine(&s, output);
    }
    for (size_t i = 0; i < top->values.count; i++)
        if (top->values.items[i]->declared && !dxi_map_get(&outputs, top->values.items[i]))
            examine(&s, top->values.items[i]);
    if (s.has_scope)
        dx_facts_pop(advisor->graph->facts);
    return s;
}

static void warn_of_partly_true(dxi_advisor *advisor)
{
    const search s = find_partly_true(advisor);
    if (!s.first)
        return;
    dx_diagnostic warning = {.code = code, .node = s.first->producer, .help = mending_help(advisor)};
    warning.message =
        DXI_ADVICE_TEXT(advisor, "`%s` is declared as %s, but it is %s", s.first->name,
                        dxi_type_text(advisor, s.first->declared), dxi_type_text(advisor, s.first->type));
    const char *others =
        s.count == 1   ? ""
        : s.count == 2 ? ", and 1 more declaration is like it"
                       : DXI_ADVICE_TEXT(advisor, ", and %zu more declarations are like it", s.count - 1);
    warning.note = DXI_ADVICE_TEXT(advisor, "that is wrong at %s%s", s.witness, others);
    dxi_warn(advisor, warning);
}

/* Those that hold at none. A model that was edited has them at every layer. */
static void thin_contradictions(dxi_advisor *advisor, bool can_save)
{
    dxi_diagnostic_list *list = advisor->diagnostics;
    dx_diagnostic *last = NULL;
    size_t kept = 0, seen = 0;
    for (size_t i = 0; i < list->count; i++) {
        const bool is_mismatch = strcmp(list->items[i].code, code) == 0;
        if (is_mismatch && ++seen > MOST_WARNINGS)
            continue;
        list->items[kept] = list->items[i];
        if (is_mismatch) {
            last = &list->items[kept];
            last->help = can_save ? mending_help(advisor) : NULL;
        }
        kept++;
    }
    list->count = kept;
    if (last && seen > MOST_WARNINGS)
        last->note = DXI_ADVICE_TEXT(advisor, "%zu more like these are not shown", seen - MOST_WARNINGS);
}

void dxi_advise_on_declarations(dxi_advisor *advisor)
{
    const bool runs = !dxi_has_error_since(advisor->graph, 0);
    thin_contradictions(advisor, runs);
    if (runs)
        warn_of_partly_true(advisor);
}

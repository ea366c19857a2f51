#include "infer/finish/spelling.h"

#include "infer/finish/subgraphs.h"
#include "infer/graph/premises.h"
#include "infer/graph/simplify_type.h"
#include "simplify/queries.h"

#include <stdlib.h>
#include <string.h>

/* These bound the work on a graph whose sizes are all different and huge. */
enum { MOST_SIZES = 2048, LARGEST_SIZE = 200, FIRST_SAMPLES = 3, MOST_SAMPLES = 32, MOST_FAILED_PROOFS = 16 };

typedef struct size {
    const dx_expr *formula, *spelling;
    size_t length, order;
    bool is_inner;      /* Only a body or a call has it, so its spelling yields to that of the top level. */
    uint64_t signature; /* A hash of its values at the first samples. */
} size;

typedef struct speller {
    dxi_valid_sizes *valid;
    dx_graph *graph;
    DXI_LIST(size) sizes;
    dxi_map spellings; /* Of each size that has been seen. */
    dxi_map quotients; /* To their plainest equals. */
    dxi_sample samples[MOST_SAMPLES];
    size_t sample_count, failed_proofs;
    bool lacks_samples, is_past_top_level;
    bool respells; /* Some size is not its own spelling. */
} speller;

const dx_expr *dxi_shortened(dx_ctx *ctx, const dx_expr *formula)
{
    if (formula && (!formula->count || formula->size > LARGEST_SIZE))
        return formula;
    const dx_expr *shorter = dxi_short_form(ctx, formula);
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? formula : shorter;
}

static bool has_samples(speller *s)
{
    while (!s->lacks_samples && s->sample_count < FIRST_SAMPLES) {
        s->lacks_samples = !dxi_find_sample(s->valid, s->sample_count, &s->samples[s->sample_count]);
        s->sample_count++;
    }
    return !s->lacks_samples;
}

static bool are_equal(speller *s, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = s->graph->ctx;
    if (a == b)
        return true;
    if (s->failed_proofs == MOST_FAILED_PROOFS || s->sample_count == MOST_SAMPLES ||
        dxi_is_overspent(s->graph) || !has_samples(s))
        return false;
    for (size_t i = 0; i < s->sample_count; i++)
        if (dxi_at_sample(s->valid, &s->samples[i], a, NULL) !=
            dxi_at_sample(s->valid, &s->samples[i], b, NULL))
            return false;
    dx_point point = {0};
    const dx_verdict verdict = dx_facts_prove(s->valid->facts, dx_eq(ctx, a, b), &point);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    if (verdict == DX_REFUTED) {
        s->samples[s->sample_count] = dxi_sample_at(s->valid, point, s->sample_count);
        s->sample_count++;
    }
    s->failed_proofs += verdict == DX_UNKNOWN;
    return verdict == DX_PROVED;
}

/* Returns `n // d` or `(n + d - 1) // d` for `(n + c) // d`, if the remainders that n may have make them
 * equal. Otherwise returns the quotient itself. */
static const dx_expr *plainer_quotient(speller *s, const dx_expr *quotient)
{
    dx_ctx *ctx = s->graph->ctx;
    const dx_expr *sum = quotient->operands[0], *divisor = quotient->operands[1];
    int64_t offset = 0, constant = 0;
    if (sum->kind != DX_ADD || sum->count != 2 || !dxi_map_get(&s->valid->is_listed, sum->operands[0]) ||
        !dx_expr_int64(sum->operands[1], &offset) || !dx_expr_int64(divisor, &constant) || offset <= 0 ||
        offset >= constant)
        return quotient;
    const dx_expr *plainer = dxi_map_get(&s->quotients, quotient);
    if (plainer)
        return plainer;
    plainer = dx_floordiv(ctx, sum->operands[0], divisor);
    if (!are_equal(s, quotient, plainer))
        plainer = dx_ceildiv(ctx, sum->operands[0], divisor);
    if (!are_equal(s, quotient, plainer))
        plainer = quotient;
    return plainer && dxi_map_put(&s->quotients, quotient, plainer) ? plainer : quotient;
}

/* Returns `whole` with plainer quotients for those in `part`. */
static const dx_expr *with_plainer_quotients(speller *s, const dx_expr *whole, const dx_expr *part)
{
    const dx_expr *plainer = part->kind == DX_FLOORDIV ? plainer_quotient(s, part) : part;
    if (plainer != part)
        return dx_substitute(s->graph->ctx, whole, &part, &plainer, 1);
    for (size_t i = 0; i < part->count; i++)
        whole = with_plainer_quotients(s, whole, part->operands[i]);
    return whole;
}

static const dx_expr *note_size(void *state, const dx_expr *formula, bool is_size)
{
    speller *s = state;
    dx_ctx *ctx = s->graph->ctx;
    if (!is_size || !(formula->flags & DXI_SYMBOLIC) || formula->size > LARGEST_SIZE ||
        s->spellings.count == MOST_SIZES || dxi_map_get(&s->spellings, formula))
        return formula;
    const dx_expr *spelling = dxi_shortened(ctx, with_plainer_quotients(s, formula, formula));
    const char *text = dx_print(ctx, spelling);
    s->respells |= spelling != formula;
    if (text && dxi_map_put(&s->spellings, formula, spelling) && dxi_concerns_users(s->graph, formula))
        DXI_PUSH(&s->graph->scratch, s->sizes,
                 (size){formula, spelling, strlen(text), s->sizes.count, s->is_past_top_level});
    return formula;
}

/* Takes the size's signature, and respells it if it is in fact a constant. */
static void take_signature(speller *s, size *of)
{
    const dx_expr *constant = NULL;
    for (size_t i = 0; i < FIRST_SAMPLES; i++) {
        const dx_expr *value = dxi_at_sample(s->valid, &s->samples[i], of->formula, NULL);
        of->signature = dxi_hash_mix(of->signature, value ? value->hash : 0);
        constant = i == 0 || value == constant ? value : NULL;
    }
    if (constant && constant->kind == DX_INTEGER && constant->integer.small >= 0 &&
        are_equal(s, of->spelling, constant)) {
        of->spelling = constant;
        of->length = 0;
    }
}

static int by_class_then_length(const void *left, const void *right)
{
    const size *a = left, *b = right;
    if (a->signature != b->signature)
        return a->signature < b->signature ? -1 : 1;
    if (a->is_inner != b->is_inner)
        return a->is_inner ? 1 : -1;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* A proof of equality covers only the points where both sides are defined. A size of the top level is defined
 * wherever the graph runs, but one of a body only where that body does. */
static bool may_stand_for_others(const size *of)
{
    return !of->is_inner || !(of->spelling->flags & DXI_PARTIAL);
}

static void merge_equal_sizes(speller *s)
{
    size *sizes = s->sizes.items;
    for (size_t i = 0; i < s->sizes.count; i++)
        take_signature(s, &sizes[i]);
    qsort(sizes, s->sizes.count, sizeof *sizes, by_class_then_length);
    /* The distinct spellings of a class so far lie from `first` to `end`. */
    for (size_t i = 0, first = 0, end = 0; i < s->sizes.count; i++) {
        const size next = sizes[i];
        if (i && next.signature != sizes[first].signature)
            first = end = i;
        size_t kept = first;
        while (kept < end &&
               !(may_stand_for_others(&sizes[kept]) && are_equal(s, sizes[kept].spelling, next.spelling)))
            kept++;
        if (kept == end)
            sizes[end++] = next;
        dxi_map_put(&s->spellings, next.formula, sizes[kept].spelling);
        s->respells |= sizes[kept].spelling != next.formula;
    }
}

/* The facts have merged the bare symbols that are equal. */
static bool may_hide_equal_sizes(const speller *s)
{
    for (size_t i = 0; i < s->sizes.count; i++)
        if (s->sizes.items[i].formula->count)
            return true;
    return false;
}

static const dx_expr *respell(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const speller *s = state;
    const dx_expr *spelling = dxi_map_get(&s->spellings, formula);
    return spelling ? spelling : formula;
}

static const dx_type *note_sizes(speller *s, const dx_type *type)
{
    return dxi_map_type_formulas(s->graph->ctx, type, note_size, s);
}

/* Returns the type simplified, and notes its sizes. */
static const dx_type *simplify_and_note(speller *s, const dx_type *type)
{
    dx_ctx *ctx = s->graph->ctx;
    const dx_type *simplified = dxi_simplify_type(s->graph, type);
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? type : note_sizes(s, simplified);
}

static const dx_type *respell_type(speller *s, const dx_type *type)
{
    return dxi_map_type_formulas(s->graph->ctx, type, respell, s);
}

/* Replaces the type of each value that is not an input of the graph, and rewrites each distinct type once. */
static void rewrite_types(speller *s, const dx_subgraph *subgraph, dxi_map *done,
                          const dx_type *(*rewrite)(speller *, const dx_type *))
{
    for (size_t i = 0; i < subgraph->values.count && dxi_ok(s->graph->ctx); i++) {
        dx_value *value = subgraph->values.items[i];
        if (!value->type->symbolic || value->is_input)
            continue;
        const dx_type *type = dxi_map_get(done, value->type);
        if (!type) {
            type = rewrite(s, value->type);
            if (!type || !dxi_map_put(done, value->type, type))
                return;
        }
        value->type = type;
    }
}

void dxi_respell_types(dxi_valid_sizes *valid)
{
    dx_graph *graph = valid->graph;
    speller s = {valid, graph};
    dxi_map simplified = {.arena = &graph->scratch}, noted = simplified, respelled = simplified;
    s.spellings = s.quotients = (dxi_map){.arena = &graph->scratch};
    for (size_t i = 0; i < graph->top.inputs.count; i++)
        simplify_and_note(&s, graph->top.inputs.items[i]->type);
    rewrite_types(&s, &graph->top, &simplified, simplify_and_note);
    dxi_simplify_subgraphs(graph);
    s.is_past_top_level = true;
    for (size_t i = 1; i < graph->subgraphs.count; i++)
        rewrite_types(&s, graph->subgraphs.items[i], &noted, note_sizes);
    if (may_hide_equal_sizes(&s) && has_samples(&s))
        merge_equal_sizes(&s);
    for (size_t i = 0; i < graph->subgraphs.count && s.respells; i++) {
        dx_subgraph *subgraph = graph->subgraphs.items[i];
        rewrite_types(&s, subgraph, &respelled, respell_type);
        if (subgraph->trips)
            subgraph->trips = respell(&s, subgraph->trips, true);
    }
}

#include "infer/graph/diagnostics.h"
#include "passes/advice/kinds.h"

/* A question that outgrows a limit only goes unanswered. */
static void consult(dxi_advisor *advisor, void (*kind)(dxi_advisor *advisor))
{
    if (dxi_ok(advisor->ctx))
        kind(advisor);
    dxi_forgive(advisor->ctx, DX_ERR_LIMIT);
    dxi_forgive(advisor->ctx, DX_ERR_DOMAIN);
}

void dxi_advise(dxi_advisor *advisor)
{
    advisor->scratch = (dxi_arena){.ctx = advisor->ctx};
    advisor->explained = (dxi_map){.arena = &advisor->scratch};
    if (dxi_has_error_since(advisor->graph, 0)) {
        consult(advisor, dxi_advise_on_errors);
    } else if (!dxi_has_error_since(advisor->unassumed, 0)) {
        consult(advisor, dxi_advise_on_shared_names);
        consult(advisor, dxi_advise_on_frozen_sizes);
        consult(advisor, dxi_advise_on_folded_batch);
    }
    consult(advisor, dxi_advise_on_declarations);
    consult(advisor, dxi_advise_on_external_constants);
    dxi_arena_free(&advisor->scratch);
}

void dxi_warn(dxi_advisor *advisor, dx_diagnostic warning)
{
    warning.severity = DX_SEVERITY_WARNING;
    if (dxi_ok(advisor->ctx))
        (void)DXI_PUSH(&advisor->ctx->arena, *advisor->diagnostics, warning);
}

bool dxi_is_given(const dxi_advisor *advisor, const dx_expr *condition)
{
    return advisor->given && dx_facts_decide(advisor->given, condition) == DX_YES;
}

const char *dxi_formula_text(const dxi_advisor *advisor, const dx_expr *formula)
{
    const char *text = dx_print(advisor->ctx, formula);
    return text ? text : "";
}

const char *dxi_type_text(const dxi_advisor *advisor, const dx_type *type)
{
    const char *text = dx_type_print(advisor->ctx, type);
    return text ? text : "";
}

const char *dxi_target_text(const dxi_advisor *advisor, const dx_node *reshape)
{
    const dx_exprs target = dx_type_contents(reshape->inputs[1]->type);
    dxi_buffer text = {.arena = &advisor->ctx->arena};
    for (size_t i = 0; i < target.count; i++)
        dxi_append_format(&text, "%s%s", i ? ", " : "", dxi_formula_text(advisor, target.items[i]));
    return dxi_buffer_text(&text);
}

const char *dxi_enumeration(const dxi_advisor *advisor, const char *const *items, size_t count)
{
    enum { MOST_NAMED = 3 };
    const size_t named = count > MOST_NAMED + 1 ? MOST_NAMED : count;
    dxi_buffer text = {.arena = &advisor->ctx->arena};
    for (size_t i = 0; i < named; i++) {
        dxi_append(&text, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        dxi_append(&text, items[i]);
    }
    if (named < count)
        dxi_append_format(&text, " and %zu more", count - named);
    return dxi_buffer_text(&text);
}

const char *dxi_formula_enumeration(dxi_advisor *advisor, dx_exprs formulas)
{
    const char **items = DXI_NEW(&advisor->scratch, const char *, formulas.count);
    for (size_t i = 0; items && i < formulas.count; i++)
        items[i] = dxi_format(&advisor->scratch, "`%s`", dxi_formula_text(advisor, formulas.items[i]));
    return items ? dxi_enumeration(advisor, items, formulas.count) : "";
}

#include "passes/advice/advice.h"

void dxi_advise(dxi_advisor *advisor)
{
    advisor->scratch = (dxi_arena){.ctx = advisor->ctx};
    advisor->explained = (dxi_map){.arena = &advisor->scratch};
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

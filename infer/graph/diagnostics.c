#include "infer/graph/diagnostics.h"

#include <string.h>

/* Text. */

static const char *copy_text(dx_graph *graph, const char *text)
{
    return text ? dxi_copy_text(&graph->arena, text, strlen(text)) : NULL;
}

bool dx_graph_borrow_text(dx_graph *graph, bool borrows)
{
    if (!graph)
        return false;
    const bool borrowed = graph->borrows_text;
    graph->borrows_text = borrows;
    return borrowed;
}

const char *dxi_graph_text(dx_graph *graph, const char *text)
{
    if (!text || !*text)
        return "";
    const char *kept = graph->borrows_text ? text : copy_text(graph, text);
    return kept ? kept : "";
}

const char *dxi_graph_vformat(dx_graph *graph, const char *format, va_list arguments)
{
    if (!dxi_ok(graph->ctx))
        return NULL;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const char *text = copy_text(graph, dxi_vformat(&graph->scratch, format, arguments));
    dxi_arena_rewind(&graph->scratch, mark);
    return text;
}

const char *dxi_graph_format(dx_graph *graph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = dxi_graph_vformat(graph, format, arguments);
    va_end(arguments);
    return text;
}

/* Diagnostics. */

const dx_diagnostic *dxi_first_error(const dx_diagnostic *diagnostics, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (diagnostics[i].severity == DX_SEVERITY_ERROR)
            return &diagnostics[i];
    return NULL;
}

bool dxi_has_error_since(const dx_graph *graph, size_t first)
{
    return first < graph->diagnostics.count &&
           dxi_first_error(graph->diagnostics.items + first, graph->diagnostics.count - first);
}

bool dxi_is_dtype_error(const dx_diagnostic *diagnostic)
{
    return diagnostic->severity == DX_SEVERITY_ERROR && strcmp(diagnostic->code, "dtype-mismatch") == 0;
}

void dxi_keep_dtype_errors(dx_graph *graph, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < graph->diagnostics.count; i++)
        if (dxi_is_dtype_error(&graph->diagnostics.items[i]))
            graph->diagnostics.items[kept++] = graph->diagnostics.items[i];
    graph->diagnostics.count = kept;
}

void dx_graph_add_diagnostic(dx_graph *graph, dx_severity severity, const char *code, const dx_node *node,
                             const char *format, ...)
{
    if (!dxi_accept(dx_graph_ctx(graph), code && format))
        return;
    if (!graph->open->is_inferred &&
        !(graph->open->checks_dtypes && dxi_is_dtype_error(&(dx_diagnostic){severity, code})))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = dxi_graph_vformat(graph, format, arguments);
    va_end(arguments);
    if (message)
        DXI_PUSH(&graph->lists, graph->diagnostics, (dx_diagnostic){severity, code, message, node});
}

bool dxi_is_new_cause(dx_graph *graph, const void *cause)
{
    if (!dxi_ok(graph->ctx))
        return false;
    dxi_cause *known = dxi_map_get(&graph->causes, cause);
    if (known && known->stands)
        return false;
    if (!known)
        known = DXI_NEW(&graph->lists, dxi_cause, 1);
    if (!known)
        return false;
    *known = (dxi_cause){graph->last_cause, true};
    graph->last_cause = known;
    return dxi_map_put(&graph->causes, cause, known);
}

bool dxi_refuse_errors(dx_ctx *ctx, const dx_diagnostic *diagnostics, size_t count)
{
    const dx_diagnostic *error = dxi_first_error(diagnostics, count);
    if (error)
        dx_ctx_fail(ctx, DX_ERR_SHAPE, "the model cannot run: %s", error->message);
    return dxi_ok(ctx);
}

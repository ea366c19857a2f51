#include "formats/onnx/dim_names.h"

#include "dimexpr/symbols.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool looks_numbered(const char *text)
{
    return (text[0] == 'u' || text[0] == 'v') && text[1] && !text[1 + strspn(text + 1, DIGITS)];
}

/* The names that stay. */

static void take(dxi_dim_names *names, const dxi_name *name)
{
    if (name)
        dxi_map_put(&names->taken, name, name);
}

static void take_with_words(void *state, const dxi_name *name)
{
    dxi_dim_names *names = state;
    if (dxi_map_get(&names->taken, name) || !dxi_map_put(&names->taken, name, name))
        return;
    for (const char *word = name->text; *word; word += strcspn(word, WORD_CHARACTERS)) {
        const size_t length = strspn(word, WORD_CHARACTERS);
        take(names, dxi_intern_name(names->model, (dxi_span){(const uint8_t *)word, length}));
        word += length;
    }
}

static void take_dims(dxi_dim_names *names, dxi_span type)
{
    dxi_visit_dim_names(names->model, type, take_with_words, names);
}

static void take_value_names(dxi_dim_names *names, const dxi_definition *definitions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (looks_numbered(definitions[i].name->text))
            take(names, definitions[i].name);
}

static void take_names_in_scope(dxi_dim_names *names, const dxi_onnx_graph *scope);

static void take_names_in_attributes(dxi_dim_names *names, dxi_onnx_attributes attributes)
{
    for (size_t i = 0; i < attributes.count; i++) {
        const dxi_onnx_attribute *attribute = &attributes.items[i];
        if (attribute->kind == DXI_ONNX_GRAPH)
            take_names_in_scope(names, attribute->graph);
        else if (attribute->kind == DXI_ONNX_TYPE)
            take_dims(names, (dxi_span){attribute->data, attribute->count});
    }
}

static void take_names_in_scope(dxi_dim_names *names, const dxi_onnx_graph *scope)
{
    take_value_names(names, scope->inputs.items, scope->inputs.count);
    take_value_names(names, scope->constants.items, scope->constants.count);
    for (size_t i = 0; i < scope->nodes.count; i++) {
        take_value_names(names, scope->nodes.items[i]->outputs, scope->nodes.items[i]->output_count);
        take_names_in_attributes(names, scope->nodes.items[i]->attributes);
    }
    if (dxi_map_get(&names->declarations->scopes, scope))
        return;
    for (size_t i = 0; i < scope->inputs.count; i++)
        take_dims(names, scope->inputs.items[i].declared);
    for (size_t i = 0; i < scope->outputs.count; i++)
        take_dims(names, scope->outputs.items[i].type);
    for (size_t i = 0; i < scope->value_infos.count; i++)
        take_dims(names, scope->value_infos.items[i].type);
}

static void note_input_size(void *state, const dxi_name *name)
{
    dxi_dim_names *names = state;
    const dx_expr *size = dxi_map_get(&names->model->formulas, name);
    if (size)
        dxi_collect_symbols(names->model->ctx, size, &names->on_inputs);
    take_with_words(names, name);
}

static void take_names_of_input(dxi_dim_names *names, const dxi_definition *input)
{
    const dx_type *type = dxi_map_get(&names->declarations->types, input);
    if (type)
        dxi_collect_symbols_of_type(names->model->ctx, type, &names->on_inputs);
    else
        dxi_visit_dim_names(names->model, input->declared, note_input_size, names);
}

dxi_dim_names dxi_new_dim_names(dxi_onnx_model *model, const dxi_declarations *declarations, dxi_arena *arena)
{
    const dxi_map empty = {.arena = arena};
    dxi_dim_names names = {model, declarations, arena, empty, empty, empty, empty};
    for (size_t i = 0; i < model->inputs.count; i++)
        take_names_of_input(&names, model->inputs.items[i]);
    for (size_t i = 0; i < model->graph.value_infos.count; i++)
        if (!model->graph.value_infos.items[i].use.name->definition)
            take_dims(&names, model->graph.value_infos.items[i].type);
    take_names_in_scope(&names, &model->graph);
    for (size_t i = 0; i < model->functions.count; i++) {
        take_names_in_scope(&names, &model->functions.items[i]->body);
        take_names_in_attributes(&names, model->functions.items[i]->defaults);
    }
    return names;
}

/* Spelling. */

static bool is_taken(const dxi_dim_names *names, const char *text)
{
    const dxi_name *name = dxi_find_name(names->model, text);
    return name && dxi_map_get(&names->taken, name);
}

static bool is_input_symbol(const dxi_dim_names *names, const char *text)
{
    const dx_expr *symbol = dxi_find_symbol(names->model->ctx, text);
    return symbol &&
           (dxi_map_get(&names->on_inputs, symbol) ||
            (!dx_expr_has_fresh_symbol(symbol) && dxi_map_get(&names->declarations->input_symbols, symbol)));
}

static bool keeps_its_name(const dxi_dim_names *names, const dx_expr *symbol)
{
    return dxi_map_get(&names->on_inputs, symbol) ||
           (is_input_symbol(names, dx_expr_name(symbol)) && !is_taken(names, dx_expr_name(symbol)));
}

static const dx_expr *next_numbered_size(dxi_dim_names *names)
{
    char text[32];
    do
        (void)snprintf(text, sizeof text, "u%zu", names->next_number++);
    while (is_taken(names, text) || is_input_symbol(names, text));
    return dx_symbol(names->model->ctx, text);
}

static const dx_expr *spell_formula(dxi_dim_names *names, const dx_expr *dim)
{
    dx_ctx *ctx = names->model->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, dim);
    bool changes = false;
    for (size_t i = 0; i < symbols.count; i++) {
        if (keeps_its_name(names, symbols.items[i]))
            continue;
        /* A size cannot stand for an element that may be negative, so it stands for the whole. */
        if (symbols.items[i] == dim || dx_expr_is_signed_symbol(symbols.items[i]))
            return next_numbered_size(names);
        changes = true;
    }
    const dx_expr **spelled = changes ? DXI_NEW(names->arena, const dx_expr *, symbols.count) : NULL;
    for (size_t i = 0; spelled && i < symbols.count; i++)
        spelled[i] = dxi_spell_dim(names, symbols.items[i]);
    return spelled ? dx_substitute(ctx, dim, symbols.items, spelled, symbols.count) : dim;
}

const dx_expr *dxi_spell_dim(dxi_dim_names *names, const dx_expr *dim)
{
    if (!dim || dx_expr_kind(dim) == DX_INTEGER)
        return dim;
    const dx_expr *spelling = dxi_map_get(&names->spellings, dim);
    if (!spelling)
        spelling = spell_formula(names, dim);
    return spelling && dxi_map_put(&names->spellings, dim, spelling) ? spelling : NULL;
}

bool dxi_is_over_inputs(const dxi_dim_names *names, const dx_expr *dim)
{
    return dim && dxi_symbols_are_in(names->model->ctx, dim, &names->declarations->input_symbols);
}

bool dxi_keeps_label(dxi_dim_names *names, const dx_expr *dim, dxi_span text)
{
    const dxi_name *label = dim && dx_expr_has_fresh_symbol(dim) ? dxi_intern_name(names->model, text) : NULL;
    if (!label || !label->length || looks_numbered(label->text) || is_taken(names, label->text) ||
        is_input_symbol(names, label->text) || strpbrk(label->text, " +-*%(") || strstr(label->text, "//"))
        return false;
    const dx_expr *holder = dxi_map_get(&names->labels, label);
    return holder ? holder == dim : dxi_map_put(&names->labels, label, dim);
}

#include "formats/torch/guards.h"

#include "formats/lowering/lowering.h"
#include "formats/torch/guard_code.h"
#include "formats/torch/recorded.h"

#include <dimexpr/simplify.h>

#define GUARDS "torch.export.guards"

/* What each symbol of the export stands for, in the sizes that the inputs now have. */
typedef struct binding {
    dxi_lowering *l;
    const dx_expr **symbols, **sizes;
    size_t count;
} binding;

static bool is_bound(const binding *b, const dx_expr *formula)
{
    const dx_exprs symbols = dx_expr_symbols(b->l->ctx, formula);
    size_t found = 0;
    for (size_t i = 0; i < symbols.count; i++)
        for (size_t k = 0; k < b->count; k++)
            found += symbols.items[i] == b->symbols[k];
    return found == symbols.count;
}

static const dx_expr *bound(const binding *b, const dx_expr *formula)
{
    return dx_substitute(b->l->ctx, formula, b->symbols, b->sizes, b->count);
}

/* An exported size is a number, a symbol, or a*symbol + b. */
static void solve_for_symbol(binding *b, const dx_expr *exported, const dx_expr *actual)
{
    dxi_lowering *l = b->l;
    const dx_exprs symbols = dx_expr_symbols(l->ctx, exported);
    if (symbols.count != 1 || is_bound(b, exported))
        return;
    const dx_expr *offset = dx_substitute(l->ctx, exported, symbols.items, (const dx_expr *[]){DXI_N(0)}, 1);
    const dx_expr *at_one = dx_substitute(l->ctx, exported, symbols.items, (const dx_expr *[]){DXI_N(1)}, 1);
    b->symbols[b->count] = symbols.items[0];
    b->sizes[b->count++] = exported == actual ? symbols.items[0]
                                              : dx_floordiv(l->ctx, dx_sub(l->ctx, actual, offset),
                                                            dx_sub(l->ctx, at_one, offset));
}

/* The sizes of a tensor, or the value of an integer. */
static dx_exprs measures_of(const dxi_torch_input *input, const dx_type *type)
{
    return input->value->kind == DXI_TORCH_TENSOR ? dx_type_dims(type) : dx_type_contents(type);
}

static void require_as_exported(binding *b, const dxi_torch_input *input, const dx_type *type)
{
    dxi_lowering *l = b->l;
    const dx_exprs exported = measures_of(input, input->exported), actual = measures_of(input, type);
    if (dx_type_dtype(type) != dx_type_dtype(input->exported))
        dx_note_unchecked(l->site,
                          "an input has another dtype than it was exported with, which operators may refuse");
    if (exported.items && exported.count != actual.count)
        dx_reject(l->site, "`%s` was exported with rank %zu, not %zu", input->value->name, exported.count,
                  actual.count);
    for (size_t axis = 0; axis < exported.count && dxi_lowering_ok(l); axis++) {
        solve_for_symbol(b, exported.items[axis], actual.items[axis]);

        dx_require(l->site, dx_eq(l->ctx, actual.items[axis], bound(b, exported.items[axis])),
                   "axis %zu of `%s` was exported as %s", axis, input->value->name,
                   dx_print(l->ctx, exported.items[axis]));
    }
}

static void require_ranges(const binding *b, const json_t *ranges)
{
    dxi_lowering *l = b->l;
    const char *text = NULL;
    const json_t *range = NULL;
    json_object_foreach((json_t *)ranges, text, range)
    {
        /* Of a size that depends on data, the graph itself asserts the range. */
        const dx_expr *size = dxi_torch_formula(l->ctx, text);
        if (!size || !is_bound(b, size))
            continue;
        const json_t *least = json_object_get(range, "min_val"), *most = json_object_get(range, "max_val");
        if (json_is_integer(least))
            dx_require(
                l->site, dx_ge(l->ctx, bound(b, size), DXI_N(json_integer_value(least))),
                json_integer_value(least) == 2
                    ? "torch.export takes a dynamic size to be at least 2, unless its Dim says otherwise"
                    : "a size is below the range that it was exported for");
        if (json_is_integer(most))
            dx_require(l->site, dx_le(l->ctx, bound(b, size), DXI_N(json_integer_value(most))),
                       "a size is above the range that it was exported for");
    }
}

static void require_guards(dxi_lowering *l, const dxi_torch_program *program, const json_t *guards)
{
    dxi_guard_reader reader = dxi_new_guard_reader(program);
    for (size_t i = 0; i < json_array_size(guards) && dxi_lowering_ok(l); i++) {
        const dx_expr *condition = dxi_read_guard(&reader, json_string_value(json_array_get(guards, i)));
        if (condition)
            dx_require(l->site, condition, "a guard of the export fails");
        else
            dx_note_unchecked(l->site, "a guard speaks of more than sizes, or cannot be read");
    }
    dxi_free_guard_reader(&reader);
}

static void infer_guards(dx_ctx *ctx, dx_site *site)
{
    dxi_lowering l = dxi_start_lowering(ctx, site);
    const dxi_torch_program *program = dx_node_source(dx_site_node(site));
    size_t room = 0;
    for (size_t i = 0; dx_site_ok(site) && i < program->input_count; i++)
        room += measures_of(&program->inputs[i], program->inputs[i].exported).count;
    binding b = {&l, (const dx_expr **)dx_ctx_alloc(ctx, room, sizeof(dx_expr *)),
                 (const dx_expr **)dx_ctx_alloc(ctx, room, sizeof(dx_expr *))};
    for (size_t i = 0; dx_site_ok(site) && i < program->input_count; i++)
        require_as_exported(&b, &program->inputs[i], dx_value_type(dx_node_input(dx_site_node(site), i)));
    if (!dx_site_ok(site))
        return;
    require_ranges(&b, json_object_get(program->root, "range_constraints"));
    require_guards(&l, program, json_object_get(program->root, "guards_code"));
}

void dxi_build_torch_guards(const dxi_torch_program *program, dx_graph *graph)
{
    if (!program->has_replaced_inputs &&
        !json_object_size(json_object_get(program->root, "range_constraints")) &&
        !json_array_size(json_object_get(program->root, "guards_code")))
        return;
    const dx_value **inputs =
        (const dx_value **)dx_ctx_alloc(program->ctx, program->input_count, sizeof(dx_value *));
    for (size_t i = 0; inputs && i < program->input_count; i++)
        inputs[i] = program->inputs[i].value->built;
    dxi_register_lowering(program->ctx, GUARDS, infer_guards, NULL);
    dx_node *node = dx_node_new(graph, GUARDS, inputs, program->input_count);
    dx_node_set_name(node, "guards");
    dx_node_set_source(node, program);
    dx_node_infer(node, NULL, 0);
}

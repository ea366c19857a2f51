#include "formats/torch/guards.h"

#include "formats/lowering/lowering.h"
#include "formats/torch/guard_code.h"
#include "formats/torch/recorded.h"

#include <dimexpr/simplify.h>

#define GUARDS "torch.export.guards"

/* An exported size is a number, a symbol, or a*symbol + b. */
static void solve_for_symbol(dxi_lowering *l, dxi_torch_program *program, const dx_expr *exported,
                             const dx_expr *actual)
{
    const dx_exprs symbols = dx_expr_symbols(l->ctx, exported);
    if (symbols.count != 1 || dxi_in_built_sizes(program, exported))
        return;
    const dx_expr *offset = dx_substitute(l->ctx, exported, symbols.items, (const dx_expr *[]){DXI_N(0)}, 1);
    const dx_expr *at_one = dx_substitute(l->ctx, exported, symbols.items, (const dx_expr *[]){DXI_N(1)}, 1);
    const dx_expr *slope = dx_sub(l->ctx, at_one, offset);
    const bool is_linear =
        slope != DXI_N(0) && exported == dx_add(l->ctx, dx_mul(l->ctx, slope, symbols.items[0]), offset);
    const dx_expr *size = exported == actual ? symbols.items[0]
                          : is_linear        ? dx_floordiv(l->ctx, dx_sub(l->ctx, actual, offset), slope)
                                             : NULL;
    program->symbols[program->symbol_count] = symbols.items[0];
    program->sizes[program->symbol_count] = size;
    program->symbol_count += size != NULL;
}

/* The sizes of a tensor, or the value of an integer. */
static dx_exprs measures_of(const dxi_torch_input *input, const dx_type *type)
{
    return input->value->kind == DXI_TORCH_TENSOR ? dx_type_dims(type) : dx_type_contents(type);
}

static void require_as_exported(dxi_lowering *l, dxi_torch_program *program, const dxi_torch_input *input,
                                const dx_type *type)
{
    const dx_exprs exported = measures_of(input, input->exported), actual = measures_of(input, type);
    if (dx_type_dtype(type) != dx_type_dtype(input->exported))
        dx_note_unchecked(l->site,
                          "an input has another dtype than it was exported with, which operators may refuse");
    if (exported.items && exported.count != actual.count)
        dx_reject(l->site, "`%s` was exported with rank %zu, not %zu", input->value->name, exported.count,
                  actual.count);
    for (size_t axis = 0; exported.items && axis < exported.count && dxi_lowering_ok(l); axis++) {
        solve_for_symbol(l, program, exported.items[axis], actual.items[axis]);

        const dx_expr *wanted = dxi_in_built_sizes(program, exported.items[axis]);
        if (wanted)
            dx_require(l->site, dx_eq(l->ctx, actual.items[axis], wanted),
                       "axis %zu of `%s` was exported as %s", axis, input->value->name,
                       dx_print(l->ctx, exported.items[axis]));
        else if (exported.items[axis] != actual.items[axis])
            dx_note_unchecked(l->site, "a size was exported as a formula that cannot be solved");
    }
}

static void require_ranges(dxi_lowering *l, const dxi_torch_program *program, const json_t *ranges)
{
    const char *text = NULL;
    const json_t *range = NULL;
    json_object_foreach((json_t *)ranges, text, range)
    {
        /* Of a size that depends on data, the graph itself asserts the range. */
        const dx_expr *size = dxi_in_built_sizes(program, dxi_torch_formula(l->ctx, text));
        if (!size)
            continue;
        const json_t *least = json_object_get(range, "min_val"), *most = json_object_get(range, "max_val");
        if (json_is_integer(least))
            dx_require(
                l->site, dx_ge(l->ctx, size, DXI_N(json_integer_value(least))),
                json_integer_value(least) == 2
                    ? "torch.export takes a dynamic size to be at least 2, unless its Dim says otherwise"
                    : "a size is below the range that it was exported for");
        if (json_is_integer(most))
            dx_require(l->site, dx_le(l->ctx, size, DXI_N(json_integer_value(most))),
                       "a size is above the range that it was exported for");
    }
}

static void require_guards(dxi_lowering *l, const dxi_torch_program *program, const json_t *guards)
{
    dxi_guard_reader reader = dxi_new_guard_reader(program);
    for (size_t i = 0; i < json_array_size(guards) && dxi_lowering_ok(l); i++) {
        const char *code = json_string_value(json_array_get(guards, i));
        const dx_expr *condition = dxi_read_guard(&reader, code);
        if (condition)
            dx_require(l->site, condition, "this guard of the export fails: %.300s", code);
        else
            dx_note_unchecked(
                l->site, dxi_ctx_format(l->ctx, "a guard is not understood, first %.100s", code ? code : ""));
    }
    dxi_free_guard_reader(&reader);
}

static void infer_guards(dx_ctx *ctx, dx_site *site)
{
    dxi_lowering l = dxi_start_lowering(ctx, site);
    dxi_torch_program *program = (dxi_torch_program *)dx_node_source(dx_site_node(site));
    if (dx_site_ok(site))
        program->symbol_count = 0;
    for (size_t i = 0; dx_site_ok(site) && i < program->input_count; i++)
        require_as_exported(&l, program, &program->inputs[i],
                            dx_value_type(dx_node_input(dx_site_node(site), i)));
    if (!dx_site_ok(site))
        return;
    require_ranges(&l, program, json_object_get(program->root, "range_constraints"));
    require_guards(&l, program, json_object_get(program->root, "guards_code"));
    dxi_end_lowering(&l);
}

void dxi_build_torch_guards(dxi_torch_program *program, dx_graph *graph)
{
    if (!program->has_replaced_inputs &&
        !json_object_size(json_object_get(program->root, "range_constraints")) &&
        !json_array_size(json_object_get(program->root, "guards_code")))
        return;
    const dx_value **inputs =
        (const dx_value **)dx_ctx_alloc(program->ctx, program->input_count, sizeof(dx_value *));
    for (size_t i = 0; inputs && i < program->input_count; i++)
        inputs[i] = program->inputs[i].value->built;
    size_t room = 0;
    for (size_t i = 0; i < program->input_count; i++)
        room += measures_of(&program->inputs[i], program->inputs[i].exported).count;
    program->symbols = (const dx_expr **)dx_ctx_alloc(program->ctx, room, sizeof(dx_expr *));
    program->sizes = (const dx_expr **)dx_ctx_alloc(program->ctx, room, sizeof(dx_expr *));
    program->symbol_count = 0;
    dxi_register_lowering(program->ctx, GUARDS, infer_guards, NULL);
    dx_node *node = dx_node_new(graph, GUARDS, inputs, program->input_count);
    dx_node_set_name(node, "guards");
    dx_node_set_source(node, program);
    dx_node_infer(node, NULL, 0);
}

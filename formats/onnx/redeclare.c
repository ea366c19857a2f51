#include "formats/onnx/redeclare.h"

#include "formats/onnx/encode_type.h"
#include "formats/onnx/fields.h"

static bool is_number(const dx_expr *size)
{
    return size && dx_expr_kind(size) == DX_INTEGER;
}

static bool inputs_changed(const dxi_redeclarer *r)
{
    return r->is_bound || r->is_replaced;
}

static dxi_span renamed(const dxi_redeclarer *r, const char *name, dxi_span old, uint32_t dropped)
{
    dxi_buffer out = {.arena = r->scratch};
    dxi_put_text(&out, VALUE_NAME, name);
    return dxi_finish_message(&out, old, 1U << VALUE_NAME | dropped);
}

/* Inputs. */

/* Binding only ever turns a size into a number. Unfreezing gives one a new name. */
static bool has_new_name(dx_exprs given, dx_exprs now)
{
    for (size_t axis = 0; axis < given.count && axis < now.count; axis++)
        if (now.items[axis] != given.items[axis] && dx_expr_name(now.items[axis]) &&
            (is_number(given.items[axis]) || dx_expr_name(given.items[axis])) &&
            !dx_expr_has_fresh_symbol(now.items[axis]))
            return true;
    return false;
}

/* Returns the type that the file or the user gave, before any binding, unless the rewrite has given another.
 */
static const dx_type *given_type(const dxi_redeclarer *r, size_t index)
{
    const dxi_definition *input = r->model->inputs.items[index];
    const dx_type *replaced = dxi_map_get(&r->model->replaced_inputs, input);
    const dx_type *given = replaced ? replaced : dxi_input_as_declared(r->model, input);
    const dx_type *now = dx_value_type(dx_graph_input(r->graph, index));
    return has_new_name(dx_type_dims(given), dx_type_dims(now)) ? now : given;
}

/* A name stays unless it is bound to a number. */
static const dx_expr *size_to_write(const dx_value *input, size_t axis, const dx_expr *given)
{
    const dx_exprs dims = dx_type_dims(dx_value_type(input));
    const dx_expr *bound = axis < dims.count ? dims.items[axis] : NULL;
    return bound && (is_number(bound) || !dx_expr_name(given)) ? bound : given;
}

/* Returns the dim_param of an input's size. The names that the reader makes up are in no file. */
static const dxi_name *name_in_file(const dxi_redeclarer *r, const dx_expr *size)
{
    const dxi_name *name = dx_expr_name(size) ? dxi_find_name(r->model, dx_expr_name(size)) : NULL;
    return name && dxi_map_get(&r->model->input_sizes, name) == name ? name : NULL;
}

static void compare_input(dxi_redeclarer *r, size_t index)
{
    const dxi_definition *input = r->model->inputs.items[index];
    const dx_type *declared = dxi_input_as_declared(r->model, input), *given = given_type(r, index);
    const dx_value *value = dx_graph_input(r->graph, index);
    const dx_exprs old = dx_type_dims(declared), dims = dx_type_dims(given);
    bool is_bound = false;
    r->has_new_dtype |= dx_type_dtype(given) != dx_type_dtype(declared);
    const bool has_old_rank = old.items && dims.count == old.count;
    r->has_new_rank |= old.items && !has_old_rank;
    r->is_static &= dims.items != NULL;
    for (size_t axis = 0; dims.items && axis < dims.count; axis++) {
        const dx_expr *size = size_to_write(value, axis, dims.items[axis]);
        is_bound |= is_number(size) && !is_number(dims.items[axis]);
        r->is_static &= is_number(size);
        const dxi_name *name = has_old_rank ? name_in_file(r, old.items[axis]) : NULL;
        if (dx_expr_name(size) && (name || given != declared))
            dxi_map_put(&r->input_sizes, size, size);
        if (name && size)
            dxi_map_put(&r->sizes_by_name, name, size);
    }
    r->is_bound |= is_bound;
    r->is_replaced |= given != declared;
    if (is_bound || given != declared)
        dxi_map_put(&r->changed_inputs, value, value);
}

dxi_redeclarer dxi_new_redeclarer(dxi_onnx_model *model, dx_graph *graph, dxi_arena *lasting,
                                  dxi_arena *scratch)
{
    dxi_redeclarer r = {model,
                        graph,
                        scratch,
                        .is_static = true,
                        .sizes_by_name = {.arena = lasting},
                        .input_sizes = {.arena = lasting},
                        .changed_inputs = {.arena = lasting},
                        .shielded = {.arena = lasting}};
    for (size_t i = 0; i < model->inputs.count; i++)
        compare_input(&r, i);
    return r;
}

static dxi_span encode_if_given(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return dim ? dxi_encode_dim(encoder->arena, dim, old) : old;
}

dxi_span dxi_redeclare_input(dxi_redeclarer *r, size_t index, dxi_span old)
{
    const dxi_definition *input = r->model->inputs.items[index];
    const dx_type *given = given_type(r, index);
    const bool is_replaced = given != dxi_input_as_declared(r->model, input);
    const dx_exprs given_dims = dx_type_dims(given);
    const dx_expr *dims[DX_MAX_RANK];
    bool is_changed = is_replaced;
    for (size_t axis = 0; axis < given_dims.count; axis++) {
        const dx_expr *size = size_to_write(dx_graph_input(r->graph, index), axis, given_dims.items[axis]);
        dims[axis] = is_replaced || (r->is_bound && size != given_dims.items[axis]) ? size : NULL;
        is_changed = is_changed || dims[axis];
    }
    if (!is_changed || !dxi_can_encode_type(given))
        return old;
    const dx_type *type =
        dx_partial_tensor_type(r->model->ctx, dx_type_dtype(given),
                               given_dims.items ? (dx_exprs){dims, given_dims.count} : given_dims);
    const dxi_type_encoder encoder = {.arena = r->scratch, .encode_dim = encode_if_given};
    return type ? dxi_encode_value_info(&encoder, input->name->text, type, old) : old;
}

static bool have_other_numbers(dx_exprs wanted, dx_exprs fallback)
{
    if (!wanted.items || !fallback.items)
        return false;
    for (size_t i = 0; i < wanted.count && wanted.count == fallback.count; i++)
        if (is_number(wanted.items[i]) && wanted.items[i] != fallback.items[i])
            return true;
    return wanted.count != fallback.count;
}

bool dxi_default_is_ruled_out(const dxi_redeclarer *r, size_t index)
{
    const dx_type *type = dx_value_type(dx_graph_input(r->graph, index));
    const dx_type *fallback = r->model->inputs.items[index]->constant;
    return (dx_type_dtype(type) && dx_type_dtype(type) != dx_type_dtype(fallback)) ||
           have_other_numbers(dx_type_dims(type), dx_type_dims(fallback)) ||
           have_other_numbers(dx_type_contents(type), dx_type_contents(fallback));
}

/* The sizes of other values. */

typedef struct place {
    dxi_redeclarer *redeclarer;
    dxi_role role;
    bool is_top_level;
    bool has_foreign_names;  /* Those of a function mean nothing outside it. */
    bool shapes_empty_stack; /* A loop that never runs takes the sizes of its output from this declaration. */
    bool is_inferred;
    bool is_only_an_output; /* Of the model. No node reads it, so its sizes are for people. */
    bool is_shielded;
} place;

/* A size that only a requirement makes a number would let a runtime fold away the node that enforces it. In a
 * body, sizes hold only where it runs. */
static bool rests_on_inputs(const place *at, const dx_expr *size)
{
    const dxi_redeclarer *r = at->redeclarer;
    const bool is_unconditional = dx_graph_requirement_count(r->graph) == 0;
    if (!at->is_top_level || !size)
        return false;
    if (is_number(size))
        return r->is_static || is_unconditional;
    return dxi_map_get(&r->input_sizes, size) && (is_unconditional || at->role == DXI_RESULT);
}

static bool is_judged(const dx_expr *size)
{
    return size && !dx_expr_has_fresh_symbol(size);
}

static bool number_holds(const place *at, int64_t declared, const dx_expr *size)
{
    int64_t actual = 0;
    /* A branch that is never taken was declared for other sizes, and a runtime infers it all the same. */
    if (declared < 0 || !at->is_inferred)
        return !inputs_changed(at->redeclarer);
    if (dx_expr_int64(size, &actual))
        return actual == declared;
    return (at->shapes_empty_stack || (at->is_only_an_output && !is_judged(size))) &&
           !at->redeclarer->is_replaced;
}

/* `claim` may be NULL. */
static dx_answer is_equal(const dxi_redeclarer *r, const dx_expr *claim, const dx_expr *size)
{
    dx_ctx *ctx = r->model->ctx;
    if (!claim || !is_judged(size))
        return DX_MAYBE;
    const dx_answer answer =
        claim == size ? DX_YES : dx_facts_decide(dx_graph_facts(r->graph), dx_eq(ctx, claim, size));
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? DX_MAYBE : answer; /* A name such as n // 0 claims nothing. */
}

/* To a runtime, a name says only that all sizes which have it are equal. */
static bool name_holds(const place *at, const dxi_name *name, const dx_expr *size)
{
    dxi_redeclarer *r = at->redeclarer;
    const dx_expr *holder = dxi_map_get(&r->sizes_by_name, name);
    if (is_equal(r, holder, size) == DX_YES)
        return true;
    if (at->has_foreign_names || r->is_replaced)
        return false;
    if (r->is_bound ? is_judged(size) || dxi_claimed_size(r->model, name)
                    : is_equal(r, dxi_claimed_size(r->model, name), size) == DX_NO)
        return false;
    if (at->is_only_an_output || !at->is_inferred)
        return true;
    return size && (holder ? holder == size : dxi_map_put(&r->sizes_by_name, name, size));
}

/* Returns the name or number that the inputs now have in place of this name, or NULL if it is as it was. */
static const dx_expr *successor_of(const dxi_redeclarer *r, const dxi_name *name)
{
    const dx_expr *size = inputs_changed(r) ? dxi_map_get(&r->sizes_by_name, name) : NULL;
    return is_judged(size) && size != dxi_claimed_size(r->model, name) ? size : NULL;
}

static dxi_span replace_dim(const place *at, const dx_expr *size, dxi_span old)
{
    return dxi_encode_dim(at->redeclarer->scratch, at->is_shielded && is_number(size) ? NULL : size, old);
}

static dxi_span choose_dim(const dxi_type_encoder *encoder, const dx_expr *size, dxi_span old)
{
    const place *at = encoder->state;
    const dxi_redeclarer *r = at->redeclarer;
    const dxi_fields dim = dxi_find_oneof(r->model->ctx, old, DIM_KINDS);
    const dxi_name *name = dim.payload.size > 0 ? dxi_intern_name(r->model, dim.payload) : NULL;
    if (name && name_holds(at, name, size))
        return successor_of(r, name) ? replace_dim(at, successor_of(r, name), old) : old;
    if (dim.number == DIM_VALUE ? number_holds(at, (int64_t)dim.integer, size)
                                : !name && old.bytes && !inputs_changed(r))
        return old;
    return replace_dim(at, rests_on_inputs(at, size) ? size : NULL, old);
}

/* Their dtypes and ranks. */

/* Returns the dims to judge, which are NULL where the graph does not know them, or no list to leave out the
 * shape. A rank in a body holds only where it runs, and onnxruntime reads off the declaration whether a
 * loop's counter is a scalar. */
static dx_exprs dims_to_judge(const place *at, dx_exprs actual, dx_exprs declared)
{
    const dxi_redeclarer *r = at->redeclarer;
    if (actual.items && declared.items && actual.count == declared.count)
        return actual;
    if (actual.items && at->is_top_level && (declared.items || (inputs_changed(r) && !at->is_shielded)))
        return actual;
    if (at->role == DXI_ARGUMENT)
        return r->has_new_rank && declared.count > 0 ? actual : declared;
    /* Results keep a rank that cannot be judged, since those of a model and of a Scan must have one. */
    const bool may_be_unconfirmed = !at->is_inferred || at->role == DXI_RESULT;
    return actual.items || r->has_new_rank || !may_be_unconfirmed ? (dx_exprs){0} : declared;
}

/* `declared` has no sizes. */
static const dx_type *type_to_judge(const place *at, const dx_type *actual, const dx_type *declared)
{
    const dxi_redeclarer *r = at->redeclarer;
    if (dx_type_kind_of(actual) > DX_TYPE_TENSOR || dx_type_kind_of(declared) > DX_TYPE_TENSOR)
        return r->has_new_dtype || r->has_new_rank ? actual : declared;
    const dx_dtype dtype = dx_type_dtype(dx_type_dtype(actual) || r->has_new_dtype ? actual : declared);
    return dx_partial_tensor_type(r->model->ctx, dtype,
                                  dims_to_judge(at, dx_type_dims(actual), dx_type_dims(declared)));
}

static const char *name_in(const dxi_redeclarer *r, dxi_span info)
{
    const dxi_name *name = dxi_intern_name(r->model, dxi_find_field(r->model->ctx, info, VALUE_NAME));
    return name ? name->text : "";
}

static bool is_read(const dx_value *value)
{
    for (const dx_use *use = dx_value_first_use(value); use; use = dx_use_next(use))
        if (dx_use_node(use))
            return true;
    return false;
}

static bool shapes_empty_stack(const dxi_redeclarer *r, const dx_value *result)
{
    dx_ctx *ctx = r->model->ctx;
    const dx_expr *trips = dx_subgraph_trips(dx_value_parent(result));
    return trips && !is_read(result) && is_equal(r, dx_integer(ctx, 0), trips) != DX_NO;
}

dxi_span dxi_redeclare(dxi_redeclarer *r, const dx_value *value, dxi_role role, const dxi_onnx_graph *scope,
                       dxi_span old)
{
    dx_ctx *ctx = r->model->ctx;
    const bool is_top_level = value && !dx_subgraph_owner(dx_value_parent(value));
    const place at = {r,
                      role,
                      .is_top_level = is_top_level,
                      .has_foreign_names = scope && scope->function,
                      .is_only_an_output = is_top_level && role == DXI_RESULT && !is_read(value),
                      .is_inferred = dx_subgraph_is_inferred(dx_value_parent(value)),
                      .shapes_empty_stack = role == DXI_RESULT && shapes_empty_stack(r, value),
                      .is_shielded = value && dxi_map_get(&r->shielded, value)};
    const bool is_needed = role != DXI_INNER_VALUE;
    const dxi_span old_type = dxi_find_field(ctx, old, VALUE_TYPE);
    const char *name = value ? dx_value_name(value) : name_in(r, old);
    if (old_type.size == 0 && !(at.is_top_level && r->is_static && inputs_changed(r)))
        return is_needed ? renamed(r, name, old, 0) : (dxi_span){0};
    const dx_type *declared = dxi_declared_type(r->model, old_type, false);
    const dx_type *type =
        type_to_judge(&at, r->ignores_types ? NULL : dx_value_type_to_declare(value), declared);
    if (!dxi_can_encode_type(type))
        return is_needed ? renamed(r, name, old, r->has_new_dtype ? 1U << VALUE_TYPE : 0) : (dxi_span){0};
    const dxi_type_encoder encoder = {.arena = r->scratch, .encode_dim = choose_dim, .state = &at};
    const bool loses_shape = dx_type_dims(declared).items && !dx_type_dims(type).items;
    return dxi_encode_value_info(&encoder, name, type,
                                 loses_shape ? renamed(r, name, old, 1U << VALUE_TYPE) : old);
}

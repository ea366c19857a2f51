/* The types that a file declares, and what the names of their dims mean. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

#include "dimexpr/expr_internal.h"
#include "dimexpr/parse.h"

#include <string.h>

enum { DEEPEST_TYPE = 16, LONGEST_SIZE_NAME = 1024 /* It is printed again for every tensor. */ };

enum { MOST_STEPS_FOR_A_NAME = 100000 };

typedef struct type_reader type_reader;

/* Gives the formula for a dim that has a name, or for one with neither name nor size if that is NULL. */
typedef const dx_expr *dim_reader(const type_reader *r, const dxi_name *name, size_t axis);

struct type_reader {
    dxi_onnx_model *model;
    dim_reader *read_named; /* NULL if no dim is wanted. */
    const dxi_name *input;  /* NULL inside a list or a map, whose items may differ in size. */
    size_t depth;
    dxi_dim_name_visitor *visit; /* For dxi_visit_dim_names(), with its state. */
    void *state;
};

/* Exporters write these where they have no name, so two of them need not be one size. */
static bool is_placeholder(const char *name)
{
    static const char *const placeholders[] = {"", "?", "*", "None", "-1"};
    for (size_t i = 0; i < DX_COUNT(placeholders); i++)
        if (strcmp(name, placeholders[i]) == 0)
            return true;
    return false;
}

static const dx_expr *read_dim(const type_reader *r, dxi_span message, size_t axis)
{
    if (!r->read_named)
        return NULL;
    const dxi_fields dim = dxi_find_oneof(r->model->ctx, message, DIM_KINDS);
    if (dim.number == DIM_VALUE && (int64_t)dim.integer >= 0)
        return dx_integer(r->model->ctx, (int64_t)dim.integer);
    const dxi_name *name = dim.number == DIM_PARAM ? dxi_intern_name(r->model, dim.payload) : NULL;
    return r->read_named(r, name && !is_placeholder(name->text) ? name : NULL, axis);
}

static const dx_type *read_tensor_type(const type_reader *r, dxi_span message)
{
    dx_ctx *ctx = r->model->ctx;
    dx_dtype dtype = DX_DTYPE_UNKNOWN;
    dxi_span shape = {0};
    for (dxi_fields field = dxi_fields_of(ctx, message); dxi_next_field(&field);) {
        if (field.number == TENSOR_TYPE_DTYPE)
            dtype = dxi_onnx_dtype(field.integer);
        else if (field.number == TENSOR_TYPE_SHAPE)
            shape = field.payload;
    }
    const dx_expr *dims[DX_MAX_RANK];
    size_t rank = 0;
    for (dxi_fields field = dxi_fields_of(ctx, shape); dxi_next_field(&field);) {
        if (field.number == SHAPE_DIM && rank >= ctx->limits[DX_LIMIT_RANK]) {
            dxi_fail_limit(ctx, DX_LIMIT_RANK, "the rank of a declared shape");
        } else if (field.number == SHAPE_DIM) {
            dims[rank] = read_dim(r, field.payload, rank);
            rank++;
        }
    }
    return dx_partial_tensor_type(ctx, dtype, shape.bytes ? (dx_exprs){dims, rank} : (dx_exprs){0});
}

static const dx_type *read_type(const type_reader *r, dxi_span message);

static const dx_type *read_container(const type_reader *r, uint32_t kind, dxi_span message)
{
    dx_ctx *ctx = r->model->ctx;
    type_reader inner = *r;
    inner.input = kind == TYPE_OPTIONAL ? r->input : NULL;
    if (++inner.depth > DEEPEST_TYPE) {
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "a declared type is nested more than %d deep", DEEPEST_TYPE);
        return NULL;
    }
    const dx_type *element =
        read_type(&inner, dxi_find_field(ctx, message, kind == TYPE_MAP ? MAP_VALUE : CONTAINER_ELEMENT));
    if (kind == TYPE_SEQUENCE)
        return dx_uniform_list_type(ctx, element, NULL);
    if (kind == TYPE_OPTIONAL)
        return dx_optional_type(ctx, element, NULL);
    dx_dtype key = DX_DTYPE_UNKNOWN;
    for (dxi_fields field = dxi_fields_of(ctx, message); dxi_next_field(&field);)
        if (field.number == MAP_KEY)
            key = dxi_onnx_dtype(field.integer);
    return dx_map_type(ctx, key, element);
}

static const dx_type *read_type(const type_reader *r, dxi_span message)
{
    const dxi_fields kind = dxi_find_oneof(r->model->ctx, message, TYPE_KINDS);
    if (kind.number == TYPE_TENSOR || kind.number == TYPE_SPARSE_TENSOR)
        return read_tensor_type(r, kind.payload);
    return kind.number ? read_container(r, kind.number, kind.payload) : dx_unknown_type(r->model->ctx);
}

static bool is_input_size(const void *state, const char *text)
{
    const dxi_onnx_model *model = state;
    const dxi_name *name = dxi_find_name(model, text);
    return name && dxi_map_get(&model->input_sizes, name);
}

/* Returns the text as a formula in the sizes of the inputs, or NULL if it is not one. */
static const dx_expr *parse_formula(const dxi_onnx_model *model, const char *text)
{
    dx_ctx *ctx = model->ctx;
    /* A file can hold many short names that take long to multiply out. */
    const size_t steps = ctx->limits[DX_LIMIT_STEPS];
    ctx->limits[DX_LIMIT_STEPS] = steps < MOST_STEPS_FOR_A_NAME ? steps : MOST_STEPS_FOR_A_NAME;
    const dx_expr *parsed = dxi_parse_over(ctx, text, is_input_size, model);
    const dx_expr *formula = dx_expr_is_condition(parsed) ? NULL : dx_simplify(ctx, parsed);
    ctx->limits[DX_LIMIT_STEPS] = steps;
    if (ctx->status != DX_ERR_NOMEM)
        dx_ctx_clear(ctx);
    int64_t size = 0;
    if (formula && !(formula->flags & DXI_SYMBOLIC) && !(dx_expr_int64(formula, &size) && size >= 0))
        return NULL;
    return formula;
}

static const dx_expr *meaning_of(dxi_onnx_model *model, const dxi_name *name)
{
    const dx_expr *meaning = dxi_map_get(&model->formulas, name);
    if (meaning || !dxi_ok(model->ctx))
        return meaning;
    meaning = parse_formula(model, name->text);
    if (!meaning)
        meaning = dx_symbol(model->ctx, name->text);
    return meaning && dxi_map_put(&model->formulas, name, meaning) ? meaning : NULL;
}

const dx_expr *dxi_claimed_size(dxi_onnx_model *model, const dxi_name *name)
{
    const bool is_claim = dxi_map_get(&model->input_sizes, name) || strpbrk(name->text, "+-*/%(");
    return is_claim ? meaning_of(model, name) : NULL;
}

static const dx_expr *read_inner_dim(const type_reader *r, const dxi_name *name, size_t axis)
{
    (void)axis;
    return name ? dxi_claimed_size(r->model, name) : NULL;
}

const dx_type *dxi_declared_type(dxi_onnx_model *model, dxi_span message, bool with_sizes)
{
    const void **known =
        with_sizes && dxi_ok(model->ctx) ? dxi_byte_map_slot(&model->declared_types, message) : NULL;
    if (known && *known)
        return *known;
    const dx_type *type =
        read_type(&(type_reader){.model = model, .read_named = with_sizes ? read_inner_dim : NULL}, message);
    if (known && dxi_ok(model->ctx))
        *known = type;
    return type;
}

static bool claim_size_name(void *reader, const char *text)
{
    const type_reader *r = reader;
    const dxi_name *name = dxi_intern_name(r->model, (dxi_span){(const uint8_t *)text, strlen(text)});
    const void *owner = name ? dxi_map_get(&r->model->input_sizes, name) : NULL;
    if (!owner) /* Declarations that have this name now claim a size. */
        r->model->declared_types = (dxi_byte_map){.arena = &r->model->ctx->arena};
    return name && (!owner || owner == r->input) && dxi_map_put(&r->model->input_sizes, name, r->input);
}

static const dx_expr *name_dim(const type_reader *r, size_t axis)
{
    return dxi_name_unnamed_size(r->model->ctx, r->input->text, axis, claim_size_name, (void *)r);
}

static const dx_expr *read_input_dim(const type_reader *r, const dxi_name *name, size_t axis)
{
    const dx_expr *size = name ? meaning_of(r->model, name) : r->input ? name_dim(r, axis) : NULL;
    if (dx_expr_name(size) && strlen(dx_expr_name(size)) > LONGEST_SIZE_NAME)
        dx_ctx_fail(r->model->ctx, DX_ERR_FORMAT, "the name of the size %s is longer than %d bytes",
                    dxi_quoted(r->model->ctx, dx_expr_name(size)), LONGEST_SIZE_NAME);
    return size;
}

const dx_type *dxi_input_as_declared(dxi_onnx_model *model, const dxi_definition *input)
{
    return read_type(&(type_reader){.model = model, .read_named = read_input_dim, .input = input->name},
                     input->declared);
}

static const dx_expr *visit_dim(const type_reader *r, const dxi_name *name, size_t axis)
{
    (void)axis;
    if (name)
        r->visit(r->state, name);
    return NULL;
}

void dxi_visit_dim_names(dxi_onnx_model *model, dxi_span message, dxi_dim_name_visitor *visit, void *state)
{
    read_type(&(type_reader){.model = model, .read_named = visit_dim, .visit = visit, .state = state},
              message);
}

static void add_to_set(void *set, const dxi_name *name)
{
    dxi_map_put(set, name, name);
}

void dxi_collect_input_sizes(dxi_onnx_model *model)
{
    for (size_t i = 0; i < model->inputs.count; i++)
        dxi_visit_dim_names(model, model->inputs.items[i]->declared, add_to_set, &model->input_sizes);
}

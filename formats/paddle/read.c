/* Reads the blocks and operators of a program. */
#include "formats/paddle/operators.h"
#include "formats/paddle/wiring.h"

#include <dimexpr/model.h>

#include <inttypes.h>
#include <string.h>

/* Versions differ in the width of some attributes, and in a few that later ones add. */
enum { OLDEST_VERSION = 0, NEWEST_VERSION = DXI_PADDLE_3_3 };

typedef struct reader {
    dx_ctx *ctx;
    dxi_paddle_wiring wiring;
    dxi_paddle_program *program;
    int64_t version;
    size_t depth;
    dxi_paddle_tensors written; /* The variables from outside that the open block writes to, with repeats. */
} reader;

/* One operator while it is read. */
typedef struct entry {
    const json_t *json, *results;
    dxi_paddle_op *op;
} entry;

static bool is_ok(const reader *r)
{
    return dx_ctx_status(r->ctx) == DX_OK;
}

/* Fails unless `holds`, and returns whether all is well. */
static bool expect(const reader *r, const entry *e, bool holds, const char *complaint)
{
    if (!holds)
        DXI_PADDLE_DAMAGED(r->ctx, "%s %s", dxi_quoted_name(r->ctx, e->op->type), complaint);
    return is_ok(r);
}

static void keep(const reader *r)
{
    r->wiring.block->op_count++;
}

static void define_results(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    const char *dot = strchr(op->type, '.'), *stem = dot ? dot + 1 : op->type;
    op->results = dxi_define_paddle_values(&r->wiring, e->results, "%", stem);
    const json_t *number = json_object_get(json_array_get(e->results, 0), "%");
    op->name =
        number ? dxi_ctx_format(r->ctx, "%s.%" PRId64, stem, (int64_t)json_integer_value(number)) : stem;
    for (size_t i = 0; i < op->results.tensors.count && is_ok(r); i++) {
        op->results.tensors.items[i]->is_needed = i < op->results.starts[1];
        op->results.tensors.items[i]->is_renamable = true;
    }
}

static void overwrite(reader *r, dxi_paddle_tensor *variable, dxi_paddle_tensor *result)
{
    result->variable = variable;
    result->is_needed = true;
    variable->latest = result;
    variable->writes_seen = ++variable->owner->writes;
    if (variable->home != r->wiring.block)
        dxi_push_paddle_tensor(r->ctx, &r->written, variable);
}

static void share_elements(dxi_paddle_tensor *result, const dxi_paddle_tensor *operand)
{
    result->owner = operand->variable->owner;
    result->writes_seen = operand->variable->writes_seen;
}

static void find_stale_operands(const reader *r, dxi_paddle_op *op)
{
    const dxi_paddle_tensors operands = op->operands.tensors;
    for (size_t i = 0; i < operands.count; i++) {
        const dxi_paddle_tensor *variable = operands.items[i]->variable;
        if (variable->writes_seen == variable->owner->writes)
            continue;
        if (!op->is_stale && !(op->is_stale = dx_ctx_alloc(r->ctx, operands.count, sizeof(bool))))
            return;
        op->is_stale[i] = true;
    }
}

static void read_computation(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    define_results(r, e);
    op->row = dxi_register_paddle_operator(r->ctx, op->type);
    find_stale_operands(r, op);
    const bool shares =
        strcmp(op->type, "pd_op.share_data") == 0 || strcmp(op->type, "pd_op.share_data_") == 0;
    const dxi_paddle_tensors target =
        dxi_paddle_port(&op->operands, shares ? 0 : dxi_paddle_overwritten_operand(op->type));
    if (is_ok(r) && target.count == 1 && dxi_paddle_port(&op->results, 0).count == 1) {
        if (shares)
            share_elements(op->results.tensors.items[0], target.items[0]);
        else
            overwrite(r, target.items[0]->variable, op->results.tensors.items[0]);
    }
    keep(r);
}

/* Inputs, parameters and outputs. */

static dxi_paddle_tensor *define_named(reader *r, const entry *e, const char *name)
{
    define_results(r, e);
    if (!expect(r, e, name && *name && e->op->results.tensors.count == 1, "must have a name and one result"))
        return NULL;
    dxi_paddle_tensor *tensor = e->op->results.tensors.items[0];
    tensor->name = name;
    tensor->is_renamable = false;
    return tensor;
}

static void read_input(reader *r, const entry *e)
{
    dxi_paddle_tensor *input = define_named(r, e, dxi_paddle_string_attribute(e->op, "name"));
    if (expect(r, e, r->depth == 0, "stands inside a branch or a loop"))
        dxi_push_paddle_tensor(r->ctx, &r->program->top.arguments, input);
}

static void add_parameter(reader *r, const entry *e, const char *name)
{
    e->op->role = DXI_PADDLE_PARAMETER;
    if (define_named(r, e, name))
        keep(r);
}

static void read_parameter(reader *r, const entry *e)
{
    add_parameter(r, e, dxi_paddle_string_attribute(e->op, "parameter_name"));
}

/* Its result is not in a list, and its attributes have no names. */
static void read_short_parameter(reader *r, const json_t *json, dxi_paddle_op *op)
{
    enum { NAME = 3 };
    const char *name = json_string_value(json_array_get(json_object_get(json, "A"), NAME));
    json_t *results = json_array();
    if (!results || (json_object_get(json, "O") && json_array_append(results, json_object_get(json, "O"))))
        dx_ctx_fail(r->ctx, DX_ERR_NOMEM, "out of memory");
    op->type = "builtin.parameter";
    add_parameter(r, &(entry){json, results, op}, name ? dxi_ctx_format(r->ctx, "%s", name) : NULL);
    json_decref(results);
}

/* The tensor takes the output's name. One that has a name of its own goes through a node. */
static void read_fetch(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    const char *name = dxi_paddle_string_attribute(op, "name");
    if (!expect(r, e, name && *name && op->operands.tensors.count == 1, "must have a name and one operand") ||
        !expect(r, e, r->depth == 0, "stands inside a branch or a loop"))
        return;
    dxi_paddle_tensor *output = op->operands.tensors.items[0]->variable->latest;
    if (json_array_size(e->results))
        dxi_number_paddle_tensors(&r->wiring, json_array_get(e->results, 0), "%", op->operands.tensors);
    if (!output->is_renamable) {
        output = dxi_new_paddle_tensor(&r->wiring, name, dx_unknown_type(r->ctx));
        op->results = (dxi_paddle_ports){.count = 1, .starts = dx_ctx_alloc(r->ctx, 2, sizeof(size_t))};
        dxi_push_paddle_tensor(r->ctx, &op->results.tensors, output);
        if (!is_ok(r))
            return;
        op->results.starts[1] = 1;
        op->name = name;
        op->row = dxi_register_paddle_operator(r->ctx, op->type);
        keep(r);
    }
    output->name = name;
    output->is_needed = true;
    output->is_renamable = false;
    dxi_push_paddle_tensor(r->ctx, &r->program->top.results, output);
}

/* Vectors. */

static void read_combine(reader *r, const entry *e)
{
    const dxi_paddle_ports *parts = &e->op->operands;
    if (expect(r, e, json_array_size(e->results) == 1 && parts->tensors.count <= parts->count,
               "must make one vector of single values"))
        dxi_number_paddle_tensors(&r->wiring, json_array_get(e->results, 0), "%", parts->tensors);
}

static void pick_items(reader *r, const entry *e, int64_t first)
{
    const dxi_paddle_tensors vector = e->op->operands.tensors;
    const size_t count = json_array_size(e->results);
    if (!expect(r, e, first >= 0 && (uint64_t)first + count <= vector.count,
                "takes more than its vector holds"))
        return;
    for (size_t i = 0; i < count; i++)
        dxi_number_paddle_tensors(&r->wiring, json_array_get(e->results, i), "%",
                                  (dxi_paddle_tensors){vector.items + first + i, 1});
}

static void read_split(reader *r, const entry *e)
{
    pick_items(r, e, 0);
}

static void read_slice(reader *r, const entry *e)
{
    pick_items(r, e, dxi_paddle_int_attribute(e->op, "index"));
}

/* Control flow. */

static void read_block(reader *r, const json_t *region, dxi_paddle_block *block);

static void read_yield(reader *r, const entry *e)
{
    if (expect(r, e, r->depth > 0, "stands outside any branch or loop"))
        r->wiring.block->results = e->op->operands.tensors;
}

static size_t body_count(const dxi_paddle_op *op)
{
    return op->role == DXI_PADDLE_IF ? 2 : 1;
}

static void read_bodies(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    const size_t count = body_count(op);
    const json_t *regions = json_object_get(e->json, "regions");
    const dxi_paddle_tensors written_outside = r->written;
    if (++r->depth > dx_ctx_limit(r->ctx, DX_LIMIT_GRAPH_NESTING))
        dx_ctx_fail(r->ctx, DX_ERR_LIMIT,
                    "the nesting of branches and loops is past the limit `graph-nesting`");
    r->written = (dxi_paddle_tensors){0};
    op->blocks = dx_ctx_alloc(r->ctx, count, sizeof(dxi_paddle_block));
    for (size_t i = 0; i < count && expect(r, e, json_array_size(regions) == count, "lacks a body"); i++)
        read_block(r, json_array_get(regions, i), &op->blocks[i]);
    for (size_t i = 0; i < r->written.count && is_ok(r); i++) {
        if (r->written.items[i]->listed_by != op)
            dxi_push_paddle_tensor(r->ctx, &op->overwritten, r->written.items[i]);
        r->written.items[i]->listed_by = op;
    }
    r->written = written_outside;
    r->depth--;
}

/* Has the operator take each variable that it overwrites through its bodies, and give it as a result. */
static void carry_overwritten(reader *r, dxi_paddle_op *op)
{
    for (size_t i = 0; i < op->overwritten.count; i++) {
        dxi_paddle_tensor *variable = op->overwritten.items[i];
        const char *name = dxi_ctx_format(r->ctx, "%s.%s", op->name, variable->name);
        dxi_paddle_tensor *result = dxi_new_paddle_tensor(&r->wiring, name, dx_unknown_type(r->ctx));
        if (!is_ok(r))
            return;
        result->is_renamable = true;
        overwrite(r, variable, result);
        dxi_push_paddle_tensor(r->ctx, &op->results.tensors, result);
        for (size_t k = 0; k < body_count(op); k++)
            dxi_push_paddle_tensor(r->ctx, &op->blocks[k].results, variable);
        if (op->role == DXI_PADDLE_WHILE) {
            dxi_push_paddle_tensor(r->ctx, &op->operands.tensors, variable);
            dxi_push_paddle_tensor(r->ctx, &op->blocks[0].arguments, variable);
        }
    }
}

static void finish_control_flow(reader *r, dxi_paddle_op *op)
{
    for (size_t i = 0; i < op->results.tensors.count; i++)
        op->results.tensors.items[i]->is_needed = true;
    carry_overwritten(r, op);
    keep(r);
}

static void read_if(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    op->role = DXI_PADDLE_IF;
    read_bodies(r, e);
    define_results(r, e);
    for (size_t i = 0; i < body_count(op) && is_ok(r); i++)
        expect(r, e,
               op->blocks[i].results.count == op->results.tensors.count && !op->blocks[i].arguments.count,
               "has a branch that does not fit its results");
    if (expect(r, e, op->operands.tensors.count == 1, "must have one condition"))
        finish_control_flow(r, op);
}

static void read_while(reader *r, const entry *e)
{
    dxi_paddle_op *op = e->op;
    op->role = DXI_PADDLE_WHILE;
    read_bodies(r, e);
    define_results(r, e);
    const size_t carried = op->results.tensors.count;
    if (!is_ok(r) ||
        !expect(r, e,
                op->operands.tensors.count == carried + 1 && op->blocks->arguments.count == carried &&
                    op->blocks->results.count == carried + 1,
                "has a body that does not fit its operands and results"))
        return;
    for (size_t i = 0; i < carried; i++)
        share_elements(op->results.tensors.items[i], op->operands.tensors.items[1 + i]);
    finish_control_flow(r, op);
}

/* Operators and blocks. */

static const struct {
    const char *type;
    void (*read)(reader *r, const entry *e);
} structural[] = {
    {"builtin.combine", read_combine},
    {"builtin.parameter", read_parameter},
    {"builtin.slice", read_slice},
    {"builtin.split", read_split},
    {"cf.yield", read_yield},
    {"pd_op.data", read_input},
    {"pd_op.feed", read_input},
    {"pd_op.fetch", read_fetch},
    {"pd_op.if", read_if},
    {"pd_op.while", read_while},
};

const char *dxi_paddle_structural_operator(size_t index)
{
    return index < DX_COUNT(structural) ? structural[index].type : NULL;
}

/* The file has a digit in place of the dialect. */
static const char *spelled_out(dx_ctx *ctx, const char *tag)
{
    static const char *const dialects[] = {"builtin", "pd_op", "cf", "custom_op", "pd_dist"};
    const size_t dialect = (size_t)(tag[0] - '0');
    if (dialect < DX_COUNT(dialects) && tag[1] == '.')
        return dxi_ctx_format(ctx, "%s%s", dialects[dialect], tag + 1);
    return dxi_ctx_format(ctx, "unknown.%s", tag);
}

static void read_op(reader *r, const json_t *json, dxi_paddle_op *op)
{
    const char *tag = dxi_paddle_text(json, "#");
    *op = (dxi_paddle_op){.version = r->version};
    if (strcmp(tag, "p") == 0) {
        read_short_parameter(r, json, op);
        return;
    }
    if (!*tag)
        DXI_PADDLE_DAMAGED(r->ctx, "an operator has no name");
    op->type = spelled_out(r->ctx, tag);
    const entry e = {json, json_object_get(json, "O"), op};
    const json_t *operands = json_object_get(json, "I"), *attributes = json_object_get(json, "A");
    expect(r, &e, json_is_array(operands) && json_is_array(e.results) && json_is_array(attributes),
           "lacks its list of operands, results or attributes");
    dxi_read_paddle_attributes(r->ctx, attributes, op);
    op->operands = dxi_use_paddle_values(&r->wiring, operands, op->type);
    size_t i = 0;
    while (i < DX_COUNT(structural) && strcmp(structural[i].type, op->type) != 0)
        i++;
    if (is_ok(r))
        (i < DX_COUNT(structural) ? structural[i].read : read_computation)(r, &e);
}

/* A region has one block, or none if it is a branch that does nothing. */
static void read_block(reader *r, const json_t *region, dxi_paddle_block *block)
{
    const json_t *blocks = json_object_get(region, "blocks"), *json = json_array_get(blocks, 0);
    const json_t *ops = json_object_get(json, "ops");
    if (json_array_size(blocks) > 1 || !(json_is_array(ops) || (json_is_array(blocks) && !json && r->depth)))
        DXI_PADDLE_DAMAGED(r->ctx, "a region must have one block of operators");
    dxi_paddle_block *outer = r->wiring.block;
    r->wiring.block = block;
    block->is_open = true;
    block->arguments =
        dxi_define_paddle_values(&r->wiring, json_object_get(json, "args"), "#", "carried").tensors;
    block->ops = dx_ctx_alloc(r->ctx, json_array_size(ops) + 1, sizeof(dxi_paddle_op));
    for (size_t i = 0; i < json_array_size(ops) && is_ok(r); i++)
        read_op(r, json_array_get(ops, i), &block->ops[block->op_count]);
    block->is_open = false;
    r->wiring.block = outer;
}

static int64_t read_version(dx_ctx *ctx, const json_t *header)
{
    const json_t *field = json_object_get(header, "version");
    const int64_t version = json_integer_value(field);
    if (strcmp(dxi_paddle_text(header, "magic"), "pir") != 0 || !json_is_integer(field))
        DXI_PADDLE_DAMAGED(ctx, "`base_code` must have the magic \"pir\" and a version");
    else if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        dx_ctx_fail(ctx, DX_ERR_FORMAT,
                    "the Paddle program has format version %" PRId64
                    ", and dimexpr knows only versions %d to %d "
                    "(Paddle 3.0 to 3.3)",
                    version, OLDEST_VERSION, NEWEST_VERSION);
    return version;
}

static void name_input_sizes(dxi_paddle_program *program)
{
    const dxi_paddle_tensors inputs = program->top.arguments;
    const char **names = (const char **)dx_ctx_alloc(program->ctx, inputs.count + 1, sizeof(char *));
    program->input_types = (const dx_type **)dx_ctx_alloc(program->ctx, inputs.count + 1, sizeof(dx_type *));
    if (dx_ctx_status(program->ctx))
        return;
    for (size_t i = 0; i < inputs.count; i++) {
        names[i] = inputs.items[i]->name;
        program->input_types[i] = inputs.items[i]->recorded;
    }
    dx_name_unknown_sizes(program->ctx, names, program->input_types, inputs.count);
}

dxi_paddle_program *dxi_read_paddle_program(dx_ctx *ctx, const void *bytes, size_t size)
{
    json_t *root = dxi_parse_json(ctx, bytes, size, "the Paddle program");
    reader r = {ctx, dxi_start_paddle_wiring(ctx, size), dx_ctx_alloc(ctx, 1, sizeof(dxi_paddle_program))};
    r.version = read_version(ctx, json_object_get(root, "base_code"));
    if (is_ok(&r)) {
        r.program->ctx = ctx;
        const json_t *regions = json_object_get(json_object_get(root, "program"), "regions");
        read_block(&r, json_array_size(regions) == 1 ? json_array_get(regions, 0) : NULL, &r.program->top);
        name_input_sizes(r.program);
    }
    json_decref(root);
    return is_ok(&r) ? r.program : NULL;
}

/* Reads the bytes as a model, reports on it and annotates it. The annotated model must read back with
 * the same answers, and annotating that one must change nothing. The optimised model, and the unfrozen one,
 * must read back with no error, and with the inputs, outputs and nodes that the rewrite has. Its cost and
 * its sizes must come out, or be past a limit. */
#include "dimexpr/expr_internal.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/wire.h"
#include "fuzz/verdict.h"
#include "tests/support/onnx_text.h"

#include <dimexpr/cost.h>
#include <dimexpr/rule.h>
#include <dimexpr/sizes.h>

#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

typedef struct checked {
    dx_ctx *ctx;
    dx_onnx *model;
    dx_report *report;
    const char *text;
    encoded annotated;
} checked;

static dx_ctx *thrifty_context(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_ctx_set_limit(ctx, DX_LIMIT_NODES, 2000);
    dx_ctx_set_limit(ctx, DX_LIMIT_PROOF_STEPS, 20000);
    return ctx;
}

static checked check(const void *bytes, size_t size)
{
    checked result = {.ctx = thrifty_context()};
    result.model = dx_onnx_read(result.ctx, bytes, size);
    result.report = dx_onnx_report(result.model);
    dx_report_run(result.report);
    result.text = dx_report_text(result.report, DX_REPORT_ALL);
    result.annotated = annotated_bytes(result.model, dx_report_graph(result.report));
    return result;
}

static void require(bool holds, const char *what, const checked *first, const checked *second)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s\n", first->text ? first->text : dx_ctx_message(first->ctx));
    if (second)
        (void)fprintf(stderr, "%s\n", second->text ? second->text : dx_ctx_message(second->ctx));
    abort_if_wrong(what);
}

/* A model may be refused, but never for a broken contract inside the library. */
static bool was_refused(const checked *result)
{
    dx_status status = dx_ctx_status(result->ctx);
    require(status == DX_OK || status == DX_ERR_FORMAT || status == DX_ERR_LIMIT, "unexpected failure",
            result, NULL);
    return status != DX_OK;
}

static bool has_diagnostic(const checked *result, const char *code)
{
    for (size_t i = 0; i < dx_report_diagnostic_count(result->report); i++)
        if (strcmp(dx_report_diagnostic(result->report, i)->code, code) == 0)
            return true;
    return false;
}

/* Annotating mends wrong declarations, and drops those in doubt for operators with no rule. Either changes
 * the report, but only the first time. */
static bool may_be_mended(const checked *result)
{
    return has_diagnostic(result, "declared-mismatch") || has_diagnostic(result, "dtype-mismatch") ||
           has_diagnostic(result, "unknown-operator");
}

static void compare_with_annotated(const checked *first, bool is_original)
{
    checked second = check(first->annotated.bytes, first->annotated.size);
    const bool is_past_limit = dx_ctx_status(second.ctx) == DX_ERR_LIMIT;
    require(is_past_limit || second.text, "the annotated model is refused", first, &second);
    if (!is_past_limit && is_original && may_be_mended(first)) {
        compare_with_annotated(&second, false);
    } else if (!is_past_limit) {
        require(strcmp(first->text, second.text) == 0, "the answers changed", first, &second);
        require(second.annotated.size == first->annotated.size &&
                    memcmp(second.annotated.bytes, first->annotated.bytes, first->annotated.size) == 0,
                "annotating twice changed the model", first, &second);
    }
    dx_ctx_free(second.ctx);
}

static void explain_first_output(const checked *result)
{
    const dx_value *output = dx_graph_output(dx_report_graph(result->report), 0);
    if (output)
        dx_report_explain(result->report, dx_value_name(output), 0);
    was_refused(result);
}

/* Returns the name of a size of the first input, or NULL. */
static const char *size_to_bind(const checked *result, int64_t choice)
{
    dx_exprs dims = dx_type_dims(dx_value_type(dx_graph_input(dx_report_graph(result->report), 0)));
    const dx_expr *size = dims.count > 0 ? dims.items[(size_t)choice % dims.count] : NULL;
    return size && size->kind == DX_SYMBOL && !(size->flags & DXI_GENERATED) ? dx_expr_name(size) : NULL;
}

static void cost_and_solve(const checked *result, dx_report *report, size_t choice)
{
    dx_cost *cost = dx_report_cost(report, NULL);
    dx_cost_text(cost, DX_REPORT_ALL);
    dx_cost_plot(cost, NULL);
    dx_cost_free(cost);
    const dx_exprs symbols = dx_sizes_symbols(dx_find_sizes(report, NULL));
    const dx_sizes_options options = {sizeof options, (dx_sizes_goal)(choice % 4),
                                      symbols.count ? dx_expr_name(symbols.items[0]) : NULL, 3,
                                      choice % 3 ? 1 << 20 : 0};
    if (options.goal != DX_SIZES_LARGEST || (symbols.count > 0 && report == result->report))
        dx_find_sizes(report, &options);
    dx_value_index_range(dx_graph_input(dx_report_graph(report), 0));
    dxi_forgive(result->ctx, DX_ERR_SHAPE);
    was_refused(result);
}

static void bind_a_size(const checked *result, const char *name, int64_t value)
{
    dx_report *report = dx_onnx_report(result->model);
    dx_report_bind(report, name, value);
    dx_report_run(report);
    dx_report_text(report, DX_REPORT_ALL);
    if (!was_refused(result))
        cost_and_solve(result, report, (size_t)value);
}

/* Rewriting. */

typedef struct rewritten {
    checked run;
    dx_rewrite *rewrite;
    encoded written;
} rewritten;

typedef dx_rewrite *rewriter(dx_report *report);

static dx_rewrite *unfreeze(dx_report *report)
{
    return dx_unfreeze(report, NULL);
}

/* `bound` may be NULL. */
static rewritten rewrite_with(rewriter *rewrite, encoded file, const char *bound, int64_t value)
{
    rewritten result = {{.ctx = thrifty_context()}};
    dx_model *model = dx_model_read(result.run.ctx, file.bytes, file.size);
    result.run.report = dx_model_report(model);
    if (bound)
        dx_report_bind(result.run.report, bound, value);
    result.rewrite = rewrite(result.run.report);
    result.run.text = dx_rewrite_text(result.rewrite, 0);
    result.written = rewritten_bytes(model, result.rewrite);
    return result;
}

static bool has_error(const checked *result)
{
    for (size_t i = 0; i < dx_report_diagnostic_count(result->report); i++)
        if (dx_report_diagnostic(result->report, i)->severity == DX_SEVERITY_ERROR)
            return true;
    return false;
}

static bool has_input(const dx_graph *graph, const char *name)
{
    for (size_t i = 0; i < dx_graph_input_count(graph); i++)
        if (strcmp(dx_value_name(dx_graph_input(graph, i)), name) == 0)
            return true;
    return false;
}

/* A graph lists the inputs that have defaults in the order of those, which may change. */
static bool have_same_inputs(const dx_graph *a, const dx_graph *b)
{
    bool is_same = dx_graph_input_count(a) == dx_graph_input_count(b);
    for (size_t i = 0; is_same && i < dx_graph_input_count(a); i++)
        is_same = has_input(b, dx_value_name(dx_graph_input(a, i)));
    return is_same;
}

static bool have_same_outputs(const dx_graph *a, const dx_graph *b)
{
    bool is_same = dx_graph_output_count(a) == dx_graph_output_count(b);
    for (size_t i = 0; is_same && i < dx_graph_output_count(a); i++)
        is_same = strcmp(dx_value_name(dx_graph_output(a, i)), dx_value_name(dx_graph_output(b, i))) == 0;
    return is_same;
}

/* The second rewrite counts the nodes that the first one wrote. */
static bool counts_agree(const dx_rewrite *first, const dx_rewrite *second)
{
    size_t promised = 0, found = 0;
    for (size_t i = 0; i < dx_rewrite_operator_count(first); i++)
        promised += dx_rewrite_operator(first, i)->after;
    for (size_t i = 0; i < dx_rewrite_operator_count(second); i++)
        found += dx_rewrite_operator(second, i)->before;
    return promised == found || !dx_rewrite_graph(second);
}

static void compare_with_written(const rewritten *first)
{
    const rewritten second = rewrite_with(dx_optimize, first->written, NULL, 0);
    const checked *old = &first->run, *reread = &second.run;
    if (dx_ctx_status(reread->ctx) != DX_ERR_LIMIT) {
        const dx_graph *was = dx_report_graph(old->report), *is = dx_report_graph(reread->report);
        require(dx_ctx_status(reread->ctx) == DX_OK, "the new model does not read back", old, reread);
        require(!has_error(reread), "the new model has an error", old, reread);
        require(have_same_inputs(was, is), "the inputs changed", old, reread);
        require(have_same_outputs(was, is), "the outputs changed", old, reread);
        require(counts_agree(first->rewrite, second.rewrite), "other nodes were written", old, reread);
    }
    dx_ctx_free(reread->ctx);
}

static void try_rewriting(rewriter *rewrite, encoded file, const char *bound, int64_t value)
{
    const rewritten first = rewrite_with(rewrite, file, bound, value);
    if (!was_refused(&first.run) && first.written.bytes)
        compare_with_written(&first);
    dx_ctx_free(first.run.ctx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    checked first = check(data, size);
    if (!was_refused(&first)) {
        for (const char *c = first.text; *c; c++)
            require(*c == '\n' || (unsigned char)*c >= ' ', "a control character got through", &first, NULL);
        compare_with_annotated(&first, true);
        explain_first_output(&first);
        const int64_t value = (int64_t)(size % 7);
        const char *name = size_to_bind(&first, value);
        if (name)
            bind_a_size(&first, name, value);
        if (!was_refused(&first))
            cost_and_solve(&first, first.report, size);
        try_rewriting(dx_optimize, (encoded){(const char *)data, size}, size % 2 ? name : NULL, value);
        try_rewriting(unfreeze, (encoded){(const char *)data, size}, name, 1 + value % 2);
    }
    dx_ctx_free(first.ctx);
    return 0;
}

/* Mutation. Changing bytes blindly mostly breaks the lengths of the messages around them, so most
 * mutations pick one field, change it, and write those lengths again. */

enum { LONGEST_PAYLOAD = 256, LONGEST_OPERATOR = 32 };

/* Returns the number of fields, or 0 if the bytes are not a message. */
static size_t count_fields(dxi_span message)
{
    size_t count = 0;
    for (dxi_fields field = dxi_fields_of(NULL, message); field.unread.size > 0; count++)
        if (dxi_decode_field(&field) != DXI_FIELD_OK)
            return 0;
    return count;
}

static size_t pick(unsigned *seed, size_t count)
{
    return count ? (size_t)rand_r(seed) % count : 0;
}

static dxi_fields field_at(dxi_span message, size_t index)
{
    dxi_fields field = dxi_fields_of(NULL, message);
    for (size_t i = 0; i <= index; i++)
        dxi_decode_field(&field);
    return field;
}

static void append_span(dxi_buffer *out, dxi_span span)
{
    dxi_append_bytes(out, (const char *)span.bytes, span.size);
}

static const char *any_operator(unsigned *seed)
{
    static const char *names[1024];
    static size_t count;
    if (count == 0)
        while (count < DX_COUNT(names) && (names[count] = dx_builtin_operator(count, NULL, NULL)))
            count++;
    return names[pick(seed, count)];
}

static void mutate_text(dxi_buffer *out, const dxi_fields *field, dxi_span sibling, unsigned *seed)
{
    static const char *const words[] = {"", "n", "x", "y", "axis", "axes", "n + 1", "2*n", "n // 2", "u0"};
    uint8_t bytes[LONGEST_PAYLOAD];

    if (field->number == NODE_OP && field->payload.size < LONGEST_OPERATOR && pick(seed, 4) > 0) {
        dxi_append(out, any_operator(seed));
    } else if (field->payload.size > sizeof bytes || pick(seed, 3) == 0) {
        dxi_append(out, words[pick(seed, DX_COUNT(words))]);
    } else if (pick(seed, 3) == 0) {
        append_span(out, sibling);
    } else {
        memcpy(bytes, field->payload.bytes, field->payload.size);
        append_span(out, (dxi_span){bytes, LLVMFuzzerMutate(bytes, field->payload.size, sizeof bytes)});
    }
}

static void mutate_message(dxi_buffer *out, dxi_span message, unsigned *seed);

static void mutate_field(dxi_buffer *out, const dxi_fields *field, const dxi_fields *sibling, unsigned *seed)
{
    static const int64_t extremes[] = {INT64_MIN,        INT64_MAX,        INT32_MAX,
                                       INT64_C(1) << 31, INT64_C(1) << 62, 64};
    size_t action = pick(seed, 16);
    if (action <= 1) { /* Dropped, or joined by a copy of a sibling. */
        append_span(out, action == 0 ? (dxi_span){0} : sibling->whole);
        append_span(out, action == 0 ? (dxi_span){0} : field->whole);
    } else if (field->wire_type != PB_WT_STRING) {
        append_varint(out, (uint64_t)field->number << 3 | PB_WT_VARINT);
        append_varint(out, (uint64_t)(action < 5   ? extremes[pick(seed, DX_COUNT(extremes))]
                                      : action < 8 ? (int64_t)pick(seed, 30)
                                                   : (int64_t)pick(seed, 9) - 3));
    } else {
        dxi_buffer payload = {.arena = out->arena};
        if (action > 2 && count_fields(field->payload) > 0)
            mutate_message(&payload, field->payload, seed);
        else
            mutate_text(&payload, field, sibling->payload, seed);
        append_varint(out, (uint64_t)field->number << 3 | PB_WT_STRING);
        append_varint(out, payload.length);
        dxi_append_bytes(out, payload.text, payload.length);
    }
}

static void mutate_message(dxi_buffer *out, dxi_span message, unsigned *seed)
{
    size_t count = count_fields(message);
    dxi_fields field = field_at(message, pick(seed, count)), sibling = field_at(message, pick(seed, count));
    if (sibling.whole.size > field.whole.size && pick(seed, 2)) /* The graph is one field of many. */
        field = sibling;
    const uint8_t *end = field.whole.bytes + field.whole.size;
    append_span(out, (dxi_span){message.bytes, (size_t)(field.whole.bytes - message.bytes)});
    mutate_field(out, &field, &sibling, seed);
    append_span(out, (dxi_span){end, (size_t)(message.bytes + message.size - end)});
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (pick(&seed, 4) == 0 || count_fields((dxi_span){data, size}) == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    dx_ctx *ctx = dx_ctx_new();
    dxi_buffer out = {.arena = &ctx->arena};
    mutate_message(&out, (dxi_span){data, size}, &seed);
    if (out.length <= capacity) {
        size = out.length;
        memcpy(data, dxi_buffer_text(&out), size);
    }
    dx_ctx_free(ctx);
    return size;
}

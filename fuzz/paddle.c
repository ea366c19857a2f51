/* Reads the bytes as a Paddle program, and reports on it and on its cost. It may be refused, but never for a
 * broken contract inside the library, and building it a second time must give the same verdict.
 *
 * Most changes to the bytes only break the JSON, so most mutations are made to the tree. */
#include "formats/paddle/format.h"
#include "fuzz/verdict.h"

#include <dimexpr/cost.h>
#include <dimexpr/formats.h>

#include <jansson.h>
#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static dx_report *report_on(dx_model *model)
{
    dx_report *report = dx_model_report(model);
    dx_report_run(report);
    dx_report_text(report, DX_REPORT_ALL);
    return report;
}

static bool has_error(const dx_report *report)
{
    for (size_t i = 0; i < dx_report_diagnostic_count(report); i++)
        if (dx_report_diagnostic(report, i)->severity == DX_SEVERITY_ERROR)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || !dxi_paddle_format.recognises(NULL, data, size))
        return -1;
    dx_ctx *ctx = dx_ctx_new();
    dx_ctx_set_limit(ctx, DX_LIMIT_NODES, 2000);
    dx_ctx_set_limit(ctx, DX_LIMIT_PROOF_STEPS, 20000);
    dx_register_program_formats(ctx);
    dx_model *model = dx_model_read(ctx, data, size);
    dx_report *first = report_on(model), *second = report_on(model);
    if (dx_ctx_status(ctx) == DX_OK && has_error(first) != has_error(second))
        abort_if_wrong("a second report has another verdict");
    if (dx_ctx_status(ctx) == DX_OK && !has_error(first))
        dx_cost_text(dx_report_cost(first, NULL), 0);
    const dx_status status = dx_ctx_status(ctx);
    abort_if_wrong(
        status == DX_OK || status == DX_ERR_FORMAT || status == DX_ERR_LIMIT ? NULL : dx_ctx_message(ctx));
    dx_ctx_free(ctx);
    return 0;
}

/* Mutation. */

static size_t below(unsigned *seed, size_t limit)
{
    *seed = *seed * 1664525U + 1013904223U;
    return limit ? (*seed >> 8) % limit : 0;
}

/* The values of a tree, by what can be done to them. */
typedef struct parts {
    json_t *ops, *integers, *lists;
} parts;

static void collect(json_t *value, const parts *found)
{
    if (json_is_integer(value))
        json_array_append(found->integers, value);
    if (json_array_size(value))
        json_array_append(found->lists, value);
    if (json_object_get(value, "I"))
        json_array_append(found->ops, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        collect(json_array_get(value, i), found);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (strcmp(json_object_iter_key(at), "OA") != 0)
            collect(json_object_iter_value(at), found);
}

static json_t *pick(const json_t *list, unsigned *seed)
{
    return json_array_get(list, below(seed, json_array_size(list)));
}

static json_t *any_operator(unsigned *seed)
{
    size_t count = 0;
    while (dxi_paddle_operator(count))
        count++;
    return json_sprintf("1.%s%s", dxi_paddle_operator(below(seed, count)), below(seed, 8) ? "" : "_");
}

static void mutate(const parts *found, unsigned *seed)
{
    static const json_int_t extremes[] = {INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 64, 65, 1 << 20};
    json_t *op = pick(found->ops, seed), *list = pick(found->lists, seed),
           *integer = pick(found->integers, seed);
    switch (below(seed, 7)) {
    case 0:
        json_object_set_new(op, "#", any_operator(seed));
        break;
    case 1:
        json_integer_set(json_object_get(pick(json_object_get(op, "I"), seed), "%"),
                         (json_int_t)below(seed, 12));
        break;
    case 2:
        json_integer_set(integer, extremes[below(seed, DX_COUNT(extremes))]);
        break;
    case 3:
        json_array_remove(list, below(seed, json_array_size(list)));
        break;
    case 4:
        json_array_append_new(list, json_deep_copy(pick(list, seed)));
        break;
    default:
        json_integer_set(integer, (json_int_t)below(seed, 9) - 3);
        break;
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    json_t *root = below(&seed, 8) ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, capacity);
    const parts found = {json_array(), json_array(), json_array()};
    collect(root, &found);
    mutate(&found, &seed);
    const size_t length = json_dumpb(root, (char *)data, capacity, JSON_COMPACT);
    json_decref(found.ops);
    json_decref(found.integers);
    json_decref(found.lists);
    json_decref(root);
    return length < capacity ? length : capacity;
}

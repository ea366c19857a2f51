#include "passes/advice/sources.h"

static const dx_value *find_among(const dx_value *const *values, size_t count, dxi_source_test *test,
                                  void *state)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && test(state, values[i]))
            return values[i];
    return NULL;
}

/* A branch or a call gives its results in the order of the outputs. A loop may have others in front. */
static const dx_value *find_result(const dx_subgraph *subgraph, size_t output, dxi_source_test *test,
                                   void *state)
{
    const dx_value *const *results = (const dx_value *const *)subgraph->outputs.items;
    if (!subgraph->is_inferred || dx_expr_kind(subgraph->condition) == DX_FALSE)
        return NULL;
    if (subgraph->iteration)
        return find_among(results, subgraph->outputs.count, test, state);
    return output < subgraph->outputs.count ? find_among(results + output, 1, test, state) : NULL;
}

const dx_value *dxi_find_source(const dx_value *value, dxi_source_test *test, void *state)
{
    const dx_node *node = value->producer;
    for (const dx_subgraph *subgraph = node ? node->last_subgraph : NULL; subgraph;
         subgraph = subgraph->previous) {
        const dx_value *result = find_result(subgraph, (size_t)(value - node->outputs), test, state);
        if (result)
            return result;
    }
    if (!node && !value->is_constant)
        node = value->parent->owner;
    return node ? find_among(node->inputs, node->input_count, test, state) : NULL;
}

static bool lacks_rank(void *state, const dx_value *value)
{
    (void)state;
    return dxi_lacks_rank(value->type);
}

const dx_value *dxi_source_without_rank(const dx_value *value)
{
    return dxi_find_source(value, lacks_rank, NULL);
}

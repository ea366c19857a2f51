/* What a rule calls to read its attributes. */
#include "infer/driver/site.h"
#include "infer/type/shapes_internal.h"

#define KIND(name) (1U << DX_ATTR_##name)

/* Returns the attribute if it is of one of the `kinds`, which `wanted` describes. */
static const dxi_attr *find(dx_site *site, const char *name, unsigned kinds, const char *wanted)
{
    const dxi_attr *attr = dx_site_ok(site) ? dxi_find_attr(site->node, name) : NULL;
    if (!attr || kinds >> attr->kind & 1)
        return attr;
    dxi_reject_as(site, "invalid-attribute", "attribute `%s` must be %s", name, wanted);
    return NULL;
}

bool dx_has_attr(const dx_site *site, const char *name)
{
    return dxi_find_attr(site->node, name);
}

const char *dx_attr_required(dx_site *site, const char *name)
{
    if (dxi_accept(site->ctx, name) && !dx_has_attr(site, name))
        dxi_reject_as(site, "invalid-attribute", "attribute `%s` is missing", name);
    return name;
}

int64_t dx_attr_int(dx_site *site, const char *name, int64_t fallback)
{
    const dxi_attr *attr = find(site, name, KIND(INT), "an integer");
    return attr ? attr->integer : fallback;
}

double dx_attr_float(dx_site *site, const char *name, double fallback)
{
    return find(site, name, KIND(FLOAT) | KIND(INT), "a number") ? dx_node_float(site->node, name, fallback)
                                                                 : fallback;
}

const char *dx_attr_string(dx_site *site, const char *name, const char *fallback)
{
    const dxi_attr *attr = find(site, name, KIND(STRING), "a string");
    return attr ? attr->string : fallback;
}

dx_ints dx_attr_ints(dx_site *site, const char *name)
{
    return find(site, name, KIND(INTS) | KIND(INT), "a list of integers") ? dx_node_ints(site->node, name)
                                                                          : (dx_ints){0};
}

dx_exprs dx_attr_exprs(dx_site *site, const char *name)
{
    const dxi_attr *attr = find(site, name, KIND(EXPRS) | KIND(INTS) | KIND(INT), "a list of sizes");
    const dx_expr **formulas = attr ? DXI_SITE_NEW(site, const dx_expr *, (size_t)attr->count + 1) : NULL;
    if (!formulas)
        return (dx_exprs){0};
    const dx_ints integers = dx_node_ints(site->node, name);
    for (size_t i = 0; i < attr->count; i++)
        formulas[i] = integers.items ? dx_integer(site->ctx, integers.items[i])
                                     : dxi_simplified(site, ((const dx_expr *const *)attr->data)[i]);
    return dx_site_ok(site) ? (dx_exprs){formulas, attr->count} : (dx_exprs){0};
}

const dx_type *dx_attr_type(dx_site *site, const char *name)
{
    const dxi_attr *attr = find(site, name, KIND(TYPE), "a tensor or a type");
    return attr ? attr->data : NULL;
}

dx_floats dx_attr_floats(dx_site *site, const char *name)
{
    return find(site, name, KIND(FLOATS) | KIND(FLOAT), "a list of floats") ? dx_node_floats(site->node, name)
                                                                            : (dx_floats){0};
}

dx_strings dx_attr_strings(dx_site *site, const char *name)
{
    return find(site, name, KIND(STRINGS), "a list of strings") ? dx_node_strings(site->node, name)
                                                                : (dx_strings){0};
}

dx_dtype dx_attr_dtype(dx_site *site, const char *name, dx_dtype fallback)
{
    const dxi_attr *attr = find(site, name, KIND(INT), "the number of a dtype");
    if (!attr)
        return fallback;
    const dx_dtype dtype = dxi_dtype_from_int(attr->integer);
    if (!dtype)
        dxi_reject_as(site, "invalid-attribute", "attribute `%s` is %" PRId64 ", which names no dtype", name,
                      attr->integer);
    return dtype;
}

const dxi_body *dxi_attr_body(dx_site *site, const char *name)
{
    const dxi_attr *attr = find(site, dx_attr_required(site, name), KIND(BODY), "a graph");
    return attr ? attr->data : NULL;
}

size_t dx_resolve_axis(dx_site *site, int64_t axis, size_t rank)
{
    size_t from_front = 0;
    if (!dxi_axis_from_front(axis, rank, &from_front))
        dxi_reject_as(site, "invalid-axis", DXI_NO_SUCH_AXIS, axis, rank);
    return dx_site_ok(site) ? from_front : 0;
}

#include "passes/cost/units.h"

#include "dimexpr/context_internal.h"

#include <dimexpr/cost.h>

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

const char *dxi_decimal_text(dxi_arena *arena, double value, int decimals)
{
    const char *digits = dxi_format(arena, "%0*.0f", decimals + 1, fabs(value) * pow(10, decimals));
    const int whole = (int)strlen(digits) - decimals;
    return whole < 1 ? ""
                     : dxi_format(arena, "%s%.*s%s%s", value < 0 ? "-" : "", whole, digits,
                                  decimals ? "." : "", digits + whole);
}

static const char *with_prefix(dxi_arena *arena, double value, double base, const char *suffix)
{
    const char *prefix = base == 1000 ? "kMGTPE" : "KMGTPE";
    for (value /= base; value >= base - 0.5 && prefix[1]; prefix++)
        value /= base;
    const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    return dxi_format(arena, "%s %c%s", dxi_decimal_text(arena, value, decimals), *prefix, suffix);
}

const char *dxi_bytes_text(dxi_arena *arena, double bytes)
{
    return bytes < 1024 ? dxi_format(arena, "%.0f B", bytes) : with_prefix(arena, bytes, 1024, "iB");
}

const char *dxi_round_bytes_text(dxi_arena *arena, double bytes)
{
    const char *text = dxi_bytes_text(arena, bytes), *unit = text + strcspn(text, " "), *end = unit;
    if (!strchr(text, '.'))
        return text;
    while (end[-1] == '0')
        end--;
    return dxi_format(arena, "%.*s%s", (int)(end - text) - (end[-1] == '.'), text, unit);
}

const char *dxi_count_text(dxi_arena *arena, double count)
{
    return count < 1000 ? dxi_format(arena, "%.0f", count) : with_prefix(arena, count, 1000, "");
}

/* Reading. */

/* Returns 0 if there is no such unit. */
static int64_t bytes_in_unit(const char *unit)
{
    static const char prefixes[] = "KMGTP";
    if (!*unit || strcmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    const int64_t base = strcasecmp(unit + 1, "B") == 0 ? 1000 : strcasecmp(unit + 1, "iB") == 0 ? 1024 : 0;
    int64_t bytes = prefix ? base : 0;
    for (const char *smaller = prefixes; prefix && smaller < prefix; smaller++)
        bytes *= base;
    return bytes;
}

int64_t dx_parse_bytes(dx_ctx *ctx, const char *text)
{
    if (!dxi_accept(ctx, text))
        return 0;
    const dx_expr *ten = dx_integer(ctx, 10), *digits = dx_integer(ctx, 0), *scale = NULL;
    const char *at = text;
    for (; dxi_ok(ctx) && (isdigit((unsigned char)*at) || (*at == '.' && !scale)); at++) {
        if (*at != '.')
            digits = dx_add(ctx, dx_mul(ctx, digits, ten), dx_integer(ctx, *at - '0'));
        scale = *at == '.' ? dx_integer(ctx, 1) : scale ? dx_mul(ctx, scale, ten) : NULL;
    }
    const dx_expr *scaled = dx_mul(ctx, digits, dx_integer(ctx, bytes_in_unit(at + (*at == ' '))));
    int64_t bytes = 0;
    if (!dx_expr_int64(scale ? dx_floordiv(ctx, scaled, scale) : scaled, &bytes) || bytes < 1)
        dx_ctx_fail(ctx, DX_ERR_SYNTAX,
                    "expected from 1 to 2**63 - 1 bytes, such as 1048576, 500MB or 1.5GiB");
    return bytes;
}

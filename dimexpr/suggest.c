#include "dimexpr/suggest.h"

#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"

#include <string.h>

enum { MOST_LISTED = 12, MOST_NEAREST = 5, PAIR_BUCKETS = 4096 };

static size_t pair_bucket(const char *pair)
{
    return dxi_hash_mix((unsigned char)pair[0], (uint64_t)(unsigned char)pair[1] << 8) % PAIR_BUCKETS;
}

/* Dice's measure on pairs of neighbouring bytes. It takes linear time, and finds a name from a part. */
static double likeness(const bool *wanted_pairs, size_t wanted_length, const char *name)
{
    size_t length = 0, shared = 0;
    for (; name[length]; length++)
        shared += wanted_pairs[pair_bucket(name + length)];
    return (double)(shared < wanted_length ? shared : wanted_length) / (double)(length + wanted_length + 1);
}

/* Returns the likeness of the first. */
static double find_nearest(const char *name, const char *const *real, size_t count, const char **nearest)
{
    bool pairs[PAIR_BUCKETS] = {false};
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        pairs[pair_bucket(name + i)] = true;
    double scores[MOST_NEAREST + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        double score = likeness(pairs, length, real[i]);
        size_t place = i < MOST_NEAREST ? i : MOST_NEAREST;
        for (; place > 0 && scores[place - 1] < score; place--) {
            scores[place] = scores[place - 1];
            nearest[place] = nearest[place - 1];
        }
        scores[place] = score;
        nearest[place] = real[i];
    }
    return scores[0];
}

const char *dxi_nearest_name(const char *name, const char *const *real, size_t count)
{
    const double least_likeness = 0.15; /* Equal names have nearly 0.5. */
    const char *nearest[MOST_NEAREST + 1] = {0};
    return find_nearest(name, real, count, nearest) >= least_likeness ? nearest[0] : NULL;
}

void dxi_fail_unknown_name(dx_ctx *ctx, const char *kind, const char *name, const char *const *real,
                           size_t count)
{
    dxi_buffer message = {.arena = &ctx->arena};
    dxi_append_format(&message, "there is no %s named '", kind);
    dxi_append_escaped(&message, name, "'");
    const char *nearest[MOST_NEAREST + 1] = {0};
    if (count == 0) {
        dxi_append(&message, "', nor any other");
    } else if (count == 1) {
        dxi_append(&message, "'; the only one is ");
    } else if (count <= MOST_LISTED) {
        dxi_append_format(&message, "'; the %ss are ", kind);
    } else {
        dxi_append_format(&message, "'; the nearest of the %zu %ss are ", count, kind);
        find_nearest(name, real, count, nearest);
        real = nearest;
        count = MOST_NEAREST;
    }
    for (size_t i = 0; i < count; i++) {
        dxi_append(&message, i == 0 ? "'" : i + 1 < count ? ", '" : " and '");
        dxi_append_escaped(&message, real[i], "'");
        dxi_append(&message, "'");
    }
    dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "%s", dxi_buffer_text(&message));
}

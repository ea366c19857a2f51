#include "dimexpr/guard.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { KIB = 1 << 10, MIB = 1 << 20, LARGEST_TABLE = 4096 };

/* A ceiling protects the stack or a field's width. */
static const struct {
    const char *name;
    size_t initial, ceiling;
} limit_table[DXI_LIMIT_COUNT] = {
    [DX_LIMIT_MEMORY] = {"memory", (size_t)768 * MIB, SIZE_MAX},
    [DX_LIMIT_STEPS] = {"steps", 5000000, SIZE_MAX / 2},
    [DX_LIMIT_PROOF_STEPS] = {"proof-steps", 200000, SIZE_MAX / 2},
    [DX_LIMIT_TEXT_LENGTH] = {"text-length", MIB, INT32_MAX},
    [DX_LIMIT_NESTING] = {"nesting", 256, 2048},
    [DX_LIMIT_INTEGER_BITS] = {"integer-bits", (size_t)16 * KIB, (size_t)16 * MIB},
    [DX_LIMIT_PRODUCT_TERMS] = {"product-terms", 256, MIB},
    [DX_LIMIT_FORMULA_SIZE] = {"formula-size", 200, INT32_MAX},
    [DX_LIMIT_RANK] = {"rank", 64, 64},
    [DX_LIMIT_CONTENTS] = {"contents", 128, MIB},
    [DX_LIMIT_GRAPH_NESTING] = {"graph-nesting", 64, 256},
    [DX_LIMIT_NODES] = {"nodes", 500000, SIZE_MAX / 2},
    [DX_LIMIT_GRAPH_STEPS] = {"graph-steps", 10000000, SIZE_MAX / 2},
};

const char *dx_version(void)
{
    return DXI_VERSION;
}

const char *dx_status_text(dx_status status)
{
    static const char *const texts[] = {
        [DX_OK] = "no error",
        [DX_ERR_NOMEM] = "out of memory",
        [DX_ERR_LIMIT] = "a limit was reached",
        [DX_ERR_ARGUMENT] = "invalid argument",
        [DX_ERR_SYNTAX] = "syntax error",
        [DX_ERR_DOMAIN] = "undefined value",
        [DX_ERR_CONTRADICTION] = "contradictory facts",
        [DX_ERR_SHAPE] = "shape error",
        [DX_ERR_IO] = "input or output error",
        [DX_ERR_FORMAT] = "malformed model",
        [DX_ERR_DEVICE] = "device error",
    };
    return (size_t)status < DX_COUNT(texts) ? texts[status] : "unknown status";
}

static void *system_allocator(void *payload, void *block, size_t size)
{
    (void)payload;
    if (size > 0)
        return realloc(block, size);
    free(block);
    return NULL;
}

dx_ctx *dx_ctx_new(void)
{
    return dx_ctx_new_with_allocator(system_allocator, NULL);
}

dx_ctx *dx_ctx_new_with_allocator(dx_allocator *allocator, void *payload)
{
    dx_ctx *ctx = allocator ? allocator(payload, NULL, sizeof *ctx) : NULL;
    if (!ctx)
        return NULL;
    *ctx = (dx_ctx){
        .allocator = allocator, .payload = payload, .largest_chunk = MIB, .largest_table = LARGEST_TABLE};
    ctx->arena.ctx = ctx;
    ctx->scratch.ctx = ctx;
    ctx->searches = ctx->rounded_samples = ctx->staircases = (dxi_table){.arena = &ctx->arena};
    ctx->interned = (dxi_set){.arena = &ctx->arena, .on_heap = true};
    for (size_t i = 0; i < DXI_LIMIT_COUNT; i++)
        ctx->limits[i] = limit_table[i].initial;
    mpz_init(ctx->big_result);
    return ctx;
}

void dx_ctx_free(dx_ctx *ctx)
{
    if (!ctx)
        return;
    while (ctx->owned) {
        dxi_owned *object = ctx->owned;
        dxi_disown(ctx, object);
        object->release(object);
    }
    mpz_clear(ctx->big_result);
    dxi_set_free(&ctx->interned);
    dxi_arena_free(&ctx->scratch);
    dxi_arena_free(&ctx->arena);
    ctx->allocator(ctx->payload, ctx, 0);
}

dx_status dx_ctx_status(const dx_ctx *ctx)
{
    return ctx ? ctx->status : DX_ERR_NOMEM;
}

const char *dx_ctx_message(const dx_ctx *ctx)
{
    return ctx ? ctx->message : dx_status_text(DX_ERR_NOMEM);
}

dx_allocator *dx_ctx_allocator(const dx_ctx *ctx, void **payload)
{
    *payload = ctx ? ctx->payload : NULL;
    return ctx ? ctx->allocator : NULL;
}

void dx_ctx_clear(dx_ctx *ctx)
{
    if (ctx) {
        ctx->status = DX_OK;
        ctx->message[0] = '\0';
    }
}

const char *dx_limit_name(dx_limit limit)
{
    return (size_t)limit < DXI_LIMIT_COUNT ? limit_table[limit].name : NULL;
}

size_t dx_ctx_limit(const dx_ctx *ctx, dx_limit limit)
{
    return ctx && dx_limit_name(limit) ? ctx->limits[limit] : 0;
}

dx_status dx_ctx_set_limit(dx_ctx *ctx, dx_limit limit, size_t value)
{
    if (!dxi_ok(ctx))
        return dx_ctx_status(ctx);
    if (!dx_limit_name(limit))
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no limit number %d", (int)limit);
    if (value > limit_table[limit].ceiling)
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the %s limit can be at most %zu", limit_table[limit].name,
                           limit_table[limit].ceiling);
    ctx->limits[limit] = value;
    ctx->limit_changes++;
    return DX_OK;
}

DX_PRINTF(3, 0) static void record(dx_ctx *ctx, dx_status status, const char *format, va_list arguments)
{
    if (!dxi_ok(ctx))
        return;
    ctx->status = status;
    size_t length = (size_t)vsnprintf(ctx->message, sizeof ctx->message, format, arguments);
    if (length < sizeof ctx->message)
        return;
    /* Cut between characters, so that the message stays valid UTF-8. */
    size_t end = sizeof ctx->message - sizeof "...";
    while (end > 0 && (ctx->message[end] & 0xc0) == 0x80)
        end--;
    snprintf(ctx->message + end, sizeof "...", "...");
}

dx_status dx_ctx_fail(dx_ctx *ctx, dx_status status, const char *format, ...)
{
    if (!ctx || status == DX_OK)
        return dx_ctx_status(ctx);
    va_list arguments;
    va_start(arguments, format);
    record(ctx, status, format, arguments);
    va_end(arguments);
    if (ctx->guard)
        longjmp(ctx->guard->jump, 1);
    return ctx->status;
}

dx_status dxi_fail_limit(dx_ctx *ctx, dx_limit limit, const char *what)
{
    return dx_ctx_fail(ctx, DX_ERR_LIMIT, "%s is past the %s limit of %zu", what, dx_limit_name(limit),
                       dx_ctx_limit(ctx, limit));
}

bool dxi_forgive(dx_ctx *ctx, dx_status status)
{
    if (!ctx || ctx->status != status)
        return false;
    dx_ctx_clear(ctx);
    return true;
}

void dxi_forgive_or_raise(dx_ctx *ctx, dx_status status)
{
    if (!dxi_ok(ctx) && !dxi_forgive(ctx, status))
        longjmp(ctx->guard->jump, 1);
}

void dxi_guard_enter(dx_ctx *ctx, dxi_guard *guard)
{
    guard->ctx = ctx;
    guard->outer = ctx->guard;
    guard->scratch = dxi_arena_mark(&ctx->scratch);
    if (!ctx->guard)
        ctx->steps = 0;
    ctx->guard = guard;
}

void dxi_guard_leave(dxi_guard *guard)
{
    guard->ctx->guard = guard->outer;
    if (guard->outer)
        return;
    guard->ctx->past_steps += guard->ctx->steps;
    dxi_arena_rewind(&guard->ctx->scratch, guard->scratch);
}

static bool is_within_limit(const dx_ctx *ctx, size_t held, size_t more)
{
    const size_t limit = ctx->limits[DX_LIMIT_MEMORY];
    return more <= limit && held <= limit - more;
}

void *dx_ctx_alloc(dx_ctx *ctx, size_t count, size_t size)
{
    return dxi_ok(ctx) ? dxi_alloc_zeroed(&ctx->arena, count, size) : NULL;
}

dx_status dx_ctx_count_memory(dx_ctx *ctx, size_t bytes, const char *what)
{
    if (!dxi_accept(ctx, what))
        return dx_ctx_status(ctx);
    if (!is_within_limit(ctx, ctx->bytes_held, bytes))
        return dxi_fail_limit(ctx, DX_LIMIT_MEMORY, what);
    ctx->bytes_held += bytes;
    return DX_OK;
}

void *dxi_resize(dx_ctx *ctx, void *block, size_t old_size, size_t new_size)
{
    size_t others = ctx->bytes_held - old_size;
    if (!is_within_limit(ctx, others, new_size)) {
        dxi_fail_limit(ctx, DX_LIMIT_MEMORY, "the number of bytes in use");
        return NULL;
    }
    void *resized = ctx->allocator(ctx->payload, block, new_size ? new_size : 1);
    if (!resized) {
        dx_ctx_fail(ctx, DX_ERR_NOMEM, "out of memory");
        return NULL;
    }
    ctx->bytes_held = others + new_size;
    return resized;
}

void dxi_release(dx_ctx *ctx, void *block, size_t size)
{
    if (block) {
        ctx->bytes_held -= size;
        ctx->allocator(ctx->payload, block, 0);
    }
}

void dxi_adopt(dx_ctx *ctx, dxi_owned *object, void (*release)(dxi_owned *self))
{
    *object = (dxi_owned){.release = release, .next = ctx->owned};
    if (ctx->owned)
        ctx->owned->previous = object;
    ctx->owned = object;
}

void dxi_disown(dx_ctx *ctx, dxi_owned *object)
{
    if (object->previous)
        object->previous->next = object->next;
    else if (ctx->owned == object)
        ctx->owned = object->next;
    if (object->next)
        object->next->previous = object->previous;
    object->previous = object->next = NULL;
}

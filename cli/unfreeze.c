/* The command that makes the batch of a fixed-size model dynamic. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct axis_list {
    dx_batch_axis *items;
    size_t count;
} axis_list;

static bool add_axis(dx_ctx *ctx, void *state, const char *name, const char *value)
{
    (void)ctx;
    axis_list *axes = state;
    int64_t axis = DX_NO_BATCH_AXIS;
    if (strcmp(value, "none") != 0 &&
        !(read_integer(value, &axis) && axis >= -DX_MAX_RANK && axis < DX_MAX_RANK)) {
        complain("the batch axis of %s must be an axis, such as 1, or none, not '%s'", name, value);
        return false;
    }
    axes->items[axes->count] = (dx_batch_axis){strdup(name), (int)axis};
    return axes->items[axes->count++].name || out_of_memory();
}

static dx_rewrite *unfreeze_report(dx_ctx *ctx, const arguments *args, dx_report *report)
{
    const option *name = find_option(args, OPTION_NAME);
    axis_list axes = {calloc(args->option_count, sizeof(dx_batch_axis))};
    dx_rewrite *rewrite = NULL;
    if (axes.items ? take_pairs(ctx, args, OPTION_AXIS, add_axis, &axes) : out_of_memory())
        rewrite =
            dx_unfreeze(report, &(dx_unfreeze_options){sizeof(dx_unfreeze_options), name ? name->value : NULL,
                                                       axes.items, axes.count});
    for (size_t i = 0; i < axes.count; i++)
        free((void *)axes.items[i].name);
    free(axes.items);
    return rewrite;
}

static int unfreeze(dx_ctx *ctx, const arguments *args)
{
    return write_rewritten(ctx, args, "unfreeze needs a file to write, as in -o dynamic.onnx",
                           unfreeze_report);
}

const command unfreeze_command = {
    .name = "unfreeze",
    .operands = {"MODEL"},
    .options = (SIZE_OPTIONS & ~(1U << OPTION_ASSUME)) | 1U << OPTION_OUTPUT | 1U << OPTION_NAME |
               1U << OPTION_AXIS | 1U << OPTION_ALL,
    .run = unfreeze,
    .help =
        "usage: dimexpr unfreeze MODEL -o FILE [OPTION]...\n"
        "\n"
        "Writes an ONNX model that takes any batch, and gives each sample what MODEL gave it at its fixed\n"
        "one. If a node cannot be shown to keep the samples apart, it names that node and writes nothing.\n"
        "\n"
        "options:\n"
        "  -o, --output FILE    where to write it; FILE may be the model itself\n"
        "  --name NAME          what to call the batch: --name n\n"
        "  --axis NAME=AXIS     where an input or output has the batch, if not on axis 0, and may repeat:\n"
        "                       --axis h0=1 --axis anchors=none\n"
        "  --all                list every repair\n"
        "  --bind NAME=N,...    fix input sizes, such as a batch that is dynamic in name only: --bind "
        "batch=1\n"
        "  --input NAME=SHAPE   replace an input's shape, and may repeat: --input "
        "'x=[1,3,h,w]'\n" READ_EXTERNAL_HELP COMMON_HELP "\n"
        "exit status: 0 written; 1 the model has a shape error, or its batch could not be made dynamic;\n"
        "2 bad usage, unreadable input or a failed write\n"};

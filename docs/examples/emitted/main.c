/* Calls the file that `dimexpr emit unet.onnx --name unet -o unet.c` writes. It links no dimexpr. */
#define unet_declarations_only
#include "unet.c"

#include <inttypes.h>
#include <stdio.h>

static void show(int64_t height, int64_t width)
{
    const int64_t image[] = {1, 3, height, width}, *inputs[] = {image};
    struct unet_result result;
    const char *why;
    if (unet_run(inputs, &result, &why) != 0) {
        printf("refused: %s\n", why);
        return;
    }
    printf("%s:", unet_output_names[0]);
    for (int64_t axis = 0; axis < result.outputs[0].rank; axis++)
        printf(" %" PRId64, result.outputs[0].sizes[axis]);
    printf(", in an arena of %" PRId64 " bytes\n", result.arena_bytes);
}

int main(void)
{
    show(64, 96);
    show(100, 96);
    return 0;
}

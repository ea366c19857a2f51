/* Convolution, pooling, resizing and sampling. */
#include "tests/support/graph_text.h"

#include <criterion/criterion.h>

Test(windows, convolution)
{
    static const operator_case cases[] = {
        {"Conv", "float32[n, 3, h]; float32[8, 3, 3]; float32[8]", "strides=[2]; pads=[1, 1]",
         "float32[n, 8, (h + 1) // 2] if h >= 1"},
        {"Conv", "float32[n, c, h]; float32[8, 2, 3]", "group=4; dilations=[2]",
         "float32[n, 8, h - 4] if c == 8; h >= 5"},
        {"Conv", "float32[n, 3, h]; float32[8, 3, 5]", "strides=[3]; auto_pad='SAME_LOWER'",
         "float32[n, 8, (h + 2) // 3] if h >= 1"},
        {"Conv", "float32[1, 3, 4]; float32[8, 3, 1]", "pads=[9223372036854775807, 1]",
         "error: axis 2 of output 0 would have the size 9223372036854775812"},
        {"Conv", "float32[n, 4, h]; float32[8, 3, 3]", NULL, "error: the input's channels differ"},
        {"Conv", "float32[n, 3, 2]; float32[8, 3, 3]", NULL,
         "error: the kernel is larger than the padded input along axis 2"},
        {"Conv", "float32[n, 3, 9]; float32[8, 3, 3]", "strides=[0]",
         "error: attribute `strides` must be at least 1, not 0"},
        {"Conv", "float32[n, 3, 9]; float32[8, 3, 3]", "pads=[1]",
         "error: attribute `pads` must have 2 values, not 1"},
        {"Conv", "float32[n, 3, 9]; float32[8, 3, 3]", "kernel_shape=[2]", "error: `kernel_shape` differs"},
        {"Conv", "float32[n, 3, 9]; float32[8, 3, 3]; float32[7]", NULL, "error: axis 0 of `B`"},
        {"Conv", "float32[n, 3]; float32[8, 3]", NULL, "error: input 1 must have rank 3 or more"},
        {"ConvInteger", "uint8[n, 3, 9]; int8[8, 3, 3]; _; int8[8]", NULL, "int32[n, 8, 7]"},
        {"com.microsoft.NhwcConv", "float32[n, 9, 7, 3]; float32[8, 3, 1, 3]", NULL, "float32[n, 7, 7, 8]"},
        {"com.microsoft.FusedConv", "float32[n, 3, 9]; float32[8, 3, 3]; _; float32[n, 8, w]", NULL,
         "float32[n, 8, 7] if w == 7"},
        {"ConvTranspose", "float32[n, 4, h]; float32[4, 3, 3]",
         "group=2; strides=[2]; pads=[1, 1]; output_padding=[1]", "float32[n, 6, 2*h] if h >= 1"},
        {"ConvTranspose", "float32[n, 4, h]; float32[4, 3, 3]", "strides=[2]; output_shape=[10]",
         "float32[n, 3, 10] if h >= 4"},
        {"DeformConv", "float32[n, 4, 5, 5]; float32[6, 4, 2, 2]; float32[n, c, 4, 4]", "offset_group=2",
         "float32[n, 6, 4, 4] if c == 16"},
        {"Col2Im", "float32[n, 12, l]; int64[2]=5, 4; int64[2]=2, 2", NULL, "float32[n, 3, 5, 4] if l == 12"},
        {"Col2Im", "float32[n, 12, l]; int64[2]=5, 4; int64[1]=2", NULL, "error: `block_shape` has 1 values"},
        {"CausalConvWithState*2", "float32[n, 4, l]; float32[4, 1, 3]", "dilation=2",
         "float32[n, 4, l]; float32[n, 4, 4]"},
        {"ConvTranspose", "float32[1, 1, 2]; float32[1, 3, 2]", "output_shape=[1, 3, 5]; strides=[2]",
         "float32[1, 3, 5]"},
        /* Layouts that have no rule stay unknown. */
        {"com.microsoft.CausalConvWithState*2", "float32[n, s, 2]; float32[2, 1, 3]", "channels_last=1",
         "float32; float32"},
        {"com.microsoft.CausalConvWithState*2", "float32[n, 2, h, w]; float32[2, 1, 3, 3]", "ndim=2",
         "float32; float32"},
        {"com.microsoft.CausalConvWithState*2", "float32[n, 2, s]; float32[2, 1, 3]", "state_window=2",
         "float32; float32"},
        {"com.microsoft.CausalConvWithState*2", "float32[n, 2, s]; float32[2, 1, 3]", "state_length=4",
         "float32; float32"},
        {"com.microsoft.CausalConvWithState*2", "float32[n, 2, s]; float32[2, 1, 3]", "state_channels_last=1",
         "float32; float32"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(windows, pooling)
{
    static const operator_case cases[] = {
        {"MaxPool*2", "float32[1, 3, h]", "kernel_shape=[2]; strides=[2]",
         "float32[1, 3, h // 2]; int64[1, 3, h // 2] if h >= 1"},
        {"MaxPool", "float32[1, 3, 1]", "kernel_shape=[2]; strides=[2]", "float32[1, 3, 0]"},
        {"MaxPool", "float32[1, 3, 2]", "kernel_shape=[3]", "float32[1, 3, 0]"},
        {"MaxPool", "float32[1, 3, 1]", "kernel_shape=[3]", "error: the kernel is larger"},
        {"MaxPool", "float32[1, 3, h]", "kernel_shape=[3]; strides=[2]; ceil_mode=1",
         "float32[1, 3, h // 2] if h >= 1"},
        {"AveragePool", "float32[1, 3, 4]", "kernel_shape=[1]; strides=[2]; ceil_mode=1", "float32[1, 3, 2]"},
        {"AveragePool", "float32[1, 3, 4]", "kernel_shape=[0]", "error: the kernel is empty"},
        {"AveragePool", "float32[1, 3, 4]", NULL, "error: attribute `kernel_shape` is missing"},
        {"GlobalAveragePool", "float32[1, c, h, 2]", NULL, "float32[1, c, 1, 1] if h >= 1"},
        {"GlobalMaxPool", "float32[0, 3, 0]", NULL, "float32[0, 3, 1]"},
        {"com.microsoft.NhwcMaxPool", "int8[n, 8, 6, 3]", "kernel_shape=[2, 3]", "int8[n, 7, 4, 3]"},
        {"MaxUnpool", "float32[n, 3, h]; int64[n, 3, h]", "kernel_shape=[2]; strides=[2]",
         "float32[n, 3, 2*h]"},
        {"MaxUnpool", "float32[n, 3, 4]; int64[n, 3, 4]; int64[3]=n, 3, 9", "kernel_shape=[2]; strides=[2]",
         "float32[n, 3, 9]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(windows, resize)
{
    static const operator_case cases[] = {
        {"Resize", "float32[h, w]; _; float32[2]=2, 1/2", NULL, "float32[2*h, w // 2]"},
        {"Resize", "float32[10]; _; float32[1]=11744051/16777216", NULL, "float32[7]"},
        {"Resize", "float32[h]; _; float32[1]=11744051/16777216", NULL,
         "float32[floor(float32(float32(7/10)*h))]"},
        {"Resize", "float32[h, w]; _; float32[1, 2]=2,3", NULL, "float32[2*h, 3*w]"},
        {"Resize", "float32[h, w]; _; float32[1]", "axes=[-1]", "float32[h, u0]"},
        {"Resize", "float32[n, 4]; float32[0]; float32[0]; int64[2]=n, w", NULL, "float32[n, w] if w >= 1"},
        {"Resize", "float32[10, 3]; _; _; int64[2]=5, 5", "keep_aspect_ratio_policy='not_larger'",
         "float32[5, 2]"},
        {"Resize", "float32[10]; float32[2]=0, 1/2; float32[1]=2",
         "coordinate_transformation_mode='tf_crop_and_resize'", "float32[u0]"},
        {"Resize", "float32[h]; _; float32[1]=0", NULL, "error: a scale must be positive"},
        {"Resize", "float32[h]; _; float32[1]=2; int64[1]=4", NULL, "error: exactly one of"},
        {"Resize", "float32[h, w]; _; float32[1]=2", NULL, "error: `scales` must have 2 values"},
        {"Resize", "float32[h, w]; _; float32[2]=2, 2", "axes=[1, -1]", "error: axis 1 is given twice"},
        {"Upsample@7", "float32[h, w]", "scales=[1.0, 2.0]", "float32[h, 2*w]"},
        {"Upsample@7", "float32[h, w]", "scales=[1.5]", "error: `scales` must have 2 values, not 1"},
        {"Resize", "float32[n, w]; _; _; int64[1]=7",
         "axes=[1]; keep_aspect_ratio_policy='not_larger'; assume=w >= 1", "float32[n, 7]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(windows, image)
{
    static const operator_case cases[] = {
        {"GridSample", "float32[n, c, 4, 4]; float32[n, h, w, k]", NULL, "float32[n, c, h, w] if k == 2"},
        {"AffineGrid", "float32[n, 2, 3]; int64[4]=n, 3, h, w", NULL, "float32[n, h, w, 2]"},
        {"AffineGrid", "float32[n, 2, 3]; int64[1]=n", NULL, "error: `size` must have 4 or 5 values"},
        {"com.microsoft.nchwc.GlobalMaxPool", "float32[n, 16, w]", NULL, "error: input 0 must have rank 4"},
        {"RoiAlign", "float32[n, c, h, w]; float32[r, 4]; int64[r]", "output_height=7; output_width=5",
         "float32[r, c, 7, 5] if r == 0 or n >= 1"},
        {"MaxRoiPool", "float32[n, c, h, w]; float32[r, 4]", "pooled_shape=[2, 2]",
         "error: each region must have 5 numbers"},
        {"NonMaxSuppression", "float32[n, b, 4]; float32[n, c, b]; int64[1]=9", NULL, "int64[u0, 3]"},
        {"NonMaxSuppression", "float32[n, b, 4]; float32[n, c, b]", NULL, "int64[0, 3]"},
        {"ImageDecoder", "uint8[n]", "pixel_format='Grayscale'", "uint8[u0, u1, 1]"},
        {"com.microsoft.nchwc.ReorderInput", "float32[n, h, w, 32]", "channels_last=1",
         "float32[n, 32, h, w]"},
        {"com.microsoft.nchwc.ReorderInput", "float32[n, 20, h, w]", NULL, "float32[n, u0, h, w]"},
        {"com.microsoft.nchwc.ReorderOutput", "float32[n, 32, h, w]", "channels=20", "float32[n, 20, h, w]"},
        {"AffineGrid", "float32[2, 3, 4]; int64[5]=2,1,d,h,w", NULL, "float32[2, d, h, w, 3]"},
        {"MaxRoiPool", "float32[n, c, h, w]; float32[r, 5]", "pooled_shape=[2, 3]",
         "float32[r, c, 2, 3] if r == 0 or n >= 1"},
        {"com.microsoft.nchwc.ReorderOutput", "float32[n, 16, h, w]", "channels=3; channels_last=1",
         "float32[n, h, w, 3]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(windows, resize_follows_a_computed_scale)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_assume(graph, dx_parse(ctx, "w >= 1"));
    const dx_value *wanted = add_input(graph, "wanted", "float32[2]=1,64");
    const dx_value *present = add_input(graph, "present", "float32[2]=1,w");
    const dx_value *scales = ADD_NODE(graph, "scales", "Div", NULL, wanted, present);
    const dx_value *y =
        ADD_NODE(graph, "y", "Resize@10", NULL, add_input(graph, "x", "float32[n, w]"), scales);
    cr_expect_str_eq(type_text(ctx, dx_value_type(y)), "float32[n, floor(64*float32(w*float32(1/w)))]");
    dx_ctx_free(ctx);
}

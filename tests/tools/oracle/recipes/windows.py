"""Convolution, pooling, resizing, sampling and signals."""

import math
from typing import Any

import numpy as np

from ..builder import Builder
from ..dice import Shape
from ..draft import Value, code_of
from ..registry import recipe

SCALES = (1, 2, 2, 3, 0.5, 0.25, 1.5, 0.75, 0.7, 1.1, 1 / 3)


def window(g: Builder, kernel: Shape) -> dict[str, Any]:
    rank = len(kernel)
    attributes = {"strides": g.maybe(g.several(rank, 1, 3)), "dilations": g.maybe(g.several(rank, 1, 2))}
    if g.chance(0.3):
        return attributes | {"auto_pad": g.either("VALID", "SAME_UPPER", "SAME_LOWER")}
    return attributes | {
        "pads": g.maybe([g.randint(0, size - g.chance(0.95)) for size in [*kernel, *kernel]])
    }


def kernel_for(g: Builder, sizes: Shape) -> list[int]:
    return [g.randint(1, min(max(size, 1), 3) + g.chance(0.1)) for size in sizes]


def groups_of(g: Builder, channels: int) -> int:
    return g.choice([1, *(count for count in range(1, 5) if channels % count == 0)])


def filters(g: Builder, x: Value) -> tuple[list[int], dict[str, Any]]:
    """The shape of a convolution's weight, and its attributes."""
    group, kernel = groups_of(g, x.shape[1]), kernel_for(g, x.shape[2:])
    attributes = window(g, kernel) | {"group": group, "kernel_shape": g.maybe(kernel)}
    return [group * g.randint(1, 3), x.shape[1] // group, *kernel], attributes


@recipe("Conv Conv Conv ms.FusedConv", 3)
def convolution(g: Builder, op: str) -> None:
    x = g.operand(3, 5)
    weight, attributes = filters(g, x)
    g.node(op, x, g.weight(weight), g.maybe(g.weight(weight[:1])), activation="Relu", **attributes)


@recipe("ConvTranspose", 2)
def transposed_convolution(g: Builder, op: str) -> None:
    x = g.operand(3, 4)
    group, kernel, width = groups_of(g, x.shape[1]), g.several(x.rank - 2, 1, 3), g.randint(1, 2)
    attributes = window(g, kernel)
    strides = attributes["strides"] or [1] * len(kernel)
    attributes["output_padding"] = g.maybe([g.randrange(stride) for stride in strides])
    if g.chance(0.2):
        attributes["output_shape"] = [
            max(size * step, 1) for size, step in zip(x.shape[2:], strides, strict=True)
        ]
    weight, bias = g.weight([x.shape[1], width, *kernel]), g.maybe(g.weight([width * group]))
    g.node(op, x, weight, bias, group=group, **attributes)


@recipe("DeformConv", 0.5)
def deformable_convolution(g: Builder, op: str) -> None:
    x = g.operand(4, 4)
    weight, attributes = filters(g, x)
    attributes["auto_pad"] = None
    batch, _, *places = g.node("Conv", x, kernel := g.weight(weight), **attributes).shape
    offset_group = groups_of(g, x.shape[1])
    taps = offset_group * math.prod(weight[2:])
    offsets, mask = g.tensor([batch, 2 * taps, *places]), g.maybe(g.tensor([batch, taps, *places]))
    g.node(
        op, x, kernel, offsets, g.maybe(g.weight(weight[:1])), mask, offset_group=offset_group, **attributes
    )


def pooling_window(g: Builder, sizes: Shape) -> dict[str, Any]:
    kernel = kernel_for(g, sizes)
    return window(g, kernel) | {"kernel_shape": kernel, "ceil_mode": g.maybe(g.flag())}


@recipe("MaxPool AveragePool LpPool", 4)
def pool(g: Builder, op: str) -> None:
    x = g.operand(3, 5)
    outputs = g.randint(1, 2) if op == "MaxPool" and g.opset >= 8 else 1
    g.node(op, x, outputs=outputs, count_include_pad=g.flag(), **pooling_window(g, x.shape[2:]))


@recipe("GlobalMaxPool GlobalAveragePool GlobalLpPool")
def global_pool(g: Builder, op: str) -> None:
    g.node(op, g.operand(3, 5))


@recipe("MaxUnpool", 0.6)
def unpool(g: Builder, op: str) -> None:
    x = g.operand(3, 4)
    kernel, strides = g.several(x.rank - 2, 2, 3), g.several(x.rank - 2, 1, 3)
    large = [*x.shape[:2], *(3 * size + g.flag() for size in x.shape[2:])]
    g.node(op, x, g.input(x.shape, "int64"), output_shape=g.maybe(large), kernel_shape=kernel, strides=strides,
           pads=g.maybe(g.several(2 * len(kernel), 0, 1)))  # fmt: skip


@recipe("ms.nchwc.Conv ms.nchwc.MaxPool ms.nchwc.AveragePool ms.nchwc.Upsample", 0.4)
@recipe("ms.nchwc.GlobalMaxPool ms.nchwc.GlobalAveragePool", 0.2)
def blocked(g: Builder, op: str) -> None:
    """These take only what onnxruntime's optimiser gives them: a constant number of whole blocks."""
    sizes = g.several(2, 2, 5)
    column = g.node("Unsqueeze", g.subject([g.dim(), *sizes]), axes=g.fixed([1]))
    x = g.node("com.microsoft.nchwc.ReorderInput", g.node("Tile", column, g.constant([1, 16, 1, 1])))
    attributes: dict[str, Any] = pooling_window(g, sizes) | {"scales": [1, 1, *g.several(2, 1, 3)]}
    weight = g.constant(np.ones([16, 16, *attributes["kernel_shape"]]), "float32")
    y = g.node(op, x, weight if op.endswith("Conv") else None, **attributes)
    g.node("com.microsoft.nchwc.ReorderOutput", y, channels=g.randint(1, 16), channels_last=g.flag())


@recipe("Col2Im", 0.6)
def fold(g: Builder, op: str) -> None:
    rank = g.either(1, 2, 2, 3)
    image, block, strides = g.several(rank, 3, 5), g.several(rank, 1, 2), g.several(rank, 1, 2)
    pads, dilations = g.several(2 * rank, 0, 1), g.several(rank, 1, 2)
    places = math.prod(
        (image[i] + pads[i] + pads[rank + i] - dilations[i] * (block[i] - 1) - 1) // strides[i] + 1
        for i in range(rank)
    )
    x = g.subject([g.dim(), g.randint(1, 2) * math.prod(block), places])
    g.node(op, x, image_shape=image, block_shape=block, strides=strides, pads=pads, dilations=dilations)


def resized_axes(g: Builder, x: Value) -> tuple[list[int] | None, int]:
    """The attribute `axes`, and how many of the leading values stay as they are."""
    if g.opset >= 18 and g.chance(0.4):
        return list(range(-min(x.rank, 2), 0)), 0
    return None, max(x.rank - 2, 0)


@recipe("Resize", 2.5)
@recipe("Upsample", 2)
def resize_by_scales(g: Builder, op: str) -> None:
    x = g.operand(1)
    axes, kept = resized_axes(g, x)
    choices = [scale for scale in SCALES if scale >= 1 or op == "Resize"]
    scales = [1.0] * kept + [float(g.choice(choices)) for _ in range(min(x.rank, 2))]
    given = scales if g.opset < 9 else g.constant(scales, "float32")
    if g.opset >= 9 and g.chance(0.2):
        sizes = x.shape[-len(scales) :]
        wanted = g.integers([*sizes[:kept], *g.several(len(scales) - kept, 3, 9)], "float32")
        given = g.node("Div", wanted, g.integers(sizes, "float32", varied=1))
    crops = g.opset >= 11 and g.chance(0.1)
    roi = [0.25] * len(scales) + [1] * len(scales) if crops else []
    g.node(op, x, roi=g.constant(roi, "float32") if crops or g.opset < 13 else None, scales=given, axes=axes,
           mode=g.either("nearest", "linear"),
           coordinate_transformation_mode="tf_crop_and_resize" if crops else g.maybe("asymmetric"))  # fmt: skip


@recipe("Resize", 1.5)
def resize_to_sizes(g: Builder, op: str) -> None:
    x = g.operand(1)
    axes, kept = resized_axes(g, x)
    empty = g.constant([], "float32") if g.opset < 13 else None
    policy = g.either(None, "not_larger", "not_smaller") if axes else None
    g.node(op, x, empty, empty, sizes=[*x.shape[:kept], *g.dims(min(x.rank, 2))], axes=axes,
           mode=g.either("nearest", "nearest", "linear"), keep_aspect_ratio_policy=policy)  # fmt: skip


@recipe("GridSample GridSample ms.GridSample", 0.8)
def sample_grid(g: Builder, op: str) -> None:
    x = g.operand(4, 5 if g.opset >= 20 else 4)
    g.node(op, x, g.tensor([x.shape[0], *g.dims(x.rank - 2), x.rank - 2]), align_corners=g.flag())


@recipe("AffineGrid", 0.5)
def affine_grid(g: Builder, op: str) -> None:
    rank, batch = g.randint(2, 3), g.dim()
    g.node(op, g.subject([batch, rank, rank + 1]), size=[batch, *g.dims(rank + 1)], align_corners=g.flag())


@recipe("RoiAlign MaxRoiPool", 0.8)
def regions(g: Builder, op: str) -> None:
    x, count, (height, width) = g.operand(4, 4), g.dim(), g.several(2, 1, 3)
    boxes = g.cast(g.input([count, 4 if op == "RoiAlign" else 5], "int32"), "float32")
    if op == "RoiAlign":
        g.node(op, x, boxes, g.input([count], "int64"), output_height=height,
               output_width=width)  # fmt: skip
    else:
        g.node(op, x, boxes, pooled_shape=[height, width])


@recipe("DFT")
def fourier(g: Builder, op: str) -> None:
    inverse, onesided = g.flag(), g.flag()
    shape = [*g.dims(g.randint(2, 3)), g.randint(1, 2) if not onesided else 1 + inverse]
    axis = g.maybe(g.either(1, -2, len(shape) - 2, 0))
    g.node(op, g.subject(shape), dft_length=g.maybe(g.dim()), axis=axis, inverse=inverse, onesided=onesided)


@recipe("STFT")
def short_time_fourier(g: Builder, op: str) -> None:
    frame, onesided = g.randint(1, 6), g.flag()
    signal = g.subject([g.dim(), frame + g.dim(), 1 if onesided else g.randint(1, 2)])
    taper = g.maybe(g.weight([frame]))
    length = g.maybe(frame) if taper else frame
    g.node(op, signal, frame_step=g.randint(1, 4), window=taper, frame_length=length, onesided=onesided)


@recipe("HannWindow HammingWindow BlackmanWindow", 0.6)
def taper(g: Builder, op: str) -> None:
    g.node(op, size=g.dim(), periodic=g.flag(), output_datatype=g.maybe(code_of("float64")))


@recipe("MelWeightMatrix", 0.3)
def mel(g: Builder, op: str) -> None:
    edges = (g.constant(hertz, "float32") for hertz in (0, 2000))
    g.node(op, g.integers(g.dim()), g.integers(g.randint(4, 16)), g.constant(8000), *edges)

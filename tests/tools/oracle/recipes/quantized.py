"""Quantisation, and the operators on quantised tensors."""

import math

from ..builder import Builder
from ..dice import Shape
from ..draft import Value, code_of
from ..registry import recipe
from .dtypes import BYTES
from .layers import recurrent_state, right_factor, transposed
from .layout import alike_but_for
from .windows import filters, pooling_window

UINT8 = ["uint8"]


def scaling(g: Builder, shape: Shape = (), dtype: str = "uint8") -> list[Value]:
    """A scale and a zero point."""
    return [g.weight(shape), g.weight(shape, dtype)]


def per_column(g: Builder, columns: int) -> list[Value]:
    return scaling(g, g.either([], [1], [columns]))


@recipe("QuantizeLinear DequantizeLinear", 2)
@recipe("ms.QuantizeLinear ms.DequantizeLinear", 0.4)
def quantize(g: Builder, op: str) -> None:
    dtype = g.choice(BYTES)
    x = g.operand(1, dtypes=[dtype if "Dequantize" in op else "float32"])
    axis = g.axis(x.rank)
    block = g.randint(2, 3) if g.opset >= 21 and "." not in op and g.chance(0.3) else None
    shape = g.either([], [1], [x.shape[axis % x.rank]])
    if block:
        shape = [math.ceil(size / block) if at == axis % x.rank else size for at, size in enumerate(x.shape)]
    scale, zero = scaling(g, shape, dtype)
    output_dtype = g.maybe(code_of(dtype)) if op == "QuantizeLinear" else None
    g.node(op, x, scale, g.maybe(zero), axis=axis, block_size=block, output_dtype=output_dtype)


@recipe("DynamicQuantizeLinear", 0.3)
def quantize_dynamically(g: Builder, op: str) -> None:
    g.node(op, g.operand(), outputs=3)


@recipe("MatMulInteger QLinearMatMul ms.MatMulIntegerToFloat ms.DynamicQuantizeMatMul", 2)
def matmul(g: Builder, op: str) -> None:
    a = g.operand(1, dtypes=["float32"] if "Dynamic" in op else UINT8)
    b = g.weight(right_factor(g, a.shape), "uint8")
    columns = b.shape[-1] if b.rank > 1 else 1
    (a_scale, a_zero), (b_scale, b_zero) = scaling(g), scaling(g) if b.rank != 2 else per_column(g, columns)
    if op == "QLinearMatMul":
        g.node(op, a, a_scale, a_zero, b, b_scale, b_zero, *scaling(g))
    else:
        g.node(op, a, b, a_scale=a_scale, b_scale=b_scale, a_zero_point=g.maybe(a_zero),
               b_zero_point=g.maybe(b_zero), bias=g.maybe(g.weight([columns])))  # fmt: skip


@recipe("ms.QGemm", 0.5)
def gemm(g: Builder, op: str) -> None:
    a, flip_a, flip_b, columns = g.operand(2, 2, UINT8), g.flag(), g.flag(), g.dim()
    rows, inner = transposed(a.shape, flip_a)
    b = g.weight(transposed([inner, columns], flip_b), "uint8")
    bias = g.maybe(g.weight(g.narrower([rows, columns]), "int32"))
    g.node(op, a, *scaling(g), b, *per_column(g, columns), bias, *g.either([], scaling(g)), transA=flip_a,
           transB=flip_b)  # fmt: skip


def channels_last(g: Builder, x: Value) -> Value:
    order = [0, *range(2, x.rank), 1]
    return g.glue("Transpose", x.sample.transpose(order).copy(), x, perm=order)


@recipe("ConvInteger QLinearConv ms.QLinearConv", 1.2)
def convolution(g: Builder, op: str) -> None:
    x, last = g.operand(3, 4, UINT8), "." in op and g.flag()
    shape, attributes = filters(g, x)
    weight = g.weight(shape, "uint8")
    if op == "ConvInteger":
        g.node(op, x, weight, *(g.maybe(g.weight([], "uint8")) for _ in range(2)), **attributes)
    else:
        g.node(op, channels_last(g, x) if last else x, *scaling(g), weight, *per_column(g, shape[0]), *scaling(g),
               g.maybe(g.weight(shape[:1], "int32")), channels_last=int(last), **attributes)  # fmt: skip


@recipe("ms.QLinearAveragePool ms.QLinearGlobalAveragePool ms.NhwcMaxPool")
def pool(g: Builder, op: str) -> None:
    x, last = g.operand(3, 4, UINT8), int("Nhwc" in op) or g.flag()
    scales = [] if "Nhwc" in op else scaling(g) + scaling(g)
    g.node(
        op, channels_last(g, x) if last else x, *scales, channels_last=last, **pooling_window(g, x.shape[2:])
    )


@recipe("ms.QLinearLeakyRelu ms.QLinearSigmoid ms.QLinearSoftmax", 0.6)
def activation(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=UINT8)
    g.node(op, x, *scaling(g), *scaling(g), axis=g.axis(x.rank), opset=13)


@recipe("ms.QLinearAdd ms.QLinearMul ms.QLinearWhere", 0.7)
def binary(g: Builder, op: str) -> None:
    x = g.operand(dtypes=UINT8)
    mask = [g.tensor(g.narrower(x.shape), "bool")] if "Where" in op else []
    g.node(op, *mask, x, *scaling(g), g.tensor(g.broadcastable(x.shape), "uint8"), *scaling(g), *scaling(g))


@recipe("ms.QLinearConcat", 0.3)
def concat(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=UINT8)
    axis = g.axis(x.rank)
    g.node(op, *scaling(g), x, *scaling(g), alike_but_for(g, x, axis), *scaling(g), axis=axis)


@recipe("ms.MatMulNBits")
def matmul_nbits(g: Builder, op: str) -> None:
    bits, inner, columns = g.either(4, 4, 8), g.either(5, 16, 20, 32), g.randint(1, 4)
    blocks = math.ceil(inner / 16)
    zeros = [columns, math.ceil(blocks * bits / 8)]
    g.node(op, g.subject([*g.dims(g.randint(0, 2)), inner]), g.weight([columns, blocks, 2 * bits], "uint8"),
           g.weight(g.either([columns, blocks], [columns * blocks])),
           g.maybe(g.weight(g.either(zeros, [math.prod(zeros)]), "uint8")), bias=g.maybe(g.table([columns])),
           K=inner, N=columns, bits=bits, block_size=16)  # fmt: skip


@recipe("ms.MatMulBnb4", 0.3)
def matmul_bnb4(g: Builder, op: str) -> None:
    inner, columns = g.several(2, 1, 6)
    x, count = g.subject([*g.dims(g.randint(1, 2)), inner]), inner * columns
    g.node(op, x, g.weight([math.ceil(count / 2)], "uint8"), g.weight([math.ceil(count / 16)]), K=inner,
           N=columns, block_size=16, quant_type=g.flag())  # fmt: skip


@recipe("ms.GatherBlockQuantized", 0.5)
def gather(g: Builder, op: str) -> None:
    bits, rows, blocks = g.either(4, 8), g.randint(1, 5), g.randint(1, 2)
    zeros = g.maybe(g.weight([rows, math.ceil(blocks * bits / 8)], "uint8"))
    g.node(op, g.weight([rows, 2 * bits * blocks], "uint8"), g.input(g.dims(g.randint(1, 2)), "int64"),
           g.weight([rows, blocks]), zeros, bits=bits, block_size=16)  # fmt: skip


@recipe("ms.QMoE", 0.4)
def experts(g: Builder, op: str) -> None:
    x, count, bits = g.subject([*g.dims(g.randint(1, 2)), 16]), g.randint(1, 3), g.either(4, 8)
    layers: list[Value | None] = []
    for rows in (32, 16):
        layers += g.weight([count, rows, 2 * bits], "uint8"), g.weight([count, rows])
        layers.append(g.maybe(g.weight([count, rows])))
    g.node(op, x, g.tensor([math.prod(x.shape[:-1]), count]), *layers, k=1, activation_type="swiglu",
           swiglu_fusion=1, expert_weight_bits=bits)  # fmt: skip


@recipe("ms.DynamicQuantizeLSTM", 0.3)
def lstm(g: Builder, op: str) -> None:
    x, hidden = g.operand(3, 3), g.randint(1, 3)
    weights = (g.weight([1, width, 4 * hidden], "uint8") for width in (x.shape[2], hidden))
    g.node(op, x, *weights, *recurrent_state(g, x, 1, hidden, 4), *scaling(g, [1]), *scaling(g, [1]),
           outputs=g.randint(1, 3), hidden_size=hidden)  # fmt: skip


@recipe("ms.QEmbedLayerNormalization", 0.3)
def embed(g: Builder, op: str) -> None:
    shape, width = g.dims(2), g.randint(1, 4)
    tables = [g.table(dims, "uint8") for dims in ([3, width], [shape[1] + g.flag(), width], [width], [width])]
    scale, zero = scaling(g)
    g.node(op, g.input(shape, "int32"), None, *tables[:2], None, *tables[2:], g.maybe(g.input(shape, "int32")),
           scale, scale, None, scale, scale, zero, zero, None, zero, zero, outputs=2)  # fmt: skip

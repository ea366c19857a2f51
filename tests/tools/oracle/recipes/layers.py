"""Matrix products, normalisation, recurrent layers and losses."""

import math

from ..builder import Builder
from ..dice import Shape
from ..draft import Value
from ..registry import recipe


def right_factor(g: Builder, left: Shape) -> list[int]:
    batch = g.broadcastable(left[:-2]) if g.chance(0.5) else []
    return [left[-1]] if g.chance(0.15) else [*batch, left[-1], g.dim()]


def transposed(shape: Shape, flag: int) -> list[int]:
    return [*shape[:-2], *reversed(shape[-2:])] if flag else list(shape)


@recipe("MatMul", 2.5)
def matmul(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=["float32", "int64", "float64"])
    g.node(op, x, g.weight(right_factor(g, x.shape), x.dtype))


@recipe("ms.FusedMatMul ms.TransposeMatMul")
def fused_matmul(g: Builder, op: str) -> None:
    x, flip_a, flip_b = g.operand(1), g.flag(), g.flag()
    weight = transposed(right_factor(g, transposed(x.shape, flip_a)), flip_b)
    swaps = x.rank == len(weight) == 3 and g.flag()
    if swaps:
        x, weight = g.subject([x.shape[1], x.shape[0], x.shape[2]]), [weight[1], weight[0], weight[2]]
    g.node(op, x, g.weight(weight), transA=flip_a, transB=flip_b, transBatchA=swaps, transBatchB=swaps)


@recipe("Gemm Gemm ms.FusedGemm", 1.5)
def gemm(g: Builder, op: str) -> None:
    x, flip_a, flip_b, columns = g.operand(2, 2), g.flag(), g.flag(), g.dim()
    rows, inner = transposed(x.shape, flip_a)
    bias = g.weight(g.narrower([rows, columns])) if g.opset < 11 or g.flag() else None
    weight = g.weight(transposed([inner, columns], flip_b))
    g.node(op, x, weight, bias, transA=flip_a, transB=flip_b, activation="Relu")


@recipe("Einsum", 1.5)
def einsum(g: Builder, op: str) -> None:
    x = g.operand(1, 3)
    batch = x.shape[: g.either(0, 0, 1)]
    dots = "..." if batch or g.chance(0.1) else ""
    sizes = dict(zip("ijkl", [*x.shape[len(batch) :], *g.dims(4)], strict=False))
    terms, operands = ["ijkl"[: x.rank - len(batch)]], [x]
    for _ in range(g.either(0, 1, 1, 2)):
        terms.append("".join(g.choices("ijkl", k=g.randint(0, 3))))
        operands.append(g.tensor([*(g.either(size, 1) for size in batch), *(sizes[at] for at in terms[-1])]))
    labels = sorted(set("".join(terms)))
    result = "->" + dots + "".join(g.sample(labels, g.randint(0, len(labels))))
    g.node(op, *operands, equation=",".join(dots + term for term in terms) + g.either(result, result, ""))


@recipe("Det ms.Inverse", 0.7)
def square(g: Builder, op: str) -> None:
    g.node(op, g.subject([*g.dims(g.randint(0, 2)), *[g.dim()] * 2]))


@recipe("ms.CDist", 0.3)
def distances(g: Builder, op: str) -> None:
    x = g.operand(2, 2)
    g.node(op, x, g.tensor([g.dim(), x.shape[1]]), metric="euclidean")


@recipe("ms.DynamicTimeWarping", 0.2)
def warp(g: Builder, op: str) -> None:
    g.node(op, g.subject([1] * g.flag() + g.dims(2)))


@recipe("BatchNormalization")
def batch_norm(g: Builder, op: str) -> None:
    x, trains = g.operand(2), g.opset >= 14 and g.chance(0.3)
    g.node(
        op, x, *(g.weight(x.shape[1:2]) for _ in range(4)), outputs=3 if trains else 1, training_mode=trains
    )


@recipe("InstanceNormalization GroupNormalization")
def channel_norm(g: Builder, op: str) -> None:
    x = g.operand(3)
    groups = g.choice([count for count in range(1, 5) if x.shape[1] % count == 0])
    g.node(op, x, g.weight(x.shape[1:2]), g.weight(x.shape[1:2]), num_groups=groups)


@recipe("LayerNormalization RMSNormalization SimplifiedLayerNormalization", 2)
def layer_norm(g: Builder, op: str) -> None:
    x = g.operand(1)
    axis = g.either(-1, g.axis(x.rank))
    scale = g.either(x.shape[axis:], x.shape[axis:], g.narrower(x.shape))
    bias = g.maybe(g.weight(scale)) if op == "LayerNormalization" else None
    most = {"LayerNormalization": 3, "RMSNormalization": 1}.get(op, 2)
    g.node(op, x, g.weight(scale), bias, outputs=g.randint(1, most), axis=axis)


@recipe("LRN MeanVarianceNormalization", 0.7)
def local_norm(g: Builder, op: str) -> None:
    x = g.operand(g.either(3, 4, 4))
    g.node(op, x, size=g.either(1, 3), axes=g.maybe(g.axes(x.rank)))


@recipe("ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization")
def skip_norm(g: Builder, op: str) -> None:
    x = g.operand(2, 3)
    skip = g.tensor(g.either(x.shape, x.shape[-2:], [1, *x.shape[-2:]]))
    biases = [g.maybe(g.weight(x.shape[-1:])) for _ in range(1 if "Simplified" in op else 2)]
    g.node(op, x, skip, g.weight(x.shape[-1:]), *biases, outputs=g.either(1, 4))


@recipe("ms.BiasGelu ms.FastGelu", 0.5)
def biased_activation(g: Builder, op: str) -> None:
    x = g.operand(1)
    g.node(op, x, g.weight(x.shape[-1:]))


@recipe("ms.ScaledSiLU", 0.2)
def scaled_activation(g: Builder, op: str) -> None:
    g.node(op, g.operand(), g.maybe(g.weight([])))


@recipe("ms.GatedAdd ms.GatedRMSNorm", 0.5)
def gated(g: Builder, op: str) -> None:
    x = g.operand(1)
    if op.endswith("Add"):
        g.node(op, x, g.tensor(x.shape), g.tensor([*x.shape[:-1], 1]))
    else:
        g.node(op, x, g.weight([g.either(x.shape[-1], 1)]), g.tensor(x.shape))


def recurrent_state(g: Builder, x: Value, directions: int, hidden: int, gates: int) -> list[Value | None]:
    """The operands that follow the weights."""
    steps, batch, _ = x.shape
    lengths = g.integers(g.several(batch, min(steps, 1), steps), "int32") if g.chance(0.2) else None
    shapes = [[directions, batch, hidden]] * (2 if gates == 4 else 1) + [[directions, 3 * hidden]] * (
        gates == 4
    )
    bias = g.maybe(g.weight([directions, 2 * gates * hidden]))
    return [bias, lengths, *(g.maybe(g.tensor(shape)) for shape in shapes)]


@recipe("RNN GRU LSTM", 2)
def recurrent(g: Builder, op: str) -> None:
    x, hidden, gates = g.operand(3, 3), g.randint(1, 3), {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    directions, direction = g.either((1, "forward"), (1, "reverse"), (2, "bidirectional"))
    weights = (g.weight([directions, gates * hidden, width]) for width in (x.shape[2], hidden))
    g.node(op, x, *weights, *recurrent_state(g, x, directions, hidden, gates),
           outputs=g.randint(1, 3 if op == "LSTM" else 2), hidden_size=hidden, direction=direction)  # fmt: skip


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g: Builder, op: str) -> None:
    x = g.operand(2)
    g.node(op, x, g.input([x.shape[0], *x.shape[2:]], "int64"), g.maybe(g.weight(x.shape[1:2])),
           outputs=g.randint(1, 2) if "Softmax" in op else 1, reduction=g.either("none", "sum", "mean"),
           ignore_index=g.maybe(1))  # fmt: skip


@recipe("CausalConvWithState ms.CausalConvWithState", 0.8)
def causal_convolution(g: Builder, op: str) -> None:
    x, kernel = g.operand(3, 3), g.randint(1, 4)
    batch, channels, _ = x.shape
    state = g.maybe(g.tensor([batch, channels, kernel - 1]))
    g.node(op, x, g.weight([channels, 1, kernel]), g.maybe(g.weight([channels])), state, outputs=2)


@recipe("ms.MoE", 0.5)
def experts(g: Builder, op: str) -> None:
    x, count, inner, fused = g.operand(2, 3), g.randint(1, 3), g.randint(1, 4), g.flag()
    width, first = x.shape[-1], inner * (1 + fused)
    layers = [g.weight([count, first, width]), g.maybe(g.weight([count, first]))]
    layers += [g.weight([count, width, inner]), g.maybe(g.weight([count, width]))]
    g.node(op, x, g.tensor([math.prod(x.shape[:-1]), count]), *layers, k=g.randint(1, count),
           activation_type="swiglu" if fused else "relu", swiglu_fusion=fused)  # fmt: skip

"""Operators that reshape, cut, join, pad and repeat."""

import math

from ..builder import Builder
from ..draft import Value
from ..registry import recipe
from .dtypes import ANY, NUMBERS

END, START, INT32_END = 2**63 - 1, -(2**63), 2**31 - 1


def parts_of(g: Builder, size: int, count: int) -> list[int]:
    cuts = [0, *sorted(g.several(count - 1, 0, size)), size]
    return [cuts[i + 1] - cuts[i] for i in range(count)]


def regrouped(g: Builder, shape: list[int]) -> list[int]:
    """Another shape with as many elements."""
    dims = list(shape)
    for _ in range(g.randint(1, 2)):
        at = g.randint(0, len(dims))
        size = math.prod(dims[at : (end := at + g.randint(0, 2))])
        factor = g.choice([factor for factor in range(1, 5) if size % factor == 0])
        dims[at:end] = g.either([size], [size // factor, factor])
    return dims


@recipe("Reshape", 5)
def reshape(g: Builder, op: str) -> None:
    x = g.operand(dtypes=ANY)
    allow_zero = g.opset >= 14 and g.chance(0.3)
    target = regrouped(g, x.shape)
    for axis, size in enumerate(x.shape[: len(target)]):
        if target[axis] == size and not allow_zero and g.chance(0.3):
            target[axis] = 0
    if g.chance(0.5):
        target[g.randrange(len(target))] = -1
    g.node(op, x, g.integers(target, varied=0.7), allowzero=int(allow_zero))


@recipe("Flatten")
def flatten(g: Builder, op: str) -> None:
    x = g.operand(dtypes=ANY)
    g.node(op, x, axis=g.maybe(g.randint(-x.rank, x.rank)))


@recipe("Squeeze", 3)
def squeeze(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    if 1 not in x.shape and g.chance(0.6):
        x = g.subject([g.either(1, g.dim()) for _ in range(g.randint(1, 3))])
    ones = [g.either(axis, axis - x.rank) for axis in range(x.rank) if x.shape[axis] == 1]
    g.node(op, x, axes=g.either(None, ones[:1], ones))


@recipe("Unsqueeze", 1.5)
def unsqueeze(g: Builder, op: str) -> None:
    x, count = g.operand(0, 3, ANY), g.randint(1, 2)
    g.node(op, x, axes=[g.either(at, at - x.rank - count) for at in g.sample(range(x.rank + count), count)])


@recipe("Transpose", 1.5)
def transpose(g: Builder, op: str) -> None:
    x = g.operand(dtypes=ANY)
    g.node(op, x, perm=g.maybe(g.sample(range(x.rank), x.rank)))


def alike_but_for(g: Builder, x: Value, axis: int) -> Value:
    shape = [g.dim() if at in (axis, axis + x.rank) else size for at, size in enumerate(x.shape)]
    return x if g.chance(0.2) else g.tensor(shape, x.dtype)


@recipe("Concat", 3)
def concat(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    axis = g.axis(x.rank)
    parts = [x, *(alike_but_for(g, x, axis) for _ in range(g.either(0, 1, 1, 1, 2)))]
    g.node(op, *g.sample(parts, len(parts)), axis=axis)


@recipe("Split", 2.5)
def split(g: Builder, op: str) -> None:
    x, count = g.operand(1, dtypes=ANY), g.randint(1, 4)
    axis = g.axis(x.rank)
    size = x.shape[axis % x.rank]
    if g.chance(0.5):
        g.node(op, x, outputs=count, axis=axis, split=parts_of(g, size, count))
    else:
        count = g.either(count, g.choice([parts for parts in range(1, 5) if size % parts == 0]))
        g.node(op, x, outputs=count, axis=axis, num_outputs=count)


@recipe("Slice", 5)
def cut(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    axes = g.axes(x.rank)[:2]
    steps = [g.either(1, 1, 2, 3, -1, -1, -2) for _ in axes]
    starts = [g.either(0, 0, 1, -1, g.randint(-6, 6), END, START) for _ in axes]
    ends = [g.either(END, END, -1, g.randint(-6, 8), x.shape[axis], INT32_END, START) for axis in axes]
    given_steps = g.maybe(g.integers(steps, varied=0.1))
    g.node(op, x, starts=starts, ends=ends, axes=None if g.chance(0.1) else axes, steps=given_steps)


@recipe("Expand", 2)
def expand(g: Builder, op: str) -> None:
    x = g.operand(dtypes=ANY)
    g.node(op, x, g.integers(g.broadcastable(x.shape), varied=0.8))


@recipe("Tile")
def tile(g: Builder, op: str) -> None:
    x = g.operand(dtypes=ANY)
    g.node(op, x, repeats=[g.either(1, 1, 2, 3, 0) for _ in x.shape])


@recipe("Pad", 3)
def pad(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=NUMBERS[:4])
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    pads = [g.either(0, 0, 0, 1, 1, 2, 3, -1, -2) for _ in 2 * (axes or x.shape)]
    mode = g.either(None, "constant", "reflect", "edge", "wrap" if g.opset >= 19 else None)
    g.node(op, x, pads=pads, constant_value=g.maybe(g.weight([], x.dtype)), axes=axes, mode=mode)


@recipe("CenterCropPad", 0.6)
def center(g: Builder, op: str) -> None:
    x = g.operand(1)
    axes = g.maybe(g.axes(x.rank))
    g.node(op, x, shape=g.dims(len(axes or x.shape)), axes=axes)


@recipe("Trilu", 0.6)
def triangle(g: Builder, op: str) -> None:
    g.node(op, g.operand(2, dtypes=NUMBERS[:3]), k=g.either(None, g.randint(-2, 2), [1]), upper=g.flag())


@recipe("ReverseSequence", 0.6)
def reverse(g: Builder, op: str) -> None:
    x, batch = g.operand(2, dtypes=ANY), g.flag()
    given = g.integers(g.several(x.shape[batch], 0, x.shape[1 - batch]))
    g.node(op, x, g.either(given, g.tensor([x.shape[batch]], "int64")), batch_axis=batch, time_axis=1 - batch)


@recipe("SpaceToDepth DepthToSpace")
def blocks(g: Builder, op: str) -> None:
    block = g.randint(1, 3)
    n, c, h, w = g.several(4, 1, 3)
    x = g.subject([n, c, h * block, w * block] if op == "SpaceToDepth" else [n, c * block * block, h, w])
    g.node(op, x, blocksize=block, mode=g.either(None, "CRD"))


@recipe("ms.UnfoldTensor", 0.4)
def unfold(g: Builder, op: str) -> None:
    x = g.operand(1)
    axis = g.axis(x.rank)
    g.node(op, x, dim=axis, size=g.randint(1, max(x.shape[axis % x.rank], 1)), step=g.randint(1, 3))

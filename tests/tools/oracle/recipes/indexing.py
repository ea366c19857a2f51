"""Gathering, scattering, and the operators whose sizes depend on data."""

import math

import numpy as np

from ..builder import Builder
from ..dice import Shape
from ..draft import Value
from ..registry import recipe
from .dtypes import ANY, NUMBERS


def indices(g: Builder, shape: Shape, sizes: Shape, dtype: str = "int64") -> Value:
    """Data, or numbers that are each within the next of `sizes`."""
    count = math.prod(shape)
    if g.chance(0.4):
        return g.input(shape, dtype, fixed=0.4)
    limits = [sizes[i % len(sizes)] for i in range(count)]
    return g.integers(np.reshape([g.randint(-size, max(size - 1, 0)) for size in limits], shape), dtype)


def index_dtype(g: Builder) -> str:
    return g.either("int64", "int64", "int32")


@recipe("Gather", 3)
def gather(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    axis = g.axis(x.rank)
    shape = g.several(g.either(0, 0, 1, 2), 1, 3) if g.chance(0.95) else [0]
    g.node(op, x, indices(g, shape, [x.shape[axis % x.rank]], index_dtype(g)), axis=axis)


@recipe("Gather", 1.5)
def look_up(g: Builder, op: str) -> None:
    """Reads a table at positions that were computed."""
    if g.opset >= 11 and g.chance(0.6):
        start = g.randint(0, 2)
        g.node("Range", g.integers(start), g.integers(start + g.dim(), varied=1), g.constant(1))
    positions = g.operand(0, 2, ["int64"])
    rows = min(int(np.abs(positions.sample).max(initial=0)), 50) + g.randint(1, 3)
    g.node(op, g.weight([rows, *g.dims(g.flag())]), positions)


@recipe("GatherElements ScatterElements Scatter", 2)
def elements(g: Builder, op: str) -> None:
    x = g.operand(1, 3, NUMBERS)
    axis = g.axis(x.rank)
    shape = [g.either(size, g.randint(min(size, 1), size)) for size in x.shape]
    shape[axis % x.rank] = g.randint(1, 3)
    where = indices(g, shape, [x.shape[axis % x.rank]], index_dtype(g))
    updates = None if op == "GatherElements" else g.weight(shape, x.dtype)
    g.node(op, x, where, updates, axis=axis, reduction=g.either(None, None, "add", "mul"))


@recipe("GatherND", 1.2)
def gather_tuples(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    batch = g.either(0, g.randrange(x.rank)) if g.opset >= 12 else 0
    length = g.randint(1, x.rank - batch)
    shape = [*x.shape[:batch], *g.several(g.randint(0, 2), 1, 3), length]
    g.node(op, x, indices(g, shape, x.shape[batch : batch + length]), batch_dims=batch)


@recipe("ScatterND")
def scatter_tuples(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=NUMBERS)
    length, outer = g.randint(1, x.rank), g.several(g.randint(0, 2), 1, 3)
    updates = g.weight([*outer, *x.shape[length:]], x.dtype)
    g.node(op, x, indices(g, [*outer, length], x.shape[:length]), updates, reduction=g.maybe("add"))


@recipe("TensorScatter")
def update_cache(g: Builder, op: str) -> None:
    cache = g.operand(2)
    axis, shape = g.randrange(1, cache.rank), cache.shape
    shape[axis] = g.randint(min(shape[axis], 1), shape[axis])
    room = cache.shape[axis] - shape[axis]
    starts = g.either(None, g.tensor(shape[:1], "int64"), g.integers(g.several(shape[0], 0, room)))
    g.node(op, cache, g.tensor(shape), starts, axis=axis, mode=g.either("linear", "circular"))


@recipe("OneHot")
def one_hot(g: Builder, op: str) -> None:
    x = g.operand(0, 3, ["int64"])
    depth = g.integers(g.either(g.dim(), [g.dim()]), g.either("int64", "int64", "float32"))
    g.node(op, x, depth, g.weight([2], g.either("float32", "int64")), axis=g.maybe(g.axis(x.rank + 1)))


@recipe("NonZero", 1.5)
def non_zero(g: Builder, op: str) -> None:
    g.node(op, g.operand(dtypes=["float32", "bool", "int64"]))


@recipe("GatherND", 0.7)
def masked_select(g: Builder, op: str) -> None:
    x = g.operand(1)
    mask = g.either(g.cast(x, "bool"), g.tensor(x.shape[: g.randint(1, x.rank)], "bool"))
    g.node(op, x, g.node("Transpose", g.node("NonZero", mask)))


@recipe("Compress")
def compress(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=ANY)
    axis = g.maybe(g.axis(x.rank))
    size = x.sample.size if axis is None else x.shape[axis % x.rank]
    g.node(op, x, g.weight([g.either(size, size, g.dim())], "bool"), axis=axis)


@recipe("Unique")
def unique(g: Builder, op: str) -> None:
    x = g.operand(dtypes=["float32", "int64"])
    g.node(op, x, outputs=g.randint(1, 4), axis=g.maybe(g.axis(x.rank)), sorted=g.flag())


@recipe("TopK", 1.5)
def top(g: Builder, op: str) -> None:
    x = g.operand(1, dtypes=NUMBERS[:2])
    axis = g.axis(x.rank)
    k = g.randint(0, x.shape[axis % x.rank])
    g.node(op, x, outputs=2, axis=axis, k=k, K=[k], largest=g.flag())


@recipe("NonMaxSuppression", 0.7)
def suppress(g: Builder, op: str) -> None:
    batch, classes, boxes = g.dims(3)
    limit = g.maybe(g.integers(g.either(g.randint(-1, 4), [g.dim()])))
    thresholds = [g.maybe(g.constant(g.either(0.5, [0.5]), "float32")) for _ in range(2)]
    g.node(op, g.subject([batch, boxes, 4]), g.tensor([batch, classes, boxes]), limit, *thresholds)

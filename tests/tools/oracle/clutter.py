"""Graphs that are full of what `dimexpr optimize` removes, and of what only looks like it.

Each kind of clutter does nothing at the witness. Its operands move with the binding, so elsewhere it may.
"""

from collections.abc import Callable
from typing import Any

import onnx

from .builder import Builder
from .draft import Unusable, Value, code_of
from .recipes.layout import END, regrouped
from .runtime import Runtime
from .schemas import schemas_in

Clutter = Callable[[Builder, Value], Value]


def same_shape(g: Builder, x: Value) -> Value:
    return g.shape_of(x) if g.chance(0.3) else g.integers(x.shape, varied=0.9)


def reshape(g: Builder, x: Value) -> Value:
    return g.node("Reshape", x, same_shape(g, x), allowzero=g.maybe(g.flag()))


def expand(g: Builder, x: Value) -> Value:
    return g.node("Expand", x, g.either(same_shape(g, x), g.integers(g.narrower(x.shape), varied=0.8)))


def cut(g: Builder, x: Value) -> Value:
    axis = g.randrange(x.rank)
    size = x.shape[axis]
    start, end = g.either(0, 0, -size, 1), g.either(END, size, size, size + 1, size - 1)
    return g.node("Slice", x, starts=[start], ends=[end], axes=[axis], steps=g.maybe([g.either(1, 1, 2)]))


def pad(g: Builder, x: Value) -> Value:
    shift = g.either(0, 0, 1)  # The shape stays, but not the contents.
    pads = [shift] + [0] * (x.rank - 1) + [-shift] + [0] * (x.rank - 1)
    return g.node("Pad", x, pads=pads, mode=g.either(None, None, "edge", "reflect"))


def tile(g: Builder, x: Value) -> Value:
    return g.node("Tile", x, repeats=[1] * x.rank)


def cast(g: Builder, x: Value) -> Value:
    through = g.either(x.dtype, x.dtype, "int32", "float32", "float16", "bool")
    return g.node("Cast", g.node("Cast", x, to=code_of(through)), to=code_of(x.dtype))


def identity(g: Builder, x: Value) -> Value:
    return g.node("Identity", x)


def transpose(g: Builder, x: Value) -> Value:
    return g.node("Transpose", x, perm=g.either(list(range(x.rank)), g.sample(range(x.rank), x.rank)))


def join_with_nothing(g: Builder, x: Value) -> Value:
    axis = g.randrange(x.rank)
    nothing = g.tensor([0 if at == axis else size for at, size in enumerate(x.shape)], x.dtype)
    return g.node("Concat", *g.either([x], [x, nothing], [nothing, x]), axis=axis)


def view(g: Builder, x: Value) -> Value:
    ones = [axis for axis in range(x.rank) if x.shape[axis] == 1]
    way = g.randrange(5)
    if way == 0:
        return g.node("Flatten", x, axis=g.randint(0, x.rank))
    if way <= 2 and ones:
        return g.node("Squeeze", x, axes=g.either(None, ones[:1], ones))
    if way <= 2:
        return g.node("Unsqueeze", x, axes=[g.randint(0, x.rank)])
    target = regrouped(g, x.shape)
    if g.chance(0.4):
        target[g.randrange(len(target))] = -1
    return g.node("Reshape", x, g.integers(target, varied=0.9), allowzero=g.either(0, 0, 1))


def views(g: Builder, x: Value) -> Value:
    last = x
    for _ in range(g.randint(1, 4)):
        last = view(g, last)
    return g.node("Reshape", last, same_shape(g, x)) if g.chance(0.4) else last


def shape_alone(g: Builder, x: Value) -> Value:
    """Only the shape of the tensor is read, so all that its node adds is what it requires."""
    return g.node("Expand", g.constant(1, "float32"), g.shape_of(x))


ANY_RANK: list[Clutter] = [reshape, expand, cast, identity, views, views, views, shape_alone]
WITH_AXES: list[Clutter] = [cut, cut, pad, tile, transpose, join_with_nothing]


class Clutterer(Builder):
    """Follows some of the recipes' nodes with clutter, or with a twin."""

    def __init__(self, seed: int, runtime: Runtime) -> None:
        super().__init__(seed, runtime)
        self.is_cluttering = False

    def repeat(self, node: onnx.NodeProto) -> None:
        """The twin may differ in one attribute or in the order of its inputs."""
        twin = onnx.NodeProto.FromString(node.SerializeToString())
        twin.name += "_twin"
        twin.output[:] = [f"t{next(self.numbers)}" for _ in node.output]
        numbers = [attribute for attribute in twin.attribute if attribute.type == attribute.INT]
        if numbers and self.chance(0.2):
            self.choice(numbers).i ^= 1
        elif len(twin.input) == 2 and self.chance(0.2):
            twin.input.reverse()
        self.add(twin)

    def node(self, op: str, *inputs: Value | None, outputs: int = 1, **named: Any) -> Value:
        if op not in schemas_in(self.opsets):
            raise Unusable(op)
        result = super().node(op, *inputs, outputs=outputs, **named)
        if self.is_cluttering:
            return result
        self.is_cluttering = True
        with self.attempt():
            if self.chance(0.15):
                self.repeat(self.nodes[-1])
            last = result
            while last.is_tensor and self.chance(0.45):
                last = self.choice(ANY_RANK + WITH_AXES * (last.rank > 0))(self, last)
        self.is_cluttering = False
        return result

"""Arithmetic on sizes, in integers and floats, and the operators that turn its results into shapes."""

from typing import Any

import numpy as np
from onnx import numpy_helper

from ..builder import Builder
from ..draft import Value, code_of
from ..registry import recipe

FACTORS = (2, 3, 7, 0.5, 1.5, 0.25, 0.7, 1.1, 1 / 3, 160 / 441, -2.5)


def few(g: Builder, dtype: str = "int64") -> Value:
    """A few numbers that are mostly made from sizes."""
    made = g.tensors(lambda value: value.dtype == dtype and value.sample.size <= 6 and value.name[0] == "t")
    if made and g.chance(0.7):
        return g.either(made[-1], g.choice(made))
    if not g.tensors(lambda value: value.rank > 0):
        g.operand(1)
    shape = g.either([], [], [], [1], [2], [3], [2, 2])
    return g.integers(np.reshape(g.several(int(np.prod(shape)), -2, 9), shape), dtype, varied=1)


def partner(g: Builder, x: Value, low: int = -3) -> Value:
    shape = g.either([], [], g.narrower(x.shape))
    return g.integers(np.reshape(g.several(int(np.prod(shape)), low, 5), shape), x.dtype)


def condition(g: Builder) -> Value:
    """A scalar that follows from an input value, from sizes, or from data."""
    made = g.tensors(lambda value: value.dtype == "bool" and value.rank == 0)
    if made and g.chance(0.4):
        return made[-1]
    if g.chance(0.2):
        return g.input_value(g.flag(), "bool")
    if g.chance(0.25):
        total = g.node("ReduceSum", g.operand(1), keepdims=0)
        return g.node("Greater", total, g.constant(g.either(0, 2, 5), "float32"))
    dtype = "int64" if g.opset >= 11 else "int32"
    size = g.dim()
    near = g.integers(size + g.either(0, 0, 1, -1), dtype, varied=0.2)
    return g.node(g.either("Equal", "Less", "Greater"), g.integers(size, dtype, varied=1), near)


@recipe("Shape", 3)
def shape(g: Builder, op: str) -> None:
    g.node(op, g.operand(1), start=g.maybe(g.randint(-3, 3)), end=g.maybe(g.randint(-3, 4)))


@recipe("Size")
def size(g: Builder, op: str) -> None:
    g.node(op, g.operand())


@recipe("Add Sub Mul Div Mod Max Min Equal Less LessOrEqual Greater GreaterOrEqual", 7)
@recipe("BitwiseAnd BitwiseOr BitwiseXor", 0.5)
def of_two_integers(g: Builder, op: str) -> None:
    x = few(g, g.either("int64", "int64", "int64", "int32"))
    g.node(op, *g.sample([x, partner(g, x)], 2), fmod=g.flag())


@recipe("Pow", 0.4)
def power(g: Builder, op: str) -> None:
    g.node(op, few(g), g.integers(g.randint(0, 3), varied=0.1))


@recipe("BitShift", 0.3)
def shift(g: Builder, op: str) -> None:
    x = g.cast(few(g), g.either("uint64", "uint32", "uint8"))
    g.node(op, x, g.constant(g.randint(0, 3), x.dtype), direction=g.either("LEFT", "RIGHT"))


@recipe("Neg Abs Sign BitwiseNot Identity ReduceProd ReduceSum ReduceMax ReduceMin", 2)
def of_one_integer(g: Builder, op: str) -> None:
    g.node(op, few(g), keepdims=g.flag())


@recipe("Clip", 0.5)
def clip(g: Builder, op: str) -> None:
    g.node(op, few(g), g.maybe(g.integers(g.randint(-2, 3))), g.maybe(g.integers(g.randint(0, 6))))


@recipe("Where")
def where(g: Builder, op: str) -> None:
    x = few(g)
    g.node(op, g.either(condition(g), g.cast(partner(g, x), "bool")), x, partner(g, x))


@recipe("And Or Xor", 0.7)
def logic(g: Builder, op: str) -> None:
    g.node(op, condition(g), condition(g))


@recipe("Cast", 1.5)
def cast(g: Builder, op: str) -> None:
    through = g.either("int32", "float32", "float64", "float16", "bool", "uint8", "int16", "uint64")
    g.node(op, g.node(op, few(g), to=code_of(through)), to=code_of("int64"))


@recipe("Cast", 4)
def through_floats(g: Builder, op: str) -> None:
    x = few(g, g.either("float32", "float32", "float64"))
    for _ in range(g.randint(1, 3)):
        if g.chance(0.3):
            x = g.node(g.either("Floor", "Ceil", "Sqrt", "Reciprocal", "Neg", "Abs"), x)
        else:
            other = partner(g, x, low=1) if g.chance(0.3) else g.constant(g.choice(FACTORS), x.dtype)
            x = g.node(g.either("Mul", "Mul", "Div", "Div", "Add", "Sub", "Max"), x, other)
    g.node(op, g.node("Round", x) if g.opset >= 11 and g.chance(0.1) else x, to=code_of("int64"))


@recipe("Range", 3)
def count(g: Builder, op: str) -> None:
    dtype = g.either("int64", "int64", "int64", "int32", "float32", "float64")
    start, step = g.either(0, 0, g.randint(-3, 6)), g.either(1, 1, 1, 2, 3, -1, -2)
    limit = g.integers(start + step * g.dim(), dtype, varied=0.9)
    fraction = dtype.startswith("float") and g.chance(0.5)
    delta = g.constant(g.choice(FACTORS), dtype) if fraction else g.integers(step, dtype, varied=0.15)
    g.node(op, g.integers(start, dtype, varied=0.3), limit, delta)


@recipe("ConstantOfShape", 1.5)
def fill(g: Builder, op: str) -> None:
    value = numpy_helper.from_array(np.array([g.randint(0, 2)], g.either("int64", "float32", "bool")))
    g.node(op, g.integers(g.dims(g.randint(0, 3)), varied=0.9), value=g.maybe(value))


@recipe("Constant", 0.3)
def constant(g: Builder, op: str) -> None:
    forms: dict[str, Any] = {
        "value": numpy_helper.from_array(np.ones(g.dims(g.randint(0, 2)), g.either("int64", "float32"))),
        "value_int": g.dim(),
        "value_ints": g.dims(2),
        "value_float": 1.5,
        "value_floats": [0.5, 2.0],
        "value_strings": ["a", "b"],
    }
    name = g.choice(list(forms)) if g.opset >= 12 else "value"
    g.node(op, **{name: forms[name]})

"""What recipes build with.

A recipe describes a valid node in plain numbers, such as "a weight of [4, 3]" or "a target of [2, 6]". The
builder chooses how each number gets there: as a constant, a size that is in use, a size of its own, an input
value, or arithmetic on other tensors' shapes. So other bindings break the node in all the ways they can.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .dice import Shape
from .draft import MOST_ELEMENTS, Draft, Value, code_of, declaration
from .feeds import MAP, element_names, filled
from .schemas import parameters

INDEX_FILL = 0  # In range for any axis that is not empty.
FLOAT = ("float32",)


class Builder(Draft):
    # Nodes.

    def arrange(self, op: str, inputs: Sequence[Value | None], named: dict[str, Any]) -> onnx.NodeProto:
        """A keyword is an input or an attribute, whichever it is in this opset, and is dropped if neither."""
        input_names, attribute_names = parameters(op, self.opsets)
        operands = dict(enumerate(inputs))
        for name, given in named.items():
            if name in input_names and given is not None:
                varied = 0.03 if name in ("axis", "axes") else 0.5
                operand = given if isinstance(given, Value) else self.integers(given, varied=varied)
                operands[input_names.index(name)] = operand
        names = {at: operand.name for at, operand in operands.items() if operand}
        domain, _, op_type = op.rpartition(".")
        node = helper.make_node(
            op_type, [names.get(at, "") for at in range(max(names, default=-1) + 1)], [], domain=domain
        )
        node.name = f"{op_type}_{next(self.numbers)}"
        for name, given in named.items():
            if name in attribute_names and given is not None and not (isinstance(given, list) and not given):
                node.attribute.append(helper.make_attribute(name, given))
        return node

    def glue(self, op: str, sample: Any, *inputs: Value | None, **named: Any) -> Value:
        """Adds a node whose result is known, so that it need not be run."""
        node = self.arrange(op, inputs, named)
        result = self.define("t", sample)
        node.output.append(result.name)
        self.nodes.append(node)
        return result

    def distort_an_input(self, node: onnx.NodeProto) -> None:
        tensors = [at for at, name in enumerate(node.input) if name and self.values[name].is_tensor]
        if tensors:
            at = self.choice(tensors)
            old = self.values[node.input[at]]
            shape = self.distorted(old.shape)
            if old.dtype in ("int32", "int64") and 0 < old.sample.size <= 8:
                node.input[at] = self.constant(np.resize(old.sample, shape), old.dtype).name
            else:
                node.input[at] = self.input(shape, old.dtype).name

    def node(self, op: str, *inputs: Value | None, outputs: int = 1, **named: Any) -> Value:
        """Adds a node, whose outputs join the pool, and returns the first. Now and then it is malformed."""
        node = self.arrange(op, inputs, named)
        if self.chance(0.03):
            self.distort_an_input(node)
        node.output.extend(f"t{next(self.numbers)}" for _ in range(outputs))
        return self.add(node)

    # Operands of a given shape or value.

    def constant(self, contents: Any, dtype: str = "int64") -> Value:
        value = self.define("c", np.array(contents, dtype))
        self.constants[value.name] = numpy_helper.from_array(value.sample, value.name)
        return value

    def symbol(self, size: int) -> str:
        alike = [name for name, value in self.sizes.items() if value == size]
        name = self.choice(alike) if alike and self.chance(0.75) else f"n{len(self.sizes)}"
        self.sizes[name] = size
        return name

    def input(self, shape: Shape, dtype: str, fixed: float = 0.25) -> Value:
        value = self.define("x", filled(tuple(shape), np.dtype(dtype), INDEX_FILL))
        dims = [size if self.chance(fixed) else self.symbol(size) for size in shape]
        self.inputs[value.name] = declaration(value, dims)
        return value

    def map_input(self) -> Value:
        value = self.define("x", MAP)
        self.inputs[value.name] = declaration(value)
        return value

    def input_value(self, contents: Any, dtype: str = "int64") -> Value:
        """An input whose elements are part of the binding."""
        value = self.define("k", np.array(contents, dtype))
        self.inputs[value.name] = declaration(value, value.shape)
        elements = map(int, value.sample.flat)
        self.input_values.update(zip(element_names(value.name, value.sample), elements, strict=True))
        return value

    def tensors(self, fits: Callable[[Value], bool] = bool) -> list[Value]:
        return [value for value in self.pool if value.is_tensor and fits(value)]

    def tensor(self, shape: Shape, dtype: str = "float32") -> Value:
        alike = self.tensors(lambda value: value.shape == list(shape) and value.dtype == dtype)
        if alike and not dtype.startswith("int") and self.chance(0.4):
            return self.choice(alike)
        if self.opset >= 9 and dtype in ("float32", "bool") and self.chance(0.08):
            one = numpy_helper.from_array(np.ones(1, dtype))
            return self.glue("ConstantOfShape", np.ones(shape, dtype), self.integers(shape), value=one)
        return self.input(shape, dtype)

    def table(self, shape: Shape, dtype: str = "float32") -> Value:
        """A constant, for where onnxruntime must know the shape as it loads the model."""
        return self.constant(filled(tuple(shape), np.dtype(dtype), INDEX_FILL), dtype)

    def weight(self, shape: Shape, dtype: str = "float32") -> Value:
        return self.tensor(shape, dtype) if self.chance(0.35) else self.table(shape, dtype)

    def cast(self, value: Value, dtype: str) -> Value:
        if value.dtype == dtype:
            return value
        with np.errstate(all="ignore"):
            return self.glue("Cast", value.sample.astype(dtype), value, to=code_of(dtype))

    def shape_of(self, value: Value) -> Value:
        return self.glue("Shape", np.array(value.shape, np.int64), value)

    def size_near(self, number: int) -> Value | None:
        """A scalar that is in the pool or the size of an axis, and by preference equal to the number."""
        scalars = self.tensors(lambda value: value.rank == 0 and value.dtype == "int64")
        scalars = [value for value in scalars if abs(int(value.sample)) < 100]
        if scalars and self.chance(0.6):
            return self.either(scalars[-1], self.choice(scalars))
        axes = [(value, axis) for value in self.tensors() for axis in range(value.rank)]
        if not axes:
            return None
        equal = [(value, axis) for value, axis in axes if value.shape[axis] == abs(number)]
        value, axis = self.choice(equal if equal and self.chance(0.8) else axes)
        return self.glue("Gather", np.array(value.shape[axis]), self.shape_of(value), self.constant(axis))

    def integer(self, number: int) -> Value:
        """A scalar that is the number at the witness, and moves with the binding."""
        if abs(number) > MOST_ELEMENTS:
            return self.constant(number)
        near = None if self.chance(0.15) else self.size_near(number)
        if near is None:
            return self.input_value(number)
        size, sample = int(near.sample), np.array(number)
        if size == number:
            return near
        if number < 0:
            return self.glue("Sub", sample, self.constant(number + size), near)
        if size > 0 and number > 0 and number % size == 0:
            return self.glue("Mul", sample, near, self.constant(number // size))
        if number > 0 and size // max(size // number, 1) == number:
            return self.glue("Div", sample, near, self.constant(size // number))
        return self.glue("Add", sample, near, self.constant(number - size))

    def vector(self, numbers: list[int]) -> Value:
        alike = self.tensors(lambda value: value.shape == numbers)
        if alike and self.chance(0.6):
            return self.shape_of(self.choice(alike))
        if self.chance(0.1) and max(map(abs, numbers)) <= MOST_ELEMENTS:
            return self.input_value(numbers)
        parts = [
            self.glue("Unsqueeze", np.array([number]), self.integer(number), axes=self.fixed([0]))
            if self.chance(1.3 / len(numbers))
            else self.constant([number])
            for number in numbers
        ]
        return parts[0] if len(parts) == 1 else self.glue("Concat", np.array(numbers), *parts, axis=0)

    def fixed(self, axes: list[int]) -> Any:
        """The axes of a Squeeze or Unsqueeze, which cannot move with the binding."""
        return self.constant(axes) if self.opset >= 13 else axes

    def integers(self, contents: Any, dtype: str = "int64", varied: float = 0.5) -> Value:
        """These whole numbers, which move with the binding by the chance `varied`."""
        array = np.array(contents, np.int64)
        if not 0 < array.size <= 12 or not self.chance(varied):
            return self.constant(array, dtype)
        value = self.integer(int(array)) if array.ndim == 0 else self.vector(array.ravel().tolist())
        if array.ndim > 1:
            value = self.glue("Reshape", array, value, self.constant(array.shape))
        return self.cast(value, dtype)

    # Operands of any shape.

    def operand(self, least: int = 0, most: int = 4, dtypes: Sequence[str] = FLOAT) -> Value:
        """A tensor with a rank in this range, by preference the latest result, and else of the first dtype."""
        fitting = self.tensors(lambda value: least <= value.rank <= most and value.dtype in dtypes)
        if fitting and self.chance(0.9):
            return self.either(fitting[-1], fitting[-1], self.choice(fitting))
        dtype = self.either(dtypes[0], self.choice(dtypes))
        castable = self.tensors(lambda value: 0 < value.rank <= most and value.dtype in ("float32", "int64"))
        if castable and dtype != "object" and self.chance(0.5):
            value = self.cast(castable[-1], dtype)
            if value.rank >= least:
                return value
            axes = sorted(self.sample(range(least), least - value.rank))
            return self.glue("Unsqueeze", np.expand_dims(value.sample, axes), value, axes=self.fixed(axes))
        rank = self.either(self.randint(least, most), min(max(least, 2), most))
        self.pool.append(self.input(self.dims(rank), dtype))
        return self.pool[-1]

    def subject(self, shape: Shape, dtype: str = "float32") -> Value:
        """As tensor(), for the main operand of a node: it joins the pool, so its sizes can be read."""
        self.pool.append(self.tensor(shape, dtype))
        return self.pool[-1]

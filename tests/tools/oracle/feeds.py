"""The inputs of a run. They follow from the model and a binding alone, so a run can be repeated."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .formulas import evaluate

Array = NDArray[Any]
# Sizes by their names, and the values of integer inputs as `offset` or `pads[0]`.
Binding = dict[str, int]

MOST_NAMED_ELEMENTS = 128
MAP = {0: 1.0, 2: 0.5}
# Repeats and zeros give Unique and NonZero something to find. A lone element is fit to be a scale.
PATTERNS: dict[str, Sequence[Any]] = {
    "f": [1, 0.5, 0, 2, -1, 1, 0],
    "b": [True, False, True, True, False],
    "O": ["a b", "a", "", "b a c", "a"],
}


@lru_cache(maxsize=1000)
def filled(shape: tuple[int, ...], dtype: np.dtype[Any], integer: int) -> Array:
    """Returns data that must not be changed, in which every integer is `integer`."""
    if dtype.kind not in PATTERNS:
        return np.full(shape, integer, dtype)
    return np.resize(np.array(PATTERNS[dtype.kind], dtype), shape)


def element_names(name: str, array: Any) -> list[str]:
    """The symbols that stand for the elements of an input."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iub" or array.size > MOST_NAMED_ELEMENTS:
        return []
    return [name] if array.size == 1 else [f"{name}[{i}]" for i in range(array.size)]


class Inputs:
    """The inputs of a model that have no default. `dims` gives formulas for those that it leaves open."""

    def __init__(self, model: onnx.ModelProto, integer: int, dims: Mapping[str, Any] | None = None) -> None:
        weights = {tensor.name for tensor in model.graph.initializer}
        self.integer = integer
        self.tensors: dict[str, tuple[np.dtype[Any], list[str | int]]] = {}
        self.maps: list[str] = []
        for value in model.graph.input:
            if value.type.HasField("map_type"):
                self.maps.append(value.name)
            elif value.name not in weights:
                tensor = value.type.tensor_type
                declared = [dim.dim_param or dim.dim_value for dim in tensor.shape.dim]
                dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
                self.tensors[value.name] = dtype, dims[value.name] if dims else declared

    def feeds(self, binding: Binding) -> dict[str, Any]:
        feeds: dict[str, Any] = dict.fromkeys(self.maps, MAP)
        for name, (dtype, dims) in self.tensors.items():
            array = filled(tuple(int(evaluate(size, binding)) for size in dims), dtype, self.integer)
            for i, element in enumerate(element_names(name, array)):
                if element in binding:
                    array = array.copy()
                    array.flat[i] = binding[element]
            feeds[name] = array
        return feeds


def with_input_values(binding: Binding, feeds: Mapping[str, Any]) -> Binding:
    """Adds the values that the binding left to the filling."""
    values: Binding = {}
    for name, array in feeds.items():
        if names := element_names(name, array):
            values.update(zip(names, map(int, array.ravel().tolist()), strict=True))
    return values | binding

"""Input sizes at which a model runs, and inputs of those sizes."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _native
from ._errors import UndecidedError
from ._options import Assumptions, Key, Limits, name_of
from ._report import Value, value_from
from ._request import Inputs, answer_of, request_of
from ._sources import Model

if TYPE_CHECKING:
    import numpy as np

_SMALLEST, _LARGEST, _SAMPLE, _PROFILE = range(4)


@dataclass(frozen=True, slots=True)
class Sizes:
    """What `sizes` found: a sequence of points, each as `bind` takes it. It prints as the dimexpr command does."""

    points: list[dict[str, int]]
    notes: list[str]
    """What limits the answer, and what could not be shown of it."""
    _text: str

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[dict[str, int]]:
        return iter(self.points)

    def __getitem__(self, index: int) -> dict[str, int]:
        return self.points[index]

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Sizes {self.points}>"


def sizes(
    model: Model,
    *,
    largest: Key | None = None,
    sample: int | None = None,
    trtexec: bool = False,
    memory: int | str | None = None,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> Sizes:
    """Finds input sizes at which the model runs. By default they are the smallest with no empty tensor.

    Errors in the model raise ShapeError. If there are no such sizes, or no largest, UndecidedError says why.
    The other arguments are those of `check`.

    Args:
        largest: The size to make as large as it can be.
        sample: How many distinct points to give for tests, edges first. They are the same on every run.
        trtexec: Gives a minimum, an optimum and a maximum, which print as options for trtexec.
        memory: The bytes in which weights and arena must fit: `2**30` or `"1GiB"`.
    """
    wanted = {_LARGEST: largest is not None, _SAMPLE: sample is not None, _PROFILE: trtexec}
    goals = [goal for goal, is_wanted in wanted.items() if is_wanted] or [_SMALLEST]
    if len(goals) > 1:
        raise ValueError("give only one of largest, sample and trtexec")
    limit = memory if memory is None or isinstance(memory, str) else str(operator.index(memory))
    options = goals[0], None if largest is None else name_of(largest), sample or 0, limit
    request = request_of(model, bind, assume, inputs, limits, runtime, read_external=read_external)
    names, points, text, problem, notes = answer_of(_native.sizes(request, options))
    if problem:
        raise UndecidedError(problem)
    return Sizes(
        [dict(zip(names, point, strict=True)) for point in points], list(notes), text.removesuffix("\n")
    )


def _numpy_dtype(name: str) -> np.dtype[Any]:
    import numpy as np
    import onnx

    onnx_name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(name, name.upper())
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(onnx_name)))


def _random_array(
    name: str, value: Value, rows: int | None, draw: np.random.Generator
) -> np.ndarray[Any, Any]:
    import numpy as np

    if value.dtype is None or value.shape is None or not all(isinstance(size, int) for size in value.shape):
        raise UndecidedError(f"the input {name} is {value}, which is not a tensor of known dtype and shape")
    dtype, shape = _numpy_dtype(value.dtype), tuple(map(operator.index, value.shape))
    if value.dtype == "string":
        return np.asarray(draw.integers(0, 1000, shape)).astype(str).astype(object)
    if "int" not in value.dtype and value.dtype != "bool":
        return np.asarray(draw.uniform(0, 1, shape)).astype(dtype)
    most = min(rows or 0, np.iinfo(dtype).max + 1) if dtype.kind in "iu" else 0
    array = np.asarray(draw.integers(0, most, shape) if most else np.ones(shape)).astype(dtype)
    for index, element in enumerate(value.contents or ()):
        if isinstance(element, int):
            array.flat[index] = element
    return array


def random_inputs(
    model: Model,
    *,
    seed: int = 0,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> dict[str, np.ndarray[Any, Any]]:
    """Makes a NumPy array for each input. Sizes that `bind` leaves open are the smallest that work.

    Floats are uniform in [0, 1). Integers that pick rows of a table, such as token ids, are uniform over its rows.
    Those that a shape or a requirement depends on meet it, and other integers and booleans are 1, as in a full mask.
    It needs the onnx package, and raises as `sizes` does.
    """
    import numpy as np

    (point,) = sizes(
        model,
        bind=bind,
        assume=assume,
        inputs=inputs,
        limits=limits,
        runtime=runtime,
        read_external=read_external,
    )
    request = request_of(model, point, assume, inputs, limits, runtime, read_external=read_external)
    draw = np.random.default_rng(seed)
    return {
        name: _random_array(name, value_from(fields), rows, draw)
        for name, fields, rows in answer_of(_native.inputs(request, None))
    }

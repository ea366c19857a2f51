"""What record_paddle.py needs to know of a program: its inputs, and the sizes to run it at."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Sizes = dict[str, int]


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    dims: tuple[str, ...]  # Each is a number, or a formula of the case's sizes.
    limit: str  # Integers are drawn from below this formula.

    def declared_shape(self) -> list[int | None]:
        return [int(dim) if dim.isdigit() else None for dim in self.dims]

    def shape(self, sizes: Sizes) -> list[int]:
        return [eval(dim, {}, sizes) for dim in self.dims]

    def binding(self, sizes: Sizes) -> Sizes:
        """The open sizes, by the names that dimexpr gives them."""
        pairs = enumerate(zip(self.dims, self.shape(sizes), strict=True))
        return {f"{self.name}_{axis}": size for axis, (dim, size) in pairs if not dim.isdigit()}

    def draw(self, sizes: Sizes, random: np.random.Generator) -> Any:
        shape = self.shape(sizes)
        if self.dtype == "bool":
            return np.asarray(random.random(shape) < 0.5)
        if "int" in self.dtype:
            return np.asarray(random.integers(0, eval(self.limit, {}, sizes), shape), self.dtype)
        return np.asarray(random.random(shape), self.dtype)


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[], Any]  # Returns the layer.
    inputs: list[Input]
    sizes: list[Sizes]
    data_dependent: tuple[int, ...] = ()  # Outputs whose shape follows contents, even if no run shows it.


def parse_inputs(text: str) -> list[Input]:
    """Reads `x[n, 3, h, 2*w] ids:int64[n, s]<50`. The dtype is float32 unless given."""
    return [
        Input(name, dtype or "float32", tuple(dims.replace(",", " ").split()), limit or "2")
        for name, dtype, dims, limit in re.findall(r"(\w+)(?::(\w+))?\[(.*?)\](?:<(\S+))?", text)
    ]


def table(names: str, *rows: tuple[int, ...]) -> list[Sizes]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]

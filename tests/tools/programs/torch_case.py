"""Describes a PyTorch program to record: what it computes, its inputs, and which sizes are dynamic.

Inputs are written with spaces between them:

    n,4,h,w     a float32 tensor; a letter is a dynamic size, and an axis may be a formula such as 2*d
    f16:n,4     another dtype; integers are 1, 2 or 3
    i64<n:k     integers from 0 to below n, as indices need
    f64:        a tensor of rank 0
    int:k       a Python integer
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
    "c128": torch.complex128,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}
# They all differ, so that no two sizes are equal by chance.
EXAMPLE_SIZES = {"b": 3, "c": 4, "n": 5, "k": 6, "m": 7, "d": 9, "h": 12, "w": 14, "t": 18}


def size_of(axis: str, letters: Mapping[str, Any]) -> Any:
    return eval(axis, {"__builtins__": {}}, letters)


def letters_of(axis: str) -> tuple[str, ...]:
    return compile(axis, "<axis>", "eval").co_names


@dataclass(frozen=True)
class Input:
    dtype: str
    below: str
    axes: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> "Input":
        kind, _, axes = text.rpartition(":")
        dtype, _, below = kind.partition("<")
        return Input(dtype or "f32", below, tuple(filter(None, axes.split(","))))

    def make(self, shape: Sequence[int], letters: Mapping[str, int]) -> Any:
        if self.dtype == "int":
            return shape[0]
        dtype = DTYPES[self.dtype]
        if dtype.is_floating_point or dtype.is_complex:
            return torch.randn(shape, dtype=dtype)
        if dtype == torch.bool:
            return torch.rand(shape) < 0.6
        low, high = (0, max(size_of(self.below, letters), 1)) if self.below else (1, 4)
        return torch.randint(low, high, shape, dtype=dtype)


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable[[], torch.nn.Module]
    signature: str
    # The sizes to export at, where they differ from EXAMPLE_SIZES, and then more sizes to try.
    sizes: Sequence[Mapping[str, int]] = ({},)
    # Letters that become a named Dim with this min and max.
    ranges: Mapping[str, tuple[int, int | None]] = field(default_factory=dict)
    # Arranges the inputs, in their order, as keyword arguments. Without it they are positional.
    keywords: Callable[..., dict[str, Any]] | None = None

    @property
    def inputs(self) -> list[Input]:
        return [Input.parse(text) for text in self.signature.split()]

    @property
    def example(self) -> dict[str, int]:
        used = {letter for one in self.inputs for axis in one.axes for letter in letters_of(axis)}
        return {letter: size for letter, size in {**EXAMPLE_SIZES, **self.sizes[0]}.items() if letter in used}

    def arrange(self, inputs: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return ((), self.keywords(*inputs)) if self.keywords else (tuple(inputs), {})


def function(name: str, signature: str, body: Callable[..., Any], **options: Any) -> Case:
    """A program without weights. Its inputs take the names of the body's parameters."""
    return Case(
        name, type("Program", (torch.nn.Module,), {"forward": staticmethod(body)}), signature, **options
    )

"""The kernels, on any array that speaks DLPack."""

from __future__ import annotations

import functools
import operator
import os
import sys
from collections.abc import Iterable
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, final, get_args

from . import _native

Reduction: TypeAlias = Literal["sum", "prod", "mean", "max", "min", "all", "any"]
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_CPU = (1, 0)  # DLPack's numbers for that device, and for these classes of dtype.
_INT, _UINT, _BOOL = 0, 1, 6

_plan_reduce = functools.lru_cache(256)(_native.plan_reduce)
_plan_broadcast_to = functools.lru_cache(256)(_native.plan_broadcast_to)

_threads = 0  # As many as OpenMP allows.


def _use_one_thread() -> None:
    """A forked child would wait for ever for its parent's OpenMP threads."""
    global _threads
    _threads = 1


os.register_at_fork(after_in_child=_use_one_thread)


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


@final
class Array:
    """A result whose input came from a library with no `from_dlpack()`. Any other library's takes it."""

    __slots__ = ("_storage",)

    def __init__(self, _storage: _native.Storage, /) -> None:
        self._storage = _storage

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, _CPU) or stream not in (None, -1):
            raise BufferError("a dimexpr.Array is shared as it is, on the CPU; copy or move it afterwards")
        return _native.export(self._storage, max_version is not None and max_version[0] >= 1)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU


def _capsule(array: Any) -> object:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array with __dlpack__(), not {type(array).__name__}")
    try:
        return array.__dlpack__(max_version=(1, 0), copy=False)
    except TypeError:  # As DLPack prescribes for producers from before version 1.
        return array.__dlpack__()


def _of_same_library(x: Any, result: Array) -> Any:
    if hasattr(x, "__array_namespace__"):
        libraries = [x.__array_namespace__()]
    else:
        libraries = [sys.modules.get(cls.__module__.partition(".")[0]) for cls in type(x).__mro__]
    for library in libraries:
        if hasattr(library, "from_dlpack"):
            return library.from_dlpack(result)
    return result


def _run(plan: _native.Plan, x: object, capsule: object, out: object, add_axis: bool = False) -> Any:
    storage = _native.run(plan, capsule, add_axis, None if out is None else _capsule(out), _threads)
    return out if storage is None else _of_same_library(x, Array(storage))


def _integers(values: Any) -> tuple[int, ...]:
    try:
        items = iter(values)
    except TypeError:
        items = iter([values])
    return tuple(map(operator.index, items))


def _dtype_name(dtype: object) -> str:
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


def _numpy_dtype(op: str, code: int) -> str | None:
    """The result's dtype in NumPy, where the kernels would choose another."""
    if op in ("sum", "prod"):
        return {_INT: "int64", _UINT: "uint64"}.get(code)
    return "float64" if op in ("mean", "var", "std") and code in (_INT, _UINT, _BOOL) else None


def _reduce(
    x: object, op: str, axis: Integers | None, keepdims: bool, correction: float, dtype: object, out: object
) -> Any:
    capsule = _capsule(x)
    code, bits, lanes, rank = _native.kind_of(capsule)
    axes = () if axis is None else _integers(axis)
    # To the kernels no axes means all of them. NumPy reduces each element alone, as a new last axis does.
    add_axis = axis is not None and not axes
    if add_axis:
        rank, axes, keepdims = rank + 1, (-1,), False
    name = _numpy_dtype(op, code) if dtype is None else _dtype_name(dtype)
    plan = _plan_reduce((code, bits, lanes, rank), op, axes, bool(keepdims), float(correction), name)
    return _run(plan, x, capsule, out, add_axis)


def var(
    x: SupportsDLPack,
    axis: Integers | None = None,
    keepdims: bool = False,
    correction: float = 0,
    out: SupportsDLPack | None = None,
) -> Any:
    """The variance: the sum of squared deviations, divided by `max(0, n - correction)`. See `reduce`."""
    return _reduce(x, "var", axis, keepdims, correction, None, out)


def std(
    x: SupportsDLPack,
    axis: Integers | None = None,
    keepdims: bool = False,
    correction: float = 0,
    out: SupportsDLPack | None = None,
) -> Any:
    """The square root of `var`."""
    return _reduce(x, "std", axis, keepdims, correction, None, out)


def reduce(
    x: SupportsDLPack,
    op: Reduction,
    axis: Integers | None = None,
    keepdims: bool = False,
    dtype: object = None,
    out: SupportsDLPack | None = None,
) -> Any:
    """Reduces an array, which is not copied. Returns `out`, or else a new array of the input's library.

    Args:
        x: An array in the CPU's memory, with any strides. It may be read-only.
        op: "sum", "prod", "mean", "max", "min", "all" or "any".
        axis: As in NumPy: None is every axis, and `()` is none.
        keepdims: Whether the reduced axes stay, with size 1.
        dtype: The result's, by name or as NumPy or PyTorch has it. The default is NumPy's.
        out: A C-contiguous array with the result's shape and dtype, which does not overlap `x`.
    """
    if op not in get_args(Reduction):
        raise ValueError(f"op must be one of {', '.join(get_args(Reduction))}, not {op!r}")
    return _reduce(x, op, axis, keepdims, 0, dtype, out)


def broadcast_to(x: SupportsDLPack, shape: Integers, out: SupportsDLPack | None = None) -> Any:
    """Repeats `x` to fill an array of that shape, where -1 keeps the size of `x`. See `reduce`."""
    capsule = _capsule(x)
    return _run(_plan_broadcast_to(_native.kind_of(capsule), _integers(shape)), x, capsule, out)

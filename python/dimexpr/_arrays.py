"""The kernels, on any array that speaks DLPack."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, get_args

from . import _native
from ._dtypes import dtype_name
from ._errors import ParseError
from ._libraries import BOOL, INT, UINT, library_of

Reduction: TypeAlias = Literal["sum", "prod", "mean", "max", "min", "all", "any"]
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

# A plan, and whether its input is the array with a new last axis.
_Planned: TypeAlias = tuple["_native.Plan", bool]
# The op, the axes, keepdims, the correction and the result's dtype.
_Settings: TypeAlias = tuple[str, tuple[int, ...] | None, bool, float, str | None]

_REDUCTIONS = get_args(Reduction)

_threads = 0  # As many as OpenMP allows.


def _use_one_thread() -> None:
    """A forked child would wait for ever for its parent's OpenMP threads."""
    global _threads
    _threads = 1


os.register_at_fork(after_in_child=_use_one_thread)


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


def _numpy_dtype(op: str, code: int) -> str | None:
    """The result's dtype in NumPy, where the kernels would choose another."""
    if op in ("sum", "prod"):
        return {INT: "int64", UINT: "uint64"}.get(code)
    return "float64" if op in ("mean", "var", "std", "var_mean") and code in (INT, UINT, BOOL) else None


@functools.lru_cache(256)
def _plan_reduce(like: _native.Kind, settings: _Settings) -> _Planned:
    code, bits, lanes, rank = like
    op, axes, keepdims, correction, dtype = settings
    # To the kernels no axes means all of them. NumPy reduces each element alone, as a new last axis does.
    add_axis = axes == ()
    if add_axis:
        like, axes, keepdims = (code, bits, lanes, rank + 1), (-1,), False
    if dtype is None:
        dtype = _numpy_dtype(op, code)
    try:
        return _native.plan_reduce(like, op, axes or (), keepdims, correction, dtype), add_axis
    except ParseError:
        raise ParseError(
            f'there is no dtype {dtype!r}; give a name such as "float32", a NumPy code in native byte order '
            'such as "f4", a type such as float, or a dtype of an array library'
        ) from None


@functools.lru_cache(256)
def _plan_broadcast_to(like: _native.Kind, shape: tuple[int, ...]) -> _Planned:
    return _native.plan_broadcast_to(like, shape), False


def _run(
    x: object, planner: Callable[..., _Planned], settings: object, outs: tuple[object, ...]
) -> tuple[Any, ...]:
    """Returns `outs`, filled, with a new array in place of each None."""
    library = library_of(type(x))
    capsule = library.read(x)
    plan, add_axis = planner(_native.kind_of(capsule), settings)
    if len(outs) == 1 and outs[0] is None:  # The usual call needs none of the loops below.
        return (library.wrap(x, _native.run(plan, capsule, add_axis, _threads, None)[0]),)
    targets = [None if out is None else library_of(type(out)).write(out) for out in outs]
    results = list(_native.run(plan, capsule, add_axis, _threads, *targets))
    for index, out in enumerate(outs):
        if out is None:
            results[index] = library.wrap(x, results[index])
        else:
            library_of(type(out)).mark_written(out)
            results[index] = out
    return tuple(results)


def _integers(values: Any) -> tuple[int, ...]:
    if type(values) is int:  # Spares the exception below.
        return (values,)
    try:
        items = iter(values)
    except TypeError:
        items = iter([values])
    return tuple(map(operator.index, items))


def _reduce(
    x: object,
    op: str,
    axis: object,
    keepdims: bool,
    correction: float,
    dtype: object,
    outs: tuple[object, ...],
) -> tuple[Any, ...]:
    axes = None if axis is None else _integers(axis)
    name = None if dtype is None else dtype_name(dtype)
    return _run(x, _plan_reduce, (op, axes, bool(keepdims), float(correction), name), outs)


def var(
    x: SupportsDLPack,
    axis: Integers | None = None,
    keepdims: bool = False,
    correction: float = 0,
    out: SupportsDLPack | None = None,
) -> Any:
    """The variance: the sum of squared deviations, divided by `max(0, n - correction)`. See `reduce`."""
    return _reduce(x, "var", axis, keepdims, correction, None, (out,))[0]


def std(
    x: SupportsDLPack,
    axis: Integers | None = None,
    keepdims: bool = False,
    correction: float = 0,
    out: SupportsDLPack | None = None,
) -> Any:
    """The square root of `var`."""
    return _reduce(x, "std", axis, keepdims, correction, None, (out,))[0]


def var_mean(
    x: SupportsDLPack,
    axis: Integers | None = None,
    keepdims: bool = False,
    correction: float = 0,
    out: tuple[SupportsDLPack | None, SupportsDLPack | None] | None = None,
) -> tuple[Any, Any]:
    """The variance and the mean, in one pass. `out` is a pair, in which None stands for a new array. See `var`."""
    if out is None:
        out = (None, None)
    elif not isinstance(out, tuple | list) or len(out) != 2:
        raise TypeError("`out` must be a pair of arrays: (variance, mean)")
    variance, mean = _reduce(x, "var_mean", axis, keepdims, correction, None, tuple(out))
    return variance, mean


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
        dtype: The result's, by name, or as Python or an array library has it. The default is NumPy's.
        out: A C-contiguous array with the result's shape and dtype, which does not overlap `x`.
    """
    if op not in _REDUCTIONS:
        raise ValueError(f"op must be one of {', '.join(_REDUCTIONS)}, not {op!r}")
    return _reduce(x, op, axis, keepdims, 0, dtype, (out,))[0]


def broadcast_to(x: SupportsDLPack, shape: Integers, out: SupportsDLPack | None = None) -> Any:
    """Repeats `x` to fill an array of that shape, where -1 keeps the size of `x`. See `reduce`."""
    return _run(x, _plan_broadcast_to, _integers(shape), (out,))[0]

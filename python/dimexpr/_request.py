"""What the functions on models have in common."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import SupportsIndex, TypeAlias, TypeVar

from . import _native
from ._errors import ShapeError, ShapeWarning
from ._formula import Formula, FormulaLike
from ._options import Assumptions, Key, Limits, assumptions_of, limits_of, sizes_of, unquoted
from ._report import Report, report_of
from ._sources import Model, source_of

Inputs: TypeAlias = Mapping[str, str | Iterable[FormulaLike | None]]


def _size_text(size: FormulaLike | None) -> str:
    if size is None or (isinstance(size, str) and size.strip() in ("None", "?", "*")):
        return "?"
    return str(Formula(size))


def _type_text(shape: str | Iterable[FormulaLike | None]) -> str:
    return shape if isinstance(shape, str) else f"[{', '.join(_size_text(size) for size in shape)}]"


def request_of(
    model: Model,
    bind: Mapping[Key, SupportsIndex] | None,
    assume: Assumptions,
    inputs: Inputs | None,
    limits: Limits | None,
    runtime: str | None,
    strict: bool = False,
    read_external: bool = False,
) -> _native.Request:
    types = [(unquoted(name), _type_text(shape)) for name, shape in (inputs or {}).items()]
    sizes = sizes_of(bind or {})
    return (
        *source_of(model),
        types,
        assumptions_of(assume),
        sizes,
        limits_of(limits),
        runtime,
        strict,
        read_external,
    )


def shape_error(report: Report) -> ShapeError:
    error = ShapeError(f"the model cannot run\n\n{report}")
    error.report = report
    return error


_Answer = TypeVar("_Answer")


def answer_of(reply: tuple[_native.Findings, None] | tuple[None, _Answer]) -> _Answer:
    """Raises ShapeError if the model has an error, and so there is no answer."""
    if reply[0] is not None:
        raise shape_error(report_of(reply[0]))
    return reply[1]


def warn_caller(messages: Iterable[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, ShapeWarning, stacklevel=stacklevel)

"""What the functions on models have in common."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Protocol, SupportsIndex, TypeAlias, TypeVar

from . import _native
from ._errors import ShapeError, ShapeWarning
from ._formula import Formula, FormulaLike
from ._options import Assumptions, Key, Limits, assumptions_of, limits_of, sizes_of, unquoted
from ._report import Report, report_of


class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...


Model: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | _Message
Inputs: TypeAlias = Mapping[str, str | Iterable[FormulaLike | None]]


def _source(model: Model) -> tuple[bytes | bytearray | memoryview, bool]:
    """Returns the model's bytes or its path, and whether it is a path."""
    if isinstance(model, str | os.PathLike):
        os.stat(model)  # Raises FileNotFoundError and its kin, which the library does not tell apart.
        return os.fsencode(model), True
    if isinstance(model, bytes | bytearray | memoryview):
        return model, False
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    return model.SerializeToString(), False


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
        *_source(model),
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


def warn_caller(report: Report, cautions: Iterable[str], stacklevel: int = 3) -> None:
    for message in [*(warning.message for warning in report.warnings), *cautions]:
        warnings.warn(message, ShapeWarning, stacklevel=stacklevel)

"""Checking and annotating models."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol, SupportsIndex, TypeAlias

from . import _native
from ._errors import ShapeError, ShapeWarning
from ._formula import Formula, FormulaLike
from ._options import Assumptions, Key, Limits, assumptions_of, limits_of, sizes_of
from ._report import Report, report_of

if TYPE_CHECKING:
    import onnx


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


def _request(
    model: Model,
    bind: Mapping[Key, SupportsIndex] | None,
    assume: Assumptions,
    inputs: Inputs | None,
    limits: Limits | None,
    runtime: str | None,
    strict: bool = False,
) -> _native.Request:
    types = [(name, _type_text(shape)) for name, shape in (inputs or {}).items()]
    sizes = sizes_of(bind or {})
    return *_source(model), types, assumptions_of(assume), sizes, limits_of(limits), runtime, strict


def check(
    model: Model,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    strict: bool = False,
) -> Report:
    """Finds the model's shapes, what it requires of its input sizes, and any node that can never run.

    A fault in the model's shapes is an entry in the report, not an exception. Other threads run meanwhile.

    Args:
        model: A path, the bytes of a file, or an onnx.ModelProto.
        bind: Values for input sizes, input values or run-time sizes: `{"batch": 2}`.
        assume: A condition on the input sizes, or several: `"seq % 8 == 0"`.
        inputs: Shapes that replace those of inputs: `{"x": ["batch", 3, "h", "w"]}`. Each None, -1 or "?"
            is a size of its own, named after the input and the axis: `x_0`.
        limits: Changes to the limits on the work: `{"proof-steps": 10**6}`.
        runtime: "onnxruntime", to follow it where it differs from the ONNX specification.
        strict: Makes the report false on any warning, unknown shape, unchecked node or requirement.
    """
    return report_of(_native.check(_request(model, bind, assume, inputs, limits, runtime, strict), False)[0])


def explain(
    model: Model,
    tensor: str,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
) -> str:
    """Tells which nodes changed each size of one tensor. The other arguments are those of `check`."""
    return _native.explain(_request(model, bind, assume, inputs, limits, runtime), tensor).removesuffix("\n")


def infer_shapes(
    model: Model,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
) -> onnx.ModelProto:
    """Returns a copy of the model with the shapes that follow from its inputs. The arguments are those of `check`.

    It needs the onnx package. Errors in the model raise ShapeError, and each warning is a ShapeWarning.
    Weights in external files are not loaded.
    """
    import onnx

    findings, annotated, cautions = _native.check(_request(model, bind, assume, inputs, limits, runtime), True)
    report = report_of(findings)
    if annotated is None:
        error = ShapeError(f"the model cannot run\n\n{report}")
        error.report = report
        raise error
    for message in [*(warning.message for warning in report.warnings), *cautions]:
        warnings.warn(message, ShapeWarning, stacklevel=2)
    return onnx.load_model_from_string(annotated)

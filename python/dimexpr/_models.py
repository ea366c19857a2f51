"""Checking, annotating, optimising and unfreezing models."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, SupportsIndex, TypeVar, overload

from . import _native
from ._errors import UndecidedError
from ._options import Assumptions, Key, Limits
from ._report import Report, report_of
from ._request import Inputs, answer_of, request_of, shape_error, warn_caller
from ._sources import Model

if TYPE_CHECKING:
    import onnx


def check(
    model: Model,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    strict: bool = False,
    read_external: bool = False,
) -> Report:
    """Finds the model's shapes, what it requires of its input sizes, and any node that can never run.

    A fault in the model's shapes is an entry in the report, not an exception. Other threads run meanwhile.

    Args:
        model: An ONNX model, a `.pt2` of PyTorch or a `.json` of Paddle, as a path or as bytes; or an
            onnx.ModelProto, an onnx_ir.Model or a torch.export.ExportedProgram.
        bind: Values for input sizes, input values or run-time sizes: `{"batch": 2}`.
        assume: A condition on the input sizes, or several: `"seq % 8 == 0"`.
        inputs: Shapes that replace those of inputs: `{"x": ["batch", 3, "h", "w"]}`. Each None, -1 or "?"
            is a size of its own, named after the input and the axis: `x_0`.
        limits: Changes to the limits on the work: `{"proof-steps": 10**6}`.
        runtime: "onnxruntime", to follow it where it differs from the ONNX specification.
        strict: Makes the report false on any warning, unknown shape, unchecked node or requirement.
        read_external: Reads small constants from external files in the folder of `model`, which is a path.
    """
    request = request_of(model, bind, assume, inputs, limits, runtime, strict, read_external)
    return report_of(_native.check(request, None))


def explain(
    model: Model,
    tensor: str,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> str:
    """Tells which nodes changed each size of one tensor. The other arguments are those of `check`."""
    request = request_of(model, bind, assume, inputs, limits, runtime, read_external=read_external)
    return _native.explain(request, tensor).removesuffix("\n")


def infer_shapes(
    model: Model,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> onnx.ModelProto:
    """Returns a copy of the model with the shapes that follow from its inputs. The arguments are those of `check`.

    It needs the onnx package. Errors in the model raise ShapeError, and each warning is a ShapeWarning.
    Weights in external files are not loaded.
    """
    import onnx

    request = request_of(model, bind, assume, inputs, limits, runtime, read_external=read_external)
    annotated, warnings, cautions = answer_of(_native.annotate(request, None))
    warn_caller([*warnings, *cautions])
    return onnx.load_model_from_string(annotated)


_Model_co = TypeVar("_Model_co", covariant=True)


@dataclass(frozen=True, slots=True, repr=False)
class Rewrite(Generic[_Model_co]):
    """What `optimize` or `unfreeze` did. It prints as the dimexpr command does."""

    model: _Model_co
    """The new onnx.ModelProto, or None if it was written to a file."""
    operators: dict[str, tuple[int, int]]
    """The nodes of each operator but Constant, before and after. Those that lost the most come first."""
    relies_on: list[str]
    """What the new model relies on and does not check, in words."""
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        before, after = (sum(counts[side] for counts in self.operators.values()) for side in (0, 1))
        return f"<Rewrite before={before} after={after} relies_on={len(self.relies_on)}>"


def _rewrite(
    call: Callable[[bytes | None], _native.Rewritten], output: str | os.PathLike[str] | None
) -> Rewrite[Any]:
    if output is None:
        import onnx

    (findings, text, changes), written, caution = call(None if output is None else os.fsencode(output))
    report, text = report_of(findings), text.removesuffix("\n")
    if changes is None:
        raise shape_error(report) if report.errors else UndecidedError(text.removeprefix("failed: "))
    warn_caller([*map(str, report.warnings), *([caution] if caution else [])], stacklevel=4)
    operators, reliances = changes
    new_model = None if written is None else onnx.load_model_from_string(written)
    return Rewrite(new_model, dict(operators), list(reliances), text)


@overload
def optimize(
    model: Model,
    output: None = None,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[onnx.ModelProto]: ...
@overload
def optimize(
    model: Model,
    output: str | os.PathLike[str],
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[None]: ...
def optimize(
    model: Model,
    output: str | os.PathLike[str] | None = None,
    *,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[Any]:
    """Makes a model that computes the same with fewer nodes. `bind` freezes it at those sizes and values.

    With `output`, which may be the model's own path, the new model is streamed to that file. Without, it is
    the result's `model`, which needs the onnx package. The other arguments are those of `check`.

    Errors in the model raise ShapeError, and a result that cannot be proved to match raises UndecidedError;
    nothing is written then. Each warning is a ShapeWarning.
    """
    request = request_of(model, bind, assume, inputs, limits, None, read_external=read_external)
    return _rewrite(lambda path: _native.optimize(request, path), output)


@overload
def unfreeze(
    model: Model,
    output: None = None,
    *,
    name: str | None = None,
    axes: Mapping[str, int | None] | None = None,
    bind: Mapping[Key, SupportsIndex] | None = None,
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[onnx.ModelProto]: ...
@overload
def unfreeze(
    model: Model,
    output: str | os.PathLike[str],
    *,
    name: str | None = None,
    axes: Mapping[str, int | None] | None = None,
    bind: Mapping[Key, SupportsIndex] | None = None,
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[None]: ...
def unfreeze(
    model: Model,
    output: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    axes: Mapping[str, int | None] | None = None,
    bind: Mapping[Key, SupportsIndex] | None = None,
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    read_external: bool = False,
) -> Rewrite[Any]:
    """Makes a model that takes any batch, and gives each sample what `model` gave it at its fixed one.

    Errors in the model raise ShapeError, and a node that cannot be shown to keep the samples apart raises
    UndecidedError, which names it; nothing is written then. The other arguments are those of `optimize`.

    Args:
        name: What to call the batch. By default it keeps its name, or is `batch` if it is a number.
        axes: Where inputs and outputs have the batch, if not on axis 0: `{"h0": 1}`. None says that all
            samples share one.
    """
    request = request_of(model, bind, (), inputs, limits, None, read_external=read_external)
    return _rewrite(lambda path: _native.unfreeze((request, path), name, tuple((axes or {}).items())), output)

"""What a check finds, as plain data."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

from . import _native
from ._formula import Formula, from_text


@dataclass(frozen=True, slots=True)
class Value:
    """What is known of one value of the graph. `str()` gives its type, such as `float32[batch, 768]`."""

    dtype: str | None
    """None if it is unknown, or the value is not a tensor."""
    shape: tuple[int | Formula, ...] | None
    """None if the rank is unknown, or the value is not a tensor."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    """Empty if the model gives it none."""
    op: str
    output: str | None
    """The name of its first output."""


@dataclass(frozen=True, slots=True)
class Requirement:
    """A condition that the input sizes must meet."""

    condition: Formula
    reason: str
    node: Node | None

    def __str__(self) -> str:
        return str(self.condition)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """An error or a warning."""

    code: str
    """Stable across releases, such as "shape-mismatch"."""
    message: str
    node: Node | None
    """None if it concerns the whole model."""
    condition: Formula | None
    """The requirement that cannot hold."""
    note: str | None
    """The cause."""
    help: str | None
    """The fix."""
    other_node: Node | None
    """The node whose requirement conflicts with this one's."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """What `check` found. It prints as the dimexpr command does, and is true if there are no errors."""

    inputs: list[str]
    outputs: list[str]
    values: dict[str, Value]
    """Every value of the top-level graph, by name."""
    requirements: list[Requirement]
    settled: list[Requirement]
    """The requirements that the assumptions took care of."""
    errors: list[Diagnostic]
    warnings: list[Diagnostic]
    _text: str

    def __bool__(self) -> bool:
        return not self.errors

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        parts = ("values", "requirements", "errors", "warnings")
        return f"<Report {' '.join(f'{part}={len(getattr(self, part))}' for part in parts)}>"


def _value(fields: _native.ValueFields) -> Value:
    dtype, sizes, text = fields
    shape = None if sizes is None else tuple(n if isinstance(n, int) else from_text(n) for n in sizes)
    return Value(dtype, shape, text)


def _requirement(fields: _native.RequirementFields) -> Requirement:
    condition, reason, node = fields
    return Requirement(from_text(condition), reason, node and Node(*node))


def _diagnostic(fields: _native.DiagnosticFields) -> Diagnostic:
    code, message, node, condition, note, fix, other = fields
    formula = condition and from_text(condition)
    return Diagnostic(code, message, node and Node(*node), formula, note, fix, other and Node(*other))


def report_of(findings: _native.Findings) -> Report:
    text, inputs, outputs, values, kept, settled, diagnostics = findings
    shared_value = functools.cache(_value)  # A large model has few distinct types.
    return Report(
        list(inputs),
        list(outputs),
        {name: shared_value(fields) for name, fields in values},
        [_requirement(fields) for fields in kept],
        [_requirement(fields) for fields in settled],
        [_diagnostic(fields) for is_error, fields in diagnostics if is_error],
        [_diagnostic(fields) for is_error, fields in diagnostics if not is_error],
        text.removesuffix("\n"),
    )

"""What a check finds, as plain data."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field
from typing import Any, TypeVar

from . import _native
from ._formula import Formula
from ._native import from_text

_Class = TypeVar("_Class", bound=type)


def _restore(self: Any, state: list[Any]) -> None:
    for place, member in enumerate(dataclasses.fields(self)):
        if place < len(state):
            value = state[place]
        else:
            value = member.default if member.default_factory is MISSING else member.default_factory()
        object.__setattr__(self, member.name, value)


def _loads_older_pickles(cls: _Class) -> _Class:
    """Gives their defaults to the last fields, which a pickle from an earlier release lacks."""
    cls.__setstate__ = _restore  # type: ignore[attr-defined]
    return cls


@_loads_older_pickles
@dataclass(frozen=True, slots=True)
class Value:
    """What is known of one value of the graph. `str()` gives its type, such as `float32[batch, 768]`."""

    dtype: str | None
    """None if it is unknown, or the value is not a tensor."""
    shape: tuple[int | Formula, ...] | None
    """None if the rank is unknown, or the value is not a tensor."""
    _text: str = field(repr=False)
    contents: tuple[int | Formula, ...] | None = field(default=None, repr=False, compare=False)
    """The elements in row-major order, or None if they are not tracked. `==` leaves them out."""
    cases: tuple[Formula, Value, Value] | None = field(default=None, repr=False, compare=False)
    """If the rank follows a condition: that, the value where it holds, and the value elsewhere."""

    def __str__(self) -> str:
        return self._text


@_loads_older_pickles
@dataclass(frozen=True, slots=True)
class Node:
    name: str
    """Empty if the model gives it none."""
    op: str
    output: str | None
    """The name of its first output."""
    location: str | None = field(default=None, repr=False, compare=False)
    """The module and the source line that it comes from, if the file says."""


@dataclass(frozen=True, slots=True)
class Requirement:
    """A condition that the input sizes must meet."""

    condition: Formula
    reason: str
    node: Node | None

    def __str__(self) -> str:
        return str(self.condition)


@dataclass(frozen=True, slots=True)
class Caveat:
    """A reason why a model that meets its requirements may yet fail, or have other shapes."""

    condition: Formula | None
    """What must hold wherever the node runs. None if only the reason says it."""
    reason: str
    node: Node | None

    def __str__(self) -> str:
        return self.reason if self.condition is None else str(self.condition)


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


@dataclass(frozen=True, slots=True)
class RuntimeSize:
    """A symbol for a size or an element that no formula in the input sizes gives."""

    symbol: Formula
    node: Node | None
    """The node that decides it. None if it is read off an input or a constant."""
    value: str | None
    """The name of the first value that has it."""
    min: int | Formula | None
    max: int | Formula | None
    """None is no bound."""


@dataclass(frozen=True, slots=True)
class Subgraph:
    """The body of a branch or a loop, or one call of a function."""

    node: Node
    name: str
    """The attribute that holds it, such as "then_branch". Empty for a call."""
    parent: int | None
    """The index in `Report.subgraphs` of the one in which the node stands. None for the top level."""
    condition: Formula | None
    """Under which it runs when its node does. None if the data decides."""
    trips: int | Formula | None
    """How often a loop's body runs."""
    iteration: Formula | None
    """The symbol that counts a loop's iterations from 0. Shapes may hold it."""
    inferred: bool
    """False if no rule ran in it, as in a branch that is never taken."""
    node_count: int
    """Without those of deeper subgraphs."""
    inputs: list[str]
    outputs: list[str]
    values: dict[str, Value] = field(repr=False)
    requirements: list[Requirement]
    """What it needs where it runs. Its shapes rest on them."""


@_loads_older_pickles
@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """What `check` found. It prints as the dimexpr command does, and is true if the check passed."""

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
    subgraphs: list[Subgraph] = field(default_factory=list)
    """Every body and call, each before those inside it."""
    runtime_sizes: dict[str, RuntimeSize] = field(default_factory=dict)
    """By the name of the symbol."""
    node_count: int = 0
    """With those of the subgraphs."""
    data_requirements: list[Caveat] = field(default_factory=list)
    """What the data must satisfy."""
    trusted: list[Caveat] = field(default_factory=list)
    """What is taken on trust."""
    unchecked: list[Caveat] = field(default_factory=list)
    """The nodes that may fail for a cause that no requirement states."""
    runtime_requirements: list[Caveat] = field(default_factory=list)
    """What onnxruntime would also require."""
    _fails_strictly: bool = False

    def __bool__(self) -> bool:
        return not self.errors and not self._fails_strictly

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        parts = ("values", "requirements", "errors", "warnings")
        return f"<Report {' '.join(f'{part}={len(getattr(self, part))}' for part in parts)}>"


def number_of(number: _native.Number) -> int | Formula:
    return number if isinstance(number, int) else from_text(number)


def _optional_number(number: _native.Number | None) -> int | Formula | None:
    return None if number is None else number_of(number)


def numbers_of(numbers: tuple[_native.Number, ...] | None) -> tuple[int | Formula, ...] | None:
    return None if numbers is None else tuple(map(number_of, numbers))


def value_from(fields: _native.ValueFields) -> Value:
    dtype, sizes, text, contents, cases = fields
    split = cases and (from_text(cases[0]), value_from(cases[1]), value_from(cases[2]))
    return Value(dtype, numbers_of(sizes), text, numbers_of(contents), split)


def _values(
    values: _native.Values, value_of: Callable[[_native.ValueFields], Value]
) -> tuple[list[str], list[str], dict[str, Value]]:
    inputs, outputs, named = values
    return list(inputs), list(outputs), {name: value_of(fields) for name, fields in named}


def _subgraph(fields: _native.SubgraphFields, value_of: Callable[[_native.ValueFields], Value]) -> Subgraph:
    node, name, parent, condition, trips, iteration, inferred, node_count, values, needs = fields
    return Subgraph(
        Node(*node),
        name,
        parent - 1 if parent else None,
        condition and from_text(condition),
        _optional_number(trips),
        iteration and from_text(iteration),
        inferred,
        node_count,
        *_values(values, value_of),
        list(map(requirement_of, needs)),
    )


def _runtime_size(fields: _native.RuntimeSizeFields) -> RuntimeSize:
    symbol, node, value, least, greatest = fields
    return RuntimeSize(
        from_text(symbol), node and Node(*node), value, _optional_number(least), _optional_number(greatest)
    )


def requirement_of(fields: _native.RequirementFields) -> Requirement:
    condition, reason, node = fields
    return Requirement(from_text(condition), reason, node and Node(*node))


def caveats_of(
    found: tuple[_native.CaveatFields, ...],
) -> tuple[list[Caveat], list[Caveat], list[Caveat], list[Caveat]]:
    """Sorts them by kind, in the order of dx_caveat_kind."""
    kinds: tuple[list[Caveat], list[Caveat], list[Caveat], list[Caveat]] = [], [], [], []
    for kind, (condition, reason, node) in found:
        kinds[kind].append(Caveat(condition and from_text(condition), reason, node and Node(*node)))
    return kinds


def diagnostic_of(fields: _native.DiagnosticFields) -> Diagnostic:
    code, message, node, condition, note, fix, other = fields
    formula = condition and from_text(condition)
    return Diagnostic(code, message, node and Node(*node), formula, note, fix, other and Node(*other))


def report_of(findings: _native.Findings) -> Report:
    text, values, kept, settled, diagnostics, subgraphs, sizes, node_count, caveats, fails_strictly = findings
    shared_value = functools.cache(value_from)  # A large model has few distinct types.
    return Report(
        *_values(values, shared_value),
        [requirement_of(fields) for fields in kept],
        [requirement_of(fields) for fields in settled],
        [diagnostic_of(fields) for is_error, fields in diagnostics if is_error],
        [diagnostic_of(fields) for is_error, fields in diagnostics if not is_error],
        text.removesuffix("\n"),
        [_subgraph(fields, shared_value) for fields in subgraphs],
        {str(size.symbol): size for size in map(_runtime_size, sizes)},
        node_count,
        *caveats_of(caveats),
        fails_strictly,
    )

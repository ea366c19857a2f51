"""Fusion groups, and the cases of undecided broadcasts."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, final

from .. import _native
from .._formula import Formula
from .._native import from_text
from .._report import number_of
from ._handles import GraphState, Node, Value, values_at
from ._programs import Program, Results, compile_program, emit_program
from ._types import Type, type_at

if TYPE_CHECKING:
    from ._graph import Graph

_Source: TypeAlias = Literal["axis", "element", "length"]
_SOURCES: tuple[_Source, ...] = ("axis", "element", "length")


@dataclass(frozen=True, slots=True)
class Binding:
    """Where a kernel reads one of its group's symbols."""

    symbol: Formula
    original: Formula
    """What it stands for in the outer graph; perhaps itself."""
    input: Value
    """Of the outer graph."""
    source: _Source
    """A size, an element in row-major order, or the length of a list."""
    index: int
    """The axis or the element."""
    item: int
    """Which tensor, if the input is a list; else 0."""


def _drop(group: int, serials: dict[int, int], dropped: list[int]) -> None:
    """It may run in any thread and in mid-call, so it leaves the freeing to the next group."""
    serials.clear()  # A `__del__` in the same cycle of garbage can still reach the group's handles.
    dropped.append(group)


@final
class Group:
    """Some nodes of a graph, restated in symbols that a fused kernel can read from its inputs."""

    def __init__(
        self, outer: GraphState, nodes: Iterable[Node], graph_of: Callable[[GraphState], Graph]
    ) -> None:
        nodes, session = list(nodes), outer.session
        with session as native:
            outer.require_top_level("make a group")
            while session.dropped_groups:
                _native.free_group(session.dropped_groups.pop())
            addresses = [Node._address_of(node, outer) for node in nodes]
            self._address, local, inputs, bindings = _native.new_group(native, outer.address, addresses)
            self._state = GraphState(session, native, local)
            weakref.finalize(self._state, _drop, self._address, self._state.serials, session.dropped_groups)
            self._inputs = values_at(outer, inputs)
            self._bindings = tuple(
                Binding(
                    from_text(symbol), from_text(original), Value._at(outer, at), _SOURCES[source], *place
                )
                for symbol, original, at, source, *place in bindings
            )
            made = (value for node in addresses for value in _native.node_outputs(native, node))
            self._values = {
                Value._at(outer, at): Value._at(self._state, _native.group_value(self._address, at))
                for at in (*inputs, *made)
            }
        self._graph = graph_of(self._state)

    @property
    def graph(self) -> Graph:
        """The group as a graph of its own."""
        return self._graph

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The outer values that are the inputs of that graph, in order."""
        return self._inputs

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self._bindings

    def value(self, outer: Value) -> Value:
        """The value of `graph` for one that the nodes read or make."""
        if outer not in self._values:
            raise ValueError(f"the group's nodes neither read nor make {outer!r}")
        return self._values[outer]

    def program(self, results: Results) -> Program:
        """As `Graph.program`, with one input: the values of the bindings. So it can use elements and lists."""
        return compile_program(self._state, results, self._address, len(self.bindings))

    def emit_program(self, results: Results, *, name: str = "shapes") -> tuple[str, tuple[Any, ...]]:
        """As `Graph.emit_program`, for the program above."""
        return emit_program(self._state, results, name, self._address)


@dataclass(frozen=True, slots=True)
class Case:
    condition: Formula
    types: dict[Value, Type] = field(repr=False)
    """Those of the graph's values, with no broadcast in a shape."""


@dataclass(frozen=True, slots=True)
class Cases:
    """A sequence of disjoint cases that cover all sizes at which a graph runs."""

    _cases: tuple[Case, ...]
    selector: int | Formula
    """Its value is the index of the case that applies. Give it to a shape program."""

    def __len__(self) -> int:
        return len(self._cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases)

    def __getitem__(self, index: int) -> Case:
        return self._cases[index]


def split_broadcasts(state: GraphState, most: int) -> Cases:
    if most < 1:
        raise ValueError("there is at least one case")
    with state.session as native:
        state.require_top_level("split broadcasts")
        selector, found = _native.split_broadcasts(native, state.address, most)
        values = values_at(state, _native.subgraph_values(native, state.top_level))
        types = {at: type_at(native, at) for at in {at for _, addresses in found for at in addresses}}
    cases = (
        Case(from_text(condition), {value: types[at] for value, at in zip(values, addresses, strict=True)})
        for condition, addresses in found
    )
    return Cases(tuple(cases), number_of(selector))

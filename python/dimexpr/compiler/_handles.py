"""A graph's nodes and values, and knowing when they have gone."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, Self, final

from .. import _native
from .._errors import StaleError
from .._formula import Formula
from .._native import from_text
from .._report import number_of
from .._session import Session
from ._attributes import NEWEST_VERSION, attributes_at
from ._types import Sizes, Type, type_at


class GraphState:
    """What a graph and its handles share. It refers to no handle, so the last of those frees the graph at once.

    The library reuses the address of a node that has gone, so each live address has a serial number, which a
    handle must match. Use all this only within a turn of the session.
    """

    def __init__(self, session: Session, native: _native.Session, address: int) -> None:
        self.session = session
        self._address = address
        self._top_level = _native.top_level(native, address)
        self.open_bodies = 0
        self.unnamed_nodes = itertools.count()
        self.serials: dict[int, int] = {}  # In the order in which they were added.
        self._next_serial = itertools.count()
        self.admit([address])
        self.admit_subgraph(native, self._top_level)

    @property
    def address(self) -> int:
        return self._unless_dropped(self._address)

    @property
    def top_level(self) -> int:
        return self._unless_dropped(self._top_level)

    def _unless_dropped(self, address: int) -> int:
        if not self.serials:
            raise StaleError("this group has been garbage collected")
        return address

    def __reduce__(self) -> NoReturn:
        raise TypeError("a graph and its parts cannot be pickled or copied")

    def admit(self, addresses: Iterable[int]) -> None:
        for address in addresses:
            self.serials.setdefault(address, next(self._next_serial))

    def admit_node(self, native: _native.Session, node: int) -> None:
        self.admit((node, *_native.node_outputs(native, node)))
        for subgraph in _native.node_subgraphs(native, node):
            self.admit_subgraph(native, subgraph)

    def admit_subgraph(self, native: _native.Session, subgraph: int) -> None:
        self.admit(_native.subgraph_values(native, subgraph))
        for node in _native.subgraph_nodes(native, subgraph):
            self.admit_node(native, node)

    def keep_first(self, count: int) -> None:
        while len(self.serials) > count:
            self.serials.popitem()

    def require_top_level(self, action: str) -> None:
        if self.open_bodies:
            raise RuntimeError(f"a body cannot {action}")


class Handle:
    __slots__ = ("_address", "_serial", "_state")
    _state: GraphState
    _address: int
    _serial: int

    def __init__(self) -> None:
        raise TypeError(f"only a Graph makes a {type(self).__name__}")

    @classmethod
    def _at(cls, state: GraphState, address: int) -> Self:
        made = object.__new__(cls)
        made._state, made._address, made._serial = state, address, state.serials[address]
        return made

    @classmethod
    def _at_if_any(cls, state: GraphState, address: int | None) -> Self | None:
        return None if address is None else cls._at(state, address)

    @classmethod
    def _address_of(cls, given: object, state: GraphState) -> int:
        if not isinstance(given, cls):
            raise TypeError(f"expected a {cls.__name__}, not {type(given).__name__}")
        if given._state is not state:
            raise ValueError(f"this {cls.__name__} is of another graph")
        return given._live()

    def _live(self) -> int:
        if self._state.serials.get(self._address) != self._serial:
            raise StaleError(
                f"this {type(self).__name__} was made in a trial that was rolled back, "
                "or in a call of a body that has returned"
            )
        return self._address

    def _describe(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self._describe()}>"
        except StaleError:
            return f"<stale {type(self).__name__}>"
        except RuntimeError:
            return f"<{type(self).__name__} of a graph that is in use>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Handle):
            return NotImplemented
        return self._state is other._state and self._serial == other._serial

    def __hash__(self) -> int:
        return self._serial


@final
class Value(Handle):
    """An input, a constant or a node's output. It keeps its graph alive."""

    __slots__ = ()

    @property
    def name(self) -> str:
        with self._state.session as native:
            return _native.value_fields(native, self._live())[0]

    @property
    def type(self) -> Type:
        """What is known so far. Later nodes and `Graph.finish` may refine it."""
        with self._state.session as native:
            return type_at(native, _native.value_type(native, self._live()))

    @property
    def dtype(self) -> str | None:
        return self.type.dtype

    @property
    def shape(self) -> Sizes | None:
        return self.type.shape

    @property
    def producer(self) -> Node | None:
        """None for an input, a constant or an argument of a body."""
        with self._state.session as native:
            return Node._at_if_any(self._state, _native.value_fields(native, self._live())[1])

    @property
    def is_constant(self) -> bool:
        with self._state.session as native:
            return _native.value_fields(native, self._live())[2]

    @property
    def users(self) -> tuple[Node, ...]:
        """The nodes that read it, each once, those in bodies included."""
        with self._state.session as native:
            users = dict.fromkeys(_native.value_users(native, self._live()))
            # A node whose body is running is not yet in the graph.
            return tuple(
                Node._at(self._state, user) for user in users if user and user in self._state.serials
            )

    def _describe(self) -> str:
        return f"{self.name}: {self.type}" if self.name else str(self.type)


def values_at(state: GraphState, addresses: Iterable[int]) -> tuple[Value, ...]:
    return tuple(Value._at(state, address) for address in addresses)


def nodes_in(state: GraphState, native: _native.Session, subgraph: int) -> tuple[Node, ...]:
    return tuple(Node._at(state, address) for address in _native.subgraph_nodes(native, subgraph))


@dataclass(frozen=True, slots=True)
class Subgraph:
    """The call of a body that its node kept. Its types hold only where it runs."""

    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    nodes: tuple[Node, ...]
    condition: Formula | None
    """Under which it runs when its node does. None if the data decides."""
    trips: int | Formula | None
    """How often a loop's body runs."""
    iteration: Formula | None
    """The symbol that counts a loop's iterations from 0. Shapes may hold it."""


def _named_subgraph(state: GraphState, native: _native.Session, address: int) -> tuple[str, Subgraph]:
    name, condition, trips, iteration = _native.subgraph_fields(native, address)
    return name, Subgraph(
        values_at(state, _native.subgraph_inputs(native, address)),
        values_at(state, _native.subgraph_outputs(native, address)),
        nodes_in(state, native, address),
        condition and from_text(condition),
        None if trips is None else number_of(trips),
        iteration and from_text(iteration),
    )


@final
class Node(Handle):
    """An operator that has been inferred. It keeps its graph alive."""

    __slots__ = ()

    def _fields(self) -> tuple[str, str, int]:
        with self._state.session as native:
            return _native.node_fields(native, self._live())

    @property
    def name(self) -> str:
        return self._fields()[0]

    @property
    def op(self) -> str:
        return self._fields()[1]

    @property
    def version(self) -> int | None:
        """None is the newest."""
        version = self._fields()[2]
        return None if version == NEWEST_VERSION else version

    @property
    def inputs(self) -> tuple[Value | None, ...]:
        """None is an omitted one."""
        with self._state.session as native:
            return tuple(
                Value._at_if_any(self._state, at) for at in _native.node_inputs(native, self._live())
            )

    @property
    def outputs(self) -> tuple[Value, ...]:
        with self._state.session as native:
            return values_at(self._state, _native.node_outputs(native, self._live()))

    @property
    def attributes(self) -> dict[str, Any]:
        """All but the bodies. A list comes back as a tuple, and so does a single Formula."""
        with self._state.session as native:
            return attributes_at(native, self._live())

    @property
    def bodies(self) -> dict[str, Subgraph]:
        """By the name of the attribute."""
        with self._state.session as native:
            subgraphs = _native.node_subgraphs(native, self._live())
            return dict(_named_subgraph(self._state, native, address) for address in subgraphs)

    def _describe(self) -> str:
        return f"{self.name} ({self.op})"

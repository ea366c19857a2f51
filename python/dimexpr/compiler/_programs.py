"""Shape programs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias, final

from .. import _native
from .._errors import ShapeError
from .._formula import FormulaLike, text_of
from ._handles import GraphState, Value
from ._types import type_at

Results: TypeAlias = Iterable[FormulaLike | Value]


@dataclass(frozen=True, slots=True)
class _Layout:
    """Where each result lies among a program's formulas."""

    places: tuple[int | slice, ...]

    def arrange(self, flat: tuple[int, ...]) -> tuple[Any, ...]:
        return tuple([flat[place] for place in self.places])


def _flatten(state: GraphState, results: Results) -> tuple[list[_native.Text], _Layout]:
    if isinstance(results, str):
        raise TypeError("expected a list of results, not one text")
    texts: list[_native.Text] = []
    places: list[int | slice] = []
    for result in results:
        if not isinstance(result, Value):
            places.append(len(texts))
            texts.append(text_of(result))
            continue
        with state.session:
            Value._address_of(result, state)
        shape = result.shape
        if shape is None:
            raise ValueError(f"the rank of {result.name} is unknown")
        places.append(slice(len(texts), len(texts) + len(shape)))
        texts.extend(map(text_of, shape))
    return texts, _Layout(tuple(places))


@final
class Program:
    """Formulas and requirements as overflow-checked int64 code. It needs no graph, and threads can share it."""

    def __init__(self, code: _native.Program, ranks: list[int | None], layout: _Layout) -> None:
        self._code, self._layout = code, layout
        self._ranks = ranks  # None for an input whose sizes are not read.
        self._counts = tuple(rank or 0 for rank in ranks)

    def __call__(self, *shapes: Sequence[SupportsIndex]) -> tuple[Any, ...]:
        """Takes each input's sizes. Returns an int for each formula, and a tuple of them for each Value.

        Raises ShapeError if an input does not fit or a requirement fails, and UndefinedError if a result is
        undefined, not whole or beyond int64.
        """
        if len(shapes) != len(self._ranks):
            raise TypeError(f"the program takes {len(self._ranks)} shapes, not {len(shapes)}")
        sizes: list[SupportsIndex] = []
        for index, shape, rank in zip(itertools.count(), map(tuple, shapes), self._ranks):
            if rank is None:
                continue
            if len(shape) != rank:
                raise ShapeError(f"input {index} must have {rank} sizes: it is {shape}")
            sizes += shape
        return self._layout.arrange(_native.run_program(self._code, self._counts, sizes))


def _ranks(state: GraphState, native: _native.Session) -> list[int | None]:
    inputs = _native.subgraph_inputs(native, state.top_level)
    shapes = (type_at(native, _native.value_type(native, value)).shape for value in inputs)
    return [None if shape is None else len(shape) for shape in shapes]


def compile_program(
    state: GraphState, results: Results, group: int | None = None, bindings: int = 0
) -> Program:
    """A group's program has one input: its `bindings`."""
    texts, layout = _flatten(state, results)
    with state.session as native:
        state.require_top_level("make a program")
        code = _native.compile_program(native, state.address, group, texts)
        return Program(code, [bindings] if group else _ranks(state, native), layout)


def emit_program(
    state: GraphState, results: Results, name: str, group: int | None = None
) -> tuple[str, tuple[Any, ...]]:
    texts, layout = _flatten(state, results)
    with state.session as native:
        state.require_top_level("make a program")
        source, slots = _native.emit_program(native, state.address, group, texts, name)
    return source, layout.arrange(slots)

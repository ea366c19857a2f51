"""What a model costs."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import SupportsIndex

from . import _native
from ._formula import Formula
from ._options import Assumptions, Key, Limits
from ._report import Node, number_of
from ._request import Inputs, answer_of, request_of
from ._sources import Model

_MEASURES = ("weight_bytes", "macs", "peak_bytes", "arena_bytes")


@dataclass(frozen=True, slots=True)
class Peak:
    """A moment of the run that may be the peak."""

    bytes: int | Formula
    node: Node | None
    values: list[str]
    """The tensors that are held, the largest first."""


@dataclass(frozen=True, slots=True)
class OperatorWork:
    op: str
    node_count: int
    macs: int | Formula


@dataclass(frozen=True, slots=True)
class Omission:
    """What a total leaves out."""

    measure: str
    """The name of the total. What `peak_bytes` leaves out is not in the arena either."""
    node: Node | None
    value: str | None
    """None if it is the node's work, bodies or attributes."""
    reason: str


@dataclass(frozen=True, slots=True)
class Place:
    """Where a tensor lies in the arena."""

    bytes: int | Formula
    offset: int | Formula


@dataclass(frozen=True, slots=True, repr=False)
class Cost:
    """What `cost` found. It prints as the dimexpr command does."""

    weight_bytes: int | Formula
    macs: int | Formula
    peak_bytes: int | Formula
    arena_bytes: int | Formula
    upper_bounds: list[str]
    """The names of the totals of which a run may need less, since the data decides."""
    uncounted: list[Omission]
    peaks: list[Peak]
    """`peak_bytes` is the largest of these. The first is the largest at typical sizes."""
    operators: list[OperatorWork]
    """The busiest at typical sizes comes first."""
    values: dict[str, Place]
    """With `plan`, each tensor of the top-level graph that has a place."""
    subgraph_values: list[dict[str, Place]]
    """With `plan`, the same for each of `Report.subgraphs`."""
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Cost weight_bytes={self.weight_bytes} macs={self.macs} peaks={len(self.peaks)}>"


def cost_of(costs: _native.Costs) -> Cost:
    text, totals, peaks, operators, omissions, parts = costs
    number = functools.cache(number_of)  # Many tensors share a size or an offset.
    places = [{name: Place(*map(number, place)) for name, place in part if place} for part in parts] or [{}]
    weights, macs, peak, arena = (number(total) for total, _ in totals)
    return Cost(
        weights,
        macs,
        peak,
        arena,
        [name for name, (_, is_bound) in zip(_MEASURES, totals, strict=True) if is_bound],
        [
            Omission(_MEASURES[index], node and Node(*node), value, why)
            for index, node, value, why in omissions
        ],
        [Peak(number(size), node and Node(*node), list(held)) for size, node, held in peaks],
        [OperatorWork(op, nodes, number(count)) for op, nodes, count in operators],
        places[0],
        places[1:],
        text.removesuffix("\n"),
    )


def cost(
    model: Model,
    *,
    plan: bool = False,
    alignment: int = 16,
    plot: str | os.PathLike[str] | None = None,
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> Cost:
    """Finds the bytes of the weights, the multiply-adds, the peak of the tensors held, and an arena for them.

    Errors in the model raise ShapeError. The other arguments are those of `check`.

    Args:
        plan: Also lists each tensor's bytes and offset in the arena.
        alignment: Of each offset, a power of two.
        plot: An .svg file in which to draw the memory over a run, and the peak against each size.
    """
    if plot is not None and not os.fsdecode(plot).lower().endswith(".svg"):
        raise ValueError(
            f"a plot is an SVG file, so its name must end in .svg, which {os.fsdecode(plot)!r} does not"
        )
    request = request_of(model, bind, assume, inputs, limits, runtime, read_external=read_external)
    title = os.path.basename(os.fsencode(model)) if isinstance(model, str | os.PathLike) else None
    path = None if plot is None else os.fsencode(plot)
    return cost_of(answer_of(_native.cost(request, (alignment, plan, path, title))))

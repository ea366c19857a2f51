"""Simplifying, substituting, evaluating and proving. These take ints and text as well as formulas, so they
work on any size of a report."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, SupportsIndex

from . import _native
from ._errors import UndecidedError
from ._formula import Condition, Formula, FormulaLike, constant_in, integer_in, text_of
from ._native import from_text
from ._options import Assumptions, Key, Limits, assumptions_of, limits_of, symbol_of


@dataclass(frozen=True, slots=True)
class Proof:
    """True if the claim was proved and False if refuted. If neither, `bool()` raises UndecidedError."""

    verdict: Literal["proved", "refuted", "unknown"]
    counterexample: dict[str, int] | None = None
    """If refuted, a value for every symbol at which the assumptions hold and the claim fails."""

    def __bool__(self) -> bool:
        if self.verdict == "unknown":
            raise UndecidedError("no proof and no counterexample was found; see Proof.verdict")
        return self.verdict == "proved"


def simplify(formula: FormulaLike, *, assume: Assumptions = (), limits: Limits | None = None) -> Formula:
    """A formula that has the same value wherever the assumptions hold, with the fewest operations found.

    It is for printing and for generated code. An operation on it gives the canonical form again.
    """
    return from_text(_native.ask("simplify", [text_of(formula), *assumptions_of(assume)], limits_of(limits)))


def substitute(
    formula: FormulaLike, replacements: Mapping[Key, FormulaLike], *, limits: Limits | None = None
) -> Formula:
    """Replaces each key by its value, all at once. A key is any formula but a constant, and also matches
    part of a sum or a product."""
    operands = formula, *replacements.keys(), *replacements.values()
    return _native.combine("substitute", operands, limits_of(limits))


def evaluate(
    formula: FormulaLike, sizes: Mapping[Key, SupportsIndex], *, limits: Limits | None = None
) -> int | Fraction:
    """The exact value where symbols, or their names, have these sizes. A condition gives a bool."""
    operands = formula, *map(symbol_of, sizes), *map(operator.index, sizes.values())
    value = constant_in(str(_native.combine("evaluate", operands, limits_of(limits))))
    assert value is not None
    return value


def proof_of(verdict: _native.Verdict) -> Proof:
    word, point = verdict
    return Proof(word, {name: integer_in(value) for name, value in point} if word == "refuted" else None)


def prove(claim: Condition, *, assume: Assumptions = (), limits: Limits | None = None) -> Proof:
    """Proves that the claim holds wherever the assumptions do, or finds sizes at which it fails."""
    return proof_of(_native.ask("prove", [text_of(claim), *assumptions_of(assume)], limits_of(limits)))


def bounds(
    formula: FormulaLike, *, assume: Assumptions = (), limits: Limits | None = None
) -> tuple[int | None, int | None]:
    """A lower and an upper bound, both inclusive, that hold wherever the assumptions do. They need not be the
    tightest. None is no known bound within 64 bits."""
    return _native.ask("bounds", [text_of(formula), *assumptions_of(assume)], limits_of(limits))

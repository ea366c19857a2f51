"""Simplifying, substituting, evaluating and proving. These take ints and text as well as formulas, so they
work on any size of a report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, SupportsIndex

from . import _native
from ._errors import UndecidedError
from ._formula import Formula, FormulaLike, constant_in, from_text, integer_in, text_of
from ._options import Assumptions, Key, Limits, assumptions_of, limits_of, sizes_of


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
    """The simplest form that has the same value wherever the assumptions hold."""
    return from_text(_native.simplify([text_of(formula), *assumptions_of(assume)], limits_of(limits)))


def substitute(
    formula: FormulaLike, replacements: Mapping[Key, FormulaLike], *, limits: Limits | None = None
) -> Formula:
    """Replaces each key by its value, all at once. A key is any formula but a constant, and also matches
    part of a sum or a product."""
    texts = map(text_of, [formula, *replacements.keys(), *replacements.values()])
    return from_text(_native.substitute(list(texts), limits_of(limits)))


def evaluate(
    formula: FormulaLike, sizes: Mapping[Key, SupportsIndex], *, limits: Limits | None = None
) -> int | Fraction:
    """The exact value where symbols, or their names, have these sizes. A condition gives a bool."""
    pairs = sizes_of(sizes)
    texts = [text_of(formula), *(_native.symbol(name) for name, _ in pairs), *(text_of(n) for _, n in pairs)]
    value = constant_in(_native.evaluate(texts, limits_of(limits))[0])
    assert value is not None
    return value


def prove(claim: Formula | str | bool, *, assume: Assumptions = (), limits: Limits | None = None) -> Proof:
    """Proves that the claim holds wherever the assumptions do, or finds sizes at which it fails."""
    verdict, point = _native.prove([text_of(claim), *assumptions_of(assume)], limits_of(limits))
    return Proof(
        verdict, {name: integer_in(value) for name, value in point} if verdict == "refuted" else None
    )

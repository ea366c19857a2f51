"""Assumptions that are taken in once, for many questions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, final

from . import _native
from ._errors import LimitError
from ._formula import Condition, Formula, FormulaLike, text_of
from ._native import from_text
from ._options import Assumptions, Limits, assumptions_of, limits_of
from ._reasoning import Proof, proof_of

_QUESTIONS_PER_CONTEXT = 1000
_MOST_CONTEXTS = 4


class Questions(ABC):
    """What can be asked under facts. Each question may assume more, for itself alone."""

    @abstractmethod
    def _answer(self, question: _native.Question, formulas: list[_native.Text]) -> Any: ...

    def _ask(self, question: _native.Question, formula: FormulaLike, assume: Assumptions) -> Any:
        return self._answer(question, [text_of(formula), *assumptions_of(assume)])

    def simplify(self, formula: FormulaLike, *, assume: Assumptions = ()) -> Formula:
        """As `dimexpr.simplify`."""
        return from_text(self._ask("simplify", formula, assume))

    def prove(self, claim: Condition, *, assume: Assumptions = ()) -> Proof:
        """As `dimexpr.prove`."""
        return proof_of(self._ask("prove", claim, assume))

    def bounds(self, formula: FormulaLike, *, assume: Assumptions = ()) -> tuple[int | None, int | None]:
        """As `dimexpr.bounds`."""
        least, greatest = self._ask("bounds", formula, assume)
        return least, greatest

    def decide(self, condition: Condition, *, assume: Assumptions = ()) -> bool | None:
        """True if the condition always holds, False if it never does, and None if neither can be shown."""
        answer: bool | None = self._ask("decide", condition, assume)
        return answer


@final
class Facts(Questions):
    """Conditions that are assumed once, for many questions. Immutable, so threads can share it."""

    def __init__(self, assume: Assumptions = (), *, limits: Limits | None = None) -> None:
        self._texts = assumptions_of(assume)
        self._limits = dict(limits or {})
        self._signed = frozenset(name for _, names in self._texts for name in names)
        # Contexts that no thread is using, by the names that are signed in them, each with its count of
        # questions. They are only a cache.
        self._idle = {self._signed: (self._new_context(self._signed), 0)}

    @property
    def conditions(self) -> tuple[Formula, ...]:
        """Each simplified on its own. `Facts([*facts.conditions, more])` adds to them."""
        return tuple(Formula(from_text(text)) for text in self._texts)

    def __repr__(self) -> str:
        return f"Facts({list(map(str, self.conditions))!r})"

    def __getstate__(self) -> tuple[tuple[Formula, ...], dict[str, int]]:
        return tuple(map(from_text, self._texts)), self._limits

    def __setstate__(self, state: tuple[tuple[Formula, ...], dict[str, int]]) -> None:
        Facts.__init__(self, state[0], limits=state[1])

    def _new_context(self, signed: frozenset[str]) -> _native.Session:
        context = _native.open_session(None, limits_of(self._limits))
        _native.set_facts(context, [("True", tuple(sorted(signed))), *self._texts])
        return context

    def _take_context(self, signed: frozenset[str]) -> tuple[_native.Session, int]:
        try:
            return self._idle.pop(signed)
        except KeyError:
            return self._new_context(signed), 0

    def _answer(self, question: _native.Question, formulas: list[_native.Text]) -> Any:
        signed = self._signed.union(*(names for _, names in formulas))
        context, asked = self._take_context(signed)
        try:
            return _native.ask_session(context, None, question, formulas)
        except LimitError:
            if not asked:
                raise
            # Earlier questions may have taken the memory, and the limits apply to one call.
            context, asked = self._new_context(signed), 0
            return _native.ask_session(context, None, question, formulas)
        finally:
            if len(self._idle) >= _MOST_CONTEXTS:
                self._idle.clear()
            if asked < _QUESTIONS_PER_CONTEXT:
                self._idle[signed] = context, asked + 1

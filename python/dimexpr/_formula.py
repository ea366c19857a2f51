"""Formulas as Python values. Each holds its text, so none pins the memory of another. The binary operators are
in C, where native/workspace.h describes their cache."""

from __future__ import annotations

import numbers
import operator
import re
from decimal import Decimal
from fractions import Fraction
from typing import SupportsIndex, TypeAlias, Union, final

from . import _native
from ._errors import UndecidedError
from ._from_sympy import SympyLike, is_symbolic, symbolic_text
from ._native import combine, from_text

FormulaLike: TypeAlias = Union["Formula", str, SupportsIndex, Fraction, SympyLike]
Condition: TypeAlias = Union["Formula", str, bool, SympyLike]

_NUMBER = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")


def text_of(value: object) -> _native.Text:
    if isinstance(value, Formula):
        return value._text
    if isinstance(value, str | bool | Fraction):
        return str(value), ()
    if is_symbolic(value):  # First, since `__index__` would fix a SymInt at its present value.
        return symbolic_text(value)
    if hasattr(value, "__index__"):
        return str(Decimal(operator.index(value))), ()
    raise TypeError(f"expected a Formula, its text, an int or a Fraction, not {type(value).__name__}")


def _is_operand(value: object) -> bool:
    # A float goes on to raise. Declined, it would make `n == 2.0` False.
    return hasattr(value, "__index__") or isinstance(value, str | numbers.Number) or is_symbolic(value)


def integer_in(text: str) -> int:
    return int(Decimal(text))  # int() and str() stop at 4,300 digits, short of the integer-bits limit.


def constant_in(text: str) -> int | Fraction | None:
    if text in ("True", "False"):
        return text == "True"
    if number := _NUMBER.fullmatch(text):
        return Fraction(integer_in(number[1]), integer_in(number[2])) if number[2] else integer_in(text)
    return None


@final
class Formula(_native.FormulaBase):
    """A number or a condition over sizes: `Formula("(height + 31) // 32")`. Immutable, and simplified.

    Operators take formulas, their text, ints, Fractions, sympy expressions and SymInts. `/` is exact.
    Comparisons give conditions, which `&`, `|` and `~` join. A condition is True if it holds at every size and
    False if at none; otherwise `bool()` raises UndecidedError. Sets and dicts tell formulas apart by their
    canonical form.
    """

    __slots__ = ("_hash", "_symbols")  # Each is set when it is first needed.
    _hash: int
    _symbols: tuple[str, ...]
    __array_ufunc__ = None  # NumPy's integers then leave their operators to ours.

    def __new__(cls, value: FormulaLike, /) -> Formula:
        # A new object, never a cached one, since unpickling goes on to change it.
        return from_text(combine("canonical", (value,))._text)

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of its symbols, sorted."""
        if not hasattr(self, "_symbols"):
            self._symbols = _native.ask("symbols", [self._text])
        return self._symbols

    def __str__(self) -> str:
        return self._text[0]

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (0,), self._text

    def __setstate__(self, text: _native.Text) -> None:
        self._text = text

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            canonical = str(combine("canonical", (self,)))  # A report may have chosen another spelling.
            constant = constant_in(canonical)
            self._hash = hash(canonical if constant is None else constant)
        return self._hash

    def __bool__(self) -> bool:
        if self._text[0] in ("True", "False"):
            return self._text[0] == "True"
        answer = _native.ask("truth", [self._text])
        if answer is None:
            raise UndecidedError(
                f"cannot tell whether `{self}` is true without knowing more about the sizes; "
                "see dimexpr.prove() and dimexpr.evaluate()"
            )
        return answer

    def __index__(self) -> int:
        constant = constant_in(str(self))
        if type(constant) is not int:
            raise TypeError(f"`{self}` is not a constant integer; see dimexpr.evaluate()")
        return constant

    def __pos__(self) -> Formula:
        return self

    def __neg__(self) -> Formula:
        return 0 - self

    def __abs__(self) -> Formula:
        return maximum(self, -self)

    def __invert__(self) -> Formula:
        return combine("not", (self,))

    def __floor__(self) -> Formula:
        return self // 1

    def __ceil__(self) -> Formula:
        return combine("ceildiv", (self, 1))

    def __pow__(self, exponent: SupportsIndex) -> Formula:
        text, signed = self._text
        return combine("canonical", (from_text((f"({text})**{operator.index(exponent)}", signed)),))

    def __divmod__(self, other: FormulaLike) -> tuple[Formula, Formula]:
        return self // other, self % other

    def __rdivmod__(self, other: FormulaLike) -> tuple[Formula, Formula]:
        dividend = from_text(text_of(other))
        return dividend // self, dividend % self


_native.set_formula_class(Formula, text_of, _is_operand)


def symbol(name: str, *, signed: bool = False) -> Formula:
    """The size of that name, an integer >= 0, or with `signed` any integer. Any text can be a name."""
    return from_text(_native.symbol(name, signed))


def symbols(names: str, *, signed: bool = False) -> tuple[Formula, ...]:
    """A symbol for each name in a list with spaces or commas: `n, m = symbols("n m")`."""
    return tuple(symbol(name, signed=signed) for name in names.replace(",", " ").split())


def maximum(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The largest. Python's `max()` would have to decide which that is."""
    return combine("max", (first, *others))


def minimum(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The smallest."""
    return combine("min", (first, *others))


def broadcast(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The common size once 1s are set aside. It is undefined where there is none."""
    return combine("broadcast", (first, *others))


def where(condition: FormulaLike, a: FormulaLike, b: FormulaLike, /) -> Formula:
    """`a if condition else b`."""
    return combine("where", (condition, a, b))

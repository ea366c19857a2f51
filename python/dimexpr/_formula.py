"""Formulas as Python values. Each holds its text, and every operation parses its operands
into a context of its own. So formulas share nothing, and none pins the memory of another."""

from __future__ import annotations

import numbers
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, SupportsIndex, TypeAlias, Union, final

from . import _native
from ._errors import UndecidedError

FormulaLike: TypeAlias = Union["Formula", str, SupportsIndex, Fraction]

_NUMBER = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")


def text_of(value: object) -> _native.Text:
    if isinstance(value, Formula):
        return value._text
    if isinstance(value, str | bool | Fraction):
        return str(value), ()
    if hasattr(value, "__index__"):
        return str(Decimal(operator.index(value))), ()
    raise TypeError(f"expected a Formula, its text, an int or a Fraction, not {type(value).__name__}")


def from_text(text: _native.Text) -> Formula:
    formula = object.__new__(Formula)
    formula._text = text
    return formula


def integer_in(text: str) -> int:
    return int(Decimal(text))  # int() and str() stop at 4,300 digits, short of the integer-bits limit.


def constant_in(text: str) -> int | Fraction | None:
    if text in ("True", "False"):
        return text == "True"
    if number := _NUMBER.fullmatch(text):
        return Fraction(integer_in(number[1]), integer_in(number[2])) if number[2] else integer_in(text)
    return None


def _combine(sign: str, *operands: object) -> Formula:
    return from_text(_native.combine(sign, [text_of(operand) for operand in operands]))


def _binary(sign: str, reflected: bool = False) -> Callable[[Formula, FormulaLike], Formula]:
    def method(self: Formula, other: FormulaLike) -> Any:
        # A float goes on to raise. Declined, it would make `n == 2.0` False.
        if not hasattr(other, "__index__") and not isinstance(other, str | numbers.Number):
            return NotImplemented
        return _combine(sign, other, self) if reflected else _combine(sign, self, other)

    return method


@final
class Formula:
    """A number or a condition over sizes: `Formula("(height + 31) // 32")`. Immutable, and simplified.

    Operators take formulas, their text, ints and Fractions. `/` is exact. Comparisons give conditions,
    which `&`, `|` and `~` join. A condition is True if it holds at every size and False if at none;
    otherwise `bool()` raises UndecidedError. Sets and dicts tell formulas apart by their canonical form.
    """

    __slots__ = ("_text",)
    _text: _native.Text
    __array_ufunc__ = None  # NumPy's integers then leave their operators to ours.

    def __new__(cls, value: FormulaLike, /) -> Formula:
        return _combine("+", value)

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of its symbols, sorted."""
        return _native.symbol_names([self._text])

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
        canonical = str(Formula(self))  # A report may have chosen another spelling.
        constant = constant_in(canonical)
        return hash(canonical if constant is None else constant)

    def __bool__(self) -> bool:
        answer = _native.decide([self._text])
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
        return _combine("~", self)

    def __floor__(self) -> Formula:
        return self // 1

    def __ceil__(self) -> Formula:
        return _combine("ceildiv", self, 1)

    def __pow__(self, exponent: SupportsIndex) -> Formula:
        text, signed = self._text
        return from_text(_native.combine("+", [(f"({text})**{operator.index(exponent)}", signed)]))

    def __divmod__(self, other: FormulaLike) -> tuple[Formula, Formula]:
        return self // other, self % other

    def __rdivmod__(self, other: FormulaLike) -> tuple[Formula, Formula]:
        return _combine("//", other, self), _combine("%", other, self)

    __add__, __radd__ = _binary("+"), _binary("+", reflected=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", reflected=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", reflected=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("//"), _binary("//", reflected=True)
    __mod__, __rmod__ = _binary("%"), _binary("%", reflected=True)
    __and__, __rand__ = _binary("&"), _binary("&", reflected=True)
    __or__, __ror__ = _binary("|"), _binary("|", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__ = _binary("==")  # type: ignore[assignment]
    __ne__ = _binary("!=")  # type: ignore[assignment]


def symbol(name: str) -> Formula:
    """The size of that name, an integer >= 0. Any text can be a name."""
    return from_text(_native.symbol(name))


def symbols(names: str) -> tuple[Formula, ...]:
    """A symbol for each name in a list with spaces or commas: `n, m = symbols("n m")`."""
    return tuple(map(symbol, names.replace(",", " ").split()))


def maximum(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The largest. Python's `max()` would have to decide which that is."""
    return _combine("max", first, *others)


def minimum(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The smallest."""
    return _combine("min", first, *others)


def broadcast(first: FormulaLike, /, *others: FormulaLike) -> Formula:
    """The common size once 1s are set aside. It is undefined where there is none."""
    return _combine("broadcast", first, *others)


def where(condition: FormulaLike, a: FormulaLike, b: FormulaLike, /) -> Formula:
    """`a if condition else b`."""
    return _combine("where", condition, a, b)

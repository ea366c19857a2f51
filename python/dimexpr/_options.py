"""The arguments that functions on formulas and on models have in common."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._formula import Condition, Formula, symbol, text_of
from ._from_sympy import is_symbolic
from ._native import from_text

Assumptions: TypeAlias = Condition | Iterable[Condition]
Limits: TypeAlias = Mapping[str, int]
# A Formula or a str. A Mapping's keys are invariant, so that union would refuse a dict[str, int].
Key: TypeAlias = Any

_QUOTED = re.compile(r"""(['"])(?:\\.|(?!\1)[^\\])+\1""")


def assumptions_of(assume: Assumptions) -> list[_native.Text]:
    if isinstance(assume, str) or not isinstance(assume, Iterable):
        return [text_of(assume)]
    return [text_of(condition) for condition in assume]


def sizes_of(sizes: Mapping[Key, SupportsIndex]) -> list[tuple[str, int]]:
    return [(name_of(key), operator.index(value)) for key, value in sizes.items()]


def unquoted(name: str) -> str:
    """A name may be copied from a formula, where it stands in quotes unless it is an identifier."""
    return Formula(name).symbols[0] if isinstance(name, str) and _QUOTED.fullmatch(name) else name


def symbol_of(key: Key) -> Formula:
    if not isinstance(key, Formula) and not is_symbolic(key):
        return symbol(unquoted(key))
    formula = key if isinstance(key, Formula) else from_text(text_of(key))
    names = formula.symbols
    if len(names) != 1 or (str(formula) != names[0] and str(formula) != str(symbol(names[0]))):
        raise ValueError(f"only a symbol can be given a value, not `{key}`")
    return formula


def name_of(key: Key) -> str:
    return symbol_of(key).symbols[0] if isinstance(key, Formula) or is_symbolic(key) else unquoted(key)


def limits_of(limits: Limits | None) -> _native.Limits:
    for name, value in (limits or {}).items():
        if name not in _native.LIMITS:
            raise ValueError(f"there is no limit named {name!r}; the limits are {', '.join(_native.LIMITS)}")
        if value < 0:
            raise ValueError(f"the {name} limit cannot be negative")
    return [(_native.LIMITS.index(name), value) for name, value in (limits or {}).items()]

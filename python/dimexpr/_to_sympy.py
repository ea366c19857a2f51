"""Writing a formula as a sympy expression."""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._formula import FormulaLike, integer_in, text_of
from ._from_sympy import SympyLike, expression_of, is_symbolic, symbol_name

_Builder: TypeAlias = Callable[..., Any]


def _builders(sympy: Any) -> dict[str, _Builder]:
    """By the kind of a node."""

    def broadcast(a: Any, b: Any) -> Any:
        return sympy.Piecewise((b, sympy.Eq(a, 1)), (a, True))

    return {
        "integer": lambda digits: sympy.Integer(integer_in(digits)),
        "negative": operator.neg,
        "reciprocal": lambda a: 1 / a,
        "add": sympy.Add,
        "mul": sympy.Mul,
        "max": sympy.Max,
        "min": sympy.Min,
        "broadcast": lambda *sizes: functools.reduce(broadcast, sizes),
        "floordiv": lambda a, b: sympy.floor(a / b),
        "mod": sympy.Mod,
        "select": lambda condition, a, b: sympy.Piecewise((a, condition), (b, True)),
        "false": lambda: sympy.false,
        "true": lambda: sympy.true,
        "eq": sympy.Eq,
        "ne": sympy.Ne,
        "lt": sympy.Lt,
        "le": sympy.Le,
        "gt": sympy.Gt,
        "ge": sympy.Ge,
        "and": sympy.And,
        "or": sympy.Or,
        "float32": sympy.Function("float32", real=True),
        "float64": sympy.Function("float64", real=True),
        "isqrt": lambda a: sympy.floor(sympy.sqrt(a)),
        "floor": sympy.floor,
        "ceil": sympy.ceiling,
    }


def _symbols_in(holder: object) -> Iterable[Any]:
    if not is_symbolic(holder) and not isinstance(holder, int):
        raise TypeError(f"expected a sympy expression or a SymInt, not {type(holder).__name__}")
    return getattr(holder if isinstance(holder, int) else expression_of(holder), "free_symbols", ())


def to_sympy(
    formula: FormulaLike,
    *,
    symbols: Iterable[SympyLike | SupportsIndex] = (),
    floordiv: Callable[[Any, Any], Any] | None = None,
    mod: Callable[[Any, Any], Any] | None = None,
) -> Any:
    """The formula as a sympy expression.

    Args:
        symbols: The sympy symbols to use for their names, since sympy tells symbols apart by their assumptions
            too; or expressions and SymInts that hold them, such as a tensor's shape. Any other name becomes an
            integer symbol, which is nonnegative unless it is signed.
        floordiv: Builds `a // b` in place of `floor(a/b)`, as PyTorch's `FloorDiv` does.
        mod: Builds `a % b` in place of `Mod(a, b)`, as PyTorch's `PythonMod` does.
    """
    sympy = importlib.import_module("sympy")
    text = text_of(formula)
    given = {symbol_name(symbol): symbol for holder in symbols for symbol in _symbols_in(holder)}

    def symbol(name: str) -> Any:
        if name in given:
            return given[name]
        return sympy.Symbol(name, integer=True, **({} if name in text[1] else {"nonnegative": True}))

    builders = _builders(sympy) | {"symbol": symbol}
    builders |= {"floordiv": floordiv or builders["floordiv"], "mod": mod or builders["mod"]}

    def build(tree: _native.Tree) -> Any:
        kind, parts = tree
        return builders[kind](parts) if isinstance(parts, str) else builders[kind](*map(build, parts))

    return build(_native.ask("tree", [text]))

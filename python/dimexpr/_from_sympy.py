"""Reading sympy's expressions and PyTorch's SymInts. Neither library is imported: their objects exist only once
the user has done that."""

from __future__ import annotations

import sys
from decimal import Decimal
from typing import Any, Protocol

from . import _native
from ._errors import LimitError

_MOST_CHARACTERS = 1 << 20  # The default text-length limit. Shared parts can make a text exponentially long.

# By the name of the class, of sympy's or of PyTorch's own.
_SEPARATORS = {"Add": " + ", "Mul": "*", "And": " and ", "Or": " or "}
_FUNCTIONS = {"Max": "max", "Min": "min"}
_TEMPLATES = {
    "BooleanTrue": "True",
    "BooleanFalse": "False",
    "Equality": "{0} == {1}",
    "Unequality": "{0} != {1}",
    "StrictLessThan": "{0} < {1}",
    "LessThan": "{0} <= {1}",
    "StrictGreaterThan": "{0} > {1}",
    "GreaterThan": "{0} >= {1}",
    "Not": "not {0}",
    "Implies": "Implies({0}, {1})",
    "ITE": "{0} and {1} or not {0} and {2}",
    "Where": "{1} if {0} else {2}",
    "Identity": "{0}",
    "Abs": "max({0}, -{0})",
    "Pow": "{0}**{1}",
    "PowByNatural": "{0}**{1}",
    "FloorDiv": "{0} // {1}",
    "CleanDiv": "{0} // {1}",
    "Mod": "{0} % {1}",
    "PythonMod": "{0} % {1}",
    "ModularIndexing": "{0} // {1} % {2}",
    "floor": "floor({0})",
    "FloorToInt": "floor({0})",
    "ceiling": "ceil({0})",
    "CeilToInt": "ceil({0})",
    "TruncToInt": "TruncToInt({0})",
    "IntTrueDiv": "float64({0}/{1})",
    "float32": "float32({0})",
    "float64": "float64({0})",
}


class SympyLike(Protocol):
    """A sympy expression, as a type checker can tell one without sympy."""

    @property
    def free_symbols(self) -> object: ...


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Imports nothing: whoever has such an object has imported its module."""
    found = sys.modules.get(module)
    return found is not None and any(isinstance(value, getattr(found, name, ())) for name in classes)


def is_symbolic(value: object) -> bool:
    return is_instance(value, "sympy", "Basic") or is_instance(value, "torch", "SymInt", "SymBool")


def symbol_name(symbol: Any) -> str:
    """Dummies may share a name, and yet differ."""
    return f"{symbol.name}_{symbol.dummy_index}" if symbol.is_Dummy else str(symbol.name)


class _Writer:
    def __init__(self, is_from_torch: bool) -> None:
        self._is_from_torch = is_from_torch  # PyTorch declares each integer, so its other symbols are floats.
        self.signed: set[str] = set()
        self._done: dict[Any, str] = {}

    def text(self, node: Any) -> str:
        """Returns text that can stand as an operand."""
        text = self._done.get(node)
        if text is None:
            text = self._symbol(node) if node.is_Symbol else f"({self._bare_text(node)})"
            if len(text) > _MOST_CHARACTERS:
                raise LimitError(f"a sympy expression is past the text-length limit of {_MOST_CHARACTERS}")
            self._done[node] = text
        return text

    def _symbol(self, symbol: Any) -> str:
        if symbol.is_integer is False or (self._is_from_torch and not symbol.is_integer):
            raise ValueError(f"the symbol {symbol} is not an integer")
        if not symbol.is_nonnegative:
            self.signed.add(symbol_name(symbol))
        return _native.symbol(symbol_name(symbol))[0]

    def _piecewise(self, node: Any) -> str:
        *pieces, (otherwise, last_condition) = node.args
        if type(last_condition).__name__ != "BooleanTrue":
            raise ValueError(f"`{node}` needs a last piece whose condition is True")
        choices = (f"{self.text(value)} if {self.text(condition)} else " for value, condition in pieces)
        return "".join(choices) + self.text(otherwise)

    def _bare_text(self, node: Any) -> str:
        kind = type(node).__name__
        if node.is_Rational:
            return str(Decimal(node.p)) if node.q == 1 else f"{Decimal(node.p)}/{Decimal(node.q)}"
        if kind == "Piecewise":
            return self._piecewise(node)
        if kind == "floor" and node.args[0].is_Pow and 2 * node.args[0].exp == 1:
            return f"isqrt({self.text(node.args[0].base)})"
        if kind in _SEPARATORS:
            return _SEPARATORS[kind].join(map(self.text, node.args))
        if kind in _FUNCTIONS:
            return f"{_FUNCTIONS[kind]}({', '.join(map(self.text, node.args))})"
        if kind not in _TEMPLATES or (kind.startswith("Pow") and not node.args[1].is_Integer):
            raise ValueError(f"no formula stands for `{node}`, which is a {kind}")
        return _TEMPLATES[kind].format(*map(self.text, node.args))


def expression_of(value: Any) -> Any:
    """Takes what `is_symbolic` does, and adds no guard to a SymInt. A constant one may give an int."""
    expression = value if is_instance(value, "sympy", "Basic") else getattr(value.node, "expr", None)
    if expression is None:
        raise ValueError(f"no formula stands for `{value}`, which has no sympy expression")
    return expression


def symbolic_text(value: Any) -> _native.Text:
    expression = expression_of(value)
    if isinstance(expression, int):
        return str(expression), ()
    writer = _Writer(is_from_torch=expression is not value)
    return writer.text(expression), tuple(sorted(writer.signed))

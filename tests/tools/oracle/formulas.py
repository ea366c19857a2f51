"""Exact evaluation of printed formulas and conditions, as the Python that they are."""

import ast
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache, partial
from types import CodeType
from typing import Any

Number = int | Fraction


class FreshSymbolError(Exception):
    """A formula names a size that only the run decides."""


def broadcast(*sizes: Number) -> Number:
    wide = set(sizes) - {1}
    if len(wide) > 1:
        raise ArithmeticError
    return wide.pop() if wide else 1


def isqrt(value: Number) -> int:
    if value < 0:
        raise ArithmeticError
    return math.isqrt(math.floor(value))


def nearest_float(value: Number, precision: int, max_exponent: int) -> Number:
    """Rounds as IEEE 754 does, ties to even. What would be infinite is undefined."""
    exact = Fraction(value)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    if abs(exact) < Fraction(2) ** exponent:
        exponent -= 1
    spacing = Fraction(2) ** (max(exponent, 1 - max_exponent) - precision + 1)
    rounded = round(exact / spacing) * spacing
    if abs(rounded) >= 2 ** (max_exponent + 1):
        raise OverflowError
    return rounded


FUNCTIONS = {
    "Fraction": Fraction,
    "max": max,
    "min": min,
    "broadcast": broadcast,
    "floor": math.floor,
    "ceil": math.ceil,
    "isqrt": isqrt,
    "float32": partial(nearest_float, precision=24, max_exponent=127),
    "float64": partial(nearest_float, precision=53, max_exponent=1023),
}


class ExactArithmetic(ast.NodeTransformer):
    """Rewrites a formula to look its symbols up, and to divide without rounding."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(argument) for argument in node.args], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        left = self.visit(node.left)
        if isinstance(node.op, ast.Div | ast.Pow):
            left = ast.Call(ast.Name("Fraction", ast.Load()), [left], [])
        return ast.BinOp(left, node.op, self.visit(node.right))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.visit_Constant(ast.Constant(node.id))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, str):
            return node
        return ast.Subscript(ast.Name("symbols", ast.Load()), node, ast.Load())


@lru_cache(maxsize=10_000)
def compile_formula(formula: str) -> CodeType:
    tree = ExactArithmetic().visit(ast.parse(formula, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


def evaluate(formula: str | int, symbols: Mapping[str, int]) -> Any:
    """The value of a formula or a condition, or None where it is undefined."""
    if isinstance(formula, int):
        return formula
    try:
        return eval(compile_formula(formula), {"__builtins__": FUNCTIONS, "symbols": symbols})
    except KeyError as error:
        raise FreshSymbolError(*error.args) from None
    except ArithmeticError:
        return None


def is_broken(condition: str, symbols: Mapping[str, int]) -> bool:
    """Whether a condition is false or undefined. One that needs other symbols is not."""
    try:
        return not evaluate(condition, symbols)
    except FreshSymbolError:
        return False


@lru_cache(maxsize=10_000)
def symbol_name(formula: str | int) -> str | None:
    """The name, if the formula is one symbol."""
    match ast.parse(str(formula), mode="eval").body:
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return name
    return None

"""Attributes, between Python and the library."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeAlias

from .. import _native
from .._formula import Formula, FormulaLike, text_of
from .._from_sympy import is_symbolic
from .._report import numbers_of
from ._types import Type, spec_of, type_at

if TYPE_CHECKING:
    from ._handles import Value

# As dx_attr_kind.
_INT, _INTS, _FLOAT, _FLOATS, _STRING, _STRINGS, _EXPRS, _TYPE, _BODY = range(1, 10)

NEWEST_VERSION = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Body:
    """A branch or a loop body, as an attribute of its node.

    `function` takes that many Values, adds nodes to the graph and returns that many. It may use values from
    outside. It is called any number of times while its node is added, and the values of each call then go stale.
    """

    function: Callable[..., Value | Sequence[Value]]
    _: KW_ONLY
    arguments: int = 0
    results: int = 1

    def __post_init__(self) -> None:
        if self.arguments < 0 or self.results < 0:
            raise ValueError("a body cannot have a negative number of arguments or results")


Attribute: TypeAlias = FormulaLike | SupportsFloat | Iterable[FormulaLike | SupportsFloat] | Type | Body
BodyRunner: TypeAlias = Callable[[Body], Callable[[tuple[int, ...]], list[int]]]


def _is_integer(value: object) -> bool:
    if isinstance(value, Formula):
        return not value.symbols and str(value).removeprefix("-").isdigit()
    return hasattr(value, "__index__")


def _list_spec(items: list[Any]) -> tuple[int, list[Any]]:
    items = [Formula(item) if is_symbolic(item) else item for item in items]
    if all(map(_is_integer, items)):
        return _INTS, list(map(operator.index, items))
    if any(isinstance(item, Formula) for item in items):
        return _EXPRS, list(map(text_of, items))
    if all(isinstance(item, str) for item in items):
        return _STRINGS, items
    if all(isinstance(item, numbers.Real) for item in items):
        return _FLOATS, list(map(float, items))
    kinds = " and ".join(sorted({type(item).__name__ for item in items}))
    raise TypeError(f"an attribute holds ints, floats, strings or Formulas, not {kinds}")


def _attribute_spec(value: Attribute, runner_of: BodyRunner | None) -> tuple[int, object]:
    if isinstance(value, Body):
        if runner_of is None:
            raise ValueError("a step of a rule cannot have a body")
        return _BODY, (runner_of(value), value.arguments, value.results)
    if isinstance(value, Type):
        return _TYPE, spec_of(value)
    if isinstance(value, bytes):
        raise TypeError("an attribute's text must be a str, not bytes")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return _list_spec(list(value))
    kind, items = _list_spec([value])
    return (
        (kind, items)
        if kind == _EXPRS
        else ({_INTS: _INT, _FLOATS: _FLOAT, _STRINGS: _STRING}[kind], items[0])
    )


def attribute_specs(
    attributes: Mapping[str, Attribute | None] | None, runner_of: BodyRunner | None
) -> list[_native.AttributeSpec]:
    """Leaves out those that are None."""
    given = (attributes or {}).items()
    return [(name, *_attribute_spec(value, runner_of)) for name, value in given if value is not None]


def _attribute(native: _native.Session, kind: int, value: Any) -> Any:
    if kind == _TYPE:
        return type_at(native, value)
    if kind == _EXPRS:
        return numbers_of(value)
    return value[0] if kind in (_INT, _FLOAT, _STRING) else value


def attributes_at(native: _native.Session, node: int) -> dict[str, Any]:
    found = _native.node_attributes(native, node)
    return {name: _attribute(native, kind, value) for name, kind, value in found if kind != _BODY}

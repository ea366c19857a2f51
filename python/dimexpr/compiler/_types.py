"""What is known of a value, as plain data."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Iterable, Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Literal, TypeAlias, final

from .. import _native
from .._formula import Formula, FormulaLike, text_of
from .._native import from_text
from .._report import numbers_of

Kind: TypeAlias = Literal["unknown", "tensor", "list", "optional", "map"]
Sizes: TypeAlias = tuple[int | Formula, ...]

DTYPES: Mapping[str, int] = MappingProxyType({name: i for i, name in enumerate(_native.DTYPES) if name})
"""The number of each dtype, as an attribute such as Cast's `to` takes it."""

_KINDS: tuple[Kind, ...] = ("unknown", "tensor", "list", "optional", "map")
_FLOAT_FORMATS = {"float16": "<e", "float32": "<f", "float64": "<d"}


def _element_text(element: FormulaLike | float, dtype: str | None) -> _native.Text:
    if isinstance(element, bool):
        return text_of(int(element))
    if not isinstance(element, numbers.Real) or isinstance(element, numbers.Rational):
        return text_of(element)
    if dtype not in _FLOAT_FORMATS:
        raise TypeError(f"a float can be an element only of {', '.join(_FLOAT_FORMATS)}, not of {dtype}")
    (rounded,) = struct.unpack(_FLOAT_FORMATS[dtype], struct.pack(_FLOAT_FORMATS[dtype], element))
    return text_of(Fraction(rounded))


def tensor_spec(
    dtype: str | None,
    shape: Iterable[FormulaLike] | None,
    contents: Iterable[FormulaLike | float] | None = None,
) -> _native.TypeSpec:
    if dtype is not None and dtype not in DTYPES:
        raise ValueError(f"there is no dtype {dtype!r}; the dtypes are {', '.join(DTYPES)}")
    if isinstance(shape, str) or isinstance(contents, str):
        raise TypeError("expected a list of formulas, not one text")
    return (
        DTYPES[dtype] if dtype else 0,
        None if shape is None else list(map(text_of, shape)),
        None if contents is None else [_element_text(element, dtype) for element in contents],
    )


@final
class Type:
    """A dtype, a shape and perhaps contents: `Type("int64", [2], ["batch", -1])`. None is unknown.

    It is immutable and belongs to no graph. `==` compares how two are written, and `str()` gives text such as
    `float32[batch, 768]`, which leaves out the contents.
    """

    __slots__ = ("_fields", "_kind")

    def __init__(
        self,
        dtype: str | None = None,
        shape: Iterable[FormulaLike] | None = None,
        contents: Iterable[FormulaLike | float] | None = None,
    ) -> None:
        self._kind, self._fields = _native.describe_type(tensor_spec(dtype, shape, contents))

    @property
    def kind(self) -> Kind:
        """Only a tensor has the properties below."""
        return _KINDS[self._kind]

    @property
    def dtype(self) -> str | None:
        return self._fields[0]

    @property
    def shape(self) -> Sizes | None:
        return numbers_of(self._fields[1])

    @property
    def contents(self) -> Sizes | None:
        """The elements in row-major order, or None if they are not tracked."""
        return numbers_of(self._fields[3])

    @property
    def cases(self) -> tuple[Formula, Type, Type] | None:
        """If the rank follows a condition: that, the type where it holds, and the type elsewhere."""
        cases = self._fields[4]
        return cases and (
            from_text(cases[0]),
            type_from(self._kind, cases[1]),
            type_from(self._kind, cases[2]),
        )

    def __str__(self) -> str:
        return self._fields[2]

    def __repr__(self) -> str:
        return f"<Type {self}>"

    def __eq__(self, other: object) -> bool:
        return self._fields == other._fields if isinstance(other, Type) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._fields)

    def __getstate__(self) -> tuple[int, _native.ValueFields]:
        return self._kind, self._fields

    def __setstate__(self, state: tuple[int, _native.ValueFields]) -> None:
        self._kind, self._fields = state


def type_from(kind: int, fields: _native.ValueFields) -> Type:
    made = object.__new__(Type)
    made.__setstate__((kind, fields))
    return made


def type_at(native: _native.Session, address: int) -> Type:
    return type_from(*_native.describe_type(address, native))


def spec_of(given: Type | str) -> _native.TypeSpec:
    if isinstance(given, str):
        return given
    if not isinstance(given, Type):
        raise TypeError(f"expected a Type or its text, not {type(given).__name__}")
    if given.kind == "unknown":
        return None
    if given.kind != "tensor" or given.cases:
        raise ValueError(f"only an operator can make a value of the type {given}")
    return tensor_spec(given.dtype, given.shape, given.contents)

"""The spellings of a dtype in Python and in the array libraries, none of which is imported."""

from __future__ import annotations

import functools
import sys

from . import _native

# NumPy's codes and other names, on 64-bit Linux. Python's own types go by their names.
_CODES_AND_NAMES = {
    "bool": ("? b1", "bool_"),
    "int8": ("b i1", "byte"),
    "int16": ("h i2", "short"),
    "int32": ("i i4", "intc"),
    "int64": ("l q n p i8", "int int_ intp long longlong"),
    "uint8": ("B u1", "ubyte"),
    "uint16": ("H u2", "ushort"),
    "uint32": ("I u4", "uintc"),
    "uint64": ("L Q N P u8", "uint uintp ulong ulonglong"),
    "float16": ("e f2", "half"),
    "float32": ("f f4", "single"),
    "float64": ("d f8", "float double"),
    "complex64": ("F c8", "csingle"),
    "complex128": ("D c16", "complex cdouble"),
}
_NATIVE_ORDERS = ("", "=", "|", "<" if sys.byteorder == "little" else ">")
_ALIASES = {
    alias: dtype
    for dtype, (codes, names) in _CODES_AND_NAMES.items()
    for alias in [*names.split(), *(order + code for order in _NATIVE_ORDERS for code in codes.split())]
}


@functools.lru_cache(64, typed=True)  # NumPy takes microseconds to print a dtype.
def _name_of(dtype: object) -> str:
    text = str(getattr(dtype, "__name__", dtype))
    unqualified = text.rpartition(".")[2]  # As in `torch.float32` and `paddle.float32`.
    return unqualified if unqualified in _native.DTYPES else _ALIASES.get(text, text)


def dtype_name(dtype: object) -> str:
    """Returns dimexpr's name for the dtype. What is no dtype gives text that a plan refuses."""
    try:
        return _name_of(dtype)
    except TypeError:  # It cannot be hashed.
        return _name_of.__wrapped__(dtype)

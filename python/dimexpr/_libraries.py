"""Arrays on their way from other libraries and back.

A DLPack capsule describes memory alone. What else an array means, such as a mask, a pending negation or that it
never changes, is honoured or refused here. No library is imported: one that has made an array is loaded.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, final

from . import _native

_CPU = (1, 0)  # DLPack's numbers for that device, and for these classes of dtype.
INT, UINT, BFLOAT, BOOL = 0, 1, 4, 6


@final
class Array:
    """A result whose input came from a library with no `from_dlpack()`. Any other library's takes it."""

    __slots__ = ("_storage",)

    def __init__(self, _storage: _native.Storage, /) -> None:
        self._storage = _storage

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, _CPU) or stream not in (None, -1):
            raise BufferError("a dimexpr.Array is shared as it is, on the CPU; copy or move it afterwards")
        return _native.export(self._storage, max_version is not None and max_version[0] >= 1)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU


def _capsule(array: Any) -> object:
    try:
        return array.__dlpack__(max_version=(1, 0), copy=False)
    except AttributeError:
        if hasattr(array, "__dlpack__"):
            raise
        raise TypeError(f"expected an array with __dlpack__(), not {type(array).__name__}") from None
    except TypeError:  # As DLPack prescribes for producers from before version 1.
        return array.__dlpack__()


def _package_of(cls: type) -> str:
    return cls.__module__.partition(".")[0]


def _module_of(x: Any) -> Any:
    """Returns the module whose `from_dlpack()` makes arrays like `x`, or None."""
    if hasattr(x, "__array_namespace__"):
        modules = [x.__array_namespace__()]
    else:
        modules = [sys.modules.get(_package_of(cls)) for cls in type(x).__mro__]
    return next((module for module in modules if hasattr(module, "from_dlpack")), None)


def _has_read_only_buffer(array: Any) -> bool:
    try:
        return memoryview(array).readonly
    except (TypeError, ValueError, BufferError):
        return False


def _immutable(out: object) -> ValueError:
    return ValueError(
        f"`out` is read-only: this {type(out).__name__} of {_package_of(type(out))} is immutable; "
        "omit `out`, and use the result"
    )


class Library:
    """Any library, of which only DLPack is known."""

    def read(self, x: Any) -> object:
        """Returns a capsule with the values of `x`."""
        return _capsule(x)

    def write(self, out: Any) -> object:
        """Returns a capsule whose memory holds the values of `out`, and may be written."""
        capsule = _capsule(out)
        if _has_read_only_buffer(out):  # Before version 1, a capsule could not say so.
            raise _immutable(out)
        return capsule

    def mark_written(self, out: Any) -> None:
        """Tells the library that `out` has changed."""

    def wrap(self, x: Any, result: _native.Storage) -> Any:
        """Returns the result as an array of the library of `x`."""
        module = _module_of(x)
        return Array(result) if module is None else module.from_dlpack(Array(result))


class _Immutable(Library):
    def write(self, out: Any) -> object:
        raise _immutable(out)


class _NumPy(Library):
    """NumPy's DLPack lacks the bfloat16 of ml_dtypes, which therefore crosses as uint16."""

    def __init__(self) -> None:
        self.numpy = sys.modules["numpy"]

    def read(self, x: Any) -> object:
        try:
            capsule = _capsule(x)
        except BufferError:
            if not x.dtype.isnative:
                raise BufferError(
                    "the array's byte order is not native; convert it with `a.astype(a.dtype.newbyteorder())`"
                ) from None
            if x.dtype.name != "bfloat16":
                raise
            capsule = _native.relabel(_capsule(x.view("uint16")), BFLOAT)
        return capsule

    def write(self, out: Any) -> object:
        return self.read(out)

    def wrap(self, x: Any, result: _native.Storage) -> Any:
        try:
            return self.numpy.from_dlpack(Array(result))
        except (RuntimeError, BufferError):
            if _native.kind_of(_native.export(result, False))[0] != BFLOAT:
                raise
        if "bfloat16" not in self.numpy.sctypeDict:
            raise BufferError("NumPy has no bfloat16 for the result until ml_dtypes is imported")
        return self.numpy.from_dlpack(Array(_native.relabel(result, UINT))).view("bfloat16")


class _NumPySubclass(_NumPy):
    def _is_masked(self, x: Any) -> bool:
        mask = getattr(x, "mask", None)
        return isinstance(mask, self.numpy.ndarray | self.numpy.bool_) and bool(mask.any())

    def read(self, x: Any) -> object:
        capsule = super().read(x)
        if self._is_masked(x):
            raise BufferError(
                "the array has masked elements, which the kernels cannot skip; "
                "pass its `.filled(value)` or `.compressed()`, or its `.data` to ignore the mask"
            )
        return capsule

    def write(self, out: Any) -> object:
        capsule = super().read(out)
        if self._is_masked(out):
            raise BufferError("`out` has masked elements, which would hide the result; pass its `.data`")
        return capsule

    def wrap(self, x: Any, result: _native.Storage) -> Any:
        module = _module_of(x)
        return super().wrap(x, result) if module in (self.numpy, None) else module.from_dlpack(Array(result))


class _Torch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.forward_ad = self.torch.autograd.forward_ad

    def _capsule(self, x: Any) -> object:
        torch = self.torch
        # `__dlpack__` takes several times as long as `to_dlpack`, to refuse or redirect the other tensors.
        is_plain = type(x) is torch.Tensor and x.is_cpu and x.layout is torch.strided and not x.requires_grad
        capsule = torch.to_dlpack(x) if is_plain else _capsule(x)
        # Where the storage is null, the capsule's address is the view's offset.
        if x.data_ptr() == x.storage_offset() * x.element_size() and x.numel():
            raise ValueError(
                f"the {type(x).__name__} has no memory of its own, as fake, masked, distributed and zero "
                "tensors have none; pass a plain tensor"
            )
        # PyTorch refuses to export a gradient, but drops a tangent. Below level 0 there are none.
        if self.forward_ad._current_level >= 0 and self.forward_ad.unpack_dual(x).tangent is not None:
            raise BufferError(
                "the tensor has a tangent, and the kernels have no derivatives; pass its `.detach()`"
            )
        return capsule

    def read(self, x: Any) -> object:
        if x.is_neg() or x.is_conj() or x._is_zerotensor():
            x = x.clone()  # Which stores the values that the flags stand for.
        return self._capsule(x)

    def write(self, out: Any) -> object:
        if out.is_neg() or out.is_conj():
            raise BufferError(
                "`out` is a view with the negative or conjugate bit set, which would change the result; "
                "pass a plain tensor, and `copy_` it to the view"
            )
        return self._capsule(out)

    def mark_written(self, out: Any) -> None:
        # Autograd then refuses a backward pass that needs the old values. PyTorch can be told from 2.1 on.
        if hasattr(self.torch.autograd.graph, "increment_version"):
            self.torch.autograd.graph.increment_version(out)

    def wrap(self, x: Any, result: _native.Storage) -> Any:
        if type(x) is self.torch.Tensor:
            return self.torch.from_dlpack(_native.export(result, False))
        return super().wrap(x, result)


class _Paddle(Library):
    def mark_written(self, out: Any) -> None:
        out._bump_inplace_version()


def _find_library(array_class: type) -> Library:
    for cls in array_class.__mro__:
        match _package_of(cls), cls.__name__:
            case "numpy", "ndarray":
                return _NumPy() if cls is array_class else _NumPySubclass()
            case "torch", "Tensor":
                return _Torch()
            case "paddle", "Tensor":
                return _Paddle()
            case "jax" | "jaxlib" | "tensorflow" | "pyarrow", _:
                return _Immutable()
    return Library()


library_of: Callable[[type], Library] = functools.lru_cache(64)(_find_library)

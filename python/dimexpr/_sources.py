"""What may stand for a model, and how the library gets at it."""

from __future__ import annotations

import copy
import io
import os
import sys
from typing import Any, Protocol, TypeAlias

from ._from_sympy import is_instance


class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...


class _InMemory(Protocol):
    """An onnx_ir.Model or a torch.export.ExportedProgram."""

    @property
    def graph(self) -> Any: ...


Model: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | _Message | _InMemory


def _archive_of(program: Any) -> memoryview:
    """The archive of an ExportedProgram, less the weights, which would be copied in vain."""
    torch = sys.modules["torch"]

    def hollow(weight: Any) -> Any:
        if not isinstance(weight, torch.Tensor):
            return weight
        empty = weight.detach().to("meta")
        return torch.nn.Parameter(empty, False) if isinstance(weight, torch.nn.Parameter) else empty

    bare = copy.copy(program)
    bare._state_dict = {name: hollow(weight) for name, weight in program.state_dict.items()}
    bare._constants = {name: hollow(constant) for name, constant in program.constants.items()}
    bare._example_inputs = None
    archive = io.BytesIO()
    torch.export.save(bare, archive)
    return archive.getbuffer()


def source_of(model: Model) -> tuple[bytes | bytearray | memoryview, bool]:
    """Returns the model's bytes or its path, and whether it is a path."""
    if isinstance(model, str | os.PathLike):
        os.stat(model)  # Raises FileNotFoundError and its kin, which the library does not tell apart.
        return os.fsencode(model), True
    if isinstance(model, bytes | bytearray | memoryview):
        return model, False
    if is_instance(model, "torch.export", "ExportedProgram"):
        return _archive_of(model), False
    message = sys.modules["onnx_ir"].to_proto(model) if is_instance(model, "onnx_ir", "Model") else model
    if not hasattr(message, "SerializeToString"):
        raise TypeError(
            "a model is a path, bytes, an onnx.ModelProto, an onnx_ir.Model or a torch.export.ExportedProgram, "
            f"not {type(model).__name__}"
        )
    return message.SerializeToString(), False

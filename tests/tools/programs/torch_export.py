"""Exports a case, with its dynamic sizes declared in one of the ways that users declare them."""

import inspect
import zlib
from collections.abc import Mapping
from typing import Any

import torch
from torch.export import Dim, ExportedProgram
from torch_case import Case, Input, letters_of, size_of

STYLES = ("auto", "dynamic", "auto", "named")


def named_dims(case: Case, style: str) -> dict[str, Any]:
    plain = {letter: Dim(letter) for letter in case.example if style == "named"}
    return plain | {letter: Dim(letter, min=low, max=high) for letter, (low, high) in case.ranges.items()}


def declare_axis(axis: str, named: Mapping[str, Any], style: str) -> Any:
    letters = letters_of(axis)
    if not letters:
        return None
    if len(letters) == 1 and letters[0] in named:
        return size_of(axis, named)
    return Dim.DYNAMIC if style == "dynamic" else Dim.AUTO


def declare_input(one: Input, named: Mapping[str, Any], style: str) -> Any:
    if one.dtype == "int":
        return Dim.DYNAMIC
    return {index: declare_axis(axis, named, style) for index, axis in enumerate(one.axes)} or None


def export_in_style(case: Case, module: torch.nn.Module, style: str) -> ExportedProgram:
    sizes, named = case.example, named_dims(case, style)
    inputs = [one.make([size_of(axis, sizes) for axis in one.axes], sizes) for one in case.inputs]
    by_position, by_keyword = case.arrange([declare_input(one, named, style) for one in case.inputs])
    if inspect.getfullargspec(module.forward).varargs:
        by_position = (by_position,)
    return torch.export.export(module, *case.arrange(inputs), dynamic_shapes=by_keyword or by_position)


def export(case: Case) -> ExportedProgram:
    """The case's name picks the style. Only Dim.AUTO puts up with every guard, so it is the fallback."""
    torch.manual_seed(0)
    module = case.build().eval()
    style = STYLES[zlib.crc32(case.name.encode()) % len(STYLES)]
    try:
        return export_in_style(case, module, style)
    except (torch._dynamo.exc.UserError, ValueError, NotImplementedError):
        if style == "auto":
            raise
        return export_in_style(case, module, "auto")

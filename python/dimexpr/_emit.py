"""A model's shapes as C."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import SupportsIndex

from . import _native
from ._errors import ShapeWarning
from ._options import Assumptions, Key, Limits
from ._request import Inputs, answer_of, request_of
from ._sources import Model


def source_from(emitted: _native.Emitted) -> str:
    source, is_incomplete = emitted
    if is_incomplete:
        message = "the memory plan is incomplete; the top of the file lists what is not in the arena"
        warnings.warn(message, ShapeWarning, stacklevel=3)
    return source


def emit(
    model: Model,
    *,
    name: str = "shapes",
    bind: Mapping[Key, SupportsIndex] | None = None,
    assume: Assumptions = (),
    inputs: Inputs | None = None,
    limits: Limits | None = None,
    runtime: str | None = None,
    read_external: bool = False,
) -> str:
    """Returns a file of C99 that checks the inputs' sizes, and computes the outputs' and the memory plan.

    Each name in it starts with `name`. Errors in the model raise ShapeError. The other arguments are those of
    `check`.
    """
    request = request_of(model, bind, assume, inputs, limits, runtime, read_external=read_external)
    return source_from(answer_of(_native.emit(request, name)))

"""Recipes for nodes, by family. To reach a new operator, add a function under `@recipe`."""

from . import (
    arithmetic,
    attention,
    classical,
    control,
    elementwise,
    indexing,
    layers,
    layout,
    quantized,
    windows,
)

__all__ = [
    "arithmetic", "attention", "classical", "control", "elementwise", "indexing", "layers", "layout",
    "quantized", "windows",
]  # fmt: skip

"""Every tensor's shape as a formula, and the input sizes that work.

`check`, `cost`, `sizes`, `infer_shapes`, `optimize` and `unfreeze` take ONNX models, `Formula` and `prove` do
the algebra, and `var`, `std`, `var_mean`, `reduce` and `broadcast_to` run the kernels on arrays. `compiler`
builds graphs.
"""

import importlib as _importlib
import typing as _typing

from . import _native
from ._arrays import broadcast_to, reduce, std, var, var_mean
from ._cost import Cost, Omission, OperatorWork, Peak, Place, cost
from ._emit import emit
from ._errors import (
    ContradictionError,
    Error,
    LimitError,
    ParseError,
    ShapeError,
    ShapeWarning,
    StaleError,
    UndecidedError,
    UndefinedError,
)
from ._facts import Facts
from ._formula import Formula, FormulaLike, broadcast, maximum, minimum, symbol, symbols, where
from ._libraries import Array
from ._models import Rewrite, check, explain, infer_shapes, optimize, unfreeze
from ._reasoning import Proof, bounds, evaluate, prove, simplify, substitute
from ._report import Caveat, Diagnostic, Node, Report, Requirement, RuntimeSize, Subgraph, Value
from ._sizes import Sizes, random_inputs, sizes
from ._to_sympy import to_sympy

if _typing.TYPE_CHECKING:
    from . import compiler
else:
    # Few programs build graphs, so `compiler` is loaded on first use.
    def __getattr__(name: str) -> object:
        if name == "compiler":
            return _importlib.import_module(".compiler", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})


__version__: str = _native.VERSION

__all__ = [
    "Array",
    "Caveat",
    "ContradictionError",
    "Cost",
    "Diagnostic",
    "Error",
    "Facts",
    "Formula",
    "FormulaLike",
    "LimitError",
    "Node",
    "Omission",
    "OperatorWork",
    "ParseError",
    "Peak",
    "Place",
    "Proof",
    "Report",
    "Requirement",
    "Rewrite",
    "RuntimeSize",
    "ShapeError",
    "ShapeWarning",
    "Sizes",
    "StaleError",
    "Subgraph",
    "UndecidedError",
    "UndefinedError",
    "Value",
    "bounds",
    "broadcast",
    "broadcast_to",
    "check",
    "compiler",
    "cost",
    "emit",
    "evaluate",
    "explain",
    "infer_shapes",
    "maximum",
    "minimum",
    "optimize",
    "prove",
    "random_inputs",
    "reduce",
    "simplify",
    "sizes",
    "std",
    "substitute",
    "symbol",
    "symbols",
    "to_sympy",
    "unfreeze",
    "var",
    "var_mean",
    "where",
]

# Tracebacks and pickles then use the public names, which outlast the private modules.
for _member in map(globals().get, __all__):
    if isinstance(_member, type):
        _member.__module__ = __name__

"""Every tensor's shape as a formula, and the input sizes that work.

`check`, `infer_shapes`, `optimize` and `unfreeze` take ONNX models, `Formula` and `prove` do the algebra,
and `var`, `std`, `reduce` and `broadcast_to` run the kernels on arrays.
"""

from . import _native
from ._arrays import Array, broadcast_to, reduce, std, var
from ._errors import (
    ContradictionError,
    Error,
    LimitError,
    ParseError,
    ShapeError,
    ShapeWarning,
    UndecidedError,
    UndefinedError,
)
from ._formula import Formula, FormulaLike, broadcast, maximum, minimum, symbol, symbols, where
from ._models import Rewrite, check, explain, infer_shapes, optimize, unfreeze
from ._reasoning import Proof, evaluate, prove, simplify, substitute
from ._report import Caveat, Diagnostic, Node, Report, Requirement, RuntimeSize, Subgraph, Value

__version__: str = _native.VERSION

__all__ = [
    "Array",
    "Caveat",
    "ContradictionError",
    "Diagnostic",
    "Error",
    "Formula",
    "FormulaLike",
    "LimitError",
    "Node",
    "ParseError",
    "Proof",
    "Report",
    "Requirement",
    "Rewrite",
    "RuntimeSize",
    "ShapeError",
    "ShapeWarning",
    "Subgraph",
    "UndecidedError",
    "UndefinedError",
    "Value",
    "broadcast",
    "broadcast_to",
    "check",
    "evaluate",
    "explain",
    "infer_shapes",
    "maximum",
    "minimum",
    "optimize",
    "prove",
    "reduce",
    "simplify",
    "std",
    "substitute",
    "symbol",
    "symbols",
    "unfreeze",
    "var",
    "where",
]

# Tracebacks and pickles then use the public names, which outlast the private modules.
for _member in map(globals().get, __all__):
    if isinstance(_member, type):
        _member.__module__ = __name__

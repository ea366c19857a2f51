from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._report import Diagnostic, Report


class Error(Exception):
    """The base of the exceptions that are particular to dimexpr."""


class ParseError(Error, ValueError):
    """Text is not a formula, or bytes are not an ONNX model."""


class ShapeError(Error, ValueError):
    """Shapes, axes or dtypes break a rule. From a function on a model, `report` has the details, and from a
    node that a Graph refuses, `diagnostics`."""

    report: Report | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


class ContradictionError(Error, ValueError):
    """The assumptions cannot hold together."""


class UndefinedError(Error, ArithmeticError):
    """A formula has no value, as with `n // 0` or `broadcast(2, 3)`."""


class UndecidedError(Error):
    """A condition was needed as True or False, but is not known to hold always or never.

    From `optimize` and `unfreeze`, the condition is that the new model matches the old. From `sizes`, there is no
    such point, or none was found.
    """


class LimitError(Error):
    """The work passed a limit, which the message names."""


class StaleError(Error):
    """A node, a value or a site was used after the trial, the call of a body or the rule that made it."""


class ShapeWarning(UserWarning):
    """`infer_shapes`, `optimize`, `unfreeze` or `emit` found something that the command would warn of."""

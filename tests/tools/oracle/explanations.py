"""The disagreements with onnxruntime that are known and are there to stay. docs/limits.md has their counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .trial import Run
from .verdicts import Kind


@dataclass(frozen=True)
class Explanation:
    cause: str
    kind: Kind
    operators: str  # A pattern for the whole name, less its domain.
    detail: str = ""  # A pattern for dimexpr's reason, or for onnxruntime's message.
    applies: Callable[[Run], bool] = bool

    def covers(self, run: Run) -> bool:
        return bool(
            run.verdict.kind is self.kind
            and re.fullmatch(self.operators, run.operator.rpartition(".")[2])
            and re.search(self.detail, run.verdict.detail)
            and self.applies(run)
        )


def has_small_computed_target(run: Run) -> bool:
    """Whether a size that is not a constant came out as 0 or -1. Inside a body that cannot be seen."""
    target, claim = run.operands[1], run.report.claims.get(run.node.input[1])
    if target is None or claim is None:
        return True
    return any(
        size <= 0 and size != formula for size, formula in zip(target, claim.contents or [], strict=False)
    )


def has_empty_operand(run: Run) -> bool:
    """Inside a body the operands cannot be seen."""
    return any(operand is None or np.size(operand) == 0 for operand in run.operands)


ZERO_TARGET = "a Reshape target that may be 0 is required to be at least 1"
EMPTY_UNCHECKED = "onnxruntime does not check the shape of an empty operand"
AS_FUNCTION = "onnxruntime runs the operator as a function, whose parts take shapes that it does not"

EXPLANATIONS = [
    Explanation(ZERO_TARGET, Kind.FALSE_ALARM, "Reshape", applies=has_small_computed_target),
    Explanation(EMPTY_UNCHECKED, Kind.FALSE_ALARM, "Concat|QLinearConcat", applies=has_empty_operand),
    Explanation(
        AS_FUNCTION, Kind.FALSE_ALARM, "NegativeLogLikelihoodLoss|SoftmaxCrossEntropyLoss|CenterCropPad"
    ),
]


def explanation_of(run: Run) -> str | None:
    return next((known.cause for known in EXPLANATIONS if known.covers(run)), None)

"""The disagreements with onnxruntime that are known and are there to stay. docs/limits.md has their counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .strictness import joins_unlike_parts
from .trial import Run
from .verdicts import Kind


@dataclass(frozen=True)
class Sign:
    """How to tell that a disagreement has some cause."""

    kind: Kind
    operators: str  # A pattern for the whole name, less its domain.
    detail: str = ""  # A pattern for dimexpr's reason, or for onnxruntime's message.
    applies: Callable[[Run], bool] = bool

    def is_in(self, run: Run) -> bool:
        return bool(
            run.verdict.kind is self.kind
            and re.fullmatch(self.operators, run.node.op_type)
            and re.search(self.detail, run.verdict.detail)
            and self.applies(run)
        )


def has_small_computed_target(run: Run) -> bool:
    """Whether a size that is not a constant came out as 0 or -1. Inside a body that cannot be seen."""
    target, claim = run.operands[1], run.report.claims.get(run.node.input[1])
    if target is None or claim is None:
        return True
    formulas = claim.contents or []
    return any(size <= 0 and size != formula for size, formula in zip(target, formulas, strict=False))


def allows_zero(run: Run) -> bool:
    return any(attribute.name == "allowzero" and attribute.i for attribute in run.node.attribute)


def has_empty_operand(run: Run) -> bool:
    """Inside a body the operands cannot be seen."""
    operands = (operand for name, operand in zip(run.node.input, run.operands, strict=True) if name)
    items = (item for operand in operands for item in (operand if isinstance(operand, list) else [operand]))
    return any(item is None or np.size(item) == 0 for item in items)


def trusts_in_a_trip(run: Run) -> bool:
    listed = (entry["reason"] for entry in run.report.entries("trusted") if entry["node"] == run.node.name)
    return any("no trips" in reason for reason in listed)


def has_no_kernel(run: Run) -> bool:
    return not run.node.domain and run.case.model.opset_import[0].version >= 25


SKIP_EMPTY = (
    "ConcatFromSequence|Loop|Scan|Expand|.*Conv.*|STFT|MatMulIntegerToFloat|QLinearSoftmax|RotaryEmbedding"
)
ALARM, MISSED, WRONG, NOT_LOADED = Kind.FALSE_ALARM, Kind.NOT_EXCLUDED, Kind.WRONG, Kind.NOT_LOADED

CAUSES = {
    "a Reshape with `allowzero`, a 0 and a -1": [Sign(ALARM, "Reshape", "work out the -1", allows_zero)],
    "a Reshape target that may be 0 must be at least 1": [
        Sign(ALARM, "Reshape", applies=has_small_computed_target),
    ],
    "onnxruntime skips its checks on an empty operand": [
        Sign(ALARM, SKIP_EMPTY, applies=has_empty_operand),
        Sign(ALARM, ".*", applies=joins_unlike_parts),
        Sign(WRONG, ".*", applies=joins_unlike_parts),
    ],
    "onnxruntime runs the operator as a function, whose parts check less": [
        Sign(ALARM, "NegativeLogLikelihoodLoss|SoftmaxCrossEntropyLoss|CenterCropPad|GroupNormalization"),
        Sign(ALARM, "Attention|LinearAttention|CausalConvWithState", applies=has_no_kernel),
    ],
    "onnxruntime does not check the rank or the length of a short operand": [
        Sign(
            ALARM, "Compress|ConstantOfShape|NonMaxSuppression|Resize", "must have rank 1|exactly one element"
        ),
    ],
    "a loop makes no trips, which is listed as taken on trust": [
        Sign(WRONG, "Loop", r"has shape \[0", trusts_in_a_trip),
    ],
    "ONNX's own inference refuses the model": [
        Sign(NOT_LOADED, "If|Scan|Flatten|StringNormalizer", "ShapeInferenceError"),
    ],
    "a Scan's result has another rank than its body declares": [
        Sign(MISSED, "Scan|Identity", "must have the shape set|Destination size does not match"),
    ],
}


def explanation_of(run: Run) -> str | None:
    return next((cause for cause, signs in CAUSES.items() if any(sign.is_in(run) for sign in signs)), None)

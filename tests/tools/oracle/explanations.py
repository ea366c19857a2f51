"""The disagreements with onnxruntime that are known and are there to stay. docs/limits.md has their counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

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


def has_zero_in_target(run: Run) -> bool:
    target = run.operands[1]
    return target is None or 0 in target


EXPLANATIONS = [
    Explanation(
        "a Reshape target that may be 0 must not be", Kind.FALSE_ALARM, "Reshape", "", has_zero_in_target
    ),
]


def explanation_of(run: Run) -> str | None:
    return next((known.cause for known in EXPLANATIONS if known.covers(run)), None)

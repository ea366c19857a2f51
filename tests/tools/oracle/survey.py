"""Runs many cases, and sorts their disagreements by cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from .explanations import explanation_of
from .generate import random_case
from .graphs import all_nodes
from .report import CommandError
from .schemas import operator_of
from .trial import Bench, Run
from .verdicts import Kind


def brief_message(run: Run) -> str:
    """The detail, without the paths and C++ signatures in onnxruntime's messages."""
    message = run.verdict.detail.rpartition("Status Message: ")[2]
    return " ".join(re.sub(r"/onnxruntime_src\S* .*?\)( const)?( \[with .*?\])? ", "", message).split())


def brief_value(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return "_"
    has_few_integers = value.dtype.kind == "i" and 0 < value.size <= 8
    return f"{list(value.shape)}" + (f"={value.ravel().tolist()}" if has_few_integers else "")


def describe(run: Run) -> str:
    """The node to blame with the shapes of its operands, and what went wrong."""
    attributes = [
        onnx.helper.printable_attribute(attribute)
        for attribute in run.node.attribute
        if attribute.type in (attribute.INT, attribute.INTS, attribute.STRING)
    ]
    call = ", ".join([*map(brief_value, run.operands), *map(str, attributes)])
    return f"seed {run.case.seed}: {run.operator}({call}): {brief_message(run)}"


@dataclass
class Group:
    """Disagreements of one cause."""

    seeds: set[int] = field(default_factory=set)
    operators: Counter[str] = field(default_factory=Counter)  # Counts runs.
    example: Run | None = None

    def add(self, run: Run) -> None:
        self.seeds.add(run.case.seed)
        self.operators[run.operator] += 1
        self.example = self.example or run


@dataclass
class Survey:
    runs: Counter[Kind] = field(default_factory=Counter)
    tensors: int = 0  # Compared in runs that agree.
    unknown_tensors: int = 0  # Those of them that do not follow from the binding.
    operators: set[str] = field(default_factory=set)  # Those of graphs that ran.
    explained: dict[tuple[Kind, str], Group] = field(default_factory=lambda: defaultdict(Group))
    unexplained: dict[tuple[Kind, str], Group] = field(default_factory=lambda: defaultdict(Group))
    unreported: dict[int, str] = field(default_factory=dict)  # Why dimexpr gave no report, by seed.

    def add(self, run: Run) -> None:
        kind = run.verdict.kind
        self.runs[kind] += 1
        if kind is Kind.RAN:
            self.tensors += sum(len(node.output) for node in run.case.model.graph.node)
            self.unknown_tensors += len(run.verdict.unknown)
            self.operators.update(map(operator_of, all_nodes(run.case.model.graph.node)))
        elif kind.is_disagreement and (cause := explanation_of(run)):
            self.explained[kind, cause].add(run)
        elif kind.is_disagreement:
            wording = re.sub(r"[(\[{].*|\S*\d\S*", "", brief_message(run))
            self.unexplained[kind, f"{run.operator}: {wording}"].add(run)


def survey(bench: Bench, seeds: Iterable[int], only: str = "") -> Survey:
    found = Survey()
    for seed in seeds:
        try:
            for run in bench.runs(random_case(seed, bench.runtime, only)):
                found.add(run)
        except CommandError as error:
            found.unreported[seed] = str(error).strip()
        except Exception as error:
            error.add_note(f"at seed {seed}")
            raise
    return found

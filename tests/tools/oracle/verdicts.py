"""Compares what dimexpr claims with the outcome of one run."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from .feeds import Array, Binding
from .formulas import FreshSymbolError, evaluate, symbol_name
from .report import Claim, Entry, Report
from .runtime import Outcome, Status

# What onnxruntime says when the data breaks something that is taken on trust with no condition.
BAD_DATA = re.compile(
    r"out of (data )?(bounds|range)|invalid (indice|index)|roi_batch_id|inconsistent shape in loop|pre-allocated|scale value|ratio must|block-aligned|by zero|is NaN|indices must be empty",
    re.IGNORECASE,
)


class Kind(Enum):
    RAN = "runs as inferred"
    REFUSED = "fails, and is excluded"
    # dimexpr made no claim on these, or onnxruntime gave no answer.
    DATA = "fails on a requirement of the data"
    UNCHECKED = "fails at a node that is listed as unchecked"
    UNTRUSTED = "breaks what is listed as taken on trust"
    CRASHED = "onnxruntime crashes or hangs"
    # The disagreements.
    WRONG = "wrong tensor"
    FALSE_ALARM = "runs, but is excluded"
    NOT_EXCLUDED = "fails, but is not excluded"
    NOT_LOADED = "does not load, but is not excluded"

    @property
    def is_disagreement(self) -> bool:
        return self in (Kind.WRONG, Kind.FALSE_ALARM, Kind.NOT_EXCLUDED, Kind.NOT_LOADED)


@dataclass
class Verdict:
    kind: Kind
    node: str = ""  # The one to blame.
    detail: str = ""
    wrong: dict[str, str] = field(default_factory=dict)  # What is wrong, by tensor.
    unknown: set[str] = field(default_factory=set)  # Tensors that do not follow from the inputs.


class TensorChecker:
    """Checks the values of one run in order, and learns what each fresh symbol stands for."""

    def __init__(self, symbols: Binding) -> None:
        self.inputs = symbols
        self.symbols = dict(symbols)
        self.unsolved: dict[str, Any] = {}
        self.is_exact = True

    def equals(self, formula: str | int | None, actual: Any) -> bool:
        if formula is None:
            self.is_exact = False
            return True
        try:
            if isinstance(actual, float) and not math.isfinite(actual):
                return evaluate(formula, self.inputs) is None
            return bool(evaluate(formula, self.inputs) == actual)
        except FreshSymbolError:
            self.is_exact = False
        if name := symbol_name(formula):
            self.symbols.setdefault(name, actual)
        try:
            return bool(evaluate(formula, self.symbols) == actual)
        except FreshSymbolError:
            return bool(self.unsolved.setdefault(str(formula), actual) == actual)

    def all_equal(self, formulas: list[Any], actual: Any) -> bool:
        return len(formulas) == len(actual) and all(map(self.equals, formulas, actual))

    def case_faults(self, condition: str, then: Claim, otherwise: Claim, array: Array) -> Iterator[str]:
        try:
            holds = evaluate(condition, self.symbols)
        except FreshSymbolError:
            self.is_exact = False
            if not then.admits_rank(array.ndim) and not otherwise.admits_rank(array.ndim):
                yield f"has rank {array.ndim}, as no case has"
            return
        yield from self.tensor_faults(then if holds else otherwise, array)

    def tensor_faults(self, claim: Claim, array: Array) -> Iterator[str]:
        if claim.cases:
            yield from self.case_faults(*claim.cases, array)
            return
        dtype = "string" if array.dtype == object else array.dtype.name
        if claim.dtype is None or claim.shape is None:
            self.is_exact = False
        if claim.dtype not in (None, dtype):
            yield f"has dtype {dtype}, not {claim.dtype}"
        if claim.shape is not None and not self.all_equal(claim.shape, array.shape):
            yield f"has shape {list(array.shape)}, not {claim.shape}"
        was_exact = self.is_exact
        is_finite = array.dtype.kind != "f" or np.isfinite(array).all()  # No formula gives an infinity.
        if (
            claim.contents is not None
            and is_finite
            and not self.all_equal(claim.contents, array.ravel().tolist())
        ):
            yield f"holds {array.ravel().tolist()}, not {claim.contents}"
        self.is_exact = was_exact

    def faults(self, claim: Claim, value: Any) -> Iterator[str]:
        self.is_exact = True
        if isinstance(value, list) and not self.equals(claim.length, len(value)):
            yield f"has length {len(value)}, not {claim.length}"
        for element in value if isinstance(value, list) else [value]:
            if isinstance(element, np.ndarray):
                yield from self.tensor_faults(claim, element)


def blame(kind: Kind, entry: Entry) -> Verdict:
    return Verdict(kind, entry["node"] or "", f"{entry.get('reason') or entry['message']} ({entry['expr']})")


def bounds_of(size: Entry) -> Iterator[str]:
    if size["min"] is not None:
        yield f"{size['name']} >= ({size['min']})"
    if size["max"] is not None:
        yield f"{size['name']} <= ({size['max']})"


def judge_results(report: Report, symbols: Binding, results: dict[str, Any]) -> Verdict:
    checker = TensorChecker(symbols)
    verdict = Verdict(Kind.RAN)
    for name, value in results.items():
        for fault in checker.faults(report.claims[name], value):
            verdict.wrong.setdefault(name, f"{name} {fault}")
        if not checker.is_exact:
            verdict.unknown.add(name)
    for size in report.entries("runtime_sizes"):
        for bound in bounds_of(size):
            if not checker.equals(bound, True):
                verdict.wrong.setdefault(size["value"], f"{size['value']} breaks the bound {bound}")
    if verdict.wrong:
        verdict.kind, verdict.detail = Kind.WRONG, next(iter(verdict.wrong.values()))
        return verdict
    # One in a body holds only where that runs.
    broken = (
        entry for entry in report.broken("data_requirements", checker.symbols) if entry["output"] in results
    )
    return next((blame(Kind.FALSE_ALARM, entry) for entry in broken), verdict)


def shown_to_hold(report: Report, entries: list[Entry], symbols: Binding, results: dict[str, Any]) -> bool:
    """Whether some results of a run show that these requirements on the data hold."""
    checker = TensorChecker(symbols)
    for name, value in results.items():
        list(checker.faults(report.claims[name], value))
    try:
        return all(entry["expr"] and evaluate(entry["expr"], checker.symbols) for entry in entries)
    except FreshSymbolError:
        return False


def nodes_named_in(message: str) -> list[str]:
    """From the outermost node to the one that failed. Those inside onnxruntime's own functions have no name."""
    return re.findall(r"(?:Name:'|Node \(|Node:)(?:_inlfunc_SequenceMap_)*([^') ]+)", message) or [""]


def judge_failure(report: Report, nodes: list[str], message: str) -> Verdict:
    def is_listed(key: str) -> bool:
        return any(entry["node"] in nodes for entry in report.entries(key))

    if is_listed("unchecked"):
        kind = Kind.UNCHECKED
    elif is_listed("trusted") and BAD_DATA.search(message):
        kind = Kind.UNTRUSTED
    else:
        kind = Kind.DATA if is_listed("data_requirements") else Kind.NOT_EXCLUDED
    return Verdict(kind, nodes[-1], message)


def judge(report: Report, symbols: Binding, outcome: Outcome) -> Verdict:
    if outcome.status is Status.CRASHED:
        return Verdict(Kind.CRASHED, detail=outcome.message)
    objections = report.objections(symbols)
    if objections:
        ran = outcome.status is Status.RAN
        verdict = blame(Kind.FALSE_ALARM, objections[-1]) if ran else Verdict(Kind.REFUSED)
    elif outcome.status is Status.NOT_LOADED:
        verdict = Verdict(Kind.NOT_LOADED, nodes_named_in(outcome.message)[-1], outcome.message)
    elif outcome.status is Status.FAILED:
        verdict = judge_failure(report, nodes_named_in(outcome.message), outcome.message)
    else:
        verdict = judge_results(report, symbols, outcome.results)
    if verdict.kind.is_disagreement and report.broken("trusted", symbols):
        verdict.kind = Kind.UNTRUSTED
    return verdict

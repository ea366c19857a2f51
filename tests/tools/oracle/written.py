"""Compares a model that dimexpr writes with its original, under onnxruntime's optimiser too."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .graphs import all_nodes
from .runtime import Outcome, Runtime, Status, with_every_output

Feeds = Mapping[str, Any]
# Their results are drawn, or are left over in memory.
ERRATIC = re.compile("Dropout|Bernoulli|Multinomial|Random.*|Inverse")
# So are those of these kernels, when there is nothing to sum.
QUANTISED_PRODUCTS = re.compile("QLinearConv|QLinearMatMul|QGemm|ConvInteger|.+MatMul|MatMul.+")


class Finding(Enum):
    SAME = "the same results"
    BOTH_FAIL = "both fail"
    REFUSED = "the inputs refuse the sizes"
    NOT_WRITTEN = "nothing was written"
    EXCUSED = "onnxruntime crashes, draws at random, or alters the original too"
    DIFFERS = "other results"
    FAILS = "only the written model fails"
    RUNS = "only the original fails"
    MISDECLARED = "a declared shape is wrong"
    UNSTABLE = "writing it again changes it"
    MALFORMED = "it is invalid, or has another interface"
    NOT_FROZEN = "it reads a shape, though every size is bound"
    UNPROVED = "nothing was written, for want of a proof"

    @property
    def is_fault(self) -> bool:
        return self.name in ("DIFFERS", "FAILS", "RUNS", "MISDECLARED", "UNSTABLE", "MALFORMED", "NOT_FROZEN")


@dataclass
class Job:
    """`dimexpr COMMAND source OPTIONS -o ...` must write what computes as `reference` does on each of `feeds`.

    `reference` is `source` as a rule. It has no stale declarations, and takes the inputs that the options ask for.
    """

    source: onnx.ModelProto
    reference: onnx.ModelProto
    feeds: Sequence[Feeds]
    options: list[str] = field(default_factory=list)


def attempt(dimexpr: str, command: str, model: onnx.ModelProto, *options: str) -> onnx.ModelProto | str:
    """Returns what the command printed if it refuses."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "source.onnx"), Path(folder, "target.onnx")
        source.write_bytes(model.SerializeToString())
        arguments = [dimexpr, command, str(source), *options, "-o", str(target)]
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode in (0, 1, 2), done.stderr
        return onnx.load(target) if done.returncode == 0 else done.stdout + done.stderr


def write(dimexpr: str, command: str, model: onnx.ModelProto, *options: str) -> onnx.ModelProto | None:
    """Returns None if the command refuses."""
    written = attempt(dimexpr, command, model, *options)
    return None if isinstance(written, str) else written


def are_same(got: Any, want: Any) -> bool:
    if isinstance(want, list):
        return isinstance(got, list) and len(got) == len(want) and all(map(are_same, got, want))
    if not isinstance(want, np.ndarray) or not isinstance(got, np.ndarray):
        return bool(got == want)
    if got.shape != want.shape or got.dtype != want.dtype:
        return False
    return np.allclose(got, want, 1e-2, 1e-3, True) if want.dtype.kind == "f" else np.array_equal(got, want)


def compare(got: Outcome, want: Outcome) -> tuple[Finding, str]:
    if Status.CRASHED in (got.status, want.status) and want.status is not Status.RAN:
        return Finding.EXCUSED, ""
    if want.status is not Status.RAN:
        return (Finding.RUNS, want.message) if got.status is Status.RAN else (Finding.BOTH_FAIL, "")
    if got.status is not Status.RAN:
        is_refusal = "Got invalid dimensions for input" in got.message
        return Finding.REFUSED if is_refusal else Finding.FAILS, got.message
    others = [name for name, result in want.results.items() if not are_same(got.results.get(name), result)]
    return (Finding.DIFFERS, others[0]) if others else (Finding.SAME, "")


def with_inputs_of(model: onnx.ModelProto, other: onnx.ModelProto) -> onnx.ModelProto:
    copy = deepcopy(model)
    del copy.graph.input[:]
    copy.graph.input.extend(other.graph.input)
    return copy


def leaves_a_result_unwritten(runtime: Runtime, model: onnx.ModelProto, feeds: Feeds) -> bool:
    (outcome,) = runtime.run(with_every_output(model), [feeds])
    values = {**feeds, **outcome.results}
    products = (node for node in all_nodes(model.graph.node) if QUANTISED_PRODUCTS.fullmatch(node.op_type))
    return any(np.size(values.get(name, 0)) == 0 for node in products for name in node.input)


def compare_runs(
    runtime: Runtime, job: Job, written: onnx.ModelProto, optimised: bool
) -> Iterator[tuple[Finding, str]]:
    """Yields a finding for each of the feeds.

    A fault is excused if the original has it too, when it is run in the same way and with the same input types.
    """
    wanted = runtime.run(job.reference, job.feeds)
    is_erratic = any(ERRATIC.fullmatch(node.op_type) for node in all_nodes(job.reference.graph.node))
    for feeds, got, want in zip(job.feeds, runtime.run(written, job.feeds, optimised), wanted, strict=True):
        finding, detail = compare(got, want)
        differs_in_data = finding is Finding.DIFFERS and not detail.endswith(".shape")
        if differs_in_data and (is_erratic or leaves_a_result_unwritten(runtime, job.reference, feeds)):
            finding = Finding.EXCUSED
        elif finding.is_fault:
            (control,) = runtime.run(with_inputs_of(job.reference, written), [feeds], optimised)
            finding = Finding.EXCUSED if compare(control, want)[0].is_fault else finding
        yield finding, detail


def wrong_declaration(model: onnx.ModelProto, values: Mapping[str, Any]) -> str | None:
    """Ranks and numbers must be right, and each name must be one size, which is all that a runtime relies on."""
    sizes: dict[str, int] = {}
    for info in (*model.graph.input, *model.graph.value_info, *model.graph.output):
        value, tensor = values.get(info.name), info.type.tensor_type
        if not isinstance(value, np.ndarray) or not tensor.HasField("shape"):
            continue
        declared = [
            sizes.setdefault(dim.dim_param, size)
            if dim.dim_param
            else dim.dim_value
            if dim.HasField("dim_value")
            else size
            for dim, size in zip(tensor.shape.dim, value.shape, strict=False)
        ]
        if len(tensor.shape.dim) != value.ndim or declared != list(value.shape):
            return f"{info.name} is {list(value.shape)}, not {onnx.helper.printable_type(info.type)}"
    return None


def check_declarations(runtime: Runtime, job: Job, written: onnx.ModelProto) -> Iterator[tuple[Finding, str]]:
    outcomes = runtime.run(with_every_output(with_inputs_of(job.reference, written)), job.feeds)
    for feeds, outcome in zip(job.feeds, outcomes, strict=True):
        if outcome.status is Status.RAN and (
            wrong := wrong_declaration(written, {**feeds, **outcome.results})
        ):
            yield Finding.MISDECLARED, wrong


def judge_saving(runtime: Runtime, dimexpr: str, job: Job) -> Iterator[tuple[Finding, str]]:
    """Judges `check -o`."""
    saved = write(dimexpr, "check", job.source, *job.options)
    if saved is None:
        yield Finding.NOT_WRITTEN, ""
        return
    yield from compare_runs(runtime, job, saved, optimised=True)
    yield from check_declarations(runtime, job, saved)
    is_plain = not {"--bind", "--input"} & set(job.options)
    if is_plain and write(dimexpr, "check", saved, *job.options) not in (saved, None):
        yield Finding.UNSTABLE, ""

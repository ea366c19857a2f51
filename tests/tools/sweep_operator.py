"""Compare the rule for one node with onnxruntime's kernel, on valid operands and on damaged ones.

Each node is inferred with constant sizes and with a symbol for each size, with `--runtime onnxruntime` and
without. With the flag, it must be accepted exactly if it runs, and have the shapes of the run. Without, what
fails must be excluded or listed. In either mode the two forms must agree.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from oracle.feeds import Binding, with_input_values
from oracle.formulas import FreshSymbolError, evaluate
from oracle.report import Entry, Report
from oracle.runtime import Runtime, Status

MOST_SYMBOLIC_ELEMENTS = 8
FLAG = ("--runtime", "onnxruntime")
# SparseAttention asks for this once its inputs have passed every check.
NEEDS_SHARED_BUFFERS = "past_key->DataRaw() == present_key->DataRaw()"

Shapes = dict[str, list[int] | None]
Outcome = Shapes | str  # The outputs' shapes, or why there are none.


class Role(Enum):
    DATA = auto()  # Its sizes become symbols.
    VALUES = auto()  # Its elements become symbols.
    CONSTANT = auto()


@dataclass(frozen=True)
class Operand:
    array: Any
    role: Role = Role.DATA

    def __str__(self) -> str:
        values = "" if self.role is Role.DATA else f"={self.array.ravel().tolist()}"
        return f"{self.array.dtype}{list(self.array.shape)}{values}"


@dataclass(frozen=True)
class Node:
    op: str
    inputs: tuple[Operand | None, ...]
    outputs: int
    opset: int
    attributes: dict[str, Any]

    def __str__(self) -> str:
        inputs = "; ".join(str(operand or "_") for operand in self.inputs)
        return f"{self.op}@{self.opset}*{self.outputs}({inputs}) {self.attributes}"

    def operands(self) -> Iterator[tuple[str, Operand]]:
        return ((f"in{i}", operand) for i, operand in enumerate(self.inputs) if operand)

    def model(self, symbolic: bool) -> onnx.ModelProto:
        declared, constants = [], []
        for name, operand in self.operands():
            array = operand.array
            has_symbols = symbolic and array.size <= MOST_SYMBOLIC_ELEMENTS
            if operand.role is Role.CONSTANT or (operand.role is Role.VALUES and not has_symbols):
                constants.append(numpy_helper.from_array(array, name))
                continue
            named = symbolic and operand.role is Role.DATA
            shape = [f"{name}_{axis}" if named else size for axis, size in enumerate(array.shape)]
            declared.append(
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)
            )
        domain, _, op = self.op.rpartition(".")
        inputs = [f"in{i}" if operand else "" for i, operand in enumerate(self.inputs)]
        while inputs and not inputs[-1]:
            inputs.pop()
        outputs = [f"out{i}" for i in range(self.outputs)]
        node = helper.make_node(op, inputs, outputs, "node", domain=domain, **self.attributes)
        # onnxruntime infers no dtype for attention's fourth output.
        results = [helper.make_empty_tensor_value_info(name) for name in outputs[:3]]
        results += [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs[3:]]
        versions = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph([node], "one", declared, results, constants)
        return helper.make_model(graph, opset_imports=versions, ir_version=10)

    def symbols(self) -> Binding:
        arrays = {name: operand.array for name, operand in self.operands()}
        sizes = {f"{name}_{axis}": size for name in arrays for axis, size in enumerate(arrays[name].shape)}
        return with_input_values(sizes, arrays)


def damage(node: Node, r: random.Random) -> Node:
    """Changes one size, rank or value of one input, or leaves the input out."""
    position = r.choice([i for i, operand in enumerate(node.inputs) if operand])
    operand = node.inputs[position]
    assert operand
    shape = list(operand.array.shape)
    axis = r.randrange(len(shape)) if shape else None
    kind = r.choice(["size"] * 6 + ["add axis", "drop axis", "flatten", "omit"])
    changed: Operand | None = None
    if operand.role is Role.VALUES and operand.array.size and r.random() < 0.6:
        array = operand.array.copy()
        index = r.randrange(array.size)
        array.flat[index] = r.choice([-1, 0, 1, array.flat[index] - 1, array.flat[index] + 1, 40])
        changed = replace(operand, array=array)
    elif kind != "omit":
        if kind == "flatten":
            shape = [operand.array.size]
        elif axis is None or kind == "add axis":
            shape.insert(r.randint(0, len(shape)), r.choice([1, 1, 2]))
        elif kind == "drop axis":
            del shape[axis]
        else:
            shape[axis] = r.choice([0, 1, max(shape[axis] - 1, 0), shape[axis] + 1, 2 * shape[axis]])
        changed = replace(operand, array=np.resize(operand.array, shape))
    return replace(node, inputs=(*node.inputs[:position], changed, *node.inputs[position + 1 :]))


def first_reason(entries: list[Entry]) -> str | None:
    return next((f"{entry.get('reason') or entry['message']}: {entry['expr']}" for entry in entries), None)


def shape_at(shape: list[Any] | None, symbols: Binding) -> list[int] | None:
    try:
        return None if shape is None else [int(evaluate(size, symbols)) for size in shape]
    except FreshSymbolError:
        return None


def same_outcome(a: Outcome, b: Outcome) -> bool:
    """An unknown shape agrees with any."""
    if isinstance(a, str) or isinstance(b, str):
        return isinstance(a, str) and isinstance(b, str)
    return all(a[name] is None or b[name] in (None, a[name]) for name in a)


def disagreement(inferred: Outcome, truth: Outcome) -> tuple[str, Outcome]:
    if isinstance(truth, str):
        return "not excluded", truth
    if isinstance(inferred, str):
        return "false alarm", inferred
    return "wrong shape", f"{inferred}, not {truth}"


class Sweep:
    def __init__(self, dimexpr: str, folder: Path) -> None:
        self.dimexpr = dimexpr
        self.path = folder / "node.onnx"
        self.runtime = Runtime(seconds=3, memory=2**31)
        self.report = lru_cache(maxsize=100)(self.check)
        self.ran = self.failed = 0

    def run(self, node: Node, symbolic: bool) -> Outcome:
        model, arrays = node.model(symbolic), {name: operand.array for name, operand in node.operands()}
        (outcome,) = self.runtime.run(
            model, [{value.name: arrays[value.name] for value in model.graph.input}]
        )
        if NEEDS_SHARED_BUFFERS in outcome.message:
            return {value.name: None for value in model.graph.output}
        if outcome.status is not Status.RAN:
            return outcome.message
        return {name: None if array is None else list(array.shape) for name, array in outcome.results.items()}

    def check(self, model: bytes, options: tuple[str, ...]) -> Report:
        self.path.write_bytes(model)
        return Report(self.dimexpr, self.path, *options)

    def infer(self, node: Node, symbolic: bool, options: tuple[str, ...]) -> Outcome:
        report, symbols = self.report(node.model(symbolic).SerializeToString(), options), node.symbols()
        outputs = (f"out{i}" for i in range(node.outputs))
        return first_reason(report.objections(symbols)) or {
            name: shape_at(report.claims[name].shape, symbols) for name in outputs
        }

    def listed(self, node: Node, key: str) -> str | None:
        report = self.report(node.model(symbolic=False).SerializeToString(), ())
        return first_reason(report.broken(key, node.symbols()))

    def truth(self, node: Node, inferred: Outcome) -> Outcome:
        """onnxruntime checks what it knows as it loads a model, so either form may be the one that agrees."""
        outcome = self.run(node, symbolic=True)
        if not same_outcome(inferred, outcome):
            outcome = self.run(node, symbolic=False)
        if not same_outcome(inferred, outcome) and self.runtime.worker:
            # An earlier node may have corrupted the worker's memory.
            self.runtime.stop()
            outcome = self.run(node, symbolic=True)
        return outcome

    def faults(self, node: Node) -> Iterator[tuple[str, Outcome]]:
        """Yields each kind of disagreement, with the outcome that explains it."""
        followed, specified = self.infer(node, False, FLAG), self.infer(node, False, ())
        for options, constant in ((FLAG, followed), ((), specified)):
            symbolic = self.infer(node, True, options)
            if not same_outcome(constant, symbolic) and not (options and self.forms_differ(node)):
                yield "forms differ", f"{options}: {constant} with constants, {symbolic} with symbols"
        truth = self.truth(node, followed)
        self.failed += isinstance(truth, str)
        self.ran += not isinstance(truth, str)
        if not same_outcome(followed, truth):
            yield disagreement(followed, truth)
        elif not isinstance(specified, str):
            also_required = self.listed(node, "runtime_requirements")
            if not (same_outcome(specified, truth) or also_required or self.listed(node, "trusted")):
                yield "not listed", truth
            elif also_required and same_outcome(specified, truth):
                yield "listed in vain", also_required

    def forms_differ(self, node: Node) -> bool:
        """Whether onnxruntime itself takes a value as an input that it refuses as a constant."""
        has_values = any(operand.role is Role.VALUES for _, operand in node.operands())
        return has_values and not same_outcome(self.run(node, True), self.run(node, False))

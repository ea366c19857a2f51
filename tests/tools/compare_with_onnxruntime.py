#!/usr/bin/env python3
"""Compare what `dimexpr check` says of a model with real runs in onnxruntime.

At each of several input sizes, the requirements must hold exactly if the model runs, and every tensor
must then have the inferred dtype and shape. Sizes are drawn from the ranges in MODEL.sizes.json, if
there is one. Inputs are filled with ones. The exit status is 1 if anything disagrees.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

Sizes = dict[str, int]
Ranges = Mapping[str, tuple[int, int]]

DEFAULT_RANGE = (1, 40)
TRIES_FOR_VALID_SIZES = 5000


class FreshSymbolError(Exception):
    """A formula names a size that only the run decides."""


class ExactArithmetic(ast.NodeTransformer):
    """Rewrites a formula to look its symbols up, and to divide without rounding."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(argument) for argument in node.args], [])

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.visit_Constant(ast.Constant(node.id))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        function = "size" if isinstance(node.value, str) else "Fraction"
        return ast.Call(ast.Name(function, ast.Load()), [node], [])


def broadcast(*sizes: Fraction) -> Fraction:
    wide = set(sizes) - {Fraction(1)}
    if len(wide) > 1:
        raise ArithmeticError
    return wide.pop() if wide else Fraction(1)


@cache
def compile_formula(formula: str) -> CodeType:
    tree = ExactArithmetic().visit(ast.parse(formula, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


def evaluate(formula: str | int, sizes: Sizes) -> Any:
    """The value of a formula or a condition, or None where it is undefined."""

    def size(name: str) -> Fraction:
        if name not in sizes:
            raise FreshSymbolError(name)
        return Fraction(sizes[name])

    functions = {"size": size, "Fraction": Fraction, "max": max, "min": min, "broadcast": broadcast}
    try:
        return eval(compile_formula(str(formula)), {"__builtins__": functions})
    except ArithmeticError:
        return None


@dataclass
class Tally:
    """Counts of runs and of tensors. A tensor counts once, by its worst verdict."""

    ran: int = 0
    refused: int = 0
    compared: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    wrong: dict[str, str] = field(default_factory=dict)
    false_alarms: list[str] = field(default_factory=list)
    not_excluded: list[str] = field(default_factory=list)

    def faults(self) -> list[str]:
        return [*self.wrong.values(), *self.false_alarms, *self.not_excluded]


class Comparison:
    """One model, as dimexpr infers it and as onnxruntime runs it."""

    def __init__(self, dimexpr: str, path: Path) -> None:
        checked = subprocess.run([dimexpr, "check", "--json", path], capture_output=True, check=False)
        if checked.returncode not in (0, 1):
            raise RuntimeError(f"dimexpr failed on {path}: {checked.stderr.decode()}")
        self.report = json.loads(checked.stdout)
        model = onnx.load(path)
        weights = {tensor.name for tensor in model.graph.initializer}
        self.inputs = [value for value in model.graph.input if value.name not in weights]
        self.session = open_with_every_output(model)
        self.tally = Tally()

    def symbols(self) -> list[str]:
        dims = (size for value in self.inputs for size in self.report["values"][value.name]["shape"])
        return sorted({size.strip("'") for size in dims if isinstance(size, str) and is_symbol(size)})

    def objection(self, sizes: Sizes) -> str | None:
        """An error, or a requirement that the sizes break."""
        for error in self.report["errors"]:
            return str(error["message"])
        for requirement in self.report["requirements"]:
            try:
                if not evaluate(requirement["expr"], sizes):
                    return f"{requirement['expr']} at {requirement['node']}"
            except FreshSymbolError:
                continue
        return None

    def feeds(self, sizes: Sizes) -> dict[str, Any]:
        return {
            value.name: np.ones(
                [int(evaluate(size, sizes)) for size in self.report["values"][value.name]["shape"]],
                onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
            )
            for value in self.inputs
        }

    def run(self, sizes: Sizes) -> None:
        objection = self.objection(sizes)
        feeds = self.feeds(sizes)
        try:
            results = self.session.run(None, feeds)
        except (Fail, InvalidArgument, RuntimeException) as error:
            self.tally.refused += 1
            if objection is None:
                self.tally.not_excluded.append(f"{sizes} is not excluded, but fails: {error}")
            return
        self.tally.ran += 1
        if objection is not None:
            self.tally.false_alarms.append(f"{sizes} runs, but is excluded by {objection}")
            return
        fresh: dict[str, int] = {}
        for output, result in zip(self.session.get_outputs(), results, strict=True):
            if isinstance(result, np.ndarray):
                self.judge(output.name, result, sizes, fresh)

    def judge(self, name: str, result: Any, sizes: Sizes, fresh: dict[str, int]) -> None:
        """`fresh` holds what each formula with a fresh symbol has stood for in this run."""
        inferred = self.report["values"][name]
        self.tally.compared.add(name)
        if inferred["dtype"] is None or inferred["shape"] is None:
            self.tally.unknown.add(name)
        dtype = "string" if result.dtype == object else result.dtype.name
        agrees = inferred["dtype"] in (None, dtype)
        if inferred["shape"] is not None:
            agrees = agrees and len(inferred["shape"]) == result.ndim
            for formula, size in zip(inferred["shape"], result.shape, strict=False):
                try:
                    agrees = agrees and evaluate(formula, sizes) == size
                except FreshSymbolError:
                    self.tally.unknown.add(name)
                    agrees = agrees and fresh.setdefault(formula, size) == size
        if not agrees:
            self.tally.wrong.setdefault(
                name, f"{name} is {dtype}{list(result.shape)} at {sizes}, not {inferred}"
            )

    def sweep(self, points: Iterable[Sizes]) -> Tally:
        for sizes in points:
            self.run(sizes)
        return self.tally

    def sample(self, ranges: Ranges, count: int, generator: random.Random) -> Iterator[Sizes]:
        """Yields in turn any sizes, sizes that meet the requirements, and a neighbour of those."""
        bounds = {name: ranges.get(name, DEFAULT_RANGE) for name in self.symbols()}

        def draw() -> Sizes:
            return {name: generator.randint(*bound) for name, bound in bounds.items()}

        for _ in range(count if bounds else 1):
            yield draw()
            candidates = (draw() for _ in range(TRIES_FOR_VALID_SIZES))
            valid = next((sizes for sizes in candidates if self.objection(sizes) is None), None)
            if valid:
                yield valid
                name = generator.choice(list(bounds))
                yield valid | {name: max(bounds[name][0], valid[name] + generator.choice((-1, 1)))}


def is_symbol(formula: str) -> bool:
    return isinstance(ast.parse(formula, mode="eval").body, ast.Name | ast.Constant)


def open_with_every_output(model: onnx.ModelProto) -> Any:
    graph = model.graph
    del graph.output[:], graph.value_info[:]
    names = (name for node in graph.node for name in node.output if name)
    graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    parser.add_argument("--samples", type=int, default=20, help="rounds of three sizes each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    print(
        "| Model | Tensors | Unknown | Wrong | Sizes that ran | Of those, excluded | Sizes that failed | Of those, not excluded |"
    )
    print("|---" * 8 + "|")
    faults: list[str] = []
    for path in arguments.models:
        sidecar = path.with_suffix(".sizes.json")
        ranges = json.loads(sidecar.read_text()) if sidecar.exists() else {}
        comparison = Comparison(arguments.dimexpr, path)
        tally = comparison.sweep(comparison.sample(ranges, arguments.samples, random.Random(arguments.seed)))
        tensors = (len(tally.compared), len(tally.unknown), len(tally.wrong))
        runs = (tally.ran, len(tally.false_alarms), tally.refused, len(tally.not_excluded))
        print("| " + " | ".join(map(str, (path.stem, *tensors, *runs))) + " |", flush=True)
        faults += (f"{path.stem}: {fault}" for fault in tally.faults()[:3])
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

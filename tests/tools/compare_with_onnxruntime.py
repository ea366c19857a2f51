#!/usr/bin/env python3
"""Compare what `dimexpr check` says of a model with real runs in onnxruntime.

At each of several input sizes, the requirements must hold exactly if the model runs, and every tensor
must then have the inferred dtype and shape. Sizes are drawn from the ranges in MODEL.sizes.json, if
there is one. Integer inputs are filled with ones. The exit status is 1 if anything disagrees.
"""

import argparse
import itertools
import json
import os
import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import onnx
from oracle.feeds import Binding, Inputs, with_input_values
from oracle.formulas import symbol_name
from oracle.report import Report
from oracle.runtime import Outcome, Runtime, Status, with_every_output
from oracle.verdicts import Kind, Verdict, judge

Ranges = Mapping[str, tuple[int, int]]

DEFAULT_RANGE = (1, 40)
TRIES_FOR_VALID_SIZES = 5000
RUNS_AT_ONCE = 16  # Each holds every tensor of the model.
RUNTIME = Runtime()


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

    def add(self, sizes: Binding, outcome: Outcome, verdict: Verdict) -> None:
        self.ran += outcome.status is Status.RAN
        self.refused += outcome.status is not Status.RAN
        if verdict.kind is Kind.FALSE_ALARM:
            self.false_alarms.append(f"{sizes} runs, but is excluded at {verdict.node}: {verdict.detail}")
        elif verdict.kind in (Kind.NOT_EXCLUDED, Kind.NOT_LOADED):
            self.not_excluded.append(f"{sizes} is not excluded, but fails: {verdict.detail}")
        elif verdict.kind in (Kind.RAN, Kind.WRONG):
            self.compared.update(outcome.results)
            self.unknown |= verdict.unknown
            self.wrong = {name: f"{fault} at {sizes}" for name, fault in verdict.wrong.items()} | self.wrong

    def faults(self) -> list[str]:
        return [*self.wrong.values(), *self.false_alarms, *self.not_excluded]


class Comparison:
    """One model, as `dimexpr check` infers it with these options and as onnxruntime runs it."""

    def __init__(self, dimexpr: str, path: Path, *options: str) -> None:
        self.report = Report(dimexpr, path, *options)
        self.model = with_every_output(onnx.load(path))
        dims = {name: claim.shape for name, claim in self.report.claims.items()}
        self.inputs = Inputs(self.model, integer=1, dims=dims)
        self.tally = Tally()

    def symbols(self) -> list[str]:
        names = (symbol_name(size) for _, dims in self.inputs.tensors.values() for size in dims)
        return sorted({name for name in names if name})

    def sweep(self, points: Iterable[Binding]) -> Tally:
        """A point may give the values of integer inputs too, as `offset` or `pads[0]`."""
        remaining = iter(points)
        while batch := list(itertools.islice(remaining, RUNS_AT_ONCE)):
            all_feeds = [self.inputs.feeds(sizes) for sizes in batch]
            outcomes = RUNTIME.run(self.model, all_feeds)
            for sizes, feeds, outcome in zip(batch, all_feeds, outcomes, strict=True):
                self.tally.add(sizes, outcome, judge(self.report, with_input_values(sizes, feeds), outcome))
        return self.tally

    def sample(self, ranges: Ranges, count: int, generator: random.Random) -> Iterator[Binding]:
        """Yields in turn any sizes, sizes that meet the requirements, and a neighbour of those."""
        bounds = {name: ranges.get(name, DEFAULT_RANGE) for name in self.symbols()}

        def draw() -> Binding:
            return {name: generator.randint(*bound) for name, bound in bounds.items()}

        for _ in range(count if bounds else 1):
            yield draw()
            candidates = (draw() for _ in range(TRIES_FOR_VALID_SIZES))
            valid = next((sizes for sizes in candidates if not self.report.objections(sizes)), None)
            if valid:
                yield valid
                name = generator.choice(list(bounds))
                yield valid | {name: max(bounds[name][0], valid[name] + generator.choice((-1, 1)))}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    parser.add_argument("--runtime", help="passed on to the command")
    parser.add_argument("--samples", type=int, default=20, help="rounds of three sizes each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    options = ["--runtime", arguments.runtime] if arguments.runtime else []

    print(
        "| Model | Tensors | Unknown | Wrong | Sizes that ran | Of those, excluded | Sizes that failed | Of those, not excluded |"
    )
    print("|---" * 8 + "|")
    faults: list[str] = []
    for path in arguments.models:
        sidecar = path.with_suffix(".sizes.json")
        ranges = json.loads(sidecar.read_text()) if sidecar.exists() else {}
        comparison = Comparison(arguments.dimexpr, path, *options)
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

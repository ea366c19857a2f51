#!/usr/bin/env python3
"""Compare `dimexpr check --runtime onnxruntime` with onnxruntime on seeded random graphs.

Each graph runs at up to 16 bindings. The requirements must hold exactly where it runs, and every tensor must
then be as inferred. The exit status is 1 if there is a disagreement that oracle/explanations.py lacks.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import onnx
from oracle.reduce import reduced
from oracle.survey import Survey, describe, survey
from oracle.trial import Bench, Run
from oracle.verdicts import Kind


def print_counts(found: Survey) -> None:
    print(f"{found.runs.total()} runs; {len(found.operators)} operators in graphs that ran")
    print(f"{found.tensors} tensors agree, of which {found.unknown_tensors} do not follow from the binding\n")
    print("| Runs | Verdict |\n|---|---|")
    for kind in Kind:
        print(f"| {found.runs[kind]} | {kind.value} |")
    print("\n| Graphs | Runs | Verdict | Cause | Operators |\n|---|---|---|---|---|")
    for (kind, cause), group in sorted(found.explained.items(), key=lambda item: -len(item[1].seeds)):
        operators = ", ".join(name for name, _ in group.operators.most_common())
        print(f"| {len(group.seeds)} | {group.operators.total()} | {kind.value} | {cause} | {operators} |")


def save(run: Run, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(run.case.model, folder / f"{run.case.seed}.onnx")
    (folder / f"{run.case.seed}.binding.json").write_text(json.dumps(run.binding))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=int, help="how many")
    parser.add_argument("--seed", type=int, default=0, help="that of the first graph")
    parser.add_argument("--only", default="", metavar="PATTERN", help="favour the operators that match")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for a reduced example of each fault")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    arguments = parser.parse_args()

    bench = Bench(arguments.dimexpr)
    found = survey(bench, range(arguments.seed, arguments.seed + arguments.graphs), arguments.only)
    print_counts(found)
    for seed, message in found.unreported.items():
        print(f"no report; seed {seed}: {message}")
    print(f"\n{len(found.unexplained)} kinds of disagreement are unexplained")
    for (kind, _), group in sorted(found.unexplained.items(), key=lambda item: item[0][1]):
        assert group.example
        print(f"{len(group.seeds)} x {kind.value}; {describe(group.example)}")
        if arguments.save:
            save(reduced(bench, group.example), arguments.save)
    return 1 if found.unexplained or found.unreported else 0


if __name__ == "__main__":
    sys.exit(main())

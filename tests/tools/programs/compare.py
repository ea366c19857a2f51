#!/usr/bin/env python3
"""Compares what `dimexpr check` claims about PyTorch and Paddle programs with recorded runs.

Each NAME.truth.json in a folder holds:

    file      the program, beside it
    bindings  the input sizes of the runs that worked
    rejected  those of the runs that failed, each as `bind`, and the `node` that failed if one is known
    values    by tensor: its `dtype`, its `shapes` at each binding, and whether they are `data_dependent`

The exit status is 1 after a wrong tensor, a false alarm, a crash, or a rejected size that is not excluded.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import compress
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from oracle.formulas import FreshSymbolError, evaluate, is_broken, symbol_name

Json = dict[str, Any]
Binding = dict[str, int]

SUFFIX = ".truth.json"
TIMEOUT_SECONDS = 60
FAILURES = ("wrong", "false alarm", "not excluded", "crash")
MISSES = (*FAILURES, "unknown", "warning", "unchecked")
DETAILS_SHOWN = 3


class CrashError(Exception):
    """The command gave no report."""


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    details: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    operators: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def miss(self, kind: str, detail: str) -> None:
        self.counts[kind] += 1
        self.details[kind].append(detail)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        for code, operators in other.operators.items():
            self.operators[code].update(operators)

    def summary(self) -> str:
        n = self.counts
        parts = [f"{n['exact']}/{n['tensors']} exact", f"{n['excluded']}/{n['rejected']} bad sizes excluded"]
        return ", ".join(parts + [f"{n[kind]} {kind}" for kind in MISSES if n[kind]])


def run_check(binary: str, program: Path) -> Json:
    command = [binary, "check", "--json", str(program)]
    try:
        done = subprocess.run(
            command, check=False, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CrashError(f"no answer in {TIMEOUT_SECONDS} s") from None
    try:
        report: Json = json.loads(done.stdout)
        if done.returncode == int(bool(report["errors"])):
            return report
    except (ValueError, KeyError):
        pass
    raise CrashError(f"exit status {done.returncode}: {done.stderr.strip()[:400]}")


def with_runtime_sizes(report: Json, truth: Json, run: int) -> Binding:
    """A run's binding, and each fresh symbol at the size of the first axis that it stands for alone."""
    binding = dict(truth["bindings"][run])
    fresh = {size["name"] for size in report["runtime_sizes"]}
    for name, real in truth["values"].items():
        claimed = report["values"].get(name, {}).get("shape") or []
        for formula, size in zip(claimed, real["shapes"][run], strict=False):
            if (symbol := symbol_name(formula)) in fresh:
                binding.setdefault(symbol, size)
    return binding


def shape_at(claim: Json, binding: Binding) -> list[Any] | None:
    """The claimed shape. One whose rank follows a condition is that of the case that applies."""
    if not (cases := claim.get("cases")):
        return claim.get("shape")
    try:
        case = cases["then" if evaluate(cases["if"], binding) else "else"]
    except FreshSymbolError:
        return None
    return shape_at(case, binding)


def judge_size(formula: str | int, size: int, inputs: Binding, known: Binding, from_data: bool) -> str:
    try:
        return "exact" if evaluate(formula, inputs) == size else "wrong"
    except FreshSymbolError:
        pass
    try:
        if evaluate(formula, known) != size:
            return "wrong"
    except FreshSymbolError:
        pass
    return "exact" if from_data else "unknown"


def judge_run(claim: Json, real: Json, run: int, inputs: Binding, known: Binding) -> set[str]:
    shape, sizes = shape_at(claim, inputs), real["shapes"][run]
    if shape is None:
        return {"unknown"}
    if len(shape) != len(sizes):
        return {"wrong"}
    pairs = zip(shape, sizes, strict=True)
    return {judge_size(formula, size, inputs, known, real["data_dependent"]) for formula, size in pairs}


def judge_tensor(claim: Json, real: Json, bindings: list[Binding], known: list[Binding]) -> tuple[str, int]:
    """The verdict, and a run that shows it."""
    if claim.get("dtype") not in (None, real["dtype"]):
        return "wrong", 0
    runs = [judge_run(claim, real, run, bindings[run], known[run]) for run in range(len(bindings))]
    for verdict in ("wrong", "unknown"):
        for run, verdicts in enumerate(runs):
            if verdict in verdicts:
                return verdict, run
    return "exact" if claim.get("dtype") else "unknown", 0


def compare_tensors(report: Json, truth: Json, known: list[Binding], tally: Tally) -> None:
    for name, real in truth["values"].items():
        claim = report["values"].get(name, {})
        verdict, run = judge_tensor(claim, real, truth["bindings"], known)
        if verdict == "exact":
            tally.counts["exact"] += 1
            continue
        said = f"{claim.get('dtype')}{claim.get('shape') or []}" if claim else "missing"
        seen = f"{real['dtype']}{real['shapes'][run]} at {truth['bindings'][run]}"
        tally.miss(verdict, f"{name} is {said}, but really {seen}")


def is_out_of_bounds(size: Json, binding: Binding) -> bool:
    sides = [(">=", size["min"]), ("<=", size["max"])]
    bounds = [f"{size['name']!r} {sign} ({bound})" for sign, bound in sides if bound is not None]
    return any(is_broken(bound, binding) for bound in bounds)


def compare_bounds(report: Json, known: list[Binding], tally: Tally) -> None:
    for size in report["runtime_sizes"]:
        if broken := next((binding for binding in known if is_out_of_bounds(size, binding)), None):
            tally.miss("wrong", f"{size['name']} is not within [{size['min']}, {size['max']}] at {broken}")


def place(finding: Json) -> str:
    return f"{finding.get('node') or finding.get('output')} ({finding.get('op')})"


def find_false_alarms(report: Json, known: list[Binding], tally: Tally) -> None:
    for error in report["errors"]:
        tally.miss("false alarm", f"{error['code']} at {place(error)}: {error['message']}")
    for requirement in report["requirements"] + report["data_requirements"]:
        condition = requirement["expr"]
        if condition and (broken := [binding for binding in known if is_broken(condition, binding)]):
            tally.miss("false alarm", f"{place(requirement)} requires {condition}, but {broken[0]} runs")


def compare_rejections(report: Json, truth: Json, tally: Tally) -> None:
    for run in truth["rejected"]:
        if any(is_broken(requirement["expr"], run["bind"]) for requirement in report["requirements"]):
            tally.counts["excluded"] += 1
        else:
            cause = f"{run.get('node') or 'an unknown node'} {run.get('error', '')}".strip()
            tally.miss("not excluded", f"{run['bind']} fails at {cause}")


def count_remarks(report: Json, tally: Tally) -> None:
    for warning in report["warnings"]:
        tally.miss("warning", f"{warning['code']} at {place(warning)}: {warning['message']}")
        tally.operators[warning["code"]][warning["op"] or "no node"] += 1
    for node in report["unchecked"]:
        tally.miss("unchecked", f"{place(node)}: {node['reason']}")
        tally.operators["unchecked"][node["op"] or "no node"] += 1


def read_truth(path: Path, min_size: int) -> Json:
    """The recorded runs, without those that have a smaller size."""
    truth: Json = json.loads(path.read_text())
    kept = [min(binding.values(), default=min_size) >= min_size for binding in truth["bindings"]]
    truth["bindings"] = list(compress(truth["bindings"], kept))
    for value in truth["values"].values():
        value["shapes"] = list(compress(value["shapes"], kept))
    rejected = truth.get("rejected", [])
    truth["rejected"] = [run for run in rejected if min(run["bind"].values(), default=min_size) >= min_size]
    return truth


def compare(binary: str, path: Path, min_size: int) -> Tally:
    truth = read_truth(path, min_size)
    tally = Tally(Counter(programs=1, tensors=len(truth["values"]), rejected=len(truth["rejected"])))
    try:
        report = run_check(binary, path.with_name(truth["file"]))
    except CrashError as error:
        tally.miss("crash", str(error))
        return tally
    known = [with_runtime_sizes(report, truth, run) for run in range(len(truth["bindings"]))]
    find_false_alarms(report, known, tally)
    compare_tensors(report, truth, known, tally)
    compare_bounds(report, known, tally)
    compare_rejections(report, truth, tally)
    count_remarks(report, tally)
    tally.counts["clean"] = int(not tally.details)
    return tally


def print_details(tally: Tally, limit: int | None) -> None:
    for kind in MISSES:
        for detail in tally.details.get(kind, [])[:limit]:
            print(f"    {kind}: {detail}")


def print_total(total: Tally) -> None:
    for code, operators in sorted(total.operators.items()):
        print(f"{code}: " + ", ".join(f"{name} ({count})" for name, count in sorted(operators.items())))
    print(f"{total.counts['clean']}/{total.counts['programs']} programs clean: {total.summary()}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", help="the dimexpr command")
    parser.add_argument("folders", nargs="+", type=Path, metavar="folder")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the names of the programs to compare")
    parser.add_argument("--min-size", type=int, default=0, metavar="N", help="skip runs with a smaller size")
    parser.add_argument("-q", "--quiet", action="store_true", help="leave out the clean programs")
    parser.add_argument(
        "-v",
        "--verbose",
        action="count",
        default=0,
        help=f"list a program's first {DETAILS_SHOWN} misses of each kind; twice, all of them",
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    total = Tally()
    for path in (path for folder in arguments.folders for path in sorted(folder.glob(f"*{SUFFIX}"))):
        name = path.name.removesuffix(SUFFIX)
        if not fnmatch(name, arguments.only):
            continue
        tally = compare(arguments.binary, path, arguments.min_size)
        total.add(tally)
        if tally.details or not arguments.quiet:
            print(f"{name}: {tally.summary()}", flush=True)
        if arguments.verbose:
            print_details(tally, DETAILS_SHOWN if arguments.verbose == 1 else None)
    if not total.counts["programs"]:
        sys.exit(f"no *{SUFFIX} matches")
    print_total(total)
    return int(any(total.counts[kind] for kind in FAILURES))


if __name__ == "__main__":
    sys.exit(main())

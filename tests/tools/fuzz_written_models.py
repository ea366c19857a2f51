#!/usr/bin/env python3
"""Have dimexpr write seeded random graphs, and compare them with their originals in onnxruntime.

A saved model must compute what its original does, with onnxruntime's optimiser on, or refuse the input. An
optimised one must do so wherever the original meets its requirements, and must fail wherever that fails. An
unfrozen one must give each sample what the original did.
The exit status is 1 if one does not.
"""

import argparse
import os
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import onnx
from oracle import unfreezing
from oracle.generate import random_case
from oracle.jobs import random_job, without_lenient_runs
from oracle.optimizing import judge_optimizing, random_trial, reduced, within_promise
from oracle.trial import Bench
from oracle.written import Finding, Job, judge_saving


@dataclass
class Result:
    job: Job
    findings: list[tuple[Finding, str]]
    note: str = ""

    @property
    def faults(self) -> dict[Finding, str]:
        return {finding: detail for finding, detail in self.findings if finding.is_fault}


def try_saving(bench: Bench, seed: int, only: str) -> Result:
    case = random_case(seed, bench.runtime, only)
    job = random_job(case, bench.runtime)
    result = Result(job, list(judge_saving(bench.runtime, bench.dimexpr, job)))
    if result.faults:
        job = without_lenient_runs(bench, case, job)
        result.findings = list(judge_saving(bench.runtime, bench.dimexpr, job))
    return result


def try_optimizing(bench: Bench, seed: int, only: str) -> Result:
    trial = random_trial(seed, bench.runtime, only)
    result = Result(trial.job, list(judge_optimizing(bench, trial)))
    if result.faults:
        trial = within_promise(bench, trial)
        result.findings = list(judge_optimizing(bench, trial))
    if result.faults:
        trial = reduced(bench, trial, next(iter(result.faults)))
        result.job, result.note = trial.job, f"at {trial.case.bindings[:1]}"
    return result


def try_unfreezing(bench: Bench, seed: int, only: str) -> Result:
    job, batching = unfreezing.random_job(seed, bench.runtime, only)
    return Result(job, list(unfreezing.judge_unfreezing(bench.runtime, bench.dimexpr, job, batching)))


def is_noteworthy(finding: Finding) -> bool:
    return finding.is_fault or finding is Finding.UNPROVED


def kind_of_refusal(message: str) -> str:
    """The message without its names, numbers and formulas."""
    if re.search(r"^failed: \d+ nodes?, ", message, re.MULTILINE):
        return "the model has a shape error"
    if found := re.match(r"failed: the batch cannot be made dynamic.*?: (.*)", message):
        return re.sub(r"`.*?`|\w+\[.*\]|\b\d+\b|^\S+(?= is not known)", "_", found[1])[:70]
    reason = re.sub(r"^\w+: (\S*\.onnx: )?", "", message)
    return re.split(r"(?<=require) |(?<=requires) | [`']", reason)[0]


def show(seed: int, result: Result, folder: Path | None) -> None:
    details = {finding: detail for finding, detail in result.findings if is_noteworthy(finding)}
    for finding, detail in details.items():
        where = " ".join([f"seed {seed}", *result.job.options, result.note]).strip()
        print(f"{where}: {finding.value}: {detail[-300:].strip()}", flush=True)
    if details and folder:
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(result.job.source, folder / f"{seed}.onnx")


COMMANDS = {"check": try_saving, "optimize": try_optimizing, "unfreeze": try_unfreezing}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS, help="the one that writes")
    parser.add_argument("graphs", type=int, help="how many")
    parser.add_argument("--seed", type=int, default=0, help="that of the first graph")
    parser.add_argument("--only", default="", metavar="PATTERN", help="favour the operators that match")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for the original of each faulty model")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    arguments = parser.parse_args()

    bench, counts, refusals = Bench(arguments.dimexpr), Counter[Finding](), Counter[str]()
    for seed in range(arguments.seed, arguments.seed + arguments.graphs):
        result = COMMANDS[arguments.command](bench, seed, arguments.only)
        for finding, detail in result.findings:
            counts[finding] += 1
            if finding in (Finding.NOT_WRITTEN, Finding.UNPROVED) and detail:
                refusals[kind_of_refusal(detail)] += 1
        show(seed, result, arguments.save)
    print("| Runs | Finding |\n|---|---|")
    for finding in Finding:
        print(f"| {counts[finding]} | {finding.value} |")
    if refusals:
        print("\n| Graphs | Why nothing was written |\n|---|---|")
    for reason, count in refusals.most_common(20):
        print(f"| {count} | {reason} |")
    return 1 if any(finding.is_fault for finding in counts) else 0


if __name__ == "__main__":
    sys.exit(main())

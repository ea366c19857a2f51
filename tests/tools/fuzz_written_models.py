#!/usr/bin/env python3
"""Have dimexpr write seeded random graphs, and compare them with their originals in onnxruntime.

A written model must compute what its original does, with onnxruntime's optimiser on, or refuse the input.
The exit status is 1 if one does not.
"""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

import onnx
from oracle.generate import random_case
from oracle.jobs import random_job, without_lenient_runs
from oracle.trial import Bench
from oracle.written import Finding, judge_saving

JUDGES = {"check": judge_saving}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=JUDGES, help="the one that writes")
    parser.add_argument("graphs", type=int, help="how many")
    parser.add_argument("--seed", type=int, default=0, help="that of the first graph")
    parser.add_argument("--only", default="", metavar="PATTERN", help="favour the operators that match")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for the original of each faulty model")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    arguments = parser.parse_args()

    bench, judge, counts = Bench(arguments.dimexpr), JUDGES[arguments.command], Counter[Finding]()
    for seed in range(arguments.seed, arguments.seed + arguments.graphs):
        case = random_case(seed, bench.runtime, arguments.only)
        job = random_job(case, bench.runtime)
        findings = list(judge(bench.runtime, bench.dimexpr, job))
        if any(finding.is_fault for finding, _ in findings):
            findings = list(judge(bench.runtime, bench.dimexpr, without_lenient_runs(bench, case, job)))
        counts.update(finding for finding, _ in findings)
        faults = {finding: detail for finding, detail in findings if finding.is_fault}
        for finding, detail in faults.items():
            print(
                " ".join([f"seed {seed}", *job.options]),
                f"{finding.value}: {detail[-300:].strip()}",
                sep=": ",
                flush=True,
            )
        if faults and arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            onnx.save(job.source, arguments.save / f"{seed}.onnx")
    print("| Runs | Finding |\n|---|---|")
    for finding in Finding:
        print(f"| {counts[finding]} | {finding.value} |")
    return 1 if any(finding.is_fault for finding in counts) else 0


if __name__ == "__main__":
    sys.exit(main())

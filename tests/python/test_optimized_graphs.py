"""Seeded random graphs, optimised and compared with their originals in onnxruntime."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from oracle import optimizing
from oracle.feeds import Inputs
from oracle.generate import Case
from oracle.trial import Bench
from oracle.written import Finding, Job

TOOL = Path(__file__).parents[1] / "tools" / "fuzz_written_models.py"
GRAPHS = 150
SOURCE = """g (float[n] x, float[m] w) => (float[?] y, int64[1] size) {
    dead = Add(x, w)
    y = Neg(x)
    size = Shape(x)
}"""


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')


def test_random_graphs():
    command = [sys.executable, TOOL, "optimize", str(GRAPHS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    runs = {row[2].strip(): row[1] for line in done.stdout.splitlines() if len(row := line.split("|")) == 4}
    assert min(int(runs[finding.value]) for finding in (Finding.SAME, Finding.BOTH_FAIL)) > 3 * GRAPHS
    assert int(runs[Finding.UNPROVED.value]) <= GRAPHS / 50


@pytest.mark.parametrize(
    ("old", "new", "options", "faults"),
    [
        ("", "", [], set()),
        ("Neg", "Abs", [], {Finding.DIFFERS}),
        ("Add(x, w)", "Add(x, x)", [], {Finding.RUNS}),
        ("Neg(x)", "Det(x)", [], {Finding.FAILS}),
        ("g (", "renamed (", [], {Finding.MALFORMED}),
        ("", "", ["--bind", "n=2,m=2"], {Finding.NOT_FROZEN}),
    ],
)
def test_a_planted_fault_is_found(old, new, options, faults, monkeypatch):
    source, bindings = parse(SOURCE), [{"n": 2, "m": 2}, {"n": 2, "m": 3}]
    monkeypatch.setattr(optimizing, "attempt", lambda *_: parse(SOURCE.replace(old, new)))
    job = Job(source, source, [Inputs(source, 0).feeds(binding) for binding in bindings], options)
    trial = optimizing.Trial(Case(0, source, bindings), job, is_fully_bound=bool(options))
    findings = optimizing.judge_optimizing(Bench(os.environ["DIMEXPR"]), trial)
    assert {finding for finding, _ in findings if finding.is_fault} == faults

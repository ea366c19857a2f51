"""Sizes that are known only at run time, under --bind and --assume."""

import subprocess

import pytest
from oracle.generate import random_case
from oracle.trial import Bench
from oracle.verdicts import Kind, TensorChecker, judge_results
from test_runs_or_not import DIMEXPR, formulas, report_of, run, save

import dimexpr

GRAPHS = 150
TWO_FILTERS = """g (float[n] x, float[m] z, int64 shift) => (a, y) <int64[1] k = {10}> {
    [first] a = NonZero (x)
    [second] b = NonZero (z)
    [best] y, where = TopK (b, k)
}"""
FILTER_IN_LOOP = """g (float[n] x, int64 t) => (y) <bool yes = {1}, int64[1] k = {2}> {
    y = Loop (t, yes) <body = b (int64 i, bool go) => (more, best) {
        more = Identity (go)
        found = NonZero (x)
        [top] best, where = TopK (found, k)
    }>
}"""
COUNT_THROUGH_FLOAT = """g (float[n] x) => (y) <int64 zero = {0}, int64 one = {1}> {
    found = NonZero (x)
    count = Size (found)
    rounded = Cast <to = 1> (count)
    limit = Cast <to = 7> (rounded)
    steps = Range (zero, limit, one)
    y = Add (steps, found)
}"""


def test_binding_an_input_keeps_the_names_of_run_time_sizes(tmp_path):
    report = report_of(tmp_path, TWO_FILTERS, "--bind", "n=0")
    assert [report["values"][name]["shape"] for name in "ab"] == [[1, 0], [1, "u1"]]
    assert formulas(report["data_requirements"]) == ["u1 >= 10"]
    assert [(size["name"], size["node"]) for size in report["runtime_sizes"]] == [("u1", "second")]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--assume", "m >= 10"], 1),
        (["--assume", "m >= 10 and u1 >= 5"], 1),
        (["--assume", "m >= 10 and u0 >= 10"], 1),
        (["--assume", "m >= 10 and u1 >= 10"], 0),
        (["--assume", "u1 >= 10 and shift < 0", "--bind", "m=30,shift=-1"], 0),
        (["--assume", "u1 > m"], 2),
        (["--assume", "u5 >= 10"], 2),
        (["--assume", "u1 >= 20", "--bind", "u1=12"], 2),
    ],
    ids=str,
)
def test_an_assumption_settles_what_the_data_must_satisfy(tmp_path, options, status):
    assert run(save(tmp_path, TWO_FILTERS), "--strict", *options).returncode == status


def test_python_takes_such_an_assumption(tmp_path):
    report = dimexpr.check(save(tmp_path, TWO_FILTERS), assume=["u1 >= 10", "shift < 0"])
    assert [str(entry.condition) for entry in report.settled] == ["u1 >= 10"]
    assert not report.data_requirements


def test_optimize_refuses_it(tmp_path):
    target = tmp_path / "small.onnx"
    command = [DIMEXPR, "optimize", save(tmp_path, TWO_FILTERS), "--assume", "u1 >= 10", "-o", target]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "on its inputs only" in done.stderr, target.exists()) == (2, True, False)


def test_a_size_of_each_iteration_is_assumed_and_not_bound(tmp_path):
    (size,) = report_of(tmp_path, FILTER_IN_LOOP)["runtime_sizes"]
    bound = run(save(tmp_path, FILTER_IN_LOOP), "--bind", f"{size['name']}=3")
    assert (bound.returncode, "between the iterations" in bound.stderr) == (2, True)
    assert report_of(tmp_path, FILTER_IN_LOOP)["data_requirements"]
    assert not report_of(tmp_path, FILTER_IN_LOOP, "--assume", f"{size['name']} >= 2")["data_requirements"]


def test_what_is_trusted_is_not_also_asked_of_the_data(tmp_path):
    report = report_of(tmp_path, COUNT_THROUGH_FLOAT)
    assert (report["data_requirements"], formulas(report["trusted"])) == ([], ["u0 <= 16777216"])


def test_trusting_a_loop_to_start_hides_no_requirement(tmp_path):
    text = """g (float[n] x, float level) => (y, all) <int64 two = {2}, float[2] pair = {1, 2}> {
        start = Cast <to = 9> (level)
        last, all = Loop (two, start, x) <body = b (int64 i, bool go, float[] now) => (more, next, item) {
            more = Identity (go) next = Identity (pair) item = Identity (i) }>
        [dot] y = MatMul (last, pair)
    }"""
    assert [entry["node"] for entry in report_of(tmp_path, text)["data_requirements"]] == ["dot"]


@pytest.mark.parametrize(
    ("condition", "advice"), [("f", "`f == 1`"), ("f == true", "1 for true"), ("f == False", "0 for False")]
)
def test_a_boolean_that_is_misspelt_gets_advice(tmp_path, condition, advice):
    done = run(save(tmp_path, "g (bool f) => (y) { y = Not (f) }"), "--assume", condition)
    assert (done.returncode, advice in done.stderr) == (2, True)


def sizes_in(run):
    """What each name in the general report stood for."""
    checker = TensorChecker(run.symbols)
    for name, claim in run.report.claims.items():
        if name in run.values:
            list(checker.faults(claim, run.values[name]))
    names = (size["name"] for size in run.report.entries("runtime_sizes"))
    return {name: checker.symbols[name] for name in names if name in checker.symbols}


def faults_when_bound(bench, run):
    """Binds the inputs, and then the first run-time size too, to the values of a run."""
    learnt = sizes_in(run)
    inputs = {name: size for name, size in run.binding.items() if name.isidentifier()}
    results = {name: value for name, value in run.values.items() if name in run.report.claims}
    for sizes in (inputs, inputs | dict(list(learnt.items())[:1])):
        options = [f"--bind={name}={int(size)}" for name, size in sizes.items()]
        report = bench.check(run.case.model, *options)
        yield from (error["message"] for error in report.entries("errors"))
        if not report.entries("errors"):
            yield from judge_results(report, run.symbols | learnt, results).wrong.values()


def test_random_graphs_keep_their_names_when_bound():
    bench, compared = Bench(DIMEXPR), 0
    for seed in range(GRAPHS):
        runs = bench.runs(random_case(seed, bench.runtime, "NonZero|Compress|Unique|NonMaxSuppression"))
        sample = next((run for run in runs if run.verdict.kind is Kind.RAN and sizes_in(run)), None)
        if sample:
            compared += 1
            assert list(faults_when_bound(bench, sample)) == [], seed
    assert compared > GRAPHS / 3

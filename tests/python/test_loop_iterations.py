"""Loops whose sizes have no closed form: what they stack, their first iteration, and no iteration at all."""

import re

import pytest
from test_runs_or_not import DIMEXPR, Comparison, formulas, grid, report_of, run, save

CONSTANTS = """<bool yes = {1}, int64 zero = {0}, int64 three = {3}, int64[1] one = {1}, int64[1] end = {9999},
    float level = {0}, float[4] four = {1, 2, 3, 4}>"""
DOUBLE = "next = Concat <axis = 0> (now, now)"
SHRINK = "next = Slice (now, one, end)"
GO_ON = "more = Identity (go)"


def loop(nodes, trips="t", start="yes", stacks=False):
    outputs, results = ("y, all", "next, item") if stacks else ("y", "next")
    return f"""g (float[n] x, int64 t, bool flag) => ({outputs}) {CONSTANTS} {{
        [loop] {outputs} = Loop ({trips}, {start}, x)
            <body = b (int64 i, bool go, float[] now) => (more, {results}) {{ {nodes} }}>
    }}"""


@pytest.mark.parametrize(
    "nodes",
    [
        f"{SHRINK} item = Identity (now)",
        "k = Cast <to = 1> (i) next = Sub (now, k) item = NonZero (next)",
        "next = Identity (now) part = Unsqueeze (i, zero) head = Slice (four, one, part) item = Squeeze (head)",
    ],
    ids=["size", "data", "rank"],
)
def test_stacking_what_may_change_shape_is_unchecked(tmp_path, nodes):
    text = loop(f"{GO_ON} {nodes}", stacks=True)
    assumed = ["--assume", "t >= 2 and n >= 30"]
    assert [entry["node"] for entry in report_of(tmp_path, text, *assumed)["unchecked"]] == ["loop"]
    assert run(save(tmp_path, text), "--strict", *assumed).returncode == 1
    assert report_of(tmp_path, text, "--assume", "t <= 1")["unchecked"] == []


def test_stacking_what_keeps_its_shape_is_not(tmp_path):
    text = loop(f"{GO_ON} {DOUBLE} item = ReduceSum (now)", stacks=True)
    assert run(save(tmp_path, text), "--strict", "--assume", "t >= 2").returncode == 0


def test_the_first_iteration_excludes_the_sizes_that_it_cannot_take(tmp_path):
    text = loop(f"{GO_ON} [pick] k = Gather (now, three) {DOUBLE}", start="flag")
    comparison = Comparison(DIMEXPR, save(tmp_path, text), "--runtime", "onnxruntime")
    tally = comparison.sweep(grid({"n": range(6), "t": range(-1, 3), "flag": range(2)}))
    assert tally.faults() == []
    assert tally.ran > 0
    assert tally.refused > 0
    assert not tally.not_excluded
    assert [entry["node"] for entry in comparison.report.json["requirements"]] == ["pick"]


def test_so_it_does_where_the_data_ends_the_loop(tmp_path):
    ends = "sum = ReduceSum <keepdims = 0> (now) more = Greater (sum, level)"
    text = loop(f"{ends} [add] k = Add (now, four) {DOUBLE}", trips="three")
    assert formulas(report_of(tmp_path, text)["requirements"]) == ["n == 4 or n == 1"]


def test_a_first_iteration_that_cannot_run_forbids_the_loop(tmp_path):
    text = loop(f"{GO_ON} [pick] k = Gather (now, three) {DOUBLE}").replace("float[n] x", "float[2] x")
    assert formulas(report_of(tmp_path, text)["requirements"]) == ["t <= 0"]


@pytest.mark.parametrize("option", [["--bind", "n=2,flag=0"], ["--assume", "n == 2 and flag == 0"]], ids=str)
def test_a_loop_that_does_not_start_gives_back_its_input(tmp_path, option):
    report = report_of(tmp_path, loop(f"{GO_ON} {DOUBLE}", trips="three", start="flag"), *option)
    assert report["values"]["y"]["shape"] == [2]


BRANCH_ON_ITERATION = """now3 = Equal (i, three)
    next = If (now3) <then_branch = p () => (a) { a = Add (now, four) }, else_branch = q () => (b) { b = Neg (now) }>"""


@pytest.mark.parametrize(
    ("nodes", "options"),
    [(BRANCH_ON_ITERATION, []), (f"k = Gather (now, zero) {SHRINK}", ["--bind", "n=20,t=30"])],
    ids=["caveat", "error"],
)
def test_the_text_defines_the_iterations_that_it_shows(tmp_path, nodes, options):
    text = run(save(tmp_path, loop(f"{GO_ON} {nodes}")), *options).stdout
    defined = re.findall(r"^  (i\d+) +of node loop \(Loop\)$", text, re.MULTILINE)
    assert defined
    assert set(re.findall(r"\bi\d+\b", text)) == set(defined)
    assert ("in the last iteration" in text) == bool(options)

"""Input values, rank cases, data and loops: the requirements hold exactly where onnxruntime runs."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from compare_with_onnxruntime import Comparison

DIMEXPR = os.environ["DIMEXPR"]

FLAG = """g (float[past, 2] cache, float[seq, 2] new, bool flag) => (y) <float[3, 2] three = {1, 2, 3, 4, 5, 6}> {
    y = If (flag) <then_branch = t () => (a) { a = Concat <axis = 0> (cache, new) },
                   else_branch = e () => (b) { [fixed] b = Concat <axis = 1> (three, new) }>
}"""
WINDOW = """g (float[n] x, int64[2] span) => (y) <int64[1] zero = {0}, int64[1] one = {1}, float[2] two = {1, 2}> {
    from = Gather (span, zero)
    to = Gather (span, one)
    part = Slice (x, from, to)
    y = MatMul (part, two)
}"""
RESHAPE = "g (float[n, 2] x, int64[2] to) => (y) { y = Reshape (x, to) }"
SQUEEZE = "g (float[a, 3, b] x) => (y) { s = Squeeze (x) y = Relu (s) }"
SQUEEZE_THEN_AXIS = """g (float[a, 3, b] x) => (y) {
    s = Squeeze (x)
    dims = Shape (s)
    same = Expand (s, dims)
    y = Softmax <axis = 1> (same)
}"""
IF_SQUEEZE = """g (float[b, t] x) => (y) <int64[1] one = {1}> {
    t = Shape <start = 1> (x)
    single = Equal (t, one)
    s = If (single) <then_branch = t () => (p) { p = Squeeze (x, one) }, else_branch = e () => (q) { q = Identity (x) }>
    u = Unsqueeze (s, one)
    y = Transpose <perm = [1, 0]> (u)
}"""
HALVE = """g (float[1, 1, h] x) => (y) <int64 trips = {3}, bool yes = {1}, float[1, 1, 2] w = {1, 1}> {
    y = Loop (trips, yes, x) <body = b (int64 i, bool go, now) => (more, next) {
        more = Identity (go)
        [shrink] next = Conv <strides = [2]> (now, w)
    }>
}"""
DOUBLE_UNTIL = """g (float[2, n] x) => (y) <bool yes = {1}, int64[1] ten = {10}> {
    y = Loop ("", yes, x) <body = b (int64 i, bool go, now) => (more, next) {
        next = Concat <axis = 0> (now, now)
        rows = Shape <end = 1> (next)
        more = Less (rows, ten)
    }>
}"""


def chunks(start, collect, finish):
    return f"""g (float[t, 2] x) => (y) <int64[1] four = {{4}}, int64[1] three = {{3}}, int64[1] zero = {{0}}, bool yes = {{1}}> {{
        t = Shape <end = 1> (x)
        padded = Add (t, three)
        trips = Div (padded, four)
        empty = {start}
        all = Loop (trips, yes, empty) <body = b (int64 i, bool go, before) => (more, after) {{
            more = Identity (go)
            from = Mul (i, four)
            to = Add (from, four)
            piece = Slice (x, from, to)
            after = {collect}
        }}>
        y = {finish}
    }}"""


LIST_OF_CHUNKS = chunks(
    "SequenceEmpty ()", "SequenceInsert (before, piece)", "ConcatFromSequence <axis = 0> (all)"
)
TENSOR_OF_CHUNKS = chunks("Slice (x, zero, zero)", "Concat <axis = 0> (before, piece)", "Relu (all)")
SCAN = """g (float[t, 2] x) => (y) {
    y = Scan (x) <num_scan_inputs = 1, body = b (float[2] row) => (float[2] out) { out = Relu (row) }>
}"""
TOP_OF_FOUND = """g (float[n] x) => (y) <int64[1] k = {10}> {
    [find] found = NonZero (x)
    [best] y, where = TopK (found, k)
}"""
DATA_DECIDES = """g (float[n] x, float level) => (y, z) <float[3] three = {1, 2, 3}, float[5] five = {1, 2, 3, 4, 5}> {
    loud = Cast <to = 9> (level)
    y, z = If (loud) <then_branch = t () => (a, b) { a = Add (x, three) b = Relu (a) },
                      else_branch = e () => (c, d) { c = Add (x, five) d = Relu (c) }>
}"""
DEFAULT = "g (float[n] x, int64[1] times) => (y) <int64[1] times = {3}> { y = Tile (x, times) }"


def save(folder, text, name="model.onnx"):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18, "my": 1]> {text}')
    (folder / name).parent.mkdir(exist_ok=True)
    onnx.save(model, folder / name)
    return folder / name


def run(*words):
    return subprocess.run([DIMEXPR, "check", *words], capture_output=True, text=True, check=False)


def report_of(folder, text, *options):
    return json.loads(run("--json", save(folder, text), *options).stdout)


def formulas(entries):
    return [entry["expr"] for entry in entries]


def grid(ranges):
    return [dict(zip(ranges, point, strict=True)) for point in itertools.product(*ranges.values())]


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        (FLAG, {"past": range(3), "seq": range(1, 5), "flag": range(2)}),
        (WINDOW, {"n": range(4), "span[0]": range(-4, 4), "span[1]": range(-4, 5)}),
        (RESHAPE, {"n": range(4), "to[0]": range(-2, 7), "to[1]": range(-2, 4)}),
        (SQUEEZE, {"a": range(3), "b": range(3)}),
        (SQUEEZE_THEN_AXIS, {"a": range(3), "b": range(3)}),
        (IF_SQUEEZE, {"b": range(3), "t": range(4)}),
        (HALVE, {"h": range(1, 20)}),
        (DOUBLE_UNTIL, {"n": range(3)}),
        (LIST_OF_CHUNKS, {"t": range(14)}),
        (TENSOR_OF_CHUNKS, {"t": range(14)}),
        (SCAN, {"t": range(3)}),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_shapes_and_requirements_are_exact(tmp_path, text, ranges):
    comparison = Comparison(DIMEXPR, save(tmp_path, text), "--runtime", "onnxruntime")
    tally = comparison.sweep(grid(ranges))
    assert tally.faults() == []
    assert tally.ran > 0
    assert "y" in tally.compared - tally.unknown
    assert comparison.report.json["unchecked"] == []


def test_an_input_value_reads_as_its_name_and_can_be_bound_or_assumed(tmp_path):
    general = report_of(tmp_path, FLAG)
    assert general["values"]["y"]["shape"] == ["past + seq if flag == 1 else 3", "2 if flag == 1 else 4"]
    assert formulas(general["requirements"]) == ["flag == 1 or seq == 3"]
    assert report_of(tmp_path, FLAG, "--bind", "flag=true")["values"]["y"]["shape"] == ["past + seq", 2]
    assert formulas(report_of(tmp_path, FLAG, "--assume", "flag == 0")["requirements"]) == ["seq == 3"]
    assert report_of(tmp_path, FLAG, "--bind", "flag=0,seq=2")["errors"][0]["node"] == "fixed"
    assert run(save(tmp_path, FLAG), "--bind", "flag=2").returncode == 2
    assert report_of(tmp_path, RESHAPE, "--bind", "to[0]=-1,to[1]=1")["values"]["y"]["shape"] == ["2*n", 1]


def test_a_value_and_a_size_of_one_name_stay_apart(tmp_path):
    text = "g (int64[1] n, float[n] x) => (y) { y = Tile (x, n) }"
    assert report_of(tmp_path, text)["values"]["y"]["shape"] == ["n*'n[0]'"]


def test_a_default_holds_unless_an_option_names_the_input(tmp_path):
    plain = report_of(tmp_path, DEFAULT)
    assert plain["values"]["y"]["shape"] == ["3*n"]
    assert [entry["reason"] for entry in plain["trusted"]] == ["the input `times` keeps its default"]
    assert report_of(tmp_path, DEFAULT, "--bind", "times=5")["values"]["y"]["shape"] == ["5*n"]
    for option in [("--assume", "times >= 1"), ("--input", "times=[1]")]:
        named = report_of(tmp_path, DEFAULT, *option)
        assert (named["values"]["y"]["shape"], named["trusted"]) == (["n*times"], [])


def test_several_ranks_are_cases(tmp_path):
    y = report_of(tmp_path, "g (float[n, 3] x) => (y) { y = Squeeze (x) }")["values"]["y"]
    assert y["shape"] is None
    assert [y["cases"]["if"], y["cases"]["then"]["shape"], y["cases"]["else"]["shape"]] == [
        "n == 1",
        [3],
        ["n", 3],
    ]


def test_a_list_of_chunks_has_the_whole_length(tmp_path):
    for text in (LIST_OF_CHUNKS, TENSOR_OF_CHUNKS):
        assert report_of(tmp_path, text)["values"]["y"]["shape"] == ["t", 2]


def test_a_fault_in_a_later_trip_is_an_error_at_its_node(tmp_path):
    error = report_of(tmp_path, HALVE, "--input", "x=[1,1,5]")["errors"][0]
    assert error["node"] == "shrink"
    assert "iteration 2" in error["help"]


def test_what_the_data_must_satisfy_is_listed_and_bounds_the_sizes(tmp_path):
    report = report_of(tmp_path, TOP_OF_FOUND)
    assert formulas(report["data_requirements"]) == ["u0 >= 10"]
    assert formulas(report["requirements"]) == ["n >= 10"]
    assert [size["node"] for size in report["runtime_sizes"]] == ["find"]


def test_a_run_time_size_can_be_bound(tmp_path):
    enough = report_of(tmp_path, TOP_OF_FOUND, "--bind", "u0=12")
    assert enough["values"]["found"]["shape"] == [1, 12]
    assert enough["requirements"] == enough["data_requirements"] == []
    assert report_of(tmp_path, TOP_OF_FOUND, "--bind", "u0=9")["errors"][0]["node"] == "best"
    too_many = run(save(tmp_path, TOP_OF_FOUND), "--bind", "n=20,u0=21")
    assert (too_many.returncode, "u0 cannot be 21" in too_many.stderr) == (2, True)
    assert "u0" in run(save(tmp_path, TOP_OF_FOUND), "--bind", "u7=1").stderr


def test_where_the_data_decides_one_branch_must_run(tmp_path):
    report = report_of(tmp_path, DATA_DECIDES)
    assert report["values"]["y"]["shape"] == report["values"]["z"]["shape"]
    assert len(report["data_requirements"]) == 2
    for n in range(7):
        assert run(save(tmp_path, DATA_DECIDES), "--bind", f"n={n}").returncode == (n not in (1, 3, 5))


def test_a_body_that_a_run_time_size_leads_to_keeps_its_requirements(tmp_path):
    text = """g (float[n] x, float[m] z) => (y) <float[3] three = {1, 2, 3}, int64 two = {2}> {
        found = NonZero (x)
        count = Size (found)
        many = Greater (count, two)
        y = If (many) <then_branch = t () => (a) { [dot] a = MatMul (z, three) },
                       else_branch = e () => (b) { b = ReduceSum <keepdims = 0> (z) }>
    }"""
    needs = report_of(tmp_path, text)["data_requirements"]
    assert [(entry["expr"], entry["node"]) for entry in needs] == [("m == 3 or u0 <= 2", "dot")]


def test_what_onnxruntime_also_requires_is_listed(tmp_path):
    report = report_of(tmp_path, SCAN)
    assert (report["requirements"], formulas(report["runtime_requirements"])) == ([], ["t >= 1"])


@pytest.mark.parametrize("flag", ["given", "never"])
def test_a_body_with_the_wrong_dtypes_does_not_load(tmp_path, flag):
    text = f"""g (float16[n] x, bool given) => (y) <bool never = {{0}}> {{
        [choose] y = If ({flag}) <then_branch = t () => (float16[n] a) {{ a = Identity (x) }},
                                  else_branch = e () => (float[n] b) {{ b = Identity (x) }}>
    }}"""
    assert [(e["code"], e["node"]) for e in report_of(tmp_path, text)["errors"]] == [
        ("dtype-mismatch", "choose")
    ]


def test_unchecked_nodes_are_listed_and_counted(tmp_path):
    text = "g (float[n] x) => (y) { [odd] a = my.Mystery (x) [after] y = Relu (a) }"
    assert [entry["node"] for entry in report_of(tmp_path, text)["unchecked"]] == ["odd", "after"]
    assert "2 nodes unchecked" in run(save(tmp_path, text)).stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (HALVE, [], 1),
        (HALVE, ["--assume", "h >= 8"], 0),
        (TOP_OF_FOUND, ["--bind", "n=20"], 1),
        (TOP_OF_FOUND, ["--bind", "n=20,u0=10"], 0),
        (DEFAULT, [], 0),
        (SQUEEZE, [], 0),
        ("g (float[] x) => (y) { y = Relu (x) }", [], 1),
        ("g (float[n] x) => (float[n] y) { y = my.Mystery (x) }", [], 1),
        ("g (float[2] x) => (float[3] y) { y = Relu (x) }", [], 1),
    ],
    ids=str,
)
def test_strict_passes_only_what_is_sure_to_run(tmp_path, text, options, status):
    assert run(save(tmp_path, text), *options).returncode == 0
    strict = run(save(tmp_path, text), "--strict", *options)
    assert strict.returncode == status
    assert strict.stdout.splitlines()[-1].startswith("failed the strict check: " if status else "ok: ")


def test_a_folder_gives_each_model_the_answer_that_it_gets_alone(tmp_path):
    paths = [save(tmp_path, TOP_OF_FOUND, "a.onnx"), save(tmp_path, TOP_OF_FOUND, "deeper/b.onnx")]
    save(tmp_path, HALVE, ".hidden/c.onnx")
    (tmp_path / "notes.txt").write_text("not a model")
    assert json.loads(run("--json", tmp_path).stdout) == {
        str(p): json.loads(run("--json", p).stdout) for p in paths
    }
    assert (run(tmp_path).returncode, run(tmp_path, "--strict").returncode) == (0, 1)

    (tmp_path / "0.onnx").write_text("not a model")
    done = run(tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (2, "2 ok, 0 failed, 1 not checked")
    assert json.loads(run("--json", tmp_path).stdout)[str(tmp_path / "0.onnx")] is None
    (tmp_path / "empty").mkdir()
    assert "holds no .onnx file" in run(tmp_path / "empty").stderr

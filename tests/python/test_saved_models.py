"""A model that `check -o` saves computes what its original did, with onnxruntime's optimiser on."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from oracle.graphs import all_nodes, bodies
from oracle.jobs import copy_of
from oracle.runtime import Runtime, Status
from oracle.written import Finding, Job, check_declarations, compare, judge_saving, write, wrong_declaration

DIMEXPR = os.environ["DIMEXPR"]
TOOLS = Path(__file__).parents[1] / "tools"


@pytest.fixture(scope="module")
def runtime():
    return Runtime(seconds=60)


def parse(text, opset=18):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>'
    return onnx.parser.parse_model(header + text)


def ramps(**shapes):
    """A list is the shape of floats that all differ. Anything else is the value itself."""
    return {
        name: np.arange(np.prod(given), dtype=np.float32).reshape(given)
        if isinstance(given, list)
        else np.array(given)
        for name, given in shapes.items()
    }


def graphs(model):
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    return [model.graph, *(body for node in all_nodes(nodes) for body in bodies(node))]


def declarations(model):
    inner = (info for function in model.functions for info in function.value_info)
    return [*inner, *(info for g in graphs(model) for info in (*g.input, *g.output, *g.value_info))]


def without_sizes(model):
    copy = copy_of(model)
    for owner in (*graphs(copy), *copy.functions):
        del owner.value_info[:]
    for info in declarations(copy):
        for dim in info.type.tensor_type.shape.dim:
            dim.Clear()
    for output in copy.graph.output:
        output.type.tensor_type.ClearField("shape")
    return copy


def shapes(model):
    """None is an unknown rank, or a size with no name."""
    return {
        info.name: [
            dim.dim_param or (dim.dim_value if dim.HasField("dim_value") else None)
            for dim in tensor.shape.dim
        ]
        if (tensor := info.type.tensor_type).HasField("shape")
        else None
        for info in declarations(model)
    }


SQUEEZE_IF_ONE = """
    first = Shape<end = 1>(part)
    is_one = Equal(first, one)
    y = If(is_one) <
        then_branch = squeezes () => (float[] a) { a = Squeeze(part, zero) },
        else_branch = keeps () => (float[] b) { b = Neg(part) }>
}"""
STACKS_ROWS = """g (float[n, 3] x, int64 trips) => (float[] rows) <bool yes = {1}> {
    size = Shape(x)
    wide = Expand(x, size)
    last, rows = Loop(trips, yes, wide) <body = step (int64 i, bool going, float[] state) =>
                                                      (bool on, float[] next, float[] row) {
        on = Identity(going)
        next = Neg(state)
        row = Abs(state)
    }>
}"""

# The model, the options, and the inputs of each run.
CASES = {
    "a requirement": (
        """g (float[n, 4] x) => (float[] flat, int64[2] size) <int64[1] four = {4}> {
            flat = Reshape(x, four)
            y = Relu(x)
            size = Shape(y)
        }""",
        [],
        [ramps(x=[1, 4]), ramps(x=[2, 4])],
    ),
    "an assumption": (
        "g (float[n] x) => (int64[1] size) { y = Relu(x)  size = Shape(y) }",
        ["--assume", "n == 3"],
        [ramps(x=[5])],
    ),
    "a bound input value": (
        """g (int64[1] count) => (int64[1] size) { y = ConstantOfShape(count)  size = Shape(y) }""",
        ["--bind", "count=3"],
        [ramps(count=(5,))],
    ),
    "a bound run-time size": (
        "g (float[n] x) => (int64[2] size) { y = NonZero(x)  size = Shape(y) }",
        ["--bind", "u0=2"],
        [ramps(x=[5])],
    ),
    "a default value": (
        """g (float[6] x, int64[2] to) => (int64[2] size) <int64[2] to = {2, 3}> {
            y = Reshape(x, to)
            size = Shape(y)
        }""",
        [],
        [ramps(x=[6]), ramps(x=[6], to=(6, 1))],
    ),
    "a bound size that a default lacks": (
        "g (float[n] x) => (float[] y) <float[2] x = {1, 2}> { y = Neg(x) }",
        ["--bind", "n=3"],
        [{}, ramps(x=[3])],
    ),
    "a name for two sizes": (
        """g (float[n] frame, float[n] state) => (float[] y, float[] z) <int64[1] zero = {0}, int64[1] two = {2},
                                                                         int64[1] end = {1000}> {
            half = Slice(frame, zero, end, zero, two)
            a = Neg(state)
            pair = Sub(a, half)
            size = Shape(half)
            fitted = Expand(pair, size)
            y = Reshape(fitted, size)
            twice = Concat<axis = 0>(y, y)
            frame_size = Shape(frame)
            b = Reshape(twice, frame_size)
            c = Abs(b)
            z = Neg(c)
        }""",
        [],
        [ramps(frame=[8], state=[4])],
    ),
    "a formula that is not meant": (
        """g (float[past] cache, float[seq] x, float["past + 1"] mask) => (float[] y, int64[1] size)
            <int64[1] zero = {0}, int64[1] end = {1000}> {
            keys = Concat<axis = 0>(cache, x)
            keys_size = Shape(keys)
            y = Reshape(mask, keys_size)
            past_size = Shape(cache)
            fresh = Slice(mask, past_size, end, zero)
            size = Shape(fresh)
        }""",
        [],
        [ramps(cache=[2], x=[4], mask=[6])],
    ),
    "a name that is not meant in a branch": (
        """g (float[past] cache, float[seq] x, float[seq] mask, bool flag) => (float[] y) {
            y = If(flag) <
                then_branch = cached () => (float[] a) <float[?] keys, float[?] fitted, float[?] b, float[?] c> {
                    keys = Concat<axis = 0>(cache, x)
                    size = Shape(keys)
                    fitted = Reshape(mask, size)
                    x_size = Shape(x)
                    start = Sub(size, x_size)
                    b = Slice(fitted, start, size)
                    c = Neg(b)
                    d = Concat<axis = 0>(c, cache)
                    a = Add(d, keys)
                },
                else_branch = first () => (float[] e) { e = Neg(x) }>
        }""",
        [],
        [ramps(cache=[2], x=[4], mask=[6], flag=True)],
    ),
    "a Reshape target that is 0": (
        """g (float[4, 3] x, float[n] like) => (float[] z, int64[2] size) <int64[1] rest = {-1}> {
            rows = Shape(like)
            to = Concat<axis = 0>(rows, rest)
            y = Reshape(x, to)
            a = Neg(like)
            size = Shape(y)
            z = ReduceSum<keepdims = 0>(y, rest)
        }""",
        [],
        [ramps(x=[4, 3], like=[n]) for n in (0, 1, 2)],
    ),
    "an empty part of another width": (
        """g (float[n, 1] cache, float[m, width] x) => (int64[1] size, float[] y) {
            y = Concat<axis = 0>(cache, x)
            size = Shape<start = 1>(x)
        }""",
        [],
        [ramps(cache=[2, 1], x=[2, 1]), ramps(cache=[0, 1], x=[2, 5])],
    ),
    "a pool whose window does not fit": (
        """g (float[1, 1, n] x) => (int64[3] size) {
            y = MaxPool<kernel_shape = [2], strides = [2]>(x)
            size = Shape(y)
        }""",
        [],
        [ramps(x=[1, 1, n]) for n in (1, 2, 5)],
    ),
    "a size that onnxruntime reads otherwise": (
        """g (float[n] x) => (int64[1] size) <int64[1] back = {-1}, int64[1] end = {2147483647}, int64[1] zero = {0}> {
            y = Slice(x, back, end, zero, back)
            size = Shape(y)
        }""",
        ["--bind", "n=4"],
        [ramps(x=[4])],
    ),
    "a node whose shape alone is used": (
        """g (float[n] x) => (int64[1] size) <int64[1] one = {1}, int64[1] three = {3}> {
            n = Shape(x)
            nothing = Sub(n, n)
            to = Add(three, nothing)
            y = Expand(x, to)
            size = Shape(y)
        }""",
        [],
        [ramps(x=[3]), ramps(x=[2])],
    ),
    "a traced count": (
        "g (float[n] x) => (int64[2] size) <int64[1, 3] y> { y = NonZero(x)  size = Shape(y) }",
        [],
        [ramps(x=[6])],
    ),
    "a rank that now follows a size": (
        """g (float[2, 3] x) => (int64[2] size) <float[2, 3] y> { y = Squeeze(x)  size = Shape(y) }""",
        ["--input", "x=[n,3]"],
        [ramps(x=[n, 3]) for n in (1, 2)],
    ),
    "a function with two shapes": (
        """g (float[2] x, float[5] y) => (int64[1] a, int64[1] b) { a = local.Count(x)  b = local.Count(y) }
        <domain: "local", opset_import: ["": 18]>
        Count (p) => (q) <float[2] t> { t = Neg(p)  q = Shape(t) }""",
        [],
        [ramps(x=[2], y=[5])],
    ),
    "a state that grows": (
        """g (float[2] x, int64 trips) => (int64[] sizes) <bool yes = {1}> {
            last, sizes = Loop(trips, yes, x) <body = step (int64 i, bool going, float[2] state) =>
                                                           (bool on, float[4] next, int64 size) {
                on = Identity(going)
                next = Concat<axis = 0>(state, x)
                size = Size(next)
            }>
        }""",
        [],
        [ramps(x=[2], trips=3)],
    ),
    "a loop with no trips": (STACKS_ROWS, [], [ramps(x=[2, 3], trips=trips) for trips in (0, 2)]),
    "a counter of rank 1": (
        """g (int64 trips) => (int64[] sizes) <bool yes = {1}> {
            sizes = Loop(trips, yes) <body = step (int64[1] i, bool going) => (bool on, int64 rank) <int64[1] j> {
                on = Identity(going)
                j = Neg(i)
                size = Shape(j)
                rank = Size(size)
            }>
        }""",
        [],
        [ramps(trips=2)],
    ),
    "a branch that is never taken": (
        """g (float[n, 3] x) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] rest = {-1}> {
            size = Shape(x)
            width = Gather(size, one)
            to = Concat<axis = 0>(width, rest)
            part = Reshape(x, to)"""
        + SQUEEZE_IF_ONE,
        [],
        [ramps(x=[2, 3])],
    ),
    "a branch that a binding rules out": (
        "g (float[n, 3] part) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}> {" + SQUEEZE_IF_ONE,
        ["--bind", "n=2"],
        [ramps(part=[2, 3])],
    ),
    "a branch that a new shape rules out": (
        "g (float[1, 3] part) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}> {" + SQUEEZE_IF_ONE,
        ["--input", "part=[2,3]"],
        [ramps(part=[2, 3])],
    ),
}
NAMES_LIE = {"a name for two sizes", "a name that is not meant in a branch"}


@pytest.mark.parametrize("name", CASES)
def test_it_computes_what_it_did_despite(name, runtime):
    text, options, feeds = CASES[name]
    model = parse(text)
    saved = write(DIMEXPR, "check", model, *options)
    wanted = runtime.run(without_sizes(model), feeds)
    assert wanted[0].status is Status.RAN, wanted[0].message
    for got, want in zip(runtime.run(saved, feeds, optimised=True), wanted, strict=True):
        assert compare(got, want)[0] in (Finding.SAME, Finding.BOTH_FAIL), compare(got, want)
    if name not in NAMES_LIE:
        assert not list(check_declarations(runtime, Job(model, without_sizes(model), feeds), saved))
    again = write(DIMEXPR, "check", saved)
    assert write(DIMEXPR, "check", again) == again
    assert options or again == saved


def test_an_old_if_gains_no_number_that_holds_in_one_branch(runtime):
    model = parse(
        """g (float[3] x) => (int64[1] size) <int32[1] three = {3}> {
        whole = Shape(x)  narrow = Cast<to = 6>(whole)  is_three = Equal(narrow, three)
        y = If(is_three) <then_branch = yes () => (float[3] a) <float[3] b> { b = Neg(x)  a = Abs(b) },
                          else_branch = no () => (float[3] c) { c = Abs(x) }>
        size = Shape(y)
    }""",
        opset=10,
    )
    (outcome,) = runtime.run(
        write(DIMEXPR, "check", model, "--input", "x=[n]"), [ramps(x=[2])], optimised=True
    )
    assert outcome.results["size"] == [2]


def test_the_scores_of_attention_are_not_folded(runtime):
    model = parse(
        """g (float[1, 2, s, d] k) => (float[] y, int64[4] size) <int64[3] lead = {1, 2, 3}> {
        width = Shape<start = 3>(k)  hidden = Abs(width)  dims = Concat<axis = 0>(lead, hidden)
        q = ConstantOfShape(dims)
        y, "", "", scores = Attention(q, k, k)
        size = Shape(scores)
    }""",
        opset=23,
    )
    for each in (model, write(DIMEXPR, "check", model), write(DIMEXPR, "optimize", model)):
        (outcome,) = runtime.run(each, [ramps(k=[1, 2, 5, 4])], optimised=True)
        assert outcome.results["size"].tolist() == [1, 2, 3, 5]


def test_the_statistics_of_several_axes_are_not_folded(runtime):
    model = parse("""g (float[6] x) => (float[] y, float[] spread, int64[2] size, int64[1] folded) {
        label, scores = ai.onnx.ml.SVMClassifier<coefficients = [1.0, 1.0], rho = [1.0], classlabels_ints = [0, 1],
            kernel_params = [1.0, 0.0, 1.0], vectors_per_class = [1, 1],
            support_vectors = [1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1.]>(x)
        y, spread = SimplifiedLayerNormalization<axis = -2>(scores, scores)
        size = Shape(spread)
        folded = Shape(x)
    }""")
    model.opset_import.add(domain="ai.onnx.ml", version=4)
    for each in (model, write(DIMEXPR, "check", model)):
        (outcome,) = runtime.run(each, [ramps(x=[6])], optimised=True)
        assert outcome.status is Status.RAN, outcome.message
        assert outcome.results["size"].tolist() == [1, 1]


def test_a_size_is_plain_only_after_the_node_that_requires_it():
    model = parse("""g (float[n] x) => (float[] y) <int64[1] zero = {0}, int64[1] most = {512}> {
        table = Slice(x, zero, most)
        y = Add(x, table)
    }""")
    assert shapes(write(DIMEXPR, "check", model)) == {"x": ["n"], "table": ["min(n, 512)"], "y": ["n"]}


def test_a_reshape_to_a_size_that_may_be_zero_has_both_readings():
    saved = write(DIMEXPR, "check", parse(CASES["a Reshape target that is 0"][0]))
    assert shapes(saved)["z"] == ["4 if n == 0 else n"]


def test_bodies_and_functions_follow_the_inputs():
    model = parse("""g (float[5, 1] x) => (float[5, 1] y) {
        y = Scan(x) <num_scan_inputs = 1, body = step (float[1] row) => (float[1] out) { out = local.Twice(row) }>
    }
    <domain: "local", opset_import: ["": 18]>
    Twice (p) => (q) <float[1] t> { t = Neg(p)  q = Neg(t) }""")
    saved = shapes(write(DIMEXPR, "check", model, "--input", "x=[5,n]"))
    assert saved == {"x": [5, "n"], "y": [5, "n"], "row": ["n"], "out": ["n"], "t": ["n"]}


def test_a_size_that_changes_with_the_iteration_has_no_name():
    saved = shapes(write(DIMEXPR, "check", parse(CASES["a state that grows"][0])))
    assert (saved["state"], saved["next"]) == ([None], [None])


def test_names_that_leave_a_size_no_room_are_not_believed():
    saved = shapes(write(DIMEXPR, "check", parse(CASES["a name that is not meant in a branch"][0])))
    assert (saved["mask"], saved["keys"]) == (["seq"], ["past + x_0"])


def test_a_counter_has_the_rank_that_its_body_declares():
    assert shapes(write(DIMEXPR, "check", parse(CASES["a counter of rank 1"][0])))["j"] == [1]


def test_made_up_names_are_no_names_of_the_file():
    model = parse("""g (float[u0, ?] x, int64[1] count) => (int64[2, found] a, int64[1, found] b, float[] c) {
        u1 = Neg(x)
        a = NonZero(x)
        c = ConstantOfShape<value = float[1] {1}>(count)
        d = Sin(c)
        b = NonZero(d)
        e = local.Search<body = own (float["2*u2", x_1, count] p) => (float[] q) { q = Neg(p) }>(x)
    }""")
    saved = shapes(write(DIMEXPR, "check", model))
    assert saved["p"] == ["2*u2", "x_1", "count"]
    assert [saved[name] for name in ("a", "b", "c", "u1")] == [[2, "found"], [1, "u3"], ["u4"], ["u0", "u5"]]


def test_one_stale_declaration_puts_those_of_unknown_operators_in_doubt():
    text = """g (float[n, 4] x) => (float[] z) <float[%s, 4] a, float[1, 4] y> {
        a = Neg(x)
        y = local.Mystery(a)
        z = Neg(y)
    }"""
    assert shapes(write(DIMEXPR, "check", parse(text % "n")))["z"] == [1, 4]
    assert shapes(write(DIMEXPR, "check", parse(text % "1")))["z"] == ["u0", "u1"]
    assert shapes(write(DIMEXPR, "check", parse(text % "n"), "--input", "x=[n]"))["z"] is None


@pytest.mark.parametrize(
    ("case", "options", "status", "message"),
    [
        ("a branch that a binding rules out", ["--bind", "n=2"], 0, "'part' is saved as float32[n, 3]"),
        ("a bound size that a default lacks", ["--bind", "n=3"], 0, "its default has another shape"),
        ("a bound size that a default lacks", ["--input", "x=[2,2]"], 2, "its default is float32[2]"),
    ],
)
def test_it_says_when_an_input_cannot_be_saved_as_asked(case, options, status, message, tmp_path):
    onnx.save(parse(CASES[case][0]), tmp_path / "model.onnx")
    command = [DIMEXPR, "check", "model.onnx", "-o", "saved.onnx", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, (tmp_path / "saved.onnx").exists()) == (status, status == 0)
    assert message in done.stderr


def test_a_planted_fault_is_found(runtime):
    text = "g (float[n] x) => (float[] y, int64[1] size) { y = %s  size = Shape(y) }"
    job = Job(parse(text % "Neg(x)"), parse(text % "Concat<axis = 0>(x, x)"), [ramps(x=[2])])
    assert {finding for finding, _ in judge_saving(runtime, DIMEXPR, job)} == {
        Finding.DIFFERS,
        Finding.MISDECLARED,
    }
    assert wrong_declaration(parse(text % "Neg(x)"), {"size": np.zeros(2)})


def test_random_graphs():
    command = [sys.executable, TOOLS / "fuzz_written_models.py", "check", "150", "--dimexpr", DIMEXPR]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

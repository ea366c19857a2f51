"""`unfreeze`, against onnxruntime's runs of the original on each sample."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from oracle.feeds import Inputs
from oracle.runtime import Runtime
from oracle.unfreezing import Batching, compare_samples
from oracle.written import Finding

import dimexpr

TOOL = Path(__file__).parents[1] / "tools" / "fuzz_written_models.py"
FIXED = Path(__file__).parents[2] / "docs" / "examples" / "models" / "fixed.onnx"
DRAW = np.random.default_rng(0)


def floats(*shape):
    return DRAW.uniform(-1, 1, shape).astype(np.float32)


def parse(text, n=1, opset=21, **constants):
    """`N`, `2*N` and the like stand for numbers. A constant is an array, or a function of the traced batch."""
    text = re.sub(r"\b(?:(\d+)\*)?N\b", lambda found: str(int(found[1] or 1) * n), text)
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> g {text}')
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(value(n) if callable(value) else value, name))
    return model


def each(array, axis=0):
    """What an exporter folds from a tensor that is expanded to the batch."""
    return lambda n: np.concatenate([array] * n, axis)


def numbered(*shape):
    """The indices of all elements of a tensor [N, *shape]."""
    return lambda n: np.stack(np.indices((n, *shape)), -1)


def case(name, text, axes=None, opset=21, **constants):
    return pytest.param(text, axes or {}, opset, constants, id=name)


@pytest.fixture(scope="module")
def runtime():
    return Runtime()


def expect_same_samples(runtime, old, new, n, axes):
    onnx.checker.check_model(new)
    holders = {value.name: axes.get(value.name, 0) for value in old.graph.input}
    batching = Batching(n, {name: axis for name, axis in holders.items() if axis is not None})
    feeds = Inputs(old, 0).feeds({"seq": 5, "h": 6, "w": 4})
    findings = list(compare_samples(runtime, old, new, batching, feeds))
    assert findings == [(Finding.SAME, "")] * 6


TOKEN = "(float[N, 4, 8] x) => (float[?, ?, ?] y)"
LOOP = """{
    trips = Constant<value = int64 {3}>()
    y, z = Loop(trips, "", state) <body = step (int64 i, bool go, float[?, ?] s) => (bool on, float[?, ?] t, float[?, ?] u) {
        on = Identity(go)
        row = Gather<axis = 1>(x, i)
        t = Add(s, row)
        u = Tanh(t)
    }>
}"""
REPAIRED = [
    case("flat target", "(float[N, 4, 8] x) => (float[?, ?] y) <int64[2] s = {N, 32}> { y = Reshape(x, s) }"),
    case("open target", "(float[N, 4, 8] x) => (float[?, ?, ?] y) <int64[3] s = {N, 2, -1}> { y = Reshape(x, s) }"),
    case("copied sizes", "(float[4, N, 8] x) => (float[?, ?, ?] y) <int64[3] s = {0, 2*N, 4}> { y = Reshape(x, s) }", {"x": 1}),
    case("heads with a bias", TOKEN + """ <int64[3] s = {2*N, 2, 8}, int64[3] t = {N, 4, 8}> {
        h = Reshape(x, s)  b = Add(h, bias)  p = Softmax(b)  y = Reshape(p, t) }""", bias=each(floats(2, 1, 8))),
    case("sequence first", """(float[5, N, 8] x) => (float[?, ?, ?] y)
        <int64[3] s = {5, 2*N, 4}, int64[2] r = {5*N, 8}, int64[3] t = {5, N, 8}> {
        h = Reshape(x, s)  q = Transpose<perm = [1, 0, 2]>(h)  k = Transpose<perm = [1, 2, 0]>(h)
        a = MatMul(q, k)  v = MatMul(a, q)  back = Transpose<perm = [1, 0, 2]>(v)
        rows = Reshape(back, r)  o = Gemm(rows, w)  y = Reshape(o, t) }""", {"x": 1}, w=floats(8, 8)),
    case("folded token", TOKEN + " { y = Concat<axis = 1>(token, x) }", token=each(floats(1, 20, 8))),
    case("tiled token", TOKEN + " <int64[3] r = {N, 1, 1}> { t = Tile(token, r)  y = Concat<axis = 1>(t, x) }",
         token=floats(1, 3, 8)),
    case("expanded token", TOKEN + " { s = Shape(x)  t = Expand(token, s)  e = Exp(t)  y = Concat<axis = 1>(e, x) }",
         token=floats(1, 1, 8)),
    case("initial state", """(float[5, N, 8] x) => (float[?, ?, ?, ?] y, float[?, ?, ?] h) <int64[3] s = {1, N, 6}> {
        zeros = ConstantOfShape(s)  y, h = GRU<hidden_size = 6>(x, w, r, "", "", zeros) }""", {"x": 1},
         w=floats(1, 18, 8), r=floats(1, 18, 6)),
    case("expand target", """(float[N, 1, 8] x) => (float[?, ?, ?] y) <int64[3] s = {N, 3, 8}> { y = Expand(x, s) }"""),
    case("resize", """(float[N, 2, 4, 4] x) => (float[?, ?, ?, ?] y) <int64[4] s = {N, 2, 6, 7}> {
        y = Resize<mode = "linear">(x, "", "", s) }"""),
    *(case(f"split in opset {opset}", """(float[N, 8] a, float[N, 8] b) => (float[?, ?] y, float[?, ?] z)
        <int64[2] s = {N, 2*N}> { all = Concat<axis = 0>(a, b, a)  t = Tanh(all)  y, z = SplitOPERANDS }""".replace("OPERANDS", operands),
           opset=opset) for opset, operands in ((21, "(t, s)"), (11, "<split = [N, 2*N]>(t)"))),
    case("slice of a pair", """(float[N, 8] a, float[N, 8] b) => (float[?, ?] y)
        <int32[2] from = {N, 1}, int32[2] to = {2*N, 5}> { all = Concat<axis = 0>(a, b)  y = Slice(all, from, to) }"""),
    case("mask by indices", "(float[N, 70] x) => (float[?, ?] y) { y = GatherND(x, i) }",
         i=lambda n: numbered(70)(n)[:, ::-1]),
    case("last token", """(float[N, 4, 8] x, int64[N, 1] at) => (float[?, ?] y) {
        i = Concat<axis = -1>(rows, at)  y = GatherND(x, i) }""", rows=numbered()),
    case("flat indices", """(float[N, 4, 8] x) => (float[?, ?, ?] y) <int64[2] at = {3, 1}, int64 four = {4}> {
        flat = Flatten<axis = 2>(x)  starts = Mul(rows, four)  i = Add(starts, at)  y = Gather(flat, i) }""",
         rows=numbered()),
    case("assignment", "(float[N, 3] x) => (float[?, ?] y) { y = ScatterND(blank, i, x) }",
         blank=each(floats(1, 50)), i=numbered(3)),
    case("squeeze of all", "(float[N, 4, 1] x) => (float[?] y) <int64[1] s = {-1}> { q = Squeeze(x)  y = Reshape(q, s) }"),
    case("other sizes dynamic", """(float[N, seq, 8] x) => (float[?, ?, ?] y) <int64[3] s = {2*N, -1, 4}> {
        h = Reshape(x, s)  p = Softmax<axis = 1>(h)  t = Shape(x)  y = Reshape(p, t) }"""),
    case("image of any size", """(float[N, 2, h, w] x) => (float[?, ?, ?, ?] y) {
        p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)  s = Shape(x)  y = Resize(p, "", "", s) }"""),
    case("shared input", "(float[N, 8] x, float[8] scale) => (float[?, ?] y) { y = Mul(x, scale) }", {"scale": None}),
    case("loop", "(float[N, 4, 8] x) => (float[?, ?] y, float[?, ?, ?] z)" + LOOP, state=each(floats(1, 8))),
    case("scan", """(float[N, 4, 8] x) => (float[?, ?] y, float[?, ?, ?] z) {
        y, z = Scan(state, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [1],
            body = step (float[N, 8] s, float[N, 8] row) => (float[N, 8] t, float[N, 8] u) { t = Add(s, row)  u = Neg(t) }>
        }""", state=each(floats(1, 8))),
    case("branch", """(float[N, 8] x, bool flag) => (float[?, ?] y) { y = If(flag) <
        then_branch = yes () => (float[N, 8] a) { a = Neg(x) }, else_branch = no () => (float[N, 8] b) { b = Abs(other) }>
        }""", {"flag": None}, other=each(floats(1, 8))),
    case("function", """(float[N, 4, 8] x) => (float[?, ?] y) { y = local.Flat(x) }
        <domain: "local", opset_import: ["": 21]> Flat (p) => (q) { s = Constant<value_ints = [N, 32]>()  q = Reshape(p, s) }"""),
    case("dead mixing", "(float[N, 8] x) => (float[?, ?] y) { mean = ReduceMean(x)  y = Relu(x) }"),
]  # fmt: skip


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize(("text", "axes", "opset", "constants"), REPAIRED)
def test_each_sample_gets_what_it_did(runtime, text, axes, opset, constants, n):
    old = parse(text, n, opset, **constants)
    if "Squeeze(x)" not in text and "local" not in text:
        old = onnx.shape_inference.infer_shapes(old, data_prop=True)  # Declarations that will be stale.
    expect_same_samples(runtime, old, dimexpr.unfreeze(old, axes=axes).model, n, axes)


ROWS = "(float[N, 8] x) => (float[?, ?] y)"
MIXING = [
    case("mean", ROWS + " <int64[1] a = {0}> { [blamed] m = ReduceMean(x, a)  y = Sub(x, m) }"),
    case("softmax", ROWS + " { [blamed] y = Softmax<axis = 0>(x) }"),
    case("similarity", ROWS + " { t = Transpose(x)  [blamed] y = MatMul(x, t) }"),
    case("padding", ROWS + " <int64[4] p = {1, 0, 0, 0}> { [blamed] y = Pad(x, p) }"),
    case("one scale", ROWS + " { [blamed] q, s, z = DynamicQuantizeLinear(x)  y = DequantizeLinear(q, s, z) }"),
    case("no rule", ROWS + " { [blamed] y = local.Mystery(x) }"),
    case("a dead node's requirement", "(float[N, k] x) => (float[?, ?] y) { [blamed] d = MatMul(x, w)  y = Relu(x) }",
         w=floats(8, 2)),
    case("noise", ROWS + " { [blamed] r = RandomNormal<shape = [N, 8]>()  y = Add(x, r) }"),
    case("pooling indices", """(float[N, 1, 4] x) => (int64[?, ?, ?] y) {
        [blamed] p, y = MaxPool<kernel_shape = [2]>(x) }"""),
]  # fmt: skip
MIXING_AT_ONE = [
    case("a state that outgrows its factors", """(float[N, 2] x) => (float[?] y) <int64[1] s = {2}, int64 trips = {3}> {
        flat = Reshape(x, s)  [blamed] y = Loop(trips, "", flat) <body = step (int64 i, bool c, float[?] a) =>
            (bool d, float[?] b) { d = Identity(c)  b = Concat<axis = 0>(a, tail) }> }""", tail=floats(3)),
    case("own branch", """(float[N, 8] x, bool[N] all) => (float[?, ?] y) { [blamed] y = If(all) <
        then_branch = yes () => (float[?, ?] a) { a = Neg(x) }, else_branch = no () => (float[?, ?] b) { b = Abs(x) }> }"""),
]  # fmt: skip
MIXING_ABOVE_ONE = [
    case("a token for each", TOKEN + " { [blamed] y = Concat<axis = 1>(token, x) }", token=lambda n: floats(n, 20, 8)),
    case("one differing element", TOKEN + " { [blamed] y = Add(x, bias) }",
         bias=lambda n: np.eye(1, 32 * n, 32 * n - 1, np.float32).reshape(n, 4, 8)),
    case("first sample", ROWS + " <int64[1] from = {0}, int64[1] to = {1}> { [blamed] y = Slice(x, from, to) }"),
    case("reversed samples", "(float[N, 70] x) => (float[?, ?] y) { [blamed] y = GatherND(x, i) }",
         i=lambda n: numbered(70)(n)[::-1]),
    case("samples from the end", ROWS + " { [blamed] y = Gather(x, i) }", i=lambda n: np.arange(n) - 1),
    case("straddling", ROWS + " <int64[2] s = {N, 8}> { t = Transpose(x)  [blamed] y = Reshape(t, s) }"),
    case("transposed", "(float[N, N] x) => (float[?, ?] y) { t = Transpose(x)  [blamed] y = Add(x, t) }"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "constants", "n"),
    [
        pytest.param(row.values[0], row.values[3], n, id=f"{row.id} at {n}")
        for rows, batches in ((MIXING, (1, 3)), (MIXING_AT_ONE, (1,)), (MIXING_ABOVE_ONE, (3,)))
        for row in rows
        for n in batches
    ],
)
def test_a_node_that_may_mix_samples_is_named(text, constants, n, tmp_path):
    with pytest.raises(dimexpr.UndecidedError, match="at node blamed"):
        dimexpr.unfreeze(parse(text, n, **constants), tmp_path / "new.onnx")
    assert not list(tmp_path.iterdir())


def test_no_node_is_added_in_an_opset_that_the_model_does_not_show():
    old = parse("(float[1, 2, 4] x) => (float[?, ?, ?] y) { y = com.microsoft.MultiHeadAttention<num_heads = 2>(x, k, k) }",
                opset=7, k=floats(1, 3, 4))  # fmt: skip
    old.opset_import.add(domain="com.microsoft", version=1)
    with pytest.raises(dimexpr.UndecidedError, match="no other node of ONNX's own domain"):
        dimexpr.unfreeze(old)


def shapes_of(values):
    return [[dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim] for value in values]


def test_a_repair_that_would_lose_a_requirement_is_refused():
    model = parse("""(float[6, n] x) => (float[?, ?] y) <int64[1] two = {2}> {
        n = Shape<start = 1>(x)  fewer = Sub(n, two)  s = Concat<axis = 0>(fewer, n)  y = Reshape(x, s) }""")
    with pytest.raises(dimexpr.UndecidedError, match="holds only where n == 8"):
        dimexpr.unfreeze(model)


def test_an_output_with_no_axis_for_the_batch_has_the_samples_in_turn():
    old = parse(
        "(float[1, 4, 3] x) => (float[3, 4] y) <int64 i = {0}> { g = Gather(x, i)  y = Transpose(g) }"
    )
    x, new = floats(2, 4, 3), dimexpr.unfreeze(old)
    (y,) = onnxruntime.InferenceSession(new.model.SerializeToString()).run(None, {"x": x})
    np.testing.assert_array_equal(y, np.concatenate([x[0].T, x[1].T]))
    assert "axis 0 merges [batch, 3]" in str(new)


def test_what_is_not_plain_must_be_said():
    old = parse("""(float[1, 8] x, float[2, 1, 8] state, float scale, float[8] w) => (float[2, 1, 8] y, float[1, 8] anchors) {
        s = Mul(state, scale)  y = Sum(s, x, w)  anchors = Neg(grid) }""", w=floats(8), grid=floats(1, 8))  # fmt: skip
    with pytest.raises(dimexpr.UndecidedError, match="axis 0 of `state` is 2\n.*--axis state=AXIS"):
        dimexpr.unfreeze(old)
    with pytest.raises(dimexpr.UndecidedError, match="`anchors` depends on no sample"):
        dimexpr.unfreeze(old, axes={"state": 1})
    shared = dimexpr.unfreeze(old, axes={"state": -2, "anchors": None}, name="n").model.graph
    assert shapes_of(shared.input) == [["n", 8], [2, "n", 8], [], [8]]
    assert shapes_of(shared.output) == [[2, "n", 8], [1, 8]]
    repeated = dimexpr.unfreeze(old, axes={"state": 1, "anchors": 0}).model.graph
    assert shapes_of(repeated.output) == [[2, "batch", 8], ["batch", 8]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"axes": {"z": 0}}, "no input or output .*z"),
        ({"axes": {"x": 3}}, "no axis 3"),
        ({"name": "seq"}, "another use for the name seq"),
        ({"name": "2*n"}, "needs a name such as"),
        ({"bind": {"k": 1}}, "not at values"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    model = parse("(float[1, seq] x, int64 k) => (float[1, seq] y) { y = Relu(x) }")
    with pytest.raises(ValueError, match=message):
        dimexpr.unfreeze(model, **arguments)


def test_a_name_that_is_pinned_is_kept_and_one_that_is_free_must_be_bound():
    text = "(float[b, 4, 8] x) => (float[2, 32] y) <int64[2] s = {2, %d}> { y = Reshape(x, s) }"
    assert shapes_of(dimexpr.unfreeze(parse(text % 32)).model.graph.output) == [["b", 32]]
    with pytest.raises(dimexpr.UndecidedError, match="dynamic already"):
        dimexpr.unfreeze(parse(text % -1))
    assert shapes_of(dimexpr.unfreeze(parse(text % -1), bind={"b": 2}).model.graph.output) == [["b", 32]]


@pytest.mark.parametrize("storage", ["external", "typed", "node"])
def test_a_folded_constant_is_read_however_it_is_stored(runtime, storage, tmp_path):
    token = each(floats(1, 20, 8))(2)
    old = parse(TOKEN + " { y = Concat<axis = 1>(token, x) }", 2)
    tensor = onnx.helper.make_tensor("token", 1, token.shape, token.ravel().tolist())
    if storage == "node":
        old.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["token"], value=tensor))
    else:
        old.graph.initializer.append(
            tensor if storage == "typed" else numpy_helper.from_array(token, "token")
        )
    source, target = tmp_path / "old.onnx", tmp_path / "new.onnx"
    onnx.save(old, source, save_as_external_data=storage == "external", location="weights")
    dimexpr.unfreeze(source, target)
    expect_same_samples(runtime, onnx.load(source), onnx.load(target), 2, {})
    if storage == "external":
        (tmp_path / "weights").unlink()
        with pytest.raises(dimexpr.UndecidedError, match="`token` cannot be read"):
            dimexpr.unfreeze(source, target)


def command(*words):
    return subprocess.run([os.environ["DIMEXPR"], *words], capture_output=True, text=True, check=False)


def test_it_writes_and_prints_what_the_command_does(tmp_path):
    done = command("unfreeze", FIXED, "-o", tmp_path / "command.onnx", "--name", "n", "--axis", "image=0")
    saved = dimexpr.unfreeze(FIXED, tmp_path / "saved.onnx", name="n")
    assert (done.returncode, done.stdout) == (0, f"{saved}\n")
    assert (tmp_path / "saved.onnx").read_bytes() == (tmp_path / "command.onnx").read_bytes()
    assert command("check", tmp_path / "saved.onnx", "--strict").returncode == 0


@pytest.mark.parametrize(
    ("words", "status"),
    [([], 2), (["-o", "OUT", "--axis", "image=first"], 2), (["-o", "OUT", "--axis", "image=1"], 1)],
)
def test_the_command_writes_nothing_when_it_fails(words, status, tmp_path):
    done = command("unfreeze", FIXED, *(tmp_path / "new.onnx" if word == "OUT" else word for word in words))
    assert (done.returncode, list(tmp_path.iterdir())) == (status, [])


FOLDS = "(float[batch, 6, 4] x) => (float[?, ?, ?] y) <int64[3] s = {%s}, int64[3] t = {-1, 6, 4}> { %s }"


@pytest.mark.parametrize(
    ("target", "nodes", "traced"),
    [
        ("1, -1, 4", "[blamed] y = Reshape(x, s)", 1),
        ("1, 6, -1", "[blamed] r = Reshape(x, s)  y = Relu(r)", 1),
        ("2, 6, -1", "[blamed] y = Reshape(x, s)", 2),
        ("1, 6, -1", "[blamed] r = Reshape(x, s)  p = Transpose<perm = [0, 2, 1]>(r)  y = Reshape(p, t)", 1),
        ("1, 6, -1", "r = Reshape(x, s)  p = Relu(r)  y = Reshape(p, t)", None),
        ("1, -1, 4", "r = Reshape(x, s)  p = Softmax(r)  y = Reshape(p, t)", None),
        ("2, -1, 4", "r = Reshape(x, s)  p = Softmax(r)  y = Reshape(p, t)", None),
        ("24, 1, -1", "[blamed] y = Reshape(x, s)", 1),
        ("-1, 3, 4", "y = Reshape(x, s)", None),
        ("6, -1, 2", "p = Transpose<perm = [1, 0, 2]>(x)  y = Reshape(p, s)", None),
    ],
)
def test_a_batch_that_stays_folded_gets_a_warning_whose_command_mends_it(
    runtime, target, nodes, traced, tmp_path
):
    old = parse(FOLDS % (target, nodes))
    onnx.save(old, tmp_path / "old.onnx")
    warnings = dimexpr.check(tmp_path / "old.onnx").warnings
    assert [(warning.code, warning.node.name) for warning in warnings] == [("frozen-size", "blamed")] * bool(
        traced
    )
    if traced:
        assert command(*shlex.split(warnings[0].help.partition(": dimexpr ")[2])).returncode == 0
        new = onnx.load(tmp_path / "old.dynamic.onnx")
        old.graph.input[0].type.tensor_type.shape.dim[0].dim_value = traced
        expect_same_samples(runtime, old, new, traced, {})
        assert not dimexpr.check(new).warnings


def test_a_planted_fault_is_found(runtime):
    old, new = (
        parse(f"(float[{n}, 8] x) => (float[?, ?] y) {{ y = Softmax<axis = 0>(x) }}") for n in (1, "n")
    )
    findings = compare_samples(runtime, old, new, Batching(1, {"x": 0}), {"x": floats(1, 8)})
    assert Finding.DIFFERS in dict(findings)


def test_random_graphs():
    done = subprocess.run(
        [sys.executable, TOOL, "unfreeze", "300"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(rf"(\d+) \| {Finding.SAME.value}", done.stdout)[1]) > 300

"""Models on which a careless rewrite computes something else. onnxruntime runs both, and every bit must agree."""

import os
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

TRUE = "Constant<value = bool {1}>()"
NO_SIZES = "else_branch = no () => (int64[2] none) { none = Constant<value = int64[2] {0, 0}>() }"


def floats(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


def parse(text, opset=17):
    imports = f'["": {opset}, "local": 1, "com.microsoft": 1]'
    return onnx.parser.parse_model(f"<ir_version: 8, opset_import: {imports}> {text}")


def bits(value):
    if isinstance(value, list):
        return [bits(item) for item in value]
    return value.dtype, value.shape, value.tolist() if value.dtype == object else value.tobytes()


def run(model, feeds, optimised=False):
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return bits(
        session.run(None, {name: v if isinstance(v, list) else np.array(v) for name, v in feeds.items()})
    )


@pytest.fixture
def optimize(tmp_path):
    def optimized(model, *options):
        path = tmp_path / "model.onnx"
        onnx.save(model, path)
        command = [os.environ["DIMEXPR"], "optimize", path, "-o", path, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return onnx.load(path), done.stdout

    return optimized


def adding_loop(carried, addend):
    signature = f"(int64 i, bool go, float[n] {carried}) => (bool on, float[n] sum)"
    return f"<body = step {signature} {{ on = Identity(go) sum = Add({carried}, {addend}) }}>"


def joining_branch(result):
    return f"then_branch = yes () => (int64[2] r) {{ both = Concat<axis = 1>(x, y) r = {result} }}"


LOOP_FEEDS = {"x": floats(2), "k": 3}
UNEQUAL_FEEDS = {"x": floats(3, 2), "y": floats(5, 2), "c": False}
CASES = {
    "a body hides the name behind a dropped node": (
        f"""g (float[n] x, int64 k) => (float[n] y) {{
            a = Identity(x) z = Neg(x) t = {TRUE} y = Loop(k, t, z) {adding_loop("x", "a")} }}""",
        LOOP_FEEDS,
    ),
    "a body hides the name of an output": (
        f"""g (float[n] x, int64 k) => (float[n] y, float[n] z) {{
            a = Relu(x) t = {TRUE} z = Loop(k, t, x) {adding_loop("y", "a")} y = Identity(a) }}""",
        LOOP_FEEDS,
    ),
    "a body in a function hides the argument": (
        f"""g (float[n] x, int64 k) => (float[n] y, int64[1] s) {{ y, s = local.f(x, k) }}
        <domain: "local", opset_import: ["": 17]> f (a, k) => (r, s) {{
            s = Shape(a) t = {TRUE} r = Loop(k, t, a) {adding_loop("x", "a")} }}""",
        LOOP_FEEDS,
    ),
    "a branch has the name of a later output": (
        """g (float[n] x, bool c) => (float[n] y, float[n] z) {
            a = Relu(x)
            z = If(c) <then_branch = yes () => (float[n] y) { y = Neg(x) },
                       else_branch = no () => (float[n] w) { w = Abs(x) }>
            y = Identity(a) }""",
        {"x": floats(2), "c": True},
    ),
    "a branch shows two shapes equal": (
        f"""g (float[n, 2] x, float[m, 2] y, bool c) => (int64[2] z, int64[2] of_x, int64[2] of_y) {{
            z = If(c) <{joining_branch("Shape(y)")}, {NO_SIZES}> of_x = Shape(x) of_y = Shape(y) }}""",
        UNEQUAL_FEEDS,
    ),
    "a branch shows two outer values equal": (
        f"""g (float[n, 2] x, float[m, 2] y, bool c) => (int64[2] z, float[n, 2] blank, float[2] sizes) {{
            of_x = Shape(x) blank = ConstantOfShape(of_x) of_y = Shape(y)
            z = If(c) <{joining_branch("Neg(of_y)")}, {NO_SIZES}> sizes = Cast<to = 1>(of_y) }}""",
        UNEQUAL_FEEDS,
    ),
    "the items of a list differ in a named size": (
        """g (seq(float[n]) s) => (int64[1] y, int64[1] z) <int64 first = {0}, int64 second = {1}> {
            a = SequenceAt(s, first) b = SequenceAt(s, second) y = Shape(a) z = Shape(b) }""",
        {"s": [floats(2), floats(4)]},
    ),
    "training overwrites statistics that equal other constants": (
        """g (float[n, 1] x) => (float[n, 1] y, float[n, 1] z) <float[1] one = {1}, float[1] mean = {1}> {
            var = Constant<value_floats = [1.0]>()
            y, new_mean, new_var = BatchNormalization<training_mode = 1>(x, one, one, mean, var) z = Mul(y, one) }""",
        {"x": floats(4, 1)},
    ),
    "training overwrites statistics that equal other results": (
        """g (float[n, 1] x, float[1] s) => (float[n, 1] z) {
            one = Abs(s) mean = Abs(s) var = Abs(s)
            y, new_mean, new_var = BatchNormalization<training_mode = 1>(x, one, one, mean, var) z = Mul(y, one) }""",
        {"x": floats(4, 1), "s": floats(1)},
    ),
    "a zero is negative": (
        "g () => (float y, float[1] z) { y = Constant<value_float = -0.0>() z = Constant<value_floats = [-0.0]>() }",
        {},
    ),
    "an input's value is too large for its casts": (
        """g (int64 k) => (int64 y, int64 z) {
            narrow = Cast<to = 6>(k) y = Cast<to = 7>(narrow) real = Cast<to = 1>(k) z = Cast<to = 7>(real) }""",
        {"k": 2**33 + 1},
    ),
    "equal nodes have run-time sizes": (
        """g (float[n] x) => (float[?] a, float[?] b, float[?] y) { a = Unique(x) b = Unique(x) y = Add(a, b) }""",
        {"x": floats(3)},
    ),
    "a loop's counter is a vector": (
        f"""g (int64 k) => (int64[?, 1] y) {{ t = {TRUE} y = Loop(k, t) <
            body = step (int64[1] i, bool go) => (bool on, int64[1] j) {{
                on = Identity(go) one = Constant<value_ints = [1]>() j = Reshape(i, one) }}> }}""",
        {"k": 3},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_outputs_are_the_same(case, optimize):
    text, feeds = CASES[case]
    assert run(optimize(parse(text))[0], feeds) == run(parse(text), feeds)


def last_few(rest):
    return f"""g (float[n] x, int64 k) => (float[?] y) <int64 zero = {{0}}, int64 one = {{1}}, int64[1] all = {{-1}}> {{
        from = Neg(k) at = Range(from, zero, one) {rest} }}"""


LAST_TWO = {"x": floats(5), "k": 2}
FAULTS_OF_THE_OPTIMISER = {
    "a Shape reads a negative range": (last_few("y = Gather(x, at) unread = Shape(at)"), LAST_TWO),
    "a Reshape follows a negative range": (last_few("same = Reshape(at, all) y = Gather(x, same)"), LAST_TWO),
    "two equal nodes read a negative range": (last_few("y = Gather(x, at) twin = Gather(x, at)"), LAST_TWO),
    "a Squeeze has an empty list of axes": (
        """g (float[n, 3] x) => (y) <int64[0] none = {}> {
            width = Shape<start = 1>(x) is_wide = Cast<to = 9>(width)
            hidden = If(is_wide) <then_branch = yes () => (a) { a = Relu(x) }, else_branch = no () => (b) { b = ReduceSum<keepdims = 0>(x) }>
            fewer = Squeeze(hidden, none)
            left = Shape(fewer) y = Shape(left) }""",
        {"x": floats(1, 3)},
    ),
    "a Slice goes back to the largest int64": (
        """g (float[n] x, float[6] z) => (float y) <int64[1] five = {5}, int64[1] zero = {0}, int64[1] most = {9223372036854775807}> {
            size = Shape(x) step = Sub(five, size) part = Slice(z, zero, most, zero, step)
            first = Squeeze(part, zero) dot = MatMul(x, z) y = Add(first, dot) }""",
        {"x": floats(6), "z": floats(6)},
    ),
}


@pytest.mark.parametrize("case", FAULTS_OF_THE_OPTIMISER)
def test_no_fault_of_onnxruntime_is_set_off(case, optimize):
    text, feeds = FAULTS_OF_THE_OPTIMISER[case]
    want = run(parse(text), feeds)
    assert run(parse(text), feeds, optimised=True) == want
    assert run(optimize(parse(text))[0], feeds, optimised=True) == want


def test_equal_lists_stay_apart_where_identity_takes_none(optimize):
    text = "g (float[n] x) => (seq(float[n]) a, seq(float[n]) b) { a = SequenceConstruct(x) b = SequenceConstruct(x) }"
    model = parse(text, opset=12)
    assert run(optimize(model)[0], {"x": floats(2)}) == run(model, {"x": floats(2)})


def test_strings_that_differ_after_a_nul_stay_apart(optimize):
    model = parse(
        'g () => (string a, string b) { a = Constant<value_string = "">() b = Constant<value_string = "">() }'
    )
    for node, text in zip(model.graph.node, [b"a\0b", b"a\0c"], strict=True):
        node.attribute[0].s = text
    assert run(optimize(model)[0], {}) == run(model, {})


def test_the_branch_that_is_taken_keeps_its_names(optimize):
    branch = "{name} () => (float[n] r) {{ hidden = {op}(x) r = Relu(hidden) }}"
    branches = [
        branch.format(name=f"{side}_branch = {side}", op=op)
        for side, op in [("then", "Neg"), ("else", "Abs")]
    ]
    model = parse(f"g (float[n] x, bool c) => (float[n] y) {{ y = If(c) <{', '.join(branches)}> }}")
    nodes = optimize(model, "--bind", "c=1")[0].graph.node
    assert [(node.op_type, node.output[0]) for node in nodes] == [("Neg", "hidden"), ("Relu", "y")]


def test_a_declared_rank_is_listed_as_relied_on(optimize):
    model = parse("g (float[n] x) => (int64 y) <float[n, 3] a> { a = local.Op(x) s = Shape(a) y = Size(s) }")
    assert "the outputs of local.Op have the ranks that the file declares" in optimize(model)[1]


def test_a_convolution_gains_no_reader_that_would_undo_its_fusion(optimize):
    model = parse("""g (float[n, 1, h, w] x, float[1, 1, 3, 3] k) => (float[?, ?, ?, ?] y, int64[4] s) {
        c = Conv<strides = [2, 2]>(x, k) y = Relu(c) s = Shape(y) }""")
    assert [node.input[0] for node in optimize(model)[0].graph.node if node.op_type == "Shape"] == ["y"]

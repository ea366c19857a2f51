"""The files that `dimexpr optimize` writes, judged by onnx's checker and by onnxruntime."""

import os
import re
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

LEVELS = onnxruntime.GraphOptimizationLevel


def optimize(source, target, *options):
    command = [os.environ["DIMEXPR"], "optimize", source, "-o", target, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def refusal(tmp_path, *options):
    with pytest.raises(AssertionError) as refused:
        optimize(tmp_path / "source.onnx", tmp_path / "refused.onnx", *options)
    assert not (tmp_path / "refused.onnx").exists()
    return str(refused.value)


def run(path, feeds, level=LEVELS.ORT_DISABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = level, 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]).run(None, feeds)


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def dims(info):
    return [dim.dim_param or dim.dim_value or None for dim in info.type.tensor_type.shape.dim]


def operators(graph):
    return [node.op_type for node in graph.node]


@pytest.fixture
def rewritten(tmp_path):
    """Returns the optimised model, once it has passed the checker and computed what the original does.

    `levels` leaves out onnxruntime's optimiser where that refuses the original too.
    """

    def rewrite(
        model, feeds, *options, full_check=True, levels=(LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL)
    ):
        source, target = tmp_path / "source.onnx", tmp_path / "target.onnx"
        onnx.save(parser.parse_model(model) if isinstance(model, str) else model, source)
        optimize(source, target, *options)
        onnx.checker.check_model(target, full_check)
        for feed in feeds:
            for level in levels:
                for got, want in zip(run(target, feed, level), run(source, feed), strict=True):
                    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)
        return onnx.load(target)

    return rewrite


FLATTENING = """
<ir_version: {ir}, opset_import: ["" : {opset}]>
flattening (float[n, 2, 3] x {listed}) => (float[n, 6] y)
<float[6] bias = {{1, 2, 3, 4, 5, 6}}, int64[1] first = {{0}}, int64[1] rest = {{6}}, float[1] dead = {{1}}> {{
    shape = Shape(x)
    batch = Gather(shape, first)
    target = Concat<axis = 0>(batch, rest)
    flat = Reshape(x, target)
    y = Add(flat, bias)
}}
"""
LISTED = ", float[6] bias, int64[1] first, int64[1] rest, float[1] dead"


def flattening(ir=8, opset=18, listed=""):
    return parser.parse_model(FLATTENING.format(ir=ir, opset=opset, listed=listed))


def test_all_but_the_graph_is_kept(rewritten):
    model = flattening()
    model.doc_string, model.producer_name, model.model_version = "words", "maker", 7
    model.graph.doc_string = "more words"
    add = model.graph.node[-1]
    add.name, add.doc_string = "add", "adds"
    model.graph.value_info.append(helper.make_tensor_value_info("flat", TensorProto.FLOAT, ["n", 6], "flat"))
    model.graph.value_info.append(helper.make_tensor_value_info("target", TensorProto.INT64, [2]))
    for part in (model, model.graph, add, model.graph.input[0], model.graph.output[0]):
        part.metadata_props.add(key="key", value="value")
    model.MergeFromString(b"\xa0\x06\x01")  # Field 100, which no release knows.
    result = rewritten(model, [{"x": floats(4, 2, 3)}])
    assert "Shape" not in operators(result.graph)
    assert result.graph.node[-1] == add
    assert list(result.graph.value_info) == [model.graph.value_info[0]]
    assert model.graph.initializer[0] in result.graph.initializer
    assert "dead" not in [tensor.name for tensor in result.graph.initializer]
    for either in (model, result):
        for field in ("node", "initializer", "value_info"):
            either.graph.ClearField(field)
    assert result.SerializeToString() == model.SerializeToString()


@pytest.mark.parametrize("opset", [7, 8])
def test_old_files_list_their_constants_as_inputs(rewritten, opset):
    result = rewritten(flattening(3, opset, LISTED), [{"x": floats(4, 2, 3)}])
    assert result.ir_version == 3
    assert "Shape" not in operators(result.graph)
    assert [value.name for value in result.graph.input] == ["x", *(t.name for t in result.graph.initializer)]


def test_bodies_of_old_files_take_new_constants(rewritten):
    model = """
    <ir_version: 3, opset_import: ["" : 8]>
    old (float[n, 2, 3] x, bool flag, int64 trips) => (float[n, 6] y, float[n, 6] sum) {
        y = If(flag) <
            then_branch = yes () => (float[n, 6] a) { a = Flatten(x) },
            else_branch = no () => (float[n, 6] b) {
                flat = Flatten(x)
                shape = Shape(flat)
                negated = Neg(x)
                b = Reshape(negated, shape)
            }>
        sum = Loop(trips, flag, y) <body = step (int64 i, bool go, float[n, 6] s) => (bool again, float[n, 6] t) {
            again = Identity(go)
            like = Shape(y)
            turned = Transpose<perm = [0, 2, 1]>(x)
            c = Reshape(turned, like)
            t = Add(s, c)
        }>
    }
    """
    feeds = [{"x": floats(4, 2, 3), "flag": np.array(flag), "trips": np.array(2)} for flag in (True, False)]
    rewritten(model, feeds)
    rewritten(model, feeds, "--bind", "n=4")


def test_defaults_stay_replaceable_and_in_their_places(rewritten):
    model = flattening(listed=LISTED)
    model.graph.input.sort(key=lambda value: value.name)
    x = floats(4, 2, 3)
    result = rewritten(model, [{"x": x}, {"x": x, "bias": floats(6), "rest": np.array([-1])}])
    assert result.graph.input == model.graph.input
    assert len(result.graph.initializer) >= len(model.graph.initializer)


def test_a_default_that_a_binding_rules_out_is_dropped(rewritten):
    model = """
    <ir_version: 8, opset_import: ["" : 18]>
    cached (float[n] x, float[past] cache) => (float[total] y) <float[1] cache = {0}> {
        y = Concat<axis = 0>(cache, x)
    }
    """
    assert rewritten(model, [{"x": floats(2)}], "--bind", "past=1").graph.initializer
    assert not rewritten(model, [{"x": floats(2), "cache": floats(3)}], "--bind", "past=3").graph.initializer


def test_a_frozen_model_declares_every_shape(rewritten):
    result = rewritten(flattening(), [{"x": floats(4, 2, 3)}], "--bind", "n=4")
    declared = {
        info.name: dims(info)
        for info in (*result.graph.input, *result.graph.value_info, *result.graph.output)
    }
    assert declared == {"x": [4, 2, 3], "flat": [4, 6], "y": [4, 6]}


def test_an_input_keeps_a_name_that_only_a_requirement_fixes(rewritten):
    model = """
    <ir_version: 8, opset_import: ["" : 18]>
    fixed (float[n, k] x, float[m, 3] w) => (float[n, 3] y) <float[2, 2] square = {1, 2, 3, 4}> {
        turned = MatMul(x, square)
        y = MatMul(turned, w)
    }
    """
    result = rewritten(model, [{"x": floats(5, 2), "w": floats(2, 3)}])
    assert [dims(value) for value in result.graph.input] == [["n", "k"], ["m", 3]]


def test_a_traced_size_is_not_left_for_the_runtime_to_fold(rewritten):
    model = """
    <ir_version: 8, opset_import: ["" : 18]>
    traced (float[n, 4] x) => (float[n, 4] y, int64[2] shape) <float[1, 4] inner> {
        inner = Relu(x)
        y = Neg(inner)
        shape = Shape(inner)
    }
    """
    assert dims(rewritten(model, [{"x": floats(3, 4)}]).graph.value_info[0]) == ["n", 4]


@pytest.mark.parametrize(
    ("declared", "nodes"),
    [
        ("", "shape = Shape(kept) y = Identity(kept)"),
        ("", "shape = Shape(kept) y = Reshape(kept, all)"),
        (", float[2] kept", "flat = Reshape(kept, hidden) shape = Shape(flat) y = Neg(flat)"),
        (", float[2] kept", "a = Abs(kept) flat = Reshape(a, hidden) shape = Shape(flat) y = Neg(flat)"),
    ],
)
def test_a_traced_size_of_the_data_is_not_left_either(rewritten, declared, nodes):
    model = f"""
    <ir_version: 8, opset_import: ["" : 18]>
    traced (float[n] x, bool[n] mask) => (float[2] y, int64[1] shape) <int64[1] all = {{-1}} {declared}> {{
        length = Shape(x)
        zero = Sub(length, length)
        hidden = Add(zero, all)
        kept = Compress(x, mask)
        {nodes}
    }}
    """
    feeds = [{"x": floats(3), "mask": np.array([True, True, last])} for last in (True, False)]
    for options in ([], ["--bind", "n=3"]):
        output = rewritten(model, feeds, *options).graph.output[0]
        assert dims(output) == ([2] if "Neg" in nodes else [None])


def test_a_traced_rank_does_not_move_to_a_value_that_nodes_read(rewritten):
    model = """
    <ir_version: 8, opset_import: ["" : 18]>
    traced (float[n, m] x) => (float y, int64[?] shape) {
        shaped = Squeeze(x)
        y = Identity(shaped)
        shape = Shape(shaped)
    }
    """
    rewritten(model, [{"x": floats(2, 3)}])


def test_an_inlined_branch_brings_its_constants_and_declarations(rewritten):
    model = parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 18]>
    branching (float[n, 2] x, bool flag) => (float[n, 2] y, float[n, 2] z) {
        y = If(flag) <
            then_branch = yes () => (float[n, 2] a) <float[2] w = {1, 2}, float[n, 2] t> { t = Mul(x, w) a = Neg(t) },
            else_branch = no () => (float[n, 2] a) { a = Abs(x) }>
        z = If(flag) <
            then_branch = yes () => (float[n, 2] a) <float[2] w = {3, 4}, float[n, 2] t> { t = Add(x, w) a = Neg(t) },
            else_branch = no () => (float[n, 2] a) { a = Abs(x) }>
    }
    """)
    body = model.graph.node[1].attribute[0].g
    indices = numpy_helper.from_array(np.array([0, 1]))
    body.sparse_initializer.append(helper.make_sparse_tensor(body.initializer.pop(), indices, [2]))
    feeds = [{"x": floats(3, 2), "flag": np.array(True)}]
    result = rewritten(
        model, feeds, "--bind", "flag=1", full_check=False
    )  # It lets no Add read a sparse tensor.
    assert operators(result.graph) == ["Mul", "Neg", "Add", "Neg"]
    assert len(result.graph.sparse_initializer) == 1
    assert [dims(info) for info in result.graph.value_info] == [["n", 2]] * 2


CALLING = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
calling (float[n, 2, 3] x, float[m, 2, 3] w, bool flag) => (float[n, 6] y, float[m, 6] z) {
    y = local.Outer<slope = 0.25>(x, flag)
    z = local.Outer(w, flag)
}
<domain: "local", opset_import: ["" : 18, "local" : 1]>
Outer <slope: float = 0.5> (a, flag) => (b) { b = local.Inner<alpha: float = @slope>(a, flag) }
<domain: "local", opset_import: ["" : 18, "ai.onnx.ml" : 3]>
Inner <alpha> (a, flag) => (b) <float[n, 6] flat> {
    batch = Shape<end = 1>(a)
    rest = Constant<value_ints = [6]>()
    target = Concat<axis = 0>(batch, rest)
    flat = Reshape(a, target)
    b = If(flag) <
        then_branch = yes () => (float[n, 6] c) { c = LeakyRelu<alpha: float = @alpha>(flat) },
        else_branch = no () => (float[n, 6] d) { d = ai.onnx.ml.Binarizer<threshold: float = @alpha>(flat) }>
}
"""


@pytest.mark.parametrize("options", [[], ["--bind", "n=4,m=5"]])
def test_calls_give_their_attributes_and_opsets_to_what_is_inlined(rewritten, options):
    feeds = [{"x": floats(4, 2, 3), "w": floats(5, 2, 3), "flag": np.array(flag)} for flag in (True, False)]
    result = rewritten(CALLING, feeds, *options)
    assert bool(result.functions) == ("Outer" in operators(result.graph))


def test_a_function_loses_the_sizes_that_a_new_input_makes_stale(rewritten, tmp_path):
    model = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    traced (float[1, 4] x, bool flag) => (float[1, 4] y) { y = local.Choose(x, flag) }
    <domain: "local", opset_import: ["" : 18]>
    Choose (a, flag) => (b) <float[1, 4] r> {
        r = Relu(a)
        b = If(flag) <
            then_branch = yes () => (float[1, 4] p) <float[1, 4] u> { u = Neg(r) p = Exp(u) },
            else_branch = no () => (float[1, 4] q) { q = Abs(r) }>
    }
    """
    assert rewritten(model, []).functions == parser.parse_model(model).functions
    (function,) = rewritten(model, [], "--input", "x=[n, 4]").functions
    branch = function.node[1].attribute[0].g
    assert (len(function.value_info), len(branch.value_info), dims(branch.output[0])) == (0, 0, [None, None])
    x = floats(3, 4)
    (y,) = run(tmp_path / "target.onnx", {"x": x, "flag": np.array(True)}, LEVELS.ORT_ENABLE_ALL)
    np.testing.assert_allclose(y, np.exp(-np.maximum(x, 0)), rtol=1e-5)


SQUEEZING = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
squeezing (float[n, 4] x, bool flag) => (float[?] y) { y = local.Flat(x, flag) }
<domain: "local", opset_import: ["" : 18]>
Flat (a, is_single) => (b) {
    b = If(is_single) <
        then_branch = yes () => (float[?] p) { first = Constant<value_ints = [0]>() p = Squeeze(a, first) },
        else_branch = no () => (float[?] q) { all = Constant<value_ints = [-1]>() q = Reshape(a, all) }>
}
"""


def test_a_branch_that_cannot_run_never_keeps_a_model_from_loading(rewritten, tmp_path):
    rewritten(SQUEEZING, [{"x": floats(3, 4), "flag": np.array(False)}], "--bind", "n=3,flag=0")
    assert re.search(r"'then_branch' of .* cannot run at these sizes", refusal(tmp_path, "--bind", "n=3"))


# Each makes `hidden`, of the shape [n, 6], in a way that onnxruntime does not see through as it loads a model.
TARGET = "width = Shape<start = 1>(x) same = Div(width, one) target = Concat<axis = 0>(rest, same)"
HIDINGS = {
    "reshape": f"{TARGET} flat = Reshape(x, target) hidden = Relu(flat)",
    "fill": "shape = Shape(x) same = Div(shape, one) hidden = ConstantOfShape(same)",
    "call": "hidden = local.Hide(x, one)",
    "branch": """size = Size(x) zero = Sub(size, size) never = Less(size, zero)
        hidden = If(never) <
            then_branch = t () => (float[] p) { p = Unsqueeze(x, one) },
            else_branch = e () => (float[] q) { q = Neg(x) }>""",
}
FAILING = "w = Constant<value = float[2, 1] {1, 2}>() product = MatMul(hidden, w)"
BRANCHING = f"""If(flag) <
    then_branch = yes () => (float[?, ?] a) {{ a = Neg(hidden) }},
    else_branch = no () => (float[?, ?] product) {{ {FAILING} }}>"""
READERS = {
    "branch": f"y = {BRANCHING}",
    "loop": f"""y = Loop(none, flag, x) <body = step (int64 i, bool go, float[?, ?] v) => (bool on, float[?, ?] s) {{
        on = Identity(go) {FAILING} s = Add(v, product) }}>""",
    "nested": f"""skips = Less(none, one) y = If(skips) <
        then_branch = outer () => (float[?, ?] inner) {{ inner = {BRANCHING} }},
        else_branch = other () => (float[?, ?] c) {{ c = Abs(x) }}>""",
}


def hiding(hidden, reader):
    return f"""
    <ir_version: 8, opset_import: ["" : 18, "local" : 1]>
    hiding (float[n, 6] x, float[m] other, bool flag, int64 none) => (float[?, ?] y, float[m] z, float[n, 6] shown)
    <int64[1] one = {{1}}, int64[1] rest = {{-1}}> {{
        {HIDINGS[hidden]}
        {READERS[reader]}
        shown = Identity(hidden)
        needless = Reshape(other, rest)
        z = Neg(needless)
    }}
    <domain: "local", opset_import: ["" : 18]>
    Hide (p, one) => (q) {{ shape = Shape(p) same = Div(shape, one) q = Reshape(p, same) }}
    """


HIDING_FEEDS = [{"x": floats(3, 6), "other": floats(4), "flag": np.array(True), "none": np.array(0)}]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("hidden", HIDINGS)
def test_what_hides_shapes_from_a_body_that_cannot_run_stays(rewritten, tmp_path, hidden, reader):
    for options in ([], ["--bind", "m=4"]):
        result = rewritten(hiding(hidden, reader), HIDING_FEEDS, *options, full_check=False)
        assert ["other"] in [node.input for node in result.graph.node]
    assert "learns them from 'x'" in refusal(tmp_path, "--bind", "n=3")


def test_a_body_that_is_dropped_keeps_nothing(rewritten):
    result = rewritten(hiding("reshape", "branch"), HIDING_FEEDS, "--bind", "n=3,flag=1")
    assert not {"If", "Reshape"} & set(operators(result.graph))


def test_a_frozen_model_declares_nothing_new_to_a_body_that_cannot_run(rewritten):
    model = hiding("reshape", "branch").replace("[n, 6]", "[3, 6]")
    result = rewritten(model, HIDING_FEEDS, "--bind", "m=4", levels=[LEVELS.ORT_DISABLE_ALL])
    assert not any(dims(info) for info in result.graph.value_info if info.name in ("flat", "hidden"))


def test_an_assumption_tells_a_body_nothing(rewritten):
    model = hiding("fill", "branch").replace("[n, 6]", "[n, d]")
    rewritten(model, HIDING_FEEDS, "--assume", "d == 6")


def test_branches_of_an_old_if_may_differ_in_shape(rewritten, tmp_path):
    model = """
    <ir_version: 5, opset_import: ["" : 10]>
    old (float[n, 6] x, bool flag) => (float[?, ?] y)
    <int64[1] rest = {-1}, int64[1] two = {2}, int64[1] three = {3}> {
        y = If(flag) <
            then_branch = yes () => (float[?, ?] a) { s = Concat<axis = 0>(rest, two) a = Reshape(x, s) },
            else_branch = no () => (float[?, ?] b) { t = Concat<axis = 0>(rest, three) b = Reshape(x, t) }>
    }
    """
    feeds = [{"x": floats(2, 6), "flag": np.array(flag)} for flag in (True, False)]
    rewritten(model, feeds, levels=[LEVELS.ORT_DISABLE_ALL])
    assert "If" not in operators(rewritten(model, feeds[:1], "--bind", "n=2,flag=1").graph)
    assert "differ in shape" in refusal(tmp_path, "--bind", "n=2")


def test_no_shape_is_newly_read_after_such_an_if(rewritten):
    model = """
    <ir_version: 5, opset_import: ["" : 10]>
    old (float[n, m] x, float[2, 3] w, bool flag) => (float[?, ?] y, int64[2] shape) {
        y = If(flag) <
            then_branch = yes () => (float[?, ?] a) { a = Neg(w) },
            else_branch = no () => (float[?, ?] b) { b = Neg(x) }>
        sizes = Shape(x)
        zeros = Sub(sizes, sizes)
        same = Reshape(y, zeros)
        shape = Shape(same)
    }
    """
    rewritten(
        model, [{"x": floats(4, 5), "w": floats(2, 3), "flag": np.array(flag)} for flag in (True, False)]
    )


def test_all_sizes_or_none_are_bound_before_a_node_that_onnxruntime_misinfers(rewritten, tmp_path):
    model = """
    <ir_version: 5, opset_import: ["" : 10]>
    old (float[n, m] x, float[n, m, 4] w) => (float[?, ?, ?] y) {
        shape = Shape(x)
        same = Reshape(x, shape)
        last = Unsqueeze<axes = [-1]>(same)
        y = Mul(last, w)
    }
    """
    feeds = [{"x": floats(2, 3), "w": floats(2, 3, 4)}]
    assert "Shape" in operators(rewritten(model, feeds, full_check=False).graph)
    assert "Shape" not in operators(rewritten(model, feeds, "--bind", "n=2,m=3", full_check=False).graph)
    assert "infers a wrong shape" in refusal(tmp_path, "--bind", "m=3")


def test_an_initializer_that_onnxruntime_would_ignore_is_refused(rewritten, tmp_path):
    model = """
    <ir_version: 8, opset_import: ["" : 18]>
    shadowing (float[2] x, bool flag) => (float[2] y) <float[2] w = {1, 2}> {
        sum = Add(x, w)
        branched = If(flag) <
            then_branch = yes () => (float[2] a) <float[2] w = {5, 6}> { a = Mul(sum, w) },
            else_branch = no () => (float[2] b) { b = Mul(x, FACTOR) }>
        y = Sub(branched, w)
    }
    """
    rewritten(model.replace("FACTOR", "x"), [{"x": floats(2), "flag": np.array(True)}])
    onnx.save(parser.parse_model(model.replace("FACTOR", "w")), tmp_path / "source.onnx")
    assert "has an initializer 'w'" in refusal(tmp_path)


def test_a_graph_may_be_passed_to_a_function(rewritten):
    model = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    passing (float[n] x, bool flag) => (float[?] y) {
        same = Identity(x)
        y = local.Choose<taken = yes () => (float[2] a) { a = Constant<value_floats = [1.0, 2.0]>() }>(same, flag)
    }
    <domain: "local", opset_import: ["" : 18]>
    Choose <taken> (p, flag) => (q) {
        q = If(flag) <then_branch: graph = @taken, else_branch = no () => (float[?] b) { b = Abs(p) }>
    }
    """
    result = rewritten(model, [{"x": floats(3), "flag": np.array(flag)} for flag in (True, False)])
    assert "Identity" not in operators(result.graph)


def test_external_weights_are_found_from_another_folder(tmp_path):
    model, feeds = flattening(), {"x": floats(4, 2, 3)}
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(floats(6), "bias"))
    source, target = tmp_path / "source.onnx", tmp_path / "new" / "target.onnx"
    target.parent.mkdir()
    onnx.save(model, source, save_as_external_data=True, location="weights.bin", size_threshold=0)
    want = run(source, feeds)
    optimize(source, target)
    (tmp_path / "weights.bin").unlink()
    onnx.checker.check_model(target, full_check=True)
    np.testing.assert_equal(run(target, feeds), want)
    assert "weights.bin" in optimize(source, target).stderr


def test_weights_in_bodies_and_constant_nodes_are_streamed(tmp_path):
    model = parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 18]>
    heavy (float[1] x, bool flag) => (float[?] y) {
        y = If(flag) <
            then_branch = yes () => (float[?] a) <float[1] w = {0}> { a = Add(x, w) },
            else_branch = no () => (float[?] b) { v = Constant<value = float[1] {0}>() b = Add(x, v) }>
    }
    """)
    weights = numpy_helper.from_array(np.ones(12 << 20, np.float32), "w")
    yes, no = (attribute.g for attribute in model.graph.node[0].attribute)
    yes.initializer[0].CopyFrom(weights)
    no.node[0].attribute[0].t.CopyFrom(weights)
    onnx.save(model, tmp_path / "source.onnx")
    optimize(tmp_path / "source.onnx", tmp_path / "target.onnx", "--limit", f"memory={4 << 20}")
    for flag in (True, False):
        assert (
            run(tmp_path / "target.onnx", {"x": np.ones(1, np.float32), "flag": np.array(flag)})[0] == 2
        ).all()

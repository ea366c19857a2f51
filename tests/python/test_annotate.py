"""`dimexpr check -o`, judged by onnx's checker and by onnxruntime."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, parser

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples" / "models"

VARIED = """
<ir_version: 8, opset_import: ["" : 18, "local" : 1]>
varied (float[n, ?] x, bool flag) => (int64[2, found] where, float[?, ?] picked, seq(float[?, ?]) pieces) {
    where = NonZero(x)
    places = Cast<to = 1>(where)
    doubled = local.Twice(x)
    picked = If(flag) <
        then_branch = yes () => (float[?, ?] a) { a = Relu(doubled) },
        else_branch = no () => (float[?, ?] b) { b = Neg(doubled) }>
    pieces = SequenceConstruct(picked, doubled)
}
<domain: "local", opset_import: ["" : 18]>
Twice (a) => (b) { b = Concat<axis = 0>(a, a) }
"""


def check(*arguments):
    command = [os.environ["DIMEXPR"], "check", "--json", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def run(model, feeds):
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, feeds)


def dims(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def image(*shape):
    return {"image": np.random.default_rng(0).normal(size=shape).astype(np.float32)}


@pytest.fixture(params=["unet", "varied"])
def case(request, tmp_path):
    if request.param == "unet":
        return EXAMPLES / "unet.onnx", image(2, 3, 16, 24)
    onnx.save(parser.parse_model(VARIED), tmp_path / "varied.onnx")
    return tmp_path / "varied.onnx", {"x": np.eye(3, 5, dtype=np.float32), "flag": np.array(True)}


def test_passes_the_checker_runs_and_checks_the_same(case, tmp_path):
    source, feeds = case
    saved = tmp_path / "saved.onnx"
    before = check(source, "-o", saved)
    onnx.checker.check_model(saved, full_check=True)
    np.testing.assert_equal(run(saved, feeds), run(source, feeds))
    assert check(saved).stdout == before.stdout
    model = onnx.load(saved)
    described = [info.name for info in (*model.graph.value_info, *model.graph.output)]
    assert sorted(described) == sorted(name for node in model.graph.node for name in node.output)


def test_written_formulas_are_the_sizes_of_a_real_run(tmp_path):
    check(EXAMPLES / "unet.onnx", "-o", tmp_path / "saved.onnx")
    model = onnx.load(tmp_path / "saved.onnx")
    model.graph.output.extend(model.graph.value_info)
    results = run(model.SerializeToString(), image(2, 3, 16, 24))
    sizes = {"batch": 2, "height": 16, "width": 24}
    for info, result in zip(model.graph.output, results, strict=True):
        assert tuple(eval(str(dim), {}, sizes) for dim in dims(info)) == result.shape


def test_all_else_is_kept(tmp_path):
    model = parser.parse_model(VARIED)
    model.graph.output[1].doc_string = "kept"
    model.graph.output[1].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    unknown_field = b"\xfa\x7f\x03abc"
    for message in (model, model.graph, model.graph.node[0], model.graph.output[1]):
        message.MergeFromString(unknown_field)
    path = tmp_path / "model.onnx"
    onnx.save(model, path)
    check(path, "-o", path)
    saved = onnx.load(path)
    assert [dims(info) for info in saved.graph.output[:2]] == [[2, "found"], ["2*n", "x_1"]]
    assert saved.graph.output[1].doc_string == "kept"
    assert saved.graph.output[1].type.tensor_type.shape.dim[0].denotation == "DATA_BATCH"
    assert path.read_bytes().count(unknown_field) == 4
    for graph in (saved.graph, model.graph):
        del graph.value_info[:], graph.output[:]
        for branch in graph.node[3].attribute:
            del branch.g.output[:]
    assert saved.SerializeToString() == model.SerializeToString()


def test_new_input_shapes_are_written(tmp_path):
    saved = tmp_path / "saved.onnx"
    check(EXAMPLES / "fixed.onnx", "--input", "image=[1,3,h,w]", "-o", saved)
    assert run(saved, image(1, 3, 5, 7))[0].shape == (1, 10)
    check(EXAMPLES / "unet.onnx", "--bind", "height=16,width=8", "-o", saved)
    graph = onnx.load(saved).graph
    assert (dims(graph.input[0]), dims(graph.output[0])) == (["batch", 3, 16, 8], ["batch", 2, 16, 8])


def test_external_weights_are_warned_of_only_in_another_folder(tmp_path):
    source = tmp_path / "model.onnx"
    onnx.save(onnx.load(EXAMPLES / "unet.onnx"), source, save_as_external_data=True, location="weights.bin")
    assert check(source, "-o", tmp_path / "beside.onnx").stderr == ""
    assert run(tmp_path / "beside.onnx", image(1, 3, 8, 8))[0].shape == (1, 2, 8, 8)
    (tmp_path / "weights.bin").unlink()
    (tmp_path / "elsewhere").mkdir()
    assert "'weights.bin'" in check(source, "-o", tmp_path / "elsewhere" / "moved.onnx").stderr


def test_json_survives_any_name(tmp_path):
    x = helper.make_tensor_value_info('"高\x1b\nXX', TensorProto.FLOAT, ["长 度"])
    model = helper.make_model(helper.make_graph([], "names", [x], [x]), ir_version=8)
    (tmp_path / "names.onnx").write_bytes(model.SerializeToString())
    assert json.loads(check(tmp_path / "names.onnx").stdout)["values"][x.name]["shape"] == ["'长 度'"]
    (tmp_path / "names.onnx").write_bytes(model.SerializeToString().replace(b"XX", b"\xff\xfe"))
    assert json.loads(check(tmp_path / "names.onnx").stdout)["inputs"][0].endswith("\\xff\\xfe")

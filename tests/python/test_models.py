"""check() and infer_shapes(), judged by the command and by onnxruntime."""

import gc
import json
import pickle
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization

import dimexpr

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples" / "models"
UNET, MISTAKE, FIXED, DETECT = (EXAMPLES / f"{name}.onnx" for name in ("unet", "mistake", "fixed", "detect"))
UINT8 = quantization.QuantType.QUInt8  # With signed weights, sums saturate on some CPUs.


def command(*arguments):
    installed = Path(sysconfig.get_path("scripts"), "dimexpr")
    return subprocess.run(
        [installed, *map(str, arguments)], capture_output=True, text=True, check=False
    ).stdout


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 18, "custom" : 1]> {graph}')


def run(model, **feeds):
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feeds), strict=True))


def image(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(
    ("model", "options", "flags"),
    [
        (UNET, {}, []),
        (MISTAKE, {}, []),
        (DETECT, {}, []),
        (DETECT, {"bind": {"u0": 9}}, ["--bind", "u0=9"]),
        (UNET, {"runtime": "onnxruntime"}, ["--runtime", "onnxruntime"]),
        (UNET, {"bind": {"batch": 2, "height": np.int64(101)}}, ["--bind", "batch=2,height=101"]),
        (UNET, {"bind": {dimexpr.symbol("width"): 16}}, ["--bind", "width=16"]),
        (UNET, {"assume": "height % 32 == 0"}, ["--assume", "height % 32 == 0"]),
        (UNET, {"assume": [dimexpr.symbol("width") >= 64]}, ["--assume", "width >= 64"]),
        (FIXED, {"inputs": {"image": ["n", 3, "2*h", 8]}}, ["--input", "image=[n,3,2*h,8]"]),
        (FIXED, {"inputs": {"image": "[2, 3, h, w]"}}, ["--input", "image=[2,3,h,w]"]),
        (UNET, {"inputs": {"image": [None, 3, -1, "?"]}}, ["--input", "image=[image_0,3,image_2,image_3]"]),
    ],
)
def test_a_report_is_what_the_command_prints(model, options, flags):
    report = dimexpr.check(model, **options)
    assert f"{report}\n" == command("check", model, *flags)
    assert f"{dimexpr.explain(model, report.outputs[0], **options)}\n" == command(
        "explain", model, report.outputs[0], *flags
    )
    want = json.loads(command("check", "--json", model, *flags))
    assert (report.inputs, report.outputs) == (want["inputs"], want["outputs"])
    assert [
        (name, v.dtype, None if v.shape is None else list(v.shape)) for name, v in report.values.items()
    ] == [(name, v["dtype"], v["shape"]) for name, v in want["values"].items()]
    for part in ("requirements", "settled", "data_requirements", "runtime_requirements", "trusted"):
        got = [(str(item), item.reason, item.node.name, item.node.op) for item in getattr(report, part)]
        assert got == [(item["expr"], item["reason"], item["node"], item["op"]) for item in want[part]]
    for part in ("errors", "warnings"):
        got = [(item.code, str(item), item.note, item.help) for item in getattr(report, part)]
        assert got == [(item["code"], item["message"], item["note"], item["help"]) for item in want[part]]
    assert bool(report) == (not want["errors"])
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_strict_report_is_true_only_if_nothing_is_left_open():
    sizes = "height % 8 == 0 and width % 8 == 0 and height >= 8 and width >= 8"
    assert dimexpr.check(UNET, assume=sizes, strict=True)
    assert not dimexpr.check(UNET, strict=True)
    assert not dimexpr.check(DETECT, assume="boxes >= 10", strict=True)
    unknown = dimexpr.check(parse("g (float[n] x) => (float[n] y) { y = custom.Op (x) }"), strict=True)
    assert not unknown
    assert [(item.node.op, item.condition) for item in unknown.unchecked] == [("custom.Op", None)]
    assert not pickle.loads(pickle.dumps(unknown))


def test_a_rank_that_follows_a_size_has_cases():
    value = dimexpr.check(parse("g (float[n, 3] x) => (y) { y = Squeeze (x) }")).values["y"]
    condition, squeezed, kept = value.cases
    assert (value.shape, str(condition), squeezed.shape, kept.shape) == (None, "n == 1", (3,), ("n", 3))


def test_every_form_of_a_model():
    data = UNET.read_bytes()
    for model in [str(UNET), data, bytearray(data), memoryview(data), onnx.load(UNET)]:
        assert dimexpr.check(model) == dimexpr.check(UNET)


def test_formulas_outlive_their_report_and_join_others():
    _, _, half, _ = dimexpr.check(UNET.read_bytes()).values["down1/pool_out"].shape
    rules = [requirement.condition for requirement in dimexpr.check(UNET).requirements]
    gc.collect()
    assert dimexpr.prove(2 * half == dimexpr.symbol("height"), assume=rules)


def test_a_formula_is_one_key_however_a_report_spells_it():
    model = parse(
        "g (float[1, 1, n] x) => (float[1, 1, ?] y) { y = MaxPool<kernel_shape=[3], strides=[2]>(x) }"
    )
    assert dimexpr.check(model).values["y"].shape[2] in {(dimexpr.symbol("n") - 3) // 2 + 1}
    assert dimexpr.check(MISTAKE).errors[0].condition in {False}


def test_a_symbol_for_contents_may_be_negative():
    model = parse("g (int64 start, int64 end, int64 step) => (int64[?] y) { y = Range(start, end, step) }")
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.array(value), name) for name, value in [("start", 0), ("step", 1)]
    )
    del model.graph.input[2], model.graph.input[0]
    (length,) = pickle.loads(pickle.dumps(dimexpr.check(model))).values["y"].shape
    (end,) = length.symbols
    assert not dimexpr.prove(length == end)
    for value in (-3, 0, 4):
        assert dimexpr.evaluate(length + 0, {end: value}) == len(run(model, end=np.array(value))["y"])


def test_values_that_are_unknown_or_not_tensors():
    model = parse("g (float[n] x) => (float[n] y) { s = SequenceConstruct(x) u = custom.Odd(x) y = Neg(x) }")
    report = dimexpr.check(model)
    assert [(report.values[name].dtype, report.values[name].shape) for name in "su"] == [(None, None)] * 2
    assert "float32[n]" in str(report.values["s"])
    assert report and "Odd" in report.warnings[0].message
    with pytest.warns(dimexpr.ShapeWarning, match="Odd"):
        dimexpr.infer_shapes(model)


def test_names_that_are_not_utf8():
    report = dimexpr.check(UNET.read_bytes().replace(b"mask", b"ma\xffk").replace(b"batch", b"ba\xffch"))
    assert report.outputs == [r"ma\xffk"]
    batch = report.values[r"ma\xffk"].shape[0]
    assert batch + batch == 2 * batch


@pytest.mark.parametrize(
    ("model", "options", "exception", "message"),
    [
        (EXAMPLES / "absent.onnx", {}, FileNotFoundError, "absent.onnx"),
        (EXAMPLES, {}, OSError, "folder"),
        (__file__, {}, dimexpr.ParseError, "not an ONNX model"),
        (UNET.read_bytes()[:500], {}, dimexpr.ParseError, "cut off"),
        (b"", {}, dimexpr.ParseError, "empty"),
        (3, {}, TypeError, "not int"),
        (UNET, {"bind": {"hieght": 8}}, ValueError, "'height'"),
        (UNET, {"bind": {"height": -1}}, ValueError, "negative"),
        (UNET, {"bind": {"height": 8.0}}, TypeError, "float"),
        (UNET, {"assume": "height %"}, dimexpr.ParseError, "height %: column 9"),
        (UNET, {"assume": "height"}, ValueError, "condition"),
        (UNET, {"assume": "height > 8", "bind": {"height": 8}}, dimexpr.ContradictionError, "cannot hold"),
        (UNET, {"inputs": {"picture": [1]}}, ValueError, "'image'"),
        (UNET, {"inputs": {"image": "[1,"}}, dimexpr.ParseError, r"\[1,"),
        (UNET, {"limits": {"memory": 1000}}, dimexpr.LimitError, "memory"),
    ],
    ids=lambda value: value if isinstance(value, str) and "/" not in value else "",
)
def test_mistakes(model, options, exception, message):
    with pytest.raises(exception, match=message):
        dimexpr.check(model, **options)


def test_inferred_shapes_are_those_of_a_run():
    model = onnx.load(UNET)
    annotated = dimexpr.infer_shapes(model)
    assert model == onnx.load(UNET)
    onnx.checker.check_model(annotated)
    annotated.graph.output.extend(annotated.graph.value_info)
    assert len(annotated.graph.output) == len(model.graph.node)
    tensors = run(annotated, image=image(2, 3, 16, 24))
    sizes = {"batch": 2, "height": 16, "width": 24}
    for info in annotated.graph.output:
        dims = [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]
        assert tuple(dimexpr.evaluate(dim, sizes) for dim in dims) == tensors[info.name].shape


def test_infer_shapes_refuses_a_model_that_cannot_run():
    with pytest.raises(dimexpr.ShapeError, match="cannot multiply") as caught:
        dimexpr.infer_shapes(MISTAKE)
    assert pickle.loads(pickle.dumps(caught.value)).report.errors[0].node.name == "attend"


def test_infer_shapes_feeds_the_quantiser(tmp_path):
    feeds = {"image": image(1, 3, 16, 16)}

    class Reader(quantization.CalibrationDataReader):
        batches = iter([feeds])

        def get_next(self):
            return next(self.batches, None)

    quantization.quantize_static(
        dimexpr.infer_shapes(onnx.load(UNET)),
        tmp_path / "int8.onnx",
        Reader(),
        activation_type=UINT8,
        weight_type=UINT8,
    )
    quantised = onnx.load(tmp_path / "int8.onnx")
    assert "QuantizeLinear" in {node.op_type for node in quantised.graph.node}
    want = run(onnx.load(UNET), **feeds)["mask"]
    np.testing.assert_allclose(run(quantised, **feeds)["mask"], want, atol=0.1 * np.abs(want).max())


def test_the_quantiser_needs_types_that_onnx_cannot_infer(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 18, "com.microsoft" : 1]>
        g (float[n, 2] x) => (float[n, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
            a = com.microsoft.FastGelu(x)
            b = MatMul(a, w)
            y = com.microsoft.FastGelu(b)
        }""")
    path = tmp_path / "int8.onnx"
    with pytest.raises(RuntimeError, match="Unable to find data type"):
        quantization.quantize_dynamic(onnx.shape_inference.infer_shapes(model), path)
    quantization.quantize_dynamic(dimexpr.infer_shapes(model), path, weight_type=UINT8)
    assert "MatMulInteger" in {node.op_type for node in onnx.load(path).graph.node}
    x = image(5, 2)
    np.testing.assert_allclose(run(onnx.load(path), x=x)["y"], run(model, x=x)["y"], atol=0.1)

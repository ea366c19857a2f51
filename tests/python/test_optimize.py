"""`dimexpr.optimize`, against the command and onnxruntime."""

import dataclasses
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import dimexpr

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples" / "models"
HEADS = EXAMPLES / "heads.onnx"


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "local": 1]> {text}')


def run(model, **feeds):
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, feeds)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ({}, []),
        ({"bind": {"batch": 2}, "assume": "seq >= 2"}, ["--bind", "batch=2", "--assume", "seq >= 2"]),
        ({"inputs": {"tokens": ["n", "n", 8]}}, ["--input", "tokens=[n, n, 8]"]),
    ],
)
def test_it_writes_and_prints_what_the_command_does(arguments, options, tmp_path):
    command = [os.environ["DIMEXPR"], "optimize", HEADS, "-o", tmp_path / "command.onnx", *options]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    returned = dimexpr.optimize(HEADS, **arguments)
    saved = dimexpr.optimize(HEADS, tmp_path / "saved.onnx", **arguments)
    assert (tmp_path / "saved.onnx").read_bytes() == (tmp_path / "command.onnx").read_bytes()
    assert returned.model == onnx.load(tmp_path / "saved.onnx")
    assert saved == dataclasses.replace(returned, model=None)
    assert f"{saved}\n" == printed
    assert all(reliance in printed for reliance in saved.relies_on)
    assert len(saved.relies_on) == bool(options)


@pytest.mark.parametrize("read", [str, Path.read_bytes, onnx.load])
def test_each_kind_of_model_computes_the_same(read):
    smaller = dimexpr.optimize(read(HEADS)).model.SerializeToString()
    tokens = np.random.default_rng(0).random((2, 5, 8), np.float32)
    np.testing.assert_array_equal(run(smaller, tokens=tokens), run(HEADS, tokens=tokens))


def test_the_counts_are_those_of_the_files():
    rewrite = dimexpr.optimize(HEADS)
    old, new = ([node.op_type for node in model.graph.node] for model in (onnx.load(HEADS), rewrite.model))
    assert rewrite.operators == {op: (old.count(op), new.count(op)) for op in {*old, *new} - {"Constant"}}
    lost = [before - after for before, after in rewrite.operators.values()]
    assert lost == sorted(lost, reverse=True)
    assert repr(rewrite) == f"<Rewrite before=22 after={22 - sum(lost)} relies_on=0>"


def test_a_result_is_frozen_and_can_be_pickled():
    rewrite = dimexpr.optimize(HEADS)
    assert pickle.loads(pickle.dumps(rewrite)) == rewrite
    with pytest.raises(dataclasses.FrozenInstanceError):
        rewrite.model = None


def test_a_file_is_replaced_in_place_with_no_onnx_package(tmp_path):
    path = shutil.copy(HEADS, tmp_path)
    script = "import sys; sys.modules['onnx'] = None; import dimexpr; dimexpr.optimize(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, path, path], check=True)
    assert onnx.load(path) == dimexpr.optimize(HEADS).model


def test_a_shape_error_is_raised_with_its_report(tmp_path):
    with pytest.raises(dimexpr.ShapeError, match="cannot multiply") as caught:
        dimexpr.optimize(EXAMPLES / "mistake.onnx", tmp_path / "new.onnx")
    assert caught.value.report.errors[0].node.name == "attend"
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("model", "output", "arguments", "error", "message"),
    [
        (EXAMPLES / "absent.onnx", "new", {}, FileNotFoundError, "absent.onnx"),
        (b"<html>", "new", {}, dimexpr.ParseError, "not an ONNX model"),
        (HEADS, "absent/new", {}, OSError, "absent/new.*cannot create the file"),
        (HEADS, "new\0", {}, ValueError, "null"),
        (HEADS, "new", {"bind": {"depth": 1}}, ValueError, "no input size named"),
        (HEADS, "new", {"limits": {"rank": 2}}, dimexpr.LimitError, "rank limit of 2"),
        (EXAMPLES / "detect.onnx", "new", {"bind": {"u0": 10}}, ValueError, "known only at run time"),
    ],
)
def test_a_failure_names_its_cause_and_writes_nothing(model, output, arguments, error, message, tmp_path):
    with pytest.raises(error, match=message):
        dimexpr.optimize(model, f"{tmp_path}/{output}", **arguments)
    assert not any(tmp_path.iterdir())


def test_warnings_point_at_the_caller():
    model = parse("g (float[n] x) => (float[?] y) { y = local.Mystery(x) }")
    with pytest.warns(dimexpr.ShapeWarning, match="Mystery") as caught:
        dimexpr.optimize(model)
    assert caught[0].filename == __file__


def test_external_weights_are_taken_along_or_missed(tmp_path):
    model = parse("g (float[n] x) => (float[n] y) { y = Add(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(1, 3, np.float32), "w"))
    source, near, far = (tmp_path / name for name in ("model.onnx", "near/new.onnx", "far/new.onnx"))
    onnx.save(model, source, save_as_external_data=True, location="weights.bin", size_threshold=0)
    near.parent.mkdir()
    dimexpr.optimize(source, near)
    assert run(near, x=np.ones(2, np.float32))[0].tolist() == [4, 4]
    (tmp_path / "weights.bin").unlink()
    far.parent.mkdir()
    with pytest.warns(dimexpr.ShapeWarning, match="weights.bin"):
        dimexpr.optimize(source, far)

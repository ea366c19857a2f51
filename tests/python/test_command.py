"""What the command does with a terminal, a large file, and diagnostics that are not about one node."""

import json
import os
import pty
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser


def saved(folder, graph, opset=18):
    path = folder / "model.onnx"
    onnx.save(parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {graph}'), path)
    return path


def report_on(*arguments):
    command = [os.environ["DIMEXPR"], "check", "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


@pytest.mark.parametrize(
    ("settings", "colored"),
    [
        ({}, True),
        ({"TERM": "xterm", "NO_COLOR": ""}, True),
        ({"TERM": "xterm", "NO_COLOR": "1"}, False),
        ({"TERM": "dumb"}, False),
    ],
)
@pytest.mark.parametrize(("name", "label"), [("model.onnx", b"ok:"), ("absent.onnx", b"error:")])
def test_a_terminal_gets_colors_unless_it_declines(settings, colored, name, label, tmp_path):
    saved(tmp_path, "g (float[n] x) => (float[n] y) { y = Relu(x) }")
    environment = {key: value for key, value in os.environ.items() if key not in ("TERM", "NO_COLOR")}
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as output:
        command = [os.environ["DIMEXPR"], "check", tmp_path / name]
        subprocess.run(command, stdout=output, stderr=output, env=environment | settings, check=False)
        os.write(terminal, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += shown.read(4096)
    assert label in text
    assert (b"\x1b[" in text) == colored


def test_json_tells_which_nodes_a_diagnostic_is_about(tmp_path):
    graph = """g (float[n] x, float[2] a, float[3] b) => (float y) {
        [first] p = MatMul(x, a)
        [second] y = MatMul(x, b)
    }"""
    report = report_on(saved(tmp_path, graph, opset=99))
    assert [(error["node"], error["other_node"]) for error in report["errors"]] == [("second", "first")]
    assert [(it["code"], it["node"], it["op"], it["output"]) for it in report["warnings"]] == [
        ("newer-opset", None, None, None)
    ]


def test_large_weights_are_copied_whole(tmp_path):
    """The command lets go of a file's pages as it passes them, and writes in chunks."""
    path = saved(tmp_path, "g (int64[n] i) => (int32[?] y) { y = Gather(table, i) }")
    model = onnx.load(path)
    table = np.arange(3_000_000, dtype=np.int32)
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    onnx.save(model, path)
    assert report_on(path, "-o", path)["values"]["y"] == {"dtype": "int32", "shape": ["n"]}
    np.testing.assert_array_equal(numpy_helper.to_array(onnx.load(path).graph.initializer[0]), table)

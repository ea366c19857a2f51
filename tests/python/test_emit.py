"""`emit`: the compiled file against onnxruntime's outputs, and against `cost` at the same sizes."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "docs" / "examples" / "models"
COMMAND = os.environ.get("DIMEXPR") or shutil.which("dimexpr")
STRICT = ["cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]

pytestmark = pytest.mark.skipif(not COMMAND, reason="set DIMEXPR to the built command")


def dimexpr(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


def save(folder, text):
    path = folder / "model.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "own": 1]> g {text}'), path)
    return path


class Emitted:
    """A model's file, linked with no library at all."""

    def __init__(self, folder, model, *options):
        source, library = folder / "shapes.c", folder / "shapes.so"
        done = dimexpr("emit", model, "-o", source, *options)
        assert done.returncode == 0, done.stderr
        self.warnings, self.text = done.stderr, source.read_text()
        link = ["-O2", "-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-Wl,--no-undefined"]
        subprocess.run([*STRICT, *link, source, "-o", library], check=True)
        self.library = ctypes.CDLL(str(library))
        self.width = 1 + int(re.search(r"rank, sizes\[(\d+)\]", self.text)[1])

    def names(self, kind):
        count = int(re.search(rf"shapes_{kind}_count = (\d+)", self.text)[1])
        *names, end = (ctypes.c_char_p * (count + 1)).in_dll(self.library, f"shapes_{kind}_names")
        assert end is None
        return [name.decode() for name in names]

    def run(self, *inputs):
        """Returns the outputs' shapes, the arena's size and each tensor's place; or the refusal."""
        arrays = [(ctypes.c_int64 * len(sizes))(*sizes) for sizes in inputs]
        pointers = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, arrays))
        tensors, arena = self.names("tensor"), self.width * len(self.names("output"))
        result, why = (ctypes.c_int64 * (arena + 3 + 2 * len(tensors)))(), ctypes.c_char_p()
        if status := self.library.shapes_run(pointers, result, ctypes.byref(why)):
            return status, why.value.decode()
        rows = [result[start : start + self.width] for start in range(0, arena, self.width)]
        places = {name: result[arena + 1 + 2 * i : arena + 3 + 2 * i] for i, name in enumerate(tensors)}
        return [row[1 : 1 + row[0]] if row[0] >= 0 else None for row in rows], result[arena], places


@pytest.mark.parametrize("model", [MODELS / "unet.onnx", MODELS / "heads.onnx", MODELS / "tagger.pt2"])
def test_agrees_with_check_and_cost(model, tmp_path):
    emitted = Emitted(tmp_path, model)
    for sizes in json.loads(dimexpr("sizes", model, "--sample", 4, "--json").stdout)["sizes"]:
        bind = ["--bind", ",".join(f"{name}={size}" for name, size in sizes.items())]
        values = json.loads(dimexpr("check", model, "--json", *bind).stdout)["values"]
        cost = json.loads(dimexpr("cost", model, "--json", "--all", *bind).stdout)
        assert emitted.run(*(values[name]["shape"] for name in emitted.names("input"))) == (
            [values[name]["shape"] for name in emitted.names("output")],
            cost["arena_bytes"],
            {name: [place["offset"], place["bytes"]] for name, place in cost["values"].items()},
        )


def test_a_paddle_program(tmp_path):
    emitted = Emitted(tmp_path, ROOT / "fuzz" / "corpus" / "paddle" / "conv_padded.json")
    assert emitted.names("output")


def test_a_size_through_floats_agrees_with_onnxruntime(tmp_path):
    graph = '(float[n] x) => (float[?] y) <float[1] s = {0.7}> { y = Resize(x, "", s) }'
    model = save(tmp_path, graph)
    emitted, session = Emitted(tmp_path, model), onnxruntime.InferenceSession(model)
    for n in range(2, 200):
        assert emitted.run([n])[0] == [list(session.run(None, {"x": np.zeros(n, np.float32)})[0].shape)]
    assert "Not checked: a size is exact in float32" in emitted.text


def test_refusals(tmp_path):
    emitted = Emitted(tmp_path, MODELS / "unet.onnx", "--bind", "batch=2", "--assume", "width <= 2**40")
    assert emitted.run([2, 3, 8, 16])[0] == [[2, 2, 8, 16]]
    assert emitted.run([2, 3, 12, 16]) == (1, "up3/concat requires height % 8 == 0")
    assert emitted.run([2, 4, 8, 16]) == (1, "axis 1 of input image does not fit 3")
    assert emitted.run([3, 3, 8, 16]) == (1, "the program requires batch == 2")
    assert emitted.run([2, 3, 8, 2**41])[0] == 1
    assert emitted.run([2, 3, 2**40, 2**40])[0] == 2


def test_input_values_and_a_rank_that_follows_them(tmp_path):
    graph = """(float[n] x, int64[1] times, int64 spare, bool flat) => (float[?] y, float[?] z) {
        y = Tile(x, times)
        z = If(flat) <then_branch = a () => (float[?] r) { r = Identity(x) },
                      else_branch = b () => (float[?, ?] r) { r = Flatten<axis = 0>(x) }> }"""
    emitted = Emitted(tmp_path, save(tmp_path, graph))
    assert emitted.names("value") == ["times", "flat"]
    assert emitted.run([5], [1], [], [], [3, 1])[0] == [[15], [5]]
    assert emitted.run([5], [1], [], [], [0, 0])[0] == [[0], [1, 5]]
    assert emitted.run([5], [1], [], [], [-1, 0])[0] == emitted.run([5], [1], [], [], [1, 2])[0] == 1


def test_what_only_the_run_decides(tmp_path):
    graph = "(float[n] x) => (int64[?, ?] y, z) { y = NonZero(x) z = own.Mystery(x) }"
    emitted = Emitted(tmp_path, save(tmp_path, graph))
    outputs, _, places = emitted.run([10])
    assert outputs == [[1, -1], None]
    assert places["y"][1] == 80
    assert "z" not in places
    assert "Not in the arena: z" in emitted.text
    assert "incomplete" in emitted.warnings


def test_any_name(tmp_path):
    names = ["*/ x /*", "a??/", 'q"\\', "two\nlines", "é\u202e"]
    model = onnx.load(save(tmp_path, "(float[n] a) => (float[n] c) { b = Relu(a) c = Relu(b) }"))
    graph = model.graph
    graph.input[0].name, graph.node[0].output[0], graph.output[0].name = names[:3]
    graph.node[0].input[0], graph.node[1].input[0], graph.node[1].output[0] = names[:3]
    for info in (graph.input[0], graph.output[0]):
        info.type.tensor_type.shape.dim[0].dim_param = "".join(names[3:])
    onnx.save(model, tmp_path / "named.onnx")
    assert Emitted(tmp_path, tmp_path / "named.onnx").names("tensor") == names[:3]


def test_serves_as_its_own_header(tmp_path):
    (tmp_path / "net.c").write_text(dimexpr("emit", MODELS / "unet.onnx", "--name", "net").stdout)
    (tmp_path / "user.c").write_text(
        '#define net_declarations_only\n#include "net.c"\n'
        "int main(void) { const int64_t image[] = {1, 3, 8, 8}, *inputs[] = {image}; struct net_result r;\n"
        "return net_run(inputs, &r, 0) || r.outputs[0].sizes[1] != 2; }\n"
    )
    subprocess.run([*STRICT, "user.c", "net.c", "-o", "user"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "user"], check=True)


@pytest.mark.parametrize(
    ("model", "file", "name", "status", "words"),
    [
        ("mistake.onnx", "out.c", "ok", 1, "cannot multiply"),
        ("absent.onnx", "out.c", "ok", 2, "absent.onnx"),
        ("unet.onnx", "out.onnx", "ok", 2, "must end in .c"),
        ("unet.onnx", "out.c", "2d", 2, "must start with a letter"),
        ("unet.onnx", "no/out.c", "ok", 2, "no/out.c"),
    ],
)
def test_a_failure_writes_nothing(model, file, name, status, words, tmp_path):
    done = dimexpr("emit", MODELS / model, "-o", tmp_path / file, "--name", name)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (status, "", [])
    assert words in done.stderr

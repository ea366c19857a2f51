"""The warnings that come with a fix. Each command is run by a shell as it is printed, and onnxruntime says whether
the warning was true."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import external_data_helper, helper, numpy_helper, parser


def parsed(graph):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : 18]> {graph}')


def saved(folder, model, name="model.onnx"):
    onnx.save(parsed(model) if isinstance(model, str) else model, folder / name)
    return folder / name


def dimexpr(*arguments):
    return subprocess.run([os.environ["DIMEXPR"], *arguments], capture_output=True, text=True, check=False)


def check(*arguments):
    return json.loads(dimexpr("check", "--json", *arguments).stdout)


def only_warning(report, code):
    assert [warning["code"] for warning in report["warnings"]] == [code]
    return report["warnings"][0]


def follow(warning):
    """Runs the command in the help, and returns its report."""
    command = warning["help"][warning["help"].index(": dimexpr ") + 2 :]
    script = f'dimexpr() {{ "$DIMEXPR" "$@" --json; }}; {command}'
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def run(path, **shapes):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(str(path), options)
    return session.run(None, {name: np.ones(shape, np.float32) for name, shape in shapes.items()})


# frozen-size

BAKED = """g (float[batch, seq, 8] x) => (float[?, ?, ?, ?] y) <int64[4] target = {0, 6, 2, 4}> {
    [split] y = Reshape(x, target)
}"""


def test_a_frozen_length_is_the_only_one_that_runs(tmp_path):
    path = saved(tmp_path, BAKED)
    warning = only_warning(check(path), "frozen-size")
    assert warning["node"] == "split"
    assert "can only be 6" in warning["message"]
    run(path, x=(3, 6, 8))
    with pytest.raises(Exception, match="cannot be reshaped"):
        run(path, x=(3, 7, 8))
    follow(warning)
    assert check(tmp_path / "model.fixed.onnx")["warnings"] == []
    assert check(path, "--assume", "seq == 6")["warnings"] == check(path, "--bind", "seq=6")["warnings"] == []


def test_a_state_with_a_fixed_batch_is_given_the_name(tmp_path):
    graph = "g (float[1, 8] x, float[1, 4] state) => (float[?, ?] y) { y = Concat<axis = 1>(x, state) }"
    follow(only_warning(check(saved(tmp_path, graph), "--input", "x=[n,8]"), "frozen-size"))
    assert run(tmp_path / "model.dynamic.onnx", x=(3, 8), state=(3, 4))[0].shape == (3, 12)


# shared-name

HALVED_STATE = """g (float[n, 1, h, w] x, float[n, 1, h, w] state) => (float[?, ?, ?, ?] y) {
    half = MaxPool<kernel_shape = [1, 1], strides = [2, 2]>(x)
    y = %s(half, state)
}"""
CACHE = """g (float[n, seq] x, float[n, %s] past, float[n, %s] mask) => (float[?, ?] y) {
    both = Concat<axis = 1>(past, x)
    y = %s(both, mask)
}"""
IMAGE_SIZES = {"x": (2, 1, 8, 6), "state": (2, 1, 4, 3)}
CACHE_SIZES = {"x": (2, 3), "past": (2, 5), "mask": (2, 8)}
SHARED = [
    (HALVED_STATE % "Concat<axis = 1>", IMAGE_SIZES),
    (HALVED_STATE % "Add", IMAGE_SIZES),
    (CACHE % ("past", "seq", "Mul"), CACHE_SIZES),
    (CACHE % ("past", "seq", "Concat<axis = 0>"), CACHE_SIZES),
    (CACHE % ("past", "past", "Concat<axis = 0>"), CACHE_SIZES),
    (CACHE % ("seq", "seq", "Mul"), CACHE_SIZES),
    (CACHE % ("past", '"past + 1"', "Mul"), CACHE_SIZES),
]


def sizes_of(report, shapes):
    """Returns the value of each name on the inputs, which must have one."""
    sizes = {}
    for name, shape in shapes.items():
        for dim, size in zip(report["values"][name]["shape"], shape, strict=True):
            assert (sizes.setdefault(dim, size) if isinstance(dim, str) else dim) == size
    return sizes


@pytest.mark.parametrize(("graph", "shapes"), SHARED)
def test_the_offered_inputs_admit_the_sizes_that_run(graph, shapes, tmp_path):
    path = saved(tmp_path, graph)
    report = follow(only_warning(check(path), "shared-name"))
    assert report["warnings"] == []
    sizes = sizes_of(report, shapes)
    assert all(eval(requirement["expr"], dict(sizes)) for requirement in report["requirements"])
    assert [report["values"][name]["shape"][0] for name in shapes] == ["n"] * len(shapes)
    assert run(path, **shapes)[0].shape[0] >= 2


@pytest.mark.parametrize("name", ["it's $(exit 1) `a`", '"q"', " a=b,c\\", "-o", "line\nbreak\x1b", "état*"])
def test_a_command_survives_any_name(name, tmp_path):
    model = parsed(CACHE % ("past", "seq", "Mul"))
    model.graph.input[2].name = model.graph.node[1].input[1] = name
    path = saved(tmp_path, model, "my model's; copy.onnx")
    warning = only_warning(check(path, "--input", "x=[k,seq]"), "shared-name")
    assert warning["help"] in dimexpr("check", path, "--input", "x=[k,seq]").stdout
    report = follow(warning)
    assert report["values"]["x"]["shape"] == ["k", "seq"]
    assert report["values"][name]["shape"][1] != "seq"


# declared-mismatch


def chain(length, declared):
    nodes = [helper.make_node("Relu", [f"t{i}"], [f"t{i + 1}"]) for i in range(length)]
    infos = [helper.make_tensor_value_info(f"t{i}", 1, declared(i)) for i in range(1, length + 1)]
    first = helper.make_tensor_value_info("t0", 1, ["batch", 4])
    graph = helper.make_graph(nodes, "g", [first], infos[-1:], value_info=infos[:-1])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])


@pytest.mark.parametrize(
    ("declared", "count"), [(lambda i: [1, 4], 1), (lambda i: [i, 4], 1), (lambda i: ["batch", 4 + i], 3)]
)
def test_hundreds_of_stale_declarations_give_few_warnings_and_are_mended(declared, count, tmp_path):
    warnings = check(saved(tmp_path, chain(300, declared)))["warnings"]
    assert [warning["code"] for warning in warnings] == ["declared-mismatch"] * count
    follow(warnings[0])
    assert check(tmp_path / "model.annotated.onnx")["warnings"] == []
    assert run(tmp_path / "model.annotated.onnx", t0=(5, 4))[0].shape == (5, 4)


def test_a_constant_output_is_not_dynamic(tmp_path):
    graph = "g (float[n, 4] x) => (float[n, 4] y) <int64[1] axes = {0}> { y = ReduceSum(x, axes) }"
    path = saved(tmp_path, graph)
    assert "n=2" in only_warning(check(path), "declared-mismatch")["note"]
    assert run(path, x=(2, 4))[0].shape == (1, 4)
    assert check(path, "--assume", "n == 1")["warnings"] == []


@pytest.mark.parametrize(
    "graph",
    [
        # A later requirement makes it true.
        """g (float[n] a, float[m] b) => (float[m] y, float[?] z) <int64[1] axes = {0}> {
            y = Relu(a)
            p = Unsqueeze(a, axes)
            q = Unsqueeze(b, axes)
            both = Concat<axis = 0>(p, q)
            z = ReduceSum<keepdims = 0>(both, axes)
        }""",
        # The data decides.
        "g (float[n] x) => (int64[1, 7] y) { y = NonZero(x) }",
        # A name that no input has claims nothing.
        "g (float[3] x) => (float[count] y) { y = Relu(x) }",
    ],
)
def test_a_declaration_that_may_be_true_gets_no_warning(graph, tmp_path):
    assert check(saved(tmp_path, graph))["warnings"] == []


# external-constant

TARGET = np.array([0, 3, 4], np.int64)


def with_external(folder, graph, constants, as_node=False, **entries):
    model, data = parsed(graph), b""
    for name, array in constants.items():
        tensor = numpy_helper.from_array(array, name)
        external_data_helper.set_external_data(tensor, "weights.bin", len(data), array.nbytes)
        tensor.ClearField("raw_data")
        for entry in tensor.external_data:
            entry.value = entries.get(entry.key, entry.value)
        data += array.tobytes()
        if as_node:
            model.graph.node.insert(0, helper.make_node("Constant", [], [name], value=tensor))
        else:
            model.graph.initializer.append(tensor)
    folder.mkdir(exist_ok=True)
    (folder / "weights.bin").write_bytes(data)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def graph_of(nodes):
    return f"g (float[n, 12] x) => (y) {{ {nodes} }}"


@pytest.mark.parametrize("as_node", [False, True])
@pytest.mark.parametrize(
    ("nodes", "constants"),
    [
        ("y = Reshape(x, c)", {"unused": np.ones(3, np.float32), "c": TARGET}),
        ("s = Shape<end = 1>(x) t = Concat<axis = 0>(s, c) y = Reshape(x, t)", {"c": TARGET[1:]}),
        ("y = Resize(x, , c)", {"c": np.array([1, 2], np.float32)}),
        ("u = Unsqueeze(x, c) y = Relu(u)", {"c": np.array([1], np.int64)}),
    ],
)
def test_an_external_constant_is_read_on_request(nodes, constants, as_node, tmp_path):
    path = with_external(tmp_path, graph_of(nodes), constants, as_node)
    report = follow(only_warning(check(path), "external-constant"))
    assert report["warnings"] == []
    assert "--read-external" in dimexpr("explain", path, "y").stdout
    assert dimexpr("optimize", path, "--read-external", "-o", tmp_path / "small.onnx").returncode == 0
    inlined = saved(tmp_path, onnx.load(tmp_path / "small.onnx"), "inlined.onnx")
    shape = tuple(eval(str(size), {"n": 5}) for size in report["values"]["y"]["shape"])
    assert run(inlined, x=(5, 12))[0].shape == shape


@pytest.mark.parametrize("nodes", ["y = Add(x, c)", "s = Add(x, c) y = NonZero(s)", "y = Mystery(x, c)"])
def test_a_weight_on_which_no_shape_depends_gets_no_warning(nodes, tmp_path):
    report = check(with_external(tmp_path, graph_of(nodes), {"c": np.ones(12, np.float32)}))
    assert "external-constant" not in [warning["code"] for warning in report["warnings"]]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "../outside.bin"}, "outside the model's folder"),
        ({"location": "{root}/outside.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"location": "absent.bin"}, "no such file"),
        ({"location": "pipe"}, "no such file"),
        ({"location": ""}, "names no file"),
        ({"location": "weights.bin\0"}, "names no file"),
        ({"offset": "1"}, "has 24 bytes, too few"),
        ({"offset": str(2**63 - 1)}, "too few"),
        ({"offset": str(2**64)}, "not a number of bytes"),
        ({"offset": "-8"}, "not a number of bytes"),
        ({"length": "16"}, "takes 24 bytes"),
    ],
)
def test_a_bad_reference_is_refused(entries, message, tmp_path):
    entries = {key: value.format(root=tmp_path) for key, value in entries.items()}
    path = with_external(tmp_path / "model", graph_of("y = Reshape(x, c)"), {"c": TARGET}, **entries)
    (tmp_path / "outside.bin").write_bytes(TARGET.tobytes())
    (path.parent / "link.bin").symlink_to(tmp_path / "outside.bin")
    os.mkfifo(path.parent / "pipe")
    done = dimexpr("check", path, "--read-external")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert dimexpr("check", path).returncode == 0


# Long names.

LONG = "p2o.DynamicDimension.1"


def with_long_name(folder):
    return saved(folder, f'g (float["{LONG}"] x, float[3] z) => (y) {{ y = Concat<axis = 0>(x, z) }}')


@pytest.mark.parametrize("name", [LONG, f"'{LONG}'", f'"{LONG}"'])
def test_a_long_name_is_typed_alike_in_every_option(name, tmp_path):
    path = with_long_name(tmp_path)
    assert check(path, "--bind", f"{name}=4")["values"]["y"]["shape"] == [7]
    assert check(path, "--assume", f"{name} == 4")["values"]["y"]["shape"] == [7]
    assert check(path, "--input", f"z=[{name}]")["values"]["y"]["shape"] == [f"2*'{LONG}'"]


# The package.


@pytest.mark.parametrize("name", [LONG, f"'{LONG}'", f'"{LONG}"'])
def test_a_long_name_is_typed_alike_in_python(name, tmp_path):
    package, path = pytest.importorskip("dimexpr"), with_long_name(tmp_path)
    assert package.check(path, bind={name: 4}).values["y"].shape == (7,)
    assert package.check(path, assume=f"{name} == 4").values["y"].shape == (7,)
    assert package.check(path, inputs={"z": [name]}, bind={LONG: 4}).values["y"].shape == (8,)


def test_python_reads_external_constants(tmp_path):
    package = pytest.importorskip("dimexpr")
    path = with_external(tmp_path, graph_of("y = Reshape(x, c)"), {"c": TARGET})
    assert [warning.code for warning in package.check(path).warnings] == ["external-constant"]
    assert package.check(path, read_external=True).values["y"].shape[1:] == (3, 4)
    assert "axis 1 is 3" in package.explain(path, "y", read_external=True)
    assert (
        package.infer_shapes(path, read_external=True).graph.output[0].type.tensor_type.shape.dim[1].dim_value
        == 3
    )
    with pytest.raises(Exception, match="not read from a file"):
        package.check(Path(path).read_bytes(), read_external=True)

"""Archives of torch.export that are written here, so that they can be faulty. They need no PyTorch."""

import io
import json
import os
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

import dimexpr

EXAMPLES = Path(__file__).parents[2] / "docs/examples/models"
FLOAT32, INT64 = 7, 5


def tensor(name):
    return {"as_tensor": {"name": name}}


def meta(*sizes, dtype=FLOAT32):
    def size(one):
        return {"as_int": one} if isinstance(one, int) else {"as_expr": {"expr_str": one}}

    return {"dtype": dtype, "sizes": [size(one) for one in sizes]}


def argument(value):
    if isinstance(value, str):
        return tensor(value)
    return {"as_ints": value} if isinstance(value, list) else {"as_int": value}


def node(output, op, metadata=None, **arguments):
    inputs = [{"name": name, "arg": argument(value), "kind": 1} for name, value in arguments.items()]
    return {"target": f"torch.ops.{op}", "inputs": inputs, "outputs": [tensor(output)], "metadata": metadata}


def program(inputs, *nodes, recorded=None, ranges=None, guards=(), names=None, tree=None):
    leaf = {"type": None}
    groups = [{"type": "builtins.tuple", "children_spec": tree or [leaf] * len(inputs)}]
    call = {"in_spec": json.dumps([1, {"children_spec": groups}]), "forward_arg_names": names or list(inputs)}
    graph = {
        "inputs": [tensor(name) for name in inputs],
        "nodes": nodes,
        "outputs": nodes[-1]["outputs"],
        "tensor_values": inputs | (recorded or {}),
    }
    signature = {"input_specs": [{"user_input": {}} for _ in inputs], "output_specs": [{"user_output": {}}]}
    return {
        "schema_version": {"major": 8, "minor": 0},
        "graph_module": {"graph": graph, "signature": signature, "module_call_graph": [{"signature": call}]},
        "range_constraints": {
            key: {"min_val": low, "max_val": high} for key, (low, high) in (ranges or {}).items()
        },
        "guards_code": guards,
    }


def zipped(entries, compression=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents if isinstance(contents, str) else json.dumps(contents))
    return stream.getvalue()


def archive_of(*arguments, **options):
    return zipped({"any/models/model.json": program(*arguments, **options)})


def requirements(report):
    return [str(requirement.condition) for requirement in report.requirements]


RELU = node("y", "aten.relu.default", self="x")
PLAIN = program({"x": meta("n")}, RELU)


@pytest.mark.parametrize(
    "guard",
    [
        "L['x'].size()[0] % 4 == 0 or L['x'].size()[0] < 3",
        "torch.sym_max(1, ((-1) + L['x'].size()[0]) // 3) != 1",
        "math.trunc(0.7*torch.sym_float(L['x'].size()[0])) % 7 != 0",
        "math.trunc((64 / (L['x'].size()[0] + 1))*(L['x'].size()[0] + 1)) == 64",
        "0.1*torch.sym_float(L['x'].size()[0]) <= 0.3 or L['x'].size()[0] / 70 >= 1.1",
        "math.trunc(torch.sym_float(L['x'].size()[0]) ** 0.5) % 2 == 0",
        "math.trunc((L['x'].size()[0] - 9) / 2) == 0",
        "math.ceil(L['x'].size()[0] / 8) > 2 and not abs(L['x'].size()[0] - 40) <= 2",
        "math.floor(torch._sym_sqrt(torch.sym_float(L['x'].size()[0]))) ** 2 == L['x'].size()[0]",
    ],
)
def test_a_guard_means_what_python_makes_of_it(guard):
    import math
    from types import SimpleNamespace

    torch = SimpleNamespace(sym_max=max, sym_float=float, _sym_sqrt=math.sqrt)
    model = archive_of({"x": meta("n")}, RELU, guards=[guard])
    assert not dimexpr.check(model).unchecked
    for n in range(100):
        x = SimpleNamespace(size=lambda n=n: [n])
        assert bool(dimexpr.check(model, bind={"n": n})) == eval(
            guard, {"L": {"x": x}, "torch": torch, "math": math}
        )


def test_guards_find_nested_arguments():
    leaf = {"type": None}
    pair = {"type": "builtins.list", "context": "null", "children_spec": [leaf, leaf]}
    named = {"type": "builtins.dict", "context": '["mask", "past"]', "children_spec": [leaf, pair]}
    inputs = {name: meta(size) for name, size in zip("xpqr", "abcd", strict=True)}
    guards = [
        "L['batch']['past'][1].size()[0] >= 5",
        "L['rest'][0].size()[0] <= 9",
        "L['batch'].mask.size()[0] >= 3",
    ]
    report = dimexpr.check(
        archive_of(inputs, RELU, guards=guards, names=["batch", "rest_0"], tree=[named, leaf])
    )
    assert requirements(report) == ["a >= 3", "c >= 5", "d <= 9"]


@pytest.mark.parametrize(
    "guard", ["L['x'].stride()[0] == 1", "L['z'].size()[0] == 1", "L['x'].size()[7] == 1", "(("]
)
def test_a_guard_that_is_not_understood_is_listed(guard):
    report = dimexpr.check(archive_of({"x": meta("n")}, RELU, guards=[guard]))
    assert report
    assert [caveat.node.name for caveat in report.unchecked] == ["guards"]


def test_a_replaced_input_must_fit_the_export():
    model = archive_of(
        {"x": meta("Mul(Integer(2), Symbol('s0', integer=True))", 3)}, RELU, ranges={"s0": (4, 10)}
    )
    assert requirements(dimexpr.check(model)) == ["s0 >= 4", "s0 <= 10"]
    for n in range(24):
        assert bool(dimexpr.check(model, inputs={"x": [n, 3]})) == (n % 2 == 0 and 8 <= n <= 20)
    assert "c == 3" in requirements(dimexpr.check(model, inputs={"x": ["n", "c"]}))
    assert "rank 2, not 1" in dimexpr.check(model, inputs={"x": ["n"]}).errors[0].message
    assert "dtype" in dimexpr.check(model, inputs={"x": "int8"}).unchecked[0].reason


def test_a_recorded_shape_is_a_claim_unless_there_is_no_rule():
    recorded = {"y": meta("Add(Symbol('n'), Integer(1))")}
    report = dimexpr.check(archive_of({"x": meta("n")}, RELU, recorded=recorded))
    assert (str(report.values["y"]), report.warnings[0].code) == ("float32[n]", "declared-mismatch")
    for op in ("mine.relu.default", "sum.relu.default"):
        report = dimexpr.check(archive_of({"x": meta("n")}, node("y", op, self="x"), recorded=recorded))
        assert (str(report.values["y"]), report.warnings[0].code) == ("float32[n + 1]", "unknown-operator")


def test_a_recorded_shape_follows_a_replaced_input():
    model = archive_of(
        {"x": meta("n")}, node("y", "mine.twice.default", self="x"), recorded={"y": meta("2*n")}
    )
    assert str(dimexpr.check(model, inputs={"x": ["a + 1"]}).values["y"]) == "float32[2*a + 2]"


def test_no_help_offers_to_write_a_program():
    model = archive_of(
        {"x": meta("batch")}, RELU, guards=["L['x'].size()[0] == 4"], recorded={"y": meta(3, 3)}
    )
    warnings = dimexpr.check(model).warnings
    assert {warning.code for warning in warnings} == {"frozen-size", "declared-mismatch"}
    assert not any("dimexpr" in (warning.help or "") for warning in warnings)


def test_an_error_names_the_operator_the_module_and_the_users_line():
    metadata = {
        "nn_module_stack": "L__self__,,Net;L__self__head,blocks.0,torch.nn.modules.linear.Linear",
        "stack_trace": 'File "net.py", line 7, in f\n  File "/lib/torch/nn/linear.py", line 99, in forward\n',
    }
    linear = node("y", "aten.linear.default", metadata, input="x", weight="w")
    report = dimexpr.check(archive_of({"x": meta("n", 5), "w": meta(2, 4)}, linear))
    assert (report.errors[0].node.op, report.errors[0].node.location) == (
        "aten.linear.default",
        "blocks.0 (Linear), net.py:7",
    )
    assert "at node y (aten.linear.default)\n  in blocks.0 (Linear), net.py:7\n" in str(report)


@pytest.mark.parametrize(("op", "rows"), [("aten.fill_.Scalar", "u0"), ("aten.fill.Scalar", "0")])
def test_a_write_to_a_view_reaches_its_base(op, rows):
    model = archive_of(
        {"x": meta("n")},
        node("base", "aten.zeros.default", size=[4]),
        node("view", "aten.slice.Tensor", self="base", dim=0, start=0, end=2),
        node("written", op, self="view", value=1),
        node("y", "aten.nonzero.default", self="base"),
    )
    assert str(dimexpr.check(model).values["y"]) == f"int64[{rows}, 1]"


def with_claimed_size(size):
    data = bytearray(zipped({"a/models/model.json": PLAIN}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
    return bytes(data)


WHOLE = zipped({"a/models/model.json": PLAIN})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (WHOLE[: len(WHOLE) // 2], "cut off"),
        (WHOLE.replace(b"relu", b"rule"), "CRC"),
        (with_claimed_size(10), "cannot unpack"),
        (with_claimed_size(0xFFFFFFF0), "the size that the archive claims.*memory"),
        (zipped({"a/models/model.json": "[" + "{}," * 4_000_000 + "0]"}, zipfile.ZIP_DEFLATED), "memory"),
        (zipped({"a/models/model.json": json.dumps(PLAIN)[:99]}), "cut off"),
        (zipped({"a/models/model.json": "[" * 9999}), "damaged"),
        (zipped({"a/models/model.json": PLAIN, "a/archive_version": "1"}), "format version '1'"),
        (zipped({"a/models/model.json": PLAIN | {"schema_version": {"major": 9}}}), "schema version 9"),
        (zipped({"a/models/model.json": PLAIN | {"graph_module": []}}), "'graph_module'"),
        (zipped({"a/models/a.json": PLAIN, "a/models/b.json": PLAIN}), "2 programs"),
        (zipped({"a/data.pkl": ""}), "checkpoint.*torch.export.save"),
        (zipped({"a/data.pkl": "", "a/code/x.py": ""}), "TorchScript"),
        (archive_of({"z": meta("n")}, RELU), "before defining it: 'x'"),
        (archive_of({"x": meta("n")}, RELU, RELU), "twice: 'y'"),
        (archive_of({"x": meta(-3)}, RELU), "type for 'x'"),
        (archive_of({"x": meta("n")}, node("y", "higher_order.cond", pred="x")), "do not fit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(data, words):
    with pytest.raises(dimexpr.Error, match=words):
        dimexpr.check(data)


def test_only_onnx_is_written(tmp_path):
    for write in (dimexpr.infer_shapes, dimexpr.optimize, dimexpr.unfreeze):
        with pytest.raises(ValueError, match="writes only ONNX"):
            write(WHOLE)
    for command in ("check", "optimize", "unfreeze"):
        words = [os.environ["DIMEXPR"], command, EXAMPLES / "tagger.pt2", "-o", tmp_path / "out.onnx"]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert (done.returncode, "writes only ONNX" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_folder_gives_its_programs_and_no_other_json(tmp_path):
    shutil.copy(EXAMPLES / "tagger.pt2", tmp_path)
    for name in ("config.json", "net.json", "net.pdiparams"):
        (tmp_path / name).write_text("{}")
    done = subprocess.run(
        [os.environ["DIMEXPR"], "check", "--json", tmp_path], capture_output=True, check=False
    )
    assert [Path(path).name for path in json.loads(done.stdout)] == ["net.json", "tagger.pt2"]


def test_cost_and_sizes():
    model = EXAMPLES / "tagger.pt2"
    batch, length = (str(size) for size in dimexpr.check(model).values["tokens"].shape)
    cost = dimexpr.cost(model, bind={batch: 3, length: 12})
    assert cost.macs == 3 * 10 * 4 * 4 * 3 + 3 * 5 * 4 * 2
    assert cost.weight_bytes == 4 * (20 * 4 + 64 * 4 + 4 * 4 * 3 + 4 + 4 * 2 + 2)
    assert 0 <= dimexpr.random_inputs(model, bind={batch: 9, length: 64})["tokens"].max() < 20


def test_a_model_of_onnx_ir():
    import onnx_ir

    assert str(dimexpr.check(onnx_ir.load(EXAMPLES / "unet.onnx"))) == str(
        dimexpr.check(EXAMPLES / "unet.onnx")
    )


def test_an_exported_program_keeps_its_weights():
    torch = pytest.importorskip("torch")
    exported = torch.export.load(EXAMPLES / "tagger.pt2")
    assert str(dimexpr.check(exported)) == str(dimexpr.check(EXAMPLES / "tagger.pt2"))
    assert not any(weight.is_meta for weight in exported.state_dict.values())

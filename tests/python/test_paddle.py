"""What the command makes of Paddle's files: names, writes in place, recorded types, and files that are bad."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def tensor(*dims, dtype="f32"):
    return {"#": "0.t_dtensor", "D": [{"#": f"0.t_{dtype}"}, list(dims), "NCHW", [], 0]}


def attribute(value):
    if isinstance(value, list):
        return {"#": "0.a_array", "D": [attribute(item) for item in value]}
    if isinstance(value, dict):
        return value
    return {
        "#": {bool: "0.a_bool", int: "0.a_i64", float: "0.a_f64", str: "0.a_str"}[type(value)],
        "D": value,
    }


def dtype(name):
    return {"#": "1.a_dtype", "D": name}


def op(tag, operands, results, *regions, **attributes):
    """`results` has a type for each number."""
    return {
        "#": tag,
        "I": [{"%": number} for number in operands],
        "O": [{"%": number, "TT": type_} for number, type_ in results.items()],
        "A": [{"N": name, "AT": attribute(value)} for name, value in attributes.items()],
        "regions": list(regions),
    }


def region(*ops, arguments=()):
    return {
        "blocks": [{"args": [{"#": number, "TT": type_} for number, type_ in arguments], "ops": list(ops)}]
    }


def data(number, name, *dims, dtype="f32"):
    return op("1.data", [], {number: tensor(*dims, dtype=dtype)}, name=name)


def fetch(number, name="y"):
    return op("1.fetch", [number], {}, name=name)


def integers(number, *values):
    return op("1.full_int_array", [], {number: tensor(len(values), dtype="i64")}, value=list(values))


def parameter(number, name, *dims):
    return {"#": "p", "A": [0, 1, 1, name], "O": {"%": number, "TT": tensor(*dims)}}


def program(*ops, version=4):
    return json.dumps(
        {"base_code": {"magic": "pir", "version": version}, "program": {"regions": [region(*ops)]}}
    )


@pytest.fixture
def run(tmp_path):
    def run(contents, *arguments, command="check"):
        path = tmp_path / "model"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        line = [os.environ["DIMEXPR"], command, path, *arguments]
        return subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)

    return run


@pytest.fixture
def check(run):
    return lambda *ops, options=(): json.loads(run(program(*ops), "--json", *options).stdout)


def codes(report):
    return [diagnostic["code"] for diagnostic in report["errors"] + report["warnings"]]


def shape(report, name="y"):
    return report["values"][name]["shape"]


X = data(1, "x", -1, 4)
LINEAR = (
    X,
    parameter(2, "linear.w", 4, 8),
    op("1.matmul", [1, 2], {3: tensor(-1, 8)}, struct_name="/Head/Linear/"),
)


def test_each_operator_of_the_manual_is_found_in_its_table(check):
    listed = (ROOT / "docs/paddle.md").read_text().split("-->")[1]
    names = set(re.findall(r"`(\w+)`", listed)) - {"data", "feed", "fetch", "if", "while"}
    assert len(names) > 300
    assert "unknown-operator" not in codes(check(*[op(f"1.{name}", [], {}) for name in names]))


# Names and diagnostics.


def test_tensors_have_the_names_of_the_file(check):
    report = check(*LINEAR, op("1.relu", [3], {4: tensor(-1, 8)}), fetch(4))
    assert {name: shape(report, name) for name in report["values"]} == {
        "x": ["x_0", 4],
        "linear.w": [4, 8],
        "matmul.3": ["x_0", 8],
        "y": ["x_0", 8],
    }


def test_an_input_or_an_output_may_be_fetched_again(check):
    report = check(*LINEAR, fetch(1, "same"), fetch(3, "once"), fetch(3, "twice"))
    assert [shape(report, name) for name in ("same", "once", "twice")] == [["x_0", 4], ["x_0", 8], ["x_0", 8]]


def test_an_error_names_the_operator_and_its_module(run):
    done = run(program(*LINEAR, fetch(3)), "--input", "x=[n, 5]")
    assert done.returncode == 1
    assert "matmul.3 (pd_op.matmul)" in done.stdout
    assert "Head/Linear" in done.stdout


def test_cost_counts_the_multiply_adds(run):
    assert "32*x_0" in run(program(*LINEAR, fetch(3)), command="cost").stdout


@pytest.mark.parametrize("command", ["optimize", "unfreeze"])
def test_it_is_not_written(run, command, tmp_path):
    assert "only ONNX" in run(program(*LINEAR, fetch(3)), "-o", tmp_path / "out", command=command).stderr


# Recorded types.


def test_a_recorded_size_is_checked(check):
    assert codes(check(X, op("1.relu", [1], {2: tensor(-1, 5)}), fetch(2))) == ["declared-mismatch"]


def test_what_paddle_is_known_to_misrecord_is_not_checked_nor_what_follows_from_it(check):
    padded = op("1.pad", [1], {2: tensor(3, 9)}, paddings=[2, 2, 0, 0])
    assert codes(check(X, padded, op("1.relu", [2], {3: tensor(3, 9)}), fetch(3))) == []


def test_a_recorded_type_stands_in_for_an_operator_with_no_rule(check):
    ops = (X, op("3.mine", [1], {2: tensor(-1, 7)}), fetch(2))
    report = check(*ops)
    assert codes(report) == ["unknown-operator"]
    assert shape(report) == ["u0", 7]
    assert shape(check(*ops, options=["--input", "x=[n, 6]"])) == ["u0", "u1"]


# Writes in place, and control flow.


def flattened_in_place(number):
    return op("1.flatten_", [1], {number: tensor(-1)}, start_axis=0, stop_axis=1)


def test_a_later_reader_sees_a_write_in_place(check):
    assert shape(check(X, flattened_in_place(2), fetch(1))) == ["4*x_0"]


@pytest.mark.parametrize("sharing", ["1.share_data", "1.share_data_"])
def test_elements_that_a_write_may_reach_through_shared_memory_are_dropped(check, sharing):
    sizes = tensor(2, dtype="i64")
    shared = (op("1.shape64", [1], {2: sizes}), op(sharing, [2], {3: sizes}))
    doubled = op("1.add_", [2, 2], {4: sizes})
    made = [
        op("1.empty", [source], {number: tensor(-1, -1)}, dtype=dtype("float32"))
        for source, number in ((3, 5), (2, 6), (3, 7))
    ]
    report = check(X, *shared, made[0], doubled, *made[1:])
    assert [shape(report, f"empty.{number}") for number in (5, 6, 7)] == [["x_0", 4], ["2*x_0", 8], None]


def test_a_write_in_one_branch_is_not_seen_by_the_other(check):
    grown = (
        integers(3, 2, 1),
        op("1.tile", [1, 3], {4: tensor(-1, 4)}),
        op("1.assign_out_", [4, 1], {5: tensor(-1, 4)}),
    )
    branch = op("1.if", [2], {}, region(*grown), {"blocks": []})
    ops = (X, data(2, "flag", dtype="bool"), branch, fetch(1))
    assert shape(check(*ops, options=["--bind", "flag=1"])) == ["2*x_0", 4]
    assert shape(check(*ops, options=["--bind", "flag=0"])) == ["x_0", 4]


def test_a_branch_or_a_loop_may_have_no_results(check):
    flag = data(2, "flag", dtype="bool")
    branch = op("1.if", [2], {}, region(), region())
    loop = op(
        "1.while",
        [2],
        {},
        region(op("1.logical_not", [2], {3: tensor(dtype="bool")}), op("2.yield", [3], {})),
    )
    assert codes(check(X, flag, branch, loop, fetch(1))) == []


def test_an_assertion_is_a_requirement(check):
    count = op("1.numel", [1], {2: tensor(dtype="i64")})
    limit = op("1.full", [], {3: tensor(dtype="i64")}, shape=[], value=40.0, dtype=dtype("int64"))
    test = op("1.less_equal", [2, 3], {4: tensor(dtype="bool")})
    report = check(X, count, limit, test, op("1.assert", [4], {}), fetch(1))
    assert [requirement["expr"] for requirement in report["requirements"]] == ["x_0 <= 10"]


def test_attention_shares_the_heads_of_its_keys(check):
    attention = op("1.flash_attn", [1, 2, 2, 0, 0], {3: tensor(-1, -1, 4, 8)})
    report = check(data(1, "q", -1, -1, 4, 8), data(2, "k", -1, -1, 2, 8), attention, fetch(3))
    assert shape(report)[1:] == ["q_1", 4, 8]
    assert [requirement["expr"] for requirement in report["requirements"]] == ["k_0 == q_0"]


# Bad files.


def nested(depth):
    ops = []
    for _ in range(depth):
        ops = [op("1.if", [1], {}, region(*ops), region())]
    return ops


WHOLE = program(*LINEAR, fetch(3))
RELU = op("1.relu", [1], {2: tensor(-1, 4)})
BAD_FILES = {
    "format version 5": program(X, version=5),
    "cut off": WHOLE[:200],
    "not valid at byte": WHOLE.replace(",", ";", 1),
    'magic "pir"': WHOLE.replace("pir", "rip"),
    "one block": '{"base_code": {"magic": "pir", "version": 1}}',
    "reads value 1, which is not defined": program(RELU),
    "reads value 2, which is not defined": program(X, op("1.if", [1], {}, region(RELU), region()), fetch(2)),
    "defined twice": program(X, X),
    "too short to have a value": program(data(2**40, "x")),
    "must have a name": program(op("1.data", [], {1: tensor()})),
    "lacks its list": program({"#": "1.relu"}),
    "not an integer": program(data(1, "x", "n")),
    "differ in kind": program(op("1.full", [], {1: tensor()}, shape=[1, "2"])),
    "more than its vector holds": program(X, op("0.slice", [1], {2: tensor()}, index=1)),
    "lacks a body": program(X, op("1.while", [1], {})),
    "does not fit its results": program(X, op("1.if", [1], {2: tensor()}, region(), region())),
    "limit `rank`": program(data(1, "x", *[1] * 100)),
    "limit `graph-nesting`": program(X, *nested(150)),
    "serialize_pir_program": b"\x0a\x8d\x01\x08\x00\x10" + b"\xff" * 9 + b"\x01",
    "weights": struct.pack("<IQIi", 0, 0, 0, 4) + b"\x08\x05\x10\x01" + bytes(4),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused(run, message):
    done = run(BAD_FILES[message])
    assert done.returncode == 2
    assert message in done.stderr


def test_a_file_past_the_memory_limit_is_refused(run):
    done = run(WHOLE[:-1] + ', "more": [' + "{}," * 100_000 + "{}]}", "--limit", "memory=4000000")
    assert done.returncode == 2
    assert "memory" in done.stderr


@pytest.mark.parametrize("name", ["conv2d", "concat", "reshape", "rnn", "slice", "yolo_box", "add", "cast"])
def test_an_operator_with_no_operands_is_an_error(check, name):
    assert check(op(f"1.{name}", [], {1: tensor()}), fetch(1))["errors"]


@pytest.mark.parametrize(
    ("dims", "target", "trusted"),
    [
        ((-1, -1, 4), (0, 0, 2, 2), ["x_0 >= 1", "x_1 >= 1"]),
        ((3, -1, 4), (0, -1), ["x_1 >= 1"]),
        ((-1, 3, 4), (0, 12), []),
    ],
)
def test_a_size_that_a_reshape_copies_rests_on_an_input_with_elements(check, dims, target, trusted):
    reshape = op("1.reshape", [1, 2], {3: tensor(*[-1] * len(target))})
    report = check(data(1, "x", *dims), integers(2, *target), reshape, fetch(3))
    assert [caveat["expr"] for caveat in report["trusted"]] == trusted

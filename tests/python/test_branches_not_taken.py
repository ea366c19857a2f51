"""A branch that is not taken: its dtypes decide whether the model loads, and nothing else of it counts."""

import onnxruntime
import pytest
from test_runs_or_not import formulas, report_of, save

CONSTANTS = "<int64 one = {1}, int64[1] far = {7}, float[3] three = {1, 2, 3}, bool never = {0}>"
WAYS_TO_SKIP = [("never", []), ("c", ["--assume", "c == 0"]), ("c", ["--bind", "c=0"])]


def skipping(nodes, condition="c"):
    return f"""g (float[2] x, bool c) => (y) {CONSTANTS} {{
        [choose] y = If ({condition}) <then_branch = t () => (a) {{ {nodes} }},
                                       else_branch = e () => (b) {{ b = Identity (x) }}>
    }}"""


def nested(first, second):
    return f"""[inner] a = If (never) <then_branch = p () => (u) {{ {first} }},
                                       else_branch = q () => (v) {{ {second} }}>"""


def loop(arguments, nodes):
    return f"""[inner] a = Loop (one, never, x) <body = l (int64 i, bool go, {arguments}) => (more, next) {{
        more = Identity (go) {nodes}
    }}>"""


def loads(path):
    try:
        onnxruntime.InferenceSession(path)
    except Exception:  # noqa: BLE001 - its errors have no base class of their own.
        return False
    return True


@pytest.mark.parametrize(("condition", "options"), [*WAYS_TO_SKIP, ("c", [])], ids=str)
@pytest.mark.parametrize(
    ("nodes", "blamed"),
    [
        ("[add] a = Add (x, one)", "add"),
        ("h = Cast <to = 10> (x) r = Relu (h) [add] a = Add (x, r)", "add"),
        ("a = Shape (x)", "choose"),
        ("s = Add (x, three) [add] a = Add (s, one)", "add"),
        ("s = Add (x, three) a = Cast <to = 7> (s)", "choose"),
        ("s = SequenceConstruct (x) [put] l = SequenceInsert (s, far) a = SequenceAt (l, one)", "put"),
        (nested("[add] u = Add (x, one)", "v = Neg (x)"), "add"),
        (nested("u = Shape (x)", "v = Neg (x)"), "inner"),
        (loop("float[] now", "[add] next = Add (now, i)"), "add"),
        (loop("float16[] now", "next = Neg (now)"), "inner"),
    ],
    ids=range(10),
)
def test_a_wrong_dtype_is_an_error(tmp_path, nodes, blamed, condition, options):
    text = skipping(nodes, condition)
    assert not loads(save(tmp_path, text))
    errors = report_of(tmp_path, text, *options)["errors"]
    assert [(error["code"], error["node"]) for error in errors] == [("dtype-mismatch", blamed)]


@pytest.mark.parametrize(("condition", "options"), WAYS_TO_SKIP, ids=str)
def test_so_is_a_declared_dtype_that_the_branch_contradicts(tmp_path, condition, options):
    text = skipping("a = Neg (x)", condition).replace("t () => (a)", "t () => (float16[2] a)")
    assert not loads(save(tmp_path, text))
    assert [error["code"] for error in report_of(tmp_path, text, *options)["errors"]] == ["dtype-mismatch"]


def test_so_is_one_behind_a_shape_fault_in_a_loop_that_makes_no_trip(tmp_path):
    body = loop("float[] now", "s = Add (x, three) [add] next = Add (s, i)")
    text = f"g (float[2] x) => (a) {CONSTANTS} {{ {body} }}"
    assert [error["node"] for error in report_of(tmp_path, text)["errors"]] == ["add"]


@pytest.mark.parametrize(("condition", "options"), WAYS_TO_SKIP[:2], ids=str)
@pytest.mark.parametrize(
    "nodes",
    [
        "a = Add (x, three)",
        "a = Squeeze (x, far)",
        "a = my.Mystery (x)",
        "found = NonZero (x) a = Gather (x, found)",
        nested("u = Add (x, three)", "v = Gather (x, far)"),
        loop("float[] now", "next = Concat <axis = 5> (now, now)"),
    ],
    ids=range(6),
)
def test_nothing_else_is_reported(tmp_path, nodes, condition, options):
    report = report_of(tmp_path, skipping(nodes, condition), *options)
    assert formulas(report["requirements"]) == []
    for key in ("errors", "warnings", "data_requirements", "trusted", "unchecked", "runtime_sizes"):
        assert report[key] == []
    assert [body["inferred"] for body in report["subgraphs"]].count(True) == 1


def test_nested_branches_are_each_checked_once(tmp_path):
    depth = 25
    nodes = f"[add] a{depth} = Add (x, one)"
    for level in reversed(range(depth)):
        nodes = f"""a{level} = If (never) <then_branch = t () => (a{level + 1}) {{ {nodes} }},
                                           else_branch = e () => (b{level}) {{ b{level} = Neg (x) }}>"""
    text = f"g (float[2] x) => (a0) {CONSTANTS} {{ {nodes} }}"
    assert [error["node"] for error in report_of(tmp_path, text, "--limit", "nodes=200")["errors"]] == ["add"]

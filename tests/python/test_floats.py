"""Sizes that pass through floats, against onnxruntime up to sizes at which floats have gaps.

An input has no elements, so its sizes can be large. Wherever what is listed as trusted holds, a formula must be exact.
"""

import contextlib
import itertools
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from compare_with_onnxruntime import Comparison
from oracle.formulas import FreshSymbolError, evaluate

DIMEXPR = os.environ["DIMEXPR"]
ROUNDS = int(os.environ.get("DIMEXPR_ROUNDS", "6"))
CONSTANTS = [0.1, 0.5, 0.7, 1, 1.5, 2, 3, 7, 32, 37, 160, 441, 1 / 3, -2.5]
PLAIN = {"Floor", "Ceil", "Round", "Reciprocal", "Abs", "Neg", "Relu"}


def save(tmp_path, text):
    path = tmp_path / "model.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 19]> {text}'), path)
    return path


def check(path, *options):
    return json.loads(
        subprocess.run([DIMEXPR, "check", "--json", path, *options], check=False, capture_output=True).stdout
    )


def chain(steps, dtype="float"):
    """A model that computes `last` from the floats `fn` and `fm`, and gives y the size max(int(last), 0)."""
    code = {"float": 1, "double": 11}[dtype]
    return f"""g (float[0, n, m] x) => (y) <int64[1] zero = {{0}}> {{
        n = Shape <start = 1, end = 2> (x)
        m = Shape <start = 2> (x)
        fn = Cast <to = {code}> (n)
        fm = Cast <to = {code}> (m)
        {steps}
        whole = Cast <to = 7> (last)
        size = Max (whole, zero)
        dims = Concat <axis = 0> (zero, size)
        y = ConstantOfShape (dims)
    }}"""


def constant(name, value, dtype="float"):
    return f"{name} = Constant <value = {dtype}[1] {{{value!r}}}> ()"


def random_chain(draw):
    dtype = draw.choice(["float", "float", "double"])
    values, steps = ["fn", "fm"], []
    for i in range(draw.randint(1, 5)):
        a, other = values[-1], draw.choice([*values, f"c{i}", f"c{i}", f"c{i}"])
        steps.append(constant(f"c{i}", draw.choice(CONSTANTS), dtype))
        op = draw.choice(
            [*sorted(PLAIN), *["Add", "Sub", "Mul", "Div"] * 3, "Min", "Max", "Sqrt", "Pow", "Where"]
        )
        if op in PLAIN:
            steps.append(f"v{i} = {op} ({a})")
        elif op == "Sqrt":
            steps.append(f"p{i} = Abs ({a}) v{i} = Sqrt (p{i})")
        elif op == "Pow":
            steps.append(
                f"{constant(f'e{i}', draw.choice([0.5, 2]), dtype)} p{i} = Abs ({a}) v{i} = Pow (p{i}, e{i})"
            )
        elif op == "Where":
            steps.append(f"p{i} = Less ({a}, {other}) v{i} = Where (p{i}, {a}, fn)")
        else:
            steps.append(f"v{i} = {op} ({', '.join(draw.sample([a, other], 2))})")
        values.append(f"v{i}")
    return chain("\n".join([*steps, f"last = Identity ({values[-1]})"]), dtype)


def count_agreements(path, points):
    """Returns at how many points the last size of y was compared."""
    report = check(path)
    assert not report["errors"]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options)
    formula = report["values"]["y"]["shape"][-1]
    premises = [entry["expr"] for entry in report["trusted"] + report["requirements"] if entry["expr"]]
    compared = 0
    for n, m in points:
        sizes = {"n": n, "m": m}
        if not all(evaluate(premise, sizes) for premise in premises):
            continue
        want = evaluate(formula, sizes)
        if want < 2**60:
            assert session.run(None, {"x": np.zeros((0, n, m), np.float32)})[0].shape[-1] == want, (
                formula,
                sizes,
            )
            compared += 1
    return compared


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_arithmetic(tmp_path, seed):
    draw = random.Random(seed)
    exact = 0
    for _ in range(20):
        points = [[draw.randrange(2 ** draw.choice([2, 7, 12, 20, 24, 26])) for _ in "nm"] for _ in range(40)]
        with contextlib.suppress(FreshSymbolError):
            exact += count_agreements(save(tmp_path, random_chain(draw)), points) > 0
    assert exact >= 10


@pytest.mark.parametrize(
    ("steps", "formula", "trusted", "sizes"),
    [
        (f"{constant('c', 2)} last = Mul (fn, c)", "2*n", ["n <= 16777216"], [0, 2**24]),
        (
            f"{constant('c', 7)} q = Div (fn, c) last = Ceil (q)",
            "(n + 6) // 7",
            ["n <= 16777216"],
            [2**24 - 7, 2**24],
        ),
        (
            f"""k = Constant <value_ints = [160]> () p = Mul (n, k) f = Cast <to = 1> (p)
                {constant("c", 441)} q = Div (f, c) last = Ceil (q)""",
            "ceil(float32(float32(160*n)/441))",
            [],
            [441, 180697, 181138, 5291989],
        ),
        ("last = Sqrt (fn)", "isqrt(n)", ["n <= 16777216"], [0, 1, 3, 4, 4096**2 - 1, 4096**2]),
        ("r = Sqrt (fn) last = Ceil (r)", None, ["n <= 16777216"], [0, 1, 2, 4, 5, 4095**2, 4095**2 + 1]),
        ("r = Sqrt (fn) last = Round (r)", None, ["n <= 16777216"], [0, 2, 3, 4001 * 4002, 4002 * 4003]),
    ],
)
def test_only_one_size_is_trusted(tmp_path, steps, formula, trusted, sizes):
    path = save(tmp_path, chain(steps))
    report = check(path)
    assert formula in (None, report["values"]["y"]["shape"][-1])
    assert [entry["expr"] for entry in report["trusted"]] == trusted
    assert count_agreements(path, [(n, 1) for n in sizes]) == len(sizes)


@pytest.mark.parametrize("options", [[], ["--bind", "d=0"], ["--assume", "d <= 0"]])
def test_a_scale_that_stays_data_trusts_nothing(tmp_path, options):
    text = """g (float[s, d] q) => (y) {
        d = Shape <start = 1> (q) f = Cast <to = 1> (d) r = Sqrt (f) scale = Reciprocal (r) half = Sqrt (scale)
        y = Mul (q, half)
    }"""
    report = check(save(tmp_path, text), *options)
    assert report["trusted"] == report["requirements"] == report["errors"] == report["warnings"] == []


def resize(policy, sizes):
    return f"""g (float[h, w] x) => (y) <int64[2] s = {{{sizes}}}> {{
        y = Resize <keep_aspect_ratio_policy = "{policy}"> (x, "", "", s)
    }}"""


def steps_to(delta):
    return f"""g (float[h, w] x) => (y) <float start = {{0.3}}, float delta = {{{delta}}}> {{
        n = Size (x) limit = Cast <to = 1> (n) y = Range (start, limit, delta)
    }}"""


@pytest.mark.parametrize(
    "text",
    [
        *(
            resize(policy, sizes)
            for policy in ("not_larger", "not_smaller")
            for sizes in ("8, 5", "0, 7", "41, 41")
        ),
        'g (float[h, w] x) => (y) <float[1, 2] s = {0.6, 1.5}> { y = Resize (x, "", s) }',
        """g (float[h, w] x) => (y) <float[2] to = {64, 1}> {
            dims = Shape (x) from = Cast <to = 1> (dims) s = Div (to, from) y = Resize (x, "", s)
        }""",
        """g (float[h, w] x) => (y) <int64[2] s = {8, 5}> {
            y = Resize <keep_aspect_ratio_policy = "not_larger", axes = [0, -1]> (x, "", "", s)
        }""",
        """g (float[h, w, 2, 2] x) => (y) <int64[4] s = {1, 2, 4, 4}> {
            y = Resize <mode = "linear"> (x, "", "", s)
        }""",
        """g (float[h, w] x) => (y) <float zero = {0}, float one = {1}, bool yes = {1}> {
            n = Size (x) end = Cast <to = 1> (n)
            last, y = Loop ("", yes, zero) <body = b (int64 i, bool go, float now) => (more, next, out) {
                next = Add (now, one) more = Less (next, end) out = Identity (now)
            }>
        }""",
        steps_to(0.1),
        steps_to(0.7),
    ],
)
def test_resize_range_and_loop(tmp_path, text):
    sizes = [0, 1, 2, 5, 10, 15, 41, 47, 61]
    comparison = Comparison(DIMEXPR, save(tmp_path, text), "--runtime", "onnxruntime")
    tally = comparison.sweep({"h": h, "w": w} for h, w in itertools.product(sizes, sizes))
    assert tally.ran and not tally.faults() and not tally.unknown

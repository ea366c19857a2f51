"""Seeded random graphs against onnxruntime, and the tools that do the comparing."""

import os
import random
from fractions import Fraction

import numpy as np
import onnx
import pytest
from oracle.formulas import FreshSymbolError, evaluate
from oracle.generate import Case, random_case
from oracle.reduce import reduced
from oracle.runtime import Runtime, Status
from oracle.survey import describe, survey
from oracle.trial import Bench
from oracle.verdicts import Kind

GRAPHS = 300


@pytest.fixture(scope="module")
def bench():
    return Bench(os.environ["DIMEXPR"])


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')


def test_random_graphs_agree_with_onnxruntime(bench):
    found = survey(bench, range(GRAPHS))
    assert [describe(group.example) for group in found.unexplained.values()] == []
    assert found.unreported == {}
    assert min(found.runs[Kind.RAN], found.runs[Kind.REFUSED]) > 4 * GRAPHS
    assert found.unknown_tensors < found.tensors / 10
    assert len(found.operators) > 200


def test_a_seed_gives_one_case(bench):
    for seed in range(20):
        assert random_case(seed, bench.runtime) == random_case(seed, bench.runtime)


POOL = """
pool (float[1, 1, n] x) => (y) {
    [other] z = Relu(x)
    [pool] y = MaxPool<kernel_shape = [3]>(x)
    [last] w = Neg(y)
}"""


class Misled(Bench):
    """Shows dimexpr a pool with another kernel than the one that runs."""

    def __init__(self, kernel):
        super().__init__(os.environ["DIMEXPR"])
        self.kernel = kernel

    def check(self, model):
        other = onnx.ModelProto.FromString(model.SerializeToString())
        for node in other.graph.node:
            if node.name == "pool":
                node.attribute[0].ints[0] = self.kernel
        return super().check(other)


@pytest.mark.parametrize(
    ("kernel", "n", "kind"),
    [(2, 5, Kind.WRONG), (7, 3, Kind.FALSE_ALARM), (1, 1, Kind.NOT_EXCLUDED)],
)
def test_a_planted_fault_is_found_and_reduced(kernel, n, kind):
    misled = Misled(kernel)
    (run,) = misled.runs(Case(0, parse(POOL), [{"n": n}]))
    assert (run.verdict.kind, run.operator) == (kind, "MaxPool")
    assert [node.name for node in reduced(misled, run).case.model.graph.node] == ["pool"]


def test_a_run_that_hangs_is_stopped():
    model = parse("""
    spin (int64 trips) => (bool y) <bool yes = {1}> {
        y = Loop<body = body (int64 i, bool going, bool x) => (bool on, bool z) {
            on = Identity(going)
            z = Not(x)
        }>(trips, yes, yes)
    }""")
    outcomes = Runtime(seconds=2).run(model, [{"trips": np.array(trips)} for trips in (2**60, 1)])
    assert [outcome.status for outcome in outcomes] == [Status.CRASHED, Status.RAN]


def test_formulas_round_as_numpy_does():
    r = random.Random(0)
    for _ in range(1000):
        symbols = {"a": r.randrange(-(2**24), 2**24), "b": r.randrange(1, 2**24), "n": r.getrandbits(26)}
        a, b = np.float32(symbols["a"]), np.float32(symbols["b"])
        assert evaluate("float32(a/b)", symbols) == Fraction(float(a / b))
        assert evaluate("float64(a/b)", symbols) == Fraction(symbols["a"] / symbols["b"])
        assert evaluate("float32(n)", symbols) == int(np.float32(symbols["n"]))


def test_formulas_name_input_values_and_may_be_undefined():
    assert evaluate("isqrt('pads[0]') if offset < 0 else 1/0", {"pads[0]": 8, "offset": -1}) == 2
    assert evaluate("broadcast(n, 3)", {"n": 2}) is None
    with pytest.raises(FreshSymbolError):
        evaluate("n + u0", {"n": 2})

"""Shapes, contents and requirements of the layout rules, against onnxruntime at every small size."""

import itertools
import os

import numpy as np
import onnx
import pytest
from compare_with_onnxruntime import Comparison
from onnx import TensorProto, helper, numpy_helper

END, START = 2**63 - 1, -(2**63)
INT32, INT64, FLOAT, DOUBLE = TensorProto.INT32, TensorProto.INT64, TensorProto.FLOAT, TensorProto.DOUBLE


class Graph:
    """Adds a node for each call of an operator's name. The input is x[n, m]; numbers become constants."""

    def __init__(self):
        self.nodes, self.constants = [], []
        self.x = "x"
        self.n, self.m = (self.Gather(self.Shape("x"), axis) for axis in (0, 1))

    def __getattr__(self, op):
        def add(*operands, outputs=1, **attributes):
            inputs = [self.name_of(operand) for operand in operands]
            names = [f"{op}_{len(self.nodes)}_{i}" for i in range(outputs)]
            self.nodes.append(helper.make_node(op, inputs, names, **attributes))
            return names[0]

        return add

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        if isinstance(operand, list) and any(isinstance(item, str) for item in operand):
            return self.Concat(*(self.Unsqueeze(item, [0]) for item in operand), axis=0)
        array = np.array(operand, np.float32 if isinstance(operand, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def show(self, value, count=1):
        """Turns each element into a size, so that comparing shapes compares contents."""
        flat = self.Reshape(self.Cast(value, to=INT64), [count])
        for i in range(count):
            self.Range(-999, self.Gather(flat, i), 1)

    def real(self, value):
        return self.Cast(value, to=FLOAT)

    def matrix(self):
        return self.Reshape([self.n, 1, -2, self.m, self.Sub(self.n, self.m), 7], [2, 3])

    def look_up(self, indices):
        self.Gather(np.zeros(7, np.float32), indices)


def index(g, text):
    return {"m": g.m, "-m": g.Neg(g.m), "m-2": g.Sub(g.m, 2)}.get(text, text)


def slices(g, step):
    bounds = [0, 2, -1, -3, "m", "-m", "m-2", END, START]
    for start, end in itertools.product(bounds, repeat=2):
        if not (step < 0 and end == END):  # A known difference.
            g.Slice(g.x, [index(g, start)], [index(g, end)], [0], [step])


def arithmetic(g):
    a, b = g.Sub(g.n, 3), g.Sub(g.Mul(g.m, 2), 5)
    for op in ("Add", "Mul", "Div", "Mod", "Max", "Min", "Equal", "Less", "GreaterOrEqual"):
        g.show(getattr(g, op)(a, b))
    for op in ("Neg", "Abs", "Sign", "BitwiseNot"):
        g.show(getattr(g, op)(a))
    g.show(g.Mod(a, b, fmod=1))
    g.show(g.Pow(a, 3))
    g.show(g.Clip(a, b, 1))
    g.show(g.Where(g.Xor(g.Less(a, 0), g.Not(g.Greater(b, a))), a, b))


def floats(g):
    a = g.real(g.Sub(g.Mul(g.n, 7), 20))
    for divisor in (3.0, 4.0, -7.0, g.real(g.Add(g.m, 1))):
        quotient = g.Div(a, divisor)
        for rounded in (quotient, g.Floor(quotient), g.Ceil(quotient)):
            g.show(rounded)
    g.show(g.Floor(g.Add(g.Mul(a, 1.5), 0.25)))
    g.show(g.Mul(g.Div(10.0, 3.0), 3.0))
    g.show(g.Mod(a, 2.5, fmod=1))
    g.Range(0.5, a, 1.5)


def moves(g):
    matrix = g.matrix()
    g.show(g.Transpose(matrix), 6)
    g.show(g.Slice(matrix, [-1, 2], [START, 0], [0, 1], [-1, -1]), 4)
    g.show(g.Tile(matrix, [1, 2]), 12)
    g.show(g.Expand(g.Unsqueeze(matrix, [1]), [2, 1]), 12)
    g.show(g.Concat(matrix, g.Neg(matrix), axis=1), 12)
    g.show(g.Split(matrix, [2, 1], axis=1, outputs=2), 4)
    g.show(g.Pad(matrix, [1, -1, 0, 1], 9), 9)
    g.show(g.Trilu(matrix, 1), 6)
    g.show(g.Gather(matrix, [[2, -3]], axis=1), 4)
    g.show(g.GatherElements(matrix, [[1, 0, -1]]), 3)
    g.show(g.GatherND(matrix, [[2], [-2]], batch_dims=1), 2)
    g.show(g.ScatterElements(matrix, [[2], [0]], [[4], [5]], axis=1), 6)
    g.show(g.ScatterND(matrix, [[1, 2], [0, 0]], [g.m, g.n]), 6)
    g.show(g.CumSum(matrix, 1, reverse=1, exclusive=1), 6)
    g.show(g.ReduceProd(matrix, [0]), 3)
    g.show(g.ReduceMin(matrix, [1], keepdims=0), 2)


def ones(g, dtype):
    return g.ConstantOfShape(g.Shape(g.x), value=helper.make_tensor("one", dtype, [1], [1]))


CASES = {
    **{f"slice by {step}": lambda g, step=step: slices(g, step) for step in (1, 3, -1, -2)},
    "arithmetic": arithmetic,
    "floats": floats,
    "moves": moves,
    "divide by a size": lambda g: g.show(g.Div(g.n, g.Sub(g.m, 2))),
    "range by a size": lambda g: g.Range(g.n, 2, g.Sub(g.m, 3)),
    "reshape with -1": lambda g: g.Reshape(g.x, [0, -1, 2]),
    "reshape to constants": lambda g: g.Reshape(g.x, [3, 4]),
    "reshape to what may be -1": lambda g: g.Reshape(g.x, [g.Sub(g.n, 2), 2], allowzero=1),
    "squeeze": lambda g: g.Squeeze(g.x, [-1]),
    "expand": lambda g: g.Expand(g.x, [g.m, g.Sub(g.n, 1)]),
    "tile": lambda g: g.Tile(g.x, [g.Sub(g.m, 2), 2]),
    "split evenly": lambda g: g.Split(g.x, num_outputs=4, outputs=4),
    "split by lengths": lambda g: g.Split(g.x, [g.m, g.Sub(g.n, g.m)], outputs=2),
    "pad": lambda g: g.Pad(g.x, [g.Neg(g.m), 1, 1, -3]),
    "pad at the edge": lambda g: g.Pad(g.x, [-1, 2, 1, 0], mode="edge"),
    "pad by reflection": lambda g: g.Pad(g.x, [0, 1, 0, 1], mode="reflect"),
    "top k": lambda g: g.TopK(g.x, [g.Sub(g.n, 1)], outputs=2),
    "one hot": lambda g: g.OneHot([0, 1], g.Sub(g.n, 1), np.zeros(2, np.float32), axis=0),
    "arg max": lambda g: g.ArgMax(g.x, axis=1),
    "gather elements": lambda g: g.GatherElements(g.x, [[0, 2], [-4, 1]]),
    "count ones": lambda g: g.NonZero(ones(g, FLOAT)),
    "positions": lambda g: g.look_up(g.Range(g.n, g.Add(g.n, g.m), 1)),
    "positions backward": lambda g: g.look_up(g.Cast(g.Mul(g.Range(g.n, g.m, -2), -2), to=INT32)),
    "positions sliced": lambda g: g.look_up(g.Slice(g.Range(0, g.Mul(g.n, 2), 1), [g.m], [-1], [0], [2])),
    "positions summed": lambda g: g.look_up(
        g.Cast(g.Add(g.CumSum(ones(g, DOUBLE), 1), np.array(2.0)), to=INT64)
    ),
    "distances": lambda g: g.look_up(g.Sub(g.Unsqueeze(g.Range(3, g.n, 1), [1]), g.Range(-3, g.m, 1))),
    "last position": lambda g: g.show(g.Gather(g.Range(g.m, g.n, 2), -1)),
}


@pytest.mark.parametrize("name", CASES)
def test_rules_agree_with_onnxruntime(name, tmp_path):
    g = Graph()
    CASES[name](g)
    inputs = [helper.make_tensor_value_info("x", FLOAT, ["n", "m"])]
    graph = helper.make_graph(g.nodes, name, inputs, [], g.constants)
    path = tmp_path / "model.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), path)

    points = ({"n": n, "m": m} for n in range(9) for m in range(7))
    tally = Comparison(os.environ["DIMEXPR"], path).sweep(points)
    assert tally.faults() == []
    assert tally.unknown == set()
    assert tally.ran > 0

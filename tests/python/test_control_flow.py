"""Seeded random programs of nested branches, loops and sequences, against onnxruntime at all small sizes."""

import itertools
import os
import random
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from compare_with_onnxruntime import Comparison

ROUNDS = 10 * int(os.environ.get("DIMEXPR_ROUNDS", "6"))


def matrix(name, rows=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, 2])


def scalar(name, dtype):
    return helper.make_tensor_value_info(name, dtype, [])


class Program:
    """Each step takes a matrix of two columns and gives another."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = (f"v{i}" for i in itertools.count())
        self.nodes = []
        self.counters = []

    def add(self, op, *inputs, **attributes):
        name = next(self.names)
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(self, value, dtype=np.int64):
        return self.add("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def rows(self, x):
        return self.add("Gather", self.add("Shape", x), self.constant(0))

    def number(self, x):
        source = self.random.choice([x, "z", None, *self.counters])
        if source is None:
            return self.constant(self.random.randint(0, 3))
        return source if source in self.counters else self.rows(source)

    def body(self, arguments, build):
        outer, self.nodes = self.nodes, []
        results = build()
        graph = helper.make_graph(self.nodes, next(self.names), arguments, results)
        self.nodes = outer
        return graph

    def steps(self, x, depth):
        plain = [self.append, self.append, self.cut, self.broadcast, self.repeat_row, self.chunk]
        nested = [self.branch, self.for_loop, self.while_loop, self.collect, self.scan]
        for _ in range(self.random.randint(1, 2)):
            if depth and self.random.random() < 0.7:
                x = self.random.choice(nested)(x, depth - 1)
            else:
                x = self.random.choice(plain)(x)
        return x

    def append(self, x):
        return self.add("Concat", x, self.random.choice(["z", self.constant([[0, 0]], np.float32)]), axis=0)

    def cut(self, x):
        start, end, step = self.random.choice([(1, 99, 1), (0, 3, 1), (0, 99, 2)])
        return self.add("Slice", x, *(self.constant([value]) for value in (start, end, 0, step)))

    def broadcast(self, x):
        return self.add("Add", x, self.random.choice(["z", self.constant(np.zeros((3, 2)), np.float32)]))

    def repeat_row(self, x):
        index = self.add("Unsqueeze", self.number("z"), self.constant([0]))
        return self.add("Concat", x, self.add("Gather", x, index), axis=0)

    def chunk(self, x):
        pieces = self.add("SplitToSequence", x, self.constant(2))
        if self.random.random() < 0.3:
            return self.add("ConcatFromSequence", pieces, axis=0)
        return self.add("SequenceAt", pieces, self.constant(self.random.randint(-2, 1)))

    def branch(self, x, depth):
        test = self.add(self.random.choice(["Less", "Equal"]), self.number(x), self.number(x))
        yes, no = (self.body([], lambda: [matrix(self.steps(x, depth))]) for _ in range(2))
        return self.add("If", test, then_branch=yes, else_branch=no)

    def loop(self, trips, start, carried, describe, step):
        """`step` takes the iteration and the carried value, and gives the condition and the next value."""
        i, go, value = (next(self.names) for _ in range(3))

        def build():
            self.counters.append(i)
            goes_on, result = step(i, value)
            self.counters.pop()
            return [scalar(goes_on, TensorProto.BOOL), describe(result)]

        arguments = [scalar(i, TensorProto.INT64), scalar(go, TensorProto.BOOL), describe(value)]
        return self.add("Loop", trips, start, carried, body=self.body(arguments, build))

    def true(self):
        return self.constant(True, bool)

    def for_loop(self, x, depth):
        return self.loop(
            self.number("x"), self.true(), x, matrix, lambda _, a: (self.true(), self.steps(a, depth))
        )

    def while_loop(self, x, depth):
        end, ahead = self.number("x"), self.constant(self.random.randint(0, 2))
        start = self.random.choice([self.true(), self.add("Less", self.constant(0), end)])

        def step(i, a):
            return self.add("Less", self.add("Add", i, ahead), end), self.steps(a, depth)

        return self.loop(self.random.choice(["", self.constant(3)]), start, x, matrix, step)

    def collect(self, x, depth):
        def describe(name):
            return helper.make_tensor_sequence_value_info(name, TensorProto.FLOAT, None)

        def step(_, items):
            return self.true(), self.add("SequenceInsert", items, self.steps(x, depth))

        first = self.add("SequenceEmpty") if self.random.random() < 0.5 else self.add("SequenceConstruct", x)
        return self.add(
            "ConcatFromSequence", self.loop(self.number("x"), self.true(), first, describe, step), axis=0
        )

    def scan(self, x, _):
        row = helper.make_tensor_value_info(next(self.names), TensorProto.FLOAT, [2])
        body = self.body([row], lambda: [helper.make_value_info(self.add("Neg", row.name), row.type)])
        # onnxruntime cannot scan nothing.
        longer = self.add("Concat", x, self.constant([[0, 0]], np.float32), axis=0)
        return self.add("Scan", longer, body=body, num_scan_inputs=1)

    def model(self):
        result = self.steps("x", 2)
        graph = helper.make_graph(
            self.nodes, "program", [matrix("x", "n"), matrix("z", "m")], [matrix(result)]
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10), result


def test_programs_agree_with_onnxruntime(tmp_path):
    exact = caught = 0
    for seed in range(ROUNDS):
        model, result = Program(seed).model()
        onnx.save(model, tmp_path / "model.onnx")
        comparison = Comparison(os.environ["DIMEXPR"], tmp_path / "model.onnx")
        tally = comparison.sweep({"n": n, "m": m} for n in range(5) for m in range(4))
        assert not tally.wrong, seed
        assert not tally.false_alarms, seed
        exact += result in tally.compared - tally.unknown
        caught += tally.refused - len(tally.not_excluded)
    assert exact > ROUNDS // 3
    assert caught > ROUNDS

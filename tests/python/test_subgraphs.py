"""What the report says of bodies, against each kernel that onnxruntime's profiler sees run inside them."""

import json
import os
import pickle
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from oracle.formulas import FreshSymbolError, evaluate
from test_control_flow import ROUNDS, Program

import dimexpr

DECODE = Path(__file__).parents[2] / "docs/examples/models/decode.onnx"


def report_on(path):
    command = [os.environ["DIMEXPR"], "check", "--json", path]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def kernel_runs(path, sizes):
    """Each node's name and output shapes, in the order in which they finished. None if the model fails."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_profiling, options.profile_file_prefix = True, str(path)
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    try:
        session.run(None, {name: np.ones((sizes[rows], 2), np.float32) for name, rows in ("xn", "zm")})
    except (Fail, InvalidArgument, RuntimeException):
        return None
    finally:
        profile = Path(session.end_profiling())
    events = json.loads(profile.read_text())
    profile.unlink()
    return [
        (
            event["name"].removesuffix("_kernel_time"),
            [next(iter(o.values())) for o in event["args"]["output_type_shape"]],
        )
        for event in events
        if event["name"].endswith("_kernel_time")
    ]


class Replay:
    """Follows one run. In these programs a node has the name of its one output."""

    def __init__(self, report, sizes, tally):
        self.subgraphs, self.sizes, self.tally = report["subgraphs"], sizes, tally
        self.home = {name: subgraph for subgraph in self.subgraphs for name in subgraph["values"]}
        self.finished = Counter()  # Runs of each node since its subgraph's owner started.

    def point_at(self, name):
        """The sizes, and the iteration of each loop around the node."""
        point = dict(self.sizes)
        while subgraph := self.home.get(name):
            if subgraph["iteration"]:
                point[subgraph["iteration"]] = self.finished[name]
            name = subgraph["node"]
        return point

    def expect(self, kind, formula, point, actual):
        with suppress(FreshSymbolError):
            if formula is not None:
                assert evaluate(formula, point) == actual, (kind, formula, point)
                self.tally[kind] += isinstance(formula, str)

    def finish(self, name, shapes, kernels):
        point = self.point_at(name)
        if name in self.home:
            assert self.home[name]["inferred"]
            for formula, size in zip(
                self.home[name]["values"][name]["shape"] or [], shapes[0] if shapes else [], strict=False
            ):
                self.expect("size", formula, point, size)
        for subgraph in self.subgraphs:
            if subgraph["node"] == name and (seen := kernels & subgraph["values"].keys()):
                runs = max(self.finished.pop(inner, 0) for inner in seen)
                self.expect("condition", subgraph["condition"], point, runs > 0)
                self.expect("trips", subgraph["trips"], point, runs)
        self.finished[name] += 1


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def test_bodies_agree_with_onnxruntime(tmp_path):
    tally, path = Counter(), tmp_path / "model.onnx"
    for seed in range(ROUNDS):
        model, _ = Program(seed).model()
        onnx.save(model, path)
        report = report_on(path)
        assert report["nodes"] == len(list(nodes_of(model.graph)))
        kernels = {node.name for node in nodes_of(model.graph) if node.op_type != "Constant"}
        for n, m in [(0, 2), (1, 1), (3, 3), (4, 1), (2, 3)]:
            replay = Replay(report, {"n": n, "m": m}, tally)
            for name, shapes in kernel_runs(path, replay.sizes) or []:
                replay.finish(name, shapes, kernels)
    assert min(tally["size"], tally["condition"], tally["trips"]) > ROUNDS


def test_python_gives_what_json_does(tmp_path):
    def plain(number):
        return number if number is None or isinstance(number, int) else str(number)

    for seed in range(20):
        onnx.save(Program(seed).model()[0], tmp_path / "model.onnx")
        report, printed = dimexpr.check(tmp_path / "model.onnx"), report_on(tmp_path / "model.onnx")
        assert report.node_count == printed["nodes"]
        for ours, theirs in zip(report.subgraphs, printed["subgraphs"], strict=True):
            assert (ours.node.name, ours.node_count) == (theirs["node"], theirs["nodes"])
            for key in ("name", "parent", "inferred", "inputs", "outputs"):
                assert getattr(ours, key) == theirs[key]
            for key in ("condition", "trips", "iteration"):
                assert plain(getattr(ours, key)) == theirs[key]
            assert list(map(str, ours.requirements)) == [r["expr"] for r in theirs["requirements"]]
            for name, value in ours.values.items():
                assert list(map(plain, value.contents or ())) == theirs["values"][name].get("contents", [])
        sizes = [
            (name, size.node.name, plain(size.min), plain(size.max))
            for name, size in report.runtime_sizes.items()
        ]
        assert sizes == [(s["name"], s["node"], s["min"], s["max"]) for s in printed["runtime_sizes"]]


def test_a_report_with_subgraphs_is_pickled_whole():
    report = dimexpr.check(DECODE)
    copy = pickle.loads(pickle.dumps(report))
    assert repr(copy.subgraphs) == repr(report.subgraphs) and repr(copy.runtime_sizes) == repr(
        report.runtime_sizes
    )
    assert copy.values["limit"].contents == (64,)

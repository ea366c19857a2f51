"""Shrinks a case to the nodes that one disagreement needs."""

import onnx

from .generate import Case
from .graphs import all_nodes, bodies, with_nodes
from .trial import Bench, Run


def without(model: onnx.ModelProto, name: str) -> onnx.ModelProto | None:
    """Returns a copy that lacks a node, or None if that is the only one or something reads it."""
    copy = with_nodes(model, model.graph.node)
    nodes = list(all_nodes(copy.graph.node))
    inner = [body for node in nodes for body in bodies(node)]
    read = {name for node in nodes for name in node.input} | {
        out.name for body in inner for out in body.output
    }
    for graph in [copy.graph, *inner]:
        for node in graph.node:
            if node.name == name and len(graph.node) > 1 and read.isdisjoint(node.output):
                graph.node.remove(node)
                return with_nodes(copy, copy.graph.node)
    return None


def reduced(bench: Bench, run: Run) -> Run:
    """Drops each node, from the last on, if the verdict stays the same without it."""
    wanted = run.verdict.kind, run.operator
    for node in reversed(list(all_nodes(run.case.model.graph.node))):
        if model := without(run.case.model, node.name):
            (smaller,) = bench.runs(Case(run.case.seed, model, [run.binding]))
            if (smaller.verdict.kind, smaller.operator) == wanted:
                run = smaller
    return run

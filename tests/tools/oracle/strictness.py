"""Tells whether a run got through a node on terms that dimexpr does not grant.

Such a run can disagree anywhere after that node, and the node may be in a body, where nothing can be seen.
So the model is run again with a guard beside each such node: a few more nodes that fail on those terms.
"""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from .graphs import all_nodes, bodies, with_nodes
from .trial import Run
from .verdicts import nodes_named_in

GUARD = "guard"


class Guard:
    """The nodes that check one node."""

    def __init__(self, node: NodeProto) -> None:
        self.prefix = f"{GUARD}_{node.name}"
        self.nodes: list[NodeProto] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{self.prefix}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(self, contents: Any) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(contents)))


def check_every_part(guard: Guard, concat: NodeProto) -> None:
    """Joins parts that are one larger on each axis, and so are not empty."""
    parts = concat.input[2::3] if concat.op_type == "QLinearConcat" else concat.input
    one = guard.constant(1)
    larger = [guard.add("Expand", one, guard.add("Add", guard.add("Shape", part), one)) for part in parts]
    guard.add("Concat", *larger, axis=helper.get_node_attr_value(concat, "axis"))


def trips_guard(run: Run, operators: Container[str], check: Callable[[Guard, NodeProto], None]) -> bool:
    model = with_nodes(run.case.model, run.case.model.graph.node)
    model.opset_import[0].version = max(model.opset_import[0].version, 8)  # For Expand.
    inner = [body for node in all_nodes(model.graph.node) for body in bodies(node)]
    for graph in [model.graph, *inner]:
        for node in [node for node in graph.node if node.op_type in operators]:
            guard = Guard(node)
            check(guard, node)
            graph.node.extend(guard.nodes)
    return GUARD in nodes_named_in(run.repeat_with(model).message)[-1]


def joins_unlike_items(run: Run) -> bool:
    """Whether a list of the main graph is joined that holds an empty item, and items of several shapes."""
    joins = (node for node in run.case.model.graph.node if node.op_type == "ConcatFromSequence")
    lists = (run.values.get(node.input[0], []) for node in joins)
    return any(len({item.shape for item in items}) > 1 and not all(map(np.size, items)) for items in lists)


def joins_unlike_parts(run: Run) -> bool:
    return joins_unlike_items(run) or trips_guard(run, ("Concat", "QLinearConcat"), check_every_part)

"""Changes to how a model is written that leave what it computes alone."""

from collections.abc import Iterable, Iterator, Mapping

from onnx import GraphProto, ModelProto, NodeProto, helper

from .dice import Dice
from .graphs import all_nodes, bodies, free_names

DOMAIN = "local"


def all_bodies(nodes: Iterable[NodeProto]) -> Iterator[GraphProto]:
    return (body for node in all_nodes(nodes) for body in bodies(node))


def rename(graph: GraphProto, new_names: Mapping[str, str]) -> None:
    for node in all_nodes(graph.node):
        node.input[:] = [new_names.get(name, name) for name in node.input]
        node.output[:] = [new_names.get(name, name) for name in node.output]
    for scope in (graph, *all_bodies(graph.node)):
        for value in (*scope.input, *scope.output, *scope.initializer):
            value.name = new_names.get(value.name, value.name)


def reuse_names(graph: GraphProto, depth: int = 0) -> None:
    """All the bodies at one depth name their values and nodes alike, so that inlining makes them clash."""
    for body in (body for node in graph.node for body in bodies(node)):
        reuse_names(body, depth + 1)
        own = [name for node in body.node for name in node.output if name]
        rename(body, {name: f"inner{depth}_{at}" for at, name in enumerate(own)})
        for at, node in enumerate(body.node):
            node.name = f"node{depth}_{at}"


def move_constants(dice: Dice, model: ModelProto) -> None:
    """Some initializers become Constant nodes, and some move into the one body that reads them."""
    graph = model.graph
    for tensor in [tensor for tensor in graph.initializer if dice.flag()]:
        readers = [node for node in graph.node if tensor.name in free_names([node])]
        inner = [body for node in readers for body in bodies(node) if tensor.name in free_names(body.node)]
        is_private = len(readers) == len(inner) == 1 and tensor.name not in readers[0].input
        home = inner[0] if is_private else graph
        if is_private and dice.flag():
            home.initializer.append(tensor)
        elif model.opset_import[0].version >= 9:
            home.node.insert(0, helper.make_node("Constant", [], [tensor.name], value=tensor))
        else:
            continue
        graph.initializer.remove(tensor)


def outline_function(dice: Dice, model: ModelProto) -> None:
    """A run of nodes becomes a function, which may have a second call whose results nothing reads."""
    graph, name = model.graph, f"function{len(model.functions)}"
    start = dice.randrange(len(graph.node))
    end = dice.randint(start + 1, len(graph.node))
    nodes = graph.node[start:end]
    read_later = {*free_names(graph.node[end:]), *(output.name for output in graph.output)}
    inputs = free_names(nodes)
    outputs = [name for node in nodes for name in node.output if name in read_later] or nodes[-1].output[:1]
    if not model.functions:
        model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
    model.functions.append(helper.make_function(DOMAIN, name, inputs, outputs, nodes, model.opset_import))
    del graph.node[start:end]
    for suffix in dice.either([""], [""], ["", f"_again_{name}"]):
        results = [output + suffix for output in outputs]
        graph.node.insert(start, helper.make_node(name, inputs, results, name + suffix, domain=DOMAIN))


def disguise(dice: Dice, model: ModelProto) -> None:
    if dice.flag():
        move_constants(dice, model)
    if dice.flag():
        reuse_names(model.graph)
    for _ in range(dice.either(0, 0, 0, 0, 1, 2)):
        outline_function(dice, model)

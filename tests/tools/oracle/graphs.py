"""Walks over ONNX graphs."""

from collections.abc import Iterable, Iterator, Sequence

from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, helper


def bodies(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == AttributeProto.GRAPH]


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """Those of bodies too, each before the node that holds it."""
    for node in nodes:
        for body in bodies(node):
            yield from all_nodes(body.node)
        yield node


def free_names(nodes: Iterable[NodeProto]) -> list[str]:
    """What the nodes and their bodies read and do not define, in order."""
    read: dict[str, None] = {}
    defined = {""}
    for node in all_nodes(nodes):
        read |= dict.fromkeys(node.input)
        defined.update(node.output)
        defined.update(value.name for body in bodies(node) for value in (*body.input, *body.initializer))
    return [name for name in read if name not in defined]


def with_nodes(model: ModelProto, nodes: Sequence[NodeProto]) -> ModelProto:
    """Returns a model of these nodes alone, with the inputs and constants that they read."""
    read = set(free_names(nodes))
    graph = helper.make_graph(
        nodes,
        model.graph.name,
        [value for value in model.graph.input if value.name in read],
        [helper.make_empty_tensor_value_info(name) for name in nodes[-1].output],
        [tensor for tensor in model.graph.initializer if tensor.name in read],
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)

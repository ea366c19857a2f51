"""A graph under construction, with the value of each tensor at one binding: the witness.

Each node is run in onnxruntime as it is added, which tells the next recipe what it has to work with.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper

from .dice import Dice
from .feeds import Binding
from .graphs import free_names
from .runtime import Runtime, Status
from .schemas import Opsets

MOST_ELEMENTS = 4000
OPSETS = [*range(7, 29), *range(11, 29), *range(17, 29), *range(23, 29)]


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    sample: Any  # What it is at the witness: an array, a list of them, a map, or None.
    is_optional: bool = False

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.sample, np.ndarray) and not self.is_optional

    @property
    def shape(self) -> list[int]:
        return list(self.sample.shape)

    @property
    def rank(self) -> int:
        return len(self.sample.shape)

    @property
    def dtype(self) -> str:
        return str(self.sample.dtype.name)


class Unusable(Exception):
    """The node tells nothing: onnxruntime lacks it or crashes on it, or its result is too large."""


class FailsAtWitness(Exception):
    """The node was added, but nothing can follow it."""


def code_of(dtype: str) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def declaration(value: Value, dims: Sequence[Any] | None = None) -> onnx.ValueInfoProto:
    sample = value.sample
    if isinstance(sample, dict):
        of = helper.make_map_type_proto(
            code_of("int64"), helper.make_tensor_type_proto(code_of("float32"), [])
        )
    elif isinstance(sample, list):
        element = helper.make_tensor_type_proto(code_of(sample[0].dtype if sample else "float32"), None)
        of = helper.make_sequence_type_proto(element)
    else:
        of = helper.make_tensor_type_proto(code_of("float32" if sample is None else sample.dtype), dims)
    return helper.make_value_info(
        value.name, helper.make_optional_type_proto(of) if value.is_optional else of
    )


def ranked_declaration(value: Value) -> onnx.ValueInfoProto:
    return declaration(value, [None] * value.rank if value.is_tensor else None)


class Draft(Dice):
    def __init__(self, seed: int, runtime: Runtime) -> None:
        super().__init__(seed)
        self.runtime = runtime
        self.opset = self.choice(OPSETS)
        self.opsets: Opsets = (
            ("", self.opset),
            ("ai.onnx.ml", self.either(3, 4, 5)),
            ("com.microsoft", 1),
            ("com.microsoft.nchwc", 1),
        )
        self.sizes: Binding = {}  # The witness is these two.
        self.input_values: Binding = {}
        self.nodes: list[onnx.NodeProto] = []  # Of the graph or body in hand.
        self.pool: list[Value] = []  # What later nodes may read.
        self.values: dict[str, Value] = {}
        self.inputs: dict[str, onnx.ValueInfoProto] = {}
        self.constants: dict[str, onnx.TensorProto] = {}
        self.numbers = itertools.count()

    def define(self, prefix: str, sample: Any, is_optional: bool = False) -> Value:
        value = Value(f"{prefix}{next(self.numbers)}", sample, is_optional)
        self.values[value.name] = value
        return value

    def model(self, nodes: Sequence[onnx.NodeProto], inputs: Callable[[str], Any]) -> onnx.ModelProto:
        """`inputs` declares a name that the nodes read. The outputs are the last node's."""
        read = free_names(nodes)
        graph = helper.make_graph(
            nodes,
            "random",
            [inputs(name) for name in read if name not in self.constants],
            [helper.make_empty_tensor_value_info(name) for name in nodes[-1].output if name],
            [self.constants[name] for name in read if name in self.constants],
        )
        imports = [helper.make_opsetid(*opset) for opset in self.opsets]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)

    def run_at_witness(self, node: onnx.NodeProto) -> dict[str, Any]:
        probe = self.model([node], lambda name: ranked_declaration(self.values[name]))
        feeds = {given.name: self.values[given.name].sample for given in probe.graph.input}
        (outcome,) = self.runtime.run(probe, [feeds])
        is_invalid = outcome.status is Status.FAILED or "ShapeInferenceError" in outcome.message
        if is_invalid and "data type is not supported" not in outcome.message:
            self.nodes.append(node)
            raise FailsAtWitness(outcome.message)
        sizes = (result.size for result in outcome.results.values() if isinstance(result, np.ndarray))
        if outcome.status is not Status.RAN or max(sizes, default=0) > MOST_ELEMENTS:
            raise Unusable(outcome.message)
        return outcome.results

    def add(self, node: onnx.NodeProto) -> Value:
        results = [Value(*result, node.op_type == "Optional") for result in self.run_at_witness(node).items()]
        self.nodes.append(node)
        self.values |= {result.name: result for result in results}
        self.pool += reversed(results)
        return results[0]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Takes back the nodes that are added within it, if one of them does not run."""
        node_count, pool = len(self.nodes), list(self.pool)
        try:
            yield
        except (FailsAtWitness, Unusable):
            del self.nodes[node_count:]
            self.pool = pool

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Within it, `nodes` are those of a new body."""
        outer = self.nodes, self.pool
        self.nodes, self.pool = [], list(self.pool)
        try:
            yield
        except FailsAtWitness as failure:
            raise Unusable(*failure.args) from None
        finally:
            self.nodes, self.pool = outer

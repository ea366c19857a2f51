"""Makes a model whose weights are absent fit to run, and gives it inputs."""

import json
import math
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Values = dict[str, dict[str, Any]]  # As in the JSON of `dimexpr check`.


def nodes_of(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    """Those of bodies too, each after the node that holds it."""
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nodes_of(attribute.g)


def initializers_of(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    for node in nodes_of(graph):
        for attribute in node.attribute:
            yield from attribute.g.initializer


def random_weight(tensor: onnx.TensorProto, draw: np.random.Generator) -> bytes:
    """Activations stay near 1, since overflows and denormals change how long a kernel takes."""
    dtype, shape = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type), tuple(tensor.dims)
    if dtype.kind != "f":
        return draw.integers(2, size=shape, dtype=np.uint8).astype(dtype).tobytes()
    numbers = draw.random(shape, dtype=np.float32)
    is_scale = len(shape) < 2  # Or a variance, so it is positive.
    spread = math.sqrt(12 / max(math.prod(shape[1:]), 1))
    return np.asarray(numbers / 4 + 0.75 if is_scale else (numbers - 0.5) * spread, dtype).tobytes()


def load_with_weights(path: Path) -> onnx.ModelProto:
    """Seeded random numbers stand in for all external weights."""
    model, draw = onnx.load(path, load_external_data=False), np.random.default_rng(0)
    in_nodes = (attribute.t for node in nodes_of(model.graph) for attribute in node.attribute)
    for tensor in (*initializers_of(model.graph), *in_nodes):
        if onnx.external_data_helper.uses_external_data(tensor):
            tensor.raw_data = random_weight(tensor, draw)
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return model


def inferred_values(binary: Path, path: Path) -> Values:
    """What `dimexpr check` finds at the first "bindings" of NAME.truth.json, which lies beside NAME.onnx."""
    sizes = json.loads(path.with_suffix(".truth.json").read_text())["bindings"][0]
    options = [word for name, size in sizes.items() for word in ("--bind", f"{name}={size}")]
    checked = subprocess.run([binary, "check", "--json", path, *options], capture_output=True, check=True)
    values: Values = json.loads(checked.stdout)["values"]
    return values


def declare_output_ranks(model: onnx.ModelProto, values: Values) -> None:
    """Exporters declare them, and onnxsim refuses a model without."""
    for output in model.graph.output:
        tensor, shape = output.type.tensor_type, values[output.name].get("shape")
        if shape is not None and not tensor.HasField("shape"):
            tensor.shape.CopyFrom(onnx.TensorShapeProto(dim=[{}] * len(shape)))


def random_feeds(model: onnx.ModelProto, values: Values) -> Feeds:
    has_default, draw = {tensor.name for tensor in model.graph.initializer}, np.random.default_rng(0)
    feeds = {}
    for name in (value.name for value in model.graph.input if value.name not in has_default):
        shape, dtype = [int(size) for size in values[name]["shape"]], np.dtype(values[name]["dtype"])
        # 1 is a token, a mask that hides nothing, and a position.
        feeds[name] = np.asarray(draw.standard_normal(shape) if dtype.kind == "f" else np.ones(shape), dtype)
    return feeds

"""Writes the example models beside this script. It needs the onnx package."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Shape = Sequence[int | str | None]


class Builder:
    """Collects nodes and random weights. A node's output has its name and `_out`."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def constant(self, name: str, values: Any, dtype: type = np.int64) -> str:
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def weight(self, name: str, *shape: int) -> str:
        return self.constant(name, self.random.normal(0, 0.1, shape), np.float32)

    def node(self, name: str, op: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{name}_out"
        self.nodes.append(helper.make_node(op, inputs, [output], name, **attributes))
        return output

    def conv(self, name: str, x: str, channels_in: int, channels_out: int) -> str:
        weight = self.weight(f"{name}.weight", channels_out, channels_in, 3, 3)
        return self.node(f"{name}/relu", "Relu", self.node(f"{name}/conv", "Conv", x, weight, pads=[1] * 4))

    def save(self, name: str, input_shape: Shape, output_rank: int, operand: int = 0) -> None:
        """The model's input is that operand of the first node."""
        source = helper.make_tensor_value_info(self.nodes[0].input[operand], TensorProto.FLOAT, input_shape)
        result = helper.make_tensor_value_info(
            self.nodes[-1].output[0], TensorProto.FLOAT, [None] * output_rank
        )
        graph = helper.make_graph(self.nodes, name, [source], [result], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
        onnx.checker.check_model(model)
        onnx.save(model, Path(__file__).with_name(f"{name}.onnx"))


def unet() -> None:
    """Three poolings, whose skip connections fit only some sizes."""
    b = Builder()
    width = 4
    x = b.conv("stem", "image", 3, width)
    skips = []
    for level in (1, 2, 3):
        skips.append(x)
        x = b.node(f"down{level}/pool", "MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        x = b.conv(f"down{level}", x, width, width)
    scales = b.constant("scales", [1, 1, 2, 2], np.float32)
    for level in (3, 2, 1):
        x = b.node(f"up{level}/resize", "Resize", x, "", scales)
        x = b.node(f"up{level}/concat", "Concat", x, skips.pop(), axis=1)
        x = b.conv(f"up{level}", x, 2 * width, width)
    b.node("head", "Conv", x, b.weight("head.weight", 2, width, 1, 1), output="mask")
    b.save("unet", ["batch", 3, "height", "width"], 4)


def mistake() -> None:
    """Attention whose values have start and end tokens that its keys lack, so it runs at no length."""
    b = Builder()
    embedded = b.node("embed", "MatMul", "tokens", b.weight("embed.weight", 8, 16))
    pads = b.constant("pads", [0, 1, 0, 0, 1, 0])
    padded = b.node("add_start_and_end", "Pad", embedded, pads)
    keys = b.node("transpose", "Transpose", embedded, perm=[0, 2, 1])
    scores = b.node("scores", "MatMul", padded, keys)
    weights = b.node("softmax", "Softmax", scores)
    b.node("attend", "MatMul", weights, padded, output="context")
    b.save("mistake", ["batch", "seq", 8], 3)


def fixed() -> None:
    """A classifier exported at one size, with the batch size baked into a Reshape."""
    b = Builder()
    x = b.node("pool", "GlobalAveragePool", b.conv("stem", "image", 3, 8))
    x = b.node("flatten", "Reshape", x, b.constant("flat_shape", [1, 8]))
    b.node("classify", "Gemm", x, b.weight("classify.weight", 8, 10), output="logits")
    b.save("fixed", [1, 3, 224, 224], 2)


def decode() -> None:
    """A loop that adds one token to a sequence until it is the end token, or there are 64 new ones."""
    step = Builder()
    token = step.node("last", "ReduceMax", "so_far")
    step.node("append", "Concat", "so_far", token, axis=0, output="longer")
    step.node("is_not_end", "Cast", token, to=TensorProto.BOOL, output="go_on")
    describe = helper.make_tensor_value_info
    arguments = [
        describe("step", TensorProto.INT64, []),
        describe("going", TensorProto.BOOL, []),
        describe("so_far", TensorProto.FLOAT, None),
    ]
    results = [describe("go_on", TensorProto.BOOL, [1]), describe("longer", TensorProto.FLOAT, None)]
    body = helper.make_graph(step.nodes, "step", arguments, results)
    b = Builder()
    limit, start = b.constant("limit", 64), b.constant("start", True, np.bool_)
    b.node("generate", "Loop", limit, start, "prompt", body=body, output="tokens")
    b.save("decode", ["seq"], 1, operand=2)


def detect() -> None:
    """The ten best of the scores that pass a threshold."""
    b = Builder()
    passes = b.node("threshold", "Greater", "scores", b.constant("half", 0.5, np.float32))
    kept = b.node("filter", "Compress", "scores", passes, axis=0)
    b.nodes.append(helper.make_node("TopK", [kept, b.constant("ten", [10])], ["best", "places"], "top"))
    b.save("detect", ["boxes"], 1)


def heads() -> None:
    """Splitting channels into heads and joining them again, with the sizes read as a tracer reads them."""
    b = Builder()
    axes = b.constant("axes", [0])

    def size(name: str, x: str, axis: int) -> str:
        shape = b.node(f"{name}/shape", "Shape", x)
        picked = b.node(f"{name}/gather", "Gather", shape, b.constant(f"{name}/axis", axis))
        return b.node(f"{name}/unsqueeze", "Unsqueeze", picked, axes)

    def view(name: str, x: str, *last: int, output: str = "") -> str:
        sizes = size(f"{name}/batch", x, 0), size(f"{name}/seq", x, 1), b.constant(f"{name}/last", last)
        return b.node(name, "Reshape", x, b.node(f"{name}/target", "Concat", *sizes, axis=0), output=output)

    x = view("split", b.node("project", "MatMul", "tokens", b.weight("project.weight", 8, 8)), 2, 4)
    x = b.node("cast", "Cast", b.node("softmax", "Softmax", x), to=TensorProto.FLOAT)
    x = view("join", x, 8)
    b.node("blank", "ConstantOfShape", b.node("blank/shape", "Shape", x), output="padding")
    b.node("pad", "Concat", x, "padding", axis=1, output="mixed")
    b.save("heads", ["batch", "seq", 8], 3)


if __name__ == "__main__":
    unet()
    mistake()
    fixed()
    decode()
    detect()
    heads()

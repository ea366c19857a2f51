"""Measures how `dimexpr check` grows with a model's nodes, and what inline weights cost it.

It writes about 2 GB to the temporary folder, and needs GNU time.
"""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from timing import best_seconds, process

GRAPH_TAG = b"\x3a"
WIDTH = 64
WEIGHT_BYTES = 1_900_000_000


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def write_model(path: Path, head: onnx.GraphProto, block: onnx.GraphProto, count: int) -> None:
    """Writes `count` copies of a block, in whose names <<<<<<< is its number and >>>>>>> the next one.

    Protobuf joins messages that follow one another, so the whole graph is never in memory.
    """
    head.output.append(helper.make_tensor_value_info(f"x{count:07}", TensorProto.FLOAT, None))
    start, template = head.SerializeToString(), block.SerializeToString()
    model = onnx.ModelProto(ir_version=8, opset_import=[helper.make_opsetid("", 18)])
    with path.open("wb") as file:
        file.write(model.SerializeToString() + GRAPH_TAG + varint(len(start) + count * len(template)) + start)
        for index in range(count):
            file.write(
                template.replace(b"<<<<<<<", b"%07d" % index).replace(b">>>>>>>", b"%07d" % (index + 1))
            )


def head_graph(width: int) -> onnx.GraphProto:
    x = helper.make_tensor_value_info("x0000000", TensorProto.FLOAT, ["batch", "seq", width])
    return onnx.GraphProto(input=[x])


def write_many_nodes(path: Path, nodes: int) -> None:
    """Blocks of attention, with the arithmetic on shapes that exporters write."""
    head = head_graph(WIDTH)
    head.initializer.append(numpy_helper.from_array(np.zeros((WIDTH, WIDTH), np.float32), "weight"))
    head.initializer.append(numpy_helper.from_array(np.array([4, -1]), "heads"))
    steps = [
        helper.make_node("MatMul", ["x<<<<<<<", "weight"], ["q<<<<<<<"]),
        helper.make_node("Shape", ["q<<<<<<<"], ["shape<<<<<<<"]),
        helper.make_node("Shape", ["q<<<<<<<"], ["lead<<<<<<<"], end=2),
        helper.make_node("Concat", ["lead<<<<<<<", "heads"], ["target<<<<<<<"], axis=0),
        helper.make_node("Reshape", ["q<<<<<<<", "target<<<<<<<"], ["split<<<<<<<"]),
        helper.make_node("Transpose", ["split<<<<<<<"], ["k<<<<<<<"], perm=[0, 1, 3, 2]),
        helper.make_node("MatMul", ["split<<<<<<<", "k<<<<<<<"], ["scores<<<<<<<"]),
        helper.make_node("MatMul", ["scores<<<<<<<", "split<<<<<<<"], ["mixed<<<<<<<"]),
        helper.make_node("Reshape", ["mixed<<<<<<<", "shape<<<<<<<"], ["joined<<<<<<<"]),
        helper.make_node("Add", ["joined<<<<<<<", "x<<<<<<<"], ["x>>>>>>>"]),
    ]
    for step in steps:
        step.name = f"/{step.output[0]}/{step.op_type}"
    write_model(path, head, onnx.GraphProto(node=steps), nodes // len(steps))


def write_heavy_weights(path: Path, width: int) -> None:
    weight = numpy_helper.from_array(np.ones((width, width), np.float32), "w<<<<<<<")
    node = helper.make_node("MatMul", ["x<<<<<<<", "w<<<<<<<"], ["x>>>>>>>"])
    block = onnx.GraphProto(node=[node], initializer=[weight])
    write_model(path, head_graph(width), block, math.ceil(WEIGHT_BYTES / len(weight.raw_data)))


def measure(binary: Path, model: Path) -> tuple[float, float]:
    """Returns the best time in seconds and the peak resident memory in MB."""
    (best,) = best_seconds([process(binary, "check", model)], 5)
    # A child of this process would be charged for Python's own memory.
    done = subprocess.run(["time", "-f", "%M", binary, "check", model], capture_output=True, check=True)
    return best, int(done.stderr) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("build/release/dimexpr"))
    binary = parser.parse_args().binary
    print("| Model | File, MB | Time, ms | Resident, MB | Growth in time | Growth in memory |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")

        def report(name: str, before: tuple[float, float] | None) -> tuple[float, float]:
            seconds, memory = measure(binary, path)
            growth = f"{seconds / before[0]:.1f}x | {memory / before[1]:.1f}x" if before else " | "
            size = path.stat().st_size / 1e6
            print(f"| {name} | {size:,.1f} | {1e3 * seconds:.1f} | {memory:.1f} | {growth} |", flush=True)
            return seconds, memory

        smaller = None
        for nodes in (1_000, 10_000, 100_000, 1_000_000):
            write_many_nodes(path, nodes)
            smaller = report(f"{nodes:,} nodes", smaller)
        for width in (256, 2048):
            write_heavy_weights(path, width)
            report(f"inline weights of {width} x {width}", None)


if __name__ == "__main__":
    main()

"""Times the whole `dimexpr check` process against two other tools' shape inference.

The peers are timed on a model that is already in memory, with no start-up and no reading. A model
that onnx-shape-inference refuses, or does not finish in a few seconds, is left out of the total.
"""

import functools
import logging
from pathlib import Path

import onnx
import onnx_ir
import onnx_shape_inference
from patience import GaveUp, time_limit
from timing import best_seconds, binary_and_models, process, seconds

PATIENCE_SECONDS = 8
ROUNDS = 30


def time_dimexpr_and_onnx(binary: Path, path: Path, model: onnx.ModelProto) -> list[float]:
    infer = functools.partial(onnx.shape_inference.infer_shapes, model, data_prop=True)
    return best_seconds([process(binary, "check", path), infer], ROUNDS)


def time_symbolic_peer(model: onnx.ModelProto) -> float | None:
    """Returns None if onnx-shape-inference refuses the model, or takes too long."""
    converted = onnx_ir.from_proto(model)
    try:
        with time_limit(PATIENCE_SECONDS):
            return seconds(lambda: onnx_shape_inference.infer_symbolic_shapes(converted))
    except (GaveUp, onnx_shape_inference.ShapeInferenceError, onnx_shape_inference.OpUsageError):
        return None


def row(name: str, nodes: int, ours: float, *peers: float | None) -> str:
    cells = [f"{1e3 * peer:.1f} ({peer / ours:.1f}x)" if peer else "fails" for peer in peers]
    return f"| {name} | {nodes:,} | {1e3 * ours:.1f} | {' | '.join(cells)} |"


def main() -> None:
    binary, paths = binary_and_models(__doc__)
    logging.disable(logging.WARNING)

    print("| Model | Nodes | dimexpr, ms | onnx, ms | onnx-shape-inference, ms |\n|---|--:|--:|--:|--:|")
    results, left_out = [], []
    for path in paths:
        model = onnx.load(path, load_external_data=False)
        nodes = len(model.graph.node)
        ours, plain = time_dimexpr_and_onnx(binary, path, model)
        symbolic = time_symbolic_peer(model)
        if path.name.startswith("deep_"):
            print(row(path.stem, nodes, ours, plain, symbolic), flush=True)
        if symbolic is not None:
            results.append((nodes, ours, plain, symbolic))
        else:
            left_out.append(path.stem)
    name = f"the {len(results)} of {len(paths)} models that all three finish"
    print(row(name, *(sum(column) for column in zip(*results, strict=True))))
    print(f"\nLeft out: {', '.join(left_out) or 'none'}.")


if __name__ == "__main__":
    main()

"""Times the whole `dimexpr check` process against two other tools' shape inference.

The peers are timed on a model that is already in memory, with no start-up and no reading. A model
that onnx-shape-inference refuses, or does not finish in a few seconds, is left out of the total.
"""

import argparse
import functools
import logging
import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import onnx
import onnx_ir
import onnx_shape_inference
from patience import GaveUp, time_limit

PATIENCE_SECONDS = 8


def best_seconds(run: Callable[[], object], repeats: int) -> float:
    best = math.inf
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        best = min(best, time.perf_counter() - start)
    return best


def time_dimexpr(binary: Path, path: Path) -> float:
    check = functools.partial(subprocess.run, [binary, "check", path], stdout=subprocess.DEVNULL, check=True)
    return best_seconds(check, 7)


def time_onnx(model: onnx.ModelProto) -> float:
    return best_seconds(lambda: onnx.shape_inference.infer_shapes(model, data_prop=True), 7)


def time_symbolic_peer(model: onnx.ModelProto) -> float | None:
    """Returns None if onnx-shape-inference refuses the model, or takes too long."""
    converted = onnx_ir.from_proto(model)
    try:
        with time_limit(PATIENCE_SECONDS):
            return best_seconds(lambda: onnx_shape_inference.infer_symbolic_shapes(converted), 1)
    except (GaveUp, onnx_shape_inference.ShapeInferenceError, onnx_shape_inference.OpUsageError):
        return None


def row(name: str, nodes: int, ours: float, *peers: float | None) -> str:
    cells = [f"{1e3 * peer:.1f} ({peer / ours:.1f}x)" if peer else "fails" for peer in peers]
    return f"| {name} | {nodes:,} | {1e3 * ours:.1f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", type=Path, help="a folder of .onnx files; those named deep_* get a row each"
    )
    parser.add_argument("--binary", type=Path, default=Path("build/release/dimexpr"))
    args = parser.parse_args()
    paths = [path for path in sorted(args.models.glob("*.onnx")) if ".annotated" not in path.suffixes]
    if not paths:
        parser.error(f"there are no .onnx files in {args.models}")
    logging.disable(logging.WARNING)

    print("| Model | Nodes | dimexpr, ms | onnx, ms | onnx-shape-inference, ms |\n|---|--:|--:|--:|--:|")
    results, left_out = [], []
    for path in paths:
        model = onnx.load(path, load_external_data=False)
        nodes = len(model.graph.node)
        ours, plain, symbolic = time_dimexpr(args.binary, path), time_onnx(model), time_symbolic_peer(model)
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

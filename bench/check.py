"""Times dimexpr against onnx's shape inference with data propagation.

`dimexpr.infer_shapes` and onnx take turns in this process. Each is given the same ModelProto and returns a new
one. The whole `dimexpr check` process is timed too, with its start-up and reading, which onnx is spared.
A time is the best of all rounds, and a speed is the other tool's time over dimexpr's.
"""

import functools
import logging
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
from patience import GaveUp, time_limit
from timing import Task, best_seconds, models_parser, process, seconds

import dimexpr

PATIENCE_SECONDS = 8
SLOWEST_SHOWN = 5


@dataclass(frozen=True)
class Times:
    name: str
    nodes: int
    ours: float
    peer: float

    @property
    def speed(self) -> float:
        return self.peer / self.ours


def load(path: Path) -> onnx.ModelProto:
    return onnx.load(path, load_external_data=False)


def against_onnx(path: Path, model: onnx.ModelProto, ours: Task, rounds: int) -> Times:
    peer = functools.partial(onnx.shape_inference.infer_shapes, model, data_prop=True)
    return Times(path.stem, len(model.graph.node), *best_seconds([ours, peer], rounds))


def time_call(path: Path, rounds: int) -> Times | None:
    """Returns None if either tool refuses the model."""
    model = load(path)
    try:
        return against_onnx(path, model, functools.partial(dimexpr.infer_shapes, model), rounds)
    except (dimexpr.Error, onnx.shape_inference.InferenceError):
        return None


def time_process(path: Path, binary: Path, rounds: int) -> Times:
    return against_onnx(path, load(path), process(binary, "check", path), rounds)


def time_symbolic_peer(path: Path, binary: Path, rounds: int) -> Times | None:
    """Returns None if onnx-shape-inference refuses the model, or takes too long."""
    import onnx_ir
    import onnx_shape_inference

    model = load(path)
    converted = onnx_ir.from_proto(model)
    try:
        with time_limit(PATIENCE_SECONDS):
            peer = seconds(lambda: onnx_shape_inference.infer_symbolic_shapes(converted))
    except (GaveUp, ValueError, onnx_shape_inference.ShapeInferenceError, onnx_shape_inference.OpUsageError):
        return None
    [ours] = best_seconds([process(binary, "check", path)], rounds)
    return Times(path.stem, len(model.graph.node), ours, peer)


def total(rows: Sequence[Times]) -> Times:
    return Times(
        f"all {len(rows)} models",
        sum(row.nodes for row in rows),
        sum(row.ours for row in rows),
        sum(row.peer for row in rows),
    )


def print_table(ours: str, peer: str, rows: Sequence[Times]) -> None:
    print(f"| Model | Nodes | {ours}, ms | {peer}, ms | Speed |\n|---|--:|--:|--:|--:|")
    for row in rows:
        print(
            f"| {row.name} | {row.nodes:,} | {1e3 * row.ours:.2f} | {1e3 * row.peer:.2f} | {row.speed:.2f}x |"
        )
    print(flush=True)


def print_comparison(ours: str, peer: str, results: dict[Path, Times | None], shown: int | None) -> None:
    """Lists the models on which dimexpr does worst, and sums up all of them."""
    rows = sorted(filter(None, results.values()), key=lambda row: row.speed)
    if rows:
        print_table(ours, peer, [*rows[:shown], total(rows)])
        median, behind = statistics.median(row.speed for row in rows), sum(row.speed < 1 for row in rows)
        print(f"Median {median:.2f}x, total {total(rows).speed:.2f}x, behind on {behind} of {len(rows)}.")
    left_out = [path.stem for path, times in results.items() if times is None]
    print(f"Left out, as a tool does not finish them: {', '.join(left_out) or 'none'}.\n", flush=True)


def main() -> None:
    parser = models_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--all", action="store_true", help=f"list every model, not the worst {SLOWEST_SHOWN}")
    parser.add_argument(
        "--symbolic", action="store_true", help="time onnx-shape-inference too, which is slow"
    )
    args = parser.parse_args()
    paths = [path for folder in args.folders for path in folder]
    shown = None if args.all else SLOWEST_SHOWN
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", dimexpr.ShapeWarning)

    print_comparison("`infer_shapes`", "onnx", {path: time_call(path, args.rounds) for path in paths}, shown)
    deep = [time_process(path, args.binary, args.rounds) for path in paths if path.name.startswith("deep_")]
    if deep:
        print_table("`dimexpr check`", "onnx", deep)
    if args.symbolic:
        results = {path: time_symbolic_peer(path, args.binary, args.rounds) for path in paths}
        print_comparison("`dimexpr check`", "onnx-shape-inference", results, shown)


if __name__ == "__main__":
    main()

"""Times the whole `dimexpr cost` process against `dimexpr check`, and as the nodes grow."""

import tempfile
from pathlib import Path

from scale import write_many_nodes
from timing import best_seconds, models_parser, process


def compare(binary: Path, path: Path, rounds: int) -> list[float]:
    return best_seconds([process(binary, command, path) for command in ("check", "cost")], rounds)


def row(name: str, check: float, cost: float, growth: str = "") -> str:
    return f"| {name} | {1e3 * check:.1f} | {1e3 * cost:.1f} | {cost / check:.1f}x | {growth} |"


def main() -> None:
    args = models_parser(__doc__).parse_args()
    binary, paths = args.binary, [path for folder in args.folders for path in folder]
    print("| Model | `check`, ms | `cost`, ms | Ratio | Growth of `cost` |\n|---|--:|--:|--:|--:|")
    times = {path.stem: compare(binary, path, 20) for path in paths}
    worst = max(times, key=lambda name: times[name][1] / times[name][0])
    for name, (check, cost) in times.items():
        if name.startswith("deep_"):
            print(row(name, check, cost))
    print(row(f"{worst}, the highest ratio", times[worst][0], times[worst][1]))
    check, cost = map(sum, zip(*times.values(), strict=True))
    print(row(f"all {len(paths)} models", check, cost), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path, before = Path(folder, "model.onnx"), 0.0
        for nodes in (1_000, 10_000, 100_000):
            write_many_nodes(path, nodes)
            check, cost = compare(binary, path, 10)
            print(row(f"{nodes:,} nodes", check, cost, f"{cost / before:.1f}x" if before else ""), flush=True)
            before = cost


if __name__ == "__main__":
    main()

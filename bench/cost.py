"""Times the whole `dimexpr cost` process against `dimexpr check`, and as the nodes grow."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from scale import write_many_nodes


def best_seconds(commands: list[list[str | Path]], rounds: int) -> list[float]:
    """They take turns, so that a machine whose speed drifts treats them alike."""

    def seconds(command: list[str | Path]) -> float:
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    turns = [list(map(seconds, commands)) for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def compare(binary: Path, path: Path, rounds: int) -> list[float]:
    return best_seconds([[binary, command, path] for command in ("check", "cost")], rounds)


def row(name: str, check: float, cost: float, growth: str = "") -> str:
    return f"| {name} | {1e3 * check:.1f} | {1e3 * cost:.1f} | {cost / check:.1f}x | {growth} |"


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

    print("| Model | `check`, ms | `cost`, ms | Ratio | Growth of `cost` |\n|---|--:|--:|--:|--:|")
    times = {path.stem: compare(args.binary, path, 20) for path in paths}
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
            check, cost = compare(args.binary, path, 10)
            print(row(f"{nodes:,} nodes", check, cost, f"{cost / before:.1f}x" if before else ""), flush=True)
            before = cost


if __name__ == "__main__":
    main()

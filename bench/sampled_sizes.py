"""Runs each model in onnxruntime at the sizes of `dimexpr.sizes(sample=N)`, on `dimexpr.random_inputs`.

Seeded random numbers stand in for external weights. It fails if a run does.
"""

import argparse
import sys
from pathlib import Path

import onnxruntime
from runnable import load_with_weights

import dimexpr


def failures(path: Path, points: dimexpr.Sizes, runtime: str | None) -> list[str]:
    session = onnxruntime.InferenceSession(load_with_weights(path).SerializeToString())
    found = []
    for point in points:
        feeds = dimexpr.random_inputs(path, bind=point, runtime=runtime)
        try:
            session.run(None, feeds)
        except Exception as error:  # noqa: BLE001, as its exceptions have no other base.
            found.append(f"{point}: {error}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--runtime")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    runs = failed = 0
    for path in args.models:
        points = dimexpr.sizes(path, sample=args.sample, runtime=args.runtime)
        found = failures(path, points, args.runtime)
        print(f"{path.stem}: {len(points) - len(found)} of {len(points)} run", *found, sep="\n  ", flush=True)
        runs, failed = runs + len(points), failed + len(found)
    print(f"{runs - failed} of {runs} sizes of {len(args.models)} models run.")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()

"""Compares the arena of the one memory plan with the peak, at seeded sizes that are often far apart."""

import argparse
import contextlib
import random
import statistics
from pathlib import Path

import dimexpr

POINTS = 14
SMALLEST_PEAK = 2**16  # Below it, alignment dominates.


def random_point(path: Path, smallest: dict[str, int], draw: random.Random) -> dict[str, int]:
    point, floors = smallest, list[dimexpr.Formula]()
    for name, least in smallest.items():
        usual = [1, 16, 128, 500, 2000] if least < 100 else [least, 10 * least, 100 * least]
        floor = dimexpr.symbol(name) >= draw.choice([1, 1, 8, 32] if "batch" in name else usual)
        with contextlib.suppress(dimexpr.Error):  # The model does not allow that size.
            point = dimexpr.sizes(path, assume=[*floors, floor])[0]
            floors.append(floor)
    return point


def ratios(path: Path) -> list[tuple[float, str]]:
    cost, smallest, draw = dimexpr.cost(path), dimexpr.sizes(path)[0], random.Random(0)
    if set(dimexpr.Formula(cost.arena_bytes).symbols) - smallest.keys():
        return []  # The data decides a size that has no bound.
    points = {str(point): point for point in (random_point(path, smallest, draw) for _ in range(POINTS))}
    found = []
    for label, point in points.items():
        peak, arena = (int(dimexpr.evaluate(total, point)) for total in (cost.peak_bytes, cost.arena_bytes))
        if peak >= SMALLEST_PEAK:
            found.append((arena / peak, f"{path.stem} at {label}"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    found = [each for each in map(ratios, parser.parse_args().models) if each]
    points = [point for each in found for point in each]
    mean, (worst, where) = statistics.geometric_mean(ratio for ratio, _ in points), max(points)
    print(f"{len(points)} sizes of {len(found)} models: {mean:.3f} in the geometric mean")
    print(f"{sum(ratio > 1.1 for ratio, _ in points)} above 1.1; at worst {worst:.2f}, for {where}")


if __name__ == "__main__":
    main()

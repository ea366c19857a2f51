"""Times Formula against sympy, on the arithmetic that a compiler does with sizes.

A "repeated" row runs the same operations again and again, so both answer from their caches. In a "new" row each
round has constants that neither has seen. Times are of the process's CPU, and the two take turns.
"""

import argparse
import functools
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy

import dimexpr


@dataclass(frozen=True)
class Library:
    sizes: tuple[Any, ...]
    maximum: Callable[..., Any]
    substitute: Callable[[Any, dict[Any, Any]], Any]


def sum_of_two(library: Library, k: int) -> Any:
    return library.sizes[0] + k


def convolution(library: Library, k: int) -> Any:
    size = library.sizes[2]
    for _ in range(3):
        size = (size + 2 * k - 3) // 2 + 1
    return size


def strided_index(library: Library, k: int) -> Any:
    batch, channels, height, width = library.sizes
    return ((batch * 64 + channels) * height + k) * width + k


def reshape(library: Library, k: int) -> Any:
    return math.prod(library.sizes, start=k) // (library.sizes[0] * 4)


def padding(library: Library, k: int) -> Any:
    height = library.sizes[2]
    return library.maximum(height + -height % k, k)


def comparison(library: Library, k: int) -> Any:
    return library.sizes[2] * library.sizes[3] <= k


def substitution(library: Library, k: int) -> Any:
    return library.substitute(strided_index(library, k), {library.sizes[2]: library.sizes[3] + 1})


WORK = [sum_of_two, convolution, strided_index, reshape, padding, comparison, substitution]
NAMES = "batch channels height width"
LIBRARIES = [
    Library(dimexpr.symbols(NAMES), dimexpr.maximum, dimexpr.substitute),
    Library(sympy.symbols(NAMES, integer=True, nonnegative=True), sympy.Max, sympy.Expr.xreplace),
]


def microseconds(work: Callable[[int], object], constants: Callable[[], list[int]], budget: float) -> float:
    """The mean time of a call, over batches that fill the budget of seconds."""
    spent, calls = 0.0, 0
    while spent < budget:
        batch = constants()
        start = time.process_time()
        for k in batch:
            work(k)
        spent += time.process_time() - start
        calls += len(batch)
    return spent / calls * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of which each library's best counts")
    parser.add_argument("--seconds", type=float, default=0.05, help="for one library in one round")
    args = parser.parse_args()
    unseen = itertools.count(1000)
    modes: dict[str, Callable[[], list[int]]] = {
        "repeated": lambda: [3, 5, 8, 16] * 50,
        "new": lambda: list(itertools.islice(unseen, 20)),
    }
    print(
        f"sympy {sympy.__version__}\n\n| Work | Constants | Formula, µs | sympy, µs | Ratio |\n|---|---|---|---|---|"
    )
    for (mode, constants), work in itertools.product(modes.items(), WORK):
        tasks = [functools.partial(work, library) for library in LIBRARIES]
        rounds = [[microseconds(task, constants, args.seconds) for task in tasks] for _ in range(args.rounds)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(
            f"| {work.__name__.replace('_', ' ')} | {mode} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} |"
        )


if __name__ == "__main__":
    main()

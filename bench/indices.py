"""Writes random index formulas, and claims on them, as JSON Lines.

A tensor of two to five axes is permuted one to three times, and flattened in between. The formula
composes those steps as a compiler would meet them. `want` is the one permutation that they add up to.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SIZES = ["b", "c", "d", "h", "w", "3", "8", "64", "(t + 1)", "((s + 1) // 2)"]


def product(factors: list[str]) -> str:
    return "*".join(factors) or "1"


def digits_of(index: str, sizes: list[str], wraps: bool) -> list[str]:
    """The coordinates of a flat index. The first needs no remainder unless it `wraps`."""
    digits = []
    for axis, size in enumerate(sizes):
        inner = sizes[axis + 1 :]
        digit = f"({index}) // ({product(inner)})" if inner else f"({index})"
        digits.append(f"({digit} % {size})" if axis or wraps else f"({digit})")
    return digits


def flat_index(digits: list[str], sizes: list[str]) -> str:
    return " + ".join(product([*sizes[axis + 1 :], digit]) for axis, digit in enumerate(digits))


def permuted(index: str, old: list[str], new: list[str], wraps: bool) -> str:
    """Where the element at `index` goes when the axes are put in a new order."""
    digits = dict(zip(old, digits_of(index, old, wraps), strict=True))
    return flat_index([digits[size] for size in new], new)


def random_case(draw: random.Random) -> dict[str, Any]:
    first = draw.sample(SIZES, draw.randint(2, 5))
    assume = [f"i < {product(first)}"]
    assume += [f"{size} >= 2" for size in first if not size.isdigit() and draw.random() < 0.7]
    index, sizes = "i", first
    for _ in range(draw.randint(1, 3)):
        order = draw.sample(sizes, len(sizes))
        index, sizes = permuted(index, sizes, order, wraps=draw.random() < 0.5), order
    want = "i" if sizes == first else permuted("i", first, sizes, wraps=False)
    return {"expr": index, "want": want, "assume": assume, "count": product(first)}


def claims_on(case: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    yield f"{case['expr']} >= 0", True
    yield f"{case['expr']} < {case['count']}", True
    yield f"{case['expr']} == {case['want']}", True
    yield f"{case['expr']} < {case['count']} - 1", False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets indices.jsonl and claims.jsonl")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    draw = random.Random(args.seed)
    args.folder.mkdir(parents=True, exist_ok=True)
    with (
        (args.folder / "indices.jsonl").open("w") as indices,
        (args.folder / "claims.jsonl").open("w") as claims,
    ):
        for number in range(args.count):
            case = random_case(draw)
            print(json.dumps({"id": number, **case}), file=indices)
            for claim, holds in claims_on(case):
                row = {"id": number, "assume": case["assume"], "claim": claim, "holds": holds}
                print(json.dumps(row), file=claims)


if __name__ == "__main__":
    main()

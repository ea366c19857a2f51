"""Random choices of sizes, axes and shapes."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")
Shape = Sequence[int]

SIZES = [1] * 7 + [2] * 12 + [3] * 12 + [4] * 8 + [5] * 5 + [6] * 4 + [7, 7, 8, 9, 0]


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def either(self, *items: T) -> T:
        return self.choice(items)

    def maybe(self, item: T) -> T | None:
        return self.either(item, None)

    def flag(self) -> int:
        return self.randint(0, 1)

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.randint(low, high) for _ in range(count)]

    def dim(self) -> int:
        return self.choice(SIZES)

    def dims(self, rank: int) -> list[int]:
        return [self.dim() for _ in range(rank)]

    def axis(self, rank: int) -> int:
        """Counts from either end. Now and then it is out of range."""
        if rank == 0 or self.chance(0.01):
            return self.either(rank, -rank - 1)
        return self.randrange(-rank, rank)

    def axes(self, rank: int) -> list[int]:
        chosen = self.sample(range(rank), self.randint(min(rank, 1), min(rank, 3)))
        return [self.either(axis, axis - rank) for axis in chosen]

    def narrower(self, shape: Shape) -> list[int]:
        """A shape that broadcasts to this one."""
        return [self.either(size, size, 1) for size in shape[self.either(0, self.randint(0, len(shape))) :]]

    def broadcastable(self, shape: Shape) -> list[int]:
        """A shape that broadcasts with this one."""
        wider = [self.dim() if size == 1 else size for size in shape]
        return self.narrower(self.dims(self.chance(0.2)) + wider)

    def distorted(self, shape: Shape) -> list[int]:
        """The shape with an axis more, one fewer, or one of another size."""
        dims = list(shape)
        at = self.randint(0, len(dims))
        dims[at : at + self.flag()] = self.either([], [1], [self.dim()])
        return dims

"""The table of recipes, and growing a graph from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from .builder import Builder
from .draft import FailsAtWitness, Unusable
from .schemas import Opsets, schemas_in

Make = Callable[[Builder, str], object]
M = TypeVar("M", bound=Make)


@dataclass(frozen=True)
class Recipe:
    op: str
    make: Make
    weight: float


RECIPES: list[Recipe] = []


def recipe(operators: str, weight: float = 1) -> Callable[[M], M]:
    """Registers a function that adds a node of the given operator, with whatever must come before it.

    The operators share the weight. `ms.` and `ml.` are short for their domains.
    """
    names = operators.replace("ms.", "com.microsoft.").replace("ml.", "ai.onnx.ml.").split()

    def register(make: M) -> M:
        RECIPES.extend(Recipe(op, make, weight / len(names)) for op in names)
        return make

    return register


@cache
def recipes_in(opsets: Opsets, only: str) -> tuple[list[Recipe], list[float]]:
    available = [entry for entry in RECIPES if entry.op in schemas_in(opsets) and re.search(only, entry.op)]
    return available, [entry.weight for entry in available]


def grow(g: Builder, steps: int, may_fail: bool = False, only: str = "") -> None:
    """Follows that many random recipes, for operators that match the pattern `only`.

    If `may_fail`, the last node may be one that fails at the witness.
    """
    recipes, weights = recipes_in(g.opsets, only)
    for chosen in g.choices(recipes, weights, k=steps) if recipes else []:
        node_count, pool_size = len(g.nodes), len(g.pool)
        try:
            chosen.make(g, chosen.op)
        except (FailsAtWitness, Unusable) as problem:
            if may_fail and isinstance(problem, FailsAtWitness) and g.chance(0.6):
                return
            del g.nodes[node_count:], g.pool[pool_size:]

"""A random graph and the bindings to run it at, from a seed."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import onnx

from . import recipes  # noqa: F401, as importing them registers them.
from .builder import Builder
from .dice import Dice
from .feeds import Binding
from .registry import grow
from .runtime import Runtime

BINDINGS = 16


@dataclass
class Case:
    seed: int
    model: onnx.ModelProto
    bindings: list[Binding]  # The first is the witness.


def neighbours(dice: Dice, witness: Binding, dtypes: dict[str, str]) -> Iterator[Binding]:
    """Yields bindings without end. Sizes that are equal often move together, so that the graph still runs.

    `dtypes` has those of the input values.
    """
    while True:
        binding = dict(witness)
        for _ in range(dice.either(1, 1, 2, 3)):
            name = dice.choice(list(witness))
            old = binding[name]
            new = dice.either(0, 1, old - 1, old + 1, 2 * old, dice.randint(2, 12), -dice.randint(1, 3))
            alike = [other for other in witness if witness[other] == witness[name]]
            for moved in dice.either([name], alike):
                binding[moved] = (
                    abs(new) if moved not in dtypes else new % 2 if dtypes[moved] == "bool" else new
                )
        yield binding


def random_case(seed: int, runtime: Runtime, only: str = "") -> Case:
    """The same seed gives the same case, with the same version of onnxruntime."""
    g = Builder(seed, runtime)
    grow(g, g.randint(1, 2 if only else 6), may_fail=True, only=only)
    return case_of(seed, g)


def case_of(seed: int, g: Builder) -> Case:
    while not g.nodes:
        grow(g, 1)
    model = g.model(g.nodes, g.inputs.__getitem__)
    names = {value.name for value in model.graph.input}
    dims = {dim.dim_param for value in model.graph.input for dim in value.type.tensor_type.shape.dim}
    values = {name: value for name, value in g.input_values.items() if name.partition("[")[0] in names}
    witness = {name: size for name, size in g.sizes.items() if name in dims} | values
    bindings = [witness]
    if witness:
        dtypes = {name: g.values[name.partition("[")[0]].dtype for name in values}
        for binding in itertools.islice(neighbours(g, witness, dtypes), BINDINGS - 1):
            if binding not in bindings:
                bindings.append(binding)
    return Case(seed, model, bindings)

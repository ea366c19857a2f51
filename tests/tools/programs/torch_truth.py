"""Chooses the sizes at which to run an exported program, and gathers the runs as compare.py reads them."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch_case import Case, size_of
from torch_run import Failure, Runner, Seen

Binding = dict[str, int]

SMALL_SIZES = (1, 2, 3, 0)
LARGEST_BOUND_TRIED = 1100


def traced_inputs(program: ExportedProgram) -> list[list[Any]]:
    """The sizes of each input. An integer input counts as one size."""
    pairs = zip(program.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs, strict=True)
    values = [node.meta["val"] for node, spec in pairs if spec.kind == InputKind.USER_INPUT]
    return [list(value.shape) if isinstance(value, torch.Tensor) else [value] for value in values]


def formula_of(size: Any) -> sympy.Expr:
    return size.node.expr if isinstance(size, torch.SymInt) else sympy.Integer(size)


def symbol_meanings(case: Case, shapes: list[list[sympy.Expr]]) -> dict[str, sympy.Expr]:
    """Each of the archive's symbols as a formula in the case's letters."""
    letters = {letter: sympy.Symbol(letter) for letter in case.example}
    equations = [
        formula - size_of(axis, letters)
        for one, shape in zip(case.inputs, shapes, strict=True)
        for axis, formula in zip(one.axes, shape, strict=True)
        if formula.free_symbols
    ]
    meanings: dict[str, sympy.Expr] = {}
    for equation in sorted(equations, key=sympy.count_ops):
        symbols = equation.free_symbols - set(letters.values())
        if len(symbols) == 1 and (name := str(next(iter(symbols)))) not in meanings:
            plain = sympy.Dummy()
            meanings[name] = sympy.solve(equation.xreplace({symbols.pop(): plain}), plain)[0]
    return meanings


def value_of(formula: sympy.Expr, binding: Mapping[str, int]) -> int:
    return int(
        formula.xreplace({symbol: sympy.Integer(binding[str(symbol)]) for symbol in formula.free_symbols})
    )


class Survey:
    """The runs of one program."""

    def __init__(self, case: Case, program: ExportedProgram) -> None:
        self.case = case
        self.runner = Runner(program)
        self.shapes = [[formula_of(size) for size in shape] for shape in traced_inputs(program)]
        self.meanings = symbol_meanings(case, self.shapes)
        self.ranges = {str(symbol): bounds for symbol, bounds in program.range_constraints.items()}
        self.stated_ranges = {
            size: bounds
            for size, bounds in program.range_constraints.items()
            if all(str(symbol) in self.meanings for symbol in size.free_symbols)
        }
        self.outcomes: dict[tuple[int, ...], dict[str, Seen] | Failure] = {}

    def bind(self, letters: Binding) -> Binding:
        return {name: value_of(meaning, letters) for name, meaning in self.meanings.items()}

    def attempt(self, changes: Mapping[str, int], **symbols: int) -> bool:
        """Runs with some letters changed from the example, and then some of the archive's symbols."""
        letters = {**self.case.example, **changes}
        binding = self.bind(letters) | symbols
        key = tuple(binding.values())
        shapes = [[value_of(formula, binding) for formula in shape] for shape in self.shapes]
        if any(size < 0 for sizes in (key, *shapes) for size in sizes):
            return False
        if key not in self.outcomes:
            # An index must fit the axis as it really is, which is not its letter if export fixed it.
            limits = self.smallest_letters(letters, shapes)
            inputs = [one.make(shape, limits) for one, shape in zip(self.case.inputs, shapes, strict=True)]
            self.outcomes[key] = self.runner.run(*self.case.arrange(inputs))
        return not isinstance(self.outcomes[key], Failure)

    def is_within_ranges(self, binding: Binding) -> bool:
        return all(bounds.lower <= value_of(size, binding) for size, bounds in self.stated_ranges.items())

    def smallest_letters(self, letters: Binding, shapes: list[list[int]]) -> Binding:
        limits = dict(letters)
        for one, shape in zip(self.case.inputs, shapes, strict=True):
            for axis, size in zip(one.axes, shape, strict=True):
                if axis in limits:
                    limits[axis] = min(limits[axis], size)
        return limits

    def candidates(self) -> Iterator[Mapping[str, int]]:
        example = self.case.example
        yield from self.case.sizes
        for factor, offset in ((1, 1), (1, 2), (1, 3), (2, 0), (2, 1), (0, 1), (0, 2), (0, 3)):
            yield {letter: factor * size + offset for letter, size in example.items()}
        for letter, size in example.items():
            yield from ({letter: other} for other in (size + 1, size - 1, *SMALL_SIZES))

    def find_smallest(self, letter: str) -> None:
        """Bisects, so that the runs include a size that works and the one below it that fails."""
        failing, working = 0, self.case.example[letter]
        while working - failing > 1:
            middle = (failing + working) // 2
            failing, working = (failing, middle) if self.attempt({letter: middle}) else (middle, working)

    def vary_symbol(self, name: str, size: int) -> None:
        """Parts it from the symbols that share its letter, and tries the ends of its range."""
        sizes = [size + 1, 1]
        if bounds := self.ranges.get(name):
            sizes += [int(bounds.lower) - 1, int(bounds.lower)] if bounds.lower > 2 else []
            sizes += [int(bounds.upper), int(bounds.upper) + 1] if bounds.upper <= LARGEST_BOUND_TRIED else []
        for other in sizes:
            self.attempt({}, **{name: other})

    def explore(self) -> None:
        if not self.attempt({}):
            raise RuntimeError(f"the example does not run: {next(iter(self.outcomes.values()))}")
        for changes in self.candidates():
            self.attempt(changes)
        for letter in self.case.example:
            self.find_smallest(letter)
        for name, size in self.bind(self.case.example).items():
            self.vary_symbol(name, size)


def values_of(runs: list[dict[str, Seen]], names: Container[str]) -> dict[str, Any]:
    return {
        name: {
            "dtype": first.dtype,
            "shapes": [run[name].shape for run in runs],
            "data_dependent": first.data_dependent,
        }
        for name, first in runs[0].items()
        if name in names and all(name in run for run in runs)
    }


def record_truth(case: Case, program: ExportedProgram, names: Container[str]) -> dict[str, Any]:
    """`bindings`, `rejected`, and the `values` that have these names."""
    survey = Survey(case, program)
    with torch.no_grad():
        survey.explore()
    bindings, runs, rejected = [], [], []
    for key, outcome in survey.outcomes.items():
        binding = dict(zip(survey.meanings, key, strict=True))
        if not isinstance(outcome, Failure):
            # PyTorch lets 0 and 1 pass below a range that starts at 2, but promises nothing there.
            if survey.is_within_ranges(binding):
                bindings.append(binding)
                runs.append(outcome)
        elif not outcome.data_dependent:
            rejected.append({"bind": binding, "node": outcome.node, "error": outcome.error})
    return {"bindings": bindings, "rejected": rejected, "values": values_of(runs, names)}

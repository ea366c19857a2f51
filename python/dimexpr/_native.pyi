from collections.abc import Callable
from typing import Literal, NewType, TypeAlias, overload

from typing_extensions import Buffer

from ._formula import Formula, FormulaLike

VERSION: str
LIMITS: tuple[str, ...]

# A formula's text, and the names of those of its symbols that may be negative.
Text: TypeAlias = tuple[str, tuple[str, ...]]
# Places in LIMITS, and their values.
Limits: TypeAlias = list[tuple[int, int]]

class FormulaBase:
    _text: Text
    def __add__(self, other: FormulaLike, /) -> Formula: ...
    def __radd__(self, other: FormulaLike, /) -> Formula: ...
    def __sub__(self, other: FormulaLike, /) -> Formula: ...
    def __rsub__(self, other: FormulaLike, /) -> Formula: ...
    def __mul__(self, other: FormulaLike, /) -> Formula: ...
    def __rmul__(self, other: FormulaLike, /) -> Formula: ...
    def __truediv__(self, other: FormulaLike, /) -> Formula: ...
    def __rtruediv__(self, other: FormulaLike, /) -> Formula: ...
    def __floordiv__(self, other: FormulaLike, /) -> Formula: ...
    def __rfloordiv__(self, other: FormulaLike, /) -> Formula: ...
    def __mod__(self, other: FormulaLike, /) -> Formula: ...
    def __rmod__(self, other: FormulaLike, /) -> Formula: ...
    def __and__(self, other: FormulaLike, /) -> Formula: ...
    def __rand__(self, other: FormulaLike, /) -> Formula: ...
    def __or__(self, other: FormulaLike, /) -> Formula: ...
    def __ror__(self, other: FormulaLike, /) -> Formula: ...
    def __lt__(self, other: FormulaLike, /) -> Formula: ...
    def __le__(self, other: FormulaLike, /) -> Formula: ...
    def __gt__(self, other: FormulaLike, /) -> Formula: ...
    def __ge__(self, other: FormulaLike, /) -> Formula: ...
    def __eq__(self, other: FormulaLike, /) -> Formula: ...  # type: ignore[override]
    def __ne__(self, other: FormulaLike, /) -> Formula: ...  # type: ignore[override]

def set_formula_class(
    formula: type[Formula], text_of: Callable[[object], Text], is_operand: Callable[[object], bool], /
) -> None: ...
def from_text(text: Text, /) -> Formula: ...
def symbol(name: str, signed: bool = False, /) -> Text: ...

# The last two take a formula, then keys, then as many values.
Operation: TypeAlias = Literal[
    "canonical", "not", "where", "max", "min", "broadcast", "ceildiv", "substitute", "evaluate"
]

def combine(operation: Operation, operands: tuple[object, ...], limits: Limits = ..., /) -> Formula: ...

# A kind, and its operands or else an integer's digits or a symbol's name.
Tree: TypeAlias = tuple[str, str | tuple[Tree, ...]]
Verdict: TypeAlias = tuple[Literal["proved", "refuted", "unknown"], tuple[tuple[str, str], ...]]

# The list holds a formula, then assumptions.
@overload
def ask(question: Literal["symbols"], formulas: list[Text], /) -> tuple[str, ...]: ...
@overload
def ask(question: Literal["tree"], formulas: list[Text], /) -> Tree: ...
@overload
def ask(question: Literal["truth"], formulas: list[Text], /) -> bool | None: ...
@overload
def ask(question: Literal["simplify"], formulas: list[Text], limits: Limits, /) -> Text: ...
@overload
def ask(question: Literal["prove"], formulas: list[Text], limits: Limits, /) -> Verdict: ...
@overload
def ask(
    question: Literal["bounds"], formulas: list[Text], limits: Limits, /
) -> tuple[int | None, int | None]: ...

# The model or its path, whether it is a path, the inputs' types, assumptions, bound sizes, limits, the
# runtime, whether the check is strict, and whether small external constants are read.
Request: TypeAlias = tuple[
    Buffer, bool, list[tuple[str, str]], list[Text], list[tuple[str, int]], Limits, str | None, bool, bool
]
Number: TypeAlias = int | Text
# These hold the fields of the classes in _report.py, in order.
NodeFields: TypeAlias = tuple[str, str, str | None, str | None]
ValueFields: TypeAlias = tuple[
    str | None,
    tuple[Number, ...] | None,
    str,
    tuple[Number, ...] | None,
    tuple[Text, ValueFields, ValueFields] | None,
]
RequirementFields: TypeAlias = tuple[Text, str, NodeFields | None]
# The kind comes first.
CaveatFields: TypeAlias = tuple[int, tuple[Text | None, str, NodeFields | None]]
DiagnosticFields: TypeAlias = tuple[
    str, str, NodeFields | None, Text | None, str | None, str | None, NodeFields | None
]
RuntimeSizeFields: TypeAlias = tuple[Text, NodeFields | None, str | None, Number | None, Number | None]
# The inputs, outputs and values of the top level or of a subgraph.
Values: TypeAlias = tuple[tuple[str, ...], tuple[str, ...], tuple[tuple[str, ValueFields], ...]]
# The parent is 0 for the top level, and otherwise one more than its index.
SubgraphFields: TypeAlias = tuple[
    NodeFields,
    str,
    int,
    Text | None,
    Number | None,
    Text | None,
    bool,
    int,
    Values,
    tuple[RequirementFields, ...],
]
# The text, the top level, kept and settled requirements, diagnostics (True for an error), subgraphs, run-time
# sizes, the number of nodes, caveats and whether a strict check failed.
Findings: TypeAlias = tuple[
    str,
    Values,
    tuple[RequirementFields, ...],
    tuple[RequirementFields, ...],
    tuple[tuple[bool, DiagnosticFields], ...],
    tuple[SubgraphFields, ...],
    tuple[RuntimeSizeFields, ...],
    int,
    tuple[CaveatFields, ...],
    bool,
]

def check(request: Request, annotate: bool, /) -> tuple[Findings, bytes | None, list[str]]: ...
def explain(request: Request, tensor: str, /) -> str: ...

# Each operator with its nodes before and after, and what the new model relies on.
Changes: TypeAlias = tuple[tuple[tuple[str, tuple[int, int]], ...], tuple[str, ...]]
# The findings on the old model, the command's text, and the changes unless there is no new model.
Summary: TypeAlias = tuple[Findings, str, Changes | None]

# A summary, the new model unless it went to `output`, and any warning from saving it.
Rewritten: TypeAlias = tuple[Summary, bytes | None, str | None]

def optimize(request: Request, output: bytes | None, /) -> Rewritten: ...
def unfreeze(
    common: tuple[Request, bytes | None], name: str | None, axes: tuple[tuple[str, int | None], ...], /
) -> Rewritten: ...

# Each total, and whether it is an upper bound.
Totals: TypeAlias = tuple[tuple[Number, bool], ...]
PeakFields: TypeAlias = tuple[Number, NodeFields | None, tuple[str, ...]]
# The measure is a place in Totals.
OmissionFields: TypeAlias = tuple[int, NodeFields | None, str | None, str]
# Each value of a subgraph, with its bytes and offset unless it has no place.
Places: TypeAlias = tuple[tuple[str, tuple[Number, Number] | None], ...]
# The text, totals, peaks, operators, omissions, and the places in each subgraph if they were asked for.
Costs: TypeAlias = tuple[
    str,
    Totals,
    tuple[PeakFields, ...],
    tuple[tuple[str, int, Number], ...],
    tuple[OmissionFields, ...],
    tuple[Places, ...],
]

# These three give findings in place of an answer if the model has an error.

# Takes the alignment, whether to list places, and the file and the title of a plot.
def cost(
    request: Request, options: tuple[int, bool, bytes | None, bytes | None], /
) -> tuple[Findings, None] | tuple[None, Costs]: ...

# The symbols, the points, the text, the problem and the notes.
Solution: TypeAlias = tuple[tuple[str, ...], tuple[tuple[int, ...], ...], str, str | None, tuple[str, ...]]

# Takes a dx_sizes_goal, a name, a count and the memory.
def sizes(
    request: Request, options: tuple[int, str | None, int, str | None], /
) -> tuple[Findings, None] | tuple[None, Solution]: ...

# Gives each input, with the number of rows that its elements may pick, if they do.
def inputs(
    request: Request, nothing: None, /
) -> tuple[Findings, None] | tuple[None, tuple[tuple[str, ValueFields, int | None], ...]]: ...

Plan = NewType("Plan", object)
Storage = NewType("Storage", object)
# DLPack's type code, bits and lanes, and the rank.
Kind: TypeAlias = tuple[int, int, int, int]

def kind_of(capsule: object, /) -> Kind: ...
def plan_reduce(
    like: Kind, op: str, axes: tuple[int, ...], keepdims: bool, correction: float, dtype: str | None, /
) -> Plan: ...
def plan_broadcast_to(like: Kind, shape: tuple[int, ...], /) -> Plan: ...
def run(plan: Plan, x: object, add_axis: bool, out: object, threads: int, /) -> Storage | None: ...
def export(storage: Storage, versioned: bool, /) -> object: ...

from collections.abc import Callable
from typing import Any, Literal, NewType, SupportsIndex, TypeAlias, TypeVar, overload

from typing_extensions import Buffer

from ._formula import Formula, FormulaLike

VERSION: str
LIMITS: tuple[str, ...]
DTYPES: tuple[str | None, ...]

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

def check(request: Request, question: None, /) -> Findings: ...

# The model with its shapes, the report's warnings, and those that saving it adds.
Annotated: TypeAlias = tuple[bytes, tuple[str, ...], list[str]]

def annotate(request: Request, question: None, /) -> tuple[Findings, None] | tuple[None, Annotated]: ...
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

# These four give findings in place of an answer if the model has an error.

# Takes the alignment, whether to list places, and the file and the title of a plot.
def cost(
    request: Request, options: tuple[int, bool, bytes | None, bytes | None], /
) -> tuple[Findings, None] | tuple[None, Costs]: ...

# The source, and whether its memory plan leaves a tensor out.
Emitted: TypeAlias = tuple[str, bool]

def emit(request: Request, name: str, /) -> tuple[Findings, None] | tuple[None, Emitted]: ...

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

# Sessions. Each int that stands for a graph or a part of one is an address, which must be alive.

Session = NewType("Session", object)
Question: TypeAlias = Literal["simplify", "prove", "bounds", "decide"]
# The unknown type, a type's address, its text, or a place in DTYPES with dims and contents.
TypeSpec: TypeAlias = None | int | str | tuple[int, list[Text] | None, list[Text] | None]
# A name, a dx_attr_kind and a value. That of a body is a function and its counts of arguments and results.
AttributeSpec: TypeAlias = tuple[str, int, object]
# The operator, its version, the inputs with 0 for an omitted one, and the attributes.
NodeSpec: TypeAlias = tuple[str, int, list[int], list[AttributeSpec]]

def open_session(owner: object, limits: Limits, /) -> Session: ...
def set_facts(session: Session, conditions: list[Text], /) -> None: ...

# Asks under the graph's facts, or else under the session's own.
def ask_session(session: Session, graph: int | None, question: Question, formulas: list[Text], /) -> Any: ...

# Gives the dx_type_kind too.
def describe_type(spec: TypeSpec, session: Session = ..., /) -> tuple[int, ValueFields]: ...

# A rule takes the session's owner, its site and its node. It is borrowed for the session's life.
def register_rule(
    session: Session, op: str, since: int, signature: str, rule: Callable[[Any, int, int], None], /
) -> None: ...

SiteCall: TypeAlias = Literal[
    "input_type",
    "input_contents",
    "stop",
    "reject",
    "require",
    "decide",
    "in_case",
    "fresh_size",
    "broadcast",
    "set_multiply_adds",
    "step",
    "set_output",
]

def at_site(session: Session, site: int, call: SiteCall, arguments: tuple[object, ...], /) -> Any: ...
def new_graph(session: Session, runtime: str | None, /) -> int: ...
def add_source(session: Session, graph: int, name: str, type: TypeSpec, is_constant: bool, /) -> int: ...
def add_output(session: Session, graph: int, value: int, /) -> None: ...
def assume(session: Session, graph: int, condition: Text, /) -> None: ...

# Gives the node, and whether it can run.
def add_node(
    session: Session, graph: int, node: NodeSpec, name: str, outputs: list[str], /
) -> tuple[int, bool]: ...
def start_trial(session: Session, graph: int, /) -> None: ...
def commit(session: Session, graph: int, /) -> None: ...
def rollback(session: Session, graph: int, /) -> None: ...
def finish(session: Session, graph: int, /) -> None: ...
def top_level(session: Session, graph: int, /) -> int: ...
def graph_requirements(session: Session, graph: int, /) -> tuple[RequirementFields, ...]: ...
def graph_caveats(session: Session, graph: int, /) -> tuple[CaveatFields, ...]: ...
def graph_diagnostics(session: Session, graph: int, /) -> tuple[tuple[bool, DiagnosticFields], ...]: ...
def graph_cost(session: Session, graph: int, alignment: int, lists_places: bool, /) -> Costs: ...
def emit_graph(session: Session, graph: int, name: str, /) -> Emitted: ...
def value_type(session: Session, value: int, /) -> int: ...

# The name, the producer, and whether it is a constant.
def value_fields(session: Session, value: int, /) -> tuple[str, int | None, bool]: ...

# None stands where it is an output.
def value_users(session: Session, value: int, /) -> list[int | None]: ...

# The name, the operator and the version.
def node_fields(session: Session, node: int, /) -> tuple[str, str, int]: ...
def node_attributes(session: Session, node: int, /) -> tuple[tuple[str, int, Any], ...]: ...
def node_inputs(session: Session, node: int, /) -> tuple[int | None, ...]: ...
def node_outputs(session: Session, node: int, /) -> tuple[int, ...]: ...
def node_subgraphs(session: Session, node: int, /) -> tuple[int, ...]: ...

# The name, the condition, the trips and the iteration.
def subgraph_fields(
    session: Session, subgraph: int, /
) -> tuple[str, Text | None, Number | None, Text | None]: ...
def subgraph_inputs(session: Session, subgraph: int, /) -> tuple[int, ...]: ...
def subgraph_outputs(session: Session, subgraph: int, /) -> tuple[int, ...]: ...
def subgraph_values(session: Session, subgraph: int, /) -> tuple[int, ...]: ...
def subgraph_nodes(session: Session, subgraph: int, /) -> tuple[int, ...]: ...

# The symbol, its original, the outer input, a dx_binding_source, the index and the item.
BindingFields: TypeAlias = tuple[Text, Text, int, int, int, int]

# Gives the group, its graph, its outer inputs and its bindings.
def new_group(
    session: Session, graph: int, nodes: list[int], /
) -> tuple[int, int, tuple[int, ...], tuple[BindingFields, ...]]: ...
def free_group(group: int, /) -> None: ...
def group_value(group: int, outer: int, /) -> int: ...

# Gives the selector, and each case's condition with the type of each value.
def split_broadcasts(
    session: Session, graph: int, most: int, /
) -> tuple[Number, tuple[tuple[Text, tuple[int, ...]], ...]]: ...

Program = NewType("Program", object)

def compile_program(session: Session, graph: int, group: int | None, results: list[Text], /) -> Program: ...

# Gives the results' slots too.
def emit_program(
    session: Session, graph: int, group: int | None, results: list[Text], name: str, /
) -> tuple[str, tuple[int, ...]]: ...

# `sizes` holds those of all inputs in a row.
def run_program(
    program: Program, ranks: tuple[int, ...], sizes: list[SupportsIndex], /
) -> tuple[int, ...]: ...

# Arrays.

Plan = NewType("Plan", object)
Storage = NewType("Storage", object)
# DLPack's type code, bits and lanes, and the rank.
Kind: TypeAlias = tuple[int, int, int, int]

def kind_of(capsule: object, /) -> Kind: ...
def plan_reduce(
    like: Kind, op: str, axes: tuple[int, ...], keepdims: bool, correction: float, dtype: str | None, /
) -> Plan: ...
def plan_broadcast_to(like: Kind, shape: tuple[int, ...], /) -> Plan: ...

# Takes a capsule or None for each output. Gives None for each capsule, and a new Storage for each None.
def run(plan: Plan, x: object, add_axis: bool, threads: int, /, *outs: object) -> tuple[Any, ...]: ...

_Tensor = TypeVar("_Tensor")

# Sets DLPack's type code in a capsule or a Storage that nobody else holds, and returns that.
def relabel(tensor: _Tensor, code: int, /) -> _Tensor: ...
def export(storage: Storage, versioned: bool, /) -> object: ...

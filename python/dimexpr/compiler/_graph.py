"""A graph that infers each node as it is added."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, final

from .. import _native
from .._cost import Cost, cost_of
from .._emit import source_from
from .._errors import ShapeError
from .._facts import Questions
from .._formula import Condition, text_of
from .._options import Limits, limits_of
from .._report import Caveat, Diagnostic, Requirement, caveats_of, diagnostic_of, requirement_of
from .._session import Session
from ._attributes import NEWEST_VERSION, Attribute, attribute_specs
from ._fusion import Cases, Group, split_broadcasts
from ._handles import GraphState, Node, Value, nodes_in, values_at
from ._programs import Program, Results, compile_program, emit_program
from ._rules import Rule, register
from ._trials import Trial, run_body
from ._types import Type, spec_of


def _output_names(name: str, outputs: int | Sequence[str]) -> list[str]:
    if isinstance(outputs, str):
        raise TypeError("expected a number of outputs or a list of their names, not one text")
    if isinstance(outputs, Sequence):
        return list(outputs)
    if outputs < 0:
        raise ValueError("a node cannot have a negative number of outputs")
    return [name] if outputs == 1 else [f"{name}:{index}" for index in range(outputs)]


def _shape_error(errors: list[Diagnostic], node: str, inputs: list[Value | None]) -> ShapeError:
    """It is laid out as an error of the command is."""
    first = errors[0]
    lines = [first.message, f"at node {first.node.name} ({first.node.op})" if first.node else ""]
    if first.node and first.node.name == node:
        lines += [f"{value.name}  {value.type}" for value in inputs if value]
    lines += [f"{label}: {text}" for label, text in (("note", first.note), ("help", first.help)) if text]
    error = ShapeError("\n  ".join(filter(None, lines)))
    error.diagnostics = tuple(errors)
    return error


@final
class Graph(Questions):
    """Infers each node's outputs as the node is added. A call that raises leaves the graph as it was.

    `simplify`, `prove`, `decide` and `bounds` answer under its assumptions and requirements.

    Args:
        rules: Custom rules, which come before the built-in ones.
        runtime: The runtime to follow where it differs from the specification, as for `dimexpr.check`.
        limits: Changes to the limits. That on memory covers the graph's whole life, with its groups.
    """

    def __init__(
        self, *, rules: Iterable[Rule] = (), runtime: str | None = None, limits: Limits | None = None
    ) -> None:
        session = Session(limits_of(limits))
        register(session, rules)
        with session as native:
            self._state = GraphState(session, native, _native.new_graph(native, runtime))

    @staticmethod
    def _of(state: GraphState) -> Graph:
        graph = object.__new__(Graph)
        graph._state = state
        return graph

    # Building.

    def add_input(self, name: str, type: Type | str) -> Value:
        """Declares a value that is given at run time, such as `"float32[batch, 3, h, w]"`."""
        return self._add_source(name, type, is_constant=False)

    def add_constant(self, name: str, type: Type | str) -> Value:
        """Declares a value that is fixed before run time, such as a weight or, with contents, a shape."""
        return self._add_source(name, type, is_constant=True)

    def _add_source(self, name: str, type: Type | str, is_constant: bool) -> Value:
        state, spec = self._state, spec_of(type)
        with self.trial(), state.session as native:
            if not is_constant:
                state.require_top_level("add an input")
            address = _native.add_source(native, state.address, name, spec, is_constant)
            state.admit([address])
            return Value._at(state, address)

    def add_output(self, value: Value) -> None:
        """Marks a value as a result of the graph."""
        with self._state.session as native:
            self._state.require_top_level("add an output")
            _native.add_output(native, self._state.address, Value._address_of(value, self._state))

    def assume(self, condition: Condition) -> None:
        """Adds a fact, which shape programs check. Raises ContradictionError if it is shown never to hold."""
        text = text_of(condition)
        with self._state.session as native:
            self._state.require_top_level("add an assumption")
            _native.assume(native, self._state.address, text)

    def add_node(
        self,
        op: str,
        inputs: Iterable[Value | None],
        attributes: Mapping[str, Attribute | None] | None = None,
        *,
        outputs: int | Sequence[str] = 1,
        name: str | None = None,
        version: int | None = None,
    ) -> Node:
        """Runs the operator's rule and adds the node.

        Raises ShapeError if the node can never run. In a body it does not, since the body may never run either:
        its owner decides. An operator with no rule gives a warning, and outputs of unknown type.

        Args:
            inputs: None is an omitted one.
            attributes: None leaves one out.
            outputs: How many there are, or their names. An empty name is an omitted output.
            name: For diagnostics, and for the outputs. The default is the operator's and a number.
            version: The ONNX opset whose meaning counts. The default is the newest.
        """
        state, inputs = self._state, list(inputs)
        name = f"{op}_{next(state.unnamed_nodes)}" if name is None else name
        names = _output_names(name, outputs)
        specs = attribute_specs(attributes, lambda body: functools.partial(run_body, state, body))
        with self.trial():
            with state.session as native:
                addresses = [0 if given is None else Value._address_of(given, state) for given in inputs]
                spec = op, NEWEST_VERSION if version is None else version, addresses, specs
                address, runs = _native.add_node(native, state.address, spec, name, names)
                if runs or state.open_bodies:
                    state.admit_node(native, address)
                    return Node._at(state, address)
            raise _shape_error(self._diagnostics(errors=True), name, inputs)

    def apply(
        self,
        op: str,
        /,
        *inputs: Value | None,
        name: str | None = None,
        version: int | None = None,
        **attributes: Attribute | None,
    ) -> Value:
        """As `add_node`, with one output, which it returns."""
        return self.add_node(op, inputs, attributes, name=name, version=version).outputs[0]

    def trial(self) -> Trial:
        """For `with`: a scope that can be rolled back."""
        return Trial(self._state)

    def finish(self) -> None:
        """Simplifies every type and requirement under all that is now known. More nodes may follow."""
        with self._state.session as native:
            self._state.require_top_level("finish its graph")
            _native.finish(native, self._state.address)

    # Reading. Values and nodes are the top level's, in the order in which they were added.

    @property
    def inputs(self) -> tuple[Value, ...]:
        with self._state.session as native:
            return values_at(self._state, _native.subgraph_inputs(native, self._state.top_level))

    @property
    def outputs(self) -> tuple[Value, ...]:
        with self._state.session as native:
            return values_at(self._state, _native.subgraph_outputs(native, self._state.top_level))

    @property
    def values(self) -> tuple[Value, ...]:
        with self._state.session as native:
            return values_at(self._state, _native.subgraph_values(native, self._state.top_level))

    @property
    def nodes(self) -> tuple[Node, ...]:
        with self._state.session as native:
            return nodes_in(self._state, native, self._state.top_level)

    @property
    def requirements(self) -> list[Requirement]:
        with self._state.session as native:
            return list(map(requirement_of, _native.graph_requirements(native, self._state.address)))

    @property
    def warnings(self) -> list[Diagnostic]:
        return self._diagnostics(errors=False)

    @property
    def data_requirements(self) -> list[Caveat]:
        """What the data must satisfy."""
        return self._caveats()[0]

    @property
    def trusted(self) -> list[Caveat]:
        """What is taken on trust."""
        return self._caveats()[1]

    @property
    def unchecked(self) -> list[Caveat]:
        """The nodes that may fail for a cause that no requirement states."""
        return self._caveats()[2]

    @property
    def runtime_requirements(self) -> list[Caveat]:
        """What onnxruntime would also require."""
        return self._caveats()[3]

    def _caveats(self) -> tuple[list[Caveat], ...]:
        with self._state.session as native:
            return caveats_of(_native.graph_caveats(native, self._state.address))

    def _diagnostics(self, errors: bool) -> list[Diagnostic]:
        with self._state.session as native:
            found = _native.graph_diagnostics(native, self._state.address)
        return [diagnostic_of(fields) for is_error, fields in found if is_error == errors]

    def _answer(self, question: _native.Question, formulas: list[_native.Text]) -> Any:
        with self._state.session as native:
            return _native.ask_session(native, self._state.address, question, formulas)

    # What is made of it.

    def fuse(self, nodes: Iterable[Node]) -> Group:
        """Makes a group of these nodes, in any order, and leaves this graph unchanged.

        Raises ShapeError if a node needs a size that cannot be read from the group's inputs.
        """
        return Group(self._state, nodes, Graph._of)

    def split_broadcasts(self, *, most: int = 64) -> Cases:
        """Splits each undecided broadcast three ways: equal, left is 1, right is 1. Past `most` cases it raises
        LimitError."""
        return split_broadcasts(self._state, most)

    def program(self, results: Results) -> Program:
        """Compiles code that reads the inputs' sizes, checks the assumptions and requirements, and computes
        these formulas and the shapes of these values."""
        return compile_program(self._state, results)

    def emit_program(self, results: Results, *, name: str = "shapes") -> tuple[str, tuple[Any, ...]]:
        """Returns the same program as C99, and the slots of its results, arranged as a run's results are."""
        return emit_program(self._state, results, name)

    def cost(self, *, plan: bool = False, alignment: int = 16) -> Cost:
        """As `dimexpr.cost`. Finish the graph first."""
        with self._state.session as native:
            self._state.require_top_level("find a cost")
            return cost_of(_native.graph_cost(native, self._state.address, alignment, plan))

    def emit(self, *, name: str = "shapes") -> str:
        """As `dimexpr.emit`: the shapes of the outputs, and the memory plan, as C99. Finish the graph first."""
        with self._state.session as native:
            self._state.require_top_level("make a program")
            emitted = _native.emit_graph(native, self._state.address, name)
        return source_from(emitted)

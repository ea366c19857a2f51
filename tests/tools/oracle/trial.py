"""Runs a case through dimexpr and onnxruntime, and finds the node to blame where they disagree."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx

from .builder import INDEX_FILL
from .feeds import Binding, Inputs, with_input_values
from .generate import Case
from .graphs import all_nodes, with_nodes
from .report import Entry, Report
from .runtime import Outcome, Runtime, with_every_output
from .schemas import operator_of
from .verdicts import Kind, Verdict, blame, judge, judge_failure, shown_to_hold

SECONDS, MEMORY = 5, 1 << 30
NO_NODE = onnx.NodeProto(op_type="?")


@dataclass
class Run:
    """One binding of one case."""

    runtime: Runtime
    case: Case
    binding: Binding
    symbols: Binding  # With the input values that the binding leaves open.
    report: Report
    verdict: Verdict
    # By name. For a disagreement, all that the main graph computes up to the node to blame.
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def node(self) -> onnx.NodeProto:
        """The one to blame, which may be in a body."""
        name = self.verdict.node or next(iter(self.verdict.wrong), None)
        nodes = all_nodes(self.case.model.graph.node)
        return next((node for node in nodes if name in (node.name, *node.output)), NO_NODE)

    @property
    def operator(self) -> str:
        return operator_of(self.node)

    def repeat_with(self, model: onnx.ModelProto) -> Outcome:
        """Runs a variant of the model on the same inputs."""
        feeds = {value.name: self.values[value.name] for value in model.graph.input}
        return self.runtime.run(with_every_output(model), [feeds])[0]

    @property
    def operands(self) -> list[Any]:
        """The inputs of the node to blame, with None for those that are omitted or inside a body."""
        constants = {tensor.name: tensor for tensor in self.case.model.graph.initializer}
        return [
            onnx.numpy_helper.to_array(constants[name]) if name in constants else self.values.get(name)
            for name in self.node.input
        ]

    def meets(self, data_requirements: list[Entry]) -> bool:
        return shown_to_hold(self.report, data_requirements, self.symbols, self.values)

    def results_of_first(self, count: int) -> dict[str, Any]:
        """What the first nodes compute, or nothing if they fail."""
        model = self.case.model
        return self.repeat_with(with_nodes(model, model.graph.node[:count])).results if count else {}


class Bench:
    """The command under test, and onnxruntime."""

    def __init__(self, dimexpr: str) -> None:
        self.dimexpr = dimexpr
        self.runtime = Runtime(SECONDS, MEMORY)

    def check(self, model: onnx.ModelProto, *options: str) -> Report:
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            file.write(model.SerializeToString())
            file.flush()
            return Report(self.dimexpr, Path(file.name), "--runtime", "onnxruntime", *options)

    def locate_failure(self, run: Run) -> None:
        """Runs the nodes before the one that failed. Where onnxruntime names none, it is the first to fail."""
        model = run.case.model
        holders = (at for at, node in enumerate(model.graph.node) if run.node in all_nodes([node]))
        count = next(holders, len(model.graph.node) - 1)
        earlier = run.results_of_first(count)
        while count > 0 and not earlier:
            count -= 1
            earlier = run.results_of_first(count)
        run.values |= earlier
        failing = model.graph.node[count]
        if run.node is NO_NODE:
            run.verdict = judge_failure(run.report, [failing.name], run.verdict.detail)
        own = [entry for entry in run.report.entries("data_requirements") if entry["node"] == failing.name]
        if run.verdict.kind is Kind.DATA and run.node == failing and run.meets(own):
            run.verdict.kind = Kind.NOT_EXCLUDED

    def locate_false_alarm(self, run: Run) -> None:
        """Requirements are merged, so this looks for the fewest nodes to which dimexpr objects."""
        nodes, objections = list(run.case.model.graph.node), run.report.objections(run.symbols)
        while len(nodes) > 1 and (
            earlier := self.check(with_nodes(run.case.model, nodes[:-1])).objections(run.symbols)
        ):
            nodes, objections = nodes[:-1], earlier
        names = {node.name for node in all_nodes(nodes[-1:])}
        own = [entry for entry in objections if entry["node"] in names]
        if objections:
            run.verdict = blame(Kind.FALSE_ALARM, own[0] if own else objections[0] | {"node": nodes[-1].name})

    def locate_wrong_tensor(self, run: Run, outcome: Outcome) -> None:
        """A tensor's formula may rest on what a later node requires of the data. That is then a false alarm."""
        nodes = list(run.case.model.graph.node)
        for count in reversed(range(1, len(nodes))):
            report = self.check(with_nodes(run.case.model, nodes[:count]))
            results = {name: value for name, value in outcome.results.items() if name in report.claims}
            if judge(report, run.symbols, Outcome(outcome.status, results=results)).kind is not Kind.WRONG:
                listed = run.report.entries("data_requirements")
                own = (
                    blame(Kind.FALSE_ALARM, entry) for entry in listed if entry["node"] == nodes[count].name
                )
                run.verdict = next(own, run.verdict)
                return

    def runs(self, case: Case) -> Iterator[Run]:
        report = self.check(case.model)
        inputs = Inputs(case.model, INDEX_FILL)
        all_feeds = [inputs.feeds(binding) for binding in case.bindings]
        outcomes = self.runtime.run(with_every_output(case.model), all_feeds)
        for binding, feeds, outcome in zip(case.bindings, all_feeds, outcomes, strict=True):
            symbols = with_input_values(binding, feeds)
            run = Run(
                self.runtime,
                case,
                binding,
                symbols,
                report,
                judge(report, symbols, outcome),
                feeds | outcome.results,
            )
            if run.verdict.kind in (Kind.NOT_EXCLUDED, Kind.DATA):
                self.locate_failure(run)
            elif run.verdict.kind is Kind.FALSE_ALARM:
                self.locate_false_alarm(run)
            elif run.verdict.kind is Kind.WRONG:
                self.locate_wrong_tensor(run, outcome)
            yield run

"""Has `dimexpr optimize` rewrite a cluttered graph, and judges the result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .builder import INDEX_FILL
from .clutter import Clutterer
from .dice import Dice
from .disguises import all_bodies, disguise
from .feeds import Binding, Inputs
from .formulas import evaluate
from .generate import Case, case_of
from .graphs import all_nodes, bodies, free_names, with_nodes
from .jobs import copy_of, with_probes
from .registry import grow
from .runtime import Runtime, Status
from .strictness import joins_unlike_parts
from .trial import Bench, Run
from .verdicts import Kind, Verdict
from .written import Feeds, Finding, Job, attempt, compare_runs

PLUMBING = (
    "^(Shape|Size|Add|Sub|Mul|Div|Mod|Max|Min|Equal|Less|Neg|Where|Cast|Range|ConstantOfShape|Gather|Concat"
    "|Reshape|Squeeze|Unsqueeze|Slice|Expand|Split|Tile|Pad|MatMul|If|Loop)$"
)
Findings = Iterator[tuple[Finding, str]]


@dataclass
class Trial:
    """`case` computes what `job.source` does, undisguised. It has a binding for each of the job's feeds."""

    case: Case
    job: Job
    is_fully_bound: bool = False


# Making a trial.


def cluttered_case(seed: int, runtime: Runtime, only: str) -> Case:
    g = Clutterer(seed, runtime)
    for _ in range(g.randint(1, 5)):
        grow(g, 1, only=only or g.either("", PLUMBING, PLUMBING))
    return case_of(seed, g)


def with_some_outputs(dice: Dice, case: Case, runtime: Runtime) -> onnx.ModelProto:
    """Leaves some nodes dead, and gives out some values that are also read."""
    model = with_probes(dice, case, runtime)
    graph, share = model.graph, dice.either(0.1, 0.3, 0.6)
    names = [output.name for output in graph.output if dice.chance(share if "." in output.name else 0.75)]
    names += [name for node in case.model.graph.node for name in node.output if name and dice.chance(0.05)]
    del graph.output[:]
    graph.output.extend(
        map(helper.make_empty_tensor_value_info, dict.fromkeys(names or graph.node[-1].output))
    )
    for node in [node for node in graph.node if node.output[0].endswith(".shape")]:
        if node.output[0] not in names and len(graph.output) > 1:
            graph.node.remove(node)
    return model


def distinct(dice: Dice, feeds: Feeds) -> Feeds:
    """The same shape gets the same filling, which would hide a mix-up of inputs or of places."""
    draw = np.random.default_rng(dice.getrandbits(32))
    return {
        name: (array * draw.uniform(0.5, 1.5, array.shape)).astype(array.dtype)
        if isinstance(array, np.ndarray) and array.dtype.kind == "f" and array.size > 1
        else array
        for name, array in feeds.items()
    }


def random_trial(seed: int, runtime: Runtime, only: str = "") -> Trial:
    dice, case = Dice(seed), cluttered_case(seed, runtime, only)
    model, witness = with_some_outputs(dice, case, runtime), case.bindings[0]
    inputs = Inputs(model, INDEX_FILL)
    way = dice.either("plain", "plain", "plain", "assumed", "bound", "frozen", "defaults")
    chosen = {name: number for name, number in witness.items() if way == "frozen" or dice.flag()}
    bindings, options = case.bindings, []
    if way == "assumed":
        conditions = [assumption(dice, name, number) for name, number in chosen.items()]
        bindings = [binding for binding in bindings if all(evaluate(each, binding) for each in conditions)]
        options = [word for condition in conditions for word in ("--assume", condition)]
    elif way in ("bound", "frozen"):
        bindings = distinct_bindings(bindings, chosen)
        options = [word for name, number in chosen.items() for word in ("--bind", f"{name}={number}")]
    source = copy_of(model)
    disguise(dice, source)
    if way == "defaults":
        arrays = [
            (name, array) for name, array in inputs.feeds(witness).items() if isinstance(array, np.ndarray)
        ]
        source.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in arrays if dice.flag())
    job = Job(source, source, [distinct(dice, inputs.feeds(binding)) for binding in bindings], options)
    return Trial(Case(seed, model, bindings), job, way == "frozen")


def assumption(dice: Dice, name: str, number: int) -> str:
    quoted = name if name.isidentifier() else repr(name)
    return f"{quoted} {dice.either('==', '<=', '>=', '>=')} {number}"


def distinct_bindings(bindings: list[Binding], bound: Binding) -> list[Binding]:
    return list({str(binding | bound): binding | bound for binding in bindings}.values())


# Judging it.


def checker_complaint(model: onnx.ModelProto) -> str | None:
    """The checker wants a type on each output, though it does not look at which."""
    typed = copy_of(model)
    for output in typed.graph.output:
        if not output.type.WhichOneof("value") or output.type.HasField("tensor_type"):
            output.type.CopyFrom(helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, []))
    try:
        onnx.checker.check_model(typed)
    except onnx.checker.ValidationError as error:
        return str(error)
    return None


def interface_of(model: onnx.ModelProto) -> list[Any]:
    graph = model.graph
    opsets = sorted((opset.domain, opset.version) for opset in model.opset_import)
    return [[value.name for value in graph.input], [value.name for value in graph.output], opsets, graph.name]


def is_static(bench: Bench, job: Job) -> bool:
    """Whether there is no body, and `check` gives a number for every size."""
    nodes = [*job.source.graph.node, *(node for function in job.source.functions for node in function.node)]
    if any(map(bodies, nodes)):
        return False
    claims = bench.check(job.source, *job.options).claims.values()
    return all(
        claim.shape is not None and all(str(size).isdigit() for size in claim.shape) for claim in claims
    )


def is_let_through(bench: Bench, model: onnx.ModelProto, feeds: Feeds) -> bool:
    """Whether the node that is left to refuse the run is a Concat, which does not check an empty part."""
    run = Run(bench.runtime, Case(0, model, []), {}, {}, bench.check(model), Verdict(Kind.RAN), dict(feeds))
    return joins_unlike_parts(run)


def judge_optimizing(bench: Bench, trial: Trial) -> Findings:
    job = trial.job
    written = attempt(bench.dimexpr, "optimize", job.source, *job.options)
    if isinstance(written, str):
        reason = [line for line in written.splitlines() if line and not line.startswith("warning")][-1]
        yield Finding.UNPROVED if "could not be proved" in reason else Finding.NOT_WRITTEN, reason
        return
    if interface_of(written) != interface_of(job.source):
        yield Finding.MALFORMED, f"its inputs, outputs, opsets and name are {interface_of(written)}"
    if (complaint := checker_complaint(written)) and not checker_complaint(job.source):
        yield Finding.MALFORMED, complaint
    readers = [node.name for node in all_nodes(written.graph.node) if node.op_type in ("Shape", "Size")]
    if trial.is_fully_bound and readers and is_static(bench, job):
        yield Finding.NOT_FROZEN, readers[0]
    if any(outcome.status is Status.NOT_LOADED for outcome in bench.runtime.run(job.source, job.feeds[:1])):
        yield Finding.EXCUSED, "the original does not load"
        return
    for feeds, (finding, detail) in zip(
        job.feeds, compare_runs(bench.runtime, job, written, False), strict=True
    ):
        is_excused = finding is Finding.RUNS and is_let_through(bench, written, feeds)
        yield Finding.EXCUSED if is_excused else finding, detail
    for finding, detail in compare_runs(bench.runtime, job, written, optimised=True):
        # That optimiser drops checks, as where it writes -1 for the one size of a target that it does not know.
        yield Finding.EXCUSED if finding is Finding.RUNS else finding, f"{detail} (optimiser on)"


def with_runs(trial: Trial, kept: list[int]) -> Trial:
    case = replace(trial.case, bindings=[trial.case.bindings[at] for at in kept])
    return replace(trial, case=case, job=replace(trial.job, feeds=[trial.job.feeds[at] for at in kept]))


def is_promised(run: Run) -> bool:
    agrees = run.verdict.kind in (Kind.RAN, Kind.REFUSED, Kind.DATA)
    return agrees and not run.report.broken("trusted", run.symbols)


def within_promise(bench: Bench, trial: Trial) -> Trial:
    """Drops the runs on which `check` and onnxruntime disagree, or which break what is taken on trust.

    Each start of the graph is judged, since a node that fails hides that an earlier one was let through.
    """
    model = trial.case.model
    for count in range(len(model.graph.node), 0, -1):
        start = with_nodes(model, model.graph.node[:count])
        runs = bench.runs(replace(trial.case, model=start))
        trial = with_runs(trial, [at for at, run in enumerate(runs) if is_promised(run)])
    return trial


# Reducing it.


def smaller_models(model: onnx.ModelProto) -> Iterator[onnx.ModelProto]:
    """Yields the model with each output dropped, and with each unread node dropped."""
    for at in range(len(model.graph.output) if len(model.graph.output) > 1 else 0):
        smaller = copy_of(model)
        del smaller.graph.output[at]
        yield smaller
    for scope_at, scope in enumerate(scopes_of(model)):
        read = {name for node in all_nodes(scope.node) for name in node.input}
        read.update(output if isinstance(output, str) else output.name for output in scope.output)
        for at in (at for at, node in enumerate(scope.node) if read.isdisjoint(node.output)):
            smaller = copy_of(model)
            del scopes_of(smaller)[scope_at].node[at]
            yield smaller


def scopes_of(model: onnx.ModelProto) -> list[Any]:
    outermost: list[Any] = [model.graph, *model.functions]
    return outermost + [body for scope in outermost for body in all_bodies(scope.node)]


def without_unread_constants(model: onnx.ModelProto) -> onnx.ModelProto:
    copy, read = copy_of(model), set(free_names(model.graph.node))
    del copy.graph.initializer[:]
    copy.graph.initializer.extend(tensor for tensor in model.graph.initializer if tensor.name in read)
    return copy


def reduced(bench: Bench, trial: Trial, finding: Finding) -> Trial:
    """Returns a trial of one run and fewer nodes that has the same finding."""

    def first_to_show_it(trials: Iterable[Trial]) -> Trial | None:
        return next((each for each in trials if finding in dict(judge_optimizing(bench, each))), None)

    def variants(models: Iterable[onnx.ModelProto]) -> Iterator[Trial]:
        return (replace(trial, job=replace(trial.job, source=model, reference=model)) for model in models)

    trial = first_to_show_it(with_runs(trial, [at]) for at in range(len(trial.job.feeds))) or trial
    while smaller := first_to_show_it(variants(smaller_models(trial.job.source))):
        trial = smaller
    return first_to_show_it(variants([without_unread_constants(trial.job.source)])) or trial

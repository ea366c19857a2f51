"""Ways to have a random graph written, each of which tempts the writer to believe too much."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .builder import INDEX_FILL
from .dice import Dice
from .explanations import allows_zero, explanation_of
from .feeds import Inputs
from .generate import Case
from .graphs import all_nodes, bodies
from .runtime import Runtime, with_every_output
from .trial import Bench
from .written import Job


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    return deepcopy(model)


def with_probes(dice: Dice, case: Case, runtime: Runtime) -> onnx.ModelProto:
    """Gives out the shape of each tensor, which the optimiser folds, and keeps each node alive by another way."""
    model = copy_of(case.model)
    (witness,) = runtime.run(with_every_output(model), [Inputs(model, INDEX_FILL).feeds(case.bindings[0])])
    read = {name for node in all_nodes(model.graph.node) for name in node.input}
    outputs = [output.name for output in model.graph.output]
    # onnxruntime wrongly makes a Slice of a Range and its Gather, once no Shape reads the Range.
    ranges = {node.output[0] for node in model.graph.node if node.op_type == "Range"}
    for name, result in witness.results.items():
        if name not in read and name not in outputs:
            outputs.append(name)
        if isinstance(result, np.ndarray) and dice.chance(0.7) and name not in ranges:
            model.graph.node.append(helper.make_node("Shape", [name], [f"{name}.shape"]))
            outputs.append(f"{name}.shape")
    del model.graph.output[:]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
    return model


def plain(dice: Dice, case: Case, job: Job) -> None:
    job.options = dice.either([], ["--runtime", "onnxruntime"])


def assumed(dice: Dice, case: Case, job: Job) -> None:
    for name, size in case.bindings[0].items():
        if name.isidentifier() and dice.flag():
            job.options += ["--assume", f"{name} {dice.either('==', '<=', '>=')} {size}"]


def bound(dice: Dice, case: Case, job: Job) -> None:
    """Sizes, and the values of inputs."""
    for name, size in case.bindings[0].items():
        if name.isidentifier() and dice.chance(0.7):
            job.options += ["--bind", f"{name}={size}"]


def with_defaults(dice: Dice, case: Case, job: Job) -> None:
    for name, array in job.feeds[0].items():
        if isinstance(array, np.ndarray) and dice.flag():
            job.source.graph.initializer.append(numpy_helper.from_array(array, name))


def traced(dice: Dice, case: Case, job: Job) -> None:
    """The file declares the sizes of one run throughout, and --input opens them again."""
    for value in job.source.graph.input:
        dims = value.type.tensor_type.shape.dim
        if any(dim.dim_param for dim in dims):
            job.options += [
                "--input",
                f"{value.name}=[{','.join(str(dim.dim_param or dim.dim_value) for dim in dims)}]",
            ]
            for dim, size in zip(dims, job.feeds[0][value.name].shape, strict=True):
                dim.dim_value = size
    inferred = onnx.shape_inference.infer_shapes(job.source, data_prop=True)
    if job.options and not stacks_results(job.source):
        job.source = inferred
    else:
        job.source, job.options = copy_of(job.reference), []


def stacks_results(model: onnx.ModelProto) -> bool:
    """With no trips, such a loop's results are shaped by what its body declares."""
    loops = (node for node in all_nodes(model.graph.node) if node.op_type == "Loop")
    return any(len(body.output) >= len(body.input) for loop in loops for body in bodies(loop))


WAYS: list[Callable[[Dice, Case, Job], None]] = [plain, plain, assumed, bound, with_defaults, traced]


def random_job(case: Case, runtime: Runtime) -> Job:
    dice = Dice(case.seed)
    model = with_probes(dice, case, runtime)
    inputs = Inputs(model, INDEX_FILL)
    job = Job(copy_of(model), model, [inputs.feeds(binding) for binding in case.bindings])
    dice.choice(WAYS)(dice, case, job)
    return job


def without_lenient_runs(bench: Bench, case: Case, job: Job) -> Job:
    """Drops the runs that pass only since onnxruntime leaves out a check, after which no inference is right.

    A Reshape to 0 and a Loop with no trips are not among them, as the specification allows those.
    """
    runs = bench.runs(case)
    kept = [
        feeds
        for feeds, run in zip(job.feeds, runs, strict=True)
        if not explanation_of(run) or (run.operator in ("Reshape", "Loop") and not allows_zero(run))
    ]
    return Job(job.source, job.reference, kept, job.options)

"""Compares a model that `dimexpr unfreeze` writes with its original, sample by sample.

It does not ask dimexpr where the batch is in an output: any one layout that fits all samples will do.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import onnx

from .builder import INDEX_FILL, Builder
from .dice import Dice
from .feeds import Array, Inputs
from .generate import Case, case_of, random_case
from .graphs import all_nodes, free_names
from .registry import grow
from .runtime import Outcome, Runtime, Status
from .written import ERRATIC, Feeds, Finding, Job, are_same, attempt

LAYOUT = (
    "Reshape|Transpose|Concat|Split|Slice|Tile|Expand|Flatten|Squeeze|Unsqueeze|Add|MatMul|Gather.*|Softmax"
)
MOST_ATTEMPTS = 6


@dataclass
class Batching:
    """`axes` has the inputs that hold the batch, whose size in the original is `traced`."""

    traced: int
    axes: dict[str, int]

    def sample(self, feeds: Feeds, draw: np.random.Generator) -> Feeds:
        """Returns feeds like these, for one new sample."""
        return {
            name: noise(np.take(array, [0], self.axes[name]), draw) if name in self.axes else array
            for name, array in feeds.items()
        }

    def join(self, samples: Sequence[Feeds]) -> Feeds:
        joined = {
            name: np.concatenate([sample[name] for sample in samples], axis)
            for name, axis in self.axes.items()
        }
        return {**samples[0], **joined}


def noise(like: Array, draw: np.random.Generator) -> Array:
    if like.dtype.kind == "f":
        return draw.uniform(-1, 1, like.shape).astype(like.dtype)
    return draw.integers(0, 2, like.shape).astype(like.dtype) if like.dtype.kind in "iub" else like


def picked(result: Array, axis: int, inner: int, batch: int, samples: Sequence[int]) -> Array:
    """Takes these samples out of a result whose axis is [outer, batch, inner]."""
    before, after = result.shape[:axis], result.shape[axis + 1 :]
    outer = result.shape[axis] // (batch * inner)
    split = np.take(result.reshape(*before, outer, batch, inner, *after), samples, axis + 1)
    return split.reshape(*before, outer * len(samples) * inner, *after)


def holds_samples(got: Any, singles: Sequence[Any], traced: int) -> bool:
    """Each of `singles` is what the original gave for a batch of copies of one sample."""
    if all(are_same(got, single) for single in singles) or not isinstance(got, np.ndarray):
        return all(are_same(got, single) for single in singles)
    if got.shape[:1] == (0,) and all(single.shape[:1] == (0,) for single in singles):
        return True  # What a loop with no trips stacks has only the sizes that its body declares.
    batch = len(singles)
    return any(
        all(are_same(picked(got, axis, inner, batch, [i] * traced), singles[i]) for i in range(batch))
        for axis, size in enumerate(got.shape)
        for inner in range(1, max(size // batch, 1) + 1)
        if size % (batch * inner) == 0
    )


def compare_samples(
    runtime: Runtime, old: onnx.ModelProto, new: onnx.ModelProto, batching: Batching, feeds: Feeds
) -> Iterator[tuple[Finding, str]]:
    """At the traced batch the results must be the old ones, and at 1 and another those of each sample."""
    draw, traced = np.random.default_rng(0), batching.traced
    samples = [batching.sample(feeds, draw) for _ in range(traced + 2)]
    batches = [samples[:traced], samples, samples[:1]]
    mixed, *singles = runtime.run(
        old, [batching.join(batch) for batch in (batches[0], *([sample] * traced for sample in samples))]
    )
    if any(outcome.status is not Status.RAN for outcome in (mixed, *singles)):
        yield Finding.EXCUSED, ""
        return

    def fault(got: Outcome, batch: Sequence[Feeds]) -> str | None:
        for name, result in got.results.items():
            each = [single.results[name] for single in singles[: len(batch)]]
            if not holds_samples(result, each, traced) or (
                len(batch) == traced and np.size(result) and not are_same(result, mixed.results[name])
            ):
                return f"{name} at a batch of {len(batch)}"
        return None

    for optimised in (False, True):
        (control,) = runtime.run(old, [batching.join(batches[0])], optimised)
        if control.status is not Status.RAN or fault(control, batches[0]) and optimised:
            continue
        for batch, got in zip(
            batches, runtime.run(new, list(map(batching.join, batches)), optimised), strict=True
        ):
            if got.status is not Status.RAN:
                # Before opset 14, a new Reshape may require that no size is 0.
                is_empty = any(np.size(array) == 0 for array in feeds.values()) and "eshape" in got.message
                yield Finding.EXCUSED if is_empty else Finding.FAILS, got.message
            elif detail := fault(got, batch):
                yield Finding.DIFFERS, detail
            else:
                yield Finding.SAME, ""


def random_batching(dice: Dice, feeds: Mapping[str, Any]) -> Batching:
    # onnxruntime's Gather copies only the first string of a row, so the original would be no reference.
    shapes = {name: x.shape for name, x in feeds.items() if isinstance(x, np.ndarray) and x.dtype != object}
    sizes = [size for shape in shapes.values() for size in shape if size > 0]
    traced = 1 if not sizes or (1 in sizes and dice.chance(0.7)) else dice.choice(sizes)
    axes: dict[str, int] = {}
    for name, shape in shapes.items():
        fitting = [axis for axis, size in enumerate(shape) if size == traced]
        if fitting and (not axes or dice.chance(0.85)):
            axes[name] = dice.either(fitting[0], dice.choice(fitting))
    return Batching(traced, axes)


def layout_case(seed: int, runtime: Runtime) -> Case:
    """A long chain of the operators that move the batch about."""
    g = Builder(seed, runtime)
    for _ in range(g.randint(3, 9)):
        grow(g, 1, only=LAYOUT)
    return case_of(seed, g)


def random_job(seed: int, runtime: Runtime, only: str) -> tuple[Job, Batching]:
    """The batch is a number in the file. Each other size is one too, or stays dynamic."""
    case = random_case(seed, runtime, only) if seed % 2 or only else layout_case(seed, runtime)
    dice, inputs = Dice(seed), Inputs(case.model, INDEX_FILL)
    at_one = [{**case.bindings[0], name: 1} for name in case.bindings[0] if name.startswith("n")]
    candidates = [inputs.feeds(binding) for binding in (*dice.sample(at_one, len(at_one)), case.bindings[0])]
    runs = zip(candidates, runtime.run(case.model, candidates), strict=True)
    feeds = next(
        (feeds for feeds, run in runs if run.status is Status.RAN and dice.chance(0.7)), candidates[-1]
    )
    batching, options, is_static = random_batching(dice, feeds), [], dice.chance(0.6)
    for value in case.model.graph.input:
        options += ["--axis", f"{value.name}={batching.axes.get(value.name, 'none')}"]
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if is_static or axis == batching.axes.get(value.name):
                dim.dim_value = feeds[value.name].shape[axis]
    return Job(case.model, case.model, [feeds], options), batching


def with_earlier_outputs(model: onnx.ModelProto, batched: Iterable[str]) -> Iterator[onnx.ModelProto]:
    """Yields the model with the outputs of each node that reads samples, from the last."""
    varying, readers = set(batched), []
    for node in model.graph.node:
        if node.op_type not in ("Shape", "Size") and varying.intersection(free_names([node])):
            varying.update(node.output)
            readers.append(node)
    for node in reversed(readers):
        copy = deepcopy(model)
        del copy.graph.output[:]
        copy.graph.output.extend(
            onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name
        )
        yield copy


def judge_unfreezing(
    runtime: Runtime, dimexpr: str, job: Job, batching: Batching
) -> Iterator[tuple[Finding, str]]:
    """Most random graphs mix samples somewhere, so the job becomes the longest start of it that is unfrozen."""
    for start in islice(with_earlier_outputs(job.reference, batching.axes), MOST_ATTEMPTS):
        job.source = start
        new = attempt(dimexpr, "unfreeze", job.source, *job.options)
        if isinstance(new, str):
            yield Finding.NOT_WRITTEN, new
            continue
        if any(ERRATIC.fullmatch(node.op_type) for node in all_nodes(new.graph.node)):
            yield Finding.EXCUSED, ""
        else:
            yield from compare_samples(runtime, job.source, new, batching, job.feeds[0])
        return

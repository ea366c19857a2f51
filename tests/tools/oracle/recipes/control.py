"""Branches, loops, sequences and optionals. Bodies are grown from all the recipes."""

from collections.abc import Sequence

import numpy as np
from onnx import GraphProto, ValueInfoProto, helper

from ..builder import Builder
from ..draft import Unusable, Value, declaration, ranked_declaration
from ..registry import grow, recipe
from .arithmetic import condition
from .dtypes import NUMBERS
from .layout import END, alike_but_for, parts_of

PLAIN = NUMBERS[:2]


def argument(g: Builder, sample: object) -> Value:
    g.pool.append(g.define("a", sample))
    return g.pool[-1]


def finish_body(
    g: Builder, arguments: Sequence[Value], results: Sequence[Value], ranked: Sequence[Value] = ()
) -> GraphProto:
    """Only the `ranked` values declare their ranks, where onnxruntime insists. No sizes are declared."""

    def declare(value: Value, like: Value) -> ValueInfoProto:
        return ranked_declaration(value) if like in ranked else declaration(value)

    own = [g.glue("Identity", result.sample, result) if result.is_tensor else result for result in results]
    inputs, outputs = list(map(declare, arguments, arguments)), list(map(declare, own, results))
    return helper.make_graph(g.nodes, "body", inputs, outputs)


def derived(g: Builder, x: Value, keeps_rank: bool) -> Value:
    """Grows a body from `x`, and returns its latest tensor that is of the same dtype."""
    g.pool.append(x)
    grow(g, g.either(0, 1, 1, 2))
    return g.tensors(lambda value: value.dtype == x.dtype and (value.rank == x.rank or not keeps_rank))[-1]


def next_state(g: Builder, x: Value, keeps_shape: bool = False) -> Value:
    """The same, a longer or a shorter tensor, or any other."""
    way = g.randrange(2 if keeps_shape or x.rank == 0 else 5)
    if way == 0:
        return g.node("Add", x, g.tensor(g.narrower(x.shape), x.dtype))
    if way == 1:
        return derived(g, x, keeps_rank=True)
    axis = g.randrange(x.rank)
    if way == 2:
        return g.node("Slice", x, starts=[g.randint(0, 2)], ends=[g.either(END, -1)], axes=[axis])
    return g.node("Concat", x, alike_but_for(g, x, axis), axis=axis)


@recipe("If", 4)
def branch(g: Builder, op: str) -> None:
    x, count, keeps_rank = g.operand(dtypes=PLAIN), g.either(1, 1, 2), g.chance(0.8)
    branches = {}
    for name in ("then_branch", "else_branch"):
        with g.scope():
            first = g.either(derived(g, x, keeps_rank), x) if g.flag() else next_state(g, x)
            results = [first] + [g.node("Neg", first)] * (count - 1)
            branches[name] = finish_body(g, [], results)
    g.node(op, condition(g), outputs=count, **branches)


@recipe("If", 0.7)
def squeeze_if_one(g: Builder, op: str) -> None:
    """As PyTorch exports `x.squeeze(axis)`."""
    x = g.subject(g.either([1, g.dim()], [1, *g.dims(2)]))
    size = g.node("Gather", g.shape_of(x), g.constant([0]))
    with g.scope():
        squeezed = finish_body(g, [], [g.node("Squeeze", x, axes=g.fixed([0]))])
    with g.scope():
        kept = finish_body(g, [], [x])
    g.node(op, g.node("Equal", size, g.constant([1])), then_branch=squeezed, else_branch=kept)


@recipe("Loop", 4)
def loop(g: Builder, op: str) -> None:
    x, trips = g.operand(0, 3, PLAIN), g.integers(g.randint(0, 4), varied=0.7)
    ends_by = g.either("count", "count", "both", "condition")
    with g.scope():
        step, going, state = (argument(g, sample) for sample in (np.array(0), np.array(True), x.sample))
        results = [going, next_state(g, state)]
        if ends_by != "count":
            results[0] = g.node("Less", step, trips) if ends_by == "condition" else condition(g)
        results += [derived(g, g.either(x, state, step), keeps_rank=False) for _ in range(g.flag())]
        body = finish_body(g, [step, going, state], results, ranked=[step, going])
    start = g.either(g.constant(True, "bool"), None if ends_by == "count" else condition(g))
    g.node(op, None if ends_by == "condition" else trips, start, x, outputs=len(results) - 1, body=body)


@recipe("SequenceInsert", 1.2)
def collect(g: Builder, op: str) -> None:
    """A loop fills a list, which is then joined."""
    x = g.operand(1, 3)
    first = g.node("SequenceEmpty") if g.flag() else g.node("SequenceConstruct", x)
    with g.scope():
        step, going, items = (argument(g, sample) for sample in (np.array(0), np.array(True), first.sample))
        longer = g.node(op, items, g.either(x, next_state(g, x)))
        body = finish_body(g, [step, going, items], [going, longer], ranked=[step, going])
    filled = g.node(
        "Loop", g.integers(g.randint(1, 4), varied=0.7), g.constant(True, "bool"), first, body=body
    )
    g.node("ConcatFromSequence", filled, axis=g.axis(x.rank), new_axis=g.flag())


@recipe("Scan", 2)
def scan(g: Builder, op: str) -> None:
    x, batched = g.operand(2, 4), g.opset < 9
    axis = 1 if batched else g.either(0, g.randrange(-x.rank, x.rank))
    batch = x.shape[:batched]
    row = np.ones(np.delete(x.shape, [0, 1] if batched else axis), np.float32)
    scanned = [x] + [g.tensor(x.shape)] * g.flag()
    states = [g.tensor(batch + g.narrower(row.shape))] * g.flag()
    with g.scope():
        carried = [argument(g, np.ones(state.shape[batched:], np.float32)) for state in states]
        rows = [argument(g, row) for _ in scanned]
        results = [next_state(g, state, keeps_shape=True) for state in carried]
        results.append(derived(g, rows[0], keeps_rank=False))
        body = finish_body(g, carried + rows, results, ranked=results)
    g.node(op, *[None] * batched, *states, *scanned, outputs=len(results), body=body, num_scan_inputs=len(scanned),
           scan_input_axes=[axis] * len(scanned), scan_output_axes=g.maybe([g.axis(results[-1].rank + 1)]))  # fmt: skip


@recipe("SequenceConstruct", 0.5)
def construct(g: Builder, op: str) -> Value:
    x = g.operand(1, 3, PLAIN)
    axis = g.randrange(x.rank)
    return g.node(op, x, *(alike_but_for(g, x, axis) for _ in range(g.randint(0, 2))))


@recipe("SplitToSequence")
def split(g: Builder, op: str) -> Value:
    x = g.operand(1, 3, PLAIN)
    axis = g.axis(x.rank)
    lengths = g.either(None, g.randint(1, 3), parts_of(g, x.shape[axis % x.rank], g.randint(1, 3)))
    return g.node(op, x, split=lengths, axis=axis, keepdims=g.maybe(g.flag()))


def sequence(g: Builder) -> Value:
    """One that is not empty."""
    made = [value for value in g.pool if isinstance(value.sample, list) and value.sample]
    if made and g.chance(0.85):
        return made[-1]
    value = split(g, "SplitToSequence") if g.flag() else construct(g, "SequenceConstruct")
    if not value.sample:
        raise Unusable
    return value


@recipe("SequenceAt SequenceErase SequenceLength", 2)
def pick(g: Builder, op: str) -> None:
    items = sequence(g)
    position = g.randrange(-len(items.sample), len(items.sample))
    g.node(op, items, position=position if op == "SequenceAt" else g.maybe(position))


@recipe("SequenceInsert", 0.7)
def insert(g: Builder, op: str) -> None:
    items = sequence(g)
    model = items.sample[0]
    position = g.maybe(g.randint(-len(items.sample), len(items.sample)))
    g.node(
        op, items, g.tensor(g.either(model.shape, g.dims(model.ndim)), model.dtype.name), position=position
    )


@recipe("ConcatFromSequence")
def join(g: Builder, op: str) -> None:
    items, stacks = sequence(g), g.flag()
    g.node(op, items, axis=g.axis(items.sample[0].ndim + stacks), new_axis=stacks)


@recipe("SequenceMap", 0.7)
def each(g: Builder, op: str) -> None:
    items = sequence(g)
    with g.scope():
        item = argument(g, items.sample[0])
        body = finish_body(g, [item], [derived(g, item, keeps_rank=False)])
    g.node(op, items, body=body)


@recipe("OptionalGetElement OptionalHasElement", 0.6)
def optional(g: Builder, op: str) -> None:
    x = g.operand()
    if g.chance(0.2):
        g.node(op, g.node("Optional", type=declaration(x).type))
    else:
        g.node(op, x if g.opset >= 18 and g.chance(0.3) else g.node("Optional", x))

"""`sizes` against enumeration, and its points in onnxruntime."""

import itertools
import os
import random
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
from oracle.formulas import evaluate
from oracle.runtime import Runtime, Status

import dimexpr

MODELS = Path(__file__).parents[2] / "docs" / "examples" / "models"
SEEDS = range(int(os.environ.get("SIZES_SEEDS", "25")))
LIMIT = 24
CONDITIONS = [
    "a % {k} == {r}",
    "b % {k} != {r}",
    "a + b <= {m}",
    "a*b >= {m}",
    "a*b % {k} == 0",
    "a >= {k}*b",
    "b == a + {r}",
    "(a + {r}) // {k} == b // 2",
    "a <= {k} or b <= {r} + 1",
]


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {text}')


# Its memory has a square and a remainder, and falls wherever `a` reaches a multiple of 8.
WINDOWS = parse("""(float[a, b] x) => (float[?, ?] y, float[?, ?] z) <int64[1] eight = {8}, int64[1] wide = {50}> {
    t = Transpose(x)  y = MatMul(x, t)
    a = Shape<end = 1>(x)  rest = Mod(a, eight)  s = Concat<axis = 0>(rest, wide)  z = ConstantOfShape(s) }""")


@pytest.fixture(scope="module")
def runtime():
    return Runtime()


def random_problem(seed):
    """Returns assumptions, and all points from 1 up that meet them, in order."""
    draw = random.Random(seed)
    while True:
        assume = [f"a <= {LIMIT}", f"b <= {LIMIT}"]
        for template in draw.sample(CONDITIONS, draw.randint(1, 3)):
            assume.append(template.format(k=draw.randint(2, 5), r=draw.randint(0, 1), m=draw.randint(8, 40)))
        points = ({"a": a, "b": b} for a, b in itertools.product(range(1, LIMIT + 1), repeat=2))
        if valid := [point for point in points if all(evaluate(condition, point) for condition in assume)]:
            return assume, valid


def memory_of(assume):
    cost = dimexpr.cost(WINDOWS, assume=assume)
    return lambda point: int(evaluate(f"{cost.weight_bytes} + {cost.arena_bytes}", point))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_smallest_and_the_largest_are_those_of_enumeration(seed):
    assume, valid = random_problem(seed)
    assert dimexpr.sizes(WINDOWS, assume=assume).points == valid[:1]
    memory = memory_of(assume)
    limit = memory(random.Random(seed).choice(valid))
    fitting = [point for point in valid if memory(point) <= limit]
    assert dimexpr.sizes(WINDOWS, assume=assume, memory=limit).points == fitting[:1]
    for name in "ab":
        assert dimexpr.sizes(WINDOWS, assume=assume, largest=name)[0][name] == max(
            point[name] for point in valid
        )
        found = dimexpr.sizes(WINDOWS, assume=assume, largest=name, memory=limit)
        assert found[0] in fitting and found[0][name] == max(point[name] for point in fitting), found.notes
    with pytest.raises(dimexpr.UndecidedError, match="no sizes fit"):
        dimexpr.sizes(WINDOWS, assume=assume, memory=min(map(memory, valid)) - 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_samples_are_valid_distinct_and_start_with_the_edges(seed):
    assume, valid = random_problem(seed)
    few, many = (dimexpr.sizes(WINDOWS, assume=assume, sample=count) for count in (5, 40))
    assert few.points == many.points[:5] and few[0] == valid[0]
    assert len({tuple(point.values()) for point in many}) == len(many) == min(len(valid), 40)
    assert all(point in valid for point in many) and bool(many.notes) == (len(valid) < 40)
    for name in "ab":
        assert max(point[name] for point in few) == max(point[name] for point in valid)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_profile_is_valid_ordered_and_cannot_grow(seed):
    assume, valid = random_problem(seed)
    profile = dimexpr.sizes(WINDOWS, assume=assume, trtexec=True)
    least, best, most = profile
    assert all(point in valid for point in profile) and all(least[k] <= best[k] <= most[k] for k in "ab")
    assert [point for point in valid if all(point[k] >= most[k] for k in "ab")] == [most]
    options = [
        f"--{name}Shapes=x:{p['a']}x{p['b']}" for name, p in zip(("min", "opt", "max"), profile, strict=True)
    ]
    assert str(profile).split() == options


def test_a_profile_quotes_names_and_needs_ranges():
    model = parse("(float[n, 3] x, float[2] fixed) => (float[?, ?] y) { y = Relu(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "my input:0"
    words = shlex.split(str(dimexpr.sizes(model, trtexec=True, assume="2 <= n <= 8")))
    assert words == [f"--{name}Shapes='my input:0':{n}x3" for name, n in (("min", 2), ("opt", 5), ("max", 8))]
    with pytest.raises(dimexpr.UndecidedError, match="nothing limits n"):
        dimexpr.sizes(model, trtexec=True)


def test_the_largest_is_exact_far_out():
    model = parse("(uint8[n] x) => (uint8[?, ?] y) <int64[1] a = {1}> { c = Unsqueeze(x, a)  y = Add(c, x) }")
    (found,) = dimexpr.sizes(model, largest="n", memory="4PiB", assume="n % 1000 == 7")
    totals = [
        dimexpr.cost(model, assume="n % 1000 == 7", bind={"n": found["n"] + more}) for more in (0, 1000)
    ]
    assert [cost.weight_bytes + cost.arena_bytes <= 2**52 for cost in totals] == [True, False]


def test_a_size_is_0_only_if_it_must_be():
    model = parse("(float[n, m] x) => (float[?, ?] y) { y = Relu(x) }")
    assert dimexpr.sizes(model, assume="n*m == 0").points == [{"n": 1, "m": 0}]
    assert dimexpr.sizes(model, bind={"n": 0}).points == [{"n": 0, "m": 1}]


def test_memory_with_no_bound_is_refused_until_it_has_one():
    model = parse(
        "(float[n] x) => (float[?] y) { m = ReduceMax(x)  k = Cast<to = 7>(m)  y = ConstantOfShape(k) }"
    )
    (name,) = dimexpr.check(model).runtime_sizes
    with pytest.raises(dimexpr.UndecidedError, match=f"depends on {name}"):
        dimexpr.sizes(model, largest="n", memory=4096)
    found = dimexpr.sizes(model, largest="n", memory=4096, assume=f"{name} <= 10")
    assert 900 < found[0]["n"] < 1024 and any("upper bound" in note for note in found.notes)


LOOKUP = parse("""(int64[batch, seq] ids, bool[batch, seq] mask, int64[1] k, int64 row) => (float[?, ?, ?] y, float[?, ?] z)
    <float[3, 2] table = {1, 2, 3, 4, 5, 6}, int64[1] last = {-1}> {
    flat = Identity(ids)  rows = Gather(table, flat)  m = Unsqueeze(mask, last)  kept = Where(m, rows, rows)
    y, i = TopK<axis = 1>(kept, k)  z = Gather(y, row) }""")


@pytest.mark.parametrize("name", ["unet", "heads", "fixed", "decode", "lookup"])
def test_random_inputs_run_at_sampled_sizes(runtime, name):
    model = LOOKUP if name == "lookup" else onnx.load(MODELS / f"{name}.onnx")
    all_feeds = [dimexpr.random_inputs(model, bind=point) for point in dimexpr.sizes(model, sample=8)]
    assert {(outcome.status, outcome.message) for outcome in runtime.run(model, all_feeds)} == {
        (Status.RAN, "")
    }


def test_random_inputs_are_seeded_and_fill_their_tables():
    first, again, other = (dimexpr.random_inputs(LOOKUP, bind={"seq": 50}, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first["ids"], again["ids"]) and not np.array_equal(first["ids"], other["ids"])
    assert first["ids"].shape == (1, 50) and set(first["ids"].flat) == {0, 1, 2} and first["mask"].all()


@pytest.mark.parametrize(
    ("signature", "nodes", "rows"),
    [
        ("float[5, 3] t, int64[5, 40] i, float[5, 40] v", "ScatterElements<axis = -1>(t, i, v)", 3),
        ("float[4, 3] t, int64[40, 1] i, float[40, 3] v", "ScatterND(t, i, v)", 4),
        ("float[2, 5, 4, 1] t, int64[2, 40, 2] i", "GatherND<batch_dims = 1>(t, i)", 4),
        ("float[40, 3] t, int64[40] i", "SoftmaxCrossEntropyLoss(t, i)", 3),
        ("float[1] t, int64[40, 1] i", "GatherND(t, i)", 1),
    ],
)
def test_random_indices_fill_the_axes_that_they_index(runtime, signature, nodes, rows):
    model = parse(f"({signature}) => (y) {{ y = {nodes} }}")
    feeds = dimexpr.random_inputs(model)
    assert set(feeds["i"].flat) == set(range(rows))
    assert runtime.run(model, [feeds])[0].status is Status.RAN


def test_sizes_that_fail_an_unchecked_node_are_left_out(runtime):
    """The axis to reduce is `n - 3`, so no requirement says that `n` is from 1 to 4."""
    model = parse("""(float[n, m] x) => (y) <int64[1] three = {3}> {
        n = Shape<end = 1>(x)  axis = Sub(n, three)  y = ReduceSum(x, axis) }""")
    found = dimexpr.sizes(model, sample=30)
    outcomes = runtime.run(model, [dimexpr.random_inputs(model, bind=point) for point in found])
    assert len(found) == 30 and {outcome.status for outcome in outcomes} == {Status.RAN}
    with pytest.raises(dimexpr.UndecidedError, match="n=9, m=1 meets the requirements, but .* axis 6"):
        dimexpr.sizes(model, largest="n", assume="n <= 9")
    with pytest.raises(dimexpr.UndecidedError, match="n=5, m=1 meets the requirements, but"):
        dimexpr.sizes(model, assume="n >= 5")


def test_sizes_suit_both_branches_where_the_data_picks_one():
    model = parse("""(float[n] x) => (y) <int64[2] two = {2, -1}, int64[2] five = {5, -1}> {
        m = ReduceMax(x)  c = Cast<to = 9>(m)
        y = If(c) <then_branch = a () => (p) { p = Reshape(x, two) }, else_branch = b () => (q) { q = Reshape(x, five) }> }""")
    assert {point["n"] % 10 for point in dimexpr.sizes(model, sample=8)} == {0}


def test_a_profile_says_if_sizes_within_it_do_not_fit():
    limit = memory_of([])({"a": 16, "b": 1})
    assert memory_of([])({"a": 15, "b": 1}) > limit
    profile = dimexpr.sizes(WINDOWS, trtexec=True, memory=limit, assume="b == 1")
    assert "not every size within the profile fits in the memory" in profile.notes

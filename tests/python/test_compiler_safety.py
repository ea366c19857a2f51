"""Stale handles, exceptions in callbacks, re-entry, threads and leaks: an exception or the right answer."""

import contextlib
import gc
import itertools
import random
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from dimexpr.compiler import Body, Graph, Type, rule
from process_memory import resident_bytes

import dimexpr
from dimexpr import StaleError


def graph_with(function=None, **options):
    graph = Graph(rules=[rule("custom", "T -> T")(function)] if function else [], **options)
    return graph, graph.add_input("x", "float32[n, 4]")


def loop(graph, x, function):
    """`function` maps the carried value to the next."""
    trips = graph.add_constant("trips", Type("int64", [], ["t"]))
    body = Body(lambda count, go_on, carried: (go_on, function(carried)), arguments=3, results=2)
    return graph.apply("Loop", trips, None, x, body=body)


def summary(graph):
    return [(value.name, value.type) for value in graph.values], [str(need) for need in graph.requirements]


def assert_stale(graph, value):
    uses = [
        lambda: graph.apply("Relu", value),
        lambda: graph.add_output(value),
        lambda: graph.program([value]),
    ]
    uses += [lambda name=name: getattr(value, name) for name in ("name", "type", "producer", "users")]
    for use in uses:
        with pytest.raises(StaleError):
            use()
    assert repr(value) == "<stale Value>"


# Stale handles.


def test_a_rollback_makes_handles_stale_though_their_memory_is_reused():
    graph, x = graph_with()
    with graph.trial() as outer:
        with graph.trial():
            node = graph.add_node("Relu", [x])
        (gone,) = node.outputs
        group = graph.fuse([node])
        outer.rollback()
    kept = graph.apply("Relu", x)
    assert_stale(graph, gone)
    with pytest.raises(StaleError):
        graph.fuse([node])
    assert kept != gone and x.users == (kept.producer,)
    assert group.value(gone).type == x.type


def test_an_exception_rolls_a_trial_back():
    graph, x = graph_with()
    before = summary(graph)
    with pytest.raises(KeyError), graph.trial():
        graph.assume("n > 5")
        graph.apply("Add", x, graph.add_input("y", "float32[m, 4]"))
        raise KeyError
    assert summary(graph) == before and graph.bounds("n") == (0, None)


def test_trials_end_in_order_and_once():
    graph, _ = graph_with()
    with graph.trial() as outer:
        with graph.trial(), pytest.raises(RuntimeError, match="inside it"):
            outer.rollback()
        with pytest.raises(ValueError, match="in a trial"):
            graph.finish()
    with pytest.raises(RuntimeError, match="not open"):
        outer.rollback()


def test_the_values_of_a_body_end_with_its_call():
    graph, x = graph_with()
    seen = []

    def grow(carried):
        seen.extend([carried, graph.apply("Concat", carried, x, axis=0)])
        return seen[-1]

    result = loop(graph, x, grow)
    assert len(seen) > 2
    for value in seen:
        assert_stale(graph, value)
    (inner,) = result.producer.bodies["body"].nodes
    with pytest.raises(ValueError, match="body that has ended"):
        graph.apply("Relu", inner.outputs[0])
    with pytest.raises(StaleError):
        loop(graph, x, lambda carried: seen[0])


def test_a_site_ends_with_its_rule():
    seen = []
    graph, x = graph_with(lambda site, x: seen.append((site, x)) or seen[0][1])
    graph.apply("custom", x)
    site, operand = seen[0]
    for use in (lambda: site.require("n > 1", "no"), lambda: operand.shape, lambda: graph.apply("custom", x)):
        with pytest.raises(StaleError, match="rule"):
            use()


def test_parts_outlive_their_graph_which_is_then_freed_with_no_collection():
    graph, x = graph_with(lambda site, x: x)
    y = graph.apply("custom", x)
    group, program, session = graph.fuse(graph.nodes), graph.program([y]), weakref.ref(graph._state.session)
    fused = group.value(y)
    gc.disable()
    try:
        del graph, x, y, group
        assert str(fused.producer.inputs[0].type) == "float32[n, 4]"
        del fused
        assert session() is None
    finally:
        gc.enable()
    assert program([3, 4]) == ((3, 4),)


def test_a_finaliser_cannot_reach_a_freed_group():
    graph, x = graph_with()
    graph.apply("Relu", x)
    rescued = []

    class Holder:
        def __del__(self):
            rescued.append(self.group)

    holder = Holder()
    holder.cycle, holder.group = holder, graph.fuse(graph.nodes)
    del holder
    gc.collect()
    graph.fuse(graph.nodes)
    for use in (lambda: rescued[0].graph.nodes, lambda: rescued[0].program([]), rescued[0].graph.finish):
        with pytest.raises(StaleError):
            use()


# Exceptions and re-entry.


@pytest.mark.parametrize("exception", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("where", ["rule", "step", "body", "rule in a body", "rule in a group"])
def test_an_exception_comes_out_and_the_graph_is_as_it_was(where, exception):
    armed = []

    def fail(site, x):
        site.require("n >= 2", "too short")
        if armed:
            raise exception("mine")
        return x

    def fail_in_body(carried):
        graph.apply("Relu", carried)
        raise exception("mine")

    graph = Graph(rules=[rule("f", "T -> T")(fail), rule("g", "T -> T")(lambda site, x: site.apply("f", x))])
    x = graph.add_input("x", "float32[n]")
    if where == "rule in a group":
        graph.apply("f", x)
    armed.append(True)
    actions = {
        "rule": lambda: graph.apply("f", x),
        "step": lambda: graph.apply("g", x),
        "body": lambda: loop(graph, x, fail_in_body),
        "rule in a body": lambda: loop(graph, x, lambda carried: graph.apply("f", carried)),
        "rule in a group": lambda: graph.fuse(graph.nodes),
    }
    with pytest.raises(exception, match="mine"), graph.trial():
        actions[where]()
    before = summary(graph)
    with pytest.raises(exception, match="mine"):
        actions[where]()
    assert [item for item in summary(graph)[0] if item[0] != "trips"] == before[0]
    assert summary(graph)[1] == before[1] and graph.apply("Relu", x).type == x.type


@pytest.mark.parametrize(
    ("function", "exception"),
    [
        (lambda site, x: x.shape, TypeError),
        (lambda site, x: "float32[", dimexpr.ParseError),
        (lambda site, x: site.require("n + 1", "a number"), ValueError),
        (lambda site, x: site.fresh_size("n > 1"), ValueError),
        (lambda site, x: site.step("Relu", [x], outputs=-1), ValueError),
        (lambda site, x: site.apply("If", x, then_branch=Body(print)), ValueError),
        (lambda site, x: site.apply("custom", x), dimexpr.LimitError),
        (lambda site: None, TypeError),
    ],
)
def test_a_faulty_rule(function, exception):
    graph, x = graph_with(function)
    with pytest.raises(exception):
        graph.apply("custom", x)
    assert graph.nodes == () and graph.apply("Relu", x).type == x.type


def test_a_rule_that_swallows_its_error_still_fails():
    def stubborn(site, x):
        for condition in ("n < 0", "n > 1"):
            with contextlib.suppress(Exception):
                site.require(condition, "impossible")
        return x

    graph, x = graph_with(stubborn)
    with pytest.raises(dimexpr.ShapeError, match="impossible"):
        graph.apply("custom", x)


def test_a_rule_cannot_use_its_graph_but_may_use_another():
    def meddle(site, operand):
        for use in (lambda: graph.apply("Relu", x), lambda: x.type, graph.finish, trial.rollback):
            with pytest.raises(RuntimeError, match="in the middle"):
                use()
        other = Graph()
        return other.apply("Transpose", other.add_input("x", operand.type)).type

    graph, x = graph_with(meddle)
    with graph.trial() as trial:
        assert str(graph.apply("custom", x).type) == "float32[4, n]"


def test_what_a_body_cannot_do():
    graph, x = graph_with()
    uses = [graph.finish, graph.split_broadcasts, graph.cost, graph.emit, lambda: graph.fuse([])]
    uses += [lambda: graph.add_input("y", "int8"), lambda: graph.add_output(x), lambda: graph.assume("n > 1")]
    uses += [lambda: graph.program([]), lambda: graph.trial().__enter__() and x]
    for use in uses:
        with pytest.raises(RuntimeError, match="a body"):
            loop(graph, x, lambda carried, use=use: use())
    with graph.trial() as trial, pytest.raises(RuntimeError, match="inside it"):
        loop(graph, x, lambda carried: trial.rollback())
    with pytest.raises(ValueError, match="results=1, but returned 2"):
        graph.apply(
            "If",
            graph.add_input("c", "bool[]"),
            then_branch=Body(lambda: [x, x]),
            else_branch=Body(lambda: x),
        )
    graph.finish()
    assert graph.nodes == ()


def test_endless_nesting_meets_a_limit():
    graph, x = graph_with()

    def deeper(carried):
        return loop(graph, carried, deeper)

    with pytest.raises((dimexpr.LimitError, RecursionError)):
        deeper(x)
    assert graph.nodes == () and graph.apply("Relu", x).type == x.type


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="collections no longer start inside C code")
def test_a_collection_in_the_middle_of_a_call_cannot_change_the_graph():
    graph, x = graph_with(lambda site, x: x)
    outcomes = set()

    def interrupt(phase, _):
        try:
            with graph.trial() as trial:
                graph.apply("Neg", x)
                trial.rollback()
            outcomes.add("worked")
        except RuntimeError:
            outcomes.add("refused")

    threshold = gc.get_threshold()
    gc.callbacks.append(interrupt)
    gc.set_threshold(1)
    try:
        results = [loop(graph, x, lambda carried: graph.apply("custom", carried)) for _ in range(5)]
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(interrupt)
    assert "refused" in outcomes and {result.type for result in results} == {x.type}


def use_everything(**options):
    graph, x = graph_with(lambda site, x: site.apply("Concat", x, x, axis=0), **options)
    y = graph.apply("Add", graph.apply("custom", x), graph.add_input("y", "float32[m, k]"))
    group = graph.fuse(graph.nodes)
    loop(graph, x, lambda carried: graph.apply("Concat", carried, x, axis=0))
    with contextlib.suppress(dimexpr.ShapeError):
        graph.apply("Softmax", y, axis=5)
    with contextlib.suppress(TypeError):
        loop(graph, x, lambda carried: None)
    graph.finish()
    graph.cost(plan=True), graph.emit_program([y]), y.producer.attributes, graph.trusted, graph.prove("n > 1")
    cases = group.graph.split_broadcasts()
    return group.graph.program([cases.selector, group.value(y)])([2, 4], [4, 1])[1]


def test_any_memory_limit_gives_the_answer_or_says_so():
    outcomes = set()
    for limit in range(0, 1_600_000, 8000):
        try:
            outcomes.add(use_everything(limits={"memory": limit}))
        except dimexpr.LimitError:
            outcomes.add("refused")
    assert outcomes == {"refused", (4, 4)}


def test_random_use_of_handles_agrees_with_a_replay():
    """What survives trials and errors must be what adding only that gives."""
    for seed in range(30):
        draw, (graph, x) = random.Random(seed), graph_with(lambda site, x: site.apply("Concat", x, x, axis=0))
        handles, trials = [x, graph.add_input("y", "float32[m, k]")], []
        for _ in range(60):
            op, a, b = draw.choice(["Add", "MatMul", "Transpose", "custom"]), *draw.choices(handles, k=2)
            match draw.randrange(8):
                case 0:
                    trials.append(graph.trial().__enter__())
                case 1 | 2 if trials:
                    trials.pop().__exit__(draw.choice([None, KeyError]))
                case _:
                    with contextlib.suppress(StaleError, dimexpr.ShapeError):
                        handles.append(graph.apply(op, *[a, b][: 1 + (op in ("Add", "MatMul"))]))
        for trial in reversed(trials):
            trial.__exit__(None)
        replay, _ = graph_with(lambda site, x: site.apply("Concat", x, x, axis=0))
        replay.add_input("y", "float32[m, k]")
        copies = dict(zip(graph.inputs, replay.inputs, strict=True))
        for node in graph.nodes:
            copies[node.outputs[0]] = replay.apply(node.op, *map(copies.get, node.inputs), name=node.name)
        assert summary(graph) == summary(replay), seed


# Threads.


def test_threads_take_turns_at_a_graph_and_share_a_program():
    graph, x = graph_with(lambda site, x: Type(shape=[x.shape[0] + site.attributes["k"]]))
    program = graph.program(["2*n"])

    def work(k):
        with graph.trial() as trial:
            graph.apply("Relu", x)
            trial.rollback()
        y = graph.apply("custom", x, k=k)
        group = graph.fuse([y.producer])
        return group.graph.program([group.value(y)])([1, 4]), graph.bounds(y.shape[0])[0], program([k, 4])

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(200))) == [(((k + 1,),), k, (2 * k,)) for k in range(200)]
    finally:
        sys.setswitchinterval(interval)
    assert [node.op for node in graph.nodes] == ["custom"] * 200


def test_a_site_is_for_its_own_thread():
    with ThreadPoolExecutor(1) as pool:
        graph, x = graph_with(lambda site, x: pool.submit(lambda: x.shape).result())
        with pytest.raises(RuntimeError, match="its own thread"):
            graph.apply("custom", x)


def test_a_long_wait_is_logged_once_and_succeeds(monkeypatch, caplog):
    monkeypatch.setattr("dimexpr._session._NOTICE_SECONDS", 0.001)
    graph, x = graph_with()
    with ThreadPoolExecutor(1) as pool:
        with graph.trial():
            waiting = pool.submit(graph.apply, "Relu", x)
            while not caplog.records and not waiting.done():
                time.sleep(0.01)
            time.sleep(0.05)
        assert waiting.result().type == x.type
    assert len(caplog.records) == 1 and "still waits" in caplog.text


@pytest.mark.parametrize("count", [2, 3])
def test_a_cycle_of_waits_is_refused(count):
    graphs, all_in_trials = [Graph() for _ in range(count)], threading.Barrier(count)

    def read_next(index):
        with graphs[index].trial():
            all_in_trials.wait()
            return graphs[index - 1].nodes

    with ThreadPoolExecutor(count) as pool:
        errors = [done.exception() for done in [pool.submit(read_next, index) for index in range(count)]]
    assert any(errors) and all("deadlock" in str(error) for error in errors if error)
    assert all(graph.nodes == () for graph in graphs)


def test_a_trial_that_outlives_its_thread_is_refused():
    graph = Graph()
    thread = threading.Thread(target=graph.trial().__enter__)
    thread.start()
    thread.join()
    with pytest.raises(RuntimeError, match="has ended"):
        graph.finish()


# Memory.


def test_nothing_leaks():
    def measure(repeats):
        for _ in range(repeats):
            use_everything()
        sys._clear_type_cache()
        gc.collect()
        resident = resident_bytes()
        return sys.getallocatedblocks(), resident

    (blocks, resident), (later_blocks, later_resident) = measure(50), measure(200)
    assert later_blocks - blocks < 100
    assert later_resident - resident < 2 << 20


def test_groups_that_are_dropped_give_their_memory_back():
    graph, x = graph_with(limits={"memory": 2 << 20})
    y = graph.apply("Relu", x)
    assert all(graph.fuse(nodes).value(y).dtype for nodes in itertools.repeat(graph.nodes, 500))

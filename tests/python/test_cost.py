"""`cost`, against runs of the models: in onnxruntime, and node by node inside the planned arena."""

import itertools
import math
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from oracle.feeds import Inputs, with_input_values
from oracle.formulas import evaluate
from oracle.generate import random_case
from oracle.graphs import bodies, free_names
from oracle.runtime import Runtime, Status, with_every_output
from oracle.trial import INDEX_FILL

import dimexpr

UNET = Path(__file__).parents[2] / "docs" / "examples" / "models" / "unet.onnx"
GRAPHS = int(os.environ.get("COST_GRAPHS", "60"))


@pytest.fixture(scope="module")
def runtime():
    return Runtime(seconds=20, memory=2**32)


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "local": 1]> g {text}')


def at(formula, binding):
    return int(evaluate(str(formula), binding))


# Random graphs.


def lifetimes(graph):
    constants = {tensor.name for tensor in graph.initializer}
    spans = {value.name: [0, 0] for value in graph.input if value.name not in constants}
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    for step, node in enumerate(nodes):
        spans |= {name: [step, step] for name in node.output if name}
        for name in spans.keys() & set(node.input):
            spans[name][1] = step
    for name in spans.keys() & {value.name for value in graph.output}:
        spans[name][1] = max(len(nodes) - 1, 0)
    return spans


def bytes_of(result):
    return sum(map(bytes_of, result)) if isinstance(result, list) else getattr(result, "nbytes", 0)


def check_run(cost, model, tensors, binding):
    """Returns whether the peak had to be exact."""
    spans = {name: span for name, span in lifetimes(model.graph).items() if name in cost.values}
    sizes = {name: bytes_of(tensors[name]) for name in spans}
    starts = {name: at(cost.values[name].offset, binding) for name in spans}
    for name in spans:
        assert (
            sizes[name]
            <= at(cost.values[name].bytes, binding)
            <= at(cost.arena_bytes, binding) - starts[name]
        )
        assert starts[name] >= 0 and starts[name] % 16 == 0
    for a, b in itertools.combinations([name for name in spans if sizes[name]], 2):
        if spans[a][0] <= spans[b][1] and spans[b][0] <= spans[a][1]:
            assert starts[a] + sizes[a] <= starts[b] or starts[b] + sizes[b] <= starts[a]
    steps = range(len(model.graph.node))
    peak = max(sum(sizes[name] for name, (first, last) in spans.items() if first <= i <= last) for i in steps)
    is_exact = "peak_bytes" not in cost.upper_bounds and not any(map(bodies, model.graph.node))
    assert peak == at(cost.peak_bytes, binding) if is_exact else peak <= at(cost.peak_bytes, binding)
    assert at(cost.peak_bytes, binding) <= at(cost.arena_bytes, binding) and at(cost.macs, binding) >= 0
    return is_exact


def test_random_graphs_fit_their_plans(runtime):
    runs = exact = 0
    for seed in range(GRAPHS):
        case = random_case(seed, runtime)
        report = dimexpr.check(case.model, runtime="onnxruntime")
        if not report or any(caveat.condition is None for caveat in report.trusted):
            continue
        cost = dimexpr.cost(case.model, plan=True, runtime="onnxruntime")
        conditions = [each.condition for each in (*report.requirements, *report.trusted)]
        all_feeds = [Inputs(case.model, INDEX_FILL).feeds(binding) for binding in case.bindings]
        outcomes = runtime.run(with_every_output(case.model), all_feeds)
        for binding, feeds, outcome in zip(case.bindings, all_feeds, outcomes, strict=True):
            binding = with_input_values(binding, feeds)
            needed = {
                name
                for each in (cost.arena_bytes, cost.macs, *conditions)
                for name in dimexpr.Formula(each).symbols
            }
            if outcome.status is not Status.RAN or needed - binding.keys():
                continue
            if report.data_requirements and 0 in binding.values():
                continue  # On empty tensors, onnxruntime runs whether or not the data meets them.
            if all(evaluate(str(condition), binding) for condition in conditions):
                print("seed", seed, binding)
                exact += check_run(cost, case.model, feeds | outcome.results, binding)
                runs += 1
    assert runs > exact > GRAPHS


# Control flow.


class ArenaRun:
    """Runs a model with every tensor at its offset, so that one which is overwritten too soon spoils the result."""

    def __init__(self, model, binding, **options):
        self.cost, self.binding, self.macs = dimexpr.cost(model, plan=True, **options), binding, 0
        self.arena = np.zeros(at(self.cost.arena_bytes, binding), np.uint8)
        self.functions = {function.name: function for function in model.functions}
        subgraphs = dimexpr.check(model, **options).subgraphs
        self.places = {
            (s.node.output, s.name): p for s, p in zip(subgraphs, self.cost.subgraph_values, strict=True)
        }

    def store(self, places, name, array):
        if name not in places:
            return array
        start = at(places[name].offset, self.binding)
        assert array.nbytes <= at(places[name].bytes, self.binding)
        stored = self.arena[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        stored[...] = array
        return stored

    def run_graph(self, graph, places, scope, arguments):
        scope = scope | {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        arguments = [np.array(argument) for argument in arguments]
        for value, argument in zip(graph.input, arguments, strict=True):
            scope[value.name] = self.store(places, value.name, argument)
        self.run_nodes(graph.node, places, scope)
        return [scope[value.name] for value in graph.output]

    def run_nodes(self, nodes, places, scope):
        for node in nodes:
            operands = [] if node.op_type in self.functions else free_names([node])  # A call is inlined.
            read = {name: scope[name].copy() for name in operands}
            results = [np.array(result) for result in self.run_node(node, scope)]
            for name, result in zip(node.output, results, strict=True):
                scope[name] = self.store(places, name, result)
            assert all(np.array_equal(scope[name], before) for name, before in read.items())

    def run_node(self, node, scope):
        inputs = [scope.get(name) for name in node.input]
        graphs = {attribute.name: attribute.g for attribute in node.attribute}
        if node.op_type == "If":
            name = "then_branch" if inputs[0] else "else_branch"
            return self.run_graph(graphs[name], self.places[node.output[0], name], scope, [])
        if node.op_type == "Loop":
            trips, go, *carried = inputs
            for i in itertools.takewhile(lambda _: go is None or go, range(trips)):  # noqa: B023
                go, *carried = self.run_graph(
                    graphs["body"], self.places[node.output[0], "body"], scope, [np.int64(i), True, *carried]
                )
            return carried
        if node.op_type in self.functions:
            function = self.functions[node.op_type]
            inner = dict(zip(function.input, inputs, strict=True))
            self.run_nodes(function.node, self.places[node.output[0], ""], inner)
            return [inner[name] for name in function.output]
        results = ReferenceEvaluator(node).run(None, {name: scope[name] for name in node.input})
        self.macs += results[0].size * inputs[0].shape[-1] if node.op_type == "MatMul" else 0
        return results


X = "(float[n, 4] x) => (float[?, ?] y)"
CONSTANTS = "<int64 zero = {0}, int64 three = {3}, int64[1] front = {0}, int64[1] one = {1}, int64[1] two = {2}, float limit = {0.9}>"
COUNT = "s = Shape(x)  count = Gather(s, zero)"
GRAM = "t{0} = Transpose({1})  g{0} = MatMul({1}, t{0})  r{0} = MatMul(g{0}, {1})"
BRANCHES = f"""then_branch = a () => (float[?, ?] r1, float[?, ?] e) {{ {GRAM.format(1, "h")}  e = Identity(x) }},
    else_branch = b () => (float[?, ?] d, float[?, ?] twice) {{
        twice = Concat<axis = 0>(h, h)  t = Transpose(twice)  d = MatMul(t, twice) }}"""
LOOP = 'z = Loop(count, "", x) <body = b (int64 i, bool go, float[?, ?] v) => (bool on, float[?, ?] w) { on = Identity(go) %s }>'
CHUNK = "j = Unsqueeze(i, front)  from = Mul(j, two)  to = Add(from, two)  c = Slice(x, from, to, front)"

# The nodes, and whether the multiply-adds are exact without and with bound sizes.
CONTROL_FLOW = {
    "branch on a size": (f"{COUNT}  big = Greater(count, three)  h = Tanh(x)  p, q = If(big) <{BRANCHES}>  y = Concat<axis = 0>(p, q, x)", True, True),
    "branch on data": (f"m = ReduceMax<keepdims = 0>(x)  big = Greater(m, limit)  h = Tanh(x)  p, q = If(big) <{BRANCHES}>  y = Concat<axis = 0>(q, p)", False, False),
    "steady loop": (f"{COUNT}  h = Tanh(x)  " + LOOP % (GRAM.format(1, "v") + "  u = Tanh(r1)  w = Add(u, h)") + "  y = Add(z, x)", True, True),
    "growing loop": (f"{COUNT}  " + LOOP % (GRAM.format(1, "v") + "  u = Tanh(r1)  w = Concat<axis = 0>(u, x)") + "  y = Neg(z)", True, True),
    "chunks": (f"{COUNT}  " + LOOP % (f"{CHUNK}  {GRAM.format(1, 'c')}  m = ReduceSum(r1)  w = Add(v, m)") + "  y = Neg(z)", False, True),
    "branch in a loop": (f"{COUNT}  " + LOOP % f"late = Greater(i, three)  h = Tanh(v)  p, q = If(late) <{BRANCHES}>  m = ReduceMean(q)  k = ReduceMean(p)  o = Add(m, k)  w = Add(h, o)" + "  y = Neg(z)", False, True),
    "calls": ("a = local.Gram(x)  b = Tanh(a)  c = local.Gram(b)  y = Add(c, a)", True, True),
}  # fmt: skip
FUNCTION = f"""<domain: "local", opset_import: ["": 21]> Gram (p) => (out) {{
    k = Constant<value = float[4] {{1, 2, 3, 4}}>()  {GRAM.format(1, "p")}  out = Mul(r1, k) }}"""


@pytest.mark.parametrize("name", CONTROL_FLOW)
def test_models_run_in_their_arenas(runtime, name):
    nodes, is_exact, is_exact_when_bound = CONTROL_FLOW[name]
    model = parse(f"{X} {CONSTANTS} {{ {nodes} }} {FUNCTION}")
    for n in (1, 2, 3, 4, 7):
        x = np.random.default_rng(n).uniform(0, 1, (n, 4)).astype(np.float32)
        run = ArenaRun(model, {"n": n})
        (got,) = run.run_graph(model.graph, run.cost.values, {}, [x])
        np.testing.assert_allclose(got, runtime.run(model, [{"x": x}])[0].results["y"], rtol=1e-4, atol=1e-5)
        bound = dimexpr.cost(model, bind={"n": n})
        for cost, wanted in ((run.cost, is_exact), (bound, is_exact_when_bound)):
            assert ("macs" not in cost.upper_bounds, cost.uncounted) == (wanted, [])
            assert at(cost.macs, {"n": n}) == run.macs if wanted else at(cost.macs, {"n": n}) >= run.macs
        assert 0 < bound.peak_bytes <= min(bound.arena_bytes, at(run.cost.peak_bytes, {"n": n}))


def test_the_peak_follows_the_branch_that_is_taken():
    model = parse("""(float[n] x, bool wide) => (float[?] y) { y = If(wide) <
        then_branch = a () => (float[?] p) { big = Concat<axis = 0>(x, x, x)  p = ReduceMax(big) },
        else_branch = b () => (float[?] q) { q = ReduceMax(x) }> }""")
    peak = dimexpr.cost(model).peak_bytes
    assert [at(peak, {"n": 10, "wide": wide}) for wide in (0, 1)] == [1 + 40 + 4, 1 + 40 + 120 + 4]


def test_the_weights_of_a_function_count_once_and_those_of_a_dead_branch_too():
    model = parse(f"""{X} <bool no = {{0}}> {{ a = local.Gram(x)  b = local.Gram(a)  y = If(no) <
        then_branch = t () => (float[?, ?] p) {{ p = Constant<value = float[1, 2] {{1, 2}}>() }},
        else_branch = e () => (float[?, ?] q) {{ q = Neg(b) }}> }} {FUNCTION}""")
    assert dimexpr.cost(model).weight_bytes == 1 + 16 + 8


def test_attributes_of_classical_models_are_weights():
    model = parse("(float[n, 300] x) => (y) { y = Identity(x) }")
    model.opset_import.add(domain="ai.onnx.ml", version=3)
    lists = {"coefficients": [0.5] * 600, "intercepts": [0.5] * 2}
    model.graph.node[0].CopyFrom(
        onnx.helper.make_node("LinearRegressor", ["x"], ["y"], domain="ai.onnx.ml", targets=2, **lists)
    )
    assert dimexpr.cost(model).weight_bytes == 4 * 602


def test_nested_loops_have_a_bound_in_the_sizes_alone():
    inner = """u = Loop(i, "", v) <body = c (int64 j, bool still, float[?, ?] p) => (bool again, float[?, ?] q) {
        again = Identity(still)  q = Identity(p)  to = Unsqueeze(j, front)
        rows = Slice(x, front, to, front)  t = Transpose(rows)  g = MatMul(rows, t) }>  w = Identity(u)"""
    cost = dimexpr.cost(parse(f"{X} {CONSTANTS} {{ {COUNT}  {LOOP % inner}  y = Neg(z) }}"))
    assert list(cost.macs.symbols) == ["n"] and not cost.uncounted
    for n in (0, 1, 2, 3, 4, 9, 300):
        assert at(cost.macs, {"n": n}) >= sum(4 * j * j for i in range(n) for j in range(i))


def test_a_size_that_varies_with_no_formula_gives_upper_bounds():
    body = "w = Concat<axis = 0>(v, v)  t = Transpose(w)  g = MatMul(w, t)"
    cost = dimexpr.cost(parse(f"{X} {CONSTANTS} {{ {COUNT}  {LOOP % body}  y = Neg(z) }}"))
    assert cost.upper_bounds == ["macs", "peak_bytes", "arena_bytes"]


def test_a_deep_model_keeps_few_terms_and_an_exact_peak():
    """Each layer drops a cache of `past` rows and keeps one of `n`, so no layer's sum is at least another's."""
    layers = range(600)
    inputs = ", ".join(f"float[past] k{i}" for i in layers)
    outputs = ", ".join(f"float[?] p{i}" for i in layers)
    nodes = " ".join(f"m{i} = ReduceMax(k{i})  p{i} = Mul(x, m{i})" for i in layers)
    cost = dimexpr.cost(parse(f"(float[n] x, {inputs}) => ({outputs}) {{ {nodes} }}"))
    assert len(cost.peaks) <= 4 and not cost.upper_bounds
    for n, past in ((1, 50), (50, 1), (7, 7)):
        held = (4 * (n + 1 + max((600 - i) * past + i * n, (599 - i) * past + (i + 1) * n)) for i in layers)
        assert at(cost.peak_bytes, {"n": n, "past": past}) == max(held)


# The interface.


def test_it_prints_what_the_command_does():
    printed = subprocess.run(
        [os.environ["DIMEXPR"], "cost", UNET, "--bind", "batch=2"], capture_output=True, text=True, check=True
    )
    cost = dimexpr.cost(UNET, bind={"batch": 2})
    assert f"{cost}\n" == printed.stdout and cost.values == {}
    weights = onnx.load(UNET).graph.initializer
    assert cost.weight_bytes == sum(
        math.prod(w.dims) * onnx.helper.tensor_dtype_to_np_dtype(w.data_type).itemsize for w in weights
    )


def test_errors_are_raised():
    with pytest.raises(dimexpr.ShapeError, match="requires height"):
        dimexpr.cost(UNET, bind={"height": 101})
    with pytest.raises(ValueError, match="power of two"):
        dimexpr.cost(UNET, alignment=24)
    with pytest.raises(ValueError, match="must end in .svg"):
        dimexpr.cost(UNET, plot=UNET)


def test_names_in_a_plot_are_escaped(tmp_path):
    name = "</text><script>&\x1b\uffff"
    model = parse("(float[n, m] x) => (float[?, ?] y) { y = Relu(x) }")
    model.graph.node[0].name = model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    onnx.save(model, tmp_path / "a<b&.onnx")
    dimexpr.cost(tmp_path / "a<b&.onnx", plot=tmp_path / "plot.svg")
    elements = list(ElementTree.parse(tmp_path / "plot.svg").iter())
    texts = [element.text for element in elements if element.tag.endswith("text")]
    assert "a<b&.onnx" in texts and "Peak against m" in texts
    assert any(
        re.fullmatch(r"peak: 512 KiB at node </text><script>&\\x1b\\uffff \(Relu\)", text) for text in texts
    )
    assert not any(element.tag.endswith("script") for element in elements)

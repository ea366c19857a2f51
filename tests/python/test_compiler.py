"""Graphs, rules, groups and programs in Python, judged by NumPy, by `check` and by the C example."""

import ctypes
import itertools
import os
import pickle
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
import pytest
from dimexpr.compiler import DTYPES, Body, Graph, Type, rule

import dimexpr

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "docs/examples/models"


def texts(items):
    return list(map(str, items))


def test_the_example_prints_what_the_one_in_c_does():
    # The manual's block is checked against the C program.
    want = re.search(r"\$ example_compiler\n(.*?)```", (ROOT / "docs/compiler.md").read_text(), re.DOTALL)[1]
    assert subprocess.check_output([sys.executable, ROOT / "docs/examples/compiler.py"], text=True) == want


# A front end for ONNX, whose results must be those of the built-in reader.


def constant_type(tensor):
    array = onnx.numpy_helper.to_array(tensor)
    return Type(str(array.dtype), array.shape, array.flatten().tolist() if array.size <= 128 else None)


def attribute_of(graph, attribute, values, version):
    value = onnx.helper.get_attribute_value(attribute)
    if isinstance(value, onnx.GraphProto):

        def body(*arguments):
            inner = values | {item.name: given for item, given in zip(value.input, arguments, strict=True)}
            return add_nodes(graph, value, inner, version)

        return Body(body, arguments=len(value.input), results=len(value.output))
    if isinstance(value, onnx.TensorProto):
        return constant_type(value)
    return value.decode() if isinstance(value, bytes) else value


def add_nodes(graph, source, values, version):
    values |= {
        tensor.name: graph.add_constant(tensor.name, constant_type(tensor)) for tensor in source.initializer
    }
    for node in source.node:
        attributes = {item.name: attribute_of(graph, item, values, version) for item in node.attribute}
        inputs = [values[name] if name else None for name in node.input]
        made = graph.add_node(
            node.op_type, inputs, attributes, outputs=node.output, name=node.name, version=version
        )
        values |= zip(node.output, made.outputs, strict=True)
    return [values[item.name] for item in source.output]


def read(path):
    model, report, graph = onnx.load(path), dimexpr.check(path), Graph()
    values = {name: graph.add_input(name, str(report.values[name])) for name in report.inputs}
    for output in add_nodes(graph, model.graph, values, model.opset_import[0].version):
        graph.add_output(output)
    graph.finish()
    return graph, report


@pytest.mark.parametrize("name", ["unet", "heads", "fixed", "detect", "decode"])
def test_a_front_end_finds_what_check_does(name):
    graph, report = read(MODELS / f"{name}.onnx")

    def unnumbered(text):
        return re.sub(r"\b([uv])\d+", r"\1", str(text))

    found = {value.name: unnumbered(value.type) for value in graph.values}
    assert found == {name: unnumbered(value) for name, value in report.values.items()}
    assert texts(graph.requirements) == texts(report.requirements)
    assert [value.name for value in graph.outputs] == report.outputs
    assert texts(graph.trusted) == texts(report.trusted)
    assert unnumbered(graph.cost().peak_bytes) == unnumbered(dimexpr.cost(MODELS / f"{name}.onnx").peak_bytes)


def test_a_front_end_finds_the_same_error():
    with pytest.raises(dimexpr.ShapeError) as caught:
        read(MODELS / "mistake.onnx")
    (got,), (want,) = caught.value.diagnostics, dimexpr.check(MODELS / "mistake.onnx").errors
    assert (got.code, got.message, got.node) == (want.code, want.message, want.node)


# Reading.


def test_nodes_and_values_lead_to_each_other():
    graph = Graph()
    x, w = graph.add_input("x", "float32[n, 4]"), graph.add_constant("w", Type("float32", [4]))
    square = graph.apply("Mul", x, x)
    node = graph.add_node(
        "Clip", [square, None, graph.add_constant("top", "float32[]")], name="clip", version=13
    )
    assert (node.name, node.op, node.version, square.producer.version) == ("clip", "Clip", 13, None)
    assert node.inputs[:2] == (square, None) and node.outputs[0].producer == node
    assert (x.users, w.users, x.producer) == ((square.producer,), (), None)
    assert (x.is_constant, w.is_constant, graph.inputs) == (False, True, (x,))
    assert graph.nodes == (square.producer, node) and len({*graph.values, x, square}) == 5
    assert (repr(x), repr(node)) == ("<Value x: float32[n, 4]>", "<Node clip (Clip)>")


def test_attributes_come_back():
    graph, n = Graph(), dimexpr.symbol("n")
    same = {"i": -3, "f": 0.5, "s": "é", "is": (1, 2), "fs": (1.5, 2.0), "ss": ("a", ""), "none": ()}
    same |= {"t": Type("int64", [1], [7]), "es": (n + 1, 2)}
    changed = {"yes": True, "np": np.array([1, 2]), "single": np.float32(2), "e": n, "k": n - n, "out": None}
    node = graph.add_node("Unheard", [], same | changed)
    assert node.attributes == same | {"yes": 1, "np": (1, 2), "single": 2.0, "e": (n,), "k": 0}
    assert [warning.code for warning in graph.warnings] == ["unknown-operator"]
    assert node.outputs[0].type.kind == "unknown"


def test_types():
    made = Type("float32", [2], [0.7, Fraction(1, 2)])
    assert dimexpr.evaluate(made.contents[0], {}) == Fraction(float(np.float32(0.7)))
    assert Type("bool", [2], [True, False]).contents == (1, 0)
    assert (Type("int8").shape, Type(shape=["n + n"]).dtype, str(Type("int8", ["n + n"]))) == (
        None,
        None,
        "int8[2*n]",
    )
    assert Type("int8", ["n"]) != Type("int8", ["m"]) and len({made, pickle.loads(pickle.dumps(made))}) == 1
    assert b"dimexpr._" not in pickle.dumps(made) and b"compiler._" not in pickle.dumps(made)
    assert (DTYPES["float32"], DTYPES["bfloat16"]) == (onnx.TensorProto.FLOAT, onnx.TensorProto.BFLOAT16)


def test_a_rank_that_follows_a_size_has_cases():
    graph = Graph()
    condition, if_one, otherwise = graph.apply("Squeeze", graph.add_input("x", "int8[n, 3]")).type.cases
    assert texts([condition, if_one, otherwise]) == ["n == 1", "int8[3]", "int8[n, 3]"]


def test_a_branch_that_cannot_run_becomes_a_requirement():
    graph = Graph()
    x = graph.add_input("x", "float32[n, 3]")
    is_long = graph.apply("Greater", graph.apply("Size", x), graph.add_constant("k", Type("int64", [], [30])))
    broken, sound = Body(lambda: graph.apply("Softmax", x, axis=7)), Body(lambda: graph.apply("Relu", x))
    node = graph.add_node("If", [is_long], {"then_branch": broken, "else_branch": sound})
    assert texts(graph.requirements) == ["n <= 10"]
    kept = node.bodies["else_branch"]
    assert kept.nodes[0].op == "Relu" and kept.nodes[0] in x.users and kept.outputs[0].shape == x.shape


# Rules.


@rule("pick", "T, int64, T? -> T, int64")
def pick(site, x, counts, other=None):
    shape = x.shape if other is None else site.broadcast(x.shape, other.shape)
    site.set_multiply_adds(shape[0])
    return Type(shape=[site.fresh_size(1, shape[0])]), Type(shape=[1], contents=[sum(counts.contents)])


@rule("drop_one", "T -> T")
def drop_one(site, x):
    if len(x.shape) != 1:
        raise dimexpr.ShapeError("expected a vector")
    return Type(shape=[] if site.in_case(x.shape[0] == 1) else x.shape)


def test_what_a_site_offers():
    graph = Graph(rules=[pick])
    x, other = graph.add_input("x", "float16[n]"), graph.add_input("other", "float16[m]")
    graph.assume("n <= 9 and m <= 9")
    counts = graph.add_constant("counts", Type("int64", [2], ["n", 2]))
    picked, total = graph.add_node("pick", [x, counts, other], outputs=2).outputs
    assert picked.dtype == "float16" and graph.bounds(picked.shape[0]) == (1, 9)
    assert total.type == Type("int64", [1], ["n + 2"])
    assert graph.prove("n == m or n == 1 or m == 1")
    assert str(graph.cost().macs) == "broadcast(m, n)"


def test_a_rule_runs_once_for_each_case():
    graph = Graph(rules=[drop_one])
    result = graph.apply("drop_one", graph.add_input("x", "int8[n]"))
    assert texts(result.type.cases) == ["n == 1", "int8[]", "int8[n]"]


def test_a_rule_rejects_or_stops():
    graph = Graph(rules=[drop_one, rule("by_zero", "T -> T")(lambda site, x: Type(shape=[x.shape[0] // 0]))])
    matrix = graph.add_input("x", "int8[n, m]")
    for op, message in (("drop_one", "expected a vector"), ("by_zero", "zero")):
        with pytest.raises(dimexpr.ShapeError, match=message):
            graph.apply(op, matrix)
    with pytest.raises(dimexpr.ShapeError, match="too many inputs"):
        graph.apply("drop_one", matrix, matrix)
    assert str(graph.apply("drop_one", graph.add_input("y", "int8")).type) == "int8"
    assert [caveat.node.op for caveat in graph.unchecked] == ["drop_one"]


def test_versions_and_steps():
    @rule("Relu", "T -> T", since=20)
    def halves(site, x):
        assert (site.op, site.version, site.output_count) == ("Relu", 21, 1)
        return site.apply("drop_one", site.step("Split", [x], {"num_outputs": 2}, outputs=2)[0])

    graph = Graph(rules=[halves, drop_one])
    x = graph.add_input("x", "float32[10]")
    assert (graph.apply("Relu", x, version=19).shape, graph.apply("Relu", x, version=21).shape) == (
        (10,),
        (5,),
    )
    assert len(graph.nodes) == 2


def test_a_list_passes_through_a_rule():
    graph = Graph(rules=[rule("same", "value -> value")(lambda site, x: x)])
    items = graph.apply("SequenceConstruct", graph.add_input("x", "int8[n]"))
    assert graph.apply("same", items).type == items.type and items.type.kind == "list"


# Groups and programs.


def broadcasting_graph():
    graph = Graph()
    a, b, c = map(graph.add_input, "abc", ["float32[p, q]", "float32[r]", "float32[s, 1]"])
    return graph, graph.apply("Concat", graph.apply("Mul", graph.apply("Add", a, b), c), a, axis=0)


def numpy_shape(a, b, c):
    return np.concatenate([(np.zeros(a) + np.zeros(b)) * np.zeros(c), np.zeros(a)]).shape


def test_programs_and_cases_agree_with_numpy():
    graph, y = broadcasting_graph()
    cases = graph.split_broadcasts()
    program, refused = graph.program([cases.selector, y]), 0
    for p, q, r, s in itertools.product(range(4), repeat=4):
        shapes, point = ((p, q), (r,), (s, 1)), {"p": p, "q": q, "r": r, "s": s}
        try:
            want = numpy_shape(*shapes)
        except ValueError:
            refused += 1
            with pytest.raises(dimexpr.ShapeError, match="requires"):
                program(*shapes)
            continue
        index, shape = program(*shapes)
        assert shape == want == tuple(dimexpr.evaluate(size, point) for size in cases[index].types[y].shape)
        assert [i for i, case in enumerate(cases) if dimexpr.evaluate(case.condition, point)] == [index]
    assert 0 < refused < 4**4


def test_a_group_reads_elements():
    graph = Graph()
    x = graph.add_input("x", "float32[n]")
    y = graph.apply("Expand", x, graph.add_input("target", Type("int64", [2], ["a + b", "n"])))
    group = graph.fuse([y.producer])
    found = {
        str(binding.original): (binding.input.name, binding.source, binding.index)
        for binding in group.bindings
    }
    assert found == {"n": ("x", "axis", 0), "a + b": ("target", "element", 0)}
    sizes = [{"n": 3, "a + b": 5}[str(binding.original)] for binding in group.bindings]
    assert group.program([group.value(y)])(sizes) == ((5, 3),)
    assert group.inputs == graph.inputs


def compiled(source, folder):
    (folder / "shapes.c").write_text(source)
    subprocess.run(
        ["cc", "-std=c99", "-shared", "-fPIC", "shapes.c", "-o", "shapes.so"], cwd=folder, check=True
    )
    return ctypes.CDLL(str(folder / "shapes.so"))


def test_an_emitted_program_leaves_its_results_in_the_slots(tmp_path):
    graph, y = broadcasting_graph()
    source, (area, (rows, columns)) = graph.emit_program(["p*q", y], name="k")
    shapes = (2, 3), (1,), (2, 1)
    arrays = [(ctypes.c_int64 * len(shape))(*shape) for shape in shapes]
    slots = (ctypes.c_int64 * 256)()
    assert (
        compiled(source, tmp_path).k_run((ctypes.c_void_p * 3)(*map(ctypes.addressof, arrays)), slots, None)
        == 0
    )
    assert (slots[area], (slots[rows], slots[columns])) == (6, numpy_shape(*shapes))


def test_emit_gives_what_the_command_prints(tmp_path):
    command = [os.environ["DIMEXPR"], "emit", MODELS / "unet.onnx", "--name", "u", "--bind", "batch=2"]
    assert dimexpr.emit(MODELS / "unet.onnx", name="u", bind={"batch": 2}) == subprocess.check_output(
        command, text=True
    )
    assert compiled(read(MODELS / "unet.onnx")[0].emit(name="u"), tmp_path).u_run
    with pytest.raises(dimexpr.ShapeError):
        dimexpr.emit(MODELS / "mistake.onnx")


def test_an_incomplete_plan_warns():
    graph = Graph()
    graph.add_output(graph.apply("Unheard", graph.add_input("x", "int8[n]")))
    with pytest.warns(dimexpr.ShapeWarning, match="incomplete"):
        graph.emit()


@pytest.mark.parametrize(
    ("action", "exception", "message"),
    [
        (lambda g, x: g.add_input("y", "float33[n]"), dimexpr.ParseError, "float33"),
        (lambda g, x: g.add_input("y", ("int8", [1])), TypeError, "expected a Type"),
        (lambda g, x: g.add_input("y", Type("float")), ValueError, "the dtypes are"),
        (lambda g, x: Type("int8", "nm"), TypeError, "not one text"),
        (lambda g, x: Type("int8", [-1]), ValueError, "-1"),
        (lambda g, x: Type("int8", [2], [1]), ValueError, "exactly 1"),
        (lambda g, x: Type("int8", [1], [0.5]), TypeError, "float"),
        (lambda g, x: g.apply("Relu", "x"), TypeError, "expected a Value"),
        (lambda g, x: Graph().apply("Relu", x), ValueError, "another graph"),
        (lambda g, x: g.apply("Softmax", x, axis=2**70), OverflowError, "int"),
        (lambda g, x: g.apply("Softmax", x, axis=[1, "a"]), TypeError, "int and str"),
        (lambda g, x: g.apply("Softmax", x, axis="last"), dimexpr.ShapeError, "axis"),
        (lambda g, x: g.add_node("Relu", [x], outputs="y"), TypeError, "not one text"),
        (lambda g, x: g.add_node("Relu", [x], outputs=[1]), TypeError, "str"),
        (lambda g, x: g.assume("n < 0"), dimexpr.ContradictionError, "n < 0"),
        (lambda g, x: g.assume("n"), ValueError, "condition"),
        (lambda g, x: g.prove(dimexpr.symbol("n", signed=True) > 0), ValueError, "is a size"),
        (lambda g, x: g.fuse([x]), TypeError, "expected a Node"),
        (lambda g, x: g.fuse([]).value(x), ValueError, "neither read nor make"),
        (lambda g, x: g.program(["m"]), ValueError, "m"),
        (lambda g, x: g.program([x])(), TypeError, "takes 1 shapes"),
        (lambda g, x: g.program([x])([1]), dimexpr.ShapeError, r"2 sizes: it is \(1,\)"),
        (lambda g, x: g.program([x])([1, 5]), dimexpr.ShapeError, "it is 5"),
        (lambda g, x: g.program([x])([-1, 4]), dimexpr.ShapeError, "axis 0"),
        (lambda g, x: g.program([x])([1.0, 4]), TypeError, "float"),
        (lambda g, x: g.program(["n*n"])([2**62, 4]), dimexpr.UndefinedError, "int64"),
        (lambda g, x: g.emit(name="1st"), ValueError, "start with a letter"),
        (lambda g, x: broadcasting_graph()[0].split_broadcasts(most=1), dimexpr.LimitError, "more than 1"),
        (lambda g, x: Graph(rules=[rule("f", "T ->> T")(print)]), dimexpr.ParseError, "signature"),
        (lambda g, x: Graph(rules=[print]), TypeError, "expected a Rule"),
        (lambda g, x: Graph(runtime="tvm"), ValueError, "onnxruntime"),
        (lambda g, x: pickle.dumps(x), TypeError, "cannot be pickled"),
        (lambda g, x: type(x)(), TypeError, "only a Graph"),
    ],
)
def test_mistakes(action, exception, message):
    graph = Graph()
    x = graph.add_input("x", "float32[n, 4]")
    with pytest.raises(exception, match=message):
        action(graph, x)
    assert graph.values == (x,) and graph.apply("Relu", x).type == x.type

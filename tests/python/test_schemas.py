"""Every schema of onnx.defs from opset 7 on has a rule that takes each arity and dtype that it allows.

So does each of onnxruntime's own schemas that has a rule.
"""

import json
import os
import re
import subprocess
from collections import defaultdict
from types import SimpleNamespace

import onnx
import pytest
from onnx import TensorProto, defs, helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

FIRST_OPSET = 7
MICROSOFT = "com.microsoft"
Option = defs.OpSchema.FormalParameterOption
# The nodes have no attributes, bodies or shapes, so other errors are to be expected.
REFUSAL = re.compile(
    r"input \d+ is missing|too many inputs|input \d+ must be (?!a vector)|must have the same dtype"
)


def as_onnx_schema(schema):
    inputs = [
        SimpleNamespace(type_str=it.typeStr, option=getattr(Option, it.option.name)) for it in schema.inputs
    ]
    kept = {key: getattr(schema, key) for key in ("name", "outputs", "type_constraints", "min_input")}
    return SimpleNamespace(inputs=inputs, **kept)


def schemas_by_opset():
    groups = defaultdict(list)
    for schema in defs.get_all_schemas_with_history():
        version = schema.since_version if schema.domain else max(schema.since_version, FIRST_OPSET)
        current = defs.get_schema(schema.name, version, schema.domain)
        if current.since_version == schema.since_version and not schema.deprecated:
            groups[schema.domain, version].append(schema)
    for schema in get_all_operator_schema():
        # GridSample's schema allows even a grid of strings, which no kernel takes.
        if schema.domain.startswith(MICROSOFT) and schema.name != "GridSample":
            groups[schema.domain, schema.since_version].append(as_onnx_schema(schema))
    return groups


def type_of(text):
    kind, _, inner = text.removesuffix(")").partition("(")
    if kind == "seq":
        return helper.make_sequence_type_proto(type_of(inner))
    if kind == "optional":
        return helper.make_optional_type_proto(type_of(inner))
    if kind == "map":
        key, value = inner.split(", ", 1)
        return helper.make_map_type_proto(TensorProto.DataType.Value(key.upper()), type_of(value))
    return helper.make_tensor_type_proto(TensorProto.DataType.Value((inner or kind).upper()), None)


def typings(schema):
    """Varies one type parameter at a time."""
    allowed = {
        constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints
    }
    first = {name: choices[0] for name, choices in allowed.items()}
    yield first
    for name in allowed.keys() & {parameter.type_str for parameter in schema.inputs}:
        yield from (first | {name: choice} for choice in allowed[name][1:])


def input_lists(schema):
    """Inputs are named after their types."""
    for typing in typings(schema):
        yield [typing.get(parameter.type_str, parameter.type_str) for parameter in schema.inputs]
    typing = next(typings(schema))
    full = [typing.get(parameter.type_str, parameter.type_str) for parameter in schema.inputs]
    yield from (full[:count] for count in range(schema.min_input, len(full)))
    for i, parameter in enumerate(schema.inputs):
        if parameter.option == Option.Optional:
            yield [*full[:i], "", *full[i + 1 :]]
        elif parameter.option == Option.Variadic:
            yield full + full[-1:] * 2


SCHEMAS = schemas_by_opset()


@pytest.mark.parametrize(("domain", "version"), sorted(SCHEMAS))
def test_rules_take_what_schemas_allow(domain, version, tmp_path):
    nodes = []
    for schema in SCHEMAS[domain, version]:
        for inputs in input_lists(schema):
            outputs = [f"out{len(nodes)}_{i}" for i in range(len(schema.outputs))]
            nodes.append(
                helper.make_node(schema.name, inputs, outputs, f"{schema.name}{inputs}", domain=domain)
            )
    types = sorted({name for node in nodes for name in node.input if name})
    graph = helper.make_graph(
        nodes, "all", [helper.make_value_info(name, type_of(name)) for name in types], []
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid(domain, version)]), tmp_path / "all.onnx"
    )

    done = subprocess.run(
        [os.environ["DIMEXPR"], "check", "--json", tmp_path / "all.onnx"], capture_output=True, check=False
    )
    report = json.loads(done.stdout)
    if not domain.startswith(MICROSOFT):
        assert [warning for warning in report["warnings"] if "no shape rule" in warning["message"]] == []
    assert [
        (error["node"], error["message"]) for error in report["errors"] if REFUSAL.search(error["message"])
    ] == []


def attributes_by_version():
    """For each domain, operator and version, what onnx or onnxruntime gives it."""
    table = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    for schemas in (defs.get_all_schemas_with_history(), get_all_operator_schema()):
        history = {(schema.domain, schema.name, schema.since_version): schema for schema in schemas}
        for (domain, name, since), schema in history.items():
            for version in range(since, defs.onnx_opset_version() + 1):
                if version > since and (domain, name, version) in history:
                    break
                table[domain][name][version] |= set(schema.attributes)
    return table


ATTRIBUTES = attributes_by_version()


def unknown_attribute_warnings(nodes, domain, version, folder):
    graph = helper.make_graph(nodes, "all", [], [])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid(domain, version)]), folder / "all.onnx"
    )
    done = subprocess.run(
        [os.environ["DIMEXPR"], "check", "--json", folder / "all.onnx"], capture_output=True, check=False
    )
    warnings = json.loads(done.stdout)["warnings"]
    without_rule = {warning["node"] for warning in warnings if warning["code"] == "unknown-operator"}
    return [warning for warning in warnings if warning["code"] == "unknown-attribute"], without_rule


@pytest.mark.parametrize("domain", sorted(ATTRIBUTES))
def test_rows_list_the_attributes_of_the_schemas(domain, tmp_path):
    """A node with all of its schema's attributes and one more is warned of that one alone."""
    for version in range(1, defs.onnx_opset_version() + 1):
        schemas = {name: versions for name, versions in ATTRIBUTES[domain].items() if version in versions}
        nodes = [helper.make_node(name, [], [name], name, domain=domain) for name in schemas]
        for node in nodes:
            names = [*schemas[node.name][version], "misspelt"]
            node.attribute.extend(helper.make_attribute(name, 1) for name in names)
        warnings, without_rule = unknown_attribute_warnings(nodes, domain, version, tmp_path)
        assert [warning["message"] for warning in warnings if "`misspelt`" not in warning["message"]] == []
        assert {warning["node"] for warning in warnings} == schemas.keys() - without_rule
        for warning in warnings:
            listed = set(re.findall(r"`(\w+)`", warning["note"]))
            assert listed <= set().union(*schemas[warning["node"]].values()), warning

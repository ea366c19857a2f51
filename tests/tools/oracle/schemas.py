"""The operators that onnxruntime knows, named as dimexpr names them: `Conv`, `com.microsoft.Attention`."""

from functools import cache
from typing import Any

import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

Opsets = tuple[tuple[str, int], ...]


def qualified(domain: str, name: str) -> str:
    return f"{domain}.{name}" if domain else name


def operator_of(node: onnx.NodeProto) -> str:
    return qualified(node.domain, node.op_type)


@cache
def schemas_in(opsets: Opsets) -> dict[str, Any]:
    versions = dict(opsets)
    newest = {
        qualified(schema.domain, schema.name): schema
        for schema in sorted(get_all_operator_schema(), key=lambda schema: schema.since_version)
        if schema.since_version <= versions.get(schema.domain, 0)
    }
    return {op: schema for op, schema in newest.items() if not schema.deprecated}


@cache
def parameters(op: str, opsets: Opsets) -> tuple[list[str], set[str]]:
    """The names of an operator's inputs, and of its attributes."""
    schema = schemas_in(opsets)[op]
    return [operand.name for operand in schema.inputs], set(schema.attributes)

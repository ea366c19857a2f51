"""Shape inference for a compiler: a graph that infers each node as it is added, custom rules, fusion groups and
shape programs."""

from ._attributes import Attribute, Body
from ._fusion import Binding, Case, Cases, Group
from ._graph import Graph
from ._handles import Node, Subgraph, Value
from ._programs import Program
from ._rules import Operand, Rule, Site, rule
from ._trials import Trial
from ._types import DTYPES, Type

__all__ = [
    "DTYPES",
    "Attribute",
    "Binding",
    "Body",
    "Case",
    "Cases",
    "Graph",
    "Group",
    "Node",
    "Operand",
    "Program",
    "Rule",
    "Site",
    "Subgraph",
    "Trial",
    "Type",
    "Value",
    "rule",
]

# Tracebacks and pickles then use the public names, which outlast the private modules.
for _member in map(globals().get, __all__):
    if isinstance(_member, type):
        _member.__module__ = __name__

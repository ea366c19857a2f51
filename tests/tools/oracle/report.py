"""What `dimexpr check --json` claims of a model."""

import ast
import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .feeds import Binding
from .formulas import is_broken

Entry = dict[str, Any]


@dataclass
class Claim:
    """The type of a value. None stands for whatever is unknown."""

    dtype: str | None
    shape: list[Any] | None = None
    contents: list[Any] | None = None
    length: str | None = None  # Of a list, whose elements each have the dtype and the shape.
    cases: "tuple[str, Claim, Claim] | None" = None  # A condition, and the type with it and without.

    def admits_rank(self, rank: int) -> bool:
        if self.cases:
            return any(case.admits_rank(rank) for case in self.cases[1:])
        return self.shape is None or len(self.shape) == rank


def parse_type(node: ast.expr) -> Claim:
    match node:
        case ast.Call(func=ast.Name("list"), args=[element, *length]):
            claim = parse_type(element)
            claim.length = ast.unparse(length[0]) if length else None
            return claim
        case ast.Call(func=ast.Name("optional"), args=[element]):
            return parse_type(element)
        case ast.IfExp(test=condition, body=then, orelse=otherwise):
            return Claim(None, cases=(ast.unparse(condition), parse_type(then), parse_type(otherwise)))
        case ast.Subscript(value=ast.Name(dtype), slice=dims):
            sizes = map(ast.unparse, dims.elts if isinstance(dims, ast.Tuple) else [dims])
            return Claim(dtype, [None if size == "None" else size for size in sizes])
        case ast.Name(dtype) if dtype != "unknown":
            return Claim(dtype)
    return Claim(None)


@cache
def claim_in_text(text: str) -> Claim:
    """Reads a type such as `list(float32[n, ?], 3)`, which is nearly Python."""
    return parse_type(ast.parse(text.replace("?", "None").replace("[]", "[()]"), mode="eval").body)


def claim_of(value: Entry) -> Claim:
    if "type" in value:
        return claim_in_text(value["type"])
    if cases := value.get("cases"):
        return Claim(None, cases=(cases["if"], claim_of(cases["then"]), claim_of(cases["else"])))
    return Claim(value["dtype"], value["shape"], value.get("contents"))


class CommandError(Exception):
    """dimexpr gave no report."""


class Report:
    def __init__(self, dimexpr: str, path: Path, *options: str) -> None:
        checked = subprocess.run(
            [dimexpr, "check", "--json", path, *options], capture_output=True, check=False
        )
        if checked.returncode not in (0, 1):
            raise CommandError(f"exit status {checked.returncode}: {checked.stderr.decode()}")
        self.json = json.loads(checked.stdout)
        self.claims = {name: claim_of(value) for name, value in self.json["values"].items()}

    def entries(self, key: str) -> list[Entry]:
        entries: list[Entry] = self.json.get(key, [])
        return entries

    def broken(self, key: str, symbols: Binding) -> list[Entry]:
        """The entries of one list whose conditions fail."""
        return [
            entry for entry in self.entries(key) if entry.get("expr") and is_broken(entry["expr"], symbols)
        ]

    def objections(self, symbols: Binding) -> list[Entry]:
        """The errors, or else the requirements that fail."""
        return self.entries("errors") or self.broken("requirements", symbols)

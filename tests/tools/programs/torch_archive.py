"""Reads and shrinks a saved .pt2, without loading it."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROGRAM = "/models/model.json"
# Traces name the folders of whoever exported the program. dimexpr reads none of the others.
DISPENSABLE = {"stack_trace", "from_node", "torch_fn", "source_fn_stack", "custom", "strides", "hint"}


def read_program(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith(PROGRAM)))


def read_graph(path: Path) -> dict[str, Any]:
    graph: dict[str, Any] = json.loads(read_program(path))["graph_module"]["graph"]
    return graph


def shrink(path: Path) -> None:
    """Leaves the program alone in the archive, which PyTorch then no longer loads."""
    program = json.loads(
        read_program(path), object_pairs_hook=lambda pairs: {k: v for k, v in pairs if k not in DISPENSABLE}
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(path.stem + PROGRAM), json.dumps(program, separators=(",", ":")))


def targets(graph: dict[str, Any]) -> Iterator[str]:
    """The operator of every node, with those of the subgraphs."""
    for node in graph["nodes"]:
        yield node["target"]
        for argument in node["inputs"]:
            if subgraph := argument["arg"].get("as_graph"):
                yield from targets(subgraph["graph"])

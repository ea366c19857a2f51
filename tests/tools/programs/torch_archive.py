"""Reads names out of a saved .pt2, without loading it."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read_graph(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        member = next(name for name in archive.namelist() if name.endswith("/models/model.json"))
        graph: dict[str, Any] = json.loads(archive.read(member))["graph_module"]["graph"]
    return graph


def targets(graph: dict[str, Any]) -> Iterator[str]:
    """The operator of every node, with those of the subgraphs."""
    for node in graph["nodes"]:
        yield node["target"]
        for argument in node["inputs"]:
            if subgraph := argument["arg"].get("as_graph"):
                yield from targets(subgraph["graph"])

"""Check that every #include of the product points the way that docs/architecture.md shows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh"}
INCLUDE = re.compile(r'^\s*#\s*include\s+(?:"([^"]+)"|<dimexpr/([^>]+)>)', re.MULTILINE)

# Each layer, and those that it stands on directly. It may include them and all that they stand on.
STANDS_ON = {
    "dimexpr": [],
    "simplify": ["dimexpr"],
    "simplify/facts": ["simplify"],
    "simplify/prover": ["simplify/facts"],
    "simplify/questions": ["simplify/prover"],
    "infer/type": ["simplify/questions"],
    "infer/graph": ["infer/type"],
    "infer/driver": ["infer/graph"],
    "infer/rules/helpers": ["infer/driver"],
    "infer/rules": ["infer/rules/helpers"],
    "infer/finish": ["infer/graph"],
    "passes/batch": ["infer/graph"],
    "passes/fusion": ["infer/graph"],
    "passes/advice": ["passes/batch"],
    "passes/report": ["passes/advice"],
    "passes/memory": ["infer/graph"],
    "passes/cost": ["passes/report", "passes/memory"],
    "passes/sizes": ["passes/cost"],
    "passes/rewrite": ["passes/report"],
    "passes/unfreeze": ["passes/rewrite", "passes/batch"],
    "formats/model": ["passes/rewrite"],
    "formats/onnx": ["formats/model"],
    "formats": ["formats/onnx"],
    "formats/lowering": ["formats/model", "infer/driver"],
    "formats/paddle": ["formats/lowering"],
    "formats/paddle/operators": ["formats/paddle"],
    "formats/torch": ["formats/lowering"],
    "formats/torch/module": ["formats/torch"],
    "formats/torch/operators": ["formats/torch"],
    "formats/programs": ["formats/paddle", "formats/torch"],
    "kernels": ["passes/memory"],
    "kernels/cpu": ["kernels"],
    "kernels/cuda": ["kernels"],
    "cli": ["formats/programs", "passes/sizes"],
    "python/native": ["formats/programs", "passes/fusion", "passes/sizes", "kernels"],
}

LAYER_OF_PUBLIC_HEADER = {
    "context.h": "dimexpr",
    "expr.h": "dimexpr",
    "program.h": "dimexpr",
    "simplify.h": "simplify",
    "facts.h": "simplify/facts",
    "type.h": "infer/type",
    "shapes.h": "infer/type",
    "graph.h": "infer/graph",
    "import.h": "infer/graph",
    "internal.h": "infer/graph",
    "rule.h": "infer/driver",
    "fusion.h": "passes/fusion",
    "report.h": "passes/report",
    "memory.h": "passes/memory",
    "cost.h": "passes/cost",
    "sizes.h": "passes/sizes",
    "rewrite.h": "passes/rewrite",
    "model.h": "formats/model",
    "onnx.h": "formats/onnx",
    "formats.h": "formats/programs",
    "kernels.h": "kernels",
}

# The private headers that each top folder may see, by the start of their paths.
SEES_PRIVATE = {
    "dimexpr": ("dimexpr/",),
    "simplify": ("dimexpr/", "simplify/"),
    "infer": ("dimexpr/", "simplify/queries.h", "infer/"),
    "passes": ("dimexpr/", "simplify/queries.h", "infer/", "passes/"),
    "formats": ("dimexpr/", "formats/"),
    "kernels": ("kernels/",),
    "cli": ("cli/",),
    "python": ("python/",),
}


def within_reach(layer: str) -> set[str]:
    return {layer}.union(*map(within_reach, STANDS_ON[layer]))


def layer_of(path: Path) -> str | None:
    if "include" in path.parts:
        return LAYER_OF_PUBLIC_HEADER.get(path.name)
    return str(path.parent) if str(path.parent) in STANDS_ON else None


def faults_in(root: Path, path: Path) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path} is in no layer"
        return
    for private, public in INCLUDE.findall((root / path).read_text()):
        target = Path("include", public) if public else Path(private)
        if private and (root / path.parent / private).exists():
            target = (root / path.parent / private).resolve().relative_to(root)
        if layer_of(target) not in within_reach(layer):
            yield f"{path} includes {private or public}, which {layer}/ does not stand on"
        elif private and ("include" in path.parts or not str(target).startswith(SEES_PRIVATE[path.parts[0]])):
            yield f"{path} includes {private}, which is private"


def faults(root: Path) -> list[str]:
    files = [
        path for top in SEES_PRIVATE for path in (root / top).rglob("*") if path.suffix in SOURCE_SUFFIXES
    ]
    return [fault for path in sorted(files) for fault in faults_in(root, path.relative_to(root))]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[2])) or None)

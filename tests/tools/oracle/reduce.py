"""Shrinks a case to the nodes that one disagreement needs."""

from .generate import Case
from .graphs import free_names, with_nodes
from .trial import Bench, Run


def reduced(bench: Bench, run: Run) -> Run:
    """Drops each node that nothing reads, from the last on, if the verdict stays the same without it."""
    wanted = run.verdict.kind, run.operator
    for at in reversed(range(len(run.case.model.graph.node))):
        nodes = list(run.case.model.graph.node)
        dropped = nodes.pop(at)
        if not nodes or set(dropped.output) & set(free_names(nodes)):
            continue
        (smaller,) = bench.runs(Case(run.case.seed, with_nodes(run.case.model, nodes), [run.binding]))
        if (smaller.verdict.kind, smaller.operator) == wanted:
            run = smaller
    return run

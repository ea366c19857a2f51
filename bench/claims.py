"""Times the prover against z3 and PyTorch's ShapeEnv on the same claims.

A file holds a claim a line: {"assume": ["n >= 1"], "claim": "n*n >= n", "holds": true}. Every tool
starts afresh for each claim, and is timed in CPU time. dimexpr is timed from text to verdict. The
peers are timed from a parsed claim, which they get through their Python interfaces, and have one
second each. z3's own call is also shown alone.
"""

import argparse
import ast
import functools
import json
import logging
import operator
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import z3
from patience import GaveUp, time_limit
from torch.fx.experimental.symbolic_shapes import ShapeEnv, statically_known_true

PATIENCE_SECONDS = 1

OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass
class Claim:
    texts: list[str]  # The claim, then its assumptions.
    holds: bool

    def parsed(self) -> list[ast.expr]:
        return [ast.parse(text, mode="eval").body for text in self.texts]


@dataclass
class Result:
    verdict: str
    microseconds: float


class Peer:
    """Builds a formula in a peer's own terms. Subclasses say what differs."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}

    def new_symbol(self, name: str) -> Any:
        raise NotImplementedError

    def call(self, function: str, a: Any, b: Any) -> Any:
        raise NotImplementedError

    def build(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int(value)):
                return value
            case ast.Name(id=name):
                if name not in self.symbols:
                    self.symbols[name] = self.new_symbol(name)
                return self.symbols[name]
            case ast.UnaryOp(op=ast.USub()):
                return -self.build(node.operand)
            case ast.BinOp(op=ast.FloorDiv() | ast.Mod()):
                return self.call(type(node.op).__name__, self.build(node.left), self.build(node.right))
            case ast.BinOp():
                return OPERATORS[type(node.op)](self.build(node.left), self.build(node.right))
            case ast.Compare(ops=[comparison], comparators=[right]):
                return OPERATORS[type(comparison)](self.build(node.left), self.build(right))
            case ast.Call(func=ast.Name(id=name)):
                return functools.reduce(functools.partial(self.call, name), map(self.build, node.args))
        raise SystemExit(f"the peers cannot be given {ast.unparse(node)}")


class Z3(Peer):
    def __init__(self) -> None:
        super().__init__()
        self.solver = z3.Solver()
        self.solver.set(timeout=1000 * PATIENCE_SECONDS)

    def new_symbol(self, name: str) -> Any:
        symbol = z3.Int(name)
        self.solver.add(symbol >= 0)
        return symbol

    def floordiv(self, a: Any, b: Any) -> Any:
        """z3 rounds down only for a positive divisor."""
        if isinstance(b, int):
            return a / b if b > 0 else -a / -b
        self.solver.add(b != 0)
        return z3.If(b > 0, a / b, -a / -b)

    def call(self, function: str, a: Any, b: Any) -> Any:
        a = z3.IntVal(a) if isinstance(a, int) else a
        if function == "FloorDiv":
            return self.floordiv(a, b)
        if function == "Mod":
            return a % b if isinstance(b, int) and b > 0 else a - b * self.floordiv(a, b)
        if function == "broadcast":
            self.solver.add(z3.Or(a == b, a == 1, b == 1))
            return z3.If(a == 1, b, a)
        return z3.If(a >= b if function == "max" else a <= b, a, b)


class Torch(Peer):
    def __init__(self) -> None:
        super().__init__()
        self.env = ShapeEnv()

    def new_symbol(self, name: str) -> Any:
        symbol = self.env.create_unbacked_symint()
        torch._check(symbol >= 0)
        return symbol

    def call(self, function: str, a: Any, b: Any) -> Any:
        if function == "broadcast":
            raise GaveUp  # ShapeEnv has no such operation.
        return {
            "FloorDiv": operator.floordiv,
            "Mod": operator.mod,
            "max": torch.sym_max,
            "min": torch.sym_min,
        }[function](a, b)


def microseconds_since(start: float) -> float:
    return 1e6 * (time.process_time() - start)


def run_dimexpr(driver: Path, claims: list[Claim]) -> list[Result]:
    lines = "".join("\t".join(claim.texts) + "\n" for claim in claims)
    done = subprocess.run([driver], input=lines, capture_output=True, text=True, check=True)
    return [Result(verdict, float(spent)) for verdict, spent in map(str.split, done.stdout.splitlines())]


def run_z3(claim: Claim) -> tuple[Result, Result]:
    """Returns the whole, and the solver's call alone."""
    goal, *assumptions = claim.parsed()
    start = time.process_time()
    peer = Z3()
    for assumption in assumptions:
        peer.solver.add(peer.build(assumption))
    peer.solver.add(z3.Not(peer.build(goal)))
    built = time.process_time()
    verdict = {"unsat": "proved", "sat": "refuted"}.get(str(peer.solver.check()), "unknown")
    return Result(verdict, microseconds_since(start)), Result(verdict, microseconds_since(built))


def run_torch(claim: Claim, patience: int = PATIENCE_SECONDS) -> Result:
    goal, *assumptions = claim.parsed()
    start = time.process_time()
    try:
        with time_limit(patience):
            peer = Torch()
            for assumption in assumptions:
                torch._check(peer.build(assumption))
            proved = statically_known_true(peer.build(goal))
    except (GaveUp, RuntimeError, AssertionError, ZeroDivisionError):
        proved = False
    return Result("proved" if proved else "unknown", microseconds_since(start))


def share(claims: list[Claim], results: list[Result], holds: bool) -> str:
    verdicts = [result.verdict for claim, result in zip(claims, results, strict=True) if claim.holds == holds]
    return f"{verdicts.count('proved' if holds else 'refuted')}/{len(verdicts)}"


def print_rows(name: str, claims: list[Claim], tools: dict[str, list[Result]]) -> None:
    ours = [result.microseconds for result in tools["dimexpr"]]
    for tool, results in tools.items():
        wrong = sum(
            r.verdict == ("refuted" if c.holds else "proved") for c, r in zip(claims, results, strict=True)
        )
        cells = [name, tool, share(claims, results, True), share(claims, results, False), str(wrong)]
        for average in (statistics.median, statistics.mean):
            theirs = average([result.microseconds for result in results])
            cells.append(
                f"{theirs:,.1f}" if tool == "dimexpr" else f"{theirs:,.0f} ({theirs / average(ours):.0f}x)"
            )
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="claims, as JSON Lines")
    parser.add_argument("--driver", type=Path, default=Path("build/release/bench/bench_claims"))
    parser.add_argument("--sample", type=int, help="take this many claims of each file, at random")
    args = parser.parse_args()
    logging.disable(logging.CRITICAL)

    warm_up = Claim(["max(n // 2, 1) <= n", "n >= 1"], True)
    run_z3(warm_up)
    run_torch(warm_up, patience=0)  # The first call imports much, which an alarm must not cut short.
    print("| Claims | Tool | Proved | Refuted | Wrong | Median, µs | Mean, µs |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for path in args.files:
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        if args.sample and args.sample < len(rows):
            rows = random.Random(0).sample(rows, args.sample)
        claims = [Claim([row["claim"], *row["assume"]], row["holds"]) for row in rows]
        whole, alone = zip(*map(run_z3, claims), strict=True)
        tools = {
            "dimexpr": run_dimexpr(args.driver, claims),
            f"z3 {z3.get_version_string()}": list(whole),
            "z3, `check()` alone": list(alone),
            f"ShapeEnv of PyTorch {torch.__version__.split('+')[0]}": [run_torch(claim) for claim in claims],
        }
        print_rows(path.stem, claims, tools)


if __name__ == "__main__":
    main()

"""Compares `dimexpr optimize` with onnxslim and onnxsim, and its results with their originals in onnxruntime.

Each model is NAME.onnx, beside a NAME.truth.json whose first "bindings" are the sizes to run it at.
The exit status is 1 if a model is refused, or runs slower by more than the noise.
"""

import argparse
import itertools
import logging
import math
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import onnx
import onnxruntime
import onnxsim
import onnxslim
from runnable import (
    Feeds,
    declare_output_ranks,
    inferred_values,
    initializers_of,
    load_with_weights,
    nodes_of,
    random_feeds,
)

PARTS = ("tools", "fusions", "runs")
PATIENCE_SECONDS = 120
OUR_ROUNDS = 3
LEAST_TURNS = 2
ORDERS = list(itertools.permutations(range(3)))
SUSPECT_SPEED, SECOND_LOOK = 0.98, 3  # A model that seems this slow is timed for that many times longer.
VIEWS_AND_SIZES = {"Shape", "Gather", "Concat", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"}
PEERS: dict[str, Callable[[onnx.ModelProto], onnx.ModelProto]] = {
    "onnxslim": onnxslim.slim,
    "onnxsim": lambda model: onnxsim.simplify(model)[0],
}


def seconds(run: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    run()
    return clock() - start


def cpu_seconds(run: Callable[[], object]) -> float:
    """Of this thread, which leaves out the time that other processes take."""
    return seconds(run, time.thread_time)


def three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"


# The tools: what each leaves, and how long it takes from file to file.


@dataclass
class Outcome:
    """A tool that fails leaves the original's nodes, and has no time."""

    nodes: int
    plumbing: int  # Nodes that read the contents of no input.
    seconds: float | None = None


def outcome_of(path: Path, elapsed: float | None = None) -> Outcome:
    graph = onnx.load(path).graph
    known = {"", *(tensor.name for tensor in initializers_of(graph))}
    outcome = Outcome(0, 0, elapsed)
    for node in nodes_of(graph):
        has_body = any(attribute.HasField("g") for attribute in node.attribute)
        is_plumbing = node.op_type in ("Shape", "Size") or (not has_body and known.issuperset(node.input))
        if is_plumbing:
            known.update(node.output)
        if node.op_type != "Constant":
            outcome.nodes += 1
            outcome.plumbing += is_plumbing
    return outcome


def run_dimexpr(binary: Path, source: Path, target: Path) -> Outcome:
    """The whole process, with its start."""
    run = partial(subprocess.run, [binary, "optimize", source, "-o", target], capture_output=True, check=True)
    try:
        return outcome_of(target, statistics.median(seconds(run) for _ in range(OUR_ROUNDS)))
    except subprocess.CalledProcessError:
        return outcome_of(source)


def warm_up_peers() -> None:
    """They import some modules only once they need them."""
    for simplify in PEERS.values():
        simplify(onnx.load(Path(__file__).parents[1] / "docs/examples/models/heads.onnx"))


def run_peer(name: str, source: Path, target: Path) -> Outcome:
    """In a child, which has all its imports, so that a crash or a hang costs only this model."""

    def work(answer: Connection) -> None:
        answer.send(seconds(lambda: onnx.save(PEERS[name](onnx.load(source)), target)))

    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=work, args=(theirs,))
    child.start()
    child.join(PATIENCE_SECONDS)
    child.kill()
    return outcome_of(target, ours.recv()) if ours.poll() else outcome_of(source)


# onnxruntime, with its own optimiser on.


def open_session(path: Path, save_as: Path | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if save_as:
        options.optimized_model_filepath = str(save_as)
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def operators_in(path: Path) -> Counter[str]:
    return Counter(node.op_type for node in nodes_of(onnx.load(path).graph))


def operators_as_run(path: Path, scratch: Path) -> Counter[str]:
    open_session(path, save_as=scratch)
    return operators_in(scratch)


def changed_fusions(original: Path, smaller: Path, scratch: Path) -> list[str]:
    """Lists the operators that onnxruntime runs more of than before, or makes fewer of. Either may be a loss."""
    written = operators_in(original)
    before, after = operators_as_run(original, scratch), operators_as_run(smaller, scratch)
    changed = [
        op for op in before | after if after[op] > before[op] or before[op] > max(after[op], written[op])
    ]
    return [f"{op} {before[op]} to {after[op]}" for op in sorted(changed) if op not in VIEWS_AND_SIZES]


@dataclass
class Timing:
    """Seconds, for each turn, of the original, its twin and the smaller model."""

    turns: list[Sequence[float]] = field(default_factory=list)

    def add_turn(self, timers: Sequence[Callable[[], float]]) -> None:
        """Every order comes up, since what ran before affects the caches."""
        order = ORDERS[len(self.turns) % len(ORDERS)]
        times = {which: timers[which]() for which in order}
        self.turns.append([times[which] for which in sorted(times)])

    def median(self, which: int) -> float:
        return statistics.median(times[which] for times in self.turns)

    def ratio(self, which: int) -> float:
        return statistics.median(times[0] / times[which] for times in self.turns)

    @property
    def noise(self) -> float:
        """The speed of the original over its own, which would be 1 on a perfect clock."""
        return self.ratio(1)

    @property
    def speed(self) -> float:
        return self.ratio(2)

    def cells(self) -> list[str]:
        times = [three_digits(1e3 * self.median(which)) for which in (0, 2)]
        return [*times, f"{self.speed:.2f}", f"{self.noise:.2f}"]


@dataclass
class Race:
    """The original, the original again, and the smaller model."""

    paths: Sequence[Path]
    feeds: Feeds
    loads: Timing = field(default_factory=Timing)
    runs: Timing = field(default_factory=Timing)

    def add_round(self, budget: float) -> None:
        """Each has new sessions, since where a session's memory lies changes its speed."""
        sessions: dict[int, onnxruntime.InferenceSession] = {}
        runners = range(len(self.paths))

        def time_load(which: int) -> float:
            return cpu_seconds(lambda: sessions.update({which: open_session(self.paths[which])}))

        def time_run(which: int) -> float:
            """An untimed run goes first, so that no session gains from following its twin."""
            run = partial(sessions[which].run, None, self.feeds)
            run()
            return cpu_seconds(run)

        self.loads.add_turn([partial(time_load, which) for which in runners])
        timers = [partial(time_run, which) for which in runners]
        warm_up = 2 * sum(timer() for timer in timers)  # A session's first two runs plan and allocate.
        for _ in range(max(LEAST_TURNS, math.ceil(budget / warm_up))):
            self.runs.add_turn(timers)

    def run(self, rounds: int, budget: float) -> None:
        for _ in range(rounds):
            self.add_round(budget / rounds)
        for _ in range(SECOND_LOOK * rounds if self.runs.speed < SUSPECT_SPEED else 0):
            self.add_round(budget / rounds)


# One model.


@dataclass
class Measures:
    name: str
    tools: dict[str, Outcome]
    fusions: list[str] = field(default_factory=list)
    race: Race | None = None

    @property
    def is_refused(self) -> bool:
        return self.tools["dimexpr"].seconds is None


def measure(path: Path, folder: Path, args: argparse.Namespace) -> Measures:
    original, smaller, scratch = (folder / f"{name}.onnx" for name in ("original", "smaller", "scratch"))
    model, values = load_with_weights(path), inferred_values(args.binary, path)
    declare_output_ranks(model, values)
    onnx.save(model, original)
    tools = {"original": outcome_of(original), "dimexpr": run_dimexpr(args.binary, original, smaller)}
    measures = Measures(path.stem, tools)
    if "tools" in args.parts:
        tools.update({name: run_peer(name, original, scratch) for name in PEERS})
    if "fusions" in args.parts and not measures.is_refused:
        measures.fusions = changed_fusions(original, smaller, scratch)
    if "runs" in args.parts and not measures.is_refused:
        measures.race = Race([original, original, smaller], random_feeds(model, values))
        measures.race.run(args.rounds, args.seconds)
    return measures


# Tables.


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]], align: str = "--:") -> None:
    print(f"\n| {' | '.join(heads)} |\n|---|{f'{align}|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def tool_row(tool: str, results: Sequence[Measures]) -> list[str]:
    outcomes = [result.tools[tool] for result in results]
    counts = [f"{sum(each.nodes for each in outcomes):,}", f"{sum(each.plumbing for each in outcomes):,}"]
    pairs = [(result.tools[tool].seconds, result.tools["dimexpr"].seconds) for result in results]
    times = [(theirs, ours) for theirs, ours in pairs if theirs and ours]
    if not times:
        return [tool, *counts, "", "", "", ""]
    total, our_total = map(sum, zip(*times, strict=True))
    median = statistics.median(theirs / ours for theirs, ours in times)
    return [
        tool,
        *counts,
        str(len(times)),
        three_digits(total),
        f"{total / our_total:.0f}x",
        f"{median:.0f}x",
    ]


def print_tools(results: Sequence[Measures]) -> None:
    heads = [
        "Tool",
        "Nodes",
        "That read no input",
        "Models done",
        "Seconds",
        "Times ours",
        "In the median model",
    ]
    print_table(heads, [tool_row(tool, results) for tool in results[0].tools])


def print_fusions(results: Sequence[Measures]) -> None:
    rows = [[result.name, ", ".join(result.fusions)] for result in results if result.fusions]
    print_table(["Model", "What onnxruntime runs more of, or makes fewer of"], rows, "---")


def print_races(races: dict[str, Race]) -> list[str]:
    """Returns the models that run slower by more than any model differs from itself."""
    heads = ["Model", "Load, ms", "Ours", "Speed", "Noise", "Run, ms", "Ours", "Speed", "Noise"]
    rows = [[name, *race.loads.cells(), *race.runs.cells()] for name, race in races.items()]
    means = ["geometric mean"]
    for timings in ([race.loads for race in races.values()], [race.runs for race in races.values()]):
        ratios = [[timing.speed for timing in timings], [timing.noise for timing in timings]]
        means += ["", "", *(f"{statistics.geometric_mean(column):.2f}" for column in ratios)]
    print_table(heads, [*rows, means])
    noise = max(max(race.runs.noise, 1 / race.runs.noise) for race in races.values())
    slower = [name for name, race in races.items() if race.runs.speed * noise < 1]
    print(f"\nAn original differs from itself by at most {noise - 1:.1%} in a run.")
    print(f"Slower by more than that: {', '.join(slower) or 'none'}.")
    return slower


def report(operand: Path, args: argparse.Namespace) -> bool:
    """Returns whether all is well."""
    found = sorted(operand.glob("*.onnx")) if operand.is_dir() else [operand]
    paths = [path for path in found if path.with_suffix(".truth.json").exists()]
    if not paths:
        sys.exit(f"{operand} holds no model with a .truth.json beside it")
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(path, Path(folder), args) for path in paths]
    print(f"\n## {operand.name}")
    print_tools(results)
    if "fusions" in args.parts:
        print_fusions(results)
    races = {result.name: result.race for result in results if result.race}
    slower = print_races(races) if races else []
    refused = [result.name for result in results if result.is_refused]
    print(f"\nRefused by dimexpr: {', '.join(refused) or 'none'}.", flush=True)
    return not slower and not refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="files or folders; each gets its own tables")
    parser.add_argument("--binary", type=Path, default=Path("build/release/dimexpr"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=6, help="how often onnxruntime loads each model")
    parser.add_argument("--seconds", type=float, default=1, help="for the runs of each model")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    if "tools" in args.parts:
        warm_up_peers()
    verdicts = [report(operand, args) for operand in args.models]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

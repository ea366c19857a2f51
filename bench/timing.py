"""What the benchmarks of the command on a folder of models share."""

import argparse
import functools
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

Task = Callable[[], object]


def _models_in(folder: str) -> list[Path]:
    paths = [path for path in sorted(Path(folder).glob("*.onnx")) if ".annotated" not in path.suffixes]
    if not paths:
        raise argparse.ArgumentTypeError(f"there are no .onnx files in {folder}")
    return paths


def models_parser(description: str | None) -> argparse.ArgumentParser:
    """Gives `binary`, and `folders`, which holds a list of models for each."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "folders",
        type=_models_in,
        nargs="+",
        metavar="FOLDER",
        help="a folder of .onnx files; those named deep_* get a row each",
    )
    parser.add_argument("--binary", type=Path, default=Path("build/release/dimexpr"))
    return parser


def process(*words: str | Path) -> Task:
    return functools.partial(subprocess.run, words, stdout=subprocess.DEVNULL, check=True)


def seconds(task: Task) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def best_seconds(tasks: Sequence[Task], rounds: int) -> list[float]:
    """Each one's best time. They take turns, so that a machine whose speed drifts treats them alike."""
    turns = [list(map(seconds, tasks)) for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]

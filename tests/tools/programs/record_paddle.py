#!/usr/bin/env python3
"""Saves Paddle programs with open sizes, and records the shapes of real runs for compare.py.

Each case gives NAME.json and NAME.truth.json. It is the saved program that is run, by Paddle's executor on the CPU.
Needs paddlepaddle.
"""

import argparse
import fnmatch
import functools
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import paddle
import paddle_legacy
import paddle_models
import paddle_operators
import paddle_pipelines
from paddle_cases import Case, Sizes

DRAWS = 2  # Runs at each size, to tell which shapes follow contents.

Run = list[tuple[str, list[int]]]  # The dtype and the shape of each output.


def in_child(work: Callable[[Callable[[Any], None]], None]) -> list[Any]:
    """Returns what `work` sends, even if it goes on to crash, as some kernels do at sizes they cannot take."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=work, args=(writer.send,))
    child.start()
    writer.close()
    received = []
    try:
        while True:
            received.append(reader.recv())
    except EOFError:
        child.join()
    return received


def save(case: Case, prefix: Path) -> None:
    paddle.seed(0)
    layer = case.make()
    if isinstance(layer, paddle_legacy.OldProgram):
        layer.save(case.inputs, prefix)
        return
    layer.eval()
    specs = [paddle.static.InputSpec(x.declared_shape(), x.dtype, x.name) for x in case.inputs]
    if isinstance(layer, paddle_operators.Program):
        specs = [specs]
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=specs, full_graph=True), str(prefix))


def run_once(case: Case, prefix: Path, sizes: Sizes, random: np.random.Generator) -> Run | str:
    """Returns the message if it fails. An executor keeps tensors from its last run, so each run has a new one."""
    executor = paddle.static.Executor(paddle.CPUPlace())
    with paddle.static.scope_guard(paddle.static.Scope()):
        program, fed, fetched = paddle.static.load_inference_model(str(prefix), executor)
        feed = {x.name: x.draw(sizes, random) for x in case.inputs if x.name in fed}
        try:
            return [(str(y.dtype), list(y.shape)) for y in executor.run(program, feed, fetched)]
        except Exception as error:  # noqa: BLE001, since Paddle raises many kinds
            return summary(str(error))


def run_each(case: Case, prefix: Path, points: list[Sizes], send: Callable[[Any], None]) -> None:
    """Sends the runs that work at each point, or the error if none does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    paddle.enable_static()
    for sizes in points:
        random = np.random.default_rng(0)
        runs = [run_once(case, prefix, sizes, random) for _ in range(DRAWS)]
        send([run for run in runs if not isinstance(run, str)] or runs[0])


def summary(error: str) -> str:
    lines = [line.strip() for line in error.splitlines() if line.strip()]
    causes = [line for line in lines if line.startswith("(") or "Error: " in line]
    return (causes or lines or [""])[-1][:100]


def run_all(case: Case, prefix: Path) -> list[list[Run] | str]:
    outcomes: list[list[Run] | str] = []
    while len(outcomes) < len(case.sizes):
        outcomes += in_child(functools.partial(run_each, case, prefix, case.sizes[len(outcomes) :]))
        if len(outcomes) < len(case.sizes):
            outcomes.append("crash")
    return outcomes


def truth_of(case: Case, outcomes: list[list[Run] | str]) -> dict[str, Any]:
    bindings, rejected, runs = [], [], []
    for sizes, outcome in zip(case.sizes, outcomes, strict=True):
        binding = {name: size for x in case.inputs for name, size in x.binding(sizes).items()}
        if isinstance(outcome, str):
            rejected.append({"bind": binding, "node": "", "error": outcome})
        else:
            bindings.append(binding)
            runs.append(outcome)
    values = {
        f"fetch_name_{i}": {
            "dtype": dtype,
            "shapes": [draws[0][i][1] for draws in runs],
            "data_dependent": i in case.data_dependent
            or any(d[i] != draws[0][i] for draws in runs for d in draws),
        }
        for i, (dtype, _) in enumerate(runs[0][0] if runs else [])
    }
    return {"file": f"{case.name}.json", "bindings": bindings, "rejected": rejected, "values": values}


def record(case: Case, out: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, case.name)

        def try_to_save(send: Callable[[Any], None]) -> None:
            try:
                save(case, prefix)
                send(None)
            except Exception as error:  # noqa: BLE001, since Paddle raises many kinds
                send(str(error).strip()[-300:])

        if (saved := in_child(try_to_save)) != [None]:
            print(f"{case.name}: cannot be saved: {saved}", flush=True)
            return False
        truth = truth_of(case, run_all(case, prefix))
        if not truth["bindings"]:
            print(f"{case.name}: runs at no size: {truth['rejected'][0]['error']}", flush=True)
            return False
        shutil.copy(f"{prefix}.json", out)
    (out / f"{case.name}.truth.json").write_text(json.dumps(truth, separators=(",", ":")) + "\n")
    print(f"{case.name}: {len(truth['bindings'])} sizes run, {len(truth['rejected'])} fail", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--only", action="append", metavar="GLOB", help="the cases to record; may be repeated"
    )
    parser.add_argument("--operators", action="store_true", help="single operators in place of whole models")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    args.out.mkdir(parents=True, exist_ok=True)
    modules = (paddle_operators, paddle_legacy) if args.operators else (paddle_models, paddle_pipelines)
    cases = [case for module in modules for case in module.CASES]
    chosen = [case for case in cases if any(fnmatch.fnmatch(case.name, glob) for glob in args.only or ["*"])]
    failed = [case for case in chosen if not record(case, args.out)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

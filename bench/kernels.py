"""Times the CPU kernels beside NumPy, PyTorch and jitted JAX, and prints Markdown tables.

The limit is a plain vector read of the input for var, and a memset of the output for broadcast_to.
Every peer writes a broadcast into memory that it already holds, as dimexpr does. One core is timed
in CPU time, which other processes disturb less, and two threads by the wall clock.
"""

import ctypes
import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from chart import draw_chart
from kernels_cases import (
    CASES,
    CPU,
    PEERS,
    Case,
    Repeater,
    Timed,
    duration,
    load_driver,
    make_parser,
    planned,
    print_table,
    race,
    repeating,
)
from numpy.typing import NDArray

TINY = Case("var 2 x 4, rows", "var", (2, 4), (1,))


@dataclass(frozen=True)
class Result(Timed):
    case: Case
    dtype: str


def variance_peers(case: Case, x: NDArray[Any]) -> dict[str, Repeater]:
    axes = case.argument
    tensor, array = torch.from_numpy(x), jnp.asarray(x)
    jitted = jax.jit(lambda a: jnp.var(a, axis=axes))
    return {
        "NumPy": repeating(lambda: np.var(x, axis=axes)),
        "PyTorch": repeating(lambda: torch.var(tensor, dim=axes, correction=0)),
        "JAX": repeating(lambda: jitted(array).block_until_ready()),
    }


def broadcast_peers(case: Case, x: NDArray[Any], out: NDArray[Any]) -> dict[str, Repeater]:
    tensor, target, array = torch.from_numpy(x), torch.from_numpy(out), jnp.asarray(x)
    jitted = jax.jit(lambda a, _: jnp.broadcast_to(a, case.argument), donate_argnums=1, keep_unused=True)
    donated = jnp.zeros(out.shape, out.dtype)

    def run_jax() -> None:
        nonlocal donated
        donated = jitted(array, donated).block_until_ready()

    return {
        "NumPy": repeating(lambda: np.copyto(out, x)),
        "PyTorch": repeating(lambda: target.copy_(tensor)),
        "JAX": repeating(run_jax),
    }


def check_result(case: Case, x: NDArray[Any], out: NDArray[Any]) -> None:
    if case.op == "var":
        right = np.allclose(out, np.var(x, axis=case.argument, dtype=np.float64), rtol=2e-7, atol=0)
    else:
        right = bool((out == x).all())
    if not right:
        raise SystemExit(f"error: {case.name} gave a wrong result")


def measure(driver: ctypes.CDLL, case: Case, noise: NDArray[Any], cores: list[int]) -> Result:
    x = noise[: np.prod(case.shape)].reshape(case.shape)
    out = np.empty(case.output_shape, x.dtype)
    with planned(driver, case, CPU, 8 * x.itemsize) as handle:
        workspace = np.empty(driver.bench_workspace_size(handle), np.uint8)
        source, target = x.ctypes.data, out.ctypes.data
        driver.bench_bind(handle, source, target, workspace.ctypes.data)

        def run_on_two(count: int) -> None:
            os.sched_setaffinity(0, cores[:2])
            driver.bench_run(handle, 2, count)
            os.sched_setaffinity(0, cores[:1])

        runners: dict[str, Repeater] = {"dimexpr": lambda count: driver.bench_run(handle, 1, count)}
        runners["dimexpr"](1)
        check_result(case, x, out)
        if case.op == "var":
            runners["limit"] = repeating(lambda: driver.bench_read(source, x.nbytes))
            runners |= variance_peers(case, x)
        else:
            # Not with 0, for which some CPUs have a shortcut that no other value can take.
            runners["limit"] = repeating(lambda: ctypes.memset(target, 1, out.nbytes))
            runners |= broadcast_peers(case, x, out)
        repeats = min(1000, max(1, (1 << 23) // case.elements))
        seconds = race(runners, repeats, seconds_each=0.3, clock=time.process_time)
        seconds |= race({"two threads": run_on_two}, repeats, seconds_each=0.2)
    return Result(seconds, case, x.dtype.name)


def print_results(title: str, results: list[Result]) -> None:
    timed = ["dimexpr", "limit", *PEERS, "two threads"]
    header = ["Case", *timed, "Times the limit", "Speed over the fastest peer"]
    rows = [
        [
            r.case.name,
            *(duration(r.seconds[name]) for name in timed),
            f"{r.over_limit:.2f}",
            f"{r.speedup:.2f}",
        ]
        for r in results
    ]
    print_table(title, header, rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--chart", type=Path, help="also draw the float32 table here, as SVG")
    options = parser.parse_args()
    driver = load_driver(options.driver)
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:1])  # Before any peer starts its threads.
    torch.set_num_threads(1)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)

    isa = driver.bench_isa().decode()
    versions = {"NumPy": np.__version__, "PyTorch": str(torch.__version__), "JAX": jax.__version__}
    print(f"dimexpr on {isa}; " + ", ".join(f"{name} {version}" for name, version in versions.items()) + "\n")
    cases = [case for case in CASES if options.only in case.name]
    noise = np.random.default_rng(0).standard_normal(max(case.elements for case in CASES), np.float32)
    results = []
    for values in (noise, noise.astype(np.float64)):
        table = [measure(driver, case, values, cores) for case in cases]
        print_results(f"{values.dtype.name}, on one core unless stated", table)
        results += table

    tiny = measure(driver, TINY, noise, cores)
    print_table(
        "One call on a tiny float32 tensor; dimexpr from C, the peers from Python",
        ["Case", "dimexpr", *PEERS],
        [[TINY.name, *(duration(tiny.seconds[name]) for name in ("dimexpr", *PEERS))]],
    )
    if options.chart:
        times = {
            r.case.name: {name: r.seconds[name] / r.seconds["limit"] for name in ("dimexpr", *PEERS)}
            for r in results[: len(cases)]
        }
        draw_chart(options.chart, f"float32 on one core ({isa})", times)
    if options.json:
        figures = {"isa": isa, "versions": versions, "results": [asdict(r) for r in (*results, tiny)]}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()

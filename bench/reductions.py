"""Times every reduction, dtype and axis from Python, on one core, beside NumPy, PyTorch and jitted JAX.

The limit is a plain vector read of the input. `any` and `all` are timed on data that they must read to the
end, and as `any early` and `all early` on data of which half is true. A peer is left out where it refuses.
"""

import contextlib
import ctypes
import functools
import itertools
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # Before any library counts the cores.

import jax
import jax.numpy as jnp
import numpy as np
import torch
from kernels_cases import PEERS, Timed, duration, load_driver, make_parser, print_table, race, repeating
from numpy.typing import NDArray

import dimexpr

Work = Callable[[], Any]

LARGE = (16384, 1024)
AXES = {"rows": 1, "columns": 0, "all": None}
FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = ("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
COMPLEX = ("complex64", "complex128")
MOMENTS = ("var", "std", "var_mean")
OPS = ("sum", "mean", "prod", "max", "min", "any", "all", "any early", "all early", *MOMENTS)


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    axis: str
    shape: tuple[int, int] = LARGE

    def __str__(self) -> str:
        return f"{self.op} {self.dtype} {self.shape[0]} x {self.shape[1]}, {self.axis}"


@dataclass(frozen=True)
class Result(Timed):
    case: Case


def all_cases() -> Iterator[Case]:
    for dtype, op, axis in itertools.product(FLOATS + INTEGERS + COMPLEX, OPS, AXES):
        if dtype not in COMPLEX or op in ("sum", "mean"):
            yield Case(op, dtype, axis)
    for shape in ((1 << 24, 4), (1 << 22, 3), (1 << 21, 7), (1 << 19, 49)):
        for op, axis in itertools.product(("sum", "max", "var"), ("rows", "columns")):
            yield Case(op, "float32", axis, shape)
    for shape, op in itertools.product(((128, 768), (2, 4)), ("sum", "var")):
        yield Case(op, "float32", "rows", shape)


def make_input(case: Case) -> NDArray[Any]:
    noise = np.random.default_rng(0).random(case.shape, np.float32)
    if case.op in ("any", "all"):
        noise.fill(case.op == "all")
    elif case.op.endswith("early") or case.dtype == "bool":
        noise = noise.round()
    elif case.op == "prod":  # Products that neither overflow nor become subnormal, which would slow a peer.
        noise = 2 * noise.round() - 1 if case.dtype in FLOATS else 2 * noise.round() + 1
    elif case.dtype in INTEGERS:
        noise *= 100
    else:
        noise -= 0.5
    return noise.astype(jnp.dtype(case.dtype))


def with_moments(library: Any, op: str, x: Any, axis: int | None) -> Any:
    if op == "var_mean":
        return library.var(x, axis), library.mean(x, axis)
    return getattr(library, op)(x, axis)


def torch_work(op: str, tensor: torch.Tensor, axis: int | None) -> Work:
    function = getattr(torch, {"max": "amax", "min": "amin"}.get(op, op))
    options = ({} if axis is None else {"dim": axis}) | ({"correction": 0} if op in MOMENTS else {})
    return lambda: function(tensor, **options)


def works_for(case: Case, x: NDArray[Any]) -> dict[str, Work]:
    op: Any = case.op.removesuffix(" early")
    axis = AXES[case.axis]
    tensor, array = (
        torch.from_numpy(x.view(np.uint8)).view(getattr(torch, case.dtype)),
        jnp.asarray(x).block_until_ready(),
    )
    given: Any = tensor if case.dtype == "bfloat16" else x  # NumPy's DLPack has no bfloat16.
    ours = (
        functools.partial(getattr(dimexpr, op), given)
        if op in MOMENTS
        else functools.partial(dimexpr.reduce, given, op)
    )
    jitted = jax.jit(lambda a: with_moments(jnp, op, a, axis))
    return {
        "dimexpr": lambda: ours(axis),
        "NumPy": lambda: with_moments(np, op, x, axis),
        "PyTorch": torch_work(op, tensor, axis),
        "JAX": lambda: jax.block_until_ready(jitted(array)),
    }


def check_result(case: Case, x: NDArray[Any], got: Any) -> None:
    """Holds the first outputs to NumPy's, in double precision."""
    axis = AXES[case.axis]
    part = x if axis is None else x[:64] if axis == 1 else x[:, :2]
    part = part if case.dtype in INTEGERS + COMPLEX else part.astype(np.float64)
    want = np.asarray(with_moments(np, case.op.removesuffix(" early").removesuffix("_mean"), part, axis))
    got = got[0] if case.op == "var_mean" else got
    got = got.double().numpy() if isinstance(got, torch.Tensor) else got
    if not np.allclose(got.ravel()[: want.size], want.ravel(), rtol=1e-2, atol=1e-4):
        raise SystemExit(f"error: {case} gave a wrong result")


def measure(driver: ctypes.CDLL, case: Case, peers: tuple[str, ...]) -> Result:
    x = make_input(case)
    works = works_for(case, x)
    check_result(case, x, works["dimexpr"]())
    address = x.ctypes.data
    runners = {
        "dimexpr": repeating(works["dimexpr"]),
        "limit": repeating(lambda: driver.bench_read(address, x.nbytes)),
    }
    for peer in peers:
        with contextlib.suppress(RuntimeError):
            works[peer]()
            runners[peer] = repeating(works[peer])
    repeats = 200 if x.size < 1 << 20 else 1
    return Result(race(runners, repeats, seconds_each=0.06, clock=time.process_time), case)


def print_grid(title: str, results: list[Result], figure: Callable[[Result], float]) -> None:
    """A cell has the figures over rows, columns and all."""
    ops = list(dict.fromkeys(r.case.op for r in results))
    rows = [
        [dtype]
        + [
            " ".join(
                f"{figure(r):.{figure(r) < 10:d}f}"
                for r in results
                if (r.case.dtype, r.case.op) == (dtype, op)
            )
            for op in ops
        ]
        for dtype in dict.fromkeys(r.case.dtype for r in results)
    ]
    print_table(title, ["Dtype", *ops], rows)


def print_list(title: str, results: list[Result]) -> None:
    timed = ["dimexpr", "limit", *PEERS]
    rows = [
        [
            str(r.case),
            *(duration(r.seconds[name]) if name in r.seconds else "" for name in timed),
            f"{r.over_limit:.2f}",
            f"{r.speedup:.2f}",
        ]
        for r in results
    ]
    print_table(title, ["Case", *timed, "Times the limit", "Speed over the fastest peer"], rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", default="", help="run the cases whose name matches this regular expression")
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    options = parser.parse_args()
    driver = load_driver(options.driver)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    np.seterr(all="ignore")
    print(
        f"dimexpr on {driver.bench_isa().decode()}; NumPy {np.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}\n"
    )

    results = [
        measure(driver, case, options.peers) for case in all_cases() if re.search(options.only, str(case))
    ]
    large = [r for r in results if r.case.shape == LARGE]
    print_grid("Time over the limit; rows, columns, all", large, lambda r: r.over_limit)
    print_grid("Speed over the fastest peer; rows, columns, all", large, lambda r: r.speedup)
    print_list("Other shapes", [r for r in results if r.case.shape != LARGE])
    print_list("Behind a peer", [r for r in results if r.speedup < 1])
    if options.json:
        options.json.write_text(json.dumps([asdict(r) for r in results], indent=1) + "\n")


if __name__ == "__main__":
    main()

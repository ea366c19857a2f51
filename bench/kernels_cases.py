"""The cases and the native driver that the CPU and CUDA kernel benchmarks share."""

import argparse
import ctypes
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

CPU, CUDA = 1, 2  # DLPack's device types.
PEERS = ("NumPy", "PyTorch", "JAX")

Repeater = Callable[[int], object]
"""Does its work that many times, and returns when it is done."""


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shape: tuple[int, ...]
    argument: tuple[int, ...]  # The axes, or the target shape.

    @property
    def output_shape(self) -> tuple[int, ...]:
        if self.op == "broadcast_to":
            return self.argument
        return tuple(size for axis, size in enumerate(self.shape) if axis not in self.argument)

    @property
    def elements(self) -> int:
        return max(math.prod(self.shape), math.prod(self.output_shape))


@dataclass(frozen=True)
class Timed:
    seconds: dict[str, float]  # Of dimexpr, the limit and each peer that ran.

    @property
    def over_limit(self) -> float:
        return self.seconds["dimexpr"] / self.seconds["limit"]

    @property
    def speedup(self) -> float:
        return min(self.seconds.get(peer, math.inf) for peer in PEERS) / self.seconds["dimexpr"]


CASES = [
    Case("var 65536 x 1024, rows", "var", (65536, 1024), (1,)),
    Case("var 65536 x 1024, columns", "var", (65536, 1024), (0,)),
    Case("var 65536 x 1024, all", "var", (65536, 1024), (0, 1)),
    Case("var 64 x 64 x 128 x 128, axes 0, 2, 3", "var", (64, 64, 128, 128), (0, 2, 3)),
    Case("var 16M x 4, rows", "var", (1 << 24, 4), (1,)),
    Case("var 128 x 768, rows", "var", (128, 768), (1,)),
    Case("broadcast_to 65536 x 1024, from a row", "broadcast_to", (1, 1024), (65536, 1024)),
    Case("broadcast_to 65536 x 1024, from a column", "broadcast_to", (65536, 1), (65536, 1024)),
    Case("broadcast_to 16 x 16 x 512 x 512", "broadcast_to", (16, 1, 1, 512), (16, 16, 512, 512)),
    Case("broadcast_to 16M x 4, from a column", "broadcast_to", (1 << 24, 1), (1 << 24, 4)),
]

SIGNATURES = {
    "bench_new": (c_void_p, [c_char_p, c_int, c_int, c_void_p, c_int, c_void_p, c_int]),
    "bench_workspace_size": (c_size_t, [c_void_p]),
    "bench_bind": (None, [c_void_p] * 4),
    "bench_run": (None, [c_void_p, c_int, c_int]),
    "bench_free": (None, [c_void_p]),
    "bench_isa": (c_char_p, []),
    "bench_read": (c_uint64, [c_void_p, c_size_t]),
    "bench_device_name": (c_char_p, []),
    "bench_device_new": (c_void_p, [c_size_t, c_char_p, c_size_t]),
    "bench_device_free": (None, [c_void_p]),
    "bench_device_copy": (None, [c_void_p, c_void_p, c_size_t, c_int]),
    "bench_device_wait": (None, []),
}


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    built = Path(__file__).resolve().parent.parent / "build/release/bench/kernels_driver.so"
    parser.add_argument("--driver", type=Path, default=built, help="the built kernels_driver.so")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    return parser


def load_driver(path: Path) -> ctypes.CDLL:
    if not path.exists():
        raise SystemExit(f"error: {path} is missing; build the target kernels_driver")
    driver = ctypes.CDLL(str(path.resolve()))
    for name, (result, arguments) in SIGNATURES.items():
        if hasattr(driver, name):
            getattr(driver, name).restype = result
            getattr(driver, name).argtypes = arguments
    return driver


@contextmanager
def planned(driver: ctypes.CDLL, case: Case, device: int, bits: int) -> Iterator[int]:
    shape = (c_int64 * len(case.shape))(*case.shape)
    argument = (c_int64 * len(case.argument))(*case.argument)
    handle = driver.bench_new(case.op.encode(), device, bits, shape, len(shape), argument, len(argument))
    try:
        yield handle
    finally:
        driver.bench_free(handle)


def repeating(work: Callable[[], object]) -> Repeater:
    def repeat(count: int) -> None:
        for _ in range(count):
            work()

    return repeat


def race(
    runners: Mapping[str, Repeater],
    repeats: int,
    seconds_each: float,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Returns each runner's best seconds a call. They take turns, so that they meet the same noise."""
    best = dict.fromkeys(runners, math.inf)
    spent = dict.fromkeys(runners, 0.0)
    for turn in range(40):
        for name, runner in runners.items():
            if turn < 2 or spent[name] < seconds_each:
                # Another runner may have pushed this one's data out of the cache, which takes passes to undo.
                runner(8 if best[name] < 0.001 else 1 if best[name] < 0.01 else 0)
                start = clock()
                runner(repeats)
                elapsed = clock() - start
                spent[name] += elapsed
                best[name] = min(best[name], elapsed / repeats)
    return best


def duration(seconds: float) -> str:
    scale, unit = (1e3, "ms") if seconds >= 1e-3 else (1e6, "us") if seconds >= 1e-6 else (1e9, "ns")
    return f"{seconds * scale:.{0 if seconds * scale >= 100 else 1}f} {unit}"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)

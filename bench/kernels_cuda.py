"""Times the CUDA kernels beside a device-to-device copy and PyTorch, and prints a Markdown table.

It needs only the standard library, and leaves PyTorch out if that cannot reach the device. Bytes a second
count what must be read plus what must be written, for the copy too. Exits with 77 if there is no device.
"""

import ctypes
import functools
import importlib.util
import json
import math
import random
import struct
import sys

from kernels_cases import (
    CASES,
    CUDA,
    Case,
    Repeater,
    duration,
    load_driver,
    make_parser,
    planned,
    print_table,
    race,
    repeating,
)

COPY_BYTES = 256 << 20
COPY_SHARE_TARGET = 0.85
SKIPPED = 77
STRUCT_CODES = {16: "e", 32: "f", 64: "d"}


def var(shape: tuple[int, ...], *axes: int) -> Case:
    named = f"ax{'i' if len(axes) == 1 else 'e'}s {', '.join(map(str, axes))}"
    return Case(f"var {spell(shape)}, {named}", "var", shape, axes)


def broadcast(shape: tuple[int, ...], target: tuple[int, ...]) -> Case:
    return Case(f"broadcast_to {spell(target)}, from {spell(shape)}", "broadcast_to", shape, target)


def spell(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))


def matrix_cases(rows: int) -> list[Case]:
    shape = (rows, 1024)
    return [var(shape, 1), var(shape, 0), var(shape, 0, 1), broadcast((rows, 1), shape)]


OTHER_LAYOUTS = [
    var((1 << 20, 64), 1),
    var((1 << 22, 16), 1),
    var((22_400_000, 3), 1),
    var((8193, 8193), 1),
    var((8193, 8193), 0),
    var((256, 1 << 18), 1),
    var((256, 1 << 18), 0),
    var((22_400_000, 3), 0),
    var((1 << 24, 4), 0),
    var((7_500_000, 9), 0),
    var((448, 224 * 224, 3), 1),
    var((1 << 15, 1024, 2), 0, 2),
    var((64, 64, 128, 128), 1),
    var((1024, 1344, 7, 7), 0, 2, 3),
    broadcast((1, 8193), (8193, 8193)),
    broadcast((8193, 1), (8193, 8193)),
]

TABLES = [
    ("float32", 32, CASES),
    ("float32, other layouts,", 32, OTHER_LAYOUTS),
    ("float16", 16, matrix_cases(1 << 17)),
    ("float64", 64, matrix_cases(1 << 15)),
]


def torch_peer(case: Case, bits: int) -> dict[str, Repeater]:
    if importlib.util.find_spec("torch") is None:
        return {}
    import torch

    if not torch.cuda.is_available():
        return {}
    x = torch.rand(case.shape, device="cuda", dtype=getattr(torch, f"float{bits}"))
    out = x.new_empty(case.output_shape)
    if case.op == "var":
        return {"PyTorch": repeating(lambda: torch.var(x, dim=case.argument, correction=0, out=out))}
    return {"PyTorch": repeating(lambda: out.copy_(x))}


@functools.cache
def noise(bits: int) -> bytes:
    draw = random.Random(bits)
    count = 1 << 19
    return struct.pack(f"{count}{STRUCT_CODES[bits]}", *(draw.random() for _ in range(count)))


def waiting(driver: ctypes.CDLL, runner: Repeater) -> Repeater:
    def run(count: int) -> None:
        runner(count)
        driver.bench_device_wait()

    return run


def measure(driver: ctypes.CDLL, case: Case, bits: int) -> dict[str, float]:
    with planned(driver, case, CUDA, bits) as handle:
        sizes = [bits // 8 * math.prod(shape) for shape in (case.shape, case.output_shape)]
        sizes += [driver.bench_workspace_size(handle), COPY_BYTES, COPY_BYTES]
        blocks = [driver.bench_device_new(size, noise(bits), len(noise(bits))) for size in sizes]
        driver.bench_bind(handle, *blocks[:3])
        runners: dict[str, Repeater] = {
            "dimexpr": lambda count: driver.bench_run(handle, 1, count),
            "copy": lambda count: driver.bench_device_copy(*blocks[3:], COPY_BYTES, count),
            **torch_peer(case, bits),
        }
        seconds = race({name: waiting(driver, run) for name, run in runners.items()}, 50, seconds_each=0.05)
        for block in blocks:
            driver.bench_device_free(block)
    return seconds


def make_row(case: Case, bits: int, seconds: dict[str, float]) -> list[str]:
    moved = bits // 8 * (math.prod(case.shape) + math.prod(case.output_shape))
    rate = moved / seconds["dimexpr"]
    share = rate / (2 * COPY_BYTES / seconds["copy"])
    peer = seconds.get("PyTorch")
    missed = (moved >= COPY_BYTES and share < COPY_SHARE_TARGET) or (peer and peer < seconds["dimexpr"])
    verdict = "MISSED" if missed else "met" if peer else "met, PyTorch aside"
    shown = duration(peer) if peer else "not measured"
    return [case.name, duration(seconds["dimexpr"]), f"{rate / 1e9:.0f}", f"{share:.0%}", shown, verdict]


def main() -> None:
    options = make_parser(__doc__).parse_args()
    driver = load_driver(options.driver)
    name = driver.bench_device_name() if hasattr(driver, "bench_device_name") else None
    if not name:
        print("skipped: no CUDA device, or a build without CUDA")
        sys.exit(SKIPPED)
    header = ["Case", "dimexpr", "GB/s", "Share of a copy's GB/s", "PyTorch", "Target"]
    seconds = {}
    for title, bits, cases in TABLES:
        seconds[title] = {case.name: measure(driver, case, bits) for case in cases}
        rows = [make_row(case, bits, seconds[title][case.name]) for case in cases]
        print_table(f"{title} on {name.decode()}", header, rows)
    if options.json:
        options.json.write_text(json.dumps({"device": name.decode(), "seconds": seconds}, indent=1) + "\n")


if __name__ == "__main__":
    main()

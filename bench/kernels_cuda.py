"""Times the CUDA kernels in float32 beside a device-to-device copy and PyTorch, and prints a Markdown table.

It needs only the standard library, and leaves PyTorch out if that cannot reach the device. Bytes a second
count what must be read plus what must be written, for the copy too. Exits with 77 if there is no device.
"""

import ctypes
import importlib.util
import json
import math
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


def torch_peer(case: Case) -> dict[str, Repeater]:
    if importlib.util.find_spec("torch") is None:
        return {}
    import torch

    if not torch.cuda.is_available():
        return {}
    x = torch.rand(case.shape, device="cuda")
    out = torch.empty(case.output_shape, device="cuda")
    if case.op == "var":
        return {"PyTorch": repeating(lambda: torch.var(x, dim=case.argument, correction=0, out=out))}
    return {"PyTorch": repeating(lambda: out.copy_(x))}


def waiting(driver: ctypes.CDLL, runner: Repeater) -> Repeater:
    def run(count: int) -> None:
        runner(count)
        driver.bench_device_wait()

    return run


def measure(driver: ctypes.CDLL, case: Case) -> dict[str, float]:
    with planned(driver, case, CUDA, 32) as handle:
        sizes = (
            4 * math.prod(case.shape),
            4 * math.prod(case.output_shape),
            driver.bench_workspace_size(handle),
        )
        blocks = [driver.bench_device_new(size) for size in (*sizes, COPY_BYTES, COPY_BYTES)]
        driver.bench_bind(handle, *blocks[:3])
        runners: dict[str, Repeater] = {
            "dimexpr": lambda count: driver.bench_run(handle, 1, count),
            "copy": lambda count: driver.bench_device_copy(*blocks[3:], COPY_BYTES, count),
            **torch_peer(case),
        }
        seconds = race({name: waiting(driver, run) for name, run in runners.items()}, 50, seconds_each=0.5)
        for block in blocks:
            driver.bench_device_free(block)
    return seconds


def make_row(case: Case, seconds: dict[str, float]) -> list[str]:
    moved = 4 * (math.prod(case.shape) + math.prod(case.output_shape))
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
    seconds = {case.name: measure(driver, case) for case in CASES}
    header = ["Case", "dimexpr", "GB/s", "Share of a copy's GB/s", "PyTorch", "Target"]
    print_table(f"float32 on {name.decode()}", header, [make_row(case, seconds[case.name]) for case in CASES])
    if options.json:
        options.json.write_text(json.dumps({"device": name.decode(), "seconds": seconds}, indent=1) + "\n")


if __name__ == "__main__":
    main()

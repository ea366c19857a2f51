"""Measures the memory that onnxruntime takes for three pretrained models, beside the peak of `dimexpr cost`.

It downloads the models, and exports two of them into the folder. Each measurement has a process of its own.
"""

import argparse
import ctypes
import multiprocessing
import re
import shutil
import sys
from pathlib import Path

import onnxruntime

import dimexpr

MIB = 2**20
M_MMAP_THRESHOLD = -3
TEXT_SIZES = [(1, 128), (1, 512), (8, 128), (8, 512)]
SIZES = {
    "all-MiniLM-L6-v2": [{"batch_size": batch, "sequence_length": seq} for batch, seq in TEXT_SIZES],
    "distilgpt2": [{"batch": batch, "seq": seq} for batch, seq in TEXT_SIZES],
    "resnet-50": [{"batch": batch, "height": side, "width": side} for batch in (1, 8) for side in (224, 512)],
}


def fetch(name: str, path: Path) -> None:
    sys.path.remove(str(Path(__file__).resolve().parent))  # transformers would import our kernels.py.
    import huggingface_hub
    import torch
    import transformers

    if name == "all-MiniLM-L6-v2":
        shutil.copyfile(huggingface_hub.hf_hub_download(f"Xenova/{name}", "onnx/model.onnx"), path)
        return
    if name == "distilgpt2":
        model = transformers.AutoModelForCausalLM.from_pretrained(f"distilbert/{name}", use_cache=False)
        example, axes = torch.ones(2, 9, dtype=torch.int64), {0: "batch", 1: "seq"}
    else:
        model = transformers.AutoModelForImageClassification.from_pretrained(f"microsoft/{name}")
        example, axes = torch.ones(2, 3, 224, 224), {0: "batch", 2: "height", 3: "width"}
    torch.onnx.export(model.eval(), (example,), path, dynamic_shapes=[axes], verbose=False)


def resident(field: str) -> int:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)


def growth_over_runs(path: Path, sizes: dict[str, int], has_arena: bool) -> int:
    """Returns how far resident memory rises above that of the loaded session, with the inputs."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 65536)  # So that what is freed stops being resident.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = has_arena
    session = onnxruntime.InferenceSession(path, options)
    feeds = dimexpr.random_inputs(path, bind=sizes)
    libc.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = resident("VmRSS") - sum(array.nbytes for array in feeds.values())
    for _ in range(3):  # From its second run on, it allocates by the pattern of the first.
        session.run(None, feeds)
    return resident("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    print("| Model | Sizes | Our peak, MiB | onnxruntime, MiB | Ratio | Without its arena, MiB | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for name, points in SIZES.items():
            path = folder / f"{name}.onnx"
            if not path.exists():
                fresh.apply(fetch, (name, path))
            for sizes in points:
                ours = int(dimexpr.cost(path, bind=sizes).peak_bytes)
                theirs = (fresh.apply(growth_over_runs, (path, sizes, arena)) for arena in (True, False))
                cells = " | ".join(f"{each / MIB:,.1f} | {each / ours:.2f}" for each in theirs)
                label = " x ".join(map(str, sizes.values()))
                print(f"| {name} | {label} | {ours / MIB:,.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Exports PyTorch programs and records real runs of them, for compare.py.

Each is saved as exported, NAME.pt2, and after run_decompositions(), NAME_core.pt2.
It needs torch, and for the models torchvision, transformers and timm. Nothing is downloaded.
"""

import argparse
import json
import logging
import multiprocessing
import sys
import time
import warnings
from fnmatch import fnmatch
from pathlib import Path

import torch
from torch.export import ExportedProgram
from torch_archive import read_graph, shrink, targets
from torch_case import Case, function
from torch_export import export
from torch_run import first_line
from torch_truth import record_truth

TIMEOUT_SECONDS = 240


def save(case: Case, program: ExportedProgram, path: Path) -> str:
    """Writes the archive and its truth, or neither."""
    try:
        torch.export.save(program, path)
        truth = record_truth(case, program, read_graph(path)["tensor_values"])
    except Exception:
        path.unlink(missing_ok=True)
        raise
    path.with_suffix(".truth.json").write_text(json.dumps({"file": path.name, **truth}))
    return f"{len(truth['values'])} tensors, {len(truth['bindings'])} runs, {len(truth['rejected'])} rejected"


def record(case: Case, folder: Path) -> None:
    name, start = case.name, time.monotonic()
    try:
        program = export(case)
        exported = save(case, program, folder / f"{name}.pt2")
        name += "_core"
        core = save(case, program.run_decompositions(), folder / f"{name}.pt2")
    except Exception as error:  # noqa: BLE001 - export raises every kind.
        sys.exit(f"{name}: FAILED: {type(error).__name__}: {first_line(error)}")
    print(f"{case.name}: {exported}; core: {core}; {time.monotonic() - start:.1f} s", flush=True)


def record_apart(case: Case, folder: Path) -> bool:
    """Records in a process of its own, since a kernel may crash at an extreme size."""
    process = multiprocessing.get_context("fork").Process(target=record, args=(case, folder))
    process.start()
    process.join(TIMEOUT_SECONDS)
    process.kill()
    process.join()
    if process.exitcode not in (0, 1):
        print(f"{case.name}: FAILED: crashed or timed out ({process.exitcode})", file=sys.stderr)
    return process.exitcode == 0


def prepare_torch() -> None:
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    # The first export imports much of torch. Forked processes inherit that.
    export(function("first", "n,4", lambda x: x.softmax(1))).run_decompositions().module()


def core_operators() -> set[str]:
    names = (
        name.removeprefix("aten::").partition(".")
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::")
    )
    overloads = (getattr(getattr(torch.ops.aten, name), overload or "default") for name, _, overload in names)
    return {f"torch.ops.{overload}" for overload in overloads if torch.Tag.core in overload.tags}


def print_coverage(folder: Path) -> None:
    reached = {target for path in folder.glob("*.pt2") for target in targets(read_graph(path))}
    (folder / "targets.txt").write_text("".join(f"{target}\n" for target in sorted(reached)))
    missing = sorted(name.removeprefix("torch.ops.") for name in core_operators() - reached)
    print(
        f"{len(reached)} operators, listed in targets.txt; core operators not reached: {', '.join(missing) or 'none'}"
    )


def load_cases(operators: bool) -> list[Case]:
    """Imports only the table that is wanted, since the models need more packages."""
    if operators:
        from torch_operators import OPERATORS

        return OPERATORS
    from torch_models import MODELS

    return MODELS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--operators", action="store_true", help="record small programs instead of models")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the names of the programs to record")
    parser.add_argument("--missing", action="store_true", help="skip those that the folder has already")
    parser.add_argument("--small", action="store_true", help="keep only what dimexpr reads of an archive")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    cases = [case for case in load_cases(arguments.operators) if fnmatch(case.name, arguments.only)]
    if arguments.missing:
        cases = [case for case in cases if not (arguments.out / f"{case.name}_core.truth.json").exists()]
    prepare_torch()
    recorded = sum(record_apart(case, arguments.out) for case in cases)
    print(f"{recorded}/{len(cases)} programs recorded")
    if arguments.small:
        for path in arguments.out.glob("*.pt2"):
            shrink(path)
    if arguments.operators:
        print_coverage(arguments.out)
    return int(recorded < len(cases))


if __name__ == "__main__":
    sys.exit(main())

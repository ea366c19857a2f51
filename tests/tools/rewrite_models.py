#!/usr/bin/env python3
"""Write the forms of a model that onnxruntime's optimisers and quantisers give, beside the model.

They use the com.microsoft operators, and are meant for compare_with_onnxruntime.py.
"""

import argparse
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.transformers import optimizer


def optimise(source: Path, target: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(target)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def fuse_transformer(source: Path, target: Path) -> None:
    optimizer.optimize_model(str(source), opt_level=0).save_model_to_file(str(target))


def quantise_dynamically(source: Path, target: Path) -> None:
    quantization.quantize_dynamic(source, target, weight_type=quantization.QuantType.QUInt8)
    optimise(target, target)


class OneBatch:
    """Calibration data: ones, at sizes that are a multiple of 32 where the ranges allow it."""

    def __init__(self, path: Path) -> None:
        ranges = json.loads(path.with_suffix(".sizes.json").read_text())
        sizes = {name: high // 32 * 32 or high for name, (_, high) in ranges.items()}
        feeds = {}
        for value in onnx.load(path).graph.input:
            tensor = value.type.tensor_type
            shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
            feeds[value.name] = np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        self.batches = iter([feeds])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.batches, None)


def quantise_statically(source: Path, target: Path) -> None:
    quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
    quantization.quantize_static(
        target,
        target,
        OneBatch(source),
        quant_format=quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
    )
    optimise(target, target)


FORMS: dict[str, Callable[[Path, Path], None]] = {
    "optimised": optimise,
    "fused": fuse_transformer,
    "dynamic_int8": quantise_dynamically,
    "static_int8": quantise_statically,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=FORMS)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx", help="from export_models.py")
    arguments = parser.parse_args()
    for source in arguments.models:
        target = source.with_stem(f"{source.stem}_{arguments.form}")
        FORMS[arguments.form](source, target)
        shutil.copy(source.with_suffix(".sizes.json"), target.with_suffix(".sizes.json"))


if __name__ == "__main__":
    main()

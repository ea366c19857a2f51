#!/usr/bin/env python3
"""Export small models at a fixed batch, unfreeze them, and compare them with PyTorch at other batches.

Weights are random and nothing is downloaded. A model that mixes samples must be refused, and any other should be
repaired. The exit status is 1 if a written model is wrong.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torchvision
from export_models import MODELS, TEXT, Yolo, transformer
from torch import Tensor, nn
from torch.nn import functional


class Module(nn.Module):
    """A function of some layers and the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)
        self.token = nn.Parameter(torch.randn(1, 1, 8))

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(self, *inputs)


def with_class_token(m: Module, x: Tensor) -> Any:
    return m.layers[0](torch.cat([m.token.repeat(len(x), 1, 1), x], 1))[:, 0]


def with_learnt_state(m: Module, x: Tensor) -> Any:
    return m.layers[0](x, m.token.expand(1, len(x), 8).contiguous())[0]


def with_given_state(m: Module, x: Tensor, h: Tensor, c: Tensor) -> Any:
    y, state = m.layers[0](x, (h, c))
    return y, *state


def siamese(m: Module, left: Tensor, right: Tensor) -> Any:
    a, b = m.layers[0](torch.cat([left, right])).split([len(left), len(right)])
    return functional.cosine_similarity(a.flatten(1), b.flatten(1))


def per_frame(m: Module, video: Tensor) -> Any:
    features = m.layers[0](video.flatten(0, 1)).mean((2, 3))
    return m.layers[1](features.view(len(video), -1, 8))[0][:, -1]


def last_token(m: Module, x: Tensor) -> Any:
    return m.layers[0](x)[torch.arange(len(x)), x[..., 0].argmax(1)]


def transformed(m: Module, x: Tensor) -> Any:
    theta = m.layers[0](x.mean((2, 3))).view(-1, 2, 3)
    return functional.grid_sample(x, functional.affine_grid(theta, list(x.shape), False), align_corners=False)


def encoder(batch_first: bool) -> nn.Module:
    return nn.TransformerEncoderLayer(8, 2, 16, batch_first=batch_first)


@dataclass(frozen=True)
class Export:
    """In a shape, None is the batch. `output_axes` are 0 where not given."""

    build: Callable[[], nn.Module]
    shapes: list[tuple[int | None, ...]]
    dtype: torch.dtype = torch.float32
    output_axes: dict[int, int] = field(default_factory=dict)
    mixes: bool = False

    def inputs(self, batch: int) -> list[Tensor]:
        shapes = [[size or batch for size in shape] for shape in self.shapes]
        if self.dtype is torch.float32:
            return [torch.randn(shape) for shape in shapes]
        return [
            torch.randint(1 if i == 0 else 0, 50 if i == 0 else 2, shape) for i, shape in enumerate(shapes)
        ]


def masked(kind: str, **settings: Any) -> Export:
    def build() -> nn.Module:
        inner = transformer(kind, **TEXT, **settings)().get_submodule("model")
        return Module(lambda m, ids, mask: m.layers[0](ids, attention_mask=mask)[0], inner)

    return Export(build, [(None, 12), (None, 12)], torch.int64)


def known(name: str) -> Export:
    build, inputs = MODELS[name]
    return Export(build, [(None, *inputs.example[1:])], inputs.dtype)


IMAGE, SERIES = (None, 3, 32, 32), (None, 5, 8)
EXPORTS = {
    "yolo": Export(Yolo, [(None, 3, 64, 96)]),
    "swin": known("swin_ts"),
    "mobilevit": known("mobilevit_ts"),
    "shufflenet": known("shufflenet_dynamo"),
    "speech_enhancer": known("speech_enhancer_ts"),
    "convbert": known("convbert_ts"),
    "vit": Export(lambda: torchvision.models.VisionTransformer(32, 8, 1, 2, 320, 16, representation_size=8), [IMAGE]),
    "roberta": masked("roberta"),
    "gpt_neox": masked("gpt_neox"),
    "mistral": masked("mistral", num_key_value_heads=1),
    "class_token": Export(lambda: Module(with_class_token, encoder(True)), [SERIES]),
    "sequence_first": Export(lambda: Module(lambda m, x: m.layers[0](x), encoder(False)), [(5, None, 8)], output_axes={0: 1}),
    "learnt_state": Export(lambda: Module(with_learnt_state, nn.GRU(8, 8, batch_first=True)), [SERIES]),
    "given_state": Export(lambda: Module(with_given_state, nn.LSTM(8, 6, 3, batch_first=True)),
                          [SERIES, (3, None, 6), (3, None, 6)], output_axes={1: 1, 2: 1}),
    "siamese": Export(lambda: Module(siamese, nn.Conv2d(3, 4, 3)), [IMAGE, IMAGE]),
    "video": Export(lambda: Module(per_frame, nn.Conv2d(3, 8, 3), nn.LSTM(8, 4, batch_first=True)), [(None, 4, 3, 8, 8)]),
    "last_token": Export(lambda: Module(last_token, nn.Linear(8, 4)), [SERIES]),
    "spatial_transformer": Export(lambda: Module(transformed, nn.Linear(3, 6)), [IMAGE]),
    "centred": Export(lambda: Module(lambda _, x: x - x.mean(0)), [SERIES], mixes=True),
    "similarity": Export(lambda: Module(lambda _, x: (x @ x.T).softmax(1)), [(None, 8)], mixes=True),
}  # fmt: skip


def randomised(model: nn.Module) -> nn.Module:
    """Layers that start at 0 would hide a fault."""
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model.eval()


def agrees(export: Export, model: nn.Module, path: Path, names: list[str]) -> bool:
    """PyTorch runs each sample alone, so a model that mixes them cannot pass."""
    session = onnxruntime.InferenceSession(path)
    for batch in (1, 2, 5):
        samples = [export.inputs(1) for _ in range(batch)]
        feeds = {
            name: torch.cat(parts, shape.index(None)).numpy()
            for name, shape, parts in zip(names, export.shapes, zip(*samples, strict=True), strict=True)
        }
        results = [result if isinstance(result := model(*sample), tuple) else [result] for sample in samples]
        for i, (got, parts) in enumerate(
            zip(session.run(None, feeds), zip(*results, strict=True), strict=True)
        ):
            want = torch.cat(parts, export.output_axes.get(i, 0)).detach().numpy()
            if got.shape != want.shape or not np.allclose(got, want, 1e-3, 1e-4):
                return False
    return True


def judge(dimexpr: str, export: Export, dynamo: bool, batch: int, source: Path) -> tuple[str, str]:
    torch.manual_seed(0)
    model, names = randomised(export.build()), [f"x{i}" for i in range(len(export.shapes))]
    try:
        torch.onnx.export(model, tuple(export.inputs(batch)), source, input_names=names, dynamo=dynamo,
                          opset_version=20, verbose=False)  # fmt: skip
    except Exception as error:  # noqa: BLE001, as the exporters have no one base.
        return "not exported", type(error).__name__
    target = source.with_suffix(".dynamic.onnx")
    axes = [f"--axis={name}={shape.index(None)}" for name, shape in zip(names, export.shapes, strict=True)]
    done = subprocess.run(
        [dimexpr, "unfreeze", source, "-o", target, *axes], capture_output=True, text=True, check=False
    )
    if done.returncode:
        return "rightly refused" if export.mixes else "refused", (done.stdout or done.stderr).splitlines()[0]
    return "repaired" if agrees(export, model, target, names) and not export.mixes else "wrong", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPORTS, default=list(EXPORTS), metavar="NAME")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for the models")
    parser.add_argument("--dimexpr", default=os.environ.get("DIMEXPR", "dimexpr"), help="the command to test")
    arguments = parser.parse_args()
    verdicts = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.save or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, dynamo, batch in itertools.product(arguments.only, (False, True), (1, 2)):
            source = folder / f"{name}_{'dynamo' if dynamo else 'ts'}_{batch}.onnx"
            verdict, detail = judge(arguments.dimexpr, EXPORTS[name], dynamo, batch, source)
            verdicts[verdict] += 1
            print(f"{source.stem}: {verdict} {detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return 1 if verdicts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())

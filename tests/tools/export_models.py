#!/usr/bin/env python3
"""Export small models with random weights, for compare_with_onnxruntime.py. Nothing is downloaded.

Each NAME.onnx gets a NAME.sizes.json with the range over which to sweep each input size.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Inputs:
    """A model's one input: its axes, each a fixed size or a name, and how the names vary."""

    axes: tuple[int | str, ...]
    example: tuple[int, ...]
    ranges: dict[str, tuple[int, int]]
    dtype: torch.dtype = torch.float32


IMAGE = Inputs(
    ("batch", 3, "height", "width"), (2, 3, 64, 96), {"batch": (1, 3), "height": (1, 100), "width": (1, 100)}
)
TOKENS = Inputs(("batch", "seq"), (2, 12), {"batch": (1, 3), "seq": (1, 60)}, torch.int64)
AUDIO = Inputs(("batch", "samples"), (2, 1000), {"batch": (1, 3), "samples": (1, 1200)})

TEXT: dict[str, Any] = {
    "vocab_size": 50,
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": 40,
}


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.SiLU())


class UNet(nn.Module):
    """Three poolings, transposed convolutions and skip connections."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(convolution(i, o) for i, o in [(3, 4), (4, 8), (8, 16)])
        self.bottom = convolution(16, 32)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * c, c, 2, 2) for c in (16, 8, 4))
        self.merge = nn.ModuleList(convolution(2 * c, c) for c in (16, 8, 4))

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            skips.append(down(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([up(x), skips.pop()], 1))
        return x


class Yolo(nn.Module):
    """A strided backbone, pyramid pooling, a top-down neck and heads flattened over all anchors."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(convolution(i, 4, 2) for i in (3, 4, 4, 4, 4))
        self.pooled = convolution(8, 4)
        self.neck = nn.ModuleList(convolution(8, 4) for _ in range(2))
        self.head = nn.Conv2d(4, 6, 1)

    def forward(self, x: Tensor) -> Tensor:
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        levels = [self.pooled(torch.cat([features.pop(), functional.max_pool2d(x, 5, 1, 2)], 1))]
        for neck in self.neck:
            larger = functional.interpolate(levels[-1], scale_factor=2.0)
            levels.append(neck(torch.cat([larger, features.pop()], 1)))
        return torch.cat([self.head(level).flatten(2) for level in levels], 2)


class SpeechEnhancer(nn.Module):
    """A spectrogram, a dilated convolution and a bidirectional GRU."""

    def __init__(self) -> None:
        super().__init__()
        self.window = nn.Parameter(torch.hann_window(64))
        self.convolution = nn.Conv1d(33, 8, 3, 2, dilation=2)
        self.gru = nn.GRU(8, 6, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.stft(x, 64, 16, window=self.window, return_complex=False)
        features: Tensor = self.gru(self.convolution(spectrum.square().sum(-1)).transpose(1, 2))[0]
        return features


class FirstOutput(nn.Module):
    """Makes a Transformers model return one tensor."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        first: Tensor = self.model(x)[0]
        return first


def transformer(kind: str, **settings: Any) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        config = transformers.AutoConfig.for_model(kind, use_cache=False, **settings)
        return FirstOutput(transformers.AutoModel.from_config(config, attn_implementation="eager"))

    return build


# A name that ends in _dynamo uses torch.export; the others use TorchScript.
MODELS: dict[str, tuple[Callable[[], nn.Module], Inputs]] = {
    "unet_ts": (UNet, IMAGE),
    "unet_dynamo": (UNet, IMAGE),
    "yolo_ts": (Yolo, IMAGE),
    "swin_ts": (transformer("swin", embed_dim=8, depths=[2, 1], num_heads=[1, 2], window_size=4), IMAGE),
    "wav2vec2_ts": (transformer("wav2vec2", conv_dim=[4] * 7, num_conv_pos_embeddings=8, **TEXT), AUDIO),
    "bert_ts": (transformer("bert", **TEXT), TOKENS),
    "albert_ts": (transformer("albert", embedding_size=8, **TEXT), TOKENS),
    "convbert_ts": (transformer("convbert", embedding_size=16, conv_kernel_size=3, **TEXT), TOKENS),
    "mpnet_ts": (transformer("mpnet", **TEXT), TOKENS),
    "funnel_ts": (
        transformer("funnel", vocab_size=50, block_sizes=[1, 1], num_decoder_layers=1, d_model=16, n_head=2,
                    d_head=8, d_inner=24, architectures=["FunnelModel"]),
        TOKENS,
    ),
    "opt_dynamo": (transformer("opt", ffn_dim=24, word_embed_proj_dim=16, **TEXT), TOKENS),
    "gpt_neox_dynamo": (transformer("gpt_neox", **TEXT), TOKENS),
    "clip_text_dynamo": (transformer("clip_text_model", bos_token_id=0, eos_token_id=1, **TEXT), TOKENS),
    "convnext_ts": (transformer("convnext", hidden_sizes=[4, 8, 8, 8], depths=[1, 1, 1, 1]), IMAGE),
    "mobilevit_ts": (
        transformer("mobilevit", hidden_sizes=[8, 8, 8], neck_hidden_sizes=[8] * 7, num_attention_heads=2),
        IMAGE,
    ),
    "pvt_v2_ts": (
        transformer("pvt_v2", depths=[1] * 4, hidden_sizes=[4, 8, 8, 8], num_attention_heads=[1, 2, 2, 2]),
        IMAGE,
    ),
    "densenet_ts": (lambda: torchvision.models.DenseNet(4, (1, 2, 1, 1), 8, num_classes=5), IMAGE),
    "googlenet_ts": (lambda: torchvision.models.GoogLeNet(5, aux_logits=False, init_weights=False), IMAGE),
    "shufflenet_dynamo": (lambda: torchvision.models.ShuffleNetV2([2, 1, 1], [8, 8, 16, 16, 16], 5), IMAGE),
    "speech_enhancer_ts": (SpeechEnhancer, AUDIO),
}  # fmt: skip


def export(name: str, folder: Path) -> None:
    build, inputs = MODELS[name]
    torch.manual_seed(0)
    dynamic = {axis: size for axis, size in enumerate(inputs.axes) if isinstance(size, str)}
    options: dict[str, Any] = (
        {"dynamo": True, "dynamic_shapes": (dynamic,), "external_data": False, "verbose": False}
        if name.endswith("_dynamo")
        else {"dynamo": False, "dynamic_axes": {"x": dynamic}, "opset_version": 18}
    )
    example = torch.ones(inputs.example, dtype=inputs.dtype)
    torch.onnx.export(build().eval(), (example,), folder / f"{name}.onnx", input_names=["x"], **options)
    (folder / f"{name}.sizes.json").write_text(json.dumps(inputs.ranges))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS), metavar="NAME")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        export(name, arguments.folder)
        print(name, flush=True)


if __name__ == "__main__":
    main()

"""Architectures to record, in tiny configurations with random weights."""

# Without PyTorch, nn.Module has no type.
# mypy: disallow-subclassing-any=False

from collections.abc import Callable
from typing import Any

import timm
import torch
import torch_networks as own
import transformers
from torch import nn
from torch_case import Case
from torchvision import models


class Outputs(nn.Module):
    """Gives a model's tensors alone, since export cannot save the classes that hold them."""

    def __init__(self, model: nn.Module, **fixed: Any) -> None:
        super().__init__()
        self.model, self.fixed = model, fixed

    def forward(self, inputs: dict[str, torch.Tensor]) -> list[torch.Tensor]:
        outputs = self.model(**inputs, **self.fixed).values()
        return [output for output in outputs if isinstance(output, torch.Tensor)]


class CachedOutputs(nn.Module):
    """Takes and gives the cache of a decoder of one layer as two tensors."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, tokens: torch.Tensor, mask: torch.Tensor, past: list[torch.Tensor]
    ) -> list[torch.Tensor]:
        cache = transformers.DynamicCache()
        cache.update(*past, 0)
        logits = self.model(tokens, attention_mask=mask, past_key_values=cache).logits
        return [logits, cache.layers[0].keys, cache.layers[0].values]


def hugging_face(
    name: str, config: dict[str, Any], wrapper: type[nn.Module] = Outputs, **fixed: Any
) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        model = getattr(transformers, name)
        return wrapper(model(model.config_class(**config)), **fixed)

    return build


def named(*names: str) -> Callable[..., dict[str, Any]]:
    return lambda *inputs: {"inputs": dict(zip(names, inputs, strict=True))}


def text(name: str, model: str, config: dict[str, Any], **options: Any) -> Case:
    build = hugging_face(model, config)
    return Case(name, build, "i64<50:b,t i64<2:b,t", keywords=named("input_ids", "attention_mask"), **options)


def vision(name: str, build: Callable[[], nn.Module], side: int = 96, **options: Any) -> Case:
    sizes = [
        {"b": 2, "h": side, "w": side + 32},
        {"h": side + 32, "w": side + 64},
        {"h": side + 19, "w": side + 5},
    ]
    return Case(name, build, "b,3,h,w", sizes, **options)


def pixels(name: str, model: str, config: dict[str, Any], side: int = 96, **fixed: Any) -> Case:
    return vision(name, hugging_face(model, config, **fixed), side, keywords=named("pixel_values"))


def deeplab() -> nn.Module:
    backbone = nn.Sequential(nn.Conv2d(3, 8, 7, 2, 3), nn.MaxPool2d(3, 2, 1), nn.Conv2d(8, 8, 3, 2, 2, 2))
    features = models._utils.IntermediateLayerGetter(backbone, {"2": "out"})
    return Outputs(models.segmentation.DeepLabV3(features, models.segmentation.deeplabv3.DeepLabHead(8, 5)))


def inception() -> nn.Module:
    blocks = models.inception
    stem = [blocks.BasicConv2d(3, 8, kernel_size=3, stride=2), nn.MaxPool2d(3, 2, ceil_mode=True)]
    return nn.Sequential(*stem, blocks.InceptionA(8, 8), blocks.InceptionB(232), blocks.InceptionC(712, 8))


def shifted_windows() -> nn.Module:
    return models.SwinTransformer([4, 4], 8, [2, 1], [2, 2], [4, 4], num_classes=5)


ENCODER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
TEXT = {**ENCODER, "vocab_size": 50, "max_position_embeddings": 64, "use_cache": False, "pad_token_id": 0}
DECODER = {**TEXT, "num_attention_heads": 4, "num_key_value_heads": 2}
SEQ2SEQ = {"d_model": 16, "vocab_size": 50, "use_cache": False, "pad_token_id": 0} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 24}.items()
}
PATCHES = {**ENCODER, "image_size": 32, "patch_size": 8}
WAVES = {
    **ENCODER,
    "conv_dim": (8, 8),
    "conv_stride": (5, 2),
    "conv_kernel": (10, 3),
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
DEBERTA = {**TEXT, "relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]}
DETR = {
    **SEQ2SEQ,
    "num_queries": 5,
    "backbone_config": transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], out_features=["stage2"]
    ),
}
WAVE_SIZES = [{"t": 400}, {"t": 777}]

MODELS = [
    Case(
        "unet",
        own.UNet,
        "b,3,h,w",
        [{"h": 24, "w": 32}, {"h": 28, "w": 44}, {"h": 8, "w": 12}, {"h": 4, "w": 4}],
    ),
    Case("unet_derived", own.UNet, "b,3,4*h,4*w", ranges={"h": (2, 32), "w": (3, 40)}),
    Case("tagger", own.Tagger, "i64<50:b,t", [{"t": 6}]),
    Case("translator", own.Translator, "b,t,16 b,m,16 bool:b,t"),
    Case(
        "cached_decoder",
        own.CachedDecoder,
        "i64<50:b,n" + " b,2,t,8" * 4,
        [{}, {"t": 59}, {"t": 60}, {"t": 63, "n": 1}],
        keywords=lambda tokens, *past: {"tokens": tokens, "cache": [list(past[:2]), list(past[2:])]},
    ),
    Case("routed_experts", own.RoutedExperts, "b,t,8"),
    Case("video", own.video_net, "b,3,d,h,w", [{"h": 32, "w": 40}]),
    Case("warper", own.Warper, "b,3,h,w"),
    Case("spectrogram", own.Spectrogram, "b,t", WAVE_SIZES),
    Case("detector", own.Detector, "b,3,h,w", [{"h": 24, "w": 32}]),
    Case("early_exit", own.EarlyExit, "b,t,8", ranges={"b": (1, 16)}),
    Case("mixed_precision", own.MixedPrecision, "b,t,8", ranges={"t": (5, 100)}),
    text(
        "gpt2", "GPT2LMHeadModel", {**TEXT, "attn_implementation": "eager"}, sizes=[{}, {"t": 64}, {"t": 65}]
    ),
    text("mixtral", "MixtralForCausalLM", {**DECODER, "num_local_experts": 3, "sliding_window": 8}),
    text(
        "gemma2", "Gemma2ForCausalLM", {**DECODER, "head_dim": 8, "sliding_window": 8}, ranges={"b": (1, 8)}
    ),
    text("mamba", "MambaForCausalLM", {**TEXT, "state_size": 4}, sizes=[{"t": 6}]),
    text("deberta", "DebertaV2Model", DEBERTA, sizes=[{}, {"t": 64}, {"t": 65}]),
    text("bloom", "BloomForCausalLM", TEXT),
    Case(
        "qwen2_cache",
        hugging_face("Qwen2ForCausalLM", DECODER, CachedOutputs),
        "i64<50:b,n i64<2:b,t+n b,2,t,4 b,2,t,4",
        keywords=lambda tokens, mask, *past: {"tokens": tokens, "mask": mask, "past": list(past)},
    ),
    Case(
        "bart",
        hugging_face("BartForConditionalGeneration", {**SEQ2SEQ, "max_position_embeddings": 64}),
        "i64<50:b,t i64<50:b,m",
        [{}, {"t": 64}, {"t": 65}, {"m": 65}],
        keywords=named("input_ids", "decoder_input_ids"),
    ),
    Case(
        "whisper",
        hugging_face(
            "WhisperModel",
            {**SEQ2SEQ, "num_mel_bins": 8, "max_source_positions": 15, "max_target_positions": 40},
        ),
        "b,8,30 i64<50:b,t",
        [{}, {"t": 40}, {"t": 41}],
        keywords=named("input_features", "decoder_input_ids"),
    ),
    Case(
        "conformer",
        hugging_face("Wav2Vec2ConformerModel", WAVES),
        "b,t",
        WAVE_SIZES,
        keywords=named("input_values"),
    ),
    Case(
        "clip",
        hugging_face("CLIPModel", {"text_config": TEXT, "vision_config": PATCHES, "projection_dim": 8}),
        "i64<50:n,t b,3,32,32",
        keywords=named("input_ids", "pixel_values"),
    ),
    pixels("vit", "ViTModel", PATCHES, 48, interpolate_pos_encoding=True),
    pixels("convnext", "ConvNextV2Model", {"hidden_sizes": [8, 16], "depths": [1, 1], "num_stages": 2}, 48),
    pixels("detr", "DetrForObjectDetection", DETR, 48),
    vision("efficientnet", lambda: timm.create_model("test_efficientnet", num_classes=5)),
    vision("densenet", lambda: models.DenseNet(4, (2, 1, 1), 8, num_classes=5), 48),
    vision("shufflenet", lambda: models.ShuffleNetV2([2, 1, 1], [8, 8, 16, 16, 32], 5)),
    vision("inception", inception, 48),
    vision("deeplab", deeplab, 48, keywords=named("x")),
    vision("swin", shifted_windows, 64),
]

"""Small networks of kinds that no library of models has ready."""

# Without PyTorch, nn.Module has no type.
# mypy: disallow-subclassing-any=False

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def conv_block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([conv_block(3, 4), conv_block(4, 8)])
        self.middle = conv_block(8, 16)
        self.up = nn.ModuleList([nn.ConvTranspose2d(16, 8, 2, 2), nn.ConvTranspose2d(8, 4, 3, 2, 1, 1)])
        self.merge = nn.ModuleList([conv_block(16, 8), conv_block(8, 4)])

    def forward(self, image: Tensor) -> Tensor:
        skips = []
        for block in self.down:
            skips.append(block(image))
            image = F.max_pool2d(skips[-1], 2)
        image = self.middle(image)
        for up, merge in zip(self.up, self.merge, strict=True):
            image = merge(torch.cat([skips.pop(), up(image)], 1))
        return image


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(50, 8)
        self.lstm = nn.LSTM(8, 6, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(12, 5, batch_first=True)
        self.head = nn.Linear(5, 7)

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        states, (hidden, cell) = self.lstm(self.embed(tokens))
        states, last = self.gru(states)
        return self.head(states).log_softmax(-1), hidden, cell, last


class Translator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.transformer = nn.Transformer(16, 2, 1, 1, 24, batch_first=True)

    def forward(self, source: Tensor, target: Tensor, padding: Tensor) -> Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(target.size(1))
        return self.transformer(
            source, target, tgt_mask=mask, tgt_is_causal=True, memory_key_padding_mask=padding
        )


class CachedDecoder(nn.Module):
    """Grouped-query attention with rotary positions, whose cache is a list of pairs."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(50, 32)
        self.norm = nn.RMSNorm(32)
        self.projections = nn.ModuleList(nn.Linear(32, 64) for _ in range(2))
        self.register_buffer("turns", torch.polar(torch.ones(64, 4), torch.rand(64, 4)), persistent=False)

    def rotate(self, heads: Tensor, start: int) -> Tensor:
        pairs = torch.view_as_complex(heads.reshape(*heads.shape[:-1], -1, 2))
        return torch.view_as_real(pairs * self.turns[start : start + heads.size(2)]).flatten(3)

    def forward(self, tokens: Tensor, cache: list[list[Tensor]]) -> tuple[Tensor, list[list[Tensor]]]:
        x, start, grown = self.embed(tokens), cache[0][0].size(2), []
        mask = torch.ones(x.size(1), start + x.size(1), dtype=torch.bool).tril(start)
        for projection, (keys, values) in zip(self.projections, cache, strict=True):
            parts = projection(self.norm(x)).split([32, 16, 16], -1)
            q, k, v = (part.unflatten(-1, (-1, 8)).transpose(1, 2) for part in parts)
            grown.append([torch.cat([keys, self.rotate(k, start)], 2), torch.cat([values, v], 2)])
            mixed = F.scaled_dot_product_attention(self.rotate(q, start), *grown[-1], mask, enable_gqa=True)
            x = x + mixed.transpose(1, 2).flatten(2)
        return x[:, -1] @ self.embed.weight.T, grown


class RoutedExperts(nn.Module):
    """Each expert sees only the tokens that chose it, so its sizes follow the data."""

    def __init__(self) -> None:
        super().__init__()
        self.router = nn.Linear(8, 3)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(8, 24), nn.GLU(), nn.Linear(12, 8)) for _ in range(3)
        )

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.view(-1, 8)
        weights, chosen = self.router(tokens).softmax(-1).topk(2)
        total = torch.zeros_like(tokens)
        for index, expert in enumerate(self.experts):
            rows, slots = torch.where(chosen == index)
            total.index_add_(0, rows, expert(tokens[rows]) * weights[rows, slots, None])
        return total.view_as(x)


def video_net() -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(3, 4, (3, 5, 5), (1, 2, 2), (1, 2, 2)),
        nn.BatchNorm3d(4),
        nn.MaxPool3d((1, 3, 3), (1, 2, 2), ceil_mode=True),
        nn.Conv3d(4, 8, 3, padding="same", dilation=2, groups=2),
        nn.InstanceNorm3d(8, affine=True),
        nn.AvgPool3d(2),
        nn.Upsample(scale_factor=1.5, mode="trilinear"),
        nn.AdaptiveAvgPool3d((None, 1, 1)),
        nn.Flatten(2),
    )


class Warper(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.flow = nn.Conv2d(12, 8, 3, padding=1, padding_mode="reflect")
        self.enlarge = nn.Sequential(nn.Conv2d(3, 27, 3, padding=1), nn.PReLU(27), nn.PixelShuffle(3))

    def forward(self, image: Tensor) -> Tensor:
        flow = F.pixel_shuffle(self.flow(F.pixel_unshuffle(image, 2)), 2)
        axes = [torch.arange(size) * (2 / size) - 1 for size in image.shape[2:]]
        grid = torch.stack(torch.meshgrid(*axes, indexing="ij"), -1) + flow.permute(0, 2, 3, 1)
        warped = F.grid_sample(image, grid, align_corners=True)
        return self.enlarge(warped) + F.interpolate(image, scale_factor=3, mode="bicubic")


class Spectrogram(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(64))
        self.mel = nn.Parameter(torch.rand(33, 10))
        self.conv = nn.Conv1d(10, 6, 3, 2)

    def forward(self, wave: Tensor) -> Tensor:
        emphasised = torch.cat([wave[:, :1], wave[:, 1:] - 0.97 * wave[:, :-1]], 1)
        power = torch.stft(emphasised, 64, 20, window=self.window, return_complex=True).abs() ** 2
        features = torch.einsum("bft,fm->bmt", power, self.mel).clamp(min=1e-6).log10()
        return self.conv((features - features.mean(-1, keepdim=True)) / features.std(-1, keepdim=True))


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(3, 7, 4, 4)

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        boxes, logits = self.head(image).flatten(2).transpose(1, 2).flatten(0, 1).split([4, 3], 1)
        scores, labels = logits.sigmoid().max(1)
        best, order = scores.topk(torch.sym_min(20, scores.size(0)))
        kept = boxes[order][best > 0.7]
        corners = torch.maximum(kept[:, None, :2], kept[None, :, :2])
        count = (labels == 1).sum().item()
        torch._check(count >= 0)
        return corners.prod(-1), torch.nonzero(labels == 2).squeeze(1), image.new_zeros(count, 4)


class EarlyExit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cheap = nn.Linear(8, 4)
        self.costly = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 4))

    def forward(self, x: Tensor) -> Tensor:
        y = torch.cond(x.mean() > 0, lambda x: self.cheap(x), lambda x: self.costly(x), (x,))
        return torch.cond(x.size(1) > 8, lambda y: y.mean(1), lambda y: y.sum(1), (y,))


class MixedPrecision(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(8, 8, 3)
        self.linear = nn.Linear(8, 6)

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        with torch.no_grad():
            scale = x.abs().amax(1, keepdim=True)
        with torch.autocast("cpu", torch.bfloat16):
            low = self.linear(self.conv((x / scale).mT).mT)
            with torch.autocast("cpu", enabled=False):
                exact = low.float() @ low.float().mT
            again = exact @ exact
        return low, exact + again, scale

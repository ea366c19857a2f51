"""Whole architectures for record_paddle.py, shrunk, with random weights."""

from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.vision import models, ops
from paddle_cases import Case, parse_inputs, table

Tensor = Any


def conv_bn(inputs: int, outputs: int, kernel: Any = 3, stride: Any = 1, groups: int = 1) -> Any:
    conv = nn.Conv2D(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias_attr=False)
    return nn.Sequential(conv, nn.BatchNorm2D(outputs), nn.Hardswish())


class Backbone(nn.Layer):
    """Gives maps of 8 channels at strides 4, 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_bn(3, 8, stride=2)
        self.stages = nn.LayerList([conv_bn(8, 8, stride=2, groups=groups) for groups in (1, 8, 2)])

    def forward(self, x: Tensor) -> list[Tensor]:
        x = self.stem(x)
        maps = []
        for stage in self.stages:
            x = stage(x)
            maps.append(x)
        return maps


class Attention(nn.Layer):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor, mask: Tensor = None) -> Tensor:
        qkv = self.qkv(x).reshape([0, -1, 3, self.heads, self.width // self.heads]).transpose([2, 0, 3, 1, 4])
        scores = (qkv[0] * 0.25).matmul(qkv[1].transpose([0, 1, 3, 2]))
        if mask is not None:
            scores = scores + mask
        return self.out(F.softmax(scores).matmul(qkv[2]).transpose([0, 2, 1, 3]).reshape([0, -1, self.width]))


class Block(nn.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, 2)
        self.mlp = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Dropout(0.1))

    def forward(self, x: Tensor, mask: Tensor = None) -> Tensor:
        x = x + self.attention(self.norm(x), mask)
        return x + self.mlp(x)


# OCR.


class DBNet(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.excite = nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Conv2D(8, 8, 1), nn.Hardsigmoid())
        self.head = nn.Sequential(
            conv_bn(24, 4), nn.Conv2DTranspose(4, 4, 2, 2), nn.ReLU(), nn.Conv2DTranspose(4, 1, 2, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        c2, c3, c4 = self.backbone(x)
        c4 = c4 * self.excite(c4)
        p3 = c3 + F.upsample(c4, scale_factor=2, mode="nearest", align_mode=1)
        p2 = c2 + F.upsample(p3, scale_factor=2, mode="nearest", align_mode=1)
        fused = paddle.concat([F.upsample(c4, scale_factor=4), F.upsample(p3, scale_factor=2), p2], axis=1)
        return F.sigmoid(self.head(fused))


class CRNN(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        stages = [conv_bn(3, 8, stride=2), conv_bn(8, 8, stride=(2, 1)), conv_bn(8, 8, stride=(4, 1))]
        self.features = nn.Sequential(*stages, nn.MaxPool2D(2, 2))
        self.lstm, self.classify = nn.LSTM(8, 6, 2, direction="bidirectional"), nn.Linear(12, 11)

    def forward(self, x: Tensor) -> Tensor:
        steps, _ = self.lstm(self.features(x).squeeze(2).transpose([0, 2, 1]))
        scores = F.softmax(self.classify(steps), axis=2)
        return scores, scores.argmax(2), scores.max(2)


class SVTR(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(conv_bn(3, 8, stride=2), conv_bn(8, 16, stride=2))
        self.first, self.second = Block(16), Block(16)
        self.merge, self.classify = nn.Conv2D(16, 16, 3, (2, 1), 1), nn.Linear(16, 11)

    def forward(self, x: Tensor) -> Tensor:
        x = self.embed(x)
        _, channels, height, width = x.shape
        x = self.first(x.flatten(2).transpose([0, 2, 1]))
        x = self.merge(x.transpose([0, 2, 1]).reshape([0, channels, height, width]))
        x = self.second(x.flatten(2).transpose([0, 2, 1]))
        x = F.adaptive_avg_pool2d(x.transpose([0, 2, 1]).reshape([0, channels, height // 2, -1]), [1, 10])
        return self.classify(x.squeeze(2).transpose([0, 2, 1]))


class AttentionReader(nn.Layer):
    """A spatial transformer, then a GRU cell that attends to the image for as many steps as it is wide."""

    def __init__(self) -> None:
        super().__init__()
        self.locate = nn.Sequential(conv_bn(3, 4), nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(4, 6))
        self.features, self.cell = conv_bn(3, 8, stride=2), nn.GRUCell(8 + 5, 8)
        self.score, self.classify = nn.Linear(8, 1), nn.Linear(8, 5)

    def forward(self, x: Tensor) -> Tensor:
        grid = F.affine_grid(self.locate(x).reshape([-1, 2, 3]), [x.shape[0], 3, 16, x.shape[3]])
        grid = grid.reshape([0, 16, -1, 2])  # Paddle believes that it has rank 5.
        memory = self.features(F.grid_sample(x, grid)).mean(2).transpose([0, 2, 1])
        batch = paddle.shape(memory)[0]
        hidden, token = paddle.zeros([batch, 8]), paddle.zeros([batch], "int32")
        scores = paddle.zeros([batch, 1, 5])
        for _ in range(paddle.shape(memory)[1]):
            weights = F.softmax(self.score(paddle.tanh(memory + hidden.unsqueeze(1))), axis=1)
            context = paddle.mm(weights.transpose([0, 2, 1]), memory).squeeze(1)
            hidden, _state = self.cell(paddle.concat([context, F.one_hot(token, 5)], 1), hidden)
            step = self.classify(hidden)
            scores = paddle.concat([scores, step.unsqueeze(1)], 1)
            token = step.argmax(1, dtype="int32")
        return scores[:, 1:], hidden


# Detection.


def multiclass_nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    return paddle._C_ops.multiclass_nms3(boxes, scores, None, threshold, 100, 50, 0.5, False, 1.0, -1)


class YOLOv3(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.route = Backbone(), conv_bn(8, 4, 1)
        self.heads = nn.LayerList([nn.Conv2D(8, 16, 1), nn.Conv2D(12, 16, 1)])

    def forward(self, image: Tensor, im_shape: Tensor) -> Tensor:
        _, c3, c4 = self.backbone(image)
        c3 = paddle.concat([F.interpolate(self.route(c4), scale_factor=2.0), c3], 1)
        size = paddle.cast(im_shape * 100, "int32")
        b4, s4 = ops.yolo_box(self.heads[0](c4), size, [10, 13, 16, 30], 3, 0.01, 16)
        b3, s3 = ops.yolo_box(self.heads[1](c3), size, [5, 6, 8, 15], 3, 0.01, 8)
        boxes, scores = paddle.concat([b4, b3], 1), paddle.concat([s4, s3], 1).transpose([0, 2, 1])
        found, _, counts = multiclass_nms(boxes, scores, 0.25)
        return found, counts, boxes, scores


class PPYOLOE(nn.Layer):
    """Anchor-free heads that regress a distribution, as PicoDet's do too."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.gate = Backbone(), nn.Conv2D(8, 8, 1)
        self.classify, self.regress = nn.Conv2D(8, 3, 3, padding=1), nn.Conv2D(8, 20, 3, padding=1)
        self.project = nn.Conv2D(5, 1, 1, bias_attr=False)
        self.pools = nn.LayerList([nn.MaxPool2D(size, 1, size // 2) for size in (5, 9)])

    def forward(self, image: Tensor, scale_factor: Tensor) -> Tensor:
        maps = self.backbone(image)
        maps[2] = maps[2] + self.pools[0](maps[2]) + self.pools[1](maps[2])
        points, strides, scores, distances = [], [], [], []
        for x, stride in zip(maps, (4, 8, 16)):  # noqa: B905, since Paddle's own zip takes no `strict`
            _, _, height, width = x.shape
            rows, columns = paddle.meshgrid(paddle.arange(end=height) + 0.5, paddle.arange(end=width) + 0.5)
            points.append(paddle.stack([columns, rows], -1).astype("float32").reshape([-1, 2]))
            strides.append(paddle.full([height * width, 1], stride, "float32"))
            x = F.swish(x * F.sigmoid(self.gate(F.adaptive_avg_pool2d(x, (1, 1)))))
            bins = self.regress(x).reshape([-1, 4, 5, height * width]).transpose([0, 2, 3, 1])
            distances.append(self.project(F.softmax(bins, axis=1)).squeeze(1))
            scores.append(F.sigmoid(self.classify(x)).reshape([-1, 3, height * width]))
        before, after = paddle.split(paddle.concat(distances, 1), 2, -1)
        centres = paddle.concat(points)
        boxes = paddle.concat([centres - before, centres + after], -1) * paddle.concat(strides)
        scale_y, scale_x = paddle.split(scale_factor, 2, -1)
        boxes /= paddle.concat([scale_x, scale_y, scale_x, scale_y], -1).reshape([-1, 1, 4])
        found, _, counts = multiclass_nms(boxes, paddle.concat(scores, -1), 0.5)
        return found, counts, boxes


class SSD(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.locate, self.classify = nn.Conv2D(8, 16, 3, padding=1), nn.Conv2D(8, 12, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        priors, offsets, scores = [], [], []
        for x in self.backbone(image):
            priors.append(ops.prior_box(x, image, [4.0], [9.0], [2.0], flip=True)[0].reshape([-1, 4]))
            offsets.append(self.locate(x).transpose([0, 2, 3, 1]).reshape([0, -1, 4]))
            scores.append(self.classify(x).transpose([0, 2, 3, 1]).reshape([0, -1, 3]))
        variances = [0.1, 0.1, 0.2, 0.2]
        boxes = ops.box_coder(
            paddle.concat(priors), variances, paddle.concat(offsets, 1), "decode_center_size"
        )
        chances = F.softmax(paddle.concat(scores, 1)).transpose([0, 2, 1])
        found, counts, _ = ops.matrix_nms(boxes, chances, 0.3, 0.3, 100, 50)
        return found, counts, boxes


class FasterRCNN(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.objectness, self.deltas = nn.Conv2D(8, 3, 1), nn.Conv2D(8, 12, 1)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(8 * 3 * 3, 16), nn.ReLU(), nn.Linear(16, 4))

    def anchors(self, x: Tensor) -> Tensor:
        _, _, height, width = x.shape
        rows, columns = paddle.meshgrid(
            paddle.arange(0, height * 8, 8, "float32"), paddle.arange(0, width * 8, 8, "float32")
        )
        rows, columns = rows.reshape([-1]), columns.reshape([-1])
        cell = paddle.to_tensor([[-4.0, -4, 4, 4], [-8, -4, 8, 4], [-16, -16, 16, 16]])
        return (paddle.stack([columns, rows, columns, rows], 1).reshape([-1, 1, 4]) + cell).reshape([-1, 4])

    def forward(self, image: Tensor, im_shape: Tensor) -> Tensor:
        maps = self.backbone(image)
        anchors = self.anchors(maps[1])
        rois, chances, counts = ops.generate_proposals(
            self.objectness(maps[1]), self.deltas(maps[1]), im_shape * 40 + 20, anchors, paddle.ones_like(anchors),
            pre_nms_top_n=60, post_nms_top_n=30, return_rois_num=True,
        )  # fmt: skip
        levels, order, level_counts = ops.distribute_fpn_proposals(rois, 2, 4, 3, 12, rois_num=counts)
        pooled = [ops.roi_align(maps[i], levels[i], level_counts[i], 3, 0.25 / 2**i) for i in range(3)]
        scores = F.softmax(self.head(paddle.gather(paddle.concat(pooled), order)))
        kept = paddle.nonzero(scores.max(1) > 0.2)
        return paddle.gather_nd(rois, kept), scores, chances, counts, anchors


class DeformableDETR(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.rank = Backbone(), nn.Linear(8, 3)
        self.offsets, self.weights = nn.Linear(8, 2 * 3 * 2 * 2), nn.Linear(8, 2 * 3 * 2)
        self.attention, self.locate = nn.MultiHeadAttention(8, 2), nn.Linear(8, 4)

    def sample(self, query: Tensor, memory: Tensor, shapes: Tensor) -> Tensor:
        batch, count = query.shape[:2]
        grids = 2 * F.sigmoid(self.offsets(query)).reshape([batch, count, 2, 3, 2, 2]) - 1
        weights = F.softmax(self.weights(query).reshape([batch, count, 2, 6]))
        values = memory.reshape([batch, -1, 2, 4]).split([height * width for height, width in shapes], axis=1)
        sampled = []
        for level, (height, width) in enumerate(shapes):
            value = values[level].flatten(2).transpose([0, 2, 1]).reshape([batch * 2, 4, height, width])
            grid = grids[:, :, :, level].transpose([0, 2, 1, 3, 4]).flatten(0, 1)
            sampled.append(F.grid_sample(value, grid, align_corners=False))
        weights = weights.transpose([0, 2, 1, 3]).reshape([batch * 2, 1, count, 6])
        mixed = (paddle.stack(sampled, -2).flatten(-2) * weights).sum(-1)
        return mixed.reshape([batch, 8, count]).transpose([0, 2, 1])

    def forward(self, image: Tensor) -> Tensor:
        maps = self.backbone(image)
        memory = paddle.concat([x.flatten(2).transpose([0, 2, 1]) for x in maps], 1)
        _, best = paddle.topk(self.rank(memory).max(-1), 20, axis=1)
        samples = paddle.arange(end=memory.shape[0], dtype=best.dtype).unsqueeze(-1).tile([1, 20])
        query = paddle.gather_nd(memory, paddle.stack([samples, best], -1))
        query = self.attention(query) + self.sample(query, memory, [x.shape[2:] for x in maps])
        boxes = F.sigmoid(self.locate(query)).clip(1e-5, 1.0)
        scores, index = paddle.topk(F.sigmoid(self.rank(query)).flatten(1), 10, axis=-1)
        return paddle.log(boxes / (1 - boxes)), scores, index % 3, index // 3, memory


# Transformers.


class ViT(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.block, self.classify = nn.Conv2D(3, 16, 8, 8), Block(16), nn.Linear(16, 5)
        self.token, self.positions = self.create_parameter([1, 1, 16]), self.create_parameter([1, 16, 4, 4])

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x)
        x = x + F.interpolate(self.positions, size=x.shape[2:], mode="bicubic")
        x = paddle.concat([self.token.expand([x.shape[0], -1, -1]), x.flatten(2).transpose([0, 2, 1])], 1)
        x = self.block(x)
        return self.classify(x[:, 0]), x[:, 1:]


class Swin(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.block, self.reduce = nn.Conv2D(3, 8, 4, 4), Block(8), nn.Linear(32, 16)
        self.bias = self.create_parameter([49, 2])
        self.register_buffer("offsets", paddle.randint(0, 49, [16, 16]))

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x)
        _, _, height, width = x.shape
        x = F.pad(x, [0, (4 - width % 4) % 4, 0, (4 - height % 4) % 4]).transpose([0, 2, 3, 1])
        _, rows, columns, _ = x.shape
        x = paddle.roll(x, (-2, -2), (1, 2)).reshape([-1, rows // 4, 4, columns // 4, 4, 8])
        bias = (
            paddle.index_select(self.bias, self.offsets.flatten()).reshape([16, 16, -1]).transpose([2, 0, 1])
        )
        x = self.block(x.transpose([0, 1, 3, 2, 4, 5]).reshape([-1, 16, 8]), bias.unsqueeze(0))
        x = x.reshape([-1, rows // 4, columns // 4, 4, 4, 8]).transpose([0, 1, 3, 2, 4, 5])
        x = paddle.roll(x.reshape([-1, rows, columns, 8]), (2, 2), (1, 2))[:, :height, :width]
        corners = [x[:, 0::2, 0::2], x[:, 1::2, 0::2], x[:, 0::2, 1::2], x[:, 1::2, 1::2]]
        return self.reduce(paddle.concat(corners, -1))


class Ernie(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(50, 16, padding_idx=0), nn.Embedding(40, 16)
        self.segments, self.pool = nn.Embedding(2, 16), nn.Linear(16, 16)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, activation="gelu"), 2)

    def forward(self, input_ids: Tensor, token_type_ids: Tensor) -> Tensor:
        ones = paddle.ones_like(input_ids, dtype="int64")
        x = (
            self.words(input_ids)
            + self.positions(paddle.cumsum(ones, 1) - ones)
            + self.segments(token_type_ids)
        )
        x = self.encoder(x, paddle.unsqueeze((input_ids == 0).astype("float32") * -1e4, [1, 2]))
        return x, paddle.tanh(self.pool(x[:, 0]))


class GPT(nn.Layer):
    """Generates until there are 12 tokens, and at least one."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions, self.block = nn.Embedding(50, 16), nn.Embedding(32, 16), Block(16)

    def next_token(self, ids: Tensor) -> Tensor:
        length = paddle.shape(ids)[1]
        mask = paddle.triu(paddle.full([length, length], -1e4), 1)
        x = self.block(self.words(ids) + self.positions(paddle.arange(length)), mask)
        return paddle.matmul(x[:, -1], self.words.weight, transpose_y=True).argmax(-1, keepdim=True)

    def forward(self, ids: Tensor) -> Tensor:
        if paddle.shape(ids)[1] > 20:
            ids = ids[:, -20:]
        ids = paddle.concat([ids, self.next_token(ids)], 1)
        length = paddle.shape(ids)[1]
        while length < 12:
            ids = paddle.concat([ids, self.next_token(ids)], 1)
            length += 1
        return ids


class Llama(nn.Layer):
    """One step of decoding, with a cache, rotary positions and grouped queries."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.query, self.key_value = nn.Embedding(50, 16), nn.Linear(16, 16), nn.Linear(16, 16)
        self.gate, self.down = nn.Linear(16, 48), nn.Linear(24, 16)
        self.register_buffer("angles", paddle.rand([1, 32, 1, 4]))

    def rotate(self, x: Tensor, start: Tensor) -> Tensor:
        angles = self.angles[:, start : start + x.shape[1]]
        return x * angles.cos() + paddle.concat([-x[..., 2:], x[..., :2]], -1) * angles.sin()

    def forward(self, ids: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        x = self.words(ids)
        x = x * paddle.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)
        past = keys.shape[1]
        query = self.rotate(self.query(x).reshape([0, 0, 4, 4]), past).transpose([0, 2, 1, 3])
        key, value = self.key_value(x).reshape([0, 0, 4, 4]).chunk(2, 2)
        keys, values = paddle.concat([keys, self.rotate(key, past)], 1), paddle.concat([values, value], 1)
        scores = paddle.einsum("bhqd,bkhd->bhqk", query, paddle.repeat_interleave(keys, 2, 2))
        seen = paddle.arange(keys.shape[1])[None] <= paddle.arange(past, keys.shape[1])[:, None]
        scores = F.softmax(paddle.where(seen, scores, paddle.full_like(scores, -1e4)))
        shared = values.unsqueeze(3).tile([1, 1, 1, 2, 1]).flatten(2, 3).transpose([0, 2, 1, 3])
        gate, up = self.gate((scores @ shared).transpose([0, 2, 1, 3]).flatten(2)).chunk(2, -1)
        return self.down(F.silu(gate) * up), keys, values


class Conformer(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.subsample = nn.Sequential(nn.Conv2D(1, 4, 3, 2), nn.ReLU(), nn.Conv2D(4, 4, 3, 2))
        self.block, self.widen = Block(16), nn.Conv1D(16, 32, 1)
        self.mix = nn.Sequential(nn.Pad1D([4, 0]), nn.Conv1D(16, 16, 5, groups=16), nn.BatchNorm1D(16))

    def forward(self, speech: Tensor, lengths: Tensor) -> Tensor:
        mask = paddle.arange(speech.shape[1]).unsqueeze(0) < lengths.unsqueeze(1)
        mask = mask[:, :-2:2][:, :-2:2]
        x = self.subsample(speech.unsqueeze(1)).transpose([0, 2, 1, 3]).flatten(2)
        x = self.block(x).masked_fill(mask.logical_not().unsqueeze(-1), 0.0)
        return F.log_softmax(self.mix(F.glu(self.widen(x.transpose([0, 2, 1])), 1)), 1), mask.sum(1)


# Segmentation, video and the rest.


class DeepLab(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.classify = Backbone(), nn.Conv2D(40, 5, 1)
        self.atrous = nn.LayerList([nn.Conv2D(8, 8, 3, padding="same", dilation=rate) for rate in (1, 3)])
        self.pools = nn.LayerList([nn.AdaptiveAvgPool2D(size) for size in (1, 3)])

    def forward(self, x: Tensor) -> Tensor:
        low, _, high = self.backbone(x)
        parts = [conv(high) for conv in self.atrous]
        parts += [F.interpolate(pool(high), paddle.shape(high)[2:], mode="bilinear") for pool in self.pools]
        context = F.interpolate(paddle.concat(parts, 1), low.shape[2:], mode="bilinear", align_corners=True)
        logits = F.interpolate(self.classify(paddle.concat([context, low], 1)), x.shape[2:], mode="bilinear")
        return logits, paddle.argmax(logits, 1, dtype="int32")


class VNet(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv3D(1, 4, 3, padding=1), nn.InstanceNorm3D(4), nn.PReLU(4))
        self.down = nn.Sequential(nn.MaxPool3D(2), nn.Conv3D(4, 8, 3, padding=1), nn.BatchNorm3D(8), nn.ELU())
        self.up, self.last = nn.Conv3DTranspose(8, 4, 2, 2), nn.Conv3D(8, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x)
        x = self.last(paddle.concat([x, self.up(self.down(x))], 1))
        return x, F.interpolate(x, scale_factor=0.5, mode="trilinear", data_format="NCDHW")


class Tagger(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.gru = nn.Embedding(50, 8), nn.GRU(8, 6, 2, direction="bidirect")
        self.emit = nn.Linear(12, 5)

    def forward(self, ids: Tensor) -> Tensor:
        steps, last = self.gru(self.words(ids), sequence_length=(ids >= 0).sum(1))
        return self.emit(steps), paddle.concat([last[-2], last[-1]], 1)


class Generator(nn.Layer):
    """Image to image, with reflected borders and a sub-pixel convolution."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Pad2D(3, mode="reflect"), nn.Conv2D(3, 8, 7), nn.InstanceNorm2D(8), nn.LeakyReLU(0.2),
            nn.Conv2D(8, 8, 3, 2, 1), nn.GroupNorm(2, 8), nn.Mish(),
            nn.Conv2DTranspose(8, 12, 3, 2, 1, output_padding=1), nn.PixelShuffle(2), nn.Tanh(),
        )  # fmt: skip

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x) + F.interpolate(x, scale_factor=2, mode="bilinear")


class SegFormer(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.shrink = nn.Conv2D(3, 8, 7, 4, 3), nn.Conv2D(8, 8, 2, 2)
        self.query, self.pair, self.norm = nn.Linear(8, 8), nn.Linear(8, 16), nn.LayerNorm(8)

    def forward(self, image: Tensor) -> Tensor:
        x = self.patches(image)
        shape = paddle.shape(x)
        batch, height, width = shape[0], shape[2], shape[3]
        query = self.query(x.flatten(2).transpose([0, 2, 1])).reshape([batch, height * width, 2, 4])
        small = self.norm(self.shrink(x).reshape([batch, 8, -1]).transpose([0, 2, 1]))
        key, value = self.pair(small).reshape([batch, -1, 2, 2, 4]).unbind(2)
        x = F.scaled_dot_product_attention(query, key, value).reshape([batch, height, width, 8])
        return F.interpolate(x.transpose([0, 3, 1, 2]), paddle.shape(image)[2:], mode="bilinear")


class CenterNet(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.offsets = Backbone(), nn.Conv2D(8, 27, 3, padding=1)
        self.deform, self.up = (
            ops.DeformConv2D(8, 8, 3, padding=1),
            nn.Conv2DTranspose(8, 8, 4, 2, 1, groups=8),
        )
        self.heat, self.extent = nn.Conv2D(8, 3, 1), nn.Conv2D(8, 2, 1)

    def forward(self, image: Tensor) -> Tensor:
        _, c3, c4 = self.backbone(image)
        offsets, mask = paddle.split(self.offsets(c4), [18, 9], 1)
        x = c3 + self.up(self.deform(c4, offsets, F.sigmoid(mask)))
        heat = F.sigmoid(self.heat(x))
        peaks = heat * paddle.cast(F.max_pool2d(heat, 3, 1, 1) == heat, "float32")
        width = paddle.shape(heat)[3]
        scores, places = paddle.topk(peaks.reshape([3, -1]), 6)
        rows = paddle.cast(paddle.floor_divide(places, width), "float32")
        scores, best = paddle.topk(scores.reshape([-1]), 6)
        places = paddle.gather(places.reshape([-1]), best)
        extents = paddle.gather(self.extent(x).transpose([0, 2, 3, 1]).reshape([-1, 2]), places)
        rows = paddle.gather(rows.reshape([-1, 1]), best)
        return paddle.concat([scores.unsqueeze(-1), rows - extents[:, 0:1] / 2, extents], 1)


class MaskHead(nn.Layer):
    """Pastes the masks of the boxes that pass a threshold, image by image, with a stand-in if there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.masks = conv_bn(3, 4, stride=2), nn.Conv2DTranspose(4, 1, 2, 2)

    def forward(self, image: Tensor, boxes: Tensor) -> Tensor:
        kept = boxes[boxes[:, 0] > 0.5]
        if kept.shape[0] == 0:
            kept = paddle.to_tensor([[0.0, 0.0, 1.0, 1.0]])
        count = paddle.shape(kept)[0:1].astype("int32")
        masks = F.sigmoid(self.masks(ops.roi_align(self.features(image), kept * 8, count, 4)))
        height, width = image.shape[2:]
        left, top, _, _ = paddle.split(kept, 4, 1)
        rows = (paddle.arange(0, height).astype("float32") - top)[:, :, None].expand([count, height, width])
        columns = (paddle.arange(0, width).astype("float32") - left)[:, None, :].expand(
            [count, height, width]
        )
        pasted = F.grid_sample(masks, paddle.stack([columns, rows], 3))[:, 0]
        canvas = paddle.zeros([count, height + 2, width], "int32")
        canvas[:, :height, :width] = (pasted >= 0.5).astype("int32")
        return canvas, canvas.sum(0)


class TableReader(nn.Layer):
    """Fills a tensor step by step until every sample has ended, as SLANet does."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.cell, self.classify = conv_bn(3, 8, stride=2), nn.LSTMCell(8, 8), nn.Linear(8, 5)

    def forward(self, x: Tensor) -> Tensor:
        memory = self.features(x).flatten(2).mean(2)
        batch = memory.shape[0]
        scores, tokens = paddle.zeros([batch, 9, 5]), paddle.zeros([batch, 9], "int64")
        hidden, cell = paddle.zeros([batch, 8]), paddle.zeros([batch, 8])
        for i in range(paddle.to_tensor(9)):
            _, (hidden, cell) = self.cell(memory, (hidden, cell))
            step = self.classify(hidden)
            scores[:, i, :] = step
            tokens[:, i] = step.argmax(1)
            if (tokens == 7).any(-1).all():
                break
        return F.softmax(scores), tokens


class Translator(nn.Layer):
    """Decodes greedily with a cache, for as many steps as the source has tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.classify = nn.Embedding(50, 8), nn.Linear(8, 50)
        self.encoder, self.attention = nn.TransformerEncoderLayer(8, 2, 16), nn.MultiHeadAttention(8, 2)
        self.cross = nn.MultiHeadAttention(8, 2)

    def forward(self, source: Tensor) -> Tensor:
        memory = self.encoder(self.words(source))
        token = paddle.full([source.shape[0], 1], 1, "int64")
        tokens = token
        keys, values = self.attention.compute_kv(memory[:, :1], memory[:, :1])
        for _ in range(source.shape[1]):
            x, cache = self.attention(self.words(token), cache=self.attention.Cache(keys, values))
            keys, values = cache.k, cache.v
            token = self.classify(self.cross(x, memory, memory)).argmax(-1)
            tokens = paddle.concat([tokens, token], 1)
        return tokens, keys


class T5(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.buckets, self.block = nn.Embedding(50, 8), nn.Embedding(16, 2), Block(8)

    def forward(self, ids: Tensor) -> Tensor:
        positions = paddle.arange(ids.shape[1])
        distance = positions.unsqueeze(0) - positions.unsqueeze(-1)
        far = 4 + (paddle.log(distance.abs().astype("float32") / 4 + 1) * 2).astype("int64")
        bucket = paddle.where(
            distance.abs() < 4, distance.abs(), paddle.minimum(far, paddle.full_like(far, 7))
        )
        bias = self.buckets(bucket + (distance > 0).astype("int64") * 8).transpose([2, 0, 1]).unsqueeze(0)
        causal = paddle.tril(paddle.ones([ids.shape[1], ids.shape[1]], "bool"))
        x = self.block(self.words(ids), bias + (1.0 - causal.astype("float32")) * -1e4)
        return F.normalize(x[paddle.arange(ids.shape[0]), ids.argmax(-1)]), x


class Focus(nn.Layer):
    """The stem of YOLOX, then channels shuffled as in ShuffleNet, and coordinate attention."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.mix = conv_bn(12, 8), nn.Conv2D(8, 8, 1)
        self.pool = nn.Sequential(nn.ZeroPad2D([0, 1, 0, 1]), nn.MaxPool2D(3, 2, ceil_mode=True))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(paddle.concat([x[:, :, i::2, k::2] for i in (0, 1) for k in (0, 1)], 1))
        batch, _, height, width = x.shape
        x = (
            x.reshape([batch, 2, 4, height, width])
            .transpose([0, 2, 1, 3, 4])
            .reshape([batch, 8, height, width])
        )
        lines = paddle.concat([x.mean(3, True), x.mean(2, True).transpose([0, 1, 3, 2])], 2)
        rows, columns = paddle.split(self.mix(lines), [height, width], 2)
        x = self.pool(x * rows * columns.transpose([0, 1, 3, 2]))
        return x, F.interpolate(x, [paddle.shape(x)[2] * 3 // 2, int(x.shape[3] * 1.5)])


IMAGE = "x[n, 3, h, w]"
SMALL = table(
    "n h w", (2, 32, 48), (1, 64, 32), (3, 16, 16), (1, 33, 47), (1, 30, 63), (2, 24, 40), (1, 3, 2)
)
LARGE = table(
    "n h w", (2, 96, 80), (1, 75, 101), (1, 224, 224), (1, 63, 64), (1, 32, 33), (1, 20, 31), (1, 1, 1)
)
LINES = table("n w", (2, 100), (1, 37), (3, 64), (1, 4), (1, 3), (1, 1))
TEXTS = table("n s", (2, 7), (1, 1), (3, 11), (1, 25), (1, 40), (1, 41))
PAIRED = [size | {"m": size["n"]} for size in SMALL] + table("n h w m", (2, 32, 32, 3))


def case(name: str, make: Any, inputs: str, sizes: Any, data_dependent: tuple[int, ...] = ()) -> Case:
    return Case(name, make, parse_inputs(inputs), sizes, data_dependent)


# Sizes at which a window would slide over an empty image are left out: Paddle may run them, and dimexpr does not.
CASES = [
    case("alexnet", lambda: models.alexnet(num_classes=0), IMAGE, LARGE[:5]),
    case("densenet", lambda: models.densenet121(num_classes=5), IMAGE, LARGE),
    case("googlenet", lambda: models.googlenet(num_classes=5), IMAGE, LARGE + table("n h w", (2, 220, 226))),
    case("inception_v3", lambda: models.inception_v3(num_classes=5), IMAGE, LARGE[:4] + LARGE[6:]),
    case("lenet", models.LeNet, "x[n, 1, h, w]", table("n h w", (2, 28, 28), (1, 29, 31), (1, 32, 28), (3, 108, 12))),
    case("mobilenet_v2", lambda: models.mobilenet_v2(scale=0.25, num_classes=5), IMAGE, LARGE),
    case("shufflenet_v2", lambda: models.shufflenet_v2_x0_25(num_classes=5), "x[n, 3, 64, 64]", table("n", (1,), (2,), (3,))),
    case("vgg", lambda: models.vgg11(batch_norm=True, num_classes=0), IMAGE, LARGE),
    case("dbnet", DBNet, IMAGE, SMALL),
    case("crnn", CRNN, "x[n, 3, 32, w]", LINES),
    case("svtr", SVTR, "x[n, 3, 32, w]", LINES),
    case("attention_reader", AttentionReader, IMAGE, SMALL),
    case("yolo_v3", YOLOv3, "image[n, 3, h, w] im_shape[m, 2]", PAIRED, (0,)),
    case("ppyoloe", PPYOLOE, "image[n, 3, h, w] scale_factor[m, 2]", PAIRED, (0,)),
    case("ssd", SSD, "image[n, 3, h, w]", SMALL, (0,)),
    case("faster_rcnn", FasterRCNN, "image[n, 3, h, w] im_shape[n, 2]", SMALL, (0, 1, 2)),
    case("deformable_detr", DeformableDETR, "image[n, 3, h, w]", SMALL),
    case("vit", ViT, IMAGE, SMALL),
    case("swin", Swin, IMAGE, SMALL),
    case("ernie", Ernie, "input_ids:int64[n, s]<50 token_type_ids:int64[n, s]", TEXTS),
    case("gpt", GPT, "ids:int64[n, s]<50", TEXTS),
    case(
        "llama", Llama, "ids:int64[n, s]<50 keys[m, p, 2, 4] values[m, p, 2, 4]",
        table("n s m p", (2, 3, 2, 5), (1, 1, 1, 31), (3, 7, 3, 1), (2, 3, 3, 5), (1, 5, 1, 30)),
    ),
    case(
        "conformer", Conformer, "speech[n, t, 20] lengths:int64[n]<9",
        table("n t", (2, 50), (1, 7), (3, 33), (1, 12)),
    ),
    case("deeplab", DeepLab, IMAGE, SMALL),
    case(
        "vnet", VNet, "x[n, 1, d, h, w]",
        table("n d h w", (2, 4, 8, 6), (1, 2, 2, 2), (1, 6, 10, 14), (1, 5, 8, 8), (1, 4, 4, 7)),
    ),
    case("tagger", Tagger, "ids:int64[n, s]<50", TEXTS),
    case("generator", Generator, IMAGE, SMALL),
    case("segformer", SegFormer, "image[n, 3, h, w]", SMALL),
    case("centernet", CenterNet, "image[1, 3, h, w]", SMALL),
    case("mask_head", MaskHead, "image[1, 3, h, w] boxes[n, 4]", SMALL, (0,)),
    case("table_reader", TableReader, IMAGE, SMALL),
    case("translator", Translator, "source:int64[n, s]<50", TEXTS),
    case("t5", T5, "ids:int64[n, s]<50", TEXTS),
    case("focus", Focus, IMAGE, SMALL),
]  # fmt: skip

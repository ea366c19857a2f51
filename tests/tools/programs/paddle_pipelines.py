"""Architectures for record_paddle.py that compute with sizes, write in place, branch and loop, as Paddle's toolkits do."""

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.vision import ops
from paddle_cases import table
from paddle_models import IMAGE, LINES, SMALL, TEXTS, Backbone, Block, Tensor, case, conv_bn

# OCR.


class Rectifier(nn.Layer):
    """Thin-plate splines straighten a line of text."""

    def __init__(self) -> None:
        super().__init__()
        self.locate = nn.Sequential(conv_bn(3, 4, stride=2), nn.AdaptiveAvgPool2D(1), nn.Flatten())
        self.points, self.extra = nn.Linear(4, 12), nn.Linear(12, 6)

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[2:]
        points = self.points(self.locate(x)).reshape([-1, 6, 2])
        xs = paddle.linspace(-1.0, 1.0, 3, "float64")
        base = paddle.concat([paddle.stack([xs, side * paddle.ones([3], "float64")], 1) for side in (-1, 1)])
        columns = (paddle.arange(-width, width, 2, "float64") + 1.0) / width.astype("float64")
        rows = (paddle.arange(-height, height, 2, "float64") + 1.0) / height
        grid = paddle.stack(paddle.meshgrid(columns, rows), 2).transpose([1, 0, 2]).reshape([-1, 2])
        among = paddle.norm(base.reshape([1, 6, 2]) - base.reshape([6, 1, 2]), 2, 2) + paddle.eye(
            6, dtype="float64"
        )
        top = paddle.concat([paddle.ones([6, 1], "float64"), base, among**2 * among.log()], 1)
        inverse = paddle.inverse(paddle.concat([top, paddle.rand([3, 9], "float64")]))
        radii = paddle.norm(grid.unsqueeze(1).tile([1, 6, 1]) - base.unsqueeze(0), 2, 2)
        lifted = paddle.concat([paddle.ones([grid.shape[0], 1], "float64"), grid, radii], 1)
        points = paddle.concat([points, self.extra(points.flatten(1)).reshape([-1, 3, 2])], 1)
        warp = lifted.astype("float32") @ (inverse.astype("float32") @ points)
        return F.grid_sample(x, warp.reshape([-1, height, width, 2]))


class SAR(nn.Layer):
    """Masks each line past its valid width, and decodes into a tensor that it writes to."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.lstm = conv_bn(3, 8, stride=4), nn.LSTM(8, 8)
        self.cell, self.score, self.classify = nn.GRUCell(19, 8), nn.Linear(8, 1), nn.Linear(8, 11)

    def forward(self, x: Tensor, ratios: Tensor) -> Tensor:
        x = self.backbone(x)
        batch, width = x.shape[0], x.shape[3]
        steps, _ = self.lstm(F.max_pool2d(x, (x.shape[2], 1), 1).squeeze(2).transpose([0, 2, 1]))
        weights, last = self.score(x.transpose([0, 2, 3, 1])), []
        for i in range(paddle.shape(ratios)[0]):
            valid = paddle.minimum(width, paddle.ceil(ratios[i] * width).astype("int64"))
            last.append(steps[i, valid - 1, :])
            if valid < width:
                weights[i, :, valid:, :] = float("-inf")
        hidden = paddle.stack(last)
        weights = F.softmax(weights.reshape([batch, -1])).reshape([batch, 1, -1, width])
        glimpse = (x * weights).sum((2, 3))
        scores, token = paddle.zeros([batch, 3, 11]), paddle.zeros([batch], "int32")
        for i in range(3):
            hidden, _ = self.cell(paddle.concat([glimpse, F.one_hot(token, 11)], 1), hidden)
            scores[:, i, :] = self.classify(hidden)
            token = scores[:, i].argmax(1, dtype="int32")
        return scores, weights


class LayoutLM(nn.Layer):
    """Joins the tokens of a page with a grid of its image, and picks out the entities."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.places, self.corners = (
            nn.Embedding(50, 8),
            nn.Embedding(46, 8),
            nn.Embedding(1024, 8),
        )
        self.backbone, self.block, self.classify = conv_bn(3, 8, stride=4), Block(8), nn.Linear(8, 3)

    def forward(self, ids: Tensor, boxes: Tensor, image: Tensor) -> Tensor:
        batch, length = paddle.shape(ids)[0], paddle.shape(ids)[1]
        edges = paddle.arange(0, 1000 * 3, 1000) // 2
        xs, ys = edges.expand([2, 3]), edges.expand([2, 3]).transpose([1, 0])
        cells = paddle.stack([xs[:, :-1], ys[:-1], xs[:, 1:], ys[1:]], -1).reshape([4, 4])
        boxes = paddle.concat([boxes, cells.expand([batch, 4, 4])], 1)
        patches = F.adaptive_avg_pool2d(self.backbone(image), 2).flatten(2).transpose([0, 2, 1])
        ones = paddle.ones_like(ids)
        x = self.words(ids) + self.places(paddle.cumsum(ones, 1) - ones + 6)
        x = paddle.concat([x, patches], 1) + self.corners(boxes[:, :, 0]) + self.corners(boxes[..., 3])
        mask = paddle.concat([ids != 0, paddle.ones([batch, 4], "bool")], 1)
        x = self.block(x, (1.0 - mask.unsqueeze([1, 2]).astype("float32")) * -1e4)
        scores = self.classify(x[:, :length])
        active = ids.reshape([-1]) > 25
        return scores, scores.reshape([-1, 3])[active], ids.reshape([-1]).masked_select(active), x[:, length:]


# Detection.


class RTDETR(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.block = Backbone(), Block(8)
        self.score, self.box = nn.Linear(8, 5), nn.Linear(8, 4)

    def anchors(self, shapes: list[Tensor]) -> Tensor:
        levels = []
        for level, (height, width) in enumerate(shapes):
            ys, xs = paddle.meshgrid(
                paddle.arange(height, dtype="float32"), paddle.arange(width, dtype="float32")
            )
            centres = (paddle.stack([xs, ys], -1).unsqueeze(0) + 0.5) / paddle.to_tensor(
                [width, height]
            ).astype("float32")
            levels.append(
                paddle.concat([centres, paddle.ones_like(centres) * 2**level / 20], -1).reshape(
                    [-1, height * width, 4]
                )
            )
        anchors = paddle.concat(levels, 1)
        return paddle.where(
            ((anchors > 0.01) * (anchors < 0.99)).all(-1, True), anchors, paddle.to_tensor(float("inf"))
        )

    def forward(self, image: Tensor, im_shape: Tensor) -> Tensor:
        maps = self.backbone(image)
        shapes = [x.shape[2:] for x in maps]
        memory = paddle.concat([x.flatten(2).transpose([0, 2, 1]) for x in maps], 1)
        _, best = paddle.topk(self.score(memory).max(-1), 20, 1)
        rows = paddle.arange(memory.shape[0]).unsqueeze(-1).tile([1, 20])
        best = paddle.stack([rows, best], -1)
        boxes = F.sigmoid(paddle.gather_nd(self.box(memory) + self.anchors(shapes), best))
        levels = memory.split([height * width for height, width in shapes], 1)
        x = self.block(paddle.gather_nd(memory, best))
        for level, (height, width) in zip(levels, shapes):  # noqa: B905, since Paddle's zip lacks `strict`
            level = level.transpose([0, 2, 1]).reshape([-1, 8, height, width])
            x += F.grid_sample(level, boxes[:, :, None, :2]).squeeze(-1).transpose([0, 2, 1])
        scores, index = paddle.topk(F.sigmoid(self.score(x)).flatten(1), 20)
        boxes = paddle.gather_nd(
            boxes * im_shape.flip(1).tile([1, 2]).unsqueeze(1), paddle.stack([rows, index // 5], -1)
        )
        found = paddle.concat([(index % 5).unsqueeze(-1).astype("float32"), scores.unsqueeze(-1), boxes], -1)
        return found.reshape([-1, 6]), paddle.to_tensor(20, "int32").tile([found.shape[0]])


class SOLO(nn.Layer):
    """Each confident cell gives the kernel of a mask, and masks that overlap decay."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.kinds, self.kernels = Backbone(), nn.Conv2D(10, 3, 1), nn.Conv2D(10, 8, 1)

    def forward(self, image: Tensor) -> Tensor:
        fine, coarse, _ = self.backbone(image)
        sizes = paddle.shape(coarse)
        ys, xs = paddle.meshgrid([paddle.linspace(-1, 1, sizes[-2]), paddle.linspace(-1, 1, sizes[-1])])
        places = [z.unsqueeze([0, 1]).expand([sizes[0], 1, -1, -1]) for z in (xs, ys)]
        x = F.interpolate(paddle.concat([coarse, *places], 1), [6, 6], mode="bilinear")
        scores = F.sigmoid(self.kinds(x)).transpose([0, 2, 3, 1]).reshape([-1, 3])
        kernels = self.kernels(x).transpose([0, 2, 3, 1]).reshape([-1, 8])
        cells = paddle.nonzero(paddle.where(scores > 0.5, scores, paddle.zeros_like(scores)))
        last = paddle.concat([paddle.shape(kernels)[:1] - 1, paddle.zeros([1], "int64")])
        cells = paddle.concat([cells, last.unsqueeze(0)]).reshape([-1, 2])
        masks = F.sigmoid(F.conv2d(fine, paddle.gather(kernels, cells[:, 0]).unsqueeze([2, 3]))).squeeze(0)
        scores = paddle.gather_nd(scores, cells)
        if paddle.shape(scores)[0] > 10:
            order = paddle.topk(scores, 10)[1]
        else:
            order = paddle.argsort(scores, descending=True)
        masks, scores = paddle.gather(masks, order), paddle.gather(scores, order)
        count = paddle.shape(scores)[0]
        flat = masks.flatten(1)
        areas = flat.sum(1).expand([count, count])
        overlap = paddle.triu(paddle.mm(flat, flat.t()) / (areas + areas.t()), 1)
        masks = F.interpolate(masks.unsqueeze(0), scale_factor=4, mode="bilinear")
        return masks[0, :, : image.shape[2], : image.shape[3]] > 0.5, scores * paddle.exp(-overlap).min(0)


class Cascade(nn.Layer):
    """Pools the regions of each image in turn, and pads an image that has none."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.refine = Backbone(), nn.Linear(32, 4)

    def forward(self, image: Tensor, boxes: Tensor) -> Tensor:
        x = self.backbone(image)[0]
        kept, counts = [], []
        for i in range(paddle.shape(image)[0]):
            own = boxes[i]
            keep = paddle.nonzero(paddle.logical_and(own[:, 2] > own[:, 0], own[:, 3] > own[:, 1])).flatten()
            own = paddle.zeros([1, 4]) if keep.shape[0] == 0 else paddle.gather(own, keep)
            count = paddle.shape(own)[:1].astype("int32")
            own = own + self.refine(ops.roi_align(x[i : i + 1], own, count, 2).flatten(1))
            own[:, 0::2] = own[:, 0::2].clip(0, image.shape[3].astype("float32"))
            kept.append(own.mean(0, True))
            counts.append(count)
        return paddle.concat(kept), paddle.concat(counts)


# Segmentation.


class OCRNet(nn.Layer):
    """Attends to the regions of objects, at several scales and mirrored."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.coarse, self.classify = Backbone(), nn.Conv2D(24, 5, 1), nn.Conv2D(48, 5, 1)

    def segment(self, x: Tensor) -> Tensor:
        maps = self.backbone(x)
        size = paddle.shape(maps[0])[2:]
        x = paddle.concat([maps[0]] + [F.interpolate(y, size, mode="bilinear") for y in maps[1:]], 1)
        pixels = x.reshape([0, 24, -1]).transpose([0, 2, 1])
        regions = paddle.bmm(F.softmax(self.coarse(x).reshape([0, 5, -1]), 2), pixels)
        context = paddle.bmm(F.softmax(paddle.bmm(pixels, regions.transpose([0, 2, 1]))), regions)
        return self.classify(
            paddle.concat([context.transpose([0, 2, 1]).reshape([0, 24, size[0], size[1]]), x], 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[-2:]
        total = 0
        for scale in (0.75, 1.0, 1.3):
            y = F.interpolate(x, [int(height * scale + 0.5), int(width * scale + 0.5)], mode="bilinear")
            scores = self.segment(y) + self.segment(y[:, :, :, ::-1]).flip(3)
            total += F.softmax(F.interpolate(scores, paddle.shape(x)[2:], mode="bilinear"), 1)
        return paddle.argmax(total, 1, True, "int32"), scores


class PointRend(nn.Layer):
    """Refines the least certain points of a map, which a sliding window made."""

    def __init__(self) -> None:
        super().__init__()
        self.classify, self.refine = nn.Conv2D(3, 4, 3, padding=1), nn.Conv1D(7, 4, 1)

    def slide(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        total = paddle.zeros([batch, 4, height, width])
        for row in range(paddle.maximum(height - 16 + 11, paddle.to_tensor(0)) // 12 + 1):
            end = paddle.minimum(row * 12 + 16, height)
            start = paddle.clip(end - 16, 0)
            total[:, :, start:end] += self.classify(x[:, :, start:end])
        return total

    def forward(self, x: Tensor) -> Tensor:
        y = F.interpolate(self.slide(x), scale_factor=2, mode="bilinear")
        batch, _, height, width = paddle.shape(y)
        top = paddle.topk(y, 2, 1)[0]
        count = paddle.min(paddle.stack([height * width, paddle.to_tensor(64)]))
        index = paddle.topk((top[:, 1] - top[:, 0]).reshape([batch, height * width]), count, 1)[1]
        points = paddle.zeros([batch, count, 2])
        points[:, :, 0] = (index % width).astype("float32") / width
        points[:, :, 1] = (index // width).astype("float32") / height
        sampled = [F.grid_sample(z, points.unsqueeze(2) * 2 - 1).squeeze(3) for z in (x, y)]
        refined = self.refine(paddle.concat(sampled, 1))
        y = paddle.put_along_axis(
            y.flatten(2), index.unsqueeze(1).expand([-1, 4, -1]), refined, 2, broadcast=False
        )
        return y.reshape([0, 0, height, width]), points


# Text.


class BeamSearch(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.block, self.classify = nn.Embedding(50, 8), Block(8), nn.Linear(8, 50)

    def forward(self, ids: Tensor) -> Tensor:
        batch, length = ids.shape
        ids = paddle.gather(ids, paddle.tile(paddle.arange(batch).unsqueeze(-1), [1, 3]).reshape([-1]))
        totals = paddle.zeros([batch, 3])
        totals[:, 1:] = -1e9
        mask = paddle.zeros([batch * 3, 1, 1, length])
        step = paddle.full([1], 0, "int64")
        while step < 4:
            scores = F.log_softmax(self.classify(self.block(self.words(ids), mask)[:, -1, :]))
            totals, best = paddle.topk((scores + totals.reshape([-1, 1])).reshape([batch, 150]), 3, 1)
            parents = (best // 50 + paddle.arange(batch).unsqueeze(1) * 3).flatten()
            ids = paddle.concat([paddle.index_select(ids, parents), (best % 50).reshape([-1, 1])], -1)
            mask = F.pad(mask, [0, 1, 0, 0], "replicate")
            paddle.increment(step)
        return ids[:, length:].reshape([batch, 3, -1]), totals, ids


class XLNet(nn.Layer):
    """Relative attention over a memory, then a router that sends each token to an expert."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.heads = nn.Embedding(50, 8), self.create_parameter([8, 2, 4])
        self.route, self.experts = nn.Linear(8, 2), nn.LayerList([nn.Linear(8, 8) for _ in range(2)])

    def forward(self, ids: Tensor, memory: Tensor) -> Tensor:
        x = self.words(ids.t())
        both = paddle.concat([memory, x])
        queries, keys = paddle.shape(x)[0], paddle.shape(both)[0]
        angles = paddle.einsum("i,d->id", paddle.arange(keys, -queries, -1.0, "float32"), paddle.arange(4.0))
        places = paddle.concat([angles.sin(), angles.cos()], -1).unsqueeze(1).expand([-1, x.shape[1], -1])
        q, k, r = [paddle.einsum("ibh,hnd->ibnd", z, self.heads) for z in (x, both, places)]
        relative = paddle.einsum("ibnd,jbnd->bnij", q, r)
        size = paddle.shape(relative)
        relative = relative.reshape([size[0], size[1], size[3], size[2]])[:, :, 1:]
        relative = relative.reshape([size[0], size[1], size[2], size[3] - 1])
        scores = paddle.einsum("ibnd,jbnd->bnij", q, k) + paddle.index_select(
            relative, paddle.arange(keys), 3
        )
        x = x + paddle.einsum("bnij,jbnd->ibnd", F.softmax(scores), k).flatten(2)
        tokens = x.reshape([-1, 8])
        choice, mixed = self.route(tokens).argmax(-1), paddle.zeros_like(tokens)
        for i, expert in enumerate(self.experts):
            rows = paddle.where(choice == i)[0].flatten()
            mixed = paddle.index_add(mixed, rows, 0, expert(tokens[rows]))
        return mixed.reshape(x.shape).transpose([1, 0, 2]), both[-6:]


# Speech.


class FastSpeech(nn.Layer):
    """Repeats each phone for its duration, and makes a waveform of the frames."""

    def __init__(self) -> None:
        super().__init__()
        self.phones, self.block, self.duration = (
            nn.Embedding(50, 8, 0),
            Block(8),
            nn.Conv1D(8, 1, 3, padding=1),
        )
        self.places = self.create_parameter([1, 200, 8])
        self.vocoder = nn.Sequential(
            nn.Pad1D(1, "replicate"),
            nn.utils.weight_norm(nn.Conv1D(8, 4, 3)),
            nn.Conv1DTranspose(4, 2, 10, 5, 3, 1),
            nn.Conv1D(2, 1, 3, padding=3, dilation=3),
        )

    def forward(self, text: Tensor) -> Tensor:
        x = self.phones(text.unsqueeze(0))
        x = self.block(x + self.places[:, : paddle.shape(x)[1]])
        durations = paddle.clip(paddle.round(self.duration(x.transpose([0, 2, 1])).exp()), 1, 3)[:, 0].astype(
            "int64"
        )
        frames = paddle.arange(durations.sum(-1).max()).reshape([1, -1, 1])
        ends = durations.cumsum(1).unsqueeze(1)
        x = paddle.logical_and(frames < ends, frames >= ends - durations.unsqueeze(1)).astype("float32") @ x
        x = self.block(x + self.places[:, : x.shape[1]])
        return x[0], self.vocoder(x.transpose([0, 2, 1])).squeeze(0).t(), durations


class StreamingEncoder(nn.Layer):
    """Takes a chunk of sound and the caches of the one before, which may be empty."""

    def __init__(self) -> None:
        super().__init__()
        self.mel = paddle.audio.features.LogMelSpectrogram(800, 32, 8, n_mels=8, f_min=0.0)
        self.subsample, self.embed = nn.Conv2D(1, 2, 3, 2), nn.Linear(6, 8)
        self.mix, self.pool = nn.Conv1D(8, 8, 3, groups=8), nn.AvgPool1D(2, ceil_mode=True)

    def forward(self, sound: Tensor, cache: Tensor) -> Tensor:
        x = self.subsample(self.mel(sound).transpose([0, 2, 1]).unsqueeze(1))
        batch, channels, steps, features = x.shape
        x = self.embed(x.transpose([0, 2, 1, 3]).reshape([batch, steps, channels * features]))
        keys = paddle.concat([cache, x], 1) if paddle.shape(cache)[1] > 0 else x
        mask = paddle.zeros([steps, keys.shape[1]], "bool")
        for i in range(steps):
            mask[i, : (i // 4 + 1) * 4] = True
        scores = paddle.masked_fill(x @ keys.transpose([0, 2, 1]), ~mask.unsqueeze(0), -1e9)
        x = F.pad((F.softmax(scores) @ keys).transpose([0, 2, 1]), [2, 0], data_format="NCL")
        y = self.pool(self.mix(x))
        start = paddle.clip(keys.shape[1] - 8, 0)
        return paddle.concat([y.mean(2), y.std(2)], 1), y, keys[:, start:], x[:, :, -2:]


# fmt: off
CASES = [
    case("rectifier", Rectifier, IMAGE, SMALL),
    case("sar", SAR, "x[n, 3, 16, w] ratios[n]", LINES),
    case(
        "layoutlm", LayoutLM, "ids:int64[n, s]<50 boxes:int64[n, t, 4]<1000 image[n, 3, 16, 16]",
        [size | {"t": size["s"]} for size in TEXTS] + table("n s t", (1, 5, 6)), (1, 2),
    ),
    case("rtdetr", RTDETR, "image[n, 3, h, w] im_shape[n, 2]", SMALL),
    case("solo", SOLO, "image[1, 3, h, w]", SMALL, (0, 1)),
    case("cascade", Cascade, "image[n, 3, h, w] boxes[n, w, 4]", SMALL),
    case("ocrnet", OCRNet, IMAGE, SMALL + table("n h w", (1, 1, 1), (1, 25, 45))),
    case("pointrend", PointRend, IMAGE, SMALL),
    case("beam_search", BeamSearch, "ids:int64[n, s]<50", TEXTS),
    case(
        "xlnet", XLNet, "ids:int64[n, s]<50 memory[p, m, 8]",
        table("n s p m", (2, 7, 6, 2), (1, 1, 1, 1), (3, 2, 3, 3), (2, 9, 0, 2), (2, 7, 6, 3)),
    ),
    case("fastspeech", FastSpeech, "text:int64[s]<50", table("s", (1,), (7,), (30,), (201,)), (0, 1)),
    case(
        "streaming_encoder", StreamingEncoder, "sound[n, t] cache[m, p, 8]",
        table("n t m p", (1, 200, 1, 0), (2, 333, 2, 8), (1, 17, 1, 3), (1, 16, 1, 3), (2, 90, 1, 4), (2, 90, 1, 0)),
    ),
]
# fmt: on

"""Attention, rotary embeddings, and the embedding layers in front of them."""

import numpy as np

from ..builder import Builder
from ..draft import Value
from ..registry import recipe


def heads(g: Builder) -> tuple[int, int]:
    """How many the queries have, and the keys."""
    shared = g.randint(1, 2)
    return shared * g.randint(1, 2), shared


def caches(g: Builder, batch: int, count: int, length: int, *widths: int) -> list[Value]:
    return [g.tensor([batch, count, length, width]) for width in widths]


def lengths_of(g: Builder, batch: int, length: Value) -> Value:
    """One length for each row of the batch."""
    sample = np.broadcast_to(length.sample, [batch]).copy()
    return g.glue("Expand", sample, length, g.integers([batch], varied=0.9)) if g.opset >= 8 else length


@recipe("Attention", 4)
def attention(g: Builder, op: str) -> None:
    (batch, queries, keys), (width, value_width) = g.dims(3), g.several(2, 1, 4)
    (q_heads, kv_heads), past = heads(g), g.maybe(g.dim())
    parts = [(q_heads, queries, width), (kv_heads, keys, width), (kv_heads, keys, value_width)]
    is_flat = g.flag()
    qkv = [g.subject([batch, n, h * w] if is_flat else [batch, h, n, w]) for h, n, w in parts]
    scores = [*g.narrower([batch, q_heads]), queries, keys + (past or 0)]
    mask = g.maybe(g.tensor(scores, g.either("float32", "bool")))
    cache = [] if past is None else caches(g, batch, kv_heads, past, width, value_width)
    unpadded = g.input([batch], "int64") if past is None and g.chance(0.2) else None
    g.node(op, *qkv, mask, *cache, nonpad_kv_seqlen=unpadded, outputs=g.randint(3, 4) if cache else 1,
           q_num_heads=q_heads if is_flat else None, kv_num_heads=kv_heads if is_flat else None,
           is_causal=g.flag())  # fmt: skip


def padding_mask(g: Builder, batch: int, queries: int, total: int) -> Value | None:
    return g.maybe(
        g.input(g.either([batch], [batch, total], [batch, total], [batch, queries, total]), "int32")
    )


def score_bias(g: Builder, batch: int, count: int, queries: int, total: int) -> Value | None:
    return g.tensor([g.either(batch, 1), g.either(count, 1), queries, total]) if g.chance(0.3) else None


@recipe("ms.Attention ms.QAttention", 1.5)
def self_attention(g: Builder, op: str) -> None:
    dtype = "uint8" if "QAtt" in op else "float32"
    x, count, width, past = g.operand(3, 3, [dtype]), g.randint(1, 2), g.randint(1, 3), g.maybe(g.dim())
    batch, length, features = x.shape
    weights = g.weight([features, 3 * count * width], dtype), g.table([3 * count * width])
    total = length + (past or 0)
    g.node(op, x, *weights, input_scale=g.weight([]), weight_scale=g.weight([]),
           mask_index=padding_mask(g, batch, length, total),
           past=None if past is None else g.tensor([2, batch, count, past, width]),
           attention_bias=score_bias(g, batch, count, length, total) if past is None else None,
           outputs=1 if past is None else 2, num_heads=count, unidirectional=g.flag())  # fmt: skip


@recipe("ms.MultiHeadAttention", 1.5)
def multi_head(g: Builder, op: str) -> None:
    (batch, queries, keys), count, width, past = g.dims(3), g.randint(1, 2), g.randint(1, 3), g.maybe(g.dim())
    query, total = g.subject([batch, queries, count * width]), keys + (past or 0)
    if past is None and g.chance(0.3):
        pair, bias = caches(g, batch, count, keys, width, width), None
    else:
        pair = [g.tensor([batch, keys, count * width]) for _ in range(2)]
        bias = g.maybe(g.weight([3 * count * width]))
    cache = [] if past is None else caches(g, batch, count, past, width, width)
    masks = padding_mask(g, batch, queries, total), score_bias(g, batch, count, queries, total)
    g.node(op, query, *pair, bias, *masks, *cache, outputs=3 if cache else g.either(1, 3), num_heads=count)


@recipe("ms.DecoderMaskedMultiHeadAttention", 0.4)
def decoder_step(g: Builder, op: str) -> None:
    batch, count, width, past = g.dim(), g.randint(1, 2), g.randint(1, 4), g.randint(1, 4)
    qkv = [g.subject([batch, 1, count * width]) for _ in range(3)]
    g.node(op, *qkv, None, None, *caches(g, batch, count, past + g.randint(1, 3), width, width),
           g.integers([past], "int32"), outputs=3, num_heads=count, past_present_share_buffer=1)  # fmt: skip


@recipe("ms.GroupQueryAttention", 1.5)
def grouped(g: Builder, op: str) -> None:
    (q_heads, kv_heads), rotates = heads(g), g.chance(0.25)
    width, past, length = 16 if rotates else 8, g.either(None, 0, g.dim()), g.either(1, g.dim())
    batch = 1 if past and length > 1 else g.randint(1, 3)
    counts = g.either([q_heads, kv_heads, kv_heads], [q_heads + 2 * kv_heads])
    qkv = [g.subject([batch, length, count * width]) for count in counts]
    cache = [None, None] if past is None else caches(g, batch, kv_heads, past, width, width)
    total = g.integers(length + (past or 0), "int32", varied=0.9)
    last = g.glue("Sub", np.array(total.sample - 1, np.int32), total, g.constant(1, "int32"))
    angles = [g.weight([int(total.sample) + 2, width // 2]) for _ in range(2 * rotates)]
    g.node(op, *[*qkv, None, None][:3], *cache, lengths_of(g, batch, last), total, *angles, outputs=3,
           num_heads=q_heads, kv_num_heads=kv_heads, do_rotary=int(rotates))  # fmt: skip


@recipe("LinearAttention ms.LinearAttention")
def linear(g: Builder, op: str) -> None:
    (q_heads, kv_heads), (batch, length), (width, value_width) = heads(g), g.dims(2), g.several(2, 1, 3)
    widths = q_heads * width, kv_heads * width, kv_heads * value_width
    rule = g.either("linear", "gated", "delta", "gated_delta")
    decay = g.tensor([batch, length, kv_heads * g.either(1, width)]) if "gated" in rule else None
    rate = g.tensor([batch, length, g.either(1, kv_heads)]) if "delta" in rule else None
    state = g.maybe(g.tensor([batch, kv_heads, width, value_width]))
    g.node(op, *(g.subject([batch, length, size]) for size in widths), state, decay, rate, outputs=2,
           q_num_heads=q_heads, kv_num_heads=kv_heads, update_rule=rule)  # fmt: skip


@recipe("RotaryEmbedding ms.RotaryEmbedding", 2)
def rotary(g: Builder, op: str) -> None:
    (batch, length), count, half, is_flat = g.dims(2), g.randint(1, 2), g.randint(1, 3), g.flag()
    x = g.subject([batch, length, count * 2 * half] if is_flat else [batch, count, length, 2 * half])
    turned = g.either(half, half, g.randint(1, half))
    offset = g.integers([g.randint(0, 2)]) if "." in op else None
    positions = g.either(g.input([batch, length], "int64"), offset)
    table = [length + 2, turned] if positions else [batch, length, turned]
    g.node(op, x, cos_cache=g.weight(table), sin_cache=g.weight(table), position_ids=positions,
           num_heads=count if is_flat or turned < half else None,
           rotary_embedding_dim=2 * turned if turned < half else None, interleaved=g.flag())  # fmt: skip


@recipe("ms.EmbedLayerNormalization", 0.6)
def embed(g: Builder, op: str) -> None:
    shape, width, has_segments = g.dims(2), g.randint(1, 4), g.flag()
    ids, segments, mask, positions = (g.input(shape, "int32") for _ in range(4))
    words, places, kinds = (g.table([rows, width]) for rows in (3, shape[1] + g.flag(), 2))
    g.node(op, ids, segments if has_segments else None, words, places, kinds if has_segments else None,
           g.table([width]), g.table([width]), g.maybe(mask), g.maybe(positions),
           outputs=g.randint(2, 3))  # fmt: skip


@recipe("ms.NGramRepeatBlock", 0.2)
def repeat_block(g: Builder, op: str) -> None:
    scores = g.operand(2, 2)
    g.node(op, g.input([scores.shape[0], g.dim()], "int64"), scores, ngram_size=g.randint(1, 3))

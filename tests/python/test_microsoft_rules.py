"""The com.microsoft operators that onnxruntime has CPU kernels for, against those kernels at many sizes."""

import os
import random

import numpy as np
import onnx
import pytest
from compare_with_onnxruntime import Comparison
from onnx import parser
from test_rules_against_onnxruntime import MS, floats, model_of, scalar

SCALE, ZERO = scalar(1, np.float32), scalar(0, np.uint8)
QUANTIZED = [SCALE, ZERO]

# The least that the searches take for GPT-2: one layer, one head and a vocabulary of 8.
DECODER = parser.parse_graph("""
decoder (int32[b, s] input_ids, int32[b, s] position_ids, int32[b, t] attention_mask,
         float[2, b, 1, p, 8] past_0) => (float[b, s, 8] logits, float[2, b, 1, t, 8] present_0)
        <float[8] words = {0, 0, 1, 2, 3, 4, 5, 6}, int64[1] last = {-1}, int64[2] outer = {0, 2}> {
    ids = Cast<to = 1>(input_ids)
    column = Unsqueeze(ids, last)
    logits = Mul(column, words)
    key = Unsqueeze(logits, outer)
    pair = Concat<axis = 0>(key, key)
    present_0 = Concat<axis = 3>(past_0, pair)
}""")


PARTLY_UNKNOWN = ("beam search", "time warping")


def ms(op, *inputs, outputs=1, **attributes):
    return model_of(MS + op, inputs, outputs, **attributes)


def u8(*shape):
    return np.uint8, list(shape)


def i32(*shape):
    return np.int32, list(shape)


def int32s(*values):
    return np.array(values, np.int32)


def search(op, *inputs, **attributes):
    return ms(
        op, i32("n", "s"), int32s(6), *inputs, decoder=DECODER, eos_token_id=7, pad_token_id=0, **attributes
    )


def cache(length, size=4):
    return ["n", 2, length, size]


# fmt: off
CASES = {
    "attention with ends": ms("Attention", ["n", "s", 3], [3, 24], [24], i32("m"), num_heads=2),
    "attention with a bias": ms(
        "Attention", ["n", "s", 3], [3, 24], [24], None, None, ["a", "b", "t", "u"], num_heads=2),
    "attention with uneven widths": ms(
        "Attention", ["n", "s", 3], [3, 14], [14], num_heads=2, qkv_hidden_sizes=[4, 4, 6]),
    "attention with a 2d mask": ms("Attention", ["n", "s", 3], [3, 24], [24], i32("m", "t"), num_heads=2),
    "quantised attention": ms(
        "QAttention", u8("n", "s", "c"), u8(3, 24), [24], SCALE, SCALE, i32("m", "t"), ZERO, ZERO,
        [2, "n", 2, "p", 4], outputs=2, num_heads=2),
    "multi-head with split keys and caches": ms(
        "MultiHeadAttention", ["n", "s", 8], cache("t"), cache("t"), outputs=3, num_heads=2),
    "multi-head with a bias": ms(
        "MultiHeadAttention", ["n", "s", 1], ["n", "t", 1], ["n", "t", 2], ["c"], num_heads=1),
    "multi-head with a 3d mask": ms(
        "MultiHeadAttention", ["n", "s", 8], ["n", "t", 8], ["n", "t", 8], None, i32("m", "r", "u"),
        num_heads=2),
    "multi-head with split keys and past": ms(
        "MultiHeadAttention", ["n", "s", 8], cache("t"), cache("t"), None, None, None, cache("p"), cache("p"),
        outputs=3, num_heads=2),
    "multi-head with a buffer": ms(
        "MultiHeadAttention", ["n", "s", 8], ["n", "s", 8], ["n", "s", 8], None, None, None, cache(9),
        cache(9), int32s(3), outputs=3, num_heads=2),
    "decoder with a buffer": ms(
        "DecoderMaskedMultiHeadAttention", *[["n", 1, 8]] * 3, None, None, cache(9), cache(9), int32s(3),
        outputs=3, num_heads=2, past_present_share_buffer=1),
    "grouped attention rotary": ms(
        "GroupQueryAttention", [1, 3, 64], [1, 3, 32], [1, 3, 32], None, None, int32s(2), scalar(3, np.int32),
        ["c", 8], ["c", 8], outputs=3, num_heads=4, kv_num_heads=2, do_rotary=1),
    "grouped attention scores": ms(
        "GroupQueryAttention", [1, 1, 32], [1, 1, 16], [1, 1, 16], [1, 2, "p", 8], [1, 2, "p", 8], int32s(2),
        scalar(3, np.int32), outputs=4, num_heads=4, kv_num_heads=2, qk_output=1),
    "grouped attention with padded queries": ms(
        "GroupQueryAttention", [1, 1, 32], [1, 1, 16], [1, 1, 16], [1, 2, "p", 8], [1, 2, "p", 8], int32s(1),
        scalar(4, np.int32), *[None] * 9, int32s(1), outputs=3, num_heads=4, kv_num_heads=2),
    "grouped attention no new keys": ms(
        "GroupQueryAttention", [1, 1, 32], [1, 0, 16], [1, 0, 16], [1, 2, "p", 8], [1, 2, "p", 8], int32s(2),
        scalar(3, np.int32), outputs=3, num_heads=4, kv_num_heads=2),
    "linear attention": ms(
        "LinearAttention", ["n", "s", 4], ["n", "s", "k"], ["n", "s", 6], None, ["n", "s", "d"],
        ["n", "s", "b"], outputs=2, q_num_heads=2, kv_num_heads=2),
    "linear attention inverse": ms(
        "LinearAttention", ["n", "s", 2], ["n", "t", "k"], ["n", "s", 8], ["m", 4, 1, 2], outputs=2,
        q_num_heads=2, kv_num_heads=4, update_rule="linear"),
    "causal convolution": ms(
        "CausalConvWithState", ["n", "c", "s"], [2, 1, "k"], ["b"], ["n", 2, "p"], outputs=2, dilation=2),
    "greedy search": search("GreedySearch"),
    "sampling": search("Sampling"),
    "beam search": search("BeamSearch", int32s(1), int32s(3), int32s(2), floats(1), floats(1), outputs=2),
    "repeat block": ms("NGramRepeatBlock", (np.int64, ["n", "s"]), ["m", 5], ngram_size=2),
    "hash": ms("MurmurHash3", i32("n", "m")),
    "signed hash": ms("MurmurHash3", ["n"], positive=0),
    "experts": ms("MoE", ["n", "s", 4], ["t", "e"], [2, 8, 4], None, [2, 4, 8], k=1),
    "packed experts": ms(
        "MoE", ["n", 4], ["t", "e"], [2, 8, 4], [2, 8], [2, 4, 4], [2, 4], k=1, activation_type="swiglu",
        swiglu_fusion=1),
    "quantised experts": ms(
        "QMoE", ["n", "s", 16], ["t", "e"], np.ones([2, 32, 8], np.uint8), np.ones([2, 32], np.float32), None,
        np.ones([2, 16, 8], np.uint8), np.ones([2, 16], np.float32), k=1, activation_type="swiglu",
        swiglu_fusion=1),
    "gated add": ms("GatedAdd", ["n", "c"], ["m", "d"], ["k", "g"]),
    "gated norm": ms("GatedRMSNorm", ["n", "c"], ["g"], ["m", "d"]),
    "scaled silu": ms("ScaledSiLU", ["n", "c"], SCALE),
    "bias gelu": ms("BiasGelu", ["n", "c"], ["d"]),
    "fast gelu": ms("FastGelu", ["n", "c"], ["d"]),
    "skip norm of tokens": ms("SkipSimplifiedLayerNormalization", ["n", "c"], ["m", "d"], ["e"], outputs=4),
    "skip norm over a batch": ms(
        "SkipLayerNormalization", ["n", "s", 2], ["n", "t", 2], [2], ["b"], ["c"], outputs=4),
    "embedding with positions": ms(
        "EmbedLayerNormalization", i32("n", "s"), i32("n", "t"), [5, 4], [3, 4], [2, 4], [4], [4], None,
        i32("m", "u"), outputs=3),
    "quantised embedding": ms(
        "QEmbedLayerNormalization", i32("n", "s"), None, u8(5, 4), u8(3, 4), None, u8(4), u8(4), None, SCALE,
        SCALE, None, SCALE, SCALE, ZERO, ZERO, None, ZERO, ZERO, outputs=2),
    "distances": ms("CDist", ["a", "b"], ["c", "d"], metric="euclidean"),
    "fused gemm": ms("FusedGemm", ["a", "b"], ["c", "d"], ["e"], activation="Relu", transB=1),
    "transposed vector": ms("TransposeMatMul", ["a"], ["b", "c"], transA=1, transB=1),
    "transposed vector b": ms("FusedMatMul", ["a", "b"], ["c"], transA=1, transB=1),
    "dynamic matmul": ms("DynamicQuantizeMatMul", ["n", "a", "b"], u8("c", "d"), SCALE, ZERO, ["e"]),
    "integer matmul": ms("MatMulIntegerToFloat", u8("a", "b"), u8("c", "d"), SCALE, SCALE, ZERO, ZERO, ["e"]),
    "bnb4": ms("MatMulBnb4", ["n", "k"], u8(8), [1], K=4, N=3, block_size=16, quant_type=0),
    "bnb4 transposed": ms(
        "MatMulBnb4", ["n", "k"], u8(8), [1], K=4, N=3, block_size=16, quant_type=0, transB=0),
    "quantised gemm": ms(
        "QGemm", u8("a", "b"), *QUANTIZED, u8("c", "d"), *QUANTIZED, i32("e", "f"), transA=1),
    "requantised gemm": ms("QGemm", u8("a", "b"), *QUANTIZED, u8("c", "d"), *QUANTIZED, None, *QUANTIZED),
    "fused convolution": ms(
        "FusedConv", ["n", 2, "h", 3], [2, 2, 2, 2], [2], ["m", 2, "g", 2], activation="Relu"),
    "nhwc pool": ms("NhwcMaxPool", u8("n", "h", "w", "c"), kernel_shape=[2, 3], ceil_mode=1, strides=[2, 1]),
    "quantised pool": ms(
        "QLinearAveragePool", u8("n", 3, "w", "c"), *QUANTIZED, *QUANTIZED, kernel_shape=[2, 1],
        channels_last=1),
    "quantised global pool": ms(
        "QLinearGlobalAveragePool", u8("n", "h", "w", "c"), *QUANTIZED, *QUANTIZED, channels_last=1),
    "quantised add": ms("QLinearAdd", u8("a", "b"), *QUANTIZED, u8("c"), *QUANTIZED, *QUANTIZED),
    "quantised where": ms(
        "QLinearWhere", (np.bool_, ["a"]), u8("b", 1), *QUANTIZED, u8("c", "d"), *QUANTIZED, *QUANTIZED),
    "quantised concat": ms(
        "QLinearConcat", *QUANTIZED, u8("a", "b"), *QUANTIZED, u8("c", "d"), *QUANTIZED, axis=-1),
    "quantised lstm": ms(
        "DynamicQuantizeLSTM", ["s", "n", "c"], u8(1, 2, 12), u8(1, 3, 12), None, None, [1, "m", 3], None,
        None, [1], np.zeros(1, np.uint8), [1], np.zeros(1, np.uint8), outputs=3, hidden_size=3),
    "grid sample": ms("GridSample", ["n", 2, "h", "w"], ["m", "a", "b", "k"]),
    "unfold": ms("UnfoldTensor", ["n", "s", 2], dim=1, size=2, step=2),
    "time warping": ms("DynamicTimeWarping", ["n", "a", "b"]),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_rule_agrees_with_onnxruntime(name, tmp_path):
    onnx.save(CASES[name], tmp_path / "model.onnx")
    comparison = Comparison(os.environ["DIMEXPR"], tmp_path / "model.onnx")
    ranges = dict.fromkeys(comparison.symbols(), (1, 4))
    tally = comparison.sweep(comparison.sample(ranges, 8, random.Random(0)))
    assert tally.faults() == []
    assert tally.ran > 0
    assert not tally.unknown or name in PARTLY_UNKNOWN

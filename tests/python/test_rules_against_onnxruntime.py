"""One operator at a time, with seeded random attributes, against onnxruntime at many sizes.

Generators keep to what onnxruntime implements as the specification says; docs/operators.md lists the rest.
"""

import os
import random
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from compare_with_onnxruntime import Comparison

ROUNDS = int(os.environ.get("DIMEXPR_ROUNDS", "6"))
MS = "com.microsoft."
ML = "ai.onnx.ml."


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def scalar(value, dtype=np.int64):
    return np.array(value, dtype)


def model_of(op, inputs, outputs=1, opset=22, **attributes):
    """An input is a float32 shape, a pair of dtype and shape, a constant array, or None."""
    domain, _, name = op.rpartition(".")
    names = ["" if given is None else f"in{i}" for i, given in enumerate(inputs)]
    declared, constants = [], []
    for label, given in zip(names, inputs, strict=True):
        if isinstance(given, np.ndarray):
            constants.append(numpy_helper.from_array(given, label))
        elif given is not None:
            dtype, shape = given if isinstance(given, tuple) else (np.float32, given)
            declared.append(
                helper.make_tensor_value_info(label, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            )
    node = helper.make_node(
        name, names, [f"out{i}" for i in range(outputs)], "node", domain=domain, **attributes
    )
    results = [helper.make_empty_tensor_value_info(output) for output in node.output]
    versions = {"": opset, "com.microsoft": 1, "ai.onnx.ml": 3}
    return helper.make_model(
        helper.make_graph([node], "one", declared, results, constants),
        opset_imports=[helper.make_opsetid(*pair) for pair in versions.items()],
        ir_version=10,
    )


def some(r, count, low, high):
    return [r.randint(low, high) for _ in range(count)]


def maybe(r, value):
    return r.choice([value, None])


def spatial(r):
    return ["d", "h", "w"][: r.randint(1, 3)]


def window(r, rank):
    if r.random() < 0.3:
        return {"strides": some(r, rank, 1, 3), "auto_pad": r.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}
    return {"strides": some(r, rank, 1, 3), "dilations": some(r, rank, 1, 3), "pads": some(r, 2 * rank, 0, 2)}


def conv(r):
    axes, group = spatial(r), r.randint(1, 2)
    weight = [2 * group, 2, *some(r, len(axes), 1, 4)]
    inputs = [["n", "c", *axes], weight, maybe(r, [2 * group])]
    return model_of("Conv", inputs, group=group, **window(r, len(axes)))


def conv_transpose(r):
    axes, group = spatial(r), r.randint(1, 2)
    attributes = window(r, len(axes))
    kernel = some(r, len(axes), 3 if "auto_pad" in attributes else 1, 4)
    attributes["output_padding"] = [r.randrange(stride) for stride in attributes["strides"]]
    if r.random() < 0.3:
        attributes = {"strides": attributes["strides"], "output_shape": some(r, len(axes), 1, 12)}
    return model_of("ConvTranspose", [["n", "c", *axes], [2 * group, 3, *kernel]], group=group, **attributes)


def quantized_conv(r):
    scale, zero = scalar(1, np.float32), scalar(0, np.uint8)
    last = r.randint(0, 1)
    x = (np.uint8, ["n", "h", "w", "c"] if last else ["n", "c", "h", "w"])
    inputs = [x, scale, zero, (np.uint8, [4, 3, 3, 2]), ["scales"], zero, scale, zero]
    return model_of(MS + "QLinearConv", inputs, channels_last=last, **window(r, 2))


def pool_window(r, rank):
    kernel = some(r, rank, 1, 4)
    pads = [r.randrange(size) for size in kernel * 2]
    return {"kernel_shape": kernel, "pads": pads, "dilations": some(r, rank, 1, 2)}


def pool(r):
    axes = spatial(r)
    op, ceil_mode = r.choice(["MaxPool", "AveragePool", "LpPool"]), r.randint(0, 1)
    strides = some(r, len(axes), 1, 3 if ceil_mode else 1)
    attributes = pool_window(r, len(axes)) | {"strides": strides, "ceil_mode": ceil_mode}
    return model_of(op, [["n", 2, *axes]], 2 if op == "MaxPool" else 1, **attributes)


def strided_pool_of_known_size(r):
    """The window may be larger than the input, or the result empty."""
    return model_of("MaxPool", [["n", 2, r.randint(4, 9)]], strides=some(r, 1, 2, 4), **pool_window(r, 1))


def strided_pool_of_unknown_size(r):
    kernel = r.randint(1, 5)
    padding = r.choice([{"auto_pad": "SAME_UPPER"}, {"pads": [kernel // 2] * 2}])
    return model_of(
        "AveragePool", [["n", 2, "w"]], kernel_shape=[kernel], strides=some(r, 1, 2, 4), **padding
    )


def max_unpool(r):
    inputs = [["n", 2, "w"], (np.int64, ["n", 2, "v"])]
    return model_of("MaxUnpool", inputs, kernel_shape=some(r, 1, 2, 4), strides=some(r, 1, 1, 3))


def col2im(r):
    inputs = [["n", "c", "l"], ints(*some(r, 2, 3, 5)), ints(*some(r, 2, 1, 2))]
    return model_of("Col2Im", inputs, strides=some(r, 2, 2, 3), pads=some(r, 4, 0, 1))


def resize_by_scales(r):
    scales = [r.choice([0.25, 0.5, 0.75, 1, 1.5, 2, 3, 0.7, 1.1]) for _ in range(2)]
    x = ["n", 2, "h", r.randint(1, 100)]
    return r.choice([
        model_of("Resize", [x, None, floats(1, 1, *scales)]),
        model_of("Resize", [x, None, floats(*scales)], axes=[3, -2]),
        model_of("Resize", [x, floats(1, 1, *scales)], opset=10),
    ])  # fmt: skip


def resize_to_sizes(r):
    policy = r.choice(["stretch", "not_larger", "not_smaller"])
    inputs = [
        ["n", 2, r.choice(["h", r.randint(20, 60)]), r.randint(20, 60)],
        None,
        None,
        ints(*some(r, 2, 30, 50)),
    ]
    return model_of("Resize", inputs, axes=[2, 3], keep_aspect_ratio_policy=policy)


def grid_sample(r):
    axes = ["d", "h", "w"][r.randint(0, 1) :]
    return model_of("GridSample", [["n", 2, *axes], ["m", *reversed(axes), "k"]])


def operand(r, low, high):
    return [r.choice(["a", "b", "c", 1, 2]) for _ in range(r.randint(low, high))]


def matmul(r):
    return model_of("MatMul", [[*operand(r, 0, 3), "k"], r.choice([["j"], ["j", "m"], ["b", "j", "m"]])])


def fused_matmul(r):
    flags = {name: r.randint(0, 1) for name in ("transA", "transB", "transBatchA", "transBatchB")}
    return model_of(MS + "FusedMatMul", [["a", "b", "c"], ["d", "e", "f"]], **flags)


def gemm(r):
    inputs = [["a", "b"], ["c", "d"], maybe(r, operand(r, 0, 2))]
    return model_of("Gemm", inputs, transA=r.randint(0, 1), transB=r.randint(0, 1))


def einsum(r):
    equation = r.choice(
        ["ij,jk->ik", "bij, bjk -> bik", "...ij,...jk", "ii->i", "cb,ba", "i...,i...->...", "ijk->"]
    )
    terms = equation.split("->")[0].replace(" ", "").replace("...", ".").split(",")
    return model_of("Einsum", [[r.choice("abc") for _ in term] for term in terms], equation=equation)


def layer_norm(r):
    return model_of("LayerNormalization", [["a", "b", "c"], [r.choice("bcd")]], 3, axis=r.randint(-3, 2))


def skip_layer_norm(r):
    skip = r.choice([["n", "t", 4], [1, "t", 4], ["t", 4]])
    return model_of(MS + "SkipLayerNormalization", [["n", "s", 4], skip, ["c"], maybe(r, [4])], 4)


def embed_layer_norm(r):
    positions = r.randint(3, 6)
    inputs = [
        (np.int32, ["n", "s"]),
        None,
        [5, 4],
        [positions, 4],
        None,
        [4],
        [4],
        maybe(r, (np.int32, ["n", "t"])),
    ]
    return model_of(MS + "EmbedLayerNormalization", inputs, 3)


def recurrent(r):
    op, gates = r.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    directions, direction = r.choice([(1, "forward"), (1, "reverse"), (2, "bidirectional")])
    weights = [[directions, 3 * gates, 2], [directions, 3 * gates, 3], maybe(r, [directions, 6 * gates])]
    inputs = [["s", "n", "c"], *weights, None, maybe(r, [directions, "m", 3])]
    return model_of(op, inputs, 3 if op == "LSTM" else 2, hidden_size=3, direction=direction)


def dft(r):
    inverse, onesided, parts = r.choice([(0, 0, "c"), (1, 0, 2), (0, 1, 1)])
    inputs = [["n", "a", "b", parts], maybe(r, scalar(r.randint(1, 9))), scalar(r.choice([1, 2, -2]))]
    return model_of("DFT", inputs, inverse=inverse, onesided=onesided)


def stft(r):
    frame = r.randint(1, 6)
    inputs = [["n", "s", 1], scalar(r.randint(1, 4)), *r.choice([[[frame]], [None, scalar(frame)]])]
    return model_of("STFT", inputs, onesided=r.randint(0, 1))


def quantize(r):
    if r.random() < 0.5:
        return model_of("QuantizeLinear", [["a", "b"], ["c"]], axis=r.randint(-2, 1))
    return model_of(
        "DequantizeLinear", [(np.int8, ["a", "b"]), ["c", "d"]], axis=r.randint(0, 1), block_size=2
    )


def attention(r):
    past = r.choice([[], [["n", 2, "p", 4], ["n", 2, "q", 6]]])
    if r.random() < 0.5:
        inputs, heads = [["n", "s", 16], ["m", "t", 8], ["n", "u", 12]], {"q_num_heads": 4, "kv_num_heads": 2}
    else:
        inputs, heads = [["n", "heads", "s", 4], ["m", 2, "t", 4], ["n", 2, "u", 6]], {}
    return model_of("Attention", [*inputs, None, *past], 4 if past else 1, 23, **heads)


def self_attention(r):
    past = maybe(r, [2, "n", 2, "p", 4])
    mask = r.choice([None, (np.int32, ["m", "t"]), (np.int32, ["m", "s", "t"])])
    inputs = [["n", "s", "c"], [3, 24], [24], mask, past]
    return model_of(MS + "Attention", inputs, 2 if past else 1, num_heads=2)


def multi_head_attention(r):
    past = r.choice([[], [["n", 2, "p", 4], ["n", 2, "q", 4]]])
    inputs = [["n", "s", 8], ["m", "t", 8], ["n", "t", 8], None, None, maybe(r, ["a", "b", "s", "k"]), *past]
    return model_of(MS + "MultiHeadAttention", inputs, 3 if past else 1, num_heads=2)


def group_query_attention(r):
    """A prompt of 3 tokens, with a cache that is a buffer or must grow."""
    x = r.choice([[[1, 3, 32], [1, 3, 16], [1, 3, 16]], [[1, 3, 64], None, None]])
    past = r.choice([[None, None], [[1, 2, "p", 8], [1, 2, "q", 8]]])
    lengths = [np.array([2], np.int32), scalar(3, np.int32)]
    return model_of(MS + "GroupQueryAttention", [*x, *past, *lengths], 3, num_heads=4, kv_num_heads=2)


def rotary_embedding(r):
    x = r.choice([["n", "s", 8], ["n", 2, "s", 4]])
    positions = r.choice([ints(r.randint(0, 3)), (np.int64, ["m", "t"])])
    return model_of(MS + "RotaryEmbedding", [x, positions, [5, 2], [5, 2]])


def matmul_nbits(r):
    inputs = [
        [*operand(r, 0, 2), r.choice([16, "k"])],
        np.ones([3, 1, 8], np.uint8),
        np.ones([3, 1], np.float32),
    ]
    return model_of(MS + "MatMulNBits", inputs, K=16, N=3, block_size=16)


def gather_block_quantized(r):
    bits = r.choice([4, 8])
    inputs = [np.ones([5, 4 * bits], np.uint8), (np.int64, operand(r, 1, 2)), np.ones([5, 2], np.float32)]
    return model_of(MS + "GatherBlockQuantized", inputs, bits=bits, block_size=16)


def linear_classifier(r):
    classes = r.randint(2, 4)
    planes = 1 if classes == 2 else classes
    weights = {"coefficients": [1.0] * 3 * planes, "intercepts": [0.0] * planes}
    x = r.choice([["n", "f"], ["f"]])
    return model_of(ML + "LinearClassifier", [x], 2, classlabels_ints=list(range(classes)), **weights)


def svm_classifier(r):
    classes = r.randint(2, 5)
    pairs = [1.0] * (classes * (classes - 1) // 2)
    return model_of(
        ML + "SVMClassifier", [["n", "f"]], 2, classlabels_strings=list("abcde"[:classes]),
        vectors_per_class=[1] * classes, support_vectors=[1.0] * 3 * classes, coefficients=pairs * 2, rho=pairs,
        kernel_params=[1.0, 0.0, 1.0], **r.choice([{}, {"prob_a": pairs, "prob_b": pairs}]),
    )  # fmt: skip


GENERATORS = [
    conv, conv_transpose, quantized_conv, pool, strided_pool_of_known_size, strided_pool_of_unknown_size,
    max_unpool, col2im, resize_by_scales, resize_to_sizes, grid_sample, matmul, fused_matmul, gemm, einsum,
    layer_norm, skip_layer_norm, embed_layer_norm, recurrent, dft, stft, quantize, attention, self_attention,
    multi_head_attention, group_query_attention, rotary_embedding, matmul_nbits, gather_block_quantized,
    linear_classifier, svm_classifier,
]  # fmt: skip


@pytest.mark.parametrize("generate", GENERATORS, ids=lambda generate: generate.__name__)
def test_rule_agrees_with_onnxruntime(generate, tmp_path):
    runs = 0
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        model = generate(generator)
        onnx.save(model, tmp_path / "model.onnx")
        comparison = Comparison(os.environ["DIMEXPR"], tmp_path / "model.onnx")
        ranges = dict.fromkeys(comparison.symbols(), (1, generator.choice([4, 8])))
        tally = comparison.sweep(comparison.sample(ranges, 4, generator))
        assert not tally.faults(), onnx.printer.to_text(model.graph)
        assert not tally.unknown or generate in (resize_by_scales, resize_to_sizes)
        runs += tally.ran
    assert runs > 0

"""Random nodes of the layers, attention and quantised operators. Most are valid, and some have an empty axis."""

import numpy as np
from sweep_operator import Node, Operand, Role

MS = "com.microsoft."


def node(op, *inputs, outputs=1, opset=22, **attributes):
    given = {name: value for name, value in attributes.items() if value is not None}
    return Node(op, inputs, outputs, opset, given)


def f32(*shape):
    return Operand(np.ones(shape, np.float32))


def u8(*shape):
    return Operand(np.zeros(shape, np.uint8))


def i32(*shape):
    return Operand(np.zeros(shape, np.int32))


def i64(*shape):
    return Operand(np.zeros(shape, np.int64))


def values(elements, dtype=np.int32):
    return Operand(np.array(elements, dtype), Role.VALUES)


def constant(elements, dtype=np.int64):
    return Operand(np.array(elements, dtype), Role.CONSTANT)


def size(r, most=4):
    return 0 if r.random() < 0.05 else r.randint(1, most)


def sizes(r, count, most=4):
    return [size(r, most) for _ in range(count)]


def some(r, count, low, high):
    return [r.randint(low, high) for _ in range(count)]


def maybe(r, value, chance=0.5):
    return value if r.random() < chance else None


def quantization(r):
    return f32(*[1] * (r.random() < 0.1)), u8(*[1] * (r.random() < 0.1))


# Windows.


def window(r, rank, pad=2):
    attributes = {"strides": some(r, rank, 1, 3), "dilations": maybe(r, some(r, rank, 1, 2), 0.4)}
    if r.random() < 0.4:
        return attributes | {"auto_pad": r.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}
    return attributes | {"pads": maybe(r, some(r, 2 * rank, r.choice([0] * 9 + [-1]), pad), 0.7)}


def spatial_rank(r):
    return r.choice([1] * 8 + [2] * 4 + [3, 4])


def pool(r):
    rank, op = spatial_rank(r), r.choice(["MaxPool", "AveragePool", "LpPool"])
    outputs = r.randint(1, 2) if op == "MaxPool" else 1
    attributes = window(r, rank, 1) | {"kernel_shape": some(r, rank, 1, 4), "ceil_mode": r.randint(0, 1)}
    return node(op, f32(*sizes(r, 2, 2), *sizes(r, rank, 6)), outputs=outputs, **attributes)


def old_pool(r):
    attributes = window(r, 1, 1) | {"kernel_shape": some(r, 1, 1, 4), "dilations": None}
    op, opset = r.choice(["MaxPool", "AveragePool", "LpPool"]), r.choice([7, 11, 17])
    ceil_mode = maybe(r, 1) if opset > 7 and op != "LpPool" else None
    return node(op, f32(*sizes(r, 2, 2), size(r, 6)), opset=opset, ceil_mode=ceil_mode, **attributes)


def quantized_pool(r):
    attributes = window(r, 1, 1) | {"kernel_shape": some(r, 1, 1, 4), "ceil_mode": r.randint(0, 1)}
    x = u8(size(r, 2), *sizes(r, 2, 6))
    if r.random() < 0.5:
        return node(MS + "NhwcMaxPool", x, **attributes)
    attributes |= {"dilations": None, "channels_last": r.randint(0, 1)}
    return node(MS + "QLinearAveragePool", x, *quantization(r), *quantization(r), **attributes)


def global_pool(r):
    shape = sizes(r, 2 + spatial_rank(r))
    if r.random() < 0.7:
        return node(r.choice(["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"]), f32(*shape), opset=17)
    inputs = u8(*shape), *quantization(r), *quantization(r)
    return node(MS + "QLinearGlobalAveragePool", *inputs, channels_last=r.randint(0, 1))


def max_unpool(r):
    rank = r.randint(1, 2)
    shape = [*sizes(r, 2, 2), *sizes(r, rank)]
    wanted = maybe(r, values([*shape[:2], *some(r, rank, 3, 12)], np.int64))
    attributes = {"strides": maybe(r, some(r, rank, 1, 3)), "pads": maybe(r, some(r, 2 * rank, 0, 1))}
    return node("MaxUnpool", f32(*shape), i64(*shape), wanted, kernel_shape=some(r, rank, 1, 3), **attributes)


def conv_shapes(r):
    rank, group, channels = spatial_rank(r), r.randint(1, 2), size(r, 2)
    x = [size(r, 2), group * channels, *sizes(r, rank, 6)]
    return x, [group * size(r, 2), channels, *some(r, rank, 1, 3)], window(r, rank) | {"group": group}


def conv(r):
    x, w, attributes = conv_shapes(r)
    op = r.choice(["Conv", "Conv", MS + "FusedConv"])
    return node(op, f32(*x), f32(*w), maybe(r, f32(w[0])), kernel_shape=maybe(r, w[2:]), **attributes)


def integer_conv(r):
    x, w, attributes = conv_shapes(r)
    return node("ConvInteger", u8(*x), u8(*w), u8(), u8(*r.choice([[], [1], w[:1]])), **attributes)


def quantized_conv(r):
    x, w, attributes = conv_shapes(r)
    scale, zero_point = (r.choice([[], [1], w[:1]]) for _ in range(2))
    inputs = u8(*x), *quantization(r), u8(*w), f32(*scale), u8(*zero_point), *quantization(r)
    return node("QLinearConv", *inputs, maybe(r, i32(w[0])), **attributes)


def conv_transpose(r):
    rank, group, maps = spatial_rank(r), r.randint(1, 2), size(r, 2)
    x = [size(r, 2), group * size(r, 2), *sizes(r, rank)]
    attributes = window(r, rank) | {"group": group, "output_padding": maybe(r, some(r, rank, 0, 2), 0.4)}
    attributes["output_shape"] = maybe(r, some(r, rank, 1, 9), 0.25)
    w = f32(x[1], maps, *some(r, rank, 1, 3))
    return node("ConvTranspose", f32(*x), w, maybe(r, f32(group * maps)), **attributes)


def deform_conv(r):
    rank, n, maps, groups = r.choice([1, 2, 2, 2, 2]), size(r, 2), size(r, 2), r.randint(1, 2)
    positions, taps = sizes(r, rank), 2**rank
    inputs = f32(n, 2, *(p + 1 for p in positions)), f32(maps, 2, *[2] * rank)
    offsets, mask = f32(n, groups * taps * rank, *positions), f32(n, groups * taps, *positions)
    return node("DeformConv", *inputs, offsets, maybe(r, f32(maps)), maybe(r, mask), offset_group=groups)


def col2im(r):
    rank = r.randint(1, 2)
    block, positions = some(r, rank, 1, 2), some(r, rank, 1, 3)
    image = [b + p - 1 for b, p in zip(block, positions, strict=True)]
    columns = f32(size(r, 2), size(r, 2) * np.prod(block), np.prod(positions))
    return node("Col2Im", columns, values(image, np.int64), values(block, np.int64))


def causal_conv(r):
    n, c, length, taps, dilation = *sizes(r, 4), r.randint(1, 2)
    state = f32(n, c, max(taps - 1, 0) * dilation)
    inputs = f32(n, c, length), f32(c, 1, taps), maybe(r, f32(c)), maybe(r, state)
    return node(MS + "CausalConvWithState", *inputs, outputs=2, dilation=dilation)


def pad(r):
    shape = [r.choice([0, 1, 1, 2, 2, 3, 4, 5]) for _ in range(r.randint(1, 2))]
    amounts = [r.choice([0, 0, 0, 0, 1, 1, 2, 3, -1, -2]) for _ in range(2 * len(shape))]
    mode = r.choice(["constant", "reflect", "edge", "wrap"])
    return node("Pad", f32(*shape), values(amounts, np.int64), maybe(r, f32(), 0.2), mode=mode)


# Signals and sequences.


def dft(r):
    shape = [*sizes(r, r.randint(1, 3)), r.randint(1, 2)]
    axis, length = r.randint(-len(shape), len(shape) - 2), maybe(r, values(size(r, 6), np.int64))
    flags = {"inverse": r.randint(0, 1), "onesided": r.randint(0, 1)}
    if r.random() < 0.3:
        return node("DFT", f32(*shape), length, opset=17, axis=maybe(r, axis), **flags)
    return node("DFT", f32(*shape), length, maybe(r, constant(axis)), **flags)


def stft(r):
    frame = size(r)
    signal = f32(size(r), size(r, 8), *r.choice([[], [1], [1], [2]]))
    inputs = values(size(r), np.int64), maybe(r, f32(frame)), maybe(r, values(frame, np.int64))
    return node("STFT", signal, *inputs, onesided=r.randint(0, 1))


def spectral_window(r):
    if r.random() < 0.5:
        return node(r.choice(["HannWindow", "HammingWindow", "BlackmanWindow"]), values(size(r), np.int64))
    counts = values(size(r), np.int64), values(size(r, 9), np.int64), constant(8000)
    return node("MelWeightMatrix", *counts, constant(0, np.float32), constant(100, np.float32))


def frames(r):
    if r.random() < 0.5:
        return node(MS + "DynamicTimeWarping", f32(*r.choice([[], [1]]), *sizes(r, 2)))
    return node(MS + "UnfoldTensor", f32(*sizes(r, 2)), dim=r.randint(-2, 1), size=2, step=r.randint(1, 2))


def recurrent(r):
    op, gates = r.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    d, direction = r.choice([(1, "forward"), (1, "reverse"), (2, "bidirectional")])
    steps, n, c = sizes(r, 3)
    optional = [f32(d, 4 * gates), values([steps] * n), f32(d, n, 2)]
    optional += [f32(d, n, 2), f32(d, 6)] if op == "LSTM" else []
    inputs = f32(steps, n, c), f32(d, 2 * gates, c), f32(d, 2 * gates, 2), *(maybe(r, x) for x in optional)
    attributes = {"hidden_size": maybe(r, 2, 0.95), "direction": direction, "layout": maybe(r, 1, 0.05)}
    return node(op, *inputs, outputs=3 if op == "LSTM" else 2, **attributes)


def quantized_lstm(r):
    steps, n, c = sizes(r, 3)
    optional = (maybe(r, x) for x in [f32(1, 16), values([steps] * n), f32(1, n, 2), f32(1, n, 2), f32(1, 6)])
    w, recurrence = (r.choice([[1], [1, 8]]) for _ in range(2))
    inputs = f32(steps, n, c), u8(1, c, 8), u8(1, 2, 8), *optional
    parameters = f32(*w), u8(*w), f32(*recurrence), u8(*recurrence)
    return node(MS + "DynamicQuantizeLSTM", *inputs, *parameters, outputs=3, hidden_size=2)


# Normalisations.


def along_axis(r):
    shape = sizes(r, r.randint(0, 3))
    op = r.choice(["Softmax", "LogSoftmax", "Hardmax", "LpNormalization"])
    return node(op, f32(*shape), axis=maybe(r, r.randint(-3, 2)), opset=r.choice([11, 13]))


def quantized_softmax(r):
    inputs = u8(*sizes(r, r.randint(1, 3))), *quantization(r), *quantization(r)
    return Node(MS + "QLinearSoftmax", inputs, 1, 22, {"axis": r.randint(-2, 1), "opset": r.choice([11, 13])})


def channel_norm(r):
    shape = sizes(r, r.randint(2, 5))
    x, channels = f32(*shape), f32(shape[1])
    return r.choice([
        node("LRN", x, size=r.randint(1, 3)),
        node("MeanVarianceNormalization", x, axes=maybe(r, some(r, r.randint(1, 2), -3, 3))),
        node("InstanceNormalization", x, channels, channels),
        node("BatchNormalization", x, *[channels] * 4),
        node("BatchNormalization", x, *[channels] * 4, outputs=3, training_mode=1),
        node("GroupNormalization", x, channels, channels, num_groups=r.randint(1, 2)),
    ])  # fmt: skip


def layer_norm(r):
    shape = sizes(r, r.randint(1, 3))
    axis = r.randrange(len(shape))
    x, scale = f32(*shape), f32(*shape[r.choice([axis, axis, 0, -1]) :])
    return r.choice([
        node("LayerNormalization", x, scale, maybe(r, scale), outputs=r.randint(1, 3), axis=axis),
        node("RMSNormalization", x, scale, axis=axis, opset=23),
        node("SimplifiedLayerNormalization", x, scale, outputs=r.randint(1, 2), axis=axis),
    ])  # fmt: skip


def skip_layer_norm(r):
    shape = sizes(r, r.randint(2, 3))
    row = f32(shape[-1])
    inputs = f32(*shape), f32(*r.choice([shape, shape, shape[-2:], [1, *shape[-2:]]])), row, maybe(r, row)
    if r.random() < 0.5:
        return node(MS + "SkipSimplifiedLayerNormalization", *inputs, outputs=r.choice([1, 4]))
    return node(MS + "SkipLayerNormalization", *inputs, maybe(r, row), outputs=r.choice([1, 4]))


def embed_layer_norm(r):
    n, s, hidden = sizes(r, 3)
    segments = r.random() < 0.5 or None
    ids, rows = (i32(n, s), segments and i32(n, s)), r.randint(2, 5)
    if r.random() < 0.6:
        tables = f32(5, hidden), f32(rows, hidden), segments and f32(2, hidden), f32(hidden), f32(hidden)
        optional = maybe(r, i32(n, s)), maybe(r, i32(r.choice([n, 1]), s))
        return node(MS + "EmbedLayerNormalization", *ids, *tables, *optional, outputs=r.randint(2, 3))
    tables = u8(5, hidden), u8(rows, hidden), segments and u8(2, hidden), u8(hidden), u8(hidden)
    parameters = [x for one in (f32(), u8()) for x in (one, one, segments and one, one, one)]
    return node(MS + "QEmbedLayerNormalization", *ids, *tables, maybe(r, i32(n, s)), *parameters, outputs=2)


def gated(r):
    shape = sizes(r, r.randint(1, 3))
    x, row = f32(*shape), f32(shape[-1])
    return r.choice([
        node(MS + "BiasGelu", x, row),
        node(MS + "FastGelu", x, row),
        node(MS + "GatedRMSNorm", x, row, x),
        node(MS + "GatedAdd", x, x, f32(*shape[:-1], 1)),
        node(MS + "GatedAdd", x, x, f32(*shape[:-1], 3), f32(3, 1)),
        node(MS + "ScaledSiLU", x, f32()),
    ])  # fmt: skip


# Matrix products and quantisation.


def matrices(r):
    m, k, n = sizes(r, 3)
    batch = sizes(r, r.choice([0, 0, 1, 2]), 2)
    return r.choice([[k], [m, k], [*batch, m, k], [*batch, m, k]]), r.choice([[k], [k, n], [*batch, k, n]])


def per_column(r, b):
    return r.choice([[], [1], b[-1:], [*b[:-2], 1, b[-1]]])


def matmul(r):
    a, b = matrices(r)
    if r.random() < 0.5:
        return node("MatMul", f32(*a), f32(*b))
    flags = {name: maybe(r, 1, 0.2) for name in ("transA", "transB", "transBatchA", "transBatchB")}
    return node(MS + "FusedMatMul", f32(*a), f32(*b), **flags)


def gemm(r):
    m, k, n = sizes(r, 3)
    bias = r.choice([[], [n], [1, n], [m, 1], [m, n]])
    if r.random() < 0.4:
        return node("Gemm", f32(m, k), f32(k, n), maybe(r, f32(*bias)), beta=maybe(r, 0.0, 0.2))
    columns = r.choice([[], [1], [n]])
    inputs = u8(m, k), *quantization(r), u8(k, n), f32(*columns), u8(*columns), maybe(r, i32(*bias))
    return node(MS + "QGemm", *inputs, *r.choice([(), quantization(r)]))


def linear_algebra(r):
    n, batch = size(r), sizes(r, r.randint(0, 1))
    return r.choice([
        node("Det", f32(*batch, n, n)),
        node(MS + "Inverse", f32(*batch, n, n)),
        node(MS + "CDist", f32(size(r), n), f32(size(r), n), metric="euclidean"),
    ])  # fmt: skip


def integer_matmul(r):
    a, b = matrices(r)
    return node(
        "MatMulInteger", u8(*a), u8(*b), u8(*r.choice([[], [], [1], a[-2:-1]])), u8(*per_column(r, b))
    )


def quantized_matmul(r):
    a, b = matrices(r)
    columns = per_column(r, b)
    inputs = u8(*a), *quantization(r), u8(*b), f32(*columns), u8(*columns), *quantization(r)
    return node("QLinearMatMul", *inputs)


def dynamic_matmul(r):
    a, b = matrices(r)
    columns = per_column(r, b)
    inputs = f32(*a), u8(*b), f32(*columns), maybe(r, u8(*columns)), maybe(r, f32(b[-1]))
    return node(MS + "DynamicQuantizeMatMul", *inputs)


def integer_to_float_matmul(r):
    a, b = matrices(r)
    columns = per_column(r, b)
    scales = f32(*r.choice([[], [1], [*a[:-1], 1]])), f32(*columns)
    optional = (maybe(r, x) for x in (u8(), u8(*columns), f32(b[-1])))
    return node(MS + "MatMulIntegerToFloat", u8(*a), u8(*b), *scales, *optional)


def matmul_nbits(r):
    k, n, bits = r.choice([16, 40, 64]), r.randint(1, 3), r.choice([2, 4, 4, 4, 8, 8, 3])
    block = r.choice([16, 16, 16, 32, 32, 32, 256, 512, 8, 24])
    blocks = -(-k // block)
    table = r.choice([lambda columns: [n, columns], lambda columns: [n * columns]])
    zero_points = r.choice([None, u8(*table(-(-blocks * bits // 8))), f32(*table(blocks))])
    inputs = f32(*sizes(r, r.randint(0, 2)), k), u8(n, blocks, block * bits // 8), f32(*table(blocks))
    optional = zero_points, maybe(r, i32(r.choice([k, blocks * block])), 0.2), maybe(r, f32(n))
    return node(MS + "MatMulNBits", *inputs, *optional, K=k, N=n, bits=bits, block_size=block)


def matmul_bnb4(r):
    k, n, block = r.choice([5, 16]), r.randint(1, 4), r.choice([16, 16, 32, 8])
    inputs = f32(*sizes(r, r.randint(0, 2)), k), u8((k * n + 1) // 2), f32(-(-k * n // block))
    return node(MS + "MatMulBnb4", *inputs, K=k, N=n, block_size=block, quant_type=0)


def quantize(r):
    shape = sizes(r, r.randint(1, 3))
    axis, block = r.randrange(len(shape)), maybe(r, r.randint(1, 3), 0.4)
    parameters = r.choice([[], [1], [shape[axis]], [shape[axis]]])
    if block and r.random() < 0.9:
        parameters = [-(-length // block) if i == axis else length for i, length in enumerate(shape)]
    op, x = r.choice([("QuantizeLinear", f32(*shape)), ("DequantizeLinear", u8(*shape))])
    inputs = x, f32(*parameters), maybe(r, u8(*parameters), 0.7)
    domain = "" if block else r.choice(["", "", MS])
    return node(domain + op, *inputs, axis=maybe(r, axis, 0.8), block_size=block)


def quantized_elementwise(r):
    shape = sizes(r, r.randint(1, 2))
    x, y = ((u8(*shape), *quantization(r)) for _ in range(2))
    # onnxruntime does not check a scale that equals the result's.
    z = Operand(np.array(2, np.float32)), u8()
    return r.choice([
        node("DynamicQuantizeLinear", f32(*shape), outputs=3),
        node(MS + r.choice(["QLinearAdd", "QLinearMul"]), *x, *y, *z),
        node(MS + r.choice(["QLinearSigmoid", "QLinearLeakyRelu"]), *x, *z),
        node(MS + "QLinearWhere", Operand(np.ones(shape, np.bool_)), *x, *y, *z),
        node(MS + "QLinearConcat", *z, *x, *y, axis=r.choice([0, -1])),
    ])  # fmt: skip


def gather_block_quantized(r):
    bits, block, outer = r.choice([2, 4, 4, 8]), r.choice([16, 16, 32, 32, 8]), sizes(r, r.randint(1, 2))
    width = r.choice([16, 48, 64])
    blocks = -(-width // block)
    zero_points = maybe(r, u8(*outer, -(-blocks * bits // 8)))
    inputs = u8(*outer, width * bits // 8), i64(*sizes(r, r.randint(0, 2))), f32(*outer, blocks), zero_points
    axes = {"gather_axis": maybe(r, r.randint(-2, 1), 0.2), "quantize_axis": r.choice([-1] * 6 + [None, 0])}
    return node(MS + "GatherBlockQuantized", *inputs, bits=bits, block_size=block, **axes)


def expert_attributes(r):
    activation = r.choice(["swiglu", "swiglu", "relu", "silu"])
    fusion = r.choice([1] * 6 + [0, 2]) if activation == "swiglu" else maybe(r, 1, 0.1)
    return {"k": r.randint(1, 2), "activation_type": activation, "swiglu_fusion": fusion}


def experts(r):
    tokens, count, hidden, inner = sizes(r, r.randint(1, 2)), size(r), size(r), size(r)
    attributes = expert_attributes(r)
    gated_inner = inner * (2 if attributes["activation_type"] == "swiglu" else 1)
    order = r.choice([1, 1, -1])
    first = f32(count, *[gated_inner, hidden][::order]), maybe(r, f32(count, gated_inner))
    second = f32(count, *[hidden, inner][::order]), maybe(r, f32(count, hidden))
    third = maybe(r, f32(count, inner, hidden), 0.1)
    routes = f32(int(np.prod(tokens)), count)
    return node(MS + "MoE", f32(*tokens, hidden), routes, *first, *second, third, **attributes)


def quantized_experts(r):
    tokens, count, attributes = sizes(r, r.randint(1, 2)), size(r), expert_attributes(r)
    hidden, inner, bits = r.choice([32, 64]), r.choice([32, 48]), r.choice([2, 4, 4, 8])
    gated_inner = inner * (2 if attributes["activation_type"] == "swiglu" else 1)
    block, legacy = r.choice([None, None, None, 16, 16, 32, 8]), r.random() < 0.2

    def layer(rows, columns):
        weight = u8(count, columns, rows * bits // 8) if legacy else u8(count, rows, columns * bits // 8)
        blocks = [-(-columns // block)] if block else []
        zero_points = u8(count, rows, -(-blocks[0] * bits // 8)) if block else u8(count, rows * bits // 8)
        return (weight, f32(count, rows, *blocks), maybe(r, f32(count, rows))), maybe(r, zero_points, 0.3)

    (first, first_zeros), (second, second_zeros) = layer(gated_inner, hidden), layer(hidden, inner)
    routes = f32(int(np.prod(tokens)), count)
    inputs = f32(*tokens, hidden), routes, *first, *second, None, None, None, first_zeros, second_zeros, None
    attributes |= {"expert_weight_bits": bits, "block_size": block}
    return node(MS + "QMoE", *inputs, maybe(r, routes, 0.2), **attributes)


# Attention.


def score_bias(r, n, heads, queries, keys):
    return f32(r.choice([n, 1]), r.choice([heads, 1]), queries, keys)


def padding_mask(r, n, queries, keys):
    shapes = [n], [2 * n], [3 * n + 2], [n, keys], [n, keys], [n, 1], [1, 1], [n, queries, keys]
    return i32(*r.choice([*shapes, [n, 1, keys + 1, keys + 1]]))


def attention(r):
    n, s, t, p, width, value_width = sizes(r, 6)
    shared, past = r.randint(1, 2), r.random() < 0.5
    heads, keys = shared * r.randint(1, 2), t + p * past
    counts = {"q_num_heads": heads, "kv_num_heads": shared}
    if r.random() < 0.5:
        qkv = f32(n, s, heads * width), f32(n, t, shared * width), f32(n, t, shared * value_width)
    else:
        qkv = f32(n, heads, s, width), f32(n, shared, t, width), f32(n, shared, t, value_width)
        counts = counts if r.random() < 0.2 else {}
    mask = f32(*score_bias(r, n, heads, s, keys).array.shape[r.randint(0, 2) :])
    caches = (f32(n, shared, p, width), f32(n, shared, p, value_width)) if past else (None, None)
    opset = r.choice([23, 24])
    lengths = [maybe(r, values([t] * n, np.int64), 0.3)] if opset == 24 else []
    outputs = r.choice([1, 3, 3, 4])
    return node("Attention", *qkv, maybe(r, mask), *caches, *lengths, outputs=outputs, opset=opset, **counts)


def self_attention(r):
    n, s, p, c, width = sizes(r, 5)
    widths = maybe(r, [2 * width, 2 * width, 2 * size(r)], 0.2)
    columns, past, shares = sum(widths) if widths else 6 * width, r.random() < 0.5, maybe(r, 1, 0.3)
    keys = s + p * past
    cache = f32(2, n, 2, p + 4 * bool(shares), width) if past else None
    optional = maybe(r, padding_mask(r, n, s, keys)), cache, maybe(r, score_bias(r, n, 2, s, keys), 0.3)
    inputs = f32(n, s, c), f32(c, columns), f32(columns), *optional, shares and values([p])
    attributes = {"qkv_hidden_sizes": widths, "past_present_share_buffer": shares}
    attributes |= {"unidirectional": maybe(r, 1, 0.2), "do_rotary": maybe(r, 1, 0.03)}
    return node(MS + "Attention", *inputs, outputs=r.choice([1, 2, 2]), num_heads=2, **attributes)


def quantized_attention(r):
    n, s, p, c, width = sizes(r, 5)
    past, columns = r.random() < 0.5, r.choice([[], [1], [6 * width]])
    inputs = u8(n, s, c), u8(c, 6 * width), f32(6 * width), f32(), f32(*columns)
    optional = (maybe(r, x) for x in (padding_mask(r, n, s, s + p * past), u8(), u8(*columns)))
    cache = f32(2, n, 2, p, width) if past else None
    return node(MS + "QAttention", *inputs, *optional, cache, outputs=1 + past, num_heads=2)


def multi_head_operands(r, n, s, t, width, value_width, past):
    """Keys with their heads apart make onnxruntime write out of bounds if there is a cache."""
    query = f32(n, s, 2 * width)
    return r.choice([
        *[(query, f32(n, t, 2 * width), f32(n, t, 2 * value_width))] * 8,
        *[(query, f32(n, 2, t, width), f32(n, 2, t, value_width))] * (0 if past else 5),
        (query, f32(n, t, 2, 2, width), None),
        (f32(n, s, 2, 3, width), None, None),
        (f32(n, s, 6 * width), None, None),
    ])  # fmt: skip


def multi_head_attention(r):
    n, s, t, p, width = sizes(r, 5)
    value_width, past, shares = r.choice([width, width, size(r)]), r.random() < 0.5, r.random() < 0.3
    keys, room = t + p * past, p + 4 * shares
    caches = (f32(n, 2, room, width), f32(n, 2, room, value_width)) if past else (None, None)
    optional = f32(4 * width + 2 * value_width), padding_mask(r, n, s, keys), score_bias(r, n, 2, s, keys)
    buffer = (values([p]), maybe(r, i32(n, 1, room), 0.3)) if shares else ()
    inputs = *multi_head_operands(r, n, s, t, width, value_width, past), *(maybe(r, x, 0.4) for x in optional)
    return node(
        MS + "MultiHeadAttention",
        *inputs,
        *caches,
        *buffer,
        outputs=r.choice([3, 3, 3 if past else 1, 4]),
        num_heads=2,
    )


def decoder_attention(r):
    n, p, width = sizes(r, 3)
    s, past = r.choice([1] * 9 + [2]), r.random() < 0.7
    t = 1 if past else size(r)
    keys, room = t + p * past, p + r.randint(1, 3)
    masks = maybe(r, i32(n, r.choice([keys, room])), 0.4), maybe(r, score_bias(r, n, 2, s, keys), 0.3)
    buffer = (f32(n, 2, room, width), f32(n, 2, room, width), values([p])) if past else (None,) * 3
    beams = (values([1]), i32(n, 1, room)) if r.random() < 0.2 else (None, None)
    inputs = *multi_head_operands(r, n, s, t, width, width, past), *masks, *buffer, *beams
    outputs = r.choice([3, 3, 4] if past else [1, 1, 3])
    attributes = {"past_present_share_buffer": maybe(r, int(past), 0.9), "output_qk": int(outputs == 4)}
    op = MS + "DecoderMaskedMultiHeadAttention"
    return node(op, *inputs, maybe(r, f32(6 * width), 0.3), outputs=outputs, num_heads=2, **attributes)


def grouped_operands(r, n, s, t, width):
    return r.choice([
        (f32(n, s, 4 * width), f32(n, t, 2 * width), f32(n, t, 2 * width)),
        (f32(n, s, 8 * width), None, None),
    ])  # fmt: skip


def rotary_tables(r, rows):
    return (f32(rows, r.choice([8, 8, 8, 16, 4])),) * 2


def group_query_attention(r):
    n, s, width = r.choice([1, size(r)]), r.choice([1, size(r)]), r.choice([8, 16, 16, 32, 32, 12])
    past, rotary = r.random() < 0.8, r.random() < 0.4
    filled = r.choice([0, size(r)]) * past
    total, room = filled + s, r.choice([filled, filled, filled + s + r.randint(0, 2)])
    caches = (f32(n, 2, room, width),) * 2 if past else (None, None)
    tables = rotary_tables(r, total + r.randint(0, 2)) if rotary else (None, None)
    optional = (maybe(r, x, 0.2) for x in (i64(n, s), score_bias(r, n, 4, s, total), f32(4)))
    norms = (f32(width),) * 2 if r.random() < 0.1 else (None, None)
    inputs = *grouped_operands(r, n, s, r.choice([s] * 9 + [0]), width), *caches
    inputs += values([total - 1] * n), values(total), *tables, *optional, None, None, *norms
    outputs = r.choice([1, 3, 3, 3, 3, 4])
    attributes = {"do_rotary": maybe(r, int(rotary), 0.9), "qk_output": maybe(r, int(outputs == 4), 0.9)}
    if r.random() < 0.15:
        attributes |= {"sliding_window_cache": 1, "local_window_size": r.randint(0, 3)}
    op = MS + "GroupQueryAttention"
    lengths = maybe(r, values([s] * n), 0.15)
    return node(op, *inputs, lengths, outputs=outputs, num_heads=4, kv_num_heads=2, **attributes)


def quantized_cache_attention(r):
    width, bits, kind = r.choice([8, 16, 32]), r.choice([4, 8]), r.choice(["PER_TENSOR", "PER_CHANNEL"])
    cache = Operand(np.zeros([1, 2, 3, width * bits // 8], np.uint8 if bits == 4 else np.int8))
    scale = f32(1) if kind == "PER_TENSOR" else f32(1, 2, 1, width)
    inputs = *grouped_operands(r, 1, 1, 1, width), cache, cache, values([3]), values(4), *[None] * 5
    attributes = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    op = MS + "GroupQueryAttention"
    return node(op, *inputs, scale, scale, outputs=3, num_heads=4, kv_num_heads=2, **attributes)


def sparse_attention(r):
    n, s, width, rotary = size(r, 2), r.choice([1, size(r)]), r.choice([8, 16, 32]), r.random() < 0.4
    total = s + r.choice([0, size(r)])
    cache = f32(n, 2, total + r.randint(0, 2), width)
    layout = constant([[0, 1, 3]], np.int32), constant([[0, 0, 1]], np.int32)
    inputs = *grouped_operands(r, n, s, s, width), cache, cache, *layout, values(total), values([total] * n)
    tables = rotary_tables(r, total + r.randint(0, 2)) if rotary else ()
    attributes = {"sparse_block_size": r.choice([2, 4, 16]), "do_rotary": int(rotary)}
    return node(
        MS + "SparseAttention", *inputs, *tables, outputs=3, num_heads=4, kv_num_heads=2, **attributes
    )


def linear_attention(r):
    n, s, width, value_width = sizes(r, 4)
    heads, shared, key_heads = r.choice([(2, 2, 2), (4, 2, 2), (2, 4, 4), (2, 4, 2), (4, 2, 1), (3, 2, 2)])
    qkv = f32(n, s, heads * width), f32(n, s, key_heads * width), f32(n, s, shared * value_width)
    gates = f32(n, s, shared * r.choice([1, width])), f32(n, s, r.choice([1, shared]))
    inputs = *qkv, maybe(r, f32(n, shared, width, value_width)), *(maybe(r, gate, 0.8) for gate in gates)
    attributes = {"update_rule": r.choice(["linear", "gated", "delta", "gated_delta"])}
    attributes["state_window"] = maybe(r, 2, 0.03)
    return node(
        MS + "LinearAttention", *inputs, outputs=2, q_num_heads=heads, kv_num_heads=shared, **attributes
    )


def rotary_input(r):
    n, s, heads, width = *sizes(r, 3), r.choice([2, 4, 4, 6, 5, 0])
    rotated = maybe(r, r.choice([2, 4, 3]), 0.4)
    x = r.choice([f32(n, s, heads * width), f32(n, heads, s, width)])
    pairs = r.choice([rotated or width] * 3 + [width]) // 2
    return x, n, s, pairs, {"num_heads": maybe(r, heads, 0.7), "rotary_embedding_dim": rotated}


def rotary_embedding(r):
    x, n, s, pairs, attributes = rotary_input(r)
    indexed = f32(size(r, 6), pairs), i64(n, s)
    table, positions = r.choice([indexed, (f32(n, s, pairs), None)])
    return node("RotaryEmbedding", x, table, table, positions, opset=23, **attributes)


def microsoft_rotary_embedding(r):
    x, n, s, pairs, attributes = rotary_input(r)
    positions = r.choice([i64(n, s), values([r.randint(0, 2)], np.int64), values([range(s)] * n, np.int64)])
    table = f32(size(r, 8), pairs)
    attributes["is_packed_batching"] = maybe(r, 1, 0.2)
    return node(MS + "RotaryEmbedding", x, positions, table, table, **attributes)


def multimodal_rotary_embedding(r):
    x, n, s, pairs, attributes = rotary_input(r)
    first, table = r.randint(0, pairs), f32(size(r, 8), pairs)
    attributes |= {"mrope_section": [first, pairs - first, r.choice([0] * 5 + [1])]}
    attributes |= {"is_packed_batching": maybe(r, 1, 0.2), "mrope_layout": r.randint(0, 1)}
    return node(MS + "MRotaryEmbedding", x, i64(3, n, s), table, table, **attributes)


SAMPLERS = [
    pool, old_pool, quantized_pool, global_pool, max_unpool, conv, integer_conv, quantized_conv, conv_transpose,
    deform_conv, col2im, causal_conv, pad, dft, stft, spectral_window, frames, recurrent, quantized_lstm,
    along_axis, quantized_softmax, channel_norm, layer_norm, skip_layer_norm, embed_layer_norm, gated, matmul,
    gemm, linear_algebra, integer_matmul, quantized_matmul, dynamic_matmul, integer_to_float_matmul,
    matmul_nbits, matmul_bnb4, quantize, quantized_elementwise, gather_block_quantized, experts,
    quantized_experts, attention, self_attention, quantized_attention, multi_head_attention, decoder_attention,
    group_query_attention, quantized_cache_attention, sparse_attention, linear_attention, rotary_embedding,
    microsoft_rotary_embedding, multimodal_rotary_embedding,
]  # fmt: skip

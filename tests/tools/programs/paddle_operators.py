"""Programs for record_paddle.py that return the results of single operators, in the forms that matter to shapes."""

import random
import re
from collections.abc import Callable
from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import _C_ops as raw
from paddle.vision import ops
from paddle_cases import Case, Sizes, parse_inputs

Tensor = Any
CASES: list[Case] = []


class Program(paddle.nn.Layer):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        # A tensor that is returned twice would be fetched once.
        return [paddle.assign(y) for y in paddle.utils.flatten(self.function(*inputs))]


def points(names: list[str]) -> list[Sizes]:
    """All sizes alike, then each in turn apart from the others, then at random."""
    draw = random.Random(0)
    alike = [dict.fromkeys(names, size) for size in (6, 1, 2, 3, 12)]
    apart = [alike[0] | {name: size} for name in names for size in (1, 4, 7)]
    free = [{name: draw.randrange(1, 18) for name in names} for _ in range(4)]
    return list({str(point): point for point in alike + apart + free}.values())


def sized_case(name: str, inputs: str, make: Callable[[], Any], data_dependent: tuple[int, ...] = ()) -> Case:
    parsed = parse_inputs(inputs)
    names = sorted({name for x in parsed for dim in x.dims for name in re.findall("[a-z]", dim)})
    return Case(name, make, parsed, points(names), data_dependent)


def case(name: str, inputs: str, function: Any, *data_dependent: int) -> None:
    if function.__name__ == "<lambda>":
        function = paddle.jit.not_to_static(function)
    CASES.append(sized_case(name, inputs, lambda: Program(function), data_dependent))


def each(module: Any, names: str, *arguments: Any, **options: Any) -> list[Tensor]:
    return [getattr(module, name)(*arguments, **options) for name in names.split()]


def size(x: Tensor, axis: int) -> Tensor:
    return paddle.shape(x)[axis]


def ones(*shape: int) -> Tensor:
    return paddle.ones(shape)


def shown(*sizes: Tensor) -> list[Tensor]:
    """Makes the value of each size visible, as a shape."""
    return [paddle.zeros([value.astype("int64")]) for value in sizes]


M, T, IMAGE, VOLUME = "x[a, b]", "x[a, b, c]", "x[n, 4, h, w]", "x[n, 4, d, h, w]"
PAIR = "x[a, b] y[c, d]"

# fmt: off
# Element by element.
case("unary", M, lambda x: each(paddle, """abs acos acosh asin asinh atan atanh ceil cos cosh digamma erf erfinv exp
    expm1 floor i0 i0e i1 i1e lgamma gammaln log log10 log1p log2 logit neg reciprocal round rsqrt sign sin sinh sqrt
    square stanh tan tanh trunc frac angle isnan isinf isfinite nan_to_num bernoulli poisson conj""", x))
case("unary_of_integers", "x:int32[a] y:int64[a]", lambda x, y: [each(paddle, """abs exp expm1 log log2 log10 log1p sign
    square trunc bitwise_not logical_not isnan sin cos tanh sqrt rsqrt floor ceil round reciprocal""", z) for z in (x, y)])
case("activations", M, lambda x: each(F, """celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu
    log_sigmoid log_softmax mish relu relu6 selu sigmoid silu softmax softplus softshrink softsign swish tanhshrink
    thresholded_relu gumbel_softmax rrelu dropout label_smooth normalize""", x))
case("in_place", "x[a, b] y[c, d]", lambda x, y: [raw.relu_(x + 1), raw.add_(x + 2, y), raw.scale_(x + 3, 2.0, 0.0, True),
    raw.reshape_(x + 4, [-1]), raw.unsqueeze_(x + 5, [0]), raw.flatten_(x + 6, 0, 1), raw.tanh_(x + 7)])
case("binary", PAIR, lambda x, y: each(paddle, """add subtract multiply divide pow maximum minimum fmax fmin remainder
    heaviside copysign equal not_equal less_than less_equal greater_than greater_equal logical_and logical_or
    logical_xor logaddexp hypot""", x, y))
case("binary_of_integers", "x:int32[a, b] y:int32[d]", lambda x, y: [each(paddle, """add divide floor_divide remainder
    pow bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift""", x, y + 1), x / 2, x * 0.5, x**2])
case("binary_of_booleans", "x:bool[a, b] y:bool[d]", lambda x, y: [x & y, x | y, x ^ y, ~x, x == y, x + y, x * y])
case("promotion", "x[a] y:float64[a] i:int64[] f:float64[]", lambda x, y, i, f: [x + y, x > y, x * i, x + f, i + 1.5])
case("atan2", PAIR, lambda x, y: paddle.atan2(x, y))
case("close", "x[a] y[b]", lambda x, y: [paddle.isclose(x, y), paddle.allclose(x, y)])
case("equal_all", "x[a] y[b]", lambda x, y: [paddle.equal_all(x, y), paddle.is_empty(x), paddle.numel(x)])
case("where", "m:bool[a, 1] x[b] y[c, d]", lambda m, x, y: [paddle.where(m, x, y), paddle.where(m, 1.0, y)])
case("masked_fill", "x[a, b] m:bool[c, d]", lambda x, m: paddle.masked_fill(x, m, 2.0))
case("lerp", PAIR, lambda x, y: [paddle.lerp(x, y, 0.5), paddle.dist(x, y)])
case("add_n", PAIR, lambda x, y: paddle.add_n([x, y, x]))
case("cast", M, lambda x: [x.astype(t) for t in ("bool", "int8", "uint8", "int16", "int32", "int64", "float16",
    "float64", "complex64")])
case("clip", M, lambda x: [x.clip(0.1), x.clip(x.min(), x.max()), paddle.scale(x, x.max()), x**2, paddle.increment(x.sum())])
case("prelu", "x[n, c, h] w[d]", lambda x, w: [raw.prelu(x, w, "NCHW", "channel"), F.prelu(x, ones(1))])
case("gates", "x[n, 4, h, 2]", lambda x: [F.glu(x, 1), F.maxout(x, 2), raw.swiglu(x, None), raw.swiglu(x, x)])
case("complex", M, lambda x: [z := paddle.complex(x, x), z.real(), z.imag(), z.abs(), paddle.as_real(z), z * z, z.angle(),
    paddle.as_complex(paddle.stack([x, x], -1))])
case("fourier", "x[a, b+1]", lambda x: [z := paddle.fft.rfft(x), paddle.fft.fft2(x), paddle.fft.ifft(z),
    paddle.fft.irfft(z), paddle.fft.irfft(z, 9), paddle.fft.rfft2(x)])
case("frames", "x[a, 3*b]", lambda x: [y := paddle.signal.frame(x, 8, 3), paddle.signal.overlap_add(y, 2),
    z := paddle.signal.frame(x.T, 2, 3, 0), paddle.signal.overlap_add(z, 2, 0)])
case("stft", "x[a, 30]", lambda x: raw.stft(x, ones(8), 8, 2, False, True))

# Sizes as values.
case("size_arithmetic", M, lambda x: shown(a := size(x, 0), a + (b := size(x, 1)), a * b, a // 2, a % 3, (a - b) // 2 + 9,
    (a - b) % 4, paddle.maximum(a, b), paddle.minimum(a, b), a**2, paddle.abs(a - b), 2 * a + 1, 20 - a, x.numel(),
    paddle.shape(x).prod(), paddle.shape(x).sum(), paddle.shape(x).max(), a.clip(2, 5), paddle.where(a > b, a, b),
    ((a > 2) & (b <= 6)).astype("int64"), paddle.square(a), raw.shape(x)[1], paddle.floor_divide(a, b)))
case("size_floats", M, lambda x: shown((a := size(x, 0)) / 2, paddle.ceil(a / 7), a * 0.5,
    paddle.floor(a * 1.5), paddle.sqrt(a.astype("float32")), a / size(x, 1), a.astype("float32") ** 0.5,
    paddle.round(a / 4), paddle.scale(a, 0.5), paddle.scale(a, 2, 1, False), paddle.trunc(a / 3)))
case("size_rounding", "x[10*a]", lambda x: shown((a := size(x, 0)) * 0.7, a * 1.1, a / 0.1, paddle.ceil(a * 0.1), a * 0.7 + 0.5,
    paddle.ceil(a.astype("float64") * 0.7), paddle.scale(a.astype("float32"), 0.7, 0.3), a / 10 * 7, (-a / 4).astype("int64") + 99))
case("size_float_remainders", "x[10*a]", lambda x: shown((a := size(x, 0).astype("float32")) // 0.1, a % 3))
case("size_lists", T, lambda x: list(map(paddle.zeros, (s := paddle.shape(x), s[1:], s[::-1], s.flip(0), s * 2,
    paddle.concat([s[:1], s[2:]]), s.gather(paddle.to_tensor([2, 0])), paddle.stack(s.unbind()[:2]), s.split([1, 2])[1],
    s[:1].tile([2]), s[0].expand([2]), s.cumsum(), s.roll(1), paddle.to_tensor([2, 3]), s.astype("int32"),
    paddle.full_like(s, 2), s.index_select(paddle.to_tensor([1])), paddle.full([2], s[0], "int64")))))

# New tensors.
case("fill", M, lambda x: [paddle.full([size(x, 0), 3], 1.5), paddle.full([], 2, "int32"), paddle.full([2], x.sum()),
    paddle.full([2], float("-inf")),
    each(paddle, "zeros_like ones_like", x, "int32")])
case("empty", M, lambda x: [paddle.empty([size(x, 1)]), paddle.empty_like(x, "int32")])
case("random", M, lambda x: [each(paddle, "rand randn", [size(x, 0), 2]), paddle.randint(0, 5, [size(x, 1)]),
    paddle.randperm(5), paddle.multinomial(x + 1, 3, True), paddle.multinomial(x + 1, 2)])
case("arange", M, lambda x: [paddle.arange(a := size(x, 0)), paddle.arange(2, a + 2, 3), paddle.arange(a, 0, -2),
    paddle.arange(0, a, 0.5, "float32"), paddle.arange(a, dtype="int32"), paddle.arange(0, 1, 0.1, "float32")])
case("arange_backwards", M, lambda x: paddle.arange(size(x, 0), size(x, 1)))
case("arange_rounding", "x[10*a]", lambda x: [paddle.arange(0, a := size(x, 0), 0.7), paddle.arange(0, a / 10, 0.2),
    paddle.arange(0.5, a * 0.3), paddle.arange(0, a, 0.7, "float64"), paddle.arange(0, a, 2.5, "int64"),
    [paddle.arange(0, end, step, t) for end, step in ((2.1, 0.3), (0.6, 0.2), (1.2, 0.1)) for t in ("float32", "float64")],
    paddle.arange(0, 10, 2.5, "int64"), paddle.arange(3.5, dtype="int32")])
case("linspace", M, lambda x: [paddle.linspace(0, 1, a := size(x, 0).astype("int32")), paddle.logspace(0, 1, a),
    paddle.eye(a), paddle.eye(a, 3, "int32")])
case("one_hot", "x:int64[a, b]", lambda x: [F.one_hot(x, 5), F.one_hot(x, size(x, 0) + 1),
    raw.sequence_mask(x, 4, paddle.bool), F.sequence_mask(x, size(x, 1))])
case("meshgrid", "x[a] y[b] z[]", lambda x, y, z: paddle.meshgrid(x, y, z))

case("fill_in_place", M, lambda x: [raw.fill_(x + 1, 2.0), raw.uniform_inplace_(x + 2, 0.0, 1.0, 0, 0, 0, 1.0),
    raw.gaussian_inplace_(x + 3, 0.0, 1.0, 0), raw.exponential_(x + 4, 1.0), raw.fill_diagonal(x, 1.0, 0, False)])
case("batch_size_like", M, lambda x: raw.full_batch_size_like(x, [2, 3], paddle.int32, 1.0, 1, 0, paddle.CPUPlace()))
case("rare", "x[n, 4, h, w]", lambda x: [raw.shuffle_channel(x, 2), raw.l1_norm(x), raw.reverse(x, [0]), raw.clip_by_norm(x, 1.0),
    paddle.nextafter(x, x), paddle.polygamma(x, 1), F.log_loss(y := x.reshape([-1, 1]), y), raw.share_data(x)])
case("moments", T, lambda x: [raw.var(x, [1], True, True, 1.0), raw.std(x, [], False, True, 1.0), raw.trunc_divide(x, x), raw.rint(x)])

# Layout.
case("reshape", T, lambda x: [x.reshape(s) for s in ([-1], [0, -1], [0, 0, 1, -1], [size(x, 2), -1, size(x, 0)])])
case("reshape_divides", T, lambda x: x.reshape([0, 4, -1]))
case("reshape_fixed", M, lambda x: x.reshape([4, 9]))
case("reshape_empty", M, lambda x: [(y := x[3:]).reshape([0, -1]), y.reshape([1, a := size(y, 0), size(x, 1)]),
    y.T.reshape([-1, 1, a]), y.reshape([a * size(x, 1)]), y.reshape([-1, 1, size(x, 1)]), y.T.reshape([-1, 0, 1])])
case("reshape_empty_divides", M, lambda x: x[3:].reshape([0, -1, 2]))
case("reshape_empty_elsewhere", "x[a, b, 2]", lambda x: x[:, 3:].reshape([0, 0, 1, 2]))
case("reshape_empty_refused", T, lambda x: x[3:].reshape([0, 0, -1]))
case("flatten", T, lambda x: [x.flatten(), x.flatten(1), x.flatten(0, -2), x.flatten(1, 1), x.sum().flatten()])
case("squeeze", "x[a, 1, 3, 1]", lambda x: [x.squeeze(1), x.squeeze([-1, 1]), x.squeeze(2), x[0].squeeze(),
    x.unsqueeze(0), x.unsqueeze([0, 0]), x.unsqueeze([-1, -1]), x.unsqueeze([3, 1]), x.sum().squeeze(0)])
case("squeeze_open", "x[a, 3]", lambda x: x.squeeze(0).sum(-1).reshape([-1]))
case("transpose", T, lambda x: [x.transpose([2, 0, 1]), x.transpose([-1, 1, 0]), x.T, x.moveaxis(0, 2), x.flip([0, -1]),
    x.roll(2), x.roll([1, 2], [0, 2]), x.tril(), x.triu(1), x.rot90()])
case("expand", "x[a, 1] y[b, c]", lambda x, y: [x.expand([2, -1, 5]), x.expand([-1, size(y, 1)]), x.sum().expand([3])])
case("expand_open", "x[a, 1] y[b, c]", lambda x, y: x.expand(paddle.shape(y)))
case("expand_as", "x[a, 1] y[2, b, c]", lambda x, y: x.expand_as(y))
case("broadcast_tensors", PAIR, lambda x, y: paddle.broadcast_tensors([x, y]))
case("tile", M, lambda x: [x.tile([2]), x.tile([2, 1, 3]), x.tile([size(x, 1), 1]), x.repeat_interleave(2, 1),
    x.repeat_interleave(3), paddle.kron(x, x[0])])
case("concat", PAIR, lambda x, y: [paddle.concat([x, y, x], -1), paddle.concat([x])])
case("stack", PAIR, lambda x, y: [paddle.stack([x, y], axis) for axis in (0, 2, -1, -3)])
case("split_evenly", M, lambda x: x.split(3, -1))
case("split_rest", M, lambda x: [x.split([2, -1, 1], 1), x.split([size(x, 0) // 2, -1])])
case("split_fixed", M, lambda x: x.split([2, 4], 0))
case("split_many", "x[a, 130*b]", lambda x: x.split(130, 1)[-1])
case("unbind", "x[a, 3, b]", lambda x: [x.unbind(1), x.unstack(-2)])
case("unstack_open", M, lambda x: raw.unstack(x, 0, 3))
case("shuffles", IMAGE, lambda x: [F.pixel_shuffle(x, 2), F.channel_shuffle(x, 2)])
case("shuffles_last", "x[n, 4, 6, 4]", lambda x: [F.pixel_shuffle(x, 2, "NHWC"), F.pixel_unshuffle(x, 2, "NHWC")])
case("unshuffle", "x[n, 4, 3, 6]", lambda x: [F.pixel_unshuffle(x, 3), F.temporal_shift(x, 2)])
case("diagonals", T, lambda x: [x.diagonal(), x.diagonal(1, 2, 0), x.diagonal(-2, 1, 2), x.trace(), paddle.diag_embed(x, 1),
    paddle.diag(x[0, 0], -1), paddle.diag(x[0])])
case("pad", IMAGE, lambda x: [F.pad(x, [1, 2, 3, 4]), F.pad(x, [1, 0, 0, 0, 0, 2, 3, 0]), F.pad(x, [1, 2, 0, 3], "replicate"),
    F.pad(x, [1, 2, 3, 4], data_format="NHWC"), F.pad(x[0], [1, 2], "circular", data_format="NCL"),
    F.pad(x, paddle.shape(x).astype("int32"))])
case("pad_reflect", IMAGE, lambda x: F.pad(x, [1, 2, 3, 0], "reflect"))
case("crop", M, lambda x: paddle.crop(x, [2, -1], [1, 2]))

# Slices and indices.
case("slice", T, lambda x: [x[1:], x[:, :-1], x[..., 2:5], x[-3:, -9:4], x[0], x[:, -1, None], x[0, 0, 0], x[5:2],
    x[: size(x, 1)], x[size(x, 2) // 2 :], x[:, size(x, 1) - 1], x[-4:-2]])
case("slice_index", M, lambda x: [x[3], x[:, -2]])
case("slice_open_index", M, lambda x: x[size(x, 1)])
case("slice_steps", M, lambda x: [x[::2], x[1::3], x[::-1], x[:, 4:0:-2], x[-2::-3], x[0, 1:-1:2], x[: size(x, 1) : 2], x[:-9:-1]])
case("gather", "x[a, b] i:int64[c]<1", lambda x, i: [x.gather(i), x.gather(i, 1), x.gather(i[0]), x.gather(i[:, None]),
    x.index_select(i, -1), x.gather_nd(i[:, None]), x.gather_nd(paddle.stack([i, i], 1)), paddle.take(x, i),
    raw.embedding(paddle.stack([i, i]), x, -1, False)])
case("gather_positions", "x[7, 2] y[a]", lambda x, y: x.gather(paddle.arange(size(y, 0))))
# These indices are negative at small sizes, and -1 at none: `embedding` does not check that one.
INDEX: dict[str, Callable[[Tensor], Any]] = {
    "wrapped": lambda i: [(x := ones(30, 4)).gather(i), x.index_select(i), x.gather_nd(i[None]), paddle.scatter(x, i, x[:1]),
        paddle.take_along_axis(x, i[None], 0, False), paddle.index_add(x, i, 0, x[:1])],
    "embedding": lambda i: F.embedding(i, ones(20, 4)), "sample": lambda i: ones(1, 20).index_sample(i[None]),
    "one_hot": lambda i: F.one_hot(i, 20), "label": lambda i: F.cross_entropy(ones(1, 9), i, ignore_index=-2),
    "nll_label": lambda i: F.nll_loss(ones(1, 9), i, ignore_index=18),
}
for form, use in INDEX.items():
    case(f"index_{form}_negative", "x[a]", lambda x, f=use: f(2 * paddle.shape(x) - 6))
case("gather_empty", M, lambda x: x[3:].gather(paddle.zeros([1], "int64")))
case("index_sample", "x[a, b] i:int64[c, d]<1", lambda x, i: x.index_sample(i))
case("take_along_axis", "x[a, b] i:int64[c, d]<1", lambda x, i: paddle.take_along_axis(x, i, 1, broadcast=False))
case("along_axis", "x[a, b] i:int64[a, d]<1", lambda x, i: [paddle.take_along_axis(x, i, 1), raw.put_along_axis(x, i,
    i.astype("float32"), 1, "assign", True)])
case("index_tensors", "x[a, b, 3] i:int64[d]<1", lambda x, i: [x[i], x[:, i], x[i, i], x[i, :, i], x[i[:, None], i], x[[0, 0]]])
case("scatter", "x[a, b] i:int64[c]<1 y[d, e]", lambda x, i, y: paddle.scatter(x, i, y))
case("scatter_nd", "x[a, b] i:int64[c, 1]<1 y[d, e]", lambda x, i, y: paddle.scatter_nd_add(x, i, y))
case("index_add", "x[a, b] i:int64[c]<1 y[d, e]", lambda x, i, y: paddle.index_add(x, i, 0, y))
case("index_put", "x[a, b] i:int64[c]<1 y[d, e]", lambda x, i, y: paddle.index_put(x, (i,), y))
case("set_value", M, lambda x: [paddle.static.setitem(x + 0, where, 1.0) for where in (0, (slice(1, None, 2), -1), x > 0.5)])
case("set_tensor", "x[a, b] y[c]", lambda x, y: paddle.static.setitem(x + 0, (slice(None), slice(0, 6)), y))
case("set_new_axis", "x[a, b] y[a, 1, b]", lambda x, y: paddle.static.setitem(x + 0, (slice(None), None), y))
case("set_row", "x[a, b] y[c]", lambda x, y: paddle.static.setitem(x + 0, 2, y))
case("set_size", T, lambda x: paddle.zeros(paddle.static.setitem(paddle.shape(x), 1, 5)))
case("search", "x[a, b] y[a, c]", lambda x, y: [paddle.searchsorted(x, y), paddle.bucketize(y, x[0], True)])
case("by_contents", M, lambda x: [paddle.nonzero(x > 0.5), x.masked_select(x > 0.5), x[x[:, 0] > 0.5],
    paddle.unique(i := (x * 9).astype("int64"), True, True, True), paddle.unique(i, axis=1), paddle.bincount(i[0]),
    paddle.unique_consecutive(i, True, True, dtype="int32"), x.repeat_interleave(i[:, 0] + 1, 0), F.sequence_mask(i + 1)],
    0, 1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13)

# Reductions.
REDUCTIONS = "sum mean max min amax amin prod logsumexp var std nansum count_nonzero"
case("reduce_all", T, lambda x: [each(paddle, REDUCTIONS, x), each(paddle, REDUCTIONS, x, keepdim=True), raw.mean_all(x)])
case("reduce_axes", T, lambda x: [each(paddle, REDUCTIONS, x, -1), each(paddle, REDUCTIONS, x, [0, 2], keepdim=True),
    raw.variance(x, [1], False), x.sum().sum(0), x.sum().max(-1)])
case("reduce_dtypes", "m:bool[a, b] i:int32[a]", lambda m, i: [m.sum(), i.sum(), i.sum(dtype="float32"), i.prod(), i.max(),
    each(paddle, "all any", m, 1), each(paddle, "all any", m, keepdim=True), i.cumsum(), i.cumprod(0), i.any()])
case("reduce_narrow", "x:uint8[a] y:int16[a]", lambda x, y: [x.sum(), y.sum(), raw.sum(y, [], paddle.float64, False)])
case("unary_to_float", "x:int64[a]", lambda x: each(raw, "sin cos tan asin acos atan sinh cosh asinh acosh atanh exp log", x))
case("old_products", "x[a, b, 6]", lambda x: raw.matmul_with_flatten(x, ones(6, 2, 3), 2, 1))
case("arg_extremes", T, lambda x: [x.argmax(), x.argmin(1), x.argmax(-1, True, "int32"), x.argmin(keepdim=True)])
case("running", M, lambda x: [x.cumsum(), x.cumsum(1), x.cumprod(0), x.logcumsumexp(), x.cummax(1), x.cummin(0, "int32")])
case("order", M, lambda x: [x.argsort(), x.sort(0), x.mode(0), x.kthvalue(2, 1, True), x.median(1), x.nanmedian(), x.histogram(5)])
case("topk", M, lambda x: [x.topk(3), x.topk(size(x, 1) // 2, 0)])
case("norms", T, lambda x: [x.norm(), x.norm(1, 1), x.norm(2, -1, True), x.norm("fro", [0, 2]), raw.squared_l2_norm(x),
    raw.p_norm(x, 2.0, -1, 1e-12, True, True), raw.norm(x, 1, 1e-9, True)[0], F.cosine_similarity(x, x)])

# Products.
case("matmul", "x[a, b, c] y[d, e]", lambda x, y: [x @ y, x @ y[:, 0], x[0, 0] @ y, paddle.matmul(y, x, True, True)])
case("matmul_batches", "x[a, 1, 2, 3] y[b, c, 2, 3]", lambda x, y: [paddle.matmul(x, y, False, True),
    paddle.matmul(x[0, 0, 0], y, True, True)])
case("bmm", "x[a, 2, b] y[c, d, e]", lambda x, y: paddle.bmm(x, y))
case("dot", PAIR, lambda x, y: [paddle.dot(x[0], y[0]), paddle.mv(x, y[0]), paddle.dot(x, x), paddle.outer(x, y)])
case("addmm", "z[a, b] x[c, 3] y[3, d]", lambda z, x, y: [paddle.addmm(z, x, y), paddle.baddbmm(z[None], x[None], y[None])])
case("linear", "x[a, b, c]", lambda x: [F.linear(x, ones(6, 4), ones(4)), raw.linear_v2(x, ones(6, 4), ones(4), False),
    F.bilinear(y := x[0].reshape([-1, 6]), y, ones(2, 6, 6))])
case("einsum", "x[a, b, c] y[d, e]", lambda x, y: [paddle.einsum("abc,ce->abe", x, y), paddle.einsum("...c->c...", x)])
case("einsum_broadcasts", PAIR, lambda x, y: [paddle.einsum("ab,ab->a", x, y), paddle.einsum("...b,...c->...bc", x, y)])
case("einsum_trace", M, lambda x: paddle.einsum("ii", x))
case("square_matrices", T, lambda x: [paddle.linalg.inv(x), paddle.linalg.det(x), paddle.linalg.matrix_power(x[:1, :2, :2].reshape([2, 2]), 2)])
case("solve", "x[a, 3, 3] y[b, 3, c]", lambda x, y: [paddle.linalg.solve(x, y), paddle.linalg.solve(x[0], y[0, :, 0])])
case("weights", "x[4, a]", lambda x: [paddle.renorm(x, 1.0, 0, 2.0), raw.fake_quantize_abs_max(x, 8, 1)[0],
    raw.fake_quantize_dequantize_abs_max(x, 8, 1)[0], raw.fake_channel_wise_quantize_dequantize_abs_max(x, 8, 1, 0)[0]])
case("quantised", "x[4, a]", lambda x: [raw.fake_channel_wise_dequantize_max_abs(x, [ones(4)], [8], 0, 1),
    raw.fake_dequantize_max_abs(x, ones(1), 127.0), raw.moving_average_abs_max_scale(x, ones(1), ones(1), 0.9, True)[0],
    [y[0] for y in each(raw, "fake_quantize_dequantize_moving_average_abs_max fake_quantize_moving_average_abs_max", x,
    ones(1), ones(1), ones(1), 0.9, 8, True, 1)], raw.fake_quantize_range_abs_max(x, ones(1), x.numel(), 9, 8, True, 1)[0]])
case("spectral_norm", "x[a, b] u[c] v[d]", lambda x, u, v: raw.spectral_norm(x, u, v, 1, 1, 1e-9))
case("cholesky", M, lambda x: paddle.linalg.cholesky(paddle.eye(size(x, 0), size(x, 1))))
case("copies", M, lambda x: [each(raw, "memcpy memcpy_d2h memcpy_h2d", x, 0), paddle.static.Print(x, 1, summarize=0),
    raw.nansum(x, [1], paddle.float32, False), raw.empty_like(x, paddle.int32, paddle.CPUPlace()),
    raw.truncated_gaussian_random([2, 3], 0.0, 1.0, 0, -2.0, 2.0, paddle.float32, paddle.CPUPlace())])
case("cross", "x[a, 3] y[b, 3]", lambda x, y: paddle.cross(x, y, 1))
case("attention", "q[n, s, 2, 4] k[n, t, 2, 4]", lambda q, k: F.scaled_dot_product_attention(q, k, k))

# Windows. Each has a program of its own, since Paddle takes some that do not fit.
WINDOWS: dict[str, dict[str, Any]] = {
    "plain": {}, "strided": {"stride": (2, 3)}, "padded": {"stride": 2, "padding": [1, 2]},
    "uneven": {"padding": [0, 1, 2, 0]}, "same": {"stride": (2, 3), "padding": "same"}, "valid": {"padding": "valid", "stride": 2},
}
for form, given in WINDOWS.items():
    case(f"conv_{form}", IMAGE, lambda x, o=given: F.conv2d(x, ones(6, 2, 3, 4), groups=2, **o))
    case(f"conv_dilated_{form}", IMAGE, lambda x, o=given: F.conv2d(x, ones(4, 1, 3, 2), groups=4, dilation=2, **o))
    case(f"conv_transpose_{form}", IMAGE, lambda x, o=given: F.conv2d_transpose(x, ones(4, 3, 3, 2), groups=2, **o))
    case(f"max_pool_{form}", IMAGE, lambda x, o=given: F.max_pool2d(x, (3, 4), **o))
    if form != "valid":
        case(f"ceil_pool_{form}", IMAGE, lambda x, o=given: F.avg_pool2d(x, (3, 2), ceil_mode=True, **o))
case("conv_channels", "x[n, c, 5, 5] w[m, d, k, 3]", lambda x, w: raw.conv2d(x, w, [1, 1], [0, 0], "EXPLICIT", [1, 1], 1, "NCHW"))
case("conv_last", "x[n, h, w, 4]", lambda x: [F.conv2d(x, ones(6, 4, 3, 1), None, 2, 1, data_format="NHWC"),
    F.conv2d_transpose(x, ones(4, 1, 3, 2), groups=4, data_format="NHWC"), F.max_pool2d(x, 3, 2, 1, data_format="NHWC"),
    F.adaptive_avg_pool2d(x, (2, 3), "NHWC"), F.interpolate(x, scale_factor=2, data_format="NHWC")])
case("conv_1d", "x[n, 4, w]", lambda x: [F.conv1d(x, ones(6, 4, 3), None, 2, 1), F.conv1d_transpose(x, ones(4, 2, 3), stride=2),
    F.max_pool1d(x, 3, 2, 1), F.adaptive_avg_pool1d(x, 3)])
case("conv_3d", VOLUME, lambda x: [F.conv3d(x, ones(6, 4, 3, 1, 2), None, 2, 1), F.conv3d_transpose(x, ones(4, 2, 3, 1, 2), stride=2),
    F.avg_pool3d(x, 3, 2, 1), F.adaptive_avg_pool3d(x, 2), F.max_pool3d(x, 3, 2, 1, True)])
case("conv_transpose_extra", IMAGE, lambda x: F.conv2d_transpose(x, ones(4, 3, 3, 3), None, 2, 1, 1, dilation=2))
case("conv_transpose_sized", IMAGE, lambda x: F.conv2d_transpose(x, ones(4, 3, 3, 3), stride=2, output_size=[13, 14]))
case("adaptive_pool", IMAGE, lambda x: [F.adaptive_avg_pool2d(x, (3, 5)), F.adaptive_max_pool2d(x, 2, True),
    F.adaptive_avg_pool2d(x, [paddle.shape(x)[3:], 2])])
case("pool_with_index", IMAGE, lambda x: F.max_pool2d(x, 3, 2, return_mask=True))
case("ceil_pool_with_index", IMAGE, lambda x: F.max_pool2d(x, 2, 3, 1, True, True))
case("lp_pool", IMAGE, lambda x: F.lp_pool2d(x, 2, 3, 2))
case("unpool", IMAGE, lambda x: raw.unpool(*F.max_pool2d(x, 2, 2, return_mask=True), [2, 2], [2, 2], [0, 0], [20, 20], "NCHW"))
case("unfold", IMAGE, lambda x: F.unfold(x, [3, 2], [2, 1], 1, [1, 2]))
case("fold", "x[n, 8, 6]", lambda x: raw.fold(x, [4, 6], [2, 2], [2, 2], [0] * 4, [1, 1]))
case("deformable", "x[n, 4, h, w] y[m, 18, a, b]", lambda x, y: ops.deform_conv2d(x, y, ones(5, 4, 3, 3), padding=1, mask=y[:, :9]))

case("unpool_3d", VOLUME, lambda x: raw.unpool3d(*F.max_pool3d(x, 1, return_mask=True), [1] * 3, [1] * 3, [0] * 3, [20] * 3, "NCDHW"))

# Resampling.
for mode in ("nearest", "bilinear", "bicubic"):
    case(f"resize_{mode}", IMAGE, lambda x, m=mode: [F.interpolate(x, mode=m, **o) for o in ({"size": [5, 7]},
        {"scale_factor": 2}, {"scale_factor": [1.5, 3]}, {"size": [size(x, 3), 3]}, {"size": paddle.shape(x)[:2].astype("int32")},
        {"scale_factor": paddle.to_tensor([2.0])})])
    case(f"shrink_{mode}", IMAGE, lambda x, m=mode: F.interpolate(x, scale_factor=[0.5, 0.7], mode=m))
case("resize_rounding", "x[1, 1, 10*h, 10*w]", lambda x: F.interpolate(x, scale_factor=[0.7, 1.1]))
case("resize_antialias", IMAGE, lambda x: F.interpolate(x, [3, 5], mode="bilinear", antialias=True))
case("resize_other_ranks", VOLUME, lambda x: [F.interpolate(x, [2, 3, 4], mode="trilinear"), F.interpolate(x, scale_factor=2),
    F.interpolate(x[0, 0], scale_factor=3, mode="linear", data_format="NCW")])
case("grid_sample", "x[n, 4, h, w] g[m, a, b, 2]", lambda x, g: F.grid_sample(x, g))
case("affine_grid", "x[n, 2, 3] y[m, 1, h, w]", lambda x, y: F.affine_grid(x, paddle.shape(y).astype("int32")))

# Normalising, losses and recurrence.
case("batch_norm", "x[n, c, h]", lambda x: [F.batch_norm(x, *[ones(6) for _ in range(4)]), F.instance_norm(x)])
case("batch_norm_last", "x[n, h, c]", lambda x: F.batch_norm(x, *[ones(6) for _ in range(4)], data_format="NLC"))
case("layer_norm", T, lambda x: [raw.layer_norm(x, ones(36), ones(36), 1e-5, 1)[0], raw.layer_norm(x, None, None, 1e-5, 2)[0]])
case("group_norm", "x[n, c, h, 2]", lambda x: F.group_norm(x, 3))
case("affine_channel", "x[n, 6, h, 2]", lambda x: raw.affine_channel(x, ones(6), ones(6), "NCHW"))
case("cross_entropy", "x[a, 5] y:int64[b]<5", lambda x, y: [F.cross_entropy(x, y), F.cross_entropy(x, y, reduction="none"),
    F.cross_entropy(x, x, soft_label=True), F.nll_loss(x, y), F.nll_loss(x, y, reduction="none")])
case("contrastive", M, lambda x: F.cross_entropy(x, paddle.arange(size(x, 0))))
case("losses", PAIR, lambda x, y: [each(F, "binary_cross_entropy binary_cross_entropy_with_logits smooth_l1_loss kl_div", x, y,
    reduction=how) for how in ("none", "mean")])


def recurrent(name: str, inputs: str, make: Callable[[], Any]) -> None:
    CASES.append(sized_case(name, inputs, lambda: Program(make())))


recurrent("lstm", "x[n, t, c]", lambda: paddle.nn.LSTM(6, 5, 2, "bidirect"))
recurrent("gru", "x[t, n, 3] h[2, m, 5]", lambda: paddle.nn.GRU(3, 5, 2, time_major=True))
recurrent("simple_rnn", "x[n, t, 3]", lambda: paddle.nn.SimpleRNN(3, 5))
recurrent("cell_loop", "x[n, t, 3]", lambda: paddle.nn.RNN(paddle.nn.LSTMCell(3, 5)))

# Detection.
BOXES = "x[1, 8, h, w] boxes[r, 4]"
case("rois", BOXES, lambda x, b: each(ops, "roi_align roi_pool psroi_pool", x, b, paddle.shape(b)[:1].astype("int32"), 2))
case("nms", "boxes[r, 4]", lambda b: ops.nms(b), 0)
case("yolo_box", "x[n, 14, h, w] s:int32[m, 2]<99", lambda x, s: ops.yolo_box(x, s, [1, 2, 3, 4], 2, 0.1, 8))
case("prior_box", IMAGE, lambda x: [ops.prior_box(x, x, [2.0, 3.0], [4.0, 5.0], [1.0, 2.0, 0.5, 3.0], flip=True),
    ops.prior_box(x, x, [2.0])])
case("anchors", IMAGE, lambda x: raw.anchor_generator(x, [8.0, 16.0], [0.5, 1.0, 2.0], [0.1] * 4, [4.0, 4.0], 0.5))
case("collect_proposals", "x[a, 4] y[b, 4]", lambda *levels: [paddle.zeros(paddle.shape(y), y.dtype) for y in raw.collect_fpn_proposals(
    levels, [x[:, :1] for x in levels], [paddle.shape(x)[:1].astype("int32") for x in levels], 9)])
case("box_encode", "p[a, 4] v[b, 4] t[c, 4]", lambda p, v, t: ops.box_coder(p, v, t))
case("box_decode", "p[a, 4] t[b, c, 4]", lambda p, t: ops.box_coder(p, [1.0] * 4, t, "decode_center_size", axis=1))
case("multiclass_nms", "b[n, a, 4] s[m, 3, c]", lambda b, s: raw.multiclass_nms3(b, s, None, 0.5, 9, 5, 0.5, False, 1.0, 0), 0, 1)
case("matrix_nms", "b[n, a, 4] s[n, 3, c]", lambda b, s: ops.matrix_nms(b, s, 0.5, 0.1, 9, 5, return_index=True), 0, 2)
case("gather_tree", "x:int64[t, n, 2] y:int64[t, m, 2]", lambda x, y: F.gather_tree(x, y))
case("viterbi", "x[n, t, 4] l:int64[n]", lambda x, n: paddle.text.viterbi_decode(x, ones(4, 4), n * 0 + 1), 1)
# fmt: on


# Control flow, which Paddle converts from these functions' source.


def branch_on_size(x: Tensor) -> Tensor:
    if size(x, 0) > 3:
        y = x[:2]
    elif size(x, 1) % 2 == 0:
        y = x.reshape([-1, 2])
    else:
        y = paddle.concat([x, x])
    return y


def branch_on_contents(x: Tensor) -> Tensor:
    if x.mean() > 0.5:
        y, z = x + 1, x[:1]
    else:
        y, z = x * 2, paddle.concat([x, x])
    return y, z


def branch_that_may_fail(x: Tensor) -> Tensor:
    if size(x, 0) > 3:
        x = x.reshape([-1, 4])
    return x


def loop_that_grows(x: Tensor) -> Tensor:
    y = x
    for _ in range(size(x, 1)):
        y = paddle.concat([y, x[:1]])
    return y


def loop_on_shape(x: Tensor) -> Tensor:
    while size(x, 0) < 10:
        x = paddle.concat([x, x[:1]])
    return x


def loop_on_contents(x: Tensor) -> Tensor:
    y = x
    while x.sum() < 40:
        x = x + 0.3
        y = paddle.concat([y, x], 1)
    return x, y


def loop_with_break(x: Tensor) -> Tensor:
    total = paddle.zeros([size(x, 1)])
    for i in range(size(x, 0)):
        total = total + x[i]
        if total.max() > 2:
            break
    return total


def loop_into_array(x: Tensor) -> Tensor:
    rows = []
    for i in range(size(x, 0)):
        rows.append(x[i] * 2)
    return paddle.stack(rows, 1), paddle.concat(rows), rows[0]


def array(x: Tensor) -> Tensor:
    items = paddle.tensor.create_array("float32")
    for i, item in enumerate([x, x[:1], x]):
        paddle.tensor.array_write(item, paddle.full([1], i, "int64"), items)
    second = paddle.tensor.array_read(items, paddle.full([1], 1, "int64"))
    return second, paddle.concat(items), shown(paddle.tensor.array_length(items))


def array_copy(x: Tensor) -> Tensor:
    return paddle.concat(paddle.assign(paddle.tensor.create_array("float32", [x, x])))


def array_of_growing_items(x: Tensor) -> Tensor:
    rows = []
    for i in range(size(x, 0)):
        rows.append(x[: i + 1])
    return paddle.concat(rows)


def array_as_stack(x: Tensor) -> Tensor:
    rows = []
    for i in range(size(x, 0)):
        rows.append(x[i])
    last = rows.pop()
    return last, shown(paddle.tensor.array_length(rows))


def write_in_branch(x: Tensor) -> Tensor:
    sizes = paddle.shape(x)
    if size(x, 0) > 3:
        sizes[1] = 2
    return paddle.zeros(sizes)


def write_to_condition(x: Tensor) -> Tensor:
    is_long = paddle.shape(x) > 3
    if is_long[0]:
        x = paddle.concat([x, x])
    is_long[0] = is_long[1]
    if is_long[0]:
        x = paddle.concat([x, x], 1)
    return x


def write_after_views(x: Tensor) -> Tensor:
    sizes = paddle.shape(x)
    views = [sizes, sizes.reshape([2]), sizes.flatten(), paddle.assign(sizes)]
    sizes[0] = 5
    return [paddle.zeros(view) for view in views]


def write_to_shared(x: Tensor) -> Tensor:
    sizes = paddle.shape(x)
    detached, shared = sizes.detach(), raw.share_data(sizes)
    sizes[0] = 5
    return paddle.zeros(sizes), paddle.zeros(detached), paddle.zeros(shared)


def write_after_loop(x: Tensor) -> Tensor:
    sizes = grown = paddle.shape(x)
    for _ in range(size(x, 1) - 3):
        grown = grown + 1
    grown[0] = 9
    return paddle.zeros(grown), paddle.zeros(sizes)


def nested_loops(x: Tensor) -> Tensor:
    y = x.flatten()
    for _ in range(size(x, 0)):
        for _ in range(size(x, 1)):
            y = paddle.concat([y, ones(2)])
    return y


for flow in (branch_on_size, branch_that_may_fail, loop_that_grows, loop_on_shape, loop_with_break):
    case(flow.__name__, M, flow)
for flow in (loop_into_array, array, array_of_growing_items, array_as_stack, write_in_branch, nested_loops):
    case(flow.__name__, M, flow)
for flow in (array_copy, write_to_condition, write_after_views, write_to_shared, write_after_loop):
    case(flow.__name__, M, flow)
for flow in (branch_on_contents, loop_on_contents):
    case(flow.__name__, M, flow, 1)

"""Small programs that together reach all of core ATen, and the common composite operators.

An operator that can restrict sizes has a program to itself, so that a rejected size says something about it.
"""

import importlib
import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F
from torch_case import Case
from torch_case import function as op

aten = torch.ops.aten
ALL = slice(None)
# For kernels that crash on an empty tensor. A range is enforced only if it starts above 2.
NOT_EMPTY = {"n": (3, None), "t": (3, None)}


def each(names: str, space: Any = torch) -> Callable[..., list[Any]]:
    """Applies every named function to the same inputs."""
    return lambda *inputs: [getattr(space, name)(*inputs) for name in names.split()]


def written_predicate(x: torch.Tensor) -> Any:
    flag = torch.zeros(1, dtype=torch.bool)
    flag[0] = x.abs().sum() >= 0
    return torch.cond(flag, lambda x: x[:, :2].clone(), lambda x: x + 1, (x,))


def written_diagonal(x: torch.Tensor) -> Any:
    matrix = x.new_zeros(2, 2)
    torch.einsum("ii->i", matrix).add_(1)
    return matrix.nonzero()


def quantized(x: torch.Tensor, scales: torch.Tensor, zeros: torch.Tensor) -> Any:
    importlib.import_module("torch.ao.quantization.fx._decomposed")  # It registers the operators.
    space, limits = torch.ops.quantized_decomposed, (-128, 127, torch.int8)
    codes = space.quantize_per_tensor(x, 0.1, 0, *limits)
    return space.dequantize_per_channel(codes, scales, zeros, 1, *limits), space.choose_qparams.tensor(
        x, -128, 127, 1e-7, torch.int8
    )


def in_place(names: str) -> Callable[..., list[Any]]:
    return lambda x, *others: [getattr(x.clone(), name)(*others) for name in names.split()]


def over(body: Callable[..., Any], *arguments: Any) -> list[Any]:
    return [body(argument) for argument in arguments]


def pairs(body: Callable[..., Any], left: Iterable[Any], right: Iterable[Any]) -> list[Any]:
    return [body(a, b) for a in left for b in right]


def casts(
    x: torch.Tensor, names: str = "bool uint8 int8 int32 int64 float16 bfloat16 float32 float64"
) -> list[torch.Tensor]:
    return [x.to(getattr(torch, name)) for name in names.split()]


def assign(x: torch.Tensor, index: Any, value: Any) -> torch.Tensor:
    copy = x.clone()
    copy[index] = value
    return copy


def layer(name: str, signature: str, kind: type, *arguments: Any, **options: Any) -> Case:
    return Case(name, lambda: kind(*arguments, **options), signature)


def counted(x: torch.Tensor) -> Any:
    count = (x > 0).sum().item()
    torch._check(count >= 0)
    torch._check(count <= x.numel())
    return count


def checked(x: torch.Tensor, condition: Any) -> torch.Tensor:
    torch._check(condition)
    return x + 1


def gradient(name: str, *arguments: Any) -> Any:
    return getattr(aten, f"{name}_backward")(*arguments)


FLOATING = each(
    "acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log10 log1p log2 reciprocal rsqrt sigmoid sin sinh sqrt tan tanh"
)
SPECIAL = each("erfc erfinv exp2 lgamma digamma logit sinc i0 deg2rad rad2deg angle")
KEEPING = each("abs ceil floor neg round sign trunc relu square clone sgn positive nan_to_num")
TESTS = each("isinf isnan isfinite isposinf isneginf signbit logical_not isreal")
ACTIVATIONS = each(
    "elu selu celu gelu silu mish relu6 hardtanh hardswish hardsigmoid leaky_relu softplus softsign logsigmoid tanhshrink hardshrink softshrink rrelu",
    F,
)
ARITHMETIC = each("add sub mul div fmod remainder pow floor_divide true_divide rsub")
COMPARISONS = each("eq ne lt le gt ge")
ALIASES = each("greater greater_equal less less_equal not_equal multiply divide subtract")
BINARY = each("maximum minimum max min fmax fmin atan2 copysign xlogy logical_and logical_or logical_xor")
BITWISE = each("bitwise_and bitwise_or bitwise_xor __and__ __or__ __xor__", torch.Tensor)
SHIFTS = each("bitwise_left_shift bitwise_right_shift __lshift__ __rshift__", torch.Tensor)
WHOLE = each("sum prod max min amax amin argmax argmin any all count_nonzero median nansum")
ALONG = each("sum prod amax amin argmax argmin any all max min logsumexp")
LIKE = each("zeros_like ones_like empty_like")
STATISTICS = each("mean var std var_mean std_mean")
sdpa = F.scaled_dot_product_attention

# fmt: off
ELEMENTWISE = [
    op("unary_float", "n,m", lambda x: (FLOATING(x), SPECIAL(x), KEEPING(x), TESTS(x), x.frac(), x.round(decimals=2))),
    op("unary_int", "i32:n,m", lambda x: (FLOATING(x), SPECIAL(x), KEEPING(x), TESTS(x), ~x)),
    op("unary_half", "f16:n", lambda x: (FLOATING(x), KEEPING(x), TESTS(x))),
    op("unary_bool", "bool:n", lambda x: (FLOATING(x), ~x, x.logical_not(), x.isnan(), x.sign(), x.square())),
    op("unary_scalar", "f64: n", lambda x, y: (FLOATING(x), KEEPING(x), y + x)),
    op("unary_complex", "c64:n,m", lambda x: (x.abs(), x.angle(), x.real, x.imag, x.conj().resolve_conj(), x.exp(), x.sgn(), x.isnan(), x.conj_physical(), x.mH)),
    op("activations", "n,m", lambda x: (ACTIVATIONS(x), F.gelu(x, approximate="tanh"), F.threshold(x, 0.1, 2.0))),
    op("activations_in_place", "n,m", lambda x: over(lambda f: f(x.clone(), inplace=True), F.relu, F.relu6, F.elu, F.silu, F.mish, F.hardtanh, F.hardswish, F.hardsigmoid, F.leaky_relu, F.selu, F.celu)),
    op("unary_in_place", "n,m", lambda x: in_place("abs_ neg_ exp_ log_ sqrt_ rsqrt_ sigmoid_ tanh_ floor_ ceil_ round_ sin_ cos_ reciprocal_ zero_ tril_ triu_ t_ detach_ logical_not_ square_ nan_to_num_ erf_ log1p_ sign_")(x)),
    op("binary_in_place", "f16:n,m f64:m", lambda x, y: in_place("add_ sub_ mul_ div_ pow_ fmod_ remainder_ copy_ eq_ lt_ logical_and_ clamp_min_ clamp_max_ atan2_")(x, y)),
    op("scalar_in_place", "n,m", lambda x: in_place("add_ sub_ mul_ div_ pow_ fill_ ge_ clamp_ clamp_min_ cumsum_ floor_divide_ unsqueeze_")(x, 1)),
    op("bitwise_in_place", "bool:n,m bool:m", lambda x, y: in_place("__iand__ __ior__ __ixor__ bitwise_and_ bitwise_or_ logical_or_")(x, y)),
    op("layout_in_place", "n,1,m", lambda x: (x.clone().squeeze_(1), x.clone().transpose_(0, -1), x.clone().masked_fill_(x > 0, 1), x.clone().addcmul_(x, x), x.clone().lerp_(x, 0.5))),
    op("input_mutation", "n,m m", lambda x, y: x.add_(y) * 2),
    op("binary_float", "n,1,m k,1", lambda x, y: (ARITHMETIC(x, y), COMPARISONS(x, y), BINARY(x, y), ALIASES(x, y), each("hypot logaddexp isclose heaviside float_power nextafter")(x, y))),
    op("binary_int", "i32:n,m i64:m", lambda x, y: (ARITHMETIC(x, y), COMPARISONS(x, y), BINARY(x, y), BITWISE(x, y), SHIFTS(x, y), torch.gcd(x, y))),
    op("binary_mixed", "i64:n,m f16:n,1", lambda x, y: (ARITHMETIC(x, y), COMPARISONS(x, y), BINARY(x, y))),
    op("binary_bool", "bool:n,m bool:m", lambda x, y: (x + y, x * y, x / y, BITWISE(x, y), COMPARISONS(x, y), BINARY(x, y), BITWISE(x, True), x & 1)),
    op("binary_scalar_int", "i16:n", lambda x: (ARITHMETIC(x, 2), COMPARISONS(x, 2), BITWISE(x, 3), SHIFTS(x, 1), 2**x, 2 / x, 7 % x, 7 // x)),
    op("binary_scalar_float", "i16:n f16:n", lambda x, y: (ARITHMETIC(x, 2.5), COMPARISONS(x, 2.5), ARITHMETIC(y, 2.5), 2.5**x, x**-1.0, ALIASES(y, 2))),
    op("scalar_overloads", "i32:n", lambda x: [getattr(aten, name).Scalar(x, y) for name in ("add", "sub", "mul", "div", "fill") for y in (2, 0.5)]),
    op("div_modes", "i32:n,m m", lambda x, y: [(torch.div(x, z, rounding_mode=mode), aten.div.Scalar_mode(x, 2, rounding_mode=mode)) for z in (x, y, 2, 2.0) for mode in (None, "floor", "trunc")]),
    op("atan2_out", "n,m", lambda x: aten.atan2.out(x, x, out=torch.empty_like(x))),
    op("promotion", "n", lambda x: pairs(torch.add, casts(x), casts(x))),
    op("promotion_rank0", "n f32:", lambda x, y: pairs(torch.mul, casts(x), casts(y))),
    op("promotion_both_rank0", "f32: n", lambda x, y: (pairs(torch.add, casts(x), casts(x)), y.neg())),
    op("promotion_numbers", "n", lambda x: pairs(torch.mul, casts(x), (True, 2, 2.0, x.size(0), x.size(0) / 2))),
    op("promotion_numbers_rank0", "f32: n", lambda x, y: pairs(torch.add, casts(x), (True, 2, 2.0, y.size(0)))),
    op("promotion_complex", "n c64:n c128: f64:", lambda x, z, wide, real: (pairs(torch.mul, casts(x, "bool int64 float32 float64"), (z, wide)), z * real, z + 2.0, z / z, z == z * 2, z**2)),
    op("promotion_complex_number", "n", lambda x: pairs(torch.mul, casts(x, "int32 float32 float64"), [1j])),
    op("promotion_where", "bool:n,1 m f64:", lambda c, x, y: [torch.where(c, a, b) for a in (*casts(x, "int32 float16"), 1, 1.0, y) for b in (x.long(), 2, 2.0, y.int())]),
    op("promotion_cat", "n,m", lambda x: pairs(lambda a, b: (torch.cat([a, b]), torch.stack([a, b])), casts(x, "bool uint8 float16"), casts(x, "int8 bfloat16"))),
    op("broadcast_two_names", "n,m k,m", lambda x, y: x + y, sizes=[{"k": 5}]),
    op("broadcast_constant", "n,m 7", lambda x, y: x * y),
    op("clamp", "i32:n,m m f64:", lambda x, y, z: (x.clamp(1), x.clamp(max=2.5), x.clamp(0, 2), x.clamp(y), x.clamp(None, z), x.clamp(y, z), x.clip(0, 1), x.clamp_min(0.5), x.clamp_max(y), y.clamp(x), y.clamp(0, x.size(0)))),
    op("ternary", "n,1 f64:m k,1,1", lambda x, y, z: (torch.addcmul(x, y, z, value=2), torch.addcdiv(x, y, z), torch.lerp(x, z, 0.5), torch.lerp(x, x, z), torch.add(x, y, alpha=2))),
    op("masked_fill", "i32:n,m bool:m f32:", lambda x, mask, value: (x.masked_fill(mask, 2.5), x.masked_fill(mask, value), x[0].masked_fill(x > 1, 0))),
    op("conversions", "n,m f64:k", lambda x, y: (x.type_as(y), x.to(y), x.to("cpu"), x.to("cpu", torch.int8), x.to(torch.complex64), x.contiguous(), x.T.contiguous(), x.detach(), aten.alias(x), x.to(torch.float8_e4m3fn), x.to(torch.uint16))),
    op("view_dtype", "n,m", lambda x: (x.view(torch.int32), x.view(torch.uint8))),
    op("view_wider_dtype", "n,h", lambda x: x.view(torch.float64)),
    op("complex_parts", "n,m,2 f64:m", lambda x, y: (torch.view_as_real(torch.view_as_complex(x)), torch.complex(y, y[:, None]), torch.polar(y, y))),
    op("dropout", "b,c,h,w", lambda x: (F.dropout(x, 0.5, False), F.dropout(x, 0.5), F.dropout2d(x, 0.5, False), F.alpha_dropout(x), torch.native_dropout(x, 0.5, True), F.dropout(x.clone(), 0.1, False, True))),
    op("prelu", "b,4,t 4 1", lambda x, slopes, slope: (F.prelu(x, slopes), F.prelu(x, slope))),
    op("glu", "n,h", lambda x: F.glu(x)),
    op("softmax", "n,m f16:k f32:", lambda x, y, z: (x.softmax(-1), x.log_softmax(0), y.softmax(0, torch.float32), y.log_softmax(0, torch.float64), z.softmax(0), F.softmin(x, 1), aten._safe_softmax(x, 1))),
    op("triangles", "b,n,m", lambda x: (x.tril(), x.triu(1), x.bool().tril(x.size(1)), x.flip(0, -1), x.roll(2, 1), x.roll((1, -1), (0, 2)), x.roll(1), x.rot90(1, (1, 2)), x.fliplr(), x.flipud())),
    op("searches", "n,m k", lambda x, y: (torch.bucketize(x, y), torch.searchsorted(y, x, out_int32=True), torch.isin(x, y), torch.searchsorted(x, x[:, :1]))),
    op("frexp", "n", lambda x: (torch.frexp(x), torch.ldexp(x, x.int()))),
]

CREATION = [
    op("factories", "n,m", lambda x: (each("zeros ones empty rand randn")((x.size(0), 2, x.size(1) + 1)), torch.zeros((), dtype=torch.int8), torch.randperm(x.size(0)), torch.randint(5, x.shape), torch.randint(1, 5, x.shape), torch.empty_strided(x.shape, (x.size(1), 1)))),
    op("full", "n", lambda x: (over(lambda v: torch.full((x.size(0), 2), v), True, 1, 1.0, x.size(0)), torch.full(x.shape, 1, dtype=torch.half), torch.scalar_tensor(2), torch.scalar_tensor(x.size(0), dtype=torch.int32))),
    op("like", "f16:n,m", lambda x: (LIKE(x), torch.rand_like(x), torch.randn_like(x), torch.randint_like(x, 3), torch.full_like(x, 2), torch.full_like(x.int(), 2.5), torch.ones_like(x, dtype=torch.bool))),
    op("new", "i32:n,m", lambda x: (each("new_zeros new_ones new_empty", torch.Tensor)(x, (x.size(1), 3)), x.new_full(x.shape, 1.5), x.new_ones((), dtype=torch.bool), x.new_tensor([1, 2]), x.new_empty_strided((2, 3), (3, 1)))),
    op("random", "n,m", lambda x: (torch.bernoulli(x.sigmoid()), in_place("uniform_ normal_ bernoulli_ exponential_")(x), torch.normal(x, 1.0))),
    op("multinomial", "n,m", lambda x: torch.multinomial(x.sigmoid(), 3, True)),
    op("constants", "n,3", lambda x: (x + torch.tensor([1, 2, 3]), x.half() * torch.tensor(2.0), torch.tensor(x.size(0)), torch.tensor([x.size(0), 2]))),
    op("arange", "n,m", lambda x: (torch.arange(x.size(0)), torch.arange(1, x.numel() + 1, 3), torch.arange(x.size(1), 0, -2), torch.arange(x.size(0), dtype=torch.half), torch.arange(-x.size(0), x.size(1)))),
    op("arange_float", "n", lambda x: (torch.arange(0, x.size(0), 0.5), torch.arange(0.0, 1.0, 0.3), torch.arange(2.5), torch.arange(0.5, x.size(0) + 1))),
    op("arange_from", "n", lambda x: torch.arange(3, x.size(0))),
    op("arange_between", "n,t", lambda x: torch.arange(x.size(0), x.size(1), 2)),
    op("linspace", "n", lambda x: (torch.linspace(0, 1, x.size(0)), torch.linspace(0, x.size(0), 4, dtype=torch.double), torch.logspace(0, 1, 3))),
    op("eye", "n,m", lambda x: (torch.eye(x.size(0)), torch.eye(*x.shape, dtype=torch.bool))),
    op("windows", "n", lambda x: (torch.hann_window(8), torch.hamming_window(6), torch.tril_indices(3, 4), torch.triu_indices(4, 4, 1), x.neg())),
    op("one_hot", "i64<3:n,m", lambda x: F.one_hot(x, 4)),
    op("one_hot_dynamic", "i64<m:n m", lambda x, y: F.one_hot(x, y.size(0))),
    op("meshgrid", "n m k", lambda x, y, z: (torch.meshgrid(x, y, z, indexing="ij"), torch.meshgrid(x, y, z, indexing="xy"), torch.cartesian_prod(x, y))),
]

SIZES = [
    op("size_arithmetic", "n,m", lambda x: over(x.new_ones, x.size(0) // 2, x.size(0) * x.size(1), x.size(1) % 3, x.size(0) ** 2, -(-x.size(1) // 4), x.numel())),
    op("size_extremes", "n,m", lambda x: over(x.new_ones, torch.sym_max(*x.shape), torch.sym_min(x.size(0), 4), torch.sym_ite(x.size(0) > 3, *x.shape))),
    op("size_floats", "n,m", lambda x: over(x.new_ones, math.trunc(x.size(1) * 0.7), torch.sym_int(x.size(0) * 1.5), math.trunc(torch.sym_float(x.size(0)) / 2))),
    op("size_root", "t", lambda x: (x.new_ones(torch.sym_int(torch.sym_sqrt(x.size(0)))), x.new_ones(torch.sym_int(x.size(0) ** 0.5)), x * (x.size(0) + 1) ** -0.5)),
    op("size_bits", "t", lambda x: over(x.new_ones, x.size(0) >> 1, x.size(0) << 2, x.size(0) & 3, x.size(0) | 1)),
    op("size_difference", "t,n", lambda x: x.new_ones(x.size(0) - 2 * x.size(1))),
    op("size_quotient", "t,n", lambda x: x.new_ones(x.size(0) // x.size(1), x.size(0) % x.size(1))),
    op("size_outputs", "n,m", lambda x: (x.size(0) + 1, x.size(0) > x.size(1), x.size(1) / 2, x.neg(), 3, None)),
    op("size_logic", "n,m", lambda x: over(lambda c: x.new_ones(torch.sym_ite(c, x.size(0), x.size(1))), (x.size(0) > 2) & (x.size(1) <= 8), (x.size(0) == 3) | (x.size(1) != 7), torch.sym_not(x.size(0) < 4))),
    op("size_queries", "n,m", lambda x: over(x.new_ones, aten.sym_numel.default(x), aten.sym_stride.int(x, 0), aten.sym_storage_offset.default(x[1:]), aten.sym_size.int(x, -1))),
    op("size_contiguous", "n,m", lambda x: (aten.sym_is_contiguous.default(x.T), x.neg())),
    op("size_input", "n,m int:k", lambda x, count: (x.repeat(count, 1), torch.arange(count + x.size(0)), x * count)),
    op("size_input_slice", "t,m int:k", lambda x, count: x[:count]),
    op("guard_branch", "n,t", lambda x: x.sum(0) if x.size(1) > 2 * x.size(0) else x),
    op("guard_modulo", "n,t", lambda x: x.T if x.size(1) % 3 == 0 and x.size(0) != 4 else x),
    op("guard_check", "n,t", lambda x: checked(x, (x.size(0) + x.size(1) <= 25) | (x.size(0) == 11))),
    op("guard_star_arguments", "n,t m", lambda *inputs: inputs[0] + 1 if inputs[0].size(1) > inputs[1].size(0) else inputs[1]),
    op("range_bounds", "n,m,k,t", lambda x: x + 1, ranges={"n": (0, 8), "m": (1, None), "k": (2, 6), "t": (3, 40)}),
    op("derived_double", "d 2*d", lambda x, y: y.view(-1, 2) + x[:, None], ranges={"d": (3, 20)}),
    op("derived_offset", "d+1 d", lambda x, y: x[1:] + y, ranges={"d": (2, 20)}),
    op("derived_hidden_root", "3*d+1,n", lambda x: x[1:].unflatten(0, (-1, 3)), ranges={"d": (3, 20)}),
    op("sum_of_sizes", "n m n+m", lambda x, y, z: torch.cat([x, y]) + z),
    op("product_of_sizes", "n,m n*m", lambda x, y: x.flatten() + y),
]

REDUCTIONS = [
    op("reduce_all", "n,m", lambda x: (WHOLE(x), STATISTICS(x), x.aminmax(), x.nanmean())),
    op("reduce_all_int", "i16:n,m", lambda x: WHOLE(x)),
    op("reduce_bytes", "u8:n,m bool:n,m", lambda x, y: (x.any(), x.all(0), x.sum(0), y.sum(), y.prod(1), y.cumsum(0), x.cumprod(1), y.amax(0), y.max(1))),
    op("reduce_axis", "b,n,m", lambda x: (ALONG(x, -2), ALONG(x, 0, True), ALONG(x.int(), 2))),
    op("reduce_axes", "b,n,m", lambda x: (each("sum mean amax amin any all logsumexp var std count_nonzero nansum")(x, (0, -1)), each("sum mean amax any all")(x, (1, 2), True))),
    op("reduce_no_axes", "n,m", lambda x: (each("sum mean amax amin any all")(x, ()), each("sum mean amax any")(x, (), True), each("sum mean argmax")(x, None, True), aten.any.dims(x), x.var(None, keepdim=True))),
    op("reduce_rank0", "f32: n", lambda x, y: (WHOLE(x), ALONG(x, 0), ALONG(x, -1, True), x.cumsum(0), x.sort(), y.neg())),
    op("reduce_dtype", "i32:n,m", lambda x: (x.sum(dtype=torch.int8), x.sum(0, dtype=torch.half), x.mean(1, dtype=torch.double), x.mean(dtype=torch.float), x.prod(dtype=torch.float), x.prod(0, dtype=torch.int32), x.cumsum(1, dtype=torch.float))),
    op("sum_alone", "n,m", lambda x: (x.sum(1), x.mean(0), x.prod(1), x.any(0), x.logsumexp(1))),
    op("amax_alone", "n,m", lambda x: x.amax(1)),
    op("argmin_alone", "n,m", lambda x: x.argmin(0)),
    op("max_alone", "n,m", lambda x: x.max(-1)),
    op("variance", "b,n,m", lambda x: (x.var(1, correction=0), x.var(-1, False, True), x.std((0, 1), correction=2, keepdim=True), aten.var.dim(x, [1]), aten.std.dim(x, [0], False), torch.var_mean(x, 1), torch.std_mean(x, -1, keepdim=True), x.var(False))),
    op("norms", "b,n,m", lambda x: (x.norm(), x.norm(1, -1), x.norm("fro", (1, 2), True), torch.linalg.norm(x, dim=0), torch.linalg.norm(x), torch.linalg.vector_norm(x, 3, (0, 2), dtype=torch.double), torch.linalg.matrix_norm(x), F.normalize(x), aten.norm.ScalarOpt_dim(x, 2, [1]), torch.dist(x, x))),
    op("norms_complex", "c64:n,m", lambda x: (x.norm(dim=0), x.var(1), x.std(), x.mean(0), x.sum())),
    op("scans", "n,m", lambda x: (each("cumsum cumprod cummax cummin logcumsumexp")(x, -1), x.int().cumsum(0))),
    op("order_statistics", "n,m", lambda x: (x.median(1), x.mode(0, True), x.aminmax(dim=1, keepdim=True), x.nanmedian(0))),
    op("quantile", "n,m", lambda x: (x.quantile(0.5, 1), x.quantile(torch.tensor([0.1, 0.9]), 0, True))),
    op("kthvalue", "n,m", lambda x: x.kthvalue(3, 1)),
    op("sort", "n,m", lambda x: (x.sort(), x.sort(0, True), x.sort(stable=True), x.argsort(), x.argsort(dim=0, stable=True), x.msort())),
    op("topk", "n,m", lambda x: x.topk(3)),
    op("topk_dynamic", "t,m", lambda x: x.topk(x.size(1) // 2, 0, False)),
    op("diff", "n,m", lambda x: (x.diff(), x.diff(2, 0), x.diff(prepend=x[:, :1]))),
    op("histc", "n,m", lambda x: (x.histc(5, -1, 1), x.trace(), torch.trapezoid(x))),
    op("sum_to_size", "b,n,m", lambda x: x.sum_to_size(1, x.size(2))),
]

PRODUCTS = [
    op("mm", "n,k k,m", lambda x, y: x.mm(y)),
    op("bmm", "b,n,k b,k,m", lambda x, y: x.bmm(y)),
    op("addmm", "m n,k k,m", lambda z, x, y: (torch.addmm(z, x, y), torch.addmm(z[:1, None], x, y, beta=2))),
    op("baddbmm", "n,1 b,n,k b,k,m", lambda z, x, y: (torch.baddbmm(z, x, y), torch.addbmm(z, x, y))),
    op("vectors", "n,k k", lambda x, y: (x.mv(y), y.dot(y), y.vdot(y), y.outer(x.sum(1)), x.inner(x), torch.addmv(x.sum(1), x, y), torch.linalg.vecdot(x, y), torch.addr(y, y, y))),
    op("matmul_vectors", "k b,k,k", lambda x, y: (x @ x, x @ y, y @ x)),
    op("matmul_broadcast", "b,1,n,k c,k,m", lambda x, y: x @ y),
    op("matmul_fold", "i64:b,n,k i64:k,m", lambda x, y: (x @ y, y.T @ x.mT)),
    op("linear", "b,n,8 5,8 5", lambda x, weight, bias: (F.linear(x, weight, bias), F.linear(x.sum((0, 1)), weight), F.linear(x, weight[0]))),
    op("linear_dynamic", "n,k m,k m", lambda x, weight, bias: F.linear(x, weight, bias)),
    layer("bilinear", "b,n,3 b,n,4", nn.Bilinear, 3, 4, 5),
    op("einsum", "b,n,k b,m,k", lambda x, y: torch.einsum("bik,bjk->bij", x, y)),
    op("einsum_implicit", "b,n,k k,m", lambda x, y: (torch.einsum("...ik, kA", x, y), torch.einsum("...k,kj,lj->l...", x, y, y))),
    op("einsum_diagonal", "b,n,n", lambda x: (torch.einsum("bii->bi", x), torch.einsum("bii", x), torch.einsum("bij->", x))),
    op("einsum_broadcast", "1,n,k b,1,k", lambda x, y: torch.einsum("bik,bik->bi", x, y)),
    op("tensordot", "b,n,k k,n,m", lambda x, y: torch.tensordot(x, y, ([1, 2], [1, 0]))),
    op("kron", "n,m k", lambda x, y: torch.kron(x, y)),
    op("cross", "n,3 1,3", lambda x, y: (torch.linalg.cross(x, y), torch.cross(x, x, 1))),
    op("cdist", "b,n,k m,k", lambda x, y: torch.cdist(x, y, 1)),
    op("cdist_euclidean", "n,k m,k", lambda x, y: torch.cdist(x, y)),
    op("pdist", "n,k", lambda x: F.pdist(x)),
    op("distances", "n,k 1,k", lambda x, y: (F.cosine_similarity(x, y), F.pairwise_distance(x, y, keepdim=True))),
    op("square_matrices", "b,n,n", lambda x: (each("inv det slogdet matrix_exp", torch.linalg)(x), torch.linalg.solve(x, x), x.matrix_power(2))),
    op("factorisations", "n,m", lambda x: (torch.linalg.svd(x, False), torch.linalg.qr(x), torch.linalg.eigh(x @ x.T))),
    op("sdpa", "b,c,n,8 b,c,m,8 b,c,m,6", lambda q, k, v: sdpa(q, k, v)),
    op("sdpa_causal", "b,2,n,8", lambda q: sdpa(q, q, q, is_causal=True, scale=0.5)),
    op("sdpa_mask", "b,2,n,8 b,2,m,8 bool:b,1,n,m", lambda q, k, mask: sdpa(q, k, k, mask)),
    op("sdpa_grouped", "b,6,n,8 b,2,m,8", lambda q, k: sdpa(q, k, k, enable_gqa=True)),
    op("sdpa_broadcast", "b,4,n,8 1,1,m,8 m", lambda q, k, mask: sdpa(q, k, k, mask[None])),
    op("sdpa_unbatched", "bf16:n,k bf16:m,k", lambda q, k: sdpa(q, k, k)),
    layer("multihead", "n,b,8 m,b,8 m,b,8", nn.MultiheadAttention, 8, 2),
    layer("encoder_layer", "b,n,8", nn.TransformerEncoderLayer, 8, 2, 12, batch_first=True),
    op("rfft", "n,t", lambda x: (torch.fft.rfft(x), torch.fft.rfft(x, 10, 0))),
    op("irfft", "c64:n,t", lambda x: (torch.fft.irfft(x), torch.fft.irfft(x, 2 * x.size(1) - 1))),
    op("fft", "f64:b,n,t", lambda x: (each("fft ifft fft2 ifft2 fftn rfft2 rfftn fftshift ifftshift", torch.fft)(x), torch.fft.irfft2(torch.fft.rfft2(x), x.shape[1:]))),
    op("stft", "b,t", lambda x: torch.stft(x, 8, 3, center=False, return_complex=True)),
    op("stft_centred", "t", lambda x: torch.stft(x, 8, onesided=False, return_complex=False)),
]

WINDOWS = [
    layer("conv1d", "b,4,t", nn.Conv1d, 4, 6, 3, 2, 1, 2, 2),
    layer("conv1d_unbatched", "4,t", nn.Conv1d, 4, 6, 5),
    layer("conv1d_same", "b,4,t", nn.Conv1d, 4, 6, 4, padding="same", dilation=3),
    layer("conv1d_circular", "b,4,t", nn.Conv1d, 4, 6, 5, padding=2, padding_mode="circular"),
    layer("conv2d", "b,4,h,w", nn.Conv2d, 4, 6, (3, 5), (2, 3), (0, 1), bias=False),
    layer("conv2d_unbatched", "4,h,w", nn.Conv2d, 4, 8, 3, groups=4),
    layer("conv2d_same", "b,4,h,w", nn.Conv2d, 4, 6, (2, 3), padding="same"),
    layer("conv2d_valid", "b,4,h,w", nn.Conv2d, 4, 6, 3, 2, padding="valid"),
    layer("conv3d", "b,2,d,h,w", nn.Conv3d, 2, 3, 3, (1, 2, 3), (1, 0, 2)),
    layer("conv3d_same", "2,d,h,w", nn.Conv3d, 2, 3, 2, padding="same"),
    op("conv_dynamic_weight", "b,c,t m,c,k", lambda x, weight: F.conv1d(x, weight)),
    op("conv_short_lists", "b,2,h,w 3,2,3,3", lambda x, weight: aten.convolution(x, weight, None, [2], [1], [1], False, [0], 1)),
    layer("conv_transpose1d", "b,4,t", nn.ConvTranspose1d, 4, 6, 3, 2, 4, 1, 2),
    layer("conv_transpose2d", "b,4,h,w", nn.ConvTranspose2d, 4, 6, (4, 3), (2, 3), 1, (0, 2), dilation=(1, 2)),
    layer("conv_transpose2d_unbatched", "4,h,w", nn.ConvTranspose2d, 4, 2, 2, 2),
    layer("conv_transpose3d", "b,2,c,n,m", nn.ConvTranspose3d, 2, 3, 3, 2, 1),
    op("max_pool1d", "b,c,t", lambda x: F.max_pool1d(x, 3, 2, 1, 2)),
    op("max_pool1d_indices", "c,t", lambda x: F.max_pool1d(x, 3, ceil_mode=True, return_indices=True)),
    op("max_pool2d", "b,c,h,w", lambda x: F.max_pool2d(x, (2, 3))),
    op("max_pool2d_ceil", "b,c,h,w", lambda x: F.max_pool2d(x, (3, 2), (2, 3), 1, ceil_mode=True)),
    op("max_pool2d_indices", "c,h,w", lambda x: F.max_pool2d(x, 3, 2, dilation=2, return_indices=True)),
    op("max_pool3d", "b,2,d,h,w", lambda x: F.max_pool3d(x, 3, 2, ceil_mode=True)),
    op("max_pool3d_indices", "2,d,h,w", lambda x: F.max_pool3d(x, 2, return_indices=True)),
    op("avg_pool1d", "b,c,t", lambda x: F.avg_pool1d(x, 4, 3, 2, True)),
    op("avg_pool2d", "b,c,h,w", lambda x: F.avg_pool2d(x, 3, divisor_override=2)),
    op("avg_pool2d_ceil", "c,h,w", lambda x: F.avg_pool2d(x, (2, 5), 2, 1, True, False)),
    op("avg_pool2d_global", "b,c,h,w", lambda x: F.avg_pool2d(x, x.shape[2:])),
    op("avg_pool3d", "b,2,d,h,w", lambda x: F.avg_pool3d(x, 3, 2, 1, True)),
    op("lp_pool", "b,c,h,w", lambda x: F.lp_pool2d(x, 2, 3, 2)),
    op("adaptive_avg_pool1d", "b,c,t", lambda x: (F.adaptive_avg_pool1d(x, 5), F.adaptive_avg_pool1d(x, 1))),
    op("adaptive_avg_pool2d", "b,c,h,w", lambda x: F.adaptive_avg_pool2d(x, (5, None))),
    op("adaptive_avg_pool2d_global", "c,h,w", lambda x: F.adaptive_avg_pool2d(x, 1)),
    op("adaptive_avg_pool2d_dynamic", "b,c,h,w", lambda x: F.adaptive_avg_pool2d(x, (x.size(2) // 5, 3))),
    op("adaptive_avg_pool3d", "b,2,d,h,w", lambda x: F.adaptive_avg_pool3d(x, (2, 5, 3))),
    op("adaptive_max_pool1d", "b,c,t", lambda x: F.adaptive_max_pool1d(x, 5)),
    op("adaptive_max_pool2d", "b,c,h,w", lambda x: F.adaptive_max_pool2d(x, 5, True)),
    op("adaptive_max_pool3d", "2,d,h,w", lambda x: F.adaptive_max_pool3d(x, 5)),
    op("max_unpool2d", "b,c,h,w", lambda x: F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2, output_size=x.shape[2:])),
    op("im2col", "b,c,h,w", lambda x: F.unfold(x, (2, 3), 2, 1, 2)),
    op("im2col_unbatched", "c,h,w", lambda x: F.unfold(x, 3)),
    op("col2im", "b,8,6", lambda x: F.fold(x, (4, 6), 2, stride=2)),
    op("col2im_dynamic", "b,2,h,w", lambda x: F.fold(F.unfold(x, 3, padding=1), x.shape[2:], 3, padding=1)),
    op("unfold", "n,t", lambda x: x.unfold(-1, 4, 3)),
    op("unfold_dynamic", "t,n", lambda x: x.unfold(0, x.size(1), 2)),
    op("nearest_size", "b,c,h,w", lambda x: (F.interpolate(x, (5, 20)), F.interpolate(x, 7, mode="nearest-exact"))),
    op("nearest_scale", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=2)),
    op("nearest_fraction", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=(0.3, 1.7))),
    op("nearest1d", "b,c,t", lambda x: (F.interpolate(x, scale_factor=2.5), F.interpolate(x, 4, mode="nearest-exact"))),
    op("nearest3d", "b,2,c,n,m", lambda x: (F.interpolate(x, scale_factor=(1, 2, 2)), F.interpolate(x, 3, mode="nearest-exact"))),
    op("linear1d", "b,c,t", lambda x: F.interpolate(x, scale_factor=1 / 3, mode="linear")),
    op("bilinear_size", "b,c,h,w n,m", lambda x, y: F.interpolate(x, y.shape, mode="bilinear", align_corners=True)),
    op("bilinear_fraction", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=0.7, mode="bilinear"), sizes=[{}, {"h": 10, "w": 90}, {"h": 30, "w": 170}]),
    op("bilinear_recomputed", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=1.1, mode="bilinear", recompute_scale_factor=True), sizes=[{}, {"h": 10, "w": 50}]),
    op("antialias", "b,c,h,w", lambda x: over(lambda mode: F.interpolate(x, (5, 6), mode=mode, antialias=True), "bilinear", "bicubic")),
    op("bicubic", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=1.5, mode="bicubic")),
    op("trilinear", "b,2,c,n,m", lambda x: F.interpolate(x, (3, x.size(3) * 2, 4), mode="trilinear")),
    op("area", "b,c,h,w", lambda x: F.interpolate(x, scale_factor=0.5, mode="area")),
    op("grid_sample", "b,c,h,w b,n,m,2", lambda x, grid: F.grid_sample(x, grid)),
    op("grid_sample3d", "b,2,d,h,w b,c,n,m,3", lambda x, grid: F.grid_sample(x, grid, "nearest")),
    op("affine_grid", "b,2,3 b,c,h,w", lambda theta, x: F.affine_grid(theta, x.shape)),
    op("pad_constant", "n,m", lambda x: (F.pad(x, (1, 2)), F.pad(x.int(), (0, 0, 3, x.size(1)), value=1))),
    op("pad_negative", "n,t", lambda x: F.pad(x, (-2, -3, 2, -3))),
    op("pad_to_multiple", "n,t", lambda x: F.pad(x, (0, -x.size(1) % 4)).unflatten(1, (-1, 4))),
    op("pad_to_length", "n,t", lambda x: F.pad(x, (0, 20 - x.size(1)))),
    op("pad_reflect1d", "c,t", lambda x: F.pad(x, (2, 3), "reflect")),
    op("pad_reflect2d", "b,c,h,w", lambda x: F.pad(x, (1, 2, 3, 0), "reflect")),
    op("pad_reflect3d", "b,2,d,h,w", lambda x: F.pad(x, (1, 1, 2, 2, 0, 3), "reflect")),
    op("pad_replicate1d", "b,c,t", lambda x: F.pad(x, (4, -2), "replicate")),
    op("pad_replicate2d", "c,h,w", lambda x: F.pad(x, (1, 2, 3, 4), "replicate")),
    op("pad_replicate3d", "b,2,d,h,w", lambda x: F.pad(x, (1,) * 6, "replicate")),
    op("pad_circular", "b,c,h,w", lambda x: F.pad(x, (1, 3, 2, 0), "circular")),
    op("pad_direct", "b,c,h,w", lambda x: (aten.reflection_pad1d(x[0], [1, 1]), aten.reflection_pad2d(x, [1] * 4), aten.reflection_pad3d(x, [1] * 6), aten.replication_pad1d(x[0], [1, 2]), aten.replication_pad2d(x, [2] * 4), aten.replication_pad3d(x, [2] * 6), aten.constant_pad_nd(x, []))),
    op("pixel_shuffle", "b,8,h,w", lambda x: F.pixel_shuffle(x, 2)),
    op("pixel_shuffle_channels", "t,n,m", lambda x: F.pixel_shuffle(x, 3)),
    op("pixel_unshuffle", "b,c,h,w", lambda x: F.pixel_unshuffle(x, 2)),
    op("channel_shuffle", "b,k,h,w", lambda x: F.channel_shuffle(x, 2)),
]

LAYERS = [
    layer("batch_norm", "b,4,t", nn.BatchNorm1d, 4),
    layer("batch_norm_untracked", "b,4,h,w", nn.BatchNorm2d, 4, affine=False, track_running_stats=False),
    op("batch_norm_training", "b,4 4 4", lambda x, mean, variance: F.batch_norm(x, mean, variance, training=True)),
    op("batch_norm_native", "b,4,t 4", lambda x, v: (aten._native_batch_norm_legit(x, v, v, v.clone(), v.clone(), True, 0.1, 1e-5), aten._native_batch_norm_legit.no_stats(x, v, None, True, 0.1, 1e-5), aten.native_batch_norm(x, v, v, None, None, True, 0.1, 1e-5))),
    layer("instance_norm", "b,4,h,w", nn.InstanceNorm2d, 4, affine=True),
    layer("instance_norm_tracked", "4,t", nn.InstanceNorm1d, 4, track_running_stats=True),
    layer("group_norm", "b,6,h,w", nn.GroupNorm, 3, 6),
    op("group_norm_channels", "b,k,t", lambda x: F.group_norm(x, 2)),
    layer("layer_norm", "b,n,3,4", nn.LayerNorm, (3, 4)),
    op("layer_norm_dynamic", "b,n,m", lambda x: F.layer_norm(x, x.shape[1:])),
    op("layer_norm_half", "bf16:b,n,8 8", lambda x, weight: (torch.native_layer_norm(x, [8], None, None, 1e-5), F.layer_norm(x, [8], weight))),
    op("rms_norm", "f16:b,n,8 f16:8", lambda x, weight: (F.rms_norm(x, [8], weight), F.rms_norm(x, x.shape[1:]))),
    op("local_response_norm", "b,c,h,w", lambda x: F.local_response_norm(x, 3)),
    op("weight_norm", "n,m,3 n,1,1", lambda v, g: torch._weight_norm(v, g, 0)),
    op("embedding", "i32<k:n,m f16:k,d i64<k:", lambda x, table, one: (F.embedding(x, table), F.embedding(one, table))),
    op("embedding_bag", "i64<9:n,m 9,4", lambda x, table: F.embedding_bag(x, table)),
    op("embedding_bag_offsets", "i64<9:t 9,4 i64<1:n", lambda x, table, offsets: over(lambda mode: F.embedding_bag(x, table, offsets, mode=mode), "sum", "max"), ranges=NOT_EMPTY),
    op("embedding_bag_native", "i64<9:t 9,4 i64<1:n", lambda x, table, offsets: aten._embedding_bag(table, x, offsets, False, 1), ranges=NOT_EMPTY),
    op("embedding_bag_last_offset", "i64<9:t 9,4 i64<1:n", lambda x, table, offsets: F.embedding_bag(x, table, offsets, include_last_offset=True)),
    layer("lstm", "3,b,4", nn.LSTM, 4, 5),
    layer("lstm_dynamic_length", "b,c,4", nn.LSTM, 4, 5, batch_first=True, bidirectional=True),
    layer("lstm_projected", "2,b,4", nn.LSTM, 4, 5, 2, bias=False, proj_size=3),
    layer("lstm_unbatched", "c,4", nn.LSTM, 4, 5),
    layer("gru", "c,b,4 2,b,5", nn.GRU, 4, 5, bidirectional=True),
    layer("rnn_tanh", "b,3,4", nn.RNN, 4, 5, 2, batch_first=True),
    layer("rnn_relu", "c,b,4", nn.RNN, 4, 5, nonlinearity="relu"),
    layer("lstm_cell", "b,4", nn.LSTMCell, 4, 5),
    layer("gru_cell", "b,4 b,5", nn.GRUCell, 4, 5),
    layer("rnn_cell", "b,4", nn.RNNCell, 4, 5),
    op("cross_entropy", "n,m i64<m:n", lambda x, y: over(lambda how: F.cross_entropy(x, y, reduction=how), "mean", "none")),
    op("cross_entropy_spatial", "b,4,h,w i64<4:b,h,w 4", lambda x, y, weight: F.cross_entropy(x, y, weight, reduction="none", label_smoothing=0.1)),
    op("cross_entropy_soft", "n,m n,m", lambda x, y: F.cross_entropy(x, y, reduction="none")),
    op("nll_loss", "n,m i64<m:n m i64<m:", lambda x, y, one, label: (F.nll_loss(x, y, reduction="sum"), F.nll_loss(one, label, reduction="none"))),
    op("pointwise_losses", "n,m n,m", lambda x, y: [loss(x.sigmoid(), y.sigmoid(), reduction=how) for how in ("none", "mean") for loss in (F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss, F.binary_cross_entropy, F.binary_cross_entropy_with_logits, F.kl_div, F.soft_margin_loss, F.poisson_nll_loss)]),
    op("margin_losses", "n,m n", lambda x, y: (F.triplet_margin_loss(x, x, x, reduction="none"), F.cosine_embedding_loss(x, x, y), F.margin_ranking_loss(y, y, y), F.hinge_embedding_loss(y, y))),
    op("convolution_backward", "b,2,h,w 3,2,3,3", lambda x, weight: gradient("convolution", F.conv2d(x, weight), x, weight, [3], [1, 1], [0, 0], [1, 1], False, [0, 0], 1, [True] * 3)),
    op("avg_pool2d_backward", "b,c,h,w", lambda x: gradient("avg_pool2d", F.avg_pool2d(x, 2), x, [2, 2], [2, 2], [0, 0], False, True, None)),
    op("adaptive_pool_backward", "b,c,n,t b,c,5,5", lambda x, dy: gradient("_adaptive_avg_pool2d", dy, x), ranges=NOT_EMPTY),
    op("max_pool2d_backward", "b,c,h,w", lambda x: gradient("max_pool2d_with_indices", F.max_pool2d(x, 2), x, [2, 2], [2, 2], [0, 0], [1, 1], False, F.max_pool2d(x, 2, return_indices=True)[1])),
    op("embedding_backward", "n,m,4 i64<9:n,m", lambda dy, x: gradient("embedding_dense", dy, x, 9, -1, False)),
    op("layer_norm_backward", "n,8 n,1 8", lambda x, mean, weight: gradient("native_layer_norm", x, x, [8], mean, mean, weight, weight, [True] * 3)),
    op("group_norm_backward", "n,6,t n,2 6", lambda x, mean, weight: gradient("native_group_norm", x, x, mean, mean, weight, *x.shape, 2, [True] * 3)),
]

LAYOUT = [
    op("view", "b,n,6", lambda x: x.view(x.size(0), -1, 2, 3)),
    op("view_divisible", "n,h", lambda x: x.view(-1, 4)),
    op("view_halves", "h,n", lambda x: x.view(x.size(0) // 2, 2, x.size(1))),
    op("view_swapped", "n,m", lambda x: x.view(x.size(1), x.size(0))),
    op("view_fixed", "n,m", lambda x: x.view(35)),
    op("view_rank0", "f32: 1,1 n", lambda x, y, z: (x.view(1, -1), y.view(()), x.flatten(), x.unsqueeze(-1), x.squeeze(0), x.expand(z.shape), x.repeat(2), x.t(), x.transpose(0, -1), x.permute(()))),
    op("reshape", "b,n,m", lambda x: x.transpose(0, 1).reshape(-1, x.size(2))),
    op("reshape_as", "n,m m,n", lambda x, y: (x.reshape_as(y), x.view_as(y), aten._unsafe_view(x, y.shape))),
    op("flatten", "b,c,n,m", lambda x: (x.flatten(), x.flatten(1, -2), x.flatten(2, 2), x.ravel())),
    op("unflatten", "n,h", lambda x: x.unflatten(-1, (3, -1))),
    op("unflatten_dynamic", "n*m,c n", lambda x, y: x.unflatten(0, (y.size(0), -1))),
    op("squeeze", "1,n,1,3", lambda x: (x.squeeze(0), x.squeeze((0, -2)), x.squeeze(3), x.squeeze((2, 3)), x.squeeze(()))),
    op("squeeze_all", "1,n,1", lambda x: x.squeeze()),
    op("squeeze_dynamic", "n,m", lambda x: x.squeeze(0).sum(0)),
    op("unsqueeze", "n,m", lambda x: (x.unsqueeze(-1), x.unsqueeze(-3), x[:, None, ..., None], each("atleast_1d atleast_2d atleast_3d")(x.sum(0)))),
    op("permutations", "b,n,m", lambda x: (x.permute(-1, 0, 1), x.transpose(0, -1), x.mT, x.movedim(0, -1), x.movedim((0, 1), (2, 0)), x.moveaxis(1, 0), x.swapaxes(0, 1), x.swapdims(1, 2), x.sum(0).T, x.sum(0).t(), x.adjoint())),
    op("expand", "n,1 m", lambda x, y: (x.expand(2, -1, y.size(0)), x.expand(x.size(0), 0), y.expand_as(x * y), x.broadcast_to(3, x.size(0), 4), torch.broadcast_tensors(x, y))),
    op("expand_fixed", "n,m", lambda x: x.expand(5, -1)),
    op("repeat", "n,m", lambda x: (x.repeat(2, 1, 3), x.repeat(x.size(1), 0), x.tile(2), x.tile(2, 1, x.size(0)))),
    op("repeat_interleave", "n,m", lambda x: (x.repeat_interleave(2), x.repeat_interleave(3, -1), x.repeat_interleave(x.size(1), 0))),
    op("repeat_interleave_sized", "n,m", lambda x: x.repeat_interleave(x.new_full((x.size(0),), 2, dtype=torch.long), 0, output_size=2 * x.size(0))),
    op("cat", "n,m k,m", lambda x, y: (torch.cat([x, y, x]), torch.concat([x, x], -1), torch.concatenate([y]))),
    op("cat_legacy_empty", "b,n,m f64:0", lambda x, empty: (torch.cat([empty, x], -2), torch.cat([empty, empty]))),
    op("stack", "n,m n,m", lambda x, y: (torch.stack([x, y], -1), torch.stack([x.sum(), y.sum()]))),
    op("stack_variants", "n,m n", lambda x, y: (each("hstack vstack dstack column_stack")([x, x]), each("hstack vstack dstack column_stack")([y, y]), torch.block_diag(x, x))),
    op("slice", "n,t", lambda x: x[1:, 2:-1:3]),
    op("slice_negative", "n,t", lambda x: x[-3:, :-4]),
    op("slice_clamped", "n,t", lambda x: x[:100, :8]),
    op("slice_empty", "n,t", lambda x: (x[3:1], x[:, 50:])),
    op("slice_dynamic", "n,t", lambda x: x[:, x.size(0) : x.size(1) // 2 + 1]),
    op("slice_from_end", "n,t", lambda x: x[:, -x.size(0) :]),
    op("narrow", "n,t", lambda x: x.narrow(1, 2, 5)),
    op("narrow_negative", "n,t", lambda x: x.narrow(-1, -x.size(0), 3)),
    op("select", "n,m", lambda x: x[2, -4]),
    op("select_dynamic", "t,n", lambda x: x[x.size(1)]),
    op("chunk", "n,h", lambda x: x.chunk(3, -1)),
    op("chunk_fixed", "n,5", lambda x: (x.chunk(4, 1), x.unsafe_chunk(2, 1), x.split(2, 1), x.split(9, 1), x.tensor_split(3, 1), x.hsplit([2]))),
    op("split", "n,w", lambda x: x.split(4, 1)),
    op("split_dynamic", "n,h", lambda x: x.split(x.size(1) // 2, 1)),
    op("split_sizes", "n,t", lambda x: x.split([3, x.size(1) - 5, 2], -1)),
    op("split_partly_used", "n,9", lambda x: x.split([2, 3, 4], 1)[1]),
    op("tensor_split", "t,n", lambda x: x.tensor_split(4)),
    op("tensor_split_indices", "t,n", lambda x: x.tensor_split([2, 7])),
    op("unbind", "n,3,m", lambda x: x.unbind(-2)),
    op("unbind_dynamic", "c,n", lambda x: x.unbind()),
    op("diagonal", "b,n,m", lambda x: x.diagonal(0, 1, 2)),
    op("diagonal_offset", "n,b,m", lambda x: (x.diagonal(3, 0, -1), x.diagonal(-2, 0, 2))),
    op("diag", "n,m", lambda x: (x.diag(), x.sum(0).diag(-1), x.diag_embed(), x.diag_embed(1, 0, 2), x.diagflat())),
    op("as_strided", "n,t", lambda x: x.as_strided((x.size(0), x.size(1) - 2, 3), (x.size(1), 1, 1))),
    op("resize", "4,3 n", lambda x, y: x.clone().resize_(2, 5, 1) * y),
    op("copies", "n,1,m", lambda x: (aten.view_copy(x, [-1]), aten.permute_copy(x, [2, 0, 1]), aten.slice_copy(x, 0, 1), aten.squeeze_copy(x, 1), aten.unsqueeze_copy(x, 0), aten.expand_copy(x, [-1, 2, -1]), aten.transpose_copy(x, 0, 1), aten.copy(x, x.int()[0]))),
]

INDEXING = [
    op("index_one", "n,m i64<m:b,k", lambda x, i: x[:, i]),
    op("index_adjacent", "c,n,m,d i64<n:b,1 i32<m:k", lambda x, i, j: x[:, i, j]),
    op("index_separated", "c,n,d,m i64<n:b,1 i64<m:k", lambda x, i, j: x[:, i, :, j]),
    op("index_paired", "n,m i64<n:k i64<m:k", lambda x, i, j: x[i, j]),
    op("index_rank0", "n,m i64<n:", lambda x, i: (aten.index(x, [i]), x.index_select(0, i))),
    op("index_list", "n,m", lambda x: x[[0, 3, -2]]),
    op("index_arange", "b,t,d i64<t:b", lambda x, i: x[torch.arange(x.size(0)), i]),
    op("index_table", "8,4 n", lambda table, x: table[torch.arange(x.size(0))]),
    op("index_mask", "n,m,d bool:n,m", lambda x, mask: x[mask]),
    op("index_mask_inner", "n,m,d bool:m", lambda x, mask: x[:, mask]),
    op("index_mask_and_integers", "n,d,m bool:n i64<m:1", lambda x, mask, i: x[mask, :, i]),
    op("index_put", "n,m i64<n:k k,m", lambda x, i, y: x.index_put((i,), y, True)),
    op("index_put_separated", "n,d,m i64<n:k i64<m:k d", lambda x, i, j, y: assign(x, (i, ALL, j), y)),
    op("index_put_mask", "n,m bool:n", lambda x, mask: (assign(x, mask, 1.0), assign(x, x > 0, 0), assign(x, mask, x[mask] * 2))),
    op("assign_slice", "n,t n,m", lambda x, y: assign(x, (ALL, slice(2, 2 + y.size(1))), y)),
    op("assign_strided", "n,t", lambda x: assign(x, (ALL, slice(1, None, 2)), x[:, ::2])),
    op("assign_row", "n,m m", lambda x, y: (assign(x, 2, y), assign(x, (ALL, -1), 0))),
    op("slice_scatter", "n,t n,3", lambda x, y: x.slice_scatter(y, 1, 1, 7, 2)),
    op("select_scatter", "n,m n", lambda x, y: x.select_scatter(y, 1, -3)),
    op("diagonal_scatter", "n,n n", lambda x, y: (x.diagonal_scatter(y), x.clone().fill_diagonal_(0))),
    op("index_select", "n,m i32<m:k", lambda x, i: x.index_select(-1, i)),
    op("index_updates", "n,m i64<n:k k,m", lambda x, i, y: (x.index_add(0, i, y), x.index_copy(0, i, y), x.index_fill(0, i, 1), x.index_reduce(0, i, y, "amax"), x.clone().index_copy_(0, i, y), x.clone().index_fill_(0, i, 1))),
    op("gather", "m,t i64<t:n,k", lambda x, i: x.gather(1, i)),
    op("take", "n,m i64<m:n,k", lambda x, i: (x.take(i), x.take_along_dim(i[:1], 1), x.take_along_dim(i))),
    op("scatter", "m,t i64<t:n,k d,h", lambda x, i, y: x.scatter(1, i, y)),
    op("scatter_value", "m,t i64<t:n,k", lambda x, i: (x.scatter(-1, i, 1), x.clone().scatter_(1, i, 2.0))),
    op("scatter_reductions", "n,m i64<n:k,m k,m", lambda x, i, y: (x.scatter_add(0, i, y), x.scatter_reduce(0, i, y, "mean", include_self=False), x.clone().scatter_add_(0, i, y), x.clone().scatter_(0, i, y), x.clone().scatter_reduce_(0, i, y, "amax"))),
    op("masked_scatter", "n,m bool:m", lambda x, mask: x.masked_scatter(mask, x)),
]

DATA = [
    op("nonzero", "bool:b,n,m", lambda x: (x.nonzero(), x.nonzero(as_tuple=True), torch.where(x), x.argwhere())),
    op("nonzero_static", "n,m", lambda x: x.nonzero_static(size=4)),
    op("masked_select", "n,1 bool:m", lambda x, mask: x.masked_select(mask)),
    op("masks_combined", "n,m bool:n bool:m", lambda x, rows, columns: (torch.cat([x[rows], x]), x[rows][:, columns].flatten(), x[rows] + (x * 2)[rows])),
    op("unique", "i64:n,m", lambda x: (x.unique(), x.unique(return_inverse=True, return_counts=True))),
    op("unique_axis", "i64:n,m", lambda x: x.unique(dim=0, return_inverse=True, return_counts=True)),
    op("unique_consecutive", "i64:t", lambda x: x.unique_consecutive(return_inverse=True, return_counts=True)),
    op("bincount", "i64:t", lambda x: x.bincount(minlength=2)),
    op("repeat_interleave_counts", "n,m i64:n", lambda x, counts: (x.repeat_interleave(counts, 0), torch.repeat_interleave(counts))),
    op("item_size", "n,m", lambda x: (x.new_ones(counted(x), 2), torch.arange(counted(-x) + 1))),
    op("item_slice", "t", lambda x: (x[: counted(x)], x.narrow(0, 0, counted(-x)))),
    op("item_unchecked_slice", "t i64:", lambda x, end: x[: end.item()]),
    op("item_select", "n,m i64<n:", lambda x, row: x.select(0, row.item()), ranges={"n": (3, None)}),
    op("cond_strides", "n,m", lambda x: torch.cond(x.sum() > 0, lambda x: x.repeat(1, 2), lambda x: x + 1, (x,)).T),
    op("cond_stride_query", "n,m", lambda x: torch.cond(x.sum() > 0, lambda x: x.repeat(1, 2), lambda x: x + 1, (x,)).stride(0)),
    op("item_offset_query", "n,m i64<n:", lambda x, row: x.select(0, row.item()).storage_offset(), ranges={"n": (3, None)}),
    op("item_float", "n f32: bool:", lambda x, y, flag: (x.int() * y.item(), torch.full(x.shape, y.item()), flag.item())),
    op("tolist", "i64:2 n", lambda sizes, x: x.new_zeros(sizes.tolist())),
    op("assertions", "n", lambda x: (torch._assert_async((x * 0 == 0).all(), "finite"), x + 1)),
    op("cond", "n,m", lambda x: torch.cond(x.sum() > 0, lambda x: (x.sin(), x.sum(0)), lambda x: (x.cos(), x.mean(0)), (x,))),
    op("cond_sizes", "n,m", lambda x: torch.cond(x.size(0) > 4, lambda x: x.repeat(2, 1), lambda x: x + 1, (x,))),
    op("cond_differing", "n,m", lambda x: torch.cond(x.sum() > 0, lambda x: x.repeat(2, 1), lambda x: x + 1, (x,)).neg()),
    op("cond_nested", "n,m m", lambda x, y: torch.cond(y.sum() > 0, lambda: torch.cond(x.sum() > 0, lambda: x @ y, lambda: x.sum(1)), lambda: x.mean(1))),
    op("while_loop", "n,m", lambda x: torch.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * 2), (torch.tensor(0), x))),
    op("map", "n,m m", lambda x, y: torch._higher_order_ops.map(lambda row, y: row.outer(y), x, y)),
    op("scan", "n,m m", lambda x, y: torch._higher_order_ops.scan(lambda total, row: (total + row, total * row), y, x)),
]

EDGES = [
    op("edge_written_predicate", "n,3", written_predicate),
    op("edge_written_diagonal", "n", written_diagonal),
    op("edge_written_positions", "n 8,2", lambda x, table: F.embedding(torch.arange(x.size(0)).add_(1), table)),
    op("edge_negative_index", "n 8,2", lambda x, table: F.embedding(7 - torch.arange(x.size(0)), table)),
    op("edge_negative_gather", "n 8", lambda x, row: row.gather(0, 7 - torch.arange(x.size(0)))),
    op("edge_summed_ellipsis", "b,n,m", lambda x: (torch.einsum("...ij->j", x), torch.einsum("...n,...m->nm", x, x))),
    op("edge_whole_float_range", "n", lambda x: torch.arange(x.size(0), -3, -1.0, dtype=torch.int64)),
    op("edge_rounded_guard", "h", lambda x: x + 1 if int(64 / x.size(0) * x.size(0)) == 64 else x, sizes=({}, {"h": 49}, {"h": 98})),
    op("edge_dynamic_groups", "b,4,t b,6,4,3", lambda x, w: F.conv1d(x.reshape(1, -1, x.size(2)), w.flatten(0, 1), groups=x.size(0))),
    op("edge_many_parts", "300,n", lambda x: x.split(1)[::100]),
    op("edge_padded_sequences", "n,4 m,4", lambda x, y: nn.utils.rnn.pad_sequence([x, y])),
    op("edge_inverse_stft", "c64:b,9,t", lambda x: torch.istft(x, 16, window=torch.ones(16))),
    op("edge_loss_dtypes", "n,4 f64:n,4 i64:n,4", lambda x, soft, whole: (F.cross_entropy(x, soft), F.pairwise_distance(whole, whole))),
    op("edge_quantized", "n,4 4 i64:4", quantized),
]
# fmt: on

OPERATORS = [
    *ELEMENTWISE,
    *CREATION,
    *SIZES,
    *REDUCTIONS,
    *PRODUCTS,
    *WINDOWS,
    *LAYERS,
    *LAYOUT,
    *INDEXING,
    *DATA,
    *EDGES,
]

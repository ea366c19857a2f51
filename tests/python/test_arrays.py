"""The kernels on DLPack arrays, judged by NumPy and PyTorch."""

import gc
import math
import multiprocessing
from fractions import Fraction

import numpy as np
import pytest

import dimexpr

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of empty reductions.

OPS = ["sum", "prod", "mean", "max", "min", "all", "any"]
AXES = [None, 0, -1, np.int64(1), (0, 2), (2, -3), (0, 1, 2), ()]


def numbers(shape, dtype=np.float64):
    values = np.random.default_rng(0).normal(1, 1, shape)
    return (values if np.dtype(dtype).kind == "f" else np.abs(2 * values).astype(int)).astype(dtype)


def layouts(x):
    read_only = x.copy()
    read_only.flags.writeable = False
    return [x, read_only, x.T, x[::-1, 1:, ::2], np.broadcast_to(x[:, :1], x.shape)]


def assert_same(got, want):
    assert (type(got), got.dtype, got.shape) == (np.ndarray, want.dtype, want.shape)
    if want.dtype.kind in "fc":
        tolerance = 30 * np.finfo(want.dtype).eps
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(got, want)


class Producer:
    """An array of an unknown library, from before DLPack 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint16, np.int64, bool])
@pytest.mark.parametrize("keepdims", [False, True])
def test_reductions_agree_with_numpy(dtype, keepdims):
    for x in layouts(numbers((3, 4, 5), dtype)):
        for axis in AXES:
            for op in OPS:
                want = getattr(np, op)(x, axis=axis, keepdims=keepdims)
                assert_same(dimexpr.reduce(x, op, axis, keepdims), want)
            for correction in (0, 1, 0.5):
                options = {"axis": axis, "keepdims": keepdims}
                assert_same(
                    dimexpr.var(x, correction=correction, **options), x.var(ddof=correction, **options)
                )
                assert_same(
                    dimexpr.std(x, correction=correction, **options), x.std(ddof=correction, **options)
                )
                variance, mean = dimexpr.var_mean(x, correction=correction, **options)
                assert_same(variance, x.var(ddof=correction, **options))
                assert_same(mean, x.mean(**options))


@pytest.mark.parametrize(
    ("shape", "axis"), [((), None), ((), ()), ((0, 3), 0), ((0, 3), 1), ((700, 900), None), ((700, 900), 0)]
)
def test_scalars_and_empty_and_large_arrays(shape, axis):
    x = np.asarray(numbers(shape))
    assert_same(dimexpr.var(x, axis), np.var(x, axis))
    for got, want in zip(dimexpr.var_mean(x, axis), (np.var(x, axis), np.mean(x, axis)), strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("axis", [0, -1, (0,)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_scalar_has_the_axes_0_and_minus_1(axis, keepdims):
    x = np.array(2.5)
    for op in OPS:
        assert_same(dimexpr.reduce(x, op, axis, keepdims), getattr(np, op)(x))
    assert_same(dimexpr.std(x, axis, keepdims), x.std())
    assert dimexpr.var_mean(x, axis, keepdims) == (0, 2.5)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("op", ["sum", "mean"])
def test_complex_numbers(dtype, op):
    real, imaginary = numbers((2, 3, 4, 5))
    for x in layouts((real + 1j * imaginary).astype(dtype)):
        for axis in AXES:
            assert_same(dimexpr.reduce(x, op, axis), getattr(np, op)(x, axis))
        for result_dtype in numpy_spellings("c"):
            assert_same(
                dimexpr.reduce(x, op, 0, True, result_dtype), getattr(np, op)(x, 0, result_dtype, None, True)
            )


def exact_variance_and_mean(x):
    values = [Fraction(value) for value in x.tolist()]
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values) / len(values), mean


@pytest.mark.parametrize("offset", [0, 1e6, -1e13])
def test_var_mean_keeps_its_digits_far_from_zero(offset):
    x = numbers(5000) + offset
    for got, want in zip(dimexpr.var_mean(x), exact_variance_and_mean(x), strict=True):
        assert abs(Fraction(got.item()) / want - 1) < 1e-13


@pytest.mark.parametrize("scale", [1e300, 1e160, 1e-160, 1e-200, 1e-300])
def test_std_neither_overflows_nor_underflows(scale):
    assert dimexpr.std(np.array([scale, -scale])) == scale
    x = numbers((300, 3)) * scale
    for deviations in (dimexpr.std(x, 0), dimexpr.std(x.T.copy(), 1)):
        for got, column in zip(deviations, x.T, strict=True):
            assert abs(Fraction(got) ** 2 / exact_variance_and_mean(column)[0] - 1) < 1e-13


@pytest.mark.parametrize("values", [[1e-200, -1e-200], [-0.0, -0.0], [5e-324, 0], [0.1] * 7])
def test_a_variance_is_never_minus_zero(values):
    x = np.array(values)
    for result in (dimexpr.var(x), dimexpr.std(x), dimexpr.var_mean(x)[0]):
        assert not np.signbit(result) and result < 1e-100


@pytest.mark.parametrize(
    "values", [range(1000), range(999, -1, -1), [1e300] * 40 + [1e-300] * 40, [-1e-300] * 41 + [1e300] * 41]
)
def test_prod_does_not_overflow_on_the_way(values):
    want = float(math.prod(map(Fraction, values)))
    assert dimexpr.reduce(np.array(values, float), "prod") == pytest.approx(want, rel=1e-13, abs=0)


def numpy_spellings(kinds):
    """Every name, code and type that NumPy has for a dtype of these kinds, long doubles aside."""
    names = [name for name, cls in np.sctypeDict.items() if cls.__module__ == "numpy" and name != "a"]
    for name in [*names, *np.typecodes["All"], bool, int, float, complex]:
        dtype = np.dtype(name)
        if dtype.kind in kinds and dtype.char not in "gG":
            yield from [name, dtype, dtype.type, dtype.str, dtype.str[1:], "=" + dtype.char]


def test_dtype_takes_every_spelling_of_numpy():
    x = numbers((3, 4), np.uint8)
    for dtype in numpy_spellings("biuf"):
        assert_same(dimexpr.reduce(x, "sum", 0, dtype=dtype), x.sum(0, dtype=dtype))


@pytest.mark.parametrize("text", ["torch.float32", "paddle.float32", "mlx.core.float32"])
def test_dtype_takes_what_prints_as_a_library_and_a_name(text):
    unhashable = type("DType", (), {"__str__": lambda _: text, "__hash__": None})()
    for dtype in (text, unhashable):
        assert_same(dimexpr.reduce(np.ones(3), "sum", dtype=dtype), np.float32(3))


SWAPPED = np.dtype("f8").newbyteorder()


@pytest.mark.parametrize(
    "dtype",
    ["real", "", "f3", "torch.float", SWAPPED, SWAPPED.str, np.longdouble, np.floating, str, 1.5, [float]],
)
def test_an_unknown_dtype_is_refused(dtype):
    with pytest.raises(dimexpr.ParseError, match='no dtype .*such as "float32"'):
        dimexpr.reduce(np.ones(3), "sum", dtype=dtype)


def test_equal_arguments_of_other_types_do_not_share_a_plan():
    x = numbers((2, 3))
    assert_same(dimexpr.var(x, (1,)), x.var(1))
    with pytest.raises(TypeError, match="float"):
        dimexpr.var(x, (1.0,))


@pytest.mark.parametrize("size", [1, 100, 2**20])
def test_results_are_aligned_to_64_bytes(size):
    assert dimexpr.broadcast_to(np.ones(1), size).ctypes.data % 64 == 0


@pytest.mark.parametrize("dtype", [bool, np.float16, np.int64, np.complex128])
def test_broadcast_to(dtype):
    for x in layouts(numbers((3, 1, 5), dtype))[:3]:
        shape = (2, len(x), 4, x.shape[2])
        assert_same(dimexpr.broadcast_to(x, shape), np.broadcast_to(x, shape))
        assert_same(dimexpr.broadcast_to(x, [2, -1, 4, -1]), np.broadcast_to(x, shape))
    assert_same(dimexpr.broadcast_to(np.ones((), dtype), 3), np.ones(3, dtype))
    assert_same(dimexpr.broadcast_to(np.ones(1, dtype), (0, 2)), np.ones((0, 2), dtype))


def test_out_is_filled_and_returned():
    x, out = numbers((3, 4)), np.zeros((2, 4))
    row = out[0]
    assert dimexpr.var(x, 0, out=row) is row
    dimexpr.broadcast_to(x[0, 0:1], 4, out=out[1])
    assert_same(out, np.stack([x.var(0), np.full(4, x[0, 0])]))


def test_var_mean_fills_a_pair():
    x, (variance, mean) = numbers((3, 4)), np.zeros((2, 4))
    results = dimexpr.var_mean(x, 0, out=(variance, mean))
    assert type(results) is tuple and results[0] is variance and results[1] is mean
    assert_same(variance, x.var(0))
    assert_same(mean, x.mean(0))


@pytest.mark.parametrize("second", [np.zeros(5), np.zeros(4, np.float32), np.frombuffer(bytes(32)), None])
def test_var_mean_writes_neither_if_one_is_refused(second):
    first = np.zeros(4)
    with pytest.raises(ValueError, match="output 1 must be|read-only|overlaps"):
        dimexpr.var_mean(numbers((3, 4)), 0, out=(first, first if second is None else second))
    assert not first.any()


def test_the_input_is_not_copied():
    terabytes = np.broadcast_to(np.ones((1, 1, 1)), (2**20, 2**20, 1))
    assert dimexpr.broadcast_to(terabytes, (2**20, 2**20, 0)).size == 0


def test_the_result_is_shared_and_outlives_its_holders():
    x = numbers((3, 4))
    result = dimexpr.var(Producer(x), 0)
    assert isinstance(result, dimexpr.Array)
    first, second = np.from_dlpack(result), np.from_dlpack(Producer(result))
    assert np.shares_memory(first, second) and first.flags.writeable
    assert_same(np.from_dlpack(dimexpr.reduce(result, "max")), x.var(0).max())
    del result, first
    gc.collect()
    assert_same(second, x.var(0))


@pytest.mark.parametrize("request_", [{"copy": True}, {"dl_device": (2, 0)}, {"stream": 1}])
def test_a_result_refuses_what_it_cannot_do(request_):
    with pytest.raises(BufferError):
        dimexpr.var(Producer(numbers(3))).__dlpack__(**request_)


@pytest.mark.parametrize(
    ("action", "exception", "message"),
    [
        (lambda x: dimexpr.var(x.tolist()), TypeError, "not list"),
        (lambda x: dimexpr.var(x, 2), dimexpr.ShapeError, "axis 2"),
        (lambda x: dimexpr.var(x, (0, -2)), dimexpr.ShapeError, "twice"),
        (lambda x: dimexpr.var(x, 1.0), TypeError, "float"),
        (lambda x: dimexpr.var(x, range(65)), ValueError, "64 axes"),
        (lambda x: dimexpr.var(x.astype(complex)), dimexpr.ShapeError, "complex128"),
        (lambda x: dimexpr.var(x, 0, out=np.empty(2)), dimexpr.ShapeError, r"is float64\[2\].* float64\[3\]"),
        (lambda x: dimexpr.var(x, (), out=np.empty(2)), dimexpr.ShapeError, r"\(2, 3\).* is float64\[2\]"),
        (lambda x: dimexpr.var(x, 0, out=np.empty(3, np.float32)), dimexpr.ShapeError, "float64"),
        (lambda x: dimexpr.var(x, 0, out=np.empty(6)[::2]), ValueError, "compact"),
        (lambda x: dimexpr.var(x, 0, out=x[0]), ValueError, "overlaps"),
        (lambda x: dimexpr.var(x, 0, out=np.frombuffer(bytes(24))), ValueError, "read-only"),
        (lambda x: dimexpr.var(np.array(1.0), 1), dimexpr.ShapeError, "axis 1"),
        (lambda x: dimexpr.var_mean(x, 0, out=np.empty((2, 3))), TypeError, "pair"),
        (lambda x: dimexpr.var_mean(x, 0, out=(np.empty(3),)), TypeError, "pair"),
        (lambda x: dimexpr.reduce(x, "var_mean"), ValueError, "one of sum"),
        (lambda x: dimexpr.reduce(x.astype(complex), "max"), dimexpr.ShapeError, "complex128"),
        (lambda x: dimexpr.reduce(x, "sum", dtype=complex), dimexpr.ShapeError, "cannot be complex128"),
        (lambda x: dimexpr.reduce(x, "median"), ValueError, "one of sum"),
        (lambda x: dimexpr.reduce(x, "sum", dtype="real"), ValueError, "no dtype"),
        (lambda x: dimexpr.reduce(x[:0], "max"), dimexpr.ShapeError, r"\(0, 3\)"),
        (lambda x: dimexpr.broadcast_to(x, (3, 3)), dimexpr.ShapeError, r"\(2, 3\).*size0 is 2"),
        (lambda x: dimexpr.broadcast_to(x, (2**55, 2, 3)), MemoryError, None),
        (lambda x: dimexpr.broadcast_to(x, (2**62, 2, 3)), dimexpr.UndefinedError, r"\(2, 3\).*int64"),
    ],
)
def test_mistakes(action, exception, message):
    with pytest.raises(exception, match=message):
        action(numbers((2, 3)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Of forking with threads, which is the point.
def test_a_forked_child_can_run_kernels():
    x = numbers((700, 900))
    want = dimexpr.var(x, 1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(dimexpr.var, (x, 1)).get(timeout=60), want)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_agreement_with_torch(dtype):
    torch = pytest.importorskip("torch")
    whole = torch.from_numpy(numbers((3, 4, 5))).to(getattr(torch, dtype))
    for x in [whole, whole.permute(2, 0, 1), whole[1:, :, ::2], whole[:, :1].expand(3, 4, 5)]:
        for axis in [None, 0, (0, -1)]:
            torch.testing.assert_close(dimexpr.var(x, axis, True, 1), x.var(axis, keepdim=True))
            torch.testing.assert_close(dimexpr.var_mean(x, axis), torch.var_mean(x, axis, correction=0))
            torch.testing.assert_close(dimexpr.std(x, axis), x.std(axis, correction=0))
            torch.testing.assert_close(dimexpr.reduce(x, "max", axis), x.amax(() if axis is None else axis))
            total = dimexpr.reduce(x, "sum", axis, dtype=torch.float64)
            torch.testing.assert_close(total, x.sum(axis, dtype=torch.float64))
        assert torch.equal(dimexpr.broadcast_to(x, (2, *x.shape)), x.expand(2, *x.shape))


def test_torch_shares_results():
    torch = pytest.importorskip("torch")
    x = numbers((3, 4))
    result = dimexpr.var(Producer(x), 0)
    assert torch.from_dlpack(result).data_ptr() == np.from_dlpack(result).ctypes.data
    out = torch.empty(4, dtype=torch.float64)
    assert dimexpr.var(x, 0, out=out) is out
    weights = torch.nn.Parameter(torch.from_numpy(x), requires_grad=False)
    torch.testing.assert_close(dimexpr.var(weights, 0), out)

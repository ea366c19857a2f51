"""What an array means beyond its DLPack capsule. Stand-ins play the libraries that may be absent."""

import ctypes
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import dimexpr

VALUES = np.array([[1.0, 2.0, 4.0], [3.0, 8.0, 5.0]], np.float32)

# Each function beside NumPy's, with a result of shape (2, 3) or (3,).
FUNCTIONS = {
    "var": (lambda x, out=None: dimexpr.var(x, 0, out=out), lambda x: x.var(0)),
    "std": (lambda x, out=None: dimexpr.std(x, 0, out=out), lambda x: x.std(0)),
    "var_mean's variance": (
        lambda x, out=None: dimexpr.var_mean(x, 0, out=(out, None))[0],
        lambda x: x.var(0),
    ),
    "var_mean's mean": (lambda x, out=None: dimexpr.var_mean(x, 0, out=(None, out))[1], lambda x: x.mean(0)),
    "reduce": (lambda x, out=None: dimexpr.reduce(x, "max", 0, out=out), lambda x: x.max(0)),
    "broadcast_to": (lambda x, out=None: dimexpr.broadcast_to(x, (2, 3), out), lambda x: x),
}


@pytest.fixture(params=FUNCTIONS)
def function(request):
    call, oracle = FUNCTIONS[request.param]
    return SimpleNamespace(call=call, oracle=oracle, want=oracle(VALUES), zeros=0 * oracle(VALUES))


def assert_holds(array, want):
    np.testing.assert_array_equal(np.from_dlpack(array), want, strict=True)


def assert_refused_as_out(function, out, exception, message):
    with pytest.raises(exception, match=message):
        function.call(VALUES, out)


class Legacy:
    """Exports a capsule from before DLPack 1, which has no flag for read-only."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self):
        return self.array.__dlpack__()


def stand_in(module, name, **members):
    return type(name, (Legacy,), {"__module__": module, **members})


# NumPy.


def test_masked_elements_are_refused(function):
    for x in (np.ma.masked_greater(VALUES, 5), np.ma.masked):
        with pytest.raises(BufferError, match="masked elements.*filled"):
            function.call(x)
    assert_refused_as_out(function, np.ma.array(function.zeros, mask=True), BufferError, "`out` has masked")
    assert not function.zeros.any()


@pytest.mark.parametrize("mask", [np.ma.nomask, False])
def test_a_masked_array_with_nothing_masked_is_an_array(function, mask):
    assert_holds(function.call(np.ma.array(VALUES, mask=mask)), function.want)
    out = np.ma.array(function.zeros, mask=mask)
    assert function.call(VALUES, out) is out
    assert_holds(out, function.want)


@pytest.mark.parametrize("cls", [np.matrix, type("Image", (np.ndarray,), {"mask": lambda self: self})])
def test_a_subclass_is_read_as_a_plain_array(function, cls):
    result = function.call(VALUES.view(cls))
    assert type(result) is np.ndarray
    assert_holds(result, function.want)


def test_a_subclass_may_name_its_own_library():
    library = SimpleNamespace(from_dlpack=lambda result: np.from_dlpack(result).tolist())
    cls = type("Listed", (np.ndarray,), {"__array_namespace__": lambda self: library})
    assert dimexpr.reduce(VALUES.view(cls), "sum", 1) == [7.0, 16.0]


def test_the_other_byte_order_is_refused(function):
    swapped = VALUES.dtype.newbyteorder()
    with pytest.raises(BufferError, match="byte order.*astype"):
        function.call(VALUES.astype(swapped))
    assert_refused_as_out(function, function.zeros.astype(swapped), BufferError, "byte order")


def test_bfloat16_in_numpy(function):
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    out = function.zeros.astype(bfloat16)
    assert function.call(VALUES.astype(bfloat16), out) is out
    for result in (out, function.call(np.asfortranarray(VALUES, bfloat16))):
        assert result.dtype == bfloat16 and result.tolist() == function.want.tolist()
    for dtype in (bfloat16, np.dtype(bfloat16), "bfloat16"):
        total = dimexpr.reduce(VALUES, "sum", dtype=dtype)
        assert (total.dtype, total.item()) == (bfloat16, 23)


def test_bfloat16_in_numpy_needs_ml_dtypes():
    script = "import dimexpr, numpy; dimexpr.reduce(numpy.ones(3), 'sum', dtype='bfloat16')"
    errors = subprocess.run(
        [sys.executable, "-c", script], check=False, stderr=subprocess.PIPE, text=True
    ).stderr
    assert "BufferError: NumPy has no bfloat16" in errors


# Who may be written.


@pytest.mark.parametrize("module", ["jaxlib._jax", "jax", "tensorflow.python.framework.ops", "pyarrow.lib"])
def test_an_immutable_array_is_read_and_not_written(function, module):
    cls = stand_in(module, "Array", __array_namespace__=lambda self: np)
    assert_holds(function.call(cls(VALUES)), function.want)
    for out in (cls(function.zeros), type("Derived", (cls,), {})(function.zeros)):
        assert_refused_as_out(function, out, ValueError, "immutable; omit `out`")
    assert not function.zeros.any()


def test_a_read_only_buffer_is_not_written(function):
    cls = type("Frozen", (bytes,), {"__dlpack__": lambda self: function.zeros.__dlpack__()})
    assert_refused_as_out(function, cls(), ValueError, "immutable")


def test_a_copy_is_not_written(function):
    def export_copy(self, **options):
        capsule = self.array.copy().__dlpack__(max_version=(1, 0))
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
        ctypes.c_uint64.from_address(address + 24).value = 2  # The flags, and the one for a copy.
        return capsule

    out = stand_in("other", "Array", __dlpack__=export_copy)(function.zeros)
    assert_refused_as_out(function, out, BufferError, "only a copy")


def test_other_arrays_are_written(function):
    own = dimexpr.broadcast_to(Legacy(function.zeros), function.zeros.shape)
    assert function.call(VALUES, own) is own
    assert_holds(own, function.want)
    function.call(VALUES, Legacy(function.zeros))
    assert_holds(function.zeros, function.want)


def test_a_producers_own_error_comes_through():
    with pytest.raises(AttributeError, match="'list' object"):
        dimexpr.var(Legacy([1.0]))


# Stand-ins for PyTorch and Paddle.


@pytest.fixture
def tensor_class(monkeypatch):
    """A torch.Tensor whose values are `sign` times its memory."""

    class Tensor(Legacy):
        __module__ = "torch"
        is_cpu, layout, requires_grad = True, "strided", False

        def __init__(self, array, sign=1, address=64):
            self.array, self.version = array, 0
            self.is_neg, self._is_zerotensor = lambda: sign < 0, lambda: sign == 0
            self.clone, self.data_ptr = lambda: Tensor(sign * array), lambda: address
            self.is_conj, self.numel = lambda: False, lambda: array.size
            self.storage_offset, self.element_size = lambda: 1, lambda: array.itemsize

    graph = SimpleNamespace(increment_version=lambda tensor: setattr(tensor, "version", tensor.version + 1))
    autograd = SimpleNamespace(graph=graph, forward_ad=SimpleNamespace(_current_level=-1))
    torch = SimpleNamespace(Tensor=Tensor, strided="strided", autograd=autograd, to_dlpack=Tensor.__dlpack__)
    torch.from_dlpack = lambda capsule: np.from_dlpack(
        stand_in("other", "Loan", __dlpack__=lambda *_, **__: capsule)(None)
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    return Tensor


@pytest.mark.parametrize("sign", [1, -1, 0])
def test_a_tensors_flags_are_honoured(function, tensor_class, sign):
    np.testing.assert_array_equal(function.call(tensor_class(VALUES, sign)), function.oracle(sign * VALUES))


def test_a_tensor_with_a_flag_or_no_memory_is_refused(function, tensor_class):
    assert_refused_as_out(function, tensor_class(function.zeros, sign=-1), BufferError, "negative")
    assert_refused_as_out(function, tensor_class(function.zeros, address=4), ValueError, "no memory")
    with pytest.raises(ValueError, match="no memory"):
        function.call(tensor_class(VALUES, address=4))


def test_a_version_rises_only_with_a_write(function, tensor_class):
    def bump(self):
        self.version += 1

    for cls in (tensor_class, stand_in("paddle", "Tensor", version=0, _bump_inplace_version=bump)):
        out, misfit = cls(function.zeros), cls(np.zeros(7))
        function.call(VALUES, out)
        assert_refused_as_out(function, misfit, dimexpr.ShapeError, r"float64\[7\]")
        assert (out.version, misfit.version) == (1, 0)


# The libraries themselves.


def test_torch_views(function):
    torch = pytest.importorskip("torch")
    values = torch.from_numpy(VALUES)
    pairs = torch.complex(values, values)
    assert_holds(function.call(pairs.conj().imag), function.oracle(-VALUES))
    assert_holds(function.call(torch._efficientzerotensor(3, 3)[1:]), function.zeros)
    assert_holds(dimexpr.broadcast_to(pairs.conj(), (2, 3)), VALUES - 1j * VALUES)
    zeros = torch.from_numpy(function.zeros)
    for out in (zeros._neg_view(), zeros.to(torch.complex64).conj()):
        assert_refused_as_out(function, out, BufferError, "negative or conjugate bit")
    assert_refused_as_out(function, torch._efficientzerotensor(2, *zeros.shape)[1], ValueError, "no memory")


@pytest.mark.filterwarnings("ignore::UserWarning")  # Of tensors that are prototypes.
def test_torch_tensors_with_no_memory(function):
    torch = pytest.importorskip("torch")
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(3, 3)[1:]
    freed = torch.ones(3, 3)[1:]
    freed.untyped_storage().resize_(0)
    for x in (fake, freed, torch.masked.masked_tensor(torch.ones(2, 3), torch.ones(2, 3) > 0)):
        with pytest.raises(ValueError, match="no memory"):
            function.call(x)
    assert dimexpr.reduce(torch.ones(0), "sum") == 0


def test_torch_autograd(function):
    torch = pytest.importorskip("torch")
    values, out = torch.from_numpy(VALUES), torch.from_numpy(function.zeros)
    with torch.autograd.forward_ad.dual_level():
        for x in (values.clone().requires_grad_(), torch.autograd.forward_ad.make_dual(values, values)):
            assert_refused_as_out(function, x, BufferError, "detach")
            with pytest.raises(BufferError, match="detach"):
                function.call(x)
            assert_holds(function.call(x.detach()), function.want)
    loss = (torch.ones((), requires_grad=True) * out).sum()
    assert function.call(values, out) is out
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert_holds(function.call(values, torch.zeros_like(out)), function.want)


def test_paddle(function):
    paddle = pytest.importorskip("paddle")
    values, out = paddle.to_tensor(VALUES), paddle.to_tensor(function.zeros)
    assert function.call(values, out) is out and out.inplace_version == 1
    assert_holds(out, function.want)
    assert_refused_as_out(
        function, paddle.to_tensor(function.zeros, stop_gradient=False), BufferError, "detach"
    )
    for dtype in (paddle.float64, paddle.bfloat16, paddle.int32, paddle.bool):
        assert dimexpr.reduce(values, "max", dtype=dtype).dtype == dtype


def test_jax(function):
    jnp = pytest.importorskip("jax.numpy")
    assert_holds(function.call(jnp.asarray(VALUES)), function.want)
    for dtype in (jnp.float32, jnp.bfloat16, jnp.int32, jnp.bool_):
        assert dimexpr.reduce(jnp.asarray(VALUES), "max", dtype=dtype).dtype == dtype
        assert_refused_as_out(function, jnp.asarray(function.zeros, dtype), ValueError, "immutable")


def test_tensorflow(function):
    tensorflow = pytest.importorskip("tensorflow")
    assert_holds(function.call(tensorflow.constant(VALUES)), function.want)
    assert_refused_as_out(function, tensorflow.constant(function.zeros), ValueError, "immutable")

import contextlib
import copy
import importlib.metadata
import operator
import pickle

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops

COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and_", "or_", "xor"]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, dtype) for name in ARITHMETIC + COMPARISONS for dtype in (np.float64, np.int32)]
    + [(name, np.int32) for name in [*BITWISE, "lshift", "rshift"]]
    + [(name, np.bool_) for name in BITWISE],
)
def test_operators_give_what_numpy_gives(name, dtype):
    apply = getattr(operator, name)
    x, y = np.array([[7, 0, 3]]).astype(dtype), np.array([[2], [3]]).astype(dtype)
    number = y.item(0)
    for got, want in [
        (apply(ow.constant(x), ow.constant(y)), apply(x, y)),
        (apply(x, ow.constant(y)), apply(x, y)),
        (apply(ow.constant(x), number), apply(x, number)),
        (apply(number, ow.constant(y)), apply(number, y)),
    ]:
        assert isinstance(got, ow.Output)
        assert_array_equal(got.numpy(), want, strict=True)


@pytest.mark.parametrize("apply", [operator.neg, operator.pos, abs, lambda x: x.T])
@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.complex128])
def test_unary_operators(apply, dtype):
    x = np.array([[-1, 2]], dtype)
    assert_array_equal(apply(ow.constant(x)).numpy(), apply(x), strict=True)


@given(hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=2, max_side=3))
def test_matmul_treats_vectors_and_batches_as_numpy_does(shapes):
    x, y = (np.random.default_rng(0).normal(size=shape) for shape in shapes.input_shapes)
    assert_allclose((ow.constant(x) @ y).numpy(), x @ y, strict=True)
    assert_allclose((x.tolist() @ ow.constant(y)).numpy(), x @ y, strict=True)


def test_strings_add_and_compare():
    assert (ow.constant(["a", "é"]) + "!").tolist() == [b"a!", "é!".encode()]
    assert (ow.constant(["a", "b"]) == "b").tolist() == [False, True]


def test_tensor_is_a_key_and_is_unequal_to_other_objects():
    x = ow.constant([1, 2])
    assert {x: 1}[x] == 1
    assert (x == None) is False  # noqa: E711


def test_scalar_acts_as_a_python_number():
    two = ow.constant(2)
    assert (int(two), float(two), complex(two), bool(two)) == (2, 2.0, 2j / 1j, True)
    assert "abc"[two] == "c"
    assert f"{ow.constant(0.25):.1%}" == "25.0%"
    with pytest.raises(TypeError):
        len(two)
    with pytest.raises(TypeError):
        operator.index(ow.constant(2.0))


def test_iteration_gives_rows():
    assert [row.tolist() for row in ow.constant([[1, 2], [3, 4]])] == [[1, 2], [3, 4]]


def test_repr_shows_values_and_dtype():
    assert repr(ow.constant([[1], [2]])) == "Output([[1],\n        [2]], dtype=int32)"
    assert repr(ow.constant(np.zeros((0, 2)))) == "Output([], shape=(0, 2), dtype=float64)"


def test_value_cannot_be_written_through_any_door():
    source = np.arange(3)
    x = ow.constant(source)
    source[0] = 9
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 9
    np.array(x)[0] = 9
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "call",
    [
        ops.identity,
        lambda a: ops.reshape(a, [2]),
        lambda a: ops.identity_n([a])[0],
        lambda a: a + ow.constant(0.0),
    ],
)
def test_result_does_not_follow_the_callers_array(call):
    source = np.float32([1, 2])
    result = call(source)
    source[:] = 0
    assert result.tolist() == [1, 2]


def test_dlpack_consumer_that_writes_changes_no_tensor():
    x = ow.constant([71, 72])
    with contextlib.suppress(ValueError):  # Older NumPy makes every such array read-only.
        np.from_dlpack(x)[:] = 0
    assert x.tolist() == ow.constant([71, 72]).tolist() == [71, 72]
    assert type(x.__dlpack__()).__name__ == "PyCapsule"


def test_dlpack_shares_memory_on_request_but_never_with_negative_strides():
    x = ow.constant([1.0, 2.0])
    shared = np.from_dlpack(x, copy=False)
    assert np.shares_memory(shared, x.numpy())
    assert not shared.flags.writeable
    assert np.from_dlpack(x[::-1]).strides == (4,)
    with pytest.raises(BufferError, match="reversed"):
        np.from_dlpack(x[::-1], copy=False)


def test_size():
    assert [ow.constant(1).size, ow.Variable(np.ones((2, 3))).size] == [1, 6]
    with ow.Graph().as_default():
        sizes = [ow.placeholder(np.int8, shape).size for shape in (None, [None, 2], [3, 2])]
    assert sizes == [None, None, 6]


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="needs __numpy_dtype__")
def test_numpy_can_tell_the_dtype_of_a_tensor():
    assert np.result_type(ow.constant(1.0), np.int8) == np.float32


def test_version_is_that_of_the_distribution():
    assert ow.__version__ == importlib.metadata.version("opwright")


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("dtype", ["bfloat16", "qint8", "int64"])
def test_copies_keep_value_and_dtype(clone, dtype):
    twin = clone(ow.constant([1, 2], dtype))
    assert twin.dtype is ow.as_dtype(dtype)
    assert twin.tolist() == [1, 2]


def test_output_list_slices_to_an_output_list():
    parts = ops.unstack([1, 2, 3], 3)
    assert isinstance(parts[1:], ow.OutputList)
    assert [int(part) for part in pickle.loads(pickle.dumps(parts))] == [1, 2, 3]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("float", "float32"),
        (float, "float32"),
        (bool, "bool"),
        (np.longlong, "int64"),
        (np.dtype(">f8"), "float64"),
        (object, "string"),
        (np.dtype("U3"), "string"),
        (ml_dtypes.bfloat16, "bfloat16"),
        (ow.dtypes.quint8, "quint8"),
    ],
)
def test_dtype_spellings(spelling, name):
    assert ow.as_dtype(spelling).name == name
    assert ow.as_dtype(name) == spelling


@given(st.sampled_from(["flaot32", None, 3, np.floating, np.dtype("M8[s]"), list]))
def test_what_is_no_dtype_is_refused(spelling):
    with pytest.raises(ow.ArgumentTypeError):
        ow.as_dtype(spelling)


def test_in_divmod_and_abs_are_numpys():
    x = ow.constant([[7, -7], [0, 3]])
    assert (3 in x, 4 in x, None in x) == (True, False, False)
    assert_array_equal(divmod(x, 2), divmod(x.numpy(), 2))
    assert_array_equal(divmod(9, x[0]), divmod(9, x.numpy()[0]))
    for array in (np.uint8([0, 200]), np.array([True, False])):
        assert_array_equal(abs(ow.constant(array)).numpy(), array, strict=True)


@pytest.mark.parametrize("convert", [bool, int, float, complex, ow.Output.item])
@pytest.mark.parametrize("value", [[], [1, 2]])
def test_only_one_element_makes_a_python_value(convert, value):
    with pytest.raises(ow.ArgumentTypeError, match="no single value"):
        convert(ow.constant(value))

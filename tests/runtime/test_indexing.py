"""Tensors are indexed as NumPy's arrays are: eagerly, in graphs and under a tape."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import opwright as ow

bounds = st.none() | st.integers(-5, 5) | st.sampled_from([2**40, -(2**70)])
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, 1, -1, 2, -3, 2**40]))


@st.composite
def indexings(draw):
    """An array, and a key that is mostly valid."""
    shape = draw(st.lists(st.sampled_from([3, 2, 4, 1, 3, 0]), max_size=4))
    picked_shape = draw(npst.array_shapes(min_dims=1, max_dims=2, min_side=0, max_side=3))
    key, axis = [], 0
    while axis < len(shape):
        kind = draw(st.sampled_from(["slice", "int", "array", "array", "list", "mask"]))
        positions = st.integers(-shape[axis], max(shape[axis] - 1, 0))
        width = 1
        if kind == "mask":
            width = draw(st.integers(1, min(2, len(shape) - axis)))
            key.append(draw(npst.arrays(bool, tuple(shape[axis : axis + width]))))
        elif kind in ("array", "list"):
            dtype = draw(st.sampled_from([np.int8, np.int32, np.int64]))
            sizes = picked_shape[draw(st.integers(0, len(picked_shape))) :]
            array = draw(npst.arrays(dtype, sizes, elements=positions))
            key.append(array.tolist() if kind == "list" and array.size else array)
        else:
            key.append(draw(slices if kind == "slice" else positions))
        axis += width
    start = draw(st.integers(0, len(key)))
    if draw(st.booleans()):
        key[start : draw(st.integers(start, len(key)))] = [...]
    elif draw(st.booleans()):
        del key[start:]
    for _ in range(draw(st.integers(0, 2))):
        key.insert(draw(st.integers(0, len(key))), None)
    return np.arange(math.prod(shape), dtype=np.float64).reshape(shape), tuple(key)


def numpys(x, key):
    """What NumPy selects, or None if it refuses the key."""
    try:
        return np.asarray(x[key])
    except IndexError:
        return None


def is_out_of_range_but_unused(x, key):
    """NumPy checks no array's positions if the arrays broadcast to nothing, and we may."""
    return 0 in x.shape and numpys(x, key).size == 0


@settings(max_examples=500)
@given(indexings())
def test_eager_indexing_and_its_gradient_equal_numpys(indexing):
    x, key = indexing
    tensor = ow.constant(x)
    if (expected := numpys(x, key)) is None:
        with pytest.raises((ow.OutOfRangeError, ow.InvalidArgumentError)):
            tensor[key]
        return
    with ow.GradientTape() as tape:
        tape.watch(tensor)
        try:
            result = tensor[key]
        except ow.OutOfRangeError:
            assert is_out_of_range_but_unused(x, key)
            return
    np.testing.assert_array_equal(result.numpy(), expected, strict=True)
    uses = np.bincount(expected.astype(int).ravel(), minlength=x.size).reshape(x.shape)
    np.testing.assert_array_equal(tape.gradient([result], [tensor])[0].numpy(), uses)


@settings(max_examples=300)
@given(indexings(), st.data())
def test_indexing_in_a_graph_with_unknown_sizes_equals_numpys(indexing, data):
    x, key = indexing
    feeds = {}

    def fed(value):
        array = np.asarray(value)
        shape = [data.draw(st.sampled_from([None, size])) for size in array.shape]
        tensor = ow.placeholder(array.dtype, shape)
        feeds[tensor.name] = array
        return tensor

    def maybe_fed(item):
        if isinstance(item, slice):
            return slice(*map(maybe_fed, (item.start, item.stop, item.step)))
        can_be_fed = item is not None and item is not ... and np.asarray(item).dtype != object
        return fed(item) if can_be_fed and data.draw(st.booleans()) else item

    if (expected := numpys(x, key)) is None or is_out_of_range_but_unused(x, key):
        return
    with ow.Graph().as_default() as graph:
        result = fed(x)[tuple(map(maybe_fed, key))]
    np.testing.assert_array_equal(ow.Session(graph).run([result], feeds)[0], expected, strict=True)
    assert all(
        size in (None, real) for size, real in zip(result.shape, expected.shape, strict=True)
    )


def test_known_sizes_stay_known_in_a_graph():
    with ow.Graph().as_default():
        x = ow.placeholder(np.float32, [None, 4, 5])
        rows = ow.placeholder(np.int32, [7])
        assert x[:, 1:, None, ::2].shape == (None, 3, 1, 3)
        assert x[rows[0]].shape == (4, 5)
        assert x[rows, rows].shape == (7, 5)
        assert x[rows, :, rows].shape == (7, 4)
        assert x[..., rows].shape == (None, 4, 7)


@pytest.mark.parametrize("index", [1, [2, 0]])
def test_an_index_may_have_an_unknown_rank(index):
    x = np.arange(6).reshape(2, 3)
    with ow.Graph().as_default() as graph:
        fed = ow.placeholder(np.int32)
        result = ow.constant(x)[:, fed]
    assert ow.Session(graph).run([result], {fed.name: index})[0].tolist() == x[:, index].tolist()


def test_a_tensor_of_unknown_rank_can_be_sliced():
    x = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    with ow.Graph().as_default() as graph:
        fed = ow.placeholder(np.int32)
        result = fed[-1, ..., ::-2]
        with pytest.raises(ow.FailedPreconditionError, match="ensure_shape"):
            fed[[0, 1]]
    assert ow.Session(graph).run([result], {fed.name: x})[0].tolist() == x[-1, ..., ::-2].tolist()


@pytest.mark.parametrize("row, column", [(0, 3), (1, -4), (2, 0), (-3, 2)])
def test_a_fed_position_never_spills_into_another_row(row, column):
    with ow.Graph().as_default() as graph:
        rows, columns = (ow.placeholder(np.int32, [1]) for _ in range(2))
        result = ow.constant(np.zeros((2, 3)))[rows, columns]
    with pytest.raises(ow.InvalidArgumentError, match="indices"):
        ow.Session(graph).run([result], {rows.name: [row], columns.name: [column]})


@pytest.mark.parametrize(
    "key, error, message",
    [
        (2, IndexError, "index 2 is out of range for axis 0"),
        ((..., [0, -4]), IndexError, "index -4 is out of range for axis 1"),
        (2**80, IndexError, "out of range"),
        ((0, 0, 0), IndexError, "too many indices"),
        ((..., 0, ...), IndexError, "only one ellipsis"),
        (np.ones(3, bool), IndexError, r"mask of shape \(3,\)"),
        (1.0, TypeError, "must be an integer"),
        ("a", TypeError, "must be an integer"),
        (True, TypeError, "must be an integer"),
        (slice([0, 1], None), TypeError, "bounds of a slice"),
        (slice(None, None, 0), ValueError, "must not be 0"),
    ],
)
def test_a_bad_key_says_what_is_wrong(key, error, message):
    with pytest.raises(error, match=message):
        ow.constant(np.zeros((2, 3)))[key]

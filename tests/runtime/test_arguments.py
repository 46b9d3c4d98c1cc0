"""Conversion of inputs and attrs, which must be the same eagerly and in graphs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import opwright as ow
import opwright_ops as ops


def in_graph(build):
    with ow.Graph().as_default() as graph:
        return ow.Session(graph).run(build())


@pytest.fixture(params=[lambda build: build().numpy(), in_graph], ids=["eager", "graph"])
def evaluate(request):
    return request.param


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: ops.add(1, 2.5), np.float32(3.5)),
        (lambda: ops.add(1, 2**40), np.int64(2**40 + 1)),
        (lambda: ops.add(np.float64([0]), 0.1), np.float64([0.1])),
        (lambda: ops.add(np.float32([0]), np.float64(2)), np.float32([2])),
        (lambda: ops.identity(np.int8(3)), np.int8(3)),
        (lambda: ops.identity([np.int64(1), 2]), np.int64([1, 2])),
        (lambda: ops.identity([np.float64([1]), [2]]), np.float64([[1], [2]])),
        (lambda: ops.identity([1, 2**63]), np.array([1, 2**63], np.uint64)),
        (lambda: ops.identity(range(2)), np.int32([0, 1])),
        (lambda: ops.identity([]), np.float32([])),
        (lambda: ops.identity(np.array([1], ">i2")), np.int16([1])),
        (lambda: ops.identity([b"a\0", "é"]), np.array([b"a\0", b"\xc3\xa9"], object)),
        (lambda: ops.identity([[ow.constant(1.0), 2]]), np.float32([[1, 2]])),
        (lambda: ops.sqrt(4), np.float32(2)),
        (lambda: ops.range(0, 1, 0.5), np.float32([0, 0.5])),
        (lambda: ops.reshape([5], []), np.int32(5)),
        (lambda: ops.split(np.argmax([1, 0]), [1, 2], 2)[1], np.int32([2])),
        (lambda: ops.reduce_sum([1, 2], 0, keepdims=None), np.int32(3)),
        (lambda: ow.constant(np.float64([1.5]), np.float16), np.float16([1.5])),
    ],
)
def test_dtype_that_a_value_takes(evaluate, build, expected):
    assert_array_equal(evaluate(build), expected, strict=True)


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ops.add(np.int32([1]), 1.5), 'AddV2: input "y".*1.5.*int32'),
        (lambda: ops.add(np.uint8([1]), [-1]), 'input "y".*range of uint8'),
        (lambda: ops.add(np.float16([1]), 1e9), "range of float16"),
        (lambda: ops.identity(2**70), "range"),
        (lambda: ops.add(np.float32([1]), np.float64([1])), '"y".*float64.*float32'),
        (lambda: ops.add(np.float32([1]), "a"), '"y".*float32'),
        (lambda: ops.sqrt(np.int64([4])), '"x" has dtype int64.*float32'),
        (lambda: ops.identity([[1], [2, 3]]), "ragged"),
        (lambda: ops.identity(None), "None is not"),
        (lambda: ops.identity(["a", 1]), "strings must be"),
        (lambda: ops.identity(holding_itself()), "nested"),
        (lambda: ops.concat(ow.constant([[1]]), 0), '"values" takes a list'),
        (lambda: ops.concat([np.int32([1]), np.int64([1])], 0), r'"values"\[1\]'),
        (lambda: ops.stack([]), '"values" needs 1 or more'),
        (lambda: ops.split(0, [1], 0), '"num_split".*at least 1'),
        (lambda: ops.split(0, [1], True), '"num_split".*integer'),
        (lambda: ops.unstack([1], 2**40), '"num".*a list holds'),
        (lambda: ops.reduce_sum([1], 0, keepdims=1), '"keep_dims".*True or False'),
        (lambda: ops.cast([1], "flaot32"), 'did you mean "float32"'),
        (lambda: ops.raw_ops.MirrorPad([1], [[0, 0]], "reflect"), 'did you mean "REFLECT"'),
        (lambda: ops.ensure_shape([1], [-2]), '"shape".*negative'),
    ],
)
def test_mistake_is_named(evaluate, build, message):
    with pytest.raises(ow.InvalidArgumentError, match=message):
        evaluate(build)


def test_an_earlier_call_does_not_excuse_a_wrong_attr():
    x, axis = ow.constant([1, 2]), ow.constant(0)
    ops.reduce_sum(x, axis, keepdims=True)
    with pytest.raises(ow.ArgumentTypeError):
        ops.reduce_sum(x, axis, keepdims=1)


@given(
    st.integers(-(2**65), 2**65), st.sampled_from(["int8", "uint16", "int32", "int64", "uint64"])
)
def test_integer_is_kept_exactly_or_refused(number, dtype):
    if np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        assert ow.constant([0, number], dtype).tolist() == [0, number]
    else:
        with pytest.raises(ow.InvalidArgumentError):
            ow.constant([0, number], dtype)


@pytest.mark.parametrize(
    "value, dtype",
    [
        ([np.int32(1), 2.5], "float32"),
        ([np.int64(1), np.float32(2.5)], "float32"),
        ([[np.int32(1)], [2**40]], "int64"),
        ([np.int8(1), 2], "int8"),
        ([[1, 2], [3, 4.5]], "float32"),
        ([[1], [2**40]], "int64"),
        ([[True], [2]], "int32"),
    ],
)
def test_a_list_takes_a_dtype_that_holds_all_its_items(evaluate, value, dtype):
    assert_array_equal(evaluate(lambda: ops.identity(value)), np.array(value, dtype), strict=True)


def test_a_list_that_holds_itself_is_refused():
    rows = []
    rows += [rows, rows]
    with pytest.raises(ow.ArgumentTypeError, match="nested"):
        ow.constant(rows)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: ow.constant("\ud800"), "surrogate"),
        (lambda: ops.strings.join(["a"], separator="\ud800"), '"separator".*surrogate'),
        (lambda: ops.nn.leaky_relu(1.0, alpha=10**400), '"alpha".*too large'),
        (lambda: ow.constant([["a"], ["b", "c"]]), "ragged"),
        (lambda: ow.constant([np.ones((2, 2), "U1"), np.ones((2, 3), "U1")], "string"), "ragged"),
        (lambda: ops.concat(iter([[1], [2]]), 0), r"call list\(\)"),
    ],
)
def test_what_python_cannot_convert_gets_our_error(call, message):
    with pytest.raises(ow.InvalidArgumentError, match=message):
        call()


def test_an_array_that_speaks_only_dlpack_is_an_input(evaluate):
    array = np.array([1.0, 2.0])

    class Foreign:
        def __dlpack__(self, **options):
            return array.__dlpack__(**options)

    assert evaluate(lambda: ops.square(Foreign())).tolist() == [1, 4]
    double = ow.function(lambda x: x * 2)
    assert double.trace(Foreign()) is double.trace(array)


def test_a_lone_integer_is_checked_like_any_input_and_stays_read_only():
    with pytest.raises(ow.InvalidArgumentError, match='AddV2: input "y"'):
        ops.add(ow.constant(1, "int8"), 300)
    assert not ops.identity(7).numpy().flags.writeable
    assert ops.identity(7).item() == 7

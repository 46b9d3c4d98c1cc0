"""What the samples of sparse and ragged ops do not reach: huge shapes, variants and mistakes."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

HUGE = 2**40
INDICES = np.array([[0, 5], [0, HUGE - 1], [HUGE - 1, 3]])
VALUES = np.array([1.0, 2.0, 3.0])
X = INDICES, VALUES, np.array([HUGE, HUGE])

# Each gives the stored values of a result, which no machine could hold densely.
ON_HUGE = {
    "reorder": (lambda i, v, s: ops.sparse.reorder(i[::-1], v, s)[1], [3, 2, 1]),
    "add": (lambda *x: ops.sparse.add(*x, *x, 0.0)[1], [2, 4, 6]),
    "multiply": (lambda *x: ops.sparse.multiply_dense(*x, np.array([2.0])), [2, 4, 6]),
    "slice": (lambda *x: ops.sparse.slice(*x, [0, 4], [HUGE, HUGE])[1], [1, 2]),
    "softmax": (ops.sparse.softmax, [1 / (1 + np.e), np.e / (1 + np.e), 1]),
    "sum": (lambda *x: ops.sparse.reduce_sum(*x, [0, 1]), 6),
    "sparse_sum": (lambda *x: ops.sparse.reduce_sum_sparse(*x, 1)[1], [3, 3]),
    "maximum": (lambda *x: ops.sparse.maximum(*x, *x)[1], [1, 2, 3]),
    "split": (lambda *x: ops.sparse.split(1, *x, 2)[1][0], [1, 3]),
    "concat": (lambda *x: ops.sparse.concat(*zip(x, x, strict=True), 1)[1], [1, 2, 1, 2, 3, 3]),
    "count": (lambda i, v, s: ops.sparse.count(i, i[:, 1], s, v, False)[1], [1, 2, 3]),
    "sets": (
        lambda i, v, s: ops.sets.combine_sparse(i, [4, 4, 1], s, i, [2, 4, 1], s, "b-a")[1],
        [2],
    ),
}


@pytest.mark.parametrize("name", ON_HUGE)
def test_work_does_not_grow_with_the_dense_shape(name):
    function, expected = ON_HUGE[name]
    np.testing.assert_allclose(function(*X), expected)


@pytest.mark.parametrize("name", ["reorder", "add", "multiply", "slice", "softmax", "sum"])
def test_nor_does_that_of_gradients(name):
    ow.testing.check_gradient(lambda values: ON_HUGE[name][0](X[0], values, X[2]), [VALUES])


def test_softmax_of_unordered_entries_has_the_numeric_gradient():
    ow.testing.check_op(ops.sparse.softmax, [[1, 0], [0, 1], [1, 2]], VALUES, [2, 3])


def test_a_shared_value_gets_the_gradient_of_all_its_places():
    ow.testing.check_op(ops.sparse.to_dense, [0, 2], [4], np.array(2.0), np.array(1.0))


def test_adding_dense_values_has_the_numeric_gradient():
    ow.testing.check_op(ops.sparse.add_dense_values, *X, np.array([2.0]))


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("nested", [[], [[0, 2, 2, 3]], [[0, 1, 3], [0, 2, 2, 3]]])
def test_gradients_pass_through_variants(nested, batched):
    def round_trip(values):
        boxes = ops.ragged.to_variant([np.array(x) for x in nested], values, batched)
        return ops.ragged.from_variant(boxes, -1, len(nested), np.float64)[1] * VALUES

    ow.testing.check_gradient(round_trip, [VALUES])


def test_a_boxed_row_that_is_not_used_has_no_gradient():
    values = ow.constant(VALUES)
    with ow.GradientTape() as tape:
        tape.watch(values)
        boxes = ops.ragged.to_variant([np.array([0, 2, 3])], values, True)
        rows = ops.tensor_list.from_tensor(boxes, np.zeros(0, np.int32))
        box = ops.tensor_list.get_item(rows, 0, np.zeros(0, np.int32), "variant")
        row = ops.ragged.from_variant(box, 0, 0, np.float64)[1]
    np.testing.assert_array_equal(tape.gradient([row], [values])[0], [1, 1, 0])


def test_a_scalar_index_gathers_one_row():
    splits, values = ops.ragged.gather([np.array([0, 1, 3])], VALUES, 1, 0)
    assert (list(splits), values.numpy().tolist()) == ([], [2, 3])


def test_a_range_may_span_all_of_its_dtype():
    _, values = ops.ragged.range(np.int64(-(2**63)), np.int64(2**63 - 1), np.int64(2**62))
    assert values.numpy().tolist() == [-(2**63), -(2**62), 0, 2**62]


@pytest.mark.parametrize(
    "call, message",
    [
        (
            lambda: ops.sparse.to_dense([1, 0], [2], 1, 0),
            r"sparse_indices\[1\] = \[0\] is out of order",
        ),
        (lambda: ops.sparse.reshape(X[0], X[2], [-1]), "too many elements"),
        (lambda: ops.sparse.bincount([[1, 0]], [-1], [2, 2], 3, [1]), "must not hold negative"),
        (lambda: ops.sparse.divide_dense([[0]], [1], [1], [0]), "dense holds 0"),
        (lambda: ops.sparse.multiply_dense([[-1]], [1], [2], [1, 2]), "outside the shape"),
        (lambda: ops.ragged.range(0.0, np.inf, 1.0), "too many steps"),
        (lambda: ops.ragged.to_sparse([np.array([0, 2])], VALUES), "must end at 3"),
        (lambda: ops.sets.combine_dense([[1]], [[1]], "xor"), "must be one of"),
        (lambda: ops.io.deserialize_sparse([b"\xff"] * 3, np.int32), "not a serialized tensor"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ow.InvalidArgumentError, match=message):
        call()

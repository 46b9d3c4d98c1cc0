"""The checks of ow.testing must catch what is wrong."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from runtime.own_ops import unary_op

X = np.float64([[0.5, -1.5, 2.0]])


def square_op(gradient=lambda op, dy: 2 * op.inputs[0] * dy, shape=lambda x: x.shape):
    name, call = unary_op()
    ow.kernel(name)(np.square)
    ow.shape_function(name)(shape)
    if gradient:
        ow.gradient(name)(gradient)
    return call


def test_right_op_passes():
    ow.testing.check_op(square_op(), X, gradient_order=2)
    assert ow.testing.check_gradient(lambda x, y: (x * y, ops.exp(y)), [X + 1j, X * 1j]) < 1e-6


@pytest.mark.parametrize("quick", [False, True])
def test_wrong_gradient_is_caught_at_its_worst_entry(quick):
    call = square_op(lambda op, dy: 2 * op.inputs[0] * dy * [1, 1.01, 1])
    where = r"d\(output 0\[0, 1\]\) / d\(input 1\[0, 1\]\) is -3.03, but numerically -3"
    with pytest.raises(AssertionError, match=where):
        ow.testing.check_gradient(lambda a, b: call(b) + a, [X, X], quick=quick)


def test_missing_conjugate_is_caught():
    with pytest.raises(AssertionError, match=r"\.imag"):
        ow.testing.check_op(square_op(), X + 1j)


def test_gradient_that_is_right_only_at_first_order_is_caught():
    call = square_op(lambda op, dy: 2 * ops.stop_gradient(op.inputs[0]) * dy)
    ow.testing.check_op(call, X)
    with pytest.raises(AssertionError, match="order 2"):
        ow.testing.check_op(call, X, gradient_order=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gradient": lambda op, dy: dy * np.nan}, "nan"),
        ({"gradient": lambda op, dy: 2 * np.asarray(op.inputs[0]) * dy}, "graph tensor"),
        ({"gradient": None}, "has no gradient"),
        ({"shape": lambda x: (3, 1)}, r"gives \(3, 1\)"),
        ({"shape": lambda x: (*x.shape,)}, "NoneType"),
    ],
)
def test_faulty_op_is_caught(options, message):
    with pytest.raises(AssertionError, match=message):
        ow.testing.check_op(square_op(**options), X)

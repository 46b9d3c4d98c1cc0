"""Kernels that users register."""

import warnings

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright._tensors.tensor import EagerTensor
from runtime.own_ops import own_op, unary_op


def test_kernel_gets_lists_and_the_attrs_that_it_names():
    name, call = own_op(
        "input xs: N * float32",
        "output ys: N * float32",
        "output label: string",
        "attr N: int",
        "attr lambda as lambda_: float",
        "attr text: string",
        "attr unused: int = 3",
    )

    @ow.kernel(name)
    def kernel(xs, *, lambda_, text):
        return [x * lambda_ for x in xs], text

    ys, label = call([1, 2], 0.5, b"hi", None)
    assert [y.item() for y in ys] == [0.5, 1]
    assert label.item() == b"hi"


def test_op_without_a_kernel_says_how_to_register_one():
    name, call = unary_op()
    with pytest.raises(ow.UnimplementedError, match=rf'@ow.kernel\("{name}"\)'):
        call(1.0)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x: x.astype(np.float64), 'float64 for output "y", which must be float32'),
        (lambda x: (x, x), '2 values for output "y"'),
        (lambda x: None, 'None for output "y"'),
        (lambda: 0, r"cannot take the inputs \(x\)"),
        (lambda x, *, t: x, '"t" is neither.*did you mean "T"'),
    ],
)
def test_kernel_that_breaks_the_definition_is_told_so(kernel, message):
    name, call = unary_op()
    ow.kernel(name)(kernel)
    with pytest.raises(ow.InternalError, match=f"{name}.*{message}"):
        call(1.0)


@pytest.mark.parametrize(
    ("result", "message"), [(np.float32(0), r"tuple \(a, b\)"), (([], np.float32(0)), "list of 2")]
)
def test_kernel_with_too_few_outputs_is_told_so(result, message):
    name, call = own_op("output a: n * float32", "output b: float32", "attr n: int")
    ow.kernel(name)(lambda: result)
    with pytest.raises(ow.InternalError, match=message):
        call(2)


def test_kernel_cannot_write_to_its_input():
    name, call = unary_op()
    ow.kernel(name)(lambda x: np.negative(x, out=x))
    array = np.ones(2)
    with pytest.raises(ow.OpwrightError, match="read-only"):
        call(array)
    assert array.tolist() == [1, 1]
    assert array.flags.writeable


def test_second_kernel_needs_replace_and_then_takes_over():
    name, call = unary_op()
    ow.kernel(name)(np.negative)
    x = ow.constant(3)
    assert call(x) == -3
    with pytest.raises(ow.AlreadyExistsError, match="replace=True"):
        ow.kernel(name)(np.square)
    ow.kernel(name, replace=True)(np.square)
    assert call(x) == 9


def test_kernels_raise_no_numpy_warnings_and_leave_the_callers_setting():
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        assert ops.math.log(0.0) == -np.inf
        assert np.geterr()["divide"] == "raise"


def test_stateful_kernel_has_a_memory_for_each_session():
    name, call = own_op("output count: int64", "stateful")

    @ow.kernel(name)
    def count(*, node_state):
        calls = node_state.own(list)
        calls.append(None)
        return np.int64(len(calls))

    with ow.Graph().as_default() as graph:
        counter = call()
    first, second = ow.Session(graph), ow.Session(graph)
    assert [session.run(counter) for session in (first, first, second)] == [1, 2, 1]


def test_strings_are_looked_over_only_if_a_kernel_of_another_library_gave_them():
    name, call = own_op("output text: string")
    ow.kernel(name)(lambda: np.array(["text"], object))
    assert call().tolist() == [b"text"]
    marked = EagerTensor(np.array(["not looked at"], object), ow.as_dtype("string"))
    assert ops.reshape(marked, []).item() == "not looked at"

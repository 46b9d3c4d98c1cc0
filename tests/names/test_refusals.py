"""Calls of the handwritten functions that must be refused, and what the error says."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

A = np.float32([[1, 2, 3], [4, 5, 6]])
IMAGES = np.ones((1, 4, 4, 1), np.float32)

REFUSED = {
    "give the axis by keyword": lambda: ops.gather(A, [0], 1),
    "diag: name comes before k": lambda: ops.linalg.diag([1, 2], 0, -1, -1, 0),
    "diag_part: name comes before k": lambda: ops.linalg.diag_part(A, 1, 0),
    "set_diag: name comes before k": lambda: ops.linalg.set_diag(A, [0, 0], 1),
    "give a size as minlength=": lambda: ops.math.bincount([1, 1], 3, []),
    "axis must be None, 0 or -1": lambda: ops.math.bincount([[1]], axis=1),
    "give min_object_covered= by keyword": lambda: ops.image.sample_distorted_bounding_box(
        [4, 4, 1], [[[0, 0, 1, 1]]], 0.5
    ),
    "the bounds must broadcast": lambda: ops.clip_by_value(A[0], A, A),
    "where: give both x and y": lambda: ops.where([True], 1),
    r"mask has shape \(3, 2\), but": lambda: ops.boolean_mask(A, A.T > 0),
    "mask must not be a scalar": lambda: ops.boolean_mask(A, True),
    r"softmax: axis must be in \[-2, 2\), but is 2": lambda: ops.nn.softmax(A, 2),
    r"sort: axis must be in \[-2, 2\), but is -3": lambda: ops.sort(A, -3),
    "direction must be ASCENDING or DESCENDING": lambda: ops.argsort(A, direction="up"),
    "repeats must be a scalar or a vector": lambda: ops.repeat(A, [[1, 2]], 0),
    "repeats must not be negative": lambda: ops.repeat(A, [1, -1], 0),
    r"repeats has 2 numbers, but the axis has 3": lambda: ops.repeat(A, [1, 2], 1),
    "the paired axes have the sizes": lambda: ops.tensordot(A, A.T, 2),
    r"tensordot: axis must be in": lambda: ops.tensordot(A, A, 3),
    "is not an equation like": lambda: ops.einsum("i..j", A),
    "is not for 1 inputs": lambda: ops.einsum("ij,jk", A),
    "not both": lambda: ops.matmul(A, A, transpose_a=True, adjoint_a=True),
    "positive for vectors": lambda: ops.norm(A, "fro"),
    "for matrices, but is 3": lambda: ops.norm(A, 3, (0, 1)),
    '"input_tensor" has dtype int32; cast it': lambda: ops.math.reduce_std([1, 2]),
    "mode must be one of": lambda: ops.pad(A, [[0, 0], [0, 0]], "wrap"),
    "strides must have 1, 2 or 4": lambda: ops.nn.conv2d(IMAGES, IMAGES, [1, 1, 1], "SAME"),
    "data_format must be NHWC or NCHW": lambda: ops.nn.max_pool2d(IMAGES, 1, 1, "SAME", "CHW"),
    "must have one shape": lambda: ops.nn.sigmoid_cross_entropy_with_logits(A[:, :1], A[:, 0]),
    "one axis more than labels": lambda: ops.nn.sparse_softmax_cross_entropy_with_logits(
        [[0, 1]], A
    ),
    "method must be one of": lambda: ops.image.resize(IMAGES, [2, 2], "cubic"),
    "images must have 3 or 4 axes": lambda: ops.image.resize(A, [2, 2]),
    "fft_length must be a vector of 1": lambda: ops.signal.rfft(A, 4),
    "frame_step must be one positive integer": lambda: ops.signal.stft(A, 2, 0),
    "give a maxval to draw integers": lambda: ops.random.uniform([2], dtype="int32"),
    "has dtype int64": lambda: ops.divide(np.int32([1]), np.int64([1])),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_mistake_is_named(message):
    with pytest.raises(ow.InvalidArgumentError, match=message):
        REFUSED[message]()


def test_unstack_needs_a_size_that_a_graph_does_not_know():
    with ow.Graph().as_default(), pytest.raises(ow.InvalidArgumentError, match="give it as num="):
        ops.unstack(ow.placeholder("float32", [None, 2]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: ops.reduce_sum(A, 0, keep_dims=True),
        lambda: ops.reduce_sum(input=A, axis=0, keep_dims=True),
        lambda: ops.sparse.reduce_sum([[0]], [1], [1], 0, keep_dims=True),
        lambda: ops.argmax(A, dimension=0),
        lambda: ops.cast(A, DstT="int32"),
    ],
)
def test_the_ops_spelling_of_a_renamed_keyword_is_no_alias(call):
    with pytest.raises(TypeError, match="unexpected keyword argument"):
        call()

"""What mypy and pyright make of the handwritten functions, and of a dtype's name."""

import pytest

from type_checkers import CHECKERS, HEADER, check_types

CALLS = """
from typing import Any, assert_type

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Output, OutputList

F32 = Output[np.float32]
F64 = Output[np.float64]
I32 = Output[np.int32]
I64 = Output[np.int64]


def accepted(x: F32, d: F64, i: I32, b: Output[np.uint8], z: Output[np.complex128]) -> None:
    assert_type(ops.reduce_sum(x), F32)
    assert_type(ops.reduce_mean(np.zeros(3, np.float64), [0], True), F64)
    assert_type(ops.reduce_any(x > 0, axis=i), Output[np.bool_])
    assert_type(ops.math.reduce_std(x), F32)
    assert_type(ops.math.reduce_variance(z), F64)
    assert_type(ops.argmax(x, axis=1), I64)
    assert_type(ops.argmin(x, output_type=np.int32), I32)
    assert_type(ops.cast(x, dtype=np.int32), I32)
    assert_type(ops.matmul(x, x, transpose_b=True), F32)
    assert_type(ops.matmul(b, b, output_type=np.int32), I32)
    assert_type(ops.einsum("ij,jk", d, d), F64)
    assert_type(ops.tensordot(d, d, [[0], [1]]), F64)
    assert_type(ops.transpose(i), I32)
    assert_type(ops.zeros([2, 3]), F32)
    assert_type(ops.ones(x.shape, np.int64), I64)
    assert_type(ops.zeros_like(d), F64)
    assert_type(ops.eye(3, dtype=d.dtype), F64)
    assert_type(ops.range(5), I32)
    assert_type(ops.range(d), F64)
    assert_type(ops.range(5, dtype=np.int64), I64)
    assert_type(ops.linspace(d, 1.0, 5), F64)
    assert_type(ops.linspace(i, i, 5), F64)
    assert_type(ops.one_hot(i, 3), F32)
    assert_type(ops.one_hot(i, 3, d), F64)
    assert_type(ops.one_hot(i, 3, dtype=np.int64), I64)
    assert_type(ops.gather(x, i, axis=1), F32)
    assert_type(ops.where(x > 0), I64)
    assert_type(ops.where(x > 0, d, 0.0), F64)
    assert_type(ops.unstack(d), OutputList[np.float64])
    assert_type(ops.argsort(x), I32)
    assert_type(ops.norm(d), F64)
    assert_type(ops.divide(x, 2), F32)
    assert_type(ops.divide(i, 2), F64)
    assert_type(ops.divide(1, b), F32)
    assert_type(ops.math.real(z), F64)
    assert_type(ops.abs(z), F64)
    assert_type(ops.abs(i), I32)
    assert_type(ops.complex(d, d), Output[np.complex128])
    assert_type(ops.math.top_k(d).values, F64)
    assert_type(ops.math.top_k(d).indices, I32)
    assert_type(ops.math.bincount(i), I32)
    assert_type(ops.math.bincount(i, d), F64)
    assert_type(ops.linalg.svd(d).u, F64)
    assert_type(ops.linalg.svd(d, compute_uv=False), F64)
    assert_type(ops.nn.conv2d(d, d, 1, "SAME"), F64)
    assert_type(ops.nn.sparse_softmax_cross_entropy_with_logits(i, d), F64)
    assert_type(ops.image.resize(b, [3, 4]), F32)
    assert_type(ops.image.resize(b, [3, 4], "nearest"), Output[np.uint8])
    assert_type(ops.signal.rfft(x), Output[np.complex64])
    assert_type(ops.signal.irfft(z), F64)
    assert_type(ops.signal.stft(d, 2, 1), Output[np.complex128])
    assert_type(ops.random.normal([2]), F32)
    assert_type(ops.random.uniform([2], 0, 9, np.int64), I64)


def named_dtypes(x: F32, name: str) -> None:
    assert_type(ops.cast(x, "int32"), Output[Any])
    assert_type(x.astype(name), Output[Any])
    assert_type(ops.shape(x, out_type="int64"), Output[Any])
    assert_type(ops.raw_ops.RandomUniform([2], "float64"), Output[Any])
    assert_type(ops.ones([2], dtype="int32"), Output[Any])
    assert_type(ow.Variable(1, "int64"), ow.Variable[Any])


def reported(x: F32, d: F64, i: I32, z: Output[np.complex128]) -> None:
    ops.reduce_sum(x, keep_dims=True)  # type: ignore
    ops.reduce_sum(x, axis=x)  # type: ignore
    ops.reduce_max(z)  # type: ignore
    ops.reduce_all(x)  # type: ignore
    ops.math.reduce_std(i)  # type: ignore
    ops.argmax(x, output_type=np.float32)  # type: ignore
    ops.cast(x, 3)  # type: ignore
    ops.matmul(x, d)  # type: ignore
    ops.divide(x, i)  # type: ignore
    ops.where(x > 0, x)  # type: ignore
    ops.gather(x, x)  # type: ignore
    ops.sort(x, direction="UP")  # type: ignore
    ops.nn.softmax(i)  # type: ignore
    ops.nn.conv2d(x, x, 1, "same")  # type: ignore
    ops.nn.sparse_softmax_cross_entropy_with_logits(x, i)  # type: ignore
    ops.image.resize(x, [3, 4], "cubic")  # type: ignore
    ops.random.normal([2], dtype=np.int32)  # type: ignore
"""


@pytest.mark.parametrize("checker", CHECKERS)
def test_dtypes_are_typed(checker, tmp_path):
    (tmp_path / "calls.py").write_text(HEADER + CALLS)
    check_types(checker, tmp_path / "calls.py")

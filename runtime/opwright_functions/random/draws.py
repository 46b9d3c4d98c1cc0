"""Draws from distributions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

import opwright as ow
from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import require, tensor, tensors_alike
from opwright_functions._op_calls import or_op
from opwright_functions._types import (
    AxisT,
    FloatOrFloat32,
    FloatT,
    IndexOrInt64,
    Integers,
    RealOrFloat32,
    RealOrInt32,
    RealT,
    T,
)
from opwright_functions.random._seeds import seed_attrs
from opwright_ops import raw_ops


def _has_dtype_second(*args: object) -> bool:
    if len(args) != 2:
        return False
    return isinstance(args[1], str | type | np.dtype | ow.DType) or hasattr(args[1], "base_dtype")


@or_op("RandomStandardNormal", when=_has_dtype_second)
def normal(
    shape: Input[AxisT],
    mean: Input[FloatOrFloat32] = 0.0,
    stddev: Input[FloatOrFloat32] = 1.0,
    dtype: DTypeLike[FloatOrFloat32] | Literal["float32"] = "float32",
    seed: int | None = None,
    name: str | None = None,
) -> Output[FloatOrFloat32]:
    """Draws numbers from a normal distribution.

    Args:
        shape: The shape of the result.
        mean: The mean, which broadcasts to that shape.
        stddev: The standard deviation, likewise.
        dtype: The dtype of the result.
        seed: Makes each run of the program give the same numbers, which are TensorFlow's.
        name: A name for the node, in a graph.
    """
    return _scaled(raw_ops.RandomStandardNormal, shape, mean, stddev, dtype, seed, name)


@or_op("TruncatedNormal", when=_has_dtype_second)
def truncated_normal(
    shape: Input[AxisT],
    mean: Input[FloatOrFloat32] = 0.0,
    stddev: Input[FloatOrFloat32] = 1.0,
    dtype: DTypeLike[FloatOrFloat32] | Literal["float32"] = "float32",
    seed: int | None = None,
    name: str | None = None,
) -> Output[FloatOrFloat32]:
    """Does as `random.normal`, but draws again whatever is over two `stddev` from the mean."""
    return _scaled(raw_ops.TruncatedNormal, shape, mean, stddev, dtype, seed, name)


@or_op("RandomUniform", when=_has_dtype_second)
def uniform(
    shape: Input[AxisT],
    minval: Input[RealOrFloat32] = 0,
    maxval: Input[RealOrFloat32] | None = None,
    dtype: DTypeLike[RealOrFloat32] | Literal["float32"] = "float32",
    seed: int | None = None,
    name: str | None = None,
) -> Output[RealOrFloat32]:
    """Draws numbers that are spread evenly from `minval` up to `maxval`, which is left out.

    Args:
        shape: The shape of the result.
        minval: The lowest number. For floats, it broadcasts to that shape.
        maxval: The limit, likewise. For floats it is 1 by default, and integers need one.
        dtype: The dtype of the result: a float, int32 or int64.
        seed: Makes each run of the program give the same numbers, which are TensorFlow's.
        name: A name for the node, in a graph.
    """
    is_integer = ow.as_dtype(dtype).kind == "int"
    require(maxval is not None or not is_integer, "uniform", "give a maxval to draw integers")
    low: Output = ow.constant(minval, dtype)
    high: Output = ow.constant(1 if maxval is None else maxval, dtype)
    if is_integer:
        return raw_ops.RandomUniformInt(shape, low, high, **seed_attrs(seed), name=name)
    return _scaled(raw_ops.RandomUniform, shape, low, high - low, dtype, seed, name)


def _scaled(
    op: Callable[..., Output],
    shape: object,
    shift: object,
    scale: object,
    dtype: Any,
    seed: int | None,
    name: str | None,
) -> Output:
    drawn = op(shape, dtype, **seed_attrs(seed))
    return raw_ops.AddV2(drawn * ow.constant(scale, dtype), ow.constant(shift, dtype), name=name)


@or_op("RandomGamma")
def gamma(
    shape: Input[AxisT],
    alpha: Input[FloatT],
    beta: Input[FloatT] | None = None,
    dtype: DTypeLike[FloatT] | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Output[FloatT]:
    """Draws numbers from gamma distributions. None of them is 0.

    Args:
        shape: How many to draw from each distribution. The parameters' axes follow these.
        alpha: The concentration of each distribution.
        beta: The rate of each, by default 1. It broadcasts with `alpha`.
        dtype: The dtype of the result. By default it is that of `alpha`, or float32.
        seed: A seed, as for `random.normal`.
        name: A name for the node, in a graph.
    """
    concentration: Output = (
        tensor(alpha, np.float32) if dtype is None else ow.constant(alpha, dtype)
    )
    rate = ow.constant(1 if beta is None else beta, concentration.dtype)
    drawn = raw_ops.RandomGamma(shape, concentration + raw_ops.ZerosLike(rate), **seed_attrs(seed))
    least = float(np.finfo(drawn.dtype.numpy).tiny)
    return raw_ops.Maximum(drawn / rate, least, name=name)


@or_op("RandomPoissonV2")
def poisson(
    shape: Input[AxisT],
    lam: Input[RealT],
    dtype: DTypeLike[RealOrFloat32] | Literal["float32"] = "float32",
    seed: int | None = None,
    name: str | None = None,
) -> Output[RealOrFloat32]:
    """Draws counts from Poisson distributions.

    Args:
        shape: How many to draw from each distribution. The axes of `lam` follow these.
        lam: The mean of each distribution.
        dtype: The dtype of the result.
        seed: A seed, as for `random.normal`.
        name: A name for the node, in a graph.
    """
    attrs: dict[str, Any] = seed_attrs(seed) | {"dtype": dtype}
    drawn: Output = raw_ops.RandomPoissonV2(shape, tensor(lam), **attrs, name=name)
    return drawn


@or_op("Multinomial")
def categorical(
    logits: Input[RealT],
    num_samples: Input[np.int32],
    dtype: DTypeLike[IndexOrInt64] | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Output[IndexOrInt64]:
    """Draws classes, with the probabilities that `softmax` gives their logits.

    Args:
        logits: A matrix with a row for each distribution and a column for each class.
        num_samples: How many classes to draw for each row.
        dtype: The dtype of the result: int32, or by default int64.
        seed: A seed, as for `random.normal`.
        name: A name for the node, in a graph.
    """
    attrs: dict[str, Any] = seed_attrs(seed) | {"output_dtype": dtype}
    drawn: Output = raw_ops.Multinomial(logits, num_samples, **attrs, name=name)
    return drawn


@or_op("RandomShuffle")
def shuffle(value: Input[T], seed: int | None = None, name: str | None = None) -> Output[T]:
    """Puts the slices along the first axis in a random order. `seed` is as in `random.normal`."""
    return raw_ops.RandomShuffle(value, **seed_attrs(seed), name=name)


@or_op("StatelessRandomBinomial")
def stateless_binomial(
    shape: Input[AxisT],
    seed: Integers,
    counts: Input[RealT],
    probs: Input[RealT],
    output_dtype: DTypeLike[RealOrInt32] | Literal["int32"] = "int32",
    name: str | None = None,
) -> Output[RealOrInt32]:
    """Draws how many of some trials succeed. The same arguments give the same numbers.

    Args:
        shape: The shape of the result, which ends in that of the parameters.
        seed: Two integers.
        counts: How many trials there are.
        probs: The chance of each trial's success. It broadcasts with `counts`.
        output_dtype: The dtype of the result.
        name: A name for the node, in a graph.
    """
    trials, chances = tensors_alike(counts, probs)
    drawn: Output = raw_ops.StatelessRandomBinomial(
        shape, tensor(seed), trials, chances, dtype=ow.as_dtype(output_dtype).name, name=name
    )
    return drawn


ENDPOINTS = {
    normal: ["random.normal"],
    truncated_normal: ["random.truncated_normal"],
    uniform: ["random.uniform"],
    gamma: ["random.gamma"],
    poisson: ["random.poisson"],
    categorical: ["random.categorical"],
    shuffle: ["random.shuffle"],
    stateless_binomial: ["random.stateless_binomial"],
}

"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, require, require_min_rank, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import Size, joined, merge, part


def _with_bins(lengths: Sequence[Size]) -> tuple[Size, ...]:
    """Returns the shape of a real signal's spectrum, which leaves out the redundant half."""
    return *lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1


def _multiplicities(fft_length: Output, dtype: ow.DType[Any]) -> Output:
    """Returns, for each bin of a real signal's spectrum, how many of the whole it stands for."""
    length = ops.maximum(fft_length[-1], 1)
    is_own_mirror = ops.equal(2 * ops.range(0, length // 2 + 1, 1) % length, 0)
    return 2 - is_own_mirror.astype(dtype)


def _padded_like(gradient: Output, x: Output) -> Output:
    missing = shape_of(x) - shape_of(gradient)
    return ops.pad(gradient, ops.stack([ops.zeros_like(missing), missing], axis=1))


def _add_complex_transform(name: str, opposite: str, rank: int, is_inverse: bool) -> None:
    axes, transform = range(-rank, 0), np.fft.ifftn if is_inverse else np.fft.fftn

    @ow.shape_function(name)
    def shape(x: Shaped) -> Shape:
        require_min_rank(x, "input", rank)
        return x.shape

    @ow.kernel(name)
    def kernel(x: Array) -> Array:
        shape(x)
        return transform(x, axes=axes) if x.size else x

    @ow.gradient(name)
    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        count = ops.reduce_prod(shape_of(dy)[-rank:], 0).astype(dy.dtype)
        dx = ops.raw_ops.lookup(opposite)(input=dy)
        return [dx / count if is_inverse else dx * count]


def _add_real_transform(name: str, opposite: str, rank: int, is_inverse: bool) -> None:
    axes, transform = range(-rank, 0), np.fft.irfftn if is_inverse else np.fft.rfftn

    def output_shape(x: Shaped, lengths: Sequence[Size]) -> Shape:
        require_min_rank(x, "input", rank)
        require(len(lengths) == rank, f"fft_length must hold {rank} sizes, not {len(lengths)}")
        needed = _with_bins(lengths) if is_inverse else lengths
        for size, least in zip(part(x.shape, -rank) or (), needed, strict=False):
            if size and least and size < least:
                raise ValueError(f"input of shape {x.shape} is too short for fft_length {lengths}")
        return joined(part(x.shape, 0, -rank), lengths if is_inverse else _with_bins(lengths))

    @ow.shape_function(name)
    def shape(x: Output, fft_length: Output) -> Shape:
        merge(fft_length.shape, (rank,), what="the shape of fft_length and its number of axes")
        return output_shape(x, ow.static_sizes(fft_length) or (None,) * rank)

    @ow.kernel(name)
    def kernel(
        x: Array, fft_length: Array, *, Treal: ow.DType[Any], Tcomplex: ow.DType[Any]
    ) -> Array:
        is_pair = Tcomplex.numpy.itemsize == 2 * Treal.numpy.itemsize
        require(is_pair, f"Treal {Treal} and Tcomplex {Tcomplex} must have the same precision")
        lengths = sizes(fft_length, "fft_length")
        wanted = [size or 0 for size in output_shape(x, lengths) or ()]
        if not x.size or 0 in lengths:
            return np.zeros(wanted, Treal if is_inverse else Tcomplex)
        return transform(x, lengths, axes)

    @ow.gradient(name)
    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        (x, lengths), undo = op.inputs, ops.raw_ops.lookup(opposite)
        dtype = op.attrs["Tcomplex"]
        weights = _multiplicities(lengths, dtype) / ops.reduce_prod(lengths, 0).astype(dtype)
        if is_inverse:
            dx = undo(input=dy, fft_length=lengths, Tcomplex=dtype) * weights
        else:
            dx = undo(input=dy / weights, fft_length=lengths, Treal=x.dtype)
        return _padded_like(dx, x), None


for _rank, _name in enumerate(("FFT", "FFT2D", "FFT3D"), start=1):
    _add_complex_transform(_name, f"I{_name}", _rank, is_inverse=False)
    _add_complex_transform(f"I{_name}", _name, _rank, is_inverse=True)
    _add_real_transform(f"R{_name}", f"IR{_name}", _rank, is_inverse=False)
    _add_real_transform(f"IR{_name}", f"R{_name}", _rank, is_inverse=True)

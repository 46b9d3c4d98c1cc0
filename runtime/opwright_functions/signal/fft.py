"""Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

import numpy as np

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import integers, is_complex, require, tensor
from opwright_functions._axes import joined, rank_of
from opwright_functions._op_calls import or_op
from opwright_functions._types import ComplexT, FloatT, Integers, Typed
from opwright_ops import raw_ops


def fft(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Computes the discrete Fourier transform over the last axis."""
    return raw_ops.FFT(_complex(input), name=name)


def fft2d(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Computes the discrete Fourier transform over the last two axes."""
    return raw_ops.FFT2D(_complex(input), name=name)


def fft3d(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Computes the discrete Fourier transform over the last three axes."""
    return raw_ops.FFT3D(_complex(input), name=name)


def ifft(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Undoes `fft`: computes the inverse Fourier transform over the last axis."""
    return raw_ops.IFFT(_complex(input), name=name)


def ifft2d(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Undoes `fft2d`: computes the inverse Fourier transform over the last two axes."""
    return raw_ops.IFFT2D(_complex(input), name=name)


def ifft3d(input: Input[ComplexT], name: str | None = None) -> Output[ComplexT]:
    """Undoes `fft3d`: computes the inverse Fourier transform over the last three axes."""
    return raw_ops.IFFT3D(_complex(input), name=name)


@overload
def rfft(
    input_tensor: Typed[np.float32], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex64]: ...
@overload
def rfft(
    input_tensor: Typed[np.float64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex128]: ...
@overload
def rfft(
    input_tensor: Input[FloatT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("RFFT")
def rfft(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Computes the Fourier transform of real signals, without the negative frequencies.

    Args:
        input_tensor: Signals along the last axis, of float32 or float64.
        fft_length: A vector of one length, to which the signals are cut or padded with zeros. By
            default it is their own.
        name: A name for the node, in a graph.

    Returns:
        The first `fft_length // 2 + 1` frequencies of each signal.
    """
    return _from_real(raw_ops.RFFT, 1, input_tensor, fft_length, name)


@overload
def rfft2d(
    input_tensor: Typed[np.float32], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex64]: ...
@overload
def rfft2d(
    input_tensor: Typed[np.float64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex128]: ...
@overload
def rfft2d(
    input_tensor: Input[FloatT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("RFFT2D")
def rfft2d(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Does as `rfft` over the last two axes, with a length for each. Only the last is halved."""
    return _from_real(raw_ops.RFFT2D, 2, input_tensor, fft_length, name)


@overload
def rfft3d(
    input_tensor: Typed[np.float32], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex64]: ...
@overload
def rfft3d(
    input_tensor: Typed[np.float64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.complex128]: ...
@overload
def rfft3d(
    input_tensor: Input[FloatT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("RFFT3D")
def rfft3d(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Does as `rfft` over the last three axes, with a length for each. Only the last is halved."""
    return _from_real(raw_ops.RFFT3D, 3, input_tensor, fft_length, name)


@overload
def irfft(
    input_tensor: Typed[np.complex64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float32]: ...
@overload
def irfft(
    input_tensor: Typed[np.complex128], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float64]: ...
@overload
def irfft(
    input_tensor: Input[ComplexT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("IRFFT")
def irfft(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Undoes `rfft`: makes real signals from their frequencies that are not negative.

    Args:
        input_tensor: Frequencies along the last axis.
        fft_length: A vector that holds the length of the signals. By default that is the even
            length whose `rfft` has as many frequencies.
        name: A name for the node, in a graph.
    """
    return _to_real(raw_ops.IRFFT, 1, input_tensor, fft_length, name)


@overload
def irfft2d(
    input_tensor: Typed[np.complex64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float32]: ...
@overload
def irfft2d(
    input_tensor: Typed[np.complex128], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float64]: ...
@overload
def irfft2d(
    input_tensor: Input[ComplexT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("IRFFT2D")
def irfft2d(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Does as `irfft` over the last two axes, with a length for each."""
    return _to_real(raw_ops.IRFFT2D, 2, input_tensor, fft_length, name)


@overload
def irfft3d(
    input_tensor: Typed[np.complex64], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float32]: ...
@overload
def irfft3d(
    input_tensor: Typed[np.complex128], fft_length: Integers | None = None, name: str | None = None
) -> Output[np.float64]: ...
@overload
def irfft3d(
    input_tensor: Input[ComplexT], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]: ...
@or_op("IRFFT3D")
def irfft3d(
    input_tensor: Input[Any], fft_length: Integers | None = None, name: str | None = None
) -> Output[Any]:
    """Does as `irfft` over the last three axes, with a length for each."""
    return _to_real(raw_ops.IRFFT3D, 3, input_tensor, fft_length, name)


def _complex(value: object) -> Any:
    """Keeps Python's complex numbers at complex128, where the op would make them complex64."""
    if hasattr(value, "dtype"):
        return value
    return converted if is_complex(converted := tensor(value)) else value


def _from_real(
    op: Callable[..., Output], axes: int, signals: object, fft_length: object, name: str | None
) -> Output:
    x = tensor(signals, np.float32)
    if fft_length is None:
        lengths = raw_ops.Shape(x)[-axes:]
    else:
        lengths = _lengths(op, axes, fft_length)
        x = _padded_to(x, axes, lengths)
    return op(
        x, lengths, Tcomplex="complex128" if x.dtype == np.float64 else "complex64", name=name
    )


def _to_real(
    op: Callable[..., Output], axes: int, frequencies: object, fft_length: object, name: str | None
) -> Output:
    x = tensor(frequencies, np.complex64)
    if fft_length is None:
        sizes = raw_ops.Shape(x)[-axes:]
        lengths = joined(sizes[:-1], raw_ops.Maximum(2 * (sizes[-1:] - 1), 0))
    else:
        lengths = _lengths(op, axes, fft_length)
        x = _padded_to(x, axes, joined(lengths[:-1], lengths[-1:] // 2 + 1))
    return op(x, lengths, Treal="float64" if x.dtype == np.complex128 else "float32", name=name)


def _lengths(op: Callable[..., Output], axes: int, fft_length: object) -> Output:
    lengths = integers(fft_length)
    is_vector = ow.shapes.compatible(lengths.shape, (axes,))
    require(is_vector, op.__name__, f"fft_length must be a vector of {axes}, not {lengths.shape}")
    return lengths


def _padded_to(x: Output, axes: int, sizes: Output) -> Output:
    """Appends zeros to those of the last axes that are shorter than `sizes`. The ops only cut."""
    missing = raw_ops.Maximum(sizes - raw_ops.Shape(x)[-axes:], 0)
    if (known := ow.static_value(missing)) is not None and not known.any():
        return x
    after = joined(raw_ops.Fill([rank_of(x) - axes], 0), missing)
    return raw_ops.Pad(x, raw_ops.Pack([raw_ops.ZerosLike(after), after], axis=1))


ENDPOINTS = {
    fft: ["signal.fft"],
    fft2d: ["signal.fft2d"],
    fft3d: ["signal.fft3d"],
    ifft: ["signal.ifft"],
    ifft2d: ["signal.ifft2d"],
    ifft3d: ["signal.ifft3d"],
    rfft: ["signal.rfft"],
    rfft2d: ["signal.rfft2d"],
    rfft3d: ["signal.rfft3d"],
    irfft: ["signal.irfft"],
    irfft2d: ["signal.irfft2d"],
    irfft3d: ["signal.irfft3d"],
}

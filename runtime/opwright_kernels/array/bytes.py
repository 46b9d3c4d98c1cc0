"""Ops on the bytes that hold a tensor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.strings._arrays import strings
from opwright_kernels.strings._fingerprints import fingerprints
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank

ow.not_differentiable("Bitcast", "Fingerprint")


@ow.kernel("Bitcast")
def bitcast(x: Array, *, type: ow.DType[Any]) -> Array:
    shape = bitcast_shape(x, type=type)
    return x.ravel().view(type.numpy).reshape(shape)


@ow.shape_function("Bitcast")
def bitcast_shape(x: Shaped, *, type: ow.DType[Any]) -> Any:
    old, new = np.dtype(x.dtype).itemsize, type.numpy.itemsize
    if x.shape is None or old == new:
        return x.shape
    if old > new:
        return (*x.shape, old // new)
    require(
        x.shape and x.shape[-1] in (new // old, None),
        f"the last size of input must be {new // old} to make {type}, but the shape is {x.shape}",
    )
    return x.shape[:-1]


@ow.kernel("Fingerprint")
def fingerprint(data: Array, method: Array) -> Array:
    fingerprint_shape(data, method)
    require(method.item() == b"farmhash64", f'method must be "farmhash64", not {method.item()!r}')
    rows = data.reshape(len(data), math.prod(data.shape[1:]))
    if rows.dtype.hasobject:
        hashes = _hashes(rows.ravel())
        if rows.shape[1] == 1:
            return hashes
        rows = hashes.reshape(len(rows), rows.shape[1] * 8)
    return _hashes(strings(row.tobytes() for row in rows))


def _hashes(texts: Array) -> Array:
    return fingerprints(texts).astype("<u8").view(np.uint8).reshape(-1, 8)


@ow.shape_function("Fingerprint")
def fingerprint_shape(data: Shaped, method: Shaped) -> Shape:
    require_min_rank(data, "data", 1)
    require_rank(method, "method", 0)
    return data.shape[0] if data.shape else None, 8

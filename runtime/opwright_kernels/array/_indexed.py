"""Reading and writing at indices, for tensors and for variables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from opwright import Array, Shape
from opwright_kernels.array._filling import zeros
from opwright_kernels.support.checks import (
    Shaped,
    axis_of,
    require,
    require_indices,
    require_min_rank,
    scalar,
)
from opwright_kernels.support.shapes import joined, merge

_LARGE = 2**20  # Bytes.
_SMALL_PART = 64
_WIDE = 16  # From this many elements a row, it pays to sort the indices and take whole rows.


def batch_rank(batch_dims: int, indices_rank: int) -> int:
    if not -indices_rank <= batch_dims <= indices_rank:
        raise ValueError(f"batch_dims is {batch_dims}, but indices has rank {indices_rank}")
    return batch_dims + indices_rank if batch_dims < 0 else batch_dims


def gathered_sizes(params: tuple[Any, ...], indices: tuple[Any, ...], axis: int, batch: int) -> Any:
    require(batch <= axis, f"axis is {axis}, which is one of the {batch} batch axes")
    shared = merge(params[:batch], indices[:batch], what="the batch sizes of params and indices")
    return joined(shared, params[batch:axis], indices[batch:], params[axis + 1 :])


def detached(view: Array, whole: Array) -> Array:
    """Copies a small part of a large array, which a view would keep from changing in place."""
    return view.copy() if whole.nbytes > _LARGE and view.size * _SMALL_PART < whole.size else view


def take(params: Array, indices: Array, axis: int) -> Array:
    if params.size == 0 and 0 in params.shape[:axis] + params.shape[axis + 1 :]:
        # TensorFlow checks no index when there is nothing to copy.
        return np.empty(gathered_sizes(params.shape, indices.shape, axis, 0), params.dtype)
    if indices.ndim == 0 and 0 <= (index := indices.item()) < params.shape[axis]:
        return detached(params[(*[slice(None)] * axis, index, ...)], params)
    require_indices(indices, params.shape[axis])
    if params.flags.c_contiguous:  # Otherwise `take` would first copy all of params.
        return params.take(indices, axis)
    key: tuple[Any, ...] = (*[slice(None)] * axis, indices)
    taken: Array = params[key]
    return taken


def gather(params: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array:
    along = axis_of(scalar(axis, "axis"), params.ndim)
    if not (batch := batch_rank(batch_dims, indices.ndim)):
        return take(params, indices, along)
    shape = gathered_sizes(params.shape, indices.shape, along, batch)
    if 0 in shape:
        return np.empty(shape, params.dtype)
    size = params.shape[along]
    require_indices(indices, size)
    count, outer = math.prod(shape[:batch]), math.prod(shape[batch:along])
    rows = np.arange(count * outer).reshape(count, outer, 1) * size + indices.reshape(count, 1, -1)
    taken: Array = params.reshape(count * outer * size, -1).take(rows, 0).reshape(shape)
    return taken


def _rows_at(indices: Array, shape: tuple[int, ...], policy: str) -> tuple[Array, Array | None]:
    """Turns each index into a row number, counting the axes that indices address as one.

    Indices out of range are left out, if the policy allows them; a mask then marks the others.
    """
    require(policy in ("", "DEFAULT", "ERROR", "IGNORE"), f'bad_indices_policy is "{policy}"')
    depth = indices.shape[-1]
    matrix = indices.reshape(math.prod(indices.shape[:-1]), depth).astype(np.int64, copy=False)
    inside = matrix.view(np.uint64) < np.array(shape[:depth], np.uint64)  # Negatives are huge.
    valid: Any = None
    if not inside.all():
        valid = inside.all(1)
        culprit = matrix[valid.argmin()].tolist()
        require(policy == "IGNORE", f"indices holds {culprit}, which is outside the shape {shape}")
        matrix = matrix[valid]
    steps = [math.prod(shape[axis + 1 : depth]) for axis in range(depth)]
    return matrix @ np.array(steps, np.int64), valid


def as_rows(x: Array, depth: int) -> Array:
    return x.reshape(math.prod(x.shape[:depth]), math.prod(x.shape[depth:]))


def selected_sizes(shape: Shape, indices: Shape) -> Any:
    """Returns the shape of what indices of one shape select from a tensor of another."""
    require(shape != () and indices != (), "neither the tensor nor indices may be a scalar")
    if shape is None or indices is None or (depth := indices[-1]) is None:
        return None
    require(depth <= len(shape), f"indices of length {depth} are too long for the shape {shape}")
    return indices[:-1] + shape[depth:]


def gather_nd(params: Array, indices: Array, *, bad_indices_policy: str) -> Array:
    shape = selected_sizes(params.shape, indices.shape)
    if 0 in indices.shape[:-1]:
        return np.empty(shape, params.dtype)
    require(params.size, f"indices selects from params, whose shape {params.shape} is empty")
    rows, valid = _rows_at(indices, params.shape, bad_indices_policy)
    found = as_rows(params, indices.shape[-1]).take(rows, 0)
    if valid is None:
        return found.reshape(shape)
    result = zeros((valid.size, found.shape[1]), params.dtype)
    result[valid] = found
    return result.reshape(shape)


def are_distinct(indices: Array) -> bool:
    ordered = np.sort(indices)
    return not (ordered[1:] == ordered[:-1]).any()


def combine(rows: Array, at: Array, updates: Array, ufunc: np.ufunc | None) -> None:
    """Changes rows of a contiguous matrix; without a ufunc, the updates replace them."""
    if ufunc is None:
        rows[at] = updates
    elif rows.shape[1] >= _WIDE and are_distinct(at):
        rows[at] = ufunc(rows.take(at, 0), updates)
    else:  # `at` has a fast loop only for vectors.
        width = rows.shape[1]
        ufunc.at(rows.ravel(), (at[:, None] * width + np.arange(width)).ravel(), updates.ravel())


def require_updates(shape: Shape, indices: Shaped, updates: Shaped) -> None:
    # A vector of indices holds row numbers.
    addressed = joined(indices.shape, [1]) if indices.ndim == 1 else indices.shape
    require_min_rank(updates, "updates", 1)
    what = "the shapes of updates and of what indices selects"
    merge(updates.shape, selected_sizes(shape, addressed), what=what)


def scatter(
    target: Array, indices: Array, updates: Array, ufunc: np.ufunc | None, policy: str
) -> Array:
    require_updates(target.shape, indices, updates)
    if indices.size == updates.size == 0:
        return target
    require(target.size and indices.size, "there are updates, but the tensor or indices is empty")
    indices = indices[:, None] if indices.ndim == 1 else indices
    at, valid = _rows_at(indices, target.shape, policy)
    given = as_rows(updates, indices.ndim - 1)
    combine(as_rows(target, indices.shape[-1]), at, given if valid is None else given[valid], ufunc)
    return target


def rounds(indices: Array) -> Iterator[Array]:
    """Splits the positions of indices into groups that name no row twice, keeping their order."""
    order = np.argsort(indices, kind="stable")
    ordered = indices[order]
    repeat = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    by_repeat = order[np.argsort(repeat, kind="stable")]
    yield from np.split(by_repeat, np.cumsum(np.bincount(repeat))[:-1])

"""Ops that read or write a tensor at indices that another tensor holds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Shape
from opwright_kernels.support.checks import (
    Shaped,
    axis_of,
    require,
    require_indices,
    require_min_rank,
    require_rank,
    scalar,
    sizes,
)
from opwright_kernels.support.filling import zeros
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import Tensor, joined, merge, part, unknown_sizes, with_rank


def _batch_rank(batch_dims: int, indices_rank: int) -> int:
    if not -indices_rank <= batch_dims <= indices_rank:
        raise ValueError(f"batch_dims is {batch_dims}, but indices has rank {indices_rank}")
    return batch_dims + indices_rank if batch_dims < 0 else batch_dims


def _gathered(params: tuple[Any, ...], indices: tuple[Any, ...], axis: int, batch: int) -> Any:
    require(batch <= axis, f"axis is {axis}, which is one of the {batch} batch axes")
    shared = merge(params[:batch], indices[:batch], what="the batch sizes of params and indices")
    return joined(shared, params[batch:axis], indices[batch:], params[axis + 1 :])


def _take(params: Array, indices: Array, axis: int) -> Array:
    if params.size == 0 and 0 in params.shape[:axis] + params.shape[axis + 1 :]:
        # TensorFlow checks no index when there is nothing to copy.
        return np.empty(_gathered(params.shape, indices.shape, axis, 0), params.dtype)
    if indices.ndim == 0 and 0 <= (index := indices.item()) < params.shape[axis]:
        return params[(*[slice(None)] * axis, index, ...)]
    require_indices(indices, params.shape[axis])
    if params.flags.c_contiguous:  # Otherwise `take` would first copy all of params.
        return params.take(indices, axis)
    return params[(*[slice(None)] * axis, indices)]


@ow.kernel("GatherV2")
def gather(params: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array:
    along = axis_of(scalar(axis, "axis"), params.ndim)
    if not (batch := _batch_rank(batch_dims, indices.ndim)):
        return _take(params, indices, along)
    shape = _gathered(params.shape, indices.shape, along, batch)
    if 0 in shape:
        return np.empty(shape, params.dtype)
    size = params.shape[along]
    require_indices(indices, size)
    count, outer = math.prod(shape[:batch]), math.prod(shape[batch:along])
    rows = np.arange(count * outer).reshape(count, outer, 1) * size + indices.reshape(count, 1, -1)
    return params.reshape(count * outer * size, -1).take(rows, 0).reshape(shape)


@ow.shape_function("GatherV2")
def gathered_shape(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Any:
    require_min_rank(params, "params", 1)
    require_rank(axis, "axis", 0)
    if params.shape is None or indices.shape is None:
        return None
    rank, batch = len(params.shape), _batch_rank(batch_dims, len(indices.shape))
    if (given := ow.static_value(axis)) is None:
        return unknown_sizes(rank + len(indices.shape) - batch - 1)
    return _gathered(params.shape, indices.shape, axis_of(given.item(), rank), batch)


@ow.kernel("Gather")
def gather_rows(params: Array, indices: Array) -> Array:
    require_min_rank(params, "params", 1)
    return _take(params, indices, 0)


@ow.shape_function("Gather")
def gathered_rows_shape(params: Tensor, indices: Tensor) -> Shape:
    require_min_rank(params, "params", 1)
    return joined(indices.shape, part(params.shape, 1))


def _summed_into_rows(dy: Tensor, indices: Tensor, like: Tensor) -> Tensor:
    count = like.shape[0] if like.shape else None
    rows = ops.math.unsorted_segment_sum(dy, indices, count or shape_of(like)[0])
    return rows if rows.shape == like.shape else ops.ensure_shape(rows, like.shape)


@ow.gradient("Gather")
def gather_rows_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return _summed_into_rows(dy, op.inputs[1], op.inputs[0]), None


@ow.gradient("GatherV2")
def gather_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    params, indices, axis = op.inputs
    batch = op.attrs["batch_dims"]
    if batch == 0 and ow.static_value(axis) == 0:
        return _summed_into_rows(dy, indices, params), None, None
    # Seen as [batches, outer, size, inner], every gather is one of whole rows of `inner` elements.
    shape = shape_of(params)
    batch = batch if batch >= 0 else ops.rank(indices) + batch
    along = axis.astype(np.int32) % ops.rank(params)
    groups = shape[:batch], shape[batch:along], shape[along + 1 :], shape_of(indices)[batch:]
    batches, outer, inner, picks = (ops.reduce_prod(group, 0) for group in groups)
    size = shape[along]
    starts = ops.reshape(ops.range(0, batches * outer, 1) * size, [batches, outer, 1])
    rows = starts + ops.reshape(indices.astype(np.int32), [batches, 1, picks])
    slices = ops.reshape(dy, [batches, outer, picks, inner])
    summed = ops.math.unsorted_segment_sum(slices, rows, batches * outer * size)
    return ops.reshape(summed, shape), None, None


def _rows_at(indices: Array, shape: tuple[int, ...], policy: str) -> tuple[Array, Array | None]:
    """Each index as a row number, where the axes that indices address count as one.

    Indices out of range are left out, if the policy allows them; a mask then marks the others.
    """
    require(policy in ("", "DEFAULT", "ERROR", "IGNORE"), f'bad_indices_policy is "{policy}"')
    depth = indices.shape[-1]
    matrix = indices.reshape(math.prod(indices.shape[:-1]), depth).astype(np.int64, copy=False)
    inside = matrix.view(np.uint64) < np.array(shape[:depth], np.uint64)  # Negatives are huge.
    valid = None
    if not inside.all():
        valid = inside.all(1)
        culprit = matrix[valid.argmin()].tolist()
        require(policy == "IGNORE", f"indices holds {culprit}, which is outside the shape {shape}")
        matrix = matrix[valid]
    steps = [math.prod(shape[axis + 1 : depth]) for axis in range(depth)]
    return matrix @ np.array(steps, np.int64), valid


def _as_rows(x: Array, depth: int) -> Array:
    return x.reshape(math.prod(x.shape[:depth]), math.prod(x.shape[depth:]))


def _selected(shape: Shape, indices: Shape) -> Any:
    """The shape of what indices of one shape select from a tensor of another."""
    require(shape != () and indices != (), "neither the tensor nor indices may be a scalar")
    if shape is None or indices is None or (depth := indices[-1]) is None:
        return None
    require(depth <= len(shape), f"indices of length {depth} are too long for the shape {shape}")
    return indices[:-1] + shape[depth:]


@ow.kernel("GatherNd")
def gather_nd(params: Array, indices: Array, *, bad_indices_policy: str) -> Array:
    shape = _selected(params.shape, indices.shape)
    if 0 in indices.shape[:-1]:
        return np.empty(shape, params.dtype)
    require(params.size, f"indices selects from params, whose shape {params.shape} is empty")
    rows, valid = _rows_at(indices, params.shape, bad_indices_policy)
    found = _as_rows(params, indices.shape[-1]).take(rows, 0)
    if valid is None:
        return found.reshape(shape)
    result = zeros((valid.size, found.shape[1]), params.dtype)
    result[valid] = found
    return result.reshape(shape)


@ow.shape_function("GatherNd")
def gather_nd_shape(params: Tensor, indices: Tensor) -> Any:
    return _selected(params.shape, indices.shape)


def _policy(op: ow.OpCall) -> dict[str, Any]:
    return {"bad_indices_policy": op.attrs["bad_indices_policy"]}


def _scattered(op: ow.OpCall, indices: Tensor, updates: Tensor) -> Tensor:
    """Sums updates into the shape of the op's first input."""
    # ScatterNd takes no lone index, as GatherNd does.
    indices, updates = ops.expand_dims(indices.astype(np.int64), 0), ops.expand_dims(updates, 0)
    return ops.scatter_nd(indices, updates, shape_of(op.inputs[0]).astype(np.int64), **_policy(op))


def _gathered_at(op: ow.OpCall, x: Tensor, indices: Tensor) -> Tensor:
    return ops.gather_nd(x, indices.astype(np.int64), **_policy(op))


@ow.gradient("GatherNd")
def gather_nd_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return _scattered(op, op.inputs[1], dy), None


def _combine(rows: Array, at: Array, updates: Array, ufunc: np.ufunc | None) -> None:
    """Changes rows of a contiguous matrix; without a ufunc, the updates replace them."""
    if ufunc is None:
        rows[at] = updates
    else:  # `at` has a fast loop only for vectors.
        width = rows.shape[1]
        ufunc.at(rows.ravel(), (at[:, None] * width + np.arange(width)).ravel(), updates.ravel())


def _require_updates(shape: Shape, indices: Shaped, updates: Shaped) -> None:
    # A vector of indices holds row numbers.
    addressed = joined(indices.shape, [1]) if indices.ndim == 1 else indices.shape
    require_min_rank(updates, "updates", 1)
    what = "the shapes of updates and of what indices selects"
    merge(updates.shape, _selected(shape, addressed), what=what)


def _scatter(
    target: Array, indices: Array, updates: Array, ufunc: np.ufunc | None, policy: str
) -> Array:
    _require_updates(target.shape, indices, updates)
    if indices.size == updates.size == 0:
        return target
    require(target.size and indices.size, "there are updates, but the tensor or indices is empty")
    indices = indices[:, None] if indices.ndim == 1 else indices
    at, valid = _rows_at(indices, target.shape, policy)
    given = _as_rows(updates, indices.ndim - 1)
    _combine(
        _as_rows(target, indices.shape[-1]), at, given if valid is None else given[valid], ufunc
    )
    return target


def _require_index_rows(indices: Array) -> None:
    if indices.size:
        require_min_rank(indices, "indices", 2)


@ow.kernel("ScatterNd")
def scatter_nd(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str) -> Array:
    _require_index_rows(indices)
    target = zeros(sizes(shape, "shape"), updates.dtype)
    return _scatter(target, indices, updates, np.add, bad_indices_policy)


@ow.shape_function("ScatterNd")
def scatter_nd_shape(indices: Tensor, updates: Tensor, shape: Tensor) -> Shape:
    _require_updates(result := ow.static_sizes(shape), indices, updates)
    return result


@ow.gradient("ScatterNd")
def scatter_nd_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return None, _gathered_at(op, dy, op.inputs[0]), None


def _tensor_scatter(ufunc: np.ufunc | None) -> Callable[..., Array]:
    def kernel(tensor: Array, indices: Array, updates: Array, *, bad_indices_policy: str) -> Array:
        _require_index_rows(indices)
        return _scatter(tensor.copy(), indices, updates, ufunc, bad_indices_policy)

    return kernel


_SCATTERS: dict[str, np.ufunc | None] = {
    "TensorScatterUpdate": None,
    "TensorScatterAdd": np.add,
    "TensorScatterSub": np.subtract,
    "TensorScatterMax": np.maximum,
    "TensorScatterMin": np.minimum,
}
for _name, _ufunc in _SCATTERS.items():
    ow.kernel(_name)(_tensor_scatter(_ufunc))


@ow.kernel("ScatterNdNonAliasingAdd")
def non_aliasing_add(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str) -> Array:
    return _scatter(x.copy(), indices, updates, np.add, bad_indices_policy)


@ow.shape_function(*_SCATTERS, "ScatterNdNonAliasingAdd")
def tensor_scatter_shape(tensor: Tensor, indices: Tensor, updates: Tensor) -> Shape:
    _require_updates(tensor.shape, indices, updates)
    return tensor.shape


@ow.gradient("TensorScatterUpdate")
def scatter_update_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    _, indices, updates = op.inputs
    kept = ops.tensor_scatter_nd_update(dy, indices, ops.zeros_like(updates), **_policy(op))
    return kept, None, _gathered_at(op, dy, indices)


@ow.gradient("TensorScatterAdd", "TensorScatterSub", "ScatterNdNonAliasingAdd")
def scatter_add_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    indices = op.inputs[1]
    taken = _gathered_at(op, dy, indices[:, None] if indices.ndim == 1 else indices)
    return dy, None, -taken if op.type == "TensorScatterSub" else taken


@ow.gradient("TensorScatterMax", "TensorScatterMin")
def scatter_extreme_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    (tensor, indices, updates), (result,) = op.inputs, op.outputs
    tensor_wins = ops.equal(tensor, result).astype(dy.dtype)
    update_wins = ops.equal(updates, _gathered_at(op, result, indices)).astype(dy.dtype)
    share = dy / (tensor_wins + _scattered(op, indices, update_wins))
    return share * tensor_wins, None, _gathered_at(op, share, indices) * update_wins


def _inplace(ufunc: np.ufunc | None) -> Callable[..., Array]:
    def kernel(x: Array, i: Array, v: Array) -> Array:
        inplace_shape(x, i, v)
        if x.size == 0 or v.size == 0:
            return x
        result = x.copy()
        _combine(_as_rows(result, 1), i.astype(np.intp) % len(x), _as_rows(v, 1), ufunc)
        return result

    return kernel


ow.kernel("InplaceUpdate")(_inplace(None))
ow.kernel("InplaceAdd")(_inplace(np.add))
ow.kernel("InplaceSub")(_inplace(np.subtract))


@ow.shape_function("InplaceUpdate", "InplaceAdd", "InplaceSub")
def inplace_shape(x: Shaped, i: Shaped, v: Shaped) -> Shape:
    require_min_rank(x, "x", 1)
    rows = joined(with_rank(i, "i", 1), part(x.shape, 1))
    merge(v.shape, rows, what="the shapes of v and of the rows that i selects")
    return x.shape

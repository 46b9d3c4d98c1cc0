"""Ops that read or write a tensor at indices that another tensor holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import zeros
from opwright_kernels.array._indexed import (
    as_rows,
    batch_rank,
    combine,
    gather,
    gather_nd,
    gathered_sizes,
    require_updates,
    scatter,
    selected_sizes,
    take,
)
from opwright_kernels.state._rows import summed_into_rows
from opwright_kernels.support.checks import (
    Shaped,
    axis_of,
    require,
    require_min_rank,
    require_rank,
    sizes,
)
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import joined, merge, part, unknown_sizes, with_rank

ow.kernel("GatherV2")(gather)
ow.kernel("GatherNd")(gather_nd)


@ow.shape_function("GatherV2")
def gathered_shape(params: Output, indices: Output, axis: Output, *, batch_dims: int) -> Any:
    require_min_rank(params, "params", 1)
    require_rank(axis, "axis", 0)
    if params.shape is None or indices.shape is None:
        return None
    rank, batch = len(params.shape), batch_rank(batch_dims, len(indices.shape))
    if (given := ow.static_value(axis)) is None:
        return unknown_sizes(rank + len(indices.shape) - batch - 1)
    return gathered_sizes(params.shape, indices.shape, axis_of(given.item(), rank), batch)


@ow.kernel("Gather")
def gather_rows(params: Array, indices: Array) -> Array:
    require_min_rank(params, "params", 1)
    return take(params, indices, 0)


@ow.shape_function("Gather")
def gathered_rows_shape(params: Output, indices: Output) -> Shape:
    require_min_rank(params, "params", 1)
    return joined(indices.shape, part(params.shape, 1))


def _summed_into_rows(dy: Output, indices: Output, like: Output) -> Output:
    count = like.shape[0] if like.shape else None
    return summed_into_rows(dy, indices, count or shape_of(like)[0], like.shape)


@ow.gradient("Gather")
def gather_rows_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _summed_into_rows(dy, op.inputs[1], op.inputs[0]), None


@ow.gradient("GatherV2")
def gather_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    params, indices, axis = op.inputs
    batch = op.attrs["batch_dims"]
    if batch == 0 and ow.static_value(axis) in (0, -(params.ndim or 0)):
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


@ow.shape_function("GatherNd")
def gather_nd_shape(params: Output, indices: Output) -> Any:
    return selected_sizes(params.shape, indices.shape)


def _policy(op: ow.OpCall) -> dict[str, Any]:
    return {"bad_indices_policy": op.attrs["bad_indices_policy"]}


def _scattered(op: ow.OpCall, indices: Output, updates: Output) -> Output:
    """Sums updates into the shape of the op's first input."""
    # ScatterNd takes no lone index, as GatherNd does.
    indices, updates = ops.expand_dims(indices.astype(np.int64), 0), ops.expand_dims(updates, 0)
    return ops.scatter_nd(indices, updates, shape_of(op.inputs[0]).astype(np.int64), **_policy(op))


def _gathered_at(op: ow.OpCall, x: Output, indices: Output) -> Output:
    return ops.gather_nd(x, indices.astype(np.int64), **_policy(op))


@ow.gradient("GatherNd")
def gather_nd_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _scattered(op, op.inputs[1], dy), None


def _require_index_rows(indices: Array) -> None:
    if indices.size:
        require_min_rank(indices, "indices", 2)


@ow.kernel("ScatterNd")
def scatter_nd(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str) -> Array:
    _require_index_rows(indices)
    target = zeros(sizes(shape, "shape"), updates.dtype)
    return scatter(target, indices, updates, np.add, bad_indices_policy)


@ow.shape_function("ScatterNd")
def scatter_nd_shape(indices: Output, updates: Output, shape: Output) -> Shape:
    require_updates(result := ow.static_sizes(shape), indices, updates)
    return result


@ow.gradient("ScatterNd")
def scatter_nd_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return None, _gathered_at(op, dy, op.inputs[0]), None


def _tensor_scatter(ufunc: np.ufunc | None) -> Callable[..., Array]:
    def kernel(tensor: Array, indices: Array, updates: Array, *, bad_indices_policy: str) -> Array:
        _require_index_rows(indices)
        require(
            ufunc is not np.subtract or tensor.dtype.kind not in "bO", "tensor must hold numbers"
        )
        return scatter(tensor.copy(), indices, updates, ufunc, bad_indices_policy)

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
    return scatter(x.copy(), indices, updates, np.add, bad_indices_policy)


@ow.shape_function(*_SCATTERS, "ScatterNdNonAliasingAdd")
def tensor_scatter_shape(tensor: Output, indices: Output, updates: Output) -> Shape:
    require_updates(tensor.shape, indices, updates)
    return tensor.shape


@ow.gradient("TensorScatterUpdate")
def scatter_update_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    _, indices, updates = op.inputs
    kept = ops.tensor_scatter_nd_update(dy, indices, ops.zeros_like(updates), **_policy(op))
    return kept, None, _gathered_at(op, dy, indices)


@ow.gradient("TensorScatterAdd", "TensorScatterSub", "ScatterNdNonAliasingAdd")
def scatter_add_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    indices = op.inputs[1]
    taken = _gathered_at(op, dy, indices[:, None] if indices.ndim == 1 else indices)
    return dy, None, -taken if op.type == "TensorScatterSub" else taken


@ow.gradient("TensorScatterMax", "TensorScatterMin")
def scatter_extreme_gradient(op: ow.OpCall, dy: Output) -> Gradients:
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
        require(ufunc is None or x.dtype.kind not in "bO", "x must hold numbers")
        result = x.copy()
        combine(as_rows(result, 1), i.astype(np.intp) % len(x), as_rows(v, 1), ufunc)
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

"""Ops that read or update a part of a variable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Ref, Shape
from opwright.shapes import is_known
from opwright_kernels.array import _indexed, _strided
from opwright_kernels.state._resources import Handle, value_of, variable, variable_shape
from opwright_kernels.state._rows import summed_into_rows
from opwright_kernels.support.checks import Shaped, require, require_indices
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import quotient_toward_zero
from opwright_kernels.support.shapes import joined, merge, part

DType = ow.DType[Any]


@ow.kernel("ResourceGather")
def gather(handle: Array, indices: Array, *, batch_dims: int, dtype: DType) -> Array:
    cell, batch = variable(handle), _indexed.batch_rank(batch_dims, indices.ndim)
    with cell.lock:  # An update that came in between would have to copy the variable.
        params = value_of(cell, dtype)
        require(params.ndim, "the variable must have rank 1 or more")
        return _indexed.gather(params, indices, np.array(batch), batch_dims=batch)


@ow.shape_function("ResourceGather")
def gather_shape(handle: Output, indices: Output, *, batch_dims: int) -> Any:
    if (shape := variable_shape(handle)) is None or indices.shape is None:
        return None
    batch = _indexed.batch_rank(batch_dims, len(indices.shape))
    require(batch < len(shape), f"the variable must have rank {batch + 1} or more")
    return _indexed.gathered_sizes(shape, indices.shape, batch, batch)


def _shape_of_variable(handle: Output) -> Output:
    if is_known(shape := variable_shape(handle)):
        return ow.constant(shape, np.int64)
    return ops.state.variable_shape(handle, out_type=np.int64)


@ow.gradient("ResourceGather")
def gather_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    handle, indices = op.inputs
    if not op.attrs["batch_dims"] and (known := variable_shape(handle)) and is_known(known):
        return summed_into_rows(dy, indices, known[0], known), None
    shape, rows = _shape_of_variable(handle), indices.astype(np.int64)
    if batch := op.attrs["batch_dims"]:  # The batches' rows are numbered one after another.
        batch = batch if batch > 0 else ops.rank(indices) + batch
        sizes = ops.shape(rows, out_type=np.int64)
        ones = ops.ones_like(sizes[batch:])
        batches = ops.range(0, ops.reduce_prod(sizes[:batch], 0), 1)
        rows += ops.reshape(batches * shape[batch], ops.concat([sizes[:batch], ones], 0))
    count = ops.reduce_prod(shape[: batch + 1], 0)
    return ops.reshape(ops.math.unsorted_segment_sum(dy, rows, count), shape), None


@ow.kernel("ResourceGatherNd")
def gather_nd(handle: Array, indices: Array, *, dtype: DType) -> Array:
    return _indexed.gather_nd(value_of(variable(handle), dtype), indices, bad_indices_policy="")


@ow.shape_function("ResourceGatherNd")
def gather_nd_shape(handle: Output, indices: Output) -> Any:
    return _indexed.selected_sizes(variable_shape(handle), indices.shape)


@ow.gradient("ResourceGatherNd")
def gather_nd_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # ScatterNd takes no lone index, as GatherNd does.
    indices, updates = ops.expand_dims(op.inputs[1].astype(np.int64), 0), ops.expand_dims(dy, 0)
    return ops.scatter_nd(indices, updates, _shape_of_variable(op.inputs[0])), None


def _register(op: str, change: Callable[..., object], check: Callable[..., None]) -> None:
    """Registers an op on references and its twin on resources.

    `change` writes into the value, after all its checks, so that a failure leaves it as it was. It
    gets the op's other inputs, the last of which has the variable's dtype, and its attrs.
    """

    @ow.kernel(f"Resource{op}")
    def update(handle: Handle, *inputs: Array, **attrs: Any) -> None:
        cell = variable(handle)
        with cell.lock:
            value_of(cell, inputs[-1].dtype)
            with cell.changing() as value:
                change(value, *inputs, attrs)

    @ow.kernel(op)
    def update_ref(ref: Ref, *inputs: Array, **attrs: Any) -> Ref:
        update(ref, *inputs, **attrs)
        return ref

    @ow.shape_function(f"Resource{op}")
    def check_shapes(handle: Output, *inputs: Output) -> None:
        check(variable_shape(handle), *inputs)

    @ow.shape_function(op)
    def ref_shape(ref: Output, *inputs: Output) -> Shape:
        check_shapes(ref, *inputs)
        return ref.shape

    ow.not_differentiable(op)


def _check_rows(shape: Shape, indices: Shaped, updates: Shaped) -> None:
    require(shape != (), "the variable must have rank 1 or more")
    if updates.ndim:
        rows = joined(indices.shape, part(shape, 1))
        merge(updates.shape, rows, what="the shapes of updates and of the rows that indices names")


def _divide_integers(rows: Array, at: Array, divisors: Array) -> None:
    require(divisors.all(), "updates must not hold 0")
    for positions in _indexed.rounds(at):
        rows[at[positions]] = quotient_toward_zero(rows[at[positions]], divisors[positions])


def _row_scatter(ufunc: np.ufunc | None) -> Callable[..., None]:
    def change(value: Array, indices: Array, updates: Array, attrs: object) -> None:
        _check_rows(value.shape, indices, updates)
        require_indices(indices, len(value))
        rows, at = _indexed.as_rows(value, 1), indices.ravel().astype(np.intp)
        shape = indices.shape + value.shape[1:]
        given = updates if updates.ndim else np.broadcast_to(updates, shape)
        if ufunc is np.divide and value.dtype.kind in "iu":
            _divide_integers(rows, at, _indexed.as_rows(given, indices.ndim))
        else:
            _indexed.combine(rows, at, _indexed.as_rows(given, indices.ndim), ufunc)

    return change


def _nd_scatter(ufunc: np.ufunc | None) -> Callable[..., Array]:
    def change(value: Array, indices: Array, updates: Array, attrs: dict[str, Any]) -> Array:
        return _indexed.scatter(value, indices, updates, ufunc, attrs["bad_indices_policy"])

    return change


_IN_BOTH_FORMS = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Min": np.minimum,
    "Max": np.maximum,
}
for _name, _ufunc in {**_IN_BOTH_FORMS, "Mul": np.multiply, "Div": np.divide}.items():
    _register(f"Scatter{_name}", _row_scatter(_ufunc), _check_rows)
for _name, _ufunc in _IN_BOTH_FORMS.items():
    _register(f"ScatterNd{_name}", _nd_scatter(_ufunc), _indexed.require_updates)


def _assign_slice(
    target: Array, begin: Array, end: Array, strides: Array, value: Array, attrs: dict[str, Any]
) -> None:
    _strided.assign(target, _strided.key_of(begin, end, strides, attrs), value)


_register("StridedSliceAssign", _assign_slice, check=lambda *_: None)

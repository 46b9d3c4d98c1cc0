"""Variables, as resources and as references: making, reading and assigning."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

import numpy as np

import opwright as ow
from opwright import Array, Output, Ref, Shape
from opwright_kernels.state._elements import known, zeros
from opwright_kernels.state._resources import (
    Handle,
    kept,
    opened,
    shared,
    value_of,
    variable,
    variable_shape,
)
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.gradients import to_first
from opwright_kernels.support.shapes import like_first, merge, no_outputs, scalar_output

_SHAPES = "the shapes of the variable and of value"

ow.gradient("ReadVariableOp")(to_first)
ow.not_differentiable("VarHandleOp", "VarIsInitializedOp", "VariableShape", "ResourceCountUpTo")
ow.not_differentiable("Variable", "VariableV2", "TemporaryVariable", "IsVariableInitialized")
ow.not_differentiable("Assign", "AssignAdd", "AssignSub", "CountUpTo")
ow.shape_function("VarHandleOp", "VarIsInitializedOp", "IsVariableInitialized")(scalar_output)
ow.shape_function("DestroyResourceOp", "DisableCopyOnRead")(no_outputs)
ow.shape_function("DestroyTemporaryVariable")(like_first)
ow.shape_function("ReadVariableOp")(variable_shape)
ow.kernel("DisableCopyOnRead")(no_outputs)


@ow.kernel("VarHandleOp")
def var_handle(
    *, container: str, shared_name: str, debug_name: str, shape: Shape, node_state: ow.NodeState
) -> Ref:
    name = debug_name or shared_name or node_state.name or "Variable"
    return shared(node_state, "variable", container, shared_name, lambda: Ref(name, shape))


@ow.kernel("Variable", "VariableV2")
def ref_variable(
    *,
    shape: Shape,
    dtype: ow.DType[Any],
    container: str,
    shared_name: str,
    node_state: ow.NodeState,
) -> Ref:
    name = shared_name or str(node_state.name)

    def make() -> Ref:
        if shape and 0 in shape and None not in shape:  # Without elements, it lacks no value.
            return Ref(name, value=zeros(known(shape, "the variable"), dtype))
        return Ref(name)

    return shared(node_state, "ref variable", container, name, make)


@ow.kernel("TemporaryVariable")
def temporary_variable(*, var_name: str, node_state: ow.NodeState) -> Ref:
    return Ref(var_name or str(node_state.name))


@ow.shape_function("VariableV2", "TemporaryVariable")
def declared_shape(*, shape: Shape) -> Shape:
    return shape


@ow.shape_function("Variable")
def oldest_declared_shape(*, shape: Shape) -> Shape:
    return shape or None  # It could not tell a scalar from an unknown shape.


@ow.kernel("ReadVariableOp")
def read(handle: Array, *, dtype: ow.DType[Any]) -> Array:
    return value_of(variable(handle), dtype.numpy)


@ow.kernel("DestroyTemporaryVariable")
def last_value(ref: Ref) -> Array:
    return variable(ref).read()


@ow.kernel("VarIsInitializedOp", "IsVariableInitialized")
def is_initialized(handle: Handle) -> np.bool_:
    return np.bool_(variable(handle).is_initialized)


@ow.kernel("VariableShape")
def present_shape(handle: Array, *, out_type: ow.DType[Any]) -> Array:
    return np.array(variable(handle).read().shape, out_type)


@ow.shape_function("VariableShape")
def present_shape_shape(handle: Output) -> Shape:
    return (None if (shape := variable_shape(handle)) is None else len(shape),)


@runtime_checkable
class _Destroyable(Protocol):
    @property
    def is_initialized(self) -> bool: ...
    def clear(self) -> None: ...


@ow.kernel("DestroyResourceOp")
def destroy(handle: Array, *, ignore_lookup_error: bool) -> None:
    resource = opened(handle, object, "a resource")
    if isinstance(resource, _Destroyable):  # The others go with their last handle.
        if not (resource.is_initialized or ignore_lookup_error):
            raise ow.NotFoundError("the resource holds nothing to destroy")
        resource.clear()


@ow.kernel("Assign")
def assign(ref: Ref, value: Array, *, validate_shape: bool) -> Ref:
    assign_variable(ref, value, validate_shape=validate_shape)
    return ref


@ow.kernel("AssignVariableOp")
def assign_variable(handle: Handle, value: Array, *, validate_shape: bool) -> None:
    cell = variable(handle)
    with cell.lock:
        old_shape = value_of(cell, value.dtype).shape if cell.is_initialized else cell.shape
        if validate_shape:
            merge(old_shape, value.shape, what=_SHAPES)
        cell.write(kept(value))


@ow.shape_function("Assign")
def assign_shape(ref: Output, value: Output, *, validate_shape: bool) -> Shape:
    return updated_shape(ref, value) if validate_shape else value.shape


@ow.shape_function("AssignAdd", "AssignSub")
def updated_shape(handle: Output, value: Output) -> Shape:
    return merge(variable_shape(handle), value.shape, what=_SHAPES)


@ow.shape_function("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")
def check_update(handle: Output, value: Output) -> None:
    updated_shape(handle, value)


def _register_update(op: str, combine: np.ufunc) -> None:
    @ow.kernel(f"{op}VariableOp")
    def update(handle: Handle, value: Array) -> None:
        cell = variable(handle)
        with cell.lock:
            if (shape := value_of(cell, value.dtype).shape) != value.shape:
                raise ValueError(f"{_SHAPES} must be equal, but are {shape} and {value.shape}")
            if cell.is_private:
                with cell.changing() as array:
                    combine(array, value, out=array)
            else:
                cell.write(combine(cell.read(), value))

    @ow.kernel(op)
    def update_ref(ref: Ref, value: Array) -> Ref:
        update(ref, value)
        return ref


_register_update("AssignAdd", np.add)
_register_update("AssignSub", np.subtract)


@ow.kernel("CountUpTo", "ResourceCountUpTo")
def count_up_to(handle: Handle, *, limit: int, T: ow.DType[Any]) -> Array:
    cell = variable(handle)
    with cell.lock:
        count = value_of(cell, T)
        require_rank(count, "the variable", 0)
        if int(count) >= limit:
            raise ow.OutOfRangeError(f"reached the limit of {limit}")
        cell.write(count + 1)
    return count


@ow.shape_function("CountUpTo", "ResourceCountUpTo")
def count_shape(handle: Output) -> Shape:
    require(not variable_shape(handle), "the variable must be a scalar")
    return ()

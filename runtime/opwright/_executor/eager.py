"""Runs one op on arrays at once, and caches its kernel on the bound op."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from opwright._base.errors import UnimplementedError, located
from opwright._executor.kernels import kernel_function
from opwright._ops.bound import BoundOp, EagerKernel
from opwright._ops.kernel_call import checking, kernel_context, unchecked_dtype
from opwright._ops.registry import kernels
from opwright._ops.spec import TensorValue
from opwright._resources.node_state import EagerState
from opwright._tensors.tensor import EagerTensor
from opwright._types.arrays import Array


def run_eagerly(bound: BoundOp, inputs: Sequence[Array]) -> list[Array]:
    """Runs an op's kernel on arrays, and returns its flat, checked outputs."""
    try:
        if bound.eager_kernel.version != kernels.version:
            bound.eager_kernel = _eager_kernel(bound)
        outputs: list[Array] = kernel_context().run(bound.eager_kernel.checked, *inputs)
    except Exception as error:
        raise in_kernel(error, bound) from error
    return outputs


def in_kernel(error: Exception, bound: BoundOp) -> Exception:
    """Returns an error restated with the name of the op, and of the function that it called."""
    called = getattr(bound.attrs.get("f"), "name", "") if bound.spec.function_attrs else ""
    return located(error, bound.spec.name + (called and f" of {called}"))


def _eager_kernel(bound: BoundOp) -> EagerKernel:
    if any(arg.is_ref for arg in (*bound.spec.inputs, *bound.spec.outputs)):
        raise UnimplementedError("an op on references runs only in a graph; use ow.Variable")
    spec, attrs = bound.spec, bound.attrs
    state = EagerState(
        lambda: (spec, kernels.find(spec.name), *(_hashable(attrs.get(a)) for a in spec.attrs))
    )
    if spec.function_attrs:
        from opwright._executor.plans.compiler import for_eager_call  # It is slow to import.

        bound = for_eager_call(bound)
    function = kernel_function(bound, state)
    kernel = checking(function, bound)
    if not bound.has_one_output:
        return EagerKernel(kernels.version, kernel)
    return EagerKernel(kernels.version, kernel, function, unchecked_dtype(bound.output_dtypes[0]))


def _hashable(attr: Any) -> Hashable:
    if isinstance(attr, TensorValue):
        return attr.dtype, attr.array.shape, tuple(attr.array.flat)
    return tuple(map(_hashable, attr)) if isinstance(attr, tuple) else attr


def run_compactly(bound: BoundOp, inputs: Sequence[Any]) -> list[EagerTensor]:
    """Runs an op on eager tensors, of which some are compact."""
    from opwright._tensors.compact import CompactTensor  # Most programs never need it.

    compact = next(x.compact for x in inputs if type(x) is CompactTensor)
    values = [x.compact if type(x) is CompactTensor else x._array for x in inputs]
    try:
        outputs = kernel_context().run(compact.shortcut, bound, values)
    except Exception as error:
        raise located(error, bound.spec.name) from error
    if outputs is not None:
        return list(map(CompactTensor, outputs, bound.output_dtypes))
    arrays = run_eagerly(bound, [x._array for x in inputs])
    return list(map(EagerTensor, arrays, bound.output_dtypes))

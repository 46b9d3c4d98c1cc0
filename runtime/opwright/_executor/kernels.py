"""Finds the function that computes an op: its NumPy kernel, or else its compiled library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright._base.errors import UnimplementedError, needing_extra
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import with_attrs
from opwright._ops.file_ops import access_of
from opwright._ops.kernel_call import Kernel, checking
from opwright._ops.registry import compiled_libraries_of, kernels
from opwright._resources.limits import NO_LIMITS, RunOptions, run_options
from opwright._resources.node_state import NodeState


def has_kernel(op_name: str) -> bool:
    return bool(kernels.find(op_name) or compiled_libraries_of(op_name))


def kernel_function(bound: BoundOp, state: NodeState) -> Callable[..., Any]:
    """Returns the op's kernel with its attrs filled in, as a function of the flat inputs."""
    name = bound.spec.name
    if (registered := kernels.find(name)) is not None:
        return _confined(with_attrs(registered, bound, state), bound)
    if not compiled_libraries_of(name):
        raise UnimplementedError(
            f'the op has no kernel; register a function with @ow.kernel("{name}"), and import its '
            "module or name it as `kernels` in the package's config"
        )
    with needing_extra("tensorflow", "tensorflow", "TensorFlow"):
        from opwright._tensorflow.device import DEVICE
        from opwright._tensorflow.libraries import library_kernel
    return library_kernel(DEVICE, bound)


def _confined(function: Callable[..., Any], bound: BoundOp) -> Callable[..., Any]:
    """Holds the kernel of a loaded graph's op to the files that it may reach."""
    if (access := access_of(bound)) is None:
        return function
    own = RunOptions(files=access)

    def run(*inputs: Any) -> Any:
        # `limited` would take as long as a small kernel.
        options = run_options.get()
        token = run_options.set(own if options is NO_LIMITS else options._replace(files=access))
        try:
            return function(*inputs)
        finally:
            run_options.reset(token)

    return run


def make_kernel(bound: BoundOp, state: NodeState) -> Kernel:
    """Returns a function from the flat input arrays to the flat, checked output arrays."""
    return checking(kernel_function(bound, state), bound)

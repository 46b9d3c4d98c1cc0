"""The one rule for which ops may run ahead of time, while a graph is built or compiled."""

import functools
from collections.abc import Sequence
from typing import Any

from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import with_attrs
from opwright._ops.kernel_call import Kernel, checking, kernel_context
from opwright._ops.registry import kernels
from opwright._resources.node_state import NodeState
from opwright._types.arrays import Array

SHAPE_READERS = ("Rank", "Shape", "ShapeN", "Size")
"""The ops whose results follow from the shapes of their inputs alone."""

# What these give depends on feeds, or on the path that a run takes.
_RUN_DEPENDENT = {"PlaceholderWithDefault", "Enter", "Exit", "Merge", "NextIteration", "Switch"}


def may_be_folded(bound: BoundOp) -> bool:
    """Tells whether an op is known to do nothing but compute numbers from numbers.

    Its definition is not proof enough: `ReadFile` is not marked as stateful. So this excludes
    strings, which may name files, and all kernels but the standard ones.
    """
    spec = bound.spec
    if spec.is_stateful or spec.function_attrs or spec.name in _RUN_DEPENDENT:
        return False
    if not (bound.input_dtypes and bound.output_dtypes):
        return False
    if any(d.kind in ("string", "opaque") for d in bound.input_dtypes + bound.output_dtypes):
        return False
    has_refs = any(arg.is_ref for arg in spec.inputs + spec.outputs)
    return not has_refs and kernels.is_standard(spec.name)


def run_ahead(bound: BoundOp, inputs: Sequence[Array]) -> list[Array] | None:
    """Runs an op that may be folded. It returns None on an error, which a real run will report."""
    try:
        return kernel_context().run(_kernel(kernels.find(bound.spec.name), bound), *inputs)
    except Exception:
        return None


@functools.lru_cache(256)
def _kernel(function: Any, bound: BoundOp) -> Kernel:
    return checking(with_attrs(function, bound, NodeState()), bound)

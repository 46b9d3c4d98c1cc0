"""Reads the ops and attrs of old graphs with the meaning that they had then."""

from __future__ import annotations

from opwright._ops.bound import BoundOp
from opwright._ops.registry import require_op
from opwright._types.dtypes import RESOURCE, STRING

_FIRST_WITH_SCALAR_PLACEHOLDERS = 22

_WITH_STRING_HANDLES = """
    FIFOQueue PaddingFIFOQueue RandomShuffleQueue QueueClose QueueDequeue QueueDequeueMany
    QueueDequeueUpTo QueueEnqueue QueueEnqueueMany QueueIsClosed QueueSize
"""
_TENSOR_ARRAY_VERBS = "Close Concat Gather Grad Read Scatter Size Split Write"
_ONCE_UNBATCHED = """
    Cholesky FFT FFT2D FFT3D IFFT IFFT2D IFFT3D MatrixBandPart MatrixDeterminant MatrixDiag
    MatrixDiagPart MatrixInverse MatrixSetDiag MatrixSolve MatrixSolveLs MatrixTriangularSolve
    SelfAdjointEigV2 Svd
"""

SUCCESSORS = {
    **{name: f"{name}V2" for name in _WITH_STRING_HANDLES.split()},
    **{f"Stack{verb}": f"Stack{verb}V2" for verb in ("Close", "Pop", "Push")},
    **{f"Batch{name}": name for name in _ONCE_UNBATCHED.split()},
    **{
        f"TensorArray{verb}{version}": f"TensorArray{verb}V3"
        for verb in ("", *_TENSOR_ARRAY_VERBS.split())
        for version in ("", "V2")
    },
}
"""Ops that a later one can stand in for, with the same inputs and outputs but for handles."""

_PASS_HANDLES_ON = {"Enter", "Identity", "Switch", "RefEnter", "RefIdentity", "RefSwitch"}


def with_todays_meaning(bound: BoundOp, producer: int) -> BoundOp:
    is_early = producer < _FIRST_WITH_SCALAR_PLACEHOLDERS
    if is_early and bound.spec.name == "Placeholder" and bound.attrs["shape"] == ():
        return BoundOp(bound.spec, {**bound.attrs, "shape": None})
    return bound


def passing_resources(bound: BoundOp) -> BoundOp:
    """Retypes an op that passed a string handle on, now that the handle is a resource."""
    if bound.spec.name not in _PASS_HANDLES_ON or bound.attrs["T"] is not STRING:
        return bound
    spec = require_op(bound.spec.name.removeprefix("Ref")).spec
    return BoundOp(spec, {**bound.attrs, "T": RESOURCE})

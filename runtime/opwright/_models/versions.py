"""Checks and chooses the version numbers that say who wrote a GraphDef, and who can read it."""

from __future__ import annotations

from collections.abc import Iterable

from opwright import _proto
from opwright._base.errors import UnimplementedError
from opwright._graphs.nodes import Operation

_CONSUMER = 2474  # That of TensorFlow 2.22, whose graphs we read.
# From version 22 on, a placeholder's empty shape means a scalar. Later versions only remove ops.
PRODUCER = 27


def require_readable(versions: _proto.VersionDef) -> None:
    if versions.min_consumer > _CONSUMER or _CONSUMER in versions.bad_consumers:
        raise UnimplementedError(
            f"the graph's min_consumer or bad_consumers rule out version {_CONSUMER}, which "
            "opwright reads as TensorFlow 2.22 does; upgrade opwright"
        )


def producer_for(nodes: Iterable[Operation]) -> int:
    """Returns a version that still had all the ops, since TensorFlow refuses removed ones."""
    removals = {node._bound.spec.removed_in for node in nodes}
    return min([PRODUCER, *(version - 1 for version in removals if version)])

"""Keeps a gradient from being run with other values than those that it was built for.

Gradient functions write what they know of shapes, axes and permutations into new constants, and a
feed does not reach those.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping

from opwright._base.errors import InvalidArgumentError, OpwrightError
from opwright._graphs.function import with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._graphs.records import in_gradient
from opwright._graphs.shape_functions import Inference, infer_shapes
from opwright._graphs.static_values import agrees
from opwright._types.arrays import Array


@contextlib.contextmanager
def adding_gradients(graph: Graph) -> Iterator[None]:
    """Marks the nodes that the block adds to a graph as part of a gradient."""
    before = len(graph._nodes)
    token = in_gradient.set(True)
    try:
        yield
    finally:
        in_gradient.reset(token)
    with graph._lock:
        added = itertools.islice(reversed(graph._nodes.values()), len(graph._nodes) - before)
        graph._assumptions.gradient_nodes.update(added)


def require_assumptions_hold(
    graph: Graph,
    given: Mapping[GraphTensor, Array | None],
    results: Iterable[GraphTensor],
    targets: Iterable[Operation],
) -> None:
    """Raises if replacing some tensors contradicts a value that the graph was built on.

    `given` holds the tensors that are replaced, each with its new value if that is known.
    """
    assumed = graph._assumptions.values
    changed = [x for x in given if x in assumed and _change_matters(graph, x, given)]
    if not changed:
        return
    for tensor in graph._assumptions.baked.intersection(changed):
        raise InvalidArgumentError(
            f'"{tensor.name}" cannot be given another value, as the graph was built on its static '
            "value; make it a placeholder, or use placeholder_with_default"
        )
    for node in with_callees(needed_nodes(graph, given, results, targets)):
        if node in node.graph._assumptions.gradient_nodes:
            raise InvalidArgumentError(
                f'"{changed[0].name}" cannot be given another value, as its value was known when '
                f'the gradient with node "{node.name}" was built; make it a placeholder, or use '
                "placeholder_with_default"
            )


def _change_matters(
    graph: Graph, tensor: GraphTensor, given: Mapping[GraphTensor, Array | None]
) -> bool:
    if agrees(graph._assumptions.values[tensor], given[tensor]):
        return False
    return not all(_is_unaffected(reader, given) for reader in graph._assumptions.readers[tensor])


def _is_unaffected(reader: Inference | None, given: Mapping[GraphTensor, Array | None]) -> bool:
    """Tells whether a reader is a shape function that gives the same shapes for the new values."""
    if reader is None:
        return False
    bound, inputs, _ = reader
    try:
        return infer_shapes(bound, inputs, given) == infer_shapes(bound, inputs, {})
    except OpwrightError:
        return False

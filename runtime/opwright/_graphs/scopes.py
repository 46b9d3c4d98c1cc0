"""Name scopes and control dependencies. Neither has any effect on eager calls."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from opwright._base.checks import require_type
from opwright._base.errors import ArgumentTypeError
from opwright._base.public import public
from opwright._graphs.names import check_name
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._tensors.context import changed, current
from opwright._tensors.tensor import Output, Tensor


@public
@contextlib.contextmanager
def name_scope(name: str) -> Iterator[str]:
    """Starts the names of new nodes with `name/`, after the scopes around it.

    A scope that the graph has had before gets a number. It yields the whole prefix, which ends in a
    slash; passing that enters the same scope again, and "" leaves all scopes.
    """
    context = current.get()
    if name != "":
        check_name(name, "name_scope")
    if name and not name.endswith("/"):
        wanted = context.name_scope + name
        name = f"{context.graph._new_scope(wanted) if context.graph else wanted}/"
    with changed(name_scope=name):
        yield name


@public
@contextlib.contextmanager
def control_dependencies(
    inputs: Iterable[Operation | Output[Any] | None] | None,
) -> Iterator[None]:
    """Makes new nodes run after the given nodes, or after those of the given tensors.

    Blocks add up; None in place of the list drops those around it. Eager tensors and None within
    the list, which is what eager ops return, have run already.
    """
    if isinstance(inputs, Operation | Output):
        raise ArgumentTypeError("control_dependencies takes a list; put the node in one")
    require_type(inputs, Iterable | None, "control_dependencies: inputs", "a list or None")
    nodes = [] if inputs is None else list(current.get().control_inputs)
    for item in inputs or ():
        if isinstance(item, Operation | GraphTensor):
            nodes.append(item if isinstance(item, Operation) else item._op)
        elif item is not None and not isinstance(item, Tensor):
            raise ArgumentTypeError(f"control_dependencies takes nodes and tensors, not {item!r}")
    with changed(control_inputs=tuple(dict.fromkeys(nodes))):
        yield

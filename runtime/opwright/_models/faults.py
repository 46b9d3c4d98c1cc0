"""Finds, without running anything, what would stop a SavedModel besides a missing kernel."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from opwright._base.errors import OpwrightError
from opwright._checkpoints.reader import Checkpoint
from opwright._checkpoints.saver import VARIABLE_OPS, keys_read, state_name
from opwright._graphs.function import functions_called
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import PLACEHOLDERS
from opwright._models.folder import layout
from opwright._models.state.runner import Runner
from opwright._ops.file_ops import access_of, opens_files
from opwright._resources.limits import HOW_TO_TRUST, limited
from opwright._wire import files

_NEED_FILLING = (*VARIABLE_OPS, "HashTable", "HashTableV2")
_FILLERS = ("Assign", "AssignVariableOp")
_TABLE_FILLERS = ("InitializeTable", "LookupTableImport")
_WRITERS = ("MergeV2Checkpoints", "PrintV2", "SaveV2", "WriteFile")
_READERS = ("ReadFile", "InitializeTableFromTextFile", "InitializeTableFromTextFileV2")


def faults_in_files(runner: Runner, loading: Sequence[Operation]) -> Iterator[str]:
    """Says which assets are unreadable, and whether a tensor that loading reads is too."""
    yield from map(str, runner.assets.faults)
    if keys := keys_read(loading):
        try:
            checkpoint = Checkpoint(layout.checkpoint_prefix(runner.folder))
            for key in sorted(keys):
                checkpoint.read_whole(key)
        except OpwrightError as error:
            yield str(error)


def faults_in_run(
    runner: Runner, nodes: Sequence[Operation], filled: Collection[str]
) -> Iterator[str]:
    """Says which of the nodes that a run needs must fail. `filled` comes from `filled_by`."""
    for node in nodes:
        if node.graph is runner.session.graph:
            if node.type in PLACEHOLDERS:
                yield f'nothing feeds the placeholder "{node.name}"'
            elif node.type in _NEED_FILLING and state_name(node) not in filled:
                noun = "variable" if node.type in VARIABLE_OPS else "table"
                yield f'nothing gives the {noun} "{node.name}" a value'
        if node.type in (*_WRITERS, *_READERS):
            yield from _file_faults(runner, node)


def _file_faults(runner: Runner, node: Operation) -> Iterator[str]:
    access = access_of(node._bound)
    if node.type in _WRITERS:
        if opens_files(node._bound) and access and not access.is_trusted:
            yield f'node "{node.name}" ({node.type}) may not write its file; {HOW_TO_TRUST}'
        return
    name = node._inputs[-1]
    if name._op.type != "Const" or name.name in runner.assets.feeds:
        return
    try:
        for path in name._op._bound.attrs["value"].array.flat[:1]:
            with limited(files=access), files.reading(os.fsdecode(path)):
                pass
    except OpwrightError as error:
        yield f'node "{node.name}" ({node.type}): {error}'


def filled_by(nodes: Sequence[Operation]) -> set[str]:
    """Names the variables and tables that some nodes, which include their callees', assign to."""
    passed: dict[GraphTensor, list[GraphTensor]] = defaultdict(list)
    for node in nodes:
        for function in functions_called(node):
            pairs = zip(reversed(function.arguments), reversed(node._inputs), strict=False)
            for inner, outer in [*pairs, *zip(node._outputs, function.results, strict=False)]:
                passed[inner].append(outer)

    def sources(handle: GraphTensor) -> Sequence[GraphTensor]:
        return passed.get(handle) or handle._op._inputs[:1]

    fillers = (x for x in nodes if x.type in _FILLERS or x.type.startswith(_TABLE_FILLERS))
    pending, seen = [handle for node in fillers for handle in node._inputs[:1]], set()
    for handle in pending:
        if handle not in seen:
            seen.add(handle)
            pending += sources(handle)
    return {state_name(x._op) for x in seen if x._op.type in _NEED_FILLING}

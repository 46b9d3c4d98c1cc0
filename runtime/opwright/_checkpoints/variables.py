"""Saves variables to checkpoints, and restores them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from opwright._base.checks import require_path, require_type
from opwright._base.errors import (
    AlreadyExistsError,
    ArgumentTypeError,
    InvalidArgumentError,
    OpwrightError,
)
from opwright._base.public import public
from opwright._calls.variable import Variable
from opwright._checkpoints.reader import Checkpoint, index_path, shown
from opwright._checkpoints.saver import (
    VARIABLE_OPS,
    Place,
    Saver,
    keys_read,
    other_writes,
    read_saver,
)
from opwright._checkpoints.writer import Stored, write_checkpoint
from opwright._executor.kernels import make_kernel
from opwright._ops.spec import TensorValue
from opwright._resources.node_state import NodeState
from opwright._resources.ref import Ref
from opwright._session.session import Session
from opwright._tensors.tensor import EagerTensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape, compatible
from opwright._wire.files import StrPath

Variables = Session | Mapping[str, Variable[Any]] | Iterable[Variable[Any]]


class Slot(NamedTuple):
    cell: Ref
    dtype: DType[Any]
    shape: Shape


@public
def save_variables(prefix: StrPath, variables: Variables) -> None:
    """Writes variables as a checkpoint that TensorFlow can read.

    If the save is cut off, an earlier checkpoint of that name stays whole.

    Args:
        prefix: The path of the files, without their endings ".index" and ".data-...".
        variables: Eager variables, under their own names or as a dict with the keys to use. Or a
            session, for all variables of its graph: under the names of their nodes or, if the graph
            came from a MetaGraphDef with a saver, under that saver's keys and with its tables.
    """
    require_path(prefix, "save_variables: prefix")
    slots, saver = _slots(variables), _saver_of(variables)
    places = _places(slots, saver, lambda name: slots[name].cell.is_initialized)
    values = [
        (key, TensorValue(slots[name].cell.read(), slots[name].dtype), part)
        for name, (key, part) in places.items()
    ]
    if isinstance(variables, Session):
        values += _other_values(variables, saver)
        _require_no_state_lost(os.fspath(prefix), variables, {key for key, _, _ in values})
    write_checkpoint(os.fspath(prefix), values)


def _other_values(session: Session, saver: Saver) -> list[Stored]:
    writes = other_writes(session.graph, saver)
    arrays = session.run(list(writes.values())) if writes else []
    pairs = zip(writes.items(), arrays, strict=True)
    return [(key, TensorValue(array, x.dtype), part) for ((key, part), x), array in pairs]


def _require_no_state_lost(prefix: str, session: Session, written: set[bytes]) -> None:
    """Refuses to replace a checkpoint with one that the graph's own ops could not restore."""
    if not (unwritten := keys_read(session.graph.operations) - written):
        return
    lost: list[bytes] = []
    with contextlib.suppress(OpwrightError):
        lost = sorted(unwritten.intersection(Checkpoint(prefix).entries))
    if lost:
        raise AlreadyExistsError(
            f'"{index_path(prefix)}" holds "{shown(lost[0])}", which the graph restores but this '
            "save would erase; choose another prefix, or load the graph from its .meta file"
        )


@public
def restore_variables(prefix: StrPath, variables: Variables) -> None:
    """Gives variables their values from a checkpoint: all of them or, after an error, none.

    The arguments are those of `save_variables`. The checkpoint may hold other tensors too.
    """
    require_path(prefix, "restore_variables: prefix")
    slots, saver = _slots(variables), _saver_of(variables)
    with Checkpoint.open(os.fspath(prefix)) as checkpoint:

        def is_stored(name: str) -> bool:
            return name.encode() in checkpoint.entries

        follows_saver = all(key in checkpoint.entries for key, _ in saver.places.values())
        if not follows_saver and all(map(is_stored, slots)):  # As release 0.1 saved a session.
            saver = dataclasses.replace(saver, places={})
        values = {
            name: _read(checkpoint, place, slots[name])
            for name, place in _places(slots, saver, is_stored).items()
        }
        # They are fed, since the graph's own ops may not read a checkpoint outside its folder.
        feeds = {
            x: checkpoint.read(key, x.dtype, part) for x, (key, part) in saver.other_reads.items()
        }
    if isinstance(variables, Session) and feeds:
        variables.run([], feeds, targets=saver.other_steps)
    for name, value in values.items():
        slots[name].cell.write(value)


def _saver_of(variables: Variables) -> Saver:
    return read_saver(variables.graph) if isinstance(variables, Session) else Saver()


def _places(
    names: Iterable[str], saver: Saver, is_there: Callable[[str], bool]
) -> dict[str, Place]:
    """Returns each variable's key: the saver's, or else its own name if `is_there` says so."""
    if not saver.places and not saver.other_steps:
        return {name: (name.encode(), None) for name in names}
    keys = {key for key, _ in [*saver.places.values(), *saver.other_reads.values()]}
    spare = [name for name in names if name.encode() not in keys and is_there(name)]
    return {name: (name.encode(), None) for name in spare} | saver.places


def _read(checkpoint: Checkpoint, place: Place, slot: Slot) -> Array:
    key, part = place
    value = checkpoint.read(key, slot.dtype, part)
    if not compatible(value.shape, slot.shape):
        raise InvalidArgumentError(
            f'"{shown(key)}" in "{checkpoint.index}" has shape {value.shape}, '
            f"but its variable has {slot.shape}"
        )
    return value


def _slots(variables: Variables) -> dict[str, Slot]:
    if isinstance(variables, Session):
        return dict(session_slots(variables))
    if isinstance(variables, Mapping):
        return {key: _eager_slot(variable) for key, variable in variables.items()}
    require_type(variables, Iterable, "variables", "a session, or a list or dict of variables")
    slots: dict[str, Slot] = {}
    for variable in [variables] if isinstance(variables, Variable) else variables:
        slot = _eager_slot(variable)
        if slots.setdefault(variable.name, slot).cell is not slot.cell:
            raise InvalidArgumentError(
                f'two variables are named "{variable.name}"; name them, or pass them in a dict'
            )
    return slots


def _eager_slot(variable: object) -> Slot:
    if not isinstance(variable, Variable) or not isinstance(variable.handle, EagerTensor):
        raise ArgumentTypeError(
            f"{variable!r} is not an eager variable; for those of a graph, pass the session"
        )
    return Slot(variable.handle.item(), variable.dtype, variable.shape)


def session_slots(session: Session) -> Iterator[tuple[str, Slot]]:
    for node in session.graph.operations:
        if node.type in VARIABLE_OPS:
            # A run would give a ref variable's value, where its cell is needed.
            fresh = NodeState(node.name, session._shared)
            [handle] = make_kernel(
                node._bound, session._states.setdefault((None, node.name), fresh)
            )()
            cell = handle if isinstance(handle, Ref) else handle.item()
            shape = node.attrs["shape"] if node.type == "VarHandleOp" else node.outputs[0].shape
            yield node.name, Slot(cell, node.attrs["dtype"], shape)

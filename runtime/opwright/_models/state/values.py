"""Gives a model's variables, tables and constants as eager values, shared with its session."""

from __future__ import annotations

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from opwright import _proto
from opwright._base.cached import cached_property
from opwright._base.errors import DataLossError, FailedPreconditionError
from opwright._calls.variable import BY_HANDLE, Variable
from opwright._checkpoints.variables import Slot, session_slots
from opwright._graphs.nodes import GraphTensor
from opwright._models.folder.assets import listed_assets
from opwright._models.state.bindings import handles_by_object
from opwright._models.state.runner import Runner, eagerly
from opwright._tensors.tensor import EagerTensor, Output
from opwright._types.dtypes import RESOURCE, STRING


class _SessionVariable(Variable[Any]):
    """Shares its value with a variable of a session, and is otherwise an eager variable."""

    __slots__ = ("_flags", "_node")

    def __init__(self, slot: Slot, name: str, node: str, flags: dict[str, bool]) -> None:
        self._name, self._node, self._flags, self._initializer = name, node, flags, None
        self._element, self._shape = slot.dtype, slot.shape
        self._handle = EagerTensor(np.array(slot.cell, object), RESOURCE)
        BY_HANDLE[id(self._handle)] = self

    @property
    def trainable(self) -> bool:
        return self._flags[self._node]

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._flags[self._node] = value


def state_of(runner: Runner) -> State:
    return runner.made.get(State, lambda: State(runner))


class State:
    """Gives the eager value of each of a model's objects, by its number in the object graph."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.graph = runner.session.graph
        self.outline = runner.read_outline()
        self.objects = self.outline.object_graph_def

    def described(self, number: int) -> _proto.SavedObject:
        if not 0 <= number < len(self.objects.nodes):
            raise DataLossError(f"the model refers to its object {number}, which it lacks")
        return self.objects.nodes[number]

    def concrete(self, name: str) -> _proto.SavedConcreteFunction:
        if name not in self.objects.concrete_functions:
            raise DataLossError(f'the model does not describe its function "{name}"')
        return self.objects.concrete_functions[name]

    @cached_property
    def handles(self) -> dict[int, GraphTensor]:
        """Maps the number of each variable and resource that the graph holds to its handle."""
        return handles_by_object(self.graph, self.outline) if self.objects.nodes else {}

    @cached_property
    def variables(self) -> dict[str, Variable[Any]]:
        """Maps the name of each variable's node to an eager variable that shares its value."""
        traits = self._traits()
        variables: dict[str, Variable[Any]] = {}
        for node, slot in session_slots(self.runner.session):
            name, trainable = traits.get(node, (node, not traits and slot.dtype.kind == "float"))
            self.runner.trainable.setdefault(node, trainable)
            variables[node] = _SessionVariable(slot, name, node, self.runner.trainable)
        return variables

    def _traits(self) -> dict[str, tuple[str, bool]]:
        """Maps the node of each listed variable to its name, and to whether it is trainable."""
        if self.objects.nodes:
            listed = {x._op.name: self.objects.nodes[n].variable for n, x in self.handles.items()}
            return {node: (each.name or node, each.trainable) for node, each in listed.items()}
        trainable = set(self._collection("trainable_variables"))
        return {
            node: (node, node in trainable) for node in [*self._collection("variables"), *trainable]
        }

    def _collection(self, key: str) -> list[str]:
        collection = self.outline.collection_def.get(key, _proto.CollectionDef())
        try:
            listed = map(_proto.VariableDef.FromString, collection.bytes_list.value)
            names = [*collection.node_list.value, *(each.variable_name for each in listed)]
        except DecodeError:
            raise DataLossError(f'the model\'s list of "{key}" is damaged') from None
        return [name.partition(":")[0] for name in names]

    def handle(self, tensor: GraphTensor) -> Output[Any]:
        """Returns the variable or the resource that a node of the graph holds."""
        if tensor._op.name in self.variables:
            return self.variables[tensor._op.name]
        with eagerly():
            return self.runner.made.get(
                tensor, lambda: EagerTensor(self.runner.run(tensor, {}), RESOURCE)
            )

    def value(self, number: int) -> Output[Any]:
        """Returns what a function gets when it captures an object."""
        described = self.described(number)
        match described.WhichOneof("kind"):
            case "variable" | "resource" if number in self.handles:
                return self.handle(self.handles[number])
            case "constant":
                node = self.graph.operation(described.constant.operation)
                if node.type == "Const":
                    return self.runner.made.get(
                        node, lambda: EagerTensor(*node._bound.attrs["value"])
                    )
            case "asset":
                assets, index = listed_assets(self.outline), described.asset.asset_file_def_index
                if 0 <= index < len(assets):
                    return self.asset(assets[index].tensor_info.name)
        raise FailedPreconditionError(
            f"the model's graph holds no value for its object {number}; export the model again"
        )

    def asset(self, tensor: str) -> EagerTensor:
        return EagerTensor(np.array(self.runner.assets.feeds[tensor], object), STRING)

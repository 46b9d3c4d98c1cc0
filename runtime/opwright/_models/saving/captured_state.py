"""Gives the eager variables and tables that saved functions use a place in the model's graph."""

from __future__ import annotations

import re
from typing import Any, Protocol, runtime_checkable

from opwright import _proto
from opwright._base.errors import FailedPreconditionError, UnimplementedError
from opwright._calls.variable import BY_HANDLE
from opwright._checkpoints.writer import Stored
from opwright._functions.backward import building
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.scopes import control_dependencies
from opwright._models.folder.layout import MAIN_OP
from opwright._ops.registry import call_op
from opwright._ops.spec import TensorValue
from opwright._resources.ref import Ref
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType, as_dtype


@runtime_checkable
class _Table(Protocol):
    key_dtype: DType[Any]
    value_dtype: DType[Any]
    value_shape: tuple[int, ...]
    is_mutable: bool
    is_initialized: bool

    def listed(self) -> tuple[Array, Array]: ...


class CapturedState:
    """Builds the nodes that hold, restore and save the state, as TensorFlow 1 would.

    Attributes:
        tensors: What the checkpoint must hold.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.tensors: list[Stored] = []
        self._handles: dict[int, GraphTensor] = {}  # By the id of what a handle points to.
        self._variables: list[_proto.VariableDef] = []
        self._reads: list[GraphTensor] = []
        self._restores: list[Operation] = []
        self._fills: list[Operation] = []
        with building(graph):
            self._prefix = call_op("PlaceholderWithDefault", "model", shape=(), name="save/Const")

    def handle(self, live: Tensor) -> GraphTensor:
        held = live.item() if isinstance(live, EagerTensor) else live
        if id(held) not in self._handles:
            if isinstance(held, Ref):
                self._handles[id(held)] = self._add_variable(live, held)
            elif isinstance(held, _Table):
                self._handles[id(held)] = self._add_table(held)
            else:
                raise UnimplementedError(
                    f"it uses a {type(held).__name__}, but only variables and tables can be saved"
                )
        return self._handles[id(held)]

    def _add_variable(self, live: Tensor, cell: Ref) -> GraphTensor:
        variable, array = BY_HANDLE.get(id(live)), cell.read()
        dtype = as_dtype(array.dtype) if variable is None else variable.dtype
        shape = cell.shape if variable is None else variable.shape
        wanted = re.sub(
            r"[^\w./-]", "_", cell.name if variable is None else variable.name, flags=re.A
        )
        name = self.graph._unique_name(wanted.lstrip("_-/") or "Variable")
        with building(self.graph):
            handle: GraphTensor = call_op(
                "VarHandleOp", dtype=dtype, shape=shape, shared_name=name, name=name
            )
            read = call_op("ReadVariableOp", handle, dtype=dtype, name=f"{name}/Read")
            stored = self._store(name, TensorValue(array, dtype), read)
            self._restores.append(
                call_op("AssignVariableOp", handle, stored, name=f"{name}/Assign")
            )
        self._variables.append(
            _proto.VariableDef(
                variable_name=handle.name,
                initializer_name=self._restores[-1].name,
                snapshot_name=read.name,
                is_resource=True,
                trainable=variable is not None and variable.trainable,
            )
        )
        return handle

    def _add_table(self, table: _Table) -> GraphTensor:
        dtypes: dict[str, Any] = {"Tkeys": table.key_dtype, "Tvalues": table.value_dtype}
        if not table.is_initialized:
            raise FailedPreconditionError("it uses a table that is not filled yet")
        keys, values = map(EagerTensor, table.listed(), dtypes.values())
        name = self.graph._unique_name("table")
        attrs: dict[str, Any] = {"key_dtype": table.key_dtype, "value_dtype": table.value_dtype}
        op = "MutableHashTableV2" if table.is_mutable else "HashTableV2"
        if table.value_shape:
            op, attrs["value_shape"] = "MutableHashTableOfTensorsV2", table.value_shape
        with building(self.graph):
            handle: GraphTensor = call_op(op, **attrs, shared_name=name, name=name)
            if not table.is_mutable:
                self._fills.append(call_op("LookupTableImportV2", handle, keys, values))
                return handle
            reads = call_op("LookupTableExportV2", handle, **dtypes)
            stored = [
                self._store(f"{name}-{part}", TensorValue(x.numpy(), x.dtype), read)
                for part, x, read in zip(("keys", "values"), (keys, values), reads, strict=True)
            ]
            self._restores.append(call_op("LookupTableImportV2", handle, *stored))
        return handle

    def _store(self, key: str, value: TensorValue, read: GraphTensor) -> GraphTensor:
        """Puts a value into the checkpoint, and returns the tensor that reads it from there."""
        self.tensors.append((key.encode(), value, None))
        self._reads.append(read)
        restored: list[GraphTensor] = call_op(
            "RestoreV2", self._prefix, [key], [""], dtypes=[value.dtype], name="save/RestoreV2"
        )
        return restored[0]

    def finish(self, message: _proto.MetaGraphDef) -> None:
        """Adds the nodes that a loader runs, and names them in the message."""
        for variable in self._variables:
            for key in ["variables", "trainable_variables"][: 1 + variable.trainable]:
                message.collection_def[key].bytes_list.value.append(variable.SerializeToString())
        with building(self.graph):
            if self._fills:
                message.collection_def[MAIN_OP].node_list.value.append(
                    _after(self._fills, "fill_tables")
                )
            if self.tensors:
                keys = [key for key, _, _ in self.tensors]
                save = call_op("SaveV2", self._prefix, keys, [""] * len(keys), self._reads)
                with control_dependencies([save]):
                    saved = call_op("Identity", self._prefix, name="save/control_dependency")
                message.saver_def.filename_tensor_name = self._prefix.name
                message.saver_def.save_tensor_name = saved.name
                message.saver_def.restore_op_name = _after(self._restores, "save/restore_all")
                message.saver_def.version = _proto.SaverDef.V2


def _after(nodes: list[Operation], name: str) -> str:
    with control_dependencies(nodes):
        group: Operation = call_op("NoOp", name=name)
    return group.name

"""Adds a saver to a model that TensorFlow 2 wrote without one, as `experimental_skip_saver` does.

TensorFlow restores such a model from its objects. We give its graph the nodes that do the same, so
that loading, pickling and saving need no second way.
"""

from __future__ import annotations

from opwright import _proto
from opwright._base.errors import UnimplementedError
from opwright._checkpoints.reader import OBJECT_GRAPH_KEY, Checkpoint, shown
from opwright._functions.backward import building
from opwright._graphs.graph import Graph
from opwright._graphs.scopes import control_dependencies
from opwright._models.state.bindings import ObjectPaths, handles_by_object
from opwright._ops.registry import call_op
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._types.dtypes import STRING
from opwright._wire.tensor_proto import read_dtype, read_shape


def add_saver(graph: Graph, message: _proto.MetaGraphDef, checkpoint: Checkpoint) -> None:
    """Adds nodes that restore and save each variable in the checkpoint, to graph and message."""
    objects, handles = message.object_graph_def.nodes, handles_by_object(graph, message)
    paths, size = ObjectPaths(message.object_graph_def), len(graph.operations)
    saved: dict[bytes, Tensor] = {}
    restores = []
    with building(graph):
        prefix = call_op("Placeholder", dtype=STRING, shape=(), name="saver_filename")
        for key in checkpoint.names:
            if key == OBJECT_GRAPH_KEY:
                saved[key] = EagerTensor(checkpoint.read(key, STRING), STRING)
                continue
            number = paths.find(shown(key))
            if not 0 <= number < len(objects) or not objects[number].HasField("variable"):
                raise UnimplementedError(
                    f'it has no saver, and "{shown(key)}" is not the value of a variable; '
                    "export it without experimental_skip_saver"
                )
            variable = objects[number].variable
            dtype, shape = read_dtype(variable.dtype), read_shape(variable.shape)
            if number not in handles:
                name = graph._unique_name(f"object_{number}")
                handles[number] = call_op(
                    "VarHandleOp", dtype=dtype, shape=shape, shared_name=name, name=name
                )
            [stored] = call_op("RestoreV2", prefix, [key], [""], dtypes=[dtype])
            restores.append(call_op("AssignVariableOp", handles[number], stored))
            saved[key] = call_op("ReadVariableOp", handles[number], dtype=dtype)
        save = call_op("SaveV2", prefix, list(saved), [""] * len(saved), list(saved.values()))
        with control_dependencies([save]):
            message.saver_def.save_tensor_name = call_op("Identity", prefix).name
        with control_dependencies(restores):
            message.saver_def.restore_op_name = call_op("NoOp", name="restore_all").name
    message.saver_def.filename_tensor_name = prefix.name
    message.saver_def.version = _proto.SaverDef.V2
    message.graph_def.node.extend(graph.to_graph_def().node[size:])

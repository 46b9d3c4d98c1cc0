"""All that the standard kernels use of the runtime, besides its public names and `_proto`.

Each name is imported on first use, so that an eager call loads neither sessions nor protobuf.
"""

from typing import TYPE_CHECKING

from opwright._base.lazy_exports import lazy_names

if TYPE_CHECKING:
    from opwright._base.arrays import Unread
    from opwright._base.locks import call_in_forked_child, holding, new_lock
    from opwright._base.ref import Ref
    from opwright._base.state import limited, run_options, wait_for
    from opwright._calls.dispatch import bind
    from opwright._checkpoints.reader import Checkpoint, index_path
    from opwright._checkpoints.slices import Part, parse_part
    from opwright._checkpoints.writer import merge_checkpoints, write_checkpoint
    from opwright._doors.old_pickles import note_moves
    from opwright._functions.gradients import call_gradient
    from opwright._functions.loop_gradients import while_gradient
    from opwright._graphs.function import BRANCHES, CALLS, LOOPS
    from opwright._ops.bound import BoundOp
    from opwright._ops.kernel_call import kernel_function, make_kernel, run_eagerly
    from opwright._ops.registry import find_op, kernels, later_ops, pass_loaders, require_op
    from opwright._ops.spec import OpSpec, TensorValue, parse_spec
    from opwright._session.steps import Program, Readers, Step, Value, readers_of
    from opwright._tensors.compact import CompactTensor
    from opwright._tensors.context import current
    from opwright._tensors.tensor import EagerTensor
    from opwright._wire.cursor import Cursor, varints
    from opwright._wire.files import append_bytes, read_bytes, replacing
    from opwright._wire.tensor_proto import (
        parse_tensor,
        read_dtype,
        read_shape,
        read_tensor,
        serialize_tensor,
    )
else:
    __getattr__ = lazy_names(
        globals(),
        {
            "opwright._base.arrays": "Unread",
            "opwright._base.locks": "call_in_forked_child holding new_lock",
            "opwright._base.ref": "Ref",
            "opwright._base.state": "limited run_options wait_for",
            "opwright._calls.dispatch": "bind",
            "opwright._checkpoints.reader": "Checkpoint index_path",
            "opwright._checkpoints.slices": "Part parse_part",
            "opwright._checkpoints.writer": "merge_checkpoints write_checkpoint",
            "opwright._doors.old_pickles": "note_moves",
            "opwright._functions.gradients": "call_gradient",
            "opwright._functions.loop_gradients": "while_gradient",
            "opwright._graphs.function": "BRANCHES CALLS LOOPS",
            "opwright._ops.bound": "BoundOp",
            "opwright._ops.kernel_call": "kernel_function make_kernel run_eagerly",
            "opwright._ops.registry": "find_op kernels later_ops pass_loaders require_op",
            "opwright._ops.spec": "OpSpec TensorValue parse_spec",
            "opwright._session.steps": "Program Readers Step Value readers_of",
            "opwright._tensors.compact": "CompactTensor",
            "opwright._tensors.context": "current",
            "opwright._tensors.tensor": "EagerTensor",
            "opwright._wire.cursor": "Cursor varints",
            "opwright._wire.files": "append_bytes read_bytes replacing",
            "opwright._wire.tensor_proto": (
                "parse_tensor read_dtype read_shape read_tensor serialize_tensor"
            ),
        },
    )

__all__ = [
    "BRANCHES",
    "CALLS",
    "LOOPS",
    "BoundOp",
    "Checkpoint",
    "CompactTensor",
    "Cursor",
    "EagerTensor",
    "OpSpec",
    "Part",
    "Program",
    "Readers",
    "Ref",
    "Step",
    "TensorValue",
    "Unread",
    "Value",
    "append_bytes",
    "bind",
    "call_gradient",
    "call_in_forked_child",
    "current",
    "find_op",
    "holding",
    "index_path",
    "kernel_function",
    "kernels",
    "later_ops",
    "limited",
    "make_kernel",
    "merge_checkpoints",
    "new_lock",
    "note_moves",
    "parse_part",
    "parse_spec",
    "parse_tensor",
    "pass_loaders",
    "read_bytes",
    "read_dtype",
    "read_shape",
    "read_tensor",
    "readers_of",
    "replacing",
    "require_op",
    "run_eagerly",
    "run_options",
    "serialize_tensor",
    "varints",
    "wait_for",
    "while_gradient",
    "write_checkpoint",
]

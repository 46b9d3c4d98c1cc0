"""Keeps a GraphDef's library of functions, and looks up each node's op or function."""

from __future__ import annotations

import functools
import warnings
import zlib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError, EncodeError

from opwright import _proto
from opwright._base.errors import (
    InvalidArgumentError,
    OpwrightError,
    ResourceExhaustedError,
    located,
)
from opwright._base.locks import new_lock
from opwright._graphs.function import Function
from opwright._models import legacy
from opwright._models.attrs import StoredAttrs, bind_stored, read_signature
from opwright._models.file_access import confine
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._ops.registry import find_op, require_op
from opwright._ops.spec import CALLS, OpSpec
from opwright._resources.paths import FileAccess
from opwright._types.shapes import Shape
from opwright._wire.tensor_proto import read_shape

# A function that passes ever larger attrs to itself would have no end of instances.
_MAX_INSTANCE_BYTES = 2**24
_BYTES_AN_INSTANCE = 2**10
_LOWERED = "_lower_using_switch_merge"


class Binding(NamedTuple):
    """Pairs the op that a node runs with the one that names its outputs. A call has two."""

    bound: BoundOp
    declared: BoundOp


class Instance(NamedTuple):
    """Describes a stored function, or an op in the place of one, with its attrs settled.

    Attributes:
        runs_all_state: Whether a call runs every stateful node, even one that nothing needs.
    """

    name: str
    definition: _proto.FunctionDef | None
    declared: BoundOp
    attrs: StoredAttrs
    runs_all_state: bool


class FunctionLibrary(MutableMapping[str, Function]):
    """Holds a file's functions, and reads each when it is first asked for.

    One with attrs is read once for each of their values, under a name of its own. All is kept as
    bytes, since any part of a parsed message keeps the whole alive, weights included.

    Attributes:
        access: The files that the ops of its functions may reach, or None for all.
    """

    def __init__(
        self, message: _proto.GraphDef, read: Callable[[FunctionLibrary, Instance], Function]
    ):
        self.access: FileAccess | None = None
        self.producer = message.versions.producer or message.version
        self._read = read
        functions = message.library.function
        self._stored = {f.signature.name: f.SerializeToString() for f in functions}
        self._signatures = {f.signature.name: f.signature.SerializeToString() for f in functions}
        self._gradients = {g.function_name: g.gradient_func for g in message.library.gradient}
        self._instances: dict[str, tuple[str, dict[str, bytes], bool]] = {}
        self._instance_names: dict[object, str] = {}
        self._instance_bytes = 0
        self._functions: dict[str, Function] = {}
        self._bindings: dict[object, Binding] = {}
        self._extras: dict[object, bytes] = {}
        self._shapes: dict[bytes, Sequence[Shape]] = {}
        self._lock = new_lock()

    def __contains__(self, name: object) -> bool:
        return name in self._functions or name in self._stored or name in self._instances

    def __getitem__(self, name: str) -> Function:
        with self._lock:
            if name not in self._functions:
                if name not in self:
                    raise KeyError(name)
                self._functions[name] = self._load(name)
            return self._functions[name]

    def __setitem__(self, name: str, function: Function) -> None:
        self._functions[name] = function

    def __delitem__(self, name: str) -> None:
        del self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored | self._instances | self._functions)

    def __len__(self) -> int:
        return len(self._stored | self._instances | self._functions)

    def confine(self, access: FileAccess | None) -> None:
        """Sets the access of the functions that have been read, and of those that will be."""
        with self._lock:
            self.access = access
            for function in self._functions.values():
                confine(function.graph.operations, access)

    def write_stored(self, message: _proto.FunctionDefLibrary) -> None:
        """Adds the file's functions as they were."""
        for data in self._stored.values():
            message.function.add().ParseFromString(data)
        for name, gradient in self._gradients.items():
            message.gradient.add(function_name=name, gradient_func=gradient)

    def _load(self, name: str) -> Function:
        original, serialized, runs_all_state = self._instances.get(name, (name, {}, False))
        try:
            given = {key: _proto.AttrValue.FromString(data) for key, data in serialized.items()}
            declared, attrs = self._declare(original, given)
            data = self._stored.get(original)
            definition = None if data is None else _proto.FunctionDef.FromString(data)
            function = self._read(self, Instance(name, definition, declared, attrs, runs_all_state))
            confine(function.graph.operations, self.access)
            if original in self._gradients:
                function._set_gradient(self._instance_name(self._gradients[original], attrs))
        except OpwrightError as error:
            raise located(error, f'function "{original}"') from None
        except (DecodeError, EncodeError):
            raise ResourceExhaustedError(f'function "{original}" nests attrs too deep') from None
        return function

    def _declare(self, name: str, given: StoredAttrs) -> tuple[BoundOp, StoredAttrs]:
        """Binds the signature of a function or an op, and returns the attrs with defaults too."""
        if name in self._stored:
            signature = _proto.OpDef.FromString(self._signatures[name])
            stated = [attr for attr in signature.attr if attr.HasField("default_value")]
            given = {**{attr.name: attr.default_value for attr in stated}, **given}
            spec = read_signature(signature)
        else:
            spec = require_op(name).spec
        return bind_stored(spec, given, self.name_function), given

    def name_function(self, reference: _proto.NameAttrList, prunes: bool = True) -> str:
        """Returns the name under which this library has the function of a func attr."""
        return self._instance_name(reference.name, reference.attr, prunes)

    def _instance_name(self, name: str, attrs: StoredAttrs, prunes: bool = True) -> str:
        runs_all_state = False
        if name in self._stored:
            signature = _proto.OpDef.FromString(self._signatures[name])
            names = [attr.name for attr in signature.attr]
            runs_all_state = signature.is_stateful and not (prunes or signature.control_output)
            if not names and not runs_all_state:
                return name
        elif op := find_op(name):
            names = list(op.spec.attrs)
        else:
            return name  # Only a run that calls it is stopped.
        values = {n: attrs[n].SerializeToString(deterministic=True) for n in names if n in attrs}
        key = name, *values.items(), *["all state"] * runs_all_state
        if key not in self._instance_names:
            self._instance_bytes += _BYTES_AN_INSTANCE + sum(map(len, values.values()))
            if self._instance_bytes > _MAX_INSTANCE_BYTES:
                raise ResourceExhaustedError(
                    f'"{name}" is called with too many different attrs; does its recursion end?'
                )
            wanted = f"{name}_{zlib.crc32(repr(key).encode()):08x}"
            while wanted in self:
                wanted += "_"
            self._instance_names[key] = wanted
            self._instances[wanted] = name, values, runs_all_state
        return self._instance_names[key]

    def bind(self, op: str, attrs: StoredAttrs) -> Binding | None:
        """Settles a node's op, once for all equal nodes. None means that the op is unknown."""
        if op in self._stored:
            declared, _ = self._declare(op, attrs)
            return Binding(
                _call_of(self._instance_name(op, attrs, prunes=False), declared), declared
            )
        if (found := find_op(op) or find_op(legacy.SUCCESSORS.get(op, op))) is None:
            return None
        prunes = _prunes(op, attrs)
        if op == "Const":  # Its key would be one more copy of the weights.
            binding = self._bind_op(found.spec, attrs, prunes)
            claimed, value = binding.bound.attrs["dtype"], binding.bound.attrs["value"]
            if value.dtype is not claimed:
                raise InvalidArgumentError(
                    f"its dtype is {claimed}, but its value is {value.dtype}"
                )
            return binding
        values = [attrs[n].SerializeToString() if n in attrs else None for n in found.spec.attrs]
        key = op, prunes, *values
        if key not in self._bindings:
            self._bindings[key] = self._bind_op(found.spec, attrs, prunes)
        return self._bindings[key]

    def _bind_op(self, spec: OpSpec, attrs: StoredAttrs, prunes: bool) -> Binding:
        bound = bind_stored(spec, attrs, functools.partial(self.name_function, prunes=prunes))
        bound = legacy.with_todays_meaning(bound, self.producer)
        return Binding(bound, bound)

    def extras(self, node: _proto.NodeDef, attrs: StoredAttrs, known: OpSpec) -> bytes:
        """Serializes the fields of a node that no run needs, but that an export puts back."""
        unknown = {name: value for name, value in attrs.items() if name not in known.attrs}
        if not unknown and not node.device:
            return b""
        for name in unknown:
            if not name.startswith("_") and node.op not in self._stored:
                complaint = f'{node.op} has no attr "{name}" here, so it is ignored'
                warnings.warn(complaint, stacklevel=1)
        data = _proto.NodeDef(device=node.device, attr=unknown).SerializeToString()
        return self._extras.setdefault(data, data)

    def stored_shapes(self, extras: bytes) -> Sequence[Shape]:
        """Returns the `_output_shapes` among a node's extras."""
        if extras not in self._shapes:
            stored = _proto.NodeDef.FromString(extras).attr["_output_shapes"]
            self._shapes[extras] = tuple(map(read_shape, stored.list.shape))
        return self._shapes[extras]


def _prunes(op: str, attrs: StoredAttrs) -> bool:
    """Tells whether TensorFlow runs only what a function's results and `control_ret` need.

    It does for the nodes that tf.function makes. TensorFlow 1's functions name no effects, and the
    nodes that call them run all that have state.
    """
    return op in CALLS or (_LOWERED in attrs and attrs[_LOWERED].b)


def _call_of(function: str, declared: BoundOp) -> BoundOp:
    dtypes = {"Tin": declared.input_dtypes, "Tout": declared.output_dtypes}
    return bind_by_name("StatefulPartitionedCall", **dtypes, f=function)

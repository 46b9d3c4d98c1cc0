"""Holds a call to the definition that TensorFlow has of its op, which may be older or newer."""

from __future__ import annotations

import functools
from typing import Any

from google.protobuf import text_format

from opwright import _proto
from opwright._base.errors import FailedPreconditionError
from opwright._ops.bound import BoundOp
from opwright._ops.spec import REQUIRED, Attr, OpSpec
from opwright._tensorflow.libraries import definition_in_tensorflow
from opwright._wire.attr_values import write_attr
from opwright._wire.tensor_proto import read_constant, write_tensor


def attrs_for_tensorflow(bound: BoundOp) -> list[tuple[Attr, Any]]:
    """Returns the attrs of a call, and never a default that the loaded op does not have.

    The default of an attr that the loaded op lacks is left out. One that differs is refused.
    """
    spec = bound.spec
    known, differing = _compare(spec)
    for name, (ours, theirs) in differing.items():
        if _text(spec.attrs[name], bound.attrs[name]) == ours:
            raise FailedPreconditionError(
                f"{spec.name}: the default of {name} is {ours} in its package, but the op that "
                f"TensorFlow has loaded has {theirs}; the package and the compiled op must come "
                "from the same definitions"
            )
    # An eager call can pass only a function's name, so TensorFlow fills in such a default itself.
    known = known - {attr.name for attr in spec.function_attrs}
    given = [(attr, bound.attrs[name]) for name, attr in spec.attrs.items()]
    return [(attr, value) for attr, value in given if attr.name in known or value != attr.default]


@functools.lru_cache(4096)
def _compare(spec: OpSpec) -> tuple[set[str], dict[str, tuple[str, str]]]:
    """Returns the names of the loaded op's attrs, and both forms of each default that differs."""
    definition = _proto.OpDef.FromString(definition_in_tensorflow(spec.name).SerializeToString())
    loaded = {attr.name: attr for attr in definition.attr}
    differing = {}
    for attr in spec.explicit_attrs:
        if attr.name in loaded and attr.default is not REQUIRED and not attr.is_overridden:
            ours, theirs = _text(attr, attr.default), "no default"
            if loaded[attr.name].HasField("default_value"):
                theirs = _message_text(loaded[attr.name].default_value)
            if ours != theirs:
                differing[attr.name] = ours, theirs
    return set(loaded), differing


def _text(attr: Attr, value: Any) -> str:
    write_attr(attr, value, message := _proto.AttrValue())
    return _message_text(message)


def _message_text(message: _proto.AttrValue) -> str:
    """Returns a text that is the same for all encodings of one value. It rewrites the message."""
    if message.WhichOneof("value") is None:
        message.list.SetInParent()
    for tensor in [message.tensor] if message.HasField("tensor") else message.list.tensor:
        value = read_constant(tensor)
        tensor.Clear()
        write_tensor(value, tensor)
    return f"{{{text_format.MessageToString(message, as_one_line=True)}}}"

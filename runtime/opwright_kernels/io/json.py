"""DecodeJSONExample, which converts Example messages from JSON to their binary form."""

from __future__ import annotations

import json
import struct

from google.protobuf import json_format

import opwright as ow
from opwright import Array, _proto
from opwright._doors.files import varints
from opwright_kernels.strings._arrays import each
from opwright_kernels.support.shapes import like_first

_VARINT_VALUE, _FLOAT_VALUE = b"\x08", b"\x0d"  # The tags of field 1 with these wire types.


@ow.kernel("DecodeJSONExample")
def decode_json_example(texts: Array) -> Array:
    return each(_serialized_example, texts)


ow.shape_function("DecodeJSONExample")(like_first)
ow.not_differentiable("DecodeJSONExample")


def _serialized_example(text: bytes) -> bytes:
    """Gives TensorFlow's very bytes: features keep their order, and numbers are not packed."""
    try:
        fields = json.loads(text)
        if not isinstance(fields, dict):
            raise ValueError("it must be an object in braces")
        example = json_format.ParseDict(fields, _proto.Example())
    except (ValueError, RecursionError, json_format.ParseError) as error:
        raise ValueError(f"{text[:40]!r} is not an Example in JSON: {error}") from None
    if not example.HasField("features"):
        return b""
    entries = (
        _field(1, key.encode()) + _field(2, _serialized_feature(example.features.feature[key]))
        for key in fields["features"].get("feature") or ()
    )
    return _field(1, b"".join(_field(1, entry) for entry in entries))


def _serialized_feature(feature: _proto.Feature) -> bytes:
    if feature.HasField("float_list"):
        floats = (_FLOAT_VALUE + struct.pack("<f", x) for x in feature.float_list.value)
        return _field(2, b"".join(floats))
    if feature.HasField("int64_list"):
        integers = (_VARINT_VALUE + varints(x % 2**64) for x in feature.int64_list.value)
        return _field(3, b"".join(integers))
    return feature.SerializeToString()


def _field(number: int, payload: bytes) -> bytes:
    """Encodes a field that holds a string or a message."""
    return varints(number << 3 | 2, len(payload)) + payload

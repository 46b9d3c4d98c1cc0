"""Protobuf messages and the tensors in them. Importing this loads protobuf."""

from opwright._wire.messages import read_message
from opwright._wire.tensor_proto import (
    parse_tensor,
    read_dtype,
    read_shape,
    read_sizes,
    read_tensor,
    read_values,
    serialize_tensor,
)

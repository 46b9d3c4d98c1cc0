"""Lists of tensors that a graph holds as constants."""

from __future__ import annotations

from google.protobuf.message import DecodeError

import opwright as ow
from opwright import _proto
from opwright._doors.files import Cursor
from opwright._doors.messages import read_dtype, read_shape, read_tensor
from opwright._doors.state import Unread
from opwright_kernels.state._tensor_list import TensorList
from opwright_kernels.support.checks import require

_TYPE_NAME = "tensorflow::TensorList"


def stored_list(stored: Unread) -> TensorList:
    message = _proto.TensorProto.FromString(stored.message)
    try:
        if message.tensor_content:  # Like a string: its length, and then the variant's message.
            cursor = Cursor(message.tensor_content)
            message.variant_val.add().ParseFromString(cursor.take(cursor.varint()))
        kinds = [variant.type_name for variant in message.variant_val]
        require(kinds == [_TYPE_NAME], f"the input must be a tensor list, not {kinds}")
        return _read_list(message.variant_val[0])
    except DecodeError:
        raise ow.DataLossError("the stored list is damaged") from None


def _read_list(variant: _proto.VariantTensorDataProto) -> TensorList:
    """Decodes a stored list.

    Its metadata has the indices of unset elements, the dtype, the limit and the shape.
    """
    cursor, tensors = Cursor(variant.metadata), list(map(read_tensor, variant.tensors))
    unset = set(cursor.varints(cursor.varint()))
    dtype, limit = read_dtype(cursor.varint()), cursor.varint()
    shape = read_shape(_proto.TensorShapeProto.FromString(cursor.take(cursor.remaining)))
    length = len(unset) + len(tensors)
    require(max(unset, default=-1) < length, "a stored list has an unset element past its end")
    require(all(x.dtype is dtype for x in tensors), f"a stored list of {dtype} holds another dtype")
    indices = (index for index in range(length) if index not in unset)
    empty = TensorList(dtype, shape, max_length=limit if limit < 2**31 else -1)
    return empty.changed(length, zip(indices, (x.array for x in tensors), strict=True))

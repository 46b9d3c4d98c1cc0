"""Lists of tensors that a graph holds as constants."""

from __future__ import annotations

from google.protobuf.message import DecodeError

import opwright as ow
from opwright import _proto
from opwright._arrays import Unread
from opwright._formats.cursor import Cursor
from opwright._tensor_proto import read_dtype, read_shape, read_tensor
from opwright_kernels.support.checks import require
from opwright_kernels.support.tensor_list import TensorList


def stored_list(stored: Unread) -> TensorList:
    """Its metadata is the counted indices of unset elements, the dtype, the limit and the shape."""
    variants = _proto.TensorProto.FromString(stored.message).variant_val
    kinds = [variant.type_name for variant in variants]
    require(kinds == ["tensorflow::TensorList"], f"the input must be a tensor list, not {kinds}")
    cursor, tensors = Cursor(variants[0].metadata), list(map(read_tensor, variants[0].tensors))
    unset = set(cursor.varints(cursor.varint()))
    dtype, limit = read_dtype(cursor.varint()), cursor.varint()
    try:
        shape = read_shape(_proto.TensorShapeProto.FromString(cursor.take(cursor.remaining)))
    except DecodeError:
        raise ow.DataLossError("the element shape of a stored list is damaged") from None
    length = len(unset) + len(tensors)
    require(max(unset, default=-1) < length, "a stored list has an unset element past its end")
    require(all(x.dtype is dtype for x in tensors), f"a stored list of {dtype} holds another dtype")
    indices = (index for index in range(length) if index not in unset)
    empty = TensorList(dtype, shape, max_length=limit if limit < 2**31 else -1)
    return empty.changed(length, zip(indices, (x.array for x in tensors), strict=True))

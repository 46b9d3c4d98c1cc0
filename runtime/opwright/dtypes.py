"""Scalar types for the dtypes that NumPy lacks, as in `Output[dtypes.bfloat16]`.

Each also names its dtype wherever one is expected. They have no instances: the values are
ml_dtypes' numbers, plain integers (the quantized dtypes) or Python objects.
"""

import numpy as np

__all__ = [
    "bfloat16",
    "float4_e2m1fn",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "int2",
    "int4",
    "qint8",
    "qint16",
    "qint32",
    "quint8",
    "quint16",
    "resource",
    "uint2",
    "uint4",
    "variant",
]


class bfloat16(np.generic):
    """A 16-bit float with float32's range."""


class float4_e2m1fn(np.generic):
    """A 4-bit float without infinities or NaN."""


class float8_e4m3b11fnuz(np.generic):
    """Like float8_e4m3fnuz, with an exponent bias of 11."""


class float8_e4m3fn(np.generic):
    """An 8-bit float with 4 exponent bits and no infinities."""


class float8_e4m3fnuz(np.generic):
    """Like float8_e4m3fn, without a negative zero."""


class float8_e5m2(np.generic):
    """An 8-bit float with 5 exponent bits."""


class float8_e5m2fnuz(np.generic):
    """Like float8_e5m2, without infinities or a negative zero."""


class int2(np.generic):
    """A signed 2-bit integer."""


class int4(np.generic):
    """A signed 4-bit integer."""


class uint2(np.generic):
    """An unsigned 2-bit integer."""


class uint4(np.generic):
    """An unsigned 4-bit integer."""


class qint8(np.generic):
    """A quantized number stored as int8."""


class qint16(np.generic):
    """A quantized number stored as int16."""


class qint32(np.generic):
    """A quantized number stored as int32."""


class quint8(np.generic):
    """A quantized number stored as uint8."""


class quint16(np.generic):
    """A quantized number stored as uint16."""


class resource(np.generic):
    """A handle to state, such as a variable or a queue."""


class variant(np.generic):
    """A value that is not an array, such as a list of tensors."""

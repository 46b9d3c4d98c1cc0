"""Works out which dtype TensorFlow gives to a Python value."""

from opwright import as_dtype
from opwright._doors.calls import choose_dtype, claim
from opwright_codegen._definitions.model import Attr


def dtype_of_constant(value: object, attr: Attr) -> str:
    """Returns the OpDef's default if that can hold the value, and else the value's own dtype.

    Unlike in opwright, the value's own dtype comes first if it is among the attr's allowed values.
    """
    _, own = found = claim(value)
    if not isinstance(attr.default, str) or own.name in (attr.allowed or ()):
        return own.name
    return choose_dtype([found], as_dtype(attr.default)).name

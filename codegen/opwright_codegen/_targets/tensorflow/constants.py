"""Works out which dtype TensorFlow gives to a Python value."""

from opwright import as_dtype
from opwright._doors.calls import choose_dtype, claim
from opwright_codegen._definitions.model import Attr


def dtype_of_constant(value: object, attr: Attr, in_graph: bool) -> str:
    """Returns the OpDef's default if that can hold the value, and else the value's own dtype.

    A graph prefers the value's own dtype if the attr lists that among its allowed values.
    """
    _, own = found = claim(value)
    if not isinstance(attr.default, str) or (in_graph and own.name in (attr.allowed or ())):
        return own.name
    return choose_dtype([found], as_dtype(attr.default)).name

"""Asks opwright's runtime which dtype it gives to a Python value."""

from opwright import as_dtype
from opwright._doors.calls import choose_dtype, claim
from opwright_codegen._definitions.model import Attr


def dtype_of_constant(value: object, attr: Attr, position: int) -> str:
    default = attr.api_default
    if isinstance(default, tuple):
        default = default[position] if position < len(default) else None
    preferred = as_dtype(default) if isinstance(default, str) else None
    allowed = [as_dtype(str(name)) for name in attr.allowed] if attr.allowed else None
    return choose_dtype([claim(value)], preferred, allowed).name

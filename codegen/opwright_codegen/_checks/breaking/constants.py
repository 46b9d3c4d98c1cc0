"""Finds results whose dtype has changed in a call that passes plain Python values.

Such a value has no dtype of its own. It gets one from the allowed values and the default of its
input's type attr, so even a longer list of allowed values can change it.
"""

from dataclasses import dataclass
from itertools import product

from opwright import as_dtype
from opwright._doors.calls import choose_dtype, claim
from opwright_codegen._definitions.model import Arg, Op
from opwright_codegen._targets.target import Target

_ONE_OF_EACH_KIND = (1, 2**40, 1.5, 1j, True, "a")


@dataclass(frozen=True)
class _Call:
    """Passes `value` for the inputs in question, at `position` in those with a list of types."""

    target: Target
    value: object
    position: int

    def dtype(self, op: Op, arg: Arg) -> str | None:
        """Returns the dtype that an argument has in this call, or None if the call fails."""
        if arg.dtype:
            fixed = as_dtype(arg.dtype)
            return arg.dtype if choose_dtype([claim(self.value)], fixed) is fixed else None
        attr = next(attr for attr in op.attrs if attr.name == _type_attr(arg))
        dtype = self.target.dtype_of_constant(self.value, attr, self.position)
        return dtype if not attr.allowed or dtype in attr.allowed else None


def constant_change(old: Op, before: Arg, new: Op, after: Arg, target: Target) -> str | None:
    """Describes a call that worked, and in which the output `before` now has another dtype."""
    if (before, old.inputs, old.attrs) == (after, new.inputs, new.attrs):
        return None
    deciding = [
        was
        for was, now in zip(old.inputs, new.inputs, strict=False)
        if _type_attr(was) == _type_attr(before) != "" or _type_attr(now) == _type_attr(after) != ""
    ]
    if not deciding:
        return None
    defaults = (attr.api_default for attr in old.attrs + new.attrs if attr.kind == "type")
    longest = max((len(each) for each in defaults if isinstance(each, tuple)), default=0)
    for value, position in product(_ONE_OF_EACH_KIND, range(longest + 1)):
        call = _Call(target, value, position)
        had, has = call.dtype(old, before), call.dtype(new, after)
        if had and has and had != has and all(call.dtype(old, arg) for arg in deciding):
            return f"had the dtype {had} for an input such as {value!r}, and now has {has}"
    return None


def _type_attr(arg: Arg) -> str:
    return arg.type_attr or arg.type_list_attr

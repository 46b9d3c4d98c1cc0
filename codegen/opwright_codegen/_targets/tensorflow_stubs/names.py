"""The names that TensorFlow gives to the wrappers that it makes, and to their parameters."""

from dataclasses import replace
from typing import TypeVar

from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._python.interface import Interface, interfaces
from opwright_codegen._python.names import KEYWORDS

Part = TypeVar("Part", Arg, Attr)

# Beside its keywords, these are the names of Python 2 that TensorFlow avoids.
_BUILTINS = """
    exec print Ellipsis NotImplemented __doc__ __import__ __name__ __package__
    BaseException Exception GeneratorExit KeyboardInterrupt StopIteration SystemExit Warning
    """
_ERRORS = """
    Arithmetic Assertion Attribute Buffer EOF Environment FloatingPoint IO Import Indentation Index
    Key Lookup Memory Name NotImplemented OS Overflow Reference Runtime Standard Syntax System Tab
    Type UnboundLocal Unicode UnicodeDecode UnicodeEncode UnicodeTranslate Value ZeroDivision
    """
_WARNINGS = "Bytes Deprecation Future Import PendingDeprecation Runtime Syntax Unicode User"
RESERVED = (KEYWORDS - {"async", "await", "nonlocal"}).union(
    _BUILTINS.split(),
    (f"{name}Error" for name in _ERRORS.split()),
    (f"{name}Warning" for name in _WARNINGS.split()),
)


def without_api_defs(op: Op) -> Op:
    """Undoes what ApiDefs did to an op's signature, as `tf.load_op_library` reads none."""

    def plain(part: Part) -> Part:
        return replace(part, api_name=part.name)

    return replace(
        op,
        inputs=tuple(map(plain, op.inputs)),
        outputs=tuple(map(plain, op.outputs)),
        attrs=tuple(replace(plain(attr), override=None) for attr in op.attrs),
        arg_order=tuple(arg.name for arg in op.inputs),
    )


def tensorflow_interface(op: Op) -> Interface | None:
    """Returns an op under TensorFlow's names, or None if they make a wrapper that cannot load."""
    [ours] = interfaces([op])
    parameters = {part.name: _escaped(part.api_name) for part in ours.parameters}
    fields = {arg.name: arg.api_name for arg in op.outputs} if len(op.outputs) > 1 else {}
    for names in [*parameters.values(), "name"], [*fields.values()]:
        if len(set(names)) < len(names) or KEYWORDS.intersection(names):
            return None
    if any(name.startswith("_") for name in fields.values()):
        return None
    identifiers = ours.identifiers | parameters | fields
    return replace(ours, raw_name=_escaped(op.name.replace(">", "_")), identifiers=identifiers)


def _escaped(name: str) -> str:
    return f"{name}_" if name in RESERVED else name

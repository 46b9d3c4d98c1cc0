"""Compares the definition of an op with the one that its compiled library registers."""

from collections.abc import Iterator, Sequence

from opwright import _proto
from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._definitions.op_defs import build_op
from opwright_codegen._definitions.places import Reporter
from opwright_codegen._definitions.values import show
from opwright_codegen._diagnostics import quoted

_FLAGS = (
    "is_stateful",
    "is_commutative",
    "is_aggregate",
    "allows_uninitialized_input",
    "is_distributed_communication",
)

# What a field is called, its value in the definition, and its value in the library.
Difference = tuple[str, str, str]


def differences(op: Op, defined: _proto.OpDef, compiled: _proto.OpDef) -> Iterator[Difference]:
    """Yields each field that differs. Docs do not count, because nothing runs them."""
    other = build_op(compiled, op.origin, op.source, Reporter(op.name, []))
    yield from _parts("input", op.inputs, other.inputs)
    yield from _parts("output", op.outputs, other.outputs)
    yield from _parts("attr", op.attrs, other.attrs)
    for flag in _FLAGS:
        ours, theirs = (str(getattr(each, flag)).lower() for each in (defined, compiled))
        if ours != theirs:
            yield flag, ours, theirs
    if _deprecation(op) != _deprecation(other):
        yield "the deprecation", _deprecation(op), _deprecation(other)


def _parts(
    noun: str, ours: Sequence[Arg | Attr], theirs: Sequence[Arg | Attr]
) -> Iterator[Difference]:
    our_names, their_names = ([part.name for part in each] for each in (ours, theirs))
    # Attrs are passed by name, so their order means nothing.
    if set(our_names) != set(their_names) or (noun != "attr" and our_names != their_names):
        yield f"the list of {noun}s", _listed(our_names), _listed(their_names)
    counterparts = dict(zip(their_names, theirs, strict=True))
    for part in ours:
        if part.name in counterparts:
            their_fields = _fields(counterparts[part.name])
            for field, (key, text) in _fields(part).items():
                their_key, their_text = their_fields[field]
                if key != their_key:
                    yield f"the {field} of {noun} {quoted(part.name)}", text, their_text


def _fields(part: Arg | Attr) -> dict[str, tuple[str, str]]:
    """Returns two texts for each field: a whole one to compare, and one to show."""
    if isinstance(part, Arg):
        dtype = part.dtype or part.type_attr or part.type_list_attr
        text = f"{part.number_attr} * {dtype}" if part.number_attr else dtype
        return {"type": (f"Ref({text})" if part.is_ref else text,) * 2}
    allowed = None if part.allowed is None else tuple(sorted(set(part.allowed), key=repr))
    values = {"default": part.default, "minimum": part.minimum, "set of allowed values": allowed}
    return {"type": (part.type, part.type)} | {
        field: (repr(value), "not set" if value is None else show(value))
        for field, value in values.items()
    }


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"


def _deprecation(op: Op) -> str:
    return "not set" if op.deprecation is None else f"from version {op.removed_in}"

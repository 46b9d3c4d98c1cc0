"""Finds changes to an op that break stored graphs. The rules are TensorFlow's."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from opwright_codegen._definitions.model import Arg, Attr, Op, Value
from opwright_codegen._definitions.places import Reporter
from opwright_codegen._definitions.values import show
from opwright_codegen._diagnostics import GraphBreak, quoted

# A run of like tensors in a node: their type, how many they are, and whether they are references.
Slot = tuple[str, int, bool]


def check_graphs(old: Op, new: Op, report: Reporter) -> None:
    old_attrs = {attr.name: attr for attr in old.attrs}
    new_attrs = {attr.name: attr for attr in new.attrs}
    for name, attr in old_attrs.items():
        if name in new_attrs:
            _check_attr(attr, new_attrs[name], report)
        else:
            message = f"attr {quoted(name)} is gone, but stored nodes set it; keep it"
            report(new.origin, GraphBreak.ATTR_REMOVED, message)
    added = {name: attr for name, attr in new_attrs.items() if name not in old_attrs}
    for name, attr in added.items():
        if attr.default is None:
            message = f"attr {quoted(name)} is new, and stored nodes lack it; give it a default"
            report(attr.origin, GraphBreak.ATTR_ADDED, message)
    defaults = {name: attr.default for name, attr in added.items() if attr.default is not None}
    _check_args("input", old, new, defaults, report)
    _check_args("output", old, new, defaults, report)


def narrowing(old: Attr, new: Attr) -> str | None:
    """Says how an attr has come to refuse values that it took, if it has."""
    if new.allowed is not None and old.allowed is None:
        return f"now allows only {show(new.allowed)}"
    if new.allowed is not None and old.allowed is not None:
        kept = set(new.allowed)
        if lost := tuple(item for item in old.allowed if item not in kept):
            return f"no longer allows {show(lost)}"
    if new.minimum is not None and (old.minimum is None or new.minimum > old.minimum):
        return f"now has the higher minimum {new.minimum}"
    return None


def default_change(old: Value | None, new: Value | None) -> str | None:
    # NaN is not equal to itself, but its repr is.
    if old is None or repr(old) == repr(new):
        return None
    return f"had the default {show(old)}, and now has {'none' if new is None else show(new)}"


def _check_attr(old: Attr, new: Attr, report: Reporter) -> None:
    name = f"attr {quoted(new.name)}"
    if old.type != new.type:
        message = f"{name} was of type {old.type} and is now {new.type}; add another attr instead"
        report(new.origin.at("type"), GraphBreak.ATTR_TYPE_CHANGED, message)
        return
    if problem := narrowing(old, new):
        message = f"{name} {problem}; go on allowing what stored nodes may hold"
        report(new.origin, GraphBreak.ATTR_NARROWED, message)
    if problem := default_change(old.default, new.default):
        message = f"{name} {problem}; stored nodes may rely on it, so override it in an ApiDef"
        report(new.origin.at("default_value"), GraphBreak.DEFAULT_CHANGED, message)


def _check_args(role: str, old: Op, new: Op, defaults: dict[str, Value], report: Reporter) -> None:
    """Compares inputs or outputs by position, and outputs also by name, as functions use that."""
    is_input = role == "input"
    old_args, new_args = (old.inputs, new.inputs) if is_input else (old.outputs, new.outputs)
    before = list(_slots(old_args, {}, named=not is_input))
    after = list(_slots(new_args, defaults, named=not is_input))
    changed = next((i for i, arg in enumerate(new_args) if arg not in old_args[i : i + 1]), None)
    origin = new.origin if changed is None else new.origin.at(f"{role}_arg", changed)
    if (was := _signature(before)) != (now := _signature(after)):
        code = GraphBreak.INPUTS_CHANGED if is_input else GraphBreak.OUTPUTS_CHANGED
        report(origin, code, f"a stored node has the {role}s ({was}), not ({now}); add a new op")
    # A reference can stand in for a value, but not the reverse.
    elif not (_refs_cover(before, after) if is_input else _refs_cover(after, before)):
        change = "has become a reference" if is_input else "is no longer a reference"
        report(origin, GraphBreak.REF_CHANGED, f"an {role} {change}; add a new op instead")


def _slots(args: Iterable[Arg], defaults: dict[str, Value], named: bool) -> Iterator[Slot]:
    """Yields the tensors of a stored node, in which attrs that are new have their `defaults`."""
    for arg in args:
        prefix = f"{arg.name}: " if named else ""
        count = defaults.get(arg.number_attr, 1)
        if arg.number_attr and arg.number_attr not in defaults:
            prefix += f"{arg.number_attr} * "
        name = arg.dtype or arg.type_attr or arg.type_list_attr
        types = defaults.get(name, name)
        for each in types if isinstance(types, tuple) else [types]:
            if isinstance(count, int) and count > 0:
                yield f"{prefix}{each!s}", count, arg.is_ref


def _signature(slots: list[Slot]) -> str:
    runs = ((name, sum(slot[1] for slot in run)) for name, run in groupby(slots, lambda s: s[0]))
    return ", ".join(name if count == 1 else f"{count} of {name}" for name, count in runs)


def _refs_cover(given: list[Slot], needed: list[Slot]) -> bool:
    """Tells whether `given` has a reference wherever `needed` has one."""
    values = list(_spans(given, is_ref=False))
    return not any(
        max(a.start, b.start) < min(a.stop, b.stop)
        for a in _spans(needed, is_ref=True)
        for b in values
    )


def _spans(slots: list[Slot], is_ref: bool) -> Iterator[range]:
    start = 0
    for _, count, slot_is_ref in slots:
        if slot_is_ref == is_ref:
            yield range(start, start + count)
        start += count

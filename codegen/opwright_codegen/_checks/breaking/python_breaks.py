"""Finds changes to an op that break the Python code that calls its wrapper."""

from collections.abc import Set

from opwright_codegen._checks.breaking.constants import constant_change
from opwright_codegen._checks.breaking.graph_breaks import default_change, narrowing
from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._definitions.places import Reporter
from opwright_codegen._diagnostics import PythonBreak, quoted
from opwright_codegen._python.interface import Interface
from opwright_codegen._targets.target import Target


def check_callers(
    old: Interface, new: Interface, handwritten: Set[str], target: Target, report: Reporter
) -> None:
    """Compares two versions of a wrapper. `handwritten` names are now those of functions."""
    kept = {f"raw_ops.{new.raw_name}", *map(str, new.public_names)}
    origin = new.op.endpoints[0].origin if new.op.endpoints else new.op.origin
    for name in (f"raw_ops.{old.raw_name}", *map(str, old.public_names)):
        if name not in kept and name not in handwritten:
            message = f"{quoted(name)} no longer names the op; keep it as a deprecated endpoint"
            report(origin, PythonBreak.ENDPOINT_REMOVED, message)
    _check_parameters(old, new, report)
    _check_results(old, new, target, report)


def _check_parameters(old: Interface, new: Interface, report: Reporter) -> None:
    before = {old.identifiers[part.name]: part for part in old.parameters}
    after = {new.identifiers[part.name]: part for part in new.parameters}
    old_order, new_order = list(before)[: len(old.positional)], list(after)[: len(new.positional)]
    successors = _successors(old, new)
    for name, part in before.items():
        if name in after:
            _check_parameter(name, (old, part), (new, after[name]), report)
        elif successor := successors.get(name):
            message = f"parameter {quoted(name)} is now {quoted(successor)}; rename_to can keep it"
            report(after[successor].origin, PythonBreak.PARAMETER_REMOVED, message)
        else:
            message = f"parameter {quoted(name)} is gone; keep it, or add a new op"
            report(new.op.origin, PythonBreak.PARAMETER_REMOVED, message)
    for index, name in enumerate(old_order):
        if name in after and new_order[index : index + 1] != [name]:
            now = f"number {new_order.index(name) + 1}" if name in new_order else "keyword-only"
            message = f"parameter {quoted(name)} was number {index + 1} and is now {now}"
            report(after[name].origin, PythonBreak.PARAMETER_MOVED, f"{message}; put it back")
    for name in new_order:
        if name not in before and name not in successors.values():
            message = f"parameter {quoted(name)} is new and required; calls do not give it"
            report(after[name].origin, PythonBreak.PARAMETER_ADDED, message)


def _successors(old: Interface, new: Interface) -> dict[str, str]:
    """Maps renamed parameters to their new names, by their name in the OpDef or their position."""
    old_names = {part.name: old.identifiers[part.name] for part in old.parameters}
    new_names = {part.name: new.identifiers[part.name] for part in new.parameters}
    in_place = zip(old.positional, new.positional, strict=False)
    pairs = [(old_names[a.name], new_names[b.name]) for a, b in in_place]
    pairs += [(old_names[name], new_names[name]) for name in old_names if name in new_names]
    gone = set(old_names.values()) - set(new_names.values())
    fresh = set(new_names.values()) - set(old_names.values())
    return {was: now for was, now in pairs if was in gone and now in fresh}


def _check_parameter(
    name: str,
    old: tuple[Interface, Arg | Attr],
    new: tuple[Interface, Arg | Attr],
    report: Reporter,
) -> None:
    (old_interface, before), (new_interface, after) = old, new
    problem = None
    if _form(before) != _form(after):
        problem = f"took {_form(before)} and now takes {_form(after)}"
    elif isinstance(before, Attr) and isinstance(after, Attr):
        problem = narrowing(before, after)
        if change := default_change(before.api_default, after.api_default):
            message = f"parameter {quoted(name)} {change}; calls that leave it out change too"
            report(after.origin, PythonBreak.PARAMETER_DEFAULT_CHANGED, message)
    elif isinstance(before, Arg) and isinstance(after, Arg):
        was, now = _dtypes(old_interface, before), _dtypes(new_interface, after)
        if now is not None and (was is None or was - now):
            problem = f"now takes only {', '.join(sorted(now))}"
    if problem:
        message = f"parameter {quoted(name)} {problem}; go on taking what calls give"
        report(after.origin, PythonBreak.PARAMETER_TYPE_CHANGED, message)


def _form(part: Arg | Attr) -> str:
    if isinstance(part, Attr):
        return f"a value of type {part.type}"
    return "a list of tensors" if part.is_list else "a tensor"


def _dtypes(interface: Interface, arg: Arg) -> set[str] | None:
    """Returns the dtypes that an argument may have, or None for any."""
    if arg.dtype:
        return {arg.dtype}
    allowed = _type_attr(interface, arg).allowed
    return None if allowed is None else set(map(str, allowed))


def _type_attr(interface: Interface, arg: Arg) -> Attr:
    name = arg.type_attr or arg.type_list_attr
    return next(attr for attr in interface.op.attrs if attr.name == name)


def _check_results(old: Interface, new: Interface, target: Target, report: Reporter) -> None:
    was, now = _result(old), _result(new)
    if was != now:
        pairs = zip(old.op.outputs, new.op.outputs, strict=False)
        origin = next((after.origin for before, after in pairs if before != after), new.op.origin)
        message = f"the result was {was} and is now {now}; keep it, or add a new op"
        report(origin, PythonBreak.RESULT_CHANGED, message)
        return
    for before, after in zip(old.op.outputs, new.op.outputs, strict=True):
        dtypes = _dtype_source(old, before, old), _dtype_source(new, after, old)
        if dtypes[0] != dtypes[1]:
            message = f"output {quoted(after.name)} had {dtypes[0]} and now has {dtypes[1]}"
            report(after.origin, PythonBreak.RESULT_CHANGED, f"{message}; add a new op instead")
        elif change := constant_change(old.op, before, new.op, after, target):
            message = f"output {quoted(after.name)} {change}; keep that dtype, or add a new op"
            report(after.origin, PythonBreak.RESULT_CHANGED, message)


def _result(interface: Interface) -> str:
    outputs = interface.op.outputs
    kinds = ["OutputList" if arg.is_list else "Output" for arg in outputs]
    if len(outputs) <= 1:
        return f"an {kinds[0]}" if kinds else "nothing"
    names = [interface.identifiers[arg.name] for arg in outputs]
    return f"({', '.join(f'{name}: {kind}' for name, kind in zip(names, kinds, strict=True))})"


def _dtype_source(interface: Interface, output: Arg, old: Interface) -> str:
    """Says what decides an output's dtype in a call that was written for `old`."""
    if output.dtype:
        return f"the dtype {output.dtype}"
    attr = _type_attr(interface, output)
    if attr.allowed and len(set(attr.allowed)) == 1 and not attr.is_list:
        return f"the dtype {attr.allowed[0]!s}"
    old_parameters = {old.identifiers[part.name]: part for part in old.parameters}
    for part in interface.parameters:
        name = interface.identifiers[part.name]
        typed = isinstance(part, Arg) and attr.name in (part.type_attr, part.type_list_attr)
        if (typed or part is attr) and (before := old_parameters.get(name)):
            dtypes = _dtypes(old, before) if isinstance(before, Arg) else None
            if dtypes and len(dtypes) == 1:
                return f"the dtype {dtypes.pop()}"
            return f"the dtype of {quoted(name)}"
    if isinstance(attr.api_default, str):
        return f"the dtype {attr.api_default}"
    return f"the dtype in attr {quoted(attr.name)}"

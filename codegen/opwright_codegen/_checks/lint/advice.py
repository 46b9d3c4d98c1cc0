"""Warns of definitions that are valid, but lack docs or get other names than they ask for."""

from collections.abc import Sequence

from opwright_codegen._definitions.model import Op
from opwright_codegen._definitions.places import Reporter
from opwright_codegen._diagnostics import Advice, Diagnostic, quoted
from opwright_codegen._python.interface import Interface, interfaces, wanted_path

_TAKEN = "because that name is reserved or taken"


def advice(ops: Sequence[Op]) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for interface in interfaces(ops):
        report = Reporter(interface.op.name, found)
        _check_docs(interface, report)
        _check_names(interface, report)
    return found


def _check_docs(interface: Interface, report: Reporter) -> None:
    op = interface.op
    if not op.summary.strip():
        message = "the op has no summary; give it one, in its OpDef or an ApiDef"
        report(op.origin, Advice.MISSING_SUMMARY, message)
    for part in interface.parameters:
        if not part.description.strip():
            message = f"parameter {quoted(part.name)} has no description; give it one"
            report(part.origin, Advice.MISSING_DESCRIPTION, message)
    if op.deprecation is not None and not op.deprecation.strip():
        message = "the op is deprecated with no explanation; say what to use instead"
        report(op.origin.at("deprecation"), Advice.DEPRECATION_REASON, message)


def _check_names(interface: Interface, report: Reporter) -> None:
    op = interface.op
    fields = op.outputs if len(op.outputs) > 1 else ()
    for part in (*interface.parameters, *fields):
        if (name := interface.identifiers[part.name]) != part.api_name:
            message = (
                f"{quoted(part.api_name)} is {quoted(name)} in Python, {_TAKEN}; choose a name"
                " with rename_to in an ApiDef"
            )
            report(part.origin, Advice.RENAMED, message)
    for public in interface.public_names:
        if public.path != (wanted := wanted_path(public.endpoint)):
            message = (
                f"the function {quoted('.'.join(wanted))} is {quoted(str(public))}, {_TAKEN};"
                " choose an endpoint in an ApiDef"
            )
            report(public.endpoint.origin, Advice.RENAMED, message)
    if op.visibility == "HIDDEN" and op.endpoints:
        message = "the op is HIDDEN, so its endpoints are not generated; remove one or the other"
        report(op.endpoints[0].origin, Advice.UNUSED_ENDPOINT, message)

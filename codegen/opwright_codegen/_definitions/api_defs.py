"""Lays an ApiDef over an `Op`, by TensorFlow's rules: what it leaves out stays as it was."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from opwright import _proto
from opwright_codegen._definitions import values
from opwright_codegen._definitions.model import Arg, Attr, Endpoint, Function, Op, Value
from opwright_codegen._definitions.op_defs import MAX_NAME, NAME, NAME_RULE
from opwright_codegen._definitions.places import Origin, Reporter
from opwright_codegen._diagnostics import Error, quoted

Part = TypeVar("Part", Arg, Attr)

_ENDPOINT_PART = re.compile(r"_?[A-Za-z][\w>]*", re.ASCII)
_VISIBILITIES = {
    _proto.ApiDef.VISIBLE: "VISIBLE",
    _proto.ApiDef.HIDDEN: "HIDDEN",
    _proto.ApiDef.SKIP: "SKIP",
}


def apply_api_def(op: Op, api: _proto.ApiDef, origin: Origin, report: Reporter) -> Op:
    description = api.description_prefix, api.description or op.description, api.description_suffix
    deprecation = "" if api.deprecation_version and op.deprecation is None else op.deprecation
    attrs = _merge(op.attrs, api.attr, "attr", origin, report)
    return replace(
        op,
        inputs=_merge(op.inputs, api.in_arg, "in_arg", origin, report),
        outputs=_merge(op.outputs, api.out_arg, "out_arg", origin, report),
        attrs=_override_defaults(attrs, api, origin, report),
        arg_order=_arg_order(op, api, origin, report),
        summary=api.summary or op.summary,
        description="\n".join(filter(None, description)),
        deprecation=api.deprecation_message or deprecation,
        messages=(*op.messages, api.SerializeToString()),
        visibility=_VISIBILITIES.get(api.visibility, op.visibility),
        endpoints=_endpoints(api, origin, report) or op.endpoints,
        lacks_raw_op=api.lacks_raw_op or op.lacks_raw_op,
    )


def _merge(
    parts: tuple[Part, ...],
    changes: Iterable[_proto.ApiDef.Arg | _proto.ApiDef.Attr],
    field: str,
    origin: Origin,
    report: Reporter,
) -> tuple[Part, ...]:
    merged = {part.name: part for part in parts}
    for index, change in enumerate(changes):
        place = origin.at(field, index)
        if change.name not in merged:
            names = textwrap.shorten(", ".join(merged) or "none", 200)
            hint = report.suggestion(change.name, merged) or f"; it has: {names}"
            message = f"{field} {quoted(change.name)} names something that the op lacks{hint}"
            report(place.at("name"), Error.UNKNOWN_ARG, message)
        elif change.rename_to and not NAME.fullmatch(change.rename_to):
            message = f"{quoted(change.rename_to)} cannot name an argument; {NAME_RULE}"
            report(place.at("rename_to"), Error.INVALID_NAME, message)
        else:
            part = merged[change.name]
            merged[change.name] = replace(
                part,
                api_name=change.rename_to or part.api_name,
                description=change.description or part.description,
                origin=place if change.rename_to else part.origin,
            )
    return tuple(merged.values())


def _override_defaults(
    attrs: tuple[Attr, ...], api: _proto.ApiDef, origin: Origin, report: Reporter
) -> tuple[Attr, ...]:
    merged = {attr.name: attr for attr in attrs}
    for index, change in enumerate(api.attr):
        attr = merged.get(change.name)
        if attr and attr.kind in values.KINDS and change.HasField("default_value"):
            try:
                default = values.read_default(change.default_value, attr)
                _refuse_function_attrs(default)
                merged[attr.name] = replace(attr, override=default)
            except values.BadValue as error:
                message = f"attr {quoted(attr.name)} has a default_value that {error}"
                report(origin.at("attr", index).at("default_value"), Error.DEFAULT_VALUE, message)
    return tuple(merged.values())


def _refuse_function_attrs(default: Value) -> None:
    items = default if isinstance(default, tuple) else (default,)
    if any(isinstance(item, Function) and item.attrs for item in items):
        raise values.BadValue(
            "gives attrs to a function, which TensorFlow's eager calls cannot pass; make it the"
            " OpDef's default"
        )


def _arg_order(op: Op, api: _proto.ApiDef, origin: Origin, report: Reporter) -> tuple[str, ...]:
    if sorted(api.arg_order) == sorted(op.arg_order):
        return tuple(api.arg_order)
    if api.arg_order:
        message = (
            f"arg_order is [{', '.join(api.arg_order)}], but must name each input once, as the"
            f" OpDef does: [{', '.join(arg.name for arg in op.inputs)}]"
        )
        report(origin.at("arg_order"), Error.ARG_ORDER, message)
    return op.arg_order


def _endpoints(api: _proto.ApiDef, origin: Origin, report: Reporter) -> tuple[Endpoint, ...]:
    endpoints = []
    for index, endpoint in enumerate(api.endpoint):
        place = origin.at("endpoint", index)
        if len(endpoint.name) > MAX_NAME:
            message = f"the endpoint's name has more than {MAX_NAME} characters; shorten it"
            report(place.at("name"), Error.TOO_LARGE, message)
        elif all(map(_ENDPOINT_PART.fullmatch, endpoint.name.split("."))):
            deprecated = endpoint.deprecated or bool(endpoint.deprecation_version)
            endpoints.append(Endpoint(endpoint.name, deprecated, place))
        else:
            message = (
                f"{quoted(endpoint.name)} cannot name an endpoint; use ASCII names that begin with"
                ' a letter, joined by dots, as in "math.add"'
            )
            report(place.at("name"), Error.INVALID_NAME, message)
    return tuple(endpoints)

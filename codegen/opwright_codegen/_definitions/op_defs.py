"""Makes an `Op` of an OpDef, and reports all that TensorFlow's validation would reject."""

import re
from dataclasses import replace

from opwright import _proto
from opwright._doors.ops import BY_NUMBER
from opwright_codegen._definitions import values
from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._definitions.places import Origin, Reporter
from opwright_codegen._diagnostics import Error, quoted, suggestion

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
NAME_RULE = "use ASCII letters, digits and underscores, and do not begin with a digit"
MAX_NAME = 200  # An op's or an endpoint's, of which paths are made.

_MAX_PARTS = 1000
_OP_NAME = re.compile(r"_.*|[A-Z]\w*(>[A-Z]\w*)*", re.ASCII)
_ATTR_TYPES = {kind: (kind, False) for kind in values.KINDS} | {
    f"list({kind})": (kind, True) for kind in values.KINDS
}
_DTYPE_NAMES = {"float", "double", "half"} | {dtype.name for dtype in BY_NUMBER.values()}


def build_op(op_def: _proto.OpDef, origin: Origin, source: str, report: Reporter) -> Op:
    """Converts and validates an OpDef. The result is complete only if nothing was reported."""
    if not _OP_NAME.fullmatch(op_def.name):
        report(
            origin.at("name"),
            Error.INVALID_NAME,
            f'{quoted(op_def.name)} cannot name an op; use CamelCase, as in "ZeroOut" or "My>Op"',
        )
    elif len(op_def.name) > MAX_NAME:
        message = f"the op's name has more than {MAX_NAME} characters; shorten it"
        report(origin.at("name"), Error.TOO_LARGE, message)
    if len(op_def.input_arg) + len(op_def.output_arg) + len(op_def.attr) > _MAX_PARTS:
        message = f"the op has more than {_MAX_PARTS} inputs, outputs and attrs; use lists"
        report(origin, Error.TOO_LARGE, message)
    attrs = [_attr(attr, origin.at("attr", i), report) for i, attr in enumerate(op_def.attr)]
    by_name = {attr.name: attr for attr in attrs}
    inputs = [
        _arg("input", arg, origin.at("input_arg", i), by_name, report)
        for i, arg in enumerate(op_def.input_arg)
    ]
    outputs = [
        _arg("output", arg, origin.at("output_arg", i), by_name, report)
        for i, arg in enumerate(op_def.output_arg)
    ]
    _check_names([*inputs, *outputs, *attrs], report)
    return Op(
        name=op_def.name,
        source=source,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        attrs=tuple(attrs),
        arg_order=tuple(arg.name for arg in inputs),
        is_stateful=op_def.is_stateful,
        summary=op_def.summary,
        description=op_def.description,
        deprecation=op_def.deprecation.explanation if op_def.HasField("deprecation") else None,
        origin=origin,
        messages=(op_def.SerializeToString(),),
        removed_in=op_def.deprecation.version,
    )


def _check_names(parts: list[Arg | Attr], report: Reporter) -> None:
    seen = set()
    for part in parts:
        if not NAME.fullmatch(part.name):
            message = f"{quoted(part.name)} cannot name an argument or attr; {NAME_RULE}"
            report(part.origin.at("name"), Error.INVALID_NAME, message)
        elif part.name in seen:
            message = f"{quoted(part.name)} names more than one input, output or attr; rename one"
            report(part.origin.at("name"), Error.DUPLICATE_NAME, message)
        seen.add(part.name)


def _attr(attr_def: _proto.OpDef.AttrDef, origin: Origin, report: Reporter) -> Attr:
    def fail(field: str, code: Error, problem: str) -> None:
        report(origin.at(field), code, f"attr {quoted(attr_def.name)} {problem}")

    kind, is_list = _ATTR_TYPES.get(attr_def.type, (attr_def.type, False))
    allowed = None
    if kind in values.KINDS and attr_def.HasField("allowed_values"):
        try:
            allowed = values.read_list(attr_def.allowed_values, kind)
        except values.BadValue as error:
            fail("allowed_values", Error.ALLOWED_VALUES, f"has allowed_values whose value {error}")
    attr = Attr(
        name=attr_def.name,
        api_name=attr_def.name,
        description=attr_def.description,
        kind=kind,
        is_list=is_list,
        minimum=attr_def.minimum if attr_def.has_minimum else None,
        allowed=allowed,
        default=None,
        origin=origin,
    )
    if attr.name.removesuffix("_ref") in _DTYPE_NAMES:
        fail("name", Error.INVALID_NAME, "has the name of a dtype; rename it")
    if kind not in values.KINDS:
        hint = suggestion(kind, _ATTR_TYPES) or f"; use {', '.join(values.KINDS)} or list(...)"
        fail("type", Error.ATTR_TYPE, f"has the unknown type {quoted(kind)}{hint}")
        return attr
    if problem := _minimum_problem(attr, attr_def.minimum):
        fail("minimum" if attr_def.minimum else "has_minimum", Error.ATTR_MINIMUM, problem)
    if attr_def.HasField("default_value"):
        try:
            attr = replace(attr, default=values.read_default(attr_def.default_value, attr))
        except values.BadValue as error:
            fail("default_value", Error.DEFAULT_VALUE, f"has a default_value that {error}")
    return attr


def _minimum_problem(attr: Attr, minimum: int) -> str | None:
    if attr.minimum is None:
        return "has a minimum that does not count; add has_minimum: true" if minimum else None
    if attr.is_list:
        return "is a list, so its minimum is a length; make it 0 or more" if minimum < 0 else None
    if attr.kind != "int":
        return f"is a {attr.kind}, but only an int or a list can have a minimum; remove it"
    return None


def _arg(
    role: str,
    arg_def: _proto.OpDef.ArgDef,
    origin: Origin,
    attrs: dict[str, Attr],
    report: Reporter,
) -> Arg:
    def fail(field: str, code: Error, problem: str) -> None:
        report(origin.at(field), code, f"{role} {quoted(arg_def.name)} {problem}")

    types = [field for field in ("type", "type_attr", "type_list_attr") if getattr(arg_def, field)]
    if not types:
        fail("type", Error.ARG_TYPE, "has no type; give it a type, type_attr or type_list_attr")
    elif len(types) > 1:
        fail(types[-1], Error.ARG_TYPE, f"has {' and '.join(types)}; keep one")
    elif arg_def.number_attr and arg_def.type_list_attr:
        fail("number_attr", Error.ARG_TYPE, "has number_attr and type_list_attr; keep one")

    needs = {"type_attr": "type", "type_list_attr": "list(type)", "number_attr": "int"}
    for field, needed in needs.items():
        name = getattr(arg_def, field)
        if name and (problem := _reference_problem(name, needed, attrs, report)):
            fail(field, Error.ARG_ATTR, f"has {field} {quoted(name)}, but {problem}")

    dtype = ""
    try:
        dtype = values.dtype_name(arg_def.type) if arg_def.type else ""
    except values.BadValue as error:
        fail("type", Error.ARG_TYPE, f"has a type that {error}")
    return Arg(
        name=arg_def.name,
        api_name=arg_def.name,
        description=arg_def.description,
        dtype=dtype,
        type_attr=arg_def.type_attr,
        type_list_attr=arg_def.type_list_attr,
        number_attr=arg_def.number_attr,
        is_ref=arg_def.is_ref,
        origin=origin,
    )


def _reference_problem(
    name: str, needed: str, attrs: dict[str, Attr], report: Reporter
) -> str | None:
    attr = attrs.get(name)
    if attr is None:
        return f"the op has no such attr{report.suggestion(name, attrs) or '; add it'}"
    if attr.type != needed:
        return f"that attr's type is {quoted(attr.type)}; it must be {quoted(needed)}"
    if needed == "int" and (attr.minimum is None or attr.minimum < 0):
        return "that attr could be negative; give it has_minimum: true and a minimum of 0 or more"
    return None

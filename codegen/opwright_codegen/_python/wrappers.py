"""The source of a module of wrappers, in pieces that a template only has to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.docstrings import deprecation_message, function_docstring
from opwright_codegen._python.interface import Interface, PublicName
from opwright_codegen._python.layout import INDENT, Brackets
from opwright_codegen._python.literals import indented_block, string, triple_quoted
from opwright_codegen._python.names import Namer, camel_case, snake_case
from opwright_codegen._python.scope import Scope, TypeVariable
from opwright_codegen._python.spec import spec_lines


@dataclass(frozen=True)
class Result:
    """The named tuple of an op with several outputs."""

    name: str
    bases: list[str]
    docstring: str
    fields: list[str]


@dataclass(frozen=True)
class Function:
    name: str
    decorators: list[str]
    signature: str
    docstring: str


@dataclass(frozen=True)
class Wrapper:
    """`functions` has a second, alike but for its warning, if an endpoint is deprecated."""

    interface: Interface
    constant: str
    spec: str
    result: Result | None
    functions: list[Function]
    parameters: list[str]
    returns: str
    body: str

    def function_for(self, name: PublicName) -> str:
        return self.functions[-1 if name.endpoint.deprecated else 0].name


@dataclass(frozen=True)
class Module:
    name: str
    source: str
    docstring: str
    imports: list[list[str]]
    names: dict[str, str]
    type_variables: list[TypeVariable]
    wrappers: list[Wrapper]


def build_module(name: str, interfaces: Sequence[Interface], width: int) -> Module:
    """`interfaces` are from one source. Docstrings are wrapped to lines of `width`."""
    namer = Namer(["annotations"])  # The import from __future__ binds that name.
    current = namer.claim_all(snake_case(interface.op.name) for interface in interfaces)
    functions = [
        [function, namer.claim(f"deprecated_{function}")] if _has_old_name(each) else [function]
        for each, function in zip(interfaces, current, strict=True)
    ]
    # Small names may hide builtins and modules; others, which are rare, constants and classes.
    defined = {function for names in functions for function in names}
    for each in interfaces:
        fields = each.op.outputs if len(each.op.outputs) > 1 else ()
        defined.update(each.identifiers[arg.name] for arg in fields)
        defined.update(
            name for name in each.identifiers.values() if name[0] == "_" or "Result" in name
        )
    scope = Scope(defined)
    wrappers = [
        _wrapper(each, names, scope, width)
        for each, names in zip(interfaces, functions, strict=True)
    ]
    needed = ["Op", "TypeVar"] if scope.type_variables else ["Op"]
    source = interfaces[0].op.source
    return Module(
        name=name,
        source=source,
        docstring=triple_quoted(f"Wrappers of ops that are defined in `{source}`."),
        names={each: scope.name(each) for each in needed},
        imports=scope.imports,
        type_variables=scope.type_variables,
        wrappers=wrappers,
    )


def _has_old_name(interface: Interface) -> bool:
    names = interface.public_names
    return interface.op.deprecation is None and any(name.endpoint.deprecated for name in names)


def _old_name_message(interface: Interface) -> str:
    current = [name for name in interface.public_names if not name.endpoint.deprecated]
    instead = current[0] if current else f"raw_ops.{interface.raw_name}"
    return f"This name is deprecated. Use `{instead}`."


def _wrapper(interface: Interface, names: list[str], scope: Scope, width: int) -> Wrapper:
    op = interface.op
    annotator = Annotator(op, scope)
    constant = scope.namer.claim("_" + snake_case(op.name).upper())
    parameters = [
        *(_parameter(part, interface, annotator) for part in interface.positional),
        "*",
        *(_parameter(attr, interface, annotator) for attr in interface.keyword_only),
        f"name: {scope.builtin('str')} | None = None",
    ]
    result = None
    match op.outputs:
        case []:
            returns, method = f"{scope.name('Operation')} | None", "run"
        case [only]:
            returns, method = annotator.output(only), "output_list" if only.is_list else "output"
        case _:
            (result, returns), method = _result(interface, annotator, scope), "outputs"
    deprecations = [deprecation_message(op), _old_name_message(interface)]
    functions = [
        Function(
            name,
            [f"{scope.name('deprecated')}({string(deprecation)})"] if deprecation else [],
            Brackets(f"def {name}(", parameters, f") -> {returns}:").lay_out(width),
            function_docstring(interface, deprecation, width),
        )
        for name, deprecation in zip(names, deprecations, strict=False)
    ]
    spec = indented_block(spec_lines(interface))
    body = _body(interface, f"{constant}.{method}", result).lay_out(width, INDENT)
    return Wrapper(interface, constant, spec, result, functions, parameters, returns, body)


def _body(interface: Interface, method: str, result: Result | None) -> Brackets:
    inputs, attrs = (
        Brackets.tuple_of([interface.identifiers[part.name] for part in parts])
        for parts in (interface.op.inputs, interface.op.explicit_attrs)
    )
    if result is None:
        return Brackets(f"return {method}(", [inputs, attrs, "name"])
    return Brackets(f"return {result.name}(", [Brackets(f"*{method}(", [inputs, attrs, "name"])])


def _parameter(part: Arg | Attr, interface: Interface, annotator: Annotator) -> str:
    name = interface.identifiers[part.name]
    if isinstance(part, Arg):
        return f"{name}: {annotator.input(part)}"
    default = annotator.default(part)
    return f"{name}: {annotator.attr(part)}" + (f" = {default}" if default else "")


def _result(interface: Interface, annotator: Annotator, scope: Scope) -> tuple[Result, str]:
    """The class, and the annotation that refers to it."""
    op = interface.op
    name = scope.namer.claim(f"{camel_case(op.name)}Result")
    variables = list(dict.fromkeys(annotator.element(arg) for arg in op.outputs if arg.type_attr))
    bases = [scope.name("NamedTuple")]
    if variables:
        bases.append(scope.generic("Generic", *variables))
    fields = [f"{interface.identifiers[arg.name]}: {annotator.output(arg)}" for arg in op.outputs]
    result = Result(name, bases, triple_quoted(f"The outputs of `{op.name}`."), fields)
    return result, f"{name}[{', '.join(variables)}]" if variables else name

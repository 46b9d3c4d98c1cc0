"""Writes the source of one op's wrapper, in pieces that a template only has to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.docstrings import function_docstring
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string, triple_quoted
from opwright_codegen._python.names import snake_case
from opwright_codegen._python.scope import Scope
from opwright_codegen._python.syntax import call, call_on_lines


@dataclass(frozen=True)
class Result:
    """Holds the pieces of the named tuple of an op with several outputs."""

    name: str
    bases: list[str]
    docstring: str
    fields: list[str]


@dataclass(frozen=True)
class Function:
    """Holds the pieces of a `def`. `public_name` is the path that pickles and `help` show."""

    name: str
    public_name: str
    overloads: list[str]
    decorators: list[str]
    signature: str
    docstring: str


@dataclass(frozen=True)
class Wrapper:
    """Holds the source for one op. Its `functions`, by spelling, differ only in their names."""

    interface: Interface
    spec: str
    result: Result | None
    functions: dict[str, Function]
    parameters: list[str]
    returns: str
    body: str


@dataclass(frozen=True)
class Member:
    """Names what a module defines for one op.

    pyright sees a deprecation only where a function is called by its own name, so what is
    deprecated gets a function for each of its spellings.

    Attributes:
        public_names: The path in the package for each spelling.
        functions: The name in the module for each spelling.
        result: The name in the module of the op's named tuple, or "" if it has none.
    """

    interface: Interface
    deprecation: str | None
    public_names: dict[str, str]
    functions: dict[str, str]
    result: str

    def function_for(self, spelling: str) -> str:
        """Returns the function that a namespace exports under a name."""
        return self.functions.get(spelling) or next(iter(self.functions.values()))


def build_wrapper(member: Member, scope: Scope, dialect: Dialect, width: int) -> Wrapper:
    """Writes the pieces of one wrapper. Its docstring is wrapped to fit `width`."""
    interface, deprecation = member.interface, member.deprecation
    op = interface.op
    annotator = dialect.annotator(op, scope)
    constant = scope.namer.claim("_" + snake_case(op.name).upper())
    parameters = _parameters(interface, annotator, scope)
    result = None
    match op.outputs:
        case []:
            returns, method = f"{scope.name('Operation')} | None", "run"
        case [only]:
            returns, method = annotator.output(only), "output_list" if only.is_list else "output"
        case _:
            (result, returns), method = _result(member, annotator, scope), "outputs"
    decorators = [f"@{scope.name('deprecated')}({string(deprecation)})"] if deprecation else []
    docstring = function_docstring(interface, deprecation, width)
    signatures = []
    if exact := annotator.overload(returns):
        fewer = _parameters(interface, annotator, scope, exact.left_out)
        signatures = [(fewer, exact.returns), (parameters, returns)]
    functions = {}
    for spelling, name in member.functions.items():
        signature = f"def {call(name, parameters)} -> {returns}:"
        public_name = member.public_names[spelling]
        overloads = [
            f"@{scope.name('overload')}\ndef {call(name, taken)} -> {given}: ..."
            for taken, given in signatures
        ]
        functions[spelling] = Function(
            name, public_name, overloads, decorators, signature, docstring
        )
    spec = f"{constant} = {_spec(scope.name('Op'), dialect.spec(interface, annotator))}"
    outcome = call(f"{constant}.{method}", dialect.arguments(interface))
    body = f"return {result.name}(*{outcome})" if result else f"return {outcome}"
    return Wrapper(interface, spec, result, functions, parameters, returns, body)


def _spec(op_class: str, arguments: Sequence[str]) -> str:
    write = call_on_lines if any("\n" in each for each in arguments) else call
    return write(op_class, arguments)


def _parameters(
    interface: Interface, annotator: Annotator, scope: Scope, left_out: Sequence[Attr] = ()
) -> list[str]:
    keywords = (attr for attr in interface.keyword_only if attr not in left_out)
    return [
        *(_parameter(part, interface, annotator) for part in interface.positional),
        "*",
        *(_parameter(attr, interface, annotator) for attr in keywords),
        f"name: {scope.builtin('str')} | None = None",
    ]


def _parameter(part: Arg | Attr, interface: Interface, annotator: Annotator) -> str:
    name = interface.identifiers[part.name]
    if isinstance(part, Arg):
        return f"{name}: {annotator.input(part)}"
    default = annotator.default(part)
    return f"{name}: {annotator.attr(part)}" + (f" = {default}" if default else "")


def _result(member: Member, annotator: Annotator, scope: Scope) -> tuple[Result, str]:
    """Returns the class of the results, and the annotation that refers to it."""
    interface, op, name = member.interface, member.interface.op, member.result
    variables = annotator.variables(op.outputs)
    bases = [scope.name("NamedTuple")]
    if variables:
        bases.append(scope.generic("Generic", *variables))
    fields = [f"{interface.identifiers[arg.name]}: {annotator.output(arg)}" for arg in op.outputs]
    result = Result(name, bases, triple_quoted(f"The outputs of `{op.name}`."), fields)
    return result, f"{name}[{', '.join(variables)}]" if variables else name

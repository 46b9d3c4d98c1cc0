"""The source of a module of wrappers, in pieces that a template only has to lay out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.docstrings import deprecation_message, function_docstring
from opwright_codegen._python.interface import Interface, PublicName
from opwright_codegen._python.literals import indented_block, string, triple_quoted
from opwright_codegen._python.names import Namer, file_name, snake_case
from opwright_codegen._python.scope import Scope
from opwright_codegen._python.syntax import call, call_on_lines


@dataclass(frozen=True)
class Result:
    """The named tuple of an op with several outputs."""

    name: str
    bases: list[str]
    docstring: str
    fields: list[str]


@dataclass(frozen=True)
class Function:
    """`public_name` is the path in the package that pickles and `help` show."""

    name: str
    public_name: str
    overloads: list[str]
    decorators: list[str]
    signature: str
    docstring: str


@dataclass(frozen=True)
class Wrapper:
    """`functions` are alike but for their names. Their keys are the names that were asked for."""

    interface: Interface
    spec: str
    result: Result | None
    functions: dict[str, Function]
    parameters: list[str]
    returns: str
    body: str

    def function_for(self, spelling: str) -> str:
        """The function that a namespace exports under a name."""
        return self.functions.get(spelling, next(iter(self.functions.values()))).name


@dataclass(frozen=True)
class Module:
    """`publication` is the call that gives the functions and results their public names."""

    name: str
    source: str
    group: str
    docstring: str
    imports: list[list[str]]
    type_variables: list[str]
    wrappers: list[Wrapper]
    publication: str


@dataclass(frozen=True)
class _Request:
    """The functions that a module is to have for an op, each with its public name.

    pyright sees a deprecation only where a function is called by its own name, so what is
    deprecated gets a function for each of its spellings.
    """

    interface: Interface
    spellings: dict[str, str]
    deprecation: str | None


def build_module(
    name: str, interfaces: Sequence[Interface], dialect: Dialect, width: int
) -> Module:
    """`interfaces` are from one source. Docstrings are wrapped to fit `width`."""
    requests = []
    for each in interfaces:
        if deprecation := deprecation_message(each.op):
            spellings = _spellings(each.public_names)
            spellings.setdefault(each.raw_name, f"raw_ops.{each.raw_name}")
        else:
            spellings = {snake_case(each.op.name): each.preferred_name}
        requests.append(_Request(each, spellings, deprecation))
    return _module(name, requests, dialect, width)


def build_old_names(live: Module, dialect: Dialect, width: int) -> Module | None:
    """The deprecated endpoints of live ops, which are often spelt as the live function is."""
    requests = []
    for each in (wrapper.interface for wrapper in live.wrappers):
        old = _spellings(public for public in each.public_names if public.endpoint.deprecated)
        if old and each.op.deprecation is None:
            deprecation = f"This name is deprecated. Use `{each.preferred_name}`."
            requests.append(_Request(each, old, deprecation))
    return _module(f"_{live.name}_deprecated", requests, dialect, width, live) if requests else None


def _spellings(public_names: Iterable[PublicName]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for public in public_names:
        spellings.setdefault(public.path[-1], str(public))
    return spellings


def _module(
    name: str,
    requests: Sequence[_Request],
    dialect: Dialect,
    width: int,
    live: Module | None = None,
) -> Module:
    """A module of old names takes the classes of its results from the `live` one."""
    namer = Namer(["annotations"])  # The import from __future__ binds that name.
    functions = [{each: namer.claim(each) for each in request.spellings} for request in requests]
    defined = {function for names in functions for function in names.values()}
    inner_names = (_inner_names(request.interface) for request in requests)
    scope = dialect.scope(defined.union(*inner_names), _support(dialect, requests))
    wrappers = [
        _wrapper(request, names, scope, dialect, width)
        for request, names in zip(requests, functions, strict=True)
    ]
    result_imports = []
    if live:
        result_imports = list(_result_imports(wrappers, live))
        wrappers = [replace(wrapper, result=None) for wrapper in wrappers]
    published = publication(_public_names(wrappers), scope)
    op = requests[0].interface.op
    title = "Deprecated names" if live else "Wrappers"
    return Module(
        name=name,
        source=op.source,
        group=op.group,
        docstring=triple_quoted(f"{title} of ops that are defined in `{op.source_path}`."),
        imports=[*scope.imports, result_imports] if result_imports else scope.imports,
        type_variables=scope.type_variables,
        wrappers=wrappers,
        publication=published,
    )


def _result_imports(wrappers: Sequence[Wrapper], live: Module) -> Iterator[str]:
    classes = {each.interface.op.name: each.result.name for each in live.wrappers if each.result}
    for wrapper in wrappers:
        if wrapper.result:
            there, here = classes[wrapper.interface.op.name], wrapper.result.name
            yield f"from .{live.name} import {there}" + ("" if there == here else f" as {here}")


def _public_names(wrappers: Sequence[Wrapper]) -> dict[str, str]:
    names = {}
    for wrapper in wrappers:
        if wrapper.result:
            names[wrapper.result.name] = str(wrapper.interface.result_name)
        names |= {each.name: each.public_name for each in wrapper.functions.values()}
    return names


def publication(public_names: Mapping[str, str], scope: Scope) -> str:
    """Writes the call that gives members of a private module their paths in the package."""
    lines = []
    for member, public_name in public_names.items():
        *modules, name = public_name.split(".")
        lines.append(f"{member} = {'.'.join([*map(file_name, modules), name])}")
    return call_on_lines(scope.name("publish"), ["__name__", indented_block(lines)])


def _support(dialect: Dialect, requests: Sequence[_Request]) -> Mapping[str, Sequence[str]]:
    """A result class can be subscripted at run time, so its variables need real defaults."""
    if all(len(request.interface.op.outputs) < 2 for request in requests):
        return dialect.imports
    return {
        module: [name for name in names if name != "TypeVar"]
        for module, names in dialect.imports.items()
    }


def _inner_names(interface: Interface) -> Iterator[str]:
    """Fields hide names from a result's annotations, and parameters from a function's body."""
    if len(interface.op.outputs) > 1:
        yield from (interface.identifiers[arg.name] for arg in interface.op.outputs)
    parameters = (interface.identifiers[part.name] for part in interface.parameters)
    yield from (name for name in parameters if name.startswith("_") or "Result" in name)


def _wrapper(
    request: _Request, names: dict[str, str], scope: Scope, dialect: Dialect, width: int
) -> Wrapper:
    interface, deprecation = request.interface, request.deprecation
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
            (result, returns), method = _result(interface, annotator, scope), "outputs"
    decorators = [f"@{scope.name('deprecated')}({string(deprecation)})"] if deprecation else []
    docstring = function_docstring(interface, deprecation, width)
    signatures = []
    if exact := annotator.overload(returns):
        fewer = _parameters(interface, annotator, scope, exact.left_out)
        signatures = [(fewer, exact.returns), (parameters, returns)]
    functions = {}
    for spelling, name in names.items():
        signature = f"def {call(name, parameters)} -> {returns}:"
        public_name = request.spellings[spelling]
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


def _result(interface: Interface, annotator: Annotator, scope: Scope) -> tuple[Result, str]:
    """The class, and the annotation that refers to it."""
    op = interface.op
    name = scope.namer.claim(str(interface.result_name))
    variables = annotator.variables(op.outputs)
    bases = [scope.name("NamedTuple")]
    if variables:
        bases.append(scope.generic("Generic", *variables))
    fields = [f"{interface.identifiers[arg.name]}: {annotator.output(arg)}" for arg in op.outputs]
    result = Result(name, bases, triple_quoted(f"The outputs of `{op.name}`."), fields)
    return result, f"{name}[{', '.join(variables)}]" if variables else name

"""Writes a module of wrappers.

Its names are decided at once, because the public modules need them. Its source is written only if a
template asks for it, which spares the modules that a run finds in the cache.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from opwright_codegen._cache import digest
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.docstrings import deprecation_message
from opwright_codegen._python.interface import Interface, PublicName
from opwright_codegen._python.literals import indented_block, triple_quoted
from opwright_codegen._python.names import Namer, file_name, snake_case
from opwright_codegen._python.scope import Scope
from opwright_codegen._python.syntax import call_on_lines, import_statement, renaming
from opwright_codegen._python.wrappers import Member, Wrapper, build_wrapper


class _Request(NamedTuple):
    interface: Interface
    deprecation: str | None
    public_names: dict[str, str]


class _Source(NamedTuple):
    imports: list[list[str]]
    type_variables: list[str]
    wrappers: list[Wrapper]
    publication: str


@dataclass(frozen=True)
class Module:
    """Holds the wrappers of some ops from one source.

    A module of deprecated names takes the classes of its results from the `live` one.
    """

    name: str
    members: Sequence[Member]
    dialect: Dialect
    width: int
    live: "Module | None" = None

    @property
    def source(self) -> str:
        return self.members[0].interface.op.source

    @property
    def group(self) -> str:
        return self.members[0].interface.op.group

    @cached_property
    def fingerprint(self) -> str:
        """A text that changes whenever the source does, for one target and width."""
        ops = [each.interface.op for each in self.members]
        definitions = [(op.source_path, digest(op.messages).hex()) for op in ops]
        names = [
            (
                each.interface.raw_name,
                each.interface.result_name,
                each.deprecation,
                each.public_names,
            )
            for each in self.members
        ]
        return ascii((self.name, definitions, names, self.live and self.live.fingerprint))

    @property
    def docstring(self) -> str:
        title = "Deprecated names" if self.live else "Wrappers"
        path = self.members[0].interface.op.source_path
        return triple_quoted(f"{title} of ops that are defined in `{path}`.")

    @property
    def imports(self) -> list[list[str]]:
        return self._source.imports

    @property
    def type_variables(self) -> list[str]:
        return self._source.type_variables

    @property
    def wrappers(self) -> list[Wrapper]:
        return self._source.wrappers

    @property
    def publication(self) -> str:
        """The call that gives the functions and results their public names."""
        return self._source.publication

    @cached_property
    def _source(self) -> _Source:
        defined = {each.result for each in self.members}
        for member in self.members:
            defined.update(member.functions.values(), _inner_names(member.interface))
        scope = self.dialect.scope(defined, _support(self.dialect, self.members))
        wrappers = [build_wrapper(each, scope, self.dialect, self.width) for each in self.members]
        result_imports = []
        if self.live:
            result_imports = list(_result_imports(self.members, self.live))
            wrappers = [replace(wrapper, result=None) for wrapper in wrappers]
        published = publication(_public_names(wrappers), scope)
        type_variables = scope.type_variables
        imports = [*scope.imports, result_imports] if result_imports else scope.imports
        return _Source(imports, type_variables, wrappers, published)


def build_module(
    name: str, interfaces: Sequence[Interface], dialect: Dialect, width: int
) -> Module:
    """Makes the module for some ops of one source. Docstrings are wrapped to fit `width`."""
    requests = []
    for each in interfaces:
        if deprecation := deprecation_message(each.op):
            spellings = _spellings(each.public_names)
            spellings.setdefault(each.raw_name, f"raw_ops.{each.raw_name}")
        else:
            spellings = {snake_case(each.op.name): each.preferred_name}
        requests.append(_Request(each, deprecation, spellings))
    return Module(name, _members(requests), dialect, width)


def build_old_names(live: Module) -> Module | None:
    """Makes a module for deprecated endpoints, which are often spelt as the live function is."""
    requests = []
    for each in (member.interface for member in live.members):
        old = _spellings(public for public in each.public_names if public.endpoint.deprecated)
        if old and each.op.deprecation is None:
            deprecation = f"This name is deprecated. Use `{each.preferred_name}`."
            requests.append(_Request(each, deprecation, old))
    if not requests:
        return None
    return Module(f"_{live.name}_deprecated", _members(requests), live.dialect, live.width, live)


def publication(public_names: Mapping[str, str], scope: Scope) -> str:
    """Writes the call that gives members of a private module their paths in the package."""
    lines = []
    for member, public_name in public_names.items():
        *modules, name = public_name.split(".")
        lines.append(f"{member} = {'.'.join([*map(file_name, modules), name])}")
    return call_on_lines(scope.name("publish"), ["__name__", indented_block(lines)])


def _spellings(public_names: Iterable[PublicName]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for public in public_names:
        spellings.setdefault(public.path[-1], str(public))
    return spellings


def _members(requests: Sequence[_Request]) -> list[Member]:
    namer = Namer(["annotations"])  # The import from __future__ binds that name.
    functions = [{name: namer.claim(name) for name in each.public_names} for each in requests]
    taken = {name for names in functions for name in names.values()}
    results = Namer(taken.union(*(_inner_names(each.interface) for each in requests)))
    return [
        Member(*each, names, results.claim(name) if (name := each.interface.result_name) else "")
        for each, names in zip(requests, functions, strict=True)
    ]


def _inner_names(interface: Interface) -> Iterator[str]:
    """Yields the fields and parameters that could hide a name which the module needs."""
    if len(interface.op.outputs) > 1:
        yield from (interface.identifiers[arg.name] for arg in interface.op.outputs)
    parameters = (interface.identifiers[part.name] for part in interface.parameters)
    yield from (name for name in parameters if name.startswith("_") or "Result" in name)


def _support(dialect: Dialect, members: Sequence[Member]) -> Mapping[str, Sequence[str]]:
    """Returns what a module may import from its runtime.

    A result class can be subscripted at run time, so it needs the `TypeVar` that has real defaults.
    """
    if not any(member.result for member in members):
        return dialect.imports
    return {
        module: [name for name in names if name != "TypeVar"]
        for module, names in dialect.imports.items()
    }


def _result_imports(members: Sequence[Member], live: Module) -> Iterator[str]:
    classes = {each.interface.op.name: each.result for each in live.members}
    for each in members:
        if each.result:
            name = renaming(classes[each.interface.op.name], each.result)
            yield import_statement(f".{live.name}", [name])


def _public_names(wrappers: Sequence[Wrapper]) -> dict[str, str]:
    names = {}
    for wrapper in wrappers:
        if wrapper.result:
            names[wrapper.result.name] = str(wrapper.interface.result_name)
        names |= {each.name: each.public_name for each in wrapper.functions.values()}
    return names

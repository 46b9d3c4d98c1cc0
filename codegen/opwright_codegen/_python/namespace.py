"""Writes the statements of a public module, which holds no code and only imports its names."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from opwright_codegen._python.literals import indented_block, string
from opwright_codegen._python.names import file_name
from opwright_codegen._python.syntax import INDENT, import_statement, list_of, renaming


@dataclass
class Namespace:
    """Collects the names of one public module of the package.

    Attributes:
        path: Its folders on disk, from the package's own.
        functions: For each name, the private module and the function or class there.
        handwritten: The names among `functions` that are not generated.
        aliases: Other spellings of names, which are found at run time but are not identifiers.
        own: The names that the module's template defines.
    """

    path: tuple[str, ...]
    submodules: set[str] = field(default_factory=set)
    functions: dict[str, tuple[str, str]] = field(default_factory=dict)
    handwritten: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)
    own: tuple[str, ...] = ()

    @property
    def all(self) -> str:
        names = sorted([*self.submodules, *self.functions, *self.own])
        return f"__all__ = {list_of(map(string, names))}"

    @property
    def imports(self) -> list[str]:
        """The statements that import every name."""
        return self._imports(self.submodules, self.functions)

    @property
    def generated_imports(self) -> list[str]:
        """The statements that import all but the handwritten functions."""
        return self._imports(self.submodules, self.functions.keys() - self.handwritten)

    @property
    def handwritten_imports(self) -> list[str]:
        """The statements that import the handwritten functions."""
        return self._imports((), self.handwritten)

    @property
    def table(self) -> str:
        """A string literal that tells the runtime where each name is."""
        places = {name: f".{file_name(name)}" for name in self.submodules}
        places |= {name: self._place(name) for name in self.functions}
        places |= {alias: places[name] for alias, name in self.aliases.items()}
        return indented_block(f"{name} = {place}" for name, place in sorted(places.items()))

    @property
    def handwritten_table(self) -> str:
        lines = (f"{name} = {self._place(name)}" for name in sorted(self.handwritten))
        return indented_block(lines, 2 * INDENT)

    @property
    def renamed(self) -> str:
        """A dict of the aliases that differ from their names."""
        pairs = [pair for pair in sorted(self.aliases.items()) if pair[0] != pair[1]]
        return f"{{{', '.join(f'{string(alias)}: {string(name)}' for alias, name in pairs)}}}"

    def _imports(self, submodules: Iterable[str], names: Container[str]) -> list[str]:
        members = defaultdict(list)
        for name in sorted(submodules):
            members["."].append(renaming(file_name(name), name))
        for name, (module, function) in sorted(self.functions.items(), key=lambda item: item[1]):
            if name in names:
                members[self._relative(module)].append(renaming(function, name))
        return [import_statement(*each) for each in members.items()]

    def _place(self, name: str) -> str:
        module, function = self.functions[name]
        return f"{self._relative(module)}:{function}"

    def _relative(self, module: str) -> str:
        return f"{'.' * len(self.path)}._ops.{module}"

"""Finds and reads the files of one source, and records each path that it tried.

Each file is read once, and clang is handed those same bytes. So the record says exactly what the
result was made from, even if a file is saved meanwhile.
"""

import bisect
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._definitions.cpp import known_headers as known
from opwright_codegen._definitions.cpp.lexing import Lexed, Mentions, lex, skim
from opwright_codegen._definitions.cpp.project import Search, project_folder
from opwright_codegen._definitions.cpp.unit import Command, Headers, content_digest
from opwright_codegen._diagnostics import Location
from opwright_codegen._paths import relative_path

STUBS = Path(__file__).resolve().parent
"""clang searches this folder last. Empty headers are made to appear in it, in memory only."""

_OTHER_PRAGMA = re.compile(r"pragma\b(?!\s*(once|push_macro|pop_macro)\b)")
_COPY_OF_OP_H = re.compile(rb"class OpDefBuilderWrapper\b(?s:.*)#define REGISTER_OP\(")

_OF_THE_SYSTEM = ("stdio.h", "cstdio")

_search = Search()


@dataclass(eq=False)
class Header:
    """A header or the source. One that the prelude stands in for is empty."""

    name: str
    content: bytes

    @functools.cached_property
    def lexed(self) -> Lexed:
        return lex(self.content)

    @functools.cached_property
    def mentions(self) -> Mentions:
        return skim(self.content)

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(b"\n", self.content))]

    def location(self, offset: int) -> Location:
        line = bisect.bisect(self._line_starts, offset)
        return Location(self.name, line, offset - self._line_starts[line - 1] + 1)


class Files:
    def __init__(self, source: Path, content: bytes, command: Command) -> None:
        self.tried: Headers = {}
        self.stubs: set[str] = set()
        self.omitted: set[tuple[Header, int]] = set()
        """The directives that clang must not see, by where they start."""
        self._command = command
        self._at_path: dict[str, Header | None] = {}
        self.source = Header(_tidy(source), _with_line_feeds(content))
        self._real = {os.path.realpath(source): self.source}
        self._for_clang: dict[Header, None] = {}
        self._found: dict[tuple[str, str], Header | None] = {}
        self._named: dict[Header, list[Header]] = {}
        self._elsewhere: dict[str, list[tuple[Path, Header]]] = {}
        forced = (self.find(name, True, None) for name in command.forced_includes)
        self._read_ahead([self.source, *filter(None, forced)])

    def __iter__(self) -> Iterator[Header]:
        return iter(self._for_clang)

    @property
    def version(self) -> int:
        """A number that grows whenever clang would be handed something new."""
        return len(self._for_clang) + len(self.stubs) + len(self.omitted)

    def find(
        self, name: str, is_quoted: bool, includer: Header | None, after: bool = False
    ) -> Header | None:
        """Searches as a compiler does. `after` is for `#include_next`."""
        beside = os.path.dirname(includer.name) if includer else str(self._command.directory)
        key = name, beside if is_quoted else "<>"
        if key in self._found and not after:
            return self._found[key]
        folders = [Path(beside), *self._command.quote_dirs] if is_quoted else []
        folders += self._command.include_dirs
        if after and includer:
            own = [i for i, it in enumerate(folders) if self._at(it / name, name) is includer]
            folders = folders[own[-1] + 1 :] if own else folders
        found = next(filter(None, (self._at(folder / name, name) for folder in folders)), None)
        return found if after else self._found.setdefault(key, found)

    def named_by(self, includer: Header) -> list[Header]:
        """Returns the headers that a file may mean, in any branch and with any folders given."""
        if includer not in self._named:
            named = self._named[includer] = []
            for name, is_quoted in includer.mentions.includes:
                found = self.find(name, is_quoted, includer)
                named += [found] if found else (it for _, it in self.elsewhere(name, is_quoted))
        return self._named[includer]

    def elsewhere(self, name: str, is_quoted: bool) -> list[tuple[Path, Header]]:
        """Returns each header of the project that has this name, with the folder to give for it."""
        is_standard = name in known.STANDARD and not is_quoted
        if is_standard or known.is_replaced(name) or known.BROUGHT_ALONG.match(name):
            return []
        if name not in self._elsewhere:
            tail = Path(*(part for part in Path(os.path.normpath(name)).parts if part != os.pardir))
            pattern = Search.pattern(self._project, tail.as_posix())
            paths = _search.matches(pattern)
            self.tried[pattern] = Search.digest(paths)
            depth = len(tail.parts) - 1
            headers = ((path.parents[depth], self._at(path, name)) for path in paths)
            self._elsewhere[name] = [(folder, header) for folder, header in headers if header]
        return self._elsewhere[name]

    def opened_by_clang(self, name: str) -> Header:
        real = os.path.realpath(name)
        if Path(real).is_relative_to(STUBS):
            return self._real.setdefault(real, Header(Path(real).as_posix(), b""))
        header = self._real.get(real) or self._at(Path(name), name) or Header(name, b"")
        self._for_clang[header] = None
        return header

    def is_foreign(self, header: Header) -> bool:
        """Says whether a header seems to belong to another library."""
        parts = {*relative_path(header.name, self._project).parts}
        is_ours = parts.isdisjoint([os.pardir, *known.FOREIGN, *known.VENDORED])
        return not is_ours and os.path.dirname(header.name) != os.path.dirname(self.source.name)

    def has_tensorflow(self, folder: Path | None = None) -> bool:
        """Says whether an installed TensorFlow's headers are in this folder, or in any given."""
        folders = [folder] if folder else self._command.include_dirs
        return any(self._at(each / known.INSTALLATION_MARK, "") for each in folders)

    def for_clang(self) -> Iterator[tuple[str, bytes]]:
        """Yields each file without its pragmas, which clang refuses within a shape function."""
        for header in self._for_clang:
            content = bytearray(header.content)
            needs_change = self.omitted or _OTHER_PRAGMA.search(header.mentions.text)
            for each in header.lexed.directives if needs_change else ():
                is_pragma = _OTHER_PRAGMA.match(each.keyword + each.rest)
                if is_pragma or (header, each.start) in self.omitted:
                    content[each.start : each.end] = re.sub(
                        b".", b" ", content[each.start : each.end]
                    )
            yield header.name, bytes(content)
        yield from ((str(STUBS / name), b"") for name in self.stubs)

    @functools.cached_property
    def _project(self) -> Path:
        return project_folder(Path(self.source.name))

    @functools.cached_property
    def _installations(self) -> list[Path]:
        return list(filter(self.has_tensorflow, self._command.include_dirs))

    def _read_ahead(self, todo: list[Header]) -> None:
        """Reads the headers that are named plainly, so that clang seldom needs a second try."""
        self._for_clang = dict.fromkeys(todo)
        while todo:
            includer = todo.pop()
            for name, is_quoted in sorted(includer.mentions.includes):
                header = self.find(name, is_quoted, includer)
                if header and header not in self._for_clang:
                    self._for_clang[header] = None
                    todo.append(header)

    def _at(self, path: Path, name: str) -> Header | None:
        key = path.as_posix()
        if key not in self._at_path:
            content = path.read_bytes() if os.path.isfile(path) else None
            self.tried[key] = content_digest(content)
            self._at_path[key] = None
            if content is not None:
                kept = b"" if not name or self._is_replaced(path, name, content) else content
                header = Header(_tidy(path), _with_line_feeds(kept))
                self._at_path[key] = self._real.setdefault(os.path.realpath(path), header)
        return self._at_path[key]

    def _is_replaced(self, path: Path, name: str, content: bytes) -> bool:
        if known.BROUGHT_ALONG.match(name) or known.is_replaced(path.as_posix()):
            return True
        if name in known.STANDARD and any(map(os.path.isfile, map(path.with_name, _OF_THE_SYSTEM))):
            return True
        folders = (base / each for base in self._installations for each in known.FOREIGN)
        if any(map(path.is_relative_to, folders)):
            has_op = b"REGISTER_OP" in content and "REGISTER_OP" in lex(content).code
            return not (has_op or path.name.endswith("version.h"))
        return bool(_COPY_OF_OP_H.search(content))


def _with_line_feeds(content: bytes) -> bytes:
    """Makes a lone CR a line end, as g++ does. clang would keep it in a raw string."""
    return re.sub(rb"\r(?!\n)", b"\n", content)


def _tidy(path: Path) -> str:
    """Gives a header one name, however many sources reach it through `..`."""
    short = Path(os.path.normpath(path))
    return (short if short == path or short.resolve() == path.resolve() else path).as_posix()
